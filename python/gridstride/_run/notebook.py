"""%load_ext gridstride, which runs all later cells of IPython or Jupyter as one script."""

import ast
import copy
from typing import Any

from .._runtime.settings import fuse_mode
from . import script
from .manners import finish_work
from .rewrite import rewritten

_FINISH = '__import__("gridstride")._run.notebook.finished'


def finished(value: Any = None) -> Any:
    finish_work(True)
    return value


class _Finisher(ast.NodeTransformer):
    """Ends a cell by finishing its work, so that its errors and its time are its own."""

    def visit(self, node: ast.AST) -> ast.AST:
        if isinstance(node, ast.Module) and node.body:
            last = node.body[-1]
            call = ast.Call(ast.parse(_FINISH, mode="eval").body, [], [])
            for part in ast.walk(call):
                ast.copy_location(part, last)
            if isinstance(last, ast.Expr):  # whose value is shown
                call.args, last.value = [last.value], call
            else:
                node.body.append(ast.copy_location(ast.Expr(call), last))
        return node


def _compiler_with_gates(kind: type) -> type:
    """IPython's own transformers come before its compiler, and so cannot add constants."""

    class Compiler(kind):  # type: ignore[misc]
        def __call__(self, source: Any, *args: Any, **kwargs: Any) -> Any:
            compile_source = super().__call__
            code = compile_source(source, *args, **kwargs)
            if not isinstance(source, ast.AST):
                return code
            try:
                tree = copy.deepcopy(source)  # since %timeit compiles the same tree again
            except RecursionError:
                return code
            return rewritten(tree, code, lambda tree: compile_source(tree, *args, **kwargs))

    return Compiler


def load_ipython_extension(shell: Any) -> None:
    """Speed up all later cells. `%load_ext gridstride` calls this."""
    if fuse_mode() == "off":
        return
    script.start()
    finisher, compiler = _Finisher(), shell.compile
    shell.ast_transformers.append(finisher)
    script.at_stop.callback(shell.ast_transformers.remove, finisher)
    script.at_stop.callback(setattr, compiler, "__class__", type(compiler))
    compiler.__class__ = _compiler_with_gates(type(compiler))


def unload_ipython_extension(shell: Any) -> None:
    """Leave later cells to NumPy again. `%unload_ext gridstride` calls this."""
    script.stop()
