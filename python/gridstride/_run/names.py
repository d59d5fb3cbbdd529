"""Finds the names in a module that can never stand for a library's object, and so need no gate.

This is only for speed. Code that rebinds a name unseen, as through `globals()`, hands a library a
proxy, as a fused function does.
"""

import ast
import builtins
import enum
import sys
from collections.abc import Iterator

from .owners import is_crossed_in_standard_library

_GIVE_PLAIN = {"bool", "chr", "float", "int", "isinstance", "len", "ord", "repr", "str"}
_GIVE_OWN = {
    "Counter", "bytearray", "defaultdict", "deque", "dict", "list", "range", "set", "sorted",
    "tuple",
}  # fmt: skip
_OWN_BUILTINS = vars(builtins).keys() - {"type", "_"}
_DISPLAYS = (ast.List, ast.Dict, ast.Set, ast.ListComp, ast.DictComp, ast.SetComp, ast.Lambda)
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)


class Kind(enum.IntEnum):
    """What is known of a value. Each kind tells more than the one before."""

    UNKNOWN = 0
    OWN = 1  # a function, a class or a container, of the user's or of Python's
    PLAIN = 2  # a number or a string, or a tuple of those


class Scope:
    """The names of a module or a function. Those of its classes and comprehensions count too."""

    def __init__(self, outer: "Scope | None") -> None:
        self.outer = outer
        self.sources: dict[str, list[ast.expr | Kind]] = {}  # all that is assigned to each name
        self.kinds: dict[str, Kind] = {}

    def bind(self, name: str, source: ast.expr | Kind) -> None:
        self.sources.setdefault(name, []).append(source)

    def settle(self) -> None:
        """Find the most that can be said of each name. The outer scope must be settled."""
        self.kinds = dict.fromkeys(self.sources, Kind.PLAIN)
        has_changed = True
        while has_changed:
            before = dict(self.kinds)
            for name, sources in self.sources.items():
                if self.kinds[name]:
                    self.kinds[name] = min(
                        x if isinstance(x, Kind) else self.kind_of(x) for x in sources
                    )
            has_changed = self.kinds != before

    def _kind_of_name(self, name: str) -> Kind:
        if name in self.kinds:
            return self.kinds[name]
        if self.outer:
            return self.outer._kind_of_name(name)
        return Kind.OWN if name in _OWN_BUILTINS else Kind.UNKNOWN

    def _if_all_plain(self, *nodes: ast.expr, otherwise: Kind = Kind.UNKNOWN) -> Kind:
        return Kind.PLAIN if all(self.kind_of(x) is Kind.PLAIN for x in nodes) else otherwise

    def kind_of(self, node: ast.expr) -> Kind:
        match node:
            case ast.Name(name):
                return self._kind_of_name(name)
            case ast.Constant() | ast.JoinedStr() | ast.UnaryOp(ast.Not()):
                return Kind.PLAIN
            case ast.Call(ast.Name(name)) if self._kind_of_name(name):
                if name in _GIVE_PLAIN:
                    return Kind.PLAIN
                return Kind.OWN if name in _GIVE_OWN else Kind.UNKNOWN
            case ast.BinOp(ast.List(), ast.Mult()):
                return Kind.OWN
            case ast.BinOp(left, _, right):
                return self._if_all_plain(right, left)
            case ast.UnaryOp(_, operand):
                return self._if_all_plain(operand)
            case ast.Compare(left, _, others):
                return self._if_all_plain(left, *others)
            case ast.BoolOp(_, values):
                return min(map(self.kind_of, values))
            case ast.IfExp(_, body, orelse):
                return min(self.kind_of(body), self.kind_of(orelse))
            case ast.Tuple(items):
                return self._if_all_plain(*items, otherwise=Kind.OWN)
        return Kind.OWN if isinstance(node, _DISPLAYS) else Kind.UNKNOWN


def _kind_of_import(module: str) -> Kind:
    is_standard = module.partition(".")[0] in sys.stdlib_module_names
    return Kind.OWN if is_standard and not is_crossed_in_standard_library(module) else Kind.UNKNOWN


def _loop_sources(target: ast.expr, items: ast.expr) -> Iterator[tuple[ast.expr, Kind]]:
    match target, items:
        case _, ast.Call(ast.Name("range")):
            yield target, Kind.PLAIN
        case ast.Tuple([counter, *_]), ast.Call(ast.Name("enumerate")):
            yield counter, Kind.PLAIN


def _assigned_sources(target: ast.expr, value: ast.expr) -> Iterator[tuple[ast.expr, ast.expr]]:
    yield target, value
    if isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple):
        items = [*target.elts, *value.elts]
        if len(target.elts) == len(value.elts) and ast.Starred not in map(type, items):
            yield from zip(target.elts, value.elts, strict=True)


class Names:
    """The scopes of a module, and what else the rewriting needs to know of it."""

    def __init__(self, module: ast.AST) -> None:
        self.scopes: dict[ast.AST, Scope] = {module: Scope(None)}  # by their nodes, outer first
        self.methods: set[str] = set()  # those that its classes define
        self.modules: set[str] = set()  # the names that `import` binds
        self._known: dict[ast.expr, ast.expr | Kind] = {}  # what a target is about to be given
        self._selves: set[ast.arg] = set()
        self._visit_children(module, self.scopes[module])
        for scope in self.scopes.values():
            scope.settle()

    def _visit_children(self, node: ast.AST, scope: Scope) -> None:
        for child in ast.iter_child_nodes(node):
            self._note(child, scope)
            if isinstance(child, _FUNCTIONS):
                self.scopes[child] = Scope(scope)
            self._visit_children(child, self.scopes.get(child, scope))

    def _note(self, node: ast.AST, scope: Scope) -> None:
        match node:
            case ast.Name(name, context):
                if isinstance(context, ast.Store):
                    scope.bind(name, self._known.get(node, Kind.UNKNOWN))
            case ast.Assign(targets, value):
                for target in targets:
                    self._known.update(_assigned_sources(target, value))
            case ast.AnnAssign(target, _, ast.expr() as value) | ast.NamedExpr(target, value):
                self._known[target] = value
            case ast.AugAssign(target, operator, value):
                self._known[target] = ast.BinOp(target, operator, value)
            case ast.For(target, items) | ast.comprehension(target, items):
                self._known.update(_loop_sources(target, items))
            case ast.arg(name):
                scope.bind(name, Kind.OWN if node in self._selves else Kind.UNKNOWN)
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name):
                scope.bind(name, Kind.UNKNOWN if node.decorator_list else Kind.OWN)
            case ast.ClassDef(name):
                is_own = not (node.bases or node.keywords or node.decorator_list)
                scope.bind(name, Kind.OWN if is_own else Kind.UNKNOWN)
                self._note_methods(node, is_own)
            case ast.Import(aliases):
                for alias in aliases:
                    name = alias.asname or alias.name.partition(".")[0]
                    scope.bind(name, _kind_of_import(alias.name))
                    self.modules.add(name)
            case ast.ImportFrom(module, aliases, level):
                kind = Kind.UNKNOWN if level else _kind_of_import(module or "")
                for alias in aliases:
                    scope.bind(alias.asname or alias.name, kind)
            case ast.Global(names) | ast.Nonlocal(names):
                self._share(names, scope)
            case ast.ExceptHandler(name=str(name)) | ast.MatchAs(name=str(name)):
                scope.bind(name, Kind.UNKNOWN)

    def _note_methods(self, node: ast.ClassDef, is_own: bool) -> None:
        for method in node.body:
            if isinstance(method, ast.FunctionDef) and not method.decorator_list:
                self.methods.add(method.name)
                self._selves.update(method.args.args[:1] if is_own else ())

    def _share(self, names: list[str], scope: Scope | None) -> None:
        while scope:
            for name in names:
                scope.bind(name, Kind.UNKNOWN)
            scope = scope.outer
