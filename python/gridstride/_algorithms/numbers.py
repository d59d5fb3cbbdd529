"""Small formulas on numbers that several algorithms need."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .. import _core
from .._array.primitives import converted
from .._array.value import Value
from .._runtime.types import DType


def without_nan(x: Value, replacement: float) -> Value:
    if x.dtype.kind not in "fc":
        return x
    return _core.where(_core.isnan(x), x.dtype.type(replacement), x)


def fill_gaps(x: Value, mask: Value | None, value: object) -> Value:
    """Return `x` with a value, cast to its dtype, wherever the mask is true."""
    return x if mask is None else _core.where(mask, np.asarray(value).astype(x.dtype), x)


def either_mask(first: Value | None, second: Value | None) -> Value | None:
    if first is None or second is None:
        return second if first is None else first
    return _core.logical_or(first, second)


def extreme_of(dtype: DType, is_greatest: bool) -> Any:
    """Return the greatest or the least value of a dtype."""
    if dtype.kind in "iu":
        return int(np.iinfo(dtype).max if is_greatest else np.iinfo(dtype).min)
    if dtype.kind == "b":
        return is_greatest
    infinity = math.inf if is_greatest else -math.inf
    return complex(infinity, infinity) if dtype.kind == "c" else infinity


def complex_from(real: Value, imag: Value) -> Value:
    result = converted(real, np.result_type(real.dtype, np.complex64))
    if isinstance(result, np.generic):
        return result.dtype.type(complex(real, imag))
    result = result[...]  # which is not a scalar, and so can be written
    result.imag[...] = imag
    return result


def by_parts(formula: Callable[[Value], Value], x: Value) -> Value:
    """Apply a formula to a real number, or to each part of a complex one."""
    return complex_from(formula(x.real), formula(x.imag)) if x.dtype.kind == "c" else formula(x)
