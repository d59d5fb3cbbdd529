"""Joining arrays, and splitting them."""

import itertools
import operator
from collections.abc import Sequence
from typing import Annotated, Any, Unpack

import numpy as np
from numpy.lib.array_utils import normalize_axis_index
from numpy.typing import DTypeLike

from ..._algorithms.joining import join_along
from ..._array.allocation import copy_like
from ..._array.layout import along, as_shape, move_axes, with_leading_axes
from ..._array.value import Value
from ..._fuse.function import alias, function
from ..._fuse.parameters import Operand, Operands, Role, Viewed
from ..._fuse.tracing import leaves
from ..._fuse.wrapper import check_units
from ..._inputs.metadata import SAME_UNIT
from ..._inputs.operands import as_operand
from ..._runtime.types import Casting, Launch, Shape
from .shapes import atleast_3d, view_function

__all__ = [
    "append", "array_split", "block", "column_stack", "concat", "concatenate", "dsplit", "dstack",
    "hsplit", "hstack", "row_stack", "split", "stack", "unstack", "vsplit", "vstack",
]  # fmt: skip

# These are not fused, as each copies its operands straight to their places in the result.
joining_function = function(units=SAME_UNIT, fuses=False, moves_masks=True, stores_result=True)


def _check_not_empty(arrays: Sequence[Value], verb: str) -> None:
    if not arrays:
        raise ValueError(f"need at least one array to {verb}")


@joining_function
def concatenate(
    arrays: Operands,
    /,
    axis: int | None = 0,
    out: Any = None,
    *,
    dtype: DTypeLike | None = None,
    casting: Casting = "same_kind",
    **launch: Unpack[Launch],
) -> Value:
    """Join arrays along an axis that they have.

    arrays: The arrays, whose other axes must match.
    axis: The axis to join along. None flattens the arrays first.
    returns: A new array.

    >>> gs.concatenate([[1, 2], [3]])
    array([1, 2, 3])
    """
    _check_not_empty(arrays, "concatenate")
    if axis is None:
        arrays, axis = [x.reshape(-1) for x in arrays], 0
    if any(x.ndim == 0 for x in arrays):
        raise ValueError("zero-dimensional arrays cannot be concatenated")
    axis = normalize_axis_index(axis, arrays[0].ndim)
    return join_along(arrays, axis, out, dtype, casting, **launch)


concat = alias("concat", concatenate)


@function(units="stack", fuses=False, moves_masks=True, stores_result=True)
def stack(
    arrays: Operands,
    axis: int = 0,
    out: Any = None,
    *,
    dtype: DTypeLike | None = None,
    casting: Casting = "same_kind",
    **launch: Unpack[Launch],
) -> Value:
    """Join arrays along a new axis.

    arrays: The arrays, which must all have one shape.
    axis: Where the new axis is in the result.
    returns: A new array.

    >>> gs.stack([[1, 2], [3, 4]], axis=1)
    array([[1, 3],
           [2, 4]])
    """
    _check_not_empty(arrays, "stack")
    if len(shapes := {x.shape for x in arrays}) > 1:
        raise ValueError(f"all arrays to stack must have one shape, not {sorted(shapes)}")
    axis = normalize_axis_index(axis, arrays[0].ndim + 1)
    return join_along([x[along(axis, None)] for x in arrays], axis, out, dtype, casting, **launch)


@joining_function
def hstack(
    tup: Operands,
    *,
    dtype: DTypeLike | None = None,
    casting: Casting = "same_kind",
    **launch: Unpack[Launch],
) -> Any:
    """Join arrays along their second axis, or vectors along their only one.

    returns: A new array.

    >>> gs.hstack([[1, 2], 3])
    array([1, 2, 3])
    """
    parts = [with_leading_axes(x, 1) for x in tup]
    axis = 1 if parts and parts[0].ndim > 1 else 0
    return concatenate(parts, axis, dtype=dtype, casting=casting, **launch)


@joining_function
def vstack(
    tup: Operands,
    *,
    dtype: DTypeLike | None = None,
    casting: Casting = "same_kind",
    **launch: Unpack[Launch],
) -> Any:
    """Join arrays along their first axis. A vector counts as a row.

    returns: A new array.

    >>> gs.vstack([[1, 2], [3, 4]])
    array([[1, 2],
           [3, 4]])
    """
    parts = [with_leading_axes(x, 2) for x in tup]
    return concatenate(parts, dtype=dtype, casting=casting, **launch)


row_stack = alias("row_stack", vstack)


@joining_function
def column_stack(tup: Operands, **launch: Unpack[Launch]) -> Any:
    """Join arrays along their second axis. A vector counts as a column.

    returns: A new array.

    >>> gs.column_stack([[1], [2]])
    array([[1, 2]])
    """
    return concatenate([x if x.ndim > 1 else with_leading_axes(x, 2).T for x in tup], 1, **launch)


@joining_function
def dstack(tup: Operands, **launch: Unpack[Launch]) -> Any:
    """Join arrays along their third axis.

    returns: A new array.

    >>> gs.dstack([[1], [2]])
    array([[[1, 2]]])
    """
    return concatenate(list(map(atleast_3d, tup)), 2, **launch)


@joining_function
def append(arr: Operand, values: Operand, axis: int | None = None, **launch: Unpack[Launch]) -> Any:
    """Copy an array, with more elements at the end.

    values: The elements to add.
    axis: The axis to add them along. By default both arrays are flattened.
    returns: A new array.

    >>> gs.append([1, 2], 3)
    array([1, 2, 3])
    """
    return concatenate((arr, values), axis, **launch)


def _read_blocks(blocks: Any) -> Any:
    if isinstance(blocks, tuple):
        raise TypeError("only lists can arrange blocks, and not tuples")
    if not isinstance(blocks, list):
        check_units("block", SAME_UNIT, [blocks])
        return as_operand(blocks)
    if not blocks:
        raise ValueError("a list of blocks cannot be empty")
    return list(map(_read_blocks, blocks))


def _depth_of(blocks: Any) -> int:
    if not isinstance(blocks, list):
        return 0
    depths = set(map(_depth_of, blocks))
    if len(depths) > 1:
        raise ValueError("the lists of blocks are nested to different depths")
    return 1 + depths.pop()


@function(units=None, only_moves=True)
def block(arrays: Annotated[Any, Role(_read_blocks)]) -> Any:
    """Put an array together from nested lists of blocks.

    arrays: The innermost lists are joined along the last axis, those lists along the one before,
        and so on.
    returns: A new array.

    >>> gs.block([[np.eye(2), np.zeros((2, 1))], [7, 8, 9]])
    array([[1., 0., 0.],
           [0., 1., 0.],
           [7., 8., 9.]])
    """
    depth = _depth_of(arrays)
    ndim = max(depth, *(x.ndim for x in leaves(arrays)))

    def joined(blocks: Any, axis: int) -> Any:
        if axis == ndim:
            return with_leading_axes(blocks, ndim)
        return join_along([joined(each, axis + 1) for each in blocks], axis)

    return joined(arrays, ndim - depth) if depth else copy_like(arrays, "C")


def _sections(x: Value, cuts: Shape, axis: int, must_be_equal: bool) -> list[Value]:
    axis = normalize_axis_index(axis, x.ndim)
    edges, length = as_shape(cuts), x.shape[axis]
    if not np.asarray(cuts).ndim:
        (count,) = edges
        if count <= 0:
            raise ValueError("number sections must be larger than 0.")
        each, spare = divmod(length, count)
        if spare and must_be_equal:
            raise ValueError(f"an axis of length {length} has no {count} equal sections")
        edges = tuple(each * i + min(i, spare) for i in range(1, count))
    return [x[along(axis, slice(*pair))] for pair in itertools.pairwise([0, *edges, length])]


@view_function
def split(ary: Viewed, indices_or_sections: Shape, axis: int = 0) -> list[Value]:
    """Cut an array into parts along an axis.

    indices_or_sections: The number of equal parts, or the indices at which to cut.
    returns: A list of views.

    >>> gs.split([1, 2, 3], [1])
    [array([1]), array([2, 3])]
    """
    return _sections(ary, indices_or_sections, axis, must_be_equal=True)


@view_function
def array_split(ary: Viewed, indices_or_sections: Shape, axis: int = 0) -> list[Value]:
    """Cut an array into parts along an axis. The first parts may be longer by one.

    indices_or_sections: The number of parts, or the indices at which to cut.
    returns: A list of views.

    >>> gs.array_split([1, 2, 3], 2)
    [array([1, 2]), array([3])]
    """
    return _sections(ary, indices_or_sections, axis, must_be_equal=False)


@view_function
def hsplit(ary: Viewed, indices_or_sections: Shape) -> list[Value]:
    """Cut an array into groups of columns, or a vector into pieces.

    indices_or_sections: The number of equal parts, or the places to cut at.
    returns: A list of views.

    >>> [part.shape for part in gs.hsplit(np.ones((2, 4)), 2)]
    [(2, 2), (2, 2)]
    """
    if ary.ndim < 1:
        raise ValueError("hsplit only works on arrays of 1 or more dimensions")
    return _sections(ary, indices_or_sections, min(ary.ndim - 1, 1), must_be_equal=True)


@view_function
def vsplit(ary: Viewed, indices_or_sections: Shape) -> list[Value]:
    """Cut an array into groups of rows.

    indices_or_sections: The number of equal parts, or the places to cut at.
    returns: A list of views.

    >>> [part.shape for part in gs.vsplit(np.ones((2, 4)), 2)]
    [(1, 4), (1, 4)]
    """
    if ary.ndim < 2:
        raise ValueError("vsplit only works on arrays of 2 or more dimensions")
    return _sections(ary, indices_or_sections, 0, must_be_equal=True)


@view_function
def dsplit(ary: Viewed, indices_or_sections: Shape) -> list[Value]:
    """Cut an array into parts along its third axis.

    indices_or_sections: The number of equal parts, or the places to cut at.
    returns: A list of views.

    >>> [part.shape for part in gs.dsplit(np.ones((1, 1, 4)), 2)]
    [(1, 1, 2), (1, 1, 2)]
    """
    if ary.ndim < 3:
        raise ValueError("dsplit only works on arrays of 3 or more dimensions")
    return _sections(ary, indices_or_sections, 2, must_be_equal=True)


@view_function
def unstack(x: Viewed, /, *, axis: int = 0) -> tuple[Value, ...]:
    """Take an array apart along an axis.

    returns: A tuple with a view for each index along the axis.

    >>> gs.unstack([[1, 2], [3, 4]], axis=1)
    (array([1, 3]), array([2, 4]))
    """
    return tuple(move_axes(x, [operator.index(axis)], [0]))
