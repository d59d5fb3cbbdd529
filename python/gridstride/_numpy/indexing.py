"""Taking and setting elements by index, and making indices."""

import math
import operator
from collections.abc import Sequence
from typing import Annotated, Any, TypeAlias, Unpack

import numpy as np
from numpy.lib.array_utils import normalize_axis_index
from numpy.typing import DTypeLike

from .. import _core
from .._algorithms.indexing import Selection, gather_by_key, key_along, run_and_check
from .._algorithms.scans import running_total
from .._array.allocation import in_c_order
from .._array.layout import along, as_shape, check_cast, is_contiguous
from .._array.primitives import NUMBERS, converted, iota, is_array
from .._array.shards import split_axis_of
from .._array.value import Value
from .._fuse.function import function, maker
from .._fuse.parameters import Constant, Operand, Out, Role, UnitlessOperands, Updated
from .._fuse.tracing import run_fused
from .._fuse.wrapper import Arguments, check_units
from .._inputs.index_keys import as_index
from .._inputs.metadata import ANY_UNIT, SAME_UNIT
from .._inputs.operands import as_assigned, as_checked, as_out, as_updated, as_weak, in_memory
from .._inputs.sources import store_behind
from .._runtime.device import DevicesLike
from .._runtime.types import Casting, Launch, Shape
from .joining import stack
from .ranges import arange
from .rearranging import repeat
from .shapes import broadcast_arrays

__all__ = [
    "copyto", "fill_diagonal", "indices", "putmask", "ravel_multi_index", "take", "take_along_axis",
    "tril_indices", "triu_indices", "unravel_index",
]  # fmt: skip


Indices: TypeAlias = Annotated[Value, Role(as_index, has_units=False)]


def _are_ndarrays(*operands: object) -> bool:
    """Whether NumPy had better take the elements itself, since it reads only what it takes."""
    return all(type(x) is np.ndarray for x in operands)


def _in_native_order(x: Any) -> Any:
    return x.astype(x.dtype.newbyteorder("="), copy=False)


def _take_by_numpy(a: Any, indices: Any, axis: int | None, mode: Any) -> Any:
    is_plain = mode == "raise" and a.ndim and indices.dtype != bool
    if axis is not None and is_plain and not a.flags.c_contiguous:  # which np.take would copy first
        return a[along(normalize_axis_index(axis, a.ndim), indices)[:-1]].copy("C")
    return np.take(a, indices, axis, mode=mode)


@function(units=SAME_UNIT, fuses=False)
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
    if mode not in ("raise", "wrap", "clip"):
        raise ValueError(f"mode must be 'raise', 'wrap' or 'clip', not {mode!r}")
    if _are_ndarrays(a, indices) and not launch:
        return _in_native_order(_take_by_numpy(a, indices, axis, mode))

    def get(a: Value, indices: Value) -> tuple[Value, Selection | None]:
        a = a.reshape(-1) if axis is None or not a.ndim else a
        at = normalize_axis_index(axis or 0, a.ndim)
        indices, length = indices.astype(np.int64), a.shape[at]
        if mode != "raise" and length:
            indices = indices % length if mode == "wrap" else indices.clip(0, length - 1)
        result, selection = gather_by_key(a, *along(at, indices))
        return in_c_order(result), selection

    return run_and_check(get, a, indices, **launch)


@function(units=SAME_UNIT, fuses=False)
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
        at = normalize_axis_index(axis or 0, a.ndim)
        if indices.dtype == bool:
            raise IndexError("`indices` must be an integer array")
        if indices.ndim != a.ndim:
            raise ValueError("`indices` and `arr` must have the same number of dimensions")
        return gather_by_key(a, *key_along(a, indices, at))

    return run_and_check(get, arr, indices, **launch)


@function(units=SAME_UNIT, fuses=False)
def fill_diagonal(a: Any, val: Constant) -> None:
    """Set the elements whose indices are all equal, in place.

    a: A matrix, or an array whose axes all have one length.
    val: A number, or a vector that is repeated as often as it is needed.
    returns: None.
    differs: It has no `wrap`.

    >>> gs.fill_diagonal(a := np.zeros((1, 2)), 7)
    >>> a
    array([[7., 0.]])
    """
    if a.ndim < 2 or (a.ndim > 2 and len(set(a.shape)) > 1):
        raise ValueError("fill_diagonal() takes a matrix, or more axes of equal length")
    at, values = np.arange(min(a.shape)), in_memory(as_assigned(val, a.dtype)).reshape(-1)
    key, values = (at,) * a.ndim, values[at % len(values)] if len(values) > 1 else values
    if is_array(a) and split_axis_of(a) is None and is_contiguous(a, range(a.ndim)):
        step = sum(math.prod(a.shape[axis + 1 :]) for axis in range(a.ndim))
        a.reshape(-1)[: len(at) * step : step] = values  # which has no indices to send and check
    elif store_behind(a) is None:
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
    check_units(caller, SAME_UNIT, [arguments["values"]], arguments["a"])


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
        if values.size > 1:
            values = values.reshape(-1)[iota(to.shape) % values.size]
        if values.size:
            _copy_where(to, values, mask.reshape(to.shape).astype(bool), "safe")

    run_fused(write, a, mask, as_checked(values, a.dtype), **launch)


@function(units=ANY_UNIT)
def unravel_index(indices: Operand, shape: Shape) -> tuple[Value, ...]:
    """Turn positions in C order into an index along each axis.

    indices: The positions.
    returns: A tuple with an int64 array for each axis.
    differs: It has no `order`.

    >>> gs.unravel_index([5], (2, 3))
    (array([1]), array([2]))
    """
    lengths = as_shape(shape)
    if indices.dtype.kind not in "biu":
        raise TypeError("only int indices permitted")
    flat = converted(indices, np.int64)
    if _core.any((flat < 0) | (flat >= math.prod(lengths))):
        raise ValueError(f"an index is out of bounds for shape {lengths}")
    inner = []
    for length in reversed(lengths[1:]):
        rest = flat // length
        inner.append(flat - rest * length)
        flat = rest
    return (_core.copy(flat), *reversed(inner)) if lengths else ()


@function(units=None)
def ravel_multi_index(
    multi_index: UnitlessOperands, dims: Shape, mode: Any = "raise", order: Any = "C"
) -> Any:
    """Turn an index along each axis into a position in the flattened array.

    multi_index: An array of integers for each axis.
    dims: The length of each axis.
    mode: What to do with an index that is out of bounds: 'raise', 'wrap' or 'clip'; or one of those
        for each axis.
    order: The order in which the positions are counted: 'C' or 'F'.
    returns: An int64 array.

    >>> gs.ravel_multi_index(([1], [2]), (2, 3))
    array([5])
    """
    lengths = as_shape(dims)
    np.ravel_multi_index((0,) * len(multi_index), lengths, mode, order)  # which checks the rest
    modes = [mode] * len(lengths) if isinstance(mode, str) else mode
    axes = list(zip(multi_index, lengths, modes, strict=True))
    flat: Any = 0
    is_outside: Any = False
    for index, length, rule in axes if order == "C" else reversed(axes):
        if index.dtype.kind not in "biu":
            raise TypeError("only int indices permitted")
        index = index.astype(np.int64)
        if rule == "raise":
            is_outside = _core.any((index < 0) | (index >= length)) | is_outside
        flat = flat * length + (index % length if rule == "wrap" else index.clip(0, length - 1))
    if is_outside:
        raise ValueError(f"an index is out of bounds for shape {lengths}")
    return flat


@maker
def indices(
    dimensions: Sequence[int],
    dtype: DTypeLike = int,
    sparse: bool = False,
    *,
    device: DevicesLike | None = None,
) -> Any:
    """Make the index along each axis of every point of a grid.

    dimensions: The shape of the grid.
    sparse: Whether to return a tuple of Arrays, each with length 1 along the other axes.
    returns: An Array with a new first axis, which has a grid for each of the others.

    >>> gs.indices((1, 2)).tolist()
    [[[0, 0]], [[0, 1]]]
    """
    axes = range(len(dimensions))
    lines = tuple(
        arange(n, dtype=dtype, device=device).reshape([n if i == axis else 1 for i in axes])
        for axis, n in enumerate(dimensions)
    )
    return lines if sparse else stack(broadcast_arrays(*lines))


def _spans_of_rows(starts: Any, stops: Any) -> tuple[Value, Value]:
    """Return the row and the column of each element, for a span of columns in each row."""
    counts = stops - starts
    rows = repeat(iota(counts.shape), counts)
    shifts = running_total(counts) - stops  # from a place in the result to a column
    return rows, iota(rows.shape) - _core.lookup(shifts, rows) if rows.size else rows


def _diagonal_columns(n: int, k: int, m: int, device: DevicesLike | None) -> Value:
    """Return, for each row, the column of diagonal `k` or the edge beyond which that lies."""
    return _core.clip(arange(n, device=device) + max(-n, min(k, m)), 0, max(m, 0))


@maker
def tril_indices(
    n: int, k: int = 0, m: int | None = None, *, device: DevicesLike | None = None
) -> Any:
    """Make the indices of the elements that `tril` keeps.

    n, m: The number of rows and of columns. By default the matrix is square.
    k: How far the last diagonal lies above the main one.
    returns: An Array of rows and an Array of columns.

    >>> gs.tril_indices(2)[0].tolist()
    [0, 1, 1]
    """
    return run_fused(_spans_of_rows, 0, _diagonal_columns(n, k + 1, n if m is None else m, device))


@maker
def triu_indices(
    n: int, k: int = 0, m: int | None = None, *, device: DevicesLike | None = None
) -> Any:
    """Make the indices of the elements that `triu` keeps.

    n, m: The number of rows and of columns. By default the matrix is square.
    k: How far the first diagonal lies above the main one.
    returns: An Array of rows and an Array of columns.

    >>> gs.triu_indices(2)[0].tolist()
    [0, 0, 1]
    """
    columns = max(n if m is None else m, 0)
    return run_fused(_spans_of_rows, _diagonal_columns(n, k, columns, device), columns)
