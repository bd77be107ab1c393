"""Notes what changed lines pass to functions that have not changed. If that differs and the result
does not, the change has an effect that no input has brought out yet."""
from __future__ import annotations

import functools
import pathlib
import sys
import zlib
from types import FunctionType
from typing import Any

from diverge_text import PLAIN, is_from_library

MAX_CALLS = 64


class Callees:
    def __init__(self) -> None:
        self.names = pathlib.Path("../callees").absolute()  # written after `ready`
        self.modules: list[str] = []  # the user's
        self.calls: list[tuple[str, int, str]] = []  # name, number of arguments, the plain ones

    def start(self, rebound: set[str]) -> None:
        names = self.names.read_text("utf-8").split() if self.names.exists() else []
        for module in self.modules:
            scope = getattr(sys.modules.get(module), "__dict__", {})
            for name in set(names) - rebound:
                if type(scope.get(name)) is FunctionType and not is_from_library(scope[name]):
                    scope[name] = self.watched(name, scope[name])
        self.modules = []

    def watched(self, name: str, function: FunctionType) -> Any:
        @functools.wraps(function)
        def wrapper(*arguments: Any, **keywords: Any) -> Any:
            if len(self.calls) < MAX_CALLS:
                values = [*arguments, *keywords.values()]
                plain = sorted([repr(value) for value in values if type(value) in PLAIN])
                self.calls.append((name, len(values), ",".join(plain)))
            return function(*arguments, **keywords)

        wrapper.__dict__ = function.__dict__
        return wrapper

    def take_asides(self) -> str:
        """Versions that make other numbers of calls cannot be compared by them."""
        calls, self.calls = sorted(self.calls), []
        lines = ""
        for name in sorted({call[0] for call in calls}) if len(calls) < MAX_CALLS else []:
            own = [call for call in calls if call[0] == name]
            key, digest = (zlib.crc32(ascii(part).encode()) for part in
                           ([call[:2] for call in own], own))
            lines += f"aside {key:08x}:{digest:x} what it passes to {name}\n"
        return lines
