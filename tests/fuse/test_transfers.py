"""How much of a fused function's data moves to, from and between GPUs."""

import itertools

import numpy as np
import pytest
import steppers
from support.comparisons import assert_same
from support.data import values
from support.processes import in_child

import gridstride as gs


def uploaded(function, *args):
    return sum(stage.bytes_uploaded for stage in gs.explain(function, *args).stages)


@pytest.mark.gpu
def test_data_crosses_the_link_once_where_it_can(backend):
    x = values((1024, 512), "f4")
    centre = gs.fuse(lambda x: x - x.max(axis=0))
    assert uploaded(centre, x) == x.nbytes
    assert uploaded(gs.fuse(lambda x: x[2:] + x[1:-1] + x[:-2]), x.ravel()) < 1.05 * x.nbytes
    assert uploaded(gs.multiply, x, x[0]) == x.nbytes + x[0].nbytes


@pytest.mark.gpu
def test_host_data_is_streamed_again_when_it_cannot_stay(backend):
    """This runs in a new process, where nothing else counts against the limit."""
    code = """
        x = np.random.default_rng(0).random((512, 512), "f4")
        centre = gs.fuse(lambda x: x - x.max(axis=0))
        gs.set_memory_limit(x.nbytes // 2)
        assert sum(s.bytes_uploaded for s in gs.explain(centre, x).stages) == 2 * x.nbytes
        assert np.array_equal(centre(x), x - x.max(axis=0))
        gs.set_memory_limit(8 * x.nbytes)
        ballast = gs.empty(x.size * 15 // 2, "f4")
        assert np.array_equal(centre(x), x - x.max(axis=0))
        # Now the upload fits, but nothing beside it does. Some shards of the cube are empty.
        del ballast
        ballast = gs.empty(x.size * 7, "f4")
        assert np.array_equal(centre(x), x - x.max(axis=0))
        cube = x.reshape([2] * 18)
        assert np.array_equal(centre(cube, device=[0] * 4), cube - cube.max(axis=0))
    """
    in_child(code, GRIDSTRIDE_NUM_THREADS="16")


def traffic(plan):
    """Returns the bytes that a plan uploads, and those that it downloads."""
    up = sum(stage.bytes_uploaded for stage in plan.stages)
    down = sum(stage.bytes_downloaded for stage in plan.stages)
    return up, down


@pytest.mark.gpu
def test_host_arguments_go_up_once_and_only_writes_come_back(backend):
    @gs.fuse
    def relax(flat, source, weights):
        u = flat.reshape(200, 200)
        for _ in range(6):
            old = u.copy()
            u[1:-1] = (u[2:] + u[:-2] + source[1:-1]) * 0.25
            source_of_change = abs(u - old) * weights
            if source_of_change.max() < 0:
                break

    u, source = values(40_000, "f8"), values((200, 200), "f8")
    plan = gs.explain(relax, u, source, np.full((200, 200), 0.25))
    assert traffic(plan) == (3 * u.nbytes, u.nbytes + 6)
    assert "needed at test_transfers.py:" in str(plan)

    def one_row(u):
        u[3] = 0

    assert traffic(gs.explain(gs.fuse(one_row), source)) == (0, source[3].nbytes)


@pytest.mark.gpu
@pytest.mark.simulated
@pytest.mark.parametrize("where", ["host", "split"])
def test_only_halos_move_between_gpus(backend, where):
    u, sweeps = values((256, 64), "f8"), 5
    given = (
        {"u": gs.scatter(u, backend.four)} if where == "split" else {"u": u, "device": backend.four}
    )
    plan = gs.explain(gs.fuse(steppers.five_point), sweeps=sweeps, **given)
    edges = sum(a != b for a, b in itertools.pairwise(backend.four))
    assert plan.bytes_between_gpus == sweeps * edges * 2 * u[0, 1:-1].nbytes > 0


@pytest.mark.gpu
@pytest.mark.parametrize("share", [0.5, 1.5, 2.5, 4.5])
def test_host_arguments_that_do_not_fit(backend, share):
    code = f"""
        import steppers
        for stepper in steppers.STEPPERS[::2]:
            got, want = stepper.make(100_000), stepper.make(100_000)
            gs.set_memory_limit(int({share} * got[0].nbytes))
            gs.fuse(stepper.function)(*got, sweeps=2)
            stepper.function(*want, sweeps=2)
            assert np.array_equal(got, want)
    """
    in_child(code)


@pytest.mark.gpu
@pytest.mark.parametrize("shape", [(60_000,), (300, 200), (40, 30, 50)])
def test_shifted_views_cross_the_link_once(backend, shape):
    def stencil(a):
        inner = (slice(1, -1),) * a.ndim
        shifts = slice(None, -2), slice(2, None)
        return a[inner] + sum(
            a[(*inner[:axis], shift, *inner[axis + 1 :])]
            for axis in range(a.ndim)
            for shift in shifts
        )

    a = values(shape, "f4")
    gs._core.set_piece_bytes(256 << 10)
    stages = gs.explain(gs.fuse(stencil), a).stages
    assert sum(stage.bytes_uploaded for stage in stages) < 1.3 * a.nbytes
    assert_same(gs.fuse(stencil)(a), stencil(a))
