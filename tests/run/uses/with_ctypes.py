import ctypes

from support.large import large

x = large() * 2
y = x + 1
ctypes.memset(x.ctypes.data, 0, 800)
print(x.sum(), y.sum())
