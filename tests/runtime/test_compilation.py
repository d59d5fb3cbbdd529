"""Compiled programs, and the interpreter that runs them until they are ready.

The simulator cannot run PTX, but it shows what is compiled, and when.
"""

import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import simulator
from support.comparisons import assert_same
from support.data import values
from support.formulas import random_formula
from support.processes import in_child, run_python

import gridstride as gs

# This code starts the children below. `chain` is a program of adjustable length.
CHAIN = """
import os, signal, threading, time
@gs.fuse
def chain(x, scale=1.5, length=6):
    for _ in range(length):
        x = x * scale + x
    return x
x = gs.asarray(np.ones(1000, "f4"))
compilations = lambda: simulator.counter("compilations")
"""


def test_an_unknown_mode_is_refused():
    with pytest.raises(ValueError, match='"background", "wait" or "off"'):
        gs.set_compilation("on")
    done = run_python("-c", "import gridstride", GRIDSTRIDE_COMPILATION="on")
    assert "ValueError: GRIDSTRIDE_COMPILATION" in done.stderr


def bits(x):
    """Returns the bytes of an array, with every NaN made the same.

    Given two NaNs, float64 arithmetic passes on the one in a certain register, and the driver may
    swap the operands of a sum or a product.
    """
    x = np.array(x, order="C", ndmin=1)
    parts = x.view(x.real.dtype)
    if parts.dtype.kind == "f":
        parts[np.isnan(parts)] = np.nan
    return x.tobytes()


@pytest.mark.gpu
@pytest.mark.real_gpu
@pytest.mark.parametrize("batch", range(4))
def test_no_bit_depends_on_the_tier(backend, place, mode, batch, request):
    examples, compiled = request.config.getoption("examples"), 0
    for seed in range(batch * examples, (batch + 1) * examples):
        formula, operands, options = random_formula(seed, backend.many, place)
        mode("off")
        interpreted = formula(*operands, **options)
        mode("wait")
        for got, want in zip(formula(*operands, **options), interpreted, strict=True):
            assert bits(got) == bits(want), f"seed {seed}"
        launches = gs.explain(formula, *operands, **options).launches
        assert not any("did not compile" in launch.reason for launch in launches)
        compiled += any(launch.compiled for launch in launches)
    assert compiled > examples // 2


@pytest.mark.gpu
@pytest.mark.real_gpu
@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_rows_of_any_length_have_the_same_bits_in_both_tiers(backend, mode, dtype):
    @gs.fuse
    def normalise(a):
        centred = a - a.mean(axis=1, keepdims=True)
        return centred / abs(centred).max(axis=1, keepdims=True), centred.var(axis=1)

    for length in [*range(16, 70), 101, 127, 129, 255, 1001, 4097, 8191, 8193, 16384]:
        a = gs.asarray(values((37, length + 1), dtype))
        for view in a[:, 1:], a[:, :0:-1], a[:, 1:].copy():
            mode("off")
            interpreted = list(map(bits, normalise(view)))
            mode("wait")
            assert list(map(bits, normalise(view))) == interpreted, length


@pytest.mark.gpu
@pytest.mark.simulated
def test_the_interpreter_goes_on_if_the_driver_refuses(backend, mode):
    def work(a):
        return a * 2 + a * a - 1

    a = values(1000, "f4")
    mode("wait")
    assert_same(gs.fuse(work)(a), work(a))
    (launch,) = gs.explain(gs.fuse(work), gs.asarray(a)).launches
    assert not launch.compiled
    assert "the driver did not compile it: cudaErrorUnsupportedPtxVersion" in launch.reason


@pytest.mark.gpu
@pytest.mark.simulated
def test_the_first_refusal_gives_a_warning():
    done = in_child(CHAIN + "chain(x), chain(x, length=7)", GRIDSTRIDE_COMPILATION="wait")
    assert done.stderr.count("RuntimeWarning") == 1 and "update the NVIDIA driver" in done.stderr


def with_compiler(code, mode, settings=""):
    return in_child(
        CHAIN + code, GRIDSTRIDE_COMPILATION=mode, GRIDSTRIDE_SIM=f"ptx=accept {settings}"
    )


@pytest.mark.simulated
def test_only_what_is_worth_it_is_compiled_and_nobody_waits():
    code = """
assert float(chain(x, 1.0)[0]) == 64 and compilations() == 0
while "being compiled" not in str(gs.explain(chain, x)):
    assert float(chain(x, 1.0)[0]) == 64
while not gs.explain(chain, x).launches[0].compiled:
    time.sleep(0.01)
assert compilations() == 1
gs.set_compilation("off")
assert not gs.explain(chain, x).launches[0].compiled and float(chain(x, 1.0)[0]) == 64
"""
    with_compiler(code, "background", "compile_ms=1500")


@pytest.mark.gpu
def test_one_step_is_worth_compiling_where_tiles_would_move_narrow_elements_singly(backend, mode):
    mode("background")
    for dtype, is_worth in ("u1", True), ("i2", True), ("f4", False):
        square, rows = gs.ones((64, 64), dtype), gs.ones((999, 3), dtype)
        for operands in (square, square.T), (rows, rows[:, :1]), (rows[:, 0], rows[:, 1]):
            assert ("gain nothing" not in str(gs.explain(gs.multiply, *operands))) == is_worth
        for operands in (square, square), (square, square[:, :1]), (rows, rows[0]):
            assert "gain nothing" in str(gs.explain(gs.multiply, *operands))


@pytest.mark.simulated
def test_scalars_and_lengths_compile_nothing_again():
    code = """
for n in 2, 3, 64, 1000, 4097, 50_000:
    x = gs.asarray(np.ones(n + 1, "f4"))
    chain(x[1:], n / 7), chain(x[:-1], 0.0), chain(x, 1.0)
assert compilations() == 1
"""
    with_compiler(code, "wait")


@pytest.mark.simulated
def test_the_cache_is_bounded():
    code = """
for length in range(2, 302):
    chain(x, length=length)
assert compilations() == 300 and simulator.counter("libraries") == 256
"""
    with_compiler(code, "wait")


@pytest.mark.simulated
def test_ctrl_c_fork_and_exit_during_a_compile():
    code = """
signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores SIGINT.
threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
raises(KeyboardInterrupt, lambda: chain(x))
gs.set_compilation("background")
assert float(chain(x, 1.0)[0]) == 64
if not os.fork():
    os._exit(int(gs.add(np.ones(3), 6, device="cpu")[0]))
assert os.waitstatus_to_exitcode(os.wait()[1]) == 7
assert "being compiled" in str(gs.explain(chain, x))
"""
    assert "simulator: compiled" in with_compiler(code, "wait", "compile_ms=3000").stderr


# This code makes the generator write PTX for every operation and dtype.
EVERYTHING = """
from support.data import DTYPES
from support.engine import REDUCTIONS, UFUNCS
from support.formulas import random_formula

def all_that_work(calls, *operands):
    results = []
    for call in calls:
        try:
            results.append(call(*operands))
        except TypeError:
            pass
    return results

def ufunc(name):
    return lambda a, b: getattr(gs, name)(*[a, b][: getattr(np, name).nin])

def reduction(name):
    pair = name in {"dot", "vecdot"}
    return lambda a, b: getattr(gs, name)(*[a * b * b * b * b, b][: 1 + pair])

rng = gs.random.default_rng(0)
draws = rng.random, rng.standard_normal
for dtype in DTYPES:
    a, b = (gs.asarray(np.ones(40, dtype)) for _ in range(2))
    targets = [to for to in DTYPES if to.kind == "c" or dtype.kind != "c"]
    casts = [lambda a, b, to=to: a.astype(to) for to in targets]
    steps = [*map(ufunc, UFUNCS), *casts, lambda a, b: gs.where(a != b, a, b)]
    steps += [lambda a, b: a[gs.arange(40) % 7], lambda a, b: [*gs.modf(a), *gs.frexp(b)]]
    steps += [lambda a, b, f=f: getattr(gs.special, f)(*[a, b][: 1 + (f == "xlogy")])
              for f in gs.special.__all__]
    steps += [lambda a, b, f=f: f(size=40, dtype=a.dtype) for f in draws]
    steps += [lambda a, b: rng.integers(9, size=40), lambda a, b: gs.searchsorted(a, b)]
    steps += [lambda a, b: a / 3, lambda a, b: a // 3]
    for calls, most in (steps, 12), ([*map(reduction, REDUCTIONS)], 4):
        for first in range(0, len(calls), most):
            gs.fuse(lambda a, b: [a, *all_that_work(calls[first : first + most], a, b)])(a, b)
for groups in 5, 50_000:
    labels = gs.arange(groups)
    gs.bincount(labels), gs.bincount(labels, labels / 3), gs.histogram(labels, groups)
for seed in range(40):
    formula, operands, options = random_formula(seed, 3000, gs.asarray)
    formula(*operands, **options)
"""


@pytest.mark.simulated
def test_generated_ptx_assembles(tmp_path, request):
    if request.config.getoption("sanitize"):
        pytest.skip("the PTX is the same in every build")
    in_child(EVERYTHING, GRIDSTRIDE_COMPILATION="wait", GRIDSTRIDE_SIM=f"ptx_folder={tmp_path}")
    modules = list(tmp_path.glob("*.ptx"))
    assert len(modules) > 100

    def assemble(module):
        command = [
            shutil.which("ptxas"),
            "-O0",
            "-arch=sm_90",
            module,
            "-o",
            module.with_suffix(".o"),
        ]
        return subprocess.run(command, capture_output=True, text=True).stderr

    with ThreadPoolExecutor(simulator.CORES) as pool:
        assert "".join(pool.map(assemble, modules))[:2000] == ""


@pytest.mark.gpu
@pytest.mark.real_gpu
def test_compiling_does_not_void_another_librarys_graph_capture():
    pytest.importorskip("cupy")
    code = """
import cupy
y, stream = cupy.ones(9), cupy.cuda.Stream(non_blocking=True)
y += 1
lengths = range(6, 276)  # more programs than are kept, so that some are unloaded
big = gs.ones(1 << 24, "f4")
for length in lengths:
    chain(big[: (1 << 27) // length], length=length)
gs.synchronize()
with stream:
    stream.begin_capture(cupy.cuda.runtime.streamCaptureModeGlobal)
    y += 1
    time.sleep(1.5)
    stream.end_capture().launch()
assert y.sum() == 27
"""
    in_child(CHAIN + code, GRIDSTRIDE_COMPILATION="background")
