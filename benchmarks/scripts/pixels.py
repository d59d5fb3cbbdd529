"""Sorts the spectra of an image into classes by k-means. Arguments: pixels, iterations."""

import sys

import numpy as np
from scipy.io import savemat

count, iterations = map(int, sys.argv[1:])
classes, bands = 8, 4
rng = np.random.default_rng(5)
minerals = rng.uniform(0, 4, (classes, bands))
spectra = minerals[rng.integers(0, classes, count)] + rng.normal(0, 0.5, (count, bands))

centres = spectra[:classes].copy()
for _ in range(iterations):
    distances = ((spectra[:, np.newaxis, :] - centres[np.newaxis, :, :]) ** 2).sum(axis=2)
    labels = distances.argmin(axis=1)
    centres = np.array([spectra[labels == k].mean(axis=0) for k in range(classes)])

residuals = np.linalg.norm(spectra - centres[labels], axis=1)
print("sizes", np.bincount(labels))
print("quartiles of the residual", np.percentile(residuals, [25, 50, 75]).round(5))
savemat("classes.mat", {"centres": centres, "labels": labels})
