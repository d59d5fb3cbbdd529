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

# The GPUs inside Jetson and Drive modules, which run only code that was made for them.
ARM_MODULES = {72, 87, 101, 110}


def reason_for_cpu_only() -> str | None:
    if os.environ.get("GRIDSTRIDE_CUDA") == "0":
        return "GRIDSTRIDE_CUDA=0"
    if sys.platform != "linux" or platform.machine() not in ("x86_64", "aarch64"):
        return f"there is no CUDA for {sys.platform} on {platform.machine()}"
    return None


def release_of(nvcc: Path) -> tuple[int, int]:
    """The compiler's release, such as (13, 0)."""
    banner = subprocess.check_output([nvcc, "--version"], text=True)
    release = re.search(r"release (\d+)\.(\d+)", banner)
    return (int(release[1]), int(release[2])) if release else (0, 0)


def system_nvcc() -> Path | None:
    """The nvcc of CUDA_HOME if that is set, else the one on PATH or in the usual place."""
    home = os.environ.get("CUDA_HOME")
    search = f"{home}/bin" if home else os.environ.get("PATH", "") + ":/usr/local/cuda/bin"
    found = shutil.which("nvcc", path=search)
    return Path(found) if found and release_of(Path(found)) >= (12, 0) else None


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

    def header_flags(self) -> list[str]:
        """The flags that let this release's headers compile beside the system's.

        With GNU's extensions on, glibc 2.42 and later declare an rsqrt that clashes with CUDA's.
        CUDA 13.2 guards against that, and later releases need the extensions for <mutex>.
        """
        return ["-U_GNU_SOURCE", "-D_DEFAULT_SOURCE"] if release_of(self.nvcc) < (13, 2) else []

    def architectures(self) -> list[int]:
        """GRIDSTRIDE_ARCHS, or the first of each generation, whose code runs on the later ones."""
        if wanted := os.environ.get("GRIDSTRIDE_ARCHS"):
            return sorted({int(arch) for arch in re.findall(r"\d+", wanted.replace(".", ""))})
        listing = subprocess.check_output([self.nvcc, "--list-gpu-arch"], text=True)
        known = sorted({int(arch) for arch in re.findall(r"\d+", listing)}, reverse=True)
        firsts = {arch // 10: arch for arch in known if arch not in ARM_MODULES}
        modules = ARM_MODULES.intersection(known) if platform.machine() == "aarch64" else set()
        return sorted({*firsts.values(), *modules})


def code_flags(architectures: list[int]) -> list[str]:
    """Machine code for each architecture, and PTX for GPUs yet to come.

    The source differs only in whether it reads its arguments in place (7.0), and has asynchronous
    copies (8.0) and early starts (9.0), so the slow front end runs at most four times.
    """
    features = groupby(architectures, lambda arch: (arch >= 70, arch >= 80, arch >= 90))
    groups = [list(group) for _, group in features]
    flags = [f"-gencode=arch=compute_{group[0]},code=sm_{arch}" for group in groups for arch in group]
    return [*flags, f"-gencode=arch=compute_{groups[-1][0]},code=compute_{groups[-1][0]}"]
