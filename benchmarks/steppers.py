"""Time steppers as NumPy's users write them, each with a version rewritten for JAX."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np


def average_of_four(u: Any) -> Any:
    return 0.25 * (u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2])


def five_point(u: Any, sweeps: int = 20) -> None:
    for _ in range(sweeps):
        u[1:-1, 1:-1] = average_of_four(u)


def five_point_for_jax(u: Any) -> tuple[Any, ...]:
    return (u.at[1:-1, 1:-1].set(average_of_four(u)),)


def heat_flow(u: Any) -> Any:
    return 0.1 * (
        u[2:, 1:-1, 1:-1] + u[:-2, 1:-1, 1:-1] + u[1:-1, 2:, 1:-1] + u[1:-1, :-2, 1:-1]
        + u[1:-1, 1:-1, 2:] + u[1:-1, 1:-1, :-2] - 6 * u[1:-1, 1:-1, 1:-1]
    )  # fmt: skip


def seven_point(u: Any, sweeps: int = 20) -> None:
    for _ in range(sweeps):
        u[1:-1, 1:-1, 1:-1] += heat_flow(u)


def seven_point_for_jax(u: Any) -> tuple[Any, ...]:
    return (u.at[1:-1, 1:-1, 1:-1].add(heat_flow(u)),)


def curl(hx: Any, hy: Any) -> Any:
    return hy[1:-1, 1:-1] - hy[:-2, 1:-1] - hx[1:-1, 1:-1] + hx[1:-1, :-2]


def waves(ez: Any, hx: Any, hy: Any, sweeps: int = 20) -> None:
    """Maxwell's equations in two dimensions, on a staggered grid."""
    for _ in range(sweeps):
        hx[:, :-1] -= 0.5 * (ez[:, 1:] - ez[:, :-1])
        hy[:-1] += 0.5 * (ez[1:] - ez[:-1])
        ez[1:-1, 1:-1] += 0.5 * curl(hx, hy)


def waves_for_jax(ez: Any, hx: Any, hy: Any) -> tuple[Any, ...]:
    hx = hx.at[:, :-1].add(-0.5 * (ez[:, 1:] - ez[:, :-1]))
    hy = hy.at[:-1].add(0.5 * (ez[1:] - ez[:-1]))
    return ez.at[1:-1, 1:-1].add(0.5 * curl(hx, hy)), hx, hy


@dataclass
class Stepper:
    name: str
    function: Callable[..., None]
    sweep_for_jax: Callable[..., tuple[Any, ...]]
    ndim: int
    fields: int

    def make(self, cells: int) -> list[Any]:
        """Its fields, each of at least so many cells."""
        side = int(np.ceil(cells ** (1 / self.ndim)))
        return [np.random.default_rng(i).random((side,) * self.ndim) for i in range(self.fields)]


STEPPERS = [
    Stepper("five-point, 2-D", five_point, five_point_for_jax, 2, 1),
    Stepper("seven-point, 3-D", seven_point, seven_point_for_jax, 3, 1),
    Stepper("three coupled fields", waves, waves_for_jax, 2, 3),
]
