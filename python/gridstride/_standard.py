"""What the array API standard asks of a namespace beside the functions that compute."""

from typing import Any

import numpy as np

from . import _core, _devices
from ._device import Device, DevicesLike, one_or_several

__all__ = ["can_cast", "finfo", "iinfo", "isdtype", "result_type"]

# The standard has no float16.
_DTYPES = (
    "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float32 float64 complex64 complex128"
)


def _dtype_of(x: Any) -> Any:
    return x.dtype if isinstance(x, np.ndarray | _core._Value) else x


def can_cast(from_: Any, to: Any, /, casting: Any = "safe") -> bool:
    """Whether a dtype, or that of an array, can be cast to another by a rule.

    >>> gs.can_cast(gs.int8, gs.float32)
    True
    """
    return np.can_cast(_dtype_of(from_), to, casting)


def result_type(*arrays_and_dtypes: Any) -> np.dtype[Any]:
    """The dtype that arithmetic on arrays, dtypes and Python's numbers gives.

    >>> gs.result_type(gs.int8, gs.uint8, 1)
    dtype('int16')
    """
    return np.result_type(*map(_dtype_of, arrays_and_dtypes))


def isdtype(dtype: Any, kind: Any) -> bool:
    """Whether a dtype is another, is of a kind such as "integral", or is any of a tuple of those.

    >>> gs.isdtype(gs.float32, "real floating")
    True
    """
    return np.isdtype(dtype, kind)


class _FloatLimits:
    """NumPy's, but as Python's floats, which the standard asks for and which promote nothing."""

    def __init__(self, limits: "np.finfo[Any]") -> None:
        self._limits = limits

    def __getattr__(self, name: str) -> Any:
        value = getattr(self.__dict__["_limits"], name)
        return float(value) if isinstance(value, np.floating) else value

    def __repr__(self) -> str:
        return repr(self._limits)


def finfo(type: Any, /) -> Any:
    """The limits of an inexact dtype, or of an array's.

    >>> gs.finfo(gs.float16).max
    65504.0
    """
    return _FloatLimits(np.finfo(_dtype_of(type)))


def iinfo(type: Any, /) -> Any:
    """The limits of an integer dtype, or of an array's.

    >>> gs.iinfo(gs.int8).min
    -128
    """
    return np.iinfo(_dtype_of(type))


class Inspection:
    """The devices, dtypes and abilities of this namespace. Every device has every dtype."""

    def capabilities(self) -> dict[str, Any]:
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": 64}

    def default_device(self) -> Device | tuple[Device, ...]:
        return one_or_several(_devices.indices(_devices.default_device()))

    def devices(self) -> list[Device | tuple[Device, ...]]:
        return list(dict.fromkeys([Device("cpu"), *_devices.devices(), self.default_device()]))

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
