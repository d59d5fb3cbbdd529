"""gs.fuse(f) never changes what f does: writes, views, branches, containers and long loops."""

import collections
import copy
import dataclasses
import itertools
import os
import pickle
import threading
import types
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import steppers
from support.comparisons import assert_same
from support.data import values
from support.processes import in_child

import gridstride as gs


def write_under_views(x, y):
    t = x * 2
    view, corner = t[1:], t[0, 0, ...]
    t += 1
    corner += 10
    view.T[2] = y[0, :5]
    return view, t


def write_to_parts(x, y):
    t = (x + 1j * y) * 1
    real = t.real
    t += 1
    t.imag[1:] = real[:-1]
    return real, t


def write_through_reshapes(x, y):
    t = x + y
    flat = t.reshape(-1)
    flat[::5] = 0
    t[1] += 1
    x.reshape(2, 3, 8)[1] = flat.reshape(2, 3, 8)[0]
    x.T.reshape(-1)[:] = 99  # a copy
    for _ in range(5):
        flat = flat.reshape(-1, 1)[1:].reshape(-1)
    flat[:3] = 7
    return flat, t


def keep_old_states(x, y):
    states = []
    for _ in range(5):
        states.append(x * 1)
        x[1:-1] = x[2:] - x[:-2]
        x += y
    return states


def swap_buffers(x, y):
    for _ in range(5):
        y[1:-1, 1:-1] = x[2:, 1:-1] + x[1:-1, :-2]
        x, y = y, x
    return [x]


def converge(x, y):
    root, turns = abs(x) + 1, 0
    while abs(root * root - abs(x)).max() > 1e-3:
        root, turns = (root + abs(x) / root) / 2, turns + 1
    return root, turns, f"{root[0, 0]:.3f}", root[root[:, 0].argmax()]


def join_and_copy(x, y):
    both = np.concatenate([x * 2, copy.copy(y)])
    both[3:] -= np.stack([x[0], y[0]]).sum(axis=0)
    y[:] = 0
    return both, np.ones_like(x), copy.deepcopy(x), pickle.loads(pickle.dumps(x + 1))


def call_what_cannot_wait(x, y):
    x *= 2
    before = y + 0
    gs.add(x, 1, out=y, block=32)
    return before, gs.sum(x * y, exact=True), gs.gather(x[1])


def share_with_numpy(x, y):
    x += 1
    before = x * 1
    same = np.asarray(x) if isinstance(x, np.ndarray) or not isinstance(x, gs.Array) else x
    same[0] = 5
    after = x * 1
    same[1] = 6
    return before, after


def close_over_a_value(x, y):
    x += 1
    t = x * y
    inner = gs.fuse(lambda z: z + t)
    return inner(np.ones(8)), inner(y), gs.fuse(swap_buffers)(x, y, grid=3)[0]


def use_threads(x, y):
    def work(row):
        x[row] += y[row]
        return x[row].sum()

    with ThreadPoolExecutor(3) as threads:
        return list(threads.map(work, range(len(x))))


@pytest.mark.parametrize(
    "f",
    [
        write_under_views, write_to_parts, write_through_reshapes, keep_old_states, swap_buffers,
        converge, join_and_copy, call_what_cannot_wait, share_with_numpy, close_over_a_value,
        use_threads,
    ],
)  # fmt: skip
def test_results_and_arguments_are_those_of_the_plain_function(backend, place, f):
    def outcome(function):
        given = [place(np.round(values((6, 8), "f8", seed))) for seed in range(2)]
        return [*function(*given), *given]

    if f is write_through_reshapes and place not in (np.asarray, gs.asarray):
        for function in (f, gs.fuse(f)):
            with pytest.raises(ValueError, match="copied between shards"):
                outcome(function)
        return
    for got, want in zip(outcome(gs.fuse(f)), outcome(f), strict=True):
        assert type(got) is type(want)
        assert getattr(got, "devices", None) == getattr(want, "devices", None)
        np.testing.assert_array_equal(np.asarray(got), np.asarray(want), strict=True)


def test_results_share_memory_as_they_would(backend, place):
    x = place(np.zeros(6))
    same, tail, t, head = gs.fuse(lambda x: (x, x[3:], (t := x + 1), t[:2]))(x)
    tail[...], head[...] = 5, 7
    assert same is x
    assert_same(x, [0.0, 0, 0, 5, 5, 5])
    assert_same(t, [7.0, 7, 1, 1, 1, 1])


@pytest.mark.parametrize(
    "prepare",
    [lambda a: a.astype(">f8"), lambda a: np.repeat(a, 2, 1)[::-1, ::2], np.asfortranarray],
)
def test_arguments_of_any_layout_are_written(backend, prepare):
    got, want = (prepare(values((40, 30), "f8")) for _ in range(2))
    gs.fuse(steppers.five_point)(got, sweeps=3)
    steppers.five_point(want, sweeps=3)
    np.testing.assert_array_equal(got, want)


def test_a_read_only_argument_is_not_written(backend):
    x = np.broadcast_to(1.0, (4, 4))
    with pytest.raises(ValueError, match="read-only"):
        gs.fuse(steppers.five_point)(x)


def test_captured_arrays_are_written_in_order(backend):
    field, total = gs.ones(6), np.zeros(6)

    @gs.fuse
    def f(x):
        nonlocal total
        before = field + x
        x += 1  # which is the field
        field[1:] += field[:-1]
        total += gs.gather(x)
        return before, x * 1

    before, after = f(field)
    assert_same(before, np.full(6, 2.0))
    for each in after, field, total:
        assert_same(each, [2.0, 4, 4, 4, 4, 4])


@pytest.mark.parametrize("size", [9, 100_000])
@pytest.mark.parametrize("given", [lambda a: a, lambda a: a[1:], lambda a: a.view(np.recarray)])
def test_a_late_write_to_an_argument_is_refused(backend, size, given):
    buffer = np.zeros(size)

    def f(x):
        y = x + 1
        buffer[:] = 7
        return y

    with pytest.raises(ValueError, match=r"read-only|changed"):
        gs.fuse(f)(given(buffer))
    assert buffer.flags.writeable


def test_a_late_write_to_a_captured_subclass_is_refused(backend):
    buffer = np.zeros(100_000).view(np.recarray)

    def f(x):
        y = x + buffer
        buffer[12345] = 7
        return y

    with pytest.raises(ValueError, match="read-only"):
        gs.fuse(f)(np.ones(1))
    assert buffer.flags.writeable


def test_threads_write_to_rows_of_one_table(backend):
    table, all_inside = np.ones((3, 50_000)), threading.Barrier(3, timeout=60)

    @gs.fuse
    def double(x):
        all_inside.wait()
        x *= 2

    with ThreadPoolExecutor(3) as threads:
        list(threads.map(lambda row: double(table[row]), range(3)))
    assert table.flags.writeable and (table == 2).all()


def test_a_buffer_may_be_filled_again_once_it_is_an_array(backend):
    buffer = np.zeros(50_000)

    @gs.fuse
    def f(total):
        for value in 1, 2:
            buffer[:] = value
            total += gs.asarray(buffer)
        return total

    assert_same(f(gs.zeros(buffer.shape)), np.full(buffer.shape, 3.0))


@pytest.mark.parametrize("kind", [dict, collections.OrderedDict, collections.defaultdict])
def test_changes_to_containers_reach_the_caller(backend, place, kind):
    def step(state, history, g):
        state["m"] = 0.5 * state["m"] + g
        state["layers"][0] += 1
        state["layers"].append(g * 2)
        del state["stale"]
        history.append(g.sum())

    first, layers, history, state = place(np.ones(4)), [], [], kind()
    layers.append(first)
    state.update(m=place(np.ones(4)), layers=layers, stale=0)
    gs.fuse(step)(state, history, place(np.ones(4)))
    assert list(state) == ["m", "layers"] and state["layers"] is layers and layers[0] is first
    for got, want in (state["m"], 1.5), (first, 2.0), (layers[1], 2.0):
        assert type(got) is type(first)
        assert_same(got, np.full(4, want))
    assert [float(each) for each in history] == [4]


@dataclasses.dataclass(frozen=True, slots=True)
class Result:
    value: object
    more: object


def test_results_may_sit_in_objects(backend, place):
    x = place(np.ones(3))
    got = gs.fuse(lambda x: Result(x + 1, collections.OrderedDict(a=[x * 3], b=x)))(x)
    assert type(got.value) is type(x) and got.more["b"] is x
    assert_same(got.value, np.full(3, 2.0))
    assert_same(got.more["a"][0], np.full(3, 3.0))

    def update(model, x):
        model.weights = model.weights + x

    model = types.SimpleNamespace(weights=place(np.ones(3)))
    gs.fuse(update)(model, x)
    assert type(model.weights) is type(x)
    assert_same(model.weights, np.full(3, 2.0))


def test_a_container_that_cannot_be_handled_is_named(backend):
    with pytest.raises(TypeError, match="generator"):
        gs.fuse(lambda x: (x * i for i in range(2)))(np.ones(3))


def test_arrays_that_are_left_behind_have_their_values(backend):
    left = []

    @gs.fuse
    def f(x, fails):
        left.append(x + gs.ones(3))
        if fails:
            raise KeyError

    f(gs.ones(3), False)
    gs.explain(f, gs.ones(3), False)
    with pytest.raises(KeyError):
        f(gs.ones(3), True)
    assert [gs.gather(each).tolist() for each in left] == [[2, 2, 2]] * 3


@pytest.mark.parametrize("exponent", [4, 1, -2])
def test_a_computed_exponent_gives_the_bits_of_a_number(backend, exponent):
    def f(a, k):
        return gs.power(a, k[0] * 0.5), gs.power(a, k.mean() * 0.5)

    a, k = abs(values(5000, "f4")), np.full(3, exponent, "f4")
    for got, want in zip(gs.fuse(f)(a, k), f(a, k), strict=True):
        np.testing.assert_array_equal(got, want)


def test_making_and_reshaping_take_no_pass(backend):
    def f(x):
        total = gs.zeros(x.shape)
        total += x * x
        return total.reshape(-1, 4).sum(axis=1)

    assert gs.explain(gs.fuse(f), gs.ones(4000)).passes == 1
    assert_same(gs.fuse(f)(gs.ones(4000)), np.full(1000, 4.0))


@pytest.mark.parametrize("stepper", steppers.STEPPERS, ids=lambda each: each.function.__name__)
def test_a_sweep_takes_one_pass_for_each_write(backend, place, stepper):
    fields = stepper.make(4000)
    given, fused = [place(field.copy()) for field in fields], gs.fuse(stepper.function)
    assert gs.explain(fused, *given, sweeps=5).passes == 5 * len(fields)
    for field, untouched in zip(fields, given, strict=True):
        assert_same(untouched, field)
    fused(*given, sweeps=5)
    stepper.function(*fields, sweeps=5)
    for got, want in zip(given, fields, strict=True):
        np.testing.assert_array_equal(np.asarray(got), want)


def traffic(plan):
    return tuple(
        sum(getattr(s, f"bytes_{way}loaded") for s in plan.stages) for way in ("up", "down")
    )


@pytest.mark.gpu
def test_host_arguments_go_up_once_and_only_writes_come_back(backend):
    captured = np.full((200, 200), 0.25)

    @gs.fuse
    def relax(flat, source):
        u = flat.reshape(200, 200)
        for _ in range(6):
            old = u.copy()
            u[1:-1] = (u[2:] + u[:-2] + source[1:-1]) * 0.25
            source_of_change = abs(u - old) * captured
            if source_of_change.max() < 0:
                break

    u, source = values(40_000, "f8"), values((200, 200), "f8")
    plan = gs.explain(relax, u, source)
    assert traffic(plan) == (3 * u.nbytes, u.nbytes + 6)
    assert "needed at test_contract.py:" in str(plan)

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


def drift(x, turns):
    means = []
    for i in range(turns):
        x = 0.99 * x + np.sqrt(x + i)
        means.append(x.mean())
    return means


def record(x, turns):
    peaks = []
    for _ in range(turns):
        x[1:] = x[:-1] * 0.5
        peaks.append((x * x)[::2].max())
    return peaks


@pytest.mark.gpu
@pytest.mark.parametrize("loop", [drift, record])
def test_a_long_loop_does_not_hoard(backend, loop):
    x, turns = abs(values(4000 if backend.is_simulated else 1 << 20, "f8")), 120
    resident = gs.asarray(x)
    gs.set_memory_limit(gs.memory_info().used + 6 * x.nbytes + 1024 * turns)
    np.testing.assert_allclose(list(map(float, gs.fuse(loop)(resident, turns))), loop(x, turns))


def test_a_long_loop_repeats_its_programs(backend):
    def f(x):
        for _ in range(20_000):
            x = (x * 0.5 + 1) * x.dtype.type(0.25)
        return x

    for x in np.ones(4), gs.ones(4, device="cpu"):
        stages = gs.explain(gs.fuse(f), x, device="cpu").stages
        assert len(stages) > 20 and len({stage.steps for stage in stages[3:-3]}) <= 3


def test_a_long_loop_can_be_interrupted(backend):
    code = f"""
        import signal
        gs.set_default_device({backend.device!r})
        signal.signal(signal.SIGALRM, signal.default_int_handler)

        @gs.fuse
        def for_ever(x):
            signal.setitimer(signal.ITIMER_REAL, 0.5)
            while True:
                x[1:] = x[:-1] + x.mean()

        x = np.ones(100)
        try:
            for_ever(x)
        except KeyboardInterrupt:
            assert x.flags.writeable and gs.sum([1, 2]) == 3
    """
    in_child(code)


def test_a_small_stack_is_enough(backend):
    code = f"""
        import threading
        gs.set_default_device({backend.device!r})
        gs.sum([1])

        @gs.fuse
        def f(x):
            t = x
            for _ in range(63):
                t = t + 1
            x[1:] = t[:-1]
            return t.reshape(2, 2)[1:]

        results = []
        threading.stack_size({256 if "asan" in os.environ.get("LD_PRELOAD", "") else 64} << 10)
        thread = threading.Thread(target=lambda: results.append(f(np.zeros(4))))
        thread.start()
        thread.join()
        assert results[0].tolist() == [[63, 63]]
    """
    in_child(code)


@pytest.mark.gpu
def test_arrays_that_a_loop_has_dropped_are_freed(backend):
    chunk, total = np.ones(backend.many), gs.zeros(backend.many)

    @gs.fuse
    def add_chunks(total):
        for _ in range(30):
            total += gs.asarray(chunk)

    gs.set_memory_limit(gs.memory_info().used + 10 * chunk.nbytes)
    add_chunks(total)
    assert float(total.min()) == 30
