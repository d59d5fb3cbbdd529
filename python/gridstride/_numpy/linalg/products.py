"""Chains of products, and the array API's versions of NumPy's other products."""

import functools
from typing import Any, Unpack

from numpy.linalg import LinAlgError
from numpy.typing import DTypeLike

from ..._algorithms.matmul import matrix_product
from ..._array.value import Value
from ..._fuse.parameters import Operand, Operands, Out, Viewed
from ..._fuse.wrapper import Arguments, check_units
from ..._inputs.metadata import MULTIPLIED_UNITS, SAME_UNIT
from ..._runtime.types import Launch
from ..arrays import shapes
from ..maths import products
from .checks import linalg_function

__all__ = [
    "cross", "diagonal", "matmul", "matrix_transpose", "multi_dot", "outer", "tensordot", "trace",
    "vecdot",
]  # fmt: skip


def _cheapest_product(matrices: list[Value]) -> Value:
    sides = [len(x) for x in matrices] + [matrices[-1].shape[1]]

    @functools.cache
    def best(start: int, stop: int) -> tuple[int, int]:
        """Return the fewest multiplications for some of the chain, and where to cut it for that."""
        if stop - start == 1:
            return 0, start
        return min(
            (best(start, at)[0] + best(at, stop)[0] + sides[start] * sides[at] * sides[stop], at)
            for at in range(start + 1, stop)
        )

    def product(start: int, stop: int) -> Value:
        if stop - start == 1:
            return matrices[start]
        cut = best(start, stop)[1]
        return matrix_product(product(start, cut), product(cut, stop))

    return product(0, len(matrices))


def _check_units_of_each(caller: str, arguments: Arguments) -> None:
    for x in arguments["arrays"]:
        check_units(caller, SAME_UNIT, [x])


@linalg_function(_check_units_of_each)
def multi_dot(arrays: Operands, *, out: Out = None) -> Any:
    """Multiply a chain of matrices, in the order that takes the least work.

    arrays: Two or more matrices. The first and the last may be vectors.
    returns: The product.

    >>> gs.linalg.multi_dot([[1, 2], [[1, 0], [0, 10]], [1, 1]])
    np.int64(21)
    """
    if len(arrays) < 2:
        raise ValueError("Expecting at least two arrays.")
    if len(arrays) == 2:
        return products.dot(*arrays)
    first, *middle, last = arrays
    chain = [first[None] if first.ndim == 1 else first, *middle]
    chain.append(last[:, None] if last.ndim == 1 else last)
    if any(x.ndim != 2 for x in chain):
        raise LinAlgError("multi_dot() takes matrices, and vectors only at the ends")
    if [x.shape[1] for x in chain[:-1]] != [len(x) for x in chain[1:]]:
        raise ValueError(f"multi_dot() cannot multiply shapes {[x.shape for x in arrays]}")
    ends = tuple(0 if x.ndim == 1 else slice(None) for x in (first, last))
    return _cheapest_product(chain)[ends]


@linalg_function(MULTIPLIED_UNITS, fuses=False)
def cross(x1: Operand, x2: Operand, /, *, axis: int = -1, **launch: Unpack[Launch]) -> Any:
    """Compute the cross products of vectors of three elements.

    axis: The axis along which the vectors lie.
    returns: An array of the operands' broadcast shape.

    >>> gs.linalg.cross([1, 0, 0], [0, 1, 0])
    array([0, 0, 1])
    """
    return products.cross(x1, x2, axis=axis, **launch)


@linalg_function(SAME_UNIT, fuses=False)
def diagonal(x: Viewed, /, *, offset: int = 0) -> Any:
    """Take a diagonal of each matrix in a stack.

    offset: How far the diagonal lies above the main one.
    returns: A read-only view.

    >>> gs.linalg.diagonal([[[1, 2], [3, 4]]])
    array([[1, 4]])
    """
    return shapes.diagonal(x, offset, -2, -1)


@linalg_function("matmul", fuses=False)
def matmul(x1: Operand, x2: Operand, /, **launch: Unpack[Launch]) -> Any:
    """Compute `x1 @ x2`.

    returns: The product, as a scalar for two vectors.
    differs: Floats are added in another order.

    >>> gs.linalg.matmul([[1, 2], [3, 4]], [1, 10])
    array([21, 43])
    """
    return products.matmul(x1, x2, **launch)


@linalg_function(SAME_UNIT, fuses=False)
def matrix_transpose(x: Viewed, /) -> Any:
    """Transpose each matrix in a stack.

    returns: A view.

    >>> gs.linalg.matrix_transpose(np.ones((2, 3, 4))).shape
    (2, 4, 3)
    """
    return shapes.matrix_transpose(x)


@linalg_function(MULTIPLIED_UNITS, fuses=False)
def outer(x1: Operand, x2: Operand, /, **launch: Unpack[Launch]) -> Any:
    """Multiply every element of one vector by every element of another.

    x1, x2: The vectors.
    returns: A matrix with a row for each element of `x1`.

    >>> gs.linalg.outer([2], [1, 10])
    array([[ 2, 20]])
    """
    if x1.ndim != 1 or x2.ndim != 1:
        raise ValueError(f"outer() takes vectors, not shapes {x1.shape} and {x2.shape}")
    return products.outer(x1, x2, **launch)


@linalg_function("dot", fuses=False)
def tensordot(x1: Operand, x2: Operand, /, *, axes: Any = 2, **launch: Unpack[Launch]) -> Any:
    """Sum the products over some axes.

    axes: So many of the last axes of `x1` and the first of `x2`; or a list of axes for each.
    returns: An array with the other axes of `x1`, and then those of `x2`.
    differs: Floats are added in another order.

    >>> gs.linalg.tensordot([[1, 2], [3, 4]], [1, 10], axes=1)
    array([21, 43])
    """
    return products.tensordot(x1, x2, axes, **launch)


@linalg_function("sum", fuses=False)
def trace(
    x: Operand, /, *, offset: int = 0, dtype: DTypeLike | None = None, **launch: Unpack[Launch]
) -> Any:
    """Sum a diagonal of each matrix in a stack.

    offset: How far the diagonal lies above the main one.
    returns: The sums, as a scalar for one matrix.

    >>> gs.linalg.trace([[[1, 2], [3, 4]]])
    array([5])
    """
    return products.trace(x, offset, -2, -1, dtype, **launch)


@linalg_function("vecdot", fuses=False)
def vecdot(x1: Operand, x2: Operand, /, *, axis: int = -1, **launch: Unpack[Launch]) -> Any:
    """Sum `conj(x1) * x2` along an axis.

    axis: The axis to sum along.
    returns: An array of the operands' broadcast shape without that axis.
    differs: Floats are added in another order.

    >>> gs.linalg.vecdot([[1, 2], [3, 4]], [1, 10])
    array([21, 43])
    """
    return products.vecdot(x1, x2, axis=axis, **launch)
