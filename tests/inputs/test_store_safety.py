"""A file is written only where the plain code would write it, and read as its library reads it."""

import operator

import numpy as np
import pytest
from support.comparisons import assert_same
from support.data import values
from support.stores import Stored

import gridstride as gs

A = values((60, 50, 8), "f4")
GAPPY = np.ma.array(np.arange(60_000.0), mask=np.arange(60_000) == 59_999)


@pytest.fixture
def netcdf(tmp_path):
    """Makes a netCDF variable of a masked array."""
    with pytest.importorskip("netCDF4").Dataset(tmp_path / "masked.nc", "w") as file:

        def make(a):
            name = f"v{len(file.variables)}"
            axes = [file.createDimension(f"{name}_{i}", n) for i, n in enumerate(a.shape)]
            variable = file.createVariable(name, a.dtype, axes, fill_value=-999)
            variable[...] = a
            return variable

        yield make


@pytest.mark.parametrize(
    "view",
    [
        lambda t: t,
        lambda t: t[:],
        lambda t: t.T,
        lambda t: t.real,
        lambda t: t.conj(),
        lambda t: t.astype(t.dtype, copy=False),
        lambda t: np.reshape(t, (-1, 8)),
        lambda t: np.ravel(t),
        lambda t: np.flip(t, 0),
        lambda t: np.split(t, 2)[0],
        lambda t: np.diff(t, 0),
        lambda t: np.einsum("ijk->kji", t),
        lambda t: np.nan_to_num(t, copy=False),
        lambda t: gs.swapaxes(t, 0, 1),
        lambda t: np.asarray(t),
    ],
)
def test_fusing_a_function_that_leaves_a_file_alone(backend, small_slabs, in_file, view):
    def centre(t):
        x = view(t)
        x -= np.max(x, axis=0)
        return x

    store = in_file(A)
    assert_same(gs.fuse(centre)(store), centre(A.copy()))
    assert_same(store[...], A)


@pytest.mark.parametrize(
    "write",
    [
        lambda t: t.fill(0),
        lambda t: t.sort(),
        lambda t: np.copyto(t, 0),
        lambda t: np.fill_diagonal(t, 0),
        lambda t: np.add.at(t, 0, 1),
    ],
)
def test_what_numpy_would_not_write_to_a_store_is_refused(backend, write):
    store = Stored(A[0].copy())
    with pytest.raises((TypeError, AttributeError)):
        gs.fuse(write)(store)
    with pytest.raises(ValueError, match="read-only"):
        gs.nan_to_num(store, copy=False)
    assert_same(store[...], A[0])


@pytest.fixture(
    params=["zarr", "zarr relative", "netCDF4", "h5py astype", "h5py link", "memmap", "mixed"]
)
def two_handles(request, tmp_path, monkeypatch):
    """Gives two handles to one array in one file: the first to read, and the second to write."""
    kind, path = request.param, tmp_path / "file"
    if kind.startswith("zarr"):
        zarr = pytest.importorskip("zarr")
        writer = zarr.create_array(path, data=A, chunks=(5, 50, 8), fill_value=np.nan)
        monkeypatch.chdir(tmp_path)
        return zarr.open_array("file" if "relative" in kind else path, mode="r"), writer
    if kind == "memmap":
        np.save(path, A)
        return (np.load(f"{path}.npy", mode) for mode in ("r", "r+"))
    if kind == "netCDF4":
        netcdf4 = pytest.importorskip("netCDF4")
        with netcdf4.Dataset(path, "w") as file:
            axes = [file.createDimension(f"d{i}", n) for i, n in enumerate(A.shape)]
            file.createVariable("a", "f4", axes)[...] = A
        files = [netcdf4.Dataset(path, "r+") for _ in range(2)]
        for file in files:
            request.addfinalizer(file.close)
        return (file["a"] for file in files)
    file = pytest.importorskip("h5py").File(path, "w")
    request.addfinalizer(file.close)
    file["a"] = A
    if kind == "mixed":
        file.flush()
        return file["a"], np.memmap(path, "f4", "r+", file["a"].id.get_offset(), A.shape)
    file["link"] = file["a"]
    return file["a"].astype("f8") if "astype" in kind else file["link"], file["a"]


@pytest.mark.parametrize(
    ("call", "want"),
    [
        (lambda r, w: gs.fuse(lambda r: r[::-1] + 0)(r, out=w), A[::-1]),
        (lambda r, w: gs.fuse(lambda r, w: operator.setitem(w, ..., r[::-1]))(r, w), A[::-1]),
        (lambda r, w: gs.negative(r, out=w), -A),
        (
            lambda r, w: gs.fuse(lambda r, w: gs.maximum.accumulate(r[::-1], out=w))(r, w),
            np.maximum.accumulate(A[::-1]),
        ),
    ],
)
def test_one_array_under_two_handles(backend, small_slabs, two_handles, call, want):
    small_slabs(1000)
    reader, writer = two_handles
    call(reader, writer)
    assert_same(np.asarray(writer[...]), want)


def test_two_maps_of_one_file(backend, small_slabs, tmp_path):
    small_slabs(1000)
    np.save(tmp_path / "a.npy", A)
    np.save(tmp_path / "b.npy", A)
    reader, writer = (np.load(tmp_path / "a.npy", mode) for mode in ("r", "r+"))
    gs.maximum.accumulate(np.asarray(reader)[::-1], out=writer)
    assert_same(np.array(writer), want := np.maximum.accumulate(A[::-1]))
    gs.concatenate([reader[30:], reader[:30]], out=np.asarray(writer))
    assert_same(np.array(writer), np.roll(want, 30, 0))
    other = np.load(tmp_path / "b.npy", "r+")
    for a, out in (reader, writer), (reader[:30], writer[30:]), (reader[::-1], other):
        assert not any(s.temporary_bytes for s in gs.explain(gs.negative, a, out=out).stages)


def test_two_arrays_of_one_library_are_known_apart(in_file):
    first, second = (gs._inputs.sources.source_of(in_file(A)).identity for _ in range(2))
    assert not first.may_be(second) and first.may_be(first)


@pytest.mark.parametrize(
    "call",
    [
        lambda v, w: gs.einsum("i,i->i", v, v, out=w),
        lambda v, w: gs.add(v, 1, out=w, where=np.ones(len(GAPPY), bool)),
        lambda v, w: gs.copyto(w, v),
        lambda v, w: gs.putmask(w, np.ones(len(GAPPY), bool), v),
        lambda v, w: gs.add.at(w, np.arange(len(GAPPY)), v),
    ],
)
def test_a_call_that_is_refused_writes_nothing(backend, small_slabs, netcdf, call):
    small_slabs(1000)
    v = netcdf(GAPPY)
    for out in v, netcdf(GAPPY * 0), Stored(np.zeros(len(GAPPY))), np.zeros(len(GAPPY)):
        before = out[...].tolist()
        with pytest.raises(TypeError, match="masked values"):
            call(v, out)
        assert out[...].tolist() == before


@pytest.mark.parametrize(
    "call", [lambda v, w: gs.cumsum(v, 0, out=w), lambda v, w: gs.concatenate([v], out=w)]
)
def test_gaps_are_written_only_to_an_out_that_can_hold_them(backend, small_slabs, netcdf, call):
    small_slabs(1000)
    v, able = netcdf(GAPPY), netcdf(np.zeros(len(GAPPY)))
    for out in Stored(np.zeros(len(GAPPY))), np.zeros(len(GAPPY)):
        with pytest.raises(TypeError, match="masked values"):
            call(v, out)
        assert not out[...].any()
    call(v, able)
    assert able[...].tolist() == call(GAPPY, None).tolist()


def test_one_bad_out_keeps_all_from_being_written(backend, netcdf):
    v, good = netcdf(GAPPY[-9:]), netcdf(np.zeros(9))
    for bad, error in (np.zeros(8), ValueError), (np.zeros(9, int), TypeError):
        with pytest.raises(error):
            gs.fuse(lambda v: (v + 1, v.filled(0)))(v, out=(good, bad))
        with pytest.raises(error):
            gs.divmod(np.ones(9), 0.3, out=(good, bad))
    assert not good[...].any()


def test_a_gap_is_written_as_one(backend, small_slabs, netcdf):
    def assign(t, to):
        to[:] = t[:] + 1

    v, first, second = netcdf(GAPPY), netcdf(GAPPY.data), netcdf(GAPPY.data)
    gs.fuse(assign)(v, first)
    for out in second, v:
        assert gs.fuse(lambda t: t + 1)(v, out=out) is out
    for out in first, second, v:
        assert out[...].tolist() == (GAPPY + 1).tolist()


@pytest.mark.parametrize(
    "key", [([0, 2], [1, 3]), (0, slice(None), [0, 1]), ([1, 5],), (slice(2), 1, 3), (1, 2, 3)]
)
def test_indexing_follows_the_library(backend, in_file, key):
    def outcome(function, store):
        try:
            return [np.asarray(x).tolist() for x in (function(store), store[...])]
        except (TypeError, IndexError) as error:  # No library takes every index.
            return str(error)

    def assign(t):
        t[key] = 7

    for function in (lambda t: t[key] * 2), assign:
        assert outcome(gs.fuse(function), in_file(A[:6])) == outcome(function, in_file(A[:6]))


def test_assignment_casts_and_grows_as_the_library_does(backend, small_slabs, tmp_path):
    def assign(to, x):
        to[:] = x * 100
        return to[:].sum()

    x = np.arange(5.0)
    with pytest.importorskip("h5py").File(tmp_path / "a.h5", "w") as file:
        to = file.create_dataset("a", (5,), "u1")
        assert gs.fuse(assign)(to, x) == 810 and to[...].tolist() == [0, 100, 200, 255, 255]
        gs.fuse(lambda to, x: operator.setitem(to, (), x.sum()))(
            file.create_dataset("b", (), "f8"), x
        )
        assert file["b"][()] == 10
    with pytest.importorskip("netCDF4").Dataset(tmp_path / "a.nc", "w") as file:
        to = file.createVariable("v", "f8", file.createDimension("t", None))
        assert gs.fuse(assign)(to, x) == 1000


class Holder:
    def __init__(self, store):
        self.store = store

    def clear(self):
        self.store[0] = 0


@pytest.mark.parametrize("read", [lambda t: t[0], lambda t: t * 1, lambda t: np.max(t, 0)])
def test_a_write_by_another_name_comes_after_earlier_reads(backend, small_slabs, in_file, read):
    def by_closure(t):
        before = read(t)
        store[0] = 0
        return before.copy(), read(t)

    def by_attribute(t, holder):
        before = read(t)
        holder.clear()
        return before.copy(), read(t)

    cleared = np.concatenate([np.zeros_like(A[:1]), A[1:]])
    for function in by_closure, by_attribute:
        store = in_file(A)
        holders = [Holder(store)] if function is by_attribute else []
        before, after = gs.fuse(function)(store, *holders)
        assert_same(before, read(A))
        assert_same(after, read(cleared))


def test_a_fits_section_keeps_its_integers(backend, tmp_path):
    fits = pytest.importorskip("astropy.io.fits")
    fits.writeto(tmp_path / "a.fits", np.full((3, 4), 2**53 + 1))
    with fits.open(tmp_path / "a.fits") as file:
        assert_same(gs.max(file[0].section, axis=0), np.full(4, 2**53 + 1))


def test_a_block_is_never_cast_unsafely(backend):
    class Changing(Stored):
        def __getitem__(self, box):
            block = super().__getitem__(box)
            return block + 0.5 if block.size else block

    with pytest.raises(TypeError, match="seemed to hold int64, but slicing it gave float64"):
        gs.sum(Changing(np.arange(4)))


def test_files_that_are_joined_by_netcdf4(backend, small_slabs, tmp_path):
    netcdf4, paths = pytest.importorskip("netCDF4"), [tmp_path / f"{i}.nc" for i in range(3)]
    for i, path in enumerate(paths):
        with netcdf4.Dataset(path, "w", format="NETCDF4_CLASSIC") as file:
            v = file.createVariable("v", "i2", file.createDimension("t", None), fill_value=-99)
            if i == 1:
                v.scale_factor = 0.5
            v[:] = np.ma.array([1.5 if i == 1 else 1, 2, 3], mask=[0, i == 2, 0])
    small_slabs(2)
    with netcdf4.MFDataset(paths) as joined:
        v = joined.variables["v"]
        assert gs.negative(v).tolist() == (-v[:]).tolist()


class IrregularChunks:
    shape, dtype, __getitem__ = A.shape, A.dtype, A.__getitem__

    @property
    def chunks(self):
        raise NotImplementedError


def test_stores_of_unusual_forms(backend, tmp_path):
    narrow = Stored(A)
    narrow.shape = tuple(map(np.int32, A.shape))
    assert gs.max(narrow) == gs.max(Stored(A)) == gs.max(IrregularChunks()) == A.max()
    with pytest.importorskip("h5py").File(tmp_path / "a.h5", "w") as file:
        vectors = file.create_dataset("a", (60, 50), ("f4", 8))
        vectors[...] = A
        assert_same(gs.max(vectors, axis=(0, 1)), A.max(axis=(0, 1)))
        gs.negative(vectors, out=vectors)
        assert_same(vectors[...], -A)
    with pytest.importorskip("scipy.io").netcdf_file(tmp_path / "a.nc", "w") as file:
        file.createDimension("x", 8)
        file.createVariable("v", "f4", ("x",))[:] = A[0, 0]
    with pytest.importorskip("scipy.io").netcdf_file(tmp_path / "a.nc", mmap=False) as file:
        assert_same(gs.negative(file.variables["v"]), -A[0, 0])


@pytest.mark.filterwarnings("ignore:Consolidated metadata")
@pytest.mark.parametrize("kind", ["h5py", "zarr 2", "zarr 3"])
@pytest.mark.parametrize(
    "encoding",
    [
        {"_FillValue": -999},
        {"_FillValue": -9, "dtype": "i2"},
        {"missing_value": 1e20, "_FillValue": None},
        {},
    ],
)
def test_declared_fill_values_are_masked(backend, tmp_path, kind, encoding):
    xr, path = pytest.importorskip("xarray"), tmp_path / "file"
    dataset = xr.Dataset({"v": ("x", [10, np.nan, 20])})
    if kind == "h5py":
        pytest.importorskip("netCDF4")
        dataset.to_netcdf(path, encoding={"v": encoding})
        store = pytest.importorskip("h5py").File(path, "r+")["v"]
    else:
        dataset.to_zarr(path, encoding={"v": encoding}, zarr_format=int(kind[-1]))
        store = pytest.importorskip("zarr").open_array(path / "v", mode="r+")
    raw = store[...]
    assert gs.mean(store) == gs.fuse(lambda t: np.mean(t))(store) == 15
    assert_same(gs.fuse(lambda t: t[:])(store), raw)
    gs.add(store, 1, out=store)
    assert_same(store[...], np.array([11, raw[1], 21], raw.dtype))


def test_zarrs_own_fill_value_is_a_value(backend, tmp_path):
    for zarr_format in (2, 3):
        path = tmp_path / str(zarr_format)
        store = pytest.importorskip("zarr").create_array(
            path, data=np.array([0, 6]), zarr_format=zarr_format
        )
        assert gs.mean(store) == 3


@pytest.mark.parametrize(
    "call",
    [
        lambda x, out: gs.negative(x, out=out),
        lambda x, out: gs.cumsum(x, 0, out=out),
        lambda x, out: gs.fuse(lambda x, out: operator.setitem(out, ..., x * 2))(x, out),
    ],
)
def test_each_shard_of_a_zarr_array_is_written_once(backend, small_slabs, monkeypatch, call):
    zarr, writes = pytest.importorskip("zarr"), []
    out = zarr.create_array({}, shape=A.shape, dtype="f4", chunks=(1, 10, 8), shards=(30, 50, 8))
    write = zarr.Array.__setitem__
    monkeypatch.setattr(zarr.Array, "__setitem__", lambda *x: (writes.append(x[1]), write(*x)))
    small_slabs(400)
    for x in A, zarr.create_array({}, data=A, chunks=(1, 50, 8)):
        writes.clear()
        call(x, out)
        assert len(writes) <= 2
