"""Spots that grow from noise in the Gray-Scott model. Arguments: side, steps."""

import sys

import matplotlib.pyplot as plt
import numpy as np

n, steps = map(int, sys.argv[1:])
Du, Dv, feed, kill = 0.16, 0.08, 0.035, 0.065


def laplacian(a):
    return np.roll(a, 1, 0) + np.roll(a, -1, 0) + np.roll(a, 1, 1) + np.roll(a, -1, 1) - 4 * a


np.random.seed(1)
u = np.ones((n, n))
v = np.zeros((n, n))
middle = slice(n // 3, 2 * n // 3)
u[middle, middle] = 0.5
v[middle, middle] = 0.25
v += 0.02 * np.random.rand(n, n)

for step in range(steps):
    reaction = u * v**2
    u += Du * laplacian(u) - reaction + feed * (1 - u)
    v += Dv * laplacian(v) + reaction - (feed + kill) * v
    if step % (steps // 5) == 0:
        print(f"step {step}: mean {v.mean():.6f}, peak {v.max():.6f}")

np.save("v.npy", v)
plt.imsave("spots.png", v[::4, ::4], cmap="magma")
