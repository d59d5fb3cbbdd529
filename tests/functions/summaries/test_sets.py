"""Unique elements and membership."""

import numpy as np
import pytest
from support.beside_numpy import beside_numpy
from support.calls import needs_numpy_2_1, prepares_operands
from support.comparisons import assert_same
from support.data import edges

import gridstride as gs

# Each call is run beside NumPy's. Its parameters pick from OPERANDS in support/beside_numpy.py.
CALLS = [
    lambda xp, s: xp.unique(s),
    prepares_operands(lambda xp, i: xp.unique(i // 9, True, True, True)),
    lambda xp, m: xp.unique(m),
    lambda xp, e: xp.unique(e),
    lambda xp, gaps: xp.unique(gaps, True, True, True),
    lambda xp, gaps: xp.unique(gaps, equal_nan=False),
    prepares_operands(lambda xp, z: xp.unique(z.round(), True)),
    needs_numpy_2_1(prepares_operands(lambda xp, m: xp.unique(m[:, :3], True, True, True, 0))),
    prepares_operands(lambda xp, u: xp.unique(u // 60, axis=1)),
    lambda xp, e: xp.unique(e, axis=0),
    lambda xp, e: xp.unique(e, True, True, True),
    lambda xp, a: xp.unique_values(a),
    prepares_operands(lambda xp, gaps: tuple(xp.unique_counts(gaps.round()))),
    lambda xp, u: tuple(xp.unique_inverse(u)),
    lambda xp, k: tuple(xp.unique_all(k)),
    lambda xp, i, u: xp.isin(i, u),
    prepares_operands(lambda xp, s: xp.isin(s, s[0], invert=True)),
    lambda xp, k: xp.isin(k, [5, 2.5, -1]),
    lambda xp, a, e: xp.isin(a, e),
    prepares_operands(lambda xp, z: xp.isin(z, z[3])),
    lambda xp, k: xp.isin(3, k),
    lambda xp, gaps, k: xp.union1d(gaps, k),
    lambda xp, i, u: xp.intersect1d(i, u),
    lambda xp, i, u: xp.intersect1d(i, u, return_indices=True),
    lambda xp, i, u: xp.setdiff1d(i, u),
    lambda xp, k, n: xp.setxor1d(k, n),
]

TestBesideNumPy = beside_numpy(CALLS)


@pytest.mark.parametrize(
    "tests",
    [
        np.int8([-128, -3, 127]),
        np.array([True]),
        np.int64([-5, 2**16 - 6]),  # as far apart as a table allows
        np.int64([-5, 2**16 - 5]),
        np.int64([-(2**63), 2**63 - 1]),
        np.int64([2**63 - 1, 2**63 - 9]),
        np.uint64([2**64 - 1, 2**64 - 3]),
    ],
    ids=str,
)
@pytest.mark.parametrize("dtype", ["i1", "i8", "u8"])
def test_many_integers_among_a_few(place, dtype, tests):
    x = np.concatenate([np.arange(-9, 2**16).astype(dtype), edges(dtype)])
    members = set(tests.tolist())
    want = np.array([each in members for each in x.tolist()])
    assert_same(gs.isin(place(x), place(tests)), want)
    assert_same(gs.fuse(lambda x: gs.isin(x, tests, invert=True))(place(x)), ~want)
