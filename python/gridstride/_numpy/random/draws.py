"""Draws: the basic random values for some positions, from which each distribution is a formula.

An element comes from Philox4x32-10. The key is made from the seed. The counter is the element's
position in C order, the number of the call, and the number of the draw within the formula.
Neighbours that need less than 128 bits share a counter: the two float64 or four float32 from a
position that is a multiple of that.
"""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ... import _core
from ..._array.primitives import evaluate
from ..._array.value import Value

CALL_BITS = 48  # of the counter's high word. The draw's number has the rest.


def _op(name: str, *operands: Any) -> Value:
    return _core.INTERNAL_OPS[name](*operands)


class Draws:
    """Each method gives a value for every position, independently of all earlier ones."""

    def __init__(self, key: int, call: int, positions: Value) -> None:
        self._key, self._positions = key, positions
        self._numbers = itertools.count(call, 1 << CALL_BITS)

    def _bits(self, positions: Value, count: int) -> Value:
        """Return so many bits for each position: half of those of its pair, if that is enough."""
        if count == 128:
            return _op("philox", positions.astype(np.uint64), next(self._numbers), self._key)
        return _op("half", self._bits(_op("pair_of", positions), 2 * count), positions)

    def word(self) -> Value:
        return self._bits(self._positions, 64)

    def below(self, count: Any) -> Value:
        """Draw a uint64 below `count`, where 0 stands for 2**64."""
        return _op("below", self._bits(self._positions, 128), count)

    def uniform(self, dtype: DTypeLike = float) -> Value:
        """Draw from 0 up to but not including 1."""
        return _op("unit", self._bits(self._positions, 8 * np.dtype(dtype).itemsize))

    def open_uniform(self) -> Value:
        """Draw a float64 that is neither 0 nor 1."""
        return ((self.word() >> 12) + 0.5) * 2.0**-52

    def normal(self, dtype: DTypeLike = float) -> Value:
        pairs = _op("pair_of", self._positions)
        pair = _op("normals", self._bits(pairs, 16 * np.dtype(dtype).itemsize))
        return _core.where(self._positions & 1, pair.imag, pair.real)

    def exponential(self, dtype: DTypeLike = float) -> Value:
        return -_core.log1p(-self.uniform(dtype))

    def _gamma_in_parts(self, shape: Any) -> tuple[Value, Any]:
        """The engine takes a shape of at least 1. A draw for a lesser one is that for one more,
        times a small factor. Return the draw and the logarithm of the factor."""
        bits = self._bits(self._positions, 128)
        logarithm, is_small = _core.log(self.open_uniform()), shape < 1
        if isinstance(is_small, np.bool) and not is_small:
            return _op("gamma", bits, shape), None
        return _op("gamma", bits, shape + is_small), _core.where(is_small, logarithm / shape, 0.0)

    def gamma(self, shape: Any) -> Value:
        draw, logarithm = self._gamma_in_parts(shape)
        return draw if logarithm is None else draw * _core.exp(logarithm)

    def log_gamma(self, shape: Any) -> Value:
        """Return the logarithm of a gamma draw, which for a tiny shape does not underflow."""
        draw, logarithm = self._gamma_in_parts(shape)
        return _core.log(draw) if logarithm is None else _core.log(draw) + logarithm

    def chisquare(self, freedom: Any, noncentrality: Any = None) -> Value:
        extra = 0 if noncentrality is None else self.poisson(noncentrality / 2)
        draw = 2 * self.gamma(freedom / 2 + extra)
        return draw if noncentrality is None else draw + 0 * noncentrality  # which keeps a NaN

    def poisson(self, mean: Any) -> Value:
        """Draw counts, as float64."""
        return _op("poisson", self._bits(self._positions, 128), mean)

    def binomial(self, n: Any, p: Any) -> Value:
        """Draw int64 counts. The engine counts whichever outcome is the less likely."""
        rarer = _op("binomial", self._bits(self._positions, 128), n, _core.minimum(p, 1 - p))
        return _core.where(p > 0.5, n - rarer.astype(np.int64), rarer.astype(np.int64))

    def first_accepted(self, attempt: Callable[[], tuple[Value, Value]]) -> Value:
        """Call `attempt` for candidates, and whether they are accepted, until all have one."""
        result, is_done = attempt()
        evaluate(result, is_done)
        while not _core.all(is_done):
            candidate, is_accepted = attempt()
            result, is_done = _core.where(is_done, result, candidate), is_done | is_accepted
            evaluate(result, is_done)
        return result
