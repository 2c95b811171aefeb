"""Classic functional data sets: three that ship with fdabridge, and three from R's fda.usc."""

from fdabridge.datasets.bundled import (
    CanadianWeather,
    Gait,
    Growth,
    load_canadian_weather,
    load_gait,
    load_growth,
)
from fdabridge.datasets.external import (
    Aemet,
    Phoneme,
    Tecator,
    load_aemet,
    load_phoneme,
    load_tecator,
)

__all__ = [
    "Aemet",
    "CanadianWeather",
    "Gait",
    "Growth",
    "Phoneme",
    "Tecator",
    "load_aemet",
    "load_canadian_weather",
    "load_gait",
    "load_growth",
    "load_phoneme",
    "load_tecator",
]
