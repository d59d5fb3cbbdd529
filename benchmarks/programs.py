"""Whole NumPy programs under `fuse` with default settings, beside the same programs without it."""

import contextlib
import functools
import itertools
import math
import os
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from harness import Row
from mixed_kernels import MIXED, SIDE
from small_kernels import KERNELS
from steppers import STEPPERS

import gridstride as gs

POWERS = [float(word) for word in os.environ.get("POWERS", "2 3 4 5 5.5 6 7 8").split()]
TURNS, SECONDS = 9, 0.5  # the most that each function gets


def copies(arguments: Any) -> list[Any]:
    return [x.copy() if isinstance(x, np.ndarray) else x for x in arguments]


def check_same(got: list[Any], wanted: list[Any]) -> None:
    for first, second in zip(got, wanted, strict=True):
        step = 1 + np.size(second) // 10**6
        np.testing.assert_allclose(np.ravel(first)[::step], np.ravel(second)[::step], 1e-5, 1e-9)


def best_times(functions: list[Callable[..., Any]], arguments: Any) -> list[float]:
    """Time each function on copies of the arguments, in turns. All must agree with the first."""
    best, spent, batch = [math.inf] * len(functions), [0.0] * len(functions), 1
    wanted: list[Any] = []
    for turn, (i, function) in itertools.product(range(TURNS), enumerate(functions)):
        if spent[i] > SECONDS and (turn > 1 or not i):  # The fused function's first turn warms it.
            continue
        batches = [copies(arguments) for _ in range(batch)]
        start = time.perf_counter()
        for each in batches:
            result = function(*each)
        seconds = time.perf_counter() - start
        best[i], spent[i] = min(best[i], seconds / batch), spent[i] + seconds
        if turn:
            batch = max(1, min(200, int(1e-3 / best[0])))
            continue
        results = result if isinstance(result, tuple) else (result,)
        values = [x for x in (*results, *batches[-1]) if x is not None]
        wanted = wanted or values
        check_same(values, wanted)
    return best


def beside_numpy(name: str, function: Any, arguments: Any, target: float = 0.6) -> Row:
    plain, fused = best_times([function, gs.fuse(function)], arguments)
    return Row(name, fused, {"NumPy": plain}).against_best(target)


def small_work() -> Iterator[Row]:
    for name, make in KERNELS.items():
        function, *arguments = make(np.random.default_rng(0))
        yield beside_numpy(name, function, arguments)
    row = beside_numpy("one call of a * b, 100 elements", lambda a, b: a * b, np.ones((2, 100)))
    row.ratios = []
    yield row.against("NumPy plus 3 µs", row.peers["NumPy"] + 3e-6, 1)


def on_device(device: Any, function: Any) -> Any:
    return functools.partial(gs.fuse(function), device=device)


def unchanged(function: Any) -> Any:
    return function


def alternating(devices: tuple[str, ...] = ("cpu", "cuda")) -> Iterator[Row]:
    u = np.random.default_rng(0).random((SIDE, SIDE))
    for program in MIXED:
        plain = functools.partial(program, unchanged)
        by_hand = [functools.partial(program, functools.partial(on_device, d)) for d in devices]
        numpys, fused, *placed = best_times([plain, gs.fuse(plain), *by_hand], [u])
        peers = {"NumPy": numpys, **dict(zip(devices, placed, strict=True))}
        row = Row(program.__name__.replace("_", " "), fused, peers).against("NumPy", numpys, 0.6)
        yield row.against("the best by hand", min(peers.values()), 0.5)


def short_formula(a: Any, b: Any) -> Any:
    return 2 * a * b + a - 1


def deviation(a: Any, b: Any) -> Any:
    return np.sqrt(np.mean((a - b) ** 2))


def long_formula(a: Any, b: Any) -> Any:
    r = np.sqrt(a * a + b * b)
    return np.where(r < 1, np.exp(-r) * np.sin(8 * r), 0) / (1 + np.log1p(a * b))


def periodic_stepper(u: Any) -> Any:
    for _ in range(10):
        u = u + 0.1 * (np.roll(u, 1) + np.roll(u, -1) - 2 * u)
    return u


def every_size(large_target: float = 0.6) -> Iterator[Row]:
    for power in POWERS:
        size, target = round(10**power), large_target if power >= 6 else 0.6
        a, b = np.random.default_rng(0).random((2, size))
        cases: list[tuple[str, Any, Any]] = [
            (f.__name__.replace("_", " "), f, [a, b])
            for f in (short_formula, deviation, long_formula)
        ]
        if power < 8:
            cases.append(("periodic stepper", periodic_stepper, [a]))
        sweeps = 20 if power < 7 else 4 if power < 8 else 2
        for stepper in STEPPERS if power < 8 else STEPPERS[:1]:
            function = functools.partial(stepper.function, sweeps=sweeps)
            cases.append((stepper.name, function, stepper.make(size)))
        for name, function, arguments in cases:
            yield beside_numpy(f"{name}, 10^{power:g}", function, arguments, target)


@contextlib.contextmanager
def on_the_cpu(threads: int | None = None) -> Iterator[None]:
    before = gs._core.build_info()[3]
    gs.set_default_device("cpu")
    gs.set_num_threads(threads or before)
    yield
    gs.set_default_device(None)
    gs.set_num_threads(before)


def cpu_small_work() -> Iterator[Row]:
    with on_the_cpu():
        yield from small_work()


def cpu_alternating() -> Iterator[Row]:
    with on_the_cpu():
        yield from alternating(("cpu",))


def cpu_every_size() -> Iterator[Row]:
    with on_the_cpu(threads=1):
        yield from every_size(large_target=1)
