"""The estimators of fdabridge 0.1.0, which could only be pickled, rebuilt as today's."""

import pickle
from pathlib import Path
from typing import Any

import numpy as np

from fdabridge._utils.hints import Estimator
from fdabridge.data import FunctionalData, Names
from fdabridge.data.labels import as_labels
from fdabridge.data.moments import Moments
from fdabridge.pca import Decomposition
from fdabridge.pca.latent import ConditionalExpectation, LatentModel, Noise
from fdabridge.pca.mesh.scoring import SensorFit
from fdabridge.pca.scoring import Projection
from fdabridge.r.serialize import RFileError
from fdabridge.r.storage.classes import build_estimator, find_class, find_estimator
from fdabridge.r.storage.decoding import DAMAGE
from fdabridge.r.storage.unpickling import Builder, Described, Old, load
from fdabridge.smoothing import LambdaSearch
from fdabridge.spaces import DifferentialOperator, Grid, ProductGrid
from fdabridge.spaces.axis import Clock
from fdabridge.spaces.mesh import Mesh

_ESTIMATORS = (
    *(f"fdabridge.{name}" for name in ("FPCA", "MeshFPCA", "Smoother", "SparseFPCA")),
    "sklearn.Pipeline",
)
# What each basis kept of its constructor's arguments, beside its domain.
_BASES: dict[str, tuple[str, ...]] = {
    "BSpline": ("order", "knots", "drop"),
    "Constant": (),
    "Exponential": ("rates", "drop"),
    "Fourier": ("n_basis", "period", "drop"),
    "Monomial": ("exponents", "drop"),
    "Polygonal": ("nodes", "drop"),
    "Power": ("exponents", "drop"),
}
_FITTED = ("_fit", "_space", "_sklearn_output_config", "n_features_in_", "feature_names_in_")
# 0.1.0 kept the logarithm of the noise variance within this of its level.
_NOISE_RANGE = 4.0


def read_pickle(path: Path) -> Any:
    """Return the estimator that ``pickle.dump`` or ``joblib.dump`` stored under 0.1.0."""
    try:
        with path.open("rb") as file:
            shell = load(file)
        if not (isinstance(shell, Described) and shell.name in _ESTIMATORS):
            raise pickle.UnpicklingError("it holds something else")
        return Builder(_migrate)(shell)
    except (pickle.UnpicklingError, EOFError, MemoryError, *DAMAGE) as error:
        raise RFileError(
            f"{path} is not a pickle of an estimator of fdabridge 0.1.0 alone ({error}). If you "
            "trust it, load it with the version that made it. There, use write_rds, or for an "
            "estimator of 0.1.0, pickle.dump it by itself."
        ) from error


def _migrate(name: str, old: Old) -> Any:
    match name:
        case "Names":
            return Names(*old.items)
        case "LambdaSearch":
            return LambdaSearch(*old.items)
        case "Parameters":
            return old.items
        case "Clock":
            return Clock(**old.fields("kind", "unit", "timezone"))
        case "Grid":
            return Grid(old["points"], old["weights"], limits=old["limits"]).with_clock(
                old["clock"]
            )
        case _ if name in _BASES:
            basis = find_class(name)(**old.fields("domain", *_BASES[name]))
            return basis.with_clock(old["clock"])
        case "ProductGrid":
            return ProductGrid(old["first"], old["second"])
        case "DifferentialOperator":
            return DifferentialOperator(len(old["_weights"]), old["_weights"])
        case "Moments":
            return Moments(**old.fields("count", "anchor", "offset", "spread", "form"))
        case "Problem":
            return old["template"]
        case "Mesh":
            return Mesh(**old.fields("vertices", "triangles", "lumped"))
        case "FunctionalData":
            return FunctionalData(**old.fields("coefs", "space", "labels", "names"))
        case "Model":
            return _conditional_expectation(old)
        case "Scorer":
            training = old["training"] and old["training"].hex()
            return SensorFit(
                old["functions"], old["seen"], old["offset"], old["penalties"], training
            )
        case "Decomposition":
            return _decomposition(old)
        case "SparseFPCA":
            fitted = old.fields(*_FITTED, "noise_variance_", "n_iter_", "converged_")
            return build_estimator(
                find_estimator(name), old.fields("n_components", "n_basis", "max_iter"), fitted
            )
        case "Smoother":
            fitted = old.fields(*_FITTED, "lam_", "search_")
            fitted |= {"space_": old["basis"]} if "lam_" in old else {}
            parameters = old.fields("basis", "lam", "penalty", "weights")
            return build_estimator(find_estimator(name), parameters, fitted)
        case "FPCA":
            return _dense_estimator(old)
        case "MeshFPCA":
            return _mesh_estimator(old)
    raise LookupError(f"it holds a {name}")


def _conditional_expectation(old: Old) -> ConditionalExpectation:
    """Its values were level + scale · (B(m + Θz) + ε), and ours are in the user's units."""
    basis, scale, (mean, factors, noise) = old["basis"], old["scale"], old["parameters"]
    level = np.log(noise * scale**2)
    limits = level - _NOISE_RANGE, level + _NOISE_RANGE
    model = LatentModel(
        FunctionalData(old["level"] + scale * mean, basis),
        FunctionalData(scale * factors.T, basis),
        (Noise(FunctionalData(level + old["noise_shape"], basis), limits),),
        (scale**2 * old["covariance"],),
    )
    return ConditionalExpectation(model, old["to_scores"])


def _decomposition(old: Old) -> Decomposition:
    same = old.fields("mean", "components", "eigenvalues", "variance_ratio", "scores", "centered")
    scoring, rotation, scores = old["scorer"], old["rotation"], old["scores"]
    if scoring is None:
        scoring = Projection(old["loadings"])
    elif rotation is not None:
        scoring = scoring.rotated(rotation)
    return Decomposition(
        **same,
        **old.fields("spectrum", "search", "rotation", "score_parts"),
        lam=np.nan if isinstance(scoring, ConditionalExpectation) else old["lam"],
        labels=None if scores is None else as_labels(old["labels"], len(scores)),
        scoring=scoring,
    )


def _dense_estimator(old: Old) -> Estimator:
    from fdabridge.estimators.fpca import Stream

    parameters = old.fields("n_components", "centering", "lam", "penalty")
    parameters |= old.fields("components_basis", "weights")
    # After partial_fit there is no result until one is asked for.
    fitted = {name: value for name, value in old.fields(*_FITTED).items() if value is not None}
    estimator = build_estimator(find_estimator("FPCA"), parameters, fitted)
    if "_seen" in old:
        template, moments = old["_seen"]
        estimator._solver = "unknown"
        if moments.form != "diagonal":
            estimator._stream = Stream(estimator._problem(template), moments)
    return estimator


def _mesh_estimator(old: Old) -> Estimator:
    parameters = old.fields("mesh", "n_components", "lam", "forward", "zero_mean", "centering")
    parameters |= old.fields("criterion", "n_folds", "max_iter")
    fitted, mesh = old.fields(*_FITTED, "zero_mean_", "converged_"), parameters["mesh"]
    if "_fit" in old:
        fitted |= {
            "searches_": tuple(old["searches_"]),
            "zero_mean_parts_": np.full(mesh.parts.max() + 1, old["zero_mean_"]),
            "mask_": np.zeros(mesh.size, bool),
        }
    # It weighted every node alike.
    return build_estimator(find_estimator("MeshFPCA"), parameters | {"weights": "equal"}, fitted)
