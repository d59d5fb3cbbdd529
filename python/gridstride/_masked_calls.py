"""The engine's functions on masked values: each is a few of its functions on their parts."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _core, _masked_rules
from ._composite import compute, take_launch
from ._masked import Masked, data_of, is_masked, masked_like, with_mask
from ._operands import as_maskable, as_operand, as_updated, as_weak
from ._slabs import settle

OPERANDS = ("a", "b", "_c", "a_min", "min", "a_max", "max")  # as _meaning.check takes them
PEEKED_ELEMENTS = 1024
_IDENTITIES = {"sum": 0, "nansum": 0, "prod": 1, "any": False, "all": True}
_REDUCTIONS = {*_IDENTITIES, "argmin", "argmax"}
_REDUCTIONS |= {nan + name for nan in ("", "nan") for name in ("min", "max", "mean", "var", "std")}


def extreme_of(dtype: np.dtype[Any], is_greatest: bool) -> Any:
    if dtype.kind in "iu":
        return np.iinfo(dtype).max if is_greatest else np.iinfo(dtype).min
    return is_greatest if dtype.kind == "b" else math.inf if is_greatest else -math.inf


def _with_nan(x: Masked) -> Any:
    return (x if x.dtype.kind in "fc" else x.astype(float)).filled(math.nan)


def _moment_dtype(x: Masked, dtype: Any) -> np.dtype[Any]:
    """np.ma divides by an int64 count, which makes float64 of a float32 mean."""
    wanted: np.dtype[Any] = np.mean(np.zeros(1, x.dtype), dtype=dtype).dtype
    is_widened = x.stores is None and x.has_mask and wanted.kind in "fc" and wanted != "f2"
    return np.result_type(wanted, float) if is_widened else wanted


def _mean(x: Masked, count: Any, dtype: Any = None, **along: Any) -> Any:
    wanted = _moment_dtype(x, dtype)
    total = _core.sum(x.filled(0), dtype="f4" if wanted == "f2" else wanted, **along)
    return _core.divide(total, count).astype(wanted)


def _has_values_at_start(x: Masked, needed: float) -> bool:
    """Whether its first few elements already show that more than `needed` are not masked."""
    if not x.ndim or not x.size:
        return False
    rows = -(-PEEKED_ELEMENTS * len(x) // x.size)
    is_enough = _core.sum(~x.mask[:rows]) > needed
    settle(is_enough, are_summaries=True)
    return bool(is_enough)


def _degrees_lost(keywords: dict[str, Any]) -> float:
    return float(max(keywords.get("correction", keywords.get("ddof", 0)), 0))


def _reduce(name: str, x: Masked, where: Any = None, **keywords: Any) -> Any:
    """All folds of one reduction share a pass."""
    if where is not None and where is not True:
        x = with_mask(x.data, x.mask | ~as_operand(where, bool), x)
    function = getattr(_core, name)
    along = {key: keywords[key] for key in keywords.keys() & {"axis", "keepdims"}}
    count = x.count(**along)
    is_empty = count == 0
    if name in _IDENTITIES:
        data = function(x.filled(_IDENTITIES[name]), **keywords)
    elif name == "mean" or (name == "nanmean" and x.dtype.kind not in "fc"):
        data = _mean(x, count, **keywords)
    elif name.endswith(("var", "std")):
        dtype = np.finfo(_moment_dtype(x, keywords.pop("dtype", None))).dtype
        data = getattr(_core, "nan" + name[-3:])(_with_nan(x), dtype=dtype, **keywords)
        if x.dtype.kind in "fc" and not name.startswith("nan"):
            has_nan = _core.any(_core.isnan(x.data) & ~x.mask, **along)
            data = _core._where(has_nan, math.nan, data)
        is_empty = count <= _degrees_lost(keywords)
    elif name.startswith("nan") and x.dtype.kind in "fc":
        data = function(_with_nan(x), **keywords)
    else:
        worst = extreme_of(x.dtype, name.endswith("min"))
        data = function(x.filled(worst), **keywords)
        if name.startswith("arg"):  # where all that is left is the worst, it is the first of those
            is_tie = getattr(_core, name[3:])(x.filled(worst), **along) == worst
            data = _core._where(is_tie, _core.argmin(x.mask, **along), data)
    if name in ("min", "max") and data.ndim and x.dtype.kind != "b":  # as np.ma leaves there
        data = _core._where(is_empty, np.asarray(x.fill_value).astype(data.dtype), data)
    result = with_mask(data, is_empty & ("initial" not in keywords), x)
    if isinstance(result, Masked) and where is None and x.size > _degrees_lost(keywords):
        result.has_mask = x.has_mask
    return result


def _apply(function: Callable[..., Any], operands: dict[str, Any], **keywords: Any) -> Any:
    positional = [operands.pop(key) for key in ("a", "b", "_c") if key in operands]
    return function(*positional, **operands, **keywords)


def _typed_constant(x: Any, y: Any, is_first: bool) -> list[Any]:
    """Two choices, of which one is np.ma.masked. That takes the dtype of the other."""
    other = y if is_first else x
    constant = Masked(np.zeros((), getattr(other, "dtype", type(other))), np.ones((), bool))
    return [constant, y] if is_first else [x, constant]


def call(name: str, keywords: dict[str, Any]) -> Any:
    """With the arguments under the engine's names for the parameters."""
    launch, out = take_launch(keywords), keywords.pop("out", None)
    (out,) = out if isinstance(out, tuple) else (out,)
    names = [key for key in OPERANDS if key in keywords]
    given = [keywords.pop(key) for key in names]
    operands = list(map(as_maskable, given))
    function: Any = vars(_core).get(f"_{name}") or vars(_core).get(name) or _core._steps[name]
    is_elementwise = isinstance(function, _core._Ufunc) or name in ("where", "clip", "copy")
    has_where = keywords.get("where", True) is not True

    is_in_fused_function = _core._is_tracing()
    if name == "where" and any(x is np.ma.masked for x in given[1:]):
        operands[1:] = _typed_constant(operands[1], operands[2], given[1] is np.ma.masked)
    # A store is no masked array, and an `out` has a dtype already.
    promotes = out is None and any(isinstance(x, Masked) and x.stores is None for x in operands)

    def run(*values: Any) -> Any:
        if name in _REDUCTIONS and is_masked(x := values[0]):
            result = _reduce(name, x, **keywords)
            # One number is np.ma.masked or plain. Knowing which lets it share a later pass.
            may_peek = is_in_fused_function and not result.ndim and not has_where and x.has_mask
            is_plain = may_peek and _has_values_at_start(x, _degrees_lost(keywords))
            return data_of(result) if is_plain else result
        if name == "where":
            return _masked_rules.where(values[0], values[1], values[2], promotes)
        if isinstance(function, _core._Ufunc):
            return _masked_rules.as_function(name, *values, promotes=promotes, **keywords)
        if is_elementwise:
            data = dict(zip(names, map(data_of, values), strict=True))
            return masked_like(_apply(function, data, **keywords), *values)
        return function(*map(as_operand, values), **keywords)

    if is_elementwise and has_where:  # which writes to `out` itself, and so takes no masks
        bare = dict(zip(names, map(as_weak, operands), strict=True))
        target = None if out is None else as_updated(out)
        result = _apply(function, bare, **keywords, **launch, out=target)
        return result if out is None else out
    casting = "same_kind" if is_elementwise and name != "copy" else "unsafe"
    return compute(name, run, operands, out, launch, casting, broadcasts=is_elementwise)
