"""As `sitecustomize`, records the arguments with which a project's tests call one function."""
from __future__ import annotations

import enum
import inspect
import os
import sys
import threading
from types import FrameType
from typing import Any

MAX_CALLS = 2000
MAX_LENGTH = 4096
MAX_OBJECTS = 100_000
STANDARD_LIBRARY = os.path.dirname(os.__file__)
LEFT_OUT = "a2 40 41"
FILE = os.path.basename(os.environ["BISECT_SOURCE"])
NAME = os.environ["BISECT_FUNCTION"].rpartition(".")[2]
FIELDS = {"date": ("year", "month", "day"), "timedelta": ("days", "seconds", "microseconds"),
          "datetime": ("year", "month", "day", "hour", "minute", "second", "microsecond")}
seen: set[str] = set()
made: dict[int, tuple[object, str]] = {}  # by id: objects, and the calls that made them


def sequence(tag: str, items: list[str]) -> str:
    if len(items) > MAX_LENGTH:
        raise ValueError("too long")
    return " ".join([f"{tag}{len(items)}", *items])


def text(tag: str, characters: str) -> str:
    return sequence(tag, [str(ord(each)) for each in characters])


def encode(value: Any) -> str:
    kind = type(value)
    if value is None or kind is bool:
        return text("a", "None" if value is None else str(value).lower())
    if kind is float or kind is int and abs(value) < 2 ** 64:
        return f"f{value!r}" if kind is float else str(value)
    if kind is str:
        return text("s", value)
    if kind in (list, tuple, bytes):
        return sequence(kind.__name__[0], [encode(item) for item in value])
    if kind is dict:
        return sequence("m", [encode(pair) for pair in value.items()])
    if kind is range:
        return encode(list(value[:MAX_LENGTH + 1]))
    if kind in (set, frozenset):
        return f"w2 {text('a', kind.__name__)} {sequence('l', sorted(map(encode, value)))}"
    if kind.__module__ == "datetime" and kind.__name__ in FIELDS:
        parts = tuple(getattr(value, field) for field in FIELDS[kind.__name__])
        return f"w2 {text('a', kind.__name__)} {encode(parts)}"
    if isinstance(value, enum.Enum):
        return f"w2 {text('a', kind.__name__)} {text('s', value.name)}"
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return f"w2 {text('a', kind.__name__)} {encode(tuple(value))}"
    if id(value) in made:
        return f"w2 {text('a', kind.__name__)} {made[id(value)][1]}"
    raise ValueError("an object")


def argument(value: Any) -> str:
    try:
        return encode(value)
    except (ValueError, RecursionError):
        return LEFT_OUT


def arguments_of(frame: FrameType) -> list[Any]:
    info = inspect.getargvalues(frame)
    values = [info.locals.get(name) for name in info.args]
    if info.varargs:
        values.insert(frame.f_code.co_argcount, list(info.locals.get(info.varargs, ())))
    return values


def note_object(frame: FrameType) -> None:
    """An object is recorded as it was made, by its own class's `__init__`, which comes first."""
    own, *values = arguments_of(frame) or [None]
    home = getattr(sys.modules.get(type(own).__module__), "__file__", None) or STANDARD_LIBRARY
    is_library = home.startswith(STANDARD_LIBRARY) or "-packages/" in home
    if not is_library and id(own) not in made and len(made) < MAX_OBJECTS:
        made[id(own)] = own, sequence("t", [argument(value) for value in values])


def profile(frame: FrameType, event: str, _: object) -> None:
    code = frame.f_code
    if event == "call" and code.co_name == "__init__":
        note_object(frame)
    if event != "call" or code.co_name != NAME or os.path.basename(code.co_filename) != FILE:
        return
    line = sequence("t", [argument(value) for value in arguments_of(frame)])
    if line not in seen and len(seen) < MAX_CALLS:
        seen.add(line)
        with open(os.path.join(os.path.dirname(__file__), "calls"), "a") as calls:
            calls.write(line + "\n")


sys.setprofile(profile)
threading.setprofile(profile)
