"""A quantum wave packet in a double well, by split steps and by its eigenstates."""

import numpy as np

n, dt = 64, 0.01
x = np.linspace(-6, 6, n, endpoint=False)
k = 2 * np.pi * np.fft.fftfreq(n, x[1] - x[0])
potential = np.piecewise(x, [abs(x) < 0.5, abs(x) > 4], [2, lambda x: (abs(x) - 4) ** 2])
start = np.exp(-((x + 2) ** 2) + 1j * x)
start /= np.linalg.norm(start)

psi = start
for _ in range(10):
    psi = np.fft.ifft(np.exp(-0.5j * dt * k**2) * np.fft.fft(np.exp(-1j * dt * potential) * psi))

kinetic = np.fft.ifft(k[:, None] ** 2 / 2 * np.fft.fft(np.eye(n), axis=0), axis=0)
energies, states = np.linalg.eigh(kinetic + np.diag(potential))
exact = states @ (np.exp(-10j * dt * energies) * (states.conj().T @ start))
results = energies[:5], abs(psi) ** 2, abs(exact) ** 2, np.unwrap(np.angle(psi[12:30]))
