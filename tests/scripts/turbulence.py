"""Two-dimensional turbulence, by a pseudo-spectral method."""

import numpy as np

n, viscosity, dt = 32, 1e-3, 0.02
x, y = np.mgrid[0 : 2 * np.pi : n * 1j + 1j, 0 : 2 * np.pi : n * 1j + 1j][:, :-1, :-1]
kx, ky = np.fft.fftfreq(n, 1 / n)[:, None], np.fft.rfftfreq(n, 1 / n)
k2 = kx**2 + ky**2
inverse_k2 = np.where(k2 > 0, 1 / np.maximum(k2, 1), 0)
keep = (abs(kx) < n / 3) & (ky < n / 3)
w = np.fft.rfft2(np.sin(x) * np.cos(2 * y) + 0.5 * np.cos(3 * x + y))

for _ in range(5):
    stream = w * inverse_k2
    u, v, wx, wy = (np.fft.irfft2(1j * f) for f in (ky * stream, -kx * stream, kx * w, ky * w))
    w = (w - dt * keep * np.fft.rfft2(u * wx + v * wy)) * np.exp(-viscosity * k2 * dt)

shells = np.rint(np.sqrt(k2)).astype(int).ravel()
results = np.fft.irfft2(w), np.bincount(shells, (abs(w) ** 2 * inverse_k2).ravel())[:6]
