"""Outlines a module: its definitions, and the statements whose running is reported."""
from __future__ import annotations

import ast
import hashlib
from collections.abc import Iterator
from typing import Any

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
NO_EFFECT = ("annotation", "returns", "type_comment", "type_params", "kind")


def is_block(value: object) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], ast.stmt)


def is_remark(node: ast.AST) -> bool:
    """A docstring, or something else that does nothing where it stands."""
    return (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
            or isinstance(node, (ast.Global, ast.Nonlocal)))


def inner_blocks(node: Any) -> Iterator[tuple[str, list[ast.stmt]]]:
    """Each block of a statement, with what leads into it."""
    for field, value in ast.iter_fields(node):
        if is_block(value):
            yield field, value
        elif field in ("handlers", "cases"):
            yield from ((shape(part, set()), part.body) for part in value)


def shape(node: Any, words: set[str]) -> str:
    """The node as text, without its blocks. Adds the names that it uses to `words`."""
    if isinstance(node, list):
        return "" if is_block(node) else f"[{','.join([shape(item, words) for item in node])}]"
    if not isinstance(node, ast.AST):
        return repr(node)
    if isinstance(node, ast.Name):
        words.add(node.id)
    elif isinstance(node, ast.Attribute):
        words.update((node.attr, f".{node.attr}",
                      f"{getattr(node.value, 'id', '')}.{node.attr}"))
        if not isinstance(node.ctx, ast.Load):
            words.add(f"={node.attr}")
    elif isinstance(node, ast.alias):
        words.update(node.name.split("."))
    parts = [shape(value, words) for field, value in ast.iter_fields(node)
             if field not in NO_EFFECT]
    return f"{type(node).__name__}({','.join(parts)})"


def entry(node: ast.AST, context: str, words: set[str]) -> str:
    digest = hashlib.sha1((context + shape(node, words)).encode(errors="replace")).hexdigest()
    return " ".join([digest[:12], *sorted(words)])


def defined_names(node: ast.AST) -> set[str]:
    """The variables that a statement outside functions binds, or may change."""
    targets: list[Any] = [getattr(node, field, None) for field in ("target", "name")]
    targets += getattr(node, "targets", [])
    if isinstance(node, ast.Expr):
        targets.append(getattr(node.value, "func", None))
    return {part.id if isinstance(part, ast.Name) else part.attr
            for target in targets if isinstance(target, ast.AST) for part in ast.walk(target)
            if isinstance(part, ast.Name)
            or isinstance(part, ast.Attribute) and isinstance(part.ctx, ast.Store)}


def arms(node: ast.AST) -> Iterator[ast.expr]:
    """The parts of a statement's expressions that need not run when it does."""
    if isinstance(node, ast.IfExp):
        yield from (node.body, node.orelse)
    elif isinstance(node, ast.BoolOp):
        yield from node.values[1:]
    elif isinstance(node, ast.Lambda):
        yield node.body
    elif isinstance(node, (ast.ListComp, ast.SetComp, ast.GeneratorExp)):
        yield node.elt
    elif isinstance(node, ast.DictComp):
        yield node.value
    for field, value in ast.iter_fields(node):
        if field not in NO_EFFECT and not is_block(value):
            for child in value if isinstance(value, list) else [value]:
                if isinstance(child, ast.AST):
                    yield from arms(child)


def actions(block: list[ast.stmt]) -> set[str]:
    """The names in the statements that an import runs for their effects."""
    words: set[str] = set()
    for node in block:
        if isinstance(node, (ast.Expr, ast.With)):
            shape(node, words)
        is_main = isinstance(node, ast.If) and "'__main__'" in shape(node.test, set())
        if not is_main and not isinstance(node, FUNCTIONS):
            for _, inner in inner_blocks(node):
                words |= actions(inner)
    return words


class Outline:
    def __init__(self, tree: ast.Module, file: str, prefix: str, first_site: int) -> None:
        self.lines = [f"file {file}"]
        self.prefix = prefix
        self.first_site = first_site
        self.sites: dict[ast.AST, int] = {}  # statements, and their arms
        self.entries: dict[ast.AST, int] = {}  # functions
        self.words: set[str] = set()  # that functions use
        self.rebound: set[str] = set()  # globals that functions assign
        self.definitions(tree.body, [], "")
        self.lines.append(" ".join([f"data {prefix}<import> 0", *sorted(actions(tree.body))]))

    @property
    def next_site(self) -> int:
        return self.first_site + len(self.sites) + len(self.entries)

    def site(self, table: dict[ast.AST, int], node: ast.stmt | ast.expr, context: str) -> None:
        words = {f"{self.prefix}<import>"} if table is self.entries else set()
        table[node] = self.next_site
        self.lines.append(f"site {node.lineno} {entry(node, context, words)}")
        self.words |= words

    def statements(self, block: list[ast.stmt], context: str) -> None:
        for node in block:
            if isinstance(node, ast.Global):
                self.rebound.update(node.names)
            if not is_remark(node):
                self.site(self.sites, node, context)
                for arm in arms(node):
                    self.site(self.sites, arm, context)
            for lead, inner in inner_blocks(node):
                self.statements(inner, f"{context}/{lead}")

    def data(self, name: str, node: ast.AST, context: str) -> None:
        # In a class, a bare name may be that of a method.
        words = {f".{part.id}" for part in ast.walk(node)
                 if isinstance(part, ast.Name) and isinstance(node, ast.Assign)}
        self.lines.append(f"data {name} {entry(node, context, words)}")

    def definitions(self, block: list[ast.stmt], classes: list[str], context: str) -> None:
        for node in block:
            if isinstance(node, FUNCTIONS):
                # Whatever has an object may call its special methods without naming them.
                owner = classes[-1:] if node.name.startswith("__") else []
                owner = ["repr"] if node.name == "__repr__" else owner
                name = self.prefix + ".".join([*classes, node.name])
                self.lines.append(" ".join(["function", name, "." * bool(classes) + node.name,
                                            *owner]))
                self.site(self.entries, node, context)
                self.statements(node.body, "")
            elif isinstance(node, ast.ClassDef):
                self.data(node.name, node, context)
                self.definitions(node.body, [*classes, node.name], context)
            elif isinstance(node, (ast.Import, ast.ImportFrom)):
                module = getattr(node, "module", None) or ""
                for alias in node.names:
                    words = set(module.split(".")) - {""} | {f"{module}.{alias.name}"}
                    self.lines.append(f"data {alias.asname or alias.name.split('.')[0]} "
                                      + entry(alias, context + module, words))
            else:
                is_method = bool(classes) and isinstance(getattr(node, "value", None), ast.Name)
                for name in sorted(defined_names(node)):
                    self.data("." * is_method + name, node, context)
                for lead, inner in inner_blocks(node):
                    self.definitions(inner, classes, context + shape(node, set()) + lead)
