"""The area of the Mandelbrot set. Arguments: side, iterations."""

import sys

import matplotlib.pyplot as plt
import numpy as np

n, iterations = map(int, sys.argv[1:])
y, x = np.ogrid[-1.25 : 1.25 : n * 1j, -2 : 0.5 : n * 1j]
c = x + 1j * y
z = np.zeros_like(c)
escaped_at = np.full(c.shape, iterations)
is_inside = np.ones(c.shape, bool)
for i in range(iterations):
    z[is_inside] = z[is_inside] ** 2 + c[is_inside]
    has_left = is_inside & (np.abs(z) > 2)
    escaped_at[has_left] = i
    is_inside &= ~has_left

print(f"area {2.5**2 * is_inside.mean():.3f}")
plt.imsave("set.png", np.log1p(escaped_at[::4, ::4]))
