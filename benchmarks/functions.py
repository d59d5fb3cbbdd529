"""Elementwise functions, indexing, products and random numbers, on Arrays of 1 GiB."""

import functools
import importlib
import math
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from harness import GIB, OURS, Peer, Row, check_close, gpu_peers, limits, timed
from loops import compiled, warmed

import gridstride as gs

UNARY = """reciprocal fabs sign floor ceil trunc rint spacing radians degrees cbrt exp2 expm1 log2
    log10 log1p tan arcsin arccos arctan sinh cosh arcsinh arccosh arctanh isinf signbit round
    nan_to_num modf frexp"""
BINARY = """float_power floor_divide remainder fmod divmod fmin fmax copysign heaviside ldexp
    nextafter hypot logaddexp logaddexp2 arctan2 logical_xor isclose"""
SPECIAL = "erf erfc erfinv ndtr ndtri gammaln expit logit xlogy"
SPECIAL_MODULES = {
    "gridstride": "gridstride.special",
    "PyTorch": "torch.special",
    "CuPy": "cupyx.scipy.special",
    "JAX": "jax.scipy.special",
}
IN_PYTORCH = {"radians": "deg2rad", "degrees": "rad2deg", "arctan2": "atan2", "fabs": "abs"}
SAMPLE = 1 << 16  # of a result's elements, which are checked


def with_float64(section: Callable[[], Iterator[Row]]) -> Callable[[], Iterator[Row]]:
    def run() -> Iterator[Row]:
        import jax

        with jax.enable_x64():
            yield from section()

    return run


def uniform(seed: int, shape: Any, dtype: str) -> Any:
    """A tensor, which every library can share."""
    import torch

    torch.manual_seed(seed)
    return torch.rand(shape, dtype=getattr(torch, dtype), device="cuda")


def get(x: Any, key: Any) -> Any:
    return x[key]


def first(result: Any) -> Any:
    return result[0] if isinstance(result, tuple) else result


def beside_peers(name: str, find: Callable[[Peer], Any], *tensors: Any, target: float = 0.9) -> Row:
    """Times each library's function, where `find` gives one, on the same memory."""

    def time_of(peer: Peer) -> float:
        function, operands = find(peer), [peer.share(x) for x in tensors]
        if peer is OURS:  # whose calls wait for the kernel when another library owns the memory
            operands = list(map(gs.copy, operands))
        call = functools.partial(function, *operands)
        if peer is OURS:  # explain takes no operator
            warmed(call, 0.6) if function is get else compiled(function, *operands, warm=0.02)
        return timed(call, peer.wait, 8, 3)

    peers = {peer.name: time_of(peer) for peer in gpu_peers() if find(peer)}
    return Row(name, time_of(OURS), peers).against_best(target)


@functools.cache
def function_of(name: str, peer_name: str) -> Any:
    peer = next(each for each in (OURS, *gpu_peers()) if each.name == peer_name)
    module = (
        importlib.import_module(SPECIAL_MODULES[peer_name]) if name in SPECIAL.split() else peer.xp
    )
    function = getattr(module, IN_PYTORCH.get(name, name) if peer_name == "PyTorch" else name, None)
    return function and peer.compile(function)


def operands_of(name: str, x: Any, y: Any) -> list[Any]:
    if name == "ldexp":
        return [x, (y * 9).int()]
    return [x + 1] if name == "arccosh" else [x, y] if name in (*BINARY.split(), "xlogy") else [x]


def one_function(name: str, x: Any, y: Any) -> Row:
    import scipy.special

    operands = operands_of(name, x, y)
    samples = [each[:SAMPLE].cpu().numpy() for each in operands]
    want = getattr(scipy.special if name in SPECIAL.split() else np, name)(*samples)
    got = function_of(name, OURS.name)(*map(OURS.share, operands))
    check_close(name, first(got)[:SAMPLE], first(want), 1e4 * np.finfo(samples[0].dtype).eps)
    title = f"{name}, {samples[0].dtype}"
    return beside_peers(title, lambda peer: function_of(name, peer.name), *operands)


@with_float64
def functions() -> Iterator[Row]:
    names = f"{UNARY} {BINARY} {SPECIAL}".split()
    cupy = next(peer for peer in gpu_peers() if peer.name == "CuPy")
    for dtype in "float32", "float64":
        size = GIB // np.dtype(dtype).itemsize
        x, y = (uniform(seed, size, dtype) * 0.98 + 0.01 for seed in (0, 1))
        with ThreadPoolExecutor() as pool:  # CuPy takes half a second to compile each
            for name in names:
                if function := function_of(name, cupy.name):
                    pool.submit(function, *map(cupy.share, operands_of(name, x[:8], y[:8])))
        rows = [one_function(name, x, y) for name in names]
        rows.sort(key=lambda row: row.ratios[0][1] if row.ratios else math.inf)
        short = [row for row in rows if row.ratios and row.ratios[0][1] < 0.9]
        yield from rows[: max(3, len(short))]
        middle = rows[len(rows) // 2]
        yield Row(f"{dtype}, median of {len(rows)}", middle.seconds, {}, middle.ratios)


@with_float64
def indexing() -> Iterator[Row]:
    def checked(name: str, find: Any, x: Any, key: Any, target: float) -> Row:
        check_close(name, gs.array_equal(OURS.share(x)[OURS.share(key)], OURS.share(x[key])), True)
        return beside_peers(name, find, x, key, target=target)

    x, chance = (uniform(seed, GIB // 4, "float32") for seed in (0, 1))
    for share in 0.01, 0.5, 0.99:  # JAX cannot compile a result whose length it does not know
        yield checked(f"x[mask], {share:.0%} true", lambda _: get, x, chance < share, 1.2)
    for power in 8, 20, 28:
        indices = (uniform(2, GIB // 4, "float64") * 2**power).long()
        name = f"table[indices], a table of 2^{power}"
        yield checked(name, lambda peer: peer.compile(get), x[: 2**power], indices, 0.9)
    rows = (chance[: GIB // 256] * (GIB // 256 - 1)).long()
    name = "table[indices], rows of 64"
    yield checked(name, lambda peer: peer.compile(get), x.view(-1, 64), rows, 0.9)


@with_float64
def products() -> Iterator[Row]:
    import jax

    with jax.default_matmul_precision("highest"):  # no TF32, as for the others
        for dtype in "float32", "float64":
            rows = GIB // 16384 // np.dtype(dtype).itemsize
            for name, shapes in {
                "matrix by vector": [(rows, 16384), 16384],
                "vector by matrix": [rows, (rows, 16384)],
                "4096 by 4096 matrices": [(4096, 4096)] * 2,
            }.items():
                a, b = (uniform(seed, shape, dtype) for seed, shape in enumerate(shapes))
                check_close(name, OURS.share(a) @ OURS.share(b), (a @ b).cpu(), 1e-4)
                yield beside_peers(
                    f"{name}, {dtype}", lambda peer: peer.compile(peer.xp.matmul), a, b
                )


@with_float64
def random_numbers() -> Iterator[Row]:
    import cupy
    import jax
    import torch

    ours, cupys, key = gs.random.default_rng(0), cupy.random.default_rng(0), jax.random.key(0)
    waits = {peer.name: peer.wait for peer in gpu_peers()}
    for dtype in "float32", "float64":
        size = GIB // np.dtype(dtype).itemsize
        calls = {
            "PyTorch": functools.partial(
                torch.randn, size, dtype=getattr(torch, dtype), device="cuda"
            ),
            "CuPy": functools.partial(cupys.standard_normal, size, dtype),
            "JAX": functools.partial(
                jax.jit(jax.random.normal, static_argnums=(1, 2)), key, (size,), dtype
            ),
        }
        peers = {name: timed(call, waits[name], 8) for name, call in calls.items()}
        draw = compiled(gs.fuse(ours.standard_normal), size, dtype)
        check_close("standard_normal", draw().std(), 1, 1e-3)
        row = Row(f"standard_normal, {dtype}", timed(draw, OURS.wait, 8), peers).against_best(0.9)
        yield row.against("copy", limits().copy * GIB)

    def payoff(xp: Any, z: Any) -> Any:
        return xp.mean(xp.maximum(xp.exp(z) - 1, 0))

    @jax.jit
    def in_batches(keys: Any) -> Any:  # the other peers store each batch too, and are slower
        return jax.lax.map(lambda k: payoff(jax.numpy, jax.random.normal(k, (10**8,))), keys).mean()

    mean = gs.fuse(lambda draws: payoff(gs, ours.standard_normal(draws)))
    gs.release_memory()
    before, call = sum(gs.memory_info()[:2]), compiled(mean, 10**10)
    check_close("Monte Carlo", call(), math.e**0.5 * (1 + math.erf(0.5**0.5)) / 2 - 0.5, 1e-3)
    keys, growth = jax.random.split(key, 100), sum(gs.memory_info()[:2]) - before
    name = f"a fused mean over 10^10 draws, in {growth >> 20} MiB"
    peers = {"JAX": timed(lambda: in_batches(keys), waits["JAX"])}
    yield Row(name, timed(call, OURS.wait), peers).against_best(0.9)
