"""The functions that call a function of the user's on parts of an Array.

For host data these are NumPy's own, since the user's function expects ndarrays then.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index
from numpy.typing import DTypeLike

from ... import _core
from ..._array.array import Array
from ..._array.layout import as_shape, move_axes
from ..._array.reshape import reshape_result
from ..._fuse.function import unfused
from ..._inputs.operands import in_memory
from ..._runtime.types import Shape
from ..arrays.conversion import asarray
from ..arrays.creation import zeros_like
from ..arrays.grids import indices
from ..arrays.joining import stack
from ..arrays.shapes import expand_dims

__all__ = ["apply_along_axis", "apply_over_axes", "fromfunction", "piecewise"]


@unfused
def apply_along_axis(
    func1d: Callable[..., Any], axis: int, arr: Any, *args: Any, **kwargs: Any
) -> Any:
    """Call a function on each line along an axis. This is slow if there are many short lines.

    func1d: A function of a vector.
    args, kwargs: Its further arguments.
    returns: An array in which the axes of the function's results replace that axis.

    >>> gs.apply_along_axis(np.sum, 1, gs.ones((2, 3))).tolist()
    [3.0, 3.0]
    """
    if not isinstance(arr, Array):
        return np.apply_along_axis(func1d, axis, np.asarray(in_memory(arr)), *args, **kwargs)
    axis = normalize_axis_index(axis, arr.ndim)
    lines = move_axes(arr, [axis], [-1])
    others = lines.shape[:-1]
    if 0 in others:
        raise ValueError("Cannot apply_along_axis when any iteration dimensions are 0")
    found = [in_memory(func1d(lines[index], *args, **kwargs)) for index in np.ndindex(others)]
    result = stack(found, dtype=found[0].dtype, casting="unsafe")
    result = result if isinstance(result, Array) else asarray(result, device=arr.devices[0])
    result = reshape_result(result, (*others, *found[0].shape))
    return move_axes(result, range(len(others), result.ndim), range(axis, axis + found[0].ndim))


@unfused
def apply_over_axes(func: Callable[..., Any], a: Any, axes: Shape) -> Any:
    """Reduce one axis after another with a function.

    func: A function of an array and an axis, such as `sum`.
    axes: The axes.
    returns: An array that keeps those axes.

    >>> gs.apply_over_axes(np.sum, gs.ones((2, 3)), [0, 1]).tolist()
    [[6.0]]
    """
    a = in_memory(a)
    for axis in as_shape(axes):
        result = func(a, normalize_axis_index(axis, a.ndim))
        if result.ndim not in (a.ndim, a.ndim - 1):
            raise ValueError("function is not returning an array of the correct shape")
        a = result if result.ndim == a.ndim else expand_dims(result, axis)
    return a


@unfused
def fromfunction(
    function: Callable[..., Any], shape: Sequence[int], *, dtype: DTypeLike = float, **kwargs: Any
) -> Any:
    """Call a function with the coordinates of every element of a shape.

    function: It takes an Array for each axis.
    dtype: The dtype of those.
    kwargs: Its further arguments.
    returns: What the function returns.
    differs: The coordinates are Arrays on the default device.

    >>> gs.fromfunction(lambda i, j: 10 * i + j, (2, 2), dtype=int).tolist()
    [[0, 1], [10, 11]]
    """
    return function(*indices(shape, dtype), **kwargs)


@unfused
def piecewise(x: Any, condlist: Any, funclist: Sequence[Any], *args: Any, **kw: Any) -> Any:
    """Compute a function that is defined by cases.

    condlist: A list with an array of bools for each case. Where several hold, the last wins.
    funclist: For each case a number, or a function of the elements of `x` in that case. One more
        is for the elements in no case, which otherwise give 0.
    args, kw: Further arguments for the functions.
    returns: An array with the shape and dtype of `x`.

    >>> x = gs.asarray([-2, 3])
    >>> gs.piecewise(x, [x < 0], [0, lambda x: x * x]).tolist()
    [0, 9]
    """
    if not isinstance(x, Array):
        conditions = np.asarray(condlist)[()]
        return np.piecewise(np.asarray(in_memory(x)), conditions, funclist, *args, **kw)
    is_list = isinstance(condlist, list | tuple) or np.ndim(condlist) > 0
    is_one = not is_list or (x.ndim > 0 and np.ndim(condlist[0]) == 0)
    cases = [in_memory(case).astype(bool) for case in ([condlist] if is_one else condlist)]
    if len(funclist) == len(cases) + 1:
        cases.append(~_core.any(stack(cases), 0))
    if len(funclist) != len(cases):
        raise ValueError(f"{len(cases)} condition(s) take that many functions, or one more")
    result = zeros_like(x)
    for case, each in zip(cases, funclist, strict=True):
        if not callable(each):
            result[case] = each
        elif (selected := x[case]).size:
            result[case] = each(selected, *args, **kw)
    return result
