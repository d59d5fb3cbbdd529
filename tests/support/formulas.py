"""Random formulas of inexact arithmetic, whose bits show any change in how they are computed."""

import random

import numpy as np

import gridstride as gs
from support.data import DTYPES, values

UNARY = ["exp", "log", "sqrt", "sin", "cos", "tanh", "abs", "negative", "square"]
BINARY = ["add", "subtract", "multiply", "multiply", "divide", "maximum", "minimum", "power"]
REDUCERS = [
    "sum",
    "sum",
    "mean",
    "max",
    "min",
    "argmax",
    "argmin",
    "var",
    "prod",
    "any",
    "nansum",
]
LENGTHS = [1, 2, 3, 5, 16, 33, 64, 100, 257, 1024, 3001, 8192, 40_000, 300_001]


def random_shape(rng, most):
    shape = []
    for _ in range(rng.choice([1, 2, 2, 2, 3, 4])):
        shape.append(rng.choice([n for n in LENGTHS if n <= most][-rng.choice([3, 14]) :]))
        most //= shape[-1]
    return rng.sample(shape, len(shape))


def random_operand(rng, shape, place):
    """Returns a placed operand, which may be an offset, strided or transposed view."""
    dtype = rng.choice(["f4", "f8"] * 8 + [dtype for dtype in DTYPES if dtype.kind != "b"])
    steps = [rng.choice([1] * 8 + [2, -1]) for _ in shape]
    margins = [rng.choice([0] * 5 + [1]) for _ in shape]
    lengths = [n * abs(step) + m for n, step, m in zip(shape, steps, margins, strict=True)]
    seed, special = rng.randrange(100), rng.random() < 0.1
    if rng.random() < 0.15:
        whole = place(values(lengths[::-1], dtype, seed, special)).T
    else:
        whole = place(values(lengths, dtype, seed, special))
    whole = whole[tuple(slice(m, None) for m in margins)]
    return whole[tuple(slice(None, None, step) for step in steps)]


def random_statement(rng, known):
    a, b = known[-1], rng.choice(known)
    kind = rng.random()
    if kind < 0.2:
        return getattr(gs, rng.choice(UNARY))(b) + a
    if kind < 0.3:
        return gs.where(a > b, a * 0.5, rng.choice(known))
    if kind < 0.36:
        return a - getattr(gs, rng.choice(REDUCERS))(b, axis=-1, keepdims=True)
    name, other = rng.choice(BINARY), rng.choice([b, b, rng.uniform(0.5, 2), 3])
    # An array of integer exponents would be refused if one of them were negative.
    is_refused = name == "power" and other is b and b.dtype.kind in "iu"
    return getattr(gs, name)(a, 3 if is_refused else other)


def random_formula(seed, most, place):
    """Returns a fused function, its operands of up to `most` elements, and launch options."""
    rng = random.Random(seed)
    shape = random_shape(rng, most)
    broadcast = [[rng.choice([n, n, 1]) for n in shape] for _ in range(rng.randrange(3))]
    operands = [random_operand(rng, each, place) for each in [*broadcast, shape]]

    def formula(*known):
        rng, known = random.Random(seed), list(known)
        for _ in range(rng.choice([2, 5, 5, 12, 40])):
            try:
                known.append(random_statement(rng, known))
            except (TypeError, ValueError):  # The operation does not take these dtypes.
                known.append(known[-1] * 1.5)
        results = []
        for value in [known[-1], *rng.sample(known, rng.choice([0, 0, 1, 2]))]:
            name = rng.choice(REDUCERS[:3] if np.dtype(value.dtype).kind == "c" else REDUCERS)
            axis = rng.choice([None, *range(value.ndim)])
            results.append(value * 1 if rng.random() < 0.4 else getattr(gs, name)(value, axis=axis))
        return results

    options = rng.choice(
        [{}] * 8 + [{"block": 33}, {"block": 1024}, {"block": 1, "grid": 70}, {"grid": 3}]
    )
    return gs.fuse(formula), operands, options
