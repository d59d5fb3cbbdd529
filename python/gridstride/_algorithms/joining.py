"""Joins arrays along an axis, by copying each into its place in the result."""

import typing
from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np
from numpy.typing import DTypeLike

from .. import _core
from .._array.allocation import devices_of, new_like
from .._array.layout import along, check_cast, strides_of
from .._array.primitives import is_array
from .._array.value import Value
from .._fuse.wrapper import is_on_host
from .._inputs.operands import as_out
from .._runtime.device import DevicesLike
from .._runtime.devices import AUTO, devices_for_call
from .._runtime.types import Casting, DType, Launch


def _joined_shape(parts: Sequence[Value], axis: int) -> tuple[int, ...]:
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


def _joined_order(parts: Sequence[Value]) -> list[int] | None:
    """Choose the result's order in memory as NumPy does.

    An axis moves outward past another if it lies outside that one in every part that has both.
    """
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
    parts: Sequence[Value], out: Value | None, dtype: DTypeLike | None, casting: Casting
) -> DType:
    if out is not None and dtype is not None:
        raise TypeError("concatenate() takes out or dtype, not both")
    dtypes = {part.dtype for part in parts}
    if out is not None:
        dtype = out.dtype
    wanted = np.result_type(*dtypes) if dtype is None else np.dtype(dtype)
    for given in dtypes:
        check_cast(given, wanted, casting)
    return wanted.newbyteorder("=")


def _model_for(parts: Sequence[Value], out: Value | None) -> Value | None:
    """Return the Array or placeholder whose placement the result takes. Host data has none."""
    operands = parts if out is None else (out, *parts)
    candidates = list(filter(is_array, operands)) or [x for x in operands if not is_on_host(x)]
    if candidates and candidates[0] is out:
        return out
    return max(candidates, key=lambda x: x.size, default=None)


def join_along(
    parts: Sequence[Value],
    axis: int,
    given_out: Any = None,
    dtype: DTypeLike | None = None,
    casting: Casting = "same_kind",
    **launch: Unpack[Launch],
) -> Value:
    """Return the joined array, or the caller's out. Each copy is a call of its own."""
    out = None if given_out is None else as_out(given_out)
    shape, dtype = _joined_shape(parts, axis), _joined_dtype(parts, out, dtype, casting)
    if out is not None and out.shape != shape:
        raise ValueError(f"out has shape {out.shape}, but the result has shape {shape}")

    model = _model_for(parts, out)
    if model is not None:
        result = new_like(model, shape, dtype, _joined_order(parts))
        device = launch.pop("device", None)
        if is_array(result) and device is not None:
            _check_device(device, result)
    else:  # there is nothing to compute, so the data need not go to a GPU
        if launch.get("device") is None:
            launch["device"] = "cpu"
        if out is not None and not any(_core.may_overlap(out, part) for part in parts):
            result = out
        else:
            result = new_like(parts[0], shape, dtype, _joined_order(parts))

    start = 0
    for part in parts:
        stop = start + part.shape[axis]
        _core.copy(part, result[along(axis, slice(start, stop))], **launch)
        start = stop
    if out is None:
        return result
    if result is not out:
        _core.copy(result, given_out, device="cpu" if model is None else None)
    return typing.cast(Value, given_out)


def _check_device(device: DevicesLike, result: Value) -> None:
    if devices_for_call(device) not in (AUTO, devices_of(result)):
        raise ValueError("device= is not where the Array operands are: leave it out")
