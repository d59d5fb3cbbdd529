"""NumPy's settings for floating-point errors, without the modes that Arrays cannot honour."""

from typing import Any

import numpy as np

__all__ = ["errstate", "seterr"]


def _check_modes(modes: list[Any]) -> None:
    for mode in modes:
        if mode in ("raise", "call"):
            raise ValueError(
                f"Arrays do not report floating-point errors, so the mode {mode!r} would do "
                "nothing: test results with gs.isfinite, or use NumPy's own for ndarrays"
            )


def errstate(**settings: Any) -> np.errstate:
    """NumPy's context manager. It refuses "raise" and "call", as Arrays report no such errors.

    >>> with gs.errstate(divide="ignore"):
    ...     np.ones(1) / 0
    array([inf])
    """
    _check_modes([mode for kind, mode in settings.items() if kind != "call"])
    return np.errstate(**settings)


def seterr(
    all: Any = None, divide: Any = None, over: Any = None, under: Any = None, invalid: Any = None
) -> Any:
    """NumPy's function. It refuses "raise" and "call", as Arrays report no such errors.

    >>> old = gs.seterr(under="ignore")
    >>> gs.seterr(**old)["under"]
    'ignore'
    """
    _check_modes([all, divide, over, under, invalid])
    return np.seterr(all, divide, over, under, invalid)
