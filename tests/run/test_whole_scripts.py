"""The programs of benchmarks/scripts print and save what they do under plain Python."""

import numpy as np
import pytest
import whole_scripts
from support.scripts import RUN

SCRIPTS = whole_scripts.LARGE | whole_scripts.OTHERS | whole_scripts.NO_ARRAYS


def saved_in(folder):
    arrays = {path.name: np.load(path) for path in folder.glob("*.npy")}
    return arrays, sorted(path.name for path in folder.iterdir())


@pytest.mark.parametrize("name", SCRIPTS)
def test_a_script(folder, name):
    pytest.importorskip("sklearn")  # which comes with the other libraries that they use
    command = [str(whole_scripts.FOLDER / "scripts" / f"{name}.py"), *SCRIPTS[name][1].split()]
    want, (arrays, names) = folder.python(*command), saved_in(folder.path)
    for path in folder.path.iterdir():
        path.unlink()
    got = folder.python(*RUN, *command, GRIDSTRIDE_MIN_SIZE="1000")
    assert got.returncode == want.returncode == 0, got.stderr
    whole_scripts.check_same_output(name, got.stdout, want.stdout)
    assert saved_in(folder.path)[1] == names
    for file, array in saved_in(folder.path)[0].items():
        np.testing.assert_allclose(array, arrays[file], 1e-9, 1e-12, strict=True)
