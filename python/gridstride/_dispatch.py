"""NumPy's protocols, by which np.multiply(x, y) and np.sum(x) run here, and its promotion rules."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import numpy as np

from . import _core
from ._errors import UnreadableError

F = TypeVar("F", bound=Callable[..., Any])

_FULL_NAMES = {"absolute": "abs", "conjugate": "conj"}

# Ours by NumPy's name. The modules that define functions add theirs.
FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(_core, name) for name in dir(_core) if not name.startswith("_")},
    "amin": _core.min,
    "amax": _core.max,
    "astype": lambda x, dtype, copy=True: x.astype(dtype, copy=copy),
    "copy": lambda a, order="K", subok=True: a.copy() if order == "C" else a.astype(a.dtype),
    "real": lambda val: val.real,
    "imag": lambda val: val.imag,
    "reshape": lambda a, shape: a.reshape(shape),
    "transpose": lambda a, axes=None: a.transpose(axes),
}
# Those that NumPy calls for `like=`. They take that Array first.
MAKERS: dict[str, Callable[..., Any]] = {}
_LOOK_ONLY_AT_FORM = {"shape", "ndim", "size", "result_type", "iscomplexobj", "isrealobj"}


def serves_numpy(function: F) -> F:
    """Makes NumPy's function of the same name call this one when it is given an Array."""
    FUNCTIONS[function.__name__] = function
    return function


def resolve_dtypes(name: str, first: Any, last: Any, dtype: Any) -> tuple[Any, Any, Any]:
    """Called by the engine: the dtypes of the first and last arguments, and of the result."""
    ufunc = getattr(np, name)
    signature = (*[None] * ufunc.nin, None if dtype is None else np.dtype(dtype).type)
    found = ufunc.resolve_dtypes((*(first, last)[: ufunc.nin], None), signature=signature)
    return found[0], found[-2], found[-1]


def overrides_numpy(kind: type) -> bool:
    """Whether another library's type has its own idea of NumPy's functions."""
    return not issubclass(kind, _core._Value) and any(
        getattr(kind, name, None) not in (None, getattr(np.ndarray, name))
        for name in ("__array_ufunc__", "__array_function__")
    )


def is_dask(kind: type) -> bool:
    return hasattr(kind, "__dask_graph__")


def _run(
    function: Callable[..., Any] | TypeError, kinds: Iterable[type], args: Any, kwargs: Any
) -> Any:
    """Gives another library its turn where we lack the function, or cannot read its array."""
    others = list(filter(overrides_numpy, kinds))
    if any(map(is_dask, others)):  # whose chunks ours may be
        return NotImplemented
    if isinstance(function, TypeError):
        if others:
            return NotImplemented
        raise function
    try:
        return function(*args, **kwargs)
    except UnreadableError:
        if others:
            return NotImplemented
        raise


def run_operator(name: str, a: Any, b: Any, out: Any) -> Any:
    """Called by the engine, for an operand that is neither an array nor a number."""
    for x in (a, b):
        opts_out = getattr(type(x), "__array_ufunc__", True) is None
        if x is None or isinstance(x, str | bytes) or opts_out or is_dask(type(x)):
            return NotImplemented
    return _run(getattr(_core, name), (type(a), type(b)), (a, b, out), {})


def run_ufunc(value: Any, ufunc: np.ufunc, method: str, inputs: Any, kwargs: Any) -> Any:
    name = _FULL_NAMES.get(ufunc.__name__, ufunc.__name__)
    if method != "__call__":
        ours = value._unsupported(f"numpy.{name}.{method}")
    elif getattr(np, name, None) is ufunc and name in FUNCTIONS:
        ours = FUNCTIONS[name]
    else:
        ours = value._unsupported(f"the ufunc {name}")
    return _run(ours, map(type, (*inputs, *kwargs.get("out", ()))), inputs, kwargs)


def _stand_in(x: Any) -> Any:
    return np.broadcast_to(np.empty((), x.dtype), x.shape) if isinstance(x, _core._Value) else x


def run_function(
    value: Any, function: Callable[..., Any], kinds: Iterable[type], args: Any, kwargs: Any
) -> Any:
    name = function.__name__ if getattr(np, function.__name__, None) is function else ""
    if name in _LOOK_ONLY_AT_FORM:
        return function(*map(_stand_in, args), **{k: _stand_in(v) for k, v in kwargs.items()})
    if name in MAKERS:  # like an ndarray, for which a placeholder stands, is NumPy's own way
        is_array = hasattr(type(value), "devices")
        return MAKERS[name](value, *args, **kwargs) if is_array else function(*args, **kwargs)
    ours = FUNCTIONS.get(name) or value._unsupported(f"{function.__module__}.{function.__name__}")
    return _run(ours, kinds, args, kwargs)
