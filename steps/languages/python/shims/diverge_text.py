"""Reads inputs, and writes values so that equal values give equal text in any process."""
from __future__ import annotations

import enum
import os
import re
import sys
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from types import SimpleNamespace
from typing import Any

LEFT_OUT = object()  # an argument that keeps its default
ATOMS = {"true": True, "false": False, "None": None, "()": LEFT_OUT}
PLAIN = {int, float, bool, str, bytes, type(None)}
ADDRESS = re.compile(r" at 0x[0-9a-f]{6,}(?=[>,;])")
STANDARD_LIBRARY = os.path.dirname(os.__file__) + "/"
INSTALLED = re.compile("/(site|dist)-packages/")
own_folders: list[str] = []  # the source's package, which may itself be an installed one
# What the text of values left out, as it may or may not matter: pairs of a subject and a text.
asides: list[tuple[str, str]] = []
USUAL = {list, tuple, dict, set}

if hasattr(sys, "set_int_max_str_digits"):
    sys.set_int_max_str_digits(0)


class Written(str):
    """Text that is shown as it is."""


def hashable(value: Any) -> Any:
    """The nearest value that can be a key, since `any` holds lists and dicts too."""
    if type(value) in (list, tuple, dict, set):
        return tuple(map(hashable, value))
    return value


def decode(tokens: Iterator[str], build: Callable[[str, Any], Any]) -> Any:
    token = next(tokens)
    tag = token[0]
    if tag < "a":
        return int(token)
    if tag == "f":
        return float(token[1:])
    if tag in "sa":
        text = "".join([chr(int(next(tokens))) for _ in range(int(token[1:]))])
        return text if tag == "s" else ATOMS.get(text, text)
    items = [decode(tokens, build) for _ in range(int(token[1:]))]
    if tag == "w":
        return build(*items)
    if tag == "m":
        return {hashable(key): value for key, value in items}
    return tuple(items) if tag == "t" else bytes(items) if tag == "b" else items


def encode(constant: int | float | str | bytes) -> str:
    if isinstance(constant, (int, float)):
        return f"f{constant!r}" if isinstance(constant, float) else str(int(constant))
    codes = constant if isinstance(constant, bytes) else map(ord, constant)
    return " ".join([f"s{len(constant)}", *map(str, codes)])


def one_line(text: str) -> str:
    return ADDRESS.sub("", text).replace("\n", "\\n").replace("\r", "\\r").replace("\0", "\\0")


def attributes(value: object) -> dict[str, Any]:
    slots = [slot for kind in type(value).__mro__ for slot in getattr(kind, "__slots__", ())]
    return {**{s: getattr(value, s) for s in slots if hasattr(value, s) and s[:2] != "__"},
            **getattr(value, "__dict__", {})}


def public_attributes(value: object) -> dict[str, Any]:
    return {name: item for name, item in sorted(attributes(value).items()) if name[:1] != "_"}


def is_library_path(path: str) -> bool:
    return ((path.startswith(STANDARD_LIBRARY) or bool(INSTALLED.search(path)))
            and not path.startswith(tuple(own_folders)))


def is_from_library(definition: object) -> bool:
    """Of a class or a function."""
    path = getattr(sys.modules.get(definition.__module__), "__file__", None) or STANDARD_LIBRARY
    return is_library_path(path)


class Writer:
    """Like repr, but sets and dicts are sorted, and nothing shows an address or is abridged."""

    def __init__(self, may_consume: bool = False) -> None:
        self.may_consume = may_consume  # iterators, once the code has no more use for them
        self.is_opaque = False  # something was written that unequal values would share
        self.parents: set[int] = set()

    def show(self, value: Any) -> str:
        if type(value) in PLAIN:
            return repr(value)
        identity = object.__hash__(value)  # id() is audited, and so far slower
        if identity in self.parents:
            return "..."
        self.parents.add(identity)
        text = self.collection(value)
        self.parents.remove(identity)
        return text

    def collection(self, value: Any) -> str:
        kind, show = type(value), self.show
        if kind not in USUAL and isinstance(value, (list, tuple, Mapping, set, frozenset)):
            asides.append(("the type of a collection", kind.__name__))
        if isinstance(value, (list, tuple, deque)):
            text = ", ".join([repr(v) if type(v) in PLAIN else show(v) for v in value])
            if hasattr(value, "_fields") or kind is deque:
                return f"{kind.__name__}({text})"
            return f"[{text}]" if isinstance(value, list) else f"({text}{',' * (len(value) == 1)})"
        if isinstance(value, Mapping):
            pairs = [f"{show(k)}: {show(v)}" for k, v in value.items()]
            return f"{{{', '.join(pairs if kind.__name__ == 'OrderedDict' else sorted(pairs))}}}"
        if isinstance(value, (set, frozenset)):
            return f"{{{', '.join(sorted(map(show, value)))}}}" if value else "set()"
        if self.may_consume and isinstance(value, Iterator):
            return show(list(value))
        return self.instance(value)

    def instance(self, value: Any) -> str:
        kind = type(value)
        if kind is Written:
            return str(value)
        if isinstance(value, enum.Enum):
            return f"{kind.__name__}.{value.name}"
        if isinstance(value, BaseException):
            return show_exception(value)
        if kind.__module__ == "numpy" and hasattr(value, "tolist"):
            return self.show(value.tolist())
        if isinstance(value, re.Match):
            return self.fields(kind, {"span": value.span(), "groups": (value[0], *value.groups())})
        if hasattr(value, "__dataclass_fields__"):
            return self.fields(kind, {name: getattr(value, name, None)
                                      for name in value.__dataclass_fields__})
        state = attributes(value)
        is_all_public = state and state.keys() == public_attributes(value).keys()
        if (getattr(kind, "__repr__") is object.__repr__ or kind is SimpleNamespace
                or is_all_public and not any(map(is_from_library, kind.__mro__[:-1]))):
            return self.fields(kind, dict(sorted(state.items())))
        return self.by_repr(value)

    def by_repr(self, value: Any) -> str:
        """A repr of the user's own is often only a label, so public attributes come with it."""
        kind = type(value)
        fields = {} if is_from_library(kind) else public_attributes(value)
        try:
            text = repr(value)
        except Exception:  # a half-built object; the code under test must not see this
            return self.fields(kind, dict(sorted(attributes(value).items())))
        if not is_from_library(kind):
            asides.extend(("private attributes", self.show(item)) for name, item
                          in attributes(value).items() if name[:1] == "_")
        is_named = "<" not in getattr(value, "__qualname__", "<") and callable(value)
        self.is_opaque |= bool(ADDRESS.search(text)) and not fields and not is_named
        return f"{self.fields(kind, fields)} as {one_line(text)}" if fields else one_line(text)

    def fields(self, kind: type, fields: dict[str, Any]) -> str:
        return f"{kind.__name__}({', '.join([f'{k}={self.show(v)}' for k, v in fields.items()])})"


def show(value: Any) -> str:
    return repr(value) if type(value) in PLAIN else Writer().show(value)


def show_call(name: str, arguments: Iterable[Any], keywords: Mapping[str, Any]) -> str:
    shown = [*map(show, arguments), *(f"{k}={show(v)}" for k, v in keywords.items())]
    return f"{name}({', '.join(shown)})"


def take_asides() -> str:
    by_subject: dict[str, list[str]] = {}
    for subject, text in sorted(asides):
        by_subject.setdefault(subject, []).append(text)
    asides.clear()
    return "".join([f"aside {zlib.crc32(ascii(texts).encode()):x} {subject}\n"
                    for subject, texts in by_subject.items()])


def show_exception(error: BaseException) -> str:
    if isinstance(error, RecursionError):  # its message depends on where the stack ran out
        return "RecursionError()"
    fields = {} if is_from_library(type(error)) else public_attributes(error)
    plain = {name: item for name, item in fields.items() if type(item) in PLAIN}
    if not is_from_library(type(error)):
        asides.append(("the classes of an exception",
                       " ".join([kind.__name__ for kind in type(error).__mro__])))
    return one_line(show_call(type(error).__name__, error.args, plain))
