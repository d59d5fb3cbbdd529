"""Host operands in unusual forms: byte orders, strides, buffers and memory maps."""

import numpy as np
import pytest
from support.comparisons import assert_same
from support.data import values

import gridstride as gs


def test_memory_maps_buffers_and_tables_are_operands(backend, tmp_path):
    pandas = pytest.importorskip("pandas")
    a = values(backend.many, "f4")
    np.save(tmp_path / "a.npy", a)
    out = np.lib.format.open_memmap(tmp_path / "out.npy", "w+", "f4", a.shape)
    assert gs.multiply(np.load(tmp_path / "a.npy", mmap_mode="r"), memoryview(a), out=out) is out
    assert_same(np.load(tmp_path / "out.npy"), a * a)
    assert type(gs.add(pandas.Series([1, 2]), [3, 4])) is np.ndarray
    assert_same(gs.add(pandas.DataFrame({"x": [1.0], "y": [2]}), range(2)), [[1.0, 3.0]])
    windows = np.lib.stride_tricks.sliding_window_view(a[:5000], 9)
    assert_same(gs.multiply(windows, np.broadcast_to(a[:9], windows.shape)), windows * a[:9])


def test_any_byte_but_zero_is_true(place):
    x = place(np.array([4, 128, 6], "u1").view("?"))
    assert gs.sum(x) == 3
    assert_same(gs.bitwise_and(x, gs.equal(x, True)), [True] * 3)


def test_big_endian_operands(place):
    assert gs.sum(place(np.array([7, -2, 300], ">i2"))) == 305


def test_negative_strides(place):
    assert_same(
        gs.subtract(place(np.arange(12).reshape(3, 4))[::-1, ::-3], 1), [[10, 7], [6, 3], [2, -1]]
    )


def test_an_operand_that_starts_inside_a_pack(place):
    assert gs.sum(place(np.arange(1030, dtype="f4"))[3:]) == 529932


def test_a_read_only_buffer_is_read_but_not_written(backend):
    a = np.frombuffer(bytes([3, 9]), "u1")
    assert gs.sum(a) == 12
    with pytest.raises(ValueError, match="read-only"):
        gs.add(a, a, out=a)
