"""Selecting by a mask."""

from typing import Any, Unpack

import numpy as np

from . import _core, _shards, _slabs
from ._array import Array
from ._composite import composite, explains
from ._dispatch import serves_numpy
from ._joining import concatenate
from ._placement import allocate, at_least, devices_of, filled, leader, new_like
from ._types import Launch, Operand

__all__ = ["flatnonzero", "nonzero", "where"]


def split_by_rows(x: Any) -> Any:
    """`x`, with its shards following each other in C order."""
    if not _shards.split_axis(x):
        return x
    return filled(allocate(x.shape, x.dtype, None, devices_of(x)), x)


def select(mask: Any, values: Any = None, first: int = 0) -> Any:
    """The values, of the mask's shape, where it is true; or those positions, counted from `first`.

    Each shard selects its own.
    """
    model = values if _shards.split_axis(values) is not None else mask
    if _shards.split_axis(model) is not None:
        model, row = split_by_rows(model), mask.size // max(len(mask), 1)
        return _shards.joined(
            (
                select(
                    _shards.on_device(mask[rows], device),
                    None if values is None else _shards.on_device(values[rows], device),
                    rows.start * row,
                )
                for rows, device in _shards.spans(model)
            ),
            0,
        )
    if (
        _slabs.needs_slabs(model := mask if values is None else values)
        and len(cuts := _slabs.cuts(model)[0]) > 1
    ):
        row = mask.size // len(mask)
        parts = (
            select(mask[s], None if values is None else values[s], s.start * row) for s in cuts
        )
        return concatenate(list(map(_slabs.memory_of, parts)))
    if isinstance(values, Array) and isinstance(mask, Array):
        mask = _shards.on_device(mask, devices_of(values)[0])
    if not (count := int(_core.sum(mask))):
        return new_like(leader(values, mask), [0], np.int64 if values is None else values.dtype)
    result = _core._select(mask, values, _option=count)
    return result + first if first and values is None else result


@composite("count_nonzero")
def flatnonzero(a: Operand, **launch: Unpack[Launch]) -> Any:
    """The positions, in C order, of the elements that are not zero.

    >>> gs.flatnonzero([[0, 5], [7, 0]])
    array([1, 2])
    """
    return select(at_least(1, a.astype(bool, copy=False)))


@composite("count_nonzero")
def nonzero(a: Operand, **launch: Unpack[Launch]) -> tuple[Any, ...]:
    """For each axis, the indices of the elements that are not zero.

    >>> gs.nonzero([[0, 5], [7, 0]])
    (array([0, 1]), array([1, 0]))
    """
    if not a.ndim:
        raise ValueError("Calling nonzero on 0d arrays is not allowed")
    indices = [flatnonzero(a)]
    for length in a.shape[:0:-1]:
        indices[:1] = _core.floor_divide(indices[0], length), _core.remainder(indices[0], length)
    return tuple(indices)


@serves_numpy
@explains
def where(condition: Any, /, *choices: Any, **launch: Unpack[Launch]) -> Any:
    """`where(condition, x, y)` is x where the condition holds, and y elsewhere.

    `where(condition)` is `nonzero(condition)`.

    >>> gs.where([True, False], [1, 2], -1)
    array([ 1, -1])
    """
    if not choices:
        return nonzero(condition, **launch)
    result = _core._where(condition, *choices, **launch)
    return result[...] if getattr(result, "_is_scalar", False) else result  # as NumPy's is an array
