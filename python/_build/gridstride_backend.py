"""setuptools, which also asks pip for NVIDIA's compiler where the machine has none."""

from typing import Any

from gridstride_toolkit import COMPILER_WHEELS, reason_for_cpu_only, system_nvcc
from setuptools.build_meta import (
    build_editable,
    build_sdist,
    build_wheel,
    prepare_metadata_for_build_editable,
    prepare_metadata_for_build_wheel,
)

__all__ = [
    "build_editable",
    "build_sdist",
    "build_wheel",
    "get_requires_for_build_editable",
    "get_requires_for_build_wheel",
    "prepare_metadata_for_build_editable",
    "prepare_metadata_for_build_wheel",
]


def get_requires_for_build_wheel(config_settings: Any = None) -> list[str]:
    return [] if reason_for_cpu_only() or system_nvcc() else COMPILER_WHEELS


get_requires_for_build_editable = get_requires_for_build_wheel
