"""The engine's operations, read from the extension so that no new one can go untested."""

import inspect

import numpy as np

import gridstride as gs

UFUNCS = [name for name, item in vars(gs._core).items() if isinstance(item, gs._core._Ufunc)]


def _is_reduction(name):
    if name.startswith("_") or not hasattr(np, name):
        return False
    return "axis=None" in str(inspect.signature(getattr(gs, name)))


REDUCTIONS = [name for name in dir(gs._core) if _is_reduction(name)]
