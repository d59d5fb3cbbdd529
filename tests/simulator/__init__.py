"""Builds the package against the simulated CUDA runtime, and lets tests steer and inspect that."""

import ctypes
import functools
import runpy
import subprocess
import sys
import sysconfig
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parents[2]
CORES = runpy.run_path(str(ROOT / "python/gridstride/_runtime/cores.py"))["usable_cores"]()
UNKNOWN, OUT_OF_MEMORY, ILLEGAL_ADDRESS = 999, 2, 700


def build(sanitize=""):
    """Returns a folder that holds the package, for the front of sys.path."""
    out = Path(
        "build", f"simulator-{sys.implementation.cache_tag}-{sanitize.replace(',', '-') or 'plain'}"
    )
    includes = f"-isystem {sysconfig.get_path('include')} -isystem {np.get_include()}"
    # The builds share objects, so a lock on the Makefile lets only one run at a time.
    makefile = "tests/simulator/Makefile"
    make = ["flock", makefile, "make", "-s", f"-j{CORES}", "-f", makefile]
    subprocess.run(
        [
            *make,
            f"OUT={out}",
            f"SANITIZE={sanitize}",
            f"INCLUDES={includes}",
            f"PYTHON={sys.executable}",
        ],
        cwd=ROOT,
        check=True,
    )
    for link in filter(Path.is_symlink, (ROOT / out / "gridstride").iterdir()):
        link.unlink()
    package = ROOT / "python" / "gridstride"
    for source in [*package.glob("*.py"), *(path.parent for path in package.glob("*/__init__.py"))]:
        (ROOT / out / "gridstride" / source.name).symlink_to(source)
    return ROOT / out


@functools.cache
def library():
    from gridstride import _core

    lib = ctypes.CDLL(_core.__file__)
    lib.sim_counter.restype = lib.sim_pending.restype = ctypes.c_long
    lib.sim_failed_call.restype = ctypes.c_char_p
    return lib


def counter(name):
    return library().sim_counter(name.encode())


def fail_call(nth, error=UNKNOWN):
    """Makes the nth runtime call from now fail; 0 for none."""
    library().sim_fail_call(ctypes.c_long(nth), error)


def failed_call():
    """The name of the call that was made to fail, or "" if it has not come yet."""
    return library().sim_failed_call().decode()
