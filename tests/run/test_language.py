"""Rewritten code means what it did."""

import ast
import functools
import inspect

import pytest

from gridstride._run.names import Kind, Names
from gridstride._run.rewrite import original_of, rewritten


def test_pythons_own_features(folder):
    folder.check("""
        import collections, dataclasses, enum, functools, inspect, pickle, sys, typing

        Pair = collections.namedtuple("Pair", "a b")
        class Colour(enum.Enum):
            RED = 1
        @dataclasses.dataclass
        class State:
            "A docstring."
            data: np.ndarray
            steps: typing.List[int] = dataclasses.field(default_factory=list)
            def grow(self, by):
                self.__hidden = self.data * by
                return self.__hidden
        class Child(State):
            def grow(self, by):
                return super().grow(by) + 1

        def generate(x):
            yield from x[:2]
            yield x
        def look(x, *rest, **more):
            "Another."
            return sorted(locals()), eval("x.max()"), sys._getframe(1).f_code.co_name

        x = large()
        print(Child(x).grow(2).sum(), [each.shape for each in generate(x)], look(x), look.__doc__)
        print(Pair.__module__, pickle.loads(pickle.dumps(Pair(x, Colour.RED))).a.sum())
        print(State.__doc__, inspect.getsource(look), State.__annotations__, f"{x.data.nbytes=}")
        match State(x):
            case State(data=np.ndarray() as found, steps=[]):
                print(found is x, type(x), type(x) is np.ndarray, type(x.sum()), np.asarray(x) is x)
        table = {"x": x}
        table["x"] += 1
        del table["x"]
        print(functools.reduce(np.add, [x, x]).max(), functools.partial(np.save, "x")(x), table)
    """)


def test_deep_recursion_and_long_formulas(folder):
    folder.write("formula.py", "def total(x): return " + " + ".join(["abs(x)"] * 900))
    folder.check("""
        import sys, formula
        sys.setrecursionlimit(200_000)
        steps = [lambda n: n and 1 + steps[0](n - 1)]
        print(steps[0](100_000), formula.total(large()).max())
    """)


@pytest.mark.parametrize(
    ("code", "kind"),
    [
        ("for x in range(3): pass", Kind.PLAIN),
        ("x = 0\nfor i, y in enumerate(z): x += i * len(y)", Kind.PLAIN),
        ("x = 0\nfor i, y in enumerate(z): x += y", Kind.UNKNOWN),
        ("x, y = 0, 1\nwhile 1: x, y = y, x + y", Kind.PLAIN),
        ("x, y = 0, z\nwhile 1: x, y = y, x + y", Kind.UNKNOWN),
        ("x = [0] * n", Kind.OWN),
        ("x = 1\ndef f():\n global x", Kind.UNKNOWN),
        ("x = 1\ndef f(x): pass", Kind.PLAIN),
        ("from math import sqrt as x", Kind.OWN),
        ("from pickle import dump as x", Kind.UNKNOWN),
        ("def x(): pass", Kind.OWN),
        ("@njit\ndef x(): pass", Kind.UNKNOWN),
        ("from other import len\nx = len(y)", Kind.UNKNOWN),
    ],
)
def test_what_is_known_of_a_name(code, kind):
    tree = ast.parse(code)
    assert Names(tree).scopes[tree].kinds["x"] is kind


@pytest.mark.parametrize("module", [ast, inspect, functools])
def test_real_modules_keep_their_names_and_lines(module):
    compile_tree = functools.partial(compile, filename="module", mode="exec")
    source = inspect.getsource(module)
    codes = [rewritten(ast.parse(source), compile_tree(source), compile_tree)]
    for code in codes:
        codes += filter(inspect.iscode, code.co_consts)
        original = original_of(code)
        for field in "co_qualname", "co_freevars", "co_varnames", "co_firstlineno":
            assert getattr(code, field) == getattr(original, field)
        assert set(code.co_names) == set(original.co_names)
    assert len(codes) > 50


def test_warnings_that_a_script_watches_for(folder):
    folder.check("""
        import warnings
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            warnings.filterwarnings("ignore", "something else")
            try:
                np.log(large() * 0)
            except RuntimeWarning as warning:
                print(warning)
        with warnings.catch_warnings(record=True) as seen:
            warnings.filterwarnings("always", category=RuntimeWarning)
            np.nanmean(large() * np.nan, axis=0)
        print([str(each.message) for each in seen])
    """)


def test_unusual_syntax_and_classes(folder):
    folder.check("""
        import functools
        @(functools
          .lru_cache(3))
        def folded(): return (3, 4)[0]
        class Odd(type):
            def __eq__(cls, other): return cls is other
            def __getattr__(cls, name): raise KeyError(name)
        class Made(metaclass=Odd): pass
        print(folded(), (lambda: __debug__)(), type(Made()).__name__)
    """)
