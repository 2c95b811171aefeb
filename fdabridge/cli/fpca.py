"""``fdabridge fpca``: smoothing if asked for, FPCA, and its results as files."""

import warnings
from argparse import Namespace
from pathlib import Path
from typing import Any

import fdabridge as fb
from fdabridge.cli.figures import save_overview
from fdabridge.cli.models import prepared
from fdabridge.cli.sources import keep_input

DEFAULT_SHARE = 0.95
OUTPUTS = ("scores.csv", "components.csv", "fpca.png", "fpca.rds")


def _sparse_fit(data: Any, options: Namespace) -> fb.Decomposition:
    from fdabridge.pca.latent import sparse_fpca

    if options.lam or options.no_centering:
        raise ValueError(
            "Sparse FPCA centres, and chooses its own smoothing: drop --lam and --no-centering."
        )
    found = sparse_fpca(data, options.components)
    print(f"Sparse FPCA; the noise variance is {found.noise_variance:.4g}.")
    if not found.converged:
        warnings.warn("The fit has not converged. Ask for fewer components.", stacklevel=1)
    return found.decomposition


def run(options: Namespace) -> int:
    """Fit, print the variance table, and write the results."""
    folder = options.out or Path(f"{options.file.stem}-fpca")
    scores, components, figure, r_object = paths = [folder / name for name in OUTPUTS]
    keep_input(options, *paths)
    data, penalty = prepared(options)
    print(data)
    data = data.data if isinstance(data, fb.SmoothResult) else data
    if options.sparse or isinstance(data, fb.IrregularData):
        fit = _sparse_fit(data, options)
    else:
        wanted = DEFAULT_SHARE if options.components is None else options.components
        fit = fb.fpca(
            data, wanted, centering=not options.no_centering, lam=options.lam, penalty=penalty
        )
        if fit.search:
            print(f"Leave-one-out chose lambda {fit.lam:.4g}.")
    fit = fit.varimax() if options.varimax else fit
    print(f"\n{fit}\n")
    folder.mkdir(parents=True, exist_ok=True)
    fb.write_csv(scores, fit)
    shapes = fit.components.replace(
        names=fit.components.names._replace(sample="component", value=None)
    )
    fb.write_csv(components, shapes, "long" if isinstance(shapes.space, fb.ProductGrid) else None)
    save_overview(figure, fit)
    fb.write_rds(r_object, fit)
    print(f"Wrote {', '.join(OUTPUTS)} in {folder}")
    return 0
