"""Joining and splitting arrays."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.beside_numpy import beside_numpy
from support.calls import needs_numpy_2_1
from support.comparisons import assert_same
from support.data import values
from support.strategies import placed, shapes

import gridstride as gs

# Each call is run beside NumPy's. Its parameters pick from OPERANDS in support/beside_numpy.py.
CALLS = [
    lambda xp, a: xp.array_split(a, 4),
    lambda xp, a: xp.array_split(a, [2], 1),
    lambda xp, a: xp.split(a, 3),
    lambda xp, a: xp.split(a, [1, 4, 9], 1),
    needs_numpy_2_1(lambda xp, c: xp.unstack(c, axis=1)),
    lambda xp, a: xp.append(a, 1),
    lambda xp, a, b: xp.append(a, b, 1),
    lambda xp, w, a: xp.column_stack([w, a]),
    lambda xp, a, b: xp.dstack([a, b]),
    lambda xp, a, b: xp.concat([a, b], axis=1),
    lambda xp, a, i: xp.hstack([a, i]),
    lambda xp, v, w: xp.hstack([v, w, 1]),
    lambda xp, v, w: xp.hstack([v, w], dtype="i4", casting="unsafe"),
    lambda xp, a, v: xp.vstack([a, v]),
    lambda xp, a: xp.stack([a, a], dtype=bool, casting="unsafe"),
    lambda xp, a, i, v: xp.block([[a, i], [v, 1, 2, 3, 4, 5, 6]]),
    lambda xp, c: xp.hsplit(c, 2) + xp.vsplit(c, [1]) + xp.dsplit(c, 3),
]

REFUSED = {
    ValueError: [
        lambda xp, a: xp.array_split(a, 0),
        lambda xp, a: xp.split(a, 2),
    ],
    TypeError: [
        lambda xp, a, i: xp.vstack([a, i], casting="no"),
    ],
}

TestBesideNumPy = beside_numpy(CALLS, REFUSED)


@given(data=st.data())
def test_concatenate_and_stack(backend, data):
    shape = data.draw(shapes(2000, min_ndim=1))
    axis = data.draw(st.integers(-len(shape), len(shape) - 1))
    plain = [values(shape, dtype, seed) for seed, dtype in enumerate(["i2", "f4", "u1"])]
    operands = [data.draw(placed(a, backend)) for a in plain]
    kind = gs.Array if any(isinstance(x, gs.Array) for x in operands) else np.ndarray
    assert isinstance(gs.stack(operands, axis), kind)
    assert_same(gs.stack(operands, axis), np.stack(plain, axis))
    assert_same(gs.concatenate(operands, axis), np.concatenate(plain, axis))
    assert_same(gs.concatenate(operands, None), np.concatenate(plain, None))


def test_concatenate_checks_and_may_overlap(backend):
    for x in (np.arange(6), gs.asarray(np.arange(6))):
        assert gs.concatenate([x[3:], x[:3]], out=x) is x
        assert_same(x, [3, 4, 5, 0, 1, 2])
    for function, arrays in [
        (gs.concatenate, []),
        (gs.concatenate, [1, 2]),
        (gs.concatenate, [[[1]], [1]]),
        (gs.stack, [[1], [1, 2]]),
    ]:
        with pytest.raises(ValueError, match=r"array"):
            function(arrays)
