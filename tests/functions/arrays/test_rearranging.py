"""Rearranging elements: flipping, rolling, tiling, repeating and padding."""

import numpy as np
from support.beside_numpy import beside_numpy
from support.calls import prepares_operands

# Each call is run beside NumPy's. Its parameters pick from OPERANDS in support/beside_numpy.py.
CALLS = [
    lambda xp, c: xp.flip(c),
    lambda xp, c: xp.flip(c, (0, 2)),
    lambda xp, a: xp.flipud(a),
    lambda xp, c: xp.fliplr(c),
    lambda xp, a: xp.rot90(a),
    lambda xp, c: xp.rot90(c, 2),
    lambda xp, c: xp.rot90(c, -1, (2, 0)),
    lambda xp, a: xp.rot90(a, 4),
    lambda xp, a: xp.roll(a, 4),
    lambda xp, c: xp.roll(c, (1, -8), (0, 2)),
    lambda xp, a: xp.roll(a, 9, 0),
    lambda xp, a: xp.roll(a, (1, 2), 1),
    lambda xp, e: xp.roll(e, 1, 0),
    lambda xp, v: xp.tile(v, 3),
    lambda xp, a: xp.tile(a, (2, 1, 3)),
    lambda xp, c: xp.tile(c, 2),
    lambda xp, a: xp.tile(a, 0),
    prepares_operands(lambda xp, a: xp.tile(a[0, 0], (2, 2))),
    lambda xp, a: xp.repeat(a, 2),
    lambda xp, c: xp.repeat(c, 3, 1),
    lambda xp, a, n: xp.repeat(a, n, 0),
    lambda a: a.repeat([2], -1),
    prepares_operands(lambda xp, w, n: xp.repeat(w, n * 0)),
    prepares_operands(lambda xp, v, n: xp.repeat(v[0], n[0])),
    lambda xp, a: xp.pad(a, 2),
    lambda xp, i: xp.pad(i, ((1, 0), (2, 3)), constant_values=((1, 2), (3, 4))),
    lambda xp, c: xp.pad(c, (1, 2), "edge"),
    lambda xp, a: xp.pad(a, (20, 13), "wrap"),
    lambda xp, a: xp.pad(a, (20, 13), "reflect"),
    lambda xp, a: xp.pad(a, (20, 13), "symmetric"),
    lambda xp, i: xp.pad(i, 14, "reflect", reflect_type="odd"),
    lambda xp, a: xp.pad(a, 3, "symmetric", reflect_type="odd"),
    lambda xp, e: xp.pad(e, 1),
    prepares_operands(lambda xp, a: xp.pad(a[:1], 3, "reflect")),
    lambda xp, a: xp.pad(a, 2, "maximum", stat_length=2),
    lambda xp, i: xp.pad(i, 1, "mean"),
    lambda xp, i: xp.pad(i, 1, "minimum"),
    lambda xp, a: xp.pad(a, (3, 4), "linear_ramp", end_values=(5, -4)),
    lambda xp, i: xp.pad(i, 3, "linear_ramp"),
    lambda xp, v: xp.diagflat(v, -1),
    lambda xp, a: xp.resize(a, (4, 20)),
    lambda xp, a: xp.delete(a, -2, 0),
    lambda xp, i: xp.delete(i, np.s_[::2]),
    lambda xp, a, k: xp.delete(a, k, 0),
    lambda xp, a, w: xp.insert(a, 2, w, 1),
    lambda xp, a, v: xp.insert(a, [-1], v, 0),
    lambda xp, i, k: xp.insert(i, k, k, 1),
    lambda xp, v: xp.insert(v, np.s_[1::2], 0.5),
    prepares_operands(lambda xp, n: xp.trim_zeros(n[1:-1] // 2)),
]

REFUSED = {
    ValueError: [
        lambda xp, v, k: xp.repeat(v, k[:6]),
        lambda xp, v, n: xp.repeat(v, n),
        lambda xp, a: xp.pad(a, -1),
        lambda xp, e: xp.pad(e, 1, "edge"),
        lambda xp, a: xp.pad(a, 1, "other"),
    ],
    TypeError: [
        lambda xp, a: xp.roll(a, 1, colour=2),
        lambda xp, v, w: xp.repeat(v, w[:6]),
        lambda xp, a: xp.pad(a, 1.5),
    ],
}

TestBesideNumPy = beside_numpy(CALLS, REFUSED)
