"""`ufunc.reduceat`: reduces segments of an axis, which may overlap."""

import math

import numpy as np

from .. import _core
from .._array.allocation import in_c_order, leader, new_like
from .._array.layout import move_axes, with_trailing_axes
from .._array.primitives import evaluate, filled, iota
from .._array.reshape import reshape_result
from .._array.value import Value
from .._runtime.types import DType
from .groups import combine_groups, group_sums
from .indexing import take_in_bounds
from .joining import join_along
from .scans import running_total
from .tables import count_up_to


def _by_doubling(op: _core.Op, terms: Value, places: Value, longest: int) -> Value:
    """Combine each term with those before it in its segment, where it has one of the `places`."""
    places = with_trailing_axes(places, terms.ndim - 1)
    for distance in (1 << power for power in range((longest - 1).bit_length())):
        later = terms[distance:]
        combined = _core.where(places[distance:] >= distance, op(terms[:-distance], later), later)
        terms = join_along([terms[:distance], combined], 0)
    return terms


def reduce_segments(op: _core.Op, x: Value, starts: Value, axis: int, dtype: DType) -> Value:
    """A segment ends where the next one starts, but has at least one element."""
    x = move_axes(x, [axis], [0])
    shape, inner = (len(starts), *x.shape[1:]), math.prod(x.shape[1:])
    if not math.prod(shape):
        return in_c_order(move_axes(new_like(leader(x, starts), shape, dtype), [0], [axis]))
    stops = join_along([starts[1:], filled(new_like(starts, [1], np.int64), len(x))], 0)
    lengths = _core.maximum(stops - starts, 1)
    ends = running_total(lengths)
    evaluate(lengths, ends)

    # The segments are laid end to end.
    positions = iota([int(ends[-1])])
    segment = count_up_to(ends, positions)
    places = positions - _core.lookup(ends - lengths, segment)
    terms = take_in_bounds(x, _core.lookup(starts, segment) + places, 0).astype(dtype)
    labels = with_trailing_axes(segment, x.ndim - 1) * inner + iota(x.shape[1:])
    if op is _core.add and dtype.kind != "b":
        result = reshape_result(group_sums(lambda: labels, terms, math.prod(shape), dtype), shape)
    elif op in (_core.minimum, _core.maximum) and dtype.kind != "c":
        result = combine_groups(op, take_in_bounds(x, starts, 0).astype(dtype), labels, terms)
    else:
        result = take_in_bounds(_by_doubling(op, terms, places, int(lengths.max())), ends - 1, 0)
    return in_c_order(move_axes(result, [0], [axis]))
