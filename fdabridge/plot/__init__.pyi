from .fits import bands, components, modes
from .mesh import surface
from .registrations import phase_modes, registration, warps
from .regression import canonical_weights, coefficients
from .samples import curves
from .sparse import design, trajectories
from .spread import boxplot, covariance
from .summaries import lambda_search, scores, scree

__all__ = [
    "bands",
    "boxplot",
    "canonical_weights",
    "coefficients",
    "components",
    "covariance",
    "curves",
    "design",
    "lambda_search",
    "modes",
    "phase_modes",
    "registration",
    "scores",
    "scree",
    "surface",
    "trajectories",
    "warps",
]
