"""Finds cuBLAS, which products of matrices use if it is installed."""

import functools
import os
import sys

from . import _core

_WHEELS = ("nvidia/cu13/lib/libcublas.so.13", "nvidia/cublas/lib/libcublas.so.12")


@functools.cache
def is_loaded() -> bool:
    chosen = os.environ.get("GRIDSTRIDE_CUBLAS", "")
    if chosen not in ("", "0") and not _core._load_cublas(chosen):
        raise ValueError(f"GRIDSTRIDE_CUBLAS is neither 0 nor the path of cuBLAS: {chosen!r}")
    if chosen:
        return chosen != "0"
    # One for a later CUDA than the driver's would load, and then fail.
    usable = [path for path in _WHEELS if 1000 * int(path[-2:]) <= _core._driver_version()]
    paths = [os.path.join(folder, path) for path in usable for folder in sys.path]
    return any(map(_core._load_cublas, [*paths, *map(os.path.basename, usable)]))
