"""Scores of subjects on a mesh fit: zᵢ = yᵢᵀKᵢc / (‖Kᵢc‖² + λcᵀRc), one component after another."""

import hashlib
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from fdabridge._utils.checks import FloatArray
from fdabridge._utils.hints import TableLike
from fdabridge.data import FunctionalData
from fdabridge.pca.mesh.inputs import Operators, as_observations, as_operators, without_masked
from fdabridge.pca.scoring import Fit, Scoring
from fdabridge.spaces.mesh import Mesh


def signals_under(operators: Operators, functions: FloatArray) -> FloatArray:
    """Return Kᵢc, as (subjects, functions, sensors). Subjects that share an operator are one."""
    each = operators if isinstance(operators, list) else [operators]
    return np.array([(operator @ functions.T).T for operator in each])


class Deflation(NamedTuple):
    """The components taken out of the observations in turn."""

    scores: FloatArray
    #: The sum of squares that is left before and after each component.
    remaining: FloatArray


def deflate(rows: FloatArray, signals: FloatArray, penalties: FloatArray) -> Deflation:
    """Score rows on each component's signal, and subtract it before the next."""
    scores, remaining = np.empty((len(rows), len(penalties))), [np.vdot(rows, rows)]
    for number, penalty in enumerate(penalties):
        signal = signals[:, number]
        scores[:, number] = np.vecdot(rows, signal) / (np.vecdot(signal, signal) + penalty)
        rows = rows - scores[:, number, None] * signal
        remaining.append(np.vdot(rows, rows))
    return Deflation(scores, np.array(remaining))


def fingerprint(values: FloatArray) -> str:
    """Return what tells the training observations from others."""
    return hashlib.sha256(np.ascontiguousarray(values).data).hexdigest()


class SensorFit(Scoring):
    """Scores by fitting the components' signals to a subject's sensors. It holds no operator."""

    #: The mean function, and then the components before any rotation.
    functions: FloatArray
    #: Their (subjects, functions, sensors) signals under the training operators.
    signals: FloatArray
    #: The part of the sensors' mean that the mean function does not explain.
    offset: FloatArray
    #: λcᵀRc.
    penalties: FloatArray
    #: The fingerprint of the training observations, if each had its own operator.
    training: str | None = None
    #: Where the sensors are the nodes, the weight of each: 0 if it is masked.
    weights: FloatArray | None = None
    rotation: FloatArray | None = None

    def rotated(self, matrix: FloatArray) -> Self:
        return self.replace(rotation=matrix if self.rotation is None else self.rotation @ matrix)

    def scores(
        self, fit: Fit, data: FunctionalData | TableLike | ArrayLike, **options: Any
    ) -> FloatArray:
        mesh, forward = fit.mean.space, options.pop("forward", None)
        assert isinstance(mesh, Mesh)
        if options:
            raise TypeError(f"A fit on a mesh takes no option {next(iter(options))!r}.")
        values, signals, offset = as_observations(data, mesh).values, self.signals, self.offset
        if values.shape[1] != len(offset):
            raise ValueError(
                f"The fit has {len(offset)} sensors, but the data have shape {values.shape}."
            )
        weights = self.weights if forward is None else None
        values = without_masked(values, None if weights is None else weights == 0)
        if forward is not None:
            signals = signals_under(as_operators(forward, values.shape, mesh), self.functions)
        elif self.training is not None and fingerprint(values) != self.training:
            raise ValueError("Each subject has an operator, so pass the new subjects' as forward=.")
        if weights is not None:
            values = values * np.sqrt(weights)
        scores = deflate(values - signals[:, 0] - offset, signals[:, 1:], self.penalties).scores
        return scores if self.rotation is None else scores @ self.rotation
