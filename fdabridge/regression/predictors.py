"""Curves and scalar covariates of the same subjects, in one object whose rows can be selected."""

from collections.abc import Iterator, Mapping
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike

from fdabridge._utils.checks import FloatArray, as_float_array
from fdabridge._utils.frames import as_pandas, is_table
from fdabridge._utils.hints import CurveKey, LabelArray
from fdabridge._utils.records import FrozenMapping, Immutable
from fdabridge.data import FunctionalData
from fdabridge.data.labels import LabelIndex
from fdabridge.data.results import unwrap_result
from fdabridge.regression.coding import Column, as_column


class Predictors(Immutable):
    """Curves and scalar covariates together, as the ``X`` of `FunctionalRegression`.

    Indexing selects subjects, so scikit-learn's cross-validation splits all the parts alike.
    Subjects are matched by position, and the same labels in another order are refused.

    Parameters
    ----------
    *parts : FunctionalData, DataFrame or dict
        Curves; a table of covariates; or a dict of names and either curves or vectors. Text,
        categorical and boolean columns are factors.

    Attributes
    ----------
    curves : mapping of str to FunctionalData
        Each functional variable.
    covariates : mapping of str to Column
        Each scalar variable.
    labels : array or None
        The subjects' labels, if any part has them.

    Examples
    --------
    >>> import fdabridge as fb
    >>> weather = fb.datasets.load_canadian_weather()
    >>> X = fb.Predictors({"temperature": weather.temperature, "region": weather.region})
    >>> X[:10]
    Predictors(10 subjects; curves: temperature; covariates: region)
    """

    def __init__(self, *parts: Any) -> None:
        variables: dict[str, FunctionalData | Column] = {}
        labels, counts = None, {}
        for name, given in (item for part in parts for item in _named_variables(part)):
            if name in variables:
                raise ValueError(f"Two predictors are called {name!r}. Name them in a dict.")
            variable = given if isinstance(given, FunctionalData) else as_column(name, given)
            variables[name] = variable
            counts[name] = len(variable.values if isinstance(variable, Column) else variable)
            labels = common_labels(labels, given, repr(name))
        if len(set(counts.values())) != 1:
            raise ValueError(f"The predictors must have one number of subjects, but have {counts}.")
        self.curves = FrozenMapping(
            {name: one for name, one in variables.items() if isinstance(one, FunctionalData)}
        )
        self.covariates = FrozenMapping(
            {name: one for name, one in variables.items() if isinstance(one, Column)}
        )
        self.labels = labels
        #: The number of subjects, where scikit-learn looks for it.
        self.shape = (counts.popitem()[1],)

    def select_curves(self, names: tuple[str, ...]) -> list[FunctionalData]:
        """Return the functional variables of a fit, in its order.

        Parameters
        ----------
        names : tuple of str
            Their names. A lone variable may have another.

        Returns
        -------
        list of FunctionalData
            One sample for each name.
        """
        if len(names) == len(self.curves) == 1:
            return list(self.curves.values())
        if missing := [name for name in names if name not in self.curves]:
            raise ValueError(f"The model needs the curves {missing}, but was given {self!r}.")
        return [self.curves[name] for name in names]

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, key: CurveKey) -> "Predictors":
        rows = LabelIndex(self.labels)(key)
        chosen = Predictors(
            {name: curves[rows] for name, curves in self.curves.items()},
            {name: one._replace(values=one.values[rows]) for name, one in self.covariates.items()},
        )
        vars(chosen)["labels"] = None if self.labels is None else self.labels[rows]
        return chosen

    def __array__(self, dtype: object = None, copy: bool | None = None) -> NoReturn:
        raise ValueError("Predictors are not a matrix. Pass them to FunctionalRegression itself.")

    def __repr__(self) -> str:
        kinds = {"curves": list(self.curves), "covariates": list(self.covariates)}
        listed = "".join(f"; {kind}: {', '.join(names)}" for kind, names in kinds.items() if names)
        return f"Predictors({len(self)} subjects{listed})"


def _named_variables(part: Any) -> Iterator[tuple[str, Any]]:
    part = unwrap_result(as_pandas(part))
    if isinstance(part, FunctionalData):
        if part.n_variables == 1 and not part.names.variables:
            yield part.names.value or "x", part.variable(0) if part.coefs.ndim == 3 else part
        else:
            yield from ((name, part.variable(name)) for name in part.direct_sum.names)
    elif isinstance(part, Mapping) or is_table(part):
        for name, value in part.items():
            curves = unwrap_result(value)
            if not isinstance(curves, FunctionalData):
                yield str(name), value
            elif curves.n_variables == 1:
                yield str(name), curves.variable(0)
            else:
                yield from ((f"{name}.{inner}", one) for inner, one in _named_variables(curves))
    elif hasattr(part, "iloc"):
        yield str(part.name or "x"), part
    else:
        raise ValueError(
            "The predictors must be whole curves, tables, or dicts of names and values, not "
            f"{type(part).__name__}. For irregular curves, take SparseFPCA's trajectories."
        )


def common_labels(labels: LabelArray | None, given: Any, what: str) -> LabelArray | None:
    """Return the subjects' labels so far, and refuse a part that has them in another order."""
    own = getattr(given, "labels", None)
    if hasattr(given, "iloc") and type(given.index).__name__ != "RangeIndex":
        own = given.index.to_numpy()
    if labels is None or own is None or own is labels:
        return own if labels is None else labels
    ours, theirs = list(map(str, labels)), list(map(str, own))
    if ours != theirs and sorted(ours) == sorted(theirs):
        raise ValueError(
            f"The subjects of {what} are in another order: they begin {theirs[:3]}, not "
            f"{ours[:3]}. Put them in one order, with table.loc[labels] or curves[labels]."
        )
    return labels


def as_response(y: ArrayLike, count: int) -> FloatArray:
    """Return one finite number for each subject."""
    response = as_float_array(y, "The response")
    if response.shape != (count,):
        raise ValueError(
            f"There are {count} subjects, but the response has shape {response.shape}. Give a "
            "number for each, or curves as FunctionalData."
        )
    if not (finite := np.isfinite(response)).all():
        raise ValueError(f"The response is NaN or infinite in row {finite.argmin()}: drop it.")
    return response


def as_weights(weights: ArrayLike | None, count: int) -> FloatArray:
    """Return one weight for each subject."""
    if weights is None:
        return np.ones(count)
    numbers = as_float_array(weights, "The weights")
    if numbers.shape != (count,) or not (np.isfinite(numbers) & (numbers >= 0)).all():
        raise ValueError(f"The weights must be {count} finite numbers, none of them negative.")
    if count and not numbers.any():
        raise ValueError("The weights are all zero, which leaves no subject.")
    return numbers
