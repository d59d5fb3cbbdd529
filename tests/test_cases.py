"""Inputs that have broken other array libraries. Those about processes and several GPUs are in
test_processes.py and test_simulated.py."""

import numpy as np
import pytest
from support.comparisons import assert_same

import gridstride as gs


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


def test_nan(place):
    a = np.arange(5000.0)
    a[[1300, 4999]] = np.nan
    x = place(a)
    assert_same([float(gs.min(x)), float(gs.max(x))], [np.nan, np.nan])
    assert gs.argmin(x) == gs.argmax(x) == 1300


def test_signed_zero(place):
    assert_same(gs.divide(3.0, place([0.0, -0.0])), [np.inf, -np.inf])


def test_accumulators(place, backend):
    if not backend.is_simulated:
        assert_same(gs.mean(place(np.full(40_000_000, 3, "f4"))), np.float32(3))
    assert_same(gs.var(place(np.tile(np.array([-3, 3], "f2"), 9000))), np.float16(9))
    assert_same(gs.sum(place(np.ones((5000, 2), "f2")), axis=0), np.float16([5000, 5000]))


def test_integers(place):
    assert_same(gs.sum(place(np.full(9, 250, "u1"))), np.uint64(2250))
    assert_same(gs.prod(place(np.full(5, 100, "i1"))), np.int64(10**10))


def test_python_scalars(place):
    assert_same(
        gs.add(place(np.array([1], "u8")), 2**63 + 4), np.array([9223372036854775813], "u8")
    )
    assert_same(gs.divide(place(np.array([50], "i1")), 1000), [0.05])
    with pytest.raises(OverflowError):
        gs.add(place(np.array([50], "i1")), 1000)


def test_bool_bytes(place):
    x = place(np.array([4, 128, 6], "u1").view("?"))
    assert gs.sum(x) == 3
    assert_same(gs.bitwise_and(x, gs.equal(x, True)), [True] * 3)


def test_byte_order(place):
    assert gs.sum(place(np.array([7, -2, 300], ">i2"))) == 305


def test_strides(place):
    assert_same(
        gs.subtract(place(np.arange(12).reshape(3, 4))[::-1, ::-3], 1), [[10, 7], [6, 3], [2, -1]]
    )


def test_alignment(place):
    assert gs.sum(place(np.arange(1030, dtype="f4"))[3:]) == 529932


def test_overlap(place):
    x = place(np.arange(10**6))
    gs.add(x, x[::-1], out=x)
    assert (np.asarray(x) == 999999).all()


def test_read_only(backend):
    a = np.frombuffer(bytes([3, 9]), "u1")
    assert gs.sum(a) == 12
    with pytest.raises(ValueError, match="read-only"):
        gs.add(a, a, out=a)


@pytest.mark.parametrize("function", [gs.cumsum, gs.asarray, gs.scatter, gs.fuse(gs.tril)])
def test_masks(backend, function):
    with pytest.raises(TypeError, match=r"astype\(float\).filled\(np.nan\)"):
        function(np.ma.masked_greater([2, 900, 5], 100))


def test_ties(place):
    a = np.zeros(300001)
    a[[1025, 70000, 300000]] = 8
    assert gs.argmax(place(a)) == 1025


def test_empty(place):
    operands = place(np.ones((0, 7))), np.ones(7)
    assert gs.multiply(*operands).shape == (0, 7)
    assert gs.explain(gs.multiply, *operands).launches == ()


def test_long_outer_axis(place):
    x = place(np.ones((2**21 + 1, 3), "f4"))
    assert (np.asarray(gs.sum(x, axis=1)) == 3).all()
    assert (np.asarray(gs.sum(x.T, axis=0)) == 3).all()


def test_grid_limits(place):
    a = np.arange(2**20, dtype="f4")
    assert_same(gs.multiply(place(a), a, block=1), a * a)
