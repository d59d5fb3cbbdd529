"""The engine's functions on masked values: each is a few of its functions on their parts."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _core
from ._composite import compute, take_launch
from ._masked import Masked, data_of, is_masked, masked_like, with_mask
from ._operands import as_maskable, as_operand, as_out, as_weak

OPERANDS = ("a", "b", "_c", "a_min", "min", "a_max", "max")  # as _meaning.check takes them
_IDENTITIES = {"sum": 0, "nansum": 0, "prod": 1, "any": False, "all": True}
_REDUCTIONS = {*_IDENTITIES, "argmin", "argmax"}
_REDUCTIONS |= {nan + name for nan in ("", "nan") for name in ("min", "max", "mean", "var", "std")}


def extreme_of(dtype: np.dtype[Any], is_greatest: bool) -> Any:
    if dtype.kind in "iu":
        return np.iinfo(dtype).max if is_greatest else np.iinfo(dtype).min
    return is_greatest if dtype.kind == "b" else math.inf if is_greatest else -math.inf


def _with_nan(x: Masked) -> Any:
    return (x if x.dtype.kind in "fc" else x.astype(float)).filled(math.nan)


def _mean(x: Masked, count: Any, dtype: Any = None, **along: Any) -> Any:
    wanted = np.mean(np.zeros(1, x.dtype), dtype=dtype).dtype
    total = _core.sum(x.filled(0), dtype="f4" if wanted == "f2" else wanted, **along)
    return _core.divide(total, count).astype(wanted)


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
        data = getattr(_core, "nan" + name[-3:])(_with_nan(x), **keywords)
        if x.dtype.kind in "fc" and not name.startswith("nan"):
            has_nan = _core.any(_core.isnan(x.data) & ~x.mask, **along)
            data = _core._where(has_nan, math.nan, data)
        is_empty = count <= max(keywords.get("correction", keywords.get("ddof", 0)), 0)
    elif name.startswith("nan") and x.dtype.kind in "fc":
        data = function(_with_nan(x), **keywords)
    else:
        worst = extreme_of(x.dtype, name.endswith("min"))
        data = function(x.filled(worst), **keywords)
        if name.startswith("arg"):  # where all that is left is the worst, it is the first of those
            is_tie = getattr(_core, name[3:])(x.filled(worst), **along) == worst
            data = _core._where(is_tie, _core.argmin(x.mask, **along), data)
    return with_mask(data, is_empty & ("initial" not in keywords), x)


def _apply(function: Callable[..., Any], operands: dict[str, Any], **keywords: Any) -> Any:
    positional = [operands.pop(key) for key in ("a", "b", "_c") if key in operands]
    return function(*positional, **operands, **keywords)


def _elementwise(function: Callable[..., Any], operands: dict[str, Any], **keywords: Any) -> Any:
    given = {key: data_of(x) for key, x in operands.items()}
    if function is _core.power and given["b"] is not operands["b"]:  # it may hide a negative one
        given["b"] = operands["b"].filled(1)
    return masked_like(_apply(function, given, **keywords), *operands.values())


def call(name: str, keywords: dict[str, Any]) -> Any:
    """With the arguments under the engine's names for the parameters."""
    launch, out = take_launch(keywords), keywords.pop("out", None)
    (out,) = out if isinstance(out, tuple) else (out,)
    names = [key for key in OPERANDS if key in keywords]
    operands = [as_maskable(keywords.pop(key)) for key in names]
    function: Any = vars(_core).get(f"_{name}") or vars(_core).get(name) or _core._steps[name]
    is_elementwise = isinstance(function, _core._Ufunc) or name in ("where", "clip", "copy")
    has_where = keywords.get("where", True) is not True

    def run(*values: Any) -> Any:
        if name in _REDUCTIONS and is_masked(values[0]):
            return _reduce(name, values[0], **keywords)
        if is_elementwise:
            return _elementwise(function, dict(zip(names, values, strict=True)), **keywords)
        return function(*map(as_operand, values), **keywords)

    if is_elementwise and has_where:  # which writes to `out` itself, and so takes no masks
        bare = dict(zip(names, map(as_weak, operands), strict=True))
        target = None if out is None else as_out(out)
        result = _apply(function, bare, **keywords, **launch, out=target)
        return result if out is None else out
    casting = "same_kind" if is_elementwise and name != "copy" else "unsafe"
    return compute(name, run, operands, out, launch, casting, broadcasts=is_elementwise)
