"""device="auto", page-locked memory, and the CPU's maths."""

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np
from harness import GIB, Row, check_close, host_operand, in_turns, installed, limits, timed

import gridstride as gs


def wave(a: Any, b: Any) -> Any:
    """A long formula, with vectorised functions and without."""
    r = np.hypot(a, b)
    return np.exp(-r) * np.sin(8 * r + np.arctan2(b, a)) * r**1.5 / (1 + np.log1p(a * b))


def automatic() -> Iterator[Row]:
    for name, ours, numpys, count in [
        ("multiply", gs.multiply, np.multiply, 2),
        ("sum", gs.sum, np.sum, 1),
        ("long formula", gs.fuse(wave), wave, 2),
    ]:
        for power in (10, 13, 16, 19, 22, 25, 28):
            operands = [host_operand(seed)[: 2**power] for seed in range(count)]
            if power < 20:
                check_close(name, ours(*operands, device="auto") + 9, numpys(*operands) + 9, 1e-5)
            calls = [functools.partial(ours, *operands, device=d) for d in ("auto", "cpu", 0)]
            auto, cpu, gpu = in_turns(*calls, batch=300, turns=3 if power < 28 else 1)
            device = gs.explain(ours, *operands, device="auto").choice.device
            row = Row(f"{name}, 2^{power} elements, on {device}", auto, {"CPU": cpu, "GPU": gpu})
            row.against_best(0.8)
            if power < 25:
                plain = timed(functools.partial(numpys, *operands), batch=300)
                row.against("NumPy plus 2 µs", plain + 2e-6, 1)
            yield row


def page_locked() -> Iterator[Row]:
    a, b, out = (gs.pinned_empty(GIB // 4, "f4") for _ in range(3))
    a[...], b[...] = host_operand(0), host_operand(1)
    check_close("sum", gs.sum(a), gs.sum(host_operand(0)))
    check_close("multiply", gs.multiply(a, b, out=out), a * b)
    total, product = in_turns(lambda: gs.sum(a), lambda: gs.multiply(a, b, out=out))
    yield Row("sum", total).against("link", GIB * limits().upload, 0.93)
    yield Row("multiply, out=", product).against("link", GIB * limits().both_ways, 0.93)


def cpu_maths() -> Iterator[Row]:
    torch, threads = installed("torch"), gs._core.build_info()[3]
    for count, size in (threads, 2**26), (1, 2**22):
        gs.set_num_threads(count)
        for dtype in "float32", "float64":
            a = host_operand(0)[:size].astype(dtype)
            out = np.ones_like(a)
            for name in "exp", "log", "sin", "tanh":
                ours = functools.partial(getattr(gs, name), a, out=out, device="cpu")
                check_close(name, ours()[:9999], getattr(np, name)(a[:9999]), 1e-6)
                row = Row(f"{name}, {dtype}, {count} thread(s)", timed(ours, repeats=7))
                if torch:
                    torch.set_num_threads(count)
                    x, y = map(torch.from_numpy, (a, out))
                    theirs = functools.partial(getattr(torch, name), x, out=y)
                    row.peers["PyTorch"] = timed(theirs, repeats=7)
                yield row.against_best(0.9)
    gs.set_num_threads(threads)
