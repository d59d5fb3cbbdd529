"""Programs that alternate large operations with loops over elements, or with what gridstride lacks.

Each takes `place`, which it applies to the function that does its large work. That is how the work
is placed by hand. For the fused program, it changes nothing.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

SIDE = 1024


def diffuse(u: Any) -> None:
    u[1:-1, 1:-1] += 0.1 * (u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2])
    u *= 0.7


def boundary_by_elements(place: Any, u: Any) -> None:
    step = place(diffuse)
    for _ in range(15):
        step(u)
        for j in range(1, u.shape[1]):
            u[0, j] = 0.5 * (u[0, j - 1] + u[1, j])


def set_up_then_step(place: Any, u: Any) -> None:
    for i in range(len(u)):
        u[i, 0] = np.sin(i * 0.01)
        u[i, -1] = u[i, 0] ** 2

    @place
    def run(u: Any) -> None:
        for _ in range(60):
            diffuse(u)

    run(u)


def probe_and_source(place: Any, u: Any) -> list[float]:
    @place
    def run(u: Any) -> list[float]:
        readings = []
        for t in range(60):
            u[100, 100] += np.sin(0.1 * t)
            diffuse(u)
            u[0] = u[1]
            readings.append(float(u[110, 110]))
        return readings

    return run(u)  # type: ignore[no-any-return]


def fit_to_a_row(place: Any, u: Any) -> list[Any]:
    step, fits, x = place(diffuse), [], np.linspace(0, 1, u.shape[1])
    for _ in range(30):
        step(u)
        fits.append(np.polyfit(x, u[len(u) // 2], 2))
    return fits


def split_step_fourier(place: Any, u: Any) -> Any:
    react = place(lambda u: u + 0.1 * np.tanh(u) * (1 - u * u) + 0.01 * np.exp(-u * u))
    for _ in range(5):
        u = react(np.fft.irfft(np.fft.rfft(u)[:, :200], u.shape[1]))
    return u


def reweighted_least_squares(place: Any, u: Any) -> Any:
    @place
    def normal_equations(x: Any, w: Any) -> Any:
        p = 1 / (1 + np.exp(-(x * w).sum(axis=1)))
        return (p * (1 - p)).mean(), (x * (p - (x[:, 0] > 0.5))[:, None]).mean(axis=0)

    x, w = u.reshape(-1, 8), np.zeros(8)
    for _ in range(10):
        curvature, slope = normal_equations(x, w)
        w = w - np.linalg.solve((curvature + 1) * np.eye(8), slope)
    return w


def all_pairs_and_walls(place: Any, u: Any) -> Any:
    @place
    def accelerations(x: Any) -> Any:
        d = x[None, :] - x[:, None]
        return (d / (d * d + 0.01) ** 1.5).mean(axis=1)

    x = u[0].copy()
    for _ in range(8):
        x += 1e-4 * accelerations(x)
        for i in range(len(x)):
            if not 0 < x[i] < 1:
                x[i] = 0.5
    return x


MIXED: list[Callable[[Any, Any], Any]] = [
    boundary_by_elements,
    set_up_then_step,
    probe_and_source,
    fit_to_a_row,
    split_step_fourier,
    reweighted_least_squares,
    all_pairs_and_walls,
]
