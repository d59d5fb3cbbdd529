"""Functions that are written in Python over the engine's primitives, and run fused."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from . import _core, _dispatch, _meaning, _store_writes
from ._fuse import KEYWORDS, Fused
from ._masked import Masked, data_of, is_masked, masked_like, store_behind
from ._operands import as_checked, as_operand, as_target, in_memory
from ._placement import laid_out
from ._types import Bare, Casting, Checked, Operand, Out, Weak

F = TypeVar("F", bound=Callable[..., Any])

_LAUNCH = KEYWORDS - {"out"}
_NUMBERS = (int, float, complex, bool)


def _apply(function: Callable[..., Any], /, *operands: Any) -> Any:
    return function(*operands)


# fused(function, *operands, **launch). In a fused function it adds to that one's work.
fused = Fused(_apply)


def is_on_host(*operands: Any) -> bool:
    return all(not isinstance(x, _core._Value) or _core._is_store(x) for x in operands)


def check_meaning(like: str, operands: Any, out: Any = None) -> None:
    """Refuses or warns as the function named `like` would. The engine sees to placeholders."""
    if not all(type(x) in (np.ndarray, *_NUMBERS) or isinstance(x, _core._Value) for x in operands):
        _meaning.check(like, operands, out)


def take_launch(keywords: dict[str, Any]) -> dict[str, Any]:
    return {key: keywords.pop(key) for key in _LAUNCH & keywords.keys()}


def check_fits(
    result: Any, out: Any, name: str, casting: Casting = "same_kind", broadcasts: bool = False
) -> None:
    """Raise whatever delivering the result to `out` would."""
    if (np.broadcast_shapes(result.shape, out.shape) if broadcasts else result.shape) != out.shape:
        raise ValueError(f"out has shape {out.shape}, but {name}() gives shape {result.shape}")
    if not np.can_cast(result.dtype, out.dtype, casting):
        raise TypeError(
            f"cannot cast the result of {name}() from {result.dtype} to {out.dtype} with casting "
            "rule 'same_kind'"
        )
    _core._check_writeable(data_of(out))


def deliver(result: Any, out: Any, name: str, *how: Any, **options: Any) -> None:
    check_fits(result, out, name, *how, **options)
    if isinstance(out, Masked):
        out[...] = result
    else:
        _core._copy(as_operand(result), out)


def as_scalar(x: Any) -> Any:
    """A result with no axes as the scalar that NumPy gives; and any other as it is."""
    if isinstance(x, Masked):
        return x if x.ndim else x.like(x.data[()], x.mask)
    return x[()] if isinstance(x, _core._Value | np.ndarray) and not x.ndim else x


def dtype_for_out(reduction: str, dtype: np.dtype[Any], out: Any) -> np.dtype[Any] | None:
    """The dtype that a reduction computes in because of a wider `out`; or None for its own."""
    (out,) = out if isinstance(out, tuple) else (out,)
    wanted, reduction = data_of(as_target(out)).dtype, reduction.removeprefix("nan")
    if reduction not in ("sum", "prod", "mean", "var", "std") or wanted.kind not in "fc":
        return None
    return np.result_type(getattr(np, reduction)(np.ones(1, dtype)).dtype, wanted)


def compute(
    name: str,
    function: Callable[..., Any],
    operands: list[Any],
    out: Any,
    launch: Any,
    *how: Any,
    **options: Any,
) -> Any:
    """`function(*operands)`, fused, and delivered to `out` if there is one."""
    (out,) = out if isinstance(out, tuple) else (out,)
    if out is None:
        result = fused(function, *operands, **launch)
        if isinstance(result, Masked):
            return result.or_scalar()
        return in_memory(result) if _core._is_store(result) else result
    source = store_behind(out)

    def run(to: Any, *values: Any) -> None:
        result = function(*values)
        if source is not None and source.may_be_masked and is_masked(result):
            check_fits(result, to, name, *how, **options)
            _store_writes.write_result(source, Masked.of(result))
        else:
            deliver(result, to, name, *how, **options)

    fused(run, as_target(out), *operands, **launch)
    return out


def composite(
    like: str,
    *,
    only_moves: bool | Callable[..., bool] = False,
    each: str = "",
    masked: str = "",
    keeps_0d: bool = False,
    widens: str = "",
    in_c_order: bool = False,
) -> Callable[[F], F]:
    """Makes a public function of one that expects ndarrays, Arrays or placeholders.

    Its annotations say which parameters are those: see _types.py. The keywords in its `**launch`
    are taken here. It treats units as NumPy's function named `like` does. If it `only_moves`
    elements, which may be a function of the operands, host data need not cross the link.

    Its result is masked wherever one of the parameters in `each` is. Those in `masked` may reach it
    as Masked. The others refuse masked values.

    A result with no axes is a scalar, unless the function only moves elements or `keeps_0d`.
    If NumPy's result is always `in_c_order`, so is ours, and it then has the same views.
    If it `widens`, its `dtype` follows a wider `out` as that of the reduction of this name does.
    """

    def decorate(function: F) -> F:
        name, code = function.__name__, function.__code__
        named = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
        roles = {
            key: role
            for key, role in inspect.get_annotations(function).items()
            if any(role is known for known in (Operand, Weak, Bare, Checked, Out))
        }
        maskable = f"{each} {masked}".split()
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
            name_of = [names[at] if type(at) is int else at for at in read]
            as_read = as_operand if out is None else as_checked
            operands = [
                Masked.of(x) if key in maskable and is_masked(x) else as_read(x)
                for key, x in zip(name_of, map(given.get, read), strict=True)
            ]
            stays = only_moves(*operands) if callable(only_moves) else only_moves
            if stays and launch.get("device") is None and is_on_host(out, *operands):
                launch["device"] = "cpu"

            dtype_at = named.index("dtype") if widens and "dtype" in names[: len(args)] else "dtype"
            if widens and out is not None and given.get(dtype_at) is None:
                given[dtype_at] = dtype_for_out(widens, operands[0].dtype, out)

            def call(*values: Any) -> Any:
                inside = given | dict(
                    zip(read, map(data_of, values) if each else values, strict=True)
                )
                positional = list(map(inside.pop, range(len(args))))
                result = function(*positional, **inside)
                result = laid_out(result, range(result.ndim)) if in_c_order else result
                result = result if only_moves is True or keeps_0d else as_scalar(result)
                return masked_like(result, *values) if each else result

            return compute(name, call, operands, out, launch)

        return _dispatch.serves_numpy(explains(public))  # type: ignore[return-value]

    return decorate


def explains(function: F) -> F:
    """Marks a function that hands its `**launch` to one fused call, so that explain may too."""
    function._takes_explain = True  # type: ignore[attr-defined]
    return function
