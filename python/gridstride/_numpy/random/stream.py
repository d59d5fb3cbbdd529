"""Stream: a generator's state, and the way from a formula to an Array."""

import os
import threading
import weakref
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
from numpy.typing import DTypeLike

from ... import _core
from ..._array.array import Array
from ..._array.layout import as_shape
from ..._inputs.operands import as_operand
from ..._runtime.device import DevicesLike, device_at
from ..._runtime.devices import device_indices, devices_or_default
from ..._runtime.help import F, documented
from ..._runtime.types import Shape
from ..arrays.ranges import from_positions
from .draws import Draws

_PICKLE_FORMAT = 1


def method(source: F) -> F:
    """Publish a method of Generator or RandomState."""
    owner = "RandomState" if source.__qualname__.startswith("RandomState.") else "Generator"
    source.__module__, source.__qualname__ = "gridstride.random", f"{owner}.{source.__name__}"
    return documented(source, "The stream is not NumPy's, so the same seed gives other numbers.")


def require(holds: Any, message: str) -> None:
    if not (holds if type(holds) in (bool, np.bool) else np.all(holds)):
        raise ValueError(message)


def real(x: Any) -> Any:
    """Read a parameter of a distribution."""
    if type(x) in (int, float):
        return np.float64(x)
    x = as_operand(x)
    if x.dtype.kind == "c":
        raise TypeError("the parameters of a distribution must be real")
    return x.astype(float)[()]


def not_negative(x: Any, name: str) -> Any:
    """As in NumPy, this and `positive` let a NaN through."""
    x = real(x)
    require(~(x < 0), f"{name} < 0")
    return x


def positive(x: Any, name: str) -> Any:
    x = real(x)
    require(~(x <= 0), f"{name} <= 0")
    return x


def _on_host(seed: Any) -> Any:
    if isinstance(seed, list | tuple):
        return list(map(_on_host, seed))
    return np.asarray(seed).tolist() if isinstance(seed, _core.Value) else seed


def _key_from(seed: Any) -> int:
    if isinstance(seed, np.random.Generator):
        seed = seed.bit_generator
    if isinstance(seed, np.random.BitGenerator):
        return int(seed.random_raw())
    if not isinstance(seed, np.random.SeedSequence):
        seed = np.random.SeedSequence(_on_host(seed))
    return int(seed.generate_state(1, np.uint64)[0])


class Stream:
    """A key, and the number of calls so far."""

    _lock = threading.Lock()
    # In a forked process each of these gets another key, so that it does not repeat its parent.
    _renewed_by_fork: ClassVar[weakref.WeakSet["Stream"]] = weakref.WeakSet()
    _forks = 0
    _takes_reversed_bounds = False  # in `uniform`

    def __init__(self, seed: Any = None, *, device: DevicesLike | None = None) -> None:
        self._start(seed)
        self._devices = None if device is None else device_indices(device)
        if seed is None:
            self._renewed_by_fork.add(self)

    def _start(self, seed: Any) -> None:
        self._key, self._calls = _key_from(seed), 0

    def __getstate__(self) -> tuple[Any, ...]:
        return _PICKLE_FORMAT, self._key, self._calls, self._devices

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        if state[0] != _PICKLE_FORMAT:
            raise ValueError("this Generator was pickled by a later gridstride: upgrade")
        _, self._key, self._calls, devices = state
        self._devices = devices and devices_or_default(devices)

    def _next_call(self) -> int:
        with Stream._lock:
            self._calls += 1
            return self._calls - 1

    @property
    def _device(self) -> DevicesLike | None:
        return self._devices and [device_at(index) for index in self._devices]

    def _draw(self, formula: Callable[..., Any], size: Shape | None, *parameters: Any) -> Array:
        """Compute `formula(draws, *parameters)` with the bits of the next call."""
        shapes = [x.shape for x in parameters if x.ndim]
        shape = np.broadcast_shapes(*shapes) if shapes else ()
        wanted = shape if size is None else as_shape(size)
        if shape and np.broadcast_shapes(shape, wanted) != wanted:
            raise ValueError(f"parameters of shape {shape} do not broadcast to the size {size}")
        call = self._next_call()

        def at_positions(positions: Any, *values: Any) -> Any:
            return formula(Draws(self._key, call, positions), *values)

        with np.errstate(all="ignore"):  # NumPy computes on parameters that are numbers
            result: Array = from_positions(at_positions, wanted, self._device, *parameters)
        return result if size is None or result.ndim else result[...]

    def _draw_floats(
        self,
        formula: Callable[..., Any],
        size: Shape | None,
        dtype: DTypeLike,
        out: Any,
        *parameters: Any,
    ) -> Any:
        """As `_draw`, for a method with `dtype` and `out`. The formula gets the dtype second."""
        if np.dtype(dtype) not in (np.float32, np.float64):
            raise TypeError(f"the dtype must be float32 or float64, not {np.dtype(dtype)}")
        has_other_size = out is not None and size is not None and as_shape(size) != out.shape
        if out is not None and (out.dtype != dtype or has_other_size):
            raise ValueError(f"out is {out.dtype} of shape {out.shape}, unlike dtype and size")
        size = size if out is None else out.shape
        result = self._draw(lambda draws, *x: formula(draws, dtype, *x), size, *parameters)
        return result if out is None else _core.copy(result, out)


def _count_fork() -> None:
    Stream._forks += 1


def _renew_keys() -> None:
    Stream._lock = threading.Lock()  # which another thread may have held
    for stream in Stream._renewed_by_fork:
        stream._start([stream._key, stream._calls, Stream._forks, 0])


os.register_at_fork(before=_count_fork, after_in_child=_renew_keys)
