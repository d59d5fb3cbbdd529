"""`python -m gridstride run` behaves as `python` does."""

import signal

import pytest
from support.scripts import PREAMBLE, RUN, Folder

SURROUNDINGS = """\
"A docstring."
import os, sys, __main__
print(sys.argv, sys.path[0], __name__, __file__, __package__, __doc__, __spec__ and __spec__.name)
print(sorted(globals()), vars(__main__) is globals(), os.environ.get("PYTHONPATH"))
"""


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path, None)


@pytest.mark.parametrize("target", [["app/tool.py"], ["-m", "app.tool"], ["-m", "app"], ["app"]])
def test_the_surroundings_of_a_program(folder, target):
    folder.write("app/tool.py", SURROUNDINGS)
    folder.write("app/__main__.py", SURROUNDINGS)
    assert folder.compare(*target, "--report", "-m", "two words").returncode == 0


@pytest.mark.parametrize(
    ("code", "status"),
    [
        ("import sys; sys.exit(7)", 7),
        ("raise SystemExit('no data')", 1),
        ("def f(x):\n    return x + np.ones(3)\nf(large())", 1),
        ("(large()\n  .T\n  .reshape(7, 7))", 1),
        ("np.zeros((1000, 1000), 'wrong')", 1),
        ("large()[np.array([300])]", 1),
        ("None(large())", 1),
        ("def f(:", 1),
        ("print(1 is 1, '\\d')", 0),
        ("import warnings; warnings.warn('here'); np.ones(3) / 0", 0),
        ("import sys; sys.excepthook = lambda *e: print(e[2].tb_lineno); 1 / 0", 1),
        ("raise KeyboardInterrupt", -signal.SIGINT),
        ("import atexit; x = large(); atexit.register(lambda: print((x + 1).sum()))", 0),
    ],
)
def test_errors_and_exits(folder, code, status):
    folder.write("script.py", PREAMBLE + code)
    assert folder.compare("script.py").returncode == status


def test_what_cannot_be_run(folder):
    assert folder.compare("absent.py").returncode == 2
    assert folder.compare("-m", "absent").returncode == 1
    for words in [], ["--fast", "script.py"], ["--include"]:
        done = folder.python(*RUN, *words)
        assert (done.returncode, done.stderr[:6]) == (2, "usage:")


def test_own_modules_are_sped_up_and_installed_ones_on_request(folder):
    module = "from numpy import *\ndef make(): return 'Proxy' in object.__repr__(ones(5000))"
    for name in "own", "site-packages/theirs", "site-packages/wanted/part":
        folder.write(f"{name}.py", module)
    code = """
        import sys; sys.path.append("site-packages")
        import own, theirs, wanted.part
        print(own.make(), theirs.make(), wanted.part.make())
    """
    done = folder.run(code, "--include", "wanted", PYTHONDONTWRITEBYTECODE="")
    assert done.stdout == "True False True\n"
    assert folder.python("script.py").stdout == "False False False\n"
    assert folder.run(code, GRIDSTRIDE_FUSE="off").stdout == "False False False\n"


def test_numpy_is_not_changed(folder):
    folder.check("""
        import sys
        print(np is sys.modules["numpy"], np.zeros, np.ones.__module__, np.ndarray, type(large()))
    """)


def test_a_short_script_imports_little(folder):
    code = """
        import sys
        x = np.linspace(0, 1, 1000)
        assert not has_proxy(np.sin(x[1:]) @ np.ones((999, 3)))
        grid = np.asarray(large()).T.reshape(-1, 20)
        grid[grid > 3] = grid[0, [1, 2]].mean()
        assert has_proxy(grid) and isinstance(grid, np.ndarray) and np.sqrt(grid).max() < 5
        assert "gridstride._wiring" not in sys.modules
        from gridstride.fft import rfft
        assert rfft(x).shape == (501,)
    """
    assert folder.run(code, GRIDSTRIDE_MIN_SIZE="").stderr == ""


def test_the_report(folder):
    done = folder.run("x = large() * 2\nnp.random.shuffle(x)\nprint('done')", "--report")
    lines = {line.split()[0]: line for line in done.stderr.splitlines()}
    assert done.stdout == "done\n" and "x = large() * 2" in lines["script.py:3"]
    assert "a real ndarray is needed" in lines["script.py:4"]


def test_checking(folder):
    folder.check("print(np.sqrt(large()).max(), np.ones(5000).sum())", GRIDSTRIDE_FUSE="check")


def test_a_debugger(folder):
    folder.write("script.py", PREAMBLE + "x = large()\nbreakpoint()\ny = np.max(x)\nprint(y)")
    commands = "p x[0, :3]\nx[0, 0] = 99\ntbreak 6\ncontinue\np y\ncontinue\n"
    assert "np.float64(99.0)" in folder.compare("script.py", stdin=commands).stdout


def test_pytest(folder):
    tests = """
import pytest
@pytest.fixture
def x(): return large()
def test_sped_up(x): assert has_proxy(large()) and x.sum() == large().sum()
def test_failing(): assert large().max() == 3
"""
    folder.write("test_it.py", PREAMBLE + tests)
    done = folder.python(*RUN, "-m", "pytest", "-q", PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
    assert "1 failed, 1 passed" in done.stdout and "assert np.float64(17.0) == 3" in done.stdout


@pytest.mark.parametrize("ending", ["", "raise SystemExit", "1 / 0"])
def test_files_that_are_left_open_are_flushed(folder, ending):
    code = """
import gridstride as gs
class Log:
    def write(self, text): file.write(text)
    def __del__(self): print("closed")
file, log, x = open("log.txt", "w"), Log(), large()
log.write(f"{x.sum()} {gs.fuse(lambda x, log: x.max())(np.ones(5000), log)}")
"""
    folder.write("script.py", PREAMBLE + code + ending)
    for launcher in (), RUN:
        assert folder.python(*launcher, "script.py").stdout == "closed\n"
        assert (folder.path / "log.txt").read_text() == "1079979.0 1.0"


def test_the_late_import_of_the_package(folder):
    folder.write("random.py", "raise SystemExit('this is not the standard module')")
    code = """
        import timeit
        a, b = np.ones(2_000_000), np.ones(2_000_000)
        timeit.timeit("a[:] = b", globals=globals(), number=2)
        print((a + b).sum())
    """
    folder.check(code, GRIDSTRIDE_MIN_SIZE="")
