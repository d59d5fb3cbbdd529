"""gs.open_array, and variables that xarray has not loaded."""

import os
import pickle

import numpy as np
import pytest
from support.comparisons import assert_same
from support.data import values
from support.processes import in_child

import gridstride as gs

h5py = pytest.importorskip("h5py")
A = values((12, 40, 60), "f4")


@pytest.fixture
def netcdf():
    return pytest.importorskip("netCDF4")


def write_hdf5(path, data, name="x"):
    with h5py.File(path, "w") as file:
        file[name] = data
    return path


def assert_same_masked(got, want):
    assert got.dtype == want.dtype
    assert_same(np.ma.getmaskarray(got), np.ma.getmaskarray(want))
    assert_same(np.ma.filled(got, 0), np.ma.filled(want, 0))


ATTRIBUTES = {
    "none": {},
    "packed": {
        "_FillValue": np.int16(-3),
        "scale_factor": np.float32(0.1),
        "add_offset": np.float32(9),
    },
    "packed as float64": {"scale_factor": 0.1, "missing_value": np.int16([2, 5])},
    "an offset": {"add_offset": 0.5},
    "a range": {"valid_range": np.int16([-4, 6])},
    "a minimum": {"valid_min": np.int16(0), "scale_factor": 2.0},
    "unsigned with the default fill": {"_Unsigned": "true"},
    "unsigned": {"_Unsigned": "true", "_FillValue": np.int16(-1)},
}


@pytest.mark.parametrize("case", ATTRIBUTES)
def test_the_numbers_are_those_of_netcdf4(backend, netcdf, tmp_path, case):
    attributes = dict(ATTRIBUTES[case])
    with netcdf.Dataset(tmp_path / "a.nc", "w") as file:
        dims = [file.createDimension(*pair) for pair in zip("tyx", (None, 40, 60), strict=True)]
        options = {"fill_value": attributes.pop("_FillValue", None), "chunksizes": (2, 40, 60)}
        v = file.createVariable("v", "i2", dims, "zlib", **options)
        v[:10] = (A[:10] * 4).astype("i2")
        v.setncatts(attributes)
        file.createVariable("t", "f8", "t")[:] = range(12)  # So two steps of v are not written.
    with netcdf.Dataset(tmp_path / "a.nc") as file:
        want = file["v"][...]
    with gs.open_array(tmp_path / "a.nc") as x:
        assert_same_masked(x[...], want)
        assert_same_masked(gs.max(x, 0), want.max(0))


@pytest.mark.filterwarnings("ignore:Consolidated metadata")
@pytest.mark.parametrize("kind", ["netCDF", 2, 3])
def test_each_file_of_xarrays_has_its_own_packing(backend, netcdf, tmp_path, kind):
    xr, want = pytest.importorskip("xarray"), []
    pytest.importorskip("zarr")
    for year, part in zip((9, 10, 11), np.split(np.where(A > 2, np.nan, A), 3), strict=True):
        packing = {
            "dtype": "i2",
            "scale_factor": 0.01 * year,
            "add_offset": year / 2,
            "_FillValue": -999,
        }
        data, path = xr.Dataset({"v": (("t", "y", "x"), part)}), tmp_path / f"year_{year}"
        if kind == "netCDF":
            data.to_netcdf(path, encoding={"v": packing | {"zlib": True}})
        else:
            data.to_zarr(path, encoding={"v": packing}, zarr_format=kind)
        want.append(xr.load_dataset(path, engine="netcdf4" if kind == "netCDF" else "zarr").v)
    want, x = np.ma.masked_invalid(np.concatenate(want)), gs.open_array(tmp_path / "year_*", "v")
    assert_same_masked(x[...], want)
    np.testing.assert_allclose(gs.mean(x, 0), want.mean(0), 1e-12, 1e-12)


@pytest.mark.parametrize(
    "key",
    [
        5,
        np.s_[::-2, 3],
        np.s_[..., 20:45:7],
        np.s_[[7, -1, 2], None, 4],
        A[:, 0, 0] > 0,
        np.s_[4:4],
    ],
    ids=lambda key: " ".join(str(key).split()),
)
@pytest.mark.parametrize("axis", [0, -1])
def test_slicing_across_files(tmp_path, key, axis):
    parts = np.split(A, [1, 1, 8], axis)
    paths = [write_hdf5(tmp_path / f"{9 - i}.h5", part) for i, part in enumerate(parts)]
    assert_same(gs.open_array(paths, axis=axis)[key], A[key])


@pytest.mark.parametrize(
    ("data", "name", "words"),
    [
        (A[:, :5], "x", "shape"),
        (A.astype("i4"), "x", "int32"),
        (A, "y", "no variable 'x'. It has: y"),
    ],
    ids=["shape", "dtype", "name"],
)
def test_a_file_that_does_not_match_is_named_at_once(tmp_path, data, name, words):
    paths = [write_hdf5(tmp_path / "good.h5", A), write_hdf5(tmp_path / "odd.h5", data, name)]
    with pytest.raises(ValueError, match=f"odd.h5.*{words}"):
        gs.open_array(paths, "x")


def test_files_that_cannot_be_opened(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"\*\.nc"):
        gs.open_array(tmp_path / "*.nc")
    os.truncate(write_hdf5(tmp_path / "short.h5", A), 5000)
    with pytest.raises(OSError, match=r"short\.h5"):
        gs.open_array(tmp_path / "short.h5")
    (tmp_path / "old.nc").write_bytes(b"CDF\x01")
    with pytest.raises(ValueError, match="netCDF-3"):
        gs.open_array(tmp_path / "old.nc")


def test_many_files_need_few_descriptors(backend, tmp_path):
    for day in range(100):
        write_hdf5(tmp_path / f"day_{day}.h5", [day])
    gs.sum([1])
    before = len(os.listdir("/proc/self/fd"))
    x = gs.open_array(tmp_path / "day_*.h5")
    assert gs.positive(x).tolist() == list(range(100))
    assert len(os.listdir("/proc/self/fd")) <= before + 1


def test_pickling_closing_and_changing(backend, tmp_path):
    path = write_hdf5(tmp_path / "a.h5", A)
    with gs.open_array(path) as x:
        pickled = pickle.dumps(x)
        assert len(pickled) < 500
        with pytest.raises((TypeError, ValueError)):
            gs.negative(A, out=x)
    with pytest.raises(ValueError, match="closed"):
        gs.sum(x)
    with pickle.loads(pickled) as x:
        write_hdf5(path, A[:3])
        with pytest.raises(OSError, match="has changed"):
            gs.sum(x)


def test_attributes_are_remembered_only_while_a_file_is_unchanged(backend, tmp_path, monkeypatch):
    monkeypatch.setattr(gs._inputs.files.series, "SETTLING_SECONDS", 0)
    paths = [write_hdf5(tmp_path / name, np.ones(5)) for name in ("a.h5", "b.h5")]
    with gs.open_array(paths) as x:
        assert gs.sum(x) == 10
        with h5py.File(paths[0], "r+") as file:
            file["x"].attrs["scale_factor"] = 3.0
        os.utime(paths[0], (0, 0))
        assert gs.sum(x) == 20


def test_a_variable_that_is_a_link_to_another_file(backend, tmp_path, monkeypatch):
    monkeypatch.setattr(gs._inputs.files.series, "SETTLING_SECONDS", 0)
    path = write_hdf5(tmp_path / "a.h5", np.zeros(5))
    with h5py.File(path, "r+") as file:
        file["link"] = h5py.ExternalLink(write_hdf5(tmp_path / "b.h5", np.ones(5)), "x")
    with gs.open_array(path, "link") as x:
        assert gs.sum(x) == 5


def test_a_lazy_xarray_variable_is_never_loaded(backend, small_slabs, netcdf, tmp_path):
    xr, a = pytest.importorskip("xarray"), np.where(A > 2, np.nan, A)
    xr.Dataset({"v": (("t", "y", "x"), a)}).to_netcdf(tmp_path / "a.nc")
    with xr.open_dataset(tmp_path / "a.nc") as data:
        np.testing.assert_allclose(gs.mean(data.v, 0), np.nanmean(a, 0), 1e-5, 1e-6)
        assert_same(gs.negative(data.v[2:, ::3]), -a[2:, ::3])
        assert_same(gs.asarray(data.v), a)
        assert not data.v.variable._in_memory


def test_only_an_out_among_the_files_needs_a_temporary(backend, small_slabs, tmp_path):
    zarr = pytest.importorskip("zarr")
    member, other = (
        zarr.create_array(tmp_path / name, data=A, chunks=(1, 40, 60)) for name in "ab"
    )
    x, reverse = gs.open_array(tmp_path / "a"), gs.fuse(lambda x: x[::-1] + 1)
    assert not any(stage.temporary_bytes for stage in gs.explain(reverse, x, out=other).stages)
    for out in other, member:
        reverse(x, out=out)
        assert_same(out[...], A[::-1] + 1)


def test_a_lazy_xarray_variable_keeps_its_meaning_in_a_fused_function(backend, netcdf, tmp_path):
    xr, a = pytest.importorskip("xarray"), np.where(A > 2, np.nan, A)[0, :, :40]
    xr.Dataset({"v": (("y", "x"), a)}).to_netcdf(tmp_path / "a.nc")
    with xr.open_dataset(tmp_path / "a.nc") as data:
        assert np.isclose(gs.fuse(lambda v: gs.mean(v))(data.v), np.nanmean(a))
        assert not data.v.variable._in_memory
        assert gs.fuse(lambda v, w: abs(v - w).max())(data.v, data.v.T) == 0


def test_no_byte_is_missing_by_default(netcdf, tmp_path):
    with netcdf.Dataset(tmp_path / "a.nc", "w") as file:
        file.createVariable("v", "u1", file.createDimension("x", 2))[:] = [0, 255]
    assert gs.open_array(tmp_path / "a.nc")[...].tolist() == [0, 255]


def test_a_forked_child_reads_while_a_thread_of_its_parent_does(tmp_path):
    in_child(f"""
        import os, signal, threading, warnings
        warnings.simplefilter("ignore")
        x = gs.open_array({str(write_hdf5(tmp_path / "a.h5", [1, 2]))!r})
        reader = threading.Thread(target=x._lock.acquire)
        reader.start(), reader.join()
        if not (child := os.fork()):
            signal.alarm(30)
            os._exit(int(x[...].sum()))
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 3
    """)
