"""Puts gates into the user's code, wherever an array may go to a library or come from one.

    f(x)          CALLEE[f](x)
    a.append(x)   RECEIVER[a].append(x)    for the names that are mostly not a library's methods
    a[key]        OBJECT[a][key]           also as a target, before `@`, and before `.values`
    a[i] = x      TARGET[a][i] = x         where `i` is a number; also before `.name = x`
    return x      return RESULT[x]

A gate is a constant of the code, so it adds no name to the user's module. The compiler takes only
literals, so each is first written as an unlikely number, and then swapped for the real thing.
"""

import ast
import collections
import copyreg
import warnings
from collections.abc import Callable
from types import CodeType
from typing import Any

from .. import _core
from .names import Kind, Names, Scope

_LITERALS = {name: complex(7.0710678e-301, i) for i, name in enumerate(_core.GATES, 1)}
_GATES = {_LITERALS[name]: gate for name, gate in _core.GATES.items()}
_BUILTIN_METHODS = {*dir(list), *dir(dict), *dir(set), *dir(str), *dir(collections.deque)}
_DATA_ATTRIBUTES = {"data", "values"}  # by which pandas, xarray and astropy give their ndarrays
# These fields are never run, or must keep their form.
_LEFT_ALONE = {"annotation", "returns", "pattern", "type_params"}


def _gate_named(name: str) -> object:
    return _core.GATES[name]


def _pickle_gate(gate: object) -> tuple[Any, ...]:
    """joblib and Dask send the code of a function to other processes."""
    return _gate_named, tuple(name for name, each in _core.GATES.items() if each is gate)


copyreg.pickle(type(_core.GATES["CALLEE"]), _pickle_gate)


def _through(gate: str, node: ast.expr) -> ast.expr:
    constant = ast.copy_location(ast.Constant(_LITERALS[gate]), node)
    return ast.copy_location(ast.Subscript(constant, node, ast.Load()), node)


class _Rewriter:
    """Has a method for each class of node that may need a gate, which sees its children done."""

    def __init__(self, module: ast.AST) -> None:
        self.names = Names(module)
        self.scope: Scope = self.names.scopes[module]
        self.result_gate = "RESULT"
        self.called: set[ast.expr] = set()

    def visit(self, node: ast.AST) -> None:
        outer = self.scope, self.result_gate
        if isinstance(node, ast.Call):
            self.called.add(node.func)
        elif node in self.names.scopes:
            self.scope = self.names.scopes[node]
            # NumPy's compiled code calls these, and takes nothing but an ndarray from them.
            is_for_numpy = getattr(node, "name", "").startswith("__array")
            self.result_gate = "REAL" if is_for_numpy else "RESULT"
        for field in node._fields:
            children = None if field in _LEFT_ALONE else getattr(node, field, None)
            for child in children if isinstance(children, list) else [children]:
                if isinstance(child, ast.AST):
                    self.visit(child)
        if (method := _METHODS.get(type(node))) is not None:
            method(self, node)
        self.scope, self.result_gate = outer

    def _gated(self, gate: str, node: ast.expr) -> ast.expr:
        return node if self.scope.kind_of(node) else _through(gate, node)

    def call(self, node: ast.Call) -> None:
        callee = node.func
        if not isinstance(callee, ast.Attribute):
            node.func = self._gated("CALLEE", callee)
        elif self._is_own_method(callee):
            callee.value = self._gated("RECEIVER", callee.value)
        elif not self._is_of_standard_module(callee):
            node.func = _through("CALLEE", callee)
            _start_at_method(node, callee)

    def _is_own_method(self, callee: ast.Attribute) -> bool:
        """Leaving these as they are saves Python making a bound method."""
        is_super = isinstance(callee.value, ast.Call) and _name_of(callee.value.func) == "super"
        is_known = callee.attr in _BUILTIN_METHODS or callee.attr in self.names.methods
        return is_known and not is_super

    def _is_of_standard_module(self, callee: ast.Attribute) -> bool:
        return _name_of(callee.value) in self.names.modules and bool(
            self.scope.kind_of(callee.value)
        )

    def subscript(self, node: ast.Subscript) -> None:
        is_element = self.scope.kind_of(node.slice) is Kind.PLAIN and not _is_text(node.slice)
        if isinstance(node.ctx, ast.Del) or (is_element and isinstance(node.ctx, ast.Load)):
            return
        node.value = self._gated("TARGET" if is_element else "OBJECT", node.value)

    def attribute(self, node: ast.Attribute) -> None:
        if isinstance(node.ctx, ast.Store):
            node.value = self._gated("TARGET", node.value)
        elif node.attr in _DATA_ATTRIBUTES and node not in self.called:
            node.value = self._gated("OBJECT", node.value)

    def operation(self, node: ast.BinOp) -> None:
        """Other operators are too common for a gate. They reach a proxy by its own protocols."""
        if isinstance(node.op, ast.MatMult):
            node.left = self._gated("OBJECT", node.left)

    def _result(self, node: ast.expr) -> ast.expr:
        return node if self.scope.kind_of(node) is Kind.PLAIN else _through(self.result_gate, node)

    def give(self, node: ast.Return | ast.Yield) -> None:
        node.value = node.value and self._result(node.value)

    def function(self, node: ast.Lambda) -> None:
        node.body = self._result(node.body)

    def definition(self, node: ast.FunctionDef | ast.ClassDef) -> None:
        node.decorator_list = [_through("CALLEE", each) for each in node.decorator_list]


_METHODS: dict[type, Callable[[_Rewriter, Any], None]] = {
    ast.Call: _Rewriter.call,
    ast.Subscript: _Rewriter.subscript,
    ast.Attribute: _Rewriter.attribute,
    ast.BinOp: _Rewriter.operation,
    ast.Return: _Rewriter.give,
    ast.Yield: _Rewriter.give,
    ast.Lambda: _Rewriter.function,
    ast.FunctionDef: _Rewriter.definition,
    ast.ClassDef: _Rewriter.definition,
}


def _name_of(node: ast.expr) -> str | None:
    return node.id if isinstance(node, ast.Name) else None


def _is_text(key: ast.expr) -> bool:
    """Whether a key is a name, `...`, `None` or `()`, or has one. Files give arrays for those."""
    if isinstance(key, ast.Tuple):
        return not key.elts or any(map(_is_text, key.elts))
    return isinstance(key, ast.Constant) and not isinstance(key.value, int)


def _start_at_method(call: ast.Call, method: ast.Attribute) -> None:
    """In a chain of calls over several lines, Python blames the line of the method's name."""
    if method.lineno != method.end_lineno and method.end_lineno and method.end_col_offset:
        call.lineno = method.end_lineno
        call.col_offset = max(0, method.end_col_offset - len(method.attr))


def _inner_codes(code: CodeType) -> list[CodeType]:
    return [each for each in code.co_consts if isinstance(each, CodeType)]


def _finished(code: CodeType, original: CodeType) -> CodeType:
    """Put the gates in place, and add the original as the last constant."""
    originals = collections.defaultdict(list)
    for inner in _inner_codes(original):
        originals[inner.co_qualname].append(inner)

    def finish(constant: object) -> object:
        if not isinstance(constant, CodeType):
            return _GATES.get(constant, constant) if isinstance(constant, complex) else constant
        alike = originals[constant.co_qualname]
        return _finished(constant, alike.pop(0) if len(alike) > 1 else alike[0])

    return code.replace(co_consts=(*map(finish, code.co_consts), (original,)))


def original_of(code: CodeType) -> CodeType | None:
    """Return the code as it was written, or None if it has not been rewritten."""
    match code.co_consts[-1:]:
        case [(CodeType() as original,)]:
            return original
    return None


def rewritten(tree: Any, original: CodeType, compile_tree: Callable[[Any], CodeType]) -> CodeType:
    """Compile a syntax tree with gates, which changes it. `original` is its code without them."""
    try:
        _Rewriter(tree).visit(tree)
        with warnings.catch_warnings(action="ignore"):  # about indexing a number, among others
            return _finished(compile_tree(tree), original)
    except RecursionError:  # as in a generated formula of hundreds of terms, which takes proxies
        return original
