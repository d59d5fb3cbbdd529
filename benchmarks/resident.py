"""Work on Arrays, against the device's copy bandwidth. PyTorch makes the data and checks it."""

import functools
import math
import random
import time
from collections.abc import Callable, Iterator
from typing import Any

import torch
from harness import GIB, OURS, Row, gpu_peers, limits, timed

import gridstride as gs

N = GIB // 4
Work = Callable[..., Any]


def data(*shape: int, dtype: Any = torch.float32) -> Any:
    if not (dtype.is_floating_point or dtype.is_complex):
        return torch.randint(4, shape, dtype=dtype, device="cuda")
    return torch.rand(shape, dtype=dtype, device="cuda") + 0.5


def measure(
    name: str,
    work: Work,
    operands: list[Any],
    target: float,
    with_peers: bool = True,
    fused: bool = False,
) -> Row:
    ours = gs.fuse(OURS.bind(work)) if fused else OURS.bind(work)
    arrays = [gs.from_dlpack(x) for x in operands]
    got = torch.from_dlpack(ours(*arrays))
    want = work(torch, *(x.double() if x.dtype == torch.float32 else x for x in operands))
    exact = not (got.is_floating_point() or got.is_complex())
    if not (
        torch.equal(got.to(want.dtype), want)
        if exact
        else torch.allclose(got.to(want.dtype), want, rtol=1e-5, atol=1e-6)
    ):
        raise AssertionError(f"{name}: wrong result")
    moved = sum(x.nbytes for x in arrays) + got.nbytes
    del got, want
    while "being compiled" in str(gs.explain(gs.fuse(ours), *arrays)):
        time.sleep(0.02)

    row = Row(name, timed(lambda: ours(*arrays), OURS.wait, 20))
    for peer in gpu_peers() if with_peers else ():
        row.peers[peer.name] = timed(
            functools.partial(peer.bind(work), *map(peer.share, operands)), peer.wait, 20
        )
    return row.against("copy", moved * limits().copy, target).against_best(0.95)


def multiply(xp: Any, a: Any, b: Any) -> Any:
    return a * b


def variance(xp: Any, a: Any, axes: Any = None) -> Any:
    return xp.var(a, axes, correction=0) if xp is torch else xp.var(a, axes)


def summing(axis: Any) -> Work:
    return lambda xp, a: xp.sum(a, axis=axis)


def named_shapes(with_peers: bool = True) -> Iterator[Row]:
    row = functools.partial(measure, target=0.85, with_peers=with_peers)
    byte, side = torch.uint8, 16384
    yield row("multiply", multiply, [data(N), data(N)], target=0.9)
    yield row("sum", lambda xp, a: xp.sum(a), [data(N)], target=0.9)
    yield row("multiply uint8", multiply, [data(GIB, dtype=byte), data(GIB, dtype=byte)])
    yield row("multiply uint8 by float32", multiply, [data(N, dtype=byte), data(N)])
    yield row(
        "multiply complex64", multiply, [data(N // 2, dtype=torch.complex64) for _ in range(2)]
    )
    yield row("multiply (n, 3) by (3,)", multiply, [data(N // 3, 3), data(3)])
    yield row("multiply matrix by row", multiply, [data(side, side), data(side)])
    yield row("a * b.T", lambda xp, a, b: a * b.T, [data(side, side), data(side, side)])
    yield row("max", lambda xp, a: xp.max(a), [data(N)])
    yield row("argmax", lambda xp, a: xp.argmax(a), [data(N)])
    yield row("var", variance, [data(N)])
    yield row("dot", lambda xp, a, b: xp.dot(a, b), [data(N), data(N)])
    yield row("sum uint8", lambda xp, a: xp.sum(a), [data(GIB, dtype=byte)])
    for shape in [(side, side), (2**26, 4), (4, 2**26), (2**21, 128)]:
        for axis in (0, 1):
            yield row(f"sum {shape} axis {axis}", summing(axis), [data(*shape)])
    weighted = lambda xp, a, b, c: xp.sum((a - b) ** 2 * c)  # noqa: E731
    yield row(
        "fused sum((a - b)**2 * c)", weighted, [data(N) for _ in range(3)], target=0.9, fused=True
    )


FOLDS: dict[str, Callable[[Any, Any, tuple[int, ...]], Any]] = {
    "sum": lambda xp, a, axes: xp.sum(a, axis=axes),
    "max": lambda xp, a, axes: (torch.amax if xp is torch else xp.max)(a, axis=axes),
    "mean": lambda xp, a, axes: xp.mean(a, axis=axes),
    "argmax": lambda xp, a, axes: xp.argmax(a, axis=axes[0]),
    "var": variance,
}
MIXED = ("sum", "sum", "sum", "max", "broadcast", "broadcast", "transpose")


def random_case(
    rng: random.Random, dtype: Any = torch.float32, kinds: tuple[str, ...] = MIXED
) -> tuple[str, Work, list[Any]]:
    """Odd lengths, offset views, middle axes and broadcasts, on 256 to 512 MiB."""
    most = GIB // 2 // dtype.itemsize
    shape = [round(2 ** rng.uniform(1, 11)) for _ in range(rng.choice([0, 1, 1, 1, 2, 2, 2]))]
    shape.insert(rng.randint(0, len(shape)), -(-rng.randint(most // 2, most) // math.prod(shape)))
    offset = rng.choice([0, 0, 1, 2, 3])
    label = f"{tuple(shape)}{f' offset {offset}' if offset else ''}"

    def dense(*lengths: int) -> Any:
        return data(math.prod(lengths) + offset, dtype=dtype)[offset:].reshape(lengths)

    kind = rng.choice(kinds)
    if kind == "transpose":
        return (
            f"a * b.T {label}",
            lambda xp, a, b: a * b,
            [dense(*shape), dense(*shape[::-1]).permute(*range(len(shape))[::-1])],
        )
    axes = tuple(sorted(rng.sample(range(len(shape)), rng.randint(1, max(1, len(shape) - 1)))))
    if kind == "broadcast":
        other = [1 if a in axes else n for a, n in enumerate(shape)]
        operands = [dense(*shape), data(*other, dtype=dtype)]
        return f"multiply {label} by {tuple(other)}", multiply, operands
    axes = axes[:1] if kind == "argmax" else axes
    return f"{kind} {label} axes {axes}", lambda xp, a: FOLDS[kind](xp, a, axes), [dense(*shape)]


def sweep(label: str, count: int, worst: int, **options: Any) -> Iterator[Row]:
    """The worst rows and the median one, of `count` seeded cases."""
    rng = random.Random(0)
    rows = sorted(
        (measure(*random_case(rng, **options), 0.8, with_peers=False) for _ in range(count)),
        key=lambda row: row.ratios[0][1],
    )
    short = sum(row.ratios[0][1] < 0.8 for row in rows)
    for row in rows[:worst]:
        row.name = f"{label}, worst: {row.name}"
        yield row
    rows[count // 2].name = f"{label}, median of {count} ({short} below 0.80)"
    yield rows[count // 2]


def random_shapes() -> Iterator[Row]:
    return sweep("float32", 1000, 5)


def other_shapes() -> Iterator[Row]:
    for dtype in ("float64", "int16", "uint8"):
        yield from sweep(dtype, 50, 1, dtype=getattr(torch, dtype))
    for kind in ("mean", "argmax", "var"):
        yield from sweep(f"float32 {kind}", 50, 1, kinds=(kind,))


def exact_sums() -> Iterator[Row]:
    normal = torch.randn(N // 2, dtype=torch.float64, device="cuda")
    spread = normal * 10.0 ** (torch.rand_like(normal) * 600 - 300)
    for name, x, target in [
        ("float32", torch.randn(N, device="cuda"), 0.8),
        ("float64", normal, 0.8),
        ("float64 over 600 decades", spread, 0.1),
    ]:
        # The second half cancels all of the first but a few thousand terms, which fsum adds up.
        half = len(x) // 2
        x[half:] = -x[:half].flip(0)
        x[half : half + 4096] = 0
        array = gs.from_dlpack(x)
        if float(gs.sum(array, dtype="f8", exact=True)) != math.fsum(
            x[half - 4096 : half].tolist()
        ):
            raise AssertionError(f"exact sum of {name}: wrong result")
        seconds = timed(functools.partial(gs.sum, array, exact=True), OURS.wait, 20)
        yield Row(f"exact sum, {name}", seconds).against("copy", GIB * limits().copy, target)


def small_calls() -> Iterator[Row]:
    x, y = data(1024), data(1024)
    for name, work, operands in [
        ("x * y", multiply, [x, y]),
        ("x.sum()", lambda xp, a: a.sum(), [x]),
    ]:
        row = measure(f"{name}, 1,024 elements, back to back", work, operands, 0, with_peers=False)
        for peer in [*gpu_peers(), OURS]:
            call = functools.partial(peer.bind(work), *map(peer.share, operands))
            row.peers[peer.name] = timed(call, peer.wait, 2000, 9)
        row.seconds, row.ratios = row.peers.pop(OURS.name), []
        yield row.against_best(1.5)

    for name, work, shapes in [
        ("float(x.sum())", lambda xp, a: float(a.sum()), [(2**10,), (2**16,), (2**22,)]),
        ("x.sum(axis=0)", summing(0), [(32, 32), (256, 256), (1024, 1024), (8192, 512)]),
    ]:
        for shape in shapes:
            x, (pytorch, *_) = data(*shape), gpu_peers()
            calls = [functools.partial(work, torch, x), functools.partial(work, gs, gs.copy(x))]
            if not torch.allclose(*(torch.as_tensor(call()).float().cuda() for call in calls)):
                raise AssertionError(f"{name}: wrong result")
            theirs, ours = (
                timed(call, peer.wait, 1000, 9)
                for call, peer in zip(calls, (pytorch, OURS), strict=True)
            )
            yield Row(f"{name}, shape {shape}", ours, {"PyTorch": theirs}).against_best(1)
