"""NumPy in and NumPy out, against the link and the peers' round trips."""

import functools
import math
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

import jobs
import numpy as np
from harness import (
    GIB,
    Peer,
    Row,
    check_close,
    gpu_peers,
    host_operand,
    in_turns,
    installed,
    limits,
    timed,
)

import gridstride as gs


def round_trip(peer: Peer, work: Callable[..., Any], operands: list[Any]) -> Callable[[], Any]:
    bound = peer.bind(work)

    def run() -> Any:
        result = bound(*map(peer.upload, operands))
        return (
            tuple(map(peer.download, result))
            if isinstance(result, tuple)
            else peer.download(result)
        )

    return run


def with_peers(row: Row, work: Callable[..., Any], operands: list[Any]) -> Row:
    for peer in gpu_peers():
        row.peers[peer.name] = timed(round_trip(peer, work, operands), batch=100)
    row.peers["NumPy"] = timed(lambda: work(np, *operands), batch=100)
    return row


def multiply_and_sum(
    size: int, label: str, multiply_target: float, sum_target: float
) -> tuple[Row, Row]:
    a, b = host_operand(0)[:size], host_operand(1)[:size]
    check_close("multiply", gs.multiply(a, b), a * b)
    check_close("sum", gs.sum(a), a.sum(dtype="f8"), 1e-7)
    product = Row(f"multiply, {label}", timed(lambda: gs.multiply(a, b), batch=100, repeats=9))
    total = Row(f"sum, {label}", timed(lambda: gs.sum(a), batch=100, repeats=9))
    return (
        with_peers(product, lambda xp, x, y: x * y, [a, b]).against_best(multiply_target, "NumPy"),
        with_peers(total, lambda xp, x: xp.sum(x), [a]).against_best(sum_target, "NumPy"),
    )


def large() -> Iterator[Row]:
    a, b, link = host_operand(0), host_operand(1), limits()
    product, total = multiply_and_sum(a.size, "1 GiB", 5, 4)
    yield product.against("link", GIB * link.both_ways, 0.8)
    out = np.ones_like(a)
    yield Row(
        "multiply, 1 GiB, out=", timed(lambda: gs.multiply(a, b, out=out), repeats=9)
    ).against("link", GIB * link.both_ways, 0.8)
    check_close("multiply", out, a * b)
    kept: list[Any] = []  # so that no result's memory can be used again
    fresh = Row(
        "multiply, 1 GiB, into fresh pages",
        timed(lambda: kept.append(gs.multiply(a, b))),
        product.peers,
    )
    yield fresh.against_best(5, "NumPy").against("link", GIB * link.both_ways, 0.5)
    kept.clear()
    yield total.against("link", GIB * link.upload, 0.75)
    check_close("exact sum", gs.sum(a, exact=True), np.float32(a.sum(dtype="f8")))
    exact, plain = in_turns(lambda: gs.sum(a, exact=True), lambda: gs.sum(a), turns=5)
    yield Row("exact sum, 1 GiB", exact).against("plain sum", plain, 0.91)


def sizes() -> Iterator[Row]:
    for power in (10, 16, 20, 24):
        yield from multiply_and_sum(2**power, f"2^{power} elements", 3 if power == 10 else 1.2, 1.2)


def weighted_mean(xp: Any, x: Any, w: Any) -> Any:
    good = ~xp.isnan(x)
    return (xp.sum(xp.where(good, x * w, 0), axis=0) / xp.sum(xp.where(good, w, 0), axis=0),)


def cross_product(xp: Any, a: Any, b: Any) -> Any:
    return (xp.mean(a * xp.conj(b), axis=0),)


def row_loop(xp: Any, x: Any) -> Any:
    total = x[0]
    for i in range(1, x.shape[0]):
        total = total * 0.9 + x[i]
    return (total,)


def fused_jobs(size: int = 2**26) -> Iterator[tuple[Any, Any, Callable[[Any], None]]]:
    """Each job, its inputs, and the check of its results."""
    for name in ("flatfield", "imagestats", "cosine"):
        inputs = getattr(jobs, f"make_{name}")(size)
        yield (
            getattr(jobs, name),
            inputs,
            lambda out, name=name, inputs=inputs: getattr(jobs, f"check_{name}")(out, *inputs),
        )
    x, w = (host_operand(seed)[:size].reshape(-1, 1024) for seed in (0, 1))
    holed = np.where(w < 0.6, np.float32("nan"), x)
    for job, inputs in [
        (weighted_mean, (holed, w)),
        (cross_product, (x.view("c8"), w.view("c8"))),
        (row_loop, (x.reshape(64, -1),)),
    ]:
        yield (
            job,
            inputs,
            lambda out, job=job, inputs=inputs: check_close(
                job.__name__, out[0], job(np, *inputs)[0], 1e-3
            ),
        )


def fused() -> Iterator[Row]:
    for job, inputs, check in fused_jobs():
        ours = functools.partial(gs.fuse(job), gs, *inputs)
        check(ours())
        nbytes = sum(x.nbytes for x in inputs)
        plain = functools.partial(gs.sum, host_operand(0)[: nbytes // 4])
        seconds, summing = in_turns(ours, plain, turns=7)
        row = Row(f"fused {job.__name__}", seconds).against("a sum of as many bytes", summing, 0.9)
        for peer in gpu_peers():
            if peer.name == "CuPy":
                row.peers[peer.name] = timed(round_trip(peer, job, inputs))
        yield row.against_best(2.5).against("link", nbytes * limits().upload, 0.7)


def start_up() -> Iterator[Row]:
    ones = "import numpy as np; a = np.ones(1024, 'f4')"
    programs = {"gridstride": f"{ones}; import gridstride as gs; assert gs.multiply(a, a)[0] == 1"}
    if installed("cupy"):
        programs["CuPy"] = f"{ones}; import cupy; x = cupy.asarray(a); assert (x * x).get()[0] == 1"
    samples: dict[str, list[float]] = {name: [] for name in programs}
    for _ in range(4):  # the first warms CuPy's kernel cache
        for name, program in programs.items():
            start = time.time()
            done = subprocess.check_output(
                [sys.executable, "-c", f"{program}; import time; print(time.time())"]
            )
            samples[name].append(float(done) - start)
    seconds = {name: statistics.median(times[1:]) for name, times in samples.items()}
    yield Row("new process to first result", seconds.pop("gridstride"), seconds).against_best(1.15)


def cpu() -> Iterator[Row]:
    a, b, torch, numexpr = (
        host_operand(0),
        host_operand(1),
        installed("torch"),
        installed("numexpr"),
    )
    threads, out = gs._core.build_info()[3], np.ones_like(a)
    check_close("multiply", gs.multiply(a, b, device="cpu"), a * b)
    check_close("sum", gs.sum(a, device="cpu"), a.sum(dtype="f8"), 1e-7)
    cases = {
        "multiply": lambda xp, a, b, out, **device: xp.multiply(a, b, **device),
        "multiply, out=": lambda xp, a, b, out, **device: xp.multiply(a, b, out=out, **device),
        "sum": lambda xp, a, b, out, **device: xp.sum(a, **device),
    }
    for count, name, xp in [(threads, "PyTorch", torch), (1, "NumPy", np)]:
        gs.set_num_threads(count)
        for label, work in cases.items():
            row = Row(
                f"{label}, {count} thread(s)",
                timed(functools.partial(work, gs, a, b, out, device="cpu"), repeats=9),
            )
            if xp is torch and torch:
                torch.set_num_threads(count)
            if xp:
                row.peers[name] = timed(
                    functools.partial(work, xp, *map(xp.asarray, (a, b, out))), repeats=9
                )
            yield row.against_best(1)

    terms = np.random.default_rng(0).standard_normal(2**24)
    check_close("exact sum", gs.sum(terms, exact=True, device="cpu"), math.fsum(terms))
    row = Row(
        "exact sum of 2^24 float64, 1 thread",
        timed(lambda: gs.sum(terms, exact=True, device="cpu")),
    )
    row.peers["math.fsum"] = timed(lambda: math.fsum(memoryview(terms)))
    yield row.against_best(10)

    gs.set_num_threads(threads)
    c = out
    for text, function in [
        ("sum((a - b)**2 * c)", lambda a, b, c: gs.sum((a - b) ** 2 * c)),
        ("(a - b)**2 * c", lambda a, b, c: (a - b) ** 2 * c),
        ("where(a < 1.4, (a - b) / c, 0)", lambda a, b, c: gs.where(a < 1.4, (a - b) / c, 0)),
    ]:
        ours = functools.partial(gs.fuse(function), a, b, c, device="cpu")
        check_close(
            text,
            ours(),
            eval(text, {"a": a, "b": b, "c": c, "sum": np.sum, "where": np.where}),
            1e-5 * text.startswith("sum"),
        )
        row = Row(f"fused {text}, {threads} threads", timed(ours))
        if numexpr:
            numexpr.set_num_threads(threads)
            row.peers["numexpr"] = timed(
                functools.partial(numexpr.evaluate, text, {"a": a, "b": b, "c": c})
            )
        yield row.against_best(1)
