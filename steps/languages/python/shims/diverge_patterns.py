"""Finds texts that chance would never make: matches of a module's regular expressions, whose
insides no probe can see, and the examples in its docstrings."""
from __future__ import annotations

import ast
import importlib
import random
import re
import string
import sys
import warnings
from typing import Any

from diverge_outline import FUNCTIONS, pattern_of

SAMPLES = 8
MAX_PATTERNS = 256
LONGEST = 200
CATEGORIES = {"CATEGORY_DIGIT": string.digits, "CATEGORY_SPACE": " \t",
              "CATEGORY_WORD": "abzA09_"}
OTHERS = "a0 -Z"
LIKE_PATTERN = re.compile(r"\S*[$^\\[(]\S*")
QUOTED = re.compile(r"'[^']*'|\"[^\"]*\"")


def patterns_in(tree: ast.AST) -> list[str]:
    """The literal first arguments of calls such as `re.match`. If one of those is not literal, also
    the strings that look like patterns."""
    given = [first for first in map(pattern_of, ast.walk(tree)) if first]
    if not all(isinstance(first, ast.Constant) for first in given):
        given += [node for node in ast.walk(tree) if isinstance(node, ast.Constant)
                  and isinstance(node.value, str) and LIKE_PATTERN.fullmatch(node.value)]
    return [first.value for first in given
            if isinstance(first, ast.Constant) and isinstance(first.value, str)]


def documented_texts(tree: ast.AST, function: str) -> list[str]:
    """The strings in the `>>>` lines of that function's docstring."""
    lines = [line for node in ast.walk(tree)
             if isinstance(node, FUNCTIONS) and node.name == function.rpartition(".")[2]
             for line in re.findall(r"^ *>>> (.*)", ast.get_docstring(node) or "", re.MULTILINE)]
    return [text[1:-1] for line in lines for text in QUOTED.findall(line) if len(text) < LONGEST]


def part(kind: str, value: Any, chance: random.Random) -> str:
    if kind == "LITERAL":
        return chr(value)
    if kind == "RANGE":
        return chr(chance.randint(*value))
    if kind == "CATEGORY":
        return chance.choice(CATEGORIES.get(str(value), OTHERS))
    if kind == "IN" and str(value[0][0]) != "NEGATE":
        return sample([chance.choice(value)], chance)
    if kind in ("IN", "ANY", "NOT_LITERAL"):
        return chance.choice(OTHERS)
    if kind.endswith("REPEAT"):
        least, most, body = value
        count = min(chance.randint(least, min(most, least + 2)), LONGEST)
        return "".join([sample(body, chance) for _ in range(count)])[:LONGEST]
    if kind == "BRANCH":
        return sample(chance.choice(value[1]), chance)
    return sample(value[-1], chance) if kind == "SUBPATTERN" else ""


def sample(parsed: Any, chance: random.Random) -> str:
    return "".join([part(str(kind), value, chance) for kind, value in parsed])


def samples(patterns: list[str]) -> list[str]:
    """They are only suggestions: assertions and back references are passed over."""
    parser = importlib.import_module("re._parser" if sys.version_info >= (3, 11) else "sre_parse")
    found = []
    for pattern in patterns[:MAX_PATTERNS]:
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                parsed, chance = parser.parse(pattern), random.Random(pattern)
        except (parser.error, OverflowError):
            continue
        found += [sample(parsed, chance)[:LONGEST] for _ in range(SAMPLES)]
    return list(dict.fromkeys(found))
