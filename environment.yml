# R, fda and rpy2 for the live tests. rpy2 needs conda-forge's Python beside conda-forge's R.
name: fdabridge
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - r-base=4.5
  - r-fda
  - rpy2>=3.6
