"""Sums of products over any axes, which are named by labels as in `einsum`."""

import itertools
import math
import re
from collections.abc import Hashable, Sequence
from typing import Any, TypeAlias

import numpy as np

from .. import _core
from .._array.reshape import reshape_result
from .._array.strided import strided_view
from .._array.value import Value
from .._runtime.types import DType
from .matmul import matrix_product

AxisLabels: TypeAlias = Sequence[Hashable]


def _arranged(x: Value, labels: AxisLabels, wanted: AxisLabels) -> Value:
    """Return a view with the wanted axes, and new ones for the labels that `x` lacks."""
    in_order = x.transpose([labels.index(label) for label in wanted if label in labels])
    return in_order[(*(slice(None) if label in labels else None for label in wanted), ...)]


def contract(a: Value, left: AxisLabels, b: Value, right: AxisLabels, output: AxisLabels) -> Value:
    """Sum the products over the labels that the output lacks. Both operands have each of those."""
    summed = [label for label in left if label not in output]
    rows, columns = (
        [label for label in own if label not in other]
        for own, other in ((left, right), (right, left))
    )
    if not (summed and rows and columns):
        a, b = _arranged(a, left, [*output, *summed]), _arranged(b, right, [*output, *summed])
        if len(summed) == 1:
            return _core.dot(a, b)
        products = _core.multiply(a, b)
        return _core.sum(products, tuple(range(len(output), a.ndim)), products.dtype)
    stack = [label for label in output if label in left and label in right]
    length = dict(zip([*left, *right], a.shape + b.shape, strict=True))

    def matrices(x: Value, labels: AxisLabels, first: AxisLabels, second: AxisLabels) -> Value:
        x = _arranged(x, labels, [*stack, *first, *second])
        sizes = (math.prod(length[label] for label in group) for group in (first, second))
        return x.reshape(*x.shape[: len(stack)], *sizes)

    result = matrix_product(matrices(a, left, rows, summed), matrices(b, right, summed, columns))
    lengths = [length[label] for label in (*rows, *columns)]
    result = reshape_result(result, [*result.shape[:-2], *lengths])
    return _arranged(result, [*stack, *rows, *columns], output)


def parse_subscripts(
    subscripts: str, operands: Sequence[Value]
) -> tuple[list[AxisLabels], AxisLabels]:
    """Return the labels of each operand and of the result. Those of `...` are negative numbers."""
    inputs, arrow, output = subscripts.replace(" ", "").partition("->")
    terms = inputs.split(",")
    if len(terms) != len(operands) or not all(
        re.fullmatch(r"[a-zA-Z]*(\.\.\.)?[a-zA-Z]*", term) for term in (*terms, output)
    ):
        raise ValueError(f"{subscripts!r} are not subscripts for {len(operands)} operand(s)")

    def expanded(term: str, unnamed: int) -> list[Hashable]:
        before, dots, after = term.partition("...")
        if unnamed < 0 or (unnamed and not dots):
            raise ValueError(f"the subscripts {term!r} do not match the number of dimensions")
        return [*before, *range(-unnamed, 0), *after]

    unnamed = [x.ndim - len(term.replace(".", "")) for x, term in zip(operands, terms, strict=True)]
    once = sorted(letter for letter in inputs if letter.isalpha() and inputs.count(letter) == 1)
    labels: list[AxisLabels] = list(map(expanded, terms, unnamed))
    result = expanded(output if arrow else "..." + "".join(once), max(unnamed))
    if len(set(result)) < len(result) or not set(result) <= set().union(*labels):
        raise ValueError(f"each subscript in the output {output!r} must be an input's, and once")
    return labels, result


def subscripts_from_lists(arguments: list[Any]) -> tuple[str, list[Any]]:
    """Read einsum's other form, in which each operand is followed by a list of its labels.

    Return the subscripts and the operands.
    """
    letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
    lists = arguments[1::2] + arguments[-1:] * (len(arguments) % 2)
    terms = ["".join("..." if i is ... else letters[i] for i in labels) for labels in lists]
    count = len(arguments) // 2
    return "->".join([",".join(terms[:count]), *terms[count:]]), arguments[: 2 * count : 2]


def _without_repeats(x: Value, labels: AxisLabels) -> tuple[Value, AxisLabels]:
    """Take the diagonal of axes that have the same label."""
    walks = {label: [i for i, each in enumerate(labels) if each == label] for label in labels}
    if any(len({x.shape[i] for i in axes}) > 1 for axes in walks.values()):
        raise ValueError(f"axes of shape {x.shape} with the same subscript differ in length")
    shape = [x.shape[axes[0]] for axes in walks.values()]
    return (strided_view(x, shape, list(walks.values())) if len(walks) < x.ndim else x), list(walks)


def _with_one_pair_contracted(
    terms: list[tuple[Value, AxisLabels]], output: AxisLabels, lengths: dict[Hashable, int]
) -> list[tuple[Value, AxisLabels]]:
    """Contract the two terms whose result is the smallest, compared with themselves."""

    def others(pair: tuple[int, int]) -> list[tuple[Value, AxisLabels]]:
        return [term for i, term in enumerate(terms) if i not in pair]

    def kept(pair: tuple[int, int]) -> AxisLabels:
        needed = set(output).union(*(own for _, own in others(pair)))
        return list(dict.fromkeys(label for i in pair for label in terms[i][1] if label in needed))

    def growth(pair: tuple[int, int]) -> int:
        return math.prod(lengths[label] for label in kept(pair)) - sum(
            terms[i][0].size for i in pair
        )

    i, j = pair = min(itertools.combinations(range(len(terms)), 2), key=growth)
    return [*others(pair), (contract(*terms[i], *terms[j], kept(pair)), kept(pair))]


def einstein_sum(
    operands: Sequence[Value], labels: list[AxisLabels], output: AxisLabels, dtype: DType
) -> Value:
    terms = [_without_repeats(x, own) for x, own in zip(operands, labels, strict=True)]
    lengths: dict[Hashable, int] = {}
    for x, own in terms:
        for label, n in zip(own, x.shape, strict=True):
            (lengths[label],) = np.broadcast_shapes(n, lengths.get(label, 1))
    # An axis of length 1 is broadcast, as if the operand lacked its label.
    shared = [{k for k, n in zip(own, x.shape, strict=True) if n == lengths[k]} for x, own in terms]
    ready: list[tuple[Value, AxisLabels]] = []
    for i, (x, own) in enumerate(terms):  # sum first over the labels that nothing else has
        needed = set(output).union(*shared[:i], *shared[i + 1 :])
        kept = [label for label in own if label in shared[i] & needed]
        lone = tuple(axis for axis, label in enumerate(own) if label not in kept)
        ready.append((_core.sum(x, lone, dtype) if lone else x.astype(dtype, copy=False), kept))
    while len(ready) > 2:
        ready = _with_one_pair_contracted(ready, output, lengths)
    return (
        contract(*ready[0], *ready[1], output) if len(ready) > 1 else _arranged(*ready[0], output)
    )
