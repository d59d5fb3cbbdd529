"""Compiles a file of kernels for several GPU generations with one run of nvcc's front end.

nvcc turns C++ into PTX with its front end, cicc, and PTX into machine code with ptxas. It runs cicc
again for each PTX target, which takes half a minute each time for the interpreter. Our kernels
differ between the targets from 7.0 on only in the few instructions of kernels/hardware.cuh. So this
module asks nvcc which commands it would run, runs cicc only for the latest target, and makes the
other targets' PTX by replacing those instructions. All other commands run as nvcc wrote them.
"""

import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

# Before 7.0 a kernel cannot read its arguments in place, which changes all of its code.
FIRST_DERIVED_TARGET = 70

EARLY_START = re.compile(r"griddepcontrol\.\w+;")
ASYNC_WAIT = re.compile(r"cp\.async\.wait_all;")
ASYNC_COPY = re.compile(r"@p cp\.async\.c[ag]\.shared\.global (\[.+?\]), (\[.+?\]), (\d+);")


def synchronous_copy(copy: re.Match[str]) -> str:
    """The load and the store that do the work of one asynchronous copy.

    A branch skips them. With a predicated load, ptxas would keep the registers' old values alive,
    and spill others.
    """
    to, source, words = copy[1], copy[2], int(copy[3]) // 4
    kind = {1: "b32", 2: "v2.b32", 4: "v4.b32"}[words]
    registers = "{" + ", ".join(f"word{i}" for i in range(words)) + "}"
    return (
        f".reg .b32 word<{words}>; @!p bra $skip; "
        f"ld.global.{kind} {registers}, {source}; st.shared.{kind} {to}, {registers}; $skip:"
    )


def retarget(ptx: str, target: int) -> str:
    """Rewrites the PTX of our kernels for an earlier compute capability."""
    ptx = re.sub(r"^\.target sm_\d+", f".target sm_{target}", ptx, count=1, flags=re.M)
    if target < 90:
        ptx = EARLY_START.sub("", ptx)
    if target < 80:
        ptx = ASYNC_COPY.sub(synchronous_copy, ASYNC_WAIT.sub("", ptx))
    return ptx


@dataclass(frozen=True)
class Command:
    """One line of the output of `nvcc --dryrun`, for a shell to run."""

    line: str

    @property
    def tool(self) -> str:
        return Path(shlex.split(self.line)[0]).name

    def option(self, name: str) -> str:
        words = shlex.split(self.line)
        return words[words.index(name) + 1]

    @property
    def target(self) -> int:
        """The compute capability for which a command of cicc writes PTX."""
        return int(re.findall(r"\d+", self.option("-arch"))[0])

    def run(self, environment: dict[str, str]) -> None:
        subprocess.check_call(self.line, shell=True, env=environment)


def list_commands(nvcc_command: list[str]) -> tuple[list[Command], dict[str, str]]:
    """The commands that nvcc would run, and the environment that it would give them."""
    listing = subprocess.check_output(
        [*nvcc_command, "--dryrun"], stderr=subprocess.STDOUT, text=True
    )
    commands, environment = [], dict(os.environ)
    for line in re.findall(r"^#\$ (.*)", listing, flags=re.M):
        if assignment := re.fullmatch(r"(\w+)=(.*)", line):
            environment[assignment[1]] = assignment[2]
        else:
            commands.append(Command(line))
    return commands, environment


def run_with_one_front_end(nvcc_command: list[str], cores: int) -> bool:
    """Does the work of the command, unless nothing could be saved. Returns whether it did."""
    with tempfile.TemporaryDirectory() as folder:
        commands, environment = list_commands([*nvcc_command, "--keep", "--keep-dir", folder])
        front_ends = [c for c in commands if c.tool == "cicc" and c.target >= FIRST_DERIVED_TARGET]
        assemblers = [c for c in commands if c.tool == "ptxas"]
        if len(front_ends) < 2 or not assemblers:
            return False
        *derived, latest = sorted(front_ends, key=lambda command: command.target)
        end = commands.index(assemblers[-1])

        for command in commands[:end]:
            if command not in derived and command not in assemblers:
                command.run(environment)
        ptx = Path(latest.option("-o")).read_text()
        for command in derived:
            Path(command.option("-o")).write_text(retarget(ptx, command.target))
        try:
            with ThreadPoolExecutor(cores) as pool:
                list(pool.map(lambda command: command.run(environment), assemblers))
            for command in commands[end + 1 :]:
                command.run(environment)
        except subprocess.CalledProcessError:
            # Another release of cicc may use an instruction that the earlier GPUs lack. And a
            # user's own -gencode may make nvcc want the host code of a front end that has not run.
            print("gridstride: compiling again, once for each GPU generation", file=sys.stderr)
            return False
    return True


def compile_kernels(nvcc_command: list[str], cores: int) -> None:
    """Makes the object that the command would make, for kernels that follow the rule above."""
    if not run_with_one_front_end(nvcc_command, cores):
        subprocess.check_call([*nvcc_command, f"--threads={cores}"])
