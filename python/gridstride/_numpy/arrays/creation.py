"""Making new Arrays of a shape, which are empty or filled with one value."""

import math
import sys
import typing
from types import GenericAlias
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ... import _core
from ..._array.allocation import allocate, devices_of, new_like
from ..._array.array import Array
from ..._array.layout import as_shape, axes_in
from ..._array.primitives import filled, is_array
from ..._array.value import Value
from ..._fuse.function import maker
from ..._fuse.wrapper import is_on_host
from ..._inputs.operands import as_operand
from ..._runtime.device import DevicesLike
from ..._runtime.devices import device_indices
from ..._runtime.help import ours_alone
from ..._runtime.types import Shape

__all__ = [
    "empty", "empty_like", "full", "full_like", "ndarray", "ones", "ones_like", "pinned_empty",
    "zeros", "zeros_like",
]  # fmt: skip


@maker
def empty(
    shape: Shape,
    dtype: DTypeLike | None = None,
    order: str = "C",
    *,
    device: DevicesLike | None = None,
) -> Array:
    """Make an Array whose elements are not set.

    dtype: The dtype of the elements. By default float64.
    order: The order of the axes in memory: 'C' or 'F'.
    returns: A new Array.

    >>> gs.empty((2, 3)).shape
    (2, 3)
    """
    if order not in ("C", "F", None):
        raise ValueError(f"only 'C' or 'F' order is permitted, not {order!r}")
    lengths = as_shape(shape)
    axes = range(len(lengths))[::-1] if order == "F" else None
    return allocate(lengths, dtype, axes, device_indices(device))


@ours_alone
def pinned_empty(shape: Shape, dtype: DTypeLike = float) -> NDArray[Any]:
    """Make an ndarray in page-locked memory, which goes to and from a GPU without an extra copy.

    Locking is slow, so make it once and use it often. With no GPU its memory is ordinary.

    dtype: The dtype of the elements.
    returns: An ndarray whose elements are not set.

    >>> gs.pinned_empty((2, 3), gs.float32).nbytes
    24
    """
    lengths, dtype = as_shape(shape), np.dtype(dtype)
    if dtype.hasobject:
        raise TypeError(f"pinned_empty() cannot hold Python objects, as {dtype} does")
    if min(lengths, default=1) <= 0 or not dtype.itemsize or not _core.gpu_count():
        return np.empty(lengths, dtype)
    gpu = max(0, *device_indices(None)[:1])
    nbytes = min(math.prod(lengths) * dtype.itemsize, sys.maxsize)
    return np.ndarray(lengths, dtype, _core.locked_bytes(gpu, nbytes))


@maker
def zeros(
    shape: Shape,
    dtype: DTypeLike | None = None,
    order: str = "C",
    *,
    device: DevicesLike | None = None,
) -> Array:
    """Make an Array of zeros.

    dtype: The dtype of the elements. By default float64.
    order: The order of the axes in memory: 'C' or 'F'.
    returns: A new Array.

    >>> gs.zeros(2).tolist()
    [0.0, 0.0]
    """
    return filled(empty(shape, dtype, order, device=device), 0)


@maker
def ones(
    shape: Shape,
    dtype: DTypeLike | None = None,
    order: str = "C",
    *,
    device: DevicesLike | None = None,
) -> Array:
    """Make an Array of ones.

    dtype: The dtype of the elements. By default float64.
    order: The order of the axes in memory: 'C' or 'F'.
    returns: A new Array.

    >>> gs.ones(2, int).tolist()
    [1, 1]
    """
    return filled(empty(shape, dtype, order, device=device), 1)


@maker
def full(
    shape: Shape,
    fill_value: Any,
    dtype: DTypeLike | None = None,
    order: str = "C",
    *,
    device: DevicesLike | None = None,
) -> Array:
    """Make an Array with one value in every element.

    dtype: The dtype of the elements. By default that of `fill_value`.
    order: The order of the axes in memory: 'C' or 'F'.
    returns: A new Array.

    >>> gs.full(2, 7).tolist()
    [7, 7]
    """
    dtype = as_operand(fill_value).dtype if dtype is None else dtype
    return filled(empty(shape, dtype, order, device=device), fill_value)


@maker
def empty_like(
    a: Any,
    dtype: DTypeLike | None = None,
    order: str | None = "K",
    subok: bool = True,
    shape: Shape | None = None,
    *,
    device: DevicesLike | None = None,
) -> Array:
    """Make an Array whose elements are not set, in the form of another array.

    dtype, shape: By default, those of `a`.
    device: Where to put it. By default it is placed as `a` is, or on the default device.
    returns: A new Array.

    >>> gs.empty_like([1, 2]).shape
    (2,)
    """
    model: Any = as_operand(a)
    dtype = model.dtype if dtype is None else dtype
    wanted = model.shape if shape is None else as_shape(shape)
    axes = axes_in(model, order or "K")
    if len(wanted) != model.ndim:
        is_fortran = order == "F" or (order == "A" and axes != range(model.ndim))
        axes = range(len(wanted))[:: -1 if is_fortran else 1]
    is_there = device is None or (is_array(model) and device_indices(device) == devices_of(model))
    if is_on_host(model) or not is_there:
        return allocate(wanted, dtype, axes, device_indices(device))
    return typing.cast(Array, new_like(model, wanted, dtype, axes))


@maker
def full_like(
    a: Any,
    fill_value: Any,
    dtype: DTypeLike | None = None,
    order: str | None = "K",
    subok: bool = True,
    shape: Shape | None = None,
    *,
    device: DevicesLike | None = None,
) -> Array:
    """Make an Array with one value in every element, in the form of another array.

    dtype, shape: By default, those of `a`.
    device: Where to put it. By default it is placed as `a` is, or on the default device.
    returns: A new Array.

    >>> gs.full_like([1, 2], 7.5).tolist()
    [7, 7]
    """
    return filled(empty_like(a, dtype, order, shape=shape, device=device), fill_value)


@maker
def zeros_like(
    a: Any,
    dtype: DTypeLike | None = None,
    order: str | None = "K",
    subok: bool = True,
    shape: Shape | None = None,
    *,
    device: DevicesLike | None = None,
) -> Array:
    """Make an Array of zeros, in the form of another array.

    dtype, shape: By default, those of `a`.
    device: Where to put it. By default it is placed as `a` is, or on the default device.
    returns: A new Array.

    >>> gs.zeros_like([1, 2]).tolist()
    [0, 0]
    """
    return full_like(a, 0, dtype, order, shape=shape, device=device)


@maker
def ones_like(
    a: Any,
    dtype: DTypeLike | None = None,
    order: str | None = "K",
    subok: bool = True,
    shape: Shape | None = None,
    *,
    device: DevicesLike | None = None,
) -> Array:
    """Make an Array of ones, in the form of another array.

    dtype, shape: By default, those of `a`.
    device: Where to put it. By default it is placed as `a` is, or on the default device.
    returns: A new Array.

    >>> gs.ones_like([1, 2]).tolist()
    [1, 1]
    """
    return full_like(a, 1, dtype, order, shape=shape, device=device)


class _AnyArray(type):
    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, Value | np.ndarray)

    def __subclasscheck__(cls, subclass: type) -> bool:
        return issubclass(subclass, Value | np.ndarray)


class ndarray(metaclass=_AnyArray):
    """For `isinstance` and annotations, an Array or an ndarray. Calling it makes an empty Array.

    >>> isinstance(gs.ndarray((2, 3)), gs.ndarray), isinstance(np.ones(3), gs.ndarray)
    (True, True)
    """

    __module__ = "gridstride"
    __class_getitem__ = classmethod(GenericAlias)  # type: ignore[var-annotated]

    def __new__(  # type: ignore[misc]
        cls, shape: Shape, dtype: DTypeLike = float, *, order: str | None = None
    ) -> Array:
        return empty(shape, dtype, order or "C")

    def __init_subclass__(cls) -> None:
        raise TypeError("an Array has no subclasses: derive from numpy.ndarray, or hold an Array")
