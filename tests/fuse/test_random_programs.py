"""Random programs give NumPy's results, and leave in their arguments what NumPy leaves."""

import contextlib
import functools
import itertools
import math
import random

import numpy as np
import pytest
from support.comparisons import quietly
from support.marks import plain_and_fused, unchanged
from support.programs import (
    MaskedWriter,
    RoughWriter,
    Writer,
    arguments,
    in_memory,
    plain,
    random_program,
)

import gridstride as gs


def outcome(program, recipe, bases):
    """Runs a program, and returns its results and all that it left in its arguments."""
    given = arguments(recipe, bases)
    results = []
    with quietly(), contextlib.suppress(StopIteration):
        results = program(*given)
    return list(map(in_memory, [*results, *bases, *given[3].values()]))


def assert_equal(got, want, message):
    np.testing.assert_array_equal(np.asarray(got), want, message, strict=True)


def check(seed, place, fuse, xp, kind=Writer, hold=plain, compare=assert_equal):
    source, writer = random_program(seed, 20, kind, hold)
    recipe = writer.recipe

    def run(fuse, xp, bases):
        names = writer.globals_for(bases)
        exec(source, names)
        return outcome(fuse(functools.partial(names["program"], xp)), recipe, bases)

    wanted = run(unchanged, np, hold(writer.bases))
    results = run(fuse, xp, list(map(place, hold(writer.bases))))
    for i, (got, want) in enumerate(zip(results, wanted, strict=True)):
        compare(got, want, f"value {i} of seed {seed}, with v1 = {recipe}:\n{source}")


def seeds(backend, request):
    return range(request.config.getoption("examples") * (1 if backend.is_simulated else 4))


@plain_and_fused
def test_random_programs_on_one_device(backend, fuse, request):
    for seed in seeds(backend, request):
        check(seed, gs.asarray, fuse, (gs, np)[seed % 2])


@pytest.mark.parametrize("devices", [1, 4])
def test_random_programs_on_host_arrays(backend, devices, request):
    def fuse(f):
        return functools.partial(gs.fuse(f), device=backend.four[:devices])

    for seed in seeds(backend, request):
        check(seed, unchanged, fuse, (gs, np)[seed % 2])


@pytest.mark.parametrize("threshold", [0, 5, 20, 40, None])
def test_random_programs_with_fallbacks_second_names_and_exceptions(
    backend, min_size, threshold, request
):
    min_size(threshold)
    for seed in seeds(backend, request)[::2]:
        check(seed + 1000 * (threshold or 0), unchanged, gs.fuse, np, RoughWriter)


@plain_and_fused
def test_random_programs_on_arrays_that_are_split_differently(backend, fuse, request, monkeypatch):
    def split(a):
        return gs.scatter(a, backend.four[: rng.randint(2, 4)], axis=rng.randrange(a.ndim))

    refused = []
    for seed in seeds(backend, request):
        rng = random.Random(seed)
        monkeypatch.setattr(gs._algorithms.indexing, "SMALL_BYTES", rng.choice([0, 1 << 20]))
        try:
            check(seed, split, fuse, (gs, np)[seed % 2])
        except ValueError as error:  # A write to a reshape that crosses shards is refused.
            assert "copied between shards" in str(error), seed
            refused.append(seed)
    assert len(refused) <= math.ceil(len(seeds(backend, request)) / 3)


def assert_masked_equal(got, want, message):
    np.testing.assert_array_equal(*map(np.ma.getmaskarray, (got, want)), message, strict=True)
    assert (got is np.ma.masked) == (want is np.ma.masked), message
    assert_equal(np.ma.filled(got, 0), np.ma.filled(want, 0), message)


@pytest.mark.parametrize("threshold", [0, 20])
def test_random_programs_on_masked_arrays(backend, min_size, threshold, request):
    min_size(threshold)
    for seed in seeds(backend, request):
        check(seed, unchanged, gs.fuse, np, MaskedWriter, compare=assert_masked_equal)


@pytest.mark.parametrize("library", ["h5py", "zarr", "netCDF4"])
def test_random_programs_on_stores(backend, small_slabs, library, request, tmp_path):
    module, numbers = pytest.importorskip(library), itertools.count()
    if library != "zarr":
        file = (module.File if library == "h5py" else module.Dataset)(tmp_path / "file", "w")
        request.addfinalizer(file.close)

    @functools.cache
    def store_like(shape, dtype):
        name = f"v{next(numbers)}"
        if library == "zarr":
            return module.create_array({}, shape=shape, dtype=dtype, compressors=None)
        if library == "h5py":
            return file.create_dataset(name, shape, dtype)
        axes = [file.createDimension(f"{name}_{i}", n) for i, n in enumerate(shape)]
        variable = file.createVariable(name, dtype, axes)
        variable.set_auto_mask(False)
        return variable

    def hold(bases):
        first, *rest = plain(bases)
        store = store_like(first.shape, first.dtype if first.dtype != bool else np.dtype("i1"))
        store[...] = first
        return [store, *rest]

    small_slabs(12)
    for seed in seeds(backend, request)[:: 8 if library == "zarr" else 2]:
        check(seed, unchanged, gs.fuse, np, hold=hold)
