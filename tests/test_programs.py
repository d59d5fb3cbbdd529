"""Random programs give NumPy's results, and leave in their arguments what NumPy leaves."""

import functools

import numpy as np
import pytest
from programs import arguments, generate
from support import quietly

import gridstride as gs


def outcome(program, recipe, bases):
    given = arguments(recipe, bases)
    with quietly():
        results = program(*given)
    return [*results, *bases, *given[3].values()]


def check(seed, place, fuse, reshapes=True):
    source, recipe, bases = generate(seed, 20, reshapes)
    names = {}
    exec(source, names)
    wanted = outcome(functools.partial(names["program"], np), recipe, [a.copy("K") for a in bases])
    program = fuse(functools.partial(names["program"], (gs, np)[seed % 2]))
    results = outcome(program, recipe, [place(a.copy("K")) for a in bases])
    for i, (got, want) in enumerate(zip(results, wanted, strict=True)):
        message = f"value {i} of seed {seed}, with v1 = {recipe}:\n{source}"
        np.testing.assert_array_equal(np.asarray(got), want, message, strict=True)


def seeds(backend, request):
    return range(request.config.getoption("examples") * (1 if backend.is_simulated else 4))


@pytest.mark.parametrize("fuse", [lambda f: f, gs.fuse], ids=["plain", "fused"])
def test_random_programs(backend, place, fuse, request):
    if fuse is not gs.fuse and place is np.asarray:
        pytest.skip("operators on ndarrays are NumPy's own")
    for seed in seeds(backend, request):  # a split Array's reshape is not always a view
        check(seed, place, fuse, reshapes=place in (np.asarray, gs.asarray))


def test_random_programs_on_host_arrays_and_several_devices(backend, request):
    for seed in seeds(backend, request):
        check(seed, np.asarray, lambda f: functools.partial(gs.fuse(f), device=backend.four))
