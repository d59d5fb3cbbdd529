"""The help and the methods of the engine's ufuncs, which calls everything here."""

import inspect
from typing import Any, Unpack

import numpy as np

from . import _core, _groups, _keywords, _scans
from ._composite import check_meaning
from ._operands import as_operand
from ._types import Axes, Launch


def help_of(ufunc: Any, summary: str | None, example: str, result: str) -> str:
    name, is_special = ufunc.__name__, ufunc.__module__ == "gridstride.special"
    return (
        f"For each element, {summary}, as {'scipy.special' if is_special else 'numpy'}.{name}.\n\n"
        f">>> gs.{'special.' * is_special}{name}({example})\narray({result})\n"
    )


def signature_of(ufunc: Any, *help: str | None) -> inspect.Signature:
    p = inspect.Parameter
    keywords = ("where", "dtype", *Launch.__annotations__)
    return inspect.Signature(
        [
            *(p(name, p.POSITIONAL_ONLY) for name in (["x"] if ufunc.nin == 1 else ["x1", "x2"])),
            p("out", p.POSITIONAL_OR_KEYWORD, default=None),
            *(p(name, p.KEYWORD_ONLY, default=None) for name in keywords),
        ]
    )


def _outer(ufunc: Any, a: Any, b: Any, /, **keywords: Any) -> Any:
    check_meaning(ufunc.__name__, [np.asarray(x) if hasattr(x, "axes") else x for x in (a, b)])
    a, b = as_operand(a), as_operand(b)
    return ufunc(a[(..., *[None] * b.ndim)], b, **keywords)


def _reduce(
    ufunc: Any,
    /,
    array: Any,
    axis: Axes = 0,
    dtype: Any = None,
    out: Any = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = None,
    **launch: Unpack[Launch],
) -> Any:
    name = ufunc.__name__
    keywords = dict(axis=axis, dtype=dtype, out=out, keepdims=keepdims)
    if name in ("add", "multiply"):
        function = _core.sum if name == "add" else _core.prod
        return function(array, initial=initial, where=where, **keywords, **launch)
    return _keywords.call(
        f"{name}.reduce", dict(a=array, initial=initial, where=where, **keywords, **launch)
    )


# Each with the names of the ufuncs that have it, unless all do.
_METHODS: dict[str, tuple[Any, Any]] = {
    "outer": (_outer, None),
    "reduce": (_reduce, _keywords.REDUCTIONS),
    "accumulate": (_scans.accumulate, _keywords.REDUCTIONS),
    "at": (_groups.at, ("add", "minimum", "maximum")),
}


def call_method(name: str, ufunc: Any, args: Any, kwargs: Any) -> Any:
    if ufunc.nin != 2:
        raise ValueError(f"{name} is only supported for binary functions")
    method, owners = _METHODS[name]
    if owners and ufunc.__name__ not in owners:
        raise TypeError(
            f"{ufunc.__name__}.{name} is not implemented; these ufuncs have {name}: "
            f"{', '.join(owners)}"
        )
    return method(ufunc, *args, **(kwargs or {}))
