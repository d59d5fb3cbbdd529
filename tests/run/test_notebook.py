"""%load_ext gridstride, in IPython's own shell."""

import pytest
from support.scripts import PREAMBLE

SHELL = """
import sys
from IPython.core.interactiveshell import InteractiveShell
shell = InteractiveShell.instance(colors="nocolor")
for cell in sys.stdin.read().split("\\n--\\n"):
    shell.run_cell(cell, store_history=True)
"""
LOAD = "%load_ext gridstride"


@pytest.fixture
def output_of(folder):
    pytest.importorskip("IPython")

    def run(*cells, **variables):
        text = "\n--\n".join(cells)
        done = folder.python("-c", SHELL, stdin=text, IPYTHONDIR=str(folder.path), **variables)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    return run


def test_cells_show_what_they_did_before(output_of):
    cells = [
        PREAMBLE + "x = large()",
        "x += 1\nx * 2",
        "x.sum(), [x[::2]], {'x': x}",
        "_2[0, 0], type(x)",
        "x * 2;",
        "x + np.ones(3)",
        "import asyncio\nawait asyncio.sleep(0)\nx.max()",
        "%%capture\n%time y = x * 3\n%timeit -n1 -r1 y + 1",
        "np.random.default_rng(0).shuffle(y)\ny",
    ]
    assert output_of(LOAD, *cells) == output_of("pass", *cells)


def test_timing_a_statement(output_of):
    assert "per loop" in output_of(LOAD, PREAMBLE + "x = large()", "%timeit -n1 -r1 np.sort(x)")


def test_a_cell_ends_with_its_work_done_and_its_arrays_in_place(output_of):
    shown = output_of(
        LOAD,
        PREAMBLE + "import gridstride as gs\np = gs.profile().__enter__()",
        "x = large()\ny = np.sqrt(x)",
        "print(has_proxy(y), p.lines[-1].seconds > 0, sum(l.bytes_downloaded for l in p.lines))",
    )
    assert shown == "True True 0\n"


def test_unloading_and_loading_again(output_of):
    ask = "print(has_proxy(large()), (x + 1).max())"
    cells = [LOAD, PREAMBLE + "x = large() * 2", ask, "%unload_ext gridstride", ask, LOAD, ask]
    assert output_of(*cells) == "True 35.0\nFalse 35.0\nTrue 35.0\n"
    assert output_of(*cells, GRIDSTRIDE_FUSE="off") == "False 35.0\n" * 3
