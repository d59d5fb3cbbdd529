"""The distinct elements of an array."""

from typing import Any, NamedTuple, Unpack

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from . import _core, _selecting, _views
from ._composite import composite
from ._joining import concatenate
from ._masked import Masked
from ._placement import filled, new_like
from ._reshape import reshape_result
from ._scans import cumsum
from ._sorting import lexical_order, order_of_lines, sorted_lines
from ._types import Launch, Operand

__all__ = ["unique", "unique_all", "unique_counts", "unique_inverse", "unique_values"]


class UniqueAllResult(NamedTuple):
    values: Any
    indices: Any
    inverse_indices: Any
    counts: Any


class UniqueCountsResult(NamedTuple):
    values: Any
    counts: Any


class UniqueInverseResult(NamedTuple):
    values: Any
    inverse_indices: Any


def _are_first(x: Any, equal_nan: bool) -> Any:
    """Of each sorted element or row, whether it differs from the one before."""
    differs = x[1:] != x[:-1]
    if x.ndim > 1:
        differs = _core.any(differs, tuple(range(1, x.ndim)))
    elif equal_nan:
        differs &= ~_core.isnan(x[:-1])
    return concatenate([np.ones(min(len(x), 1), bool), differs])


@composite("concatenate", masked="ar")
def unique(
    ar: Operand,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
    **launch: Unpack[Launch],
) -> Any:
    """The distinct elements, or slices along an axis, in order. If asked, also where each first
    occurs, which of them each element is, and how often each occurs.

    >>> gs.unique([3, 1, 3], return_counts=True)
    (array([1, 3]), array([1, 2]))
    """
    if isinstance(ar, Masked):
        ar = (
            ar.unmasked() if return_index or return_inverse or axis is not None else ar.compressed()
        )
    at = 0 if axis is None else normalize_axis_index(axis, ar.ndim)
    x = ar.reshape(-1) if axis is None else _views.moveaxis(ar, at, 0)
    if x.ndim > 1 and x.size:
        order = lexical_order(x.reshape(len(x), -1).T[::-1], 0)
    elif x.ndim > 1 or return_index or return_inverse:
        order = order_of_lines(x if x.ndim == 1 else _core.any(x, tuple(range(1, x.ndim))), 0)
    else:
        order = None
    x = sorted_lines(x, 0) if order is None else x[order]
    are_first = _are_first(x, equal_nan)
    results = [_views.moveaxis(x[are_first], 0, at)]
    if return_index:
        results.append(order[are_first])
    if return_inverse:
        inverse = filled(new_like(x, [len(x)], np.int64), 0)
        inverse[order] = cumsum(are_first) - 1
        results.append(reshape_result(inverse, ar.shape) if axis is None else inverse)
    if return_counts:
        starts = concatenate([_selecting.select(are_first), [len(x)]])
        results.append(starts[1:] - starts[:-1])
    return tuple(results) if len(results) > 1 else results[0]


@composite("concatenate", masked="x")
def unique_values(x: Operand, /, **launch: Unpack[Launch]) -> Any:
    """The distinct elements in order. Every NaN is distinct.

    >>> gs.unique_values([3, 1, 3])
    array([1, 3])
    """
    return unique(x, equal_nan=False)


@composite("concatenate", masked="x")
def unique_counts(x: Operand, /, **launch: Unpack[Launch]) -> UniqueCountsResult:
    """As `unique_values`, with how often each occurs.

    >>> gs.unique_counts([3, 1, 3]).counts
    array([1, 2])
    """
    return UniqueCountsResult(*unique(x, return_counts=True, equal_nan=False))


@composite("concatenate")
def unique_inverse(x: Operand, /, **launch: Unpack[Launch]) -> UniqueInverseResult:
    """As `unique_values`, with which of those each element is.

    >>> gs.unique_inverse([3, 1, 3]).inverse_indices
    array([1, 0, 1])
    """
    return UniqueInverseResult(*unique(x, return_inverse=True, equal_nan=False))


@composite("concatenate")
def unique_all(x: Operand, /, **launch: Unpack[Launch]) -> UniqueAllResult:
    """As `unique_values`, with all else that `unique` can give.

    >>> gs.unique_all([3, 1, 3]).indices
    array([1, 0])
    """
    return UniqueAllResult(*unique(x, True, True, True, equal_nan=False))
