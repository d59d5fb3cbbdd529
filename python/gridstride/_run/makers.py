"""Stand-ins for NumPy's functions that make arrays, which no protocol brings to a proxy.

They make a large array in the engine, where it may never need any memory. Each runs as one
statement, and an error leaves the call to NumPy.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from .. import _core
from .._array.allocation import new_like
from .._array.layout import as_shape
from .._array.primitives import NUMBERS, filled, iota, iota_along
from .._array.value import Value
from .._numpy.arrays import ranges, rearranging
from .._numpy.maths import products

# NumPy's zeros take no memory until they are written. A script that asks for more than this often
# uses only a part, and may count on that.
MAX_ZEROS_BYTES = 1 << 30


def _check_large(size: float) -> None:
    if not size >= max(_core.min_size(), 1):
        raise NotImplementedError("NumPy makes small arrays")


def _check_numbers(*values: Any) -> None:
    if not all(type(x) in NUMBERS or isinstance(x, np.number | np.bool) for x in values):
        raise NotImplementedError("NumPy makes arrays from anything but numbers")


def empty(shape: Any, dtype: DTypeLike = float, order: str = "C") -> Value:
    lengths, dtype = as_shape(shape), np.dtype(dtype)
    _check_large(math.prod(lengths))
    if order not in ("C", "F") or not dtype.isbuiltin or not lengths:
        raise NotImplementedError("NumPy makes arrays of other orders and dtypes")
    np.empty(lengths, dtype)  # which touches no memory, but raises if there could never be enough
    return new_like(iota([1]), lengths, dtype, range(len(lengths))[:: -1 if order == "F" else 1])


def zeros(shape: Any, dtype: DTypeLike = float, order: str = "C") -> Value:
    result = empty(shape, dtype, order)
    if result.nbytes > MAX_ZEROS_BYTES:
        raise NotImplementedError("NumPy makes the largest arrays of zeros")
    return filled(result, 0)


def ones(shape: Any, dtype: DTypeLike = float, order: str = "C") -> Value:
    return filled(empty(shape, dtype, order), 1)


def full(shape: Any, fill_value: Any, dtype: DTypeLike | None = None, order: str = "C") -> Value:
    _check_numbers(fill_value)
    element = np.full((), fill_value, dtype)
    return filled(empty(shape, element.dtype, order), element[()])


def arange(*limits: Any, dtype: DTypeLike | None = None) -> Any:
    _check_numbers(*limits)
    start, stop, step = (0, *limits, 1) if len(limits) == 1 else (*limits, 1)[:3]
    if len(limits) > 3 or not step:
        raise NotImplementedError("NumPy has its own words for that")
    _check_large((float(stop) - float(start)) / float(step))
    return ranges.arange(start, stop, step, dtype, device=ranges.AS_NDARRAY)


def linspace(
    start: Any, stop: Any, num: int = 50, endpoint: bool = True, *, dtype: DTypeLike | None = None
) -> Any:
    _check_numbers(start, stop)
    _check_large(num)
    return ranges.linspace(start, stop, num, endpoint, dtype=dtype, device=ranges.AS_NDARRAY)


def indices(dimensions: Any, dtype: DTypeLike = int) -> Value:
    result = empty((len(dimensions), *dimensions), dtype)
    for axis, length in enumerate(dimensions):
        result[axis] = iota_along(length, len(dimensions) - 1 - axis)
    return result


def _in_engine(*vectors: Any) -> list[Any]:
    if not all(type(x) is np.ndarray or isinstance(x, Value) for x in vectors):
        raise NotImplementedError("NumPy pairs anything but arrays")
    _check_large(math.prod(x.size for x in vectors))
    return [
        x if isinstance(x, Value) else filled(new_like(iota([1]), x.shape, x.dtype), x)
        for x in vectors
    ]


def meshgrid(*vectors: Any, indexing: str = "xy") -> Any:
    return rearranging.meshgrid(*_in_engine(*vectors), indexing=indexing)


def outer(a: Any, b: Any) -> Any:
    return products.outer(*_in_engine(a, b))
