"""pad."""

from typing import Any, Unpack

import numpy as np

from . import _core, _tables
from ._composite import composite
from ._placement import axes_in, new_like
from ._types import Checked, Launch, Operand

__all__ = ["pad"]

_STATISTICS: dict[str, Any] = {"maximum": _core.max, "minimum": _core.min, "mean": _core.mean}
_MODES = {"constant", "edge", "empty", "linear_ramp", "reflect", "symmetric", "wrap", *_STATISTICS}


def _pairs(values: Any, ndim: int) -> list[Any]:
    """For each axis, the value before it and the value after."""
    if isinstance(values, _core._Value) and not values.ndim:
        return [(values, values)] * ndim
    return list(np.broadcast_to(values, (ndim, 2)))


def _continue(line: Any, known: int, mode: str, is_odd: bool) -> None:
    """Fills `line` along its first axis from the part that is known, which doubles each time."""
    skip = mode == "reflect"
    while known < len(line):
        count = min(len(line) - known, known - skip)
        source = line[:count] if mode == "wrap" else line[:known][::-1][skip : skip + count]
        line[known : known + count] = 2 * line[known - 1 : known] - source if is_odd else source
        known += count


def _fill(line: Any, known: int, mode: str, value: Any, is_odd: bool) -> None:
    """Likewise, in any mode."""
    edge, rest = line[max(known - 1, 0) : known], line[known:]
    if mode == "constant":
        rest[...] = value
    elif mode == "linear_ramp":
        steps = _tables.positions([len(rest), *[1] * (line.ndim - 1)])[::-1]
        inexact = np.result_type(edge.dtype, value.dtype, 1.0)
        slope = _core.subtract(edge, value, dtype=inexact) / len(rest)
        ramp = _core._copy(steps, dtype=slope.dtype) * slope + value
        rest[...] = _core.floor(ramp) if line.dtype.kind in "iu" else ramp
    elif mode in _STATISTICS:
        if value == 0 and mode != "mean":
            raise ValueError("stat_length of 0 yields no value for padding")
        result = _STATISTICS[mode](
            line[known - min(known, known if value is None else value) : known], 0
        )
        rest[...] = _core.rint(result) if mode == "mean" and line.dtype.kind in "iu" else result
    elif mode == "edge" or known == 1:
        rest[...] = edge
    else:
        _continue(line, known, mode, is_odd and mode != "wrap")


@composite("concatenate", only_moves=True)
def pad(
    array: Operand,
    pad_width: Any,
    mode: str = "constant",
    *,
    constant_values: Checked = 0,
    end_values: Checked = 0,
    stat_length: Any = None,
    reflect_type: str = "even",
    **launch: Unpack[Launch],
) -> Any:
    """The array with more elements before and after each axis, in any mode of NumPy's but median.

    >>> gs.pad([1, 2, 3], (1, 2), "reflect")
    array([2, 1, 2, 3, 2, 1])
    """
    if not isinstance(mode, str) or mode not in _MODES:
        raise ValueError(f"mode must be one of {', '.join(sorted(_MODES))}, not {mode!r}")
    if isinstance(pad_width, dict):
        by_axis = {range(array.ndim)[axis]: width for axis, width in pad_width.items()}
        pad_width = [np.broadcast_to(by_axis.get(axis, 0), 2) for axis in range(array.ndim)]
    if np.asarray(pad_width).dtype.kind not in "iu":
        raise TypeError("`pad_width` must be of integral type.")
    widths = [(int(before), int(after)) for before, after in _pairs(pad_width, array.ndim)]
    if any(min(pair) < 0 for pair in widths):
        raise ValueError("index can't contain negative values")
    inner = [slice(before, before + n) for (before, _), n in zip(widths, array.shape, strict=True)]
    shape = [part.stop + after for part, (_, after) in zip(inner, widths, strict=True)]
    result = new_like(array, shape, array.dtype, axes_in(array, "A"))
    _core._copy(array, result[(*inner, ...)])
    given = {"constant": constant_values, "linear_ramp": end_values}.get(mode, stat_length)
    for axis, values in enumerate(_pairs(given, array.ndim) if mode != "empty" else []):
        if any(widths[axis]) and not array.shape[axis] and mode != "constant":
            raise ValueError(f"can't extend empty axis {axis} in mode {mode!r}")
        # The axes before this one are padded already.
        line = result[(*[slice(None)] * (axis + 1), *inner[axis + 1 :])].swapaxes(0, axis)
        sides = line[: inner[axis].stop][::-1], line[inner[axis].start :]
        for side, width, value in zip(sides, widths[axis], values, strict=True):
            if width and side.size:
                _fill(side, array.shape[axis], mode, value, reflect_type == "odd")
    return result
