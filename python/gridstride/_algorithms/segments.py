"""`ufunc.reduceat`: reduces segments of an axis, which may overlap.

Each segment is read as one row of a matrix, so that an ordinary reduction does the work. A segment
that is much longer than the others would leave their rows mostly empty. So it takes several rows,
whose results are the segments of another round.
"""

import math

import numpy as np

from .. import _core
from .._array.allocation import in_c_order, leader, new_like
from .._array.layout import move_axes, with_trailing_axes
from .._array.primitives import download, evaluate, filled, iota
from .._array.protocols import UFUNCS
from .._array.value import Value
from .._fuse.parts import for_numpy, is_whole_on_cpu
from .._runtime.types import DType
from .indexing import take_in_bounds
from .joining import join_along
from .reducing import REDUCERS, Reduction
from .scans import running_total
from .tables import count_up_to

LEAST_WIDTH = 8


def _reduce_rows(
    name: str, x: Value, starts: Value, lengths: Value, width: int, dtype: DType
) -> Value:
    """A row that is too short repeats its last element, which only an extreme may count."""
    places, lengths = iota([width]), lengths[:, None]
    rows = take_in_bounds(x, starts[:, None] + _core.minimum(places, lengths - 1), 0)
    counts = (
        None
        if REDUCERS[name].identity is None
        else with_trailing_axes(places < lengths, x.ndim - 1)
    )
    return Reduction(rows, 1, where=counts).combine(name, dtype).data


def _reduce(name: str, x: Value, starts: Value, lengths: Value, dtype: DType) -> Value:
    longest, total = _core.max(lengths), _core.sum(lengths)
    evaluate(x, lengths, longest, total)
    width = max(2 * int(total) // len(starts), LEAST_WIDTH)
    if int(longest) <= width:
        return _reduce_rows(name, x, starts, lengths, int(longest), dtype)
    row_counts = (lengths + (width - 1)) // width
    ends = running_total(row_counts)
    rows = iota([int(ends[-1])])
    segment = count_up_to(ends, rows)
    offsets = (rows - _core.lookup(ends - row_counts, segment)) * width
    left = _core.lookup(lengths, segment) - offsets
    partial = _reduce_rows(name, x, _core.lookup(starts, segment) + offsets, left, width, dtype)
    return _reduce(name, partial, ends - row_counts, row_counts, dtype)


def reduce_segments(name: str, x: Value, starts: Value, axis: int, dtype: DType) -> Value:
    """A segment ends where the next one starts, but has at least one element."""
    shape = (*x.shape[:axis], len(starts), *x.shape[axis + 1 :])
    if not math.prod(shape):
        return new_like(leader(x, starts), shape, dtype)
    if is_whole_on_cpu(x):
        with np.errstate(all="ignore"):
            found = UFUNCS[name].reduceat(for_numpy(x), download(starts), axis, dtype.type)
        return filled(new_like(leader(x, starts), shape, dtype), found)
    stops = join_along([starts[1:], filled(new_like(starts, [1], np.int64), x.shape[axis])], 0)
    result = _reduce(
        name, move_axes(x, [axis], [0]), starts, _core.maximum(stops - starts, 1), dtype
    )
    return in_c_order(move_axes(result, [0], [axis]))
