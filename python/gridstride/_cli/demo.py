"""The demo: multiplies, reduces and scatters, and checks each result against NumPy's."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._numpy.arrays.conversion import gather, scatter
from .._numpy.maths.ufuncs import multiply
from .._numpy.summaries import reductions
from .._runtime.devices import chosen_default, default_device, set_default_device
from .._runtime.html import format_bytes


def _load(file: Path | None) -> NDArray[Any]:
    if file is None:
        return np.random.default_rng(0).random((64, 512, 512), np.float32)
    try:
        data: NDArray[Any] = np.lib.format.open_memmap(file, "r")
    except ValueError as error:
        raise ValueError(f"{file} is not a .npy file of numbers: {error}") from None
    if data.ndim == 0 or data.size == 0:
        raise ValueError(
            f"{file} holds an array of shape {data.shape}: the demo needs an axis of data"
        )
    return data


def _timed(function: Callable[[], Any]) -> tuple[Any, float]:
    function()  # the first call starts CUDA and faults in the pages
    start = time.perf_counter()
    result = function()
    return result, (time.perf_counter() - start) * 1e3


def run(file: Path | None) -> None:
    a = _load(file)
    if not _core.gpu_count() and chosen_default() is None:
        print("No GPU was found, so this runs on the CPU.")
        set_default_device("cpu")
    x = scatter(a)
    if len(x.devices) == 1:
        x = scatter(a, x.devices * 4)
    half = np.float32(0.5)
    wide = np.result_type(a, np.float64)
    largest = float(np.max(np.abs(a), initial=0, where=np.isfinite(a)))
    steps: list[tuple[str, Callable[[], Any], Callable[[], Any], float]] = [
        ("multiply(a, 0.5)", lambda: multiply(a, half), lambda: a * half, 0),
        (
            "multiply(a, a)",
            lambda: multiply(a, a),
            lambda: a * a,
            1e-6 * largest * largest * (a.dtype.kind == "c"),
        ),
        (
            "sum(a)",
            lambda: reductions.sum(a, dtype=wide),
            lambda: a.sum(dtype=wide),
            1e-12 * largest * a.size,
        ),
        ("scatter, gather", lambda: gather(scatter(a, x.devices)), a.copy, 0),
        (
            "mean(x, axis=0)",
            lambda: gather(x.mean(0, wide)),
            lambda: a.mean(0, wide),
            1e-9 * largest,
        ),
    ]

    print(f"a: {a.shape} {a.dtype}, {format_bytes(a.nbytes)}, on {default_device()}")
    places = ", ".join(dict.fromkeys(map(str, x.devices)))
    print(f"x: a, scattered into {len(x.devices)} parts on {places}")
    print(f"{'':18}{'gridstride':>12}{'NumPy':>12}")
    for name, ours, theirs, tolerance in steps:
        with np.errstate(all="ignore"):
            (got, our_ms), (want, their_ms) = _timed(ours), _timed(theirs)
            if tolerance == 0:
                agrees = np.array_equal(got, want, equal_nan=True)
            else:
                agrees = np.allclose(got, want, 1e-6, tolerance, equal_nan=True)
        print(
            f"{name:18}{our_ms:9.2f} ms{their_ms:9.2f} ms ",
            "matches NumPy" if agrees else "DIFFERS",
        )
        if not agrees:
            raise SystemExit(f"gridstride: {name} differs from NumPy's result")
    print("\nNext, try your own program: python -m gridstride run your_script.py")
