"""Finds NVIDIA's libraries, each of which is loaded when a GPU first needs it."""

import contextlib
import ctypes
import dataclasses
import functools
import os
import sys
from collections.abc import Callable
from typing import NamedTuple

from .. import _core
from .devices import devices


class Release(NamedTuple):
    """A major release of CUDA."""

    major: int
    wheel_folder: str  # in which {} stands for a library's name
    oldest_capability: tuple[int, int]


_RELEASES = (Release(13, "nvidia/cu13/lib", (7, 5)), Release(12, "nvidia/{}/lib", (5, 0)))


def _is_usable(release: Release) -> bool:
    """Whether the driver and every GPU can run it. Otherwise it would load, and fail when used."""
    return 1000 * release.major <= _core.driver_version() and all(
        gpu.compute_capability >= release.oldest_capability for gpu in devices()
    )


def _load_siblings(path: str, names: tuple[str, ...]) -> None:
    """Load the libraries beside this one that it needs. Otherwise LD_LIBRARY_PATH could lead it to
    those of another release."""
    import glob  # which is not worth importing at start-up

    folder = glob.escape(os.path.dirname(path))
    for name in names if folder and os.path.exists(path) else ():
        for sibling in glob.glob(f"{folder}/lib{name}.so.[0-9][0-9]"):
            with contextlib.suppress(OSError):  # then the library itself will not load
                ctypes.CDLL(sibling)


@dataclasses.dataclass(eq=False)
class Library:
    title: str
    extra: str  # of gridstride, which installs it
    load: Callable[[str], bool]
    needs: tuple[str, ...]  # other libraries, each after those that it needs itself
    version_lag: int = 0  # by which the number in its file's name is less than CUDA's

    def _candidates(self) -> list[str]:
        name = self.title.lower()
        files = {
            r: f"lib{name}.so.{r.major - self.version_lag}" for r in _RELEASES if _is_usable(r)
        }
        in_wheels = [
            os.path.join(site, release.wheel_folder.format(name), file)
            for release, file in files.items()
            for site in sys.path
        ]
        return [*in_wheels, *files.values()]

    def _loads(self, path: str) -> bool:
        _load_siblings(path, self.needs)
        return self.load(path)

    @functools.cached_property
    def path(self) -> str | None:
        """Load the file that its environment variable names, else a wheel's, else the system's."""
        variable = f"GRIDSTRIDE_{self.title.upper()}"
        chosen = os.environ.get(variable, "")
        if not chosen:
            return next(filter(self._loads, self._candidates()), None)
        if chosen != "0" and not self._loads(chosen):
            raise ValueError(f"{variable} is neither 0 nor the path of {self.title}: {chosen!r}")
        return None if chosen == "0" else chosen

    @property
    def is_present(self) -> bool:
        return self.path is not None

    def require(self, purpose: str) -> str:
        """Return its path, or say how to install it."""
        if self.path is None:
            raise ImportError(
                f"{purpose} on a GPU needs {self.title}: pip install 'gridstride[{self.extra}]', "
                'or work on the CPU with device="cpu"'
            )
        return self.path


def _load_cusolver(path: str) -> bool:
    """Releases before that of CUDA 12.6.2 lack some of the routines."""
    try:
        return hasattr(ctypes.CDLL(path), "cusolverDnXgeev")
    except OSError:
        return False


CUBLAS = Library("cuBLAS", "cublas", _core.load_cublas, ("cublasLt",))
CUFFT = Library("cuFFT", "fft", _core.load_cufft, ("nvJitLink",), version_lag=1)
CUSOLVER = Library(
    "cuSOLVER",
    "linalg",
    _load_cusolver,
    ("nvJitLink", "cublasLt", "cublas", "cusparse"),
    version_lag=1,
)
