"""Finds the bin of each element of a histogram, by comparing it with edges that NumPy has made."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._array.allocation import new_like
from .._array.primitives import converted, evaluate, filled, iota
from .._array.protocols import FUNCTIONS
from .._array.value import Value
from .numbers import fill_gaps
from .reducing import Reduction
from .sort_keys import comparable
from .tables import count_up_to

FEW_EDGES = 2**14  # that stay in the cache while they are checked
BIN_RULES = ("auto", "fd", "rice", "scott", "sqrt", "sturges")


class Edges:
    """The edges of the bins along one axis.

    If they are even enough, scaling an element gives the edge that is nearest to it, and one
    comparison with that edge settles its bin. Uneven edges take a binary search.
    """

    def __init__(self, values: NDArray[Any], ends: Any = None) -> None:
        self.values, self.bins = values, len(values) - 1
        self.is_even = False
        self.formula: tuple[Any, Any] | None = None  # the first edge and the step
        if self.bins >= 1 and values.dtype.kind == "f":
            with np.errstate(all="ignore"):
                wide = np.result_type(values.dtype, "f4" if self.bins < 2**22 else "f8").type
                self.scale = wide(self.bins / (float(values[-1]) - float(values[0])))
                self.is_even = self._scaling_finds_each_edge()
                if self.is_even and self.bins < FEW_EDGES:
                    self._find_formula(values[[0, -1]] if ends is None else ends)

    def _scaling_finds_each_edge(self) -> bool:
        numbers = np.arange(min(len(self.values), FEW_EDGES), dtype=self.scale.dtype)
        for start in range(0, len(self.values), FEW_EDGES):
            part = self.values[start : start + FEW_EDGES]
            if (self._nearest(part) - start != numbers[: len(part)]).any():
                return False
        return True

    def _find_formula(self, ends: Any) -> None:
        """Computing an edge as np.linspace did is faster than looking it up."""
        numbers = np.arange(self.bins, dtype=self.scale.dtype)
        for kind in (self.values.dtype.type, np.float64):
            first, last = map(kind, ends)
            self.formula = first, (last - first) / kind(self.bins)
            if (self._edge(numbers) == self.values[:-1]).all():
                return
        self.formula = None

    def _nearest(self, x: Any) -> Any:
        return np.rint((x.astype(self.scale.dtype) - self.values[0]) * self.scale)

    def _edge(self, number: Any) -> Any:
        if self.formula is None:
            return _core.lookup(self.values, number.astype(np.uint32))
        first, step = self.formula
        return (number.astype(step.dtype) * step + first).astype(self.values.dtype)

    def find(self, x: Value) -> tuple[Value, Value]:
        """Return the bin of each element as a uint32, and whether it is in any bin."""
        x = comparable(x, self.values)
        is_inside = (x >= self.values[0]) & (x <= self.values[-1])
        if self.is_even:
            nearest = self._nearest(x)
            number = nearest.astype(np.uint32) - (x < self._edge(nearest))
            return _core.minimum(number, self.bins - 1), is_inside
        inner: Any = self.values[1:-1]
        number = count_up_to(inner, x) if self.bins > 1 else is_inside & False
        return number.astype(np.uint32), is_inside

    def beside(self, counts: Value) -> Value:
        """Return the edges as a result, where the counts are."""
        result = new_like(counts, self.values.shape, self.values.dtype)
        if self.formula is None:
            return filled(result, self.values)
        number = iota(self.values.shape)  # the formula saves waiting for an upload
        return filled(result, _core.where(number < self.bins, self._edge(number), self.values[-1]))


def extremes_on_host(x: Value, mask: Value | None) -> NDArray[Any]:
    """Return a tiny ndarray for which NumPy would make the same edges as for `x`."""
    if not x.size:
        return np.empty(0, x.dtype)
    low, high = (Reduction(x, mask=mask).combine(ufunc) for ufunc in ("minimum", "maximum"))
    evaluate(low.data, high.data, low.mask)
    is_all_masked = low.mask is not None and low.mask
    return np.array([] if is_all_masked else [np.asarray(low.data), np.asarray(high.data)], x.dtype)


def estimate_bins(rule: str, a: Value, mask: Value | None, first: Any, last: Any) -> int:
    """Return the number of bins that one of NumPy's rules chooses."""
    if rule not in BIN_RULES:
        raise ValueError(f"{rule!r} is not among the rules for bins: {', '.join(BIN_RULES)}")

    def inside() -> Value:  # anew for each pass, so that it is not stored
        x = converted(a, np.result_type(a.dtype, "f4" if a.dtype.kind == "f" else "f8"))
        return _core.where(fill_gaps((a >= first) & (a <= last), mask, False), x, math.nan)

    n = int(_core.sum(~_core.isnan(inside())))
    if not n:
        return 1
    span, root = float(_core.nanmax(inside()) - _core.nanmin(inside())), n ** (1 / 3)
    widths = {"sqrt": span / n**0.5, "sturges": span / (math.log2(n) + 1), "rice": span / 2 / root}
    if rule == "scott":
        widths[rule] = (24 * math.pi**0.5) ** (1 / 3) / root * float(_core.nanstd(inside()))
    elif rule in ("fd", "auto"):
        low, high = FUNCTIONS["nanpercentile"](inside(), [25, 75]).tolist()
        widths["fd"] = 2 * (high - low) / root
        widths["auto"] = min(max(widths["fd"], widths["sqrt"] / 2), widths["sturges"])
    width = widths[rule] if a.dtype.kind == "f" else max(widths[rule], 1)
    return math.ceil((float(last) - float(first)) / width) if widths[rule] else 1
