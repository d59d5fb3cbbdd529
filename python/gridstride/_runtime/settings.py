"""Threads, memory, compilation, and the settings of fused functions."""

import operator
import os
import sys
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from .. import _core
from .cores import usable_cores
from .device import CPU, DevicesLike
from .devices import default_device, device_indices
from .help import ours_alone

MAX_THREADS = 1024

_fuse_mode = "on"


class MemoryInfo(NamedTuple):
    """Bytes of a device's memory: held by Arrays, kept for reuse, free to anyone, and in all."""

    used: int
    cached: int
    free: int
    total: int


@ours_alone
def synchronize() -> None:
    """Wait for the work that is queued on every GPU, and raise any error from it.

    returns: None.

    >>> x = gs.ones(3) * 2  # which may not have run yet
    >>> gs.synchronize()
    """
    _core.synchronize()


@ours_alone
def release_memory() -> None:
    """Give back all memory that is only cached, on the GPUs and on the host.

    returns: None.

    >>> gs.release_memory()
    """
    _core.release_memory()


@ours_alone
def memory_info(device: DevicesLike | None = None) -> MemoryInfo:
    """Tell how much of a device's memory is in use.

    device: The device, by default the default one. The figures of several are added up.
    returns: A named tuple of bytes, with `used` by Arrays, `cached` for reuse, `free` and `total`.
        For the CPU, `used` and `cached` are 0.

    >>> gs.memory_info("cpu").used
    0
    """
    found = set(device_indices(default_device() if device is None else device))
    if found == {CPU}:
        pages = (os.sysconf(name) for name in ("SC_AVPHYS_PAGES", "SC_PHYS_PAGES"))
        return MemoryInfo(0, 0, *(count * os.sysconf("SC_PAGE_SIZE") for count in pages))
    return MemoryInfo(*map(sum, zip(*map(_core.memory_info, found), strict=True)))


@ours_alone
def set_memory_limit(nbytes: int | None) -> None:
    """Limit the memory that is allocated on each GPU. Larger ndarrays still stream through it.

    nbytes: The limit in bytes, or None for no limit.
    returns: None.

    >>> gs.set_memory_limit(2 * 1024**3)
    >>> gs.set_memory_limit(None)
    """
    limit = sys.maxsize if nbytes is None else operator.index(nbytes)
    if limit < 0:
        raise ValueError(f"the memory limit cannot be negative: {nbytes}")
    _core.set_memory_limit(limit)


@ours_alone
def set_num_threads(n: int) -> None:
    """Limit the threads that a call uses, to compute on the CPU or to feed the GPUs.

    n: The most threads. By default there is one for each core that the process may use.
    returns: None.

    >>> gs.set_num_threads(4)
    """
    if not 1 <= operator.index(n) <= MAX_THREADS:
        raise ValueError(f"the number of threads must be from 1 to {MAX_THREADS}, not {n}")
    _core.set_threads(n)


@ours_alone
def set_compilation(mode: Literal["background", "wait", "off"]) -> None:
    """Choose when programs are compiled for a GPU. That changes their speed, and no result.

    mode: With "background", the default, a program that is worth it is compiled while an
        interpreter runs it. "wait" compiles each before it runs, and "off" only interprets.
    returns: None.

    >>> gs.set_compilation("background")
    """
    if mode not in _core.COMPILATION_MODES:
        raise ValueError(f'the mode must be "background", "wait" or "off", not {mode!r}')
    _core.set_compilation(_core.COMPILATION_MODES[mode])


def fuse_mode() -> str:
    """Return "on", "off" or "check", as GRIDSTRIDE_FUSE has set it."""
    return _fuse_mode


def _set_fuse_mode(mode: str) -> None:
    global _fuse_mode
    if mode not in ("on", "off", "check"):
        raise ValueError(f'the mode must be "on", "off" or "check", not {mode!r}')
    _fuse_mode = mode


def _set_min_size(text: str) -> None:
    if not text.isdecimal():
        raise ValueError(f"expected a number of elements, not {text!r}")
    _core.set_min_size(min(int(text), sys.maxsize))


def _from_environment(name: str, setter: Callable[[Any], None]) -> bool:
    """Apply an environment variable, and return whether it was set."""
    text = os.environ.get(name, "").strip()
    try:
        if text:
            setter(text)
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None
    return bool(text)


_from_environment("GRIDSTRIDE_FUSE", _set_fuse_mode)
_from_environment("GRIDSTRIDE_MIN_SIZE", _set_min_size)
_from_environment("GRIDSTRIDE_COMPILATION", set_compilation)
if not _from_environment("GRIDSTRIDE_NUM_THREADS", lambda text: set_num_threads(int(text))):
    _core.set_threads(usable_cores())
