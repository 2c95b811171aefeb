"""From observations and operators to a decomposition on the mesh."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from fdabridge._utils.checks import EPSILON, FloatArray, check_count
from fdabridge._utils.progress import progress
from fdabridge.data import FunctionalData
from fdabridge.data.labels import as_labels
from fdabridge.pca.decomposition import Decomposition, component_labels
from fdabridge.pca.dense.eigen import Wanted, identical_curves
from fdabridge.pca.dense.metric import signs
from fdabridge.pca.inputs import require_enough
from fdabridge.pca.mesh.laplace import Laplacian
from fdabridge.pca.mesh.operators import as_observations, as_operators, hides_constants, power
from fdabridge.pca.mesh.scoring import Scorer, deflate, fingerprint, signals
from fdabridge.pca.mesh.shared import CRITERIA, Component, shared_components
from fdabridge.pca.mesh.smoothers import NodeFactors, SensorSpectrum
from fdabridge.pca.mesh.subjects import Subspace, typical_operator
from fdabridge.smoothing.search import LambdaSearch, as_candidates
from fdabridge.spaces.mesh import Mesh

# A sparse operator with more rows than this is not worth a dense sensors × nodes matrix.
MOST_DENSE_SENSORS = 1000


class MeshFit(NamedTuple):
    """A decomposition, and what was decided on the way to it."""

    decomposition: Decomposition
    zero_mean: bool
    searches: list[LambdaSearch | None]
    converged: bool


def mesh_fpca(
    data: Any,
    mesh: Mesh,
    *,
    n_components: int,
    lam: Any,
    forward: Any,
    zero_mean: bool | str,
    centering: bool,
    criterion: str,
    n_folds: int,
    max_iter: int,
) -> MeshFit:
    """Find smooth components on a mesh. The parameters are `MeshFPCA`'s."""
    if not isinstance(mesh, Mesh):
        raise ValueError(f"mesh must be a Mesh(vertices, triangles), not {type(mesh).__name__}.")
    if criterion not in CRITERIA or zero_mean not in (True, False, "auto"):
        raise ValueError(
            f'criterion is one of {list(CRITERIA)}, and zero_mean True, False or "auto".'
        )
    values, labels = as_observations(data, mesh)
    operators, lams = as_operators(forward, values.shape, mesh), as_candidates(lam, "cv")
    count = check_count(n_components, "n_components")
    require_enough(len(values), values.shape[1], Wanted(count), centering)
    laplacian, own = Laplacian(mesh), isinstance(operators, list)
    typical = typical_operator(operators) if own else operators
    if zero_mean == "auto":
        zero_mean = typical is not None and hides_constants(typical, laplacian)
    many = typical is None or (sparse.issparse(typical) and typical.shape[0] > MOST_DENSE_SENSORS)
    smoother = (NodeFactors if many and not own else SensorSpectrum)(
        typical, laplacian, bool(zero_mean)
    )
    average, mean = values.mean(axis=0) * centering, np.zeros(mesh.size)
    if own:
        if criterion != "auto" or (lams is not None and not np.any(lams)):
            raise ValueError('An operator for each subject needs criterion="auto" and lambda > 0.')
        assert isinstance(smoother, SensorSpectrum)
        choosing = centering or not isinstance(lams, float)
        subspace = Subspace(operators, smoother, check_count(max_iter, "max_iter"), choosing)
        if centering:
            mean = subspace.component(values, None, mean=True).function / np.sqrt(len(values))
        rows = values - subspace.signals_of(mean)
        rows -= rows.mean(axis=0) * centering
        terms = _own_components(rows, subspace, lams)
    else:
        rows = values - average
        terms = shared_components(
            rows, smoother, lams, criterion, check_count(n_folds, "n_folds", 2)
        )
        if typical is None:
            mean = average
        elif average.any():
            term = next(shared_components(average[None], smoother, None, "auto", 1))
            mean = term.function * term.scores
    if power(rows) <= (4 * EPSILON) ** 2 * power(values):
        raise identical_curves()
    if not own:
        squares = np.linalg.eigvalsh(rows @ rows.T if len(rows) < rows.shape[1] else rows.T @ rows)
        if count > (rank := np.count_nonzero(squares > 64 * EPSILON * squares[-1])):
            raise ValueError(f"n_components is {count}, but the observations have rank {rank}.")
    found = list(progress(islice(terms, count), "Components", count))
    shapes = np.array([term.function for term in found])
    lengths = np.sqrt(np.vecdot(mesh.apply_gram(shapes), shapes))
    if (vanished := lengths <= 1e-12 * lengths[0]).any():
        raise ValueError(f"n_components is {count}, but nothing is left after {vanished.argmax()}.")
    functions = np.vstack([mean, shapes * (signs(shapes * mesh.areas) / lengths)[:, None]])
    seen = (
        np.stack([subspace.signals_of(f) for f in functions], 1)
        if own
        else signals(operators, functions)
    )
    chosen = np.array([term.lam for term in found])
    penalties = chosen * np.vecdot(laplacian.penalise(functions[1:]), functions[1:])
    offset = average - seen[:, 0].mean(axis=0)
    scorer = Scorer(mesh, functions, seen, offset, penalties, fingerprint(values) if own else None)
    fit = _decomposition(rows, scorer, chosen, labels, bool(centering), direct=typical is None)
    searches = [term.search for term in found]
    fit = replace(fit, search=searches[0])
    return MeshFit(fit, bool(zero_mean), searches, all(term.converged for term in found))


def _own_components(rows: FloatArray, subspace: Subspace, lams: Any) -> Iterator[Component]:
    while True:
        yield (term := subspace.component(rows, lams))
        rows = rows - term.scores[:, None] * subspace.signals_of(term.function)


def _decomposition(
    rows: FloatArray, scorer: Scorer, lams: FloatArray, labels: Any, centered: bool, direct: bool
) -> Decomposition:
    mesh, seen = scorer.mesh, scorer.seen[:, 1:]
    scores, left = deflate(rows, seen, scorer.penalties)
    # The scores are correlated, so each counts only for the variance that it adds.
    variances = np.diagonal(np.linalg.qr(scores, mode="r")) ** 2 / len(rows)
    shares = -np.diff(left) / left[0]
    if direct:
        shares = variances * len(rows) / np.vdot(mesh.apply_gram(rows), rows)
    return Decomposition(
        FunctionalData(scorer.functions[:1], mesh, ["mean"]),
        FunctionalData(scorer.functions[1:], mesh, component_labels(len(lams))),
        variances,
        shares,
        scores,
        labels=as_labels(labels, len(rows)),
        centered=centered,
        lam=lams,
        scoring=scorer,
    )
