"""The examples in docstrings, the README and the manual."""

import doctest
import inspect
import pickle
import pydoc
import re
from pathlib import Path

import numpy as np
import pytest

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
    if not name.startswith("_")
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


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_pages(backend, page, tmp_path, monkeypatch):
    if "import dask" in page.read_text():
        pytest.importorskip("dask")
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "example"}
    for block in re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL):
        exec(compile(block, page.name, "exec"), names)
    assert "gs" in names
