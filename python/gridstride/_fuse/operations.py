"""What the engine needs to know to route the operations of a fused function.

csrc/binding/proxy/operation.h describes their kinds.
"""

import functools
import operator
import sys
from collections.abc import Sequence
from contextvars import ContextVar
from typing import Any

import numpy as np

from .. import _core
from .._array.primitives import download
from .._array.protocols import FUNCTIONS, INSPECTORS, UFUNCS, StandIn, name_of, our_ufunc
from .._array.value import Value
from .._inputs.masked import Masked
from .._runtime.device import CPU
from .._runtime.devices import AUTO, chosen_default, devices_for_call
from .._runtime.errors import are_warnings_watched
from .parameters import Viewed
from .reach import is_library
from .tracing import leaves

# Functions and methods whose kind does not follow from how they are defined.
_KINDS = {
    "view": (*INSPECTORS, "empty_like", "real", "imag", "split", "array_split", "unstack"),
    "in_place": (
        "astype",
        "conj",
        "conjugate",
        "copy",
        "copyto",
        "fill",
        "ones_like",
        "zeros_like",
    ),
    "outer": ("kron", "meshgrid", "outer"),
    "composed": ("dot", "einsum"),
    "lookup": ("at", "fill_diagonal", "item", "searchsorted", "take", "take_along_axis", "trace"),
    "search": ("digitize", "interp"),
    "lacking": ("may_share_memory", "shares_memory"),  # whose answer is about the real memory
}
_KIND_BY_NAME = {name: kind for kind, names in _KINDS.items() for name in names}
# How many threads the engine needs to match NumPy on the CPU, where that is more than one. For
# products NumPy's BLAS has as many threads. Sorting one line takes only one, and so does adding to
# a large table. Transforms and solvers are NumPy's own there.
_NEVER = 1_000_000
_THREADS_TO_MATCH = {
    2: ("prod", "tril", "triu"),
    3: ("argmax", "argmin", "count_nonzero", "einsum", "isin", "nanmax", "nanmin", "norm"),
    4: ("all", "amax", "amin", "any", "array_equal", "max", "min", "ptp"),
    5: ("argwhere", "flatnonzero", "nonzero"),
    8: ("interp", "repeat"),
    16: ("convolve", "correlate"),
    _NEVER: ("argsort", "at", "bincount", "dot", "inner", "matmul", "tensordot", "vdot", "vecdot"),
}
_THREADS_BY_NAME = {name: n for n, names in _THREADS_TO_MATCH.items() for name in names}
# These have several right answers, such as vectors of either sign. A fused function must give the
# one that NumPy does, unless it calls ours by name.
_CHOSEN_BY_NUMPY = {"argpartition", "eig", "eigh", "eigvals", "partition", "svd"}
_ASK_OF_MEMORY = ("shares_memory", "share_memory")
_ATTRIBUTES = {"T", "mT", "real", "imag"}  # those of an ndarray that are views


def _kind_of_ours(name: str, ours: Any) -> str:
    wrapper = getattr(ours, "_wrapper", None)
    if (listed := _KIND_BY_NAME.get(name.rpartition(".")[2])) is not None:
        return listed
    if wrapper is None:  # It makes an Array, or only says that it is missing.
        return "composed" if name == "full_like" else "lacking"
    if Viewed.__metadata__[0] in wrapper.parameters.roles.values():  # type: ignore[attr-defined]
        return "view"
    return "quick" if wrapper.shortcut else "composed"


def _kind(function: Any) -> str:
    if isinstance(function, str):  # a method
        if function.startswith("_") or not (hasattr(Value, function) or hasattr(Masked, function)):
            return "lacking"
        if function in FUNCTIONS:
            return _kind_of_ours(function, FUNCTIONS[function])
        return _KIND_BY_NAME.get(function, "composed")
    if function is operator.matmul:
        return "composed"
    if isinstance(function, _core.Function):
        return _kind_of_ours(function.__qualname__, function)
    if isinstance(function, np.ufunc):
        ours = our_ufunc(function)
        return _kind_of_ours("", ours) if ours else "lacking"
    if isinstance(ufunc := getattr(function, "__self__", None), np.ufunc):
        ours = getattr(our_ufunc(ufunc), function.__name__, None)
        return _kind_of_ours(function.__name__, ours) if hasattr(ours, "_wrapper") else "lacking"
    name = name_of(function)
    is_known = name in FUNCTIONS or name in INSPECTORS
    return _kind_of_ours(name, FUNCTIONS.get(name)) if is_known else "lacking"


def _einsum_of_several(*operands: Any, **keywords: Any) -> Any:
    if len(operands) == 2 and isinstance(operands[0], str):
        raise TypeError("of one operand, NumPy may give a view that can be written")
    return FUNCTIONS["einsum"](*operands, **keywords)


def _argsort_as_numpy(
    a: Any, axis: Any = -1, kind: Any = None, order: Any = None, *, stable: Any = None
) -> Any:
    """Ours is stable. Unless NumPy's is asked to be, only it knows its order for equal values."""
    indices = FUNCTIONS["argsort"](a, axis, kind, order, stable=stable)
    if not stable and kind not in ("stable", "mergesort"):
        ascending = FUNCTIONS["take_along_axis"](a, indices, axis).swapaxes(axis or 0, 0)
        if not _core.all(ascending[1:] > ascending[:-1]):
            raise NotImplementedError("there are equal values or NaN")
    return indices


_STRICTER = {"argsort": _argsort_as_numpy, "einsum": _einsum_of_several}


def _threads_to_match(name: str, function: Any) -> int:
    is_solver = str(getattr(function, "__module__", "")).endswith((".fft", ".linalg"))
    return _THREADS_BY_NAME.get(name, _NEVER if is_solver else 1)


def kind_of_operation(function: Any) -> tuple[int, Any, int]:
    """Describe a function, or a method by its name, as the fields of gs_operation do: its kind, our
    version of NumPy's function, and the threads that it needs to match NumPy."""
    name = function if isinstance(function, str) else function.__name__
    ours: Any = None
    if isinstance(function, np.ufunc):
        ours = our_ufunc(function)
    elif hasattr(function, "_implementation"):
        ours = _STRICTER.get(name) or FUNCTIONS.get(name_of(function))
    elif isinstance(function, str):
        ours = _STRICTER.get(name)
    is_numpys_choice = name in _CHOSEN_BY_NUMPY and not isinstance(function, _core.Function)
    kind = "lacking" if is_numpys_choice else _kind(function)
    return _core.OPERATION_KINDS[kind], ours, _threads_to_match(name, function)


@functools.cache
def is_other_library(module: str | None, home: str | None) -> bool:
    """The package of the fused function itself counts as the user's."""
    return (module or "").partition(".")[0] != home and is_library(module)


def needs_true_class() -> bool:
    """Whether the caller is np.ma at work. It makes its results of `type(x)` if `x` claims to be an
    ndarray, and converts `x` if not."""
    frame = sys._getframe(1)
    is_of_np_ma = str(frame.f_globals.get("__name__")).startswith("numpy.ma")
    return is_of_np_ma and frame.f_code.co_name != "isMaskedArray"


def numpy_reports_errors() -> tuple[bool, ContextVar[Any]]:
    """Whether np.errstate asks for what the engine cannot do, and the variable that holds it."""
    wanted = set(np.geterr().values())
    reports = not wanted <= {"ignore", "warn"} or ("warn" in wanted and are_warnings_watched())
    return reports, UFUNCS["_extobj_contextvar"]


def default_placement() -> tuple[bool, bool]:
    """Whether large work may go to a GPU, and whether the user has left the choice to us."""
    devices = devices_for_call(None)
    has_gpu = _core.gpu_count() > 0 if devices == AUTO else devices != (CPU,)
    return has_gpu, has_gpu and chosen_default() is None


def is_device_named() -> bool:
    return chosen_default() not in (None, AUTO)


def engine_attribute(x: Any, name: str) -> Any:
    """Return an attribute that needs no values. An AttributeError leaves it to the real object."""
    if isinstance(x, StandIn):
        return x.attribute(name)
    if name not in _ATTRIBUTES:
        raise AttributeError(name)
    return getattr(x, name)


def call_with(function: Any, values: Sequence[Any], keywords: tuple[str, ...] | None) -> Any:
    """Call a function, or a method by its name. The last values belong to the `keywords`."""
    count = len(values) - len(keywords or ())
    named = dict(zip(keywords or (), values[count:], strict=True))
    if isinstance(function, str):
        return getattr(values[0], function)(*values[1:count], **named)
    return function(*values[:count], **named)


def run_on_copies(function: Any, values: tuple[Any, ...], keywords: tuple[str, ...] | None) -> Any:
    """Run one of NumPy's functions on read-only copies of the placeholders among its arguments.

    Return NotImplemented if it needs their own memory: to write to it, or to make a view of it.
    """
    if function is setattr or getattr(function, "__name__", "").endswith(_ASK_OF_MEMORY):
        return NotImplemented
    copies: list[Any] = []

    def copied(x: Any) -> Any:
        if type(x) in (tuple, list):
            return type(x)(map(copied, x))
        if not isinstance(x, Value):
            return x
        copies.append(download(x))
        copies[-1].flags.writeable = False
        return copies[-1][()] if x._is_scalar else copies[-1]

    try:
        result = call_with(function, copied(values), keywords)
    except ValueError:
        return NotImplemented
    arrays = [x for x in leaves(result) if isinstance(x, np.ndarray)]
    has_view = any(np.may_share_memory(x, copy) for x in arrays for copy in copies)
    return NotImplemented if has_view else result
