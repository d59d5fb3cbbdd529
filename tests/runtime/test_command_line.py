"""`python -m gridstride`, and the message for a missing optional package."""

import numpy as np
import pytest
from support.data import values
from support.processes import in_child, run_python


def run(backend, *arguments):
    return run_python(
        "-W", "error", "-m", "gridstride", *map(str, arguments), GRIDSTRIDE_DEVICE=backend.device
    )


def test_it_describes_the_machine(backend):
    done = run(backend)
    assert done.returncode == 0
    assert f"default: {backend.device}" in done.stdout


@pytest.mark.parametrize("dtype", ["u1", ">i2", "f2", "c8", "?"])
def test_the_demo_takes_a_file(backend, tmp_path, dtype):
    np.save(
        tmp_path / "a.npy",
        np.asfortranarray(values((5, 40, 30), np.dtype(dtype).newbyteorder("="))).astype(dtype),
    )
    done = run(backend, "demo", tmp_path / "a.npy")
    assert (done.returncode, done.stdout.count("matches NumPy")) == (0, 5), (
        done.stdout + done.stderr
    )


def test_the_demo_refuses_other_files(backend, tmp_path):
    (tmp_path / "text.npy").write_text("1,2,3,4,5,6")
    np.save(tmp_path / "words.npy", ["a"])
    for name, words in [
        ("text.npy", "not a .npy"),
        ("none.npy", "No such file"),
        ("words.npy", "<U1"),
    ]:
        done = run(backend, "demo", tmp_path / name)
        assert (done.returncode, words in done.stderr, "Traceback" in done.stderr) == (
            1,
            True,
            False,
        )


def test_the_sweep(backend, tmp_path):
    if backend.is_simulated:
        pytest.skip("the simulator gives no timings")
    done = run(backend, "sweep", "--max-power", 4, "--plot", tmp_path / "sweep.png")
    assert (done.returncode, done.stdout.count("LaunchError")) == (0, 6), done.stderr
    assert (tmp_path / "sweep.png").read_bytes().startswith(b"\x89PNG")


def test_a_missing_extra_names_its_install_command():
    code = """
        import sys
        sys.modules["tqdm"] = None
        error = raises(ImportError, gs.sum, [1], device="cpu", progress=True)
        assert "pip install tqdm" in str(error)
    """
    in_child(code)
