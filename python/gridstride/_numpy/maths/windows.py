"""Windows, which taper a signal before it is transformed."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ... import _core
from ..._array.array import Array
from ..._array.value import Value
from ..._fuse.function import maker
from ..._runtime.device import DevicesLike
from ..arrays.ranges import from_positions
from .math import i0

__all__ = ["bartlett", "blackman", "hamming", "hanning", "kaiser"]


def _window(shape: Callable[[Value], Any], length: int, device: DevicesLike | None) -> Array:
    """Sample a function of a position that runs from -1 to 1."""
    if length % 1:
        raise ValueError(f"a window has a whole number of points, not {length}")
    last, count = length - 1, max(int(length), 0)
    result: Array = from_positions(lambda i: shape((2 * i - last) / (last or 1)), [count], device)
    return result


@maker
def bartlett(M: int, *, device: DevicesLike | None = None) -> Array:
    """Make the triangular window.

    M: The number of points.
    returns: A float64 vector.

    >>> gs.bartlett(3).round(9).tolist()
    [0.0, 1.0, 0.0]
    """
    return _window(lambda t: 1 - abs(t), M, device)


@maker
def hanning(M: int, *, device: DevicesLike | None = None) -> Array:
    """Make Hann's window, which is one period of a cosine.

    M: The number of points.
    returns: A float64 vector.

    >>> gs.hanning(3).round(9).tolist()
    [0.0, 1.0, 0.0]
    """
    return _window(lambda t: 0.5 + 0.5 * _core.cos(math.pi * t), M, device)


@maker
def hamming(M: int, *, device: DevicesLike | None = None) -> Array:
    """Make Hamming's window, which is a raised cosine.

    M: The number of points.
    returns: A float64 vector.

    >>> gs.hamming(3).round(9).tolist()
    [0.08, 1.0, 0.08]
    """
    return _window(lambda t: 0.54 + 0.46 * _core.cos(math.pi * t), M, device)


@maker
def blackman(M: int, *, device: DevicesLike | None = None) -> Array:
    """Make Blackman's window, which is a sum of two cosines.

    M: The number of points.
    returns: A float64 vector.

    >>> gs.blackman(3).round(9).tolist()
    [-0.0, 1.0, -0.0]
    """
    return _window(
        lambda t: 0.42 + 0.5 * _core.cos(math.pi * t) + 0.08 * _core.cos(2 * math.pi * t), M, device
    )


@maker
def kaiser(M: int, beta: float, *, device: DevicesLike | None = None) -> Array:
    """Make Kaiser's window, which is a Bessel function.

    M: The number of points.
    beta: How narrow the window is. With 0 it is flat.
    returns: A float64 vector.

    >>> gs.kaiser(3, 1).round(2).tolist()
    [0.79, 1.0, 0.79]
    """
    peak = float(np.i0(float(beta)))
    return _window(lambda t: i0(beta * _core.sqrt(1 - t * t)) / peak, M, device)
