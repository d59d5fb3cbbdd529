"""SciPy, scikit-learn and xarray on Arrays: NumPy's results, with no data leaving the devices."""

import numpy as np
import pytest
from support.calls import Call
from support.comparisons import quietly
from support.data import values

import gridstride as gs

special, stats = (pytest.importorskip(f"scipy.{name}") for name in ("special", "stats"))
sklearn = pytest.importorskip("sklearn")
metrics, preprocessing = (pytest.importorskip(f"sklearn.{n}") for n in ("metrics", "preprocessing"))
PCA = pytest.importorskip("sklearn.decomposition").PCA
Ridge = pytest.importorskip("sklearn.linear_model").Ridge
GaussianMixture = pytest.importorskip("sklearn.mixture").GaussianMixture
LDA = pytest.importorskip("sklearn.discriminant_analysis").LinearDiscriminantAnalysis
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

# The parameters of each lambda pick its arguments from INPUTS.
SCIPY = [
    lambda x: special.softmax(x, axis=1),
    lambda x: special.log_softmax(x, axis=0),
    lambda x, p: special.logsumexp(x, axis=1, b=p),
    lambda x: special.logsumexp(x),
    lambda x, p, q: (special.erf(x), special.ndtri(p), special.xlogy(p, q), special.gammaln(p)),
    lambda p, q: special.rel_entr(p, q),
    lambda x, y, p: (stats.zscore(x), stats.zmap(x, y), stats.gzscore(p)),
    lambda x: (stats.skew(x), stats.kurtosis(x, axis=1, bias=False), stats.moment(x, order=[2, 3])),
    lambda x: stats.describe(x)[2:],
    lambda p: (stats.gmean(p), stats.hmean(p), stats.pmean(p, 2)),
    lambda x, p: (stats.sem(x), stats.variation(p), stats.gstd(p)),
    lambda x: (
        stats.tmean(x, (-2, 2)),
        stats.tvar(x, (-2, 2)),
        stats.tmin(x, -2),
        stats.tmax(x, 2),
    ),
    lambda p, q: stats.entropy(p, q),
    lambda x: stats.differential_entropy(x),
    lambda x: (stats.circmean(x, axis=0), stats.circstd(x, axis=0)),
    lambda x: (stats.kstat(x, 3, axis=0), stats.kstatvar(x, axis=0)),
    lambda x: stats.quantile(x, 0.3, axis=0),
    lambda x: (stats.iqr(x, axis=0), stats.median_abs_deviation(x)),
    lambda x: stats.trim_mean(x, 0.1),
    lambda x: stats.rankdata(x, axis=0),
    lambda truth: stats.mode(truth),
    lambda x: (
        stats.skewtest(x).statistic,
        stats.kurtosistest(x).statistic,
        stats.jarque_bera(x).statistic,
    ),
    lambda x, y: (stats.ttest_ind(x, y).statistic, stats.ttest_1samp(x, 0.0).statistic),
    lambda x, y: stats.pearsonr(x, y).statistic,
    lambda x: stats.yeojohnson_llf(0.5, x),
]

SKLEARN = [
    lambda x: preprocessing.StandardScaler().fit_transform(x),
    lambda holed, y: preprocessing.StandardScaler().fit(holed).inverse_transform(y),
    lambda x, y: preprocessing.MinMaxScaler(clip=True).fit(x).transform(y),
    lambda holed: preprocessing.MaxAbsScaler().fit_transform(holed),
    lambda x: (preprocessing.Normalizer().fit_transform(x), preprocessing.normalize(x, "l1")),
    lambda x: preprocessing.Binarizer().fit_transform(x),
    lambda x: preprocessing.PolynomialFeatures().fit_transform(x),
    lambda truth: preprocessing.LabelEncoder().fit_transform(truth),
    lambda x: preprocessing.KernelCenterer().fit_transform(x @ x.T),
    lambda x, y: metrics.mean_squared_error(x, y, multioutput="raw_values"),
    lambda x, y: (metrics.mean_absolute_error(x, y), metrics.r2_score(x, y)),
    lambda x, y: metrics.max_error(x[:, 0], y[:, 0]),
    lambda x, y: (metrics.explained_variance_score(x, y), metrics.median_absolute_error(x, y)),
    lambda x, y, p, q: (
        metrics.mean_pinball_loss(x, y),
        metrics.mean_poisson_deviance(p[:, 0], q[:, 0]),
    ),
    lambda truth, guess, p: metrics.accuracy_score(truth, guess, sample_weight=p[:, 0]),
    lambda truth, guess: metrics.f1_score(truth, guess, average="macro"),
    lambda x, y: metrics.pairwise.euclidean_distances(x, y),
    lambda x: metrics.pairwise.euclidean_distances(x),
    lambda x, y: (metrics.pairwise.cosine_similarity(x, y), metrics.pairwise.cosine_distances(x)),
    lambda x, y: (metrics.pairwise.rbf_kernel(x, y), metrics.pairwise.polynomial_kernel(x, y)),
    lambda x, y: metrics.pairwise.manhattan_distances(x, y),
    lambda p, q, x, y: (
        metrics.pairwise.chi2_kernel(p, q),
        metrics.pairwise.paired_euclidean_distances(x, y),
    ),
    lambda x, y: metrics.pairwise_distances(x, y),
]

ESTIMATORS = [
    lambda x: PCA(3, svd_solver="full").fit_transform(x),
    lambda x: PCA(3, svd_solver="covariance_eigh").fit_transform(x),
    lambda x, y: Ridge(solver="svd").fit(x, y).predict(x),
    lambda x, truth: LDA().fit(x, truth).predict_proba(x),
    lambda x: GaussianMixture(2, init_params="random", random_state=0, tol=0.02).fit(x).means_,
]

XARRAY = [
    lambda x, y: (x * y + 1, np.exp(-abs(x)), x - x.mean("time"), x.T + y),
    lambda x, holed: (
        x.where(x > 0),
        holed.fillna(0),
        x.clip(-1, 1),
        x.round(1),
        holed.isnull(),
        x.astype("f4"),
    ),
    lambda holed: (
        holed.mean("time"),
        holed.sum(),
        holed.std("site"),
        holed.var("time", ddof=1),
        holed.count(),
    ),
    lambda holed, x: (
        holed.min("time"),
        holed.max(),
        holed.prod("site"),
        holed.median("time"),
        (x > 0).any("site"),
    ),
    lambda x, holed: (
        x.argmax("time"),
        holed.argmin("time"),
        holed.cumsum("time"),
        x.cumprod("site"),
    ),
    lambda x: x.quantile([0.1, 0.9], "time"),
    lambda x: (x.diff("time"), x.shift(time=2), x.roll(time=3), x.pad(time=1)),
    lambda x, y: (x.isel(time=[5, 1]), x.sel(site=2), x.dot(y), xr.corr(x, y, "time")),
    lambda x, y: (xr.concat([x, y], "time"), xr.where(x > y, x, y), xr.zeros_like(x)),
    lambda holed, x: (holed.groupby("month").mean(), x.groupby("month").max()),
    lambda x: x.groupby("month") - x.groupby("month").mean(),
    lambda holed, p, x: (
        holed.weighted(p).mean("time"),
        x.weighted(p).sum(),
        x.weighted(p).std("site"),
    ),
    lambda holed, x: (
        holed.rolling(time=5).mean(),
        x.rolling(time=4, center=True, min_periods=1).max(),
    ),
    lambda x: (x.rolling(time=3).std(), x.rolling(time=3, site=2).sum()),
    lambda x: x.coarsen(time=4).mean(),
]


@pytest.fixture(params=["resident", "split"])
def arrays(request, backend, monkeypatch):
    """Gives the inputs as Arrays, and forbids any Array to hand NumPy more than a few numbers."""
    devices = backend.four[:3] if request.param == "split" else backend.device
    download = gs.Array.__array__

    def only_summaries(x, *args, **kwargs):
        assert x.size <= 2 * COLUMNS, f"downloaded shape {x.shape}"
        return download(x, *args, **kwargs)

    monkeypatch.setattr(gs.Array, "__array__", only_summaries)
    monkeypatch.delattr(gs.Array, "__dlpack__")
    return {name: gs.asarray(a, device=devices) for name, a in INPUTS.items()}


def check(function, ours, numpys):
    call = Call(function)
    with quietly():
        wanted = function(*call.pick(numpys))
        found = function(*call.pick(ours))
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


@pytest.mark.parametrize("function", SCIPY)
def test_scipy(arrays, function):
    check(function, arrays, INPUTS)


@pytest.mark.parametrize("function", SKLEARN)
def test_scikit_learn(arrays, function):
    with sklearn.config_context(array_api_dispatch=True):
        check(function, arrays, INPUTS)


@pytest.mark.parametrize("function", ESTIMATORS)
def test_scikit_learns_estimators(solvers, function):
    with sklearn.config_context(array_api_dispatch=True):
        check(function, {name: gs.asarray(x) for name, x in INPUTS.items()}, INPUTS)


@pytest.mark.parametrize("function", XARRAY)
def test_xarray(arrays, function):
    labels = {"month": ("time", np.arange(ROWS) % 12), "site": np.arange(COLUMNS)}

    def labelled(inputs):
        tables = {name: a for name, a in inputs.items() if a.ndim == 2}
        return {name: xr.DataArray(a, labels, ("time", "site")) for name, a in tables.items()}

    check(function, labelled(arrays), labelled(INPUTS))


def test_scalers_work_without_dispatch(backend):
    scaler = pytest.importorskip("sklearn.preprocessing").StandardScaler()
    a = np.arange(12.0).reshape(4, 3)
    np.testing.assert_allclose(scaler.fit_transform(gs.asarray(a)), scaler.fit_transform(a))
