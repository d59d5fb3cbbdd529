"""Shows an Array, fetching only the values that are shown."""

from __future__ import annotations

import itertools
import math
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import _core, _creation, _html
from ._errors import CudaError

if TYPE_CHECKING:
    from ._array import Array

_EDGE = 3  # values at each end of a long axis
_SHOWN_WHOLE = 100
_MOST_FETCHED = 4096


def _corners(x: Array) -> NDArray[Any]:
    """The ends of each long axis, about one filler that NumPy will print as "..."."""
    shown = np.zeros([min(length, 2 * _EDGE + 1) for length in x.shape], x.dtype)
    ends = [slice(_EDGE), slice(-_EDGE, None)]
    for index in itertools.product(*(ends if n > 2 * _EDGE else [slice(None)] for n in x.shape)):
        _creation.gather(x[index], out=shown[index])
    return shown


def values(x: Array, separator: str = ", ", prefix: str = "") -> str:
    if math.prod(min(length, 2 * _EDGE) for length in x.shape) > _MOST_FETCHED:
        return "..."
    try:
        whole = x.size <= _SHOWN_WHOLE
        data = _creation.gather(x) if whole else _corners(x)
    except CudaError as error:  # a debugger or a traceback must still be able to show the rest
        return f"<unreadable: {error.name}>"
    threshold = _SHOWN_WHOLE if whole else 0
    return np.array2string(
        data, separator=separator, prefix=prefix, threshold=threshold, edgeitems=_EDGE
    )


def array_repr(x: Array) -> str:
    names = [str(device) for device in x.devices]
    place = (
        f"device={names[0]!r}"
        if x.split_axis is None
        else f"devices={names}, split_axis={x.split_axis}"
    )
    text = values(x, prefix="Array(")
    gap = "\n      " if "\n" in text or len(text) > 30 else " "
    return f"Array({text},{gap}shape={x.shape}, dtype={x.dtype}, {place})"


def array_html(x: Array) -> str:
    axis, _, lengths = _core._placement(x)
    names = [str(device) for device in x.devices]
    rows: list[tuple[str, object]] = [
        ("shape", x.shape),
        ("dtype", x.dtype),
        ("size", _html.size(x.nbytes)),
    ]
    rows.append(("devices", ", ".join(names)))
    if axis >= 0:
        rows.append((f"shards along axis {axis}", ", ".join(map(str, lengths))))
    picture = _html.shards(
        names, lengths if axis >= 0 else [x.size], stacked=axis == 0 and x.ndim > 1
    )
    return _html.side_by_side(_html.table("gridstride.Array", rows), picture) + _html.preformatted(
        values(x)
    )
