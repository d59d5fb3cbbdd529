"""tensordot and einsum: products over any axes, which labels name."""

import math
import re
from collections.abc import Hashable, Sequence
from typing import Any, Unpack

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.typing import DTypeLike

from . import _core, _views
from ._composite import as_scalar, check_meaning, composite, compute, explains
from ._dispatch import serves_numpy
from ._masked import data_of
from ._operands import as_checked, as_operand, as_target
from ._products import matmul
from ._reshape import reshape_result
from ._types import Launch, Operand

__all__ = ["einsum", "tensordot"]

Labels = Sequence[Hashable]


def _arranged(x: Any, labels: Labels, wanted: Labels) -> Any:
    """A view with the wanted axes: new ones for the labels that it lacks."""
    in_order = x.transpose([labels.index(label) for label in wanted if label in labels])
    return in_order[(*(slice(None) if label in labels else None for label in wanted), ...)]


def _contract(a: Any, left: Labels, b: Any, right: Labels, output: Labels) -> Any:
    """Every label is in two of the three, at least."""
    summed = [label for label in left if label not in output]
    rows, columns = (
        [label for label in own if label not in other]
        for own, other in ((left, right), (right, left))
    )
    if not (summed and rows and columns):
        a, b = _arranged(a, left, [*output, *summed]), _arranged(b, right, [*output, *summed])
        if len(summed) == 1:
            return _core._dot(a, b)
        products = _core.multiply(a, b)
        return _core.sum(products, tuple(range(len(output), a.ndim)), products.dtype)
    stack = [label for label in output if label in left and label in right]
    length = dict(zip([*left, *right], a.shape + b.shape, strict=True))

    def matrices(x: Any, labels: Labels, first: Labels, second: Labels) -> Any:
        x = _arranged(x, labels, [*stack, *first, *second])
        sizes = (math.prod(length[label] for label in group) for group in (first, second))
        return x.reshape(*x.shape[: len(stack)], *sizes)

    result = matmul(matrices(a, left, rows, summed), matrices(b, right, summed, columns))
    lengths = [length[label] for label in (*rows, *columns)]
    result = reshape_result(result, [*result.shape[:-2], *lengths])
    return _arranged(result, [*stack, *rows, *columns], output)


@composite("dot", keeps_0d=True)
def tensordot(a: Operand, b: Operand, axes: Any = 2, **launch: Unpack[Launch]) -> Any:
    """The sum of products over the last `axes` of `a` and the first of `b`, or two lists of axes.

    >>> gs.tensordot([[1, 2], [3, 4]], [1, 10], axes=(0, 0))
    array([31, 42])
    """
    pairs = axes if np.iterable(axes) else (range(-axes, 0), range(axes))
    ours, theirs = (normalize_axis_tuple(i, x.ndim) for i, x in zip(pairs, (a, b), strict=True))
    if [a.shape[i] for i in ours] != [b.shape[i] for i in theirs]:
        raise ValueError(f"shapes {a.shape} and {b.shape} do not match along the axes {axes}")
    right = [ours[theirs.index(i)] if i in theirs else a.ndim + i for i in range(b.ndim)]
    output = [label for label in (*range(a.ndim), *right) if label not in ours]
    return _contract(a, range(a.ndim), b, right, output)[...]


def _parse(subscripts: str, operands: list[Any]) -> tuple[list[Labels], Labels]:
    """The labels of each operand and of the result. Those of `...` count down to -1."""
    inputs, arrow, output = subscripts.replace(" ", "").partition("->")
    terms = inputs.split(",")
    if len(terms) != len(operands) or not all(
        re.fullmatch(r"[a-zA-Z]*(\.\.\.)?[a-zA-Z]*", term) for term in (*terms, output)
    ):
        raise ValueError(f"{subscripts!r} are no subscripts for {len(operands)} operand(s)")

    def expanded(term: str, unnamed: int) -> list[Hashable]:
        before, dots, after = term.partition("...")
        if unnamed < 0 or (unnamed and not dots):
            raise ValueError(f"the subscripts {term!r} do not match the number of dimensions")
        return [*before, *range(-unnamed, 0), *after]

    unnamed = [x.ndim - len(term.replace(".", "")) for x, term in zip(operands, terms, strict=True)]
    once = sorted(letter for letter in inputs if letter.isalpha() and inputs.count(letter) == 1)
    labels: list[Labels] = list(map(expanded, terms, unnamed))
    result = expanded(output if arrow else "..." + "".join(once), max(unnamed))
    if len(set(result)) < len(result) or not set(result) <= set().union(*labels):
        raise ValueError(f"each subscript in the output {output!r} must be an input's, and once")
    return labels, result


def _from_lists(arguments: list[Any]) -> tuple[str, list[Any]]:
    """The other way to call einsum: each operand followed by its labels, then the result's."""
    letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
    lists = arguments[1::2] + arguments[-1:] * (len(arguments) % 2)
    terms = ["".join("..." if i is ... else letters[i] for i in labels) for labels in lists]
    count = len(arguments) // 2
    return "->".join([",".join(terms[:count]), *terms[count:]]), arguments[: 2 * count : 2]


def _without_repeats(x: Any, labels: Labels) -> tuple[Any, Labels]:
    """The diagonal of axes that have one label."""
    walks = {label: [i for i, each in enumerate(labels) if each == label] for label in labels}
    if any(len({x.shape[i] for i in axes}) > 1 for axes in walks.values()):
        raise ValueError(f"axes of shape {x.shape} with the same subscript differ in length")
    shape = [x.shape[axes[0]] for axes in walks.values()]
    return (_views.walk(x, shape, list(walks.values())) if len(walks) < x.ndim else x), list(walks)


def _einsum(operands: list[Any], labels: list[Labels], output: Labels, dtype: Any) -> Any:
    terms = [_without_repeats(x, own) for x, own in zip(operands, labels, strict=True)]
    lengths: dict[Hashable, int] = {}
    for x, own in terms:
        for label, n in zip(own, x.shape, strict=True):
            (lengths[label],) = np.broadcast_shapes(n, lengths.get(label, 1))
    # An axis of length 1 is broadcast, as if the operand lacked its label.
    shared = [{k for k, n in zip(own, x.shape, strict=True) if n == lengths[k]} for x, own in terms]
    ready: list[Any] = []
    for i, (x, own) in enumerate(terms):
        needed = set(output).union(*shared[:i], *shared[i + 1 :])
        kept = [label for label in own if label in shared[i] & needed]
        lone = tuple(a for a, label in enumerate(own) if label not in kept)
        ready += _core.sum(x, lone, dtype) if lone else x.astype(dtype, copy=False), kept
    return _contract(*ready, output) if len(terms) > 1 else _arranged(*ready, output)  # type: ignore[call-arg]


@serves_numpy
@explains
def einsum(
    subscripts: Any,
    /,
    *operands: Any,
    out: Any = None,
    dtype: DTypeLike | None = None,
    optimize: Any = False,
    **launch: Unpack[Launch],
) -> Any:
    """Einstein's summation of one or two operands.

    >>> gs.einsum("ij,j->i", [[1, 2], [3, 4]], [1, 10])
    array([21, 43])
    """
    given = list(operands)
    if not isinstance(subscripts, str):
        subscripts, given = _from_lists([subscripts, *operands])
    if len(given) > 2:
        raise TypeError("einsum() takes one or two operands: contract them two at a time")
    check_meaning("dot" if len(given) == 2 else "sum", given, out)
    arrays = list(map(as_operand if out is None else as_checked, given))
    labels, output = _parse(subscripts, arrays)
    common = np.result_type(*(x.dtype for x in arrays))
    if dtype is None and out is not None:  # as in NumPy, a wider out widens the arithmetic
        dtype = np.result_type(common, data_of(as_target(out)).dtype)
    if dtype is not None and not np.can_cast(common, dtype):
        raise TypeError(f"einsum() cannot cast {common} to {np.dtype(dtype)} safely")
    wanted = np.dtype(common if dtype is None else dtype).newbyteorder("=")
    return compute(
        "einsum",
        lambda *x: as_scalar(_einsum(list(x), labels, output, wanted)),
        arrays,
        out,
        launch,
    )
