"""Matrix roots, eigensolvers and the secular equation."""
