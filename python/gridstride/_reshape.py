"""Reshaping, which for a split Array is a view only if its shards stay whole."""

import math
from collections.abc import Sequence
from typing import Any

from . import _core
from ._mirror import mirrored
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
    strides = _core._reshaped_strides(x, shape)
    if strides is None:
        return None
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
            if len(whole) < len(views):
                return None
            joined = _core._join(whole, new_axis, strides)
            mirror = _core._mirror_of(x)
            return joined if mirror is None else _core._with_mirror(joined, mirror)
    return None


def _flat_view(x: A) -> A:
    """Of an Array in C order that is split, if at all, along its first axis."""
    flat = _view(x, [x.size])
    assert flat is not None
    return flat


def _copy_flat(x: A, result: A) -> None:
    """Copy the elements in C order into an Array that is split, if at all, along its first axis."""
    by_rows = filled(allocate(x.shape, x.dtype, None, devices_of(x)), x)
    filled(_flat_view(result), _flat_view(by_rows))


def _copy(x: A, shape: list[int]) -> A:
    view = _view(copy_like(x, "C"), shape) if x.size or len(devices_of(x)) == 1 else None
    if view is not None:
        return view
    result: A = allocate(shape, x.dtype, None, devices_of(x))
    if x.size:
        _copy_flat(x, result)
    return result


def _mirror(x: A, shape: list[int]) -> A:
    source, copy = _core._pinned(x, False), _core._pinned(_copy(x, shape), False)
    result: A = mirrored(source, copy, lambda: filled(copy, _copy(source, shape)))
    return result


def reshape(x: A, wanted: list[int], copy: bool | None) -> A:
    """As NumPy's: a view wherever that gives one, and otherwise a copy."""
    shape = _complete(wanted, x.size)
    if x._is_scalar:
        return _view(x[...], shape) if shape else x  # type: ignore[return-value]
    view = None if copy else _view(x, shape)
    if view is not None:
        return view
    if copy is False:
        raise ValueError("this reshape takes a copy, which copy=False forbids")
    is_numpys_view = not copy and x.size and _core._reshaped_strides(x, shape) is not None
    return _mirror(x, shape) if is_numpys_view else _copy(x, shape)


def reshape_result(x: Any, shape: Sequence[int]) -> Any:
    """Reshape a new array, which has no other name. The result can always be written."""
    if not isinstance(x, _core._Value) or x._is_scalar:
        return x.reshape(shape)
    lengths = _complete(list(shape), x.size)
    view = _view(x, lengths)
    return _copy(x, lengths) if view is None else view
