"""The functions that call a function of the user's on parts of an array."""

import numpy as np
import pytest
from support.beside_numpy import assert_matches
from support.data import values

import gridstride as gs


@pytest.mark.parametrize(
    "call",
    [
        lambda xp, x: xp.apply_along_axis(lambda v, k: np.outer(v[:2], v) * k, 1, x, 2),
        lambda xp, x: xp.apply_along_axis(lambda v: float(v[0]), 0, x),
        lambda xp, x: xp.apply_over_axes(np.sum, x, [0, -1]),
        lambda xp, x: xp.piecewise(x, [x < -1, x > 1], [lambda v: -v, 5, np.square]),
        lambda xp, x: xp.piecewise(x, [x > 0], [1]),
        lambda xp, x: xp.piecewise(x[0, 0, 0, ...], True, [1.5, 0])[None],
        lambda xp, x: xp.piecewise(x, [x[:, 0, 0] > 0], [1]),
    ],
)
def test_functions_of_parts(place, call):
    x = values((4, 3, 2), "f8")
    assert_matches(call(gs, place(x)), call(np, x), place is not np.asarray, "")
