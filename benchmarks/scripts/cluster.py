"""A cluster of stars, with the forces between all pairs. Arguments: stars, steps."""

import sys

import numpy as np

count, steps = map(int, sys.argv[1:])
softening, dt = 0.1, 0.01


def accelerations(pos, mass):
    x, y, z = pos[:, 0:1], pos[:, 1:2], pos[:, 2:3]
    dx, dy, dz = x.T - x, y.T - y, z.T - z
    inverse_r3 = (dx**2 + dy**2 + dz**2 + softening**2) ** -1.5
    return np.hstack([(d * inverse_r3) @ mass for d in (dx, dy, dz)])


def energy(pos, vel, mass):
    r = np.sqrt(((pos[:, None, :] - pos[None, :, :]) ** 2).sum(-1) + softening**2)
    return 0.5 * np.sum(mass * vel**2) - np.sum(np.triu(mass * mass.T / r, 1))


np.random.seed(17)
mass = np.ones((count, 1)) * 20 / count
pos, vel = np.random.randn(count, 3), np.random.randn(count, 3)
print(f"energy at the start {energy(pos, vel, mass):.6f}")
acc = accelerations(pos, mass)
for _ in range(steps):
    vel += acc * dt / 2
    pos += vel * dt
    acc = accelerations(pos, mass)
    vel += acc * dt / 2
print(f"energy at the end {energy(pos, vel, mass):.6f}")
np.save("stars.npy", pos)
