"""Arrays whose elements follow from their positions. In a fused function they take no memory."""

import math
import operator
import typing
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ... import _core
from ..._array.array import Array
from ..._array.layout import move_axes
from ..._array.primitives import iota
from ..._fuse.function import maker
from ..._fuse.tracing import run_fused
from ..._fuse.wrapper import check_units
from ..._inputs.metadata import SAME_UNIT
from ..._inputs.operands import in_memory
from ..._runtime.device import DevicesLike
from ..._runtime.devices import device_indices

__all__ = ["arange", "eye", "geomspace", "identity", "linspace", "logspace", "tri"]

AS_NDARRAY: Any = object()  # in place of a device, for a placeholder that stands for an ndarray


def from_positions(
    formula: Callable[..., Any], shape: Any, device: DevicesLike | None, *operands: Any
) -> Any:
    """Compute `formula(positions, *operands)`, where the positions count up in C order."""
    if min(shape, default=0) < 0:
        raise ValueError("negative dimensions are not allowed")
    devices = None if device is AS_NDARRAY else device_indices(device)

    def make(*values: Any) -> Any:
        return formula(_core.iota(shape, devices), *values)

    return make(*operands) if _core.is_tracing() else run_fused(make, *operands)


def _number(x: Any) -> Any:
    return np.asarray(x).reshape(())[()] if isinstance(x, _core.Value | np.ndarray) else x


@maker
def arange(
    start: Any = 0,
    stop: Any = None,
    step: Any = None,
    dtype: DTypeLike | None = None,
    *,
    device: DevicesLike | None = None,
) -> Array:
    """Make evenly spaced numbers, with a given step.

    start, stop: The first number, and the limit that is not reached. One alone is the limit.
    step: The difference between neighbours. By default 1.
    returns: A vector.

    >>> gs.gather(gs.arange(1, 8, 3))
    array([1, 4, 7])
    """
    start, stop = (0, start) if stop is None else (start, stop)
    start, stop, step = map(_number, (start, stop, 1 if step is None else step))
    if dtype is None:
        dtype = np.result_type(np.int64, *(np.asarray(x).dtype for x in (start, stop, step)))
    exact = [x.item() if isinstance(x, np.generic) else x for x in (start, stop, step)]
    steps = (exact[1] - exact[0]) / exact[2]
    if not abs(steps) < 2**63:
        raise ValueError(f"arange() cannot take {steps} steps")
    is_underflow = not steps and exact[1] != exact[0] and math.copysign(1, steps) > 0
    length = max(math.ceil(steps), is_underflow, 0)
    if np.dtype(dtype) == bool and length > 2:
        raise TypeError("arange() of bools has at most two elements")
    # As in NumPy, the step is what is left of it after the first two elements are rounded.
    first = np.array([exact[0], exact[0] + exact[2]][:length], dtype)
    wide = {"e": "f4", "?": "i1"}.get(first.dtype.char, first.dtype)
    origin, second = np.resize(first, 2).astype(wide)
    with np.errstate(all="ignore"):
        rise = second - origin

    def values(i: Any) -> Any:
        if origin == 0 and rise == 1 and first.dtype.kind in "iu":
            return i.astype(dtype)
        ramp = _core.add(origin, i.astype(wide) * rise)
        if first.dtype.kind == "f":
            ramp = _core.where(i < 2, _core.where(i < 1, origin, second), ramp)
        return ramp.astype(dtype)

    result: Array = from_positions(values, [length], device)
    return result


@maker
def linspace(
    start: Any,
    stop: Any,
    num: int = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: DTypeLike | None = None,
    axis: int = 0,
    *,
    device: DevicesLike | None = None,
) -> Any:
    """Make a given number of evenly spaced numbers.

    start, stop: The first and the last number. They may be arrays.
    num: How many numbers to make.
    endpoint: Whether `stop` is one of them.
    retstep: Whether to return their spacing too.
    axis: The axis that they lie along, if the ends are arrays.
    returns: An Array; or if `retstep`, an Array and the spacing.

    >>> gs.gather(gs.linspace(0, 1, 3))
    array([0. , 0.5, 1. ])
    """
    if operator.index(num) < 0:
        raise ValueError(f"Number of samples, {num}, must be non-negative.")
    check_units("linspace", SAME_UNIT, [start, stop])
    ends = [x if type(x) in (int, float, complex) else in_memory(x) for x in (start, stop)]
    inexact = np.result_type(*(getattr(x, "dtype", x) for x in ends), 1.0)
    start, stop = (
        x.astype(inexact) if hasattr(x, "astype") else np.array(x, inexact) for x in ends
    )
    if device is None:
        device = next((x.devices[0] for x in ends if isinstance(x, Array)), None)
    with np.errstate(all="ignore"):
        span, parts = stop - start, num - bool(endpoint)
        step = span / parts if parts > 0 else math.nan

    def values(i: Any, start: Any, stop: Any, span: Any, step: Any) -> Any:
        y = i.astype(inexact)
        if parts <= 0:
            y = y * span
        elif isinstance(step, _core.Value):
            y = _core.where(_core.all(step), y * step, y / parts * span)
        else:
            y = y * step if step.all() else y / parts * span  # the step may have underflowed
        y = _core.where(i == parts, stop, y + start) if endpoint and num > 1 else y + start
        y = _core.floor(y) if dtype is not None and np.dtype(dtype).kind in "iu" else y
        return y if dtype is None else y.astype(dtype)

    result = from_positions(
        values, [num, *[1] * span.ndim], device, start[()], stop[()], span, step
    )
    result = move_axes(result, [0], [axis])
    return (result, step) if retstep else result


@maker
def logspace(
    start: Any,
    stop: Any,
    num: int = 50,
    endpoint: bool = True,
    base: Any = 10.0,
    dtype: DTypeLike | None = None,
    axis: int = 0,
    *,
    device: DevicesLike | None = None,
) -> Array:
    """Make powers whose exponents are evenly spaced.

    start, stop: The first and the last exponent. They may be arrays.
    num: How many powers to make.
    endpoint: Whether `stop` is one of the exponents.
    base: The number to raise to them. It may be an array.
    axis: The axis that the powers lie along, if any of those is an array.
    returns: An Array.

    >>> gs.logspace(0, 2, 3, base=2).tolist()
    [1.0, 2.0, 4.0]
    """
    exponents = linspace(start, stop, num, endpoint, device=device)
    new_axes = max(np.ndim(base) - exponents.ndim + 1, 0)
    powers = _core.power(base, exponents[(slice(None), *[None] * new_axes)])
    result: Any = move_axes(powers if dtype is None else powers.astype(dtype), [0], [axis])
    return typing.cast(Array, result)


@maker
def geomspace(
    start: Any,
    stop: Any,
    num: int = 50,
    endpoint: bool = True,
    dtype: DTypeLike | None = None,
    axis: int = 0,
    *,
    device: DevicesLike | None = None,
) -> Array:
    """Make numbers of which each is the same multiple of the one before.

    start, stop: The first and the last number. They may be arrays.
    num: How many numbers to make.
    endpoint: Whether `stop` is one of them.
    axis: The axis that they lie along, if the ends are arrays.
    returns: An Array.

    >>> gs.geomspace(1, 100, 3).round(9).tolist()
    [1.0, 10.0, 100.0]
    """
    start, stop = map(in_memory, (start, stop))
    if not (start.all() and stop.all()):
        raise ValueError("Geometric sequence cannot include zero")
    inexact = np.result_type(start.dtype, stop.dtype, 1.0, np.dtype(dtype))
    sign = np.sign(start.astype(inexact))
    start, stop = start / sign, stop / sign
    with np.errstate(all="ignore"):
        result = logspace(np.log10(start), np.log10(stop), num, endpoint, device=device)
    result[:1] = start  # which the logarithm has rounded
    if num > 1 and endpoint:
        result[-1] = stop
    result = (result * sign).astype(inexact if dtype is None else dtype)
    return typing.cast(Array, move_axes(result, [0], [axis]))


@maker
def tri(
    N: int,
    M: int | None = None,
    k: int = 0,
    dtype: DTypeLike = float,
    *,
    device: DevicesLike | None = None,
) -> Array:
    """Make a matrix with ones on and below a diagonal, and zeros above it.

    N, M: The number of rows and of columns. By default the matrix is square.
    k: How far the diagonal lies above the main one.
    dtype: The dtype of the elements.
    returns: A matrix.

    >>> gs.tri(2, dtype=int).tolist()
    [[1, 0], [1, 1]]
    """
    columns = max(N if M is None else M, 0)

    def values(rows: Any) -> Any:
        return (rows + k >= iota([columns])).astype(dtype)

    result: Array = from_positions(values, [max(N, 0), 1], device)
    return result


@maker
def eye(
    N: int,
    M: int | None = None,
    k: int = 0,
    dtype: DTypeLike | None = None,
    order: str = "C",
    *,
    device: DevicesLike | None = None,
) -> Array:
    """Make a matrix with ones on a diagonal, and zeros elsewhere.

    N, M: The number of rows and of columns. By default the matrix is square.
    k: How far the diagonal lies above the main one.
    dtype: The dtype of the elements. By default float64.
    order: The order of the axes in memory: 'C' or 'F'.
    returns: A matrix.

    >>> gs.gather(gs.eye(2, 3, k=1))
    array([[0., 1., 0.],
           [0., 0., 1.]])
    """
    columns = N if M is None else M
    k = max(-N, min(operator.index(k), columns))

    def values(rows: Any) -> Any:
        return (rows + k == iota([columns])).astype(np.dtype(dtype))

    result: Array = from_positions(values, [N, 1], device)
    return result.astype(result.dtype, order, copy=False)


@maker
def identity(n: int, dtype: DTypeLike | None = None, *, device: DevicesLike | None = None) -> Array:
    """Make an identity matrix.

    n: The number of rows and of columns.
    dtype: The dtype of the elements. By default float64.
    returns: A matrix.

    >>> gs.gather(gs.identity(1))
    array([[1.]])
    """
    return eye(n, dtype=dtype, device=device)
