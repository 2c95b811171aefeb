"""Types for the curves that users pass in."""

from typing import Protocol, TypeAlias

from numpy.typing import ArrayLike

from fdabridge._utils.hints import LabelledArray, TableLike
from fdabridge.data.combined import CombinedData
from fdabridge.data.functional import FunctionalData
from fdabridge.data.irregular import IrregularData

Sample: TypeAlias = FunctionalData | IrregularData | CombinedData


class HasCurves(Protocol):
    """The result of smoothing or registration, which stands for its curves."""

    @property
    def data(self) -> FunctionalData:
        """The curves."""


class ScikitFdaData(Protocol):
    """An ``FData`` of scikit-fda."""

    @property
    def dim_codomain(self) -> int:
        """The number of variables."""


CurvesLike: TypeAlias = Sample | HasCurves | TableLike | LabelledArray | ScikitFdaData
#: Estimators also take a bare array of shape (curves, points).
EstimatorInput: TypeAlias = CurvesLike | ArrayLike
