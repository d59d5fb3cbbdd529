"""Fills the border of a padded array, one side of one axis at a time."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import _core
from .._array.allocation import new_like
from .._array.layout import axes_in
from .._array.primitives import iota_along
from .._array.value import Value

_STATISTICS: dict[str, Any] = {"maximum": _core.max, "minimum": _core.min, "mean": _core.mean}
PAD_MODES = {
    "constant",
    "edge",
    "empty",
    "linear_ramp",
    "reflect",
    "symmetric",
    "wrap",
    *_STATISTICS,
}


def side_pairs(values: Any, ndim: int) -> list[Any]:
    """Return, for each axis, the value for the side before it and for the side after."""
    if isinstance(values, _core.Value) and not values.ndim:
        return [(values, values)] * ndim
    return list(np.broadcast_to(values, (ndim, 2)))


def _continue(line: Value, known: int, mode: str, is_odd: bool) -> None:
    """Wrap or reflect the part of `line` that is known, which doubles each time."""
    skip = mode == "reflect"
    while known < len(line):
        count = min(len(line) - known, known - skip)
        source = line[:count] if mode == "wrap" else line[:known][::-1][skip : skip + count]
        line[known : known + count] = 2 * line[known - 1 : known] - source if is_odd else source
        known += count


def _fill(line: Value, known: int, mode: str, value: Any, is_odd: bool) -> None:
    """Fill `line` along its first axis, after the first `known` elements."""
    edge, rest = line[max(known - 1, 0) : known], line[known:]
    if mode == "constant":
        rest[...] = value
    elif mode == "linear_ramp":
        steps = iota_along(len(rest), line.ndim - 1)[::-1]
        inexact = np.result_type(edge.dtype, value.dtype, 1.0)
        slope = _core.subtract(edge, value, dtype=inexact) / len(rest)
        ramp = _core.copy(steps, dtype=slope.dtype) * slope + value
        rest[...] = _core.floor(ramp) if line.dtype.kind in "iu" else ramp
    elif mode in _STATISTICS:
        if value is not None and value < 0:
            raise ValueError("index can't contain negative values")
        if value == 0 and mode != "mean":
            raise ValueError("stat_length of 0 yields no value for padding")
        length = known if value is None else min(known, value)
        result = _STATISTICS[mode](line[known - length : known], 0)
        rest[...] = _core.rint(result) if mode == "mean" and line.dtype.kind in "iu" else result
    elif mode == "edge" or known == 1:
        rest[...] = edge
    else:
        _continue(line, known, mode, is_odd and mode != "wrap")


def padded(
    array: Value,
    widths: Sequence[tuple[int, int]],
    mode: str,
    values: Any = 0,
    is_odd: bool = False,
) -> Value:
    """Pad an array. `values` are the mode's constants, end values or lengths of statistics."""
    inner = [slice(before, before + n) for (before, _), n in zip(widths, array.shape, strict=True)]
    shape = [part.stop + after for part, (_, after) in zip(inner, widths, strict=True)]
    result = new_like(array, shape, array.dtype, axes_in(array, "A"))
    _core.copy(array, result[(*inner, ...)])
    if mode == "empty":
        return result
    for axis, pair in enumerate(side_pairs(values, array.ndim)):
        if any(widths[axis]) and not array.shape[axis] and mode != "constant":
            raise ValueError(f"can't extend empty axis {axis} in mode {mode!r}")
        # The axes before this one are padded already.
        line = result[(*[slice(None)] * (axis + 1), *inner[axis + 1 :])].swapaxes(0, axis)
        sides = line[: inner[axis].stop][::-1], line[inner[axis].start :]
        for side, width, value in zip(sides, widths[axis], pair, strict=True):
            if width and side.size:
                _fill(side, array.shape[axis], mode, value, is_odd)
    return result
