"""Fusing changes no bit of a result, and the devices agree closely with each other."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import basic_indices
from support.comparisons import quietly
from support.data import values
from support.formulas import random_formula
from support.strategies import launch_options, placed

import gridstride as gs

STEPS = [
    lambda a, b: a + b,
    lambda a, b: a * b,
    lambda a, b: a / (abs(b) + 1.5),
    lambda a, b: gs.where(a > b, a, 2),
    lambda a, b: np.tanh(a).astype("f2") - b,
    lambda a, b: a[::-1] - b,
    lambda a, b: a[:, 3:4] * b[1],
    lambda a, b: a - gs.max(b, axis=0),
    lambda a, b: (b > 1).sum(axis=1, keepdims=True) + a,
    lambda a, b: (a.T * 3).T + b.argmin(),
]


@given(data=st.data())
def test_random_programs_give_the_bits_of_the_unfused_calls(backend, data):
    shape = data.draw(st.sampled_from([(3, 5), (70, 33), (9, 1100)]))
    picks = st.tuples(st.sampled_from(STEPS), st.integers(1, 6), st.integers(1, 6))
    recipe = data.draw(
        st.lists(picks, min_size=1, max_size=data.draw(st.sampled_from([4, 12, 60])))
    )
    index = data.draw(basic_indices(shape, allow_newaxis=True))

    def program(*arrays):
        known = list(arrays)
        for step, i, j in recipe:
            known.append(step(known[-min(i, len(known))], known[-min(j, len(known))]))
        return known[-1][index], known[-2].copy(), known[-1]

    plain = [values(shape, dtype, seed) for seed, dtype in enumerate(["i2", "f4", "f8"])]
    operands = [data.draw(placed(a, backend)) for a in plain]
    fused = gs.fuse(program)(*operands, **data.draw(launch_options(backend, *operands)))
    for got, want in zip(fused, program(*map(gs.asarray, plain)), strict=True):
        np.testing.assert_array_equal(np.asarray(got), np.asarray(want), strict=True)


@pytest.mark.parametrize("exponent", [4, 1, -2])
def test_a_computed_exponent_gives_the_bits_of_a_number(backend, exponent):
    def f(a, k):
        return gs.power(a, k[0] * 0.5), gs.power(a, k.mean() * 0.5)

    a, k = abs(values(5000, "f4")), np.full(3, exponent, "f4")
    for got, want in zip(gs.fuse(f)(a, k), f(a, k), strict=True):
        np.testing.assert_array_equal(got, want)


@pytest.mark.gpu
def test_random_formulas_agree_with_the_cpu(backend, place, request):
    """Errors grow without bound in a few elements, so it is enough that most are close."""
    for seed in range(2 * request.config.getoption("examples")):
        formula, operands, options = random_formula(seed, backend.many // 10, place)
        results = formula(*operands, **options)
        gs.set_default_device("cpu")
        wanted = formula(*map(np.asarray, operands))
        gs.set_default_device(backend.device)
        for got, want in zip(map(np.asarray, results), map(np.asarray, wanted), strict=True):
            assert (got.shape, got.dtype) == (want.shape, want.dtype)
            with quietly():
                is_close = np.isclose(got, want, rtol=1e-2, atol=1e-3, equal_nan=True)
            assert is_close.mean() > 0.9, f"seed {seed}"
