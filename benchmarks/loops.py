"""Whole programs with loops and writes, fused unchanged."""

import functools
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from harness import OURS, Row, check_close, cupy_peer, timed
from steppers import STEPPERS, Stepper

import gridstride as gs

CELLS, SWEEPS = 10**7, 20


def warmed(call: Callable[[], Any], seconds: float) -> Callable[[], Any]:
    start = time.perf_counter()
    while time.perf_counter() - start < seconds:
        OURS.wait(call())
    return call


def compiled(fused: Callable[..., Any], *arguments: Any, warm: float = 0.2) -> Callable[[], Any]:
    """The call, once its programs have run enough to be compiled, and have been."""
    call = warmed(functools.partial(fused, *arguments), warm)
    while "being compiled" in str(gs.explain(fused, *arguments)):
        time.sleep(0.05)
    return call


def time_of_jax(stepper: Stepper, fields: list[Any]) -> float:
    """The better of an unrolled loop and a rolled one, both free to overwrite their arguments."""
    import jax

    def unrolled(state: Any) -> Any:
        return functools.reduce(lambda s, _: stepper.sweep_for_jax(*s), range(SWEEPS), state)

    def rolled(state: Any) -> Any:
        return jax.lax.fori_loop(0, SWEEPS, lambda _, s: stepper.sweep_for_jax(*s), state)

    def time_of(loop: Callable[[Any], Any]) -> float:
        state, step = [tuple(map(jax.device_put, fields))], jax.jit(loop, donate_argnums=0)

        def call() -> Any:
            state[0] = step(state[0])
            return state[0]

        return timed(call, jax.block_until_ready, 5)

    jax.config.update("jax_enable_x64", True)
    best = min(time_of(unrolled), time_of(rolled))
    jax.config.update("jax_enable_x64", False)
    return best


def on_a_gpu(stepper: Stepper) -> Iterator[Row]:
    cupy = cupy_peer()
    fields, fused = stepper.make(CELLS), gs.fuse(stepper.function)
    ours, theirs = list(map(gs.asarray, fields)), list(map(cupy.upload, fields))
    fused(*ours)
    fused(*fields)
    stepper.function(*theirs)
    for resident, host, want in zip(ours, fields, theirs, strict=True):
        check_close(stepper.name, resident, cupy.download(want))
        check_close(stepper.name, host, cupy.download(want))
    peers = {
        "CuPy": timed(lambda: stepper.function(*theirs), cupy.wait),
        "JAX": time_of_jax(stepper, fields),
    }
    row = Row(f"{stepper.name}, on Arrays", timed(compiled(fused, *ours), OURS.wait, 5), peers)
    yield row.against("CuPy", peers["CuPy"], 2).against("JAX", peers["JAX"], 0.9)

    def by_hand() -> None:
        resident = list(map(gs.asarray, fields))
        fused(*resident)
        for x, field in zip(resident, fields, strict=True):
            gs.gather(x, out=field)

    row = Row(f"{stepper.name}, from NumPy", timed(compiled(fused, *fields), repeats=9))
    yield row.against("upload, sweeps and download", timed(by_hand, repeats=9), 0.77)


def steppers() -> Iterator[Row]:
    for stepper in STEPPERS:
        yield from on_a_gpu(stepper)


def drift(x: Any) -> list[Any]:
    means = []
    for i in range(200):
        x = 0.99 * x + np.sqrt(x + i)
        means.append(x.mean())
    return means


def roots(x: Any) -> Any:
    root = x + 1
    while abs(root * root - x).max() > 1e-6:
        root = (root + x / root) / 2
    return root


def shift(x: Any) -> None:
    for _ in range(50):
        x[1:] = x[:-1]


def add_to_half(x: Any) -> None:
    for _ in range(50):
        x[::2] += 1


def beside_plain() -> Iterator[Row]:
    for power in 16, 20, 24:
        x = np.random.default_rng(0).random(1 << power)
        programs: list[tuple[str, Callable[..., Any], list[Any]]] = [
            *((each.name, each.function, each.make(1 << power)) for each in STEPPERS),
            ("a mean at each of 200 turns", drift, [x]),
            ("roots, until they converge", roots, [x]),
            ("x[1:] = x[:-1], 50 times", shift, [x]),
            ("x[::2] += 1, 50 times", add_to_half, [x]),
        ]
        for name, function, fields in programs:
            arrays = list(map(gs.asarray, fields))
            row = Row(
                f"{name}, 2^{power}", timed(compiled(gs.fuse(function), *arrays), OURS.wait, 5)
            )
            yield row.against(
                "plain", timed(functools.partial(function, *arrays), OURS.wait, 5), 0.91
            )


def cpu_steppers() -> Iterator[Row]:
    threads = gs._core.build_info()[3]
    gs.set_num_threads(1)
    for stepper in STEPPERS:
        ours, theirs = stepper.make(CELLS), stepper.make(CELLS)
        fused = functools.partial(gs.fuse(stepper.function), *ours, device="cpu")
        plain = functools.partial(stepper.function, *theirs)
        row = Row(stepper.name, timed(fused), {"NumPy": timed(plain)})
        check_close(stepper.name, ours, theirs)
        yield row.against_best(2)
    gs.set_num_threads(threads)
