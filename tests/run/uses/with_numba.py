import numba
import numpy as np
from numba.experimental import jitclass
from support.large import large

WEIGHTS = large(2000) * 2


@numba.njit(parallel=False)
def scale(x, by):
    made = np.zeros(len(x))
    for i in range(len(x)):
        x[i] *= WEIGHTS[i]
        made[i] = by(x[i])
    return made


def twice(a):
    return np.abs(a) * 2


@numba.vectorize
def halve(a):
    return np.abs(a) / 2


@jitclass([("x", numba.float64[:])])
class Holder:
    def __init__(self, x):
        self.x = x

    def bump(self):
        self.x[0] = np.max(self.x) + 1


v = large(2000) + 1
print(scale(v, numba.njit(twice)).sum(), v.sum(), halve(v * 3).sum())
holder = Holder(v)
v += 1
holder.bump()
print(v[0], twice(v).sum())
