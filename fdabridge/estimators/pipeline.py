"""scikit-learn's ``Pipeline``, for the code that rebuilds a stored one."""

from sklearn.pipeline import Pipeline

__all__ = ["Pipeline"]
