"""Finds the CUDA compiler, and says what to ask of it."""

import os
import platform
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

# nvcc's wheel leaves its needs unpinned, and mixed releases do not work together.
COMPILER_WHEELS = [
    f"nvidia-{name}==13.0.*" for name in ("cuda-nvcc", "nvvm", "cuda-runtime", "cuda-crt", "cuda-cccl")
]


def reason_for_cpu_only() -> str | None:
    if os.environ.get("GRIDSTRIDE_CUDA") == "0":
        return "GRIDSTRIDE_CUDA=0"
    if sys.platform != "linux" or platform.machine() not in ("x86_64", "aarch64"):
        return f"there is no CUDA for {sys.platform} on {platform.machine()}"
    return None


def system_nvcc() -> Path | None:
    """The nvcc of CUDA_HOME if that is set, else the one on PATH or in the usual place."""
    home = os.environ.get("CUDA_HOME")
    search = f"{home}/bin" if home else os.environ.get("PATH", "") + ":/usr/local/cuda/bin"
    found = shutil.which("nvcc", path=search)
    if found is None:
        return None
    release = re.search(r"release (\d+)", subprocess.check_output([found, "--version"], text=True))
    return Path(found) if release and int(release[1]) >= 12 else None


@dataclass(frozen=True)
class Toolkit:
    nvcc: Path

    @staticmethod
    def find() -> "Toolkit":
        from_wheels = (Path(folder, "nvidia/cu13/bin/nvcc") for folder in sys.path)
        nvcc = system_nvcc() or next((path for path in from_wheels if path.exists()), None)
        if nvcc is None:
            raise SystemExit(
                "gridstride needs nvcc 12 or later: set CUDA_HOME, or pip install "
                f"{' '.join(COMPILER_WHEELS)}, or set GRIDSTRIDE_CUDA=0 for a CPU-only build"
            )
        return Toolkit(nvcc)

    def locate(self, name: str) -> Path:
        """A file of the toolkit, as NVIDIA's installer, its wheels, conda or Debian lay it out."""
        root = self.nvcc.resolve().parent.parent
        places = (path for folder in ("*", "targets/*/*", "lib/*") for path in root.glob(f"{folder}/{name}"))
        found = next(places, None)
        if found is None:
            raise SystemExit(f"the CUDA toolkit at {root} lacks {name}")
        return found

    def architectures(self) -> list[int]:
        """GRIDSTRIDE_ARCHS, or the first of each generation, whose code runs on the later ones."""
        if wanted := os.environ.get("GRIDSTRIDE_ARCHS"):
            return sorted({int(arch) for arch in re.findall(r"\d+", wanted.replace(".", ""))})
        listing = subprocess.check_output([self.nvcc, "--list-gpu-arch"], text=True)
        known = sorted((int(arch) for arch in re.findall(r"\d+", listing)), reverse=True)
        if platform.machine() == "x86_64":  # 11.0 is found only in Arm modules
            known = [arch for arch in known if arch != 110]
        return sorted({arch // 10: arch for arch in known}.values())


def code_flags(architectures: list[int]) -> list[str]:
    """Machine code for each architecture, and PTX for GPUs yet to come.

    The source differs only in whether it has asynchronous copies (8.0) and early starts (9.0), so
    the slow front end runs at most three times, however many architectures there are.
    """
    groups = [list(group) for _, group in groupby(architectures, lambda a: (a >= 80, a >= 90))]
    flags = [f"-gencode=arch=compute_{group[0]},code=sm_{arch}" for group in groups for arch in group]
    return [*flags, f"-gencode=arch=compute_{groups[-1][0]},code=compute_{groups[-1][0]}"]
