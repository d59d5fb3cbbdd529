"""Elementwise functions of masked values, by the rules of np.ma.

np.ma has three sets of those:

| Called as             | A Python number is | Is also masked              | Under the mask lies  |
|-----------------------|--------------------|-----------------------------|----------------------|
| `np.log(x)`, `x % 2`  | weak               | outside the domain          | the result           |
| `np.ma.log(x)`, `x/2` | int64 or float64   | there, and if not finite    | the first operand    |
| `x /= 2`              | int64 or float64   | outside the domain          | what was there       |

gridstride's own functions follow the second.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _core, _dispatch
from ._composite import compute, deliver
from ._masked import Masked, StandsForStore, data_of, masked_like, with_mask
from ._operands import as_maskable

_COMPARISONS = {"less", "less_equal", "greater", "greater_equal", "equal", "not_equal"}
_DIVISIONS = {"divide", "floor_divide", "remainder", "fmod"}
_IN_PLACE_BY_UFUNC = {"remainder", "bitwise_and", "bitwise_or", "bitwise_xor"}
_IN_PLACE_BY_UFUNC |= {"left_shift", "right_shift"}


def _cannot_divide(a: Any, b: Any) -> Any:
    """Where the divisor is zero, or so small that the quotient nearly overflows."""
    return _core.multiply(_core.abs(a), np.finfo(float).tiny) >= _core.abs(b)


def _beyond(limit: float) -> Callable[[Any], Any]:
    return lambda x: _core.greater(x, limit) | _core.less(x, -limit)


# For each function with a domain: what is outside it, and what NumPy's ufunc leaves there.
_DOMAINS: dict[str, tuple[Callable[..., Any], int]] = {
    "sqrt": (lambda x: _core.less(x, 0.0), 0),
    "arccosh": (lambda x: _core.less(x, 1.0), 1),
    "arctanh": (_beyond(1 - 1e-15), 0),
    "tan": (lambda x: _core.abs(_core.cos(x)) < 1e-35, 0),
    **dict.fromkeys(("log", "log2", "log10"), (lambda x: _core.less_equal(x, 0.0), 1)),
    **dict.fromkeys(("arcsin", "arccos"), (_beyond(1.0), 0)),
    **{name: (_cannot_divide, 1) for name in _DIVISIONS},
}


def _function(name: str) -> Any:
    return _core._steps.get(name) or getattr(_core, name)


def _strong(x: Any) -> Any:
    return np.asarray(x)[()] if type(x) in (int, float, complex) else x


def _data_for(name: str, operands: list[Any]) -> list[Any]:
    data = list(map(data_of, operands))
    if name == "power" and isinstance(operands[1], Masked):  # it may hide a negative exponent
        data[1] = operands[1].filled(1)
    return data


def _replace(result: Any, where: Any, other: Any) -> Any:
    """The result with other values in some places, which are cast to its dtype."""
    other = _core._copy(other.real if result.dtype.kind != "c" else other, dtype=result.dtype)
    return _core._where(where, other, result)


def as_ufunc(name: str, *operands: Any, dtype: Any = None) -> Any:
    data = _data_for(name, list(operands))
    result = _function(name)(*data, dtype=dtype)
    if name not in _DOMAINS:
        return masked_like(result, *operands)
    test, stand_in = _DOMAINS[name]
    is_outside = test(*data)
    if name not in _DIVISIONS and isinstance(operands[0], Masked):
        is_outside = is_outside | operands[0].mask
    return masked_like(_replace(result, is_outside, stand_in), *operands, also=is_outside)


def as_function(name: str, *operands: Any, dtype: Any = None, promotes: bool = True) -> Any:
    if not hasattr(np.ma, name):
        return as_ufunc(name, *operands, dtype=dtype)
    data = _data_for(name, list(map(_strong, operands) if promotes else operands))
    result = _function(name)(*data, dtype=dtype)
    is_invalid = None
    if name in _DOMAINS or (name == "power" and result.dtype.kind in "fc"):
        is_invalid = ~_core.isfinite(result)
    if name in _DOMAINS:
        is_invalid = is_invalid | _DOMAINS[name][0](*data)
    pair = masked_like(result, *operands, also=is_invalid)
    if not isinstance(pair, Masked) or not pair.has_mask or name in _COMPARISONS:
        return pair
    first = _strong(data[0])
    hidden = 0 if name in _DIVISIONS and not np.can_cast(first.dtype, result.dtype) else first
    pair.data = _replace(result, pair.mask, hidden)
    if name == "power" and is_invalid is not None:
        was_masked = Masked.of(masked_like(result, *operands)).mask
        pair.data = _replace(pair.data, is_invalid & ~was_masked, pair.fill_value)
    return pair


def _as_operator(name: str, *operands: Any) -> Any:
    # A store is no masked array. One of float32 is not widened, which would double its results.
    pairs = [x for x in operands if isinstance(x, Masked)]
    promotes = any(x.stores is None or x.dtype.kind in "biu" for x in pairs)
    pair = as_function(name, *operands, promotes=promotes)
    if name in ("equal", "not_equal") and isinstance(pair, Masked) and pair.has_mask:
        masks = (x.mask if isinstance(x, Masked) else False for x in operands)
        pair.data = _core._where(pair.mask, _function(name)(*masks), pair.data)
    return pair


def where(condition: Any, x: Any, y: Any, promotes: bool = True) -> Any:
    """It is masked where the condition is, and where the choice that is taken is."""
    holds = condition.filled(False) if isinstance(condition, Masked) else condition
    choices = [_strong(data_of(each)) if promotes else data_of(each) for each in (x, y)]
    masks = [each.mask if isinstance(each, Masked) else False for each in (x, y)]
    mask = _core._where(holds, *masks)
    mask = mask | condition.mask if isinstance(condition, Masked) else mask
    return with_mask(_core._where(holds, *choices), mask, condition, x, y)


def _run(rule: Callable[..., Any], name: str, *operands: Any) -> Any:
    if any(x is None or isinstance(x, str | bytes) for x in operands):
        return NotImplemented
    read = [x.read() if isinstance(x, StandsForStore) else x for x in operands]
    return compute(name, functools.partial(rule, name), list(map(as_maskable, read)), None, {})


def _in_place(name: str, x: Masked, other: Any) -> Masked:
    x.check_writeable()
    other = as_maskable(other)
    if name in _IN_PLACE_BY_UFUNC:
        pair = as_ufunc(name, x, other)
        deliver(pair.data, x.data, name)
        x.write_mask(..., pair.mask if pair.has_mask else False)
        return x
    data = _data_for(name, [x, other if x.stores else _strong(other)])
    result = _function(name)(*data)
    is_invalid = _DOMAINS[name][0](*data) if name in _DOMAINS else None
    if name == "power" and x.dtype.kind in "fc":
        is_invalid = ~_core.isfinite(result.astype(x.dtype))
    pair = masked_like(result, x, other, also=is_invalid)
    if pair.has_mask and np.can_cast(result.dtype, x.dtype, "same_kind"):
        result = _core._where(pair.mask, x.data, result.astype(x.dtype))
    deliver(result, x.data, name)
    if is_invalid is not None or getattr(other, "has_mask", False):
        x.write_mask(..., pair.mask)
    return x


_dispatch.MASKED_RULES.update(
    ufunc=functools.partial(_run, as_ufunc),
    operator=functools.partial(_run, _as_operator),
    in_place=_in_place,
)
