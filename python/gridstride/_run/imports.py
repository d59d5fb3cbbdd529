"""Rewrites the user's modules as they are imported. Rewritten code is never saved."""

import ast
import functools
import importlib.machinery
import sys
import warnings
from collections.abc import Sequence
from types import CodeType, ModuleType
from typing import Any

from .owners import is_users
from .rewrite import rewritten

_LIBRARY_PATH = sys.path[0 if sys.flags.safe_path else 1 :]  # which is without the user's folder


def import_package() -> ModuleType:
    """Import the rest of gridstride. A file of the user's that is named `random.py` or the like
    must not stand in for the module that gridstride needs."""
    users = sys.path
    sys.path = _LIBRARY_PATH + users
    try:
        return importlib.import_module("gridstride")
    finally:
        sys.path = users


def compile_script(tree: ast.Module, path: str, original: CodeType | None = None) -> CodeType:
    compile_tree = functools.partial(compile, filename=path, mode="exec", dont_inherit=True)
    return rewritten(tree, original or compile_tree(tree), compile_tree)


def parse_again(source: bytes, path: str) -> ast.Module:
    """Parse a file that has been compiled, and so has given its warnings."""
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(source, path)


class Loader(importlib.machinery.SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        original = super().get_code(fullname)
        return compile_script(parse_again(self.get_data(self.path), self.path), self.path, original)


class Finder:
    """Goes just before Python's own finder of files, and does its work."""

    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        spec = importlib.machinery.PathFinder.find_spec(name, path, target)
        is_source = spec and type(spec.loader) is importlib.machinery.SourceFileLoader
        if spec and spec.origin and is_source and is_users(name, spec.origin):
            spec.loader = Loader(name, spec.origin)
        return spec


def start_rewriting() -> None:
    sys.meta_path.insert(sys.meta_path.index(importlib.machinery.PathFinder), Finder)


def stop_rewriting() -> None:
    sys.meta_path.remove(Finder)


def rewrite_for_pytest() -> None:
    """pytest compiles test modules itself, so as to rewrite their assertions. Do both."""
    from _pytest.assertion import rewrite

    theirs = rewrite.AssertionRewritingHook.exec_module

    def exec_module(hook: Any, module: Any) -> None:
        path = module.__spec__.origin
        if not is_users(module.__name__, path):
            theirs(hook, module)
            return
        source = hook.get_data(path)
        tree = ast.parse(source, path)
        rewrite.rewrite_asserts(tree, source, path, hook.config)
        exec(compile_script(tree, path), vars(module))

    rewrite.AssertionRewritingHook.exec_module = exec_module  # type: ignore[method-assign,assignment]
