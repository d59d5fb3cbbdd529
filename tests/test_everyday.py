"""The functions that are composed in Python, beside NumPy's, in every way of calling them."""

import math
import pickle
import re

import numpy as np
import pytest
from everyday import CALLS, MADE, OPERANDS, REFUSED, calls_in
from hypothesis import given
from hypothesis import strategies as st
from support.comparisons import assert_same, quietly
from support.data import values
from support.marks import IS_NUMPY_2_0
from support.stores import Stored
from support.strategies import placed

import gridstride as gs

DIFFERS_IN_NUMPY_2_0 = r"unstack|cumulative_|reshape.*copy=|nonzero\(a\[0, 0|True, 0\)|round\(z,"


def as_function(call, xp):
    """A function of the operands that the call names, and those."""
    if IS_NUMPY_2_0 and re.search(DIFFERS_IN_NUMPY_2_0, call):
        pytest.skip("NumPy 2.0 lacks this call, or has since changed it")
    names = sorted(set(re.findall(r"(?<![\w.])\w+", re.sub('".*?"', "", call))) & set(OPERANDS))
    function = eval(f"lambda {', '.join(names)}: {call}", {"xp": xp, "np": np})
    return function, [OPERANDS[name].copy() for name in names]


def ways(call, backend):
    """For each: its name, the call, and whether that gives Arrays."""
    (ours, operands), (numpys, _) = as_function(call, gs), as_function(call, np)
    swapped = [x.astype(x.dtype.newbyteorder(), order="F") for x in operands]
    first, last = ([gs.scatter(x, backend.four, axis=a) for x in operands] for a in (0, -1))
    if call.startswith("xp."):
        yield "host", lambda: ours(*operands), False
        yield "two devices", lambda: gs.fuse(ours)(*operands, device=backend.four[:2]), False
    yield "fused on the host", lambda: gs.fuse(numpys)(*operands), False
    yield "resident", lambda: ours(*map(gs.asarray, operands)), True
    yield "fused", lambda: gs.fuse(ours)(*map(gs.asarray, operands)), True
    yield "through NumPy", lambda: numpys(*first), True
    yield "split last", lambda: ours(*last), True
    yield "split and fused", lambda: gs.fuse(ours)(*first), True
    if not re.search(r'"K"|copy=False', call):
        yield "swapped", lambda: gs.fuse(ours)(*swapped), False


def compare(got, want, gives_arrays, note):
    if isinstance(want, tuple | list):
        assert type(got) is type(want) and len(got) == len(want), note
        for pair in zip(got, want, strict=True):
            compare(*pair, gives_arrays, note)
    elif isinstance(got, Stored):  # an argument, returned as it is
        assert_same(got[...], want)
    elif type(want) in (bool, float):
        assert type(got) is type(want) and got == want, note
    else:
        assert isinstance(got, gs.Array) == gives_arrays, note
        got, want = np.asarray(got), np.asarray(want)
        assert (got.shape, got.dtype.newbyteorder("=")) == (want.shape, want.dtype), note
        if want.dtype.kind in "fc":
            rtol = 64 * np.finfo(want.dtype).eps if want.dtype != "f2" else 2e-3
            largest = np.abs(want[np.isfinite(want)]).max(initial=0)
            atol = rtol * largest if largest < 1e30 else 0
            np.testing.assert_allclose(got, want, rtol, atol, err_msg=note)
        else:
            np.testing.assert_array_equal(got, want, err_msg=note)


@pytest.mark.parametrize("call", CALLS)
def test_as_numpy(backend, call):
    function, operands = as_function(call, np)
    with quietly():
        want = function(*operands)
    for name, run, gives_arrays in ways(call, backend):
        with np.errstate(all="ignore"):  # for the operators on ndarrays in some calls
            compare(run(), want, gives_arrays, name)


def kinds(x):
    """Which results are scalars, and which are arrays that can be written through `ravel`."""
    if isinstance(x, tuple | list):
        return [kind for item in x for kind in kinds(item)]
    if not hasattr(x, "shape") or isinstance(x, np.generic) or getattr(x, "_is_scalar", False):
        return ["scalar"]
    try:
        flat = x.ravel()
        flat[...] = flat
    except ValueError:
        return ["other"]
    return ["flat" if not x.size or gs.may_share_memory(x, flat) else "other"]


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("call", CALLS)
def test_results_are_scalars_and_have_views_as_numpys_do(backend, call, order):
    (numpys, operands), (ours, _) = as_function(call, np), as_function(call, gs)
    operands = [x.copy(order) for x in operands]
    with quietly():
        want = kinds(numpys(*operands))
        results = [gs.fuse(numpys)(*operands), ours(*map(gs.asarray, operands))]
        results += [ours(*operands)] if call.startswith("xp.") else []
    for result in results:
        for got, wanted in zip(kinds(result), want, strict=True):
            assert got == wanted or (got, wanted) == ("flat", "other")


@pytest.mark.parametrize(
    ("error", "call"),
    [(error, call) for error, calls in REFUSED.items() for call in calls_in(calls)],
)
def test_refused_as_by_numpy(backend, error, call):
    function, operands = as_function(call, np)
    with pytest.raises(error):
        function(*operands)
    for _, run, _ in ways(call, backend):
        with pytest.raises(error):
            run()


@pytest.mark.parametrize("call", [call for call in CALLS if not re.search('"K"|copy=False', call)])
def test_on_stores(backend, small_slabs, call):
    (function, operands), (ours, _) = as_function(call, np), as_function(call, gs)
    stores = [Stored(x.copy(), (2, 3, 4)[: x.ndim]) if x.size else x for x in operands]
    small_slabs(max(12, max(x.size for x in operands) // 5))
    with quietly():
        want = function(*operands)
        compare(gs.fuse(ours)(*stores), want, False, "fused")
        if re.fullmatch(r"xp\.[\w.]+\((\w+(=\w+)?(, )?)*\)", call):
            compare(ours(*stores), want, False, "plain")


@given(data=st.data())
def test_operands_of_any_placement_together(backend, data):
    for call in data.draw(st.lists(st.sampled_from(CALLS), min_size=8, max_size=8)):
        function, operands = as_function(call, np)
        if (
            len(operands) < 2
            or not call.startswith("xp.")
            or re.search("out=|broadcast_a|mesh|atleast", call)
        ):
            continue
        there = [data.draw(placed(x, backend)) for x in operands]
        with quietly():
            want, ours = function(*operands), as_function(call, gs)[0]
            got = (gs.fuse(ours) if data.draw(st.booleans()) else ours)(*there)
        compare(got, want, any(isinstance(x, gs.Array) for x in there), call)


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


@pytest.mark.parametrize("axis", [0, 1])
def test_views_share_memory(backend, axis):
    x = gs.scatter(np.zeros((8, 8)), backend.four, axis=axis)
    views = [
        *(gs.flip(x), gs.moveaxis(x, 0, 1), gs.squeeze(gs.expand_dims(x, 1)), x.mT),
        *(gs.reshape(x, (8, 1, 8)), gs.split(x, 2)[1], gs.unstack(x)[3]),
    ]
    read_only = [gs.diagonal(x, 1), gs.broadcast_to(x, (2, 8, 8))]
    read_only.append(gs.lib.stride_tricks.sliding_window_view(x, 3, 1 - axis))
    copies = [gs.roll(x, 0), gs.tile(x, 1), x.flatten(), gs.copy(x), gs.pad(x, 0), gs.array(x)]
    x.fill(1)
    assert all(view.all() for view in views + read_only) and not any(y.any() for y in copies)
    for view in read_only:
        with pytest.raises(ValueError, match="read-only"):
            view[...] = 2
        with pytest.raises(ValueError, match="read-only"):
            view[[0]] = 2


@pytest.mark.parametrize("call", MADE)
def test_made_arrays_have_numpys_bits(backend, call):
    want = eval(f"np.{call}")
    for device in (None, backend.four):
        make = eval(f"lambda: gs.{call[:-1]}, device=device)", {**globals(), "device": device})
        for got in (make(), gs.fuse(make)()):
            assert isinstance(got[0] if type(want) is tuple else got, gs.Array)
            assert_same(got, want)


def test_makers_follow_like_and_join_arrays_in_lists(backend):
    x = gs.asarray([1.0, 2.0])
    assert_same(gs.array([[x, x], [x * 2, [0, 0]]]), [[[1.0, 2], [1, 2]], [[2, 4], [0, 0]]])
    assert np.arange(3, like=x).device == np.eye(2, like=x).device == x.device
    line, step = np.linspace(x[0], x[1], 5, retstep=True)
    assert_same(line, np.linspace(1, 2, 5))
    assert float(step) == 0.25


def test_sizes_and_ends_may_be_computed(backend):
    @gs.fuse
    def f(x):
        edges = np.linspace(x.min(), x.max(), 3)
        counts = np.bincount(x, minlength=x.max() + 2)
        return np.histogram(x, edges)[0], counts, np.searchsorted(x + 0j, 2)

    for got, want in zip(f(a := np.arange(5)), f.__wrapped__(a), strict=True):
        assert type(got) is type(want)
        assert_same(got, want)
    assert gs.quantile([1, np.inf], 1) == np.inf


def test_made_arrays_take_no_memory_when_fused(backend):
    def triangle(n):
        return (gs.eye(n) * gs.arange(n) + gs.linspace(0, 0, n)).sum()

    (stage,) = [s for s in gs.explain(gs.fuse(triangle), 10**5).stages if s.reads_arguments]
    assert stage.bytes_read < 10**7 and stage.bytes_written < 100
    assert float(gs.fuse(triangle)(300)) == 299 * 150


def test_a_result_beyond_memory_is_refused_at_once(backend):
    x = gs.zeros(1000)
    for make in (
        lambda: gs.arange(2**48),
        lambda: gs.tile(x, 2**38),
        lambda: gs.repeat(x, 2**38),
        lambda: gs.pad(x, 2**47),
        lambda: gs.random.default_rng().random(2**48),
        lambda: x[:, None, None][gs.broadcast_to(x.astype(int), (2**38, 1000))],
        lambda: gs.broadcast_to(x[:99], (2**24, 99)) @ gs.broadcast_to(x[:99, None], (99, 2**24)),
    ):
        with pytest.raises(MemoryError):
            make()
    assert not x.any()


def test_a_missing_name_says_what_to_do():
    with pytest.raises(AttributeError, match=r"use np\.fft.*gs\.gather"):
        _ = gs.fft
    with pytest.raises(AttributeError, match=r"no attribute 'nonsense'$"):
        _ = gs.nonsense
    with pytest.raises(AttributeError, match=r"ndarray\.view is not implemented.*gs\.gather"):
        _ = gs.zeros(1, device="cpu").view


def test_python_treats_fused_values_as_numpys(backend):
    def program(a, k):
        row = a[np.array(0)]
        row += 1  # a copy, as the index is an array
        a[k.argmin()] += 1
        rows = [float(each[0]) for each in reversed(a)]
        rounded = round(a.sum()), float(round(a.mean(), 2)), math.trunc(-a[1, 1])
        return rows, rounded, [0] * k.sum(), k[1] * (7,), a.itemsize

    a, b, k = np.full((2, 2), 0.37), np.full((2, 2), 0.37), np.array([2, 1])
    assert gs.fuse(program)(a, k) == program(b, k)
    assert_same(a, b)


def test_functions_pickle_by_name():
    for function in (gs.hypot, gs.special.erf, gs.roll, gs.linalg.norm, gs.where, gs.dot):
        assert pickle.loads(pickle.dumps(function)) is function
