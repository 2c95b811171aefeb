"""The data sets of R's fda.usc package, read from its own files."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fdabridge._utils.hints import LabelArray
from fdabridge.data import FunctionalData, Names
from fdabridge.datasets.locate import Folder, locate

if TYPE_CHECKING:
    import pandas as pd

# fda.usc numbers the classes, and only its help page says what the numbers mean.
_PHONEMES = {"1": "sh", "2": "iy", "3": "dcl", "4": "aa", "5": "ao"}


@dataclass(frozen=True, eq=False)
class Aemet:
    """The average year at 73 Spanish weather stations, on days 0.5, 1.5, ..., 364.5.

    Parameters
    ----------
    temperature : FunctionalData
        Daily temperature in °C.
    wind_speed : FunctionalData
        Daily wind speed in m/s.
    log_precipitation : FunctionalData
        Daily precipitation in mm, on fda.usc's logarithmic scale.
    stations : DataFrame
        One row a station, with fda.usc's columns: ``province``, ``altitude`` and others.
    """

    temperature: FunctionalData
    wind_speed: FunctionalData
    log_precipitation: FunctionalData
    stations: "pd.DataFrame"

    @property
    def coordinates(self) -> "pd.DataFrame":
        """The ``longitude`` and ``latitude`` of each station, in degrees."""
        return self.stations[["longitude", "latitude"]]


@dataclass(frozen=True, eq=False)
class Phoneme:
    """Spectra of five spoken sounds.

    Parameters
    ----------
    log_periodogram : FunctionalData
        500 log-periodograms at 150 frequencies: fda.usc's learning sample, then its test sample.
    phoneme : ndarray
        One of ``"sh"``, ``"iy"``, ``"dcl"``, ``"aa"`` or ``"ao"``.
    train : ndarray
        True for the 250 curves of the learning sample.
    """

    log_periodogram: FunctionalData
    phoneme: LabelArray
    train: NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Tecator:
    """Near-infrared spectra of 215 samples of meat, with their contents.

    Parameters
    ----------
    absorbance : FunctionalData
        Absorbance at 100 wavelengths from 850 to 1050 nm.
    fat : ndarray
        Fat, in per cent.
    water : ndarray
        Water, in per cent.
    protein : ndarray
        Protein, in per cent.
    """

    absorbance: FunctionalData
    fat: NDArray[np.float64]
    water: NDArray[np.float64]
    protein: NDArray[np.float64]


def _read(name: str, folder: Folder) -> Any:
    from fdabridge.r.files import read_rdata

    path = locate(f"{name}.rda", folder)
    variables = read_rdata(path)
    if name not in variables:
        raise ValueError(f"{path} is not fda.usc's file: it holds no object called {name}.")
    return variables[name]


def load_aemet(folder: Folder = None) -> Aemet:
    """Load Spanish daily weather, averaged over 1980 to 2009: fda.usc's ``aemet``.

    The data are those of AEMET, Spain's state meteorological agency.

    Parameters
    ----------
    folder : path, optional
        The folder that holds ``aemet.rda``; by default the environment variable
        ``FDABRIDGE_DATA``. Without either, the file comes from an installed fda.usc, or else is
        downloaded once and checked.

    Returns
    -------
    Aemet
        With ``temperature``, ``wind_speed``, ``log_precipitation`` and ``stations``.
    """
    aemet = _read("aemet", folder)
    stations = aemet["df"].set_index("name")

    def daily(key: str, value: str) -> FunctionalData:
        names = Names("Day of the year", value, "Station")
        return FunctionalData(aemet[key].coefs, aemet[key].space, stations.index, names=names)

    return Aemet(
        daily("temp", "Temperature (°C)"),
        daily("wind.speed", "Wind speed (m/s)"),
        daily("logprec", "Precipitation (log mm)"),
        stations,
    )


def load_phoneme(folder: Folder = None) -> Phoneme:
    """Load the log-periodograms of five phonemes: fda.usc's ``phoneme``.

    The data accompany Ferraty and Vieu (2006).

    Parameters
    ----------
    folder : path, optional
        The folder that holds ``phoneme.rda``. The default is as in `load_aemet`.

    Returns
    -------
    Phoneme
        With ``log_periodogram``, ``phoneme`` and ``train``.
    """
    phoneme = _read("phoneme", folder)
    learn, test = phoneme["learn"], phoneme["test"]
    names = Names("Frequency", "Log-periodogram", "Recording")
    curves = FunctionalData(np.vstack([learn.coefs, test.coefs]), learn.space, names=names)
    sounds = [_PHONEMES[number] for number in (*phoneme["classlearn"], *phoneme["classtest"])]
    return Phoneme(curves, np.array(sounds), np.arange(len(curves)) < len(learn))


def load_tecator(folder: Folder = None) -> Tecator:
    """Load the Tecator absorbance spectra of meat: fda.usc's ``tecator``.

    Parameters
    ----------
    folder : path, optional
        The folder that holds ``tecator.rda``. The default is as in `load_aemet`.

    Returns
    -------
    Tecator
        With ``absorbance``, ``fat``, ``water`` and ``protein``.
    """
    tecator = _read("tecator", folder)
    spectra, contents = tecator["absorp.fdata"], tecator["y"]
    names = Names("Wavelength (nm)", "Absorbance", "Sample")
    return Tecator(
        FunctionalData(spectra.coefs, spectra.space, names=names),
        *(contents[column].to_numpy(float) for column in ("Fat", "Water", "Protein")),
    )
