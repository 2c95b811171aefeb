"""Moved to pca.inputs."""

from fdabridge.pca.inputs import Truncation as Wanted
from fdabridge.pca.inputs import identical_curves

__all__ = ["Wanted", "identical_curves"]
