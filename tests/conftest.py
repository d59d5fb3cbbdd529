"""One set of tests for the CPU, simulated GPUs (--simulate) and real GPUs."""

import gc
import inspect
import itertools
import os
import sys

import hypothesis
import pytest
import simulator
from support.scripts import Folder
from support.source import lambda_source

pytest.register_assert_rewrite("support.beside_numpy")

SIMULATED_PIECE_BYTES = 24 << 10


def pytest_addoption(parser):
    parser.addoption("--simulate", action="store_true", help="run on the simulated CUDA runtime")
    parser.addoption("--sanitize", default="", help="build the simulator with -fsanitize=THIS")
    parser.addoption("--slow", action="store_true", help="also run the tests that take gigabytes")
    parser.addoption("--examples", type=int, default=25, help="for each Hypothesis test")


def pytest_configure(config):
    hypothesis.settings.register_profile(
        "seeded",
        derandomize=True,
        deadline=None,
        database=None,
        max_examples=config.getoption("examples"),
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    hypothesis.settings.load_profile("seeded")
    os.environ.pop("GRIDSTRIDE_DEVICE", None)
    os.environ["GRIDSTRIDE_MIN_SIZE"] = "0"  # so that small arrays test the engine
    os.environ["SCIPY_ARRAY_API"] = "1"
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    if config.getoption("simulate"):
        if not hasattr(config, "workerinput"):
            os.environ["GRIDSTRIDE_SIM_BUILD"] = str(simulator.build(config.getoption("sanitize")))
        # The simulator cannot run PTX, so its driver refuses every program.
        config.addinivalue_line("filterwarnings", "ignore:a program is being interpreted")
        sys.path.insert(0, os.environ["GRIDSTRIDE_SIM_BUILD"])
        for library in ("CUBLAS", "CUFFT"):
            os.environ[f"GRIDSTRIDE_{library}"] = f"{sys.path[0]}/gridstride/_core.so"
        os.environ["GRIDSTRIDE_CUSOLVER"] = "0"  # The fixture `solvers` brings a stand-in.


def pytest_generate_tests(metafunc):
    """Chooses the back ends. A simulated run leaves out the CPU, unless it has sanitizers."""
    if "backend" in metafunc.fixturenames:
        config = metafunc.config
        only_gpu = config.getoption("simulate") and not config.getoption("sanitize")
        wanted = only_gpu or metafunc.definition.get_closest_marker("gpu")
        metafunc.parametrize("backend", ["gpu"] if wanted else ["cpu", "gpu"], indirect=True)


def pytest_make_parametrize_id(val):
    """Names a lambda by its source text, and leaves other parameters to pytest."""
    if inspect.isfunction(val) and val.__name__ == "<lambda>":
        return lambda_source(val)
    return None


def pytest_runtest_setup(item):
    import gridstride as gs

    simulated = item.config.getoption("simulate")
    if item.get_closest_marker("slow") and (simulated or not item.config.getoption("slow")):
        pytest.skip("takes gigabytes: pass --slow, without --simulate")
    if item.get_closest_marker("simulated") and not simulated:
        pytest.skip("needs the simulator: pass --simulate")
    if item.get_closest_marker("real_gpu") and (simulated or not gs.devices()):
        pytest.skip("needs a real GPU")


class Backend:
    """The default device of a test, and four devices of its kind to split over."""

    def __init__(self, gpus, simulated):
        self.is_gpu, self.is_simulated = bool(gpus), simulated and bool(gpus)
        self.device = "cuda:0" if gpus else "cpu"
        self.four = [i % gpus for i in range(4)] if gpus else ["cpu"] * 4
        # This many elements are enough to span many tiles, pieces and threads.
        self.many = 60_000 if self.is_simulated else 3_000_000

    def __repr__(self):
        return self.device


@pytest.fixture
def backend(request):
    """Runs a test on the CPU and on a GPU, and restores the global settings afterwards."""
    import gridstride as gs

    gpus = len(gs.devices()) if request.param == "gpu" else 0
    if request.param == "gpu" and not gpus:
        pytest.skip("needs a GPU; --simulate provides some")
    found = Backend(gpus, request.config.getoption("simulate"))
    if request.node.get_closest_marker("gpu"):
        gc.collect()  # These tests count memory, which Arrays left in cycles would hold.
    gs.set_default_device(found.device)
    threads = gs._core.build_info()[3]
    gs.set_num_threads(max(4, threads))
    piece_bytes = gs._core.set_piece_bytes(SIMULATED_PIECE_BYTES)
    if not found.is_simulated:
        gs._core.set_piece_bytes(piece_bytes)
    yield found
    gs.synchronize()
    gs._core.set_piece_bytes(piece_bytes)
    gs.set_num_threads(threads)
    if gpus and request.node.get_closest_marker("gpu"):
        gs.set_memory_limit(None)
    gs.set_default_device(None)
    assert not found.is_simulated or simulator.counter("waits_with_gil") == 0


@pytest.fixture(params=["host", "resident", "split"])
def place(request, backend):
    """Makes an operand: on the host, on one device, or split over four."""
    import numpy as np

    import gridstride as gs

    return {
        "host": np.asarray,
        "resident": gs.asarray,
        "split": lambda a: gs.scatter(a, backend.four),
    }[request.param]


@pytest.fixture(params=["resident", "split"])
def make_array(request, backend):
    """Makes an Array, on one device or split over four."""
    import gridstride as gs

    if request.param == "resident":
        return gs.asarray
    return lambda a: gs.scatter(a, backend.four)


@pytest.fixture
def solvers(backend, monkeypatch):
    """Keeps even small matrices on a GPU, so that they test cuSOLVER or its stand-in."""
    from gridstride._algorithms.solvers import cusolver, stacks

    monkeypatch.setattr(stacks, "HOST_BYTES", 0)
    if not backend.is_simulated:
        yield None
        return
    from simulator.cusolver import Library

    stand_in = Library()
    monkeypatch.setattr(cusolver, "library", lambda: stand_in)
    yield stand_in
    cusolver.solver_on.cache_clear()


@pytest.fixture
def mode():
    """Gives a function that sets the mode of compilation until the test ends."""
    import gridstride as gs

    before = gs._core.set_compilation(0)
    yield gs.set_compilation
    gs._core.set_compilation(before)


@pytest.fixture
def min_size():
    """Gives a function that sets GRIDSTRIDE_MIN_SIZE until the test ends. None is the default."""
    import gridstride as gs

    yield lambda size: gs._core.set_min_size(-1 if size is None else size)
    gs._core.set_min_size(0)


@pytest.fixture
def small_slabs(monkeypatch):
    """Shrinks the slabs in which host data and stores are streamed, so small arrays span many.

    It gives a function that sets another number of elements for a slab.
    """
    import gridstride as gs

    def shrink(elements):
        monkeypatch.setattr(gs._fuse.parts, "MAX_SLAB", elements)
        monkeypatch.setattr(gs._inputs.scratch, "MIN_CHUNK_BYTES", elements)
        monkeypatch.setattr(gs._inputs.rereading, "IN_MEMORY_BYTES", 16 * elements)
        monkeypatch.setattr(gs._inputs.rereading, "BLOCK_BYTES", 16 * elements)
        return gs._core.set_slab_bytes(16 * elements)

    before = shrink(10_000)
    yield shrink
    gs._core.set_slab_bytes(before)


@pytest.fixture(params=["h5py", "h5py gzip", "zarr", "zarr raw", "netCDF4", "netCDF4 zlib"])
def in_file(request, tmp_path):
    """Makes a store of an ndarray. It is compressed or chunked if its name says so."""
    name, _, option = request.param.partition(" ")
    library, count = pytest.importorskip(name), itertools.count()
    if name != "zarr":
        file = (library.File if name == "h5py" else library.Dataset)(tmp_path / "file", "w")
        request.addfinalizer(file.close)

    def make(a):
        key, chunks = f"v{next(count)}", tuple(map(min, (7, 16, 9), a.shape))
        if name == "h5py":
            options = {"chunks": chunks, "compression": option} if option else {}
            return file.create_dataset(key, data=a, **options)
        if name == "zarr":
            options = {"compressors": None} if option else {}
            return library.create_array(tmp_path / key, data=a, chunks=chunks, **options)
        axes = [file.createDimension(f"{key}_{i}", n) for i, n in enumerate(a.shape)]
        variable = file.createVariable(
            key, a.dtype, axes, option or None, chunksizes=chunks if option else None
        )
        variable[...] = a
        return variable

    return make


@pytest.fixture
def folder(backend, tmp_path):
    """A folder in which to write and run scripts."""
    return Folder(tmp_path, backend.device)
