"""A call that repeats an earlier one is replayed, and must still do just what it would have done.

`beside_numpy` also replays each function's calls on other values.
"""

import concurrent.futures
import gc
import itertools
import sys
import weakref

import numpy as np
import pytest
import simulator
from support.comparisons import assert_same
from support.data import values

import gridstride as gs


def replays_in(call, *args, **kwargs):
    """Returns the call's result, and how many replays it took."""
    before = gs._core.count_replays()
    return call(*args, **kwargs), gs._core.count_replays() - before


def record(call, *args, **kwargs):
    """Makes the call until it is replayed."""
    for _ in range(2):
        call(*args, **kwargs)
    assert replays_in(call, *args, **kwargs)[1]


def test_a_replay_reads_its_own_arrays_and_makes_new_results(backend):
    a, b = values((5, 7), "f8"), values((5, 7), "f8", 1)
    record(gs.pad, gs.asarray(a), 1, "edge")
    first, count = replays_in(gs.pad, gs.asarray(a), 1, "edge")
    second = gs.pad(gs.asarray(b), 1, "edge")
    assert count == 1
    assert_same(first, np.pad(a, 1, "edge"))
    assert_same(second, np.pad(b, 1, "edge"))


@pytest.mark.parametrize(
    "numbers",
    [
        (1, 1.0, True, np.float32(1), np.int8(1), 1 + 0j, np.True_),
        (0.0, -0.0, np.float64(0.0), np.float64(-0.0), 0j, -0j),
        (2**53, 2**53 + 1, np.uint64(2**53), np.int64(2**53 + 1)),
    ],
)
def test_numbers_that_are_equal_are_told_apart(backend, numbers):
    x = gs.asarray([True, False])
    for number in numbers * 3:
        assert_same(gs.multiply(x, number), np.multiply([True, False], number))
        assert_same(x * number, np.array([True, False]) * number)


def test_arguments_are_told_apart_by_place_name_and_layout(backend):
    a = values((4, 4), "f8")
    x = gs.asarray(a)
    calls = [
        lambda xp, x: xp.diff(x, 1),
        lambda xp, x: xp.diff(x, axis=1),
        lambda xp, x: xp.diff(x, n=0),
        lambda xp, x: xp.diff(x, axis=0),
        lambda xp, x: xp.diff(x.T, axis=0),
        lambda xp, x: xp.diff(x[::-1], axis=0),
        lambda xp, x: xp.roll(x, (1, 2), (0, 1)),
        lambda xp, x: xp.roll(x, (1,), (0, 1)),
        lambda xp, x: x.astype("f4"),
        lambda xp, x: x.astype(np.int8),
        lambda xp, x: x.astype(np.dtype("f2")),
        lambda xp, x: xp.concatenate([x, x]),
        lambda xp, x: xp.concatenate([x, x[::-1]]),
    ]
    for call in calls * 3:
        assert_same(call(gs, x), call(np, a))


def test_overlap_is_part_of_what_is_recorded(backend):
    a = np.arange(4000.0)
    x = gs.asarray(a)
    for to, source in [(0, 2000), (1, 0), (0, 1), (0, 0), (500, 1500), (999, 0)] * 3:
        for y in a, x:
            y[to : to + 1000] += y[source : source + 1000]
        assert_same(x, a)


def test_a_replayed_view_shares_memory_and_keeps_it_alive(backend):
    record(gs.diagonal, gs.zeros((3, 3)))
    record(gs.fliplr, gs.zeros((6, 3))[:3])
    x = gs.arange(18.0).reshape(6, 3)
    flipped, count = replays_in(gs.fliplr, x[3:])
    diagonal = gs.diagonal(x[3:])
    flipped[0, 2] = -1
    assert count == 1 and x[3, 0] == -1
    with pytest.raises(ValueError, match="read-only"):
        diagonal[0] = 1
    alive = weakref.ref(x)
    del x, flipped
    gs.ones(18)
    assert alive() is None and diagonal.tolist() == [-1, 13, 17]


def test_a_replay_returns_the_out_that_it_was_given(backend):
    x, y = gs.zeros(8), gs.zeros(8)
    record(gs.add, x, 1, out=x)
    other_name = y[...]
    assert gs.add(y, 1, out=y) is y and gs.add(y, 1, out=other_name) is other_name
    assert y.tolist() == [2] * 8


def test_bad_indices_still_raise_before_anything_is_written(backend):
    x, good, bad = gs.zeros(5), gs.asarray([0, 1, 4]), gs.asarray([2, 3, 5])
    record(x.__getitem__, good)
    record(x.__setitem__, good, 1)
    with pytest.raises(IndexError, match="index 5 is out of bounds"):
        x[bad]
    with pytest.raises(IndexError, match="index 5 is out of bounds"):
        x[bad] = 1
    assert x.tolist() == [1, 1, 0, 0, 1]


def test_a_call_goes_another_way_when_its_answers_differ(backend):
    x, masks = gs.arange(4), ([True, False, True, False], [False, True, True, True])
    record(x.__getitem__, gs.asarray(masks[0]))
    for mask in masks * 3:
        assert x[gs.asarray(mask)].tolist() == np.flatnonzero(mask).tolist()
    record(gs.allclose, x, x + 0)
    assert [gs.allclose(x, x + shift) for shift in (0, 1, 1, 1, 0)] == [1, 0, 0, 0, 1]


def test_values_that_reach_the_host_are_never_replayed(backend):
    for seed in range(4):
        a = values(50, "f8", seed)
        x = gs.asarray(a)
        assert_same(gs.sort(x), np.sort(a))
        assert_same(gs.histogram(x)[0], np.histogram(a)[0])
        assert x.tolist() == a.tolist()


def test_an_array_on_the_cpu_is_read_again(backend):
    x = gs.zeros(1000)
    for number in range(4):
        assert_same(
            x[:, None] + gs.full(3, number, device="cpu"), np.full((1000, 3), float(number))
        )


def test_each_call_warns_and_reports(backend):
    z, reports = gs.asarray([1j, 2]), []
    for turn in range(4):
        with pytest.warns(np.exceptions.ComplexWarning):
            z.astype(float)
        with pytest.raises(gs.CudaError):
            gs.sum(z, block=10**6)
        gs.sum(z, progress=lambda *report: reports.append(report))
        assert len(reports) > turn


def test_a_replayed_write_refreshes_the_copies_that_stand_for_views(backend):
    x = gs.scatter(np.zeros((4, 6)), backend.four, axis=1)
    flat, shard = x.reshape(-1), x.shards[0]
    for number in range(1, 5):
        shard += 1
        assert flat[0] == number


def test_new_arrays_follow_the_default_device(backend):
    record(gs.arange, 5)
    gs.set_default_device(backend.four)
    assert len(gs.arange(5).devices) == 4


def test_threads_replay_at_once_while_recordings_come_and_go(backend):
    def work(number):
        x = gs.full(64, float(number))
        for turn in range(30):
            assert gs.roll(x + turn % 3, 1).sum() == 64 * (number + turn % 3)
            if not number:
                gs.set_num_threads(4)

    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))


def test_the_cache_is_bounded_and_keeps_what_is_in_use(backend):
    x = gs.zeros(3000)
    record(gs.flip, x)
    for length in range(1, 3000):
        for _ in range(3):
            gs.flip(x[:length])
        assert replays_in(gs.flip, x)[1]
    assert not replays_in(gs.flip, x[:1])[1]


@pytest.mark.gpu
def test_small_host_data_is_sent_again_by_a_replay(backend):
    a = values(500, "f8")
    record(gs.percentile, gs.asarray(a), [25, 75])
    got, count = replays_in(gs.percentile, gs.asarray(2 * a), [25, 75])
    assert count == 1
    assert_same(got, np.percentile(2 * a, [25, 75]))


@pytest.mark.gpu
def test_a_replay_that_runs_out_of_memory_holds_nothing(backend):
    x = gs.zeros(4096)
    used = gs.memory_info().used
    gs.set_memory_limit(used + 4 * x.nbytes)
    record(gs.meshgrid, x, x[:1])
    held = [gs.zeros(4096) for _ in range(3)]
    with pytest.raises(gs.OutOfMemoryError):
        gs.meshgrid(x, x[:1])
    del held
    gc.collect()
    assert gs.memory_info().used == used


@pytest.mark.simulated
@pytest.mark.gpu
def test_a_failed_launch_in_a_replay_raises_and_holds_nothing(backend):
    x, i = gs.arange(100.0), gs.arange(50)
    used = gs.memory_info().used
    failures = []
    for nth in itertools.count(1):
        record(gs.take, x, i)
        simulator.fail_call(nth)
        try:
            gs.take(x, i)
            assert simulator.failed_call() in ("", "cudaEventDestroy")  # which only cleans up
        except gs.CudaError:
            failures.append(simulator.failed_call())
        if not simulator.failed_call():
            break
        assert gs.memory_info().used == used
    simulator.fail_call(0)
    assert failures.count("cudaLaunchKernelExC") >= 2


def periodic_steps(u, edge):
    for _ in range(5):
        wide = np.pad(2 * u, 1, "wrap")
        u += np.roll(u, 1, 0) - np.roll(wide, (-1, 1), (0, 1))[1:-1, 1:-1] / 4
        edge = np.concatenate([edge[1:], u[0, :1] + 1])
        u[-1] = np.stack((edge, u[0]), axis=1).max(axis=1)
    return np.vstack([u, edge]), np.roll(u.T, 1)


@pytest.mark.gpu
@pytest.mark.parametrize("upload", [gs.asarray, np.copy])
def test_a_fused_function_replays_what_it_cannot_fuse(backend, upload):
    a, b = values((9, 12), "f8"), values(12, "f8", 1)
    u, edge = upload(a), upload(b)
    results, count = replays_in(gs.fuse(periodic_steps), u, edge)
    assert count >= 6
    for got, want in zip(results, periodic_steps(a, b), strict=True):
        assert type(got) is type(u)
        assert_same(got, want)
    assert_same(u, a)


def test_a_fused_join_into_an_out_is_seen_by_what_follows(backend):
    def join(x, out):
        for _ in range(4):
            before = out + 1
            np.concatenate([x, x + before[:3]], out=out)
        return before

    out = np.zeros(6)
    captured = gs.asarray(out)
    want = join(np.arange(3.0), out)
    assert_same(gs.fuse(lambda x: join(x, captured))(gs.arange(3.0)), want)
    assert_same(captured, out)


@pytest.mark.gpu
def test_a_fused_roll_sees_writes_behind_a_mirror(backend):
    def add_and_roll(x, row):
        x += 1
        return np.roll(row, 1)

    x = gs.scatter(np.zeros((4, 6)), [0, 0, 0], axis=1)
    assert gs.fuse(add_and_roll)(x, x.reshape(6, 4)[0]).tolist() == [1] * 4


def test_what_interrupts_a_recorded_call_is_not_replayed(backend):
    y, interruptions = gs.zeros(4), []

    def interrupt(frame, event, argument):  # as a signal handler, a finalizer or a debugger may
        if frame.f_code.co_name == "padded" and not interruptions:
            interruptions.append(y.__iadd__(1))

    gs.pad(y, 3, "edge")
    sys.setprofile(interrupt)
    try:
        for _ in range(4):
            gs.pad(y, 3, "edge")
    finally:
        sys.setprofile(None)
    assert y.tolist() == [1] * 4


def test_numpys_warning_of_a_lost_imaginary_part_comes_every_time(backend):
    x = gs.ones(3)
    for _ in range(4):
        with pytest.warns(np.exceptions.ComplexWarning):
            x.fill(np.complex64(1j))
