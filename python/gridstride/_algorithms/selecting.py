"""Selects the elements for which a mask is true."""

import functools
import operator
from collections.abc import Callable

import numpy as np

from .. import _core
from .._array.allocation import allocate, devices_of, leader, new_like
from .._array.layout import with_leading_axes
from .._array.primitives import filled, is_array, materialize
from .._array.shards import join_shards, on_device, shards_of, split_axis_of
from .._array.value import Value
from .._fuse.parts import is_large_store, slab_spans
from .joining import join_along


def _split_by_rows(x: Value) -> Value:
    """Return `x`, with its shards following each other in C order."""
    if not split_axis_of(x):
        return x
    return filled(allocate(x.shape, x.dtype, None, devices_of(x)), x)


def select_by_mask(mask: Value, values: Value | None = None, first: int = 0) -> Value:
    """Return the values where the mask is true, as a vector. They have the mask's shape.

    Without values, return the flat positions of those elements, counted from `first`.
    """

    def of_rows(rows: slice, take: Callable[[Value], Value]) -> Value:
        position = rows.start * (mask.size // max(len(mask), 1))
        return select_by_mask(take(mask), None if values is None else take(values), position)

    split = next(
        (x for x in (values, mask) if x is not None and split_axis_of(x) is not None), None
    )
    if split is not None:
        shards = shards_of(_split_by_rows(split))
        return join_shards(
            (of_rows(s.span, functools.partial(s.part_of, axis=0)) for s in shards), 0
        )
    source = mask if values is None else values
    if is_large_store(source) and len(slabs := slab_spans(source)[0]) > 1:
        return join_along([materialize(of_rows(s, operator.itemgetter(s))) for s in slabs], 0)

    if values is not None and is_array(values) and is_array(mask):
        mask = on_device(mask, devices_of(values)[0])
    count = int(_core.sum(mask))
    if not count:
        return new_like(leader(values, mask), [0], np.int64 if values is None else values.dtype)
    result = _core.select(mask, values, count=count)
    return result + first if first and values is None else result


def without_gaps(x: Value, mask: Value | None) -> Value:
    """Return the elements that are not masked: as a vector if there is a mask."""
    return x if mask is None else x[_core.logical_not(mask)]


def flat_positions(x: Value) -> Value:
    """Return the positions, in C order, of the elements that are not zero."""
    return select_by_mask(with_leading_axes(x.astype(bool, copy=False), 1))


def nonzero_indices(x: Value) -> tuple[Value, ...]:
    """Return, for each axis, the indices of the elements that are not zero."""
    indices = [flat_positions(x)]
    for length in x.shape[:0:-1]:
        indices[:1] = _core.floor_divide(indices[0], length), _core.remainder(indices[0], length)
    return tuple(indices)
