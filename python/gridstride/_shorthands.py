"""NumPy's shorthands for indexing, joining and choosing."""

import itertools
import math
import operator
from collections.abc import Iterable, Sequence
from typing import Any, Unpack

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.typing import DTypeLike

from . import _core, _tables, _views
from ._composite import check_meaning, composite, fused
from ._creation import asarray
from ._device import DevicesLike
from ._dispatch import serves_numpy
from ._joining import concatenate, stack
from ._masked import store_behind
from ._moving import repeat
from ._operands import as_assigned, as_checked, as_operand, as_out, as_updated, as_weak, in_memory
from ._placement import as_shape, at_least, filled, laid_out, new_like
from ._ranges import arange
from ._scans import cumsum
from ._selecting import nonzero
from ._types import Casting, Launch, Operand, Shape
from ._value import check_cast
from ._views import viewed

__all__ = [
    "append", "argwhere", "array_split", "ascontiguousarray", "atleast_1d", "atleast_2d",
    "atleast_3d", "column_stack", "copyto", "diag", "dstack", "fill_diagonal", "fliplr", "flipud",
    "indices", "putmask", "ravel_multi_index", "rot90", "select",
    "tril_indices", "triu_indices", "unravel_index",
]  # fmt: skip


def _one_or_all(views: Iterable[Any]) -> Any:
    found = tuple(views)
    return found[0] if len(found) == 1 else found


@serves_numpy
def atleast_1d(*arys: Any) -> Any:
    """A view of each, with an axis.

    >>> gs.atleast_1d(7)
    array([7])
    """
    return _one_or_all(at_least(1, viewed(a)) for a in arys)


@serves_numpy
def atleast_2d(*arys: Any) -> Any:
    """A view of each, with two axes or more. A vector is a row.

    >>> gs.atleast_2d([1, 2])
    array([[1, 2]])
    """
    return _one_or_all(at_least(2, viewed(a)) for a in arys)


@serves_numpy
def atleast_3d(*arys: Any) -> Any:
    """A view of each, with three axes or more. A matrix gains a last one.

    >>> gs.atleast_3d([1, 2]).shape
    (1, 2, 1)
    """
    return _one_or_all(x[..., None] if x.ndim == 2 else x for x in map(atleast_2d, arys))


@serves_numpy
def flipud(m: Any) -> Any:
    """A view with the rows reversed.

    >>> gs.flipud([1, 2])
    array([2, 1])
    """
    return _views.flip(m, 0)


@serves_numpy
def fliplr(m: Any) -> Any:
    """A view with the columns reversed.

    >>> gs.fliplr([[1, 2]])
    array([[2, 1]])
    """
    return _views.flip(m, 1)


@serves_numpy
def rot90(m: Any, k: int = 1, axes: tuple[int, int] = (0, 1)) -> Any:
    """A view that is turned `k` times by a right angle, from the first axis toward the second.

    >>> gs.rot90([[1, 2]])
    array([[2],
           [1]])
    """
    x = viewed(m)
    first, second = normalize_axis_tuple(axes, x.ndim)
    x = _views.flip(x, [[], [second], [first, second], [first]][k % 4])
    return x.swapaxes(first, second) if k % 2 else x


@serves_numpy
def array_split(ary: Any, indices_or_sections: Shape, axis: int = 0) -> list[Any]:
    """As `split`, but the first sections may be longer by one.

    >>> gs.array_split([1, 2, 3], 2)
    [array([1, 2]), array([3])]
    """
    x, edges = viewed(ary), as_shape(indices_or_sections)
    if not np.asarray(indices_or_sections).ndim:
        if edges[0] <= 0:
            raise ValueError("number sections must be larger than 0.")
        each, spare = divmod(x.shape[axis], edges[0])
        edges = tuple(each * i + min(i, spare) for i in range(1, edges[0]))
    return _views.split(x, edges, axis)


def ascontiguousarray(
    a: Any, dtype: DTypeLike | None = None, *, device: DevicesLike | None = None
) -> Any:
    """`a` as an Array in C order, with an axis.

    >>> gs.ascontiguousarray(7).tolist()
    [7]
    """
    x = asarray(a, dtype, "C", device=device)
    return x if x.ndim else x[None]


@serves_numpy
def append(arr: Any, values: Any, axis: int | None = None, **launch: Unpack[Launch]) -> Any:
    """A copy with more elements at the end of an axis; by default of the flattened array.

    >>> gs.append([1, 2], 3)
    array([1, 2, 3])
    """
    return concatenate((arr, values), axis, **launch)


@serves_numpy
def column_stack(tup: Iterable[Any], **launch: Unpack[Launch]) -> Any:
    """Join arrays along their second axis. A vector counts as a column.

    >>> gs.column_stack([[1], [2]])
    array([[1, 2]])
    """
    parts = [x if x.ndim > 1 else at_least(2, x).T for x in map(viewed, tup)]
    return concatenate(parts, 1, **launch)


@serves_numpy
def dstack(tup: Iterable[Any], **launch: Unpack[Launch]) -> Any:
    """Join arrays along their third axis.

    >>> gs.dstack([[1], [2]])
    array([[[1, 2]]])
    """
    return concatenate(list(map(atleast_3d, tup)), 2, **launch)


@composite("concatenate", only_moves=True)
def diag(v: Operand, k: int = 0, **launch: Unpack[Launch]) -> Any:
    """Diagonal `k` of a matrix; or the matrix that has a vector there, and zeros elsewhere.

    >>> gs.diag([1, 2])
    array([[1, 0],
           [0, 2]])
    """
    if v.ndim not in (1, 2):
        raise ValueError("Input must be 1- or 2-d.")
    if v.ndim == 2:
        return _views.diagonal(v, k)
    n = len(v) + abs(k)
    rows = filled(new_like(v, [n, 1], v.dtype), 0)
    rows[max(-k, 0) :][: len(v), 0] = v
    return _core._where(_tables.positions([n, 1]) + k == _tables.positions([n]), rows, False)


@serves_numpy
def fill_diagonal(a: Any, val: Any) -> None:
    """Set the elements whose indices are all equal, in place. A vector of values is repeated.

    >>> gs.fill_diagonal(a := np.zeros((1, 2)), 7)
    >>> a
    array([[7., 0.]])
    """
    if a.ndim < 2 or (a.ndim > 2 and len(set(a.shape)) > 1):
        raise ValueError("fill_diagonal() takes a matrix, or more axes of equal length")
    check_meaning("concatenate", [val])
    at, values = np.arange(min(a.shape)), in_memory(as_assigned(val, a.dtype)).reshape(-1)
    key, values = (at,) * a.ndim, values[at % len(values)] if len(values) > 1 else values
    if store_behind(a) is None:
        a[key] = values
    else:  # whose own indexing may take the outer product of the indices
        fused(lambda to, source: operator.setitem(to, key, source), as_updated(a), values)


@serves_numpy
def copyto(
    dst: Any, src: Any, casting: Casting = "same_kind", where: Any = True, **launch: Unpack[Launch]
) -> None:
    """Copy values into an array, where a mask is true.

    >>> gs.copyto(a := np.zeros(2), 7, where=[False, True])
    >>> a
    array([0., 7.])
    """

    def write(to: Any, source: Any, mask: Any) -> None:
        check_cast(getattr(source, "dtype", None) or np.result_type(to, source), to.dtype, casting)
        source = source.astype(to.dtype) if hasattr(source, "dtype") else np.array(source, to.dtype)
        to[...] = source if where is True else _core._where(mask, source, to)

    check_meaning("concatenate", [src], dst)
    target = as_out(dst) if where is True else as_updated(dst)
    fused(write, target, as_weak(src), as_checked(where, bool), **launch)


@serves_numpy
def putmask(a: Any, /, mask: Any, values: Any, **launch: Unpack[Launch]) -> None:
    """Set the elements where a mask is true. Too few values are repeated.

    >>> gs.putmask(a := np.zeros(3), [1, 0, 1], [7, 8])
    >>> a
    array([7., 0., 7.])
    """

    def write(to: Any, mask: Any, values: Any) -> None:
        if mask.size != to.size:
            raise ValueError("putmask: mask and data must be the same size")
        if values.size > 1:
            values = values.reshape(-1)[_tables.positions(to.shape) % values.size]
        if values.size:
            copyto(to, values, "safe", mask.reshape(to.shape).astype(bool))

    check_meaning("concatenate", [values], a)
    fused(write, as_updated(a), as_checked(mask), as_checked(values, a.dtype), **launch)


@serves_numpy
def select(
    condlist: Sequence[Any], choicelist: Sequence[Any], default: Any = 0, **launch: Unpack[Launch]
) -> Any:
    """For each element, the choice whose condition is the first to hold.

    >>> gs.select([[True, False], [True, False]], [1, 2], -1)
    array([ 1, -1])
    """

    def choose(conditions: list[Any], choices: list[Any]) -> Any:
        if any(condition.dtype != bool for condition in conditions):
            raise TypeError("the conditions of select() must be of dtype bool")
        dtype = np.result_type(*(getattr(x, "dtype", x) for x in choices))
        *choices, result = (x if hasattr(x, "dtype") else np.array(x, dtype) for x in choices)
        for condition, choice in zip(conditions[::-1], choices[::-1], strict=True):
            result = _core._where(condition, choice, result)
        return laid_out(result, range(result.ndim))[...]

    if not len(condlist) or len(condlist) != len(choicelist):
        raise ValueError("select() takes as many choices as conditions, and at least one")
    choices = [*choicelist, default]
    check_meaning("concatenate", choices)
    return fused(choose, list(map(as_operand, condlist)), list(map(as_weak, choices)), **launch)


@composite("count_nonzero")
def argwhere(a: Operand, **launch: Unpack[Launch]) -> Any:
    """A row of indices for each element that is not zero.

    >>> gs.argwhere([[0, 5]])
    array([[0, 1]])
    """
    return stack(nonzero(at_least(1, a)), 1)[:, : a.ndim]


@composite("count_nonzero")
def unravel_index(indices: Operand, shape: Shape, **launch: Unpack[Launch]) -> tuple[Any, ...]:
    """For each axis, the indices of the elements at some positions in C order.

    >>> gs.unravel_index([5], (2, 3))
    (array([1]), array([2]))
    """
    lengths = as_shape(shape)
    if indices.dtype.kind not in "biu":
        raise TypeError("only int indices permitted")
    flat = _core._copy(indices, dtype=np.int64)
    if _core.any((flat < 0) | (flat >= math.prod(lengths))):
        raise ValueError(f"an index is out of bounds for shape {lengths}")
    strides = list(itertools.accumulate(lengths[:0:-1], operator.mul, initial=1))[::-1]
    return tuple(flat // stride % n for stride, n in zip(strides, lengths, strict=False))


@serves_numpy
def ravel_multi_index(
    multi_index: Sequence[Any],
    dims: Shape,
    mode: str | Sequence[str] = "raise",
    order: str = "C",
    **launch: Unpack[Launch],
) -> Any:
    """The flat positions of the elements with some indices. Those may also `wrap` or `clip`.

    >>> gs.ravel_multi_index(([1], [2]), (2, 3))
    array([5])
    """
    lengths = as_shape(dims)
    np.ravel_multi_index((0,) * len(multi_index), lengths, mode, order)  # type: ignore[call-overload]
    modes = [mode] * len(lengths) if isinstance(mode, str) else mode

    def flatten(*given: Any) -> Any:
        axes = list(zip(given, lengths, modes, strict=True))
        flat, is_outside = 0, False
        for index, length, rule in axes if order == "C" else reversed(axes):
            if index.dtype.kind not in "biu":
                raise TypeError("only int indices permitted")
            index = index.astype(np.int64)
            if rule == "raise":
                is_outside = _core.any((index < 0) | (index >= length)) | is_outside
            index = index % length if rule == "wrap" else index.clip(0, length - 1)
            flat = flat * length + index
        if is_outside:
            raise ValueError(f"an index is out of bounds for shape {lengths}")
        return flat

    return fused(flatten, *map(as_operand, multi_index), **launch)


def indices(
    dimensions: Sequence[int],
    dtype: DTypeLike = int,
    sparse: bool = False,
    *,
    device: DevicesLike | None = None,
) -> Any:
    """For each axis of a grid, every point's index along it.

    >>> gs.indices((1, 2)).tolist()
    [[[0, 0]], [[0, 1]]]
    """
    lines = tuple(
        arange(n, dtype=dtype, device=device).reshape(
            [n if i == axis else 1 for i in range(len(dimensions))]
        )
        for axis, n in enumerate(dimensions)
    )
    return lines if sparse else stack(_views.broadcast_arrays(*lines))


def _triangle(starts: Any, stops: Any) -> tuple[Any, Any]:
    """The rows and columns of a span of columns in each row."""
    counts = stops - starts
    rows = repeat(_tables.positions(counts.shape), counts)
    shifts = cumsum(counts) - stops  # from a place in the result to a column
    return rows, _tables.positions(rows.shape) - _core._lookup(shifts, rows) if rows.size else rows


def _diagonal_columns(n: int, k: int, m: int, device: DevicesLike | None) -> Any:
    """For each row, the column of diagonal `k`, or the edge beyond which that lies."""
    return _core.clip(arange(n, device=device) + max(-n, min(k, m)), 0, max(m, 0))


def tril_indices(
    n: int, k: int = 0, m: int | None = None, *, device: DevicesLike | None = None
) -> Any:
    """The rows and columns of the elements that `tril` keeps.

    >>> gs.tril_indices(2)[0].tolist()
    [0, 1, 1]
    """
    return fused(_triangle, 0, _diagonal_columns(n, k + 1, n if m is None else m, device))


def triu_indices(
    n: int, k: int = 0, m: int | None = None, *, device: DevicesLike | None = None
) -> Any:
    """The rows and columns of the elements that `triu` keeps.

    >>> gs.triu_indices(2)[0].tolist()
    [0, 0, 1]
    """
    columns = max(n if m is None else m, 0)
    return fused(_triangle, _diagonal_columns(n, k, columns, device), columns)
