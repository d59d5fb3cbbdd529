"""Reshaping, which for a split Array is a view only if its shards stay whole."""

import math

from . import _core
from ._placement import A, allocate, copy_like, devices_of, filled


def _complete(shape: list[int], size: int) -> list[int]:
    """Fills in a length of -1."""
    if sum(length < 0 for length in shape) > 1:
        raise ValueError("can only specify one unknown dimension")
    known = math.prod(length for length in shape if length >= 0)
    complete = [size // known if length < 0 and known else length for length in shape]
    if math.prod(complete) != size or min(complete, default=0) < 0:
        raise ValueError(f"cannot reshape array of size {size} into shape {tuple(shape)}")
    return complete


def _view(x: A, shape: list[int]) -> A | None:
    axis, _, lengths = _core._placement(x)
    if axis < 0:
        return _core._reshape(x, shape)
    x = _core._pinned(x, False)
    # The new split axis has as many elements before it, and each shard is whole steps along it.
    before, step = math.prod(x.shape[:axis]), math.prod(x.shape[axis + 1 :])
    elements = [length * step for length in lengths]
    for new_axis in reversed(range(len(shape))):
        new_step = math.prod(shape[new_axis + 1 :])
        if (
            x.size
            and math.prod(shape[:new_axis]) == before
            and not any(n % new_step for n in elements)
        ):
            views = [
                _core._reshape(
                    _core._shard(x, s), [*shape[:new_axis], n // new_step, *shape[new_axis + 1 :]]
                )
                for s, n in enumerate(elements)
            ]
            whole = tuple(view for view in views if view is not None)
            return _core._join(whole, new_axis) if len(whole) == len(views) else None
    return None


def _flat_view(x: A) -> A:
    """Of an Array in C order that is split, if at all, along its first axis."""
    flat = _view(x, [x.size])
    assert flat is not None
    return flat


def reshape(x: A, wanted: list[int], copy: bool | None) -> A:
    shape = _complete(wanted, x.size)
    view = None if copy else _view(x, shape)
    if view is not None:
        return view
    if copy is False:
        raise ValueError("this reshape takes a copy, which copy=False forbids")
    if (x.size or copy) and (view := _view(copy_like(x, "C"), shape)) is not None:
        return view
    devices = devices_of(x)
    result: A = allocate(shape, x.dtype, None, devices)
    if x.size:
        by_rows = filled(allocate(x.shape, x.dtype, None, devices), x)
        filled(_flat_view(result), _flat_view(by_rows))
    return result
