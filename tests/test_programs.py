"""Random programs give NumPy's results: on Arrays, whole and split, and fused."""

import functools

import numpy as np
import pytest
from programs import generate
from support import quietly

import gridstride as gs


@pytest.mark.parametrize("fused", [False, True], ids=["plain", "fused"])
def test_random_programs(backend, place, fused, request):
    if not fused and place is np.asarray:
        pytest.skip("operators on ndarrays are NumPy's own")
    for seed in range(request.config.getoption("examples") * (1 if backend.is_simulated else 4)):
        source, inputs = generate(seed, 20, writes=not fused)
        names = {}
        exec(source, names)
        with quietly():
            wanted = names["program"](np, *(a.copy("K") for a in inputs))
        program = functools.partial(names["program"], (gs, np)[seed % 2])
        results = (gs.fuse(program) if fused else program)(*map(place, inputs))
        for i, (got, want) in enumerate(zip(results, wanted, strict=True)):
            message = f"v{i} of seed {seed}:\n{source}"
            np.testing.assert_array_equal(np.asarray(got), want, message, strict=True)
