"""What the build and the package make of the machine."""

import ctypes
import os
import platform
import runpy
import shutil
import subprocess
from pathlib import Path

import pytest
from support.processes import in_child, run_python

from gridstride._runtime.cores import usable_cores

ROOT = Path(__file__).parents[2]
TOOLKIT = runpy.run_path(str(ROOT / "python/_build/gridstride_toolkit.py"))
NVCC = runpy.run_path(str(ROOT / "python/_build/gridstride_nvcc.py"))
CUDA_12 = "50 52 53 60 61 62 70 72 75 80 86 87 89 90 100 101 120"
CUDA_13 = "75 80 86 87 88 89 90 100 110 103 120 121"


class FakeDriver:
    """The part of libcuda.so.1 that the build calls. The function named `failing` fails."""

    def __init__(self, gpus, failing):
        self.gpus, self.failing = gpus, failing

    def answer(self, function, reference, value):
        reference._obj.value = value
        return 999 if function == self.failing else 0

    def cuInit(self, flags):
        return 0 if self.gpus and self.failing != "cuInit" else 100

    def cuDeviceGetCount(self, count):
        return self.answer("cuDeviceGetCount", count, len(self.gpus))

    def cuDeviceGet(self, device, index):
        return self.answer("cuDeviceGet", device, index)

    def cuDeviceGetAttribute(self, value, attribute, device):
        major, minor = divmod(self.gpus[device.value], 10)
        return self.answer("cuDeviceGetAttribute", value, {75: major, 76: minor}[attribute])


@pytest.fixture
def architectures(tmp_path, monkeypatch):
    """A function that says what would be built on a machine. With `gpus=None` it has no driver."""

    def choose(known=CUDA_13, machine="x86_64", gpus=None, setting="", failing=None):
        def load(name):
            assert name == "libcuda.so.1"
            if gpus is None:
                raise OSError(name)
            return FakeDriver(gpus, failing)

        nvcc = tmp_path / "nvcc"
        nvcc.write_text(f"#!/bin/sh\nprintf 'compute_%s\\n' {known}\n")
        nvcc.chmod(0o755)
        with monkeypatch.context() as patch:
            patch.setattr(ctypes, "CDLL", load)
            patch.setattr(platform, "machine", lambda: machine)
            patch.setenv("GRIDSTRIDE_ARCHS", setting)
            return TOOLKIT["Toolkit"](nvcc).architectures()

    return choose


@pytest.mark.parametrize(
    ("known", "machine", "wanted"),
    [
        (CUDA_13, "x86_64", "75:75 80:80 90:90 90:100 90:120"),
        (CUDA_13, "aarch64", "75:75 80:80 80:87 90:90 90:100 90:110 90:120"),
        (CUDA_12, "x86_64", "50:50 50:60 70:70 80:80 90:90 90:100 90:120"),
    ],
)
def test_default_architectures(known, machine, wanted, architectures):
    *flags, ptx = TOOLKIT["code_flags"](architectures(known, machine))
    assert flags == [
        "-gencode=arch=compute_{},code=sm_{}".format(*pair.split(":")) for pair in wanted.split()
    ]
    assert ptx.endswith("code=compute_90")


@pytest.mark.parametrize(
    ("known", "gpus", "wanted"),
    [
        (CUDA_13, [90], [90]),
        (CUDA_13, [86, 75, 86], [75, 86]),
        (CUDA_12, [87], [87]),
        (CUDA_12, [103], [100]),  # and not 101, which is a module's
        (CUDA_12, [130], [120]),
        (CUDA_13, [61, 90], [90]),
    ],
)
def test_only_the_visible_gpus_are_built_for(known, gpus, wanted, architectures):
    assert architectures(known, gpus=gpus) == wanted
    assert "code=compute_" in TOOLKIT["code_flags"](wanted)[-1]


@pytest.mark.parametrize(
    "failing", ["cuInit", "cuDeviceGetCount", "cuDeviceGet", "cuDeviceGetAttribute"]
)
def test_a_driver_that_fails_shows_no_gpu(failing, architectures):
    assert architectures(gpus=[90], failing=failing) == architectures(gpus=[]) == architectures()


def test_a_gpu_too_old_for_the_toolkit_is_named(architectures, capsys):
    assert architectures(gpus=[61]) == architectures()
    assert "6.1" in capsys.readouterr().err


def test_the_setting_overrides_the_gpus(architectures):
    assert architectures(gpus=[90], setting="all") == [75, 80, 90, 100, 120]
    assert architectures(gpus=[90], setting="8.6;7.5") == [75, 86]
    with pytest.raises(SystemExit, match="GRIDSTRIDE_ARCHS must be"):
        architectures(setting="hopper")


@pytest.mark.simulated
def test_a_gpu_without_code_is_told_how_to_rebuild():
    code = """
        message = str(raises(gs.DeviceUnavailableError, gs.sum, [1, 2]))
        major, minor = gs.devices()[0].compute_capability
        assert f"capability, {major}.{minor}." in message, message
        assert f"GRIDSTRIDE_ARCHS={major}{minor} pip install" in message, message
        assert message.endswith("--no-cache-dir ."), message
    """
    in_child(code, GRIDSTRIDE_SIM="image=missing")


EVERY_COPY = """
#include <hardware.cuh>
__global__ void copy(const char *from, bool wanted) {
    admit_next_kernel();
    await_earlier_kernels();
    copy_async<uint32_t, true>(shared_address(), from, wanted);
    copy_async<uint2, true>(shared_address() + 8, from + 8, wanted);
    copy_async<uint4, true>(shared_address() + 16, from + 16, wanted);
    copy_async<uint4, false>(shared_address() + 32, from + 32, wanted);
    await_copies();
}
"""


@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")
def test_one_front_end_serves_every_generation(tmp_path, monkeypatch):
    monkeypatch.delenv("LD_PRELOAD", raising=False)  # the sanitizers are not for the compiler
    source, ptx, made = (tmp_path / f"copy.{suffix}" for suffix in ("cu", "ptx", "o"))
    source.write_text(EVERY_COPY)
    toolkit = TOOLKIT["Toolkit"].find()
    nvcc = [str(toolkit.nvcc), *toolkit.header_flags(), f"-I{ROOT / 'kernels'}", str(source)]
    command = [*nvcc, *TOOLKIT["code_flags"]([75, 80, 90]), "-c", "-o", str(made)]
    assert NVCC["run_with_one_front_end"](command, cores=1) and made.exists()

    subprocess.check_call([*nvcc, "-arch=compute_90", "-ptx", "-o", ptx])
    for_80, for_75 = (NVCC["retarget"](ptx.read_text(), target) for target in (80, 75))
    assert for_80.count("@p cp.async") == 4 and "griddepcontrol" not in for_80
    assert for_75.count("st.shared") == 4 and "cp.async" not in for_75


@pytest.mark.parametrize(
    ("groups", "files", "cores"),
    [
        ("0::/", {"cpu.max": "250000 100000"}, 3),
        ("0::/", {"cpu.max": "max 100000"}, 64),
        ("0::/pod/job", {"pod/cpu.max": "400000 100000", "pod/job/cpu.max": "max 100000"}, 4),
        (
            "5:memory:/x\n4:cpu,cpuacct:/docker/1",
            {"cpu,cpuacct/cpu.cfs_quota_us": "50000", "cpu,cpuacct/cpu.cfs_period_us": "100000"},
            1,
        ),
    ],
)
def test_a_containers_quota_limits_the_cores(groups, files, cores, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64))
    texts = {"proc/self/cgroup": groups, **{f"sys/fs/cgroup/{k}": v for k, v in files.items()}}
    for name, text in texts.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert usable_cores(str(tmp_path)) == cores


def test_importing_loads_no_slow_module_that_is_seldom_needed():
    code = (
        "import sys, numpy; old = set(sys.modules); import gridstride; "
        "print(*sys.modules.keys() - old)"
    )
    loaded = set(run_python("-c", code).stdout.split())
    assert "gridstride._core" in loaded
    assert not loaded & {"html", "pathlib", "tempfile"}
