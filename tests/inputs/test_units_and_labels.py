"""Operands that carry metadata: units, labels and nulls."""

import decimal

import numpy as np
import pytest
from support.calls import Call
from support.comparisons import assert_same, quietly

import gridstride as gs


@pytest.fixture(params=["astropy", "pint"])
def of(request):
    """Gives the library's Quantity: `of(numbers, "km")` attaches a unit."""
    if request.param == "pint":
        return pytest.importorskip("pint").get_application_registry().Quantity
    return pytest.importorskip("astropy.units").Quantity


A, B = np.array([1.0, 90]), np.array([3.0, 2])


@pytest.mark.parametrize(
    ("function", "first", "second"),
    [
        *((f, "km", "m") for f in (gs.add, gs.less, gs.greater, gs.equal, gs.maximum, gs.clip)),
        (gs.less, "m", "km"),
        (gs.subtract, "km", "s"),
        (lambda a, b: gs.add(a, 1), "km", "m"),
        (lambda a, b: gs.greater(a, 5), "%", "m"),
        (lambda a, b: gs.sin(a), "deg", "m"),
        (lambda a, b: gs.exp(a), "km", "m"),
        (lambda a, b: gs.where([True, False], a, b), "km", "m"),
        (lambda a, b: gs.concatenate([a, b]), "km", "m"),
        (lambda a, b: gs.add(gs.asarray(a), b), "m", "km"),
    ],
)
def test_units_that_matter_are_refused(backend, of, function, first, second):
    with pytest.raises(TypeError, match=r"units '(k|m|d|%|per).*convert"):
        function(of(A, first), of(B, second))


@pytest.mark.parametrize(
    ("function", "first", "second"),
    [
        (lambda xp, a, b: xp.add(a, b), "km", "km"),
        (lambda xp, a, b: xp.divide(a, b), "km", "s"),
        (lambda xp, a, b: xp.dot(a, b), "km", "m"),
        (lambda xp, a, b: xp.power(a, 2), "km", "m"),
        (lambda xp, a, b: xp.greater(a, 0), "km", "m"),
        (lambda xp, a, b: xp.std(a), "km", "m"),
        (lambda xp, a, b: xp.cos(a * 0), "rad", "m"),
        (lambda xp, a, b: xp.stack([a, b]), "m", "m"),
    ],
)
def test_units_that_do_not_matter_are_dropped_with_a_warning(backend, of, function, first, second):
    with pytest.warns(gs.MetadataWarning, match="dropped") as caught:
        assert_same(function(gs, of(A, first), of(B, second)), function(np, A, B))
    assert [warning.filename for warning in caught] == [__file__]


def test_units_reach_a_fused_function_as_they_are(backend, of):
    def f(a, b, t):
        return np.concatenate([a, b]) / t[0]

    got, want = (g(of(A, "km"), of(A, "m"), of(B, "s")) for g in (gs.fuse(f), f))
    assert type(got) is type(want) and all(got == want)
    length = of(A, "km")
    assert all(gs.fuse(lambda x: x * length)(B) == B * length)


def test_making_an_array_drops_units_and_labels_silently(backend, of):
    series = pytest.importorskip("pandas").Series(A)
    for x in (of(A, "km"), series):
        assert_same(gs.asarray(x), A)
        assert_same(gs.scatter(x), A)


def test_an_out_in_another_unit(backend):
    of = pytest.importorskip("astropy.units").Quantity
    with pytest.raises(TypeError, match="'km' and 'm'"):
        gs.add(of(A, "km"), of(A, "km"), out=of(B, "m"))


def test_indexes(backend):
    pd = pytest.importorskip("pandas")
    a, b = pd.Series([1, 2, 3], list("abc")), pd.Series([30, 20, 10], list("cba"))
    frame = pd.DataFrame(np.eye(3), columns=list("abc"))
    for operands in ((a, b), (frame, b), (frame, frame.T)):
        with pytest.raises(ValueError, match="index"):
            gs.add(*operands)
    assert_same(gs.add(a, b.sort_index()), [11, 22, 33])
    assert_same(gs.multiply(frame, a), np.diag([1.0, 2, 3]))
    assert gs.dot(a, b) == np.dot(a, b)
    pd.testing.assert_frame_equal(gs.fuse(lambda df: df - df.mean())(frame), frame - frame.mean())
    assert gs.fuse(lambda a, b: a * 2 + b)(a, b).tolist() == [12, 24, 36]
    with_gap = pd.Series([1, np.nan, 3])
    assert gs.fuse(lambda x: ((x * with_gap).sum(), (with_gap * x).sum()))(np.ones(3)) == (4, 4)


def test_dimensions(backend):
    xr = pytest.importorskip("xarray")
    a = np.arange(4.0).reshape(2, 2)
    x = xr.DataArray(a, {"y": [5, 6]}, ("t", "y"), attrs={"units": "K"})
    for other in (x.T, x[:, 0], x[:, ::-1]):
        with pytest.raises(ValueError, match=r"dimension.*'y'"):
            gs.subtract(x, other)
    assert_same(gs.subtract(x, x[0]), a - a[0])


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
def test_a_matrix_is_not_an_ndarray_to_fuse(backend):
    assert gs.fuse(lambda m: m * m)(np.matrix([[1, 2], [0, 1]])).tolist() == [[1, 4], [0, 1]]


@pytest.mark.parametrize(
    "library", ["pandas", "pyarrow", "polars", "pyarrow table", "polars table"]
)
def test_nulls(backend, library):
    module = pytest.importorskip(library.split()[0])
    column = {
        "pandas": lambda v: module.Series(v, dtype="Int64"),
        "pyarrow": lambda v: module.chunked_array([v]),
        "polars": lambda v: module.Series(v),
        "pyarrow table": lambda v: module.table({"a": [0, 0], "b": v}),
        "polars table": lambda v: module.DataFrame({"a": [0, 0], "b": v}),
    }[library]
    assert gs.nansum(column([2**53, None])) == 2**53
    with pytest.raises(TypeError, match="nulls"):
        gs.nansum(column([2**53 + 1, None]))


def test_what_is_not_numbers_is_named(backend):
    sparse, pd = pytest.importorskip("scipy.sparse"), pytest.importorskip("pandas")
    for x, words in (
        (sparse.csr_matrix(np.eye(2)), "csr_matrix.*toarray"),
        (pd.Series([decimal.Decimal(1)]), "Series.*Decimal"),
        (pd.Series([True, None], dtype="boolean"), "nulls"),
    ):
        with pytest.raises(TypeError, match=words):
            gs.sum(x)


# `a` is in kilometres and `b` is in metres.
COMPOSED = [
    lambda xp, a, b: xp.average(a, weights=b),
    lambda xp, a: xp.ptp(a),
    lambda xp, a: xp.round(a),
    lambda xp, a, b: xp.isclose(a, b),
    lambda xp, a, b: xp.hypot(a, b),
    lambda xp, a, b: xp.interp(a, b, b),
    lambda xp, a, b: xp.diff(a, prepend=b),
    lambda xp, a, b: xp.ediff1d(a, b),
    lambda xp, a, b: xp.hstack([a, b]),
    lambda xp, a, b: xp.dot(a, b),
    lambda xp, a, b: xp.outer(a, b),
    lambda xp, a, b: xp.cov(a, b),
    lambda xp, a, b: xp.divmod(a, b)[1],
    lambda xp, a, b: xp.array_equal(a, b),
    lambda xp, a: xp.add.reduce(a),
    lambda xp, a: xp.linalg.norm(a),
    lambda xp, a, b: xp.max(a, initial=b[2] * 999),
    lambda xp, a, b: xp.pad(a, 1, constant_values=b[0]),
    lambda xp, a, b: xp.nan_to_num(a / 0, posinf=b[0]),
    lambda xp, a: xp.take(a, [1]),
    lambda xp, a: xp.tile(a, 2),
    lambda xp, a, b: xp.linspace(a[0], b[1], 3),
    lambda xp, a, b: xp.add.outer(a, b),
    lambda xp, a: xp.radians(a),
]


@pytest.mark.parametrize("function", COMPOSED)
def test_composed_functions_never_ignore_a_unit_that_matters(backend, function):
    of = pytest.importorskip("astropy.units").Quantity
    a, b = of(np.array([0.001, 0.002, 1.5]), "km"), of(np.array([1.0, 2, 1500]), "m")
    operands = Call(function).pick({"a": a, "b": b})
    with quietly():
        try:
            got = function(gs, *operands)
        except TypeError as error:
            assert "unit" in str(error)
        else:
            want = function(np, *operands)
            np.testing.assert_allclose(np.asarray(got), np.asarray(want), 1e-12)


@pytest.mark.parametrize(
    "name",
    [
        "sum",
        "prod",
        "min",
        "max",
        "mean",
        "var",
        "std",
        "argmin",
        "argmax",
        "any",
        "all",
        "cumsum",
        "cumprod",
        "median",
        "ptp",
    ],
)
@pytest.mark.parametrize("kind", ["Series", "DataArray", "nullable"])
def test_nan_is_skipped_where_numpys_function_skips_it(backend, name, kind):
    pd, xr = pytest.importorskip("pandas"), pytest.importorskip("xarray")
    for a in np.array([10, np.nan, 20]), np.array([0, np.nan, 0]):
        x = (
            xr.DataArray(a)
            if kind == "DataArray"
            else pd.Series(a, dtype="Float64" if kind == "nullable" else None)
        )
        with quietly():
            if kind == "DataArray" and name in ("argmin", "argmax", "ptp"):  # NumPy's calls fail.
                want = getattr(x, name)("dim_0") if name != "ptp" else np.ptp(a)
            else:
                want = getattr(np, name)(x)
        want = np.nan if want is pd.NA else np.asarray(want, float)
        np.testing.assert_allclose(getattr(gs, name)(x), want)


def test_pandas_and_xarray_find_the_nan_in_an_array(backend):
    pd, xr = pytest.importorskip("pandas"), pytest.importorskip("xarray")
    x = gs.asarray([np.nan, 1, 2, 3])
    assert pd.isna(x).tolist() == [True, False, False, False] and pd.isna(x[0])
    groups = xr.DataArray(x, {"g": ("x", [0, 0, 1, 1])}, "x").groupby("g")
    assert groups.first().data.tolist() == [1, 2]


def test_a_message_about_units_names_the_function_that_was_called(backend):
    units = pytest.importorskip("astropy.units")
    with pytest.raises(TypeError, match=r"^ediff1d\(\) would ignore"):
        gs.ediff1d(np.ones(3) * units.km, to_begin=1 * units.m)
    with pytest.warns(gs.MetadataWarning, match=r"^percentile\(\) dropped"):
        gs.percentile(np.ones(3) * units.km, 50)
