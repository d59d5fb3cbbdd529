"""The functions that give views: of an ndarray an ndarray, and of an Array an Array."""

import itertools
import operator
from collections.abc import Iterable, Sequence
from typing import Any, SupportsIndex

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from . import _core, _shards
from ._composite import check_meaning
from ._dispatch import serves_numpy
from ._masked import data_of
from ._mirror import mirrored
from ._operands import in_memory
from ._placement import as_shape, axes_in, filled, is_contiguous, strides_of
from ._shards import along
from ._types import Axes, Shape

__all__ = [
    "broadcast_arrays", "broadcast_to", "diagonal", "expand_dims", "flip", "matrix_transpose",
    "may_share_memory", "moveaxis", "permute_dims", "ravel", "reshape", "split", "squeeze",
    "swapaxes", "transpose", "unstack",
]  # fmt: skip


def viewed(a: Any) -> Any:
    check_meaning("concatenate", [a])
    return in_memory(a)


def _axes(axes: Any, ndim: int) -> tuple[int, ...]:
    return normalize_axis_tuple(axes, ndim)


def walk(x: Any, shape: Sequence[int], walks: Sequence[Iterable[int]]) -> Any:
    """A read-only view, each of whose axes steps along some of those of `x` at once.

    None makes a broadcast and two a diagonal. Two along the same one make sliding windows.
    """
    if not isinstance(x, np.ndarray) and _shards.split_axis(x) is None:
        return _core._reshape(x, shape, [sum(1 << a for a in axes) for axes in walks])
    old_strides = strides_of(x)
    strides = [sum(old_strides[a] for a in axes) for axes in walks]
    if isinstance(x, np.ndarray):
        return np.lib.stride_tricks.as_strided(x, shape, strides, writeable=False)
    return _walk_shards(_core._pinned(x, False), shape, walks, strides)


def _walk_shards(
    x: Any, shape: Sequence[int], walks: Sequence[Iterable[int]], strides: list[int]
) -> Any:
    split = x.split_axis
    new = next((a for a, axes in enumerate(walks) if split in axes), None)
    if new is None or shape[new] > x.shape[split]:  # one element or none; or windows of none
        device = max(_shards.spans(x), key=lambda span: span[0].stop - span[0].start)[1]
        return walk(_shards.on_device(x, device), shape, walks)

    shards, copies = [], []
    for span, device in _shards.spans(x):
        start, stop = min(span.start, shape[new]), min(span.stop, shape[new])
        overhang = x.shape[split] - shape[new] if stop > start else 0  # of the last window
        reach = slice(start, stop + overhang)
        part = x[tuple(reach if a in walks[new] else slice(None) for a in range(x.ndim))]
        there = _core._pinned(_shards.on_device(part, device), False)
        if not _core._may_overlap(there, part):  # its windows reach into the next shard
            copies.append((there, part))
        shards.append(walk(there, [*shape[:new], stop - start, *shape[new + 1 :]], walks))
    view = _core._join(tuple(shards), new, strides)
    if not any(part.size for _, part in copies) and _core._mirror_of(x) is None:
        return view
    return mirrored(x, view, lambda: [filled(there, part) for there, part in copies])


@serves_numpy
def reshape(a: Any, /, shape: Shape, order: str = "C", *, copy: bool | None = None) -> Any:
    """The same elements in another shape: a view where NumPy's is one.

    >>> gs.reshape([1, 2, 3, 4], (2, -1))
    array([[1, 2],
           [3, 4]])
    """
    x = viewed(a)
    if not isinstance(x, np.ndarray):
        return x.reshape(shape, order=order, copy=copy)
    result = x.reshape(shape, order=order)  # type: ignore[call-overload]  # NumPy 2.0's has no copy=
    is_view = np.may_share_memory(result, x)
    if copy is False and x.size and not is_view:
        raise ValueError("this reshape takes a copy, which copy=False forbids")
    return result.copy("K") if copy and is_view else result


@serves_numpy
def ravel(a: Any, order: str = "C") -> Any:
    """All elements along one axis: a view if they follow each other in memory.

    >>> gs.ravel([[1, 2], [3, 4]], order="F")
    array([1, 3, 2, 4])
    """
    x = viewed(a)
    if isinstance(x, np.ndarray):
        return x.ravel(order)  # type: ignore[arg-type]
    x = x.transpose(axes_in(x, order))
    return x.reshape(-1, copy=None if is_contiguous(x, range(x.ndim)) else True)


@serves_numpy
def squeeze(a: Any, axis: Axes = None) -> Any:
    """A view without the axes of length 1, or without the given ones.

    >>> gs.squeeze([[1], [2]])
    array([1, 2])
    """
    x = viewed(a)
    ones = [i for i, n in enumerate(x.shape) if n == 1]
    axes = ones if axis is None else _axes(axis, x.ndim)
    if not set(ones).issuperset(axes):
        raise ValueError("cannot select an axis to squeeze out which has size not equal to one")
    return x[(*(0 if i in axes else slice(None) for i in range(x.ndim)), ...)]


@serves_numpy
def expand_dims(a: Any, axis: Shape = 0) -> Any:
    """A view with new axes of length 1.

    >>> gs.expand_dims([1, 2], 0)
    array([[1, 2]])
    """
    x = viewed(a)
    ndim = x.ndim + len(as_shape(axis))
    axes = _axes(axis, ndim)
    return x[(*(None if i in axes else slice(None) for i in range(ndim)), ...)]


@serves_numpy
def transpose(a: Any, axes: Sequence[SupportsIndex] | None = None) -> Any:
    """A view with the axes in another order; reversed by default.

    >>> gs.transpose([[1, 2]])
    array([[1],
           [2]])
    """
    return viewed(a).transpose(axes)


permute_dims = transpose


@serves_numpy
def matrix_transpose(x: Any, /) -> Any:
    """A view with the last two axes swapped.

    >>> gs.matrix_transpose(np.ones((5, 2, 3))).shape
    (5, 3, 2)
    """
    x = viewed(x)
    if x.ndim < 2:
        raise ValueError(f"a matrix has at least 2 dimensions, not {x.ndim}")
    return swapaxes(x, -1, -2)


@serves_numpy
def moveaxis(a: Any, source: Shape, destination: Shape) -> Any:
    """A view with some axes moved, and the others in their order.

    >>> gs.moveaxis(np.ones((5, 2, 3)), 0, -1).shape
    (2, 3, 5)
    """
    x = viewed(a)
    old, new = _axes(source, x.ndim), _axes(destination, x.ndim)
    if len(old) != len(new):
        raise ValueError("source and destination must have the same number of elements")
    others = (i for i in range(x.ndim) if i not in old)
    return x.transpose([old[new.index(i)] if i in new else next(others) for i in range(x.ndim)])


@serves_numpy
def swapaxes(a: Any, axis1: int, axis2: int) -> Any:
    """A view with two axes swapped.

    >>> gs.swapaxes(np.ones((5, 2, 3)), 0, 1).shape
    (2, 5, 3)
    """
    x = viewed(a)
    order = list(range(x.ndim))
    i, j = normalize_axis_index(axis1, x.ndim), normalize_axis_index(axis2, x.ndim)
    order[i], order[j] = j, i
    return x.transpose(order)


@serves_numpy
def flip(m: Any, axis: Axes = None) -> Any:
    """A view with the given axes reversed; by default all.

    >>> gs.flip([1, 2, 3])
    array([3, 2, 1])
    """
    x = viewed(m)
    axes = range(x.ndim) if axis is None else _axes(axis, x.ndim)
    return x[tuple(slice(None, None, -1 if i in axes else 1) for i in range(x.ndim))]


@serves_numpy
def broadcast_to(array: Any, shape: Shape, subok: bool = False) -> Any:
    """A read-only view that repeats the elements to fill a shape.

    >>> gs.broadcast_to([1, 2], (2, 2))
    array([[1, 2],
           [1, 2]])
    """
    x, lengths = viewed(array), as_shape(shape)
    if np.broadcast_shapes(x.shape, lengths) != lengths:
        raise ValueError(f"cannot broadcast shape {x.shape} to shape {lengths}")
    old = range(x.ndim - len(lengths), x.ndim)
    pairs = zip(old, lengths, strict=True)
    return walk(x, lengths, [[a] if a >= 0 and x.shape[a] == n else [] for a, n in pairs])


@serves_numpy
def broadcast_arrays(*args: Any, subok: bool = False) -> tuple[Any, ...]:
    """Views of the arrays that all have one shape.

    >>> [x.shape for x in gs.broadcast_arrays([1, 2], [[3], [4], [5]])]
    [(3, 2), (3, 2)]
    """
    arrays = list(map(viewed, args))
    shape = np.broadcast_shapes(*(x.shape for x in arrays))
    return tuple(x if x.shape == shape else broadcast_to(x, shape) for x in arrays)


@serves_numpy
def diagonal(a: Any, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Any:
    """A read-only view of the elements `[i, i + offset]` of two axes, as a new last axis.

    >>> gs.diagonal([[1, 2], [3, 4]])
    array([1, 4])
    """
    x = viewed(a)
    if x.ndim < 2:
        raise ValueError("diag requires an array of at least two dimensions")
    x = moveaxis(x, (axis1, axis2), (-2, -1))[..., max(-offset, 0) :, max(offset, 0) :]
    n, rest = min(x.shape[-2:]), range(x.ndim - 2)
    walks = [*([i] for i in rest), [x.ndim - 2, x.ndim - 1]]
    return walk(x[..., :n, :n], [*x.shape[:-2], n], walks)


@serves_numpy
def split(ary: Any, indices_or_sections: Shape, axis: int = 0) -> list[Any]:
    """Views of so many equal sections along an axis, or of the parts between some indices.

    >>> gs.split([1, 2, 3], [1])
    [array([1]), array([2, 3])]
    """
    x = viewed(ary)
    axis = normalize_axis_index(axis, x.ndim)
    edges, length = as_shape(indices_or_sections), x.shape[axis]
    if not np.asarray(indices_or_sections).ndim:
        if edges[0] <= 0 or length % edges[0]:
            raise ValueError(f"an axis of length {length} has no {edges[0]} equal sections")
        edges = tuple(length // edges[0] * i for i in range(1, edges[0]))
    return [x[along(axis, slice(*pair))] for pair in itertools.pairwise([0, *edges, length])]


@serves_numpy
def unstack(x: Any, /, *, axis: int = 0) -> tuple[Any, ...]:
    """A view for each index along an axis.

    >>> gs.unstack([[1, 2], [3, 4]], axis=1)
    (array([1, 3]), array([2, 4]))
    """
    return tuple(moveaxis(x, operator.index(axis), 0))


@serves_numpy
def may_share_memory(a: Any, b: Any, /, max_work: int | None = None) -> bool:
    """False if the two certainly have no element in common; otherwise True.

    >>> x = gs.arange(4)
    >>> gs.may_share_memory(x[:2], x[1:]), gs.may_share_memory(x[:2], x[2:])
    (True, False)
    """
    arrays = [data_of(x) for x in (a, b)]
    if not all(isinstance(x, np.ndarray | _core._Value) for x in arrays):
        return False
    first, second = (x if isinstance(x, np.ndarray) else _core._pinned(x, False) for x in arrays)
    if isinstance(first, np.ndarray) and isinstance(second, np.ndarray):
        return np.may_share_memory(first, second, max_work)  # type: ignore[arg-type]
    if any(x.dtype.kind not in "biufc" for x in (first, second)):
        return False
    return _core._may_overlap(first, second)
