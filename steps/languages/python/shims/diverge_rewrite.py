"""Rewrites a module so that each point reports its values, leaving what it computes alone."""
from __future__ import annotations

import ast
from typing import Any

from diverge_points import Point, bound_name, find, names

NEEDS_ITS_FRAME = {"super", "locals", "vars", "globals", "eval", "exec", "dir"}


def hook(name: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(ast.Name(name, ast.Load()), list(arguments), [])


def is_read(node: ast.AST) -> bool:
    return isinstance(node, ast.expr) and not isinstance(getattr(node, "ctx", None), ast.Store)


def then(reports: list[ast.expr], value: ast.expr) -> ast.expr:
    """An expression that makes the reports first."""
    if not reports:
        return value
    return ast.Subscript(ast.Tuple([*reports, value], ast.Load()), ast.Constant(-1), ast.Load())


class Rewriter(ast.NodeTransformer):
    """A variable that is read reports in place; one that is bound, just after the binding."""

    def __init__(self, prefixes: dict[ast.AST, list[str]]) -> None:
        self.prefixes = prefixes

    def noted(self, node: ast.AST, value: ast.expr) -> ast.expr:
        for prefix in self.prefixes.get(node, []):
            value = ast.copy_location(hook("_diverge_note", ast.Constant(prefix), value), node)
        return value

    def bindings(self, *trees: ast.AST | None) -> list[ast.expr]:
        nodes = [n for tree in trees if tree for n in ast.walk(tree)]
        return [self.binding(n) for n in nodes if n in self.prefixes and not is_read(n)]

    def binding(self, node: ast.AST) -> ast.expr:
        read = ast.parse(bound_name(node) or ast.unparse(node), mode="eval").body
        for part in ast.walk(read):
            ast.copy_location(part, node)
        return self.noted(node, read)

    def visit(self, node: Any) -> Any:
        kind = type(node).__name__
        after = self.statements_after(node)
        before = self.bindings(*self.heads(node))
        self.generic_visit(node)
        if kind == "Lambda":
            node.body = then(before, node.body)
        elif kind == "comprehension" and before:
            node.ifs.insert(0, then(before, ast.Constant(True)))
        elif kind == "match_case" and before:
            node.guard = then(before, node.guard or ast.Constant(True))
        elif kind == "NamedExpr":
            return self.noted(node.target, node)
        elif before:
            node.body[:0] = map(ast.Expr, before)
        if kind == "ExceptHandler" and node in self.prefixes:
            node.body.insert(0, ast.Expr(self.binding(node)))
        if after:
            return [node, *map(ast.Expr, after)]
        return self.report(node) if node in self.prefixes else node

    def statements_after(self, node: ast.AST) -> list[ast.expr]:
        if isinstance(node, ast.Assign):
            return self.bindings(*node.targets)
        if isinstance(node, (ast.AugAssign, ast.AnnAssign)) and node.value:
            return self.bindings(node.target)
        return []

    def heads(self, node: Any) -> list[Any]:
        """The parts that bind variables for the node's body."""
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)):
            return [part for part in ast.iter_child_nodes(node.args) if isinstance(part, ast.arg)]
        if isinstance(node, (ast.For, ast.AsyncFor, ast.comprehension)):
            return [node.target]
        if isinstance(node, (ast.With, ast.AsyncWith)):
            return [item.optional_vars for item in node.items]
        return [node.pattern] if type(node).__name__ == "match_case" else []

    def report(self, node: Any) -> Any:
        if isinstance(node, (ast.If, ast.While)):
            truth = ast.UnaryOp(ast.Not(), ast.UnaryOp(ast.Not(), node.test))
            node.test = self.noted(node, truth)
        elif isinstance(node, ast.Return):
            node.value = self.noted(node, node.value or ast.Constant(None))
        elif isinstance(node, ast.Try):
            node.body = [self.watched(node)]
        elif type(node).__name__ == "Match":
            node.subject = self.noted(node, node.subject)
        elif isinstance(node, ast.GeneratorExp):  # lazy, so each item is a value
            node.elt = self.noted(node, node.elt)
        elif isinstance(node, ast.Call) and names(node)[0] not in NEEDS_ITS_FRAME:
            return self.reporting_call(node)
        elif is_read(node):
            return self.noted(node, node)
        return node

    def reporting_call(self, node: ast.Call) -> ast.expr:
        first, *self.prefixes[node] = self.prefixes[node]
        call = hook("_diverge_call", ast.Constant(first), ast.Constant(names(node)[0]), node.func,
                    *node.args)
        call.keywords = node.keywords
        return self.noted(node, ast.copy_location(call, node))

    def watched(self, node: ast.Try) -> ast.stmt:
        """The body of a `try`, reporting the exception that left it, or None."""
        outer: Any = ast.parse("try: _diverge_left = None\n"
                               "except BaseException as _diverge_error:\n"
                               "    _diverge_left = _diverge_error; raise\n"
                               "finally: pass").body[0]
        for part in ast.walk(outer):
            ast.copy_location(part, node)
        outer.body += node.body
        outer.finalbody = [ast.Expr(self.noted(node, ast.Name("_diverge_left", ast.Load())))]
        return ast.copy_location(ast.Try(outer.body, outer.handlers, [], outer.finalbody), node)


def rewrite(tree: ast.Module, points: list[Point]) -> ast.Module:
    prefixes: dict[ast.AST, list[str]] = {}
    for point in points:
        prefixes.setdefault(find(tree, point), []).append(f"v {point.number} ")
    Rewriter(prefixes).visit(tree)
    return ast.fix_missing_locations(tree)
