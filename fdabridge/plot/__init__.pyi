from .fits import components, modes
from .mesh import surface
from .registrations import phase_modes, registration, warps
from .regression import canonical_weights, coefficients
from .residuals import fitted
from .samples import curves, cycle
from .sparse import design, trajectories
from .spread import boxplot, covariance
from .summaries import lambda_search, scores, scree
from .uncertainty import bands

__all__ = [
    "bands",
    "boxplot",
    "canonical_weights",
    "coefficients",
    "components",
    "covariance",
    "curves",
    "cycle",
    "design",
    "fitted",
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
