"""The spectrogram of a chirp, and a fit to the rise of its pitch."""

import numpy as np

rate, width = 1000, 64
t = np.arange(1024) / rate
signal = np.sin(2 * np.pi * (50 * t + 150 * t**2)) + 0.2 * np.sin(2 * np.pi * 431 * t)
frames = np.lib.stride_tricks.sliding_window_view(signal, width)[::32]
power = abs(np.fft.rfft(frames * np.kaiser(width, 8), 2 * width)) ** 2
pitch = np.fft.rfftfreq(2 * width, 1 / rate)[power.argmax(axis=1)]
slope, offset = np.polyfit(t[: -width + 1 : 32], pitch, 1)

taps = np.sinc(0.4 * np.r_[-10:11]) * np.hamming(21)
smooth = np.convolve(signal, taps / taps.sum(), "same")
results = slope, offset, smooth, np.add.reduceat(power, [0, 8, 16, 32], axis=1)
