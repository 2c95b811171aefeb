"""Thin scikit-learn wrappers: the only code that imports scikit-learn."""
