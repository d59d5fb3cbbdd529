"""Removes noise from an image by total variation. Arguments: side, iterations."""

import sys

from numpy import *  # noqa: F403
from PIL import Image

# ruff: noqa: F405
n, iterations = map(int, sys.argv[1:])
rows, columns = indices((n, n)) / n
scene = 0.2 + 0.6 * ((hypot(rows - 0.5, columns - 0.4) < 0.25) ^ (columns > 0.6))
noise = 0.1 * random.default_rng(0).standard_normal((n, n), float32)
save("noisy.npy", (clip(scene + noise, 0, 1) * 255).astype(uint8))

image = load("noisy.npy").astype(float32) / 255
px, py, weight = zeros_like(image), zeros_like(image), 0.2
for _ in range(iterations):
    clean = image - px - py
    clean[1:] += py[:-1]
    clean[:, 1:] += px[:, :-1]
    gy = diff(clean, axis=0, append=clean[-1:])
    gx = diff(clean, axis=1, append=clean[:, -1:])
    norm = 1 + 0.25 / weight * sqrt(gx**2 + gy**2)
    px = (px - 0.25 * gx) / norm
    py = (py - 0.25 * gy) / norm

for name, picture in ("noisy", image), ("clean", clean):
    print(name, f"{-10 * log10(mean((picture - scene) ** 2)):.2f} dB")
Image.fromarray((clip(clean, 0, 1) * 255).astype(uint8)).save("clean.tiff")
