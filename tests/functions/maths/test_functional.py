"""vectorize, and the other functions that call a function of the user's."""

import math
import random
from math import sqrt

import numpy as np
import pytest
from support.beside_numpy import assert_matches
from support.data import values

import gridstride as gs


def tax(income, rate):
    if income < -1:
        return 0.0
    elif income < 2 and rate > 0:
        return income * rate
    return max(income - 1, 0.5) + min(rate, 1, income)


def length(x, y):
    return sqrt(x * x + y * y)


def with_math(x, y):
    scale = math.exp(-abs(x)) if isinstance(x, float) else None
    return scale * length(x, y) + math.floor(y) + int(x) + round(y) + math.log(abs(x), 2)


def escape_time(x, y):
    z = c = complex(x, y) / 4
    for n in range(20):
        if abs(z) > 2:
            return n
        z *= z
        z += c
    return 20


def refuses_large(x, y):
    if x > 1000:
        raise ValueError("too large")
    return x + y


@pytest.mark.parametrize("source", [tax, with_math, escape_time, refuses_large])
def test_vectorize(place, source):
    x, y = values((9, 6), "f8"), values(6, "f8", 1)
    got = gs.vectorize(source)(place(x), y)
    assert_matches(got, np.vectorize(source)(x, y), place is not np.asarray, "")


def test_vectorize_with_options(backend):
    @gs.vectorize(otypes=["f4", bool], excluded={"table"})
    def pair(x, table):
        return (table[0], x > 0) if x < 1 else (np.sin(x), False)

    x = values(9, "f8")
    first, second = pair(x, table=[7])
    assert_matches(
        (first, second), (np.where(x < 1, 7, np.sin(x)).astype("f4"), (x > 0) & (x < 1)), False, ""
    )


def test_vectorize_is_one_pass(backend):
    x = gs.asarray(values(100, "f8"))
    assert gs.explain(gs.fuse(lambda x: gs.vectorize(tax)(x, x)), x).passes == 1


def test_narrow_integers_do_not_overflow(backend):
    assert gs.vectorize(lambda x: x * 2 > 300)(np.uint8([100, 200])).tolist() == [False, True]


def test_an_error_is_raised_only_if_an_element_meets_it(backend):
    with pytest.raises(ValueError, match="too large"):
        gs.vectorize(refuses_large)([1, 2000], 1)


def indexes(x):
    try:
        return [1, 2, 3][x]
    except Exception:
        return 0


def halves(x):
    while x > 1:
        x //= 2
    return x


def adds_noise(x):
    return x + random.random()


@pytest.mark.parametrize(("source", "offset"), [(indexes, 2), (halves, 1), (adds_noise, 0)])
def test_what_cannot_be_traced_is_named_by_its_line(backend, source, offset):
    line = source.__code__.co_firstlineno + offset
    with pytest.raises(TypeError, match=f"test_functional.py, line {line}:"):
        gs.vectorize(source)([1, 2])


@pytest.mark.parametrize(
    "call",
    [
        lambda xp, x: xp.apply_along_axis(lambda v, k: np.outer(v[:2], v) * k, 1, x, 2),
        lambda xp, x: xp.apply_along_axis(lambda v: float(v[0]), 0, x),
        lambda xp, x: xp.apply_over_axes(np.sum, x, [0, -1]),
        lambda xp, x: xp.piecewise(x, [x < -1, x > 1], [lambda v: -v, 5, np.square]),
        lambda xp, x: xp.piecewise(x, [x > 0], [1]),
    ],
)
def test_functions_of_parts(place, call):
    x = values((4, 3, 2), "f8")
    assert_matches(call(gs, place(x)), call(np, x), place is not np.asarray, "")


def test_vectorize_in_a_fused_function(backend, min_size):
    min_size(None)
    x = values(9, "f8")
    got = gs.fuse(lambda x: np.convolve(gs.vectorize(tax)(x + 1, x), [1, 2]).view("f8"))(x)
    assert_matches(got, np.convolve(np.vectorize(tax)(x + 1, x), [1, 2]), False, "")
