"""The programs of tests/scripts, with `import gridstride as np` in place of NumPy."""

from pathlib import Path

import numpy as np
import pytest

import gridstride as gs

SCRIPTS = sorted((Path(__file__).parents[1] / "scripts").glob("*.py"))


def results_of(path, module):
    names = {}
    source = path.read_text().replace("import numpy as np", f"import {module} as np")
    exec(compile(source, path, "exec"), names)
    return names["results"]


@pytest.mark.parametrize("is_split", [False, True], ids=["whole", "split"])
@pytest.mark.parametrize("path", SCRIPTS, ids=lambda path: path.stem)
def test_a_program_gives_numpys_results(solvers, backend, path, is_split):
    gs.set_default_device(backend.four if is_split else backend.device)
    found = results_of(path, "gridstride")
    for got, want in zip(found, results_of(path, "numpy"), strict=True):
        assert isinstance(got, gs.Array)
        if np.asarray(want).dtype == bool:  # a check on random numbers, whose streams differ
            assert want and got
        np.testing.assert_allclose(got, want, 1e-7, 1e-9 * np.abs(want).max(), strict=True)
