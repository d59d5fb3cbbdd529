"""Blurs an image, restores it with a Wiener filter, and finds a shift by phase correlation."""

import numpy as np

y, x = np.ogrid[-16:16, -24:24]
image = (x**2 + y**2 < 90) * 1.0 + np.kron(np.eye(4, 6), np.ones((8, 8)))
blur = np.exp(-(x**2 + y**2) / 3)
transfer = np.fft.fft2(np.fft.ifftshift(blur / blur.sum()))
blurred = np.fft.ifft2(np.fft.fft2(image) * transfer).real
restored = np.fft.ifft2(np.fft.fft2(blurred) * transfer.conj() / (abs(transfer) ** 2 + 1e-4)).real

cross = np.fft.fft2(np.roll(image, (3, 7), (0, 1))) * np.fft.fft2(image).conj()
peak = abs(np.fft.ifft2(cross / (abs(cross) + 1e-9))).argmax()
u, s, vh = np.linalg.svd(restored, full_matrices=False)
results = restored, *np.unravel_index(peak, image.shape), u[:, :3] * s[:3] @ vh[:3]
