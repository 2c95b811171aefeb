"""The data sets of R's fda package that ship with fdabridge, as CSV files."""

from dataclasses import dataclass
from importlib.resources import files
from typing import TYPE_CHECKING

import numpy as np

from fdabridge._utils.hints import Domain, LabelArray
from fdabridge.data import FunctionalData, Names
from fdabridge.spaces import Grid

if TYPE_CHECKING:
    import pandas as pd

# What fda puts in place of a day without precipitation before it takes logarithms, in mm.
_TRACE_OF_RAIN = 0.05


@dataclass(frozen=True, eq=False)
class Growth:
    """The Berkeley growth study.

    Parameters
    ----------
    height : FunctionalData
        Heights in cm of 93 children at 31 unevenly spaced ages, from 1 to 18 years.
    sex : ndarray
        The text ``"boy"`` for the first 39 children, and ``"girl"`` for the other 54.
    """

    height: FunctionalData
    sex: LabelArray


@dataclass(frozen=True, eq=False)
class CanadianWeather:
    """The average year at 35 Canadian weather stations, on days 0.5, 1.5, ..., 364.5.

    Parameters
    ----------
    temperature : FunctionalData
        Daily temperature in °C.
    precipitation : FunctionalData
        Daily precipitation in mm.
    log_precipitation : FunctionalData
        Its logarithm to base 10, with zeros counted as 0.05 mm.
    region : ndarray
        One of ``"Arctic"``, ``"Atlantic"``, ``"Continental"`` or ``"Pacific"``.
    province : ndarray
        The province or territory.
    coordinates : DataFrame
        The ``longitude`` (negative: west) and ``latitude`` of each station, with fda's digits.
    """

    temperature: FunctionalData
    precipitation: FunctionalData
    log_precipitation: FunctionalData
    region: LabelArray
    province: LabelArray
    coordinates: "pd.DataFrame"


@dataclass(frozen=True, eq=False)
class Gait:
    """Hip and knee angles through one cycle of walking.

    Parameters
    ----------
    angles : FunctionalData
        Angles in degrees: 39 boys, 20 times in the cycle, and the two variables hip and knee.
    """

    angles: FunctionalData


def _table(name: str) -> "pd.DataFrame":
    import pandas as pd

    with (files("fdabridge.datasets") / "csv" / f"{name}.csv").open("rb") as file:
        return pd.read_csv(file, index_col=0)


def _curves(table: "pd.DataFrame", names: Names, limits: Domain | None = None) -> FunctionalData:
    grid = Grid(table.columns.astype(float), limits=limits)
    return FunctionalData(table, grid, table.index, names=names)


def load_growth() -> Growth:
    """Load the heights of the children in the Berkeley growth study: fda's ``growth``.

    The measurements are those of Tuddenham and Snyder (1954).

    Returns
    -------
    Growth
        With ``height`` and ``sex``.
    """
    table = _table("growth")
    sex = table.pop("sex").to_numpy(str)
    return Growth(_curves(table, Names("Age (years)", "Height (cm)", "Child")), sex)


def load_canadian_weather() -> CanadianWeather:
    """Load Canadian daily weather, averaged over 1960 to 1994: fda's ``CanadianWeather``.

    The data accompany Ramsay and Silverman (2005). Days are fda's ``day.5``.

    Returns
    -------
    CanadianWeather
        With ``temperature``, ``precipitation`` and the stations' places.
    """

    def daily(table: "pd.DataFrame", value: str) -> FunctionalData:
        return _curves(table, Names("Day of the year", value, "Station"), limits=(0, 365))

    stations, rain = _table("weather_stations"), _table("weather_precipitation")
    return CanadianWeather(
        daily(_table("weather_temperature"), "Temperature (°C)"),
        daily(rain, "Precipitation (mm)"),
        daily(np.log10(rain.clip(lower=_TRACE_OF_RAIN)), "Precipitation (log10 mm)"),
        stations["region"].to_numpy(str),
        stations["province"].to_numpy(str),
        stations[["longitude", "latitude"]],
    )


def load_gait() -> Gait:
    """Load the hip and knee angles of 39 walking boys, as bivariate curves: fda's ``gait``.

    The Motion Analysis Laboratory at Children's Hospital, San Diego, collected them (Olshen, Biden,
    Wyatt and Sutherland, 1989).

    Returns
    -------
    Gait
        With ``angles``.
    """
    hip, knee = _table("gait_hip"), _table("gait_knee")
    grid = Grid(hip.columns.astype(float), limits=(0, 1))
    names = Names("Share of the gait cycle", "Angle (degrees)", "Child", ("Hip", "Knee"))
    return Gait(FunctionalData(np.dstack([hip, knee]), grid, hip.index, names=names))
