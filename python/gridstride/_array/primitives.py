"""The engine's primitives that control when and where a value is computed.

Inside a fused call a value is usually pending: the engine knows how to compute it, and waits to see
what else it can do in the same pass over the data.
"""

import typing
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .. import _core

if TYPE_CHECKING:
    from .value import Value


V = TypeVar("V", bound=_core.Value)

NUMBERS = (int, float, complex, bool)  # Python's own, which have no dtype
# What a user's fused function sees in place of ndarrays and scalars. Algorithms never see these.
PROXY_TYPES = frozenset({_core.ArrayProxy, _core.ScalarProxy})
PLAIN_TYPES = frozenset({np.ndarray, type(None), *NUMBERS})  # which have no mask and no unit


def iota(shape: Sequence[int]) -> "Value":
    """Return 0, 1, 2, ... in C order, as int64 that take no memory. It needs a fused call."""
    return _core.iota(shape, None)


def evaluate(*values: object, are_summaries: bool = False) -> None:
    """Compute the pending values among these now, in shared passes, and nothing else.

    Summaries are computed from earlier results alone, so `explain` does not count them as a pass.
    """
    _core.evaluate(values, are_summaries)


def materialize(x: V) -> V:
    """Compute `x`, and return its memory, which stays where it is for the rest of the fused call.

    A write to the result happens at once. For host data the result is an ndarray.
    """
    return _core.materialize(x, False) if isinstance(x, _core.Value) else x


def lend(x: V) -> V:
    """As `materialize`, for memory that other code may then write without the engine seeing it."""
    return _core.materialize(x, True)


def download(x: _core.Value, out: NDArray[Any] | None = None) -> NDArray[Any]:
    """Copy the values to the host."""
    return typing.cast("NDArray[Any]", _core.copy(x, out, _to_host=True))


def filled(array: V, source: object) -> V:
    """Copy `source` into the array, broadcasting and casting it, and return the array."""
    _core.copy(source, array)
    return array


def converted(x: object, dtype: DTypeLike) -> "Value":
    """Return a copy of an array or number in another dtype."""
    return _core.copy(x, dtype=dtype)


def is_array(x: object) -> bool:
    """Whether `x` is an Array, which lives on its devices. A placeholder for an ndarray is not."""
    return isinstance(x, _core.Value) and x._is_array


def is_scalar(x: object) -> bool:
    """Whether `x` is a NumPy scalar, or a value that acts as one."""
    return x._is_scalar if isinstance(x, _core.Value) else isinstance(x, np.generic)


def iota_along(length: int, axes_after: int) -> "Value":
    """Return 0, 1, 2, ... along an axis that so many axes of length 1 follow, for broadcasting."""
    return iota([length, *[1] * axes_after])
