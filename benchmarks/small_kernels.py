"""Kernels that loop over elements, rows or small matrices, as NumPy's users write them.

Each function that is marked `@kernel` makes the arguments, and returns them with the kernel.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

Case: TypeAlias = tuple[Any, ...]  # a function, followed by its arguments
KERNELS: dict[str, Callable[[Any], Case]] = {}


def kernel(name: str) -> Callable[[Callable[[Any], Case]], None]:
    return lambda make: KERNELS.__setitem__(name, make)


def positive_definite(rng: Any, n: int) -> Any:
    a = rng.random((n, n))
    return a @ a.T + n * np.eye(n)


@kernel("Cholesky by dot products")
def _(rng: Any) -> Case:
    def cholesky(a: Any) -> None:
        for i in range(len(a)):
            for j in range(i):
                a[i, j] = (a[i, j] - np.dot(a[i, :j], a[j, :j])) / a[j, j]
            a[i, i] = np.sqrt(a[i, i] - np.dot(a[i, :i], a[i, :i]))

    return cholesky, positive_definite(rng, 260)


@kernel("Gaussian elimination by rows")
def _(rng: Any) -> Case:
    def eliminate(a: Any) -> None:
        for k in range(len(a) - 1):
            pivot = k + np.argmax(np.abs(a[k:, k]))
            a[[k, pivot]] = a[[pivot, k]]
            for i in range(k + 1, len(a)):
                a[i, k:] -= a[i, k] / a[k, k] * a[k, k:]

    return eliminate, rng.random((260, 260))


@kernel("Gram-Schmidt")
def _(rng: Any) -> Case:
    def orthogonalise(a: Any) -> Any:
        q = np.zeros_like(a)
        for k in range(a.shape[1]):
            q[:, k] = a[:, k] / np.linalg.norm(a[:, k])
            for j in range(k + 1, a.shape[1]):
                a[:, j] -= q[:, k] * (q[:, k] @ a[:, j])
        return q

    return orthogonalise, rng.random((200, 120))


@kernel("Tridiagonal solve")
def _(rng: Any) -> Case:
    def thomas(lower: Any, middle: Any, upper: Any, d: Any) -> Any:
        for i in range(1, len(d)):
            w = lower[i] / middle[i - 1]
            middle[i] -= w * upper[i - 1]
            d[i] -= w * d[i - 1]
        x = np.empty_like(d)
        x[-1] = d[-1] / middle[-1]
        for i in range(len(d) - 2, -1, -1):
            x[i] = (d[i] - upper[i] * x[i + 1]) / middle[i]
        return x

    lower, middle, upper, d = (rng.random(70_000) for _ in range(4))
    return thomas, lower, middle + 3, upper, d


@kernel("Levinson-Durbin recursion")
def _(rng: Any) -> Case:
    def durbin(r: Any) -> Any:
        y, alpha, beta = np.empty_like(r), -r[0], 1.0
        y[0] = alpha
        for k in range(1, len(r)):
            beta *= 1 - alpha * alpha
            alpha = -(r[k] + np.dot(np.flip(r[:k]), y[:k])) / beta
            y[:k] += alpha * np.flip(y[:k])
            y[k] = alpha
        return y

    return durbin, 0.5 ** np.arange(1.0, 1000)


@kernel("Recursive filter")
def _(rng: Any) -> Case:
    def biquad(x: Any, b: Any, a: Any) -> Any:
        y = np.zeros_like(x)
        for n in range(2, len(x)):
            y[n] = b[0] * x[n] + b[1] * x[n - 1] - a[0] * y[n - 1] - a[1] * y[n - 2]
        return y

    return biquad, rng.random(70_000), np.array([0.2, 0.3]), np.array([-0.5, 0.1])


@kernel("Sequence alignment")
def _(rng: Any) -> Case:
    def align(first: Any, second: Any, score: Any) -> Any:
        for i in range(1, len(first)):
            for j in range(1, len(second)):
                match = score[i - 1, j - 1] + (2 if first[i] == second[j] else -1)
                score[i, j] = max(0, match, score[i - 1, j] - 1, score[i, j - 1] - 1)
        return score.max()

    return align, *rng.integers(4, size=(2, 260)), np.zeros((260, 260), np.int32)


@kernel("Knapsack by rows")
def _(rng: Any) -> Case:
    def knapsack(weights: Any, values: Any, best: Any) -> None:
        for weight, value in zip(weights, values, strict=True):
            best[weight:] = np.maximum(best[weight:], best[:-weight] + value)

    return knapsack, rng.integers(1, 50, 5000), rng.random(5000), np.zeros(300)


@kernel("Viterbi decoding")
def _(rng: Any) -> Case:
    def viterbi(moves: Any, emissions: Any, seen: Any) -> Any:
        best, back = emissions[:, seen[0]], np.zeros((len(seen), len(moves)), int)
        for t in range(1, len(seen)):
            candidates = best[:, None] + moves
            back[t] = candidates.argmax(axis=0)
            best = candidates.max(axis=0) + emissions[:, seen[t]]
        return best, back

    return viterbi, -rng.random((12, 12)), -rng.random((12, 6)), rng.integers(6, size=3000)


@kernel("Shortest paths by rows")
def _(rng: Any) -> Case:
    def floyd(d: Any) -> None:
        for k in range(len(d)):
            for i in range(len(d)):
                np.minimum(d[i], d[i, k] + d[k], out=d[i])

    return floyd, rng.random((120, 120))


@kernel("Sparse matrix by rows")
def _(rng: Any) -> Case:
    def multiply(starts: Any, columns: Any, values: Any, x: Any) -> Any:
        y = np.empty(len(starts) - 1)
        for i in range(len(y)):
            row = slice(starts[i], starts[i + 1])
            y[i] = values[row] @ x[columns[row]]
        return y

    starts = np.cumsum(rng.integers(1, 40, 10_000))
    columns = rng.integers(10_000, size=starts[-1])
    return multiply, starts, columns, rng.random(starts[-1]), rng.random(10_000)


@kernel("Particles with neighbour lists")
def _(rng: Any) -> Case:
    def forces(positions: Any, neighbours: Any) -> Any:
        total = np.zeros_like(positions)
        for i, near in enumerate(neighbours):
            d = positions[near] - positions[i]
            r2 = np.sum(d * d, axis=1) + 0.1
            total[i] = ((r2**-7 - r2**-4)[:, None] * d).sum(axis=0)
        return total

    return forces, rng.random((30_000, 3)), rng.integers(30_000, size=(2000, 40))


@kernel("Springs, pair by pair")
def _(rng: Any) -> Case:
    def pull(positions: Any, bonds: Any, force: Any) -> None:
        for i, j in bonds:
            d = positions[j] - positions[i]
            tension = d * (1 - 1 / np.sqrt(np.dot(d, d) + 1))
            force[i] += tension
            force[j] -= tension

    bonds = rng.integers(30_000, size=(5000, 2))
    return pull, rng.random((30_000, 3)), bonds, np.zeros((30_000, 3))


@kernel("Kalman filter")
def _(rng: Any) -> Case:
    def track(seen: Any, f: Any, h: Any) -> Any:
        x, p, states = np.zeros(6), np.eye(6), []
        for z in seen:
            x, p = f @ x, f @ p @ f.T + 0.01 * np.eye(6)
            gain = p @ h.T @ np.linalg.inv(h @ p @ h.T + np.eye(3))
            x, p = x + gain @ (z - h @ x), p - gain @ h @ p
            states.append(x)
        return np.array(states)

    return track, rng.random((1000, 3)), np.eye(6) + 0.1 * np.eye(6, k=3), np.eye(3, 6)


@kernel("Finite-element assembly")
def _(rng: Any) -> Case:
    def assemble(points: Any, triangles: Any, stiffness: Any) -> None:
        for corners in triangles:
            edges = np.roll(points[corners], 1, 0) - np.roll(points[corners], -1, 0)
            area = abs(np.linalg.det(edges[:2])) + 1e-3
            stiffness[np.ix_(corners, corners)] += edges @ edges.T / (2 * area)

    return assemble, rng.random((500, 2)), rng.integers(500, size=(800, 3)), np.zeros((500, 500))


@kernel("Ising model")
def _(rng: Any) -> Case:
    def metropolis(spins: Any, sites: Any, luck: Any) -> None:
        n = len(spins)
        for (i, j), chance in zip(sites, luck, strict=True):
            near = spins[i - 1, j] + spins[(i + 1) % n, j] + spins[i, j - 1] + spins[i, (j + 1) % n]
            if chance < np.exp(-0.8 * spins[i, j] * near):
                spins[i, j] *= -1

    sites = rng.integers(300, size=(10_000, 2))
    return metropolis, rng.choice([-1, 1], (300, 300)), sites, rng.random(10_000)


@kernel("Runge-Kutta on 40 variables")
def _(rng: Any) -> Case:
    def slope(x: Any) -> Any:
        return (np.roll(x, -1) - np.roll(x, 2)) * np.roll(x, 1) - x + 8

    def integrate(x: Any) -> Any:
        for _ in range(300):
            x = x + 0.01 * slope(x + 0.005 * slope(x))
        return x

    return integrate, rng.random(40)


@kernel("Median filter by windows")
def _(rng: Any) -> Case:
    def despeckle(image: Any) -> Any:
        clean = image.copy()
        for i in range(1, 20):
            for j in range(1, image.shape[1] - 1):
                clean[i, j] = np.sort(image[i - 1 : i + 2, j - 1 : j + 2], axis=None)[4]
        return clean

    return despeckle, rng.random((600, 600))


@kernel("Table lookups, one at a time")
def _(rng: Any) -> Case:
    def look_up(energies: Any, values: Any, wanted: Any) -> Any:
        return sum(values[np.searchsorted(energies, e) - 1] for e in wanted)

    return look_up, np.sort(rng.random(10**6)), rng.random(10**6), rng.random(10_000)


@kernel("Stochastic gradient descent")
def _(rng: Any) -> Case:
    def train(x: Any, labels: Any, w: Any) -> None:
        for row, label in zip(x, labels, strict=True):
            w -= 0.01 * (1 / (1 + np.exp(-row.dot(w))) - label) * row

    return train, rng.random((8000, 64)), rng.integers(2, size=8000), np.zeros(64)
