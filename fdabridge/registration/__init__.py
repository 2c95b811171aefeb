"""Alignment of curves in time."""
