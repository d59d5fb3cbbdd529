"""Discrete Fourier transforms. On a GPU they need cuFFT, which the extra `fft` installs.

>>> gs.fft.irfft(gs.fft.rfft([1.0, 2.0]))
array([1., 2.])
"""

import operator
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.lib.array_utils import normalize_axis_index
from numpy.typing import DTypeLike

from . import _core
from ._algorithms.fourier import Kind, Norm, Transform
from ._array.array import Array
from ._array.layout import as_shape
from ._array.value import Value
from ._fuse.function import function, maker
from ._fuse.parameters import Operand, Out
from ._inputs.metadata import SAME_UNIT
from ._numpy.arrays.ranges import from_positions
from ._numpy.arrays.rearranging import roll
from ._runtime.device import DevicesLike
from ._runtime.types import Axes

__all__ = [
    "fft", "fft2", "fftfreq", "fftn", "fftshift", "hfft", "ifft", "ifft2", "ifftn", "ifftshift",
    "ihfft", "irfft", "irfft2", "irfftn", "rfft", "rfft2", "rfftfreq", "rfftn",
]  # fmt: skip

_Integers: TypeAlias = Sequence[int] | None
_OPPOSITE: dict[Norm, Norm] = {"backward": "forward", "ortho": "ortho", "forward": "backward"}

_PARAMETERS = """
    a: The values to transform.
    n, s: The length of the signal along each axis. The input is cut short, or padded with zeros.
    axis, axes: The axis or axes to transform.
    norm: Which direction is divided by the length: 'backward', 'forward', or 'ortho' for both by
        its square root.
    differs: On a GPU the last bits differ. Along its split axis, an Array is split along another.
"""


def _transform_function(source: Any) -> _core.Function:
    source.__doc__ = source.__doc__ and source.__doc__.replace(
        "\n    returns:", f"{_PARAMETERS}    returns:"
    )
    return function(SAME_UNIT, name=f"fft.{source.__name__}", stores_result=True)(source)


def _checked(norm: Norm | None) -> Norm:
    if norm is not None and norm not in _OPPOSITE:
        raise ValueError(f'Invalid norm value {norm}; should be "backward", "ortho" or "forward".')
    return norm or "backward"


def _over_axes(kind: Kind, a: Value, s: Any, axes: _Integers, norm: Norm | None) -> Value:
    """In `s`, None stands for the default length, and -1 for that of the input."""
    if axes is None:
        axes = range(-(a.ndim if s is None else len(s)), 0)
    axes = tuple(normalize_axis_index(axis, a.ndim) for axis in axes)
    if s is not None and len(s) != len(axes):
        raise ValueError("Shape and axes have different lengths.")
    if not axes and kind in ("fftn", "ifftn"):
        return a
    lengths = [a.shape[axis] for axis in axes]
    if kind == "irfftn" and (s is None or s[-1] is None):
        lengths[-1] = 2 * (lengths[-1] - 1)
    for i, given in enumerate(() if s is None else s):
        if given is not None and given != -1:
            lengths[i] = operator.index(given)
    if min(lengths) < 1:
        raise ValueError(f"Invalid number of FFT data points ({min(lengths)}) specified.")
    return Transform(kind, axes, tuple(lengths), _checked(norm)).of(a)


def _along(kind: Kind, a: Value, n: int | None, axis: int, norm: Norm | None) -> Value:
    if n is not None and n < 1:
        raise ValueError(f"Invalid number of FFT data points ({n}) specified.")
    return _over_axes(kind, a, [n], [axis], norm)


@_transform_function
def fft(
    a: Operand, n: int | None = None, axis: int = -1, norm: Norm | None = None, out: Out = None
) -> Value:
    """Transform complex values along one axis.

    returns: The spectrum, from frequency 0 up, and then the negative frequencies.

    >>> gs.fft.fft([1, 3])
    array([ 4.+0.j, -2.+0.j])
    """
    return _along("fftn", a, n, axis, norm)


@_transform_function
def ifft(
    a: Operand, n: int | None = None, axis: int = -1, norm: Norm | None = None, out: Out = None
) -> Value:
    """Invert `fft`.

    returns: The complex signal.

    >>> gs.fft.ifft([4, -2])
    array([1.+0.j, 3.+0.j])
    """
    return _along("ifftn", a, n, axis, norm)


@_transform_function
def rfft(
    a: Operand, n: int | None = None, axis: int = -1, norm: Norm | None = None, out: Out = None
) -> Value:
    """Transform real values along one axis.

    returns: The `n // 2 + 1` terms of the spectrum whose frequencies are not negative.

    >>> gs.fft.rfft([2, 1, 0, 1]).real
    array([4., 2., 0.])
    """
    return _along("rfftn", a, n, axis, norm)


@_transform_function
def irfft(
    a: Operand, n: int | None = None, axis: int = -1, norm: Norm | None = None, out: Out = None
) -> Value:
    """Invert `rfft`. By default the length of the signal is even.

    returns: The real signal.

    >>> gs.fft.irfft([4, 2, 0])
    array([2., 1., 0., 1.])
    """
    return _along("irfftn", a, n, axis, norm)


@_transform_function
def hfft(
    a: Operand, n: int | None = None, axis: int = -1, norm: Norm | None = None, out: Out = None
) -> Value:
    """Transform a signal with Hermitian symmetry, of which the first half is given.

    returns: The real spectrum.

    >>> gs.fft.hfft([2, 1, 0])
    array([4., 2., 0., 2.])
    """
    return _along("irfftn", a.conj(), n, axis, _OPPOSITE[_checked(norm)])


@_transform_function
def ihfft(
    a: Operand, n: int | None = None, axis: int = -1, norm: Norm | None = None, out: Out = None
) -> Value:
    """Invert `hfft`.

    returns: The first half of the complex signal.

    >>> gs.fft.ihfft([4, 2, 0, 2]).real
    array([2., 1., 0.])
    """
    return _along("rfftn", a, n, axis, _OPPOSITE[_checked(norm)]).conj()


@_transform_function
def fft2(
    a: Operand,
    s: _Integers = None,
    axes: _Integers = (-2, -1),
    norm: Norm | None = None,
    out: Out = None,
) -> Value:
    """Transform complex values over two axes.

    returns: The spectrum.

    >>> gs.fft.fft2([[1, 2], [3, 4]]).real.tolist()
    [[10.0, -2.0], [-4.0, 0.0]]
    """
    return _over_axes("fftn", a, s, axes, norm)


@_transform_function
def ifft2(
    a: Operand,
    s: _Integers = None,
    axes: _Integers = (-2, -1),
    norm: Norm | None = None,
    out: Out = None,
) -> Value:
    """Invert `fft2`.

    returns: The complex signal.

    >>> gs.fft.ifft2([[10, -2], [-4, 0]]).real.tolist()
    [[1.0, 2.0], [3.0, 4.0]]
    """
    return _over_axes("ifftn", a, s, axes, norm)


@_transform_function
def rfft2(
    a: Operand,
    s: _Integers = None,
    axes: _Integers = (-2, -1),
    norm: Norm | None = None,
    out: Out = None,
) -> Value:
    """Transform real values over two axes.

    returns: The spectrum, without the negative frequencies along the last of the axes.

    >>> gs.fft.rfft2(np.ones((4, 6))).shape
    (4, 4)
    """
    return _over_axes("rfftn", a, s, axes, norm)


@_transform_function
def irfft2(
    a: Operand,
    s: _Integers = None,
    axes: _Integers = (-2, -1),
    norm: Norm | None = None,
    out: Out = None,
) -> Value:
    """Invert `rfft2`. By default the signal's length along the last of the axes is even.

    returns: The real signal.

    >>> gs.fft.irfft2(np.ones((4, 4))).shape
    (4, 6)
    """
    return _over_axes("irfftn", a, s, axes, norm)


@_transform_function
def fftn(
    a: Operand,
    s: _Integers = None,
    axes: _Integers = None,
    norm: Norm | None = None,
    out: Out = None,
) -> Value:
    """Transform complex values over any number of axes, by default all.

    returns: The spectrum.

    >>> gs.fft.fftn([[1, 2], [3, 4]]).real.tolist()
    [[10.0, -2.0], [-4.0, 0.0]]
    """
    return _over_axes("fftn", a, s, axes, norm)


@_transform_function
def ifftn(
    a: Operand,
    s: _Integers = None,
    axes: _Integers = None,
    norm: Norm | None = None,
    out: Out = None,
) -> Value:
    """Invert `fftn`.

    returns: The complex signal.

    >>> gs.fft.ifftn([[10, -2], [-4, 0]]).real.tolist()
    [[1.0, 2.0], [3.0, 4.0]]
    """
    return _over_axes("ifftn", a, s, axes, norm)


@_transform_function
def rfftn(
    a: Operand,
    s: _Integers = None,
    axes: _Integers = None,
    norm: Norm | None = None,
    out: Out = None,
) -> Value:
    """Transform real values over any number of axes, by default all.

    returns: The spectrum, without the negative frequencies along the last of the axes.

    >>> gs.fft.rfftn(np.ones((4, 6))).shape
    (4, 4)
    """
    return _over_axes("rfftn", a, s, axes, norm)


@_transform_function
def irfftn(
    a: Operand,
    s: _Integers = None,
    axes: _Integers = None,
    norm: Norm | None = None,
    out: Out = None,
) -> Value:
    """Invert `rfftn`. By default the signal's length along the last of the axes is even.

    returns: The real signal.

    >>> gs.fft.irfftn(np.ones((4, 4))).shape
    (4, 6)
    """
    return _over_axes("irfftn", a, s, axes, norm)


def _shifted(x: Value, axes: Axes, direction: int) -> Any:
    listed = tuple(range(x.ndim)) if axes is None else as_shape(axes)
    return roll(x, [direction * (x.shape[axis] // 2) for axis in listed], listed)


@function(SAME_UNIT, name="fft.fftshift", only_moves=True, stores_result=True)
def fftshift(x: Operand, axes: Axes = None) -> Any:
    """Move frequency 0 to the middle of a spectrum.

    axes: The axis or axes to shift. By default all.
    returns: A new array of the same shape.

    >>> gs.fft.fftshift([0, 1, 2, -2, -1])
    array([-2, -1,  0,  1,  2])
    """
    return _shifted(x, axes, 1)


@function(SAME_UNIT, name="fft.ifftshift", only_moves=True, stores_result=True)
def ifftshift(x: Operand, axes: Axes = None) -> Any:
    """Invert `fftshift`.

    axes: The axis or axes to shift. By default all.
    returns: A new array of the same shape.

    >>> gs.fft.ifftshift([-2, -1, 0, 1, 2])
    array([ 0,  1,  2, -2, -1])
    """
    return _shifted(x, axes, -1)


def _frequencies(
    n: int, d: Any, is_halved: bool, dtype: DTypeLike | None, device: DevicesLike | None
) -> Array:
    if np.ndim(n) or np.result_type(getattr(n, "dtype", type(n))).kind not in "iu":
        raise ValueError("n should be an integer")
    n = int(n)

    def values(i: Value, step: Any) -> Any:
        cycles = i if is_halved else _core.where(i < (n + 1) // 2, i, i - n)
        return cycles * step if dtype is None else (cycles * step).astype(dtype)

    result: Array = from_positions(values, [n // 2 + 1 if is_halved else n], device, 1.0 / (n * d))
    return result


@maker
def fftfreq(
    n: int, d: Any = 1.0, device: DevicesLike | None = None, *, dtype: DTypeLike | None = None
) -> Array:
    """Make the frequencies of the terms that `fft` gives.

    n: The length of the signal.
    d: The spacing of its samples.
    returns: A vector, in cycles for each unit of `d`.

    >>> gs.fft.fftfreq(4).tolist()
    [0.0, 0.25, -0.5, -0.25]
    """
    return _frequencies(n, d, False, dtype, device)


@maker
def rfftfreq(
    n: int, d: Any = 1.0, device: DevicesLike | None = None, *, dtype: DTypeLike | None = None
) -> Array:
    """Make the frequencies of the terms that `rfft` gives.

    n: The length of the signal.
    d: The spacing of its samples.
    returns: A vector, in cycles for each unit of `d`.

    >>> gs.fft.rfftfreq(4).tolist()
    [0.0, 0.25, 0.5]
    """
    return _frequencies(n, d, True, dtype, device)
