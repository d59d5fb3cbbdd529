"""Presents selected rows of a store as a store, so that they stream like a slice of it."""

import itertools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .files.chunks import Box, as_ranges
from .sources import Source

MIN_RUN = 1 << 16  # elements, that are worth a read of their own
MOST_WASTE = 1.1  # the rows of the chunks that the runs touch, over the rows of the runs


def count_runs(indices: NDArray[np.intp]) -> int:
    """Count the runs of consecutive indices, without making them."""
    return 1 + int(np.count_nonzero(np.diff(indices) != 1))


def runs_of(indices: NDArray[np.intp]) -> list[range]:
    """Cut some indices into runs of consecutive ones."""
    breaks = np.flatnonzero(np.diff(indices) != 1) + 1
    bounds = itertools.pairwise([0, *breaks.tolist(), len(indices)])
    return [range(indices[start], indices[stop - 1] + 1) for start, stop in bounds]


def streamable_rows(source: Source, key: NDArray[Any]) -> NDArray[np.intp] | None:
    """Return the rows that an index array selects, if they ascend in long runs of whole chunks."""
    length, chunk = source.shape[0], source.chunks(for_writing=False)[0]
    if key.dtype == bool and key.shape == (length,):
        key = np.flatnonzero(key)
    if key.dtype.kind not in "iu" or key.ndim != 1 or not key.size:
        return None
    if key[0] < 0 or key[-1] >= length or (key[1:] <= key[:-1]).any():
        return None
    rows = key.astype(np.intp)
    if len(rows) * np.prod(source.shape[1:], dtype=float) < count_runs(rows) * MIN_RUN:
        return None
    touched = sum(run[-1] // chunk - run[0] // chunk + 1 for run in runs_of(rows))
    return rows if touched * chunk <= MOST_WASTE * len(rows) else None


class RowsInFront(Source):
    """A store whose first rows are replaced by some selected ones.

    It keeps the shape of the whole, since that decides the size of a slab.
    """

    is_read_only = True
    decodes_whole_chunks = False  # The rows do not line up with the chunks, so none is kept.

    def __init__(self, whole: Source, rows: NDArray[np.intp]) -> None:
        super().__init__(whole.x, whole.empty)
        self.reader, self.identity = whole.reader, whole.identity
        self.rows, self.key = rows, id(self)

    def read(self, box: Box) -> NDArray[Any]:
        wanted, *rest = as_ranges(box, self.shape)
        selected = self.rows[box[0]]
        rows = np.concatenate([selected, np.array(wanted[len(selected) :], np.intp)])
        return self.read_joined([(run, *rest) for run in runs_of(rows)])
