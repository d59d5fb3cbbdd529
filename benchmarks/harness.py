"""Timing, the peers, and the rows of the report."""

import functools
import importlib
import os
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

import gridstride as gs

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
GIB = 1 << 30


@dataclass
class Row:
    """Each ratio is our speed over another's, beside its target."""

    name: str
    seconds: float
    peers: dict[str, float] = field(default_factory=dict)
    ratios: list[tuple[str, float, float | None]] = field(default_factory=list)

    def against(self, what: str, seconds: float, target: float | None = None) -> "Row":
        self.ratios.append((what, seconds / self.seconds, target))
        return self

    def against_best(self, target: float | None, *ignored: str) -> "Row":
        rivals = {name: t for name, t in self.peers.items() if name not in ignored}
        return (
            self.against(min(rivals, key=rivals.__getitem__), min(rivals.values()), target)
            if rivals
            else self
        )


def installed(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError:
        return None


def timed(
    function: Callable[[], Any], wait: Callable[[Any], Any] = id, batch: int = 1, repeats: int = 5
) -> float:
    """Median seconds for a call, after one to warm up. Slow calls are repeated less."""
    wait(function())
    samples: list[float] = []
    start = time.perf_counter()
    wait(function())
    once = time.perf_counter() - start
    batch = max(1, min(batch, int(0.05 / once)))
    for _ in range(repeats if once < 0.15 else 2):
        start = time.perf_counter()
        for _ in range(batch - 1):
            function()
        wait(function())
        samples.append((time.perf_counter() - start) / batch)
    return statistics.median([*samples, once] if len(samples) == 2 else samples)


def in_turns(*calls: Callable[[], Any], batch: int = 1, turns: int = 3) -> list[float]:
    """The host's speed drifts by more than the differences that are looked for."""
    samples = [[timed(call, batch=batch, repeats=3) for call in calls] for _ in range(turns)]
    return list(map(statistics.median, zip(*samples, strict=True)))


@dataclass
class Peer:
    name: str
    xp: Any
    upload: Callable[[Any], Any]
    download: Callable[[Any], Any]
    wait: Callable[[Any], Any]
    share: Callable[[Any], Any]  # takes a PyTorch tensor without a copy
    compile: Callable[[Any], Any] = lambda f: f

    def bind(self, work: Callable[..., Any]) -> Any:
        return self.compile(functools.partial(work, self.xp))


OURS = Peer("gridstride", gs, gs.asarray, np.asarray, lambda _: gs.synchronize(), gs.from_dlpack)


def cupy_peer() -> Peer:
    import cupy

    wait = cupy.cuda.Device().synchronize
    return Peer("CuPy", cupy, cupy.asarray, cupy.asnumpy, lambda _: wait(), cupy.from_dlpack)


@functools.cache
def gpu_peers() -> list[Peer]:
    import torch

    peers = [
        Peer(
            "PyTorch",
            torch,
            lambda a: torch.from_numpy(a).cuda(),
            lambda x: x.cpu().numpy(),
            lambda _: torch.cuda.synchronize(),
            lambda x: x,
        )
    ]
    if installed("cupy"):
        peers.append(cupy_peer())
    if jax := installed("jax"):
        peers.append(
            Peer(
                "JAX",
                jax.numpy,
                jax.device_put,
                np.asarray,
                jax.block_until_ready,
                jax.numpy.from_dlpack,
                jax.jit,
            )
        )
    return peers


@dataclass
class Limits:
    """Seconds for each byte; `both_ways` is for each byte of a result, with two more going up."""

    copy: float
    upload: float
    both_ways: float


@functools.cache
def limits() -> Limits:
    import torch

    pinned = [torch.ones(GIB // 4, dtype=torch.uint8).pin_memory() for _ in range(2)]
    a, b = (torch.randint(255, (GIB,), dtype=torch.uint8, device="cuda") for _ in range(2))
    side, quarter = torch.cuda.Stream(), GIB // 4

    def both_ways() -> None:
        for i in range(2):
            a[i * quarter : (i + 1) * quarter].copy_(pinned[0], non_blocking=True)
        with torch.cuda.stream(side):
            pinned[1].copy_(b[:quarter], non_blocking=True)

    wait = gpu_peers()[0].wait
    return Limits(
        timed(lambda: a.copy_(b), wait, 20) / (2 * GIB),
        timed(lambda: a[:quarter].copy_(pinned[0], non_blocking=True), wait, 4) / quarter,
        timed(both_ways, wait, 4) / quarter,
    )


@functools.cache
def host_operand(seed: int) -> Any:
    """1 GiB of float32, in pages of NumPy's own."""
    return np.resize(
        np.random.default_rng(seed).random((1 << 24) + 43, "f4") + np.float32(0.5), GIB // 4
    )


def own_memory() -> int:
    """Resident bytes, not counting the page cache. Pinned buffers count as shared memory."""
    pages = [int(word) for word in Path("/proc/self/statm").read_text().split()]
    lines = Path("/proc/self/status").read_text().splitlines()
    own = [int(line.split()[1]) for line in lines if line.startswith(("RssAnon", "RssShmem"))]
    return sum(own) << 10 or pages[1] * os.sysconf("SC_PAGE_SIZE")  # a sandbox may not tell


def check_close(name: str, got: Any, want: Any, tolerance: float = 0) -> None:
    got, want = np.asarray(got), np.asarray(want)
    same = (
        np.allclose(got, want, rtol=tolerance, atol=0) if tolerance else np.array_equal(got, want)
    )
    if got.shape != want.shape or not same:
        raise AssertionError(f"{name}: wrong result")
