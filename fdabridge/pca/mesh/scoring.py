"""Scores of subjects on a mesh fit: zᵢ = yᵢᵀKᵢc / (‖Kᵢc‖² + λcᵀRc), one component after another."""

import hashlib
from typing import Any, Self

import numpy as np

from fdabridge._utils.checks import FloatArray
from fdabridge.pca.mesh.operators import as_observations, as_operators
from fdabridge.pca.scoring import Fit, Scoring
from fdabridge.spaces.mesh import Mesh


def signals(operators: Any, functions: FloatArray) -> FloatArray:
    """Return Kᵢc, as (subjects, functions, sensors). Subjects that share an operator are one."""
    if operators is None:
        return functions[None]
    return np.array(
        [
            (one @ functions.T).T
            for one in (operators if isinstance(operators, list) else [operators])
        ]
    )


def deflate(
    rows: FloatArray, seen: FloatArray, penalties: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Return scores, and the sum of squares that is left before and after each component."""
    scores, left = np.empty((len(rows), len(penalties))), [np.vdot(rows, rows)]
    for number, penalty in enumerate(penalties):
        signal = seen[:, number]
        scores[:, number] = np.vecdot(rows, signal) / (np.vecdot(signal, signal) + penalty)
        rows = rows - scores[:, number, None] * signal
        left.append(np.vdot(rows, rows))
    return scores, np.array(left)


def fingerprint(values: FloatArray) -> str:
    """Return what tells the training observations from others."""
    return hashlib.sha256(np.ascontiguousarray(values).data).hexdigest()


class Scorer(Scoring):
    """What a fit keeps to score subjects. It holds no forward operator."""

    mesh: Mesh
    #: The mean function, and then the components.
    functions: FloatArray
    #: Their signals under the training operators.
    seen: FloatArray
    #: The part of the sensors' mean that the mean function does not explain.
    offset: FloatArray
    #: λcᵀRc.
    penalties: FloatArray
    #: Of the training observations, if each had its own operator.
    training: str | None
    rotation: FloatArray | None = None

    def rotated(self, matrix: FloatArray) -> Self:
        return self.replace(rotation=matrix if self.rotation is None else self.rotation @ matrix)

    def scores(self, fit: Fit, data: Any, forward: Any = None, **options: Any) -> FloatArray:
        values, seen = as_observations(data, self.mesh)[0], self.seen
        if forward is not None:
            seen = signals(as_operators(forward, values.shape, self.mesh), self.functions)
        elif self.training is not None and fingerprint(values) != self.training:
            raise ValueError("Each subject has an operator, so pass the new subjects' as forward=.")
        if values.shape[1] != len(self.offset):
            raise ValueError(
                f"The fit has {len(self.offset)} sensors, but the data have shape {values.shape}."
            )
        scores = deflate(values - seen[:, 0] - self.offset, seen[:, 1:], self.penalties)[0]
        return scores if self.rotation is None else scores @ self.rotation
