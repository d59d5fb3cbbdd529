"""Random Arrays, which are the same on any number of devices.

An element comes from Philox4x32-10. The key is made from the seed, and the counter is the number
of the call and the element's position in C order. Neighbours that need less than 128 bits share a
counter: the two float64 or four float32 from a position that is a multiple of that.

>>> gs.random.default_rng(7).random((2, 3)).shape
(2, 3)
"""

import operator
import threading
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from . import _core
from ._array.array import Array
from ._array.layout import as_shape
from ._inputs.operands import as_operand
from ._numpy.ranges import from_positions
from ._runtime.device import DevicesLike, device_at
from ._runtime.devices import device_indices, devices_or_default
from ._runtime.help import documented
from ._runtime.types import Shape

__all__ = ["Generator", "default_rng"]

_PICKLE_FORMAT = 1
_lock = threading.Lock()  # for the generators' counts of calls
_Source: TypeAlias = Callable[[Any], Any]  # gives the 128 bits for each of some counters


def _op(name: str, *operands: Any) -> Any:
    return _core.INTERNAL_OPS[name](*operands)


def _bits(source: _Source, position: Any, count: int) -> Any:
    """Return so many bits for each position: half of those of its pair, if that is enough."""
    if count == 128:
        return source(position)
    return _op("half", _bits(source, _op("pair_of", position), 2 * count), position)


def _uniform(source: _Source, position: Any, dtype: np.dtype[Any]) -> Any:
    return _op("unit", _bits(source, position, 8 * dtype.itemsize))


def _normal(source: _Source, position: Any, dtype: np.dtype[Any]) -> Any:
    pair = _op("normals", _bits(source, _op("pair_of", position), 16 * dtype.itemsize))
    return _core.where(position & 1, pair.imag, pair.real)


def _float(dtype: DTypeLike) -> np.dtype[Any]:
    if np.dtype(dtype) not in (np.float32, np.float64):
        raise TypeError(f"the dtype must be float32 or float64, not {np.dtype(dtype)}")
    return np.dtype(dtype)


def _require(holds: Any, message: str) -> None:
    if not np.all(holds):
        raise ValueError(message)


def _real(x: Any) -> Any:
    """Read a parameter of a distribution."""
    x = as_operand(x)
    if x.dtype.kind == "c":
        raise TypeError("the parameters of a distribution must be real")
    return x.astype(float)[()]


def _on_host(seed: Any) -> Any:
    if isinstance(seed, list | tuple):
        return list(map(_on_host, seed))
    return np.asarray(seed).tolist() if isinstance(seed, _core.Value) else seed


class Generator:
    """A stream of random Arrays. Make one with `default_rng`."""

    def __init__(self, seed: Any = None, *, device: DevicesLike | None = None) -> None:
        is_sequence = isinstance(seed, np.random.SeedSequence)
        seeds = seed if is_sequence else np.random.SeedSequence(_on_host(seed))
        self._key, self._calls = int(seeds.generate_state(1, np.uint64)[0]), 0
        self._devices = None if device is None else device_indices(device)

    def __getstate__(self) -> tuple[Any, ...]:
        return _PICKLE_FORMAT, self._key, self._calls, self._devices

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        if state[0] != _PICKLE_FORMAT:
            raise ValueError("this Generator was pickled by a later gridstride: upgrade")
        _, self._key, self._calls, devices = state
        self._devices = devices and devices_or_default(devices)

    def _draw(self, formula: Callable[..., Any], size: Shape | None, *parameters: Any) -> Array:
        """Compute `formula(source, positions, *parameters)` with the bits of the next call."""
        shape = np.broadcast_shapes(*map(np.shape, parameters))
        if size is not None and np.broadcast_shapes(shape, as_shape(size)) != as_shape(size):
            raise ValueError(f"parameters of shape {shape} do not broadcast to the size {size}")
        with _lock:
            call, self._calls = self._calls, self._calls + 1

        def source(counter: Any) -> Any:
            return _op("philox", counter.astype(np.uint64), call, self._key)

        result: Array = from_positions(
            lambda *operands: formula(source, *operands),
            shape if size is None else as_shape(size),
            self._devices and [device_at(index) for index in self._devices],
            *parameters,
        )
        return result if size is None or result.ndim else result[...]

    def _standard(self, kind: Any, size: Shape | None, dtype: DTypeLike, out: Any) -> Any:
        if out is not None and (out.dtype != dtype or as_shape(size or out.shape) != out.shape):
            raise ValueError(f"out is {out.dtype} of shape {out.shape}, unlike dtype and size")
        result = self._draw(lambda *x: kind(*x, _float(dtype)), size if out is None else out.shape)
        return result if out is None else _core.copy(result, out)

    @documented
    def random(self, size: Shape | None = None, dtype: DTypeLike = float, out: Any = None) -> Any:
        """Draw floats evenly from 0 up to but not including 1.

        size: The shape of the result. By default it is a scalar.
        dtype: float32 or float64.
        out: An array to fill, of that dtype.
        returns: An Array.
        differs: The stream is not NumPy's, so the same seed gives other numbers.

        >>> bool(gs.random.default_rng(0).random(100).max() < 1)
        True
        """
        return self._standard(_uniform, size, dtype, out)

    @documented
    def standard_normal(
        self, size: Shape | None = None, dtype: DTypeLike = float, out: Any = None
    ) -> Any:
        """Draw from the normal distribution with mean 0 and deviation 1.

        size: The shape of the result. By default it is a scalar.
        dtype: float32 or float64.
        out: An array to fill, of that dtype.
        returns: An Array.
        differs: The stream is not NumPy's, so the same seed gives other numbers.

        >>> round(float(gs.random.default_rng(0).standard_normal(10_000).std()), 1)
        1.0
        """
        return self._standard(_normal, size, dtype, out)

    @documented
    def uniform(self, low: Any = 0.0, high: Any = 1.0, size: Shape | None = None) -> Array:
        """Draw floats evenly from an interval.

        low, high: The ends of the interval.
        returns: A float64 Array.
        differs: The stream is not NumPy's, so the same seed gives other numbers.

        >>> round(float(gs.random.default_rng(0).uniform(2, 4, 10_000).mean()), 1)
        3.0
        """
        low = _real(low)
        width = _core.subtract(_real(high), low)
        if not np.all(np.isfinite(width)):
            raise OverflowError("high - low exceeds the range of float64")
        _require(width >= 0, "high - low < 0")
        return self._draw(
            lambda s, i, a, b: a + b * _uniform(s, i, _float(float)), size, low, width
        )

    @documented
    def normal(self, loc: Any = 0.0, scale: Any = 1.0, size: Shape | None = None) -> Array:
        """Draw from a normal distribution.

        loc: The mean.
        scale: The standard deviation.
        returns: A float64 Array.
        differs: The stream is not NumPy's, so the same seed gives other numbers.

        >>> round(float(gs.random.default_rng(0).normal(5, 2, 10_000).mean()))
        5
        """
        loc, scale = _real(loc), _real(scale)
        _require(~(scale < 0), "scale < 0")
        return self._draw(lambda s, i, a, b: a + b * _normal(s, i, _float(float)), size, loc, scale)

    @documented
    def exponential(self, scale: Any = 1.0, size: Shape | None = None) -> Array:
        """Draw from an exponential distribution.

        scale: The mean.
        returns: A float64 Array.
        differs: The stream is not NumPy's, so the same seed gives other numbers.

        >>> round(float(gs.random.default_rng(0).exponential(3, 10_000).mean()))
        3
        """
        scale = _real(scale)
        _require(~(scale < 0), "scale < 0")
        return self._draw(
            lambda s, i, b: b * -_core.log1p(-_uniform(s, i, _float(float))), size, scale
        )

    @documented
    def integers(
        self,
        low: Any,
        high: Any = None,
        size: Shape | None = None,
        dtype: DTypeLike = np.int64,
        endpoint: bool = False,
    ) -> Array:
        """Draw integers evenly from an interval.

        low, high: The least integer, and the limit. One alone is the limit, from 0.
        dtype: An integer dtype, or bool.
        endpoint: Whether `high` itself can be drawn.
        returns: An Array.
        differs: The stream is not NumPy's, so the same seed gives other numbers.

        >>> int(gs.random.default_rng(0).integers(1, 6, 1000, endpoint=True).max())
        6
        """
        dtype = np.dtype(dtype)
        if dtype.kind not in "biu":
            raise TypeError(f"the dtype must be an integer or bool, not {dtype}")
        low, high = map(_whole, (0, low) if high is None else (low, high))
        least, most = (
            (0, 1) if dtype.kind == "b" else (np.iinfo(dtype.name).min, np.iinfo(dtype.name).max)
        )
        _require(low >= least, f"low is out of bounds for {dtype}")
        _require(high <= most + (not endpoint), f"high is out of bounds for {dtype}")
        if size is None or 0 not in as_shape(size):
            _require(low <= high if endpoint else low < high, "low >= high")

        def draw(source: _Source, position: Any, low: Any, high: Any) -> Any:
            count = _core.add(_core.subtract(high, low), endpoint)
            return (_op("below", source(position), count) + low).astype(dtype)

        wrapped = (
            np.uint64(x % 2**64) if isinstance(x, int) else x.astype("u8") for x in (low, high)
        )
        return self._draw(draw, size, *wrapped)


def _whole(x: Any) -> Any:
    if np.ndim(x) or isinstance(x, _core.Value):
        x = as_operand(x)
        return x if x.dtype.kind in "iu" else x.astype(np.int64)
    return int(x) if isinstance(x, float | np.floating | np.bool) else operator.index(x)


@documented
def default_rng(seed: Any = None, *, device: DevicesLike | None = None) -> Generator:
    """Make a generator of random Arrays.

    seed: Anything that NumPy takes as a seed. By default it is unpredictable.
    device: Where the Arrays are made. The numbers do not depend on it.
    returns: A Generator.
    differs: The stream is not NumPy's, so the same seed gives other numbers.

    >>> a, b = (gs.random.default_rng(7, device=d).random(5) for d in ("cpu", ["cpu", "cpu"]))
    >>> gs.array_equal(a, b)
    True
    """
    return (
        seed if isinstance(seed, Generator) and device is None else Generator(seed, device=device)
    )
