"""Taking and setting elements by index."""

import math
import operator
from typing import Annotated, Any, TypeAlias, Unpack

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from ... import _core
from ..._algorithms.indexing import Selection, gather_by_key, key_along, run_and_check
from ..._algorithms.scans import running_total
from ..._array.allocation import in_c_order
from ..._array.layout import along, check_cast, is_contiguous
from ..._array.primitives import NUMBERS, iota, is_array
from ..._array.shards import split_axis_of
from ..._array.value import Value
from ..._fuse.function import function
from ..._fuse.outputs import ANY_DTYPE
from ..._fuse.parameters import (
    Constant,
    Operand,
    Out,
    Role,
    Unitless,
    Updated,
    WeakOperands,
)
from ..._fuse.tracing import run_fused
from ..._fuse.wrapper import Arguments, check_units
from ..._inputs.index_keys import as_index
from ..._inputs.metadata import SAME_UNIT
from ..._inputs.operands import as_assigned, as_checked, as_out, as_updated, as_weak, in_memory
from ..._inputs.sources import store_behind
from ..._runtime.types import Casting, Launch
from .grids import unravel_index

__all__ = [
    "choose", "compress", "copyto", "extract", "fill_diagonal", "place", "put", "put_along_axis",
    "putmask", "take", "take_along_axis",
]  # fmt: skip


Indices: TypeAlias = Annotated[Value, Role(as_index, has_units=False)]


def _are_ndarrays(*operands: object) -> bool:
    """Whether NumPy had better take the elements itself, since it reads only what it takes."""
    return all(type(x) is np.ndarray for x in operands)


def _in_native_order(x: Any) -> Any:
    return x.astype(x.dtype.newbyteorder("="), copy=False)


def _check_mode(mode: str) -> None:
    if mode not in ("raise", "wrap", "clip"):
        raise ValueError(f"mode must be 'raise', 'wrap' or 'clip', not {mode!r}")


def _in_mode(indices: Value, length: int, mode: str) -> Value:
    """Bring indices into bounds, unless the mode is 'raise'."""
    indices = indices.astype(np.int64)
    if mode == "raise" or not length:
        return indices
    return indices % length if mode == "wrap" else indices.clip(0, length - 1)


def _take_by_numpy(a: Any, indices: Any, axis: int | None, mode: Any) -> Any:
    is_plain = mode == "raise" and a.ndim and indices.dtype != bool
    if axis is not None and is_plain and not a.flags.c_contiguous:  # which np.take would copy first
        return a[along(normalize_axis_index(axis, a.ndim), indices)[:-1]].copy("C")
    return np.take(a, indices, axis, mode=mode)


@function(units=SAME_UNIT, fuses=False, moves_masks=True)
def take(
    a: Operand,
    indices: Indices,
    axis: int | None = None,
    out: Out = None,
    mode: str = "raise",
    **launch: Unpack[Launch],
) -> Any:
    """Take the elements at some indices along an axis.

    indices: An array of integers.
    axis: The axis to take along. By default the array is flattened.
    mode: What to do with an index that is out of bounds: 'raise', 'wrap' or 'clip'.
    returns: A new array, in which the axes of `indices` replace that axis.

    >>> gs.take([10, 20, 30], [2, 0])
    array([30, 10])
    """
    _check_mode(mode)
    if _are_ndarrays(a, indices) and not launch:
        return _in_native_order(_take_by_numpy(a, indices, axis, mode))

    def get(a: Value, indices: Value) -> tuple[Value, Selection | None]:
        a = a.reshape(-1) if axis is None or not a.ndim else a
        at = normalize_axis_index(axis or 0, a.ndim)
        result, selection = gather_by_key(a, *along(at, _in_mode(indices, a.shape[at], mode)))
        return in_c_order(result), selection

    return run_and_check(get, a, indices, **launch)


def _key_along(a: Value, indices: Value, axis: int) -> list[Value]:
    axis = normalize_axis_index(axis, a.ndim)
    if indices.dtype == bool:
        raise IndexError("`indices` must be an integer array")
    if indices.ndim != a.ndim:
        raise ValueError("`indices` and `arr` must have the same number of dimensions")
    return key_along(a, indices, axis)


@function(units=SAME_UNIT, fuses=False, moves_masks=True)
def take_along_axis(
    arr: Operand, indices: Indices, axis: int | None = -1, **launch: Unpack[Launch]
) -> Any:
    """Take from each line along an axis the elements at its own indices.

    indices: Integers with as many axes as `arr`, such as `argsort` gives.
    axis: The axis to take along. None flattens the array.
    returns: A new array with the shape of `indices`.

    >>> gs.take_along_axis([[10, 20], [30, 40]], [[1], [0]], axis=1)
    array([[20],
           [30]])
    """
    if _are_ndarrays(arr, indices) and not launch:
        return _in_native_order(np.take_along_axis(np.asarray(arr), np.asarray(indices), axis))

    def get(a: Value, indices: Value) -> tuple[Value, Selection | None]:
        a = a.reshape(-1) if axis is None else a
        return gather_by_key(a, *_key_along(a, indices, axis or 0))

    return run_and_check(get, arr, indices, **launch)


@function(units=SAME_UNIT, fuses=False)
def fill_diagonal(a: Any, val: Constant, wrap: bool = False) -> None:
    """Set the elements whose indices are all equal, in place.

    a: A matrix, or an array whose axes all have one length.
    val: A number, or a vector that is repeated as often as it is needed.
    wrap: Whether in a tall matrix the diagonal starts again, after a gap of one row.
    returns: None.

    >>> gs.fill_diagonal(a := np.zeros((1, 2)), 7)
    >>> a
    array([[7., 0.]])
    """
    ndim = len(a.shape)
    if ndim < 2 or (ndim > 2 and len(set(a.shape)) > 1):
        raise ValueError("fill_diagonal() takes a matrix, or more axes of equal length")
    step = sum(math.prod(a.shape[axis + 1 :]) for axis in range(ndim))
    at = range(0, math.prod(a.shape), step)[: None if wrap else min(a.shape)]
    values = in_memory(as_assigned(val, a.dtype)).reshape(-1)
    values = values[np.arange(len(at)) % len(values)] if len(values) > 1 else values
    if is_array(a) and split_axis_of(a) is None and is_contiguous(a, range(ndim)):
        a.reshape(-1)[: at.stop : step] = values  # which has no indices to send and check
        return
    key = np.unravel_index(np.arange(0, at.stop, step)[: len(at)], a.shape)
    if store_behind(a) is None:
        a[key] = values
    else:  # whose own indexing may take the outer product of the indices
        run_fused(lambda to, source: operator.setitem(to, key, source), as_updated(a), values)


def _copy_where(to: Value, source: Any, where: Value | None, casting: Casting) -> None:
    is_number = type(source) in NUMBERS
    check_cast(np.result_type(to.dtype, source) if is_number else source.dtype, to.dtype, casting)
    source = np.array(source, to.dtype) if is_number else source.astype(to.dtype)
    to[...] = source if where is None else _core.where(where, source, to)


def _check_units_of_copy(caller: str, arguments: Arguments) -> None:
    check_units(caller, SAME_UNIT, [arguments["src"]], arguments["dst"])


@function(units=_check_units_of_copy, fuses=False)
def copyto(
    dst: Any,
    src: Constant,
    casting: Casting = "same_kind",
    where: Any = True,
    **launch: Unpack[Launch],
) -> None:
    """Copy values into an array.

    dst: The array to write.
    src: The values, which must broadcast to its shape.
    where: Booleans that say which elements are written.
    returns: None.

    >>> gs.copyto(a := np.zeros(2), 7, where=[False, True])
    >>> a
    array([0., 7.])
    """
    to, mask = (as_out(dst), None) if where is True else (as_updated(dst), as_checked(where, bool))
    run_fused(_copy_where, to, as_weak(src), mask, casting, **launch)


def _check_units_of_values(caller: str, arguments: Arguments) -> None:
    (target,) = arguments.keys() & {"a", "arr"}
    (values,) = arguments.keys() & {"v", "vals", "values"}
    check_units(caller, SAME_UNIT, [arguments[values]], arguments[target])


def _cycled(values: Value, shape: tuple[int, ...]) -> Value:
    """Repeat the values as often as it takes to fill a shape, or to broadcast to it."""
    if values.size == math.prod(shape):
        return values.reshape(shape)
    return (
        values.reshape(()) if values.size == 1 else _core.lookup(values, iota(shape) % values.size)
    )


@function(units=_check_units_of_values, fuses=False)
def putmask(a: Updated, /, mask: Operand, values: Constant, **launch: Unpack[Launch]) -> None:
    """Set the elements where a mask is true, in place.

    a: The array to write.
    mask: As many booleans as `a` has elements.
    values: The value for each position in `a`. Too few are repeated.
    returns: None.

    >>> gs.putmask(a := np.zeros(3), [1, 0, 1], [7, 8])
    >>> a
    array([7., 0., 7.])
    """
    if mask.size != a.size:
        raise ValueError("putmask: mask and data must be the same size")

    def write(to: Value, mask: Value, values: Value) -> None:
        if values.size and to.size:
            _copy_where(to, _cycled(values, to.shape), mask.reshape(to.shape).astype(bool), "safe")

    run_fused(write, a, mask, as_checked(values, a.dtype), **launch)


@function(units=_check_units_of_values, fuses=False)
def place(arr: Updated, mask: Operand, vals: Constant, **launch: Unpack[Launch]) -> None:
    """Write some values, one after another, to the elements where a mask is true.

    arr: The array to write.
    mask: As many booleans as `arr` has elements.
    vals: The values. Too few are repeated.
    returns: None.

    >>> gs.place(a := np.zeros(3), [1, 0, 1], [7, 8])
    >>> a
    array([7., 0., 8.])
    """
    if mask.size != arr.size:
        raise ValueError("place: mask and data must be the same size")

    def write(to: Value, mask: Value, values: Value) -> None:
        mask = mask.astype(bool)
        if not values.size and _core.any(mask):
            raise ValueError("Cannot insert from an empty array!")
        if values.size and to.size:
            turns = (running_total(mask.reshape(-1)) - 1).reshape(to.shape) % values.size
            _copy_where(to, _core.lookup(values, turns), mask.reshape(to.shape), "safe")

    run_fused(write, arr, mask, as_checked(vals, arr.dtype), **launch)


def _put_flat(to: Value, positions: Value, values: Value) -> None:
    """Write to positions in C order, of an array in any layout."""
    if is_contiguous(to, range(to.ndim)) and not split_axis_of(to):
        to.reshape(-1)[positions] = values
        return
    if _core.any((positions < -to.size) | (positions >= to.size)):
        raise IndexError(f"an index is out of bounds for size {to.size}")
    to[unravel_index(positions % max(to.size, 1), to.shape)] = values


@function(units=_check_units_of_values, fuses=False)
def put(
    a: Updated, ind: Indices, v: Constant, mode: str = "raise", **launch: Unpack[Launch]
) -> None:
    """Set the elements at some positions in C order, in place.

    a: The array to write.
    ind: The positions. Of equal ones the last wins.
    v: The values. Too few are repeated.
    mode: What to do with a position that is out of bounds: 'raise', 'wrap' or 'clip'.
    returns: None.

    >>> gs.put(a := np.zeros(3), [2, 0], [7, 8])
    >>> a
    array([8., 0., 7.])
    """
    _check_mode(mode)

    def write(to: Value, positions: Value, values: Value) -> None:
        if values.size and positions.size:
            _put_flat(to, _in_mode(positions, to.size, mode), _cycled(values, positions.shape))

    run_fused(write, a, ind, as_assigned(v, a.dtype), **launch)


@function(units=_check_units_of_values, fuses=False)
def put_along_axis(
    arr: Updated, indices: Indices, values: Constant, axis: int | None, **launch: Unpack[Launch]
) -> None:
    """Set in each line along an axis the elements at its own indices, in place.

    arr: The array to write.
    indices: Integers with as many axes as `arr`, such as `argsort` gives.
    values: The values, which must broadcast to the shape of `indices`.
    axis: The axis to index. None counts all elements in C order.
    returns: None.

    >>> gs.put_along_axis(a := np.zeros((2, 2)), np.array([[1], [0]]), 7, axis=1)
    >>> a
    array([[0., 7.],
           [7., 0.]])
    """
    if axis is None and indices.ndim != 1:
        raise ValueError("when axis=None, `indices` must have a single dimension.")

    def write(to: Value, indices: Value, values: Value) -> None:
        if axis is None:
            _put_flat(to, indices, values)
        else:
            to[tuple(_key_along(to, indices, axis))] = values

    run_fused(write, arr, indices, as_assigned(values, arr.dtype), **launch)


@function(units=SAME_UNIT, only_moves=True)
def compress(condition: Unitless, a: Operand, axis: int | None = None, out: Out = None) -> Value:
    """Keep the slices along an axis for which a condition is true.

    condition: A vector. If it is too short, the rest counts as false.
    axis: The axis to select along. By default the array is flattened.
    returns: A new array.

    >>> gs.compress([0, 1], [[1, 2], [3, 4]], axis=1)
    array([[2],
           [4]])
    """
    if condition.ndim != 1:
        raise ValueError("condition must be a 1-d array")
    a = a.reshape(-1) if axis is None or not a.ndim else a
    axis = normalize_axis_index(axis or 0, a.ndim)
    length = min(len(condition), a.shape[axis])
    if length < len(condition) and _core.any(condition[length:]):
        raise IndexError(f"the condition is true beyond the {length} elements of axis {axis}")
    key = along(axis, condition[:length].astype(bool))
    return in_c_order(gather_by_key(a[along(axis, slice(length))], *key)[0])


@function(units=SAME_UNIT, only_moves=True)
def extract(condition: Unitless, arr: Operand) -> Any:
    """Keep the elements for which a condition is true.

    condition: An array. Like `arr`, it is flattened.
    returns: A vector.

    >>> gs.extract([[1, 0], [0, 1]], [[1, 2], [3, 4]])
    array([1, 4])
    """
    return compress(condition.reshape(-1), arr)


@function(units=SAME_UNIT, out_rule=ANY_DTYPE)
def choose(a: Unitless, choices: WeakOperands, out: Out = None, mode: str = "raise") -> Any:
    """Take each element from the one of several arrays that an index names.

    a: The indices.
    choices: The arrays or numbers, which must broadcast with `a`.
    mode: What to do with an index that is out of bounds: 'raise', 'wrap' or 'clip'.
    returns: An array of the broadcast shape.

    >>> gs.choose([1, 0], [[1, 2], 7])
    array([7, 2])
    """
    _check_mode(mode)
    check_cast(a.dtype, np.dtype(np.int64), "safe")
    if not choices:
        raise ValueError("0-length sequence.")
    if mode == "raise" and _core.any((a < 0) | (a >= len(choices))):
        raise ValueError("invalid entry in choice array")
    index = _in_mode(a, len(choices), mode)
    dtype = np.result_type(*(getattr(x, "dtype", x) for x in choices))
    result: Any = np.zeros((), dtype)
    for number, choice in enumerate(choices):
        result = _core.where(index == number, choice, result)
    return in_c_order(result)
