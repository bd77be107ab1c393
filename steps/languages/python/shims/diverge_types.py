"""Describes a function: its hints in the neutral type notation, and the module's constants."""
from __future__ import annotations

import ast
import collections.abc as abc
import dataclasses
import enum
import inspect
import itertools
import typing
from types import ModuleType
from typing import Any

from diverge_points import Refusal
from diverge_text import decode, encode

PLAIN = {int: "integer", float: "float", bool: "bool", str: "string", bytes: "binary",
         bytearray: "as('bytearray',binary)", complex: "as('complex',{float,float})",
         type(None): "none", None: "none", Any: "any", object: "any"}
LISTS = (list, abc.Sequence, abc.MutableSequence, abc.Iterable, abc.Collection)
WRAPPED = {set: "set", abc.Set: "set", abc.MutableSet: "set", frozenset: "frozenset",
           abc.Iterator: "iter"}


def quoted(text: str, quote: str = '"') -> str:
    escaped = text.replace("\\", "\\\\").replace(quote, "\\" + quote).replace("\n", "\\n")
    return quote + escaped + quote


def unsupported(why: str) -> str:
    return f"unsupported({quoted(why)})"


def literal(value: object) -> str:
    if isinstance(value, str):
        return quoted(value)
    if value is None or isinstance(value, int):
        return str(value).lower()
    return unsupported(f"cannot generate {value!r}")


class Types:
    def __init__(self, module: ModuleType) -> None:
        self.scope = vars(module)
        self.definitions: dict[str, str] = {}
        self.keywords: list[str] = []  # the parameters, at the end, that are passed by name
        self.has_rest = False  # the list before those is for *args
        self.builders: dict[str, abc.Callable[[Any], Any]] = {
            "set": set, "frozenset": frozenset, "tuple": tuple, "iter": iter,
            "bytearray": bytearray, "complex": lambda parts: complex(*parts)}

    def build(self, name: str, value: Any) -> Any:
        return self.builders[name](value)

    def arguments(self, tokens: list[str]) -> tuple[tuple[Any, ...], dict[str, Any]]:
        values = decode(iter(tokens), self.build)
        if not self.keywords and not self.has_rest:
            return values, {}
        count = len(values) - len(self.keywords)
        placed = values[:count]
        if self.has_rest and isinstance(placed[-1], list):
            placed = (*placed[:-1], *placed[-1])
        return placed, dict(zip(self.keywords, values[count:]))

    def describe(self, function: abc.Callable[..., Any], arity: int, tree: ast.AST) -> list[str]:
        lines = [f"parameter {self.parameter(p)}" for p in self.choose(function, arity)]
        for name, value in list(self.scope.items()):
            is_own = inspect.isclass(value) and value.__module__ == self.scope["__name__"]
            if is_own or typing.get_origin(value):
                self.named(name, value)
        values = [node.value for node in ast.walk(tree) if isinstance(node, ast.Constant)]
        values += [value for name, value in self.scope.items() if name.isupper()]  # imported too
        constants = {encode(value): None for value in values
                     if type(value) in (int, bool, float, str, bytes) and len(ascii(value)) < 80}
        return [*lines, *(f"type {name} {text}" for name, text in self.definitions.items()),
                *(f"constant {text}" for text in constants)]

    def choose(self, function: abc.Callable[..., Any], arity: int) -> list[inspect.Parameter]:
        """Without an arity: the parameters that need a value, and those after them with hints."""
        parameters = list(inspect.signature(function).parameters.values())
        needed = [p for p in parameters
                  if p.default is p.empty and p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
        named = [p for p in parameters if p.kind == p.KEYWORD_ONLY]
        placed = [p for p in parameters if p.kind <= p.VAR_POSITIONAL]
        optional = [p for p in placed + named if p not in needed]
        if arity >= 0:
            extra = optional[:max(arity - len(needed), 0)]
        else:
            extra = list(itertools.takewhile(self.can_generate, optional))
            if not needed and not extra:  # one call without arguments would show little
                extra = optional[:1]
        chosen = [p for p in placed + named if p in needed or p in extra]
        if arity >= 0 and len(chosen) != arity:
            raise Refusal(f"the function cannot take {arity} arguments")
        self.keywords = [p.name for p in chosen if p in named]
        self.has_rest = any(p.kind == p.VAR_POSITIONAL for p in chosen)
        return chosen

    def can_generate(self, parameter: inspect.Parameter) -> bool:
        text = self.parameter(parameter)
        return "unsupported(" not in text + self.definitions.get(text, "")

    def parameter(self, parameter: inspect.Parameter) -> str:
        if parameter.annotation is parameter.empty:
            return unsupported(f"{parameter.name} has no type hint")
        text = self.of(parameter.annotation)
        return f"[{text}]" if parameter.kind == parameter.VAR_POSITIONAL else text

    def named(self, name: str, hint: Any) -> str:
        if name not in self.definitions:
            self.definitions[name] = ""  # so that it may refer to itself
            self.definitions[name] = (self.of_class(hint) if inspect.isclass(hint)
                                      and not typing.get_origin(hint) else self.of(hint))
        return name

    def of_text(self, text: str) -> str:
        try:
            hint = eval(text, self.scope)
        except Exception as error:
            return unsupported(f"cannot read the hint {text}: {error}")
        is_alias = text.isidentifier() and typing.get_origin(hint)
        return self.named(text, hint) if is_alias else self.of(hint)

    def of(self, hint: Any) -> str:
        if isinstance(hint, (str, typing.ForwardRef)):
            return self.of_text(getattr(hint, "__forward_arg__", str(hint)))
        if isinstance(hint, abc.Hashable) and not typing.get_args(hint) and hint in PLAIN:
            return PLAIN[hint]
        if isinstance(hint, typing.TypeVar):
            return "|".join(map(self.of, hint.__constraints__ or [hint.__bound__ or int]))
        if hasattr(hint, "__supertype__"):
            return self.of(hint.__supertype__)
        return self.of_generic(hint, typing.get_origin(hint) or hint, typing.get_args(hint))

    def of_generic(self, hint: Any, origin: Any, arguments: tuple[Any, ...]) -> str:
        if origin is typing.Literal:
            return "|".join(map(literal, arguments))
        if origin is typing.Annotated:
            return self.of(arguments[0])
        parts = [self.of(argument) for argument in arguments if argument is not ...]
        if origin is typing.Union or getattr(origin, "__name__", "") == "UnionType":
            return "|".join(parts)
        if origin is tuple and arguments and ... not in arguments:
            return f"{{{','.join(parts)}}}"
        if origin is tuple or origin in WRAPPED:
            return f"as('{WRAPPED.get(origin, 'tuple')}',[{parts[0] if parts else 'integer'}])"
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
        if dataclasses.is_dataclass(kind):
            hints = {field.name: field.type for field in dataclasses.fields(kind) if field.init}
        elif issubclass(kind, (tuple, dict)):  # NamedTuple, TypedDict
            hints = getattr(kind, "__annotations__", {})
        elif inspect.isfunction(kind.__init__):
            hints = {p.name: p.annotation
                     for p in list(inspect.signature(kind.__init__).parameters.values())[1:]
                     if p.default is p.empty or p.annotation is not p.empty}
        else:
            return unsupported(f"cannot generate {name}")
        if inspect.Parameter.empty in hints.values():
            return unsupported(f"{name}.__init__ lacks type hints")
        self.builders[name] = lambda values: kind(**dict(zip(hints, values)))
        return f"as('{name}',{{{','.join(map(self.of, hints.values()))}}})"
