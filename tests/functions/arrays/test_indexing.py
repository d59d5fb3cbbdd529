"""Getting and setting by masks and integer arrays, and the functions that do so."""

from unittest import mock

import numpy as np
import pytest
from hypothesis import given, reject
from hypothesis import strategies as st
from support.beside_numpy import beside_numpy
from support.calls import needs_one_placement, prepares_operands, written_by
from support.comparisons import assert_same
from support.data import DTYPES, values
from support.marks import IS_NUMPY_2_0, plain_and_fused
from support.strategies import RESIDENT, dtypes, placed, scattered, shapes

import gridstride as gs

# Each call is run beside NumPy's. Its parameters pick from OPERANDS in support/beside_numpy.py.
CALLS = [
    lambda xp, v, k: xp.take(v, k),
    lambda xp, a, k: xp.take(a, k, 1),
    prepares_operands(lambda xp, c, i: xp.take(c, i % 120)),
    lambda xp, a, i: xp.take(a, i, 0, mode="wrap"),
    lambda a, i: a.take(i, mode="clip"),
    lambda xp, a: xp.take(a, 2, 0),
    lambda xp, a: xp.take(a, []),
    lambda xp, a, m: xp.take(a, m, 0),
    prepares_operands(lambda xp, a, i: xp.take_along_axis(a, i % 6, 1)),
    lambda xp, a, k: xp.take_along_axis(a, k, None),
    prepares_operands(lambda xp, a, k: xp.take_along_axis(a, k[:, None], 0)),
    lambda a, m: a[m[:0]],
    lambda c, m: c[m[:0, :4]],
    lambda a, m: a[m],
    lambda a, w: a[w > 1],
    lambda a, v: a[:, v > 0],
    lambda v, k: v[k],
    lambda a, k: a[k, k],
    lambda a, m: a[m].mean(),
    lambda a, k: a[k, 1:4] * 2,
    lambda a, k: (a + 1)[k],
    lambda c, k: c[..., k],
    lambda c: c[[0, 1], :, [2, 3]],
    lambda a: a[a > 99],
    lambda e, k: e[:, k],
    lambda a, m: a[m[:, 0], 2],
    lambda a: a[np.array(1)],
    lambda v: v[np.array(-1)],
    lambda c: c[np.array(1), ..., np.array(2)],
    lambda xp, a: xp.diagonal(a),
    lambda xp, a: xp.diagonal(a, -4),
    lambda xp, c: xp.diagonal(c, 1, 2, 0),
    lambda a: a.diagonal(7),
    prepares_operands(lambda xp, m, a, b: xp.select([m, a > 0], [b, 2], -1)),
    lambda xp, m: xp.select([m], [1.5]),
    lambda xp, n: xp.unravel_index(n, (2, 1, 3)),
    prepares_operands(lambda xp, n: xp.ravel_multi_index((n, n // 2), (5, 3))),
    lambda xp, k: xp.ravel_multi_index((k, 1), (4, 3), "wrap", "F"),
    prepares_operands(lambda xp, a: written_by(xp.fill_diagonal, a * 1, 7)),
    needs_one_placement(
        prepares_operands(lambda xp, a, v: written_by(xp.fill_diagonal, a * 1, v[:4]))
    ),
    needs_one_placement(prepares_operands(lambda xp, a, m, w: written_by(xp.putmask, a * 1, m, w))),
    needs_one_placement(prepares_operands(lambda xp, i, u: written_by(xp.putmask, i * 1, u, 5))),
    needs_one_placement(
        prepares_operands(lambda xp, b, v, m: written_by(xp.copyto, b * 1, v, where=m))
    ),
    prepares_operands(lambda xp, u: written_by(xp.copyto, u * 1, 3)),
    lambda xp, k, a: xp.compress(k, a, 0),
    lambda xp, m, z: xp.extract(m, z),
    lambda xp, i, v, b: xp.choose(i, [v, 2, b], mode="wrap"),
    lambda m, a: m.choose([a, -1]),
    needs_one_placement(lambda xp, a, k, v: written_by(xp.put, a, k, v)),
    needs_one_placement(lambda xp, i, u: written_by(xp.put, i, u, [1, 2], mode="clip")),
    needs_one_placement(lambda xp, a, m, v: written_by(xp.place, a, m, v)),
    needs_one_placement(
        lambda xp, a: written_by(xp.put_along_axis, a, np.array([[1], [-2]]).T.repeat(9, 0), 7, 1)
    ),
    needs_one_placement(lambda xp, a: written_by(xp.fill_diagonal, a, [1, 2], wrap=True)),
    lambda xp, n: xp.unravel_index(n, (2, 3), order="F"),
    lambda xp, k, n: xp.ix_(k, [True, False, True], n),
]

REFUSED = {
    IndexError: [
        lambda xp, v, k: xp.take(v, k * 2),
        lambda xp, e, k: xp.take(e, k, 0),
        lambda xp, a, i: xp.take_along_axis(a, i, 1),
        lambda xp, a, m: xp.take_along_axis(a, m, 1),
        lambda a, v: a[v],
        lambda a, v: a[v > 0],
        lambda a, k, n: a[k, n],
        lambda a, k: a[k, 6],
        lambda a, k: a[k, k, k],
        lambda a: a[[1.5]],
        lambda a, k: a[k, "x"],
        lambda a, k: a[..., k, ...],
    ],
    ValueError: [
        lambda xp, v: xp.diagonal(v),
        lambda xp, a: xp.diagonal(a, 0, 1, 1),
        lambda xp, m, a: xp.select([m], [a, a]),
        lambda xp, n: xp.unravel_index(n, 4),
    ],
    TypeError: [
        lambda xp, i, a: xp.select([i], [a]),
        lambda xp, i, a: xp.copyto(i * 1, a),
    ],
}

TestBesideNumPy = beside_numpy(CALLS, REFUSED)


@st.composite
def keys(draw, shape):
    """Draws an index for the shape, mostly a valid one, with at least one array in it."""
    rng, items, axis = np.random.default_rng(draw(st.integers(0, 99))), [], 0
    common = draw(st.sampled_from([(5,), (1,), (3, 4), (), (0,), (70,)]))
    kinds = ["array", "array", "mask", "slice", "int", "new", "truth"]
    while axis < len(shape) and (not items or draw(st.integers(0, 5))):
        kind, n = draw(st.sampled_from(kinds)), max(shape[axis], 1)
        if kind == "array":
            own = [draw(st.sampled_from([m, m, 1])) for m in common]
            item = np.asarray(rng.integers(-n, n, own), draw(st.sampled_from(["i8", "i4"])))
        elif kind == "mask":
            item = rng.random(shape[axis : axis + draw(st.integers(1, 3))]) < rng.random()
        else:
            plain = {"slice": st.slices(n), "int": st.integers(-n, n - 1), "new": st.none()}
            item = draw(plain.get(kind, st.booleans()))
        items.append(item)
        axis += item.ndim if kind == "mask" else kind not in ("new", "truth")
    if draw(st.booleans()):
        items.insert(draw(st.sampled_from([len(items)] * 3 + list(range(len(items))))), ...)
    if not any(isinstance(item, np.ndarray) for item in items):
        items.append(True)  # NumPy treats a bool as a mask with no axes.
    return tuple(items)


def case(data, backend):
    """Draws an ndarray, an index, placed copies of both, and a way to run a function on those."""
    a = values(data.draw(shapes(600, min_ndim=1)), data.draw(dtypes))
    key, fuses = data.draw(keys(a.shape)), data.draw(st.booleans())
    x = data.draw(placed(a.copy(), backend, (*RESIDENT, "host") if fuses else RESIDENT))
    items = [data.draw(placed(i, backend)) if isinstance(i, np.ndarray) else i for i in key]
    small = data.draw(st.sampled_from([0, 1 << 24]))

    def run(function, *operands):
        with mock.patch.object(gs._algorithms.indexing, "SMALL_BYTES", small):
            return (gs.fuse(function) if fuses else function)(*operands)

    return a, key, x, tuple(items), run


@pytest.mark.parametrize("batch", range(6))
@given(data=st.data())
def test_getting(backend, batch, data):
    a, key, x, items, run = case(data, backend)
    try:
        want = a[key]
    except DeprecationWarning:  # Older NumPy only warns of some indices that are out of bounds.
        reject()
    except IndexError:
        with pytest.raises(IndexError):
            run(lambda x, key: x[key], x, items)
    else:
        got = run(lambda x, key: x[key], x, items)
        assert_same(np.asarray(got).astype(a.dtype), want)


def assign(x, key, new):
    x[key] = new


@pytest.mark.parametrize("batch", range(6))
@given(data=st.data())
def test_setting(backend, batch, data):
    a, key, x, items, run = case(data, backend)
    try:
        targets = np.arange(a.size).reshape(a.shape)[key]
    except IndexError:
        with pytest.raises(IndexError):
            run(assign, x, items, 1)
    else:
        shape = [data.draw(st.sampled_from([n, n, 1])) for n in targets.shape]
        new = values(shape[data.draw(st.sampled_from([0, 0, 1, 9])) :], a.dtype, 1)
        run(assign, x, items, data.draw(placed(new, backend)))
        for target, value in np.broadcast(
            targets, new
        ):  # NumPy itself promises no order of writes.
            a.flat[target] = value
    assert_same(np.asarray(x).astype(a.dtype), a)


@pytest.mark.parametrize("dtype", [DTYPES[i] for i in (1, 2, 10, 11, 13)], ids=str)
@pytest.mark.parametrize("share", [0.001, 0.5, 1])
def test_a_long_mask(backend, place, dtype, share):
    a = values(backend.many + 3, dtype)
    mask = np.random.default_rng(0).random(a.size) < share
    x, m = place(a.copy()), place(mask)
    assert_same(gs.fuse(lambda x, m: x[m])(x, m), a[mask])
    assert_same(gs.flatnonzero(m), np.flatnonzero(mask))
    new = values(mask.sum(), dtype, 1)
    assign(a, mask, new)
    gs.fuse(assign)(x, m, new)
    assert_same(x, a)


@pytest.mark.parametrize("offset", [0, 1, 16])
def test_any_byte_but_zero_selects(backend, offset):
    a = values(backend.many + 21, "u1") & 0x92
    x = gs.asarray(a)[offset:]
    assert_same(x[gs.asarray(a.view(bool))[offset:]], a[offset:][a[offset:] != 0])


@pytest.mark.parametrize("length", [7, 5000, 10**6])
def test_the_last_of_repeated_indices_wins(backend, place, length):
    indices = np.random.default_rng(0).integers(0, min(length, 3000), 20_000) * (length // 4000 + 1)
    indices %= length
    x, want = place(np.full(length, -1)), np.full(length, -1)
    gs.fuse(assign)(x, place(indices), place(np.arange(indices.size)))
    np.maximum.at(want, indices, np.arange(indices.size))
    assert_same(x, want)


@pytest.mark.parametrize("bad", [50, -51, 2**40, -(2**63)])
@plain_and_fused
def test_a_bad_index_is_named_and_nothing_is_written(backend, place, fuse, bad):
    x, indices = place(np.arange(50)), np.zeros(9000, int)
    indices[-1] = bad
    for call in (lambda x, i: assign(x, i, 7), lambda x, i: x[i], lambda x, i: gs.take(x, i)):
        with pytest.raises(IndexError, match=f"index {bad} is out of bounds"):
            fuse(call)(x, place(indices))
    assert_same(x + 0, np.arange(50))


@plain_and_fused
def test_a_write_may_use_what_it_overwrites(backend, place, fuse):
    if IS_NUMPY_2_0 and place is np.asarray and fuse is not gs.fuse:
        pytest.skip("this is NumPy alone, and 2.0 reads an index that it is overwriting")

    def shuffle(x):
        before = x[x]
        x[x.copy()] = x[::-1].copy()
        x[before > 9] += 1
        x[before] = x[before[::-1]]
        return before

    a = np.random.default_rng(0).permutation(300)
    x, y = place(a.copy()), place(a.copy())
    fuse(lambda y: assign(y, y, y[::-1]))(y)
    assert_same(y, a[::-1][np.argsort(a)])
    assert_same(fuse(shuffle)(x), shuffle(a))
    assert_same(x, a)


def test_a_lookup_fuses_with_what_is_round_it(backend):
    table, indices = gs.arange(256.0), gs.zeros(10**5, "u1")
    plan = gs.explain(gs.fuse(lambda t, i: t[i] * 3 + 1), table, indices)
    assert sum(stage.bytes_written for stage in plan.stages) < 8 * 10**5 + 1000


@pytest.mark.simulated
def test_a_mask_moves_nothing_between_devices(backend):
    a = values((4000, 6), "f4")
    x = gs.scatter(a, backend.four)
    for select in (lambda x: x[x > 0], lambda x: x[x[:, 0] > 0], lambda x: x[:, [5, 0]]):
        assert select(x).devices == x.devices
        assert gs.explain(gs.fuse(select), x).bytes_between_gpus < 1000


@given(data=st.data())
def test_indices_that_are_split_differently(backend, monkeypatch, data):
    monkeypatch.setattr(
        gs._algorithms.indexing, "SMALL_BYTES", data.draw(st.sampled_from([0, 1 << 20]))
    )
    rng = np.random.default_rng(data.draw(st.integers(0, 99)))
    table, columns = rng.random((40, 30)), rng.integers(0, 30, 9)
    rows = rng.integers(0, 40, data.draw(st.sampled_from([(3,), (5, 3), (4, 1)])))
    x, i, j = (data.draw(scattered(a, backend)) for a in (table, rows, columns))
    assert_same(x[i, j[:3]], table[rows, columns[:3]])
    x[i, j[:3]] = table[rows, columns[:3]] = -1
    assert_same(x, table)


@pytest.mark.parametrize(
    ("index", "error"),
    [
        (3, IndexError),
        ((0, 0, 0), IndexError),
        ((..., ...), IndexError),
        (1.0, IndexError),
        (np.s_[::0], ValueError),
        ([3], IndexError),
        (np.array([0.0]), IndexError),
    ],
)
def test_bad_indices(backend, index, error):
    with pytest.raises(error):
        gs.ones((3, 3))[index]


def test_a_mask_with_an_empty_axis_need_not_match_there(place):
    assert place(np.ones((0, 1)))[place(np.ones((0, 0), bool))].shape == (0,)
    assert place(np.ones((3, 2, 4)))[place(np.ones((0, 2), bool))].shape == (0, 4)
