"""What R's functions return. Each class is the same whether R or ``compat`` computed it."""

from fdabridge.r.results.base import RESULTS, RResult
from fdabridge.r.results.constrained import MonFd, PosFd
from fdabridge.r.results.depth import Depth
from fdabridge.r.results.fd_smooth import FdSmooth
from fdabridge.r.results.fdata_comp import FdataComp
from fdabridge.r.results.fregre_fd import FregreFd, FregrePcCv
from fdabridge.r.results.fregress import CcaFd, FRegress, FRegressCV
from fdabridge.r.results.pca_fd import PcaFd
from fdabridge.r.results.registration import AmpPhase, LandmarkReg, RegisterFd
from fdabridge.r.results.usc_lists import CentredFdata, OptimBasis

__all__ = [
    "RESULTS",
    "AmpPhase",
    "CcaFd",
    "CentredFdata",
    "Depth",
    "FRegress",
    "FRegressCV",
    "FdSmooth",
    "FdataComp",
    "FregreFd",
    "FregrePcCv",
    "LandmarkReg",
    "MonFd",
    "OptimBasis",
    "PcaFd",
    "PosFd",
    "RResult",
    "RegisterFd",
]
