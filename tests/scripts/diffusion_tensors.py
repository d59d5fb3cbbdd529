"""Fits a diffusion tensor in each voxel of a scan, and maps its anisotropy."""

import numpy as np

turn = np.arange(15) * np.pi * (3 - 5**0.5)
height = np.linspace(0.05, 0.95, 15)
gradients = np.c_[
    np.sqrt(1 - height**2) * np.cos(turn), np.sqrt(1 - height**2) * np.sin(turn), height
]
fibres = np.moveaxis(np.mgrid[1:2:5j, -1:1:6j, 0:1:4j], 0, -1)
tensors = 0.2 * np.eye(3) + 0.3 * fibres[..., :, None] * fibres[..., None, :]
signals = np.exp(-np.einsum("gi,...ij,gj->...g", gradients, tensors, gradients))

rows, columns = np.triu_indices(3)
design = gradients[:, rows] * gradients[:, columns] * np.where(rows == columns, 1, 2)
elements, _, rank, _ = np.linalg.lstsq(design, -np.log(signals.reshape(-1, 15)).T)
fitted = np.zeros((elements.shape[1], 3, 3))
fitted[:, rows, columns] = elements.T
values, vectors = np.linalg.eigh(fitted, "U")
anisotropy = np.sqrt(1.5) * np.linalg.norm(values - values.mean(1, keepdims=True), axis=1)
results = rank, anisotropy / np.linalg.norm(values, axis=1), abs(vectors[:, :, -1])
