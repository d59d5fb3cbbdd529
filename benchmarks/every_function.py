"""Every public function on Arrays, beside CuPy on a GPU and beside NumPy on the CPU."""

import contextlib
import functools
import inspect
import os
import statistics
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from calls import CALLS, operand
from harness import OURS, Peer, Row, gpu_peers
from programs import on_the_cpu

SIZES = [int(float(word)) for word in os.environ.get("SIZES", "1e3 1e6 3e7").split()]
CHECKED_SIZE = 1000
SECONDS = 0.004  # for each of three turns
NUMPY = Peer("NumPy", np, np.array, np.asarray, id, id)


def bound(peer: Peer, call: Callable[..., Any], make: Callable[[str], Any]) -> Callable[[], Any]:
    names = list(inspect.signature(call).parameters)[1:]
    return functools.partial(call, peer.xp, *map(make, names))


def check(title: str) -> None:
    """Compare a call's result with NumPy's."""

    def results(peer: Peer) -> list[Any]:
        result = bound(peer, CALLS[title], lambda name: peer.upload(operand(name, CHECKED_SIZE)))()
        return list(map(np.asarray, result if isinstance(result, tuple | list) else [result]))

    for got, want in zip(results(OURS), results(NUMPY), strict=True):
        assert got.shape == want.shape, title
        if title != "empty_like":
            np.testing.assert_allclose(got, want, 1e-9, 1e-12, err_msg=title)


def seconds_for(call: Callable[[], Any], peer: Peer) -> float:
    """Time calls that are made back to back, for at least SECONDS."""
    count, start = 0, time.perf_counter()
    while not count or time.perf_counter() - start < SECONDS:
        for _ in range(1 + min(count, 20)):
            call()
            count += 1
        peer.wait(None)
    return (time.perf_counter() - start) / count


def beside(peer: Peer, size: int, each_target: float, mean_target: float) -> Iterator[Row]:
    """Yield the calls that miss their target, and then the geometric mean of all."""
    on_host = functools.cache(lambda name: operand(name, size))
    ours = functools.cache(lambda name: OURS.upload(on_host(name)))
    theirs = functools.cache(lambda name: peer.upload(on_host(name)))
    rows = []
    for title, call in CALLS.items():
        pair = [(bound(OURS, call, ours), OURS), (bound(peer, call, theirs), peer)]
        try:
            pair[1][0]()
        except (AttributeError, NotImplementedError):  # The peer lacks it.
            continue
        pair[0][0]()
        turns = [[seconds_for(*each) for each in pair] for _ in range(3)]
        seconds, peers = map(min, zip(*turns, strict=True))
        row = Row(f"{title}, {size:,}", seconds, {peer.name: peers})
        rows.append(row.against_best(each_target))
    rows.sort(key=lambda row: row.ratios[0][1])
    slow = [row for row in rows if row.ratios[0][1] < each_target]
    yield from slow
    mean = statistics.geometric_mean(row.seconds for row in rows)
    peers = statistics.geometric_mean(row.peers[peer.name] for row in rows)
    title = f"geometric mean of {len(rows)} calls, {size:,} ({len(slow)} below {each_target})"
    yield Row(title, mean, {peer.name: peers}).against_best(mean_target)


def compile_for(peer: Peer, title: str) -> None:
    with contextlib.suppress(AttributeError, NotImplementedError):
        bound(peer, CALLS[title], lambda name: peer.upload(operand(name, CHECKED_SIZE)))()


def every_call() -> Iterator[Row]:
    cupy = next(peer for peer in gpu_peers() if peer.name == "CuPy")
    with ThreadPoolExecutor() as pool:  # CuPy takes half a second to compile each kernel
        list(pool.map(functools.partial(compile_for, cupy), CALLS))
    for title in CALLS:
        check(title)
    for size in SIZES:
        yield from beside(cupy, size, 0.8, 1.4)


def cpu_every_call() -> Iterator[Row]:
    with on_the_cpu(threads=1):
        for title in CALLS:
            check(title)
        yield from beside(NUMPY, 10**6, 0.5, 1.2)
