"""Changing shapes and axes: reshaping, transposing, broadcasting and sliding windows."""

import math

from hypothesis import given
from hypothesis import strategies as st
from support.beside_numpy import beside_numpy
from support.calls import depends_on_layout, needs_numpy_2_1, needs_one_placement, prepares_operands
from support.comparisons import assert_same
from support.data import values
from support.strategies import RESIDENT, placed

# Each call is run beside NumPy's. Its parameters pick from OPERANDS in support/beside_numpy.py.
CALLS = [
    prepares_operands(lambda xp, a: xp.atleast_1d(a[0, 0])),
    needs_one_placement(lambda xp, v, c: xp.atleast_2d(v, c)),
    needs_one_placement(lambda xp, v, a, c: xp.atleast_3d(v, a, c)),
    lambda xp, a: xp.reshape(a, (3, -1)),
    lambda xp, c: xp.reshape(c, (6, 20), order="F"),
    lambda xp, c: xp.ravel(c),
    depends_on_layout(lambda xp, a: xp.ravel(a.T, "K")),
    lambda a: a.ravel("F"),
    lambda a: a.flatten(),
    lambda a: a.flatten("F"),
    prepares_operands(lambda xp, c: xp.squeeze(c[:1, :, 2:3])),
    lambda c: c[:1].squeeze(0),
    lambda xp, a: xp.expand_dims(a, (0, -1)),
    lambda xp, c: xp.transpose(c, (1, 2, 0)),
    lambda xp, c: xp.permute_dims(c),
    lambda xp, c: xp.matrix_transpose(c),
    lambda c: c.mT,
    lambda xp, c: xp.moveaxis(c, (0, 1), (2, 0)),
    lambda xp, c: xp.swapaxes(c, 0, -1),
    lambda c: c.swapaxes(1, 2),
    lambda xp, v: xp.broadcast_to(v, (4, 6)),
    prepares_operands(lambda xp, a: xp.broadcast_to(a[:1], (2, 3, 6))),
    lambda xp, a: xp.broadcast_to(a, (2, 9, 6)),
    prepares_operands(lambda xp, a: xp.broadcast_to(a[4:5], (0, 6))),
    prepares_operands(lambda xp, a: xp.broadcast_to(a + 1, (2, 9, 6)).sum(0)),
    needs_one_placement(
        prepares_operands(lambda xp, v, w, a: xp.broadcast_arrays(v, w[:, None], a))
    ),
    lambda a: a.tolist(),
    lambda xp, w: xp.lib.stride_tricks.sliding_window_view(w, 4),
    prepares_operands(
        lambda xp, a: xp.lib.stride_tricks.sliding_window_view(a * 2, (3, 2)).mean((2, 3))
    ),
    lambda xp, c: xp.lib.stride_tricks.sliding_window_view(c, (2, 3), (0, 0)),
    lambda xp, a: xp.lib.stride_tricks.sliding_window_view(a, 6, -1),
    lambda xp, v: xp.lib.stride_tricks.sliding_window_view(v, 0),
    lambda xp, c: xp.rollaxis(c, 0, 3),
]

REFUSED = {
    ValueError: [
        needs_numpy_2_1(depends_on_layout(lambda xp, a: xp.reshape(a.T, -1, copy=False))),
        lambda xp, a: xp.squeeze(a, 0),
        lambda xp, c: xp.moveaxis(c, 0, 3),
        lambda xp, a: xp.broadcast_to(a, (6,)),
        lambda xp, v: xp.lib.stride_tricks.sliding_window_view(v, 7),
    ],
}

TestBesideNumPy = beside_numpy(CALLS, REFUSED)


@given(data=st.data())
def test_reshape(backend, data):
    factors = data.draw(st.lists(st.sampled_from([1, 2, 2, 3, 4, 5, 0]), max_size=5))

    def grouping():
        cuts = sorted(data.draw(st.lists(st.integers(0, len(factors)), max_size=3)))
        order = data.draw(st.just(factors) | st.permutations(factors))
        return [math.prod(order[i:j]) for i, j in zip([0, *cuts], [*cuts, None], strict=True)]

    a, shape = values(grouping(), "i2"), grouping()
    x = data.draw(placed(a, backend, RESIDENT))
    assert_same(x.reshape(shape), a.reshape(shape))
    assert_same(x.reshape(-1), a.reshape(-1))
