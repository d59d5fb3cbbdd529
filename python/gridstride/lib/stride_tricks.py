"""Views whose elements overlap."""

from typing import Any

from numpy.lib.array_utils import normalize_axis_tuple

from .._dispatch import serves_numpy
from .._placement import as_shape
from .._types import Shape
from .._views import viewed, walk

__all__ = ["sliding_window_view"]


@serves_numpy
def sliding_window_view(
    x: Any, window_shape: Shape, axis: Any = None, *, subok: bool = False, writeable: bool = False
) -> Any:
    """A read-only view of every window of a shape, whose axes come last.

    Along the split axis of an Array that takes a copy, which is made again after each write.

    >>> gs.lib.stride_tricks.sliding_window_view([1, 2, 3], 2)
    array([[1, 2],
           [2, 3]])
    """
    x, window = viewed(x), as_shape(window_shape)
    if writeable:
        raise TypeError("sliding windows are read-only: write to the array itself")
    axes = range(x.ndim) if axis is None else normalize_axis_tuple(axis, x.ndim, None, True)
    if len(axes) != len(window):
        raise ValueError(f"window_shape has {len(window)} lengths for {len(axes)} axes")
    shape = list(x.shape)
    for a, length in zip(axes, window, strict=True):
        if not 0 <= length <= shape[a]:
            raise ValueError(f"windows of shape {window} do not fit an array of shape {x.shape}")
        shape[a] -= length - 1
    return walk(x, [*shape, *window], [[a] for a in (*range(x.ndim), *axes)])
