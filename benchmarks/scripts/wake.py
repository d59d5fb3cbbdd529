"""Flow past a cylinder by the lattice Boltzmann method. Arguments: height, steps."""

import sys

import matplotlib.pyplot as plt
import numpy as np

ny, steps = map(int, sys.argv[1:])
nx, tau = 2 * ny, 0.6
cxs = [0, 0, 1, 1, 1, 0, -1, -1, -1]
cys = [0, 1, 1, 0, -1, -1, -1, 0, 1]
weights = [4 / 9, 1 / 9, 1 / 36, 1 / 9, 1 / 36, 1 / 9, 1 / 36, 1 / 9, 1 / 36]
opposite = [0, 5, 6, 7, 8, 1, 2, 3, 4]

rng = np.random.default_rng(42)
F = np.ones((ny, nx, 9)) + 0.01 * rng.standard_normal((ny, nx, 1))
F[:, :, 3] += 2
X, Y = np.meshgrid(np.arange(nx), np.arange(ny))
cylinder = (X - nx / 4) ** 2 + (Y - ny / 2) ** 2 < (ny / 8) ** 2

for _ in range(steps):
    for i, (cx, cy) in enumerate(zip(cxs, cys, strict=True)):
        F[:, :, i] = np.roll(F[:, :, i], (cy, cx), axis=(0, 1))
    bounced = F[cylinder, :][:, opposite]
    rho = np.sum(F, 2)
    ux = np.sum(F * np.array(cxs), 2) / rho
    uy = np.sum(F * np.array(cys), 2) / rho
    Feq = np.zeros(F.shape)
    for i, (cx, cy, w) in enumerate(zip(cxs, cys, weights, strict=True)):
        cu = cx * ux + cy * uy
        Feq[:, :, i] = rho * w * (1 + 3 * cu + 9 * cu**2 / 2 - 3 * (ux**2 + uy**2) / 2)
    F += -(1 / tau) * (F - Feq)
    F[cylinder, :] = bounced

vorticity = np.gradient(uy, axis=1) - np.gradient(ux, axis=0)
print(f"mean density {rho.mean():.6f}, strongest eddy {np.abs(vorticity).max():.6f}")
plt.imsave("wake.png", vorticity[::2, ::2], cmap="bwr")
