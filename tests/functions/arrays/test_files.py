"""NumPy's own files, and the names of NumPy as a whole."""

from pathlib import Path

import numpy as np
import pytest
from support.comparisons import assert_same
from support.data import values

import gridstride as gs


def test_saved_arrays_open_in_numpy_and_load_as_arrays(make_array, tmp_path):
    x = values((5, 3), "f4")
    np.save(tmp_path / "x", make_array(x))
    gs.savez(tmp_path / "both", make_array(x), names=["a", "b"])
    np.savetxt(tmp_path / "x.txt", (make_array(x[0]), x[1]))
    assert_same(np.load(tmp_path / "x.npy"), x)
    assert_same(gs.loadtxt(tmp_path / "x.txt", "f4"), x[:2])
    assert type(gs.load(tmp_path / "x.npy")) is gs.Array
    assert type(gs.load(tmp_path / "x.npy", mmap_mode="r")) is np.memmap
    with gs.load(tmp_path / "both.npz") as archive:
        assert {name: type(x) for name, x in archive.items()} == {
            "arr_0": gs.Array,
            "names": np.ndarray,
        }


def test_a_copy_of_a_buffer_cannot_lose_a_write(backend):
    with pytest.raises(ValueError, match="read-only"):
        gs.frombuffer(bytearray(8))[0] = 1


def test_an_ndarray_is_any_array_and_makes_an_array(backend):
    x = gs.ndarray((2, 3), int, order="F")
    assert (type(x), x.dtype, x.strides) == (gs.Array, int, (8, 16))
    assert isinstance(x, gs.ndarray | None) and not isinstance([1], gs.ndarray)
    assert gs.ndarray[int].__origin__ is gs.ndarray


def test_each_absent_name_has_a_remedy_in_its_error_and_in_the_manual():
    manual = (Path(__file__).parents[3] / "docs" / "arrays.md").read_text()
    functions = [name for name in np.__all__ if callable(getattr(np, name))]
    functions = [name for name in functions if not isinstance(getattr(np, name), type)]
    assert sum(hasattr(gs, name) for name in functions) >= 360
    for name in np.__all__:
        try:
            getattr(gs, name)
        except AttributeError as error:
            assert name.startswith("_") or (": " in str(error) and f"`{name}`" in manual), name
