"""Functions that are written in Python over the engine's primitives, and run fused."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from . import _core, _dispatch, _meaning
from ._fuse import KEYWORDS, Fused
from ._operands import as_operand, as_out
from ._types import Bare, Checked, Operand, Out, Weak

F = TypeVar("F", bound=Callable[..., Any])

_LAUNCH = KEYWORDS - {"out"}
_NUMBERS = (int, float, complex, bool)


def _apply(function: Callable[..., Any], /, *operands: Any) -> Any:
    return function(*operands)


# fused(function, *operands, **launch). In a fused function it adds to that one's work.
fused = Fused(_apply)


def settle(*values: Any, are_summaries: bool = False) -> None:
    """Computes them now, together, and stores no expression that they read.

    Summaries come from results alone, so `explain` counts no pass for them.
    """
    _core._settle(values, are_summaries)


def is_on_host(*operands: Any) -> bool:
    return not any(isinstance(x, _core._Value) for x in operands)


def check_meaning(like: str, operands: Any, out: Any = None) -> None:
    """Refuses or warns as the function named `like` would. The engine sees to placeholders."""
    if not all(type(x) in (np.ndarray, *_NUMBERS) or not is_on_host(x) for x in operands):
        _meaning.check(like, operands, out)


def take_launch(keywords: dict[str, Any]) -> dict[str, Any]:
    return {key: keywords.pop(key) for key in _LAUNCH & keywords.keys()}


def deliver(result: Any, out: Any, name: str) -> None:
    if result.shape != out.shape:
        raise ValueError(f"out has shape {out.shape}, but {name}() gives shape {result.shape}")
    if not np.can_cast(result.dtype, out.dtype, "same_kind"):
        raise TypeError(
            f"cannot cast the result of {name}() from {result.dtype} to {out.dtype} with casting "
            "rule 'same_kind'"
        )
    _core._copy(result, out)


def compute(
    name: str, function: Callable[..., Any], operands: list[Any], out: Any, launch: Any
) -> Any:
    """`function(*operands)`, fused, and written to `out` if there is one."""
    (out,) = out if isinstance(out, tuple) else (out,)
    if out is None:
        return fused(function, *operands, **launch)
    fused(lambda to, *rest: deliver(function(*rest), to, name), as_out(out), *operands, **launch)
    return out


def composite(like: str, *, only_moves: bool | Callable[..., bool] = False) -> Callable[[F], F]:
    """Makes a public function of one that expects ndarrays, Arrays or placeholders.

    Its annotations say which parameters are those: see _types.py. The keywords in its `**launch`
    are taken here. It treats units as NumPy's function named `like` does. If it `only_moves`
    elements, which may be a function of the operands, host data need not cross the link.
    """

    def decorate(function: F) -> F:
        name, code = function.__name__, function.__code__
        named = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
        roles = {
            key: role
            for key, role in inspect.get_annotations(function).items()
            if any(role is known for known in (Operand, Weak, Bare, Checked, Out))
        }
        rest = code.co_varnames[len(named)] if code.co_flags & inspect.CO_VARARGS else ""

        @functools.wraps(function)
        def public(*args: Any, **keywords: Any) -> Any:
            launch = take_launch(keywords)
            for key in keywords.keys() - named:
                raise TypeError(f"{name}() got an unexpected keyword argument {key!r}")
            given: dict[Any, Any] = dict(enumerate(args)) | keywords
            names = [*named[: code.co_argcount], *[rest] * len(args)]
            role_of = {at: roles.get(names[at] if type(at) is int else at) for at in given}
            out = next((given[at] for at in given if role_of[at] is Out), None)
            given.update((at, None) for at in given if role_of[at] is Out)
            read = [at for at in given if role_of[at] and given[at] is not None]
            check_meaning(like, [given[at] for at in read if role_of[at] is not Bare], out)
            read = [at for at in read if role_of[at] is not Checked]
            read = [at for at in read if role_of[at] is not Weak or type(given[at]) not in _NUMBERS]
            operands = [as_operand(given[at]) for at in read]
            stays = only_moves(*operands) if callable(only_moves) else only_moves
            if stays and launch.get("device") is None and is_on_host(out, *operands):
                launch["device"] = "cpu"

            def call(*values: Any) -> Any:
                inside = given | dict(zip(read, values, strict=True))
                positional = list(map(inside.pop, range(len(args))))
                return function(*positional, **inside)

            return compute(name, call, operands, out, launch)

        return _dispatch.serves_numpy(explains(public))  # type: ignore[return-value]

    return decorate


def explains(function: F) -> F:
    """Marks a function that hands its `**launch` to one fused call, so that explain may too."""
    function._takes_explain = True  # type: ignore[attr-defined]
    return function
