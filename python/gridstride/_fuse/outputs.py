"""Delivers a result to the caller's `out`."""

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._array.value import Value
from .._inputs.masked import Masked, data_of, is_masked
from .._inputs.operands import as_operand
from .._inputs.sources import store_behind
from .._runtime.types import Casting, DType
from .store_writes import write_with_gaps


class OutRule(NamedTuple):
    """What NumPy lets `out` be, compared with the result."""

    casting: Casting
    broadcasts: bool


SAME_SHAPE = OutRule("same_kind", broadcasts=False)
ANY_DTYPE = OutRule("unsafe", broadcasts=False)  # as for reductions and scans
BROADCASTS = OutRule("same_kind", broadcasts=True)  # as for ufuncs


def check_fits(result: Any, out: Any, name: str, rule: OutRule) -> None:
    """Raise any error that delivering the result would, so that nothing is half written."""
    if rule.broadcasts and np.broadcast_shapes(result.shape, out.shape) != out.shape:
        raise ValueError(
            f"could not broadcast a result of shape {result.shape} into out, of shape {out.shape}"
        )
    if not rule.broadcasts and result.shape != out.shape:
        raise ValueError(f"out has shape {out.shape}, but {name}() gives shape {result.shape}")
    if not np.can_cast(result.dtype, out.dtype, rule.casting):
        raise TypeError(
            f"cannot cast the result of {name}() from {result.dtype} to {out.dtype} with casting "
            f"rule {rule.casting!r}"
        )
    _core.check_writeable(data_of(out))


def deliver(
    results: Sequence[Any], targets: Sequence[Any], outs: Sequence[Any], name: str, rule: OutRule
) -> None:
    """Write each result to its target, which is what a fused call sees in place of an out."""
    writes: list[Callable[[], object]] = []
    for result, target, out in zip(results, targets, outs, strict=True):
        if out is None or result is target:  # the algorithm may have written it already
            continue
        check_fits(result, target, name, rule)
        source = store_behind(out)
        if source is not None and source.may_be_masked and is_masked(result):
            writes.append(functools.partial(write_with_gaps, source, Masked.of(result)))
        elif isinstance(target, Masked):
            writes.append(functools.partial(operator.setitem, target, ..., result))
        else:
            writes.append(functools.partial(_core.copy, as_operand(result), target))
    for write in writes:
        write()


def dtype_for_out(reduction: str, a: Value, out: Value | None) -> DType | None:
    """Return the dtype that a reduction computes in because of its `out`, or None for its own."""
    if out is None or out.dtype.kind not in "fc":
        return None
    return np.result_type(getattr(np, reduction)(np.ones(1, a.dtype)).dtype, out.dtype)
