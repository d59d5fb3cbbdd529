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
from gridstride_ptx import source as snippets_source
from gridstride_toolkit import Toolkit, code_flags, reason_for_cpu_only

OBJECTS = Path("build/objects")
CORES = runpy.run_path("python/gridstride/_runtime/cores.py")["usable_cores"]()
CC = shlex.split(os.environ.get("CC", "cc"))

# No contraction and no fast-math, so that results match NumPy's bit for bit. Ignoring errno and
# floating-point traps changes no value, and lets sqrt and comparisons vectorise.
C_FLAGS = [
    *("-std=c11", "-O3", "-fPIC", "-fvisibility=hidden", "-pthread", "-D_GNU_SOURCE"),
    *("-Wall", "-Wextra", "-Wno-unused-parameter"),  # CPython and our tables fix many signatures
    *("-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math", "-fno-strict-aliasing"),
    *("-Icsrc", "-Ikernels", *shlex.split(os.environ.get("CFLAGS", ""))),
]
NVCC_FLAGS = [
    *("-std=c++17", "-O3", "--fmad=false", "-Icsrc", "-Ikernels", "-Wno-deprecated-gpu-targets"),
    "-Xptxas=--warn-on-spills",  # a spilled register costs a reduction a twentieth of its speed
    "-Xcompiler=-fPIC,-fvisibility=hidden",
    *shlex.split(os.environ.get("NVCCFLAGS", "")),
]
X86_LOOPS = {"avx2": ["-mavx2"], "avx512": ["-mavx512bw", "-mavx512dq", "-mavx512vl"]}

Job = tuple[Path, list[str]]


def compile_if_stale(job: Job) -> Path:
    """An object is named for its command, and is stale if any file that it read is newer."""
    source, command = job
    digest = hashlib.sha256(shlex.join(command).encode()).hexdigest()[:8]
    is_ptx = "-ptx" in command
    target = OBJECTS / f"{source.parent.name}-{source.stem}-{digest}.{'ptx' if is_ptx else 'o'}"
    dependencies = target.with_suffix(".d")
    if target.exists() and dependencies.exists():
        read = [
            Path(name)
            for name in shlex.split(dependencies.read_text().partition(":")[2])
            if name.strip()
        ]
        if all(path.exists() and path.stat().st_mtime <= target.stat().st_mtime for path in read):
            return target
    print("compiling", source, flush=True)
    threads = [f"--threads={CORES}"] if source.suffix == ".cu" else []
    mode = [] if is_ptx else ["-c"]
    subprocess.check_call(
        [*command, *threads, "-MMD", "-MF", dependencies, *mode, source, "-o", target]
    )
    return target


def build_object(job: Job) -> Path:
    """PTX is not linked as it is, but as a table of snippets."""
    made = compile_if_stale(job)
    if made.suffix != ".ptx":
        return made
    table, text = made.with_suffix(".c"), snippets_source(made.read_text())
    if not table.exists() or table.read_text() != text:
        table.write_text(text)
    return compile_if_stale((table, [*CC, *C_FLAGS]))


def engine_jobs(architectures: list[int]) -> list[Job]:
    loops = X86_LOOPS if platform.machine() == "x86_64" else {}
    binding = [
        *("-isystem", sysconfig.get_path("include"), "-isystem", numpy.get_include()),
        f'-DGS_CUDA_ARCHS="{" ".join(map(str, architectures))}"',
    ]
    flags = {"cpu": ["-DGS_X86_LOOPS"] if loops else [], "binding": binding}
    return [
        (Path("csrc/cpu/loops.c"), [*CC, *C_FLAGS, f"-DGS_INSTRUCTION_SET={name}", *allowed])
        for name, allowed in loops.items()
    ] + [
        (source, [*CC, *C_FLAGS, *flags.get(source.parts[1], [])])
        for source in sorted(Path("csrc").rglob("*.c"))
        if source.parent.name != "cuda"
    ]


def cuda_jobs(toolkit: Toolkit, architectures: list[int]) -> list[Job]:
    compiler = [str(toolkit.nvcc), *NVCC_FLAGS, *toolkit.header_flags()]
    nvcc = [*compiler, *code_flags(architectures)]
    cc = [*CC, *C_FLAGS, "-isystem", str(toolkit.locate("cuda_runtime_api.h").parent)]
    kernels = sorted(Path("kernels").glob("*.cu"))  # the slowest first
    to_ptx = [*compiler, "-ptx", f"-arch=compute_{min(*architectures, 90)}"]
    sources = [
        source for source in sorted(Path("csrc/cuda").glob("*.c")) if source.stem != "absent"
    ]
    return [
        *((source, nvcc) for source in kernels),
        (Path("kernels/ptx/snippets.cu"), to_ptx),
        *((source, cc) for source in sources),
    ]


class BuildCore(build_ext):
    def build_extension(self, ext: Extension) -> None:
        if reason := reason_for_cpu_only():
            print(f"gridstride: building for the CPU only, as {reason}", file=sys.stderr)
            jobs = [*engine_jobs([]), (Path("csrc/cuda/absent.c"), [*CC, *C_FLAGS])]
            libraries = []
        else:
            toolkit = Toolkit.find()
            architectures = toolkit.architectures()
            print(f"gridstride: building for {architectures} with {toolkit.nvcc}", file=sys.stderr)
            jobs = cuda_jobs(toolkit, architectures) + engine_jobs(architectures)
            libraries = [str(toolkit.locate("libcudart_static.a")), "-lrt", "-lstdc++"]

        OBJECTS.mkdir(parents=True, exist_ok=True)
        with ThreadPoolExecutor(CORES) as pool:
            objects = list(pool.map(build_object, jobs))
        target = Path(self.get_ext_fullpath(ext.name))
        target.parent.mkdir(parents=True, exist_ok=True)
        # Only PyInit__core is exported, so our CUDA runtime cannot clash with another library's.
        link = [
            "-shared",
            "-pthread",
            "-Wl,--exclude-libs,ALL",
            *shlex.split(os.environ.get("LDFLAGS", "")),
        ]
        subprocess.check_call([*CC, *link, *objects, *libraries, "-ldl", "-lm", "-o", target])


setup(ext_modules=[Extension("gridstride._core", sources=[])], cmdclass={"build_ext": BuildCore})
