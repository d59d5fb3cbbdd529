"""Where NumPy gives a scalar, an Array acts as one."""

import copy
import operator
import pickle

import numpy as np
import pytest
from support.comparisons import assert_same
from support.marks import plain_and_fused

import gridstride as gs


@plain_and_fused
@pytest.mark.parametrize(
    "make",
    [
        lambda x: 0.5 / x.max(),
        lambda x: x[2],
        lambda x: x @ x,
        lambda x: np.median(x),
        lambda x: x.sum().astype("f4"),
        lambda x: x.mean(where=x > 1),
        lambda x: np.take(x, 1),
        lambda x: +x[0, ...],
        lambda x: copy.copy(x.min()),
    ],
)
def test_a_running_total_keeps_its_history(place, fuse, make):
    def totals(x):
        total, history = 0, []
        for _ in range(3):
            total += make(x)
            history.append(total)
        first = second = make(x)
        second += 1
        return [*history, first, second]

    a = np.arange(1.0, 6)
    assert list(map(float, fuse(totals)(place(a)))) == totals(a)


@plain_and_fused
def test_an_array_with_no_axes_still_changes_in_place(backend, fuse):
    def accumulate(x):
        for total in gs.zeros(()), x[0, ...], gs.asarray(x.sum()), gs.where(True, x[1], 0):
            alias, before = total, float(total)
            total += 1
            assert float(alias) == before + 1

    fuse(accumulate)(x := gs.ones(3))
    assert x.tolist() == [2, 1, 1]


@plain_and_fused
@pytest.mark.parametrize(
    "write",
    [
        lambda x: operator.setitem(x[1], ..., 1),
        lambda x: operator.setitem(x[1], True, 1),
        lambda x: gs.add(1, 2, out=x[1]),
        lambda x: gs.sum(x, out=x[1]),
        lambda x: gs.median(x, out=x[1]),
        lambda x: gs.copyto(x.sum(), 1),
        lambda x: setattr(x[1], "real", 1),
        lambda x: gs.fuse(gs.sum)(x, 0, None, x[1]),
    ],
)
def test_a_scalar_cannot_be_written(place, fuse, write):
    x = gs.asarray(place(np.zeros(3)))
    with pytest.raises(TypeError, match=r"x\[i, ...\]"):
        fuse(write)(x)
    assert not x.any()


@plain_and_fused
def test_arrays_made_from_a_scalar_are_copies(place, fuse):
    def work(x):
        element = x[0]
        made = element[...], element[None], element.reshape(1), np.atleast_1d(element)
        for each in made:
            each += 1
        return element, *made

    a = np.array([4, 5])
    for got, want in zip(fuse(work)(x := place(a.copy())), work(a), strict=True):
        assert_same(got, want)
    assert_same(x, a)


def test_a_scalar_is_a_key_an_index_and_a_count(backend):
    a = np.array([3, 9, 3], "i2")
    x = gs.asarray(a)
    assert set(x) == {3, 9} and {9: "nine"}[x.max()] == "nine"
    assert ([0] * x.argmax(), x[0] * (1,), "ab"[x.argmax()]) == ([0], (1, 1, 1), "b")
    assert np.zeros(x[0]).shape == (3,) and a[x.argmax()] == 9
    assert bytes(x) == bytes(a) and bytes(x[0]) == bytes(a[0])
    nan = gs.asarray([np.nan])[0]
    assert nan in {nan}
    assert hash(pickle.loads(pickle.dumps(x.sum()))) == hash(15)
    with pytest.raises(TypeError, match="unhashable"):
        hash(x[0, ...])


def test_a_scalar_seeds_a_generator(backend):
    seed = gs.random.default_rng(0).integers(2**32)
    for form in (lambda x: x, lambda x: [x, 1]):
        got, want = (gs.random.default_rng(form(x)).random(3) for x in (seed, int(seed)))
        assert_same(got, want)


def test_an_element_is_a_snapshot(make_array):
    x = make_array([0, 1, 2])
    x[0], x[1] = x[1], x[0]
    assert_same(x, [1, 0, 2])
    element = alias = x[2]
    element += 0.5
    items = list(x)
    x[...] = 9
    assert (element, alias, items) == (2.5, 2, [1, 0, 2])
    x[1] += 1
    assert_same(x, [9, 10, 9])
