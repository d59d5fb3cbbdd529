"""Finds the CUDA compiler, and says what to ask of it."""

import ctypes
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
    f"nvidia-{name}==13.0.*"
    for name in ("cuda-nvcc", "nvvm", "cuda-runtime", "cuda-crt", "cuda-cccl")
]

# The GPUs inside Jetson and Drive modules, which run only code that was made for them.
ARM_MODULES = {72, 87, 101, 110}

# The driver's CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR and _MINOR.
CAPABILITY_MAJOR, CAPABILITY_MINOR = 75, 76


def reason_for_cpu_only() -> str | None:
    if os.environ.get("GRIDSTRIDE_CUDA") == "0":
        return "GRIDSTRIDE_CUDA=0"
    if sys.platform != "linux" or platform.machine() not in ("x86_64", "aarch64"):
        return f"there is no CUDA for {sys.platform} on {platform.machine()}"
    return None


def visible_gpus() -> set[int]:
    """The compute capabilities of the GPUs that the driver shows, such as {86} for 8.6.

    The set is empty if there is no driver or it fails. Asking creates no context on any GPU.
    """
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return set()
    count, device, major, minor = (ctypes.c_int() for _ in range(4))
    if driver.cuInit(0) or driver.cuDeviceGetCount(ctypes.byref(count)):
        return set()
    capabilities = set()
    for index in range(count.value):
        if (
            driver.cuDeviceGet(ctypes.byref(device), index)
            or driver.cuDeviceGetAttribute(ctypes.byref(major), CAPABILITY_MAJOR, device)
            or driver.cuDeviceGetAttribute(ctypes.byref(minor), CAPABILITY_MINOR, device)
        ):
            return set()
        capabilities.add(10 * major.value + minor.value)
    return capabilities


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
        places = (
            path
            for folder in ("*", "targets/*/*", "lib/*")
            for path in root.glob(f"{folder}/{name}")
        )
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

    def known_architectures(self) -> list[int]:
        """The compute capabilities that this compiler can build for, in rising order."""
        listing = subprocess.check_output([self.nvcc, "--list-gpu-arch"], text=True)
        return sorted({int(arch) for arch in re.findall(r"\d+", listing)})

    def architectures(self) -> list[int]:
        """What to build for: GRIDSTRIDE_ARCHS, else the visible GPUs, else every generation."""
        wanted = os.environ.get("GRIDSTRIDE_ARCHS", "").strip()
        if wanted.lower() == "all":
            return every_generation(self.known_architectures())
        if wanted:
            return parse_architectures(wanted)
        known = self.known_architectures()
        nearest = {nearest_architecture(gpu, known) for gpu in visible_gpus()}
        return sorted(arch for arch in nearest if arch) or every_generation(known)


def parse_architectures(text: str) -> list[int]:
    """Reads a list of compute capabilities, such as "80 90", "8.0;9.0" or "sm_80,sm_90"."""
    numbers = {int(number) for number in re.findall(r"\d+", text.replace(".", ""))}
    if not numbers:
        raise SystemExit(
            f'GRIDSTRIDE_ARCHS must be "all" or compute capabilities such as "80 90", not {text!r}'
        )
    return sorted(numbers)


def every_generation(known: list[int]) -> list[int]:
    """The first architecture of each generation, whose machine code runs on the later ones."""
    firsts = {arch // 10: arch for arch in reversed(known) if arch not in ARM_MODULES}
    modules = ARM_MODULES.intersection(known) if platform.machine() == "aarch64" else set()
    return sorted({*firsts.values(), *modules})


def nearest_architecture(gpu: int, known: list[int]) -> int | None:
    """The latest known architecture whose code runs on the GPU, or None if the GPU is too old.

    Machine code runs on the later GPUs of its own generation. A GPU of a generation that the
    compiler does not know runs the PTX, which the driver compiles at first use.
    """
    if gpu in known:
        return gpu
    earlier = [arch for arch in known if arch < gpu and arch not in ARM_MODULES]
    if not earlier:
        print(
            f"gridstride: this nvcc cannot build for the GPU of compute capability {gpu / 10}. "
            "Set CUDA_HOME to a CUDA 12 toolkit to use that GPU",
            file=sys.stderr,
        )
    return max(earlier, default=None)


def code_flags(architectures: list[int]) -> list[str]:
    """Machine code for each architecture, and PTX for GPUs yet to come.

    The source differs only in whether it reads its arguments in place (7.0), and has asynchronous
    copies (8.0) and early starts (9.0), so there are at most four PTX targets.
    """
    features = groupby(architectures, lambda arch: (arch >= 70, arch >= 80, arch >= 90))
    groups = [list(group) for _, group in features]
    flags = [
        f"-gencode=arch=compute_{group[0]},code=sm_{arch}" for group in groups for arch in group
    ]
    return [*flags, f"-gencode=arch=compute_{groups[-1][0]},code=compute_{groups[-1][0]}"]
