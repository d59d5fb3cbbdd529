"""A store in memory, which stands in for an array in a file."""

import math
import threading

import numpy as np


class Stored:
    """Wraps an ndarray in the least that a store needs: a shape, a dtype and slicing.

    It counts how often each chunk is read, and notes which threads use it.
    """

    def __init__(self, a, chunks=None):
        self._a, self.shape, self.dtype, self.chunks = a, a.shape, a.dtype, chunks
        grid = [math.ceil(n / c) for n, c in zip(a.shape, chunks or a.shape, strict=True)]
        self.reads, self.elements_read, self.threads = np.zeros(grid, int), 0, set()

    def __getitem__(self, box):
        self.threads.add(threading.get_ident())
        block = self._a[box].copy()
        self.elements_read += block.size
        if self.chunks and block.size and box is not ...:
            spans = zip(box, self.shape, self.chunks, strict=True)
            touched = [np.unique(np.arange(n)[span] // chunk) for span, n, chunk in spans]
            self.reads[np.ix_(*touched)] += 1
        return block

    def __setitem__(self, box, block):
        self.threads.add(threading.get_ident())
        self._a[box] = block
