"""What all ufuncs share: dtypes, broadcasting, keywords, overlaps, `outer` and `at`."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.beside_numpy import beside_numpy
from support.calls import needs_one_placement, prepares_operands
from support.comparisons import assert_same, assert_within, extended, quietly
from support.data import DTYPES, edges, values
from support.engine import UFUNCS
from support.strategies import broadcasting_to, dtypes, launch_options, placed, shapes

import gridstride as gs

# Each call is run beside NumPy's. Its parameters pick from OPERANDS in support/beside_numpy.py.
CALLS = [
    needs_one_placement(prepares_operands(lambda xp, a, b, m: xp.add(a, 1, out=b * 0, where=m))),
    lambda xp, a, v: xp.add(a, v, where=True),
    prepares_operands(lambda xp, a: xp.sqrt(a, out=a * 1, where=a > 0)),
    prepares_operands(lambda xp, i: xp.power(2, i % 5 - 2, out=i * 0, where=i % 5 > 1)),
    needs_one_placement(
        prepares_operands(lambda xp, i, a, m: xp.divide(1, i, out=a * 1, where=m[0]))
    ),
    lambda xp, v, i: xp.add.outer(v, i),
    lambda xp, w: xp.less.outer(w, 2),
    lambda xp, n: xp.power.outer(n, n, dtype="f4"),
]

REFUSED = {
    IndexError: [
        lambda xp, v, k: xp.add.at(v * 1, k * 2, 1),
    ],
    ValueError: [
        lambda xp, a, v, m: xp.add(a, 1, out=v * 1, where=m),
    ],
    TypeError: [
        lambda xp, a, i, m: xp.add(a, 1, out=i * 1, where=m),
    ],
}

TestBesideNumPy = beside_numpy(CALLS, REFUSED)


def scale_of_error(name, operands, result):
    """Returns the magnitude by which docs/accuracy.md measures the error of this function."""
    if name.startswith("logaddexp"):
        return np.maximum(abs(result), abs(np.maximum(*operands)))
    if not np.iscomplexobj(result):
        return abs(result)
    if name == "log1p":  # NumPy's is poor near zero. test_accuracy.py has a closer reference.
        return 2 * np.maximum(abs(result), 1)
    if name == "expm1":
        return 2 * np.maximum(abs(result), np.minimum(abs(operands[0]), 1))
    exponent = operands[-1] * (1 + abs(np.log(operands[0]))) if "power" in name else 0
    return 2 * abs(result) * (1 + abs(operands[0] if name == "exp2" else np.nan_to_num(exponent)))


def check(name, operands, plain, **options):
    """Compares gs.name(*operands) with NumPy's result, or exception, for the `plain` operands."""
    ours, theirs = getattr(gs, name), getattr(np, name)
    try:
        with quietly():
            want = theirs(*plain)
    except (TypeError, ValueError, OverflowError) as error:
        kind = next(k for k in (TypeError, ValueError, OverflowError) if isinstance(error, k))
        with pytest.raises(kind):
            ours(*operands, **options)
        return
    if name == "nextafter" and want.dtype == "f2":  # Before 2.5, NumPy keeps the first zero.
        with quietly():
            want = np.where(np.equal(*plain), plain[1], want).astype("f2")[()]
    is_complex = any(map(np.iscomplexobj, plain))
    got = ours(*operands, **options)
    if any(isinstance(x, gs.Array) for x in operands):
        assert isinstance(got, gs.Array)
    else:
        assert type(got) is type(want)
    if want.dtype.kind in "fc" and (ours._op.ulps or is_complex):
        with quietly():
            precise = [
                extended(x if name == "abs" else np.asarray(x).astype(want.dtype)) for x in plain
            ]
            reference = theirs(*precise)
            finite = np.isfinite(want) & np.isfinite(sum(precise)) if is_complex else True
            bound = 4 * np.finfo(want.dtype).eps * scale_of_error(name, precise, reference)
        if "power" in name and not is_complex and np.size(plain[1]) == 1 and plain[1] == 0.5:
            finite = ~np.isinf(plain[0])  # NumPy takes a square root for some shapes and dtypes.
        got = np.asarray(got)
        assert (got.shape, got.dtype) == (want.shape, want.dtype)
        if name == "divide":  # NumPy's own complex quotient of a subnormal can miss the bound.
            finite &= got != want
        assert_within(np.where(finite, got, 0), np.where(finite, reference, 0), want.dtype, bound)
    elif name in ("minimum", "maximum", "fmin", "fmax"):  # The sign of a zero is unspecified.
        np.testing.assert_array_equal(np.asarray(got), want, strict=True)
    else:
        assert_same(got, want)


@pytest.mark.parametrize("name", UFUNCS)
def test_every_combination_of_dtypes(backend, name):
    for kinds in itertools.product(DTYPES, repeat=getattr(np, name).nin):
        special = name != "power" or not any(kind.kind == "c" for kind in kinds)
        operands = [values(70, kind, seed, special) for seed, kind in enumerate(kinds)]
        if name == "power" and kinds[1].kind in "iu":
            operands[1] = operands[1] % 9
        check(name, operands, operands)


@pytest.mark.parametrize("name", UFUNCS)
def test_edge_values_of_every_dtype(backend, name):
    for dtype in DTYPES:
        operands = np.meshgrid(*[edges(dtype)] * getattr(np, name).nin)
        if name == "ldexp":
            operands = np.meshgrid(edges(dtype), [*edges("i4"), -1074, -149, 127, 1023, 2**40])
        if name == "power" and dtype.kind == "i":
            operands = operands[0], np.maximum(operands[1], 0)
        check(name, operands, operands)


def test_no_ufunc_of_numpy_is_missing():
    names = {name for name, item in vars(np).items() if isinstance(item, np.ufunc)}
    assert names <= set(dir(gs))
    for name in names & set(dir(gs)):
        assert getattr(gs, name) is getattr(gs, getattr(np, name).__name__)


@pytest.mark.parametrize("name", UFUNCS)
@given(data=st.data())
def test_any_shape_layout_and_placement(backend, name, data):
    shape, dtype = data.draw(shapes(backend.many // 6)), data.draw(dtypes)
    plain = [values(shape, dtype, 0, dtype.kind != "c")]
    if getattr(np, name).nin == 2:
        other = data.draw(st.just(dtype) | dtypes)
        plain.append(values(data.draw(broadcasting_to(shape)), other, 2, name != "power"))
        if name == "power" and "c" in (dtype.kind, other.kind):
            plain = [values(shape, dtype), values(plain[1].shape, "i1") % 5]
        elif name != "power":
            plain = data.draw(st.permutations(plain))
    operands = [data.draw(placed(x, backend)) for x in plain]
    check(name, operands, plain, **data.draw(launch_options(backend, *operands)))


@pytest.mark.parametrize("name", [n for n in UFUNCS if getattr(np, n).nin == 2])
def test_python_and_numpy_scalars(backend, name):
    scalars = [True, 0, 2, -1, 0.5, 300, -129, 2**63 + 4, 2.5, np.float64(3), np.int8(2), 1e300]
    if name.startswith("logical"):
        scalars.remove(2**63 + 4)  # NumPy cannot take the truth of this number.
    for dtype, scalar in itertools.product(["?", "u1", "i1", "u8", "i8", "f2", "f4"], scalars):
        a = values(9, dtype)
        if dtype == "?" and scalar == 2**63 + 4:
            continue
        check(name, [a, scalar], [a, scalar])
        check(name, [scalar, a], [scalar, a])
    check(name, [3, 2], [3, 2])


@given(data=st.data())
def test_out_of_any_layout_and_placement(backend, data):
    shape = data.draw(shapes(backend.many // 4))
    a, b = (values(data.draw(broadcasting_to(shape)), "i2", seed) for seed in (0, 1))
    out = data.draw(
        placed(np.full(shape, 7, data.draw(st.sampled_from(["i2", "i1", "f8", "c8"]))), backend)
    )
    operands = [data.draw(placed(x, backend)) for x in (a, b)]
    assert (
        gs.multiply(*operands, out=out, **data.draw(launch_options(backend, out, *operands))) is out
    )
    np.testing.assert_array_equal(np.asarray(out), np.broadcast_to(a * b, shape).astype(out.dtype))


def test_dtype_keyword(backend):
    a = np.array([200, 100], "u1")
    assert_same(gs.multiply(a, a, dtype="i4"), np.array([40000, 10000], "i4"))
    assert_same(gs.add(a, 300, dtype=gs.int32), np.array([500, 400], "i4"))
    assert_same(gs.divide(a, 3, dtype="f4"), np.divide(a, 3, dtype="f4"))
    with pytest.raises(TypeError):
        gs.add(a, 1.5, dtype="i4")


@pytest.mark.parametrize("place", [np.asarray, gs.asarray])
def test_a_negative_exponent_is_refused_before_anything_is_written(backend, place):
    exponents = np.ones(backend.many, "i4")
    exponents[-1] = -1
    out = place(np.full(backend.many, 7, "i4"))
    with pytest.raises(ValueError, match="negative integer powers"):
        gs.power(2, place(exponents), out=out)
    assert (np.asarray(out) == 7).all()


@pytest.mark.parametrize("place", [np.array, gs.asarray, "split"])
@pytest.mark.parametrize("view", [np.s_[1:], np.s_[:-1], np.s_[:0:-1], np.s_[3:4]], ids=str)
def test_out_may_overlap_an_input(backend, place, view):
    a = np.arange(backend.many)
    x = gs.scatter(a, backend.four) if place == "split" else place(a)
    gs.add(x[1:], x[view], out=x[1:])
    assert_same(x[1:], a[1:] + a[view])


def test_interleaved_columns_are_not_taken_for_an_overlap(backend):
    m = np.arange(4000.0).reshape(-1, 4)
    (apart,) = gs.explain(gs.add, m[:, :2], 1, out=m[:, 2:]).stages
    assert apart.temporary_bytes == 0
    overlapping = gs.explain(gs.add, m[:, 1:3], 1, out=m[:, 2:])
    assert [stage.temporary_bytes for stage in overlapping.stages] == [m[:, 2:].nbytes, 0]
    assert "temporary" in str(overlapping)
    gs.add(m[:, :2], m[:, 1:3], out=m[:, 2:])
    assert_same(m[:, 3], np.arange(1000) * 8.0 + 3)


def test_the_result_keeps_the_operands_memory_order(backend):
    a = np.asfortranarray(values((30, 20, 10), "f4"))
    assert gs.multiply(a, 2).flags.f_contiguous
    assert gs.multiply(a, np.ascontiguousarray(a)).flags.c_contiguous
    assert gs.gather(gs.asarray(a) * 2).flags.f_contiguous


def test_many_axes_that_cannot_be_joined(backend):
    a = values((2,) * 12, "i4")
    turned = a.transpose(np.random.default_rng(0).permutation(12))
    assert_same(gs.add(a, turned), a + turned)
    assert_same(gs.asarray(a) + gs.asarray(a).T, a + a.T)
    assert_same(
        gs.sum(gs.asarray(a), axis=tuple(range(0, 12, 2))), a.sum(axis=tuple(range(0, 12, 2)))
    )
    deep = np.ones((1,) * 63 + (3,))
    assert_same(gs.add(deep, deep), deep + deep)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda out: gs.multiply(np.ones(3), np.ones(4), out=out), ValueError, r"\(3,\) \(4,\)"),
        (
            lambda out: gs.multiply(np.ones((2, 3), int), 1, out=out),
            ValueError,
            r"\(2, 3\).*\(3,\)",
        ),
        (lambda out: gs.multiply(np.ones(3), 1.5, out=out), TypeError, "float64 to int64"),
        (lambda out: gs.multiply(["a"], 1, out=out), TypeError, "<U1"),
        (lambda out: gs.multiply(np.ones(3, "g"), 1, out=out), TypeError, "float128"),
        (lambda out: gs.multiply(np.ones(3, "M8[s]"), 1, out=out), TypeError, "datetime64"),
        (lambda out: gs.multiply(None, 1, out=out), TypeError, "object"),
        (lambda out: gs.multiply(1, 1, out=out, subok=True), TypeError, "subok"),
        (lambda out: gs.multiply(1, 1, out, out=out), TypeError, "multiple values"),
        (lambda out: gs.multiply(1, 1, out, int), TypeError, "at most 3"),
        (lambda out: gs.multiply(1, out=out), TypeError, "2 operands"),
        (lambda out: gs.multiply(1, 1, out=[0]), TypeError, "list"),
        (lambda out: gs.multiply(np.ma.masked_all(3, int), 1, out=out), TypeError, "masked"),
        (lambda out: gs.multiply(1, 1, out=out, progress=3), TypeError, "progress"),
    ],
)
def test_bad_arguments_are_named_and_nothing_is_written(backend, call, error, words):
    out = np.full(3, 7)
    with pytest.raises(error, match=words):
        call(out)
    assert (out == 7).all()


def test_whole_arrays_that_overlap_their_out(backend):
    a = values(5000, "f4")
    x = gs.asarray(a)
    for target in (np.s_[1:], np.s_[:-1]):
        gs.multiply(x[:-1], 2, out=x[target])
        np.multiply(a[:-1].copy(), 2, out=a[target])
        assert_same(x, a)


@given(data=st.data())
def test_at_with_any_key_dtype_and_placement(backend, data):
    name = data.draw(st.sampled_from(["add", "minimum", "maximum"]))
    real = ["?", "i1", "u8", "i4", "f4", "f8"]
    dtype = data.draw(st.sampled_from([*real, "c16"] if name == "add" else real))
    a = values((data.draw(st.sampled_from([5, 900])), 4), dtype)
    rows, columns = np.array([0, -1, 3, 3, 0, 3]), np.array([1, 1, 2, 2, 0, -2])
    keys = [
        rows,
        (rows, columns),
        (rows[:, None], columns),
        (slice(1, 4), columns),
        a[:, 0] != 1,
        2,
    ]
    key = data.draw(st.sampled_from([*keys, (rows, None, 1), rows[:0]]))
    b = values(data.draw(st.sampled_from([a[key].shape, a[key].shape[-1:], ()])), dtype, 1)
    if name != "add" and b.dtype.kind == "f" and b.ndim:
        b.flat[:1] = np.nan
    x = data.draw(placed(a, backend))

    def update(x, b):
        getattr(gs, name).at(x, key, b)

    run = gs.fuse(update) if data.draw(st.booleans()) else update
    run(x, b)
    with quietly():
        getattr(np, name).at(a, key, np.broadcast_to(b, a[key].shape).copy())
    if a.dtype.kind in "fc":
        np.testing.assert_allclose(x, a, 0, 1e-5)
    else:
        np.testing.assert_array_equal(x, a)


def test_at_is_reached_through_numpy_and_refuses_to_truncate(backend):
    x = gs.zeros(3, int)
    np.add.at(x, [2, 2, 0], 4)
    with pytest.raises(TypeError, match="cannot cast float64 to int64"):
        gs.add.at(x, [1], 0.5)
    with pytest.raises(TypeError, match="these ufuncs have at: add, minimum, maximum"):
        gs.multiply.at(x, [1], 2)
    assert_same(x, [4, 0, 8])


def test_python_integers_take_the_dtype_of_the_array(place):
    assert_same(
        gs.add(place(np.array([1], "u8")), 2**63 + 4), np.array([9223372036854775813], "u8")
    )
    assert_same(gs.divide(place(np.array([50], "i1")), 1000), [0.05])
    with pytest.raises(OverflowError):
        gs.add(place(np.array([50], "i1")), 1000)


def test_out_may_be_an_input_reversed(place):
    x = place(np.arange(10**6))
    gs.add(x, x[::-1], out=x)
    assert (np.asarray(x) == 999999).all()


def test_a_function_that_is_a_class_attribute_does_not_become_a_method(backend):
    class Layer:
        activation, reducer = gs.abs, gs.sum

    assert Layer().reducer(Layer().activation([-1, 2])) == 3
