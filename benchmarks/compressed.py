"""Means of files as people have them, beside each library's own read and xarray with Dask."""

import functools
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from files import CHUNK, FOLDER, FRAME, GIBS, measured
from harness import GIB, Row, check_close, installed

import gridstride as gs

NETCDF_FILES = 100
DAYS_IN_MONTH = 32


@functools.cache
def chunk() -> Any:
    """A smooth field with noise in its last digits, as measurements have. Each chunk is this."""
    field = 280 + 20 * np.sin(np.linspace(0, 9, FRAME[1])) * np.ones((FRAME[0], 1))
    return (field + np.random.default_rng(0).normal(0, 1, CHUNK)).round(2).astype("f4")


def days_in(gibs: int) -> int:
    return gibs * GIB // chunk()[0].nbytes


def repeat_first_chunk(x: Any) -> None:
    """Fill an h5py dataset, without compressing the same chunk again and again."""
    skipped, data = x.id.read_direct_chunk((0, 0, 0))
    for start in range(CHUNK[0], len(x), CHUNK[0]):
        x.id.write_direct_chunk((start, 0, 0), data, skipped)


def mean_row(title: str, x: Any, device: str) -> Row:
    seconds, mibs, got = measured(lambda: gs.mean(x, 0, device=device), 2)
    check_close(title, np.asarray(got), chunk().mean(0), 1e-4)
    return Row(f"mean of {title}, in {mibs} MiB", seconds)


def reading(x: Any) -> float:
    """Time the library's read, on an eighth of the array."""
    return 8 * measured(lambda: x[: len(x) // 8][:0], 1)[0]


def with_dask(call: Callable[[Any], Any], paths: list[Path], **options: Any) -> float:
    """The best time of xarray with Dask's threads, over a few sizes of chunk."""
    xarray = installed("xarray")

    def run(days: int) -> Any:
        joining = {"combine": "nested", "concat_dim": "time", "chunks": {"time": days}}
        with xarray.open_mfdataset(paths, **joining, **options) as data:
            return call(data.tas)

    return min(measured(functools.partial(run, days), 1)[0] for days in (16, 128))


def hdf5_rows(folder: Path, gibs: int, device: str) -> Iterator[Row]:
    shape = (days_in(gibs), *FRAME)
    with installed("h5py").File(folder / "all.h5", "w") as file:
        for title, options, target in (
            ("gzip", {"chunks": CHUNK, "compression": 1, "shuffle": True}, 15),
            ("chunked", {"chunks": CHUNK}, 6),
            ("contiguous", {}, 6),
        ):
            x = file.create_dataset(title, shape, "f4", **options)
            for start in range(0, CHUNK[0] if options else len(x), CHUNK[0]):
                x[start : start + CHUNK[0]] = chunk()
            if options:
                repeat_first_chunk(x)
            row = mean_row(f"{title} HDF5, {gibs} GiB", x, device)
            yield row.against("h5py's read", reading(x), target)


def netcdf_rows(folder: Path, gibs: int, device: str) -> Iterator[Row]:
    netcdf, days = installed("netCDF4"), days_in(gibs) // NETCDF_FILES // CHUNK[0] * CHUNK[0]
    paths = [folder / f"{number}.nc" for number in range(NETCDF_FILES)]
    with netcdf.Dataset(paths[0], "w") as file:
        dims = list(map(file.createDimension, ("time", "y", "x"), (days, *FRAME)))
        x = file.createVariable("tas", "i2", dims, "zlib", 1, chunksizes=CHUNK, fill_value=-32768)
        x.scale_factor, x.add_offset = np.float32(0.01), np.float32(280)
        x[:] = np.tile(chunk(), (days // CHUNK[0], 1, 1))
    for path in paths[1:]:
        shutil.copy(paths[0], path)
    with netcdf.Dataset(paths[0]) as file:
        read = NETCDF_FILES * measured(lambda: file["tas"][...][:0], 1)[0]
    with gs.open_array(paths, "tas") as x:
        row = mean_row(f"packed netCDF-4 in {NETCDF_FILES} files, {gibs} GiB", x, device)
    row.peers["xarray with Dask"] = with_dask(lambda tas: tas.mean("time").values, paths)
    yield row.against("netCDF4's read", read, 15).against_best(3)


def monthly_means(x: Any, months: Any) -> Any:
    return np.stack([x[months == month].mean(axis=0) for month in range(12)])


def zarr_rows(folder: Path, gibs: int, device: str) -> Iterator[Row]:
    zarr, tensorstore, shape = installed("zarr"), installed("tensorstore"), (days_in(gibs), *FRAME)
    for title, days in (("sharded", 16 * CHUNK[0]), ("plain", CHUNK[0])):
        path, shards = folder / title, (days, *FRAME) if title == "sharded" else None
        x = zarr.create_array(path, shape=shape, dtype="f4", chunks=CHUNK, shards=shards)
        x[:days] = np.tile(chunk(), (days // CHUNK[0], 1, 1))
        for number in range(1, shape[0] // days):
            shutil.copytree(path / "c/0", path / f"c/{number}")
        theirs = tensorstore.open({"driver": "zarr3", "kvstore": path.as_uri()}).result()
        read = measured(lambda theirs=theirs: theirs.read().result()[:0], 2)[0]
        plain = mean_row(f"{title} zstd Zarr, {gibs} GiB", x, device)
        yield plain.against("TensorStore's read", read, 0.8)
    months = np.arange(shape[0]) // DAYS_IN_MONTH % 12
    seconds, mibs, got = measured(lambda: gs.fuse(monthly_means)(x, months, device=device), 1)
    check_close("monthly means", got[5], chunk().mean(0), 1e-4)
    row = Row(f"monthly means of that, in {mibs} MiB", seconds)
    yield row.against("the plain mean", plain.seconds, 0.6)


def compressed(device: str = "cuda") -> Iterator[Row]:
    for gibs in GIBS:
        for rows in (hdf5_rows, zarr_rows, netcdf_rows):
            (folder := Path(FOLDER.name, rows.__name__)).mkdir()
            yield from rows(folder, gibs, device)
            shutil.rmtree(folder)


def cpu_compressed() -> Iterator[Row]:
    return compressed("cpu")
