"""Moved to pca.rotation."""

from fdabridge.pca.rotation import component_signs as signs

__all__ = ["signs"]
