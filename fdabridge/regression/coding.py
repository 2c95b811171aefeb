"""Scalar covariates as the columns of a design matrix, coded and named as by R's ``lm``."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fdabridge._utils.checks import FloatArray, as_float_array, frozen
from fdabridge._utils.records import Record

INTERCEPT = "(Intercept)"
# lm calls a column aliased when the others leave less than this share of its length.
ALIASED = 1e-7


class Column(NamedTuple):
    """One scalar covariate: numbers, or the text of each subject's level."""

    values: NDArray[Any]
    levels: tuple[str, ...] | None = None
    ordered: bool = False


def as_column(name: str, given: object) -> Column:
    """Return a vector of numbers, text, booleans or categories as a covariate."""
    if isinstance(given, Column):
        return given
    import pandas as pd

    categories = getattr(getattr(given, "dtype", None), "categories", None)
    ordered = bool(getattr(getattr(given, "dtype", None), "ordered", False))
    values = np.asarray(given)
    if values.ndim != 1:
        raise ValueError(
            f"The covariate {name!r} must be a vector, but has shape {values.shape}. If it holds "
            "curves, pass FunctionalData(values, points)."
        )
    # NumPy would turn a NaN in a list of text into the level "nan".
    cells = np.asarray(given, dtype=object) if values.dtype.kind == "U" else values
    missing = pd.isna(cells) | (np.ma.getmaskarray(given) if np.ma.isMaskedArray(given) else False)
    if missing.any():
        raise ValueError(f"The covariate {name!r} is missing in row {missing.argmax()}: drop it.")
    kind = pd.api.types.infer_dtype(cells)
    if categories is None and kind not in ("string", "boolean"):
        numbers = as_float_array(values, f"The covariate {name!r}")
        if not np.isfinite(numbers).all():
            raise ValueError(f"The covariate {name!r} holds an infinite value.")
        return Column(frozen(numbers.copy()))
    texts = frozen(np.array([_level(cell) for cell in cells.tolist()], dtype=object))
    if categories is not None:
        return Column(texts, tuple(map(_level, categories)), ordered)
    # R sorts as a dictionary does, with small letters before capitals.
    return Column(texts, tuple(sorted(set(texts), key=lambda s: (s.casefold(), s.swapcase()))))


def _level(cell: object) -> str:
    return str(cell).upper() if isinstance(cell, bool | np.bool_) else str(cell)


class CovariateCoding(Record):
    """How one covariate becomes columns. A factor has a row of ``contrasts`` for each level."""

    name: str
    columns: tuple[str, ...]
    levels: tuple[str, ...] | None = None
    contrasts: FloatArray | None = None

    def encode(self, column: Column) -> FloatArray:
        """Return the (subjects, columns) part of the design matrix."""
        if (self.levels is None) != (column.levels is None):
            kind = "numbers" if self.levels is None else "a factor: text, booleans or categories"
            raise ValueError(f"The covariate {self.name!r} must be {kind}, as it was in the fit.")
        if self.levels is None or self.contrasts is None:
            return column.values[:, None]
        places = {level: place for place, level in enumerate(self.levels)}
        if unseen := sorted(set(column.values) - set(places)):
            raise ValueError(
                f"The factor {self.name!r} has the new levels {unseen}; the fit knows only "
                f"{list(self.levels)}."
            )
        return self.contrasts[[places[level] for level in column.values]]


def learn_coding(covariates: Mapping[str, Column]) -> tuple[CovariateCoding, ...]:
    """Give factors treatment contrasts, and ordered ones orthogonal polynomials."""
    return tuple(_coding(name, column) for name, column in covariates.items())


def _coding(name: str, column: Column) -> CovariateCoding:
    if column.levels is None:
        return CovariateCoding(name, (name,))
    present = set(column.values)
    levels = tuple(level for level in column.levels if level in present)
    count = len(levels)
    if count < 2:
        raise ValueError(f"The factor {name!r} has only the level {levels[0]!r}: leave it out.")
    suffixes, contrasts = list(levels[1:]), np.eye(count)[:, 1:]
    if column.ordered:
        suffixes = [".L", ".Q", ".C", *(f"^{power}" for power in range(4, count))][: count - 1]
        legendre = np.polynomial.legendre.legvander(np.linspace(-1, 1, count), count - 1)
        orthonormal, upper = np.linalg.qr(legendre.astype(np.float64))
        contrasts = (orthonormal * np.sign(np.diagonal(upper)))[:, 1:]
    return CovariateCoding(name, tuple(name + suffix for suffix in suffixes), levels, contrasts)


def column_names(codings: tuple[CovariateCoding, ...]) -> list[str]:
    """Name the columns of `design_matrix`."""
    return [INTERCEPT, *(name for coding in codings for name in coding.columns)]


def design_matrix(
    codings: tuple[CovariateCoding, ...], covariates: Mapping[str, Column], count: int
) -> FloatArray:
    """Return a column of ones, and then each covariate's columns."""
    if missing := [coding.name for coding in codings if coding.name not in covariates]:
        raise ValueError(f"The model also needs the covariates {missing}: see fb.Predictors.")
    return np.hstack([np.ones((count, 1)), *(c.encode(covariates[c.name]) for c in codings)])


def require_independent(design: FloatArray, weights: FloatArray, names: list[str]) -> None:
    """Refuse too few subjects, and name the first column that the earlier ones determine."""
    count = np.count_nonzero(weights)
    if count <= len(names):
        raise ValueError(
            f"There are {count} subjects (n_samples = {count}), and the terms {names} need more."
        )
    if len(names) > 1:
        centred = (design[:, 1:] - design[weights.argmax(), 1:]) * np.sqrt(weights)[:, None]
        upper = np.linalg.qr(np.column_stack([np.sqrt(weights), centred]), mode="r")
        aliased = np.abs(np.diagonal(upper)) <= ALIASED * np.linalg.norm(upper, axis=0)
        if aliased.any():
            raise ValueError(
                f"The covariate {names[aliased.argmax()]!r} is constant, or a sum of multiples of "
                "those before it, so its effect cannot be told from theirs. Leave it out."
            )
