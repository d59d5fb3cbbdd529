import collections
import pickle
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import jobs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import basic_indices
from support.comparisons import assert_same
from support.data import values
from support.processes import in_child
from support.strategies import launch_options, placed

import gridstride as gs


@gs.fuse
def rmse(a, b):
    """Root mean square error."""
    return gs.sqrt(gs.mean((a - b) ** 2))


STEPS = [
    lambda a, b: a + b,
    lambda a, b: a * b,
    lambda a, b: a / (abs(b) + 1.5),
    lambda a, b: gs.where(a > b, a, 2),
    lambda a, b: np.tanh(a).astype("f2") - b,
    lambda a, b: a[::-1] - b,
    lambda a, b: a[:, 3:4] * b[1],
    lambda a, b: a - gs.max(b, axis=0),
    lambda a, b: (b > 1).sum(axis=1, keepdims=True) + a,
    lambda a, b: (a.T * 3).T + b.argmin(),
]


@given(data=st.data())
def test_random_programs_give_the_bits_of_the_unfused_calls(backend, data):
    shape = data.draw(st.sampled_from([(3, 5), (70, 33), (9, 1100)]))
    picks = st.tuples(st.sampled_from(STEPS), st.integers(1, 6), st.integers(1, 6))
    recipe = data.draw(
        st.lists(picks, min_size=1, max_size=data.draw(st.sampled_from([4, 12, 60])))
    )
    index = data.draw(basic_indices(shape, allow_newaxis=True))

    def program(*arrays):
        known = list(arrays)
        for step, i, j in recipe:
            known.append(step(known[-min(i, len(known))], known[-min(j, len(known))]))
        return known[-1][index], known[-2].copy(), known[-1]

    plain = [values(shape, dtype, seed) for seed, dtype in enumerate(["i2", "f4", "f8"])]
    operands = [data.draw(placed(a, backend)) for a in plain]
    fused = gs.fuse(program)(*operands, **data.draw(launch_options(backend, *operands)))
    for got, want in zip(fused, program(*map(gs.asarray, plain)), strict=True):
        np.testing.assert_array_equal(np.asarray(got), np.asarray(want), strict=True)


@pytest.mark.parametrize(
    ("function", "passes"),
    [
        (lambda x, y: gs.sqrt(gs.mean((x - y) ** 2)), 1),
        (
            lambda x, y: (
                x + y,
                x * y,
                gs.sum(x, axis=0),
                gs.var(y, axis=0),
                gs.argmax(x - y, axis=0),
            ),
            1,
        ),
        (lambda x, y: (x * y)[1:] - (x * y)[:-1], 1),
        (lambda x, y: x.sum(1) / y.sum(1), 1),
        (lambda x, y: x - gs.mean(x, axis=0), 2),
        (lambda x, y: (x * 2, (x - x.mean(0)) / x.std(0)), 2),
        (lambda x, y: (x.sum(0), x.sum(1)), 2),
    ],
)
def test_passes(backend, function, passes):
    x, y = values((200, 90), "f8"), values((200, 90), "f8", 1)
    assert gs.explain(gs.fuse(function), x, y).passes == passes
    got, want = gs.fuse(function)(x, y), function(x, y)
    for g, w in zip(got, want, strict=True) if isinstance(want, tuple) else [(got, want)]:
        np.testing.assert_allclose(g, w, rtol=1e-11, strict=True)


def test_the_frames_are_read_once(backend):
    raw, darks, flats = jobs.make_flatfield(100_000)
    plan = gs.explain(gs.fuse(jobs.flatfield), gs, raw, darks, flats)
    assert plan.passes == 2
    assert sum(stage.bytes_read for stage in plan.stages) < 1.5 * raw.nbytes


def test_common_subexpressions_are_shared(backend):
    (stage,) = gs.explain(gs.fuse(lambda x: gs.exp(x * 2) + gs.exp(x * 2)), np.ones(9)).stages
    assert (stage.inputs, stage.steps) == (1, 3)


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
    """In a new process, where nothing else counts against the limit."""
    code = """
        x = np.random.default_rng(0).random((512, 512), "f4")
        centre = gs.fuse(lambda x: x - x.max(axis=0))
        gs.set_memory_limit(x.nbytes // 2)
        assert sum(s.bytes_uploaded for s in gs.explain(centre, x).stages) == 2 * x.nbytes
        assert np.array_equal(centre(x), x - x.max(axis=0))
        gs.set_memory_limit(8 * x.nbytes)
        ballast = gs.empty(x.size * 15 // 2, "f4")
        assert np.array_equal(centre(x), x - x.max(axis=0))
        # Room for the upload but for nothing beside it; and shards of which some are empty.
        del ballast
        ballast = gs.empty(x.size * 7, "f4")
        assert np.array_equal(centre(x), x - x.max(axis=0))
        cube = x.reshape([2] * 18)
        assert np.array_equal(centre(cube, device=[0] * 4), cube - cube.max(axis=0))
    """
    in_child(code, GRIDSTRIDE_NUM_THREADS="16")


@pytest.mark.parametrize("place", [np.asarray, gs.asarray])
def test_long_programs_are_split(backend, place):
    def horner(x):
        total = x * 0
        for k in range(700):
            total = total * x + 1 / (k + 1)
        return total

    def rows(m):
        total = gs.zeros_like(m[0])
        for i, row in enumerate(m):
            total += row * m[i, 0]
        return total, *(row.max() for row in m)

    def smooth(x):
        for _ in range(40):
            x = (x[2:] + x[:-2]) * 0.25 + x[1:-1] * 0.5
        return x

    x, m = values(3000, "f4") / 20, values((50, 300), "f4")
    assert_same(gs.fuse(horner)(place(x)), horner(x))
    assert_same(gs.fuse(smooth)(place(x)), smooth(x))
    for got, want in zip(gs.fuse(rows)(place(m)), rows(m), strict=True):
        assert_same(got, want)


def test_memmaps_in_and_out(backend, tmp_path):
    raw = values((backend.many // 500, 500), "u2")
    np.save(tmp_path / "raw.npy", raw)
    out = np.lib.format.open_memmap(tmp_path / "out.npy", "w+", "f4", raw.shape)
    job = gs.fuse(lambda raw, dark: (raw - dark, (raw - dark).sum(axis=0)))
    result, total = job(
        np.load(tmp_path / "raw.npy", mmap_mode="r"),
        np.float32(3),
        out=(out, None),
        device=backend.four,
    )
    assert result is out
    assert_same(out, raw - np.float32(3))
    assert_same(total, np.asarray(out).sum(axis=0))


def test_outs_may_be_the_arguments(backend):
    for place in (np.array, gs.asarray):
        a, b = place(np.arange(5000.0)), place(np.ones(5000))
        plan = gs.explain(gs.fuse(lambda u, v: (u + 1, v * 2)), a, b, out=(a, b))
        assert [stage.temporary_bytes for stage in plan.stages] == [0]
        gs.fuse(lambda a, b: (b + a.max(), a - b))(a, b, out=(a, b))
        assert_same(a, np.full(5000, 5000.0))
        assert_same(b, np.arange(5000.0) - 1)


def test_nothing_is_stale(backend):
    state = {"scale": 2, "offset": np.zeros(3)}
    f = gs.fuse(
        lambda x, power, *, axis=None: ((x * state["scale"] + state["offset"]) ** power).sum(axis)
    )
    assert f(np.ones((2, 3)), 2) == 24
    state["scale"] = 3
    state["offset"] += 1
    assert_same(f(np.ones((2, 3)), 3, axis=1), [192.0, 192.0])


def test_captured_arrays_that_change_during_the_trace(backend):
    def accumulate(x, scratch):
        def f(x):
            total = 0
            for k in (1, 2):
                scratch[...] = k
                total = total + x * scratch
            return total

        return gs.fuse(f)(x)

    assert_same(accumulate(np.ones(9), np.zeros(9)), np.full(9, 3.0))
    large = np.zeros(100_000)
    with pytest.raises(ValueError, match="read-only"):
        accumulate(np.ones(100_000), large)
    assert large.flags.writeable
    assert_same(accumulate(np.ones(9), gs.zeros(9)), np.full(9, 3.0))


@pytest.mark.parametrize(
    "obtain",
    [
        lambda a: pickle.loads(pickle.dumps(a, protocol=4)),
        np.from_dlpack,
        np.lib.stride_tricks.as_strided,
        lambda a: a.view(np.recarray),
        lambda a: np.frombuffer(a.tobytes()),
    ],
)
def test_a_captured_array_keeps_its_flags(backend, obtain):
    large = obtain(np.arange(40_000.0))
    before = str(large.flags)
    assert_same(gs.fuse(lambda x: x + large)(np.ones(1)), np.arange(1, 40_001.0))
    assert str(large.flags) == before


def test_threads_that_capture_one_table(backend):
    table, both = np.ones((2, 40_000)), threading.Barrier(2, timeout=60)

    def work(part):
        def f(x):
            y = x + part
            both.wait()
            if threading.current_thread().name.endswith("1"):
                time.sleep(0.1)  # so that the other ends first
                assert part is not table or not table.flags.writeable
            return y

        return gs.fuse(f)(np.ones(1)).sum()

    for parts in (list(table), [table, table]):
        with ThreadPoolExecutor(2) as threads:
            assert list(threads.map(work, parts)) == [2 * parts[0].size] * 2
        assert all(each.flags.writeable for each in (table, *parts))


def test_in_place_on_temporaries_behaves_as_in_numpy(backend):
    def f(x):
        t = alias = x * 1
        t += x[0]
        total = before = t.sum()
        total += 1
        return alias, before, total

    for got, want in zip(gs.fuse(f)(np.arange(1.0, 4)), f(np.arange(1.0, 4)), strict=True):
        assert_same(got, want)


def test_what_may_be_passed_and_returned(backend):
    Pair = collections.namedtuple("Pair", "x label")
    a = np.arange(4.0)
    pair = gs.fuse(lambda parts, n: Pair(parts[0], f"{n} of {parts[1].shape}"))([a, a], 2)
    assert pair.label == "2 of (4,)" and pair.x is a
    assert gs.fuse(lambda a, b: rmse(a, b) * 2)(a, a + 3) == 6
    assert isinstance(rmse(gs.asarray(a), 0), gs.Array)
    assert (rmse.__name__, rmse.__doc__) == ("rmse", "Root mean square error.")
    for protocol in range(2, pickle.HIGHEST_PROTOCOL + 1):
        assert pickle.loads(pickle.dumps(rmse, protocol))(a, a + 3) == 3


@pytest.mark.parametrize(
    ("function", "words"),
    [(np.fft.fft, "fft"), (np.isnat, "isnat"), (np.subtract.accumulate, "accumulate")],
)
def test_what_arrays_lack_is_named(backend, function, words):
    with pytest.raises(TypeError, match=words):
        gs.fuse(lambda x: function(x))(np.ones(3))


def test_a_parameter_named_like_a_keyword_is_the_functions_own(backend):
    def f(x, grid, out=None):
        out[...] = x * grid

    out = np.zeros(3)
    assert gs.fuse(f)(np.ones(3), grid=np.arange(3), out=out, block=32) is None
    assert_same(out, np.arange(3.0))


def test_other_misuse(backend):
    escaped = []
    gs.fuse(escaped.append)(np.ones(3))
    with pytest.raises(TypeError, match="outlived"):
        escaped[0] + 1
    with pytest.raises(ValueError, match="negative integer powers"):
        gs.fuse(lambda x: x ** (x - 2))(np.arange(4))
    with pytest.raises(ValueError, match="out has 2"):
        rmse(np.ones(3), 1, out=(None, None))
