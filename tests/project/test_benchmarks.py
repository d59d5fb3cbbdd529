"""The benchmark of every function leaves none out, and its calls are right."""

import every_function
import numpy as np
import pytest
from calls import CALLS
from support.comparisons import quietly

import gridstride as gs

FUNCTIONS = gs._array.protocols.FUNCTIONS


def test_every_function_is_timed():
    names = {title.split()[0] for title in CALLS}
    timed = {FUNCTIONS[name] for name in FUNCTIONS if {name, name.rpartition(".")[2]} & names}
    left_out = {name for name in FUNCTIONS if "." not in name and FUNCTIONS[name] not in timed}
    assert left_out == {"from_dlpack", *gs._numpy.arrays.files.__all__}


@pytest.mark.skipif(not hasattr(np, "matvec"), reason="needs NumPy 2.2")
def test_the_calls_give_numpys_results(backend):
    if backend.is_simulated:
        pytest.skip("the functions' own tests cover the simulator")
    with quietly():
        for title in CALLS:
            every_function.check(title)
