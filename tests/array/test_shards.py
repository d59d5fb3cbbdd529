"""Arrays that are split over devices, and where their results are placed."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.comparisons import assert_same, shard_lengths
from support.data import values
from support.strategies import dtypes, on_host, scattered, shapes

import gridstride as gs


@given(data=st.data())
def test_scatter_then_gather(backend, data):
    a = values(data.draw(shapes(backend.many)), data.draw(dtypes), special=True)
    x = data.draw(scattered(data.draw(on_host(a)), backend))
    assert (x.shape, x.dtype, x.ndim, x.size, x.nbytes) == (
        a.shape,
        a.dtype,
        a.ndim,
        a.size,
        a.nbytes,
    )
    assert type(gs.gather(x)) is np.ndarray
    assert_same(gs.gather(data.draw(scattered(x, backend))), a)
    out = data.draw(on_host(np.zeros_like(a)))
    assert gs.gather(x, out=out) is out
    np.testing.assert_array_equal(out, a)


def test_shards(backend):
    a = values((10, 3), "f4")
    x = gs.scatter(a, backend.four)
    assert x.devices == x.device == tuple(map(gs.Device, backend.four))
    for shard, want, device in zip(x.shards, np.array_split(a, 4), x.devices, strict=True):
        assert (shard.device, shard.split_axis) == (device, None)
        assert_same(shard, want)
    x.shards[3][...] = 0
    assert not gs.gather(x)[8:].any()
    assert shard_lengths(gs.scatter(a, backend.four, axis=-1)) == [1, 1, 1, 0]
    assert gs.scatter(a).device == gs.Device(backend.device)  # This is the default device.
    for sizes in ([5, 5], [5, 5, 1, 0], [11, -1, 0, 0]):
        with pytest.raises(ValueError, match="sizes"):
            gs.scatter(a, backend.four, sizes=sizes)
    with pytest.raises(np.exceptions.AxisError):
        gs.scatter(a, backend.four, axis=2)
    with pytest.raises(ValueError, match="at most 64"):
        gs.scatter(a, backend.four * 17)


def test_where_results_are_placed(backend):
    a = values((12, 8), "f4")
    rows, columns = (
        gs.scatter(a, backend.four, sizes=[1, 0, 6, 5]),
        gs.scatter(a, backend.four[::-1], axis=1),
    )
    assert (
        shard_lengths(rows + columns)
        == shard_lengths(a + rows)
        == shard_lengths(columns[0] + rows)
        == [1, 0, 6, 5]
    )
    assert ((columns + rows).devices, (columns + rows).split_axis) == (columns.devices, 1)
    assert shard_lengths(rows.sum(axis=1)) == [1, 0, 6, 5]
    assert (columns.sum(axis=0).split_axis, rows.T.split_axis, rows[None].split_axis) == (0, 1, 1)
    assert rows.sum(axis=0).split_axis is rows[7].split_axis is None
    assert (rows.sum().shape, rows[7].device) == ((), rows.devices[3])
    gs.add(rows, 1, device=backend.four)
    with pytest.raises(ValueError, match="device="):
        gs.add(rows, 1, device=backend.device)


def test_differences_across_shards(backend):
    a = values((backend.many // 50, 50), "f4")
    x = gs.scatter(a, backend.four)
    assert_same(x[1:] - x[:-1], a[1:] - a[:-1])
    x[1:] = x[:-1]
    x[2:4] += 1
    a[1:] = a[:-1].copy()
    a[2:4] += 1
    assert_same(x, a)
