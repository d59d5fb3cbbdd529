"""The engine's operations, read from the extension so that no new one can go untested."""

import inspect

import gridstride as gs

UFUNCS = list(gs._core.NUMPY_OPS)


def _is_reduction(name):
    if name.startswith("_") or not isinstance(vars(gs).get(name), gs._core.Function):
        return False
    return "axis=None" in str(inspect.signature(getattr(gs, name)))


REDUCTIONS = [name for name in dir(gs._core) if _is_reduction(name)]
