"""Shallow water over a seamount, with a tide gauge. Arguments: side, steps."""

import sys
from dataclasses import dataclass

import matplotlib.pyplot as plt
import numpy as np

n, steps = map(int, sys.argv[1:])
g, dx = 9.81, 200e3 / n


@dataclass
class Sea:
    depth: np.ndarray
    eta: np.ndarray
    u: np.ndarray
    v: np.ndarray

    def advance(self, dt):
        self.u[:, 1:-1] -= g * dt / dx * (self.eta[:, 1:] - self.eta[:, :-1])
        self.v[1:-1, :] -= g * dt / dx * (self.eta[1:, :] - self.eta[:-1, :])
        h = self.depth + self.eta
        flux_x = np.zeros((n, n + 1))
        flux_y = np.zeros((n + 1, n))
        flux_x[:, 1:-1] = self.u[:, 1:-1] * 0.5 * (h[:, 1:] + h[:, :-1])
        flux_y[1:-1, :] = self.v[1:-1, :] * 0.5 * (h[1:, :] + h[:-1, :])
        self.eta -= dt / dx * (np.diff(flux_x, axis=1) + np.diff(flux_y, axis=0))


x = np.linspace(-1, 1, n)
X, Y = np.meshgrid(x, x)
sea = Sea(
    depth=4000 - 3500 * np.exp(-((X - 0.2) ** 2 + Y**2) / 0.02),
    eta=np.exp(-((X + 0.1) ** 2 + Y**2) / 0.005),
    u=np.zeros((n, n + 1)),
    v=np.zeros((n + 1, n)),
)
dt = 0.4 * dx / np.sqrt(g * sea.depth.max())
gauge = []
for _ in range(steps):
    sea.advance(dt)
    gauge.append(float(sea.eta[n // 2, n // 2]))

print("volume", round(float(sea.eta.sum()) * dx**2 / 1e6, 4), "highest", round(max(gauge), 6))
np.savez("sea.npz", eta=sea.eta, gauge=np.array(gauge))
plt.imsave("sea.png", sea.eta[::4, ::4], cmap="RdBu")
