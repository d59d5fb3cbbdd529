"""Writes to a store by its library's own assignment, which knows how to cast and mark gaps.

These functions run inside a fused call.
"""

import itertools
from typing import Any

import numpy as np

from .. import _core
from .._array.primitives import download, evaluate, lend
from .._array.strided import broadcast_view
from .._inputs.masked import Masked
from .._inputs.sources import Source
from .._inputs.stores import forget_blocks, open_store
from .parts import slab_spans


def computed_on_host(x: Any) -> Any:
    """Return the ndarray, masked array or scalar that a placeholder stands for, in a tuple too."""
    if isinstance(x, tuple):
        return tuple(map(computed_on_host, x))
    if isinstance(x, Masked):
        return x.finished(download(x.data), download(x.mask))
    if isinstance(x, _core.Value):
        return download(x)[()] if x._is_scalar else download(x)
    return x


def finish_reading(source: Source) -> None:
    """Compute whatever has yet to read the store."""
    if source.has_slabs:
        lend(open_store(source).operand())
    forget_blocks(source)


def _prepare(source: Source) -> bool:
    """Get ready to write to the store. Return whether the write should happen."""
    finish_reading(source)
    return not _core.is_explaining()


def assign_to_store(source: Source, key: Any, values: Any) -> None:
    """Do `store[key] = values`, all at once."""
    key, values = computed_on_host(key), computed_on_host(values)
    if _prepare(source):
        source.x[key] = values


def assign_in_slabs(source: Source, box: list[range | int], values: Any) -> None:
    """Write values that may be larger than memory to a box, whose ranges ascend.

    They are all computed first, into a temporary file if need be, since they may be made from the
    store itself.
    """
    parts = [values.data, values.mask] if isinstance(values, Masked) else [values]
    parts = [_core.copy(part) for part in parts]
    evaluate(*parts)
    if not _prepare(source):
        return
    target = open_store(source).operand(for_writing=True)[(*map(_as_key, box), ...)]
    parts = [x if x.shape == target.shape else broadcast_view(x, target.shape) for x in parts]
    for spans in itertools.product(*slab_spans(target)):
        blocks = [download(part[spans]) for part in parts]
        block = np.ma.MaskedArray(blocks[0], blocks[1]) if len(blocks) == 2 else blocks[0]
        rest = iter(spans)
        ranges = [range(r, r + 1) if isinstance(r, int) else r[next(rest)] for r in box]
        source.write(tuple(map(_as_key, ranges)), block.reshape(list(map(len, ranges))))


def _as_key(item: range | int) -> Any:
    return item if isinstance(item, int) else slice(item.start, item.stop, item.step)


def write_with_gaps(source: Source, result: Masked) -> None:
    """Write a result with gaps to the store that was given as `out`."""
    if source.is_read_only:
        raise ValueError("out is read-only")
    assign_in_slabs(source, list(map(range, source.shape)), result.astype(source.dtype))
