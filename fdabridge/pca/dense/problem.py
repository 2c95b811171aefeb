"""The options of a dense FPCA, checked and turned into plain data."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from fdabridge._utils.checks import EPSILON, FloatArray
from fdabridge._utils.hints import LambdaLike, PerVariable, Scale
from fdabridge._utils.records import Record
from fdabridge.data import FunctionalData
from fdabridge.data.moments import Form, Moments
from fdabridge.pca.inputs import Truncation
from fdabridge.pca.scaling import read_scale, standardising_weights
from fdabridge.smoothing.search import as_candidates
from fdabridge.spaces import DifferentialOperator, DirectSum, Space
from fdabridge.spaces.inner_product import for_each_variable, metric_for
from fdabridge.spaces.metric import Metric
from fdabridge.spaces.penalties import PenaltyLike, penalty_terms


class DenseProblem(Record):
    """Everything about a fit but the values of its curves."""

    #: No curves, but their space, variables and names.
    template: FunctionalData
    n_components: int | float | None
    centering: bool
    #: A number, candidates, or None for the default candidates; or these by variable.
    lam: Any
    #: None if nothing is penalised.
    penalty: Any
    #: Of one variable, unless the curves are combined.
    components_space: Space
    #: Whether to standardise the variables, or their weights.
    scale: bool | FloatArray

    @classmethod
    def of(
        cls,
        data: FunctionalData,
        n_components: float | None,
        centering: bool,
        lam: PerVariable[LambdaLike | Literal["loo"]],
        penalty: Any,
        components_basis: PerVariable[Space] | None,
        scale: Scale,
    ) -> "DenseProblem":
        """Check the options of `FPCA`."""
        names, truncation = data.direct_sum.names, Truncation.of(n_components)
        lams = [as_candidates(own, "loo") for own in for_each_variable(lam, names, "lam")]
        penalised = [not isinstance(own, float) or own > 0 for own in lams]
        penalties = [
            _plain_penalty(own) if used else None
            for own, used in zip(
                for_each_variable(penalty, names, "penalty"), penalised, strict=True
            )
        ]
        if isinstance(penalty, Mapping):
            penalty = dict(zip(names, penalties, strict=True))
        else:
            penalty = next((own for own in penalties if own is not None), None)
        return cls(
            data.adopt(np.empty((0, *data.shape[1:])), labels=None),
            truncation.number or truncation.share,
            bool(centering),
            dict(zip(names, lams, strict=True)) if isinstance(lam, Mapping) else lams[0],
            penalty,
            _components_space(data, components_basis, penalties),
            read_scale(scale, names, isinstance(data.space, DirectSum)),
        )

    @property
    def truncation(self) -> Truncation:
        return Truncation.of(self.n_components)

    @property
    def components_sum(self) -> DirectSum:
        """The space of the components' rows."""
        space, ours = self.components_space, self.template.direct_sum
        if space is self.template.space:
            return ours
        return space if isinstance(space, DirectSum) else ours.with_parts([space] * len(ours.parts))

    @property
    def has_choice(self) -> bool:
        """Whether a lambda is still to be chosen."""
        lams = self.lam.values() if isinstance(self.lam, Mapping) else [self.lam]
        return not all(isinstance(lam, float) for lam in lams)

    @property
    def storable_penalty(self) -> Any:
        """The penalty, with None in place of one that holds a Python function."""
        if isinstance(self.penalty, Mapping):
            return {name: _storable(own) for name, own in self.penalty.items()}
        return _storable(self.penalty)

    def metric(self, weights: FloatArray | None) -> Metric:
        """Return the penalised inner product under these variable weights."""
        space = self.template.direct_sum
        return metric_for(space, self.lam, self.penalty, self.components_sum, weights)

    def variable_weights(self, moments: Moments, data: FunctionalData | None) -> FloatArray | None:
        """Return the weights. A diagonal summary may need the curves that it came from."""
        if self.scale is not True:
            return None if self.scale is False else self.scale
        space, variances, rounding = self.template.direct_sum, [], []
        for position, (part, own) in enumerate(zip(space.parts, space.columns, strict=True)):
            summary, columns, mean = moments, own, moments.mean[own]
            if moments.form == "diagonal" and part.diagonal_gram is None:
                assert data is not None
                summary, columns = Moments.of(data.variable(position).coefs, "root"), slice(None)
            variances.append(_integrated_squares(summary, columns, part) / moments.count)
            rounding.append((4 * EPSILON) ** 2 * part.apply_gram(mean) @ mean)
        return standardising_weights(space.names, np.array(variances), np.array(rounding))


def _integrated_squares(moments: Moments, columns: slice, space: Space) -> float:
    """Return tr(GS) for the scatter S of some columns."""
    spread = moments.spread[..., columns]
    if moments.form == "root":
        return float(np.vdot(space.apply_gram(spread), spread))
    if moments.form == "scatter":
        return float(space.apply_gram(spread[columns]).trace())
    return float(space.apply_gram(spread).sum())


def summarise(data: FunctionalData, form: Form) -> Moments:
    """Return the moments of curves, and refuse any that are not finite."""
    try:
        moments = Moments.of(data.coefs, form)
        spread = moments.spread
        size = np.vdot(spread, spread) if form == "root" else spread.max()
        if size < 1e300 and not (size < 1e-280 and 0 < np.abs(moments.mean).max() < 1e-120):
            return moments
    except np.linalg.LinAlgError:
        pass
    data.require_finite("FPCA")
    raise ValueError("The squares of these values are beyond double precision. Rescale them.")


def _components_space(data: FunctionalData, given: object, penalties: list[Any]) -> Space:
    ours, combined = data.direct_sum, isinstance(data.space, DirectSum)
    if isinstance(given, DirectSum):
        given = dict(zip(given.names, given.parts, strict=True))
    if isinstance(given, Mapping) and not combined:
        raise ValueError("Only variables joined by combine can each have a components_basis.")
    parts = []
    each = for_each_variable(given, ours.names, "components_basis")
    for own, basis, penalty in zip(ours.parts, each, penalties, strict=True):
        if basis is None:
            curves = data
        elif isinstance(basis, Space):
            curves = FunctionalData(np.empty((0, basis.size)), basis)
        else:
            raise ValueError(f"components_basis must be a basis or grid, not {basis!r}.")
        if penalty is not None:
            curves.require_order_for(penalty)
        parts.append(own if basis is None else curves.space)
    return data.space if given is None else ours.with_parts(parts) if combined else parts[0]


def _plain_penalty(penalty: PenaltyLike) -> Any:
    """Return a penalty that later changes to the user's lists and arrays cannot reach."""
    terms = tuple(
        (weight, term.copy() if isinstance(term, np.ndarray) else term)
        for weight, term in penalty_terms(penalty)
    )
    if isinstance(penalty, int):
        return penalty
    return terms[0][1] if len(terms) == 1 and terms[0][0] == 1 else terms


def _storable(penalty: PenaltyLike | None) -> Any:
    if penalty is None or isinstance(penalty, int):
        return penalty
    operators = [t for _, t in penalty_terms(penalty) if isinstance(t, DifferentialOperator)]
    plain = all(isinstance(f, FunctionalData) for one in operators for f in one.functions)
    return penalty if plain else None
