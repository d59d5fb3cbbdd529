"""Histograms. NumPy makes the edges, and an element's bin is decided by comparing it with those."""

import functools
import math
from typing import Any, Unpack

import numpy as np

from . import _core, _groups, _tables
from ._composite import check_meaning, explains, fused
from ._dispatch import serves_numpy
from ._masked import Masked, data_of, is_masked
from ._operands import as_operand
from ._order import comparable
from ._placement import filled, new_like
from ._quantiles import nanpercentile
from ._reshape import reshape_result
from ._slabs import settle
from ._types import Launch

__all__ = ["histogram", "histogram2d"]

FEW_EDGES = 2**14  # that stay in the cache while they are checked


def _is_true(x: Any) -> Any:
    return x.filled(False) if isinstance(x, Masked) else x


class Edges:
    """Where they are even enough, scaling an element gives the edge that is nearest to it. One
    comparison with that then settles its bin. Uneven edges take a binary search."""

    def __init__(self, values: Any, ends: Any = None) -> None:
        self.values, self.bins = values, len(values) - 1
        self.is_even, self.formula = False, None
        if self.bins < 1 or values.dtype.kind != "f":
            return
        with np.errstate(all="ignore"):
            wide = np.result_type(values.dtype, "f4" if self.bins < 2**22 else "f8").type
            self.scale = wide(self.bins / (float(values[-1]) - float(values[0])))
            numbers = np.arange(min(len(values), FEW_EDGES), dtype=wide)
            self.is_even = all(
                (self._nearest(part) - start == numbers[: len(part)]).all()
                for start in range(0, len(values), FEW_EDGES)
                for part in [values[start : start + FEW_EDGES]]
            )
            # Computing an edge as np.linspace did is faster than looking it up.
            first, last = values[[0, -1]] if ends is None else ends
            for kind in (
                (values.dtype.type, np.float64) if self.is_even and self.bins < FEW_EDGES else ()
            ):
                self.formula = kind(first), (kind(last) - kind(first)) / kind(self.bins)
                if (self._edge(numbers[:-1]) == values[:-1]).all():
                    return
        self.formula = None

    def _nearest(self, x: Any) -> Any:
        return np.rint((x.astype(self.scale.dtype) - self.values[0]) * self.scale)

    def _edge(self, number: Any) -> Any:
        if self.formula is None:
            return _core._lookup(self.values, number.astype(np.uint32))
        first, step = self.formula
        return (number.astype(step.dtype) * step + first).astype(self.values.dtype)

    def find(self, x: Any) -> tuple[Any, Any]:
        """The bin of each element as a uint32, and whether it is in any."""
        x = comparable(x, self.values)
        x, is_inside = data_of(x), _is_true((x >= self.values[0]) & (x <= self.values[-1]))
        if self.is_even:
            nearest = self._nearest(x)
            number = nearest.astype(np.uint32) - (x < self._edge(nearest))
            return _core.minimum(number, self.bins - 1), is_inside
        number = _tables.count_up_to(self.values[1:-1], x) if self.bins > 1 else is_inside & False
        return number.astype(np.uint32), is_inside

    def beside(self, counts: Any) -> Any:
        """As a result, where the counts are. The formula saves waiting for an upload."""
        result = new_like(counts, self.values.shape, self.values.dtype)
        if self.formula is None:
            return filled(result, self.values)
        number = _tables.positions(self.values.shape)
        return filled(result, _core._where(number < self.bins, self._edge(number), self.values[-1]))


def _extremes(x: Any) -> Any:
    """An ndarray that NumPy would make the same edges for."""
    ends = [f(x) for f in (_core.min, _core.max)] if x.size else []
    settle(*ends)
    is_empty = ends and ends[0] is np.ma.masked
    return np.array([] if is_empty else [np.asarray(data_of(end)) for end in ends], x.dtype)


def _estimate(rule: str, a: Any, first: Any, last: Any) -> int:
    """The number of bins that one of NumPy's rules chooses."""
    rules = ("auto", "fd", "rice", "scott", "sqrt", "sturges")
    if rule not in rules:
        raise ValueError(f"{rule!r} is not among the rules for bins: {', '.join(rules)}")

    def inside() -> Any:
        x = _core._copy(a, dtype=np.result_type(a.dtype, "f4" if a.dtype.kind == "f" else "f8"))
        return _core._where(_is_true((a >= first) & (a <= last)), data_of(x), math.nan)

    if not (n := int(_core.sum(~_core.isnan(inside())))):
        return 1
    span, root = float(_core.nanmax(inside()) - _core.nanmin(inside())), n ** (1 / 3)
    widths = {"sqrt": span / n**0.5, "sturges": span / (math.log2(n) + 1), "rice": span / 2 / root}
    if rule == "scott":
        widths[rule] = (24 * math.pi**0.5) ** (1 / 3) / root * float(_core.nanstd(inside()))
    elif rule in ("fd", "auto"):
        low, high = nanpercentile(inside(), [25, 75]).tolist()
        widths["fd"] = 2 * (high - low) / root
        widths["auto"] = min(max(widths["fd"], widths["sqrt"] / 2), widths["sturges"])
    width = widths[rule] if a.dtype.kind == "f" else max(widths[rule], 1)
    return math.ceil((float(last) - float(first)) / width) if widths[rule] else 1


def _tallied(labels: _groups.Labels, weights: Any, bins: int, dtype: Any) -> Any:
    if weights is None:
        return _tables.tally(_tables.COUNT, labels(), None, bins).astype(dtype)
    return _groups.sums(
        labels, weights.filled(0) if isinstance(weights, Masked) else weights, bins, dtype
    )


def _on_host(x: Any) -> Any:
    """Bins or a range, in which any Array has become an ndarray."""
    if isinstance(x, list | tuple):
        return list(map(_on_host, x))
    return np.asarray(x)[()] if hasattr(x, "dtype") else x


def _histogram(bins: Any, ends: Any, density: bool, a: Any, weights: Any) -> tuple[Any, Any]:
    if weights is not None and weights.shape != a.shape:
        raise ValueError("weights should have the same shape as a.")
    a = a.astype(np.uint8) if a.dtype == bool else a
    sample = _extremes(a) if ends is None and not np.ndim(bins) else np.empty(0, a.dtype)
    if isinstance(bins, str):
        if weights is not None:
            raise TypeError("the number of bins cannot be estimated for weighted data")
        bins = _estimate(bins, a, *np.histogram_bin_edges(sample, 1, ends))
    ends = None if np.ndim(bins) else ends
    edges = Edges(np.histogram_bin_edges(sample, bins, ends), ends)

    def labels() -> Any:
        number, is_inside = edges.find(a)
        if ends is not None and a.dtype.kind in "iu" and a.itemsize == 8:  # which edges round
            is_inside &= _is_true((a >= ends[0]) & (a <= ends[1]) | (ends[0] == ends[1]))
        return _core._where(is_inside, number, _tables.NO_BIN)

    counts = _tallied(labels, weights, edges.bins, np.int64 if weights is None else weights.dtype)
    if density:
        counts = counts / np.diff(edges.values).astype(float) / _core.sum(counts)
    return counts, edges.beside(counts)


def _call(
    function: Any, samples: list[Any], bins: Any, ends: Any, *rest: Any, **launch: Any
) -> Any:
    """The edges must have the samples' units."""
    density, weights = rest
    edges = (
        [
            x
            for x in (bins, *(() if ends is None else ends))
            if np.ndim(x) == 1 or hasattr(x, "unit")
        ]
        if len(samples) == 1
        else []
    )
    for x in samples:
        check_meaning("concatenate", [x, *edges])
    operands: list[Any] = [
        None if x is None else Masked.of(x) if is_masked(x) else as_operand(x)
        for x in (*samples, weights)
    ]
    if any(x.dtype.kind == "c" for x in operands[:-1]):
        raise TypeError("a histogram takes real numbers")
    count = functools.partial(function, _on_host(bins), _on_host(ends), density)
    if isinstance(bins, _core._Value):  # which is an operand too, in deciding where the result is
        return fused(lambda _, *values: count(*values), bins, *operands, **launch)
    return fused(count, *operands, **launch)


@serves_numpy
@explains
def histogram(
    a: Any,
    bins: Any = 10,
    range: Any = None,
    density: bool | None = None,
    weights: Any = None,
    **launch: Unpack[Launch],
) -> Any:
    """How many elements, or how much weight, each bin has; and the bins' edges.

    >>> gs.histogram([1, 2, 2, 9], bins=2, range=(0, 4))
    (array([1, 2]), array([0., 2., 4.]))
    """
    return _call(_histogram, [a], bins, range, density, weights, **launch)


def _histogram2d(bins: Any, ends: Any, density: bool, x: Any, y: Any, weights: Any) -> Any:
    if x.ndim != 1 or y.shape != x.shape or (weights is not None and weights.shape != x.shape):
        raise ValueError("x, y and the weights must be vectors of the same length.")
    common = np.result_type(x.dtype, y.dtype)
    is_pair = np.iterable(bins) and len(list(bins)) == 2
    samples: Any = [
        _extremes(v)
        if v.size and end is None and not np.ndim(n)
        else np.zeros(2 * bool(v.size), v.dtype)
        for v, n, end in zip(
            (x, y), bins if is_pair else (bins, bins), ends or (None, None), strict=True
        )
    ]
    rows, columns = map(Edges, np.histogram2d(samples[0], samples[1], bins, ends)[1:])

    def labels() -> Any:
        (row, in_rows), (column, in_columns) = (
            rows.find(x.astype(common)),
            columns.find(y.astype(common)),
        )
        return _core._where(in_rows & in_columns, row * columns.bins + column, _tables.NO_BIN)

    weights = None if weights is None else weights.astype(float, casting="safe")
    counts = _tallied(labels, weights, rows.bins * columns.bins, float)
    counts = reshape_result(counts, [rows.bins, columns.bins])
    if density:
        counts = (
            counts / np.diff(rows.values)[:, None] / np.diff(columns.values) / _core.sum(counts)
        )
    return counts, rows.beside(counts), columns.beside(counts)


@serves_numpy
@explains
def histogram2d(
    x: Any,
    y: Any,
    bins: Any = 10,
    range: Any = None,
    density: bool | None = None,
    weights: Any = None,
    **launch: Unpack[Launch],
) -> Any:
    """The histogram of points, with a row for each bin of `x`; and the edges along each axis.

    >>> gs.histogram2d([0, 0, 1], [0, 1, 1], bins=2)[0]
    array([[1., 1.],
           [0., 1.]])
    """
    return _call(_histogram2d, [x, y], bins, range, density, weights, **launch)
