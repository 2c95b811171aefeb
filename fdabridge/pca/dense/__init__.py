"""FPCA of whole curves on a grid or in a basis."""
