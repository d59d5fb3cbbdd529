"""Starts and stops the fused call that a script or a notebook runs in."""

import contextlib
import importlib
import os

from .. import _core
from .._runtime.devices import chosen_default, set_default_device
from .._runtime.settings import fuse_mode
from . import imports, manners

# A forked child cannot use the GPU, so it gets all arrays as NumPy's.
os.register_at_fork(before=_core.bring_script_home, after_in_child=_core.leave_script_to_numpy)


def start() -> contextlib.ExitStack:
    """Speed up the code that is imported from now on. Closing the result stops that."""
    stack = contextlib.ExitStack()
    if os.environ.get("GRIDSTRIDE_MIN_SIZE") and chosen_default() is None and not _core.gpu_count():
        set_default_device("cpu")  # which the engine would otherwise choose with a warning
    if fuse_mode() == "check":
        fuse = importlib.import_module("gridstride._fuse.fuse")
        stack.enter_context(fuse.checking([], fuse.run_unchecked))
    _core.judge_manners_by(manners.of_callee, manners.of_callable_class, manners.of_class)
    _core.open_script(fuse_mode() == "check")
    stack.callback(_core.close_script)
    imports.start_rewriting()
    stack.callback(imports.stop_rewriting)
    return stack
