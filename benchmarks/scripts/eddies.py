"""Decaying turbulence in two dimensions, by a spectral method. Arguments: side, steps."""

import sys

import numpy as np
from numpy.fft import fftfreq, irfft2, rfft2, rfftfreq

n, steps = map(int, sys.argv[1:])
viscosity, dt = 1e-4, 0.5 / n
ky, kx = fftfreq(n, 1 / n)[:, None], rfftfreq(n, 1 / n)[None, :]
k2 = kx**2 + ky**2
inverse_k2 = 1 / np.maximum(k2, 1)
kept = (abs(kx) < n / 3) & (abs(ky) < n / 3)


def tendency(w):
    psi = w * inverse_k2
    u, v = irfft2(1j * ky * psi), irfft2(-1j * kx * psi)
    advection = u * irfft2(1j * kx * w) + v * irfft2(1j * ky * w)
    return -kept.astype(float) * rfft2(advection) - viscosity * k2 * w


w = rfft2(np.random.default_rng(3).standard_normal((n, n))) * np.exp(-k2 / 100) * n / 10
for _ in range(steps):
    w = w + dt * tendency(w + dt / 2 * tendency(w))

shells = np.rint(np.sqrt(k2)).astype(int)
spectrum = np.bincount(shells.ravel(), (abs(w) ** 2 * inverse_k2).ravel()) / n**4
print("energy", f"{spectrum.sum():.6g}", "peaks at wavenumber", int(spectrum.argmax()))
np.save("spectrum.npy", spectrum)
