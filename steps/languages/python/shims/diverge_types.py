"""Describes a function: its hints in the neutral type notation, and the module's constants."""
from __future__ import annotations

import ast
import collections.abc as abc
import dataclasses
import enum
import functools
import importlib
import inspect
import typing
from types import ModuleType
from typing import Any

from diverge_outline import FUNCTIONS as FUNCTION_NODES
from diverge_points import Refusal
from diverge_text import (LEFT_OUT, Written, decode, encode, hashable, is_from_library, show,
                          show_call)

PLAIN = {int: "integer", float: "float", bool: "bool", str: "string", bytes: "binary",
         bytearray: "as('bytearray',binary)", complex: "as('complex',{float,float})",
         type(None): "none", None: "none", Any: "any", object: "any"}
LISTS = (list, abc.Sequence, abc.MutableSequence, abc.Iterable, abc.Collection)
WRAPPED = {set: "set", abc.Set: "set", abc.MutableSet: "set", frozenset: "frozenset",
           abc.Iterator: "iter"}
DATE, TIME = "1..9999,1..12,1..31", "0..23,0..59,0..59,0..999999"
FUNCTIONS: dict[str, Any] = {"bool": bool, "str": str, "abs": abs, "len": len, "max": max}
# Classes of the standard library, by module and name: the types of the arguments that make one.
STANDARD = {("datetime", "date"): DATE, ("datetime", "datetime"): f"{DATE},{TIME}",
            ("datetime", "time"): TIME,
            ("datetime", "timedelta"): "-99999..99999,0..86399,0..999999",
            ("decimal", "Decimal"): "integer|float", ("fractions", "Fraction"): "integer,1..",
            ("builtins", "range"): "-99..99,-99..99", ("pathlib", "PurePosixPath"): "string"}
# What a parameter with no hint is most likely to be, and then anything.
GUESS = "guess(integer|string|[integer]|[[integer]]|[string]|float|any)"
ANYTHING = ("integer|float|bool|string|[any]|{any,any}|none|binary|map(integer|string,any)|"
            "as('set',[integer|string])|as('frozenset',[integer])|as('tuple',[any])|"
            "as('iter',[any])|as('bytearray',binary)|as('complex',{float,float})")
ATTRIBUTE_HOLDERS = "integer|string|[integer]|as('set',[integer])|map(string,integer)"
WIDE_INTEGER = "integer|" * 7 + "as('power',{2|10,1..100,integer})"
NOT_FINITE = {"isnan", "isinf", "isfinite", "inf", "nan"}


def quoted(text: str, quote: str = '"') -> str:
    escaped = text.replace("\\", "\\\\").replace(quote, "\\" + quote).replace("\n", "\\n")
    return quote + escaped + quote


def unsupported(why: str) -> str:
    return f"unsupported({quoted(why)})"


def is_alias(hint: object) -> bool:
    return bool(typing.get_origin(hint)) or type(hint).__name__ == "TypeAliasType"


def literal(value: object) -> str:
    if isinstance(value, str):
        return quoted(value)
    if value is None or isinstance(value, int):
        return str(value).lower()
    return unsupported(f"cannot generate {value!r}")


def make_standard(module: str, name: str, parts: tuple[Any, ...]) -> Any:
    kind = getattr(importlib.import_module(module), name)
    if name in ("date", "datetime"):  # the month may be shorter than the day
        import calendar
        parts = (*parts[:2], min(parts[2], calendar.monthrange(*parts[:2])[1]), *parts[3:])
    return kind(*parts)


def scope_of_hints(module: ModuleType, tree: ast.AST) -> dict[str, Any]:
    """The module's names, with those that it defines only for type checkers."""
    scope = dict(vars(module))
    for node in ast.walk(tree):
        if isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING"):
            for statement in node.body:
                try:
                    exec(compile(ast.Module([statement], []), "<hints>", "exec"), scope)
                except Exception:  # then a hint that needs it says so
                    pass
    return scope


def probed_attributes(tree: ast.AST, function: str) -> list[str]:
    """The literal names in `hasattr` and `getattr`, in the function and in those that it calls."""
    unvisited = {node.name: node for node in ast.walk(tree) if isinstance(node, FUNCTION_NODES)}
    names, queue = set(), [function]
    for each in queue:
        for node in ast.walk(unvisited.pop(each, ast.Pass())):
            if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
                queue.append(node.func.id)
                if node.func.id in ("hasattr", "getattr") and len(node.args) > 1:
                    names.add(getattr(node.args[1], "value", None))
    return sorted(name for name in names if isinstance(name, str))


class Signature:
    """The parameters that get values, and how those are passed."""

    def __init__(self, function: abc.Callable[..., Any], arity: int = -1) -> None:
        self.all = [p for p in inspect.signature(function).parameters.values()
                    if p.kind != p.VAR_KEYWORD]
        optional = [p for p in self.all if p.default is not p.empty or p.kind == p.VAR_POSITIONAL]
        n_needed = len(self.all) - len(optional)
        if arity >= 0 and not n_needed <= arity <= len(self.all):
            raise Refusal(f"the function cannot take {arity} arguments")
        left_out = [p.name for p in optional[arity - n_needed:]] if arity >= 0 else []
        self.chosen = [p for p in self.all if p.name not in left_out]
        self.is_plain = all(p.kind <= p.POSITIONAL_OR_KEYWORD and p.default is p.empty
                            for p in self.chosen)

    def bind(self, values: tuple[Any, ...]) -> tuple[tuple[Any, ...], dict[str, Any]]:
        if self.is_plain and not any([value is LEFT_OUT for value in values]):
            return values, {}
        pairs = list(zip(self.chosen, values))
        has_rest = any(p.kind == p.VAR_POSITIONAL and value not in ([], LEFT_OUT)
                       for p, value in pairs)
        placed: list[Any] = []
        named: dict[str, Any] = {}
        has_gap = False
        for p, value in pairs:
            needs_place = p.kind == p.POSITIONAL_ONLY or has_rest and p.kind < p.VAR_POSITIONAL
            if p.kind == p.VAR_POSITIONAL:
                placed += value if isinstance(value, list) else [value] * has_rest
            elif value is LEFT_OUT:
                placed += [p.default] if needs_place and p.default is not p.empty else []
                has_gap |= not needs_place
            elif has_gap or p.kind == p.KEYWORD_ONLY:
                named[p.name] = value
            else:
                placed.append(value)
        return tuple(placed), named


class Types:
    def __init__(self, module: ModuleType, tree: ast.AST) -> None:
        self.tree = tree
        self.scope = scope_of_hints(module, tree)
        self.definitions: dict[str, str] = {"any": ANYTHING, "wide_integer": WIDE_INTEGER}
        self.constructors: dict[Any, tuple[str, abc.Callable[..., Any]]] = {}
        self.is_showing = False
        self.guess = GUESS
        self.builders: dict[str, abc.Callable[[Any], Any]] = {
            "set": lambda items: set(map(hashable, items)), "tuple": tuple,
            "iter": self.iterator,
            "frozenset": lambda items: frozenset(map(hashable, items)), "bytearray": bytearray,
            "complex": lambda parts: complex(*parts), "function": FUNCTIONS.__getitem__,
            "power": lambda parts: parts[0] ** parts[1] + parts[2],
            **{name: functools.partial(make_standard, home, name) for home, name in STANDARD}}
        # Only code that knows of them gets floats that are not finite, or integers past 64 bits.
        self.plain = dict(PLAIN)
        for node in ast.walk(tree):
            if NOT_FINITE & {getattr(node, "id", None), getattr(node, "attr", None)}:
                self.plain[float] = "any_float"
            elif isinstance(node, ast.Pow):
                self.plain[int] = "wide_integer"

    def add_constructor(self, name: str, function: abc.Callable[..., Any], owner: Any) -> None:
        hint = inspect.signature(function).return_annotation
        kind = owner or (self.scope.get(hint) if isinstance(hint, str) else hint)
        if not inspect.isclass(kind) or kind is inspect.Signature.empty:
            raise Refusal(f"--constructor {name}: it needs a hint that names the class it returns")
        self.constructors[kind] = name, function

    def add_probed_attributes(self, function: str) -> None:
        """Code that asks whether a value has an attribute is meant for objects that no built-in
        type stands for. So `any` gets values that have those attributes, with odd contents."""
        names = probed_attributes(self.tree, function.rpartition(".")[2])
        if names:
            self.definitions["any"] += "|odd_object"
            self.guess = GUESS.replace("|any", "|any|odd_object")
            self.definitions["odd_object"] = (
                f"as('attribute',{{{ATTRIBUTE_HOLDERS},{'|'.join(map(quoted, names))},"
                f"none|bool|integer|string|{self.of(abc.Callable)}}})")
            self.builders["attribute"] = lambda parts: self.with_attribute(*parts)

    def iterator(self, items: list[Any]) -> Any:
        return Written(f"iter({show(items)})") if self.is_showing else iter(items)

    def with_attribute(self, base: Any, name: str, value: Any) -> Any:
        if self.is_showing:
            kind = f"type('Odd', ({type(base).__name__},), {show({name: value})})"
            return Written(show_call(kind, [base], {}))
        return type("Odd", (type(base),), {name: value})(base)

    def build(self, name: str, value: Any) -> Any:
        return self.builders[name](value)

    def arguments(self, tokens: list[str]) -> tuple[tuple[Any, ...], dict[str, Any]]:
        return self.signature.bind(decode(iter(tokens), self.build))

    def show_call(self, name: str, tokens: list[str]) -> str:
        self.is_showing = True
        try:
            return show_call(name, *self.arguments(tokens))
        finally:
            self.is_showing = False

    def describe(self, function: abc.Callable[..., Any], owner: Any, arity: int) -> list[str]:
        """`owner` is the class of the first argument, if the function is a method."""
        self.signature = Signature(function, arity)
        types = [self.parameter(p) for p in self.signature.chosen]
        if owner and types:
            types[0] = self.named(owner.__name__, owner)
        for name, value in list(self.scope.items()):
            is_own = inspect.isclass(value) and value.__module__ == self.scope["__name__"]
            if is_own or is_alias(value):
                self.named(name, value)
        values = [node.value for node in ast.walk(self.tree) if isinstance(node, ast.Constant)]
        values += [value for name, value in self.scope.items() if name.isupper()]  # imported too
        constants = {encode(value): None for value in values
                     if type(value) in (int, bool, float, str, bytes) and len(ascii(value)) < 80}
        return [*(f"parameter {text}" for text in types),
                *(f"type {name} {text}" for name, text in self.definitions.items()),
                *(f"constant {text}" for text in constants)]

    def parameter(self, p: inspect.Parameter) -> str:
        if p.annotation is not p.empty:
            text = self.of(p.annotation)
        elif type(p.default) in (bool, int, float, str, bytes):
            text = f"guess({self.of(type(p.default))})"
        elif p.name in ("key", "func", "pred", "predicate") and p.default is not p.empty:
            text = f"guess({self.of(abc.Callable)})"
        else:
            text = self.guess
        is_known = "unsupported(" not in text + self.definitions.get(text, "")
        if p.kind == p.VAR_POSITIONAL:
            return f"[{text}]" if is_known else "[]"
        return text if p.default is p.empty else f"default|{text}" if is_known else "default"

    def named(self, name: str, hint: Any) -> str:
        if name not in self.definitions:
            self.definitions[name] = ""  # so that it may refer to itself
            self.definitions[name] = (self.of_class(hint) if inspect.isclass(hint)
                                      and not typing.get_origin(hint)
                                      else self.of(getattr(hint, "__value__", hint)))
        return name

    def of_text(self, text: str) -> str:
        try:
            hint = eval(text, self.scope)
        except Exception as error:
            return unsupported(f"cannot read the hint {text}: {error}")
        return self.named(text, hint) if text.isidentifier() and is_alias(hint) else self.of(hint)

    def of(self, hint: Any) -> str:
        if isinstance(hint, (str, typing.ForwardRef)):
            return self.of_text(getattr(hint, "__forward_arg__", str(hint)))
        if type(hint).__name__ == "TypeAliasType":
            return self.named(hint.__name__, hint)
        if isinstance(hint, abc.Hashable) and not typing.get_args(hint) and hint in PLAIN:
            # To a type checker, an int is a float.
            return f"{self.plain[float]}|{self.plain[int]}" if hint is float else self.plain[hint]
        if isinstance(hint, typing.TypeVar):
            return "|".join(map(self.of, hint.__constraints__ or [hint.__bound__ or int]))
        if hasattr(hint, "__supertype__"):
            return self.of(hint.__supertype__)
        return self.of_generic(hint, typing.get_origin(hint) or hint, typing.get_args(hint))

    def of_generic(self, hint: Any, origin: Any, arguments: tuple[Any, ...]) -> str:
        if origin is typing.Literal:
            return "|".join(map(literal, arguments))
        if origin is abc.Callable:
            return f"as('function',{'|'.join(map(quoted, FUNCTIONS))})"
        if type(origin).__name__ == "TypeAliasType":
            return self.of(origin)
        if getattr(origin, "_name", "") == "NotRequired":
            return f"default|{self.of(arguments[0])}"
        if origin is typing.Annotated or getattr(origin, "_name", "") in (
                "Required", "ReadOnly", "Final"):
            return self.of(arguments[0])
        parts = [self.of(argument) for argument in arguments if argument is not ...]
        if origin is typing.Union or getattr(origin, "__name__", "") == "UnionType":
            known = [part for part in parts
                     if "unsupported(" not in part + self.definitions.get(part, "")]
            return "|".join(known or parts)
        if origin is tuple and arguments and ... not in arguments:
            return f"{{{','.join(parts)}}}"
        if origin is tuple or origin in WRAPPED:
            return f"as('{WRAPPED.get(origin, 'tuple')}',[{parts[0] if parts else 'integer'}])"
        if origin in (abc.Iterable, abc.Collection) and parts in ([], ["any"]):
            return "[any]|string"
        if origin in LISTS:
            return f"[{parts[0] if parts else 'any'}]"
        if origin in (dict, abc.Mapping, abc.MutableMapping):
            return f"map({','.join(parts or ['string', 'any'])})"
        if inspect.isclass(origin):
            return self.named(origin.__name__, origin)
        return unsupported(f"cannot generate {hint}")

    def of_class(self, kind: Any) -> str:
        name = kind.__name__
        if issubclass(kind, enum.Enum):
            self.builders[name] = kind.__getitem__
            return f"as('{name}',{'|'.join(map(quoted, kind.__members__))})"
        if (kind.__module__, name) in STANDARD:
            return f"as('{name}',{{{STANDARD[kind.__module__, name]}}})"
        if issubclass(kind, dict) and hasattr(kind, "__optional_keys__"):  # a TypedDict
            hints = kind.__annotations__
            self.builders[name] = lambda values: {
                key: value for key, value in zip(hints, values) if value is not LEFT_OUT}
            parts = ["default|" * (key in kind.__optional_keys__) + self.of(hint)
                     for key, hint in hints.items()]
            return f"as('{name}',{{{','.join(parts)}}})"
        if kind not in self.constructors and is_from_library(kind):
            return unsupported(f"cannot generate {name}")
        return self.made_by(name, *self.constructors.get(kind, (name, kind)))

    def made_by(self, name: str, label: str, function: abc.Callable[..., Any]) -> str:
        try:
            signature = Signature(function)
        except (TypeError, ValueError):
            return unsupported(f"cannot generate {name}")
        is_record = dataclasses.is_dataclass(function) or hasattr(function, "_fields")

        def build(values: tuple[Any, ...]) -> Any:
            arguments, keywords = signature.bind(values)
            if not self.is_showing:
                return function(*arguments, **keywords)
            try:
                if is_record:
                    return function(*arguments, **keywords)
            except Exception:  # the call that makes it is shown instead
                pass
            return Written(show_call(label, arguments, keywords))

        self.builders[name] = build
        return f"as('{name}',{{{','.join(map(self.parameter, signature.chosen))}}})"
