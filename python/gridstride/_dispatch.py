"""NumPy's protocols, by which np.multiply(x, y) and np.sum(x) run here, and its promotion rules."""

import functools
import sys
from collections.abc import Callable, Iterable
from typing import Any, TypeVar, cast

import numpy as np

from . import _core
from ._errors import UnreadableError

F = TypeVar("F", bound=Callable[..., Any])

# NumPy's ufuncs, from where it defines them. A profiler may have wrapped those of `numpy` itself.
UFUNCS = vars(sys.modules["numpy._core._multiarray_umath"])

_FULL_NAMES = {"absolute": "abs", "conjugate": "conj", "deg2rad": "radians", "rad2deg": "degrees"}
_NUMPYS_NAMES = {"abs": "absolute", "conj": "conjugate"}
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
# How masked values take ufuncs, operators and in-place operators: see _masked_rules.py.
MASKED_RULES: dict[str, Callable[..., Any]] = {}
_LOOK_ONLY_AT_FORM = {"shape", "ndim", "size", "result_type", "iscomplexobj", "isrealobj"}


def remembered(function: F) -> F:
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
    ufunc = UFUNCS[_NUMPYS_NAMES.get(name, name)]
    signature = (*[None] * ufunc.nin, None if dtype is None else np.dtype(dtype).type)
    found = ufunc.resolve_dtypes((*(first, last)[: ufunc.nin], None), signature=signature)
    return found[0], found[-2], found[-1]


def is_ours(kind: type) -> bool:
    return kind.__module__.partition(".")[0] == "gridstride" and hasattr(kind, "__array_ufunc__")


def _has_own_rules(x: Any) -> bool:
    """Whether it stands for a masked array or a store, which know best how to meet an Array."""
    return is_ours(type(x)) and not isinstance(x, _core._Value)


def _never_equal(name: str, a: Any, b: Any) -> Any:
    """`==` or `!=` of an array and something that no number equals; or else None."""
    for x, other in ((a, b), (b, a)):
        if name in ("equal", "not_equal") and (other is None or isinstance(other, str | bytes)):
            return _core.logical_or(x, True) if name == "not_equal" else _core.logical_and(x, False)
    return None


@remembered
def overrides_numpy(kind: type) -> bool:
    """Whether another library's type has its own idea of NumPy's functions."""
    return not is_ours(kind) and any(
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
    if (answer := _never_equal(name, a, b)) is not None:
        return answer
    if out is None and _has_own_rules(b):
        return NotImplemented
    for x in (a, b):
        opts_out = getattr(type(x), "__array_ufunc__", True) is None
        if x is None or isinstance(x, str | bytes) or opts_out or is_dask(type(x)):
            return NotImplemented
    return _run(FUNCTIONS[name], (type(a), type(b)), (a, b), {} if out is None else {"out": out})


@remembered
def ufunc_like(ufunc: np.ufunc) -> Any:
    name = ufunc.__name__
    if UFUNCS.get(name) is ufunc:
        return FUNCTIONS.get(_FULL_NAMES.get(name, name))
    is_scipys = getattr(sys.modules.get("scipy.special._ufuncs"), name, None) is ufunc
    return _core._steps.get(name) if is_scipys else None


def run_ufunc(value: Any, ufunc: np.ufunc, method: str, inputs: Any, kwargs: Any) -> Any:
    if isinstance(value, _core._Value) and any(map(_has_own_rules, inputs)):
        return NotImplemented
    is_plain_call = method == "__call__" and len(inputs) == 2 and not kwargs
    if is_plain_call and (answer := _never_equal(ufunc.__name__, *inputs)) is not None:
        return answer
    found = ufunc_like(ufunc)
    if not (ours := found if method == "__call__" else getattr(found, method, None)):
        name = ufunc.__name__
        ours = value._unsupported(f"numpy.{name}.{method}" if found else f"the ufunc {name}")
    return _run(ours, map(type, inputs + kwargs.get("out", ())), inputs, kwargs)


def _stand_in(x: Any) -> Any:
    return np.broadcast_to(np.empty((), x.dtype), x.shape) if is_ours(type(x)) else x


def _is_masked_array(x: Any) -> bool:
    return isinstance(x, np.ma.MaskedArray) or (is_ours(type(x)) and hasattr(type(x), "has_mask"))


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
    if name == "where":  # NumPy's, unlike np.ma's, sees only the data of a masked array
        args = [x.data if _is_masked_array(x) else x for x in args]
    if name == "linspace" and not any(hasattr(kind, "devices") for kind in kinds):
        return function(*map(_on_host, args), **{k: _on_host(v) for k, v in kwargs.items()})
    if name in MAKERS:  # like an ndarray, for which a placeholder stands, is NumPy's own way
        is_array = hasattr(type(value), "devices")
        return MAKERS[name](value, *args, **kwargs) if is_array else function(*args, **kwargs)
    ours = FUNCTIONS.get(name) or value._unsupported(f"{function.__module__}.{function.__name__}")
    return _run(ours, kinds, args, kwargs)
