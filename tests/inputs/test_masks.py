"""Masked values, beside np.ma."""

import operator

import numpy as np
import pytest
from support.calls import Call
from support.comparisons import assert_same, quietly
from support.data import values
from support.stores import Stored

import gridstride as gs


@pytest.mark.parametrize("dtype", ["f4", "i2"])
@pytest.mark.parametrize("kind", ["np.ma", "list", "netCDF4", "Masked", "CCDData", "dask"])
def test_masks_are_never_ignored(backend, kind, dtype, tmp_path, request):
    def hold(a):
        if kind == "netCDF4":
            file = pytest.importorskip("netCDF4").Dataset(tmp_path / f"{a.count()}.nc", "w")
            request.addfinalizer(file.close)
            variable = file.createVariable("v", dtype, file.createDimension("x", 3), fill_value=-99)
            variable[:] = a
            return variable
        if kind == "Masked":
            return pytest.importorskip("astropy.utils.masked").Masked(a.data, a.mask)
        if kind == "CCDData":
            return pytest.importorskip("astropy.nddata").CCDData(a.data, mask=a.mask, unit="adu")
        if kind == "dask":
            return pytest.importorskip("dask.array").from_array(a)
        return [[a]] if kind == "list" else a

    data = np.array([1, 900, 3], dtype)
    assert gs.sum(hold(np.ma.array(data, mask=[0, 0, 0]))) == 904
    a = hold(np.ma.array(data, mask=[0, 1, 0]))
    if kind != "dask":
        assert (gs.nansum(a), gs.nanmean(a), gs.median(a), gs.max(a)) == (4, 2, 2, 3)
        assert gs.multiply(a, 2).ravel().tolist() == [2, None, 6]
    for function in (gs.asarray, gs.tril):
        with pytest.raises(TypeError, match="masked") as caught:
            function(a)
        # The message suggests an expression in `a`, which must work as it is written.
        remedy = str(caught.value).split("pass ")[1].split(" to have")[0]
        assert gs.nansum(eval(remedy, {"np": np, "a": a})) == 4


GAPS = values((9, 6), "?", 1) & values((9, 6), "?", 2) | (np.arange(6) == 4)

OPERANDS = {
    "a": np.ma.array(np.where(GAPS, np.nan, values((9, 6), "f8")), mask=GAPS),
    "b": np.ma.array(values((9, 6), "f4", 3), mask=GAPS[::-1]),
    "i": np.ma.array(values((9, 6), "i2", 4), mask=GAPS),
    "z": np.ma.array(values((9, 6), "c16", 5), mask=GAPS),
    "v": values(6, "f8", 6),
}

# `xp` is gridstride or np.ma, and the other parameters pick from OPERANDS.
CALLS = [
    lambda xp, a, b: xp.add(a, b),
    lambda xp, i: xp.multiply(i, i),
    lambda xp, v, a: xp.less(v, a),
    lambda xp, b: xp.exp(b),
    lambda xp, z: xp.abs(z),
    lambda xp, i: xp.clip(i, -5, 9),
    lambda xp, a, v: xp.maximum(a, v),
    lambda xp, a: xp.round(a, 1),
    lambda xp, z: xp.angle(z),
    lambda xp, i: xp.diff(i),
    lambda xp, a: xp.ediff1d(a, [1.0, 2.0], 0.0),
    lambda xp, a: xp.sum(a),
    lambda xp, i: xp.sum(i, 0),
    lambda xp, b: xp.prod(b, 1),
    lambda xp, z: xp.sum(z, 0, keepdims=True),
    lambda xp, a: xp.mean(a, 0),
    lambda xp, i: xp.mean(i),
    lambda xp, b: xp.mean(b, 1, "f8"),
    lambda xp, z: xp.mean(z, 1),
    lambda xp, a: xp.var(a, 0),
    lambda xp, i: xp.std(i, 1, ddof=1),
    lambda xp, a: xp.std(a, 1, ddof=4),
    lambda xp, i: xp.min(i, 0),
    lambda xp, a: xp.max(a, 1),
    lambda xp, b: xp.max(b),
    lambda xp, i: xp.any(i, 0),
    lambda xp, i: xp.all(i, 0),
    lambda xp, a: xp.argmax(a, 1),
    lambda xp, i: xp.argmin(i),
    lambda xp, a: xp.ptp(a, 0),
    lambda xp, a, v: xp.average(a, 1, v),
    lambda xp, a: xp.median(a, 0),
    lambda xp, i: xp.median(i),
    lambda xp, a: xp.median(a, 1, keepdims=True),
    lambda xp, i: xp.sort(i, 1),
    lambda xp, a: xp.sort(a, 0),
    lambda xp, a, b: xp.allclose(a, b),
    lambda a: (a - a.mean(0)) / a.std(0),
    lambda i: (i[2:] + i[:-2]).T.sum(1),
    lambda a: a[:, 4].sum(),
    lambda a: a.count(0),
    lambda i: i.filled(7),
    lambda a, v: a[:, v > 0],
    lambda b: -b.reshape(6, 9)[1],
    lambda i: i.astype("f8") * 2,
]


def compare(got, want):
    if want is np.ma.masked or type(want) is bool:
        assert got is want
        return
    if isinstance(want, np.ma.MaskedArray):
        assert isinstance(got, np.ma.MaskedArray)
    assert_same(np.ma.getmaskarray(got), np.ma.getmaskarray(want))
    np.testing.assert_allclose(np.ma.filled(got, 0), np.ma.filled(want, 0), 1e-5, strict=True)


@pytest.mark.parametrize("function", CALLS)
def test_as_np_ma(backend, small_slabs, function):
    call = Call(function)
    ours, operands = call.using(gs), call.pick(OPERANDS)
    with quietly():
        want = call.using(np.ma)(*operands)
    small_slabs(12)
    for given in operands, [Stored(x, (2, 3)[: x.ndim]) for x in operands]:
        compare(gs.fuse(ours)(*given), want)
        if call.takes_xp:
            compare(ours(*given), want)


def test_bins_and_ranks_skip_what_is_masked(backend):
    a, b, i = (OPERANDS[name] for name in "abi")
    both = ~(a.mask | b.mask)
    for got, want in [
        (gs.histogram(a, 5), np.histogram(a.compressed(), 5)),
        (
            gs.histogram(i, 3, (0, 50), weights=i),
            np.histogram(i.compressed(), 3, (0, 50), weights=i.compressed()),
        ),
        (
            gs.histogram2d(a.ravel(), b.ravel(), 2, [(-9, 9)] * 2),
            np.histogram2d(a.data[both], b.data[both], 2, [(-9, 9)] * 2),
        ),
        ([gs.bincount(abs(i).ravel())], [np.bincount(abs(i).compressed())]),
        (gs.unique(i, return_counts=True), np.unique(i.compressed(), return_counts=True)),
        (
            [gs.percentile(i, [5, 70], method="lower").data],
            [np.percentile(i.compressed(), [5, 70], method="lower")],
        ),
        (
            [gs.count_nonzero(i), gs.sum(a, exact=True)],
            [np.count_nonzero(i.compressed()), gs.sum(a.compressed(), exact=True)],
        ),
    ]:
        for pair in zip(got, want, strict=True):
            assert_same(*pair)
    assert gs.digitize(a, [0]).tolist() == (a >= 0).astype(int).tolist()
    assert (
        gs.isin(i, i[0]).tolist()
        == np.ma.array(np.isin(i.data, i[0].compressed()), mask=i.mask).tolist()
    )


def test_reductions_take_nan_for_a_value(backend):
    a = np.ma.array([[1, np.nan, 5, 7], [-1, 2, 3, 4]], mask=[[0, 0, 0, 1], [0, 0, 1, 0]])
    for name in ("mean", "std", "max", "median"):
        for function in (name, "nan" + name):
            want = [getattr(np, function)(row.compressed()) for row in a]
            np.testing.assert_allclose(getattr(gs, function)(a, axis=1).filled(-1), want)
    assert np.isnan(gs.linalg.norm(a))


def test_a_position_is_never_that_of_a_masked_value(backend):
    a = np.ma.array([[3, 255, 255], [1, 2, 3]], "u1", mask=[[1, 0, 0], [1, 1, 1]])
    assert gs.argmin(a, 1).tolist() == [1, None]


def test_a_masked_mean_is_one_pass(backend):
    a = np.ma.array(values((300, 40), "f4"), mask=values((300, 40), "?"))
    assert [gs.explain(f, a, 0).passes for f in (gs.mean, gs.std, gs.argmax)] == [1, 1, 1]


def test_writes_keep_the_mask(backend):
    def step(a, b):
        a += b
        a[0] = 1
        a[a > 4] = np.ma.masked

    got, want, b = OPERANDS["a"].copy(), OPERANDS["a"].copy(), OPERANDS["b"]
    gs.fuse(step)(got, b)
    step(want, b)
    compare(got, want)
    for out in np.ma.zeros((9, 6)), Stored(np.ma.zeros((9, 6))):
        assert gs.multiply(b, 2, out=out) is out
        compare(out[:, :], (b * 2).astype(float))
    out = np.ma.zeros((9, 6))
    gs.fuse(lambda b: b * 2)(b, out=out)
    compare(out, (b * 2).astype(float))


def test_what_cannot_hold_a_mask_refuses_one(backend):
    b, whole = OPERANDS["b"], np.ma.array(np.ones((9, 6), "f4"), mask=False)
    for call in [
        lambda x: gs.add(x, 1, out=np.zeros((9, 6))),
        lambda x: gs.ones(6) + x,
        lambda x: gs.fuse(lambda x: x + 1)(x, out=np.zeros((9, 6))),
        lambda x: gs.fuse(lambda x: gs.triu(x * 0 + 2)[0])(x),
        lambda x: gs.matmul(x, np.ones(6)) / 3,
    ]:
        with pytest.raises(TypeError, match="masked values"):
            call(b)
        assert (np.asarray(call(whole)) == 2).all()


def test_a_store_with_nothing_masked_gives_a_plain_ndarray(backend):
    a = np.ma.array(values((9, 6), "f4"), mask=False)
    for function in (gs.negative, lambda x: gs.mean(x, 0), gs.fuse(lambda x: x - x.min())):
        assert type(function(Stored(a))) is np.ndarray
        assert type(function(a)) is np.ma.MaskedArray


def outcome(function, a):
    """Calls the function on a copy, and returns its result and what it left in that copy."""
    a = a.copy()
    result = function(a)
    return [x.tolist() if hasattr(x, "tolist") else x for x in (result, a)]


@pytest.mark.parametrize(
    "function",
    [
        lambda x: (np.ma.is_masked(x), np.shape(x), x.tolist()),
        np.ma.getmaskarray,
        lambda x: x.filled(),
        lambda x: (x[::-1] + 1).filled(),
        lambda x: x.__imul__(2),
    ],
)
@pytest.mark.parametrize("gap", [-999, 0])
def test_fused_code_sees_a_masked_array_as_plain_code_does(backend, function, gap):
    a = np.ma.masked_values([1.0, -999, 3, 4], gap)
    assert outcome(gs.fuse(function), a) == outcome(function, a)
    assert gs.add(a, 1).fill_value == gap


def test_a_mask_is_written(backend):
    hide = gs.fuse(lambda x: setattr(x, "mask", x > 2))
    hide(a := np.ma.array([1, 2, 3], mask=[1, 0, 0]))
    assert a.tolist() == [1, 2, None]
    hide(unmasked := np.ma.array([1, 3]))
    assert unmasked.tolist() == [1, None]
    hide(hard := np.ma.array([1, 2, 3], mask=[1, 0, 0], hard_mask=True))
    assert hard.tolist() == [None, 2, None]


@pytest.mark.parametrize(
    "function",
    [
        lambda x: operator.iadd(x[0], x[3]),
        lambda x: np.where(x.mask, 0, x),
        lambda x: np.log2(x - 2).min(),
        lambda x: (1 / (x - 1)).max(),
        lambda x: (x * 100).max(),
        lambda x: operator.imul(x, 2).data,
        lambda x: [x[i] is np.ma.masked for i in range(4)],
        lambda x: (x[1:2].sum() is np.ma.masked, np.ma.median(x[1:2]) is np.ma.masked),
        lambda x: operator.setitem(x, x < 2, np.ma.masked),
        lambda x: operator.setitem(x, x < 2, 7),
    ],
)
@pytest.mark.parametrize("mask", [[0, 1, 0, 0], np.ma.nomask])
def test_fused_code_follows_np_ma(backend, function, mask):
    a = np.ma.array([1, -999, 3000, 4], "i2", mask=mask)
    with quietly():
        want = outcome(function, a)
    assert outcome(gs.fuse(function), a) == want


@pytest.mark.parametrize("dtype", ["f4", "f8", "i2"])
@pytest.mark.parametrize(
    "name",
    ["log", "log2", "log10", "sqrt", "arcsin", "arccos", "arccosh", "arctanh", "tan", "exp"],
)
def test_domains_are_masked(backend, name, dtype):
    with quietly():
        a = np.ma.masked_equal(np.array([-2, -1, 0, 0.5, 1, 2, 7, np.inf, np.nan]).astype(dtype), 7)
        as_function, as_ufunc = getattr(np.ma, name)(a), getattr(np, name)(a)
    compare(getattr(gs, name)(a), as_function)
    compare(gs.fuse(lambda x: getattr(np, name)(x))(a), as_ufunc)


@pytest.mark.parametrize("name", ["multiply", "divide", "floor_divide", "remainder", "power"])
@pytest.mark.parametrize("other", [100, 0, 0.5, np.ma.array([0, 2, 1, 3], mask=[0, 0, 1, 0])])
def test_functions_promote_and_mask_as_np_ma_does(backend, name, other):
    for dtype in ("i2", "f4"):
        a = np.ma.array([3, -999, 0, -2], dtype, mask=[0, 1, 0, 0])
        with quietly():
            want = getattr(np.ma, name)(a, other)
        compare(getattr(gs, name)(a, other), want)


def test_where_is_masked_where_its_choice_is(backend):
    a = np.ma.array([1, 2, 3], "f4", mask=[0, 1, 0])
    for operands in (a.mask, 0, a), (a > 1, a, -a), ([1, 0, 0], np.ma.masked, a):
        compare(gs.where(*operands), np.ma.where(*operands))


def test_where_works_with_nothing_masked(backend):
    out, where = np.zeros(2), np.array([True, False])
    assert gs.add(np.ma.ones(2), 1, where=where, out=out) is out and out.tolist() == [2, 0]
    with pytest.raises(TypeError, match="masked values"):
        gs.add(np.ma.array([1, 2], mask=[1, 0]), 1, where=where, out=out)


@pytest.mark.parametrize("function", [gs.triu, gs.asarray, gs.scatter, gs.fuse(gs.tril)])
def test_functions_without_masks_name_the_remedy(backend, function):
    with pytest.raises(TypeError, match=r"astype\(float\).filled\(np.nan\)"):
        function(np.ma.masked_greater([2, 900, 5], 100))


MOVES = [
    lambda xp, a: xp.concatenate([a, np.ones((2, 6)), a]),
    lambda xp, a: xp.stack([a, a], 1),
    lambda xp, a: xp.vstack([a, a]),
    lambda xp, a: xp.append(a, a, 1),
    lambda xp, a: xp.take(a, [4, 0, 4], 1),
    lambda xp, a: xp.reshape(a, (3, -1)),
    lambda xp, a: xp.transpose(a),
    lambda xp, a: xp.expand_dims(a, 1),
    lambda xp, a: xp.repeat(a, 2, 0),
    lambda xp, a: xp.cumsum(a, 0),
    lambda xp, a: xp.cumprod(a[:, :], 1),
    lambda xp, a: xp.cumsum(a),
]


@pytest.mark.parametrize("call", MOVES)
@pytest.mark.parametrize("hold", [np.ma.array, Stored])
def test_masks_move_with_their_elements(backend, call, hold):
    a = np.ma.masked_equal(values((9, 6), "i8") % 4, 1)
    want = call(np.ma, a)
    compare(call(gs, hold(a)), want)
    compare(gs.fuse(lambda a: call(gs, a))(hold(a)), want)


def test_a_join_of_masked_values_goes_to_an_out_that_has_a_mask(backend):
    a = np.ma.masked_equal(values((9, 6), "i8") % 4, 1)
    out, plain = np.ma.zeros((18, 6), int), np.zeros((18, 6), int)
    assert gs.concatenate([a, Stored(a)], out=out) is out
    compare(out, np.ma.concatenate([a, a]))
    with pytest.raises(TypeError, match="masked values"):
        gs.concatenate([a, a], out=plain)
    assert not plain.any()


@pytest.mark.parametrize("order", "AK")
def test_a_mask_follows_data_of_another_layout(backend, order):
    a = np.ma.array(np.asfortranarray([[1, -9, 3], [4, 5, 6]]), mask=[[0, 1, 0], [0, 0, 0]])
    for ravel in gs.ravel, gs.fuse(gs.ravel):
        assert ravel(a, order).tolist() == [1, 4, None, 5, 3, 6]


def test_a_join_of_masked_values_is_cast_as_it_is_told(backend):
    a, out = np.ma.array([1.5, 2], mask=[0, 1]), np.ma.zeros(2, "i2")
    with pytest.raises(TypeError, match="cast"):
        gs.concatenate([a], out=out)
    assert gs.concatenate([a], out=out, casting="unsafe").tolist() == [1, None]
