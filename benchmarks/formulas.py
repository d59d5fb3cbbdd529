"""Long formulas on Arrays of 2^26 elements, fused, beside `jax.jit`."""

import functools
import math
import statistics
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from harness import OURS, Row, gpu_peers, limits, timed
from resident import Work, data

import gridstride as gs

N = 1 << 26
DTYPES = {"float32": torch.float32, "float64": torch.float64}


def damped(xp: Any, a: Any, b: Any, c: Any) -> Any:
    return xp.exp(-a * b) * xp.sqrt(a * a + c) + b


def waves(xp: Any, a: Any, b: Any, c: Any) -> Any:
    return xp.sin(a * 3.0) * xp.cos(b + c) + xp.sin(c) * a + 2.0


def polynomial(degree: int) -> Work:
    def horner(xp: Any, a: Any, b: Any, c: Any) -> Any:
        x, total = a - 0.6, b
        for power in range(degree):
            total = total * x + 1 / (power + 1)
        return total

    return horner


def black_scholes(xp: Any, spot: Any, strike: Any, years: Any) -> Any:
    def normal(d: Any) -> Any:
        k = 1 / (1 + 0.2316419 * xp.abs(d))
        series = 1.330274429
        for coefficient in -1.821255978, 1.781477937, -0.356563782, 0.31938153:
            series = series * k + coefficient
        tail = xp.exp(-0.5 * d * d) * 0.3989422804014327 * series * k
        return xp.where(d > 0, 1 - tail, tail)

    spread = 0.3 * xp.sqrt(years)
    d = (xp.log(spot / strike) + 0.065 * years) / spread
    return spot * normal(d) - strike * xp.exp(-0.02 * years) * normal(d - spread)


def continued_fraction(xp: Any, a: Any, b: Any, c: Any) -> Any:
    total = c
    for term in range(12):
        total = (a + term) / (b + total)
    return total


def log_likelihood(xp: Any, x: Any, mean: Any, scale: Any) -> Any:
    z = (x - mean) / scale
    return xp.sum(xp.log(0.7 * xp.exp(-0.5 * z * z) / scale + 0.3 / (1 + z * z)) - 0.9189)


def worst_residual(xp: Any, a: Any, b: Any, c: Any) -> Any:
    return xp.max(xp.abs(xp.tanh(a * b - c) * (a + 2) - xp.sqrt(b * b + c * c) / (1 + a)))


def equation_of_state(xp: Any, salt: Any, heat: Any, depth: Any) -> Any:
    """A polynomial in three variables and its like below the line: a thousand steps."""
    root, sums = xp.sqrt(salt + 0.2), []
    for part in range(2):
        total = 0.0
        for i in range(5):
            plane = 0.0
            for j in range(7):
                line = 1 / (2 + i + j + part)
                for k in range(6):
                    line = line * root + 1 / (3 + 7 * i + j + k)
                plane = plane * heat + line
            total = total * depth + plane
        sums.append(total)
    return sums[0] / sums[1]


FORMULAS: dict[str, Work] = {
    "exp and sqrt": damped,
    "sin and cos": waves,
    "polynomial of degree 24": polynomial(24),
    "polynomial of degree 100": polynomial(100),
    "Black-Scholes": black_scholes,
    "continued fraction": continued_fraction,
    "sum of a log-likelihood": log_likelihood,
    "max of a residual": worst_residual,
    "equation of state": equation_of_state,
}


def measure(name: str, work: Work, operands: list[Any]) -> tuple[Row, Any, float]:
    """The row, with JAX's time; the plan; and the time to copy each element once."""
    jax, ours = gpu_peers()[-1], gs.fuse(OURS.bind(work))
    call = functools.partial(ours, *map(gs.from_dlpack, operands))
    plan = gs.explain(ours, *call.args)
    for _ in range(20):  # by which time the work is worth compiling
        got = call()
    while "being compiled" in str(gs.explain(ours, *call.args)):
        time.sleep(0.01)
    theirs = functools.partial(jax.bind(work), *map(jax.share, operands))
    if not torch.allclose(torch.from_dlpack(call()), torch.from_dlpack(theirs()), 1e-3, 1e-5):
        raise AssertionError(f"{name}: wrong result")
    row = Row(name, timed(call, OURS.wait, 20), {"JAX": timed(theirs, jax.wait, 20)})
    return row, plan, (sum(x.nbytes for x in operands) + got.nbytes) * limits().copy


def long_formulas() -> Iterator[Row]:
    import jax

    jax.config.update("jax_enable_x64", True)
    rows = []
    for dtype_name, dtype in DTYPES.items():
        operands = [data(N, dtype=dtype) for _ in range(3)]
        for name, work in FORMULAS.items():
            row, plan, _ = measure(name, work, operands)
            row.name = f"{name}, {plan.stages[0].steps} steps, {dtype_name}"
            rows.append(row.against_best(0.8))
            yield row
    ours = statistics.geometric_mean(row.seconds for row in rows)
    theirs = statistics.geometric_mean(row.peers["JAX"] for row in rows)
    yield Row("geometric mean", ours).against("JAX", theirs, 1.0)
    jax.config.update("jax_enable_x64", False)


def softmax(xp: Any, a: Any) -> Any:
    e = xp.exp(a - xp.max(a, axis=1, keepdims=True))
    return e / xp.sum(e, axis=1, keepdims=True)


def standardise(xp: Any, a: Any) -> Any:
    return (a - xp.mean(a, axis=1, keepdims=True)) / xp.std(a, axis=1, keepdims=True)


def stencil(xp: Any, a: Any) -> Any:
    inner = (slice(1, -1),) * a.ndim
    total = a[inner] * (2.0 * a.ndim)
    for axis in range(a.ndim):
        for shift in slice(None, -2), slice(2, None):
            total = total - a[(*inner[:axis], shift, *inner[axis + 1 :])]
    return total


def costly_row(xp: Any, a: Any) -> Any:
    return a + xp.tanh(xp.exp(xp.sin(a[0])))


def nearest(xp: Any, points: Any, centres: Any) -> Any:
    return xp.min(xp.sum((points[:, None] - centres) ** 2, axis=2), axis=1)


def repeated_work() -> Iterator[Row]:
    import jax

    jax.config.update("jax_enable_x64", True)
    side = math.isqrt(N)
    cases = [
        *((f"{work.__name__}, rows of {n}", work, (N // n, n), 0.8)
          for work in (softmax, standardise) for n in (64, 256, 1000, 8192)),
        ("five-point stencil", stencil, (side, side), 0.7),
        ("seven-point stencil", stencil, (256, 512, 512), 0.7),
        ("costly steps on a broadcast row", costly_row, (side, side), 0.9),
    ]  # fmt: skip
    for dtype_name, dtype in DTYPES.items():
        for name, work, shape, target in cases:
            row, plan, copy = measure(f"{name}, {dtype_name}", work, [data(*shape, dtype=dtype)])
            if plan.passes > 1 + (work is costly_row):
                raise AssertionError(f"{name}: {plan}")
            yield row.against("copy", copy, target)
        operands = [data(n, 3, dtype=dtype) for n in (200_000, 1000)]
        row, _, _ = measure(f"nearest of 1000 centres, {dtype_name}", nearest, operands)
        yield row.against_best(0.8)
    jax.config.update("jax_enable_x64", False)

    a = np.random.default_rng(0).random((side, side), "f4")
    on_cpu = functools.partial(gs.fuse(OURS.bind(costly_row)), a, device="cpu")
    row = Row("costly steps on a broadcast row, on the CPU", timed(on_cpu))
    yield row.against("NumPy", timed(lambda: costly_row(np, a)), 1.0)
