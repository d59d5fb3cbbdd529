"""Runs scripts with plain Python and with `python -m gridstride run`."""

import subprocess
import sys
import textwrap

from support.processes import child_environment

RUN = ("-m", "gridstride", "run")
PREAMBLE = "import numpy as np\nfrom support.large import has_proxy, large\n"


class Folder:
    """A folder of the user's files, and a device to run them on. None leaves that to gridstride."""

    def __init__(self, path, device):
        self.path, self.device = path, device

    def write(self, name, code):
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_text(textwrap.dedent(code))

    def python(self, *arguments, stdin="", **variables):
        defaults = {"GRIDSTRIDE_DEVICE": self.device or "", "GRIDSTRIDE_MIN_SIZE": "1000"}
        return subprocess.run(
            [sys.executable, *arguments],
            cwd=self.path,
            env=child_environment(MPLBACKEND="agg", **defaults | variables),
            input=stdin,
            capture_output=True,
            text=True,
            timeout=240,
        )

    def run(self, code, *options, **variables):
        """Runs `code` after PREAMBLE under gridstride. It must succeed."""
        self.write("script.py", PREAMBLE + textwrap.dedent(code))
        done = self.python(*RUN, *options, "script.py", **variables)
        assert done.returncode == 0, done.stdout + done.stderr
        return done

    def compare(self, *arguments, **options):
        """Checks that gridstride gives Python's output and status, and returns Python's."""
        want = self.python(*arguments, **options)
        got = self.python(*RUN, *arguments, **options)
        assert (got.stdout, got.stderr, got.returncode) == (
            want.stdout,
            want.stderr,
            want.returncode,
        )
        return want

    def check(self, code, **variables):
        """Runs `code` both ways. It must succeed, and print the same."""
        got, want = self.run(code, **variables), self.python("script.py")
        assert want.returncode == 0, want.stderr
        assert got.stdout == want.stdout != ""
