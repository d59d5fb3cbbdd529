"""Reductions straight from HDF5 files, beside only reading their chunks and beside Dask."""

import contextlib
import functools
import os
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from harness import GIB, Row, check_close, host_operand, installed, own_memory, timed

import gridstride as gs

GIBS = [int(word) for word in os.environ.get("GIBS", "1 10").split()]
FRAME, CHUNK = (256, 512), (4, 256, 512)
PERIOD = 64  # frames, after which the data repeats
FOLDER = tempfile.TemporaryDirectory()


def frames() -> Any:
    return host_operand(0)[: PERIOD * np.prod(FRAME)].reshape(PERIOD, *FRAME)


@functools.cache
def dataset(gibs: int) -> Any:
    import h5py

    block = frames()
    shape = (gibs * GIB // block[0].nbytes, *FRAME)
    x = h5py.File(f"{FOLDER.name}/{gibs}.h5", "w").create_dataset("x", shape, "f4", chunks=CHUNK)
    for start in range(0, len(x), PERIOD):
        x[start : start + PERIOD] = block
    x.file.flush()
    return x


def measured(call: Callable[[], Any], repeats: int) -> tuple[float, int, Any]:
    """The least time, the most MiB of host memory beside the result, and that."""
    gs.release_memory()
    before, samples, times, done = own_memory(), [0], [], threading.Event()

    def watch() -> None:
        while not done.wait(0.02):
            samples.append(own_memory() - before)

    threading.Thread(target=watch).start()
    with contextlib.ExitStack() as stack:
        stack.callback(done.set)
        for _ in range(repeats):
            start, result = time.perf_counter(), None
            result = call()
            times.append(time.perf_counter() - start)
    return min(times), max(0, max(samples) - np.asarray(result).nbytes) >> 20, result


def moments(xp: Any, x: Any, axis: int) -> Any:
    return xp.mean(x, axis), xp.std(x, axis)


def read_chunks(x: Any) -> int:
    return sum(x[box].size for box in x.iter_chunks())


def of_size(gibs: int, device: str) -> Iterator[Row]:
    x, block, dask, repeats = dataset(gibs), frames(), installed("dask.array"), 1 + 2 * (gibs < 4)
    reading = measured(lambda: read_chunks(x), repeats)[0]
    for axis in 0, 2:
        call = functools.partial(gs.fuse(moments), gs, x, axis, device=device)
        seconds, mibs, results = measured(call, repeats)
        for got, want in zip(results, moments(np, block.astype(float), axis), strict=True):
            check_close("moments", got[: len(want)], want, 1e-6)
        row = Row(f"mean and deviation along {axis}, {gibs} GiB, in {mibs} MiB", seconds)
        if dask:
            lazy = moments(dask, dask.from_array(x), axis)
            row.peers["Dask"] = measured(functools.partial(dask.compute, *lazy), 1)[0]
        yield row.against("reading", reading, 0.8).against_best(1)


def masked_mean(device: str) -> Row:
    plain = host_operand(0).reshape(-1, *FRAME)
    masked = np.ma.array(plain, mask=plain < 0.7)
    check_close(
        "masked mean", gs.mean(masked[:PERIOD], 0, device=device), masked[:PERIOD].mean(0), 1e-5
    )
    ours, unmasked = (
        timed(functools.partial(gs.mean, a, 0, device=device)) for a in (masked, plain)
    )
    return Row("masked mean along 0, 1 GiB in memory", ours).against(
        "the plain one", unmasked, 0.67
    )


def files(device: str = "cuda") -> Iterator[Row]:
    yield masked_mean(device)
    for gibs in GIBS:
        yield from of_size(gibs, device)


def cpu_files() -> Iterator[Row]:
    return files("cpu")
