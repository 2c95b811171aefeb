"""Scores on a fit by MFPCA whose variables have no names."""

from typing import Any

from fdabridge._utils.checks import FloatArray
from fdabridge.data import FunctionalData
from fdabridge.data.hints import Sample
from fdabridge.pca.scoring import Fit, Projection


class ProjectionByPosition(Projection):
    """Inner products with variables that pair by position, as in R, whatever they are called."""

    def scores(self, fit: Fit, data: Sample, **options: Any) -> FloatArray:
        if isinstance(data, FunctionalData) and data.n_variables == fit.mean.n_variables:
            data = data.replace(names=fit.mean.names)
        return super().scores(fit, data, **options)
