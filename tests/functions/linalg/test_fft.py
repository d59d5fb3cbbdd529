"""Fourier transforms."""

import threading

import numpy as np
import pytest
import simulator
from hypothesis import given
from hypothesis import strategies as st
from support.beside_numpy import assert_matches, beside_numpy
from support.calls import needs_numpy_2_1, prepares_operands
from support.comparisons import assert_same
from support.data import values
from support.processes import in_child
from support.strategies import placed

import gridstride as gs

# Each call is run beside NumPy's. Its parameters pick from OPERANDS in support/beside_numpy.py.
# NumPy 2.0's transforms are always in C order.
CALLS = [
    needs_numpy_2_1(lambda xp, z: xp.fft.fft(z)),
    needs_numpy_2_1(lambda xp, i: xp.fft.ifft(i, 12, 0, "ortho")),
    needs_numpy_2_1(lambda xp, b: xp.fft.rfft(b, 7, 0)),
    needs_numpy_2_1(lambda xp, z: xp.fft.irfft(z, norm="forward")),
    needs_numpy_2_1(lambda xp, z: xp.fft.hfft(z, 9)),
    lambda xp, v: xp.fft.ihfft(v),
    needs_numpy_2_1(lambda xp, a: xp.fft.fft2(a)),
    needs_numpy_2_1(lambda xp, z: xp.fft.irfft2(z)),
    needs_numpy_2_1(lambda xp, c: xp.fft.rfftn(c, (4, 7), (2, 0))),
    needs_numpy_2_1(lambda xp, c: xp.fft.ifftn(c)),
    lambda xp, h: xp.fft.fft(h, 1),
    lambda xp, e: xp.fft.fft(e, 3, 0),
    lambda xp, c: xp.fft.fftshift(c),
    lambda xp, i: xp.fft.ifftshift(i, 0),
    needs_numpy_2_1(prepares_operands(lambda xp, a: xp.fft.irfft(xp.fft.rfft(a[1:, 1:]) * 2, 5))),
]
REFUSED = {
    ValueError: [
        lambda xp, a: xp.fft.fft(a, 0),
        lambda xp, a: xp.fft.fft(a, norm="none"),
        lambda xp, a: xp.fft.fftn(a, (2, 2), (0,)),
        lambda xp, e: xp.fft.ifft(e, axis=0),
    ],
    IndexError: [lambda xp, v: xp.fft.fft2(v)],
    TypeError: [lambda xp, z: xp.fft.rfft(z)],
}

TestBesideNumPy = beside_numpy(CALLS, REFUSED)


@given(data=st.data())
def test_any_axes_and_lengths(backend, data):
    name = data.draw(st.sampled_from(["fftn", "ifftn", "rfftn", "irfftn"]))
    shape = data.draw(st.lists(st.integers(1, 5), min_size=1, max_size=4))
    axes = data.draw(st.permutations(range(len(shape))))[: data.draw(st.integers(1, 4))]
    lengths = [data.draw(st.sampled_from([shape[axis], 1, 4, 7])) for axis in axes]
    norm = data.draw(st.sampled_from([None, "ortho", "forward"]))
    x = values(shape, data.draw(st.sampled_from(["f4", "f8"] + ["c8", "c16"] * (name != "rfftn"))))
    operand = data.draw(placed(x, backend))
    got = getattr(gs.fft, name)(operand, lengths, axes, norm)
    want = getattr(np.fft, name)(x, lengths, axes, norm)
    assert_matches(got, want, isinstance(operand, gs.Array), name)
    assert_same(np.asarray(operand).astype(x.dtype), x)


def test_an_axis_can_be_transformed_twice(backend):
    x = values((4, 3), "c16")
    assert_matches(gs.fft.fftn(x, axes=(0, 1, 0)), np.fft.fftn(x, axes=(0, 1, 0)), False, "")


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_reals_that_start_between_pairs(backend, dtype):
    x = values(17, dtype)
    spectrum = gs.fft.rfft(gs.asarray(x)[1:])
    assert_matches(spectrum, np.fft.rfft(x[1:]), True, "from")
    out = gs.zeros(17, dtype)
    gs.fft.irfft(spectrum, norm="forward", out=out[1:])
    assert_matches(out, np.concatenate([x[:1] * 0, 16 * x[1:]]), True, "to")


@pytest.mark.parametrize("n", [1, 6, 7])
def test_frequencies(backend, n):
    assert_same(gs.fft.fftfreq(n, 0.3), np.fft.fftfreq(n, 0.3))
    assert_same(gs.fft.rfftfreq(n, 0.3), np.fft.rfftfreq(n, 0.3))


def test_a_batch_stays_split_as_it_is(backend):
    x = gs.scatter(values((8, 6), "f8"), backend.four, sizes=[1, 0, 5, 2])
    result = gs.fft.rfft(x)
    assert [len(shard) for shard in result.shards] == [1, 0, 5, 2]


@pytest.mark.simulated
@pytest.mark.gpu
def test_the_split_axis_takes_one_exchange(backend):
    x = gs.scatter(values((32, 32), "c16"), [0, 1])
    assert gs.explain(gs.fft.fft, x).bytes_between_gpus == 0
    assert gs.explain(gs.fft.fft2, x).bytes_between_gpus == x.nbytes // 2


@pytest.mark.gpu
def test_a_batch_larger_than_the_gpu_streams(backend):
    x = values((2**14 if backend.is_simulated else 2**18, 16), "f8")
    gs.set_memory_limit(x.nbytes // 2)
    assert_matches(gs.fft.rfft(x), np.fft.rfft(x), False, "")


@pytest.mark.simulated
@pytest.mark.gpu
def test_plans_are_few_and_give_way_to_arrays(backend):
    plans = simulator.library().sim_fourier_plans
    gs.release_memory()
    for n in range(2, 40):
        gs.fft.fft(gs.ones(n))
    assert plans() == 16
    gs.release_memory()
    assert plans() == 0 and gs.memory_info().cached == 0

    gs.fft.fft(gs.ones(64))
    gs.set_memory_limit(4 << 20)
    gs.fft.fft(gs.ones(64))
    assert plans() == 1
    gs.empty((4 << 20) - gs.memory_info().used, np.uint8)
    assert plans() == 0


@pytest.mark.simulated
@pytest.mark.gpu
def test_any_failure_leaves_nothing_behind(backend):
    x, reported = gs.asarray(values((3, 5), "c16")), 0
    want, used = np.fft.irfft(gs.gather(x)), gs.memory_info().used
    for nth in range(1, 30):
        gs.release_memory()
        simulator.fail_call(nth)
        try:
            assert_matches(gs.fft.irfft(x), want, True, str(nth))
        except gs.CudaError:
            reported += 1
        simulator.fail_call(0)
        assert gs.memory_info().used == used
    assert reported > 3


def test_threads_may_transform_the_same_shape(backend):
    inputs, results = [values((4, 16), "c16", seed) for seed in range(4)], {}

    def work(i):
        x = gs.asarray(inputs[i])
        results[i] = [gs.gather(gs.fft.fft(x)) for _ in range(10)][-1]

    threads = [threading.Thread(target=work, args=(i,)) for i in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    for i, x in enumerate(inputs):
        assert_matches(results[i], np.fft.fft(x), False, "")


@pytest.mark.gpu
def test_without_cufft(backend):
    code = """
        assert "gridstride[fft]" in str(raises(ImportError, gs.fft.fft, gs.ones(4, device=0)))
        assert gs.fft.fft(np.ones(4), device="cpu")[0] == 4
        assert gs.fuse(np.fft.fft)(np.ones(4), device=0)[0] == 4
    """
    in_child(code, GRIDSTRIDE_CUFFT="0")
