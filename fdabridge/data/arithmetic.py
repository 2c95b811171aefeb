"""Operators and NumPy's ufuncs on curves: linear ones in any space, and all on values at points."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from fdabridge._utils.checks import BoolArray, FloatArray, as_float_array
from fdabridge._utils.hints import LabelArray, Labels
from fdabridge.spaces import DirectSum, Space

SUMS = (np.add, np.subtract)


class Arithmetic(ABC):
    """What lets curves combine with curves, a number, or one number a curve."""

    coefs: Any
    space: Space
    labels: LabelArray | None

    @property
    @abstractmethod
    def direct_sum(self) -> DirectSum: ...

    @abstractmethod
    def adopt(
        self, coefs: Any, space: Space | ArrayLike | None = ..., labels: Labels | None = ...
    ) -> Any: ...

    @abstractmethod
    def _require_like(self, other: Self) -> None: ...

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if any(isinstance(target, Arithmetic) for target in options.get("out", ())):
            raise ValueError("Curves are immutable, so they cannot be a ufunc's out=.")
        if method != "__call__" or ufunc.signature or ufunc.nout != 1 or options:
            if not self._is_nodal():
                raise self._leaves_the_space(ufunc)
            plain = [item.coefs if isinstance(item, Arithmetic) else item for item in inputs]
            return getattr(ufunc, method)(*plain, **options)
        return self._apply(ufunc, inputs)

    def _is_nodal(self) -> bool:
        return all(part.nodal for part in self.direct_sum.parts)

    def _leaves_the_space(self, ufunc: np.ufunc) -> ValueError:
        what = "Products of curves" if ufunc is np.multiply else f"The results of {ufunc.__name__}"
        return ValueError(f"{what} leave {self.space!r}. Move the curves to a grid: .to(points).")

    def _apply(self, ufunc: np.ufunc, inputs: tuple[Any, ...]) -> Any:
        samples = [item for item in inputs if isinstance(item, Arithmetic)]
        for sample in samples[1:]:
            samples[0]._require_like(sample)
        scaling = len(samples) == 1 and (
            ufunc in (np.multiply, np.negative, np.positive)
            or (ufunc is np.divide and inputs[0] is self)
        )
        if not (ufunc in SUMS or scaling or self._is_nodal()):
            raise self._leaves_the_space(ufunc)
        operands = [
            item.coefs.astype(np.float64, copy=False)
            if isinstance(item, Arithmetic)
            else self._numbers(item, ufunc in SUMS)
            for item in inputs
        ]
        counts = [len(operand) for operand in operands]
        if len(set(counts) - {1}) > 1:
            raise ValueError(f"{counts[0]} curves cannot be combined with {counts[1]}.")
        coefs = ufunc(*operands)
        if coefs.dtype.kind == "b":
            return coefs
        labels = next((s.labels for s in samples if len(s.coefs) == len(coefs)), None)
        return samples[0].adopt(coefs, labels=labels)

    def _numbers(self, given: object, as_functions: bool) -> FloatArray:
        numbers = as_float_array(given, "What is combined with curves")
        if numbers.ndim > 1:
            raise ValueError("Curves combine with curves, a number, or one number a curve.")
        numbers = numbers.reshape(-1, *[1] * (self.coefs.ndim - 1))
        if not (as_functions and numbers.any()):
            return numbers
        one = self.space.constant()
        if one is None:
            raise ValueError(f"A number cannot be added: {self.space!r} holds no constant.")
        return numbers * one.reshape(-1, *[1] * (self.coefs.ndim - 2))

    def __add__(self, other: Self | ArrayLike) -> Self:
        return self._apply(np.add, (self, other))

    def __radd__(self, other: Self | ArrayLike) -> Self:
        return self._apply(np.add, (other, self))

    def __sub__(self, other: Self | ArrayLike) -> Self:
        return self._apply(np.subtract, (self, other))

    def __rsub__(self, other: Self | ArrayLike) -> Self:
        return self._apply(np.subtract, (other, self))

    def __mul__(self, other: Self | ArrayLike) -> Self:
        return self._apply(np.multiply, (self, other))

    def __rmul__(self, other: Self | ArrayLike) -> Self:
        return self._apply(np.multiply, (other, self))

    def __truediv__(self, other: Self | ArrayLike) -> Self:
        return self._apply(np.divide, (self, other))

    def __rtruediv__(self, other: Self | ArrayLike) -> Self:
        return self._apply(np.divide, (other, self))

    def __pow__(self, other: Self | ArrayLike) -> Self:
        return self._apply(np.power, (self, other))

    def __rpow__(self, other: Self | ArrayLike) -> Self:
        return self._apply(np.power, (other, self))

    def __neg__(self) -> Self:
        return self._apply(np.negative, (self,))

    def __abs__(self) -> Self:
        return self._apply(np.absolute, (self,))

    def __lt__(self, other: object) -> BoolArray:
        return self._apply(np.less, (self, other))

    def __le__(self, other: object) -> BoolArray:
        return self._apply(np.less_equal, (self, other))

    def __gt__(self, other: object) -> BoolArray:
        return self._apply(np.greater, (self, other))

    def __ge__(self, other: object) -> BoolArray:
        return self._apply(np.greater_equal, (self, other))
