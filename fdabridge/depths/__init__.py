"""How central each curve is in a sample, and the robust summaries that follow from it."""

from fdabridge.depths.boxplot import Boxplot, functional_boxplot, outliers
from fdabridge.depths.centres import median, trimmed_mean
from fdabridge.depths.methods import depth

__all__ = ["Boxplot", "depth", "functional_boxplot", "median", "outliers", "trimmed_mean"]
