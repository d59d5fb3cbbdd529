"""The keywords `where` and `initial`, composed of calls without them."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from . import _core, _masked_calls, _meaning
from ._composite import check_meaning, compute, dtype_for_out, fused, take_launch
from ._dispatch import FUNCTIONS
from ._masked import Masked, is_masked
from ._operands import as_checked, as_operand, as_out, as_updated, as_weak


def _every_bit(a: Any, **keywords: Any) -> Any:
    return _core.invert(_core._any_bits(_core.invert(a), **keywords))


# By the name of a ufunc: its reduction, and the value that changes nothing, if there is one.
REDUCTIONS: dict[str, tuple[Callable[..., Any], int | None]] = {
    "add": (_core.sum, 0),
    "multiply": (_core.prod, 1),
    "minimum": (_core.min, None),
    "maximum": (_core.max, None),
    "logical_and": (_core.all, 1),
    "logical_or": (_core.any, 0),
    "logical_xor": (_core._odd_bits, 0),
    "bitwise_and": (_every_bit, -1),
    "bitwise_or": (_core._any_bits, 0),
    "bitwise_xor": (_core._odd_bits, 0),
}
_UFUNC_OF = {"sum": "add", "prod": "multiply", "min": "minimum", "max": "maximum"}
_UFUNC_OF |= {"all": "logical_and", "any": "logical_or"}
_REDUCTION_OF = {f"{ufunc}.reduce": name for name, ufunc in _UFUNC_OF.items()}


def _as_mask(where: Any) -> Any:
    mask = as_checked(where, bool)
    if mask.dtype != bool:
        raise TypeError(f"where must be of dtype bool, not {mask.dtype}")
    return mask


def _elementwise(ufunc: Any, dtype: Any, mask: Any, out: Any, *operands: Any) -> Any:
    if ufunc is _core.power:  # a negative exponent that is left out is no error
        operands = operands[0], _core._where(mask, operands[1], operands[1] ** 0)
    result = ufunc(*operands, dtype=dtype)
    if out is None:
        return _core._where(mask, result, False)
    if not np.can_cast(result.dtype, out.dtype, "same_kind"):
        ufunc(*operands, out, dtype=dtype)  # which refuses
    shape = np.broadcast_shapes(mask.shape, result.shape, out.shape)
    if shape != out.shape:
        raise ValueError(f"could not broadcast a result of shape {shape} into out, {out.shape}")
    _core._copy(_core._where(mask, _core._copy(result, dtype=out.dtype), out), out)
    return None


def _selected(a: Any, mask: Any, other: Any) -> Any:
    if mask is not None and np.broadcast_shapes(a.shape, mask.shape) != a.shape:
        raise ValueError(f"where, of shape {mask.shape}, does not broadcast to shape {a.shape}")
    return a if mask is None else _core._where(mask, a, other)


def _fold(name: str, a: Any, mask: Any, initial: Any, dtype: Any = None, **keywords: Any) -> Any:
    is_nan_form = name.startswith("nan")
    ufunc = _UFUNC_OF.get(name.removeprefix("nan"), name.removesuffix(".reduce"))
    reduce, identity = REDUCTIONS[ufunc]
    reduce = getattr(_core, name) if is_nan_form else reduce
    if ufunc in ("add", "multiply"):
        keywords["dtype"] = dtype
    else:
        resolved = getattr(np, ufunc).reduce(np.zeros(1, a.dtype), dtype=dtype).dtype
        a = _core._copy(a, dtype=resolved)
    if identity is None and mask is not None and initial is None:
        raise ValueError(f"{name}() has no identity, so with where it needs initial")
    if identity is not None:
        result = reduce(_selected(a, mask, np.array(identity).astype(a.dtype)), **keywords)
    elif initial is None:
        result = reduce(a, **keywords)
    elif a.size:
        result = reduce(_selected(a, mask, _scalar(initial, a.dtype)), **keywords)
    else:
        return _core._where(_core.all(a, **keywords), _scalar(initial, a.dtype), False)
    if is_nan_form and identity is None:
        ufunc = "fmin" if ufunc == "minimum" else "fmax"
    join = getattr(_core, ufunc)
    return result if initial is None else join(result, _scalar(initial, result.dtype))


def _scalar(initial: Any, dtype: Any) -> Any:
    if np.ndim(initial):
        raise ValueError(f"initial must be one number, not of shape {np.shape(initial)}")
    is_value = isinstance(initial, _core._Value)
    return _core._copy(initial, dtype=dtype) if is_value else np.array([initial], dtype)[0, ...]


def _moment(
    name: str,
    a: Any,
    mask: Any,
    initial: None,
    axis: Any = None,
    dtype: Any = None,
    keepdims: bool = False,
    ddof: float = 0,
    correction: float | None = None,
) -> Any:
    """A mean, variance or deviation, in float64 whatever its dtype will be."""
    if correction is not None and ddof:
        raise ValueError("ddof and correction can't be provided simultaneously.")
    wanted = getattr(np, name)(np.ones(1, a.dtype), dtype=dtype).dtype
    mask = _selected(_core.equal(a, a) | (not name.startswith("nan")), mask, False)
    wide = _core._copy(a, dtype=np.result_type(a.dtype, np.float64))
    count = _core.sum(mask, axis, keepdims=True)
    result = _core.divide(_core.sum(_core._where(mask, wide, 0), axis, keepdims=True), count)
    if not name.endswith("mean"):
        squares = _core.square(_core.abs(_core._where(mask, _core.subtract(wide, result), 0)))
        freedom = _core.subtract(count, ddof if correction is None else correction)
        result = _core.divide(_core.sum(squares, axis, keepdims=True), _core.maximum(freedom, 0))
        if name.startswith("nan"):
            result = _core._where(_core.greater(freedom, 0), result, math.nan)
        result = _core.sqrt(result) if name.endswith("std") else result
    reduced = range(a.ndim) if axis is None or not a.ndim else normalize_axis_tuple(axis, a.ndim)
    kept = [0 if i in reduced and not keepdims else slice(None) for i in range(a.ndim)]
    return _core._copy(result[tuple(kept)], dtype=wanted)


def inspect(name: str, operands: tuple[Any, ...], out: Any) -> Any:
    """Called by the engine for operands that are not plain: see `check_meaning` there."""
    if any(map(is_masked, operands)) or isinstance(out, np.ma.MaskedArray | Masked):
        return NotImplemented
    if _meaning.skips_nan(operands[0], name):
        return NotImplemented
    return _meaning.check(name, operands, out)


def _dtype_for_out(name: str, a: Any, out: Any) -> Any:
    if isinstance(getattr(_core, name, None), _core._Ufunc) or name in ("clip", "copy", "dot"):
        return None
    operand = Masked.of(a) if is_masked(a) else as_operand(a)
    return dtype_for_out(name, operand.dtype, out)


def _without_nan(name: str, keywords: dict[str, Any]) -> Any:
    """Reduce a pandas or xarray object as its own method does, which NumPy's function calls."""
    given = keywords.pop("a")
    _meaning.check(name, [given])
    a = as_operand(given)
    if name == "any":
        return _core.any(np.where(np.isnan(a), False, a), **keywords)
    return FUNCTIONS[name if name == "all" else f"nan{name}"](a, **keywords)


def call(name: str, keywords: dict[str, Any]) -> Any:
    """Called by the engine, with the arguments under its names for the parameters."""
    found, out = [keywords.get(key) for key in _masked_calls.OPERANDS], keywords.get("out")
    if _meaning.skips_nan(found[0], name):
        return _without_nan(name, keywords)
    reduction_name = _REDUCTION_OF.get(name, name)
    is_free = out is not None and keywords.get("dtype") is None and not keywords.get("exact")
    if is_free and (dtype := _dtype_for_out(reduction_name, found[0], out)) is not None:
        keywords["dtype"] = dtype
    if any(map(is_masked, found)) or isinstance(out, np.ma.MaskedArray | Masked):
        name = reduction_name
        if "." not in name:
            _meaning.check(name, found, out)
            return _masked_calls.call(name, {k: v for k, v in keywords.items() if v is not None})
    launch, out = take_launch(keywords), keywords.pop("out", None)
    where, initial = keywords.pop("where", None), keywords.pop("initial", None)
    given = [keywords.pop(key) for key in "ab" if key in keywords]
    function = _core._steps.get(name) or getattr(_core, name, None)
    if where is True and initial is None and function:
        return function(*given, out=out, **keywords, **launch)
    mask = None if where is None or where is True else _as_mask(where)
    check_meaning(name.removesuffix(".reduce") if function else "sum", given, out)
    if isinstance(function, _core._Ufunc):
        operands = map(as_weak, given)
        each = functools.partial(_elementwise, function, keywords.get("dtype"))
        result = fused(each, mask, None if out is None else as_updated(out), *operands, **launch)
        return result if out is None else out
    if keywords.get("exact") and initial is not None:
        raise TypeError(f"{name}() would round twice with exact and initial: leave one out")
    reduction: Any = _moment if name.endswith(("mean", "var", "std")) else _fold

    def reduce(*operands: Any) -> Any:  # unlike others, a reduction is cast to any out
        result = reduction(name, *operands, **keywords)
        return result if out is None else _core._copy(result, dtype=as_out(out).dtype)

    return compute(name, reduce, [as_operand(given[0]), mask, initial], out, launch)
