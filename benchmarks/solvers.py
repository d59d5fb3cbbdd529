"""Fourier transforms and linear algebra, beside the peers on a GPU."""

import functools
import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from harness import GIB, OURS, Peer, Row, cupy_peer, gpu_peers, host_operand, installed, timed

import gridstride as gs

TRANSFORM_SIZES = (10**3, 10**6, 10**8)
SIDES = (64, 256, 1024, 4096)
MATRICES = 10**6


def check_near(title: str, got: Any, want: Any, tolerance: float) -> None:
    """Compare two results on the GPU, relative to the largest element."""
    if not float(abs(got - want).max() / abs(want).max()) < tolerance:
        raise AssertionError(f"{title}: wrong result")


def beside(title: str, call: Callable[..., Any], operands: list[Any], peers: list[Peer]) -> Row:
    """Time a call on our Arrays, and on each peer's view of the same memory."""
    row = Row(title, timed(functools.partial(call, gs, *operands), OURS.wait, 50))
    for peer in peers:
        theirs = functools.partial(peer.bind(call), *(peer.xp.from_dlpack(x) for x in operands))
        row.peers[peer.name] = timed(theirs, peer.wait, 50)
    return row


def transforms() -> Iterator[Row]:
    cupy, generator = cupy_peer(), gs.random.default_rng(0)
    for size in TRANSFORM_SIZES:
        for ndim, dtype in ((1, "f4"), (1, "f8"), (2, "f4"), (2, "f8"), (3, "f4"), (3, "f8")):
            side = 1 << round(math.log2(size) / ndim)
            real = generator.random((side,) * ndim, dtype)
            suffix = "n" if ndim > 1 else ""
            inputs = {
                "fft": real + 1j,
                "ifft": real + 1j,
                "rfft": real,
                "irfft": gs.fft.rfftn(real),
            }
            for name, x in inputs.items():

                def call(xp: Any, x: Any, name: str = name + suffix) -> Any:
                    return getattr(xp.fft, name)(x)

                title = f"{name}{suffix} of {side}^{ndim} {x.dtype}"
                check_near(title, call(gs, x), gs.from_dlpack(call(cupy.xp, cupy.share(x))), 1e-4)
                yield beside(title, call, [x], [cupy]).against_best(0.9)
            cupy.xp.fft.config.get_plan_cache().clear()
    cupy.xp.get_default_memory_pool().free_all_blocks()


def streamed_transforms() -> Iterator[Row]:
    cupy, x = cupy_peer(), host_operand(0).reshape(-1, 4096)
    check_near("rfft", gs.fft.rfft(x)[::999], np.fft.rfft(x[::999]), 1e-5)
    theirs = timed(lambda: cupy.download(cupy.xp.fft.rfft(cupy.upload(x))))
    title = f"rfft of rows of 4096, {x.nbytes // GIB} GiB from NumPy and back"
    yield Row(title, timed(lambda: gs.fft.rfft(x)), {"CuPy": theirs}).against_best(4)


# Each has a call, and the matrix that its results make again.
DECOMPOSITIONS: dict[str, tuple[Callable[..., Any], Callable[..., Any]]] = {
    "solve": (lambda xp, a: xp.linalg.solve(a, a[:, :1]), lambda a, x: a + (a @ x - a[:, :1])),
    "cholesky": (lambda xp, a: xp.linalg.cholesky(a), lambda a, lower: lower @ lower.T),
    "qr": (lambda xp, a: xp.linalg.qr(a), lambda a, qr: qr.Q @ qr.R),
    "eigh": (lambda xp, a: xp.linalg.eigh(a), lambda a, e: e[1] * e[0] @ e[1].T),
    "svd": (lambda xp, a: xp.linalg.svd(a), lambda a, svd: svd.U * svd.S @ svd.Vh),
}


def decompositions() -> Iterator[Row]:
    for side in SIDES:
        root = gs.random.default_rng(0).standard_normal((side, side))
        a = root @ root.T + gs.eye(side)
        for name, (call, rebuilt) in DECOMPOSITIONS.items():
            title = f"{name} of {side}^2 float64"
            check_near(title, rebuilt(a, call(gs, a)), a, 1e-10)
            yield beside(title, call, [a], [cupy_peer()]).against_best(0.9)


def small_matrices() -> Iterator[Row]:
    if jax := installed("jax"):
        jax.config.update("jax_enable_x64", True)
    calls: dict[str, Callable[..., Any]] = {
        "solve": lambda xp, a, b: xp.linalg.solve(a, b),
        "inv": lambda xp, a, b: xp.linalg.inv(a),
        "det": lambda xp, a, b: xp.linalg.det(a),
        "eigh": lambda xp, a, b: xp.linalg.eigh(a)[0],
    }
    generator = gs.random.default_rng(0)
    for side, names in ((3, list(calls)), (8, ["solve", "inv", "det"])):
        a, b = (generator.standard_normal((MATRICES, side, n)) for n in (side, 1))
        a = a + a.mT + 4 * gs.eye(side)
        for name in names:
            title, call = f"{name} of a million {side} x {side} float64", calls[name]
            want = call(np, *(gs.gather(x[:99]) for x in (a, b)))
            check_near(title, call(gs, a, b)[:99], want, 1e-9)
            row = beside(title, call, [a, b], [])
            for peer in gpu_peers():
                try:
                    row.peers |= beside(title, call, [a, b], [peer]).peers
                except (RuntimeError, MemoryError):  # as cuSOLVER refuses so many for eigh
                    row.name += f" ({peer.name} fails)"
            yield row.against_best(2)


def vorticity_steps(xp: Any, w: Any, kx: Any, ky: Any, inverse_k2: Any, decay: Any) -> Any:
    """Ten steps of two-dimensional turbulence, on the spectrum of the vorticity."""
    for _ in range(10):
        stream = w * inverse_k2
        u, v = xp.fft.irfft2(1j * ky * stream), xp.fft.irfft2(-1j * kx * stream)
        advection = u * xp.fft.irfft2(1j * kx * w) + v * xp.fft.irfft2(1j * ky * w)
        w = (w - 1e-4 * xp.fft.rfft2(advection)) * decay
    return w


def spectral_steps() -> Iterator[Row]:
    n, cupy = 1024, cupy_peer()
    for dtype in ("f4", "f8"):
        kx, ky = (
            gs.fft.fftfreq(n, 1 / n, dtype=dtype)[:, None],
            gs.fft.rfftfreq(n, 1 / n, dtype=dtype),
        )
        k2 = kx**2 + ky**2
        w = gs.fft.rfft2(gs.random.default_rng(0).standard_normal((n, n), dtype))
        ours = [w, kx, ky, 1 / gs.maximum(k2, 1), gs.exp(-1e-6 * k2)]
        theirs = [cupy.upload(gs.gather(x)) for x in ours]
        fused = gs.fuse(functools.partial(vorticity_steps, np))
        title = f"a step on {n}^2 {np.dtype(dtype)}"
        check_near(title, fused(*ours), gs.from_dlpack(vorticity_steps(cupy.xp, *theirs)), 1e-4)
        seconds = timed(functools.partial(fused, *ours), OURS.wait, 10, 15) / 10
        peers = timed(functools.partial(vorticity_steps, cupy.xp, *theirs), cupy.wait, 10) / 10
        yield Row(title, seconds, {"CuPy": peers}).against_best(1.5)
