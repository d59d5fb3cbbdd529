"""A few everyday jobs in NumPy, CuPy, JAX and gridstride, for the chart in the README."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from from_host import round_trip
from harness import OURS, Row, check_close, cupy_peer, gpu_peers, host_operand, timed
from loops import CELLS, compiled, time_of_jax
from steppers import STEPPERS

import gridstride as gs

SIZE = 1 << 26


def formula(xp: Any, a: Any, b: Any) -> Any:
    r = xp.sqrt(a * a + b * b)
    return xp.where(r < 1.5, xp.exp(-r) * xp.cos(r), 0) / (1 + xp.log1p(a * b)) + 1


# Each has its number of operands.
JOBS: dict[str, tuple[Callable[..., Any], int]] = {
    "multiply": (lambda xp, a, b: xp.multiply(a, b), 2),
    "sum": (lambda xp, a: xp.sum(a), 1),
    "median": (lambda xp, a: xp.median(a), 1),
    "a formula": (formula, 2),
}


def job_rows(name: str) -> tuple[Row, Row]:
    """Time a job with NumPy's arrays in and out, and with its data on the GPU."""
    job, count = JOBS[name]
    operands = [host_operand(seed)[:SIZE] for seed in range(count)]
    ours = gs.fuse(functools.partial(job, np)) if job is formula else getattr(gs, name)
    check_close(name, ours(*operands), job(np, *operands), 1e-5)
    numpys = {"NumPy": timed(functools.partial(job, np, *operands))}
    moved = Row(f"{name}, from NumPy", timed(compiled(ours, *operands)), dict(numpys))
    on_gpu = compiled(ours, *map(gs.asarray, operands))
    resident = Row(f"{name}, on the GPU", timed(on_gpu, OURS.wait, 20), numpys)
    for peer in gpu_peers()[1:]:
        moved.peers[peer.name] = timed(round_trip(peer, job, operands))
        theirs = functools.partial(peer.bind(job), *map(peer.upload, operands))
        resident.peers[peer.name] = timed(theirs, peer.wait, 20)
    return moved, resident


def stepper_row() -> Row:
    stepper, cupy = STEPPERS[0], cupy_peer()
    (u,) = stepper.make(CELLS)
    ours, theirs = gs.asarray(u), cupy.upload(u)
    gs.fuse(stepper.function)(ours)
    stepper.function(u)
    check_close("heat flow", ours, u)
    peers = {
        "NumPy": timed(lambda: stepper.function(u, sweeps=2)) * 10,
        "CuPy": timed(lambda: stepper.function(theirs), cupy.wait),
        "JAX": time_of_jax(stepper, [u]),
    }
    seconds = timed(compiled(gs.fuse(stepper.function), ours), OURS.wait, 5)
    return Row("heat flow, on the GPU", seconds, peers)


def overview() -> Iterator[Row]:
    gs.set_default_device("cuda")
    moved, resident = zip(*map(job_rows, JOBS), strict=True)
    for row in *moved, *resident, stepper_row():
        yield row.against_best(None)
    gs.set_default_device(None)
