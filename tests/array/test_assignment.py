"""How a value is converted and checked when it is written to an array."""

import numpy as np
import pytest
from support.calls import written_by
from support.comparisons import assert_same

import gridstride as gs


def test_assignment_checks_its_value(backend):
    x = gs.zeros((2, 3), gs.uint8)
    x[0], x[1] = [[1, 2, 3]], 2.9
    with pytest.raises(OverflowError):
        x[0] = 300
    with pytest.raises(ValueError, match="broadcast"):
        x[0] = [1, 2]
    with pytest.raises(OverflowError):
        x[x > 1] = 300
    assert_same(x, np.array([[1, 2, 3], [2, 2, 2]], "u1"))


@pytest.mark.parametrize(
    ("dtype", "value", "error"),
    [
        ("u1", [300, 1], OverflowError),
        ("u1", range(-1, 1), OverflowError),
        ("i1", np.int64(300), OverflowError),
        ("i4", (np.nan, 1), ValueError),
        ("f4", 1j, TypeError),
    ],
)
def test_what_is_assigned_is_read_in_the_targets_dtype(make_array, dtype, value, error):
    x = make_array(np.zeros(2, dtype))
    with pytest.raises(error):
        x[:] = value
    assert not x.any()


def test_an_assigned_list_is_not_rounded_first(make_array):
    x = make_array(np.zeros(2, "u8"))
    x[:] = [2**64 - 1, 1.5]
    assert_same(x, np.array([2**64 - 1, 1], "u8"))


@pytest.mark.parametrize("value", [300, np.nan, -200, 2.5, np.int64(300), 1j])
@pytest.mark.parametrize(
    "call",
    [
        lambda xp, x, value: xp.pad(x, 1, constant_values=value),
        lambda xp, x, value: written_by(xp.fill_diagonal, x, value),
        lambda xp, x, value: written_by(xp.copyto, x, value),
        lambda xp, x, value: written_by(xp.putmask, x, x > 0, value),
        lambda xp, x, value: written_by(lambda target: target.fill(value), x),
        lambda xp, x, value: xp.max(x, initial=value),
    ],
)
def test_a_number_that_does_not_fit_is_refused_where_numpy_refuses_it(place, call, value):
    def outcome(xp, x):
        try:
            return np.asarray(call(xp, x, value)).tolist()
        except (OverflowError, ValueError, TypeError, Warning):
            return "refused"

    want = outcome(np, np.ones((4, 4), "i1"))
    got = outcome(gs, place(np.ones((4, 4), "i1")))
    # gridstride may also refuse a number that NumPy wraps round, but never a mere fraction.
    assert got == want or (got == "refused" and value != 2.5)
