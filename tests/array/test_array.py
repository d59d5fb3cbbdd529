"""The operators, methods, conversions and text of an Array."""

import operator
import weakref

import numpy as np
import pytest
from support.comparisons import assert_same
from support.data import values

import gridstride as gs


@pytest.mark.parametrize(
    "name",
    [
        "add",
        "sub",
        "mul",
        "truediv",
        "pow",
        "and_",
        "or_",
        "xor",
        "lt",
        "le",
        "gt",
        "ge",
        "eq",
        "ne",
    ],
)
def test_operators(backend, name):
    a, b = np.arange(1, 9), np.arange(8, 0, -1) % 3 + 1
    function = getattr(operator, name)
    for left, right in [
        (gs.asarray(a), gs.asarray(b)),
        (gs.asarray(a), b),
        (a, gs.asarray(b)),
        (list(a), gs.asarray(b)),
    ]:
        assert isinstance(function(left, right), gs.Array)
        assert_same(function(left, right), function(a, b))
    assert_same(function(2, gs.asarray(b)), function(2, b))
    assert_same(function(np.int8(2), gs.asarray(b)), function(np.int8(2), b))
    if in_place := getattr(operator, f"i{name.strip('_')}", None):
        for x in (gs.asarray(a), a.copy()):
            if name == "truediv":
                with pytest.raises(TypeError, match="same_kind"):
                    in_place(x, gs.asarray(b))
            else:
                assert in_place(x, gs.asarray(b)) is x
                assert_same(x, function(a, b))


def test_unary_operators_and_strangers(backend):
    a = np.array([-3, 4])
    for function in (operator.neg, operator.pos, operator.abs, operator.invert):
        assert_same(function(gs.asarray(a)), function(a))
    for stranger in (None, "x"):
        assert_same(gs.asarray(a) == stranger, a == stranger)
        assert_same(stranger != gs.asarray(a), stranger != a)
        assert_same(gs.fuse(operator.eq)(a, stranger), a == stranger)
    with pytest.raises(TypeError):
        gs.asarray(a) + "x"
    with pytest.raises(TypeError):
        hash(gs.asarray(a))


def test_methods_and_parts(backend):
    a = values((6, 5), "c8")
    x = gs.scatter(a, backend.four)
    assert_same(x.transpose(1, 0).imag, a.T.imag)
    assert_same(x.real.imag, np.zeros((6, 5), "f4"))
    for name in [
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
    ]:
        assert_same(getattr(x.real, name)(1), getattr(gs, name)(x.real, axis=1))
    twin = x.copy()
    x.real = 0
    assert_same(x, a.imag * np.complex64(1j) + 0)
    assert_same(twin, a)
    assert x.astype("c8", copy=False) is x.to_device(backend.four) is gs.asarray(x) is x
    assert_same(twin.to_device("cpu").to_device(backend.four[::-1]), a)
    assert_same(twin.to_device("cpu") + twin, a + a)
    assert weakref.ref(x)() is x


def test_conversions(backend):
    x = gs.asarray([[1.5, 2], [3, 4]])
    assert (float(x[0, 0]), int(x[0, 0]), complex(x[1, 1]), bool(x[0, 0]), len(x)) == (
        1.5,
        1,
        4,
        True,
        2,
    )
    assert (f"{x.sum():.2f}", x.item(2), x.item(0, 1), x.item(-1), [0, 7][x[0].argmax()]) == (
        "10.50",
        3,
        2,
        4,
        7,
    )
    assert [row.shape for row in x] == [(2,), (2,)]
    assert (3 in x, 5 in x) == (True, False)
    for function, error in [(float, TypeError), (bool, ValueError), (gs.Array.item, ValueError)]:
        with pytest.raises(error):
            function(x)
    with pytest.raises(TypeError):
        len(x[0, 0])
    with pytest.raises(ValueError, match="copy"):
        np.asarray(x, copy=False)
    with pytest.raises(TypeError):
        gs.Array()


def test_repr(backend):
    assert (
        repr(gs.asarray([1, 2], "u1"))
        == f"Array([1, 2], shape=(2,), dtype=uint8, device='{backend.device}')"
    )
    a = np.arange(60_000).reshape(300, 200)
    x = gs.scatter(a, backend.four)
    assert str(x) == str(a)
    assert "split_axis=0" in repr(x)
    assert x._repr_html_().count("<rect") == 4
