"""Runs a list of calls beside NumPy's, in every way of placing their operands.

support/calls.py describes how a call is written and marked.
"""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gridstride as gs
from support.calls import as_call
from support.comparisons import assert_same, quietly
from support.data import values
from support.marks import IS_NUMPY_2_0
from support.stores import Stored
from support.strategies import placed

# The parameters of a call pick from these by name. Most have the shape (9, 6). `s` holds special
# values, `v` fits a row and `w` a column, `k` holds indices, `n` holds counts, and `e` is empty.
# `square` and `squares` are close to the identity.
OPERANDS = {
    "a": values((9, 6), "f8"),
    "b": values((9, 6), "f4", 1),
    "c": values((5, 4, 6), "f8", 2),
    "s": values((9, 6), "f8", 3, special=True),
    "z": values((9, 6), "c16", 4),
    "i": values((9, 6), "i4", 5),
    "u": values((9, 6), "u1", 6),
    "h": values((9, 6), "f2", 7),
    "m": values((9, 6), "?", 8),
    "v": values(6, "f8", 9),
    "w": np.abs(values(9, "f8", 10)),
    "k": np.array([3, 0, -1, 5, 5, -6, 2]),
    "n": np.array([2, 0, 1, 3, 0, 0, 4, 1, 1], "u2"),
    "e": np.zeros((0, 6)),
    "p": values((40, 50), "f4", 11),
    "q": values((3, 50, 37), "f8", 12),
    "square": values((6, 6), "f8", 14) / 100 + np.eye(6),
    "squares": values((5, 6, 6), "f8", 15) / 100 + np.eye(6),
    "gaps": np.where(values((9, 6), "?", 13) & (np.arange(6) > 0), np.nan, values((9, 6), "f8")),
}


def operands_of(call):
    return [x.copy() for x in call.pick(OPERANDS)]


def ways_to_run(call, backend):
    """Yields a name, a function that runs the call in that way, and whether it gives Arrays."""
    ours, numpys, operands = call.using(gs), call.using(np), operands_of(call)
    split_first = [gs.scatter(x, backend.four, axis=0) for x in operands]
    split_last = [gs.scatter(x, backend.four, axis=-1) for x in operands]
    swapped = [x.astype(x.dtype.newbyteorder(), order="F") for x in operands]
    if call.takes_xp:
        yield "host", lambda: ours(*operands), False
        yield "two devices", lambda: gs.fuse(ours)(*operands, device=backend.four[:2]), False
    yield "fused on the host", lambda: gs.fuse(numpys)(*operands), False
    yield "resident", lambda: ours(*map(gs.asarray, operands)), True
    yield "fused", lambda: gs.fuse(ours)(*map(gs.asarray, operands)), True
    yield "through NumPy", lambda: numpys(*split_first), True
    yield "split last", lambda: ours(*split_last), True
    yield "split and fused", lambda: gs.fuse(ours)(*split_first), True
    if not call.depends_on_layout:
        yield "swapped", lambda: gs.fuse(ours)(*swapped), False


def assert_matches(got, want, gives_arrays, note):
    """Compares types, shapes, dtypes and values, through any tuples and lists."""
    if isinstance(want, tuple | list):
        assert type(got) is type(want) and len(got) == len(want), note
        for got_item, wanted_item in zip(got, want, strict=True):
            assert_matches(got_item, wanted_item, gives_arrays, note)
    elif isinstance(got, Stored):  # The call has returned its argument.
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


def kinds_of_results(x):
    """Calls each result "scalar", "flat" if it can be written through its `ravel`, or "other"."""
    if isinstance(x, tuple | list):
        return [kind for item in x for kind in kinds_of_results(item)]
    if not hasattr(x, "shape") or isinstance(x, np.generic) or getattr(x, "_is_scalar", False):
        return ["scalar"]
    try:
        flat = x.ravel()
        flat[...] = flat
    except ValueError:
        return ["other"]
    return ["flat" if not x.size or gs.may_share_memory(x, flat) else "other"]


def check_every_placement(backend, call):
    with quietly():
        want = call.using(np)(*operands_of(call))
    for name, run, gives_arrays in ways_to_run(call, backend):
        with np.errstate(all="ignore"):  # Some calls apply NumPy's own operators to ndarrays.
            assert_matches(run(), want, gives_arrays, name)


def check_scalars_and_views(call, order):
    ours, numpys = call.using(gs), call.using(np)
    operands = [x.copy(order) for x in call.pick(OPERANDS)]
    with quietly():
        want = kinds_of_results(numpys(*operands))
        results = [gs.fuse(numpys)(*operands), ours(*map(gs.asarray, operands))]
        if call.takes_xp:
            results.append(ours(*operands))
    for result in results:
        for got, wanted in zip(kinds_of_results(result), want, strict=True):
            assert got == wanted or (got, wanted) == ("flat", "other")


def check_replay(call):
    """Compares a replay with an ordinary call, on other values than those that were recorded."""

    def outcome(operands):
        try:
            result = call.using(gs)(*map(gs.asarray, operands))
        except (ValueError, IndexError) as error:
            return repr(error)
        results = result if isinstance(result, tuple | list) else [result]
        return type(result), kinds_of_results(result), [pickle.dumps(x) for x in results]

    others = [np.roll(x, 1) for x in operands_of(call)]
    with quietly():
        want = outcome(others)
        gs._core.forget_default()  # which drops all recordings
        for _ in range(2):
            outcome(operands_of(call))
        assert outcome(others) == want


def check_stores(small_slabs, call):
    ours, operands = call.using(gs), operands_of(call)
    stores = [Stored(x.copy(), (2, 3, 4)[: x.ndim]) if x.size else x for x in operands]
    small_slabs(max(12, max(x.size for x in operands) // 5))
    with quietly():
        want = call.using(np)(*operands)
        assert_matches(gs.fuse(ours)(*stores), want, False, "fused")
        if call.takes_xp and not call.prepares_operands:
            assert_matches(ours(*stores), want, False, "plain")


def check_mixed_placements(backend, data, call):
    ours, operands = call.using(gs), operands_of(call)
    mixed = [data.draw(placed(x, backend)) for x in operands]
    if data.draw(st.booleans()):
        ours = gs.fuse(ours)
    with quietly():
        want = call.using(np)(*operands)
        got = ours(*mixed)
    assert_matches(got, want, any(isinstance(x, gs.Array) for x in mixed), repr(call))


def check_refusal(backend, error, call):
    with pytest.raises(error):
        call.using(np)(*operands_of(call))
    for _, run, _ in ways_to_run(call, backend):
        with pytest.raises(error):
            run()


def is_skipped(call):
    return IS_NUMPY_2_0 and call.needs_numpy_2_1


def can_mix_placements(call):
    if is_skipped(call) or call.needs_one_placement:
        return False
    return call.takes_xp and len(call.operand_names) >= 2


def as_parameter(call, *others):
    skip = pytest.mark.skip(reason="NumPy 2.0 lacks this call, or has since changed it")
    return pytest.param(call, *others, id=repr(call), marks=[skip] if is_skipped(call) else [])


def beside_numpy(calls, refused=None):
    """Returns a class of tests, for a file to bind to a name that starts with `Test`.

    Each of `calls` must give NumPy's result. `refused` maps types of exception to lists of calls
    that must raise them, in NumPy and in gridstride.
    """
    calls = [as_call(call) for call in calls]
    every_call = [as_parameter(call) for call in calls]
    for_stores = [as_parameter(call) for call in calls if not call.depends_on_layout]
    mixable = [call for call in calls if can_mix_placements(call)]
    refusals = [
        as_parameter(as_call(call), error)
        for error, bad_calls in (refused or {}).items()
        for call in bad_calls
    ]

    class Tests:
        @pytest.mark.parametrize("call", every_call)
        def test_in_every_placement(self, backend, call):
            check_every_placement(backend, call)

        @pytest.mark.parametrize("order", "CF")
        @pytest.mark.parametrize("call", every_call)
        def test_scalars_and_views(self, backend, call, order):
            check_scalars_and_views(call, order)

        @pytest.mark.parametrize("call", every_call)
        def test_replayed(self, backend, call):
            if backend.is_simulated:
                pytest.skip("a replay is the same for any back end, and this one is slow")
            check_replay(call)

        @pytest.mark.parametrize("call", for_stores)
        def test_on_stores(self, backend, small_slabs, call):
            check_stores(small_slabs, call)

        if mixable:

            @given(data=st.data())
            def test_in_mixed_placements(self, backend, data):
                check_mixed_placements(backend, data, data.draw(st.sampled_from(mixable)))

        if refusals:

            @pytest.mark.parametrize(("call", "error"), refusals)
            def test_refused(self, backend, call, error):
                check_refusal(backend, error, call)

    return Tests
