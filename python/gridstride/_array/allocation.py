"""Allocates new arrays, on given devices or placed like another array."""

import itertools
import operator
import typing
from collections.abc import Sequence
from typing import TYPE_CHECKING, TypeAlias

from numpy.lib.array_utils import normalize_axis_index
from numpy.typing import DTypeLike

from .. import _core
from .layout import Strided, axes_in, is_contiguous
from .primitives import V, filled, is_array

if TYPE_CHECKING:
    from .array import Array
    from .value import Value


AxisOrder: TypeAlias = Sequence[int] | None  # the axes from the outermost; None is C order


def devices_of(x: _core.Value) -> tuple[int, ...]:
    """Return the index of each shard's device."""
    return _core.placement(x)[1]


def _shard_edges(length: int, count: int, sizes: Sequence[int] | None) -> list[int]:
    """Return where the shards begin and end. By default they are dealt as by np.array_split."""
    if sizes is None:
        return [length // count * s + min(s, length % count) for s in range(count + 1)]
    lengths = list(map(operator.index, sizes))
    if len(lengths) != count or min(lengths) < 0 or sum(lengths) != length:
        raise ValueError(
            f"sizes must be {count} lengths, one for each device, that add up to {length}, "
            f"not {sizes!r}"
        )
    return [0, *itertools.accumulate(lengths)]


def allocate(
    shape: Sequence[int],
    dtype: DTypeLike | None,
    order: AxisOrder,
    devices: Sequence[int],
    axis: int = 0,
    sizes: Sequence[int] | None = None,
) -> "Array":
    """Allocate an Array that is split along `axis`. One with no axes goes to the first device."""
    order = range(len(shape)) if order is None else order
    if sizes is None and (len(devices) == 1 or not shape):
        return _core.allocate(shape, dtype, order, devices[:1], -1, ())
    edges = _shard_edges(shape[normalize_axis_index(axis, len(shape))], len(devices), sizes)
    return _core.allocate(shape, dtype, order, devices, axis if len(devices) > 1 else -1, edges)


def new_like(model: V, shape: Sequence[int], dtype: DTypeLike, order: AxisOrder = None) -> V:
    """Allocate an array of the model's kind, on its devices and split like it as far as can be.

    The result is an ndarray if the model is one, or is a store.
    """
    if not isinstance(model, _core.Value) or model._is_store:
        return typing.cast(V, _core.empty_ndarray(shape, dtype, order or range(len(shape))))
    pending = _core.pending_like(model, shape, dtype, order or range(len(shape)))
    if pending is not None:
        return pending
    axis, devices, lengths = _core.placement(model)
    has_axis = 0 <= axis < len(shape)
    sizes = lengths if has_axis and shape[axis] == model.shape[axis] else None
    return typing.cast(V, allocate(shape, dtype, order, devices, axis if has_axis else 0, sizes))


def leader(*operands: object) -> "Value":
    """Return the operand whose kind a result takes: an Array, a placeholder, or else the first."""
    first = max(operands, key=lambda x: (is_array(x), isinstance(x, _core.Value)))
    return typing.cast("Value", first)


def copy_like(x: V, order: str) -> V:
    """Return a copy that is placed as `x` is, in one of NumPy's orders."""
    return filled(new_like(x, x.shape, x.dtype, axes_in(x, order)), x)


def laid_out(x: V, axes: Sequence[int]) -> V:
    """Return a new result with its axes in this order in memory, so that it has NumPy's views."""
    if x.ndim < 2 or is_contiguous(x, axes):
        return x
    return filled(new_like(x, x.shape, x.dtype, axes), x)


def in_c_order(x: V) -> V:
    return laid_out(x, range(x.ndim))


def copy_to(source: Strided, devices: Sequence[int], dtype: DTypeLike, order: str = "K") -> "Array":
    """Copy an ndarray or Array to a new Array, which is split along the same axis."""
    axis = max(0, _core.placement(source)[0]) if isinstance(source, _core.Value) else 0
    return filled(allocate(source.shape, dtype, axes_in(source, order), devices, axis), source)
