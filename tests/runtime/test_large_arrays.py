"""Arrays that exceed 32-bit indices, one launch, or all of memory."""

import numpy as np
import pytest
from support.comparisons import assert_same

import gridstride as gs


def test_sizes_beyond_reason_are_refused_at_once(backend):
    column = np.broadcast_to(1.0, (2**40, 1))
    with pytest.raises(ValueError, match="too big"):
        gs.multiply(column, column.T)
    with pytest.raises(ValueError, match="too big"):
        gs.empty((2**62, 4))
    with pytest.raises(ValueError, match="32 axes"):
        gs.sum(np.broadcast_to(np.uint8(1), (2,) * 33))
    for call in (lambda: gs.zeros(2**47), lambda: gs.add(column, np.ones(128))):
        with pytest.raises(MemoryError):
            call()


def test_a_result_beyond_memory_is_refused_at_once(backend):
    x = gs.zeros(1000)
    for make in (
        lambda: gs.arange(2**48),
        lambda: gs.tile(x, 2**38),
        lambda: gs.repeat(x, 2**38),
        lambda: gs.pad(x, 2**47),
        lambda: gs.random.default_rng().random(2**48),
        lambda: x[:, None, None][gs.broadcast_to(x.astype(int), (2**38, 1000))],
        lambda: gs.broadcast_to(x[:99], (2**24, 99)) @ gs.broadcast_to(x[:99, None], (99, 2**24)),
    ):
        with pytest.raises(MemoryError):
            make()
    assert not x.any()


@pytest.mark.slow
def test_an_index_past_31_bits(place):
    a = np.zeros(2**31 + 9, "i1")
    a[-2] = 1
    assert gs.argmax(place(a)) == 2147483655


@pytest.mark.slow
def test_rows_past_31_bits(place):
    assert_same(gs.sum(place(np.ones((3, 2**31 - 5), "u1")), axis=1), np.full(3, 2147483643, "u8"))


@pytest.mark.slow
def test_elementwise_past_32_bits(place):
    a = np.zeros(2**32 + 77, "u1")
    a[[5, 2**32 + 70]] = 3, 4
    squares = gs.multiply(place(a), 3)
    assert (gs.sum(squares), gs.argmax(squares), squares[-7]) == (21, 2**32 + 70, 12)


def test_a_reduction_with_millions_of_outputs(place):
    x = place(np.ones((2**21 + 1, 3), "f4"))
    assert (np.asarray(gs.sum(x, axis=1)) == 3).all()
    assert (np.asarray(gs.sum(x.T, axis=0)) == 3).all()


@pytest.mark.gpu
def test_a_broadcast_longer_than_any_launch(backend):
    if backend.is_simulated:
        gs._core.set_piece_bytes(64)
    rows = 2**12 if backend.is_simulated else 2**32
    assert gs.sum(np.broadcast_to(np.ones(1024), (rows, 1024))) == rows * 1024
    n = 1500 if backend.is_simulated else 300_000
    x, outer = gs.ones(n, "i1"), gs.fuse(lambda x: (x[:, None] * x).sum())
    assert gs.explain(outer, x).pieces > 1
    assert outer(x) == n * n


@pytest.mark.parametrize(
    "call",
    [
        lambda x: gs.repeat(x, [10**13] * 10),
        lambda x: gs.repeat(x, [2**62] * 10),
        lambda x: gs.repeat(x, 10**13),
        lambda x: gs.tile(x, 10**13),
        lambda x: gs.tril_indices(10**5, m=10**10, k=10**10),
    ],
)
def test_a_result_that_cannot_be_held_is_refused(place, call):
    with pytest.raises((MemoryError, ValueError)):
        call(place(np.ones(10)))
