"""Packing bools into the bits of bytes, and unpacking them."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from ... import _core
from ..._array.allocation import laid_out, new_like
from ..._array.layout import axes_in, move_axes, order_of, with_leading_axes
from ..._array.primitives import filled, iota
from ..._array.reshape import reshape_result
from ..._array.value import Value
from ..._fuse.function import function
from ..._fuse.parameters import Operand
from ..._fuse.parts import for_numpy, is_whole_on_cpu
from ..._inputs.metadata import NO_UNIT

__all__ = ["packbits", "unpackbits"]


def _by_numpy(numpys: Callable[..., Any], a: Value, *options: Any) -> Value:
    """NumPy has vector instructions for this."""
    found = numpys(for_numpy(a), *options)
    return filled(new_like(a, found.shape, found.dtype, order_of(found)), found)


def _lines(a: Value, axis: int | None) -> tuple[Value, int]:
    """Return the array with the axis last, and where that axis was."""
    a = a.reshape(-1) if axis is None else with_leading_axes(a, 1)
    axis = normalize_axis_index(axis or 0, a.ndim)
    return move_axes(a, [axis], [-1]), axis


def _with_length(x: Value, length: int) -> Value:
    """Cut the last axis short, or pad it with zeros."""
    if length <= x.shape[-1]:
        return x[..., :length]
    result = filled(new_like(x, (*x.shape[:-1], length), x.dtype), 0)
    result[..., : x.shape[-1]] = x
    return result


def _shifts(bitorder: str) -> Any:
    """Return the place of each of a byte's bits."""
    if bitorder not in ("big", "little"):
        raise ValueError("'order' must be either 'little' or 'big'")
    return (7 - iota([8]) if bitorder == "big" else iota([8])).astype(np.uint8)


def _like_input(result: Value, a: Value, axis: int) -> Value:
    result = move_axes(result, [-1], [axis])
    return laid_out(result, axes_in(a, "A")) if result.ndim == a.ndim else result


@function(units=NO_UNIT)
def packbits(a: Operand, /, axis: int | None = None, bitorder: str = "big") -> Value:
    """Pack every eight truth values into a byte.

    a: Integers or bools.
    axis: The axis to pack along. By default the array is flattened.
    bitorder: Whether the first of the eight is the highest bit ('big') or the lowest ('little').
    returns: A uint8 array. The last byte of each line is filled up with zeros.

    >>> gs.packbits([1, 1])
    array([192], dtype=uint8)
    """
    if a.dtype.kind not in "biu":
        raise TypeError("Expected an input array of integer or boolean data type")
    if is_whole_on_cpu(a):
        return _by_numpy(np.packbits, a, axis, bitorder)
    lines, axis = _lines(a, axis)
    count = -(-lines.shape[-1] // 8)
    octets = _with_length(lines, 8 * count).reshape(*lines.shape[:-1], count, 8)
    bits = octets.astype(bool, copy=False).astype(np.uint8) << _shifts(bitorder)
    return _like_input(_core.sum(bits, -1, np.uint8), a, axis)


@function(units=NO_UNIT)
def unpackbits(
    a: Operand, /, axis: int | None = None, count: int | None = None, bitorder: str = "big"
) -> Value:
    """Turn each byte into eight zeros and ones.

    a: A uint8 array.
    axis: The axis to unpack along. By default the array is flattened.
    count: How many bits of each line to keep; or if it is negative, to leave out at the end.
    bitorder: Whether the first of the eight is the highest bit ('big') or the lowest ('little').
    returns: A uint8 array.

    >>> gs.unpackbits(np.uint8([192]), count=3)
    array([1, 1, 0], dtype=uint8)
    """
    if a.dtype != np.uint8:
        raise TypeError("Expected an input array of unsigned byte data type")
    if is_whole_on_cpu(a):
        return _by_numpy(np.unpackbits, a, axis, count, bitorder)
    lines, axis = _lines(a, axis)
    length = 8 * lines.shape[-1]
    if count is not None and count < -length:
        raise ValueError("-count larger than number of elements")
    bits = reshape_result((lines[..., None] >> _shifts(bitorder)) & 1, (*lines.shape[:-1], length))
    if count is not None:
        bits = _core.copy(_with_length(bits, count if count >= 0 else length + count))
    return _like_input(bits, a, axis)
