"""The power spectrum and the gravitational potential of particles on a mesh."""

import numpy as np

n, count = 12, 2000
positions = (np.arange(count)[:, None] * np.sqrt([2, 3, 5])) % 1
positions = (positions + 0.05 * np.sin(2 * np.pi * positions[:, ::-1])) % 1
density, _ = np.histogramdd(positions, n, [(0, 1)] * 3)
contrast = np.fft.rfftn(density / density.mean() - 1)

frequencies = np.fft.fftfreq(n, 1 / n), np.fft.fftfreq(n, 1 / n), np.fft.rfftfreq(n, 1 / n)
k = np.sqrt(sum(each**2 for each in np.meshgrid(*frequencies, indexing="ij")))
edges = np.geomspace(0.9, n, 6)
power = np.histogram(k, edges, weights=abs(contrast) ** 2)[0] / np.histogram(k, edges)[0]
k.flat[0] = np.inf
potential = np.fft.irfftn(-contrast / k**2, density.shape, (0, 1, 2))

cells = (positions * n).astype(int)
order = np.lexsort(cells.T[::-1])
results = power, potential, cells[order][::97], np.sort(np.partition(density, -5, None)[-5:])
