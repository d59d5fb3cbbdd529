"""Reads a key, such as the `i, :, mask` of `x[i, :, mask]`, by NumPy's rules."""

import dataclasses
import operator
from typing import Any

import numpy as np

from .. import _core
from .._array.value import Value
from .operands import as_operand


def as_index(item: Any) -> Value:
    """Read an array of integers or bools."""
    index: Value = as_operand(item)
    if not index.size and not hasattr(item, "dtype"):
        return index.astype(np.int64)
    if index.dtype.kind not in "biu":
        raise IndexError(f"arrays used as indices must be integers or bools, not {index.dtype}")
    return index


def is_index_array(item: Any) -> bool:
    return isinstance(item, np.ndarray | _core.Value)


def is_index_mask(item: Any) -> bool:
    return is_index_array(item) and item.dtype == bool


def out_of_bounds(index: int, axis: int, length: int) -> IndexError:
    return IndexError(f"index {index} is out of bounds for axis {axis} with size {length}")


def read_key(key: Any) -> tuple[Any, ...]:
    """Return the items of a key: None, `...`, slices, ints and arrays."""

    def read(item: Any) -> Any:
        if item is None or item is ... or isinstance(item, slice):
            return item
        is_integer = isinstance(item, int | np.integer) and not isinstance(item, bool)
        if isinstance(item, float | complex | str | np.inexact):
            raise IndexError(f"{item!r} is not a valid index")
        return operator.index(item) if is_integer else as_index(item)

    return tuple(map(read, key if isinstance(key, tuple) else (key,)))


@dataclasses.dataclass(repr=False, eq=False)
class Key:
    """A key with an item for each axis of the array that it indexes."""

    x: Value  # with the key's new axes added
    # Each is a range, an int or an array of integers. A mask stands at the first of its axes, with
    # None at the others.
    items: list[Any]
    place: int  # how many ranges come before the axes that the ints and arrays broadcast to
    axes: list[int]  # the axis of each item as the user counts them, for messages

    @property
    def arrays(self) -> list[Any]:
        return [item for item in self.items if is_index_array(item)]

    def lone_mask(self) -> int | None:
        """Return the axis of the only array, if it is a mask that keeps its place in the result."""
        at = next(a for a, item in enumerate(self.items) if is_index_array(item))
        ranges_before = sum(isinstance(item, range) for item in self.items[:at])
        is_lone = (
            len(self.arrays) == 1 and is_index_mask(self.items[at]) and ranges_before == self.place
        )
        return at if is_lone else None

    def view(self) -> Value:
        """Apply the ranges and the ints alone."""
        return self.x[(*map(basic_index, self.items), ...)]


def as_slice(item: range) -> slice:
    return slice(item.start, item.stop if item.stop >= 0 else None, item.step) if item else slice(0)


def basic_index(item: Any) -> slice | int:
    """Return a range as a slice and an int as it is. An array takes its whole axis."""
    if isinstance(item, range):
        return as_slice(item)
    return item if isinstance(item, int) else slice(None)


def parse_key(x: Value, given: list[Any]) -> Key:
    def axes_used(item: Any) -> int:
        return item.ndim if is_index_mask(item) else item is not None and item is not ...

    used = sum(map(axes_used, given))
    if sum(item is ... for item in given) > 1:
        raise IndexError("an index can only have a single ellipsis ('...')")
    if used > x.ndim:
        raise IndexError(
            f"too many indices: the array is {x.ndim}-dimensional, but {used} were indexed"
        )
    advanced = [i for i, item in enumerate(given) if is_index_array(item) or isinstance(item, int)]
    are_adjacent = advanced[-1] - advanced[0] < len(advanced)
    key, new_axes, axis = Key(x, [], 0, []), list[Any](), 0
    for i, item in enumerate(given if any(item is ... for item in given) else [*given, ...]):
        key.place = len(key.items) if i == advanced[0] and are_adjacent else key.place
        lengths = x.shape[axis : axis + (x.ndim - used if item is ... else axes_used(item))]
        if item is ...:
            items: list[Any] = list(map(range, lengths))
        elif not lengths:  # None, or a mask of no axes: which is one of a new axis
            items = [range(1) if item is None else item[None]]
        elif is_index_mask(item):
            if any(n not in (0, length) for n, length in zip(item.shape, lengths, strict=True)):
                raise IndexError(
                    f"a boolean index of shape {item.shape} does not match the indexed array, "
                    f"which has shape {lengths} from axis {axis}"
                )
            nothing = [np.empty(0, np.int64)] * item.ndim
            items = [item, *[None] * (item.ndim - 1)] if item.shape == lengths else nothing
        elif isinstance(item, int) and not -lengths[0] <= item < lengths[0]:
            raise out_of_bounds(item, axis, lengths[0])
        else:
            items = [item if is_index_array(item) else range(lengths[0])[item]]
        key.items += items
        key.axes += range(axis, axis + len(items))
        new_axes += [slice(None) if lengths else None] * len(items)
        axis += len(lengths)
    key.x = x[(*new_axes, ...)] if None in new_axes else x
    return key
