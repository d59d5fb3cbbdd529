"""A view is one exactly where NumPy's is, however the Array is split. No write is lost."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import basic_indices
from support.comparisons import assert_same, quietly
from support.data import values
from support.marks import plain_and_fused
from support.strategies import RESIDENT, broadcasting_to, placed, scattered, shapes

import gridstride as gs

sliding_window_view = np.lib.stride_tricks.sliding_window_view

REARRANGEMENTS = [
    *(lambda x, order=order: x.ravel(order) for order in "CFAK"),
    *(lambda x, order=order: x.reshape(-1, order=order) for order in "CFA"),
    *(lambda x, order=order: x.copy(order).ravel("K") for order in "CFAK"),
    *(lambda x, order=order: np.full_like(x, 1, order=order).ravel() for order in "CFAK"),
    lambda x: x.reshape(x.shape[::-1]),
    lambda x: x.reshape(len(x), -1),
    lambda x: x.flatten("A"),
    lambda x: x.astype(x.dtype, "C", copy=False),
]


@plain_and_fused
@given(data=st.data())
def test_rearranged_views_share_what_numpys_do(backend, fuse, data):
    shape = data.draw(st.lists(st.sampled_from([1, 2, 3, 4, 6]), min_size=1, max_size=3))
    a = np.arange(np.prod(shape)).reshape(shape).copy(data.draw(st.sampled_from("CF")))
    slices = [slice(None), slice(None), slice(None, 2), slice(None, None, 2), slice(None, None, -1)]
    key = tuple(data.draw(st.sampled_from(slices)) for _ in shape)
    axes = data.draw(st.permutations(range(a.ndim)))
    split = data.draw(scattered(a, backend))

    def read_after_a_write(x, rearrange):
        y = rearrange(x[key].transpose(axes))
        x += 100
        return y * 1

    def write(x, rearrange):
        rearrange(x[key].transpose(axes))[...] = -1

    for rearrange in REARRANGEMENTS:
        x, want = split.copy("K"), a.copy("K")
        assert_same(fuse(read_after_a_write)(x, rearrange), read_after_a_write(want, rearrange))
        try:
            fuse(write)(x, rearrange)
        except ValueError as error:
            assert "copied between shards" in str(error) and len(x.devices) > 1
        else:
            write(want, rearrange)
        assert_same(x, want)


def test_a_reshape_across_shards_refuses_writes_and_follows_its_source(backend):
    x = gs.scatter(np.arange(8), backend.four[:3])
    pairs = x.reshape(-1, 2)
    column = pairs[:, 0]
    for write in (lambda: column.fill(9), lambda: gs.negative(pairs, out=pairs), pairs.sort):
        with pytest.raises(ValueError, match=r"between shards.*\.copy\(\)"):
            write()
    x[2] = 20
    assert column.tolist() == [0, 20, 4, 6]
    gs.fuse(lambda x: x.fill(1))(x)
    assert gs.median(pairs.reshape(2, 4)) == 1
    assert gs.fuse(lambda x, y: (x.fill(3), y.sum())[1])(x, pairs) == 24
    own = pairs.copy()
    own[:, 0] = 9
    assert own.sum() == 48 and x.sum() == 24


@plain_and_fused
def test_windows_across_shards_follow_their_source(backend, fuse):
    def work(x):
        windows = sliding_window_view(x, 3)
        before = windows.sum(1)
        x[2:6] = 0
        return before, windows.sum(1)

    a = np.arange(10)
    for got, want in zip(fuse(work)(gs.scatter(a, backend.four)), work(a), strict=True):
        assert_same(got, want)


@plain_and_fused
@pytest.mark.parametrize(
    "make",
    [
        lambda x: np.zeros_like(x.T, order="C"),
        lambda x: np.sort(x, 0),
        lambda x: np.argsort(x, 0),
        lambda x: np.roll(x, 1),
        lambda x: np.tile(x, 2),
    ],
)
def test_a_write_through_the_ravel_of_a_result_arrives(place, fuse, make):
    def work(x):
        y = make(x)
        y.ravel()[1] = -1
        return y

    a = np.arange(24).reshape(8, 3) * 7 % 24
    x = place(a)
    try:
        assert_same(fuse(work)(x), work(a))
    except ValueError as error:
        assert "between shards" in str(error) and len(x.devices) > 1


def test_what_numpy_makes_read_only_is(backend):
    x = gs.asarray([1.0, 2])
    for view in gs.broadcast_to(x[0], 3), x.imag:
        with pytest.raises(ValueError, match="read-only"):
            view[-1] = 7
    assert x.tolist() == [1, 2]


@plain_and_fused
@pytest.mark.parametrize(
    "shuffle", [np.random.default_rng(0).shuffle, np.random.RandomState(0).shuffle]
)
@pytest.mark.parametrize("masks", [False, True])
def test_numpys_shuffle_loses_no_row(backend, fuse, shuffle, masks):
    a = np.arange(24).reshape(8, 3)
    x = np.ma.masked_equal(a, 4) if masks and fuse is gs.fuse else gs.scatter(a, backend.four)
    with quietly(), pytest.raises(TypeError, match="permutation"):
        fuse(lambda x: shuffle(x))(x)
    assert_same(np.ma.getdata(x), a)
    with quietly():
        fuse(lambda x: shuffle(x))(vector := gs.arange(9))
    assert sorted(vector.tolist()) == list(range(9))


def test_python_code_swaps_rows_as_it_does_on_an_ndarray(backend):
    x, a = gs.arange(6).reshape(3, 2), np.arange(6).reshape(3, 2)
    x[0], x[1] = x[1], x[0]
    a[0], a[1] = a[1], a[0]
    assert_same(x, a)


@given(data=st.data())
def test_slices_are_views(backend, data):
    a = values(data.draw(shapes(3000)), "i4")
    x = data.draw(placed(a.copy(), backend, RESIDENT))
    index = data.draw(basic_indices(a.shape, allow_newaxis=True))
    assert_same(x[index], a[index])
    again = data.draw(basic_indices(a[index].shape, allow_newaxis=True))
    assert_same(x[index][again], np.asarray(a[index])[again])
    source = values(
        data.draw(broadcasting_to(a[index].shape)), data.draw(st.sampled_from(["i4", "f8"])), 1
    )
    x[index] = data.draw(placed(source, backend))
    a[index] = source
    assert_same(x, a)


def test_reshape_is_a_view_where_it_can_be(backend):
    for x in (gs.zeros((8, 6)), gs.zeros((8, 6), device=backend.four)):
        x.reshape(4, 2, -1)[3, 1, 5] = 1
        x.reshape(-1)[0] = 2
        x.T.reshape(-1)[...] = 9  # This writes to a copy.
        assert (x[7, 5].item(), x[0, 0].item(), x.sum().item()) == (1, 2, 3)
        with pytest.raises(ValueError, match="size 48"):
            x.reshape(5, -1)


@pytest.mark.parametrize("axis", [0, 1])
def test_views_share_memory(backend, axis):
    x = gs.scatter(np.zeros((8, 8)), backend.four, axis=axis)
    views = [
        *(gs.flip(x), gs.moveaxis(x, 0, 1), gs.squeeze(gs.expand_dims(x, 1)), x.mT),
        *(gs.reshape(x, (8, 1, 8)), gs.split(x, 2)[1], gs.unstack(x)[3]),
    ]
    read_only = [gs.diagonal(x, 1), gs.broadcast_to(x, (2, 8, 8))]
    read_only.append(gs.lib.stride_tricks.sliding_window_view(x, 3, 1 - axis))
    copies = [gs.roll(x, 0), gs.tile(x, 1), x.flatten(), gs.copy(x), gs.pad(x, 0), gs.array(x)]
    x.fill(1)
    assert all(view.all() for view in views + read_only) and not any(y.any() for y in copies)
    for view in read_only:
        with pytest.raises(ValueError, match="read-only"):
            view[...] = 2
        with pytest.raises(ValueError, match="read-only"):
            view[[0]] = 2
