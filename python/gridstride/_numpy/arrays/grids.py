"""Making indices, and converting between them and flat positions."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ... import _core
from ..._algorithms.scans import running_total
from ..._algorithms.selecting import flat_positions, nonzero_indices
from ..._array.allocation import devices_of, leader
from ..._array.array import Array
from ..._array.layout import as_shape, with_trailing_axes
from ..._array.primitives import converted, iota, is_array
from ..._array.shards import on_device
from ..._array.value import Value
from ..._fuse.function import function, maker
from ..._fuse.parameters import Operand, Unitless, UnitlessOperands
from ..._fuse.tracing import run_fused
from ..._inputs.metadata import ANY_UNIT
from ..._runtime.device import DevicesLike
from ..._runtime.types import Shape
from .creation import ones
from .joining import stack
from .ranges import arange
from .rearranging import repeat
from .shapes import broadcast_arrays

__all__ = [
    "diag_indices", "diag_indices_from", "indices", "ix_", "mask_indices", "ravel_multi_index",
    "tril_indices", "tril_indices_from", "triu_indices", "triu_indices_from", "unravel_index",
]  # fmt: skip


@function(units=ANY_UNIT)
def unravel_index(indices: Operand, shape: Shape, order: str = "C") -> tuple[Value, ...]:
    """Turn positions in a flattened array into an index along each axis.

    indices: The positions.
    order: The order in which the positions are counted: 'C' or 'F'.
    returns: A tuple with an int64 array for each axis.

    >>> gs.unravel_index([5], (2, 3))
    (array([1]), array([2]))
    """
    lengths = as_shape(shape)
    if order not in ("C", "F"):
        raise ValueError("only 'C' or 'F' order is permitted")
    if order == "F":
        return tuple(reversed(unravel_index(indices, lengths[::-1])))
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


def _device_of(arr: object) -> DevicesLike | None:
    return arr.devices[0] if isinstance(arr, Array) else None


def _sides_of(arr: Any) -> tuple[int, ...]:
    if np.ndim(arr) != 2:
        raise ValueError("input array must be 2-d")
    return tuple(np.shape(arr))


@maker
def tril_indices_from(arr: Any, k: int = 0) -> Any:
    """Make the indices of the elements of a matrix that `tril` keeps.

    arr: The matrix.
    k: How far the last diagonal lies above the main one.
    returns: An Array of rows and an Array of columns.

    >>> gs.tril_indices_from(np.eye(2))[0].tolist()
    [0, 1, 1]
    """
    rows, columns = _sides_of(arr)
    return tril_indices(rows, k, columns, device=_device_of(arr))


@maker
def triu_indices_from(arr: Any, k: int = 0) -> Any:
    """Make the indices of the elements of a matrix that `triu` keeps.

    arr: The matrix.
    k: How far the first diagonal lies above the main one.
    returns: An Array of rows and an Array of columns.

    >>> gs.triu_indices_from(np.eye(2))[0].tolist()
    [0, 0, 1]
    """
    rows, columns = _sides_of(arr)
    return triu_indices(rows, k, columns, device=_device_of(arr))


@maker
def diag_indices(n: int, ndim: int = 2, *, device: DevicesLike | None = None) -> tuple[Array, ...]:
    """Make the indices of the main diagonal.

    n: The length of each axis.
    ndim: The number of axes.
    returns: A tuple that has the same Array for each axis.

    >>> gs.diag_indices(2)[1].tolist()
    [0, 1]
    """
    return (arange(n, device=device),) * ndim


@maker
def diag_indices_from(arr: Any) -> tuple[Array, ...]:
    """Make the indices of an array's main diagonal.

    arr: An array with two or more axes, all of one length.
    returns: A tuple that has the same Array for each axis.

    >>> gs.diag_indices_from(np.eye(2))[1].tolist()
    [0, 1]
    """
    shape = np.shape(arr)
    if len(shape) < 2 or len(set(shape)) > 1:
        raise ValueError(f"an array of shape {shape} has no main diagonal")
    return diag_indices(shape[0], len(shape), device=_device_of(arr))


@maker
def mask_indices(
    n: int, mask_func: Callable[..., Any], k: int = 0, *, device: DevicesLike | None = None
) -> Any:
    """Make the indices of the elements of a square matrix that a function keeps.

    n: The number of rows and of columns.
    mask_func: A function such as `triu`, which takes a matrix and `k`.
    k: Its second argument.
    returns: An Array of rows and an Array of columns.

    >>> gs.mask_indices(3, gs.triu, 2)[1].tolist()
    [2]
    """
    return run_fused(nonzero_indices, mask_func(ones((n, n), int, device=device), k))


@function(units=None, only_moves=True)
def ix_(*args: Unitless) -> tuple[Value, ...]:
    """Shape vectors of indices so that together they select all their combinations.

    args: A vector of integers or of bools for each axis.
    returns: A tuple of arrays, each of which has length 1 along the other axes.

    >>> np.arange(9).reshape(3, 3)[gs.ix_([0, 2], [1])]
    array([[1],
           [7]])
    """
    if any(x.ndim != 1 for x in args):
        raise ValueError("Cross index must be 1 dimensional")
    vectors = [flat_positions(x) if x.dtype == bool else x for x in args]
    if is_array(model := leader(*args, None)):
        vectors = [x if is_array(x) else on_device(x, devices_of(model)[0]) for x in vectors]
    return tuple(
        with_trailing_axes(x[(None,) * axis], len(args) - 1 - axis)
        for axis, x in enumerate(vectors)
    )
