"""Histograms, and counts of labels."""

import operator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .. import _core
from .._algorithms.bins import Edges, estimate_bins, extremes_on_host
from .._algorithms.groups import Labels, count_labels, group_sums
from .._algorithms.numbers import either_mask, fill_gaps
from .._algorithms.tables import NO_BIN, scatter_add
from .._array.reshape import reshape_result
from .._array.value import Value
from .._fuse.function import function
from .._fuse.parameters import Mask, Operand, Setting, Unitless
from .._fuse.wrapper import Arguments, check_units
from .._inputs.metadata import ANY_UNIT, SAME_UNIT

__all__ = ["bincount", "histogram", "histogram2d"]


@function(units=ANY_UNIT)
def bincount(
    x: Unitless,
    /,
    weights: Operand | None = None,
    minlength: int = 0,
    *,
    x_mask: Mask = None,
    weights_mask: Mask = None,
) -> Value:
    """Count how often each of 0, 1, 2 and so on occurs.

    x: A vector of integers that are not negative.
    weights: What each element adds to its bin, instead of 1.
    minlength: The least number of bins.
    returns: A vector with a bin for each integer up to the greatest, and at least `minlength` bins.
        It is int64, or float64 if there are weights.
    differs: The sums of weights do not depend on their order, but may differ in the last bits.

    >>> gs.bincount([1, 3, 1], weights=[0.5, 7, 2])
    array([0. , 2.5, 0. , 7. ])
    """
    if x.ndim != 1:
        raise ValueError(f"bincount() takes a vector, not shape {x.shape}")
    if x.size and x.dtype.kind not in "biu":
        raise TypeError(f"bincount() takes integers, not {x.dtype}")
    if (minlength := operator.index(minlength)) < 0:
        raise ValueError("'minlength' must not be negative")
    if weights is not None and weights.dtype.kind == "c":
        raise TypeError("the weights of bincount() must be real")
    if weights is not None and weights.shape != x.shape:
        raise ValueError("x and the weights must have the same length")
    mask = either_mask(x_mask, weights_mask)
    if mask is None:
        return count_labels(x, weights, minlength)
    # A masked element goes to bin 0, with no weight.
    amounts = _core.where(mask, 0, 1.0 if weights is None else weights)
    totals = count_labels(fill_gaps(x, mask, 0), amounts, minlength)
    return totals.astype(np.int64) if weights is None else totals


def _on_host(x: Any) -> Any:
    """Turn any Array among some bins or limits into an ndarray."""
    if isinstance(x, list | tuple):
        return list(map(_on_host, x))
    return np.asarray(x)[()] if hasattr(x, "dtype") else x


def _check_real(*samples: Value) -> None:
    if any(x.dtype.kind == "c" for x in samples):
        raise TypeError("a histogram takes real numbers")


def _fill_bins(labels: Labels, weights: Value | None, bins: int, dtype: DTypeLike) -> Value:
    if weights is None:
        return scatter_add("count", labels(), None, bins).astype(dtype)
    return group_sums(labels, weights, bins, np.dtype(dtype))


def _check_units_of_edges(caller: str, arguments: Arguments) -> None:
    limits = () if arguments["range"] is None else arguments["range"]
    edges = [x for x in (arguments["bins"], *limits) if np.ndim(x) == 1 or hasattr(x, "unit")]
    check_units(caller, SAME_UNIT, [arguments["a"], *edges])


@function(units=_check_units_of_edges)
def histogram(
    a: Operand,
    bins: Setting = 10,
    range: Any = None,
    density: bool | None = None,
    weights: Operand | None = None,
    *,
    a_mask: Mask = None,
    weights_mask: Mask = None,
) -> tuple[Value, Value]:
    """Count the elements that fall in each of some bins.

    bins: The number of even bins; or their edges; or a rule for choosing that number: 'auto', 'fd',
        'rice', 'scott', 'sqrt' or 'sturges'.
    range: The first and the last edge of even bins. By default, the extremes of `a`.
    density: Whether to scale the counts so that their integral is 1.
    weights: What each element adds to its bin, instead of 1.
    returns: The counts, and the edges. Only the last bin includes its upper edge.
    differs: The sums of weights may differ in the last bits.
        The rules 'doane' and 'stone' are missing.

    >>> gs.histogram([1, 2, 2, 9], bins=2, range=(0, 4))
    (array([1, 2]), array([0., 2., 4.]))
    """
    _check_real(a)
    if weights is not None and weights.shape != a.shape:
        raise ValueError("weights should have the same shape as a.")
    a = a.astype(np.uint8) if a.dtype == bool else a
    bins = _on_host(bins)
    ends = None if np.ndim(bins) else _on_host(range)
    needs_extremes = ends is None and not np.ndim(bins)
    sample = extremes_on_host(a, a_mask) if needs_extremes else np.empty(0, a.dtype)
    if isinstance(bins, str):
        if weights is not None:
            raise TypeError("the number of bins cannot be estimated for weighted data")
        bins = estimate_bins(bins, a, a_mask, *np.histogram_bin_edges(sample, 1, ends))
    edges = Edges(np.histogram_bin_edges(sample, bins, ends), ends)

    def labels() -> Value:
        number, is_inside = edges.find(a)
        if ends is not None and a.dtype.kind in "iu" and a.itemsize == 8:  # which the edges round
            is_inside &= ((a >= ends[0]) & (a <= ends[1])) | (ends[0] == ends[1])
        return _core.where(fill_gaps(is_inside, a_mask, False), number, NO_BIN)

    weights = None if weights is None else fill_gaps(weights, weights_mask, 0)
    counts = _fill_bins(labels, weights, edges.bins, np.int64 if weights is None else weights.dtype)
    if density:
        counts = counts / np.diff(edges.values).astype(float) / _core.sum(counts)
    return counts, edges.beside(counts)


def _sample_for_edges(x: Value, mask: Value | None, bins: Any, ends: Any) -> NDArray[Any]:
    """Return two elements, or none, for which NumPy would make the same edges as for `x`."""
    if x.size and ends is None and not np.ndim(bins):
        return extremes_on_host(x, mask)
    return np.zeros(2 if x.size else 0, x.dtype)


def _check_units_of_x_and_y(caller: str, arguments: Arguments) -> None:
    for name in ("x", "y"):
        check_units(caller, SAME_UNIT, [arguments[name]])


@function(units=_check_units_of_x_and_y)
def histogram2d(
    x: Operand,
    y: Operand,
    bins: Setting = 10,
    range: Any = None,
    density: bool | None = None,
    weights: Operand | None = None,
    *,
    x_mask: Mask = None,
    y_mask: Mask = None,
    weights_mask: Mask = None,
) -> tuple[Value, Value, Value]:
    """Count the points that fall in each cell of a grid.

    x, y: Vectors with the coordinates of the points.
    bins: The number of even bins, or their edges: for both axes, or as a pair.
    range: The first and the last edge for each axis. By default, the extremes of the points.
    density: Whether to scale the counts so that their integral is 1.
    weights: What each point adds to its cell, instead of 1.
    returns: The counts, with a row for each bin of `x`; and the edges along each axis.
    differs: The sums of weights may differ in the last bits.

    >>> gs.histogram2d([0, 0, 1], [0, 1, 1], bins=2)[0]
    array([[1., 1.],
           [0., 1.]])
    """
    _check_real(x, y)
    if x.ndim != 1 or y.shape != x.shape or (weights is not None and weights.shape != x.shape):
        raise ValueError("x, y and the weights must be vectors of the same length.")
    bins, ends = _on_host(bins), _on_host(range)
    x_bins, y_bins = bins if np.iterable(bins) and len(list(bins)) == 2 else (bins, bins)
    x_ends, y_ends = (None, None) if ends is None else ends
    x_sample = _sample_for_edges(x, x_mask, x_bins, x_ends)
    y_sample = _sample_for_edges(y, y_mask, y_bins, y_ends)
    rows, columns = map(Edges, np.histogram2d(x_sample, y_sample, bins, ends)[1:])
    common = np.result_type(x.dtype, y.dtype)

    def labels() -> Value:
        row, is_in_a_row = rows.find(x.astype(common))
        column, is_in_a_column = columns.find(y.astype(common))
        is_inside = fill_gaps(is_in_a_row & is_in_a_column, either_mask(x_mask, y_mask), False)
        return _core.where(is_inside, row * columns.bins + column, NO_BIN)

    if weights is not None:
        weights = fill_gaps(weights.astype(float, casting="safe"), weights_mask, 0)
    counts = _fill_bins(labels, weights, rows.bins * columns.bins, float)
    counts = reshape_result(counts, [rows.bins, columns.bins])
    if density:
        counts = (
            counts / np.diff(rows.values)[:, None] / np.diff(columns.values) / _core.sum(counts)
        )
    return counts, rows.beside(counts), columns.beside(counts)
