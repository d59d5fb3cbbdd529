"""Chunks of HDF5 and Zarr arrays that gridstride decodes itself, beside the libraries' reads."""

import os
import re
import tracemalloc
import zlib

import numpy as np
import pytest
from support.comparisons import assert_same
from support.data import values
from support.stores import Stored

import gridstride as gs
from gridstride._inputs.files import chunks, hdf5
from gridstride._inputs.sources import source_of

h5py = pytest.importorskip("h5py")

A, CHUNK = np.round(values((13, 30, 21), "f4"), 1), (4, 16, 8)
BOXES = [np.s_[:, :, :], np.s_[3:9, 15:17, 7:], np.s_[1::5, ::3, 2:20:9], np.s_[12:, 29:, 20:]]


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    monkeypatch.setattr(hdf5, "MIN_ENCODED_BYTES", 0)
    monkeypatch.setattr(hdf5, "MIN_PLAIN_BYTES", 0)
    monkeypatch.setattr(hdf5, "INDEX_COST", 0)
    monkeypatch.setattr(chunks, "RUN_BYTES", 1000)


@pytest.fixture
def file(tmp_path):
    with h5py.File(tmp_path / "data.h5", "w") as opened:
        yield opened


@pytest.fixture
def zarr():
    return pytest.importorskip("zarr")


def as_written_and_reopened(x):
    """A dataset whose file is read-only is read in another way."""
    path, name = x.file.filename, x.name
    yield x
    x.file.close()
    with h5py.File(path) as file:
        yield file[name]


def check_reads(x, is_ours=True):
    source = source_of(x)
    assert (source.reader is not None) == is_ours
    for box in BOXES:
        assert_same(source.read(box).astype(source.dtype), x[box].astype(source.dtype))


@pytest.mark.parametrize("dtype", ["f4", ">f8", "i2", "c8", "?"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"chunks": CHUNK},
        {"chunks": CHUNK, "compression": "gzip"},
        {"chunks": CHUNK, "compression": "gzip", "shuffle": True},
        {"chunks": CHUNK, "compression": "gzip", "shuffle": True, "fletcher32": True},
    ],
    ids=",".join,
)
def test_hdf5_before_and_after_it_is_flushed(file, dtype, options):
    if "fletcher32" in options:
        pytest.importorskip("numcodecs")
    x = file.create_dataset("x", data=A.astype(dtype), **options)
    check_reads(x)
    x[5, 3:20] = 1
    for each in as_written_and_reopened(x):
        check_reads(each)


@pytest.mark.parametrize("name", ["Zstd", "LZ4", "Blosc"])
def test_hdf5_plugins(file, name):
    pytest.importorskip("numcodecs")
    plugins = pytest.importorskip("hdf5plugin")
    plugins.register(force=True)  # in place of netCDF4's, which are for its own copy of HDF5
    options = getattr(plugins, name)()
    noise = np.random.default_rng(0).integers(0, 256, A.shape, "u1")  # which does not shrink
    for number, data in enumerate([A, noise]):
        check_reads(file.create_dataset(str(number), data=data, chunks=CHUNK, **options))


@pytest.mark.parametrize("options", [{}, {"chunks": CHUNK}, {"chunks": CHUNK, "compression": 1}])
def test_what_was_never_written_has_the_fill_value(file, options):
    x = file.create_dataset("x", A.shape, "f4", fillvalue=7, **options)
    check_reads(x)
    x[4:6, :3] = 1
    for each in as_written_and_reopened(x):
        check_reads(each)


def test_a_large_contiguous_dataset_of_which_only_the_start_is_written(backend, file):
    x = file.create_dataset("x", (300, 400), "f4")
    x[0] = 1
    assert gs.sum(x) == 400


@pytest.mark.parametrize("options", [{"compression": "lzf"}, {"scaleoffset": 1}])
def test_other_filters_are_the_librarys(file, options):
    check_reads(file.create_dataset("x", data=A, chunks=CHUNK, **options), is_ours=False)


@pytest.mark.parametrize(
    "options", [{"userblock_size": 512}, {"driver": "core", "backing_store": False}]
)
def test_other_kinds_of_file(tmp_path, options):
    with h5py.File(tmp_path / "data.h5", "w", **options) as file:
        check_reads(file.create_dataset("plain", data=A, chunks=CHUNK), is_ours=False)
        check_reads(file.create_dataset("gzip", data=A, chunks=CHUNK, compression=1))


def test_a_chunk_that_skipped_a_filter(file):
    x = file.create_dataset("x", data=A, chunks=CHUNK, compression=1)
    x.id.write_direct_chunk((4, 0, 8), np.ones(CHUNK, "f4").tobytes(), filter_mask=1)
    path = file.filename
    file.close()  # Until then HDF5 itself goes by the chunk's old mask.
    with h5py.File(path) as reopened:
        check_reads(reopened["x"])
        assert reopened["x"][4, 0, 8] == 1


@pytest.mark.parametrize(
    "data",
    [
        b"nonsense",
        zlib.compress(bytes(2048))[:-6],
        zlib.compress(bytes(100)),
        zlib.compress(bytes(10**7)),
    ],
    ids=["damaged", "cut short", "too small", "too large"],
)
def test_a_bad_hdf5_chunk_is_named(backend, file, data):
    file.create_dataset("x", data=A, chunks=CHUNK, compression=1)
    file["x"].id.write_direct_chunk((4, 16, 8), data)
    for x in as_written_and_reopened(file["x"]):
        with pytest.raises(OSError, match=r"chunk at \(4, 16, 8\) of /x in .*data\.h5"):
            gs.sum(x)


def test_a_wrong_checksum(backend, file):
    pytest.importorskip("numcodecs")
    x = file.create_dataset("x", data=A, chunks=CHUNK, fletcher32=True)
    x.id.write_direct_chunk((0, 0, 0), b"\x01" + x.id.read_direct_chunk((0, 0, 0))[1][1:])
    with pytest.raises(OSError, match=r"chunk at \(0, 0, 0\).*checksum"):
        gs.sum(x)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("codec", [None, "zlib", "gzip", "zstd", "lz4", "blosc", "bz2"])
def test_zarr_2(zarr, tmp_path, codec, order):
    options = {"compressors": codec and {"id": codec}, "order": order, "fill_value": 7}
    x = zarr.create_array(
        tmp_path, shape=A.shape, dtype=">f4", chunks=CHUNK, zarr_format=2, **options
    )
    x[:7] = A[:7]
    check_reads(x, is_ours=codec != "bz2")


@pytest.mark.parametrize("shards", [None, (8, 32, 16)])
@pytest.mark.parametrize("names", [[], ["Zstd"], ["Gzip", "Crc32c"], ["Blosc"]], ids=",".join)
@pytest.mark.parametrize("order", [None, (2, 0, 1)])
def test_zarr_3(zarr, tmp_path, shards, names, order):
    x = zarr.create_array(
        tmp_path,
        shape=A.shape,
        dtype="f4",
        chunks=CHUNK,
        shards=shards,
        fill_value=7,
        filters=[zarr.codecs.TransposeCodec(order=order)] if order else [],
        compressors=[getattr(zarr.codecs, f"{name}Codec")() for name in names],
    )
    x[:3], x[9:, :5] = A[:3], A[9:, :5]
    check_reads(x)


@pytest.mark.parametrize("shards", [None, (8, 32, 16)])
def test_threads_write_parts_of_zarr_files(zarr, tmp_path, shards):
    x = zarr.create_array(tmp_path, data=A, chunks=CHUNK, shards=shards)
    want = A.copy()
    for number, box in enumerate(BOXES):
        want[box] = A[box] + number
        source_of(x).write(box, want[box])
        assert_same(x[...], want)


@pytest.mark.parametrize("codec", [None, "zlib", "zstd", "lz4", "blosc"])
@pytest.mark.parametrize("fault", ["cut short", "too small", "too large"])
def test_a_bad_zarr_chunk_is_named(backend, zarr, tmp_path, codec, fault):
    options = {"compressors": codec and {"id": codec}, "zarr_format": 2}
    x, path = zarr.create_array(tmp_path, data=A, chunks=CHUNK, **options), tmp_path / "1.0.2"
    if fault == "cut short":
        os.truncate(path, path.stat().st_size // 2)
    else:
        data = np.ones(100 if fault == "too small" else 10**6, "f4")
        path.write_bytes(x.compressors[0].encode(data) if codec else data)
    with pytest.raises(OSError, match=re.escape(f"the chunk {path}")):
        gs.sum(x)


def test_a_truncated_shard_is_named(backend, zarr, tmp_path):
    x = zarr.create_array(tmp_path, data=A, chunks=CHUNK, shards=(8, 32, 16))
    os.truncate(tmp_path / "c/1/0/0", 200)
    with pytest.raises(OSError, match=r"shard .*c/1/0/0"):
        gs.sum(x)


MONTHS = np.arange(240) // 10 % 12
ONE_PASS = {
    "cumsum": lambda x: gs.cumsum(x, 0),
    "weights over time": lambda x: gs.matmul(np.ones((16, 240), "f4"), x),
    "integer weights": lambda x: gs.tensordot(np.ones((16, 240), int), x, 1),
    "patterns": lambda x: gs.matmul(x, np.ones((8192, 16), "i2")),
    "monthly means": gs.fuse(lambda x: np.stack([x[m == MONTHS].mean(axis=0) for m in range(12)])),
}


@pytest.mark.parametrize("name", ONE_PASS)
def test_each_chunk_is_read_once(backend, name):
    a = values((240, 8192), "f4").astype("i4" if "integer" in name else "f4")
    x = Stored(a, (5, 4096))
    np.testing.assert_allclose(ONE_PASS[name](x), ONE_PASS[name](a), 1e-4, 1e-3)
    assert (x.reads == 1).all()


def test_a_scan_of_a_formula_reads_each_chunk_once(backend):
    a = values((960, 8192), "f4")
    x = Stored(a, (5, 4096))
    got = gs.fuse(lambda x: np.cumsum(x[...] * 2, 0))(x)
    np.testing.assert_allclose(got, np.cumsum(a * 2.0, 0, float), 1e-4, 1e-3)
    assert (x.reads == 1).all()


def test_a_join_into_a_store_is_not_held_whole(backend, small_slabs, file):
    small_slabs(1 << 14)
    x = file.create_dataset("x", data=np.ones((256, 4096), "f4"), chunks=(4, 4096))
    out = file.create_dataset("out", (512, 4096), "f4", chunks=(4, 4096))
    tracemalloc.start()
    gs.concatenate([x, x], out=out)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.nbytes / 2 and out[...].min() == 1
