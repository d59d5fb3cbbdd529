"""Tells the user's modules from libraries and from Python's own."""

import os
import sys

_STANDARD_FOLDER = os.path.dirname(os.__file__) + os.sep
# These modules of Python's keep arrays, give them to compiled code, or have a stand-in.
_CROSSED = {"concurrent", "ctypes", "multiprocessing", "pickle", "threading", "time", "warnings"}

included: list[str] = []  # the installed packages that count as the user's


def is_crossed_in_standard_library(module: str) -> bool:
    return module.partition(".")[0].lstrip("_") in _CROSSED


def is_users(module: str, path: str) -> bool:
    """Whether a module is to be sped up, given its file."""
    if module.partition(".")[0] == "gridstride":
        return False
    if any(f"{module}.".startswith(f"{package}.") for package in included):
        return True
    is_installed = not {"site-packages", "dist-packages"}.isdisjoint(path.split(os.sep))
    return not is_installed and not path.startswith(_STANDARD_FOLDER)


def needs_real_arrays(module: str | None) -> bool:
    """Whether the functions and classes of a module are a library's."""
    package = (module or "__main__").partition(".")[0]
    if module is None or package in ("__main__", "gridstride"):
        return False
    if package in sys.stdlib_module_names:
        return is_crossed_in_standard_library(package)
    # Compiled code may give any name as its module's.
    path = getattr(sys.modules.get(module), "__file__", None) or ""
    return not (path.endswith(".py") and is_users(module, path))
