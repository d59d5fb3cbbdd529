"""The functions that copy elements to new places."""

import itertools
import math
import operator
from typing import Any, Unpack

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple
from numpy.typing import DTypeLike

from . import _core, _tables, _views
from ._array import Array
from ._composite import check_meaning, composite, is_on_host
from ._device import DevicesLike
from ._dispatch import serves_numpy
from ._indexing import take_in_bounds
from ._joining import concatenate
from ._masked import Masked, data_of
from ._operands import as_maskable
from ._placement import as_shape, at_least, copy_like, leader, new_like, order_of
from ._reshape import reshape_result
from ._scans import cumsum
from ._shards import along
from ._types import Axes, Bare, Launch, Operand, Out, Shape

__all__ = ["astype", "copy", "diff", "meshgrid", "repeat", "roll", "tile", "trace", "tril", "triu"]


@composite("concatenate", only_moves=True)
def copy(a: Operand, order: str = "K", subok: bool = False, **launch: Unpack[Launch]) -> Any:
    """A copy, placed as `a` is; by default with its order in memory.

    >>> gs.copy([1, 2])
    array([1, 2])
    """
    return copy_like(a, order)


@serves_numpy
def astype(
    x: Any,
    dtype: DTypeLike,
    /,
    *,
    copy: bool = True,
    device: DevicesLike | None = None,
    **launch: Any,
) -> Any:
    """The elements cast to `dtype`. With `device`, an Array is moved there.

    >>> gs.astype([1.9], gs.int8)
    array([1], dtype=int8)
    """
    check_meaning("concatenate", [x])
    x = as_maskable(x if type(x) not in (int, float, complex) else np.array(x))
    if isinstance(x, Array):
        moved = x.to_device(device)
        x, copy = moved, copy and moved is x
    else:
        launch["device"] = "cpu" if device is None and is_on_host(data_of(x)) else device
    copy = copy or x.dtype != dtype or isinstance(x, Masked) or _core._is_store(x)
    return _core._copy(x, dtype=np.dtype(dtype), **launch) if copy else x


@composite("concatenate", only_moves=True)
def roll(a: Operand, shift: Shape, axis: Axes = None, **launch: Unpack[Launch]) -> Any:
    """Move the elements along axes; those that leave at one end come in at the other.

    >>> gs.roll([1, 2, 3], 1)
    array([3, 1, 2])
    """
    if axis is None:
        return reshape_result(roll(a.reshape(-1), shift, 0), a.shape)
    axes = normalize_axis_tuple(as_shape(axis), a.ndim, allow_duplicate=True)
    pairs = list(np.broadcast(as_shape(shift), axes))
    moves = []
    for i, n in enumerate(a.shape):
        k = sum(int(by) for by, at in pairs if at == i) % max(n, 1)
        moves.append([(slice(n - k), slice(k, n)), (slice(n - k, n), slice(k))][: 1 + bool(k)])
    result = new_like(a, a.shape, a.dtype, order_of(a))
    for block in itertools.product(*moves):
        source, target = ((*(pair[side] for pair in block), ...) for side in (0, 1))
        _core._copy(a[source], result[target])
    return result


def _repeated(model: Any, a: Any, outer: tuple[int, ...], inner: tuple[int, ...]) -> Any:
    """Each axis `outer` times over, with each of its elements `inner` times."""
    if min((*outer, *inner), default=0) < 0:
        raise ValueError("negative dimensions are not allowed")
    triples = list(zip(outer, a.shape, inner, strict=True))
    axes = [(n, k == 1) for triple in triples for k, n in enumerate(triple) if n != 1 or k == 1]
    result = new_like(model, [n for n, _ in axes], a.dtype)
    _core._copy(a[(*(slice(None) if is_old else None for _, is_old in axes), ...)], result)
    return reshape_result(result, [math.prod(triple) for triple in triples])


@composite("concatenate", only_moves=True)
def tile(A: Operand, reps: Shape, **launch: Unpack[Launch]) -> Any:
    """The whole array so many times along each axis.

    >>> gs.tile([1, 2], 2)
    array([1, 2, 1, 2])
    """
    times = as_shape(reps)
    a = at_least(len(times), A)
    return _repeated(a, a, (1,) * (a.ndim - len(times)) + times, (1,) * a.ndim)


@composite("concatenate", only_moves=True)
def repeat(a: Operand, repeats: Bare, axis: int | None = None, **launch: Unpack[Launch]) -> Any:
    """Each element so many times: one count for all, or one for each index along the axis.

    >>> gs.repeat([7, 8], [1, 3])
    array([7, 8, 8, 8])
    """
    a = a.reshape(-1) if axis is None or not a.ndim else a
    axis = normalize_axis_index(axis or 0, a.ndim)
    if repeats.size and not np.can_cast(repeats.dtype, np.int64, "same_kind"):
        raise TypeError(f"repeats must be integers, not {repeats.dtype}")
    if repeats.shape in ((), (1,)):
        inner = tuple(int(repeats.item()) if i == axis else 1 for i in range(a.ndim))
        return _repeated(leader(a, repeats), a, (1,) * a.ndim, inner)
    if repeats.shape != (a.shape[axis],):
        raise ValueError(f"repeats has shape {repeats.shape}, for an axis of {a.shape[axis]}")
    counts = _core._copy(repeats, dtype=np.int64)
    has_negative, total = _core.any(counts < 0), _core.sum(counts)
    may_overflow = _core.sum(counts, dtype=float) > 2**62
    if has_negative:
        raise ValueError("repeats may not contain negative values.")
    if may_overflow:
        raise ValueError("the repeats add up to more elements than an array can have")
    if not (total := int(total)):
        return _repeated(
            leader(a, repeats), a, (1,) * a.ndim, tuple(int(i != axis) for i in range(a.ndim))
        )
    ends = cumsum(counts)
    return take_in_bounds(a, _tables.count_up_to(ends, _tables.positions([total])), axis)


@composite("concatenate", masked="a", keeps_0d=True)
def diff(
    a: Operand,
    n: int = 1,
    axis: int = -1,
    prepend: Operand = None,
    append: Operand = None,
    **launch: Unpack[Launch],
) -> Any:
    """The differences of neighbours along an axis, taken `n` times.

    >>> gs.diff([1, 4, 9], prepend=0)
    array([1, 3, 5])
    """
    if n < 0:
        raise ValueError(f"order must be non-negative but got {n}")
    if n and not a.ndim:
        raise ValueError("diff requires input that is at least one dimensional")
    if n and (prepend is not None or append is not None):
        axis = normalize_axis_index(axis, a.ndim)
        edge = [1 if i == axis else length for i, length in enumerate(a.shape)]
        parts = [x for x in (prepend, a, append) if x is not None]
        a = concatenate([x if x.ndim else _views.broadcast_to(x, edge) for x in parts], axis)
    subtract = _core.not_equal if a.dtype == bool else _core.subtract
    for _ in range(n):
        axis = normalize_axis_index(axis, a.ndim)
        a = subtract(a[along(axis, slice(1, None))], a[along(axis, slice(-1))])
    return a


def _triangle(m: Any, keeps: Any, k: int) -> Any:
    if not m.ndim:
        raise ValueError("a triangle needs at least one dimension")
    rows, columns = m.shape[-2:] if m.ndim > 1 else m.shape * 2
    k = max(-rows, min(operator.index(k), columns))
    is_kept = keeps(_tables.positions([columns]), _tables.positions([rows, 1]) + k)
    return _core._where(is_kept, m, False)


@composite("concatenate", only_moves=True)
def tril(m: Operand, k: int = 0, **launch: Unpack[Launch]) -> Any:
    """A copy with zeros above diagonal `k` of the last two axes.

    >>> gs.tril([[1, 2], [3, 4]])
    array([[1, 0],
           [3, 4]])
    """
    return _triangle(m, _core.less_equal, k)


@composite("concatenate", only_moves=True)
def triu(m: Operand, k: int = 0, **launch: Unpack[Launch]) -> Any:
    """A copy with zeros below diagonal `k` of the last two axes.

    >>> gs.triu([[1, 2], [3, 4]])
    array([[1, 2],
           [0, 4]])
    """
    return _triangle(m, _core.greater_equal, k)


@composite("sum", widens="sum")
def trace(
    a: Operand,
    offset: int = 0,
    axis1: int = 0,
    axis2: int = 1,
    dtype: DTypeLike | None = None,
    out: Out = None,
    **launch: Unpack[Launch],
) -> Any:
    """The sum along a diagonal.

    >>> gs.trace([[1, 2], [3, 4]])
    np.int64(5)
    """
    return _core.sum(_views.diagonal(a, offset, axis1, axis2), -1, dtype)


@composite("outer", only_moves=True)
def meshgrid(
    *xi: Operand,
    copy: bool = True,
    sparse: bool = False,
    indexing: str = "xy",
    **launch: Unpack[Launch],
) -> tuple[Any, ...]:
    """For each vector of coordinates, its value at every point of their grid.

    >>> gs.meshgrid([1, 2], [7])
    (array([[1, 2]]), array([[7, 7]]))
    """
    if indexing not in ("xy", "ij"):
        raise ValueError("Valid values for `indexing` are 'xy' and 'ij'.")
    axes = list(range(len(xi)))
    axes[:2] = axes[1::-1] if indexing == "xy" else axes[:2]
    grids = [
        x.reshape([-1 if i == at else 1 for i in range(len(xi))])
        for x, at in zip(xi, axes, strict=True)
    ]
    grids = grids if sparse else list(_views.broadcast_arrays(*grids))
    return tuple(copy_like(x, "C") if copy else x for x in grids)
