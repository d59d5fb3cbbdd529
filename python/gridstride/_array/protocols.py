"""NumPy's protocols, by which `np.multiply(x, y)` and `np.sum(x)` run here for an Array `x`."""

import atexit
import functools
import math
import sys
import typing
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from .. import _core
from .._runtime.errors import UnreadableError
from .._runtime.help import F
from .._runtime.types import DType
from .primitives import NUMBERS, PROXY_TYPES

# The public functions by NumPy's name for each, such as "sum" or "linalg.norm". The decorator
# `function` fills this in, so that the modules below it can call them too.
FUNCTIONS: dict[str, _core.Function] = {}

# NumPy's ufuncs, from where it defines them. A profiler may have wrapped those of `numpy` itself.
UFUNCS = vars(sys.modules["numpy._core._multiarray_umath"])

_HOST_OPERAND_TYPES = frozenset(
    {np.ndarray, *NUMBERS, *(np.dtype(code).type for code in "?bhilBHILefdFD")}
)
# NumPy calls these with `like=` and no array argument.
_MAKERS = {"array", "asarray", "empty", "zeros", "ones", "full", "arange", "eye", "identity", "tri"}
# These need only the shape and dtype, so NumPy's own can answer.
INSPECTORS = {
    "shape", "ndim", "size", "result_type", "iscomplexobj", "isrealobj", "common_type",
    "einsum_path",
}  # fmt: skip


class StandIn:
    """The base of what the engine has behind the proxy of a masked array or a store."""

    shape: tuple[int, ...]
    dtype: DType

    @property
    def bytes_to_lend(self) -> float:
        """How many bytes must come home before NumPy can take over for good."""
        return math.inf

    def attribute(self, name: str) -> object:
        """Return an attribute of the real object, or raise AttributeError to leave it to that."""
        raise NotImplementedError

    def lend(self, given: Any) -> object:
        """Return the real object, which is `given` if that is not None, ready for any use."""
        raise NotImplementedError

    def without_mask(self) -> object:
        """Return what a NumPy function that knows nothing of masks would see."""
        return self


def unsupported(what: str) -> TypeError:
    """Make the error for a part of NumPy that is not implemented, with the way round it."""
    return TypeError(
        f"{what} is not implemented for gridstride.Array: copy the data to the host with "
        "gs.gather(x) to use NumPy's"
    )


def resolve_dtypes(name: str, first: Any, last: Any, dtype: Any) -> tuple[DType, DType, DType]:
    """Return the dtypes in which an operation takes its first and last operands, and gives its
    result. `first` and `last` are dtypes, or the types of Python's numbers."""
    if name in _core.SPECIAL_OPS:  # whose rule is SciPy's
        dtypes = [x for x in (first, last) if isinstance(x, np.dtype)]
        wanted = np.dtype(dtype or ("f4" if dtypes and all(x == "f4" for x in dtypes) else "f8"))
        if wanted not in ("f4", "f8") or any(np.dtype(x).kind == "c" for x in (first, last)):
            raise TypeError(f"{name}() takes real numbers, and gives float32 or float64")
        return wanted, wanted, wanted
    ufunc = UFUNCS[{"abs": "absolute", "conj": "conjugate"}.get(name, name)]
    signature = (*[None] * ufunc.nin, None if dtype is None else np.dtype(dtype).type)
    found = ufunc.resolve_dtypes((*(first, last)[: ufunc.nin], None), signature=signature)
    return found[0], found[-2], found[-1]


def remembered(function: F) -> F:
    """Cache what is found out about classes, until the program exits. A class keeps its module's
    globals alive, and the files among those must be closed."""
    cached = functools.lru_cache(function)
    atexit.register(cached.cache_clear)
    return typing.cast(F, cached)


@remembered
def overrides_numpy(kind: type) -> bool:
    """Whether a type of another library has its own versions of NumPy's functions."""
    is_ours = issubclass(kind, _core.Value | StandIn) or kind in PROXY_TYPES
    return not is_ours and any(
        getattr(kind, name, None) not in (None, getattr(np.ndarray, name))
        for name in ("__array_ufunc__", "__array_function__")
    )


def is_dask(kind: type) -> bool:
    return hasattr(kind, "__dask_graph__")


def _call_or_decline(
    ours: Callable[..., Any] | TypeError, kinds: Iterable[type], args: Any, kwargs: Any
) -> Any:
    """Call our function, or raise the error that stands in its place.

    If another library's array is among the arguments, that library gets its turn instead wherever
    we lack the function or cannot read its array. Dask always does, as its chunks may be Arrays.
    """
    others = list(filter(overrides_numpy, kinds))
    if others and (isinstance(ours, TypeError) or any(map(is_dask, others))):
        return NotImplemented
    if isinstance(ours, TypeError):
        raise ours
    try:
        return ours(*args, **kwargs)
    except UnreadableError:
        if others:
            return NotImplemented
        raise


def _compare_with_stranger(name: str, a: object, b: object) -> object:
    """Answer `==` or `!=` with None or a string, which no number equals. Otherwise return None."""
    for x, other in ((a, b), (b, a)):
        if other is None or isinstance(other, str | bytes):
            if name == "equal":
                return FUNCTIONS["logical_and"](x, False)
            if name == "not_equal":
                return FUNCTIONS["logical_or"](x, True)
    return None


def run_operator(name: str, a: object, b: object, out: object) -> Any:
    """Apply a binary operator, of which an operand may belong to another library."""
    if (answer := _compare_with_stranger(name, a, b)) is not None:
        return answer
    if out is None and isinstance(b, StandIn):
        return NotImplemented
    for x in (a, b):
        opts_out = getattr(type(x), "__array_ufunc__", True) is None
        if x is None or isinstance(x, str | bytes) or opts_out or is_dask(type(x)):
            return NotImplemented
    keywords = {} if out is None else {"out": out}
    return _call_or_decline(FUNCTIONS[name], (type(a), type(b)), (a, b), keywords)


@remembered
def our_ufunc(ufunc: np.ufunc) -> _core.Function | None:
    """Find our function for a ufunc of NumPy or of scipy.special."""
    name = ufunc.__name__
    if UFUNCS.get(name) is ufunc:
        return FUNCTIONS.get(name)
    is_scipys = getattr(sys.modules.get("scipy.special._ufuncs"), name, None) is ufunc
    return FUNCTIONS.get(f"special.{name}") if is_scipys else None


def run_ufunc(x: object, ufunc: np.ufunc, method: str, inputs: Any, kwargs: Any) -> Any:
    """Implement `x.__array_ufunc__`."""
    is_usual = method == "__call__" and not kwargs and isinstance(x, _core.Value)
    if (
        is_usual
        and {*map(type, inputs)} - _HOST_OPERAND_TYPES == {type(x)}
        and (ours := our_ufunc(ufunc))
    ):
        return ours(*inputs)
    if isinstance(x, _core.Value) and any(isinstance(each, StandIn) for each in inputs):
        return NotImplemented  # the stand-in has rules of its own
    name = ufunc.__name__
    is_plain_call = method == "__call__" and len(inputs) == 2 and not kwargs
    if is_plain_call and (answer := _compare_with_stranger(name, *inputs)) is not None:
        return answer
    found = our_ufunc(ufunc)
    call = found if method == "__call__" else getattr(found, method, None)
    if call is None:
        call = unsupported(f"numpy.{name}.{method}" if found else f"the ufunc {name}")
    return _call_or_decline(call, map(type, inputs + kwargs.get("out", ())), inputs, kwargs)


def _call_with_each(
    convert: Callable[[Any], Any], function: Callable[..., Any], args: Any, kwargs: Any
) -> Any:
    return function(*map(convert, args), **{key: convert(x) for key, x in kwargs.items()})


def _as_empty_ndarray(x: object) -> object:
    if isinstance(x, _core.Value | StandIn):
        return np.broadcast_to(np.empty((), x.dtype), x.shape)
    return x


def _without_mask(x: object) -> object:
    if isinstance(x, np.ma.MaskedArray):
        return x.data
    return x.without_mask() if isinstance(x, StandIn) else x


def name_of(function: Callable[..., Any]) -> str:
    """Return the key in FUNCTIONS that one of NumPy's functions would have."""
    name: str = function.__name__
    if vars(np).get(name) is function:
        return name
    return f"{function.__module__}.{name}".removeprefix("numpy.")


def run_function(
    x: Any, function: Callable[..., Any], kinds: Iterable[type], args: Any, kwargs: Any
) -> Any:
    """Implement `x.__array_function__`."""
    name = name_of(function)
    if name in INSPECTORS:
        return _call_with_each(_as_empty_ndarray, function, args, kwargs)
    if name in _MAKERS:
        kwargs = {key: kwargs[key] for key in kwargs.keys() - {"subok", "device"}}
        return FUNCTIONS[name](*args, **kwargs, device=x.devices[0])
    if name == "where":  # NumPy's, unlike np.ma's, sees only the data of a masked array
        args = list(map(_without_mask, args))
    ours = FUNCTIONS.get(name) or unsupported(f"{function.__module__}.{function.__name__}")
    return _call_or_decline(ours, kinds, args, kwargs)
