"""vectorize."""

import functools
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


def rarely_grows(x):
    return x + 1 if random.random() < 0.001 else x


def adds_our_noise(x):
    return x + gs.random.normal()


class Walker:
    def __init__(self):
        self.generator = np.random.default_rng(0)

    def step(self, x):
        return x if self.generator.random() < 0.999 else -x


@pytest.mark.parametrize(
    ("source", "offset"),
    [
        (indexes, 2),
        (halves, 1),
        (adds_noise, 0),
        (rarely_grows, 0),
        (adds_our_noise, 0),
        (Walker().step, 0),
    ],
)
def test_what_cannot_be_traced_is_named_by_its_line(backend, source, offset):
    line = source.__code__.co_firstlineno + offset
    with pytest.raises(TypeError, match=f"test_vectorize.py, line {line}:"):
        gs.vectorize(source)([1, 2])


def test_vectorize_in_a_fused_function(backend, min_size):
    min_size(None)
    x = values(9, "f8")
    got = gs.fuse(lambda x: np.convolve(gs.vectorize(tax)(x + 1, x), [1, 2]).view("f8"))(x)
    assert_matches(got, np.convolve(np.vectorize(tax)(x + 1, x), [1, 2]), False, "")


def inverse(x):
    try:
        return 1 / x
    except ZeroDivisionError:
        return 0.0


def logarithm(x):
    try:
        return math.log(x) + math.exp(x)
    except (ValueError, OverflowError):
        return -99.0


class Model:
    rate = 2.0

    def __call__(self, x, kind="decay"):
        return math.exp(-self.rate * x) if kind == "decay" else x


def closing_over(function):
    return lambda x: function(x) + 1


# Each has a function and its arguments.
AS_PYTHON = {
    "bools add as integers": (lambda a, b: (a > 0) + (b > 0) - (a < 0), [1.0, -1.0], [1.0, 1.0]),
    "NumPy's bools do not": (lambda x: 1.0 * ~(np.sin(x) > 0), [1.0, -1.0]),
    "a flag": (lambda x, flag: x if flag is True else -x, [1.0, 2.0], True),
    "flags": (lambda x, flag: x if flag is True else -x, [1.0, 2.0], [False, True]),
    "type": (lambda x: x if type(x) is float else -x, [1.0, 2.0]),
    "None": (lambda x, y: x if y is None and x != y else -x, [1.0, 2.0], None),
    "three sides": (lambda x, y, z: math.hypot(x, y, z), [3.0], [4.0], [12.0]),
    "a caught division": (inverse, [2.0, 0.0, 4.0]),
    "caught errors of math": (logarithm, [2.0, 0.0, -1.0, 1e4]),
    "a large power": (lambda n: 1 / 10**n, [2, 20]),
    "a large product": (lambda n: float(n * n * n), [2, 10**9]),
    "a large int": (lambda x: float(int(x * 1e19)), [1e-19, 1.0]),
    "a large shift": (lambda n: 1 / (1 << n), [1, 70]),
    "unsigned": (lambda x: abs(x - 2) / 1, np.uint64([1, 2**63 + 5])),
    "float32": (lambda m: m * m / 1e22 if m > 0.1 else 0.0, np.float32([2e30, 0.1])),
    "an untaken negative power": (lambda n: 2**n if n >= 0 else 0, [-3, 2]),
    "a negative power": (lambda n: 2**-n, [3, 0]),
    "a complex root": (lambda x: abs(x ** (1 / 3)), [8.0, -8.0]),
    "a base": (lambda x: int(math.log(x, 10)), [10.0, 100.0]),
    "digits": (lambda x: round(x, 2), [2.675, 1.234]),
    "a whole number": (lambda n: round(n), [2**53 + 1]),
    "an infinite part": (lambda x, y: complex(x, y).real, [1.0, 2.0], [math.inf, 0.0]),
    "our functions": (lambda x: gs.exp(-x) * gs.sqrt(2.0) + gs.clip(x, 0, 1), [0.5, 2.0]),
    "an object": (Model(), [1.0, 2.0], "decay"),
    "a partial": (functools.partial(Model().__call__, kind="decay"), [1.0, 2.0]),
    "a closure": (closing_over(math.cos), [1.0, 2.0]),
    "a function": (lambda x, f: f(x), [1.0, 2.0], math.sin),
}


@pytest.mark.parametrize("case", AS_PYTHON)
def test_arithmetic_is_pythons(place, case):
    source, first, *others = AS_PYTHON[case]
    got = gs.vectorize(source)(place(np.asarray(first)), *others)
    with np.errstate(all="ignore"):
        want = np.array(np.frompyfunc(source, 1 + len(others), 1)(first, *others).tolist())
    assert got.dtype == want.dtype
    np.testing.assert_allclose(np.asarray(got), want, rtol=1e-15)


def test_pythons_errors_are_raised(backend):
    with pytest.raises(ZeroDivisionError):
        gs.vectorize(lambda n: 6 // n)([1, 0])
    with pytest.raises(OverflowError, match="fit"):
        gs.vectorize(lambda n: 10**n)([1, 30])


def test_numbers_alone(backend):
    assert repr(gs.vectorize(inverse, otypes="f")(2)) == "np.float32(0.5)"
    assert gs.vectorize(inverse)(gs.asarray(0.0)) == 0
