"""Histograms, and counts of labels."""

import math
import operator
from typing import Annotated, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ... import _core
from ..._algorithms.bins import Edges, estimate_bins, extremes_on_host
from ..._algorithms.groups import Labels, count_labels, group_sums
from ..._algorithms.numbers import either_mask, fill_gaps
from ..._algorithms.tables import NO_BIN, scatter_add
from ..._array.allocation import leader
from ..._array.reshape import reshape_result
from ..._array.value import Value
from ..._fuse.function import function
from ..._fuse.parameters import Mask, Operand, Role, Setting, Unitless
from ..._fuse.wrapper import Arguments, check_units
from ..._inputs.metadata import ANY_UNIT, SAME_UNIT
from ..._inputs.operands import as_operand, ndim_of

__all__ = ["bincount", "histogram", "histogram2d", "histogram_bin_edges", "histogramdd"]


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


def _edges_of(
    a: Value, mask: Value | None, bins: Any, limits: Any, weights: Value | None
) -> tuple[Edges, Any]:
    """Return the edges, and the limits if those apply."""
    _check_real(a)
    if weights is not None and weights.shape != a.shape:
        raise ValueError("weights should have the same shape as a.")
    bins = _on_host(bins)
    ends = None if np.ndim(bins) else _on_host(limits)
    needs_extremes = ends is None and not np.ndim(bins)
    sample = extremes_on_host(a, mask) if needs_extremes else np.empty(0, a.dtype)
    if isinstance(bins, str):
        if weights is not None:
            raise TypeError("the number of bins cannot be estimated for weighted data")
        bins = estimate_bins(bins, a, mask, *np.histogram_bin_edges(sample, 1, ends))
    return Edges(np.histogram_bin_edges(sample, bins, ends), ends), ends


@function(units=_check_units_of_edges)
def histogram_bin_edges(
    a: Operand,
    bins: Setting = 10,
    range: Any = None,
    weights: Operand | None = None,
    *,
    a_mask: Mask = None,
) -> Value:
    """Find the edges of the bins that `histogram` would use.

    bins, range, weights: As for `histogram`.
    returns: A vector.

    >>> gs.histogram_bin_edges([0, 1, 4], 2)
    array([0., 2., 4.])
    """
    a = a.astype(np.uint8) if a.dtype == bool else a
    return _edges_of(a, a_mask, bins, range, weights)[0].beside(leader(a, bins, weights))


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
    a = a.astype(np.uint8) if a.dtype == bool else a
    edges, ends = _edges_of(a, a_mask, bins, range, weights)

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


def _count_in_boxes(
    columns: list[Value],
    masks: list[Value | None],
    bins: Any,
    limits: Any,
    density: bool | None,
    weights: Value | None,
) -> tuple[Value, list[Value]]:
    """Return the counts and the edges. The first four arguments have an item for each dimension."""
    limits = [None] * len(columns) if limits is None else _on_host(limits)
    if len(bins) != len(columns) or len(limits) != len(columns):
        raise ValueError("bins and range must have one entry for each dimension")
    common = np.result_type(*(x.dtype for x in columns))
    all_edges = []
    for x, mask, own_bins, ends in zip(columns, masks, bins, limits, strict=True):
        sample = _sample_for_edges(x, mask, own_bins, ends).astype(common)
        all_edges.append(Edges(np.histogramdd([sample], [own_bins], [ends])[1][0]))
    shape = [edges.bins for edges in all_edges]

    def labels() -> Value:
        label: Any = 0
        is_counted: Any = True
        for x, mask, edges in zip(columns, masks, all_edges, strict=True):
            number, is_inside = edges.find(x.astype(common))
            label = label * edges.bins + number
            is_counted = fill_gaps(is_inside, mask, False) & is_counted
        return _core.where(is_counted, label, NO_BIN)

    weights = None if weights is None else weights.astype(float, casting="safe")
    counts = reshape_result(_fill_bins(labels, weights, math.prod(shape), float), shape)
    if density:
        total = _core.sum(counts)
        for axis, edges in enumerate(all_edges):
            counts = counts / np.diff(edges.values).reshape(-1, *[1] * (len(shape) - 1 - axis))
        counts = counts / total
    return counts, [edges.beside(counts) for edges in all_edges]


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
    bins = _on_host(bins)
    pair = bins if np.iterable(bins) and len(list(bins)) == 2 else (bins, bins)
    weights = None if weights is None else fill_gaps(weights, weights_mask, 0)
    counts, edges = _count_in_boxes([x, y], [x_mask, y_mask], pair, range, density, weights)
    return counts, edges[0], edges[1]


def _read_sample(sample: Any) -> Any:
    """A list has the coordinates along each axis, whereas a matrix has a row for each point."""
    is_list = isinstance(sample, list | tuple) and len(sample) > 0 and ndim_of(sample[0]) > 0
    for x in sample if is_list else [sample]:
        check_units("histogramdd", SAME_UNIT, [x])
    return tuple(map(as_operand, sample)) if is_list else as_operand(sample)


@function(units=None)
def histogramdd(
    sample: Annotated[Any, Role(_read_sample)],
    bins: Setting = 10,
    range: Any = None,
    density: bool | None = None,
    weights: Operand | None = None,
) -> tuple[Value, list[Value]]:
    """Count the points in each box of a grid, in any number of dimensions.

    sample: A matrix with a row for each point, or a list with a vector for each dimension.
    bins: The number of bins; or for each dimension a number, or the edges.
    range: For each dimension the two outer edges, or None for the extremes of the points.
    density: Whether to scale the counts so that they integrate to 1.
    weights: What to add for each point, instead of 1.
    returns: The float64 counts, and a list with the edges along each dimension.

    >>> gs.histogramdd(np.array([[0, 0], [1, 1], [1, 1]]), 2)[0]
    array([[1., 0.],
           [0., 2.]])
    """
    columns = (
        list(sample)
        if isinstance(sample, tuple)
        else list(sample.T)
        if sample.ndim > 1
        else [sample]
    )
    _check_real(*columns)
    if any(
        x.shape != (len(columns[0]),)
        for x in (*columns, columns[0] if weights is None else weights)
    ):
        raise ValueError("the coordinates and the weights must be vectors of the same length.")
    bins = _on_host(bins)
    bins = bins if np.iterable(bins) else [bins] * len(columns)
    return _count_in_boxes(columns, [None] * len(columns), bins, range, density, weights)
