"""Shapes, strides, and the order of an array's axes in memory."""

import operator
import typing
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.typing import NDArray

from .. import _core
from .._runtime.types import Casting, DType
from .primitives import V

if TYPE_CHECKING:
    from .value import Value


Strided: TypeAlias = _core.Value | NDArray[Any]


def as_shape(shape: Any) -> tuple[int, ...]:
    """Read one length, or a sequence of them."""
    if np.iterable(shape) and getattr(shape, "ndim", None) != 0:
        return tuple(map(operator.index, shape))
    return (operator.index(shape),)


def along(axis: int, key: object) -> tuple[Any, ...]:
    """Return the index that applies `key` to one axis, and leaves the others whole."""
    return (*[slice(None)] * axis, key, ...)


def with_leading_axes(x: V, ndim: int) -> V:
    """Return a view with at least `ndim` axes. The new ones come first, and have length 1."""
    return x[(*[None] * (ndim - x.ndim), ...)]


def with_trailing_axes(x: V, count: int) -> V:
    """Return a view with `count` more axes of length 1 at the end."""
    return x[(..., *[None] * count)]


def strides_of(x: Strided) -> tuple[int, ...]:
    """Return the strides that `x` would have as an ndarray, however it is split."""
    return _core.strides(x) if isinstance(x, _core.Value) else x.strides


def is_contiguous(x: Strided, axes: Sequence[int]) -> bool:
    """Whether the elements follow each other without gaps, with the axes in this order."""
    if not x.size:
        return True
    strides, expected = strides_of(x), x.dtype.itemsize
    for axis in reversed(axes):
        if x.shape[axis] > 1 and strides[axis] != expected:
            return False
        expected *= x.shape[axis]
    return True


def order_of(x: Strided) -> list[int]:
    """Return the axes from the outermost in memory. Broadcast axes keep their places."""
    strides = strides_of(x)
    moving = [axis for axis in range(x.ndim) if strides[axis] and x.shape[axis] > 1]
    by_stride = iter(sorted(moving, key=lambda axis: -abs(strides[axis])))
    return [next(by_stride) if axis in moving else axis for axis in range(x.ndim)]


def axes_in(x: Strided, order: str) -> Sequence[int]:
    """Return the axes from the outermost, as NumPy's `order=` of 'C', 'F', 'A' or 'K' asks."""
    forward, backward = range(x.ndim), range(x.ndim)[::-1]
    if order == "C":
        return forward
    if order == "F":
        return backward
    if order == "K":
        return order_of(x)
    if order == "A":
        is_fortran = is_contiguous(x, backward) and not is_contiguous(x, forward)
        return backward if is_fortran else forward
    raise ValueError(f"order must be one of 'C', 'F', 'A' or 'K', not {order!r}")


def check_cast(given: DType, wanted: DType, casting: Casting) -> None:
    if not np.can_cast(given, wanted, casting):
        raise TypeError(f"cannot cast {given} to {wanted} with casting rule {casting!r}")


def move_axes(x: V, source: Sequence[int], destination: Sequence[int]) -> V:
    """Return a view with some axes at new places, and the others in their old order."""
    old, new = (normalize_axis_tuple(axes, x.ndim) for axes in (source, destination))
    others = (axis for axis in range(x.ndim) if axis not in old)
    order = [old[new.index(axis)] if axis in new else next(others) for axis in range(x.ndim)]
    return typing.cast(V, typing.cast("Value", x).transpose(order))


def kept_shape(x: Strided, axes: Collection[int]) -> list[int]:
    """Return the shape that a reduction over the axes gives with `keepdims`."""
    return [1 if axis in axes else length for axis, length in enumerate(x.shape)]


def reduced_axes(axis: Any, ndim: int) -> tuple[int, ...]:
    """Read `axis=`, which may be an axis, several, or None for all."""
    return tuple(range(ndim)) if axis is None else normalize_axis_tuple(axis, ndim)
