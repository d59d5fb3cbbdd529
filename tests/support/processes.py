"""Runs code in child processes, for tests that need a fresh interpreter or may end it."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

TESTS = Path(__file__).parents[1]

PREAMBLE = """\
import numpy as np, gridstride as gs, simulator
from support.child import raises
"""


def child_environment(**variables):
    """Returns an environment in which a child imports the same gridstride as this process."""
    folders = [
        os.environ.get("GRIDSTRIDE_SIM_BUILD"),
        str(TESTS),
        str(TESTS.parent / "benchmarks"),
        os.environ.get("PYTHONPATH"),
    ]
    return {**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, folders)), **variables}


def run_python(*arguments, **variables):
    return subprocess.run(
        [sys.executable, *arguments],
        env=child_environment(**variables),
        capture_output=True,
        text=True,
        timeout=240,
    )


def in_child(code, **variables):
    """Runs `code` after PREAMBLE in a new process, which must succeed, and returns that process.

    The keywords are added to its environment.
    """
    done = run_python("-c", PREAMBLE + textwrap.dedent(code), **variables)
    assert done.returncode == 0, done.stdout + done.stderr
    return done
