"""Guards the ndarrays that a fused function uses besides its arguments.

They are read only after it has returned, by when it might have changed them. So they are either
copied as they are used, or read-only while it runs.
"""

import threading
from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core

_SMALL_BYTES = 256 << 10
# Locking a part of an array means locking all of it, which refuses writes that would do no harm,
# and leaves any view that is made meanwhile read-only. So parts are copied, up to this total.
_PARTS_BYTES = 64 << 20

_lock = threading.Lock()
_holders: Counter[int] = Counter()  # how many calls, on any threads, keep each array read-only


def _with_bases(array: Any) -> list[NDArray[Any]]:
    return [array, *_with_bases(array.base)] if isinstance(array, np.ndarray) else []


class Captures:
    """Those of one call."""

    def __init__(self) -> None:
        self.copies: dict[object, NDArray[Any]] = {}
        self.room = _PARTS_BYTES
        self.locked: dict[int, NDArray[Any]] = {}

    def __call__(self, array: NDArray[Any]) -> NDArray[Any]:
        """Called by the engine. Returns the array to use instead."""
        family = _with_bases(array)
        is_small = array.nbytes <= _SMALL_BYTES
        is_part = array.nbytes < family[-1].nbytes and array.nbytes <= self.room
        if (is_small or is_part) and not array.dtype.hasobject:
            key = (array.tobytes(), array.shape, array.dtype)
            self.room -= 0 if is_small or key in self.copies else array.nbytes
            copy = np.frombuffer(key[0], array.dtype).reshape(array.shape)
            return self.copies.setdefault(key, copy)
        with _lock:
            for each in family:
                if id(each) not in self.locked and (each.flags.writeable or id(each) in _holders):
                    self.locked[id(each)] = each
                    _holders[id(each)] += 1
                    _core._set_writeable(each, False)
        return array

    def unlock(self) -> None:
        while self.locked:
            with _lock:
                key, array = self.locked.popitem()
                _holders[key] -= 1
                if not _holders[key]:
                    del _holders[key]
                    _core._set_writeable(array, True)
