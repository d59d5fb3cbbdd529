"""gs.profile(), and GRIDSTRIDE_FUSE=off and check."""

import inspect

import numpy as np
import pytest
from support.comparisons import assert_same
from support.processes import in_child
from support.programs import RoughWriter, arguments, plain, random_program

import gridstride as gs


def smooth(x):
    y = x * 2 + 1
    ranked = np.partition(y, 3)
    first = ranked[:3] * 2
    with np.errstate(all="raise"):
        z = x / 2
    return first, z + 1 < 3


def test_a_profile_tells_what_each_line_did(backend, min_size):
    min_size(100)
    x = np.ones(1000)
    with gs.profile() as p:
        gs.fuse(smooth)(x)
    gs.fuse(smooth)(x)
    start = inspect.getsourcelines(smooth)[1]
    lines = {line.line - start: line for line in p.lines}
    assert {line.file for line in p.lines} == {__file__}
    assert [(lines[i].on_device, lines[i].in_numpy) for i in (1, 2, 3, 5, 6)] == [
        (2, 0), (0, 1), (0, 1), (0, 1), (2, 0),
    ]  # fmt: skip
    assert [lines[i].reason for i in (1, 2)] == ["", "gridstride leaves partition to NumPy"]
    assert "small" in lines[3].reason and "errstate" in lines[5].reason
    assert all(line.seconds > 0 for line in p.lines)
    moved = x.nbytes * backend.is_gpu
    assert (lines[2].bytes_uploaded, lines[2].bytes_downloaded) == (moved, moved)
    assert "ranked = np.partition(y, 3)" in str(p)
    assert "z + 1 &lt; 3" in p._repr_html_()


def test_a_profile_counts_work_on_arrays_and_may_be_nested(backend):
    f = gs.fuse(lambda x: np.sqrt(x + 1).sum())
    with gs.profile() as outer:
        f(gs.ones(3))
        with gs.profile() as inner:
            f(gs.ones(3))
    assert [sum(line.on_device for line in p.lines) for p in (inner, outer)] == [3, 6]


@pytest.fixture
def fuse_mode(monkeypatch):
    return lambda mode: monkeypatch.setattr(gs._runtime.settings, "_fuse_mode", mode)


def test_off_runs_the_function_as_it_is(backend, fuse_mode):
    fuse_mode("off")
    f = gs.fuse(lambda x: (type(x), x + 1))
    kind, out = f(np.ones(3), out=(None, np.zeros(3)), device=backend.device)
    assert kind is np.ndarray and out.tolist() == [2] * 3
    assert f(np.ones(3))[0] is np.ndarray


def test_check_runs_the_function_once_and_accepts_rounding(backend, fuse_mode):
    fuse_mode("check")
    calls, x = [], np.random.default_rng(0).standard_normal(10_000, "f4")

    def f(x):
        calls.append(1)
        y = np.empty_like(x)
        y[:] = np.sin(x) - np.sin(x).mean()
        np.asarray(x)[0] = 1
        return y.sum(), np.sort(x)

    for got, want in zip(gs.fuse(f)(x.copy()), f(x.copy()), strict=True):
        assert_same(got, want)
    assert len(calls) == 2


def test_check_finds_nothing_in_random_programs(backend, fuse_mode):
    fuse_mode("check")
    for seed in range(4 if backend.is_simulated else 20):
        source, writer = random_program(seed, 10, RoughWriter)
        results = []
        for wrap in gs.fuse, lambda f: f:
            names = writer.globals_for(bases := plain(writer.bases))
            exec(source.replace("raise StopIteration", "pass"), names)
            with np.errstate(all="ignore"):
                results.append(wrap(names["program"])(np, *arguments(writer.recipe, bases)))
        np.testing.assert_equal(*results)


def test_check_names_the_first_line_that_differs(backend, fuse_mode):
    fuse_mode("check")

    def f(x):
        y = x + 0
        return y.sum(axis=0)  # NumPy's sum stops growing at 2048.

    line = inspect.getsourcelines(f)[1] + 2
    with pytest.raises(AssertionError, match=rf"test_diagnosis.py:{line}: .*4096.*2048"):
        gs.fuse(f)(np.ones((4096, 2), "f2"))


def test_check_finds_a_write_under_a_hidden_name(backend, fuse_mode):
    fuse_mode("check")
    u = np.zeros(100)
    hidden = iter([u[3:]])

    def f(x):
        y = x + 1
        next(hidden)[0] = 5
        return y + x

    line = inspect.getsourcelines(f)[1] + 3
    with pytest.raises(AssertionError, match=rf"test_diagnosis.py:{line}: .*cannot see"):
        gs.fuse(f)(u)


def test_the_environment_variables():
    code = "assert gs.fuse(type)(np.ones(5)) is np.ndarray"
    in_child(code, GRIDSTRIDE_FUSE="off")
    in_child(code, GRIDSTRIDE_MIN_SIZE="6")
    for name in "GRIDSTRIDE_FUSE", "GRIDSTRIDE_MIN_SIZE":
        with pytest.raises(AssertionError, match=f"ValueError: {name}"):
            in_child("pass", **{name: "-1"})
