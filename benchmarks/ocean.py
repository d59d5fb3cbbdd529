"""A model of the ocean in about a hundred statements a step, most of which write to slices."""

from typing import Any

import numpy as np

LAYERS, FIELDS = 3, 15
DT, DX, DY, GRAVITY, CORIOLIS, VISCOSITY = 0.01, 1.3, 1.7, 0.9, 0.05, 0.03
HERE = np.s_[1:-1, 1:-1]
EAST, WEST, NORTH, SOUTH = np.s_[1:-1, 2:], np.s_[1:-1, :-2], np.s_[2:, 1:-1], np.s_[:-2, 1:-1]


def make_fields(side: int) -> list[Any]:
    rng = np.random.default_rng(0)
    return [1 + 0.01 * rng.random((side, side)) for _ in range(FIELDS)]


def smoothing(a: Any) -> Any:
    along_x = (a[EAST] - 2 * a[HERE] + a[WEST]) / DX**2
    along_y = (a[NORTH] - 2 * a[HERE] + a[SOUTH]) / DY**2
    return VISCOSITY * (along_x + along_y)


def carried(a: Any, u: Any, v: Any) -> Any:
    return u[HERE] * (a[EAST] - a[WEST]) / (2 * DX) + v[HERE] * (a[NORTH] - a[SOUTH]) / (2 * DY)


def close_edges(a: Any) -> None:
    a[:, 0] = a[:, -2]
    a[:, -1] = a[:, 1]
    a[0] = a[1]
    a[-1] = a[-2]


def step_layer(h: Any, u: Any, v: Any, heat: Any, salt: Any) -> None:
    pressure = GRAVITY * h[...] * (1 + 0.01 * salt[...] / (1 + 0.1 * heat[...]))
    push_x = (pressure[WEST] - pressure[EAST]) / (2 * DX)
    push_y = (pressure[SOUTH] - pressure[NORTH]) / (2 * DY)
    u[HERE] += DT * (push_x + CORIOLIS * v[HERE] - carried(u, u, v) + smoothing(u))
    v[HERE] += DT * (push_y - CORIOLIS * u[HERE] - carried(v, u, v) + smoothing(v))
    close_edges(u)
    close_edges(v)
    flow_x, flow_y = h[...] * u[...], h[...] * v[...]
    spreading = (flow_x[EAST] - flow_x[WEST]) / (2 * DX) + (flow_y[NORTH] - flow_y[SOUTH]) / (
        2 * DY
    )
    h[HERE] -= DT * spreading
    close_edges(h)
    for tracer in heat, salt:
        tracer[HERE] += DT * (smoothing(tracer) / h[HERE] - carried(tracer, u, v))
        close_edges(tracer)


def ocean(*fields: Any, steps: int = 5) -> None:
    for _ in range(steps):
        for layer in range(LAYERS):
            step_layer(*fields[layer::LAYERS])
