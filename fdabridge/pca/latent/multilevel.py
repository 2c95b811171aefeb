"""Variation between and within subjects that have several curves each (Di and others, 2009)."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import null_space

from fdabridge._utils.checks import FloatArray, IntArray
from fdabridge._utils.records import Record
from fdabridge.data import FunctionalData
from fdabridge.data.labels import as_labels
from fdabridge.pca.decomposition import Decomposition
from fdabridge.pca.inputs import Truncation
from fdabridge.pca.latent.fit import MAX_ITER, choose_model
from fdabridge.pca.latent.inputs import read_sample
from fdabridge.pca.latent.model import LatentModel
from fdabridge.pca.latent.posterior import Posterior
from fdabridge.pca.latent.principal import Principal, variable_weights
from fdabridge.pca.scaling import read_scale
from fdabridge.pca.scoring import Fit, Scoring


class Factor(NamedTuple):
    """Each curve's number among some labels, which are in order of first appearance."""

    codes: IntArray
    labels: NDArray[Any]

    @classmethod
    def of(cls, values: Any, count: int, what: str) -> "Factor":
        """Read one label for each of so many curves."""
        import pandas as pd

        if isinstance(values, str) or np.shape(values)[:1] != (count,):
            raise ValueError(
                f"{what} must have one entry for each of the {count} curves, but has shape "
                f"{np.shape(values)}."
            )
        codes, labels = pd.factorize(as_labels(values, count))
        if (codes < 0).any():
            raise ValueError(f"{what} is missing for curve {codes.argmin()}. Leave that curve out.")
        return cls(codes, np.asarray(labels))


class Scored(NamedTuple):
    """Curves, conditioned on under a two-level model."""

    posterior: Posterior
    subjects: Factor
    labels: NDArray[Any] | None
    visits: IntArray | None


class LevelExpectation(Scoring):
    """The expected scores at one level of a two-level model, given all of a subject's curves.

    Scoring takes ``groups`` and ``visits``. Without groups, each curve is a subject of its own.
    """

    model: LatentModel
    to_scores: FloatArray
    between: bool

    def condition(self, data: Any, groups: Any = None, visits: Any = None) -> Scored:
        """Condition on some curves."""
        sample, shifts, places = read_sample(data), self.model.shifts, None
        count = len(sample.variables[0])
        alone = Factor(
            np.arange(count), np.arange(count) if sample.labels is None else sample.labels
        )
        subjects = alone if groups is None else Factor.of(groups, count, "groups")
        if (visits is None) != (shifts is None):
            raise ValueError("Give visits if, and only if, the model was fitted with visits.")
        if shifts is not None and shifts.labels is not None:
            given, known = Factor.of(visits, count, "visits"), list(shifts.labels)
            if unknown := [label for label in given.labels if label not in known]:
                raise ValueError(f"The fit has no shift for the visit {unknown[0]}.")
            places = np.array([known.index(label) for label in given.labels])[given.codes]
        posterior = self.model.condition(sample, subjects.codes, places)
        return Scored(posterior, subjects, sample.labels, places)

    def of(self, posterior: Posterior) -> FloatArray:
        """Return this level's scores."""
        own = posterior.weights[:, posterior.columns.of_curves]
        return (posterior.between_scores if self.between else own) @ self.to_scores

    def scores(self, fit: Fit, data: Any, **options: Any) -> FloatArray:
        return self.of(self.condition(data, **options).posterior)

    def rotated(self, matrix: FloatArray) -> Self:
        return self.replace(to_scores=self.to_scores @ matrix)


class CurveScores(NamedTuple):
    """The scores of some curves at both levels, and what else their trajectories need."""

    between: FloatArray
    within: FloatArray
    subjects: Factor
    labels: NDArray[Any] | None
    visits: IntArray | None


class MultilevelFit(Record):
    """The components of both levels. See `MultilevelFPCA` for the fields."""

    between: Decomposition
    within: Decomposition
    noise_variance: float | FloatArray
    intraclass_correlation: float
    visit_shifts: FunctionalData | None
    #: For each training curve, the position of its subject, and of its visit.
    groups: IntArray
    visits: IntArray | None
    iterations: int
    converged: bool

    def scores(self, data: Any = None, groups: Any = None, visits: Any = None) -> CurveScores:
        """Return the scores of curves, by default the training curves'."""
        between, within = self.between, self.within
        if data is None:
            if groups is not None or visits is not None:
                raise ValueError("groups and visits describe new data, but none were given.")
            subjects = Factor(self.groups, np.asarray(between.labels))
            return CurveScores(between.scores, within.scores, subjects, within.labels, self.visits)
        shared, own = between.scoring, within.scoring
        assert isinstance(shared, LevelExpectation) and isinstance(own, LevelExpectation)
        posterior, subjects, labels, places = shared.condition(data, groups, visits)
        return CurveScores(shared.of(posterior), own.of(posterior), subjects, labels, places)

    def trajectories(
        self, data: Any = None, groups: Any = None, level: str = "curve", visits: Any = None
    ) -> FunctionalData:
        """Return the fitted curves, or one for each subject."""
        if level not in ("curve", "subject"):
            raise ValueError(f'level must be "curve" or "subject", not {level!r}.')
        scores, mean = self.scores(data, groups, visits), self.between.mean
        rows = mean.rows + scores.between @ self.between.components.rows
        if level == "subject":
            return mean.with_rows(rows, labels=scores.subjects.labels)
        rows = rows[scores.subjects.codes] + scores.within @ self.within.components.rows
        if self.visit_shifts is not None:
            rows += self.visit_shifts.rows[scores.visits]
        return mean.with_rows(rows, labels=scores.labels)


def multilevel_fpca(
    data: Any,
    groups: Any,
    n_components: Any = None,
    *,
    visits: Any = None,
    n_basis: int | None = None,
    max_iter: int = MAX_ITER,
    scale: Any = "auto",
) -> MultilevelFit:
    """Fit the latent-curve model with two levels, without scikit-learn. See `MultilevelFPCA`."""
    sample, (shared, own) = read_sample(data), _truncations(n_components)
    scaling, count = (
        read_scale(scale, sample.keys or ("1",), sample.combined),
        len(sample.variables[0]),
    )
    if groups is None:
        raise ValueError("Two levels need the subject of each curve: fit(data, groups=ids).")
    subjects = Factor.of(groups, count, "groups")
    if len(subjects.labels) == count:
        raise ValueError(
            "No subject has two curves, so variation within subjects cannot be told from that "
            "between them. Check groups, or use SparseFPCA."
        )
    if len(subjects.labels) == 1:
        raise ValueError("All curves are of one subject, so there is one level. Use SparseFPCA.")
    occasions = None if visits is None else Factor.of(visits, count, "visits")
    contrasts, covariates = np.zeros((1, 0)), None
    if occasions is not None:
        contrasts = _contrasts(occasions)
        covariates = np.column_stack([np.ones(count), contrasts[occasions.codes]])
    chosen = choose_model(
        sample,
        {"within": own.number or 1, "between": shared.number or 1},
        n_basis,
        max_iter,
        subjects.codes,
        covariates,
    )
    model, posterior = chosen.model, chosen.estimate.posterior
    if occasions is not None and model.shifts is not None:
        shifts = model.shifts.with_rows(contrasts @ model.shifts.rows, labels=occasions.labels)
        blocks, fixed = model.covariance, len(contrasts)
        errors = np.tensordot(contrasts**2, np.array(blocks[1:fixed]), 1)
        model = model.replace(shifts=shifts, covariance=(blocks[0], *errors, *blocks[fixed:]))
    assert model.subject_factors is not None
    weights = variable_weights(scaling, model.subject_factors, model.factors)

    def level(principal: Principal, scores: FloatArray, between: bool) -> Decomposition:
        return principal.decomposition(
            model.mean,
            scores,
            labels=subjects.labels if between else sample.labels,
            variable_weights=weights,
            scoring=LevelExpectation(model, principal.to_scores, between),
        )

    between = Principal.of(model.subject_factors, shared, weights)
    within = Principal.of(model.factors, own, weights)
    return MultilevelFit(
        level(between, posterior.between_scores, True),
        level(within, posterior.weights[:, posterior.columns.of_curves], False),
        chosen.noise_variance,
        float(between.eigenvalues.sum() / (between.eigenvalues.sum() + within.eigenvalues.sum())),
        model.shifts,
        subjects.codes,
        None if occasions is None else occasions.codes,
        chosen.iterations,
        chosen.converged,
    )


def _truncations(n_components: Any) -> tuple[Truncation, Truncation]:
    if not isinstance(n_components, tuple | list):
        return Truncation.of(n_components), Truncation.of(n_components)
    if len(n_components) != 2:
        raise ValueError(
            f"n_components must be one value, or (between, within), not {n_components}."
        )
    return Truncation.of(n_components[0]), Truncation.of(n_components[1])


def _contrasts(visits: Factor) -> FloatArray:
    """Return a coding of the visits whose columns are uncorrelated, with mean 0 over the curves."""
    counts = np.bincount(visits.codes)
    if len(counts) < 2 or counts.max() < 2:
        raise ValueError(
            "visits must name two or more occasions that subjects share, such as 1, 2 and 3."
        )
    basis = null_space(counts[None].astype(float))
    return basis @ np.linalg.eigh(basis.T * counts @ basis)[1]
