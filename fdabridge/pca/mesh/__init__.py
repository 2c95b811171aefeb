"""FPCA of functions on a mesh, seen directly or through forward operators.

A component c and its scores z minimise Σᵢ ‖yᵢ − zᵢKᵢc‖² + λ·zᵀz·cᵀRc, where R is the squared
Laplace-Beltrami penalty (Lila, Aston and Sangalli, 2016; Lila, Arridge and Aston, 2020). Later
components repeat this on the residuals.
"""

from fdabridge.pca.mesh.fit import MeshFit, mesh_fpca

__all__ = ["MeshFit", "mesh_fpca"]
