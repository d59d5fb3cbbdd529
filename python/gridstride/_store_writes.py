"""Writes to a store by its library's own assignment, which knows how to cast and mark gaps.

These functions run inside a fused call.
"""

import itertools
from typing import Any

import numpy as np

from . import _core, _slabs, _stores
from ._dispatch import FUNCTIONS
from ._masked import Masked
from ._placement import download
from ._sources import Source


def on_host(x: Any) -> Any:
    """The ndarray, masked array or scalar that a placeholder stands for. Tuples are searched."""
    if isinstance(x, tuple):
        return tuple(map(on_host, x))
    if isinstance(x, Masked):
        return x.finished(download(x.data), download(x.mask))
    if isinstance(x, _core._Value):
        return download(x)[()] if x._is_scalar else download(x)
    return x


def _prepare(source: Source) -> bool:
    """Compute whatever has yet to read the store. Return whether the write should happen."""
    if source.has_slabs:
        _core._pinned(_stores.opened(source).operand(), True)
    _stores.forget_blocks()
    return not _core._is_explaining()


def assign(source: Source, key: Any, values: Any) -> None:
    """`store[key] = values`, all at once."""
    key, values = on_host(key), on_host(values)
    if _prepare(source):
        source.x[key] = values


def assign_in_slabs(source: Source, box: list[range | int], values: Any) -> None:
    """Write values that may be larger than memory to a box, whose ranges ascend.

    They are all computed first, into a temporary file if need be, since they may be made from the
    store itself.
    """
    parts = [values.data, values.mask] if isinstance(values, Masked) else [values]
    parts = [_core._copy(part) for part in parts]
    _slabs.settle(*parts)
    if not _prepare(source):
        return
    target = _stores.opened(source).operand(for_writing=True)[(*map(_as_key, box), ...)]
    parts = [
        x if x.shape == target.shape else FUNCTIONS["broadcast_to"](x, target.shape) for x in parts
    ]
    for spans in itertools.product(*_slabs.cuts(target)):
        blocks = [download(part[spans]) for part in parts]
        block = np.ma.MaskedArray(blocks[0], blocks[1]) if len(blocks) == 2 else blocks[0]
        rest = iter(spans)
        ranges = [range(r, r + 1) if isinstance(r, int) else r[next(rest)] for r in box]
        source.write(tuple(map(_as_key, ranges)), block.reshape(list(map(len, ranges))))


def _as_key(item: range | int) -> Any:
    return item if isinstance(item, int) else slice(item.start, item.stop, item.step)


def write_result(source: Source, result: Masked) -> None:
    """Write a result with gaps to the store that was given as `out`."""
    if source.is_read_only:
        raise ValueError("out is read-only")
    assign_in_slabs(source, list(map(range, source.shape)), result.astype(source.dtype))
