"""Bins, ranks and scans of 2^28 elements of 4 bytes."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from functions import beside_peers, uniform, with_float64
from harness import GIB, OURS, Peer, Row, check_close, host_operand, in_turns, limits, timed
from loops import compiled

import gridstride as gs

SIZE = GIB // 4


def beside_copy(name: str, nbytes: int, target: float | None, *call: Any) -> Row:
    seconds = timed(compiled(*call, warm=0.05), OURS.wait, 8)
    return Row(name, seconds).against("copy", limits().copy * nbytes, target)


def group_sums(peer: Peer) -> Any:
    length = {"length" if peer.name == "JAX" else "minlength": 1000}
    compile = gs.fuse if peer is OURS else peer.compile
    return compile(lambda labels, weights: peer.xp.bincount(labels, weights, **length))


@with_float64
def bins() -> Iterator[Row]:
    import torch

    spread = uniform(0, SIZE, "float32")
    for kind, tensor, target in ("spread", spread, 0.7), ("one value", spread * 0 + 0.5, 0.5):
        x = gs.copy(OURS.share(tensor))
        for count in 10, 256, 4096, 10**6:
            labels = (tensor * count).int().clamp(max=count - 1)
            check_close("bincount", gs.bincount(OURS.share(labels)), torch.bincount(labels).cpu())
            check_close("histogram", gs.histogram(x, count, (0, 1))[0].sum(), SIZE)
            goal, name = target if count <= 4096 else None, f"{count} bins, {kind}"
            yield beside_copy(f"histogram, {name}", GIB, goal, gs.histogram, x, count, (0, 1))
            yield beside_copy(f"bincount, {name}", GIB, goal, gs.bincount, gs.copy(labels))
    labels, weights = (spread * 1000).int().clamp(max=999), uniform(1, SIZE, "float32") - 0.3
    want = torch.bincount(labels, weights.double()).cpu()
    check_close("weighted", gs.bincount(OURS.share(labels), OURS.share(weights)), want, 1e-12)
    yield beside_peers("weighted bincount, 1000 groups", group_sums, labels, weights, target=1)

    a = host_operand(0)
    check_close("histogram", gs.histogram(a[: 1 << 24], 256)[0], np.histogram(a[: 1 << 24], 256)[0])
    calls = functools.partial(gs.histogram, a, 256, (0.5, 1.5)), functools.partial(gs.sum, a)
    histogram, total = in_turns(*calls)
    yield Row("histogram from NumPy", histogram).against("sum", total, 0.9)


def along(name: str, axis: int | None) -> Callable[[Peer], Any]:
    def find(peer: Peer) -> Any:
        function = getattr(peer.xp, name)
        if peer is OURS:
            return gs.fuse(lambda x: function(x, axis))
        return peer.compile(function if axis is None else lambda x: function(x, axis))

    return find


@with_float64
def ranks() -> Iterator[Row]:
    x = uniform(0, SIZE, "float32") - 0.25
    ordered, order = x.sort(stable=True)
    check_close("sort", gs.array_equal(gs.sort(x), ordered), True)
    check_close("argsort", gs.array_equal(gs.argsort(x), order), True)
    check_close("median", gs.median(x), ordered[SIZE // 2 - 1 : SIZE // 2 + 1].mean().cpu())
    del ordered, order
    yield beside_peers("median", along("median", None), x, target=4)
    for shape, axis in ((16, -1), 0), ((45, -1), 0), ((-1, 16), 1), ((-1, 64), 1):
        stack = x[: SIZE // 720 * 720 if 45 in shape else SIZE].view(shape)
        corner = stack[:1000, :1000].cpu().numpy()
        check_close("median", gs.median(stack, axis)[:1000], np.median(corner, axis))
        name = f"median along axis {axis} of {stack.shape[axis]}"
        yield beside_peers(name, along("median", axis), stack, target=4)
    for name in "sort", "argsort":
        yield beside_peers(name, along(name, 0), x)


def scans() -> Iterator[Row]:
    tensor = uniform(0, SIZE, "float32")
    for shape, axis in [
        *(((SIZE,), 0), ((16384, 16384), 1), ((SIZE // 50, 50), 1)),
        *(((16384, 16384), 0), ((64, SIZE // 64), 0), ((SIZE // 4, 4), 0)),
    ]:
        x = gs.copy(tensor[: np.prod(shape)].view(shape))
        last = gs.take(gs.cumsum(x, axis), -1, axis)
        check_close("cumsum", last, x.sum(axis), 1e-6)
        yield beside_copy(f"cumsum of {shape} along {axis}", 2 * x.nbytes, 0.65, gs.cumsum, x, axis)


def cpu_ordering() -> Iterator[Row]:
    a = host_operand(0)[: 1 << 24]
    labels, stack = (a * 999 - 499).astype("i4"), a.reshape(32, -1)
    threads = gs._core.build_info()[3]
    gs.set_num_threads(1)
    for title, name, arguments in [
        ("histogram", "histogram", (a, 256, (0.5, 1.5))),
        ("bincount", "bincount", (labels,)),
        ("weighted bincount", "bincount", (labels, a)),
        ("median", "median", (a,)),
        ("median along 32", "median", (stack, 0)),
        ("cumsum", "cumsum", (a,)),
        ("cumsum by rows", "cumsum", (stack, 1)),
        ("cumsum by columns", "cumsum", (stack, 0)),
        ("sort", "sort", (a,)),
        ("argsort", "argsort", (a,)),
    ]:
        ours = functools.partial(getattr(gs, name), *arguments, device="cpu")
        numpys = functools.partial(getattr(np, name), *arguments)
        got, want = (np.hstack(f()) if name == "histogram" else f() for f in (ours, numpys))
        got, want = (a[got], a[want]) if name == "argsort" else (got, want)
        check_close(title, got, want, 0.1 if name == "cumsum" else 1e-12)  # NumPy's sums drift
        yield Row(title, timed(ours), {"NumPy": timed(numpys)}).against_best(1)
    gs.set_num_threads(threads)
