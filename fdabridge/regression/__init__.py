"""Regression on and of curves, and canonical correlation."""
