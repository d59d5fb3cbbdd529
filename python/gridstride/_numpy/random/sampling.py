"""Samples and permutations of given elements."""

import math
import operator
from collections.abc import MutableSequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from ... import _core
from ..._array.array import Array
from ..._array.layout import along, as_shape
from ..._array.reshape import reshape_result
from ..._inputs.operands import in_memory
from ..._runtime.types import Shape
from ..arrays.indexing import take, take_along_axis
from ..summaries.scans import cumsum
from ..summaries.sets import unique
from ..summaries.sorting import argsort, searchsorted, sort
from .discrete import Discrete
from .draws import Draws
from .stream import method, real, require

SPARSE = 8  # A sample of less than one in so many is drawn without going through the population.


def _elements(x: Any) -> Any:
    """Read a population. Strings and other objects stay in an ndarray, as does a masked array."""
    is_numpys = isinstance(x, np.ndarray | list | tuple | range)
    holds_arrays = isinstance(x, list | tuple) and any(isinstance(item, Array) for item in x)
    return np.asanyarray(x) if is_numpys and not holds_arrays else in_memory(x)


def _taken(x: Any, indices: Array, axis: int) -> Any:
    if isinstance(x, np.ma.MaskedArray) or x.dtype.kind not in "biufc":
        return x.take(np.asarray(indices), axis)
    return take(x, indices, axis)


def _probabilities(p: Any, count: int) -> Any:
    precision = max(np.finfo(float).eps, np.finfo(np.result_type(in_memory(p).dtype, 0.0)).eps)
    p = real(p)
    require(p.shape == (count,), "p must be a vector with a probability for each element")
    require(p >= 0, "probabilities must not be negative or NaN")
    require(abs(p.sum() - 1) <= math.sqrt(precision), "probabilities do not sum to 1")
    return p


class Sampling(Discrete):
    def _order(self, shape: Shape, axis: int = -1) -> Array:
        """Return indices that put each line in a random order."""
        result: Array = argsort(self._draw(Draws.word, shape), axis)
        return result

    def _distinct(self, population: int, count: int) -> Any:
        if count * SPARSE >= population:
            return self._order(population)[:count]
        while True:  # Of twice as many draws, enough nearly always differ.
            drawn = self.integers(population, size=2 * count)
            first_places = sort(unique(drawn, return_index=True)[1])
            if len(first_places) >= count:
                return drawn[first_places[:count]]

    def _chosen(self, population: int, count: int, replace: bool, p: Any) -> Any:
        """Return a vector of indices into the population."""
        require(population > 0 or not count, "a cannot be empty unless no samples are taken")
        require(
            replace or count <= population, "cannot take more than the population without replacing"
        )
        if p is None:
            return (
                self.integers(population, size=count)
                if replace
                else self._distinct(population, count)
            )
        p = _probabilities(p, population)
        if replace:  # Integers add up alike however they are split.
            ends = cumsum((p * 2.0**62).astype(np.int64))
            return searchsorted(ends, self.integers(ends[-1], size=count), "right")
        require((p > 0).sum() >= count, "fewer non-zero entries in p than size")
        # Each element waits for an exponential time at its own rate, and the first are taken.
        times = self._draw(lambda d, p: -_core.log(d.open_uniform()) / p, population, p)
        return argsort(times)[:count]

    @method
    def choice(
        self,
        a: Any,
        size: Shape | None = None,
        replace: bool = True,
        p: Any = None,
        axis: int = 0,
        shuffle: bool = True,
    ) -> Any:
        """Draw a sample from some elements.

        a: The elements, or a number that stands for `arange(a)`.
        size: The shape of the sample. By default it is one element.
        replace: Whether an element can be drawn again.
        p: The probability of each. By default they are equal.
        axis: The axis along which the elements lie.
        shuffle: Accepted as in NumPy. The sample is always in a random order.
        returns: An Array; or an ndarray, if the elements are not numbers.

        >>> sorted(gs.random.default_rng(0).choice([7, 8, 9], 3, replace=False).tolist())
        [7, 8, 9]
        """
        a, shape = _elements(a), () if size is None else as_shape(size)
        require(a.ndim > 0 or a.dtype.kind in "iu", "a must be a sequence or an integer")
        population = a.shape[normalize_axis_index(axis, a.ndim)] if a.ndim else int(a)
        indices = reshape_result(self._chosen(population, math.prod(shape), replace, p), shape)
        indices = indices[()] if size is None else indices
        return _taken(a, indices, axis) if a.ndim else indices

    @method
    def permutation(self, x: Any, axis: int = 0) -> Any:
        """Copy the slices along an axis in a random order.

        x: An array, or a number that stands for `arange(x)`.
        returns: An Array; or an ndarray, if the elements are not numbers.

        >>> sorted(gs.random.default_rng(0).permutation(3).tolist())
        [0, 1, 2]
        """
        x = _elements(x)
        if not x.ndim:
            return self._order(max(operator.index(x), 0))
        return _taken(x, self._order(x.shape[normalize_axis_index(axis, x.ndim)]), axis)

    @method
    def shuffle(self, x: Any, axis: int = 0) -> None:
        """Put the slices along an axis in a random order, in place.

        x: An Array, an ndarray or a list.
        returns: None.

        >>> gs.random.default_rng(0).shuffle(x := gs.arange(3))
        >>> sorted(x.tolist())
        [0, 1, 2]
        """
        if isinstance(x, MutableSequence) and axis == 0:
            old = list(x)
            for place, index in enumerate(self._order(len(x)).tolist()):
                x[place] = old[index]
            return
        if not isinstance(x, Array | np.ndarray):
            raise TypeError(
                f"shuffle() takes an Array, an ndarray or a list, not {type(x).__name__}"
            )
        axis = normalize_axis_index(axis, x.ndim)
        order = self._order(x.shape[axis])
        x[...] = x[along(axis, order if isinstance(x, Array) else np.asarray(order))]

    @method
    def permuted(self, x: Any, *, axis: int | None = None, out: Any = None) -> Any:
        """Put the elements of each line along an axis in a random order of its own.

        axis: The axis of the lines. By default all the elements are one line.
        returns: An Array, or `out`.

        >>> gs.random.default_rng(0).permuted(np.eye(3), axis=1).sum(axis=1).tolist()
        [1.0, 1.0, 1.0]
        """
        x = in_memory(x)
        if out is not None and out.shape != x.shape:
            raise ValueError("out must have the same shape as x")
        order = self._order(x.size) if axis is None else self._order(x.shape, axis)
        result = reshape_result(take_along_axis(x, order, axis), x.shape)
        return result if out is None else _core.copy(result, out)
