"""Reshaping. For a split Array that can be a view only if every shard stays whole."""

import math
import typing
from collections.abc import Sequence

from .. import _core
from .allocation import allocate, copy_like, devices_of
from .mirror import mirrored
from .primitives import V, filled, materialize
from .shards import split_axis_of


def _complete(shape: Sequence[int], size: int) -> list[int]:
    """Replace a length of -1 by the one that gives the right size."""
    if sum(length < 0 for length in shape) > 1:
        raise ValueError("can only specify one unknown dimension")
    known = math.prod(length for length in shape if length >= 0)
    complete = [size // known if length < 0 and known else length for length in shape]
    if math.prod(complete) != size or min(complete, default=0) < 0:
        raise ValueError(f"cannot reshape array of size {size} into shape {tuple(shape)}")
    return complete


def _new_split_axis(x: _core.Value, shape: list[int]) -> int | None:
    """Find an axis of the new shape along which the same shards can lie.

    As many elements must come before it as before the old split axis, and each shard must hold a
    whole number of steps along it.
    """
    axis, _, lengths = _core.placement(x)
    before, step = math.prod(x.shape[:axis]), math.prod(x.shape[axis + 1 :])
    for new_axis in reversed(range(len(shape))):
        new_step = math.prod(shape[new_axis + 1 :])
        are_whole = all(length * step % new_step == 0 for length in lengths)
        if math.prod(shape[:new_axis]) == before and are_whole:
            return new_axis
    return None


def _view(x: V, shape: list[int]) -> V | None:
    """Return a view in the new shape, or None if NumPy's or our strides do not allow one."""
    if split_axis_of(x) is None:
        return _core.reshape(x, shape)
    strides = _core.reshaped_strides(x, shape)
    axis = _new_split_axis(x, shape) if x.size else None
    if strides is None or axis is None:
        return None
    x = materialize(x)
    others = math.prod(shape) // shape[axis]
    views = []
    for number in range(len(devices_of(x))):
        shard = _core.shard(x, number)
        view = _core.reshape(shard, [*shape[:axis], shard.size // others, *shape[axis + 1 :]])
        if view is None:
            return None
        views.append(view)
    joined, mirror = _core.join(tuple(views), axis, strides), _core.mirror_of(x)
    return joined if mirror is None else _core.with_mirror(joined, mirror)


def _copy(x: V, shape: list[int]) -> V:
    """Return a new array with the elements of `x` in the new shape."""
    view = _view(copy_like(x, "C"), shape)
    if view is not None:
        return view
    # The elements must move between shards. Arrays that are split along their first axis have flat
    # views, so the elements go through one of those.
    result = allocate(shape, x.dtype, None, devices_of(x))
    if x.size:
        by_rows = filled(allocate(x.shape, x.dtype, None, devices_of(x)), x)
        _core.copy(_view(by_rows, [x.size]), _view(result, [x.size]))
    return typing.cast(V, result)


def reshaped(x: V, wanted: Sequence[int], copy: bool | None) -> V:
    """Reshape in C order as NumPy does: to a view wherever it gives one, and otherwise a copy."""
    shape = _complete(wanted, x.size)
    if x._is_scalar:
        return reshaped(x[...], shape, None) if shape else x
    view = None if copy else _view(x, shape)
    if view is not None:
        return view
    if copy is False:
        raise ValueError("this reshape takes a copy, which copy=False forbids")
    if copy or not x.size or _core.reshaped_strides(x, shape) is None:
        return _copy(x, shape)
    source = materialize(x)
    stand_in = materialize(_copy(source, shape))
    return mirrored(source, stand_in, lambda: filled(stand_in, _copy(source, shape)))


def reshape_result(x: V, shape: Sequence[int]) -> V:
    """Reshape a new array that has no other name. The result can always be written to."""
    if not isinstance(x, _core.Value):
        return x.reshape(shape)
    lengths = _complete(shape, x.size)
    view = _view(x[...], lengths)
    return _copy(x, lengths) if view is None else view
