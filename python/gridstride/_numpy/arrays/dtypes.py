"""Questions about dtypes and devices, and NumPy's settings for floating-point errors."""

from typing import Any

import numpy as np

from ... import _core
from ..._runtime.device import Device, DevicesLike, one_or_several
from ..._runtime.devices import default_device, device_indices, devices
from ..._runtime.help import documented

__all__ = ["can_cast", "errstate", "finfo", "iinfo", "isdtype", "result_type", "seterr"]


# The standard has no float16.
_DTYPES = (
    "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float32 float64 complex64 complex128"
)


def _dtype_of(x: Any) -> Any:
    return x.dtype if isinstance(x, np.ndarray | _core.Value) else x


@documented
def can_cast(from_: Any, to: Any, /, casting: Any = "safe") -> bool:
    """Test whether one dtype can be cast to another.

    from_: A dtype, or an array that has one.
    to: The dtype to cast to.
    returns: A bool.

    >>> gs.can_cast(gs.int8, gs.float32)
    True
    """
    return np.can_cast(_dtype_of(from_), to, casting)


@documented
def result_type(*arrays_and_dtypes: Any) -> np.dtype[Any]:
    """Find the dtype that arithmetic on some operands gives.

    arrays_and_dtypes: Arrays, dtypes and Python's numbers.
    returns: A dtype.

    >>> gs.result_type(gs.int8, gs.uint8, 1)
    dtype('int16')
    """
    return np.result_type(*map(_dtype_of, arrays_and_dtypes))


@documented
def isdtype(dtype: Any, kind: Any) -> bool:
    """Test whether a dtype is of a kind.

    dtype: The dtype to test.
    kind: A dtype, a name such as "integral" or "real floating", or a tuple of those.
    returns: A bool.

    >>> gs.isdtype(gs.float32, "real floating")
    True
    """
    return np.isdtype(dtype, kind)


class _FloatLimits:
    """NumPy's limits, as the Python floats that the array API asks for. They promote nothing."""

    def __init__(self, limits: "np.finfo[Any]") -> None:
        self._limits = limits

    def __getattr__(self, name: str) -> Any:
        value = getattr(self.__dict__["_limits"], name)
        return float(value) if isinstance(value, np.floating) else value

    def __repr__(self) -> str:
        return repr(self._limits)


@documented
def finfo(type: Any, /) -> Any:
    """Describe the limits of a floating-point dtype.

    type: A dtype, or an array that has one.
    returns: An object with `eps`, `max`, `min` and the rest of NumPy's attributes.
    differs: The limits are Python's floats, as the array API asks.

    >>> gs.finfo(gs.float16).max
    65504.0
    """
    return _FloatLimits(np.finfo(_dtype_of(type)))


@documented
def iinfo(type: Any, /) -> Any:
    """Describe the limits of an integer dtype.

    type: A dtype, or an array that has one.
    returns: An object with `bits`, `max` and `min`.

    >>> gs.iinfo(gs.int8).min
    -128
    """
    return np.iinfo(_dtype_of(type))


class Inspection:
    """The devices, dtypes and abilities of this namespace. Every device has every dtype."""

    def capabilities(self) -> dict[str, Any]:
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": 64}

    def default_device(self) -> Device | tuple[Device, ...]:
        return one_or_several(device_indices(default_device()))

    def devices(self) -> list[Device | tuple[Device, ...]]:
        return list(dict.fromkeys([Device("cpu"), *devices(), self.default_device()]))

    def default_dtypes(self, *, device: DevicesLike | None = None) -> dict[str, Any]:
        kinds = {
            "real floating": float,
            "complex floating": complex,
            "integral": int,
            "indexing": int,
        }
        return {kind: np.dtype(dtype) for kind, dtype in kinds.items()}

    def dtypes(self, *, device: DevicesLike | None = None, kind: Any = None) -> dict[str, Any]:
        found = {name: np.dtype(name) for name in _DTYPES.split()}
        return {name: d for name, d in found.items() if kind is None or np.isdtype(d, kind)}


def _check_modes(modes: list[Any]) -> None:
    for mode in modes:
        if mode in ("raise", "call"):
            raise ValueError(
                f"Arrays do not report floating-point errors, so the mode {mode!r} would do "
                "nothing: test results with gs.isfinite, or use NumPy's own for ndarrays"
            )


@documented
def errstate(**settings: Any) -> np.errstate:
    """Set how NumPy treats floating-point errors, for a `with` block.

    settings: As for `np.errstate`.
    returns: NumPy's context manager.
    differs: It refuses "raise" and "call", as Arrays report no such errors.

    >>> with gs.errstate(divide="ignore"):
    ...     np.ones(1) / 0
    array([inf])
    """
    _check_modes([mode for kind, mode in settings.items() if kind != "call"])
    return np.errstate(**settings)


@documented
def seterr(
    all: Any = None, divide: Any = None, over: Any = None, under: Any = None, invalid: Any = None
) -> Any:
    """Set how NumPy treats floating-point errors.

    all, divide, over, under, invalid: The mode for that kind of error, as for `np.seterr`.
    returns: A dict of the modes as they were.
    differs: It refuses "raise" and "call", as Arrays report no such errors.

    >>> old = gs.seterr(under="ignore")
    >>> gs.seterr(**old)["under"]
    'ignore'
    """
    _check_modes([all, divide, over, under, invalid])
    return np.seterr(all, divide, over, under, invalid)
