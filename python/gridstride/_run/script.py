"""Starts and stops the fused call that a script or a notebook runs in."""

import atexit
import contextlib
import importlib
import os

from .. import _core
from .._runtime.devices import chosen_default, set_default_device
from .._runtime.settings import fuse_mode
from . import imports, manners

at_stop = contextlib.ExitStack()

# A forked child cannot use the GPU, so it gets all arrays as NumPy's.
os.register_at_fork(before=_core.bring_script_home, after_in_child=_core.leave_script_to_numpy)


def start() -> None:
    """Speed up the code that is imported from now on."""
    if os.environ.get("GRIDSTRIDE_MIN_SIZE") and chosen_default() is None and not _core.gpu_count():
        set_default_device("cpu")  # which the engine would otherwise choose with a warning
    _core.judge_manners_by(manners.of_callee, manners.of_callable_class, manners.of_class)
    _core.open_script(fuse_mode() == "check")
    at_stop.callback(_core.close_script)
    if fuse_mode() == "check":
        fuse = importlib.import_module("gridstride._fuse.fuse")
        at_stop.enter_context(fuse.checking([], fuse.run_unchecked))
    atexit.register(_core.release_script_code)  # which then runs after the script's own handlers
    imports.start_rewriting()
    at_stop.callback(imports.stop_rewriting)


def stop() -> None:
    at_stop.close()
