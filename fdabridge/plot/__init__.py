"""Plots with matplotlib. Each takes ``ax`` and returns it: one Axes, or a flat array of them."""

from fdabridge.lazy import lazy_names

__getattr__, __dir__, __all__ = lazy_names(
    __name__,
    {
        "samples": ["curves"],
        "fits": ["bands", "components", "modes"],
        "summaries": ["lambda_search", "scores", "scree"],
        "spread": ["boxplot", "covariance"],
        "sparse": ["design", "trajectories"],
        "mesh": ["surface"],
    },
)
