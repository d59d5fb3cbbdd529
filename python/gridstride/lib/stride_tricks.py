"""Views whose elements overlap."""

from typing import Any

from numpy.lib.array_utils import normalize_axis_tuple

from .._array.layout import as_shape
from .._array.strided import window_view
from .._array.value import Value
from .._fuse.function import function
from .._fuse.parameters import Viewed
from .._inputs.metadata import SAME_UNIT
from .._runtime.types import Shape

__all__ = ["sliding_window_view"]


@function(units=SAME_UNIT, name="lib.stride_tricks.sliding_window_view", fuses=False)
def sliding_window_view(
    x: Viewed,
    window_shape: Shape,
    axis: Any = None,
    *,
    subok: bool = False,
    writeable: bool = False,
) -> Value:
    """Take every window of a shape, without copying the elements.

    window_shape: The length of a window along each of the axes.
    axis: The axis or axes that the windows slide along. By default all.
    writeable: Must be false.
    returns: A read-only view, in which the axes of a window come last.
    differs: Along the split axis of an Array it takes a copy, which is made again after each write.

    >>> gs.lib.stride_tricks.sliding_window_view([1, 2, 3], 2)
    array([[1, 2],
           [2, 3]])
    """
    window = as_shape(window_shape)
    if writeable:
        raise TypeError("sliding windows are read-only: write to the array itself")
    axes = range(x.ndim) if axis is None else normalize_axis_tuple(axis, x.ndim, None, True)
    if len(axes) != len(window):
        raise ValueError(f"window_shape has {len(window)} lengths for {len(axes)} axes")
    return window_view(x, window, axes)
