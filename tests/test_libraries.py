"""SciPy, scikit-learn and xarray on Arrays: NumPy's results, with no data leaving the devices."""

import numpy as np
import pytest
from support.comparisons import quietly
from support.data import values

import gridstride as gs

special, stats = (pytest.importorskip(f"scipy.{name}") for name in ("special", "stats"))
sklearn = pytest.importorskip("sklearn")
metrics, preprocessing = (pytest.importorskip(f"sklearn.{n}") for n in ("metrics", "preprocessing"))
xr = pytest.importorskip("xarray")
ROWS, COLUMNS = 120, 6
X, Y = values((ROWS, COLUMNS), "f8"), values((ROWS, COLUMNS), "f8", 1)

INPUTS = {
    "x": X,
    "y": Y,
    "p": special.expit(X),
    "q": special.expit(Y),
    "holed": np.where(Y > 4, np.nan, X),
    "truth": values(ROWS, "u1", 2) % 3,
    "guess": values(ROWS, "u1", 3) % 3,
}

SCIPY = [
    "special.softmax(x, axis=1)",
    "special.log_softmax(x, axis=0)",
    "special.logsumexp(x, axis=1, b=p)",
    "special.logsumexp(x)",
    "special.erf(x), special.ndtri(p), special.xlogy(p, q), special.gammaln(p)",
    "special.rel_entr(p, q)",
    "stats.zscore(x), stats.zmap(x, y), stats.gzscore(p)",
    "stats.skew(x), stats.kurtosis(x, axis=1, bias=False), stats.moment(x, order=[2, 3])",
    "stats.describe(x)[2:]",
    "stats.gmean(p), stats.hmean(p), stats.pmean(p, 2)",
    "stats.sem(x), stats.variation(p), stats.gstd(p)",
    "stats.tmean(x, (-2, 2)), stats.tvar(x, (-2, 2)), stats.tmin(x, -2), stats.tmax(x, 2)",
    "stats.entropy(p, q)",
    "stats.differential_entropy(x)",
    "stats.circmean(x, axis=0), stats.circstd(x, axis=0)",
    "stats.kstat(x, 3, axis=0), stats.kstatvar(x, axis=0)",
    "stats.quantile(x, 0.3, axis=0)",
    "stats.iqr(x, axis=0), stats.median_abs_deviation(x)",
    "stats.trim_mean(x, 0.1)",
    "stats.rankdata(x, axis=0)",
    "stats.mode(truth)",
    "stats.skewtest(x).statistic, stats.kurtosistest(x).statistic, stats.jarque_bera(x).statistic",
    "stats.ttest_ind(x, y).statistic, stats.ttest_1samp(x, 0.0).statistic",
    "stats.pearsonr(x, y).statistic",
    "stats.yeojohnson_llf(0.5, x)",
]

SKLEARN = [
    "preprocessing.StandardScaler().fit_transform(x)",
    "preprocessing.StandardScaler().fit(holed).inverse_transform(y)",
    "preprocessing.MinMaxScaler(clip=True).fit(x).transform(y)",
    "preprocessing.MaxAbsScaler().fit_transform(holed)",
    "preprocessing.Normalizer().fit_transform(x), preprocessing.normalize(x, 'l1')",
    "preprocessing.Binarizer().fit_transform(x)",
    "preprocessing.PolynomialFeatures().fit_transform(x)",
    "preprocessing.LabelEncoder().fit_transform(truth)",
    "preprocessing.KernelCenterer().fit_transform(x @ x.T)",
    "metrics.mean_squared_error(x, y, multioutput='raw_values')",
    "metrics.mean_absolute_error(x, y), metrics.r2_score(x, y)",
    "metrics.max_error(x[:, 0], y[:, 0])",
    "metrics.explained_variance_score(x, y), metrics.median_absolute_error(x, y)",
    "metrics.mean_pinball_loss(x, y), metrics.mean_poisson_deviance(p[:, 0], q[:, 0])",
    "metrics.accuracy_score(truth, guess, sample_weight=p[:, 0])",
    "metrics.f1_score(truth, guess, average='macro')",
    "metrics.pairwise.euclidean_distances(x, y)",
    "metrics.pairwise.euclidean_distances(x)",
    "metrics.pairwise.cosine_similarity(x, y), metrics.pairwise.cosine_distances(x)",
    "metrics.pairwise.rbf_kernel(x, y), metrics.pairwise.polynomial_kernel(x, y)",
    "metrics.pairwise.manhattan_distances(x, y)",
    "metrics.pairwise.chi2_kernel(p, q), metrics.pairwise.paired_euclidean_distances(x, y)",
    "metrics.pairwise_distances(x, y)",
]

XARRAY = [
    "x * y + 1, np.exp(-abs(x)), x - x.mean('time'), x.T + y",
    "x.where(x > 0), holed.fillna(0), x.clip(-1, 1), x.round(1), holed.isnull(), x.astype('f4')",
    "holed.mean('time'), holed.sum(), holed.std('site'), holed.var('time', ddof=1), holed.count()",
    "holed.min('time'), holed.max(), holed.prod('site'), holed.median('time'), (x > 0).any('site')",
    "x.argmax('time'), holed.argmin('time'), holed.cumsum('time'), x.cumprod('site')",
    "x.quantile([0.1, 0.9], 'time')",
    "x.diff('time'), x.shift(time=2), x.roll(time=3), x.pad(time=1)",
    "x.isel(time=[5, 1]), x.sel(site=2), x.dot(y), xr.corr(x, y, 'time')",
    "xr.concat([x, y], 'time'), xr.where(x > y, x, y), xr.zeros_like(x)",
    "holed.groupby('month').mean(), x.groupby('month').max()",
    "x.groupby('month') - x.groupby('month').mean()",
    "holed.weighted(p).mean('time'), x.weighted(p).sum(), x.weighted(p).std('site')",
    "holed.rolling(time=5).mean(), x.rolling(time=4, center=True, min_periods=1).max()",
    "x.rolling(time=3).std(), x.rolling(time=3, site=2).sum()",
    "x.coarsen(time=4).mean()",
]


@pytest.fixture(params=["resident", "split"])
def arrays(request, backend, monkeypatch):
    """The inputs as Arrays, which then refuse to give NumPy more than a few numbers."""
    devices = backend.four[:3] if request.param == "split" else backend.device
    download = gs.Array.__array__

    def only_summaries(x, *args, **kwargs):
        assert x.size <= 2 * COLUMNS, f"downloaded shape {x.shape}"
        return download(x, *args, **kwargs)

    monkeypatch.setattr(gs.Array, "__array__", only_summaries)
    monkeypatch.delattr(gs.Array, "__dlpack__")
    return {name: gs.asarray(a, device=devices) for name, a in INPUTS.items()}


def check(text, ours, numpys):
    with quietly():
        wanted = eval(f"{text},", globals(), numpys)
        found = eval(f"{text},", globals(), ours)
    assert_alike(found, wanted)


def assert_alike(got, want):
    if isinstance(want, tuple):
        for pair in zip(got, want, strict=True):
            assert_alike(*pair)
        return
    if isinstance(want, xr.DataArray):
        assert got.dims == want.dims
        got, want = got.data, want.data
    assert isinstance(got, gs.Array) or type(got) is float
    np.testing.assert_allclose(gs.gather(got), want, rtol=1e-9, atol=1e-7, strict=True)


@pytest.mark.parametrize("text", SCIPY)
def test_scipy(arrays, text):
    check(text, arrays, INPUTS)


@pytest.mark.parametrize("text", SKLEARN)
def test_scikit_learn(arrays, text):
    with sklearn.config_context(array_api_dispatch=True):
        check(text, arrays, INPUTS)


@pytest.mark.parametrize("text", XARRAY)
def test_xarray(arrays, text):
    labels = {"month": ("time", np.arange(ROWS) % 12), "site": np.arange(COLUMNS)}

    def labelled(inputs):
        tables = {name: a for name, a in inputs.items() if a.ndim == 2}
        return {name: xr.DataArray(a, labels, ("time", "site")) for name, a in tables.items()}

    check(text, labelled(arrays), labelled(INPUTS))


def test_scalers_work_without_dispatch(backend):
    scaler = pytest.importorskip("sklearn.preprocessing").StandardScaler()
    a = np.arange(12.0).reshape(4, 3)
    np.testing.assert_allclose(scaler.fit_transform(gs.asarray(a)), scaler.fit_transform(a))
