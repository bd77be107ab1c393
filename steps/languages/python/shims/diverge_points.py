"""Finds the variables and expressions that points name."""
from __future__ import annotations

import ast
import os
from collections.abc import Iterator
from typing import NamedTuple

KEYWORDS = {"If": ["if"], "IfExp": ["if"], "While": ["while"], "Try": ["try"], "Return": ["return"],
            "Match": ["match", "case"], "ListComp": ["comprehension"],
            "SetComp": ["comprehension"], "DictComp": ["comprehension"],
            "GeneratorExp": ["comprehension"]}


class Refusal(Exception):
    """Why this version cannot be traced, for the user to read."""


class Point(NamedTuple):
    number: int
    path: str
    line: int
    name: str
    occurrence: int


def bound_name(node: ast.AST) -> str | None:
    """The variable that a node reads or binds."""
    if isinstance(node, ast.Name):
        return node.id
    if isinstance(node, ast.arg):
        return node.arg
    is_capture = type(node).__name__ in ("MatchAs", "MatchStar", "ExceptHandler")
    return getattr(node, "name", None) if is_capture else None


def names(node: ast.AST) -> list[str]:
    """The names that a node answers to; the first is the one we list."""
    if isinstance(node, ast.Call):
        if isinstance(node.func, ast.Attribute):
            return [node.func.attr, ast.unparse(node.func), "call"]
        return [node.func.id, "call"] if isinstance(node.func, ast.Name) else ["call"]
    if isinstance(node, ast.Attribute):
        return [ast.unparse(node)]
    name = bound_name(node)
    return [name] if name else KEYWORDS.get(type(node).__name__, [])


def candidates(node: ast.AST) -> Iterator[ast.AST]:
    if names(node):
        yield node
    for field, value in ast.iter_fields(node):
        if field in ("annotation", "returns", "cls") or isinstance(node, ast.Delete):
            continue
        for child in value if isinstance(value, list) else [value]:
            if isinstance(child, ast.AST) and type(child).__name__ != "MatchValue":
                is_callee = field == "func" and isinstance(child, (ast.Name, ast.Attribute))
                yield from (c for c in candidates(child) if not (is_callee and c is child))


def find(tree: ast.AST, point: Point) -> ast.AST:
    on_line = sorted((n for n in candidates(tree) if getattr(n, "lineno") == point.line),
                     key=lambda node: int(getattr(node, "col_offset")))
    found = [node for node in on_line if point.name in names(node)]
    if len(found) < point.occurrence:
        nth = f":{point.occurrence}" if point.occurrence > 1 else ""
        listed = ", ".join(names(node)[0] for node in on_line) or "nothing"
        raise Refusal(f"{os.path.basename(point.path)}:{point.line}: no point {point.name}{nth}; "
                      f"on that line: {listed}")
    return found[point.occurrence - 1]
