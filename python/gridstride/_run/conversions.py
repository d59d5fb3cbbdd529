"""Stand-ins for np.array and its like, which would turn a proxy into a real ndarray."""

from typing import Any

import numpy as np

from .. import _core

# Each of these also equals its names.
_DTYPES = [bool, int, float, complex, *map(np.dtype, "?bBhHiIlLefdFD")]


def _is_plain_proxy(x: Any) -> bool:
    return type(x) is _core.ArrayProxy and x.__class__ is np.ndarray and x.ndim > 0


def _converted(x: Any, dtype: Any, order: str | None, copy: bool | None, others: Any) -> Any:
    """Return NotImplemented for all but the usual uses, so that NumPy also makes the errors."""
    if others or order not in (None, "C", "F", "K") or copy not in (None, True):
        return NotImplemented
    if type(x) in (list, tuple) and all(map(_is_plain_proxy, x)):
        are_alike = len({(each.shape, each.dtype) for each in x}) == 1
        if not are_alike or len(x) * x[0].size < _core.min_size():
            return NotImplemented
        x, order, copy = np.stack(x), order if order == "F" else "C", None
    if not _is_plain_proxy(x) or not (dtype is None or dtype in _DTYPES):
        return NotImplemented
    if dtype is None and order is None and not copy:
        return x
    return x.astype(x.dtype if dtype is None else dtype, order or "K", copy=bool(copy))


def array(
    object: Any,
    dtype: Any = None,
    *rest: Any,
    order: str | None = None,
    copy: bool | None = True,
    **others: Any,
) -> Any:
    return _converted(object, dtype, order, copy, rest or others)


def asarray(a: Any, dtype: Any = None, order: str | None = None, *rest: Any, **others: Any) -> Any:
    return _converted(a, dtype, order, None, rest or others)


def ascontiguousarray(a: Any, dtype: Any = None, *rest: Any, **others: Any) -> Any:
    return _converted(a, dtype, "C", None, rest or others)
