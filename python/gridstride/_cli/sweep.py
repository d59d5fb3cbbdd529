"""The sweep: times multiply by length and block size, beside the automatic choice."""

import functools
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from .. import _core
from .._array.array import Array
from .._numpy.arrays.conversion import asarray
from .._numpy.arrays.creation import empty_like
from .._numpy.maths.ufuncs import multiply
from .._runtime.device import CPU, device_at
from .._runtime.devices import device_indices
from .._runtime.errors import LaunchError
from .._runtime.extras import require

BLOCKS = (None, 1, 4, 16, 64, 256, 1024, 4096)
Timings = dict[int | None, float | LaunchError]


def _seconds(gpu: int, work: Callable[[], object]) -> float:
    """By CUDA events on a GPU, and by the clock on the CPU."""
    if gpu != CPU:
        return float(_core.with_current(gpu, work, True))
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def _time_length(length: int, index: int) -> Timings:
    device = device_at(index)
    host = np.arange(length, dtype=np.float32)
    a, b = asarray(host, device=device), asarray(10 * host, device=device)
    want, out = asarray(host * (10 * host), device=device), empty_like(a)

    def repeat(block: int | None, count: int) -> Array:
        for _ in range(count):
            multiply(a, b, out=out, block=block)
        return out

    timings: Timings = {}
    counts = {}
    for block in BLOCKS:
        out[...] = np.nan
        try:
            repeat(block, 1)
        except LaunchError as error:
            timings[block] = error
            continue
        if not (out == want).all():
            raise SystemExit(f"gridstride: wrong product at length {length} with block {block}")
        once = _seconds(index, functools.partial(repeat, block, 1))
        counts[block] = max(1, min(100, int(2e-3 / once)))

    # In turns, so that a drifting clock favours none.
    rounds = [
        [_seconds(index, functools.partial(repeat, block, n)) / n for block, n in counts.items()]
        for _ in range(9)
    ]
    timings.update(zip(counts, map(statistics.median, zip(*rounds, strict=True)), strict=True))
    return {block: timings[block] for block in BLOCKS}


def _draw(figures: Any, table: dict[int, Timings], title: str, file: Path) -> None:
    figure = figures.Figure(figsize=(7, 4.5), layout="constrained")
    axes = figure.subplots()
    for block in BLOCKS:
        points = [(n, t * 1e6) for n, row in table.items() if isinstance(t := row[block], float)]
        style = (
            {"color": "black", "linewidth": 2.5, "zorder": 3} if block is None else {"marker": "."}
        )
        if points:
            axes.loglog(*zip(*points, strict=True), label=block or "automatic", **style)
    axes.set(xlabel="elements", ylabel="microseconds", title=title)
    axes.legend(title="block")
    figure.savefig(file, dpi=90)


def run(max_power: int, plot: Path | None) -> None:
    figures = require("matplotlib.figure", "plot", "--plot") if plot else None
    index = device_indices(None)[0]
    title = f"float32 multiply on {device_at(index).name}"
    print(
        f"{title}: microseconds for each call, by block"
        + " (which the CPU ignores)" * (index == CPU)
    )
    print(f"{'length':>9}" + "".join(f"{block or 'automatic':>12}" for block in BLOCKS))
    table = {}
    for length in (2**power for power in range(max_power + 1)):
        row = table[length] = _time_length(length, index)
        cells = (
            f"{t * 1e6:12.1f}" if isinstance(t, float) else f"{type(t).__name__:>12}"
            for t in row.values()
        )
        print(f"{length:9}" + "".join(cells), flush=True)
    for error in table[1].values():
        if isinstance(error, LaunchError):
            print(f"LaunchError: {error}")
    if plot:
        _draw(figures, table, title, plot)
