"""Small work is NumPy's and large work is the engine's, by a rule that does not thrash."""

import functools

import numpy as np
import pytest
from mixed_kernels import MIXED
from small_kernels import KERNELS
from support.comparisons import assert_same
from support.marks import unchanged
from support.processes import in_child

import gridstride as gs

LARGE = 1 << 20


@pytest.fixture(autouse=True)
def default_settings(min_size):
    min_size(None)


def counts(function, *args, **keywords):
    """Returns how many operations of a fused call ran on the device, and how many in NumPy."""
    with gs.profile() as p:
        gs.fuse(function)(*args, **keywords)
    return sum(line.on_device for line in p.lines), sum(line.in_numpy for line in p.lines)


@pytest.mark.parametrize("xp", [np, gs])
def test_small_work_has_numpys_bits(backend, xp):
    x = np.random.default_rng(0).random((100, 100), "f4")

    def f(x, xp):
        return xp.sin(x) ** 1.7, xp.sum(x, axis=0), xp.cumsum(x), x @ x[0]

    for got, want in zip(gs.fuse(f)(x, xp), f(x, np), strict=True):
        assert_same(got, want)


def test_gridstrides_functions_stay_silent_when_numpy_runs_them(backend):
    assert gs.fuse(lambda x: gs.log(x))(np.zeros(50)).max() == -np.inf


def test_the_threshold_and_the_device_keyword(backend, min_size):
    def f(x):
        return (x + 1).sum()

    assert counts(f, np.ones(1000)) == (0, 2)
    assert counts(f, np.ones(LARGE)) == (2, 0)
    assert counts(f, np.ones(3), device=backend.device) == (2, 0)
    assert counts(f, np.ones(3), device="auto") == (0, 2)
    min_size(1000)
    assert counts(f, np.ones(999)) == (0, 2)
    assert counts(f, np.ones(1000)) == (2, 0)


def test_what_numpy_does_faster_on_the_cpu_is_numpys(backend):
    def f(a, v):
        for _ in range(6):
            v = a @ v
        return v

    on_device, in_numpy = counts(f, np.eye(1024), np.ones(1024))
    assert on_device >= 3 if backend.is_gpu else in_numpy == 6


def test_small_arrays_that_broadcast_to_a_large_one(backend):
    def f(x):
        return abs(x[:, None] - x).max() + np.subtract.outer(x, x).min()

    x = np.arange(1024.0)
    assert gs.fuse(f)(x) == 0 and counts(f, x) == (6, 0)


@pytest.mark.parametrize(
    "view",
    [
        lambda u: u[1:-1, ::-2],
        lambda u: u.T[None, 3:],
        lambda u: u.reshape(4, -1)[1:, 5:],
        lambda u: u.ravel()[7:],
        lambda u: u.imag[::2],
        lambda u: u.view("f8"),
        lambda u: np.broadcast_to(u[0], u.shape),
    ],
)
def test_views_that_numpy_has_made_see_the_engines_writes(backend, min_size, view):
    def f(u):
        v = view(u)
        u *= 2
        first = v + 1
        if v.flags.writeable:
            v += 1
        return first, u * 1

    min_size(10)
    a = np.arange(96).reshape(8, 12) * (1 + 2j)
    for got, want in zip(gs.fuse(f)(a.copy()), f(a.copy()), strict=True):
        assert_same(got, want)


def test_a_loop_over_elements_brings_its_array_home(backend):
    def f(x):
        y = x + 1
        for i in range(2000):
            y[i] = i
        return y * 2

    on_device, in_numpy = counts(f, np.ones(LARGE))
    assert on_device < 100 and on_device + in_numpy == 2002


@pytest.mark.gpu
def test_a_few_small_steps_do_not_move_a_large_array(backend):
    def f(u):
        for t in range(10):
            u[1:-1] = (u[2:] + u[:-2]) / 2
            u[0] = t
            u[-1] = u[-2]

    with gs.profile() as p:
        gs.fuse(f)(u := np.zeros(LARGE, "f4"))
    assert sum(line.bytes_uploaded + line.bytes_downloaded for line in p.lines) < 2.1 * u.nbytes


def test_a_fallback_on_a_few_elements_leaves_the_rest_where_it_is(backend):
    def f(u):
        fits = []
        for _ in range(4):
            u += 1
            fits.append(np.emath.sqrt(u[:8]))
        moved = sum(line.bytes_downloaded for line in p.lines)
        np.place(u[:3], [True] * 3, 7)
        np.trim_zeros(u[3:6])[:] = 8
        return fits, moved

    with gs.profile() as p:
        fits, moved = gs.fuse(f)(u := np.zeros(LARGE, "f4"))
    assert [round(fit[0] ** 2) for fit in fits] == [1, 2, 3, 4] and moved == 4 * 32 * backend.is_gpu
    assert u[:7].tolist() == [7, 7, 7, 8, 8, 8, 4]


@pytest.mark.gpu
def test_data_does_not_go_back_and_forth(backend):
    def f(u):
        for _ in range(12):
            u[1:] += u[:-1]
            u.flat[0] = 1

    gs.set_default_device(None)
    with gs.profile() as p:
        gs.fuse(f)(u := np.zeros(LARGE, "f4"))
    trips = sum(line.bytes_downloaded for line in p.lines) / u.nbytes
    assert 0.9 < trips < 2.1


@pytest.mark.simulated
def test_small_work_makes_no_cuda_call():
    code = """
        import simulator
        f = gs.fuse(lambda x: gs.sqrt(np.fft.fft(x).real ** 2).mean() + x[3])
        f(np.ones(1000)), f(np.ones(4))
        assert simulator.counter("calls") == 0
    """
    in_child(code, GRIDSTRIDE_MIN_SIZE="")


@pytest.mark.parametrize("name", KERNELS)
def test_the_benchmarks_loops_give_numpys_results(name):
    outcomes = []
    for wrap in gs.fuse, unchanged:
        function, *arguments = KERNELS[name](np.random.default_rng(0))
        gs.set_default_device("cpu")
        outcomes.append([wrap(function)(*arguments), *arguments])
        gs.set_default_device(None)
    np.testing.assert_equal(*outcomes)


@pytest.mark.parametrize("program", MIXED, ids=lambda program: program.__name__)
def test_the_benchmarks_mixed_programs_give_numpys_results(backend, min_size, program):
    min_size(2000)
    plain = functools.partial(program, unchanged)
    a, b = (np.random.default_rng(0).random((112, 112)) for _ in range(2))
    got, want = gs.fuse(plain)(a), plain(b)
    np.testing.assert_allclose([] if got is None else got, [] if want is None else want, 1e-9)
    np.testing.assert_allclose(a, b, 1e-9)
