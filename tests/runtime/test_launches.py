"""block=, grid=, explain and progress=."""

import math

import numpy as np
import pytest
from support.comparisons import assert_same
from support.data import values

import gridstride as gs


@pytest.mark.parametrize("block", [1, 4, 16, 64, 256, 1024])
def test_every_power_of_two(backend, block):
    for power in range(15 if backend.is_simulated else 21):
        a = np.arange(2**power)
        assert_same(gs.multiply(a, 10 * a, block=block), 10 * a * a)


@pytest.mark.parametrize(
    ("keyword", "value", "limit"),
    [
        ("block", 4096, 1024),
        ("block", 1025, 1024),
        ("block", 0, 1024),
        ("block", -1, 1024),
        ("grid", 0, 2**31 - 1),
        ("grid", 2**31, 2**31 - 1),
    ],
)
def test_a_refused_launch_writes_nothing(backend, keyword, value, limit):
    for place in (np.asarray, gs.asarray):
        for a in (np.arange(100), np.arange(0)):
            out = place(np.full(a.shape, -1))
            with pytest.raises(gs.LaunchError, match=f"{keyword}={value}.*{limit}") as caught:
                gs.multiply(place(a), a, out=out, **{keyword: value})
            assert (np.asarray(out) == -1).all()
    assert isinstance(caught.value, ValueError)
    assert (caught.value.name, caught.value.sticky) == ("cudaErrorInvalidConfiguration", False)


def test_block_and_grid_are_integers(backend):
    for value in (1.5, (16, 16), True):
        with pytest.raises(TypeError, match="block"):
            gs.sum([1], block=value)
    with pytest.raises(gs.LaunchError):
        gs.sum([1], grid=10**30)


def test_explain_runs_nothing(backend):
    out = np.zeros(backend.many)
    plan = gs.explain(gs.add, out, 1, out=out, device=backend.four)
    assert (plan.passes, out.any(), bool(plan.launches)) == (1, False, backend.is_gpu)
    assert plan.pieces >= 4
    assert "1 pass" in str(plan)
    assert "<table>" in plan._repr_html_()
    huge = np.broadcast_to(np.float32(1), (2**20, 2**18))
    assert gs.explain(gs.sum, huge, axis=0).stages[0].bytes_read == 2**40
    with pytest.raises(TypeError, match="fuse"):
        gs.explain(np.sort, out)


@pytest.mark.gpu
def test_explain_shows_the_launch(backend):
    x = gs.ones((backend.many // 4, 4), "f4")
    (launch,) = gs.explain(gs.multiply, x, x).launches
    assert (launch.device, launch.block[1:], launch.grid[1:]) == (gs.Device(0), (1, 1), (1, 1))
    assert 0 < launch.occupancy <= 1
    assert launch.compiled == (launch.shared_bytes == 0)
    assert launch.shared_bytes <= launch.device.shared_memory_per_block
    columns = gs.explain(x.sum, axis=0)
    assert columns.launches[0].block[0] == 4 < columns.launches[0].block[1]
    assert "2-D" in str(columns)
    for launch in gs.explain(gs.sum, x, axis=0, block=1000, grid=3).launches:
        assert math.prod(launch.block) == 1000
        assert math.prod(launch.grid) <= 3


@pytest.mark.gpu
def test_each_launch_sees_all_that_the_last_one_wrote(backend):
    x, total = gs.zeros(backend.many // 10 + 1, "i4"), 0
    rounds = 5 if backend.is_simulated else 500
    for _ in range(rounds):
        x[1:] += 1
        x[:0:-1] += 1
        total = total + x[1:].min() + x[1:].max()
    assert int(total) == 2 * rounds * (rounds + 1)


def test_progress(backend, capsys):
    a, seen = values(backend.many, "f4"), []
    gs.multiply(a, a[::-1], progress=lambda done, total: seen.append((done, total)))
    assert seen[-1] == (2 * a.nbytes, 2 * a.nbytes)
    gs.sum(a, progress=True)
    assert "100%" in capsys.readouterr().err


def test_progress_can_stop_a_long_call(backend):
    seen = []

    def give_up(done, total):
        seen.append(done)
        if len(set(seen)) == 4:
            raise InterruptedError(done / total)

    endless = np.lib.stride_tricks.sliding_window_view(np.ones(2**20, "f4"), 2**19)
    with pytest.raises(InterruptedError) as caught:
        gs.max(endless, axis=1, progress=give_up)
    assert caught.value.args[0] < 1
    assert seen == sorted(seen)
    assert gs.sum(np.ones(backend.many)) == backend.many


def test_explain_takes_any_function(backend):
    a = values((300, 40), "f4")
    x = gs.asarray(a)
    for function, operands, passes in [
        (gs.ptp, [a], 1),
        (gs.average, [x, 0, x], 1),
        (gs.nanargmin, [x], 1),
        (gs.tril, [x], 1),
        (gs.take, [x[0], gs.zeros(5000, int)], 1),
        (gs.matmul, [a, a[0]], 1),
        (gs.divmod, [x, 3], 1),
        (gs.special.erf, [a], 1),
        (gs.add.reduce, [x], 1),
        (gs.transpose, [x], 0),
        (x.fill, [7], 1),
    ]:
        assert gs.explain(function, *operands).passes == passes, function
    assert_same(x, a)


def test_an_empty_result_launches_nothing(place):
    operands = place(np.ones((0, 7))), np.ones(7)
    assert gs.multiply(*operands).shape == (0, 7)
    assert gs.explain(gs.multiply, *operands).launches == ()


def test_a_million_blocks_of_one_thread(place):
    a = np.arange(2**20, dtype="f4")
    assert_same(gs.multiply(place(a), a, block=1), a * a)
