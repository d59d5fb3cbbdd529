"""The functions that copy elements to new places."""

import itertools
import math
import operator
import typing
from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple
from numpy.typing import DTypeLike

from ... import _core
from ..._algorithms.indexing import take_in_bounds
from ..._algorithms.padding import PAD_MODES, padded, side_pairs
from ..._algorithms.scans import running_total
from ..._algorithms.tables import count_up_to
from ..._array.allocation import copy_like, leader, new_like
from ..._array.layout import as_shape, order_of, with_leading_axes
from ..._array.placeholder import StoreView
from ..._array.primitives import NUMBERS, converted, evaluate, filled, iota, is_array
from ..._array.reshape import reshape_result
from ..._array.value import Value
from ..._fuse.function import function
from ..._fuse.parameters import Constant, Maskable, Operand, WeakUnitless
from ..._fuse.tracing import run_fused
from ..._fuse.wrapper import is_on_host
from ..._inputs.masked import Masked, data_of
from ..._inputs.metadata import MULTIPLIED_UNITS, SAME_UNIT
from ..._inputs.operands import as_maskable
from ..._runtime.types import Axes, Launch, Shape
from .shapes import broadcast_arrays

__all__ = [
    "astype", "copy", "diag", "diagflat", "meshgrid", "pad", "repeat", "roll", "tile", "tril",
    "triu",
]  # fmt: skip


moving_function = function(units=SAME_UNIT, only_moves=True)


@function(units=SAME_UNIT, only_moves=True, moves_masks=True)
def copy(a: Operand, order: str = "K", subok: bool = False) -> Value:
    """Copy an array.

    returns: A new array, which is placed as `a` is.

    >>> gs.copy([1, 2])
    array([1, 2])
    """
    return copy_like(a, order)


@function(units=SAME_UNIT, fuses=False)
def astype(x: Maskable, dtype: DTypeLike, /, *, copy: bool = True, **launch: Unpack[Launch]) -> Any:
    """Cast the elements to another dtype.

    dtype: The new dtype.
    copy: If false, `x` itself is returned when it has that dtype already.
    device: Where to move an Array to, or where to cast host data. By default it stays where it is.
    returns: An array of the same shape.

    >>> gs.astype([1.9], gs.int8)
    array([1], dtype=int8)
    """
    x = np.array(x) if type(x) in NUMBERS else as_maskable(x)
    if is_array(x):
        moved = x.to_device(launch.pop("device", None))
        x, copy = moved, copy and moved is x
    elif launch.get("device") is None and is_on_host(data_of(x)):
        launch["device"] = "cpu"
    if isinstance(x, Masked):
        return run_fused(lambda pair: pair.astype(dtype), x, **launch)
    if copy or x.dtype != dtype or isinstance(x, StoreView):
        return _core.copy(x, dtype=np.dtype(dtype), **launch)
    return x


@function(units=SAME_UNIT, only_moves=True, moves_masks=True, stores_result=True)
def roll(a: Operand, shift: Shape, axis: Axes = None) -> Value:
    """Move the elements along an axis. Those that leave at one end come in at the other.

    shift: How far to move them, along each of the axes.
    axis: The axis or axes to move along. By default the array is rolled as if it were flat.
    returns: A new array of the same shape.

    >>> gs.roll([1, 2, 3], 1)
    array([3, 1, 2])
    """
    if axis is None:
        return reshape_result(typing.cast(Value, roll(a.reshape(-1), shift, 0)), a.shape)
    axes = normalize_axis_tuple(as_shape(axis), a.ndim, allow_duplicate=True)
    pairs = list(np.broadcast(as_shape(shift), axes))
    moves = []  # for each axis, one or two pairs of a source and a target
    for i, n in enumerate(a.shape):
        k = sum(int(by) for by, at in pairs if at == i) % max(n, 1)
        stays, wraps = (slice(n - k), slice(k, n)), (slice(n - k, n), slice(k))
        moves.append([stays, wraps] if k else [stays])
    evaluate(a)  # A stencil rolls it several times, and each would compute it again.
    result = new_like(a, a.shape, a.dtype, order_of(a))
    for block in itertools.product(*moves):
        source, target = ((*(pair[side] for pair in block), ...) for side in (0, 1))
        _core.copy(a[source], result[target])
    return result


def _repeated(model: Value, a: Value, outer: Sequence[int], inner: Sequence[int]) -> Value:
    """Repeat each axis `outer` times over, and each of its elements `inner` times."""
    if min((*outer, *inner), default=0) < 0:
        raise ValueError("negative dimensions are not allowed")
    shape: list[int] = []
    key: list[slice | None] = []
    for before, length, after in zip(outer, a.shape, inner, strict=True):
        for count, item in ((before, None), (length, slice(None)), (after, None)):
            if count != 1 or item is not None:  # an array can have only so many axes
                shape.append(count)
                key.append(item)
    result = filled(new_like(model, shape, a.dtype), a[(*key, ...)])
    return reshape_result(result, list(map(math.prod, zip(outer, a.shape, inner, strict=True))))


@function(units=SAME_UNIT, only_moves=True, moves_masks=True)
def tile(A: Operand, reps: Shape) -> Value:
    """Repeat a whole array.

    A: The array.
    reps: How many times to repeat it along each axis.
    returns: A new array.

    >>> gs.tile([1, 2], 2)
    array([1, 2, 1, 2])
    """
    times = as_shape(reps)
    a = with_leading_axes(A, len(times))
    return _repeated(a, a, (1,) * (a.ndim - len(times)) + times, (1,) * a.ndim)


def _total_of(counts: Value) -> int:
    has_negative, total = _core.any(counts < 0), _core.sum(counts)
    may_overflow = _core.sum(counts, dtype=float) > 2**62
    if has_negative:
        raise ValueError("repeats may not contain negative values.")
    if may_overflow:
        raise ValueError("the repeats add up to more elements than an array can have")
    return int(total)


@function(units=SAME_UNIT, only_moves=True, moves_masks=True)
def repeat(a: Operand, repeats: WeakUnitless, axis: int | None = None) -> Value:
    """Repeat each element.

    repeats: One count for all, or one for each index along the axis.
    axis: The axis to repeat along. By default the array is flattened.
    returns: A new array.

    >>> gs.repeat([7, 8], [1, 3])
    array([7, 8, 8, 8])
    """
    a = a.reshape(-1) if axis is None or not a.ndim else a
    axis = normalize_axis_index(axis or 0, a.ndim)
    repeats = np.array(repeats) if type(repeats) in NUMBERS else repeats
    if repeats.size and not np.can_cast(repeats.dtype, np.int64, "same_kind"):
        raise TypeError(f"repeats must be integers, not {repeats.dtype}")

    def evenly(count: int) -> Value:
        inner = [count if i == axis else 1 for i in range(a.ndim)]
        return _repeated(leader(a, repeats), a, [1] * a.ndim, inner)

    if repeats.shape in ((), (1,)):
        return evenly(int(repeats.item()))
    if repeats.shape != (a.shape[axis],):
        raise ValueError(f"repeats has shape {repeats.shape}, for an axis of {a.shape[axis]}")
    counts = converted(repeats, np.int64)
    if not (total := _total_of(counts)):
        return evenly(0)
    return take_in_bounds(a, count_up_to(running_total(counts), iota([total])), axis)


def _pad_widths(pad_width: Any, ndim: int) -> list[tuple[int, int]]:
    if isinstance(pad_width, dict):
        by_axis = {range(ndim)[axis]: width for axis, width in pad_width.items()}
        pad_width = [np.broadcast_to(by_axis.get(axis, 0), 2) for axis in range(ndim)]
    if np.asarray(pad_width).dtype.kind not in "iu":
        raise TypeError("`pad_width` must be of integral type.")
    widths = [(int(before), int(after)) for before, after in side_pairs(pad_width, ndim)]
    if any(min(pair) < 0 for pair in widths):
        raise ValueError("index can't contain negative values")
    return widths


@function(units=SAME_UNIT, only_moves=True, stores_result=True)
def pad(
    array: Operand,
    pad_width: Any,
    mode: str = "constant",
    *,
    constant_values: Constant = None,
    end_values: Constant = None,
    stat_length: Any = None,
    reflect_type: str = "even",
) -> Value:
    """Add elements before and after each axis.

    pad_width: How many to add: one number, a pair for before and after, or a pair for each axis.
    mode: 'constant', 'edge', 'empty', 'linear_ramp', 'maximum', 'mean', 'minimum', 'reflect',
        'symmetric' or 'wrap'.
    constant_values: The values for 'constant', in the form of `pad_width`. By default 0.
    end_values: The values at which 'linear_ramp' ends. By default 0.
    stat_length: How many elements at each end give the maximum, mean or minimum. By default all.
    reflect_type: 'odd' also reflects the values about that of the edge.
    returns: A new array.
    differs: The mode cannot be 'median' or a function.

    >>> gs.pad([1, 2, 3], (1, 2), "reflect")
    array([2, 1, 2, 3, 2, 1])
    """
    if not isinstance(mode, str) or mode not in PAD_MODES:
        raise ValueError(f"mode must be one of {', '.join(sorted(PAD_MODES))}, not {mode!r}")
    values = {"constant": constant_values, "linear_ramp": end_values}.get(mode, stat_length)
    if values is None and mode in ("constant", "linear_ramp"):
        values = 0
    return padded(array, _pad_widths(pad_width, array.ndim), mode, values, reflect_type == "odd")


def _triangle(m: Value, keeps: _core.Op, k: int) -> Value:
    if not m.ndim:
        raise ValueError("a triangle needs at least one dimension")
    rows, columns = m.shape[-2:] if m.ndim > 1 else m.shape * 2
    k = max(-rows, min(operator.index(k), columns))
    return _core.where(keeps(iota([columns]), iota([rows, 1]) + k), m, False)


@moving_function
def tril(m: Operand, k: int = 0) -> Value:
    """Copy an array with zeros above a diagonal of its last two axes.

    k: How far that diagonal lies above the main one.
    returns: A new array.

    >>> gs.tril([[1, 2], [3, 4]])
    array([[1, 0],
           [3, 4]])
    """
    return _triangle(m, _core.less_equal, k)


@moving_function
def triu(m: Operand, k: int = 0) -> Value:
    """Copy an array with zeros below a diagonal of its last two axes.

    k: How far that diagonal lies above the main one.
    returns: A new array.

    >>> gs.triu([[1, 2], [3, 4]])
    array([[1, 2],
           [0, 4]])
    """
    return _triangle(m, _core.greater_equal, k)


@moving_function
def diag(v: Operand, k: int = 0) -> Value:
    """Take a diagonal of a matrix, or make a matrix that has a vector on a diagonal.

    v: The matrix or the vector.
    k: How far the diagonal lies above the main one.
    returns: A read-only view of the diagonal, or a new matrix with zeros elsewhere.

    >>> gs.diag([1, 2])
    array([[1, 0],
           [0, 2]])
    """
    if v.ndim not in (1, 2):
        raise ValueError("Input must be 1- or 2-d.")
    if v.ndim == 2:
        return v.diagonal(k)
    n = len(v) + abs(k)
    rows = filled(new_like(v, [n, 1], v.dtype), 0)
    rows[max(-k, 0) :][: len(v), 0] = v
    return _core.where(iota([n, 1]) + k == iota([n]), rows, False)


@moving_function
def diagflat(v: Operand, k: int = 0) -> Any:
    """Make a matrix with all the elements of an array on a diagonal.

    v: The elements. They are flattened.
    k: How far the diagonal lies above the main one.
    returns: A square matrix.

    >>> gs.diagflat([[1], [2]])
    array([[1, 0],
           [0, 2]])
    """
    return diag(v.reshape(-1), k)


@function(units=MULTIPLIED_UNITS, only_moves=True)
def meshgrid(
    *xi: Operand, copy: bool = True, sparse: bool = False, indexing: str = "xy"
) -> tuple[Value, ...]:
    """Spread vectors of coordinates over the grid that they make.

    xi: A vector for each axis.
    copy: If false, the results are views.
    sparse: Whether each result keeps length 1 along the other axes.
    indexing: 'ij' gives the axes in the order of the vectors. 'xy' swaps the first two.
    returns: A tuple with each coordinate's value at every point.

    >>> gs.meshgrid([1, 2], [7])
    (array([[1, 2]]), array([[7, 7]]))
    """
    if indexing not in ("xy", "ij"):
        raise ValueError("Valid values for `indexing` are 'xy' and 'ij'.")
    axes = list(range(len(xi)))
    if indexing == "xy":
        axes[:2] = reversed(axes[:2])
    grids = [
        x.reshape([-1 if i == axis else 1 for i in range(len(xi))])
        for x, axis in zip(xi, axes, strict=True)
    ]
    grids = grids if sparse else broadcast_arrays(*grids)
    return tuple(copy_like(x, "C") if copy else x for x in grids)
