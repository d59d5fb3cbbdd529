"""NumPy's protocols, by which np.multiply(x, y) and np.sum(x) run here, and its promotion rules."""

import functools
import warnings
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core

if TYPE_CHECKING:
    from ._value import Value

_FULL_NAMES = {"absolute": "abs", "conjugate": "conj"}


def resolve_dtypes(name: str, first: Any, last: Any, dtype: Any) -> tuple[Any, Any, Any]:
    """Called by the engine: the dtypes of the first and last arguments, and of the result."""
    ufunc = getattr(np, name)
    signature = (*[None] * ufunc.nin, None if dtype is None else np.dtype(dtype).type)
    found = ufunc.resolve_dtypes((*(first, last)[: ufunc.nin], None), signature=signature)
    return found[0], found[-2], found[-1]


def warn_of_discarding() -> None:
    """Called by the engine."""
    message = "Casting complex values to real discards the imaginary part"
    warnings.warn(message, np.exceptions.ComplexWarning, stacklevel=2)


def _belongs_to_dask(kind: type) -> bool:
    return hasattr(kind, "__dask_graph__")


def run_ufunc(value: "Value", ufunc: np.ufunc, method: str, inputs: Any, kwargs: Any) -> Any:
    if any(_belongs_to_dask(type(operand)) for operand in inputs):
        return NotImplemented
    name = _FULL_NAMES.get(ufunc.__name__, ufunc.__name__)
    if method != "__call__":
        raise value._unsupported(f"numpy.{name}.{method}")
    if getattr(np, name, None) is not ufunc or not hasattr(_core, name):
        raise value._unsupported(f"the ufunc {name}")
    return getattr(_core, name)(*inputs, **kwargs)


def _on_a_stand_in(function: Callable[..., Any]) -> Callable[..., Any]:
    """For NumPy's functions that look only at shapes and dtypes."""

    def stand_in(x: Any) -> Any:
        return np.broadcast_to(np.empty((), x.dtype), x.shape) if isinstance(x, _core._Value) else x

    return lambda *args, **kwargs: function(*map(stand_in, args), **kwargs)


def _like(function: Callable[..., Any]) -> Callable[..., Any]:
    """Takes NumPy's `order` and `subok`, which change no value."""
    return lambda *args, order="K", subok=True, **kwargs: function(*args, **kwargs)


@functools.cache
def _functions() -> dict[str, Callable[..., Any]]:
    from . import _creation, _joining

    computing = {name: getattr(_core, name) for name in dir(_core) if not name.startswith("_")}
    making = ("empty_like", "zeros_like", "ones_like", "full_like")
    looking = ("shape", "ndim", "size", "result_type", "iscomplexobj", "isrealobj")
    return {
        **computing,
        **{name: _like(getattr(_creation, name)) for name in making},
        **{name: _on_a_stand_in(getattr(np, name)) for name in looking},
        "amin": _core.min,
        "amax": _core.max,
        "concatenate": _joining.concatenate,
        "stack": _joining.stack,
        "astype": lambda x, dtype, copy=True: x.astype(dtype, copy=copy),
        "copy": _like(lambda a: a.copy()),
        "real": lambda val: val.real,
        "imag": lambda val: val.imag,
        "reshape": lambda a, shape: a.reshape(shape),
        "transpose": lambda a, axes=None: a.transpose(axes),
    }


def run_function(
    value: "Value", function: Callable[..., Any], types: Collection[type], args: Any, kwargs: Any
) -> Any:
    from . import _array, _creation

    if any(map(_belongs_to_dask, types)):
        return NotImplemented
    name = function.__name__
    if getattr(np, name, None) is function:
        if name in _functions():
            return _functions()[name](*args, **kwargs)
        if name in ("array", "asarray", "empty", "zeros", "ones", "full") and isinstance(
            value, _array.Array
        ):
            return _creation.make_like(value, name, args, kwargs)
    raise value._unsupported(f"{function.__module__}.{name}")
