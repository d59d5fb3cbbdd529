"""Elementwise functions of masked values, by the rules of np.ma.

np.ma has three sets of those:

| Called as             | A Python number is | Is also masked              | Under the mask lies  |
|-----------------------|--------------------|-----------------------------|----------------------|
| `np.log(x)`, `x % 2`  | weak               | outside the domain          | the result           |
| `np.ma.log(x)`, `x/2` | int64 or float64   | there, and if not finite    | the first operand    |
| `x /= 2`              | int64 or float64   | outside the domain          | what was there       |

gridstride's own functions follow the second.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from .. import _core
from .._array.layout import check_cast
from .._array.primitives import filled, is_scalar
from .._array.protocols import our_ufunc, run_ufunc
from .._array.value import Value
from .masked import Masked, data_of, masked_like, with_mask
from .operands import as_maskable

_COMPARISONS = {"less", "less_equal", "greater", "greater_equal", "equal", "not_equal"}
_DIVISIONS = {"divide", "floor_divide", "remainder", "fmod"}
# The operators that np.ma leaves to NumPy's ufuncs, in place too.
_BY_UFUNC = {"mod": "remainder", "and": "bitwise_and", "or": "bitwise_or", "xor": "bitwise_xor"}
_BY_UFUNC |= {"lshift": "left_shift", "rshift": "right_shift"}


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


def _function(name: str) -> _core.Op:
    return _core.NUMPY_OPS.get(name) or _core.SPECIAL_OPS[name]


def has_real_mask(*operands: object) -> bool:
    """Whether an operand is a real masked array, as opposed to a store that may have gaps."""
    return any(isinstance(x, Masked) and x.stores is None for x in operands)


def _strong(x: Any) -> Any:
    """Give a Python number the dtype int64, float64 or complex128."""
    return np.asarray(x)[()] if type(x) in (int, float, complex) else x


def _data_for(name: str, operands: list[Any]) -> list[Any]:
    data = list(map(data_of, operands))
    if name == "power" and isinstance(operands[1], Masked):  # it may hide a negative exponent
        data[1] = operands[1].filled(1)
    return data


def _replace(result: Any, where: Any, other: Any) -> Any:
    """Put other values, cast to the result's dtype, in some places of the result."""
    other = _core.copy(other.real if result.dtype.kind != "c" else other, dtype=result.dtype)
    return _core.where(where, other, result)


def apply_as_ufunc(name: str, *operands: Any, dtype: Any = None) -> Any:
    """Apply an operation by the first set of rules."""
    data = _data_for(name, list(operands))
    result = _function(name)(*data, dtype=dtype)
    if name not in _DOMAINS:
        return masked_like(result, *operands)
    test, stand_in = _DOMAINS[name]
    is_outside = test(*data)
    if name not in _DIVISIONS and isinstance(operands[0], Masked):
        is_outside = is_outside | operands[0].mask
    return masked_like(_replace(result, is_outside, stand_in), *operands, also=is_outside)


def apply_as_np_ma(name: str, *operands: Any, dtype: Any = None, promotes: bool = True) -> Any:
    """Apply an operation by the second set of rules, if np.ma has it."""
    if not hasattr(np.ma, name):
        return apply_as_ufunc(name, *operands, dtype=dtype)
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
    pair = apply_as_np_ma(name, *operands, promotes=promotes)
    if name in ("equal", "not_equal") and isinstance(pair, Masked) and pair.has_mask:
        masks = (x.mask if isinstance(x, Masked) else False for x in operands)
        pair.data = _core.where(pair.mask, _function(name)(*masks), pair.data)
    return pair


def masked_where(condition: Any, x: Any, y: Any, promotes: bool) -> Any:
    """Choose as np.ma.where does: the result is masked where the condition is, and where the choice
    that is taken is. The constant np.ma.masked takes the dtype of the other choice."""
    if x is np.ma.masked or y is np.ma.masked:
        other = y if x is np.ma.masked else x
        gap = Masked(np.zeros((), getattr(other, "dtype", type(other))), np.ones((), bool))
        x, y = (gap if each is np.ma.masked else each for each in (x, y))
        promotes = True
    holds = condition.filled(False) if isinstance(condition, Masked) else condition
    choices = [_strong(data_of(each)) if promotes else data_of(each) for each in (x, y)]
    masks = [each.mask if isinstance(each, Masked) else False for each in (x, y)]
    mask = _core.where(holds, *masks)
    mask = mask | condition.mask if isinstance(condition, Masked) else mask
    return with_mask(_core.where(holds, *choices), mask, condition, x, y)


def _apply(rule: Callable[..., Any], name: str, *operands: Any) -> Any:
    if any(x is None or isinstance(x, str | bytes) for x in operands):
        return NotImplemented
    result = rule(name, *map(as_maskable, operands))
    return result.or_scalar() if isinstance(result, Masked) else result


def _write_data(x: Masked, result: Value) -> None:
    check_cast(result.dtype, x.dtype, "same_kind")
    if result.shape != x.shape:
        raise ValueError(f"could not broadcast a result of shape {result.shape} into {x.shape}")
    filled(x.data, result)


def _in_place(name: str, x: Masked, other: Any) -> Masked:
    x.check_writeable()
    other = as_maskable(other)
    if name in _BY_UFUNC.values():
        pair = apply_as_ufunc(name, x, other)
        _write_data(x, pair.data)
        x.write_mask(..., pair.mask if pair.has_mask else False)
        return x
    data = _data_for(name, [x, other if x.stores else _strong(other)])
    result = _function(name)(*data)
    is_invalid = _DOMAINS[name][0](*data) if name in _DOMAINS else None
    if name == "power" and x.dtype.kind in "fc":
        is_invalid = ~_core.isfinite(result.astype(x.dtype))
    pair = masked_like(result, x, other, also=is_invalid)
    if pair.has_mask and np.can_cast(result.dtype, x.dtype, "same_kind"):
        result = _core.where(pair.mask, x.data, result.astype(x.dtype))
    _write_data(x, result)
    if is_invalid is not None or getattr(other, "has_mask", False):
        x.write_mask(..., pair.mask)
    return x


def _operator(name: str) -> Callable[[Masked, Any], Any]:
    return lambda x, other: _apply(_as_operator, name, x, other)


def _reflected(name: str) -> Callable[[Masked, Any], Any]:
    # A NumPy scalar on the left calls the ufunc, where an ndarray would defer to np.ma.
    return lambda x, other: _apply(
        apply_as_ufunc if is_scalar(other) else _as_operator, name, other, x
    )


def _augmented(name: str) -> Callable[[Masked, Any], Any]:
    return lambda x, other: _in_place(name, x, other)


def _array_ufunc(x: Masked, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
    op = getattr(our_ufunc(ufunc), "_op", None)
    if op is not None and method == "__call__" and not kwargs:
        return _apply(apply_as_ufunc, op.__name__, *inputs)
    if ufunc.nout > 1:
        x.check_like_np_ma(ufunc.__name__)
    return run_ufunc(x, ufunc, method, inputs, kwargs)


def add_operators_to_masked() -> None:
    """Give Masked the operators that np.ma defines. Its others call NumPy's ufuncs."""
    arithmetic = {"add": "add", "sub": "subtract", "mul": "multiply", "truediv": "divide"}
    arithmetic |= {"floordiv": "floor_divide", "pow": "power"}
    comparisons = {"lt": "less", "le": "less_equal", "gt": "greater", "ge": "greater_equal"}
    comparisons |= {"eq": "equal", "ne": "not_equal"}
    methods: dict[str, Callable[..., Any]] = {"array_ufunc": _array_ufunc}
    methods |= {key: _operator(name) for key, name in (arithmetic | comparisons).items()}
    methods |= {f"r{key}": _reflected(name) for key, name in arithmetic.items()}
    methods |= {f"i{key}": _augmented(name) for key, name in (arithmetic | _BY_UFUNC).items()}
    for key, method in methods.items():
        setattr(Masked, f"__{key}__", method)
