"""Finds cuBLAS, which products of matrices use if it is installed."""

import ctypes
import functools
import os
import sys
from typing import NamedTuple

from .. import _core
from .devices import devices


class Release(NamedTuple):
    major: int
    wheel_folder: str
    oldest_capability: tuple[int, int]


_RELEASES = (Release(13, "nvidia/cu13/lib", (7, 5)), Release(12, "nvidia/cublas/lib", (5, 0)))


def _is_usable(release: Release) -> bool:
    """Whether the driver and every GPU can run it. Otherwise it would load, and fail when used."""
    return 1000 * release.major <= _core.driver_version() and all(
        gpu.compute_capability >= release.oldest_capability for gpu in devices()
    )


def _load(path: str) -> bool:
    """Load cuBLAS after the cuBLASLt beside it. Otherwise LD_LIBRARY_PATH could lead it to the
    cuBLASLt of another release."""
    folder, name = os.path.split(path)
    sibling = os.path.join(folder, name.replace("libcublas.", "libcublasLt."))
    if sibling != path and os.path.exists(sibling):
        ctypes.CDLL(sibling)
    return _core.load_cublas(path)


@functools.cache
def has_cublas() -> bool:
    """Load the cuBLAS that GRIDSTRIDE_CUBLAS names, else a wheel's, else the system's."""
    chosen = os.environ.get("GRIDSTRIDE_CUBLAS", "")
    if chosen not in ("", "0") and not _load(chosen):
        raise ValueError(f"GRIDSTRIDE_CUBLAS is neither 0 nor the path of cuBLAS: {chosen!r}")
    if chosen:
        return chosen != "0"
    usable = list(filter(_is_usable, _RELEASES))
    in_wheels = [
        os.path.join(site, release.wheel_folder, f"libcublas.so.{release.major}")
        for release in usable
        for site in sys.path
    ]
    on_system = [f"libcublas.so.{release.major}" for release in usable]
    return any(map(_load, in_wheels + on_system))
