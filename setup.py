"""Builds gridstride._core: C with the host's compiler, kernels with nvcc, in parallel."""

import hashlib
import os
import platform
import runpy
import shlex
import subprocess
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

sys.path.insert(0, str(Path(__file__).parent / "python" / "_build"))
from gridstride_nvcc import compile_kernels
from gridstride_ptx import source as snippets_source
from gridstride_toolkit import Toolkit, code_flags, reason_for_cpu_only

OBJECTS = Path("build/objects")
CORES = runpy.run_path("python/gridstride/_runtime/cores.py")["usable_cores"]()
CC = shlex.split(os.environ.get("CC", "cc"))

# No contraction and no fast-math, so that results match NumPy's bit for bit. Ignoring errno and
# floating-point traps changes no value, and lets sqrt and comparisons vectorise.
C_FLAGS = [
    *("-std=c11", "-fPIC", "-fvisibility=hidden", "-pthread", "-D_GNU_SOURCE"),
    *("-Wall", "-Wextra", "-Wno-unused-parameter"),  # CPython and our tables fix many signatures
    *("-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math", "-fno-strict-aliasing"),
    *("-Icsrc", "-Ikernels", *shlex.split(os.environ.get("CFLAGS", ""))),
]
# nvcc optimises the kernels fully unless told otherwise. Its -O is for the host's code, which here
# only launches kernels.
NVCC_FLAGS = [
    *("-std=c++17", "-O1", "--fmad=false", "-Icsrc", "-Ikernels", "-Wno-deprecated-gpu-targets"),
    "-Xptxas=--warn-on-spills",  # a spilled register costs a reduction a twentieth of its speed
    "-Xcompiler=-fPIC,-fvisibility=hidden",
    *shlex.split(os.environ.get("NVCCFLAGS", "")),
]
X86_LOOPS = {"avx2": ["-mavx2"], "avx512": ["-mavx512bw", "-mavx512dq", "-mavx512vl"]}

LOOPS = Path("csrc/cpu/loops.c")
NO_CUDA = Path("csrc/cuda/absent.c")
SNIPPETS = Path("kernels/ptx/snippets.cu")
# CUB chooses its code by the PTX target, so its kernels need nvcc's front end for each target.
CUB_KERNELS = Path("kernels/sort.cu")
# These are compiled as one file, because nvcc spends a second on CUDA's headers in each file.
SMALL_KERNELS = [
    Path("kernels", f"{name}.cu")
    for name in (
        "elimination", "half_spectrum", "indexing", "jacobi", "long_ranks", "mailbox", "merge",
        "ranks", "scan",
    )
]  # fmt: skip

Job = tuple[Path, list[str]]


def cc(*flags: str, optimisation: str = "-O3") -> list[str]:
    """The command that compiles C. The user's CFLAGS override the level of optimisation."""
    return [*CC, optimisation, *C_FLAGS, *flags]


def is_up_to_date(target: Path, dependencies: Path) -> bool:
    """Whether the target is newer than every file that the compiler listed as read for it."""
    if not (target.exists() and dependencies.exists()):
        return False
    names = shlex.split(dependencies.read_text().partition(":")[2])
    read = [Path(name) for name in names if name.strip()]
    return all(path.exists() and path.stat().st_mtime <= target.stat().st_mtime for path in read)


def compile_if_stale(job: Job) -> Path:
    """Returns the job's output, whose name depends on the source's path and on the command."""
    source, command = job
    digest = hashlib.sha256(shlex.join(command).encode()).hexdigest()[:8]
    name = "-".join([*source.parent.parts, source.stem, digest])
    target = OBJECTS / (name + (".ptx" if source == SNIPPETS else ".o"))
    dependencies = target.with_suffix(".d")
    if is_up_to_date(target, dependencies):
        return target
    print("compiling", source, flush=True)
    target.unlink(missing_ok=True)
    compiling = [*command, "-ptx" if source == SNIPPETS else "-c", str(source), "-o", str(target)]
    if source.suffix == ".c":
        subprocess.check_call([*compiling, "-MMD", "-MF", dependencies])
    elif source in (SNIPPETS, CUB_KERNELS):
        subprocess.check_call([*compiling, f"--threads={CORES}", "-MMD", "-MF", dependencies])
    else:
        subprocess.check_call([*command, "-MM", source, "-o", dependencies])
        compile_kernels(compiling, CORES)
    return target


def generate(path: Path, text: str) -> Path:
    """Writes a source file only if its text has changed, so that its object stays up to date."""
    if not path.exists() or path.read_text() != text:
        path.write_text(text)
    return path


def build_object(job: Job) -> Path:
    """Compiles a job. PTX is not linked as it is, but as a C table of its snippets."""
    made = compile_if_stale(job)
    if made.suffix != ".ptx":
        return made
    table = generate(made.with_suffix(".c"), snippets_source(made.read_text()))
    return compile_if_stale((table, cc()))


def loop_jobs() -> list[Job]:
    """The builds of the CPU's inner loops, one for each instruction set."""
    if platform.machine() != "x86_64":
        return [(LOOPS, cc())]
    jobs = [
        (LOOPS, cc(f"-DGS_INSTRUCTION_SET={name}", *allowed)) for name, allowed in X86_LOOPS.items()
    ]
    # The portable loops serve only processors without AVX2, and steps on single constants. They
    # are not worth the time that -O3 takes.
    return [*jobs, (LOOPS, cc(optimisation="-O2"))]


def engine_jobs(architectures: list[int]) -> list[Job]:
    """The C files outside csrc/cuda. Each gets the flags of its layer, at any depth."""
    layer_flags = {
        "cpu": ["-DGS_X86_LOOPS"] if platform.machine() == "x86_64" else [],
        "binding": [
            *("-isystem", sysconfig.get_path("include"), "-isystem", numpy.get_include()),
            f'-DGS_CUDA_ARCHS="{" ".join(map(str, architectures))}"',
        ],
    }
    jobs = loop_jobs()
    for source in sorted(Path("csrc").rglob("*.c")):
        layer = source.parts[1]
        if layer != "cuda" and source != LOOPS:
            jobs.append((source, cc(*layer_flags.get(layer, []))))
    return jobs


def cuda_jobs(toolkit: Toolkit, architectures: list[int]) -> list[Job]:
    nvcc = [str(toolkit.nvcc), *NVCC_FLAGS, *toolkit.header_flags()]
    headers = ["-isystem", str(toolkit.locate("cuda_runtime_api.h").parent)]
    # In the order of their names, the slowest file, interpreter.cu, starts first.
    kernels = sorted(set(Path("kernels").rglob("*.cu")) - {SNIPPETS, *SMALL_KERNELS})
    includes = "".join(f'#include "{source.name}"\n' for source in SMALL_KERNELS)
    kernels.append(generate(OBJECTS / "small_kernels.cu", includes))
    sources = sorted(set(Path("csrc/cuda").rglob("*.c")) - {NO_CUDA})
    return [
        *((source, [*nvcc, *code_flags(architectures)]) for source in kernels),
        (SNIPPETS, [*nvcc, f"-arch=compute_{min(*architectures, 90)}"]),
        *((source, cc(*headers)) for source in sources),
    ]


class BuildCore(build_ext):
    def build_extension(self, ext: Extension) -> None:
        OBJECTS.mkdir(parents=True, exist_ok=True)
        if reason := reason_for_cpu_only():
            print(f"gridstride: building for the CPU only, as {reason}", file=sys.stderr)
            jobs = [*engine_jobs([]), (NO_CUDA, cc())]
            libraries = []
        else:
            toolkit = Toolkit.find()
            architectures = toolkit.architectures()
            print(f"gridstride: building for {architectures} with {toolkit.nvcc}", file=sys.stderr)
            jobs = cuda_jobs(toolkit, architectures) + engine_jobs(architectures)
            libraries = [str(toolkit.locate("libcudart_static.a")), "-lrt", "-lstdc++"]

        with ThreadPoolExecutor(CORES) as pool:
            objects = list(pool.map(build_object, jobs))
        target = Path(self.get_ext_fullpath(ext.name))
        target.parent.mkdir(parents=True, exist_ok=True)
        # No -flto: it merges large stack frames, and GPU calls then crash on a stack of 64 KiB.
        # Only PyInit__core is exported, so our CUDA runtime cannot clash with another library's.
        link = [
            "-shared",
            "-pthread",
            "-Wl,--exclude-libs,ALL",
            *shlex.split(os.environ.get("LDFLAGS", "")),
        ]
        subprocess.check_call([*CC, *link, *objects, *libraries, "-ldl", "-lm", "-o", target])


setup(ext_modules=[Extension("gridstride._core", sources=[])], cmdclass={"build_ext": BuildCore})
