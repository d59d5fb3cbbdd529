"""Programs from six fields of science, run with gridstride in place of `np`, plain and fused."""

import numpy
import pytest
from support.data import values

import gridstride as gs


def k_means(np, points):
    """Machine learning: Lloyd's algorithm, and each cluster's spread."""
    points = np.asarray(points, dtype=np.float64)
    centres = points[np.linspace(0, len(points) - 1, 4).astype(np.intp)].copy()
    for _ in range(5):
        distances = np.linalg.norm(points[:, np.newaxis, :] - centres, axis=-1)
        labels = np.argmin(distances, axis=1)
        totals = np.zeros_like(centres)
        np.add.at(totals, labels, points)
        centres = totals / np.maximum(np.bincount(labels, minlength=4), 1)[:, None]
    scatter = np.cov(points[labels == 0], rowvar=False)
    return centres, labels, np.sqrt(np.diag(scatter)), np.column_stack([labels, distances.min(1)])


def lattice_boltzmann(np, noise):
    """Fluids: flow past a cylinder on a D2Q9 lattice."""
    ny, nx = noise.shape
    cx, cy = [0, 0, 1, 1, 1, 0, -1, -1, -1], [0, 1, 1, 0, -1, -1, -1, 0, 1]
    weights = np.array([4 / 9] + [1 / 9, 1 / 36] * 4)
    f = np.ones((ny, nx, 9)) + 0.01 * noise[..., None]
    y, x = np.indices((ny, nx))
    cylinder = (x - nx / 4) ** 2 + (y - ny / 2) ** 2 < (ny / 4) ** 2
    for _ in range(2):
        for i in range(9):
            f[:, :, i] = np.roll(f[:, :, i], (cy[i], cx[i]), axis=(0, 1))
        bounced = f[cylinder][:, [0, 5, 6, 7, 8, 1, 2, 3, 4]]
        rho = f.sum(2)
        ux, uy = np.sum(f * cx, 2) / rho, np.sum(f * cy, 2) / rho
        along = 3 * (np.multiply.outer(ux, cx) + np.multiply.outer(uy, cy))
        speed = np.atleast_3d(ux**2 + uy**2)
        f += (rho[..., None] * weights * (1 + along + along**2 / 2 - 1.5 * speed) - f) / 0.6
        f[cylinder] = bounced
    return np.dstack([ux, uy]), np.gradient(uy, axis=1) - np.gradient(ux, axis=0)


def molecules(np, jitter):
    """Chemistry: Lennard-Jones particles in a periodic box, and their pair distribution."""
    side = np.arange(3.0) * 1.2
    r = np.stack(np.meshgrid(side, side, side), axis=-1).reshape(-1, 3) + 0.01 * jitter[:27, :3]
    v = np.zeros(r.shape, dtype=r.dtype)
    for _ in range(3):
        d = r[:, None] - r
        d -= 3.6 * np.around(d / 3.6)
        squared = np.einsum("ijk,ijk->ij", d, d)
        np.fill_diagonal(squared, np.inf)
        with np.errstate(divide="ignore"):
            force = 24 * (2 * squared**-7 - squared**-4)
        v += 0.005 * (force[..., None] * d).sum(axis=1)
        r = np.mod(r + 0.005 * v, 3.6)
    pairs = np.histogram(np.sqrt(squared[np.triu(np.ones((27, 27), bool), 1)]), 8, (0, 3))[0]
    return r, pairs, np.cross(r, v).sum(0), np.amax(np.abs(v))


def heartbeats(np, noise):
    """Medicine: smooth a trace, find its peaks, and integrate its power."""
    t = np.linspace(0, 10, noise.size, endpoint=False)
    trace = np.sin(2 * np.pi * 1.2 * t) ** 31 + 0.003 * noise.ravel()
    window = np.sinc(np.arange(-7, 8) / 8)
    smooth = np.convolve(trace, window / window.sum(), mode="same")
    slope = np.sign(np.diff(smooth))
    peaks = np.where((slope[:-1] > 0) & (slope[1:] <= 0) & (smooth[1:-1] > 0.5))[0] + 1
    intervals = np.diff(np.append(t[peaks], 10))
    trend = np.polyval([0.1, -0.2, 1], t)
    return peaks, np.percentile(intervals, [25, 75]), np.trapezoid(smooth**2 * trend, t)


def back_test(np, shocks):
    """Finance: a momentum strategy, with its drawdown and value at risk."""
    returns = 0.0005 + 0.003 * shocks
    prices = 100 * np.cumprod(1 + returns, axis=0)
    average = np.lib.stride_tricks.sliding_window_view(prices, 10, axis=0).mean(-1)
    position = np.select([prices[9:] > average * 1.01, prices[9:] < average * 0.99], [1, -1], 0)
    profit = np.nan_to_num((position[:-1] * returns[10:]).mean(axis=1))
    wealth = np.concatenate(([1.0], np.exp(np.cumsum(profit))))
    drawdown = 1 - wealth / np.maximum.accumulate(wealth)
    if np.issubdtype(drawdown.dtype, np.floating) and isinstance(drawdown, np.ndarray):
        drawdown = drawdown.astype(np.dtype("float32"))
    worst = np.unravel_index(returns.argmin(), returns.shape)
    volatilities = [part.std() for part in np.array_split(profit, 3)]
    return (
        drawdown.max(),
        np.quantile(profit, 0.05),
        np.array(volatilities),
        *worst,
        np.size(wealth),
    )


def segment(np, noise):
    """Imaging: equalise a picture, threshold it by Otsu's method, and find the objects' edges."""
    height, width = np.shape(noise)
    y, x = np.arange(height)[:, None], np.arange(width)
    picture = np.clip(120 * (np.hypot(x - 20, y - 12) < 9) + 60 + 5 * noise, 0, 255)
    picture = np.ascontiguousarray(np.flipud(np.rot90(picture)), dtype=np.uint8)
    share = np.bincount(picture.ravel(), minlength=256) / picture.size
    below, moment = share.cumsum(), (share * np.arange(256)).cumsum()
    between = (moment[-1] * below - moment) ** 2 / (
        below * (1 - below) + np.finfo(float).eps ** 0.5
    )
    mask = picture > between.argmax()
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(mask, 1, mode="edge"), (3, 3))
    edge = mask & ~windows.all(axis=(-2, -1))
    overlay = np.empty(picture.shape, np.float32)
    np.copyto(overlay, below[picture], casting="unsafe")
    np.putmask(overlay, edge, 1)
    return overlay, np.argwhere(edge), np.fliplr(mask)


@pytest.mark.parametrize("how", ["plain", "fused"])
@pytest.mark.parametrize(
    "program", [k_means, lattice_boltzmann, molecules, heartbeats, back_test, segment]
)
def test_a_program_gives_numpys_results(program, how, place):
    data = values((30, 40), "f8")
    run = gs.fuse(program) if how == "fused" else program
    for got, want in zip(run(gs, place(data)), program(numpy, data), strict=True):
        assert isinstance(got, gs.Array | int) or place is numpy.asarray
        tolerance = 1e-6 if numpy.asarray(want).dtype == "f4" else 1e-10
        numpy.testing.assert_allclose(numpy.asarray(got), want, tolerance, tolerance, strict=True)
