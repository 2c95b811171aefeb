"""One input through R and through us."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from fdabridge import compat
from fdabridge._utils.checks import check_count, check_lambda
from fdabridge.comparison.measures import difference, table
from fdabridge.comparison.rscript import run_script
from fdabridge.data import FunctionalData
from fdabridge.pca import fpca
from fdabridge.pca.inputs import as_curves
from fdabridge.r.objects import FdPar
from fdabridge.smoothing import SmoothResult
from fdabridge.spaces import Basis, DifferentialOperator, Grid, Power

TOLERANCE = 1e-8
AGREES, INTEGRATION, DISAGREES = "agrees", "R's integration error", "DISAGREES"


class Finding(NamedTuple):
    """How far one of our quantities is from R's. None where R has no such result."""

    function: str
    quantity: str
    stock: float | None
    #: The difference from R once its integrals are made exact.
    exact: float | None
    verdict: str


@dataclass(frozen=True)
class Report:
    """The findings of `crosscheck`. Print it, or test ``ok``."""

    findings: list[Finding]
    versions: dict[str, str]
    tolerance: float
    note: str = ""

    @property
    def ok(self) -> bool:
        """Whether every difference is small, or is explained by R's approximate integrals."""
        return all(finding.verdict != DISAGREES for finding in self.findings)

    def to_dict(self) -> dict[str, Any]:
        """Return the report as data for JSON, in which an infinite difference is null."""
        findings = [
            {name: None if cell == np.inf else cell for name, cell in finding._asdict().items()}
            for finding in self.findings
        ]
        return {"ok": self.ok} | vars(self) | {"findings": findings}

    def __str__(self) -> str:
        header = ["function", "quantity", "from R", "from R, exact integrals", "verdict"]
        rows = [["" if cell is None else cell for cell in finding] for finding in self.findings]
        versions = ", ".join(f"{name} {version}" for name, version in self.versions.items())
        footer = (
            f"Relative differences, with signs aligned; tolerance {self.tolerance:g}; {versions}."
        )
        return f"{table(header, rows)}\n{footer} {self.note}".rstrip()


def compare(
    function: str, ours: Any, theirs: Mapping[str, Any], tolerance: float
) -> Iterator[Finding]:
    """Judge each field that R's ``stock`` or ``exact`` result has."""
    runs = theirs.get("stock"), theirs.get("exact")
    for name in runs[1] or runs[0] or ():
        stock, exact = (
            run and difference(getattr(ours, name), run[name], name, flip=True) for run in runs
        )
        verdict = DISAGREES
        if exact is not None and exact <= tolerance:
            verdict = AGREES if stock is None else INTEGRATION
        if stock is not None and stock <= tolerance:
            verdict = AGREES
        yield Finding(function, name, stock, exact, verdict)


def crosscheck(
    data: FunctionalData | SmoothResult,
    n_components: int = 3,
    *,
    lam: float = 0.0,
    penalty: int | DifferentialOperator = 2,
    centering: bool = True,
    tolerance: float = TOLERANCE,
) -> Report:
    """Run FPCA on curves here and in R, and report each quantity's difference.

    Curves in a basis go through fda's ``pca.fd``, as it is and with exact integrals, which tells
    R's integration error from a real disagreement. A `SmoothResult` also goes through
    ``smooth.basis``. Curves on a grid go through a weighted ``prcomp``, and through ``fdata2pc``
    if fda.usc is installed. It needs ``Rscript`` on PATH, and not rpy2.

    Parameters
    ----------
    data : FunctionalData or SmoothResult
        Whole curves.
    n_components : int
        How many components to compare.
    lam : float
        The weight of the penalty on the components, for curves in a basis.
    penalty : int or DifferentialOperator
        What is penalised.
    centering : bool
        Whether to take the mean from the curves first.
    tolerance : float
        The largest relative difference that counts as agreement.

    Returns
    -------
    Report
        Print it for a table, or test its ``ok``.

    Examples
    --------
    >>> import fdabridge as fb
    >>> curves = fb.smooth(fb.datasets.load_growth().height, fb.BSpline((1, 18), 12)).data
    >>> fb.crosscheck(curves).ok  # doctest: +SKIP
    True
    """
    curves, count, lam = (
        as_curves(data),
        check_count(n_components, "n_components"),
        check_lambda(lam),
    )
    space, note = curves.space, ""
    job: dict[str, Any] = {"count": count, "centering": bool(centering)}
    ours: dict[str, Any] = {}
    if isinstance(data, SmoothResult):
        job["smoothing"] = _smoothing_arguments(data)
        ours["smooth.basis"] = compat.smooth_basis(**job["smoothing"])
    if isinstance(space, Basis):
        job |= {"data": curves, "parameter": FdPar(space, penalty, lam)}
        ours["pca.fd"] = compat.pca_fd(curves, count, job["parameter"], centering)
        if isinstance(space, Power) and lam:
            note = "R's derivatives of monomials and powers are known to be wrong."
    else:
        if lam or space.diagonal_gram is None:
            raise ValueError(
                "R has no penalised FPCA on a grid. Smooth the curves into a basis first."
            )
        fit, values = fpca(curves, count, centering=centering), curves.array("crosscheck")
        weights = np.repeat(space.diagonal_gram, curves.n_variables)
        job |= {"values": values.reshape(len(curves), -1), "weights": weights}
        flat = FunctionalData(fit.components.coefs.reshape(count, -1), np.arange(len(weights)))
        ours["prcomp"] = SimpleNamespace(**vars(fit) | {"components": flat})
        if isinstance(space, Grid) and values.ndim == 2 and space.trapezoid and centering:
            job["data"], ours["fdata2pc"] = curves, compat.fdata2pc(curves, count)
    theirs = run_script(Path(__file__).with_name("crosscheck.R"), job)
    findings = [
        finding
        for function, result in ours.items()
        for finding in compare(function, result, theirs.get(function, {}), tolerance)
    ]
    return Report(findings, dict(theirs["versions"]), tolerance, note)


def _smoothing_arguments(result: SmoothResult) -> dict[str, Any]:
    source = result.source
    if not isinstance(source, FunctionalData) or np.ndim(result.df) or np.isnan(result.lam):
        raise ValueError(
            "R's smooth.basis needs whole curves and a known lambda: pass result.data."
        )
    return {
        "argvals": source.points,
        "y": source.array("crosscheck").swapaxes(0, 1),
        "fdParobj": FdPar(result.data.space, result.penalty, result.lam),
        "wtvec": result.weights,
    }
