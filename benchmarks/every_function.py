"""Every public function on Arrays, beside CuPy on a GPU and beside NumPy on the CPU."""

import contextlib
import functools
import inspect
import itertools
import math
import multiprocessing
import os
import statistics
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import numpy as np
import threadpoolctl
from calls import CALLS, DRAWS, operand
from harness import OURS, Peer, Row, cupy_peer
from programs import on_the_cpu

SIZES = [int(float(word)) for word in os.environ.get("SIZES", "1e3 1e6 3e7").split()]
CHECKED_SIZE = 1000
SHOWS_ALL = bool(os.environ.get("SHOW_ALL"))
# Each round times a group of calls, for so long each. Programs are compiled in the first rounds.
ROUNDS, GROUP, SECONDS = 5, 40, 0.004
NOT_FOR_CUPY = {"unique of rows"}  # which it sorts in Python, for hours at these sizes
# What a peer raises for a call that it lacks, or that is too large for it.
LACKS_IT = (AttributeError, RuntimeError)
NUMPY = Peer("NumPy", np, np.array, np.asarray, id, id)

Calls = dict[str, Iterator[Callable[[], Any]]]

on_host = functools.cache(operand)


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


def seconds_for(calls: Iterator[Callable[[], Any]], peer: Peer) -> float:
    """Time calls that are made back to back, for at least SECONDS."""
    count, start = 0, time.perf_counter()
    while not count or time.perf_counter() - start < SECONDS:
        for call in itertools.islice(calls, 1 + min(count, 50)):
            call()
            count += 1
        peer.wait(None)
    return (time.perf_counter() - start) / count


def in_turns(peer: Peer, size: int) -> Calls:
    """Return each call that the peer has, on two sets of operands that take turns.

    No call can then gain by meeting the same values again.
    """
    uploads = [
        functools.cache(lambda name, seed=seed: peer.upload(on_host(name, size, seed)))
        for seed in (0, 1)
    ]
    calls = {}
    for title, call in CALLS.items():
        if peer.name == "CuPy" and title in NOT_FOR_CUPY:
            continue
        pair = [bound(peer, call, upload) for upload in uploads]
        with contextlib.suppress(*() if peer is OURS else LACKS_IT):
            pair[0]()
            calls[title] = itertools.cycle(pair)
    return calls


def beside(peer: Peer, size: int, each_target: float, mean_target: float) -> Iterator[Row]:
    ours, theirs = in_turns(OURS, size), in_turns(peer, size)
    on_host.cache_clear()
    return compared(ours, theirs, peer, size, (each_target, mean_target), SHOWS_ALL)


def compared(
    ours: Calls, theirs: Calls, peer: Peer, size: int, targets: tuple[float, float], shows_all: bool
) -> Iterator[Row]:
    """Yield the calls that miss the first target, and then the geometric mean of all."""
    each_target, mean_target = targets
    rows = {title: Row(f"{title}, {size:,}", math.inf, {peer.name: math.inf}) for title in theirs}
    for first in range(0, len(rows), GROUP):
        for title in list(rows)[first : first + GROUP] * ROUNDS:
            row = rows[title]
            row.seconds = min(row.seconds, seconds_for(ours[title], OURS))
            row.peers[peer.name] = min(row.peers[peer.name], seconds_for(theirs[title], peer))
    ranked = sorted(
        (row.against_best(each_target) for row in rows.values()), key=lambda row: row.ratios[0][1]
    )
    slow = [row for row in ranked if row.ratios[0][1] < each_target]
    yield from ranked if shows_all else slow
    mean = statistics.geometric_mean(row.seconds for row in ranked)
    peers = statistics.geometric_mean(row.peers[peer.name] for row in ranked)
    title = f"geometric mean of {len(rows)} calls, {size:,} ({len(slow)} below {each_target})"
    yield Row(title, mean, {peer.name: peers}).against_best(mean_target)


def compile_for_cupy(title: str) -> None:
    """Fill CuPy's cache on the disk. It takes up to seconds to compile each kernel."""
    cupy = cupy_peer()
    with contextlib.suppress(*LACKS_IT):
        for size in CHECKED_SIZE, 10**5:
            bound(cupy, CALLS[title], lambda name, n=size: cupy.upload(operand(name, n)))()


def every_call() -> Iterator[Row]:
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        list(pool.map(compile_for_cupy, CALLS.keys() - NOT_FOR_CUPY))
    for title in CALLS:
        check(title)
    for size in SIZES:
        yield from beside(cupy_peer(), size, 0.8, 1.4)


def draws(peer: Peer, size: int) -> Calls:
    random, alpha = peer.xp.random, peer.upload(np.ones(4))
    calls = {
        name: functools.partial(getattr(random, name), *parameters, size=size)
        for name, parameters in DRAWS.items()
    }
    calls["dirichlet"] = functools.partial(random.dirichlet, alpha, size // len(alpha))
    calls["permutation"] = functools.partial(random.permutation, size)
    for call in calls.values():
        call()
    return {name: itertools.repeat(call) for name, call in calls.items()}


def distributions() -> Iterator[Row]:
    """The tests check these, as there is no stream to compare them with."""
    cupy = cupy_peer()
    for size in SIZES:
        yield from compared(draws(OURS, size), draws(cupy, size), cupy, size, (0.8, 1.4), True)


def cpu_every_call() -> Iterator[Row]:
    with on_the_cpu(threads=1), threadpoolctl.threadpool_limits(1):
        for title in CALLS:
            check(title)
        yield from beside(NUMPY, 10**6, 0.5, 1.2)
