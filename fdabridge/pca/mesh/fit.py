"""From observations and operators to a decomposition on the mesh."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from fdabridge._utils.checks import EPSILON, BoolArray, FloatArray, Matrix, check_count
from fdabridge._utils.hints import LambdaLike, TableLike
from fdabridge._utils.progress import progress
from fdabridge.data import FunctionalData
from fdabridge.pca.decomposition import Decomposition, component_labels
from fdabridge.pca.inputs import identical_curves
from fdabridge.pca.mesh.constants import faint_parts
from fdabridge.pca.mesh.criteria import CRITERIA
from fdabridge.pca.mesh.inputs import (
    Observations,
    as_mask,
    as_observations,
    as_operators,
    power,
    without_masked,
)
from fdabridge.pca.mesh.laplace import Laplacian
from fdabridge.pca.mesh.masking import Region
from fdabridge.pca.mesh.scoring import SensorFit, deflate, fingerprint, signals_under
from fdabridge.pca.mesh.shared import Component, Lambdas, shared_components
from fdabridge.pca.mesh.smoothers import NodeFactors, SensorSpectrum, Smoother
from fdabridge.pca.mesh.subjects import Subspace, typical_operator
from fdabridge.pca.rotation import component_signs
from fdabridge.smoothing.search import LambdaSearch, as_candidates
from fdabridge.spaces.mesh import Mesh

# A sparse operator with more rows than this is not worth a dense sensors × nodes matrix.
MOST_DENSE_SENSORS = 1000


class MeshFit(NamedTuple):
    """A decomposition, and what was decided on the way to it."""

    decomposition: Decomposition
    #: For each connected part of the unmasked mesh, whether its mean was held at zero.
    zero_mean: BoolArray
    mask: BoolArray
    searches: tuple[LambdaSearch | None, ...]
    converged: bool


class _Terms(NamedTuple):
    """What a route finds, on the region."""

    mean: FloatArray
    #: The observations less the mean's signal, and then less their own mean.
    rows: FloatArray
    components: list[Component]
    #: The (subjects, functions, sensors) signals of the mean and the components.
    signals: FloatArray


def mesh_fpca(
    data: FunctionalData | TableLike | ArrayLike,
    mesh: Mesh,
    *,
    n_components: int,
    lam: LambdaLike | Literal["cv"],
    forward: Matrix | Sequence[Matrix],
    weights: str,
    mask: ArrayLike | None,
    zero_mean: bool | str,
    centering: bool,
    criterion: str,
    n_folds: int,
    max_iter: int,
) -> MeshFit:
    """Find smooth components on a mesh. The parameters are `MeshFPCA`'s."""
    _check_options(mesh, criterion, zero_mean, weights)
    observed, lams = as_observations(data, mesh), as_candidates(lam, "cv")
    values, count = observed.values, check_count(n_components, "n_components")
    operators, masked = as_operators(forward, values.shape, mesh), as_mask(mask, mesh)
    direct, own, node_weights = operators is None, isinstance(operators, list), None
    if direct:
        masked |= np.isnan(values).all(axis=0)
    region = Region(mesh, masked)
    values = without_masked(values, masked if direct else None)
    if direct:
        node_weights = np.where(masked, 0.0, mesh.areas if weights == "area" else 1.0)
        node_weights /= node_weights[~masked].mean()
        operators = sparse.diags_array(np.sqrt(node_weights), format="csr")
        values = values * np.sqrt(node_weights)
    if count > (most := min(len(values) - centering, values.shape[1])):
        raise ValueError(
            f"n_components is {count}, but observations of shape {values.shape} have at most "
            f"{most} components."
        )
    each = [region.restricted(one) for one in (operators if own else [operators])]
    typical, laplacian = typical_operator(each) if own else each[0], Laplacian(region.mesh)
    held = np.full(len(laplacian.part_areas), zero_mean is True)
    if zero_mean == "auto" and not direct:
        held = faint_parts(typical, laplacian)
    if own:
        if criterion != "auto" or (lams is not None and not np.any(lams)):
            raise ValueError('An operator for each subject needs criterion="auto" and lambda > 0.')
        spectrum, steps = (
            SensorSpectrum(typical, laplacian, held),
            check_count(max_iter, "max_iter"),
        )
        subspace = Subspace(each, spectrum, steps, centering or not isinstance(lams, float))
        terms = _own_terms(values, subspace, lams, count, centering)
    else:
        many = direct or (sparse.issparse(typical) and typical.shape[0] > MOST_DENSE_SENSORS)
        smoother = (NodeFactors if many else SensorSpectrum)(typical, laplacian, held)
        rows = _centred(values, values, centering)
        _require_rank(rows, count)
        found = shared_components(
            rows, smoother, lams, criterion, check_count(n_folds, "n_folds", 2)
        )
        average = values.mean(axis=0) * centering
        mean = _mean_at_nodes(average, typical) if direct else _mean_function(average, smoother)
        components = _first(found, count)
        functions = np.vstack([mean, *(term.function for term in components)])
        terms = _Terms(mean, rows, components, signals_under(typical, functions))
    scoring = _scoring(terms, mesh, region, laplacian, values.mean(axis=0) * centering)
    scoring = scoring.replace(training=fingerprint(values) if own else None, weights=node_weights)
    return MeshFit(
        _decomposition(terms, scoring, mesh, masked, observed, bool(centering)),
        held,
        masked,
        tuple(term.search for term in terms.components),
        all(term.converged for term in terms.components),
    )


def _check_options(mesh: object, criterion: str, zero_mean: bool | str, weights: object) -> None:
    if not isinstance(mesh, Mesh):
        raise ValueError(f"mesh must be a Mesh(vertices, triangles), not {type(mesh).__name__}.")
    if criterion not in CRITERIA:
        raise ValueError(f"criterion is one of {list(CRITERIA)}, not {criterion!r}.")
    if not (isinstance(zero_mean, bool) or zero_mean == "auto"):
        raise ValueError(f'zero_mean is True, False or "auto", not {zero_mean!r}.')
    if not (isinstance(weights, str) and weights in ("area", "equal")):
        raise ValueError(f'weights is "area" or "equal", not {weights!r}.')


def _centred(rows: FloatArray, values: FloatArray, centering: bool) -> FloatArray:
    rows = rows - rows.mean(axis=0) * centering
    if power(rows) <= (4 * EPSILON) ** 2 * power(values):
        raise identical_curves()
    return rows


def _require_rank(rows: FloatArray, count: int) -> None:
    sketch = rows @ np.random.default_rng(0).normal(size=(rows.shape[1], count + 8))
    singular = np.linalg.svd(sketch, compute_uv=False)
    if count > (rank := np.count_nonzero(singular**2 > 64 * EPSILON * singular[0] ** 2)):
        raise ValueError(f"n_components is {count}, but the observations have rank {rank}.")


def _first(terms: Iterator[Component], count: int) -> list[Component]:
    return list(progress(islice(terms, count), "Components", count))


def _mean_at_nodes(average: FloatArray, weighting: Matrix) -> FloatArray:
    squares = weighting.power(2).sum(axis=0)
    return average @ weighting / np.where(squares, squares, 1.0)


def _mean_function(average: FloatArray, smoother: Smoother) -> FloatArray:
    if not average.any():
        return np.zeros(smoother.operator.shape[1])
    term = next(shared_components(average[None], smoother, None, "auto", 1))
    return term.function * term.scores


def _own_terms(
    values: FloatArray, subspace: Subspace, lams: Lambdas, count: int, centering: bool
) -> _Terms:
    mean = np.zeros(subspace.mesh.size)
    if centering:
        mean = subspace.component(values, None, mean=True).function / np.sqrt(len(values))
    rows = _centred(values - subspace.signals_of(mean), values, centering)

    def in_turn(residuals: FloatArray) -> Iterator[Component]:
        while True:
            yield (term := subspace.component(residuals, lams))
            residuals = residuals - term.scores[:, None] * subspace.signals_of(term.function)

    components = _first(in_turn(rows), count)
    functions = [mean, *(term.function for term in components)]
    return _Terms(mean, rows, components, np.stack(list(map(subspace.signals_of, functions)), 1))


def _scoring(
    terms: _Terms, mesh: Mesh, region: Region, laplacian: Laplacian, average: FloatArray
) -> SensorFit:
    """Give the components unit norm and R's sign."""
    found = np.array([term.function for term in terms.components])
    shapes = region.extended(found)
    lengths = np.sqrt(np.vecdot(mesh.apply_gram(shapes), shapes))
    if (vanished := lengths <= 1e-12 * lengths[0]).any():
        raise ValueError(
            f"n_components is {len(found)}, but nothing is left after {vanished.argmax()}."
        )
    factors = np.append(1.0, component_signs(shapes * mesh.areas) / lengths)
    lams = np.array([term.lam for term in terms.components])
    return SensorFit(
        functions=np.vstack([region.extended(terms.mean[None]), shapes]) * factors[:, None],
        signals=terms.signals * factors[:, None],
        offset=average - terms.signals[:, 0].mean(axis=0),
        penalties=lams * np.vecdot(laplacian.penalise(found), found) / lengths**2,
    )


def _decomposition(
    terms: _Terms,
    scoring: SensorFit,
    mesh: Mesh,
    masked: BoolArray,
    observed: Observations,
    centered: bool,
) -> Decomposition:
    rows, names = terms.rows, observed.names
    scores, remaining = deflate(rows, scoring.signals[:, 1:], scoring.penalties)
    # The scores are correlated, so each counts only for the variance that it adds.
    variances = np.diagonal(np.linalg.qr(scores, mode="r")) ** 2 / len(rows)
    shares = -np.diff(remaining) / remaining[0]
    if scoring.weights is not None:
        at_nodes = rows / np.sqrt(np.where(masked, 1.0, scoring.weights))
        shares = variances * len(rows) / np.vdot(mesh.apply_gram(at_nodes), at_nodes)
    mean = np.where(masked, np.nan, scoring.functions[:1])
    return Decomposition(
        FunctionalData(mean, mesh, ["mean"], names=names),
        FunctionalData(scoring.functions[1:], mesh, component_labels(len(shares)), names=names),
        variances,
        shares,
        scores,
        labels=observed.labels,
        centered=centered,
        lam=np.array([term.lam for term in terms.components]),
        search=terms.components[0].search,
        scoring=scoring,
    )
