"""``fdabridge demo``: Canadian weather, beside what R recorded for the same analysis."""

from argparse import Namespace

import fdabridge as fb
from fdabridge.cli.figures import save_overview
from fdabridge.comparison.checking import TOLERANCE, Report, compare
from fdabridge.comparison.rscript import ORACLES


def run(options: Namespace) -> int:
    """Smooth, decompose, compare and write."""
    raw = fb.datasets.load_canadian_weather().temperature
    rough = fb.DifferentialOperator.harmonic(period=365)
    smoothed = fb.smooth(raw, fb.Fourier((0, 365), n_basis=65), lam=1e4, penalty=rough)
    result = fb.compat.pca_fd(smoothed, nharm=4)
    print(f"Daily temperatures at 35 Canadian stations\n{smoothed}\n\n{result.decomposition_}\n")

    recorded = fb.read_rds(ORACLES.with_name("weather.rds"))
    findings = list(compare("pca.fd", result, recorded, TOLERANCE))
    report = Report(findings, recorded["versions"], TOLERANCE)
    print(f"Agreement with R's recorded result\n{report}\n")

    options.out.mkdir(parents=True, exist_ok=True)
    figure, r_object = options.out / "weather.png", options.out / "weather_pca.rds"
    save_overview(figure, result.decomposition_)
    fb.write_rds(r_object, result)
    print(f"Wrote {figure}, and the pca.fd {r_object} for R's readRDS().")
    return int(not report.ok)
