import numpy as np
from support.large import large

x, rng = large(), np.random.default_rng(0)
rng.shuffle(x)
x *= 2
y = x + 1
rng.random(out=x)
np.random.seed(1)
x += np.random.rand(*x.shape)
parts = [x, y, y * 2]
rng.shuffle(parts)
print(y[:3, 0], x[0, :3], [part[0, 0] for part in parts], np.polyfit(y[0], x[0], 1).round(6))
np.savez("both", x=x, y=y * 2)
with np.load("both.npz") as file:
    print((file["y"] * 2).sum(), np.apply_along_axis(lambda row: row * 2, 1, large(3, 2000)).sum())
masked = np.ma.masked_greater(y, 30)
masked[0, 0] = -5
print(y[0, 0], masked.count())
mapped = np.lib.format.open_memmap("m.npy", "w+", float, y.shape)
mapped[:] = y * 3
view = np.asarray(mapped)
view += y
print(np.load("m.npy").sum())


class Tagged(np.ndarray):
    def __new__(cls, data):
        return np.asarray(data).view(cls)

    def __array_ufunc__(self, ufunc, method, *inputs, **keywords):
        inputs = [each.view(np.ndarray) if isinstance(each, Tagged) else each for each in inputs]
        return super().__array_ufunc__(ufunc, method, *inputs, **keywords).view(Tagged)


class Field:
    def __array__(self, dtype=None, copy=None):
        return large() * 2


tagged = Tagged(y)
tagged[0, 0] = 7
print(type(tagged * y), y[0, 0], (np.ones(400) + Field()).sum())
