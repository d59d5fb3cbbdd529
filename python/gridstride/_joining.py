"""Joining arrays."""

from collections.abc import Iterable
from typing import Any, Unpack

import numpy as np
from numpy.lib.array_utils import normalize_axis_index
from numpy.typing import DTypeLike

from . import _core, _devices, _meaning
from ._array import Array
from ._composite import is_on_host
from ._dispatch import serves_numpy
from ._operands import as_checked, as_data, as_out
from ._placement import allocate_as, at_least, devices_of, new_like, strides_of
from ._shards import along
from ._types import Casting, Launch
from ._value import check_cast

__all__ = ["concat", "concatenate", "hstack", "stack", "vstack"]


def _operands(arrays: Iterable[Any], out: Any, function: str) -> list[Any]:
    given = list(arrays)
    found = list(map(as_data if out is None else as_checked, given))
    if not found:
        raise ValueError(f"need at least one array to {function}")
    if any(new is not old for new, old in zip(found, given, strict=True)):
        _meaning.check(function, given, out)
    return found


def _joined_shape(parts: list[Any], axis: int) -> tuple[int, ...]:
    first = parts[0].shape
    for number, part in enumerate(parts):
        if part.ndim != len(first) or any(
            part.shape[a] != n for a, n in enumerate(first) if a != axis
        ):
            raise ValueError(
                f"all dimensions but axis {axis} must match: array 0 has shape {first}, "
                f"and array {number} has shape {part.shape}"
            )
    return (*first[:axis], sum(part.shape[axis] for part in parts), *first[axis + 1 :])


def _joined_order(parts: list[Any]) -> list[int] | None:
    """As in NumPy, an axis moves outward past another if that is so in every part that has both."""
    if parts[0].ndim < 2:
        return None
    layouts = [(part.shape, strides_of(part)) for part in parts]
    order: list[int] = []
    for axis in range(parts[0].ndim):
        place = len(order)
        for earlier in reversed(range(len(order))):
            votes = [
                abs(strides[axis]) > abs(strides[order[earlier]])
                for shape, strides in layouts
                if shape[axis] != 1 and shape[order[earlier]] != 1
            ]
            if not all(votes):
                break
            place = earlier if votes else place
        order.insert(place, axis)
    return order


def _joined_dtype(
    parts: list[Any], out: Any, dtype: DTypeLike | None, casting: Casting
) -> np.dtype[Any]:
    if out is not None and dtype is not None:
        raise TypeError("concatenate() takes out or dtype, not both")
    dtypes = {part.dtype for part in parts}
    wanted = np.result_type(*dtypes) if dtype is None else np.dtype(dtype)
    wanted = wanted if out is None else out.dtype
    for given in dtypes:
        check_cast(given, wanted, casting)
    return wanted.newbyteorder("=")


def _join(
    parts: list[Any],
    axis: int,
    given_out: Any,
    dtype: DTypeLike | None,
    casting: Casting,
    launch: Launch,
) -> Any:
    out = None if given_out is None else as_out(given_out)
    shape, dtype = _joined_shape(parts, axis), _joined_dtype(parts, out, dtype, casting)
    if out is not None and out.shape != shape:
        raise ValueError(f"out has shape {out.shape}, but the result has shape {shape}")

    result: Any
    resident: list[Any] = [x for x in (out, *parts) if isinstance(x, Array)] or [
        x for x in (out, *parts) if not is_on_host(x)
    ]
    if resident:
        model: Any = out if out is resident[0] else max(resident, key=lambda x: x.size)
        result = allocate_as(model, shape, dtype, _joined_order(parts))
        device = launch.pop("device", None)
        if (
            isinstance(result, Array)
            and device is not None
            and _devices.for_call(device) not in (_devices.AUTO, devices_of(result))
        ):
            raise ValueError("device= is not where the Array operands are: leave it out")
    else:  # there is nothing to compute, so the data need not cross the link
        launch["device"] = "cpu" if launch.get("device") is None else launch["device"]
        in_place = (
            out is not None
            and all(type(x) is np.ndarray for x in (out, *parts))
            and not any(_core._may_overlap(out, part) for part in parts)
        )
        result = out if in_place else new_like(parts[0], shape, dtype, _joined_order(parts))

    start = 0
    for part in parts:
        stop = start + part.shape[axis]
        _core._copy(part, result[along(axis, slice(start, stop))], **launch)
        start = stop
    if out is None:
        return result
    if result is not out:
        _core._copy(result, given_out, device=None if resident else "cpu")
    return given_out


@serves_numpy
def concatenate(
    arrays: Iterable[Any],
    /,
    axis: int | None = 0,
    out: Any = None,
    *,
    dtype: DTypeLike | None = None,
    casting: Casting = "same_kind",
    **launch: Unpack[Launch],
) -> Any:
    """Join arrays along an axis that they have, as numpy.concatenate does.

    >>> gs.concatenate([[1, 2], [3]])
    array([1, 2, 3])
    """
    parts = _operands(arrays, out, "concatenate")
    if axis is None:
        parts, axis = [part.reshape(-1) for part in parts], 0
    if any(part.ndim == 0 for part in parts):
        raise ValueError("zero-dimensional arrays cannot be concatenated")
    return _join(parts, normalize_axis_index(axis, parts[0].ndim), out, dtype, casting, launch)


@serves_numpy
def stack(
    arrays: Iterable[Any],
    axis: int = 0,
    out: Any = None,
    *,
    dtype: DTypeLike | None = None,
    casting: Casting = "same_kind",
    **launch: Unpack[Launch],
) -> Any:
    """Join arrays of one shape along a new axis, as numpy.stack does.

    >>> gs.stack([[1, 2], [3, 4]], axis=1)
    array([[1, 3],
           [2, 4]])
    """
    parts = _operands(arrays, out, "stack")
    if len(shapes := {part.shape for part in parts}) > 1:
        raise ValueError(f"all arrays to stack must have one shape, not {sorted(shapes)}")
    axis = normalize_axis_index(axis, parts[0].ndim + 1)
    return _join([part[along(axis, None)] for part in parts], axis, out, dtype, casting, launch)


concat = concatenate


def _each_at_least(ndim: int, arrays: Iterable[Any]) -> list[Any]:
    return [at_least(ndim, x) for x in _operands(arrays, None, "concatenate")]


@serves_numpy
def hstack(
    tup: Iterable[Any],
    *,
    dtype: DTypeLike | None = None,
    casting: Casting = "same_kind",
    **launch: Unpack[Launch],
) -> Any:
    """Join arrays along their second axis, or vectors along their only one.

    >>> gs.hstack([[1, 2], 3])
    array([1, 2, 3])
    """
    parts = _each_at_least(1, tup)
    return concatenate(parts, int(parts[0].ndim > 1), dtype=dtype, casting=casting, **launch)


@serves_numpy
def vstack(
    tup: Iterable[Any],
    *,
    dtype: DTypeLike | None = None,
    casting: Casting = "same_kind",
    **launch: Unpack[Launch],
) -> Any:
    """Join arrays along their first axis. A vector counts as a row.

    >>> gs.vstack([[1, 2], [3, 4]])
    array([[1, 2],
           [3, 4]])
    """
    return concatenate(_each_at_least(2, tup), dtype=dtype, casting=casting, **launch)
