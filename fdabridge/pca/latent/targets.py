"""The times at which curves are predicted, and the variance of the error there."""

from typing import Any, NamedTuple

import numpy as np

from fdabridge._utils.checks import FloatArray, IntArray, Matrix
from fdabridge.data import FunctionalData
from fdabridge.data.combined import CombinedData
from fdabridge.data.irregular import IrregularData
from fdabridge.pca.latent import bands
from fdabridge.pca.latent.inputs import Sample, as_subjects
from fdabridge.pca.latent.model import LatentModel, Part
from fdabridge.pca.latent.observations import local_entries
from fdabridge.pca.latent.posterior import Posterior

# Bands are found for blocks of subjects whose working arrays hold about this many numbers.
BLOCK_NUMBERS = 2**20


class Targets(NamedTuple):
    """Where to predict: every subject at each time, or one subject at each."""

    times: FloatArray
    design: Matrix
    subjects: IntArray | None

    def of(self, per_subject: FloatArray) -> FloatArray:
        """Line a number for each subject up with the predictions."""
        return per_subject[:, None] if self.subjects is None else per_subject[self.subjects]

    def evaluate(self, coefs: FloatArray) -> FloatArray:
        """Return the values of the subjects' curves."""
        if self.subjects is None:
            return coefs @ self.design.T
        columns, entries = local_entries(self.design)
        return np.vecdot(coefs[self.subjects[:, None], columns], entries)


def read_targets(
    model: LatentModel, sample: Sample, points: Any, ids: Any, part: Part, alone: bool
) -> Targets:
    """Read the user's points. ``alone`` says whether one of several variables was chosen."""
    if isinstance(points, CombinedData | FunctionalData | IrregularData):
        if not alone and len(model.noise) > 1:
            raise ValueError("Each variable has its own times, so choose one with variable=.")
        if points.n_variables > 1 or isinstance(points, CombinedData):
            points = points.variable(model.mean.direct_sum.names[part.position])  # type: ignore[union-attr]
        visits = as_subjects(points)
        if sample.labels is not None and np.array_equal(visits.labels, sample.labels):
            return Targets(visits.points, part.basis.design(visits.points), visits.subjects)
        points, ids = visits.points, visits.ids
    times = part.basis.inside(points)
    design = part.basis.design(times)
    if ids is None:
        return Targets(times, design, None)
    count = len(sample.variables[0])
    labels = range(count) if sample.labels is None else sample.labels.tolist()
    places = {label: position for position, label in enumerate(labels)}
    if len(places) < count or len(ids) != design.shape[0]:
        raise ValueError("ids must name one subject for each point, by a label that only it has.")
    try:
        return Targets(times, design, np.array([places[label] for label in ids], np.intp))
    except KeyError as error:
        raise ValueError(f"The subject {error} is not among those that were given.") from None


def error_variances(
    model: LatentModel,
    posterior: Posterior,
    part: Part,
    targets: Targets,
    level: float,
    simultaneous: bool,
) -> tuple[FloatArray, FloatArray]:
    """Return the error variance of each prediction, and each subject's normal quantile."""
    count, (columns, entries) = len(posterior.weights), local_entries(targets.design)
    variances = np.empty((count, len(entries)) if targets.subjects is None else len(entries))
    quantiles = np.full(count, bands.normal_quantile(level))
    rows, columns = columns[:, :, None], columns[:, None, :]
    products = entries[:, :, None] * entries[:, None, :]
    each = part.basis.size * posterior.functions.size + products.size * (variances.ndim - 1)
    for curves in np.array_split(np.arange(count), min(count, 1 + count * each // BLOCK_NUMBERS)):
        covariances = bands.curve_covariances(model, posterior, curves, part)
        if simultaneous:
            quantiles[curves] = bands.tube_quantiles(covariances, part, 1 - level)
        if targets.subjects is None:
            variances[curves] = np.einsum("itab,tab->it", covariances[:, rows, columns], products)
        else:
            own = np.flatnonzero((targets.subjects >= curves[0]) & (targets.subjects <= curves[-1]))
            local = covariances[
                targets.subjects[own, None, None] - curves[0], rows[own], columns[own]
            ]
            variances[own] = np.einsum("tab,tab->t", local, products[own])
    return variances, quantiles
