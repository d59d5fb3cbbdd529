"""Shows an Array, fetching only the values that are shown."""

import itertools
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._runtime.device import device_at
from .._runtime.errors import CudaError
from .._runtime.html import format_bytes, html_shards, html_table, preformatted, side_by_side
from .primitives import download

_EDGE = 3  # values at each end of a long axis
_SHOWN_WHOLE = 100
_MOST_FETCHED = 4096


def _corners(x: _core.Value) -> NDArray[Any]:
    """Fetch both ends of each long axis, with one filler between that NumPy will print as dots."""
    shown = np.zeros([min(length, 2 * _EDGE + 1) for length in x.shape], x.dtype)
    ends = [slice(_EDGE), slice(-_EDGE, None)]
    for index in itertools.product(*(ends if n > 2 * _EDGE else [slice(None)] for n in x.shape)):
        download(x[index], out=shown[index])
    return shown


def format_values(x: _core.Value, separator: str = ", ", prefix: str = "") -> str:
    if math.prod(min(length, 2 * _EDGE) for length in x.shape) > _MOST_FETCHED:
        return "..."
    try:
        whole = x.size <= _SHOWN_WHOLE
        data = download(x) if whole else _corners(x)
    except CudaError as error:  # a debugger or a traceback must still be able to show the rest
        return f"<unreadable: {error.name}>"
    threshold = _SHOWN_WHOLE if whole else 0
    return np.array2string(
        data, separator=separator, prefix=prefix, threshold=threshold, edgeitems=_EDGE
    )


def array_repr(x: _core.Value) -> str:
    axis, devices, _ = _core.placement(x)
    names = [str(device_at(index)) for index in devices]
    place = f"device={names[0]!r}" if axis < 0 else f"devices={names}, split_axis={axis}"
    text = format_values(x, prefix="Array(")
    gap = "\n      " if "\n" in text or len(text) > 30 else " "
    return f"Array({text},{gap}shape={x.shape}, dtype={x.dtype}, {place})"


def array_html(x: _core.Value) -> str:
    axis, devices, lengths = _core.placement(x)
    names = [str(device_at(index)) for index in devices]
    rows: list[tuple[str, object]] = [
        ("shape", x.shape),
        ("dtype", x.dtype),
        ("size", format_bytes(x.nbytes)),
    ]
    rows.append(("devices", ", ".join(names)))
    if axis >= 0:
        rows.append((f"shards along axis {axis}", ", ".join(map(str, lengths))))
    picture = html_shards(
        names, lengths if axis >= 0 else [x.size], stacked=axis == 0 and x.ndim > 1
    )
    return side_by_side(html_table("gridstride.Array", rows), picture) + preformatted(
        format_values(x)
    )
