"""Outlines a module: its definitions, and the statements whose running is reported."""
from __future__ import annotations

import ast
import hashlib
import re
from collections.abc import Iterator
from typing import Any

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
NO_EFFECT = ("annotation", "returns", "type_comment", "type_params", "kind")
# In a shape, the text of each literal stands between these two bytes, which repr() escapes.
LITERALS = re.compile("\1[^\2]*\2")
LIMITS = re.compile(r"\b([LG]t)E\(")
READ_NAME = re.compile(r"Name\('(\w+)',Load\(\)\)")
PATTERN_TAKERS = {"compile", "match", "fullmatch", "search", "sub", "subn", "split", "findall",
                  "finditer"}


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


def items_of(node: Any) -> list[Any]:
    return [*node.keys, *node.values] if isinstance(node, ast.Dict) else getattr(node, "elts", [])


def is_literal(node: Any) -> bool:
    """A constant, or a table of them."""
    return isinstance(node, ast.Constant) or bool(items_of(node)) and all(
        map(is_literal, items_of(node)))


def literal_text(node: Any) -> str:
    if isinstance(node, ast.Constant):
        return repr(node.value)
    texts = list(map(literal_text, items_of(node)))
    if isinstance(node, ast.Set):
        texts.sort()
    return f"{type(node).__name__}({','.join(texts)})"


def shape(node: Any, words: set[str]) -> str:
    """The node as text, without its blocks. Adds the names that it uses to `words`."""
    if isinstance(node, list):
        return "" if is_block(node) else f"[{','.join([shape(item, words) for item in node])}]"
    if not isinstance(node, ast.AST):
        return repr(node)
    if is_literal(node):
        return f"{type(getattr(node, 'value', node)).__name__}\1{literal_text(node)}\2"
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


def stand_ins(function: ast.AST) -> dict[str, str]:
    """Shapes for its local variables that hold no name of theirs: a number, or for one that only
    abbreviates an attribute, that attribute."""
    nodes = sorted((node for node in ast.walk(function) if isinstance(node, (ast.arg, ast.Assign))
                    or isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)),
                   key=lambda node: (node.lineno, node.col_offset))
    bound = [getattr(node, "arg", None) or getattr(node, "id", "") for node in nodes]
    short = {node.targets[0].id: node.value for node in nodes
             if isinstance(node, ast.Assign) and isinstance(node.value, ast.Attribute)
             and isinstance(node.targets[0], ast.Name) and bound.count(node.targets[0].id) == 1}
    shapes = {name: f"Local({number})" for number, name in
              enumerate(dict.fromkeys(name for name in bound if name and name not in short))}
    for name, value in short.items():
        shapes[name] = renamed(shape(value, set()), shapes)
    return shapes


def renamed(text: str, shapes: dict[str, str]) -> str:
    return READ_NAME.sub(lambda found: shapes.get(found[1], found[0]), text)


def entry(node: ast.AST, context: str, words: set[str], local: dict[str, str] | None = None) -> str:
    """`local` is given for a condition or a call."""
    text = context + shape(node, words)
    forms = ([text, LITERALS.sub("", text), LIMITS.sub(r"\1(", text)] if local is None
             else [text, renamed(text, local)])
    digests = [hashlib.sha1(form.encode(errors="replace")).hexdigest()[:12] for form in forms]
    return " ".join(["/".join(digests), *sorted(words)])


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
    """The expressions directly in it that need not run when it does."""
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


def parts(node: ast.AST) -> Iterator[ast.AST]:
    """The statement and all that is in it, but for its blocks and hints."""
    yield node
    for field, value in ast.iter_fields(node):
        if field not in NO_EFFECT and not is_block(value):
            for child in value if isinstance(value, list) else [value]:
                if isinstance(child, ast.AST):
                    yield from parts(child)


def operands(condition: ast.expr) -> Iterator[ast.expr]:
    if isinstance(condition, ast.BoolOp):
        for value in condition.values:
            yield from operands(value)
    elif isinstance(condition, ast.UnaryOp) and isinstance(condition.op, ast.Not):
        yield from operands(condition.operand)
    elif not isinstance(condition, ast.Constant):
        yield condition


def conditions(node: ast.AST) -> Iterator[ast.expr]:
    """The expressions directly in it that matter by their truth."""
    if isinstance(node, (ast.If, ast.While, ast.IfExp)):
        yield from operands(node.test)
    elif isinstance(node, ast.comprehension):
        for test in node.ifs:
            yield from operands(test)
    elif isinstance(node, ast.BoolOp):
        for value in node.values[:-1]:
            yield from operands(value)
    elif isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
        yield from operands(node)
    elif isinstance(node, ast.Compare):
        yield node


def answers(node: ast.AST) -> Iterator[ast.expr]:
    """The calls with variable arguments whose results it returns or assigns."""
    value = node.value if isinstance(node, (ast.Return, ast.Assign, ast.AnnAssign)) else None
    value = value.values[-1] if isinstance(value, ast.BoolOp) else value
    if isinstance(value, ast.Call) and any(isinstance(part, ast.Name) for argument in value.args
                                           for part in ast.walk(argument)):
        yield value


def pattern_of(node: ast.AST) -> ast.expr | None:
    """The first argument of a call such as `re.match`."""
    if (isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.args
            and getattr(node.func.value, "id", "") == "re" and node.func.attr in PATTERN_TAKERS):
        return node.args[0]
    return None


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
        self.sites: dict[ast.AST, int] = {}  # statements, and their arms
        self.entries: dict[ast.AST, int] = {}  # functions
        self.outcomes: dict[ast.AST, int] = {}  # conditions: the site for true; false is the next
        self.answers: dict[ast.AST, int] = {}  # calls
        self.next_site = first_site
        self.function = ""  # the one being outlined
        self.local: dict[str, str] = {}  # its stand_ins()
        self.words: set[str] = set()  # that functions use
        self.rebound: set[str] = set()  # globals that functions assign
        self.definitions(tree.body, [], "")
        self.lines.append(" ".join([f"data {prefix}<import> 0", *sorted(actions(tree.body))]))

    def site(self, kind: str, node: ast.stmt | ast.expr, context: str, *uses: str) -> int:
        words = set(uses)
        local = None if kind == "site" else self.local
        self.lines.append(f"{kind} {node.lineno} {entry(node, context, words, local)}")
        self.words |= words
        self.next_site += 1
        return self.next_site - 1

    def statement(self, node: ast.stmt, context: str) -> None:
        inner = list(parts(node))
        # As data of its own, a pattern counts as a changed constant whatever else has changed.
        patterns = [pattern for pattern in map(pattern_of, inner) if pattern]
        uses = [f"{self.function}<patterns>"] if patterns else []
        self.sites[node] = self.site("site", node, context, *uses)
        for pattern in patterns:
            self.data(uses[0], pattern, "")
        for part in inner:
            for arm in arms(part):
                self.sites[arm] = self.site("site", arm, context)
        if isinstance(node, ast.Assert):  # it is meant to go one way
            return
        for condition in dict.fromkeys(each for part in inner for each in conditions(part)):
            self.outcomes[condition] = self.site("true", condition, "")
            self.site("false", condition, "")
        for call in answers(node):
            self.answers[call] = self.site("varies", call, "")

    def statements(self, block: list[ast.stmt], context: str) -> None:
        for node in block:
            if isinstance(node, ast.Global):
                self.rebound.update(node.names)
            if not is_remark(node):
                self.statement(node, context)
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
                name = self.function = self.prefix + ".".join([*classes, node.name])
                self.lines.append(" ".join(["function", name, "." * bool(classes) + node.name,
                                            *owner]))
                self.entries[node] = self.site("site", node, context, f"{self.prefix}<import>")
                self.local = stand_ins(node)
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
