"""QR, SVD and least squares for a matrix with many more rows than columns.

Each part of the rows is factored by itself, as Q R. The parts' R, stacked, are a short matrix with
the same R, singular values and least-squares solution as the whole. So only one part need be on a
GPU at a time, and a split Array sends only those triangles between its devices.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ... import _core
from ..._array.allocation import devices_of
from ..._array.primitives import is_array, materialize
from ..._array.shards import join_shards, on_device, shards_of, split_axis_of
from ..._array.value import Value
from ..._fuse.parts import Parts, device_of, is_large_store, slab_size
from ..._runtime.device import CPU
from ..joining import join_along
from ..matmul import matrix_product
from . import stacks

TALL = 2  # rows for each column, from which factoring a matrix first pays


def parts_of_rows(inputs: Parts, columns: int) -> Iterator[Parts]:
    """Yield the same rows of each input: a shard's, or a slab's of a matrix of so many columns."""
    split = next((x for x in inputs if split_axis_of(x) == 0), None)
    if split is not None and split.size:
        for shard in shards_of(split):
            if shard.length:
                yield from parts_of_rows([shard.part_of(x, 0) for x in inputs], columns)
        return
    step = max(min(map(slab_size, inputs)) // max(columns, 1), TALL * TALL * columns, 1)
    for start in range(0, max(len(inputs[0]), 1), step):
        yield [x[start : start + step] for x in inputs]


def needs_parts(a: Value) -> bool:
    """Whether `a` is tall, and is split or too large for its device."""
    if a.ndim != 2 or len(a) < TALL * a.shape[1] or not a.size:
        return False
    if is_array(a):
        return split_axis_of(a) == 0
    return is_large_store(a) or (device_of(a) != CPU and a.size > slab_size(a))


def beside(x: Value, other: Value) -> Value:
    return on_device(x, devices_of(other)[0]) if is_array(other) else x


def _stacked(parts: Parts) -> Value:
    return join_along([beside(x, parts[0]) for x in parts], 0)


def _adjoint(x: Value) -> Value:
    return x.mT.conj()


def triangle(a: Value) -> Value:
    """Return the R of a tall matrix."""
    so_far: list[Value] = []
    for (part,) in parts_of_rows([a], a.shape[1]):
        (r,) = stacks.qr(part, mode="r")
        so_far = [materialize(stacks.qr(_stacked([*so_far, r]), mode="r")[0] if so_far else r)]
    return so_far[0]


def _by_parts(a: Value, factor: Callable[[Value], Parts]) -> Parts:
    """Factor the stacked triangles, and multiply the first of the factors by each part's Q."""
    split = split_axis_of(a) == 0
    parts = [[s.part_of(a, 0)] for s in shards_of(a)] if split else parts_of_rows([a], a.shape[1])
    pairs = [list(map(materialize, stacks.qr(part, mode="reduced"))) for (part,) in parts]
    first, *others = factor(_stacked([r for _, r in pairs]))
    products, start = [], 0
    for q, r in pairs:
        products.append(matrix_product(q, beside(first[start : start + len(r)], q)))
        start += len(r)
    return [join_shards(products, 0) if split else join_along(products, 0), *others]


def reduced_qr(a: Value) -> Parts:
    return _by_parts(a, lambda short: stacks.qr(short, mode="reduced"))


def svd(a: Value, full_matrices: bool, compute_uv: bool) -> Parts:
    """Decompose any stack of matrices, by parts if that is needed."""
    if needs_parts(a) and not compute_uv:
        return svd(triangle(a), False, False)
    if needs_parts(a) and not full_matrices:
        return _by_parts(a, lambda short: stacks.svd(short, full_matrices=False, compute_uv=True))
    return stacks.svd(a, full_matrices=full_matrices, compute_uv=compute_uv)


def shortened(parts: Iterable[Parts]) -> Parts:
    """Take a problem `a @ x = b` as pairs of parts, and return a short one with its solution."""
    short: Parts = []
    for a, b in parts:
        pair = _reduced(a, b)
        short = _reduced(*map(_stacked, zip(short, pair, strict=True))) if short else pair
    return short


def _reduced(a: Value, b: Value) -> Parts:
    if len(a) < TALL * a.shape[1] or not a.size:
        return [a, b]
    q, r = stacks.qr(a, mode="reduced")
    return [materialize(r), materialize(matrix_product(_adjoint(q), b))]


class Solution(NamedTuple):
    x: Value
    rank: Value
    singular_values: Value


def least_squares(a: Value, b: Value, rcond: float) -> Solution:
    """Find the shortest x that brings `a @ x` nearest to `b`. Singular values of up to `rcond`
    times the largest count as 0."""
    u, s, vh = svd(a, False, True)
    counts = s > rcond * s[:1]
    along = _core.where(counts[:, None], matrix_product(_adjoint(u), b) / s[:, None], 0)
    x = matrix_product(_adjoint(vh), along)
    return Solution(materialize(x), _core.sum(counts, dtype=np.int32), s)


def squared_residuals(parts: Iterable[Parts], x: Value) -> Value:
    """Sum the squares of `b - a @ x` in each column, over pairs of parts."""
    total: Value | None = None
    for a, b in parts:
        squares = _core.sum(_core.square(abs(b - matrix_product(a, beside(x, a)))), 0)
        total = materialize(squares if total is None else total + beside(squares, total))
    assert total is not None
    return total
