"""Answers requests, running each call within its time limit."""
from __future__ import annotations

import functools
import gc
import inspect
import os
import signal
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator
from types import CoroutineType, FrameType
from typing import Any, TextIO, TypeVar

from diverge_text import PLAIN, Writer, is_from_library, show, show_call, show_exception
from diverge_types import Types

T = TypeVar("T")
MAX_VALUES = 100_000
MAX_FRAMES = 8
SHOWING_FRAMES = 10_000
REPEAT_SECONDS = 0.01  # the alarm comes again, in case the code swallowed it


class Timeout(BaseException):
    pass


def frame_lines(frames: Iterable[tuple[FrameType, int]]) -> list[str]:
    here = os.path.dirname(__file__)
    return [f"frame {frame.f_code.co_name} ({os.path.basename(frame.f_code.co_filename)}:{line})\n"
            for frame, line in frames
            if os.path.dirname(frame.f_code.co_filename) != here][:MAX_FRAMES]


def enclosing_call(frame: FrameType) -> str:
    while frame.f_code.co_name.endswith(("comp>", "<genexpr>")) and frame.f_back:
        frame = frame.f_back
    info = inspect.getargvalues(frame)
    return show_call(frame.f_code.co_name, [], {a: info.locals.get(a) for a in info.args})


def returned(result: object, arguments: list[object]) -> str:
    """The ending of a call with no points. One that returns None is judged by its arguments."""
    if result is not None and type(result) in PLAIN:
        return f"return {result!r}\n"
    writer = Writer(may_consume=True)
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(limit, SHOWING_FRAMES))
    try:
        text = writer.show(result)
        if result is None and any(type(argument) not in PLAIN for argument in arguments):
            text += f", leaving ({', '.join(map(show, arguments))})"
    except RecursionError:
        return "opaque\nreturn (nested too deeply)\n"
    finally:
        sys.setrecursionlimit(limit)
    return "opaque\n" * writer.is_opaque + f"return {text}\n"


class Caller:
    def __init__(self, has_points: bool) -> None:
        self.has_points = has_points
        self.lines: list[str] = []
        self.room = 0  # how many more values may take the quick way
        self.explain: int | None = None
        self.context: list[str] = []
        self.is_cut = self.is_running = self.timed_out = False
        self.yielded: list[Any] = []
        self.caches: list[Any] = []  # a call that one of them answers would reach no point

    def hooks(self) -> dict[str, Any]:
        """What the rewritten code calls."""
        return {"_diverge_note": self.note, "_diverge_call": self.call}

    def note(self, prefix: str, value: T) -> T:
        if len(self.lines) >= self.room:
            self.note_rare(prefix, value, None)
        elif type(value) is int and -9 ** 99 < value < 9 ** 99 or type(value) is bool:
            self.lines.append(f"{prefix}{value}\n")
        else:
            writer = Writer()
            self.lines.append(f"{prefix}{writer.show(value)}\n" + "opaque\n" * writer.is_opaque)
        return value

    def call(self, prefix: str, name: str, function: Callable[..., T], /,
             *arguments: Any, **keywords: Any) -> T:
        shown = None if self.explain is None else show_call(name, arguments, keywords)
        value = function(*arguments, **keywords)
        if len(self.lines) >= self.room:
            self.note_rare(prefix, value, shown)
            return value
        return self.note(prefix, value)

    def note_rare(self, prefix: str, value: object, call: str | None) -> None:
        """The value to explain, or one past the limit."""
        if self.room in (0, MAX_VALUES) and self.explain != self.room:
            self.is_cut = True
            return
        frame = sys._getframe(2)
        self.context = [f"arguments {call or enclosing_call(frame)}\n",
                        *frame_lines(traceback.walk_stack(frame))]
        self.room = MAX_VALUES
        self.lines.append(f"{prefix}{show(value)}\n")

    def alarm(self, _signal: int, _frame: FrameType | None) -> None:
        if self.is_running:
            self.timed_out = True
            raise Timeout

    def invoke(self, function: Callable[..., Any], types: Types, tokens: list[str]) -> str:
        arguments, keywords = types.arguments(tokens)
        for cache in self.caches:
            cache.cache_clear()
        result = function(*arguments, **keywords)
        if isinstance(result, CoroutineType):
            import asyncio  # slow to load, and seldom needed
            result = asyncio.run(result)
        if isinstance(result, Iterator):
            self.yielded.extend(result)
            result = self.yielded
        if self.has_points:
            return "return\n"
        return returned(result, [*arguments, *keywords.values()])

    def raised(self, error: BaseException) -> str:
        after = f" after {show(self.yielded)}" if self.yielded and not self.has_points else ""
        remark = "opaque\n" if isinstance(error, ImportError) else ""
        return f"{remark}raise {show_exception(error)}{after}\n"

    def run(self, function: Callable[..., Any], types: Types, tokens: list[str],
            seconds: float) -> str:
        self.lines = []
        self.context = []
        self.yielded = []
        self.room = MAX_VALUES if self.explain is None or self.explain < 0 else self.explain
        self.is_cut = self.timed_out = False
        try:
            try:
                signal.setitimer(signal.ITIMER_PROF, seconds, REPEAT_SECONDS)
                self.is_running = True
                ending = self.invoke(function, types, tokens)
            finally:
                self.is_running = False
        except MemoryError:
            return "memory\n"
        except BaseException as error:
            self.is_running = False
            ending = "" if self.timed_out else self.raised(error)
            if self.explain == -1:
                self.context = frame_lines(reversed(list(traceback.walk_tb(error.__traceback__))))
        if self.timed_out:
            return "timeout\n"
        return "".join(self.lines + self.context) + ("cut\n" if self.is_cut else "") + ending

    def serve(self, name: str, function: Callable[..., Any], types: Types,
              requests: TextIO, answers: TextIO) -> None:
        signal.signal(signal.SIGPROF, self.alarm)
        if self.has_points:
            cached = type(functools.lru_cache(len))
            self.caches = [each for each in gc.get_objects()
                           if type(each) is cached and not is_from_library(each)]
        for request in requests:
            verb, *tokens = request.split()
            if verb == "show":
                answer = f"return {show_call(name, *types.arguments(tokens))}\n"
            else:
                seconds = int(tokens.pop(0)) / 1000
                self.explain = int(tokens.pop(0)) if verb == "explain" else None
                answer = self.run(function, types, tokens, seconds)
            answers.write(answer)
            answers.flush()
