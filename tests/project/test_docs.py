"""The examples in docstrings, the README and the manual."""

import doctest
import inspect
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


PUBLIC = {
    name: getattr(module, name)
    for module in (gs, gs.special, gs.linalg, gs.random, gs.random.Generator, gs.lib.stride_tricks)
    for name in getattr(module, "__all__", dir(module))
    if not name.startswith("_")
}


def test_docstrings(backend):
    runner, without_example = doctest.DocTestRunner(), set()
    for name, item in PUBLIC.items():
        if getattr(item, "__module__", "").startswith("gridstride"):
            parser, names = doctest.DocTestParser(), {"gs": gs, "np": np}
            if not runner.run(parser.get_doctest(item.__doc__, names, name, None, 0)).attempted:
                without_example.add(name)
            assert inspect.isclass(item) or inspect.signature(item) is not None
    assert runner.failures == 0
    assert without_example & set(dir(np)) == set()


def test_the_reference_names_everything():
    words = set(re.findall(r"\w+", (ROOT / "docs" / "reference.md").read_text()))
    assert not set(PUBLIC) - words


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_pages(backend, page, tmp_path, monkeypatch):
    if "import dask" in page.read_text():
        pytest.importorskip("dask")
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "example"}
    for block in re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL):
        exec(compile(block, page.name, "exec"), names)
    assert "gs" in names
