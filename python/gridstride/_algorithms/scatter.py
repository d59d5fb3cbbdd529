"""`ufunc.at`: combines values into the elements that a key selects, which may repeat."""

import math
from typing import Any

import numpy as np

from .. import _core
from .._array.primitives import NUMBERS
from .._array.protocols import FUNCTIONS
from .._array.strided import broadcast_view
from .._array.value import Value
from .._inputs.index_keys import is_index_array, parse_key
from .._inputs.operands import as_operand
from .groups import combine_groups
from .indexing import Selection, broadcastable
from .tables import MAX_BINS


def combine_at(op: _core.Op, x: Value, items: list[Any], b: Any) -> None:
    name, common = op.__name__, np.result_type(x.dtype, getattr(b, "dtype", b))
    if not np.can_cast(common, x.dtype, "same_kind") and common.kind not in "iu":
        raise TypeError(f"{name}.at cannot cast {common} to {x.dtype} at each step")
    if common.kind == "c" and op is not _core.add:
        raise TypeError(f"{name}.at takes real numbers")
    if not any(map(is_index_array, items)):  # then no element is selected twice
        view = x[tuple(items) if ... in items else (*items, ...)]
        _core.copy(op(view, b), view)
        return

    _core.check_writeable(x)
    s = Selection(parse_key(x, items))
    terms = np.array(b, common) if type(b) in NUMBERS else b.astype(common)
    terms = broadcastable(as_operand(terms), s.shape)
    s.check()
    if not math.prod(s.shape):
        return
    strides = [math.prod(s.x.shape[axis + 1 :]) for axis in range(s.x.ndim)]
    offsets: Any = sum(s.index(axis) * stride for axis, stride in enumerate(strides))
    if s.x.size <= min(4 * math.prod(s.shape), MAX_BINS):
        _core.copy(combine_groups(op, s.x, offsets, terms), s.x)
        return
    # Few of the elements are selected, so only those become groups.
    touched, labels = FUNCTIONS["unique"](broadcast_view(offsets, s.shape), return_inverse=True)
    key = tuple(touched // stride % n for stride, n in zip(strides, s.x.shape, strict=True))
    s.x[key] = combine_groups(op, s.x[key], labels, terms)
