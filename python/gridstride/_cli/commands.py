"""Reads the command line of `python -m gridstride`, for all its commands but `run`."""

import argparse
import sys
from pathlib import Path

import numpy as np

from .. import _core
from .._runtime.devices import default_device, devices
from .._runtime.errors import CudaError
from .._runtime.html import format_bytes
from .._version import __version__
from . import demo, sweep


def _release(version: int) -> str:
    return f"{version // 1000}.{version % 1000 // 10}"


def describe() -> None:
    architectures, toolkit, instruction_set, threads = _core.build_info()
    driver = _core.driver_version()
    print(f"gridstride {__version__}, Python {sys.version.split()[0]}, NumPy {np.__version__}")
    print(
        "build:   " + (f"CUDA {_release(toolkit)}, for {architectures}" if toolkit else "CPU only")
    )
    print("driver:  " + (f"supports CUDA {_release(driver)}" if driver else "none"))
    print(f"cpu:     {threads} threads, {instruction_set}")
    for gpu in devices():
        print(
            f"{gpu}:  {gpu.name}, capability {'.'.join(map(str, gpu.compute_capability))}, "
            f"{format_bytes(gpu.total_memory)}, {gpu.multiprocessors} multiprocessors"
        )
    print(f"default: {default_device()}")


def main() -> None:
    parser = argparse.ArgumentParser(
        "python -m gridstride", description="With no command, prints the build, driver and devices."
    )
    commands = parser.add_subparsers(dest="command")
    commands.add_parser("run", help="run a NumPy script on the GPU: see run --help")
    demo_parser = commands.add_parser(
        "demo", help="multiply, reduce and scatter, checked against NumPy"
    )
    demo_parser.add_argument(
        "file", nargs="?", type=Path, help="a .npy file to use instead of random data"
    )
    sweep_parser = commands.add_parser("sweep", help="time multiply by length and block size")
    sweep_parser.add_argument("--plot", type=Path, metavar="FILE", help="also draw the table")
    sweep_parser.add_argument(
        "--max-power",
        type=int,
        default=26,
        choices=range(31),
        metavar="N",
        help="stop at length 2^N (26)",
    )
    arguments = parser.parse_args()
    try:
        if arguments.command == "demo":
            demo.run(arguments.file)
        elif arguments.command == "sweep":
            sweep.run(arguments.max_power, arguments.plot)
        else:
            describe()
    except (CudaError, ImportError, OSError, TypeError, ValueError) as error:
        sys.exit(f"gridstride: {error}")
