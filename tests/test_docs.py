"""The examples in docstrings, the README and the manual."""

import doctest
import inspect
import re
from pathlib import Path

import numpy as np
import pytest

import gridstride as gs

ROOT = Path(__file__).parents[1]
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if "```python" in page.read_text()
]


def test_docstrings(backend):
    runner = doctest.DocTestRunner()
    for name in dir(gs):
        item = getattr(gs, name)
        if not name.startswith("_") and getattr(item, "__module__", "").startswith("gridstride"):
            runner.run(
                doctest.DocTestParser().get_doctest(
                    item.__doc__, {"gs": gs, "np": np}, name, None, 0
                )
            )
            assert not inspect.isroutine(item) or inspect.signature(item) is not None
    assert runner.failures == 0
    assert runner.tries > 55


def test_the_reference_names_everything():
    words = set(re.findall(r"\w+", (ROOT / "docs" / "reference.md").read_text()))
    assert {name for name in dir(gs) if not name.startswith("_")} <= words


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_pages(backend, page, tmp_path, monkeypatch):
    if "import dask" in page.read_text():
        pytest.importorskip("dask")
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "example"}
    for block in re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL):
        exec(compile(block, page.name, "exec"), names)
    assert "gs" in names
