"""Threads, memory and compilation."""

import operator
import os
import sys
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from . import _core, _devices
from ._cores import usable_cores
from ._device import CPU, DevicesLike

MAX_THREADS = 1024
_MODES = ("off", "background", "wait")  # in the order of gs_compilation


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


def set_compilation(mode: Literal["background", "wait", "off"]) -> None:
    """Choose when a GPU's programs are compiled. That changes their speed, and no bit of a result.

    "background" compiles those that are worth it while the interpreter runs them, "wait" compiles
    all that can be before running them, and "off" only interprets.
    """
    if mode not in _MODES:
        raise ValueError(f'the mode must be "background", "wait" or "off", not {mode!r}')
    _core._set_compilation(_MODES.index(mode))


def _from_environment(name: str, setter: Callable[[Any], None]) -> bool:
    text = os.environ.get(name, "").strip()
    try:
        if text:
            setter(text)
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None
    return bool(text)


_from_environment("GRIDSTRIDE_COMPILATION", set_compilation)
if not _from_environment("GRIDSTRIDE_NUM_THREADS", lambda text: set_num_threads(int(text))):
    _core._set_threads(usable_cores())
