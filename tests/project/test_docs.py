"""The examples in docstrings, the README and the manual."""

import doctest
import inspect
import json
import pickle
import pydoc
import re
from pathlib import Path

import numpy as np
import pytest
import report

import gridstride as gs

ROOT = Path(__file__).parents[2]
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if "```python" in page.read_text()
]


MODULES = (gs, gs.special, gs.fft, gs.linalg, gs.random, gs.random.Generator, gs.lib.stride_tricks)
PUBLIC = {
    f"{module.__name__}.{name}": getattr(module, name)
    for module in MODULES
    for name in getattr(module, "__all__", dir(module))
    if not name.startswith("_") and not name.endswith("_ipython_extension")
}
OURS = {
    name: x for name, x in PUBLIC.items() if getattr(x, "__module__", "").startswith("gridstride")
}
METHODS = {
    f"{name}.{method}": getattr(owner, method)
    for name, owner in {"Array": gs.Array, "add": gs.add}.items()
    for method in dir(owner)
    if not method.startswith("_") and callable(getattr(owner, method))
}
FUNCTIONS = {
    name: x for name, x in (OURS | METHODS).items() if callable(x) and not inspect.isclass(x)
}


def test_examples_in_the_help(backend):
    runner, parser = doctest.DocTestRunner(), doctest.DocTestParser()
    for name, item in (OURS | METHODS).items():
        example = parser.get_doctest(item.__doc__, {"gs": gs, "np": np}, name, None, 0)
        assert runner.run(example).attempted or inspect.isclass(item), name
    assert runner.failures == 0


@pytest.mark.parametrize("name", FUNCTIONS)
def test_help(name):
    function = FUNCTIONS[name]
    text = pydoc.render_doc(function, renderer=pydoc.plaintext)
    own_name = name.rpartition(".")[2]
    assert function.__name__ == own_name or f"`{own_name}`" in text
    assert f"{function.__name__}({str(inspect.signature(function))[1:2]}" in text
    assert not re.search(r"\b_core\b|\._[a-z]|Annotated|Unpack|launch\)|_mask\b", text)
    for section in ("Returns", "Differences from NumPy", "Examples"):
        assert f"\n{section}\n---" in function.__doc__
    for parameter in inspect.signature(function).parameters.keys() - {"self"}:
        assert re.search(
            rf"^(\w+, )*{parameter}(, \w+)*\n    \S", function.__doc__, re.MULTILINE
        ), parameter


@pytest.mark.parametrize("name", gs._array.protocols.FUNCTIONS)
def test_every_function_is_exported_under_its_own_name(name):
    function = gs._array.protocols.FUNCTIONS[name]
    assert pickle.loads(pickle.dumps(function)) is function


def test_the_reference_names_everything():
    words = set(re.findall(r"\w+", (ROOT / "docs" / "reference.md").read_text()))
    assert not {name.rpartition(".")[2] for name in PUBLIC} - words


def check_shown(shown, printed):
    """`...` in a page stands for any text, and any run of spaces for another."""
    options = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    shown = re.sub(r" +\.\.\. ", "... ", shown)  # which may stand for an empty column
    assert doctest.OutputChecker().check_output(shown, printed, options), printed


def run_console(block, folder):
    for command, shown in re.findall(r"\$ python (.*)\n([^$]*)", block):
        done = folder.python(*command.split(), GRIDSTRIDE_MIN_SIZE="")
        assert done.returncode == 0, done.stderr
        check_shown(shown, done.stdout + done.stderr)


def skip_unless_numba_runs_kernels():
    """Numba's CUDA package lags behind NumPy's releases."""
    cuda = pytest.importorskip("numba.cuda")
    try:
        cuda.jit(lambda: None)[1, 1]()
    except (AttributeError, ImportError) as error:
        pytest.skip(f"Numba cannot run a kernel here: {error}")


@pytest.mark.filterwarnings("ignore::DeprecationWarning:numba", "ignore:.*Grid size")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_of_a_page_print_what_it_shows(backend, page, folder, monkeypatch, capsys):
    text, names = page.read_text(), {"__name__": "example"}
    if "import cupy" in text and (backend.is_simulated or not backend.is_gpu):
        pytest.skip("needs a real GPU")
    if "```console" in text and backend.is_simulated:
        pytest.skip("is too large for the simulator")
    for library in re.findall(r"^import (cupy|dask)", text, re.MULTILINE):
        pytest.importorskip(library)
    monkeypatch.chdir(folder.path)
    blocks = re.findall(r"```(python|console)\n(.*?)```(?:\n\n```text\n(.*?)```)?", text, re.DOTALL)
    for language, block, shown in blocks:
        if language == "console":
            run_console(block, folder)
        elif file := re.match(r"# (\w+\.py)\n", block):
            folder.write(file[1], block)
        else:
            if "from numba import cuda" in block:
                skip_unless_numba_runs_kernels()
            exec(compile(block, page.name, "exec"), names)
            check_shown(shown, capsys.readouterr().out)
    assert blocks


def test_the_tables_of_speed_are_those_of_the_recorded_run():
    page = (ROOT / "docs/performance.md").read_text()
    emptied, tables = re.subn(r"(?<=-->\n)(\|.*\n)+", "", page)
    sections = json.loads(report.RESULTS.read_text())["sections"]
    assert tables and report.with_tables(emptied, sections) == page
