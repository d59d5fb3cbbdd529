"""Means of files as people have them, beside each library's own read and xarray with Dask."""

import functools
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from files import CHUNK, FOLDER, FRAME, GIBS, measured
from harness import GIB, Row, check_close, installed

import gridstride as gs

NETCDF_FILES = 100
DAYS_IN_MONTH = 32
DASK = "xarray with Dask"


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


def percentile_row(x: Any, gibs: int, device: str) -> Row:
    seconds, mibs, got = measured(lambda: gs.percentile(x, 90, 0, device=device), 1)
    check_close("percentile", got, chunk().max(0))  # A quarter of each line has that value.
    return Row(f"percentile of chunked HDF5, {gibs} GiB, in {mibs} MiB", seconds)


def reading(x: Any) -> float:
    """Time the library's read, on an eighth of the array."""
    return 8 * measured(lambda: x[: len(x) // 8][:0], 1)[0]


def netcdf_with_dask(paths: list[Path]) -> float:
    """The best time of xarray with Dask over a few sizes of chunk, from a fifth of the files."""
    xarray = installed("xarray")

    def run(days: int) -> Any:
        joining = {"combine": "nested", "concat_dim": "time", "chunks": {"time": days}}
        with xarray.open_mfdataset(paths[::5], **joining) as data:
            return data.tas.mean("time").values

    return 5 * min(measured(functools.partial(run, days), 1)[0] for days in (16, 128))


def hdf5_with_dask(x: Any) -> float:
    """HDF5 decodes under one lock, so an eighth of the array tells the time."""
    lazy = installed("dask.array").from_array(x, chunks=(16, *FRAME))[: len(x) // 8]
    return 8 * measured(lambda: installed("xarray").DataArray(lazy).mean("dim_0").values, 2)[0]


def hdf5_rows(folder: Path, gibs: int, device: str) -> Iterator[Row]:
    h5py, path, shape = installed("h5py"), folder / "data.h5", (days_in(gibs), *FRAME)
    for title, options, target in (
        ("gzip", {"chunks": CHUNK, "compression": 1, "shuffle": True}, 15),
        ("chunked", {"chunks": CHUNK}, 6),
        ("contiguous", {}, 6),
    ):
        with h5py.File(path, "w") as file:
            x = file.create_dataset("x", shape, "f4", **options)
            for start in range(0, CHUNK[0] if options else len(x), CHUNK[0]):
                x[start : start + CHUNK[0]] = chunk()
            if options:
                repeat_first_chunk(x)
        with h5py.File(path) as file:
            row = mean_row(f"{title} HDF5, {gibs} GiB", file["x"], device)
            if title == "gzip":
                row.peers[DASK] = hdf5_with_dask(file["x"])
            read = reading(file["x"])
            yield row.against("h5py's read", read, target).against_best(3)
            if title == "chunked":
                yield percentile_row(file["x"], gibs, device).against("h5py's read", read)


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
    with_dask = netcdf_with_dask(paths)
    with gs.open_array(paths, "tas") as x:
        row = mean_row(f"packed netCDF-4 in {NETCDF_FILES} files, {gibs} GiB", x, device)
    row.peers[DASK] = with_dask
    yield row.against("netCDF4's read", read, 15).against_best(3)


def monthly_means(x: Any, months: Any) -> Any:
    return np.stack([x[months == month].mean(axis=0) for month in range(12)])


def anomalies(x: Any) -> Any:
    return x - x.mean(axis=0)


def analysis_rows(folder: Path, x: Any, plain: Row, device: str) -> Iterator[Row]:
    """Work on a Zarr array, with all the GPU's memory and with a tenth of the array's size."""
    xarray, months = installed("xarray"), np.arange(x.shape[0]) // DAYS_IN_MONTH % 12
    out = installed("zarr").create_array(folder / "out", shape=x.shape, dtype="f4", chunks=CHUNK)
    tas = xarray.DataArray(
        installed("dask.array").from_zarr(x, chunks=(DAYS_IN_MONTH, *FRAME)),
        {"month": ("time", months)},
        ("time", "y", "x"),
    )
    grouped = measured(lambda: tas.groupby("month").mean().values, 2)[0]
    written = measured(lambda: (tas - tas.mean("time")).data.store(out, lock=False), 1)[0]
    for limit in None, x.nbytes // 10:
        gs.set_memory_limit(limit)
        note = f", {x.nbytes // GIB} GiB" + ", under a limit" * bool(limit)
        call = functools.partial(gs.fuse(monthly_means), x, months, device=device)
        seconds, mibs, got = measured(call, 1)
        check_close("monthly means", got[5], chunk().mean(0), 1e-4)
        row = Row(f"monthly means{note}, in {mibs} MiB", seconds, {DASK: grouped})
        yield row.against("the plain mean", plain.seconds, 0.6).against_best(3)
        out[-CHUNK[0] :] = 0
        seconds, mibs, _ = measured(lambda: gs.fuse(anomalies)(x, out=out, device=device).ndim, 1)
        check_close("anomalies", out[-CHUNK[0] :] + chunk().mean(0), chunk(), 1e-5)
        row = Row(f"anomalies written to Zarr{note}, in {mibs} MiB", seconds, {DASK: written})
        yield row.against_best(3)
    gs.set_memory_limit(None)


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
    yield from analysis_rows(folder, x, plain, device)


def compressed(device: str = "cuda") -> Iterator[Row]:
    for gibs in GIBS:
        for rows in (hdf5_rows, zarr_rows, netcdf_rows):
            (folder := Path(FOLDER.name, rows.__name__)).mkdir()
            yield from rows(folder, gibs, device)
            shutil.rmtree(folder)


def cpu_compressed() -> Iterator[Row]:
    return compressed("cpu")
