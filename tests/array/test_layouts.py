"""Arrays whose rows start anywhere, for each width of element and each way a tile can move."""

import itertools
import math

import numpy as np
import pytest
from support.comparisons import assert_same

import gridstride as gs

pytestmark = pytest.mark.gpu
widths = pytest.mark.parametrize("dtype", ["u1", "i2", "f4", "f8", "c16"])


def offset_pair(shape, dtype, offset, seed=0):
    """Returns an ndarray and an equal Array, each `offset` elements into its allocation.

    They hold small whole numbers, which sum exactly. The elements around them hold 77, so that a
    read beyond either end shows.
    """
    size = math.prod(shape)
    whole = np.full(size + offset + 32, 77, dtype)
    whole[offset : offset + size] = np.random.default_rng(seed).integers(1, 12, size)
    return [x[offset : offset + size].reshape(shape) for x in (whole, gs.asarray(whole))]


@widths
@pytest.mark.parametrize("shape", [(9001,), (61, 1031), (5, 9003), (1301, 3), (7, 13, 277)])
def test_reductions_at_every_offset(backend, dtype, shape):
    pack = max(2, 16 // np.dtype(dtype).itemsize)
    axes = [None, *range(len(shape))]
    if len(shape) == 3:
        axes.append((0, 2))
    for offset in range(0, pack, 3 if dtype == "u1" else 1):
        a, x = offset_pair(shape, dtype, offset)
        for axis in axes:
            assert_same(x.sum(axis), a.sum(axis))
        if dtype == "c16":  # argmax does not take complex numbers.
            continue
        for axis in range(len(shape)):
            assert_same(x[..., 1:-1].argmax(axis), a[..., 1:-1].argmax(axis))


@widths
@pytest.mark.parametrize("other", ["u1", "f8"])
def test_a_reduction_of_operands_that_are_aligned_differently(backend, dtype, other):
    shape = (45, 523)
    weighted = gs.fuse(lambda a, b, axis: gs.sum(a * b, axis))
    a, x = offset_pair(shape, dtype, 3)
    for b_shape, offset, axis in itertools.product([shape, (523,), (45, 1)], [0, 3], [0, 1, None]):
        b, y = offset_pair(b_shape, other, offset, seed=1)
        assert_same(weighted(x, y, axis), np.sum(a * b, axis))


@widths
@pytest.mark.parametrize("shape", [(20_011,), (37, 301), (3, 7001)])
def test_a_store_leaves_its_neighbours_alone(backend, dtype, shape):
    for offset, margin in itertools.product([0, 1, 7], [0, 1, 6]):
        a, x = offset_pair(shape, dtype, offset)
        want = np.full((*shape[:-1], shape[-1] + 2 * margin + 1), 99, dtype)
        got, inside = gs.asarray(want), np.s_[..., margin : margin + shape[-1]]
        np.add(a, a[..., ::-1], out=want[inside])
        gs.add(x, x[..., ::-1], out=got[inside])
        assert_same(got, want)


@widths
@pytest.mark.parametrize("repeats", [2, 3, 4, 5, 16, 17, 70, 5000])
def test_a_column_is_repeated_along_rows(backend, dtype, repeats):
    rows = 6000 // repeats + 2
    a, x = offset_pair((rows, 3, repeats), dtype, 0)
    for shape in [(rows, 3, 1), (rows, 1, 1), (1, 3, 1), (1, 1, 1)]:
        b, y = offset_pair(shape, dtype, 1, seed=1)
        assert_same(x - y[::-1], a - b[::-1])


@widths
@pytest.mark.parametrize("shape", [(128, 192), (131, 67), (37, 5, 105), (70, 33, 3), (3, 4, 2001)])
def test_transposes(backend, dtype, shape):
    for offset in (0, 1):
        a, x = offset_pair(shape, dtype, offset)
        b, y = offset_pair(shape[::-1], dtype, offset, seed=1)
        assert_same(x - y.T, a - b.T)


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["u1", "f4"])
def test_rows_further_apart_than_a_tile_can_span(backend, dtype):
    rows = np.arange(5 * 301).reshape(5, 301).astype(dtype)
    far = gs.empty((5, 2**30 + 3), dtype)[:, -301:]
    far[...] = rows
    for step in (1, -1):
        assert_same(far[::step].sum(axis=0), rows.sum(axis=0))
        assert_same(far[::step].T - gs.asarray(rows.T.copy()), rows[::step].T - rows.T)


def test_tiles_that_share_a_large_row_or_cache_lines_are_reordered(backend):
    a, x = offset_pair((3, 140_001), "f8", 1)
    assert_same(x - x[1], a - a[1])
    a, x = offset_pair((70, 26_001), "c16", 0)
    b, y = offset_pair((26_001, 70), "c16", 0, seed=1)
    assert_same(x - y.T, a - b.T)


@pytest.mark.parametrize("block", [None, 1, 24, 1024])
@pytest.mark.parametrize("shape", [(70, 7, 45), (90, 3, 117), (50, 40, 3), (9, 50, 16)])
def test_lanes_share_the_lines_of_an_output(backend, shape, block):
    a, x = offset_pair(shape, "f4", 1)
    for name in ("sum", "min"):
        assert_same(getattr(x, name)((0, 2), block=block), getattr(a, name)((0, 2)))
    assert_same(x.sum((0, 2), exact=True, block=block), a.sum((0, 2)))
    np.testing.assert_allclose(x.var((0, 2), block=block), a.var((0, 2), "f8"), rtol=1e-6)
    a[-3, -2, 1] = x[-3, -2, 1] = a[-1, -2, 0] = x[-1, -2, 0] = 50
    assert_same(x[:, -2].argmax(block=block), a[:, -2].argmax())


@pytest.mark.parametrize("dtype", ["u1", "i2"])
@pytest.mark.parametrize("shape", [(9, 16_411), (67, 45), (33, 7, 2503), (8, 16), (130, 3, 31)])
def test_strips_read_narrow_operands_that_start_anywhere(backend, mode, dtype, shape):
    @gs.fuse
    def work(a, b):
        return a // b + b  # No tile kernel has floor division, so this runs in strips.

    for tier, offset in itertools.product(["off", "wait"], [0, 1, 6]):
        mode(tier)
        a, x = offset_pair(shape, dtype, offset)
        b, y = offset_pair(shape[::-1], dtype, offset * 3 // 2, seed=1)
        assert_same(work(x, y.T), a // b.T + b.T)
        assert_same(work(x.ravel(), y.ravel()), a.ravel() // b.ravel() + b.ravel())


@pytest.mark.parametrize("shape", [(65, 65_603), (65, 131, 503)])
def test_very_many_columns_are_taken_in_bands(backend, mode, shape):
    a, x = offset_pair(shape, "u1", 1)
    b, y = offset_pair(shape[::-1], "u1", 2, seed=1)
    for tier in "off", "wait":  # The work is in place, so an element that is taken twice shows.
        mode(tier)
        a -= a // b.T
        gs.fuse(lambda x, y: gs.subtract(x, x // y, out=x))(x, y.T)
        assert_same(x, a)
