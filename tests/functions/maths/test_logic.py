"""Comparisons of whole arrays, truth tests and shifts of bits."""

from support.beside_numpy import beside_numpy
from support.calls import prepares_operands

# Each call is run beside NumPy's. Its parameters pick from OPERANDS in support/beside_numpy.py.
CALLS = [
    prepares_operands(lambda xp, s: xp.isclose(s, s * (1 + 1e-6))),
    lambda xp, s: xp.isclose(s, s, equal_nan=True),
    lambda xp, b: xp.isclose(b, 1, 0.5, 0.1),
    lambda xp, u, i: xp.isclose(u, i, atol=30),
    lambda xp, z: xp.isclose(2.0, z, rtol=1),
    prepares_operands(lambda xp, a: xp.allclose(a, a + 1e-9)),
    lambda xp, s: xp.allclose(s, s),
    lambda xp, s: xp.array_equal(s, s),
    lambda xp, s: xp.array_equal(s, s, equal_nan=True),
    lambda xp, a, v: xp.array_equal(a, v),
    prepares_operands(lambda xp, m, a: xp.all(m, 0, where=a > 3)),
    prepares_operands(lambda xp, m: xp.any(m, where=~m)),
    lambda i: i << 3,
    lambda u: 1 << u,
    lambda i, u: i >> u,
    lambda xp, s: (xp.isposinf(s), xp.isneginf(s), xp.isreal(s), xp.iscomplex(s)),
    lambda xp, z: (xp.isreal(z), xp.iscomplex(z)),
    lambda xp, v, w: (xp.array_equiv(v, w), xp.array_equiv(v, v)),
]

REFUSED = {
    TypeError: [
        lambda a: a << 1,
    ],
}

TestBesideNumPy = beside_numpy(CALLS, REFUSED)
