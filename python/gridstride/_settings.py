"""Threads and memory."""

import operator
import os
import sys
from typing import NamedTuple

from . import _core, _devices
from ._cores import usable_cores
from ._device import CPU, DevicesLike

MAX_THREADS = 1024


class MemoryInfo(NamedTuple):
    """Bytes of a device's memory: held by Arrays, kept for reuse, free to anyone, and in all."""

    used: int
    cached: int
    free: int
    total: int


def memory_info(device: DevicesLike | None = None) -> MemoryInfo:
    """The memory of a device, by default the default one. Several are added up.

    For the CPU, `free` and `total` are the host's, and `used` and `cached` are 0.
    """
    found = set(_devices.indices(_devices.default_device() if device is None else device))
    if found == {CPU}:
        pages = (os.sysconf(name) for name in ("SC_AVPHYS_PAGES", "SC_PHYS_PAGES"))
        return MemoryInfo(0, 0, *(count * os.sysconf("SC_PAGE_SIZE") for count in pages))
    return MemoryInfo(*map(sum, zip(*map(_core._memory_info, found), strict=True)))


def set_memory_limit(nbytes: int | None) -> None:
    """Allocate at most `nbytes` on each GPU; None lifts the limit. Host arrays stream within it."""
    limit = sys.maxsize if nbytes is None else operator.index(nbytes)
    if limit < 0:
        raise ValueError(f"the memory limit cannot be negative: {nbytes}")
    _core._set_memory_limit(limit)


def set_num_threads(n: int) -> None:
    """Use at most `n` threads in a call, to compute on the CPU or to feed the GPUs."""
    if not 1 <= operator.index(n) <= MAX_THREADS:
        raise ValueError(f"the number of threads must be from 1 to {MAX_THREADS}, not {n}")
    _core._set_threads(n)


if _text := os.environ.get("GRIDSTRIDE_NUM_THREADS", "").strip():
    try:
        set_num_threads(int(_text))
    except ValueError as _error:
        raise ValueError(f"GRIDSTRIDE_NUM_THREADS: {_error}") from None
else:
    _core._set_threads(usable_cores())
