"""Finds the source text of a lambda, to serve as the id of its test."""

import ast
import collections
import functools
from pathlib import Path


@functools.cache
def _lambdas_by_line(filename):
    found = collections.defaultdict(list)
    for node in ast.walk(ast.parse(Path(filename).read_text())):
        if isinstance(node, ast.Lambda):
            found[node.lineno].append(node)
    return found


def _contains(node, code):
    """Tells whether every instruction of the code was compiled from within the node."""
    start, end = (node.lineno, node.col_offset), (node.end_lineno, node.end_col_offset)
    return all(
        start <= (line, column) and (end_line, end_column) <= end
        for line, end_line, column, end_column in code.co_positions()
        if end_column  # Instructions that the compiler adds have no columns.
    )


def lambda_source(function):
    """Returns the body of a lambda as one line of text."""
    code = function.__code__
    on_its_line = _lambdas_by_line(code.co_filename)[code.co_firstlineno]
    enclosing = [node for node in on_its_line if _contains(node, code)]
    innermost = max(enclosing, key=lambda node: node.col_offset)
    return ast.unparse(innermost.body)
