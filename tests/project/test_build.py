"""What the build and the package make of the machine."""

import os
import platform
import runpy
from pathlib import Path

import pytest
from support.processes import run_python

from gridstride._runtime.cores import usable_cores

TOOLKIT = runpy.run_path(str(Path(__file__).parents[2] / "python/_build/gridstride_toolkit.py"))
CUDA_12 = "50 52 53 60 61 62 70 72 75 80 86 87 89 90 100 101 120"
CUDA_13 = "75 80 86 87 88 89 90 100 110 103 120 121"


@pytest.mark.parametrize(
    ("known", "machine", "wanted"),
    [
        (CUDA_13, "x86_64", "75:75 80:80 90:90 90:100 90:120"),
        (CUDA_13, "aarch64", "75:75 80:80 80:87 90:90 90:100 90:110 90:120"),
        (CUDA_12, "x86_64", "50:50 50:60 70:70 80:80 90:90 90:100 90:120"),
    ],
)
def test_default_architectures(known, machine, wanted, tmp_path, monkeypatch):
    nvcc = tmp_path / "nvcc"
    nvcc.write_text(f"#!/bin/sh\nprintf 'compute_%s\\n' {known}\n")
    nvcc.chmod(0o755)
    monkeypatch.setattr(platform, "machine", lambda: machine)
    monkeypatch.delenv("GRIDSTRIDE_ARCHS", raising=False)
    *flags, ptx = TOOLKIT["code_flags"](TOOLKIT["Toolkit"](nvcc).architectures())
    assert flags == [
        "-gencode=arch=compute_{},code=sm_{}".format(*pair.split(":")) for pair in wanted.split()
    ]
    assert ptx.endswith("code=compute_90")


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
