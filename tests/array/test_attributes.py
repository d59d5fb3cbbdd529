"""The attributes that an Array has in common with an ndarray."""

import numpy as np
import pytest
from support.comparisons import assert_same
from support.data import values

import gridstride as gs

VIEWS = [
    lambda x: x,
    lambda x: x.T,
    lambda x: x[1:, ::-2],
    lambda x: x.reshape(4, 2, 6),
    lambda x: np.broadcast_to(x, (2, 8, 6)),
    lambda x: x[:, :1] + 1,
]


@pytest.mark.parametrize("view", VIEWS)
def test_flags_strides_and_base(make_array, view):
    a = values((8, 6), "f4")
    x = make_array(a)
    for _ in range(3):  # The last is a replay.
        got, want = view(x), view(a)
        assert got.strides == want.strides and (got.base is x) == (want.base is a)
        for flag in ("C", "F_CONTIGUOUS", "W"):
            assert got.flags[flag] == want.flags[flag]
    assert [got.tobytes(order) for order in "CFA"] == [want.tobytes(order) for order in "CFA"]
    assert gs.shares_memory(got, x[:, ::2]) == np.shares_memory(want, a[:, ::2])


def test_flags_cannot_be_set(backend):
    with pytest.raises(AttributeError):
        gs.ones(2).flags.writeable = False


@pytest.mark.parametrize("dtype", ["u4", "u1", "c8", "f8"])
@pytest.mark.parametrize("is_fused", [False, True])
def test_a_view_as_another_dtype_shares_its_bytes(make_array, dtype, is_fused):
    def work(x):
        x *= 2
        view = x[::2].view(dtype)
        before = x + 0
        view[1] = 0
        return before, x + 0, view.copy()

    a = values((8, 6), "f4")
    found = (gs.fuse(work) if is_fused else work)(make_array(a))
    for got, want in zip(found, work(a), strict=True):
        assert_same(got, want)


@pytest.mark.parametrize(
    "call",
    [lambda x: x.T.view("f8"), lambda x: x[:, :3].view("f8"), lambda x: x[:, 1:5].view("f8")],
)
def test_a_view_needs_whole_aligned_elements(make_array, call):
    with pytest.raises(ValueError):
        call(make_array(np.ones((8, 6), "f4")))


@pytest.mark.parametrize("dtype", ["i2", "c8"])
def test_byteswap(make_array, dtype):
    a = values((5, 3), dtype)
    assert make_array(a).byteswap().tobytes() == a.byteswap().tobytes()


@pytest.mark.parametrize(
    "key", [7, -1, np.s_[::7], ..., [[1, 0], [5, 9]], np.arange(48) % 5 == 0], ids=str
)
@pytest.mark.parametrize("view", VIEWS[:2])
def test_flat(make_array, view, key):
    a = values((8, 6), "i4")
    x, a = view(make_array(a)), view(a)
    assert_same(x.flat[key], a.flat[key])
    x.flat[key] = a.flat[key] = 1 if isinstance(key, int) else [1, 2, 3]
    assert_same(x, a)
    assert [int(each) for each in x[:2, :2].flat] == list(a[:2, :2].flat)
    with pytest.raises(IndexError):
        x.flat[48] = 0
