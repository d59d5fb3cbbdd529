"""The objects that make Arrays when they are indexed: mgrid, ogrid, r_ and c_."""

from typing import Any

import numpy as np

from ..._array.array import Array
from ..._array.layout import move_axes, with_leading_axes
from ..._array.primitives import NUMBERS
from ..._inputs.operands import as_operand
from .conversion import asarray
from .joining import concatenate, stack
from .ranges import arange, linspace
from .shapes import broadcast_arrays

__all__ = ["c_", "mgrid", "ogrid", "r_"]


def _on_host(key: slice) -> slice:
    limits = (key.start, key.stop, key.step)
    return slice(*(x.item() if isinstance(x, Array) else x for x in limits))


def _range_of(key: slice) -> Array:
    """An imaginary step gives the number of points, of which `stop` is then the last."""
    key = _on_host(key)
    start = 0 if key.start is None else key.start
    if np.iscomplexobj(key.step):
        result: Array = linspace(start, key.stop, int(abs(key.step)))
        return result
    return arange(start, key.stop, key.step)


class Grid:
    """Makes the coordinates of a grid, from a slice for each axis.

    `mgrid` gives one Array, with a new first axis for the coordinates. `ogrid` gives a tuple of
    Arrays that broadcast together. A step such as `5j` asks for five points, with both ends.

    >>> gs.mgrid[0:2, 0:1:3j].tolist()
    [[[0.0, 0.0, 0.0], [1.0, 1.0, 1.0]], [[0.0, 0.5, 1.0], [0.0, 0.5, 1.0]]]
    """

    def __init__(self, is_sparse: bool) -> None:
        self._is_sparse = is_sparse

    def __getitem__(self, key: slice | tuple[slice, ...]) -> Any:
        if isinstance(key, slice):
            return _range_of(key)
        lines = tuple(map(asarray, np.ogrid[tuple(map(_on_host, key))]))
        return lines if self._is_sparse else stack(broadcast_arrays(*lines))


class Joiner:
    """Joins arrays, numbers and the ranges that slices stand for, into an Array.

    `r_` joins along the first axis. `c_` joins along the last, and makes columns of vectors. As in
    NumPy, a first item such as "0,2,-1" gives the axis, the least number of axes, and where the
    axes of a smaller array go.

    >>> gs.r_[1:3, 7, [8, 9]].tolist(), gs.c_[[1, 2], [3, 4]].tolist()
    ([1, 2, 7, 8, 9], [[1, 3], [2, 4]])
    """

    def __init__(self, *options: int) -> None:
        self._options = options

    def __getitem__(self, key: Any) -> Array:
        items, options = list(key) if isinstance(key, tuple) else [key], self._options
        if items and isinstance(items[0], str):
            given = tuple(map(int, items.pop(0).split(",")))
            options = given + options[len(given) :]
        axis, ndim, place = options
        parts = [_range_of(x) if isinstance(x, slice) else x for x in items]
        parts = [x if type(x) in NUMBERS else as_operand(x) for x in parts]
        dtype = np.result_type(*(getattr(x, "dtype", x) for x in parts))

        def widened(x: Any) -> Any:
            x = np.array(x, dtype) if type(x) in NUMBERS else x
            if x.ndim >= ndim:
                return x
            first = place + ndim - x.ndim + 1 if place < 0 else place
            own_axes = range(ndim - x.ndim, ndim)
            return move_axes(with_leading_axes(x, ndim), own_axes, range(first, first + x.ndim))

        return asarray(concatenate(list(map(widened, parts)), axis, dtype=dtype))


mgrid, ogrid = Grid(is_sparse=False), Grid(is_sparse=True)
r_, c_ = Joiner(0, 1, -1), Joiner(-1, 2, 0)
