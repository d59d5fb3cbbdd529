"""NumPy's protocols, by which np.multiply(x, y) and np.sum(x) run here, and its promotion rules."""

import functools
import sys
from collections.abc import Callable, Iterable
from typing import Any, TypeVar, cast

import numpy as np

from . import _core
from ._errors import UnreadableError

F = TypeVar("F", bound=Callable[..., Any])

_FULL_NAMES = {"absolute": "abs", "conjugate": "conj", "deg2rad": "radians", "rad2deg": "degrees"}
_SUBMODULES = {
    "numpy.linalg": {"norm", "vector_norm"},
    "numpy.lib.stride_tricks": {"sliding_window_view"},
}

# Ours by NumPy's name. The modules that define functions add theirs.
FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(_core, name) for name in dir(_core) if not name.startswith("_")},
    "amin": _core.min,
    "amax": _core.max,
}
# Those that NumPy calls for `like=`. They take that Array first.
MAKERS: dict[str, Callable[..., Any]] = {}
_LOOK_ONLY_AT_FORM = {"shape", "ndim", "size", "result_type", "iscomplexobj", "isrealobj"}


def _remembered(function: F) -> F:
    """As lru_cache, whose own type takes no class for hashable."""
    return cast(F, functools.lru_cache(function))


def serves_numpy(function: F) -> F:
    """Makes NumPy's function of the same name call this one when it is given an Array."""
    FUNCTIONS[function.__name__] = function
    return function


def resolve_dtypes(name: str, first: Any, last: Any, dtype: Any) -> tuple[Any, Any, Any]:
    """Called by the engine: the dtypes of the first and last arguments, and of the result."""
    if name in _core._steps:  # of gs.special, whose loops are those of SciPy
        kinds = [kind for kind in (first, last) if isinstance(kind, np.dtype)]
        wanted = np.dtype(dtype or ("f4" if kinds and all(k == "f4" for k in kinds) else "f8"))
        if wanted not in ("f4", "f8") or any(np.dtype(k).kind == "c" for k in (first, last)):
            raise TypeError(f"{name}() takes real numbers, and gives float32 or float64")
        return wanted, wanted, wanted
    ufunc = getattr(np, name)
    signature = (*[None] * ufunc.nin, None if dtype is None else np.dtype(dtype).type)
    found = ufunc.resolve_dtypes((*(first, last)[: ufunc.nin], None), signature=signature)
    return found[0], found[-2], found[-1]


@_remembered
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
    if others and any(map(is_dask, others)):  # whose chunks ours may be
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
    """Called by the engine too, for an operand that is neither an array nor a number."""
    for x in (a, b):
        opts_out = getattr(type(x), "__array_ufunc__", True) is None
        if x is None or isinstance(x, str | bytes) or opts_out or is_dask(type(x)):
            return NotImplemented
    return _run(FUNCTIONS[name], (type(a), type(b)), (a, b), {} if out is None else {"out": out})


@_remembered
def _ufunc_like(ufunc: np.ufunc) -> Any:
    name = ufunc.__name__
    if getattr(np, name, None) is ufunc:
        return FUNCTIONS.get(_FULL_NAMES.get(name, name))
    is_scipys = getattr(sys.modules.get("scipy.special._ufuncs"), name, None) is ufunc
    return _core._steps.get(name) if is_scipys else None


def run_ufunc(value: Any, ufunc: np.ufunc, method: str, inputs: Any, kwargs: Any) -> Any:
    found = _ufunc_like(ufunc)
    if not (ours := found if method == "__call__" else getattr(found, method, None)):
        name = ufunc.__name__
        ours = value._unsupported(f"numpy.{name}.{method}" if found else f"the ufunc {name}")
    return _run(ours, map(type, inputs + kwargs.get("out", ())), inputs, kwargs)


def _stand_in(x: Any) -> Any:
    is_ours = hasattr(type(x), "_unsupported")
    return np.broadcast_to(np.empty((), x.dtype), x.shape) if is_ours else x


def _on_host(x: Any) -> Any:
    return np.array(x)[()] if isinstance(x, _core._Value) else x


def run_function(
    value: Any, function: Callable[..., Any], kinds: Iterable[type], args: Any, kwargs: Any
) -> Any:
    name = function.__name__
    if name not in _SUBMODULES.get(function.__module__, ()) and vars(np).get(name) is not function:
        name = ""
    if name in _LOOK_ONLY_AT_FORM:
        return function(*map(_stand_in, args), **{k: _stand_in(v) for k, v in kwargs.items()})
    if name == "linspace" and not any(hasattr(kind, "devices") for kind in kinds):
        return function(*map(_on_host, args), **{k: _on_host(v) for k, v in kwargs.items()})
    if name in MAKERS:  # like an ndarray, for which a placeholder stands, is NumPy's own way
        is_array = hasattr(type(value), "devices")
        return MAKERS[name](value, *args, **kwargs) if is_array else function(*args, **kwargs)
    ours = FUNCTIONS.get(name) or value._unsupported(f"{function.__module__}.{function.__name__}")
    return _run(ours, kinds, args, kwargs)
