"""Makes code count its statements and show what it compares, and reports what is new in that."""
from __future__ import annotations

import ast
import operator
from collections import defaultdict
from typing import Any

from diverge_outline import Outline, is_block
from diverge_text import encode

WAYS_PER_SITE = 16
EXACT_COUNTS = 12  # larger ones are all alike
MAX_HINTS = 64
MAX_MEMBERS = 12
LONGEST_HINT = 64
COMPARISONS: dict[str, Any] = {
    "Eq": operator.eq, "NotEq": operator.ne, "Lt": operator.lt, "LtE": operator.le,
    "Gt": operator.gt, "GtE": operator.ge, "In": lambda a, b: a in b,
    "NotIn": lambda a, b: a not in b}


def name(text: str) -> ast.Name:
    return ast.Name(text, ast.Load())


def count(site: int, place: ast.AST) -> ast.stmt:
    cell = ast.Subscript(name("_diverge_counts"), ast.Constant(site), ast.Store())
    return ast.copy_location(ast.AugAssign(cell, ast.Add(), ast.Constant(1)), place)


def until_settled(hook: str, site: int, value: ast.expr, place: ast.AST) -> ast.expr:
    """Shows the value to the hook. Once that has seen enough, it costs one look-up."""
    is_settled = ast.Compare(ast.Constant(site), [ast.In()], [name("_diverge_settled")])
    shown = ast.Call(name(hook), [ast.Constant(site), value], [])
    return ast.copy_location(ast.IfExp(is_settled, value, shown), place)


class Prober(ast.NodeTransformer):
    def __init__(self, outline: Outline) -> None:
        self.outline = outline

    def visit(self, node: Any) -> Any:
        self.generic_visit(node)
        for _, block in ast.iter_fields(node):
            if is_block(block):
                block[:] = [part for each in block for part in self.counted(each)]
        if node in self.outline.entries:
            place = ast.get_docstring(node, clean=False) is not None
            node.body.insert(place, count(self.outline.entries[node], node))
        is_watched = (isinstance(node, ast.Compare) and len(node.ops) == 1
                      and type(node.ops[0]).__name__ in COMPARISONS)
        probed = self.watched(node) if is_watched else node
        if node in self.outline.outcomes:
            probed = until_settled("_diverge_test", self.outline.outcomes[node], probed, node)
        elif node in self.outline.answers:
            probed = until_settled("_diverge_answer", self.outline.answers[node], probed, node)
        site = self.outline.sites.get(node)
        if isinstance(node, ast.expr) and site is not None:
            mark = ast.Call(name("_diverge_mark"), [ast.Constant((site, 1))], [])
            return ast.copy_location(ast.BoolOp(ast.Or(), [mark, probed]), node)
        return probed

    def counted(self, node: ast.stmt) -> list[ast.stmt]:
        site = self.outline.sites.get(node)
        return [node] if site is None else [count(site, node), node]

    def watched(self, node: ast.Compare) -> ast.expr:
        """Costs one look-up, but for the few calls whose operands are wanted."""
        kind = ast.Constant(type(node.ops[0]).__name__)
        shown = ast.Call(name("_diverge_compare"), [kind, node.left, node.comparators[0]], [])
        return ast.copy_location(ast.IfExp(name("_diverge_watching"), shown, node), node)


def is_hint(value: object) -> bool:
    if type(value) in (str, bytes):
        return len(value) <= LONGEST_HINT  # type: ignore[arg-type]
    return type(value) in (int, float) and abs(value) < 2 ** 64  # type: ignore[arg-type]


class Coverage:
    def __init__(self) -> None:
        self.counts: defaultdict[int, int] = defaultdict(int)
        self.arms: set[Any] = set()  # each as a site that ran once
        self.watching: list[bool] = []  # true while it holds anything
        self.known: set[tuple[int, int]] = set()  # exact counts, which are quick to look up
        self.told: set[int] = set()
        self.hints: dict[str, None] = {}
        self.settled: set[int] = set()  # conditions and calls about which all has been told
        self.handles: dict[int, str] = {}  # sites that use an open file or the like, and its name
        self.first_answers: dict[int, object] = {}

    def hooks(self) -> dict[str, Any]:
        return {"_diverge_counts": self.counts, "_diverge_watching": self.watching,
                "_diverge_compare": self.compare, "_diverge_mark": self.arms.add,
                "_diverge_settled": self.settled, "_diverge_test": self.test,
                "_diverge_answer": self.answer}

    def test(self, site: int, value: Any) -> Any:
        try:
            outcome = (site if value else site + 1), 1
        except Exception:  # an array of truths, which the code may have a use for
            self.arms.update(((site, 1), (site + 1, 1)))
            return value
        if outcome not in self.known:
            self.arms.add(outcome)
        elif (2 * site + 1 - outcome[0], 1) in self.known:
            self.settled.add(site)
        return value

    def answer(self, site: int, value: Any) -> Any:
        """A call that only ever accepts, or only ever rejects, hides what it was given."""
        fixed = Exception if isinstance(value, Exception) else value
        if (site, 1) in self.known:
            self.settled.add(site)
        elif not (fixed is None or fixed is Exception or type(fixed) is bool) or (
                self.first_answers.setdefault(site, fixed) is not fixed):
            self.arms.add((site, 1))
        return value

    def compare(self, kind: str, left: Any, right: Any) -> Any:
        if len(self.hints) < 4 * MAX_HINTS and is_hint(left):
            others = [right]
            if kind.endswith("In") and type(right) in (list, tuple, set, frozenset, dict):
                others = sorted(filter(is_hint, right), key=repr) if len(right) < 999 else []
            for other in filter(is_hint, others[:MAX_MEMBERS]):
                if type(other) is not type(left) or other != left:
                    self.hints[f"hint {encode(left)} {encode(other)}\n"] = None
        return COMPARISONS[kind](left, right)

    def news(self) -> str:
        """A line for the statements that ran more or less often than ever."""
        if self.known.issuperset(self.counts.items()) and self.known >= self.arms:
            return ""
        ran = self.arms.union(self.counts.items())
        self.known |= ran
        ways = {site * WAYS_PER_SITE + min(times - 1, EXACT_COUNTS) for site, times in ran}
        ways -= self.told
        self.told |= ways
        unseen = "".join(sorted({f"unseen uses {self.handles[site]}\n" for site, _ in ran
                                 if site in self.handles}))
        return f"cover {' '.join(map(str, sorted(ways)))}\n{unseen}" if ways else ""

    def take_hints(self) -> str:
        lines = list(self.hints)[-MAX_HINTS:]
        self.hints.clear()
        return "".join(lines)
