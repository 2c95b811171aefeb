"""Components when all subjects share an operator: z is the top eigenvector of YHYᵀ."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fdabridge._utils.checks import FloatArray
from fdabridge.pca.mesh.criteria import Chooser
from fdabridge.pca.mesh.leading import leading_scores
from fdabridge.pca.mesh.smoothers import Smoother
from fdabridge.smoothing.search import LambdaSearch

#: One lambda, candidates, or None for the smoother's own.
Lambdas = float | FloatArray | None


class Component(NamedTuple):
    """One term z cᵀ, with ‖z‖ = 1."""

    function: FloatArray
    scores: FloatArray
    lam: float
    search: LambdaSearch | None = None
    converged: bool = True


def shared_components(
    rows: FloatArray, smoother: Smoother, lams: Lambdas, criterion: str, n_folds: int
) -> Iterator[Component]:
    """Yield one component after another."""
    if isinstance(lams, float):
        while True:
            term, rows = _next_term(rows, smoother, lams)
            yield term
    chooser = Chooser(rows, smoother, criterion, n_folds)
    while True:
        search = chooser.search(lams)
        term, rows = _next_term(rows, smoother, search.best)
        yield term._replace(search=search)
        chooser.remove(term.scores)


def _next_term(rows: FloatArray, smoother: Smoother, lam: float) -> tuple[Component, FloatArray]:
    """Return the best term, and the residuals that it leaves."""
    scores = leading_scores(rows, smoother, lam)
    function = smoother.functions((scores @ rows)[None], lam)[0]
    return Component(function, scores, lam), rows - np.outer(scores, smoother.operator @ function)
