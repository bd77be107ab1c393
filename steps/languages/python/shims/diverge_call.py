"""Answers requests, running each call within its time limit."""
from __future__ import annotations

import functools
import gc
import inspect
import itertools
import opcode
import os
import signal
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator
from types import CoroutineType, FrameType
from typing import Any, TextIO, TypeVar

from diverge_callees import Callees
from diverge_cover import Coverage
from diverge_effects import CONTAINERS, Global, Output, Outside, state_of, watch_logging
from diverge_text import (PLAIN, Writer, asides, is_from_library, is_library_path, show,
                          show_call, show_exception, take_asides)
from diverge_types import Types

T = TypeVar("T")
MAX_VALUES = 100_000
MAX_YIELDED = 10_000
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


def is_misfit(error: BaseException) -> bool:
    """Whether it may only mean that a value is of the wrong type."""
    return (isinstance(error, (TypeError, AttributeError, NameError, ImportError))
            and not is_deliberate(error))


def is_deliberate(error: BaseException) -> bool:
    last = error.__traceback__
    while last and last.tb_next:
        last = last.tb_next
    return bool(last and opcode.opname[last.tb_frame.f_code.co_code[last.tb_lasti]]
                == "RAISE_VARARGS" and not is_library_path(last.tb_frame.f_code.co_filename))


class Caller:
    def __init__(self, source: str, has_points: bool) -> None:
        self.source = source
        self.coverage = Coverage()
        self.outside = Outside()
        self.callees = Callees()
        self.globals: list[Global] = []
        self.arguments: list[Any] | None = None  # of the call in hand, once they are built
        self.before: object = None  # their state then, if they can change
        self.counts = False  # whether the call shows anything about the lines that it ran
        self.has_points = has_points
        self.lines: list[str] = []
        self.room = 0  # how many more values may take the quick way
        self.explain: int | None = None
        self.context: list[str] = []
        self.is_cut = self.is_running = self.timed_out = False
        self.yielded: list[Any] = []
        self.earlier: tuple[Callable[[], str], str] | None = None  # a call, and its answer
        self.caches: list[Any] = []  # a call that one of them answers would reach no point

    def hooks(self) -> dict[str, Any]:
        """What the rewritten code calls."""
        return {"_diverge_note": self.note, "_diverge_call": self.call, **self.coverage.hooks()}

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
        self.arguments = values = [*arguments, *keywords.values()]
        if not PLAIN.issuperset(map(type, values)):
            self.before = state_of(values)
        asides.clear()
        self.callees.calls.clear()
        for cache in self.caches:
            cache.cache_clear()
        result = function(*arguments, **keywords)
        if isinstance(result, CoroutineType):
            import asyncio  # slow to load, and seldom needed
            result = asyncio.run(result)
        if isinstance(result, Iterator):
            self.yielded.extend(itertools.islice(result, MAX_YIELDED))
            self.is_cut |= len(self.yielded) == MAX_YIELDED
            result = self.yielded
        if self.has_points:
            return "return\n"
        if result is None:  # then the arguments are part of the ending
            self.before = None
        if isinstance(result, CONTAINERS):
            return self.sharing(result, values) + returned(result, values)
        return returned(result, values)

    def sharing(self, result: object, arguments: list[Any]) -> str:
        """A copy and its original look alike, until the caller changes one of them."""
        if any([result is argument for argument in arguments]):
            return "effect returns its argument, not a copy\n"
        return "".join([f"effect global {each.label} is returned, not a copy\n"
                        for each in self.globals if result is each.value])

    def raised(self, error: BaseException) -> str:
        after = f" after {show(self.yielded)}" if self.yielded and not self.has_points else ""
        remark = "opaque\n" if isinstance(error, ImportError) else ""
        if is_misfit(error) or self.arguments is None:
            remark += "misfit\n"
            self.counts = False
        return f"{remark}raise {show_exception(error)}{after}\n"

    def run(self, function: Callable[..., Any], types: Types, tokens: list[str],
            seconds: float) -> str:
        self.lines = []
        self.context = []
        self.yielded = []
        self.room = MAX_VALUES if self.explain is None or self.explain < 0 else self.explain
        self.is_cut = self.timed_out = False
        self.arguments = self.before = None
        self.counts = True
        try:
            try:
                signal.setitimer(signal.ITIMER_PROF, seconds, REPEAT_SECONDS)
                self.is_running = self.outside.is_watching = True
                ending = self.invoke(function, types, tokens)
            finally:
                self.is_running = self.outside.is_watching = False
        except MemoryError:
            self.counts = False
            return "memory\n"
        except BaseException as error:
            self.is_running = False
            ending = "" if self.timed_out else self.raised(error)
            if self.explain == -1:
                self.context = frame_lines(reversed(list(traceback.walk_tb(error.__traceback__))))
        if self.timed_out:
            self.counts = False
            return "timeout\n"
        return "".join(self.lines + self.context) + ("cut\n" if self.is_cut else "") + ending

    def effects(self, output: Output, answer: str, again: Callable[[], str]) -> str:
        """Also puts the globals back."""
        lines = output.take()
        if self.before is not None and self.arguments and state_of(self.arguments) != self.before:
            lines += f"effect leaves the arguments ({', '.join(map(show, self.arguments))})\n"
        lines += take_asides() if asides else ""
        lines += self.callees.take_asides() if self.callees.calls else ""
        changed = [each for each in self.globals if each.has_changed()]
        if changed:
            lines += "".join([each.effect() for each in changed])
            # What is left in a global that only this version has shows in the next call.
            is_repeatable = self.counts and not self.has_points and not self.outside.has_files()
            second = again() if is_repeatable else answer
            if second != answer and self.counts:
                lines += f"effect when called again: {second.splitlines()[-1]}\n"
            elif is_repeatable and self.counts:
                lines += self.check_history(answer, again)
            output.take()
            asides.clear()
            for each in self.globals:
                if each.has_changed():
                    each.restore()
        return lines

    def check_history(self, answer: str, again: Callable[[], str]) -> str:
        """A cache with too short a key gives the right answer twice, but not to another input."""
        earlier, self.earlier = self.earlier, (again, answer)
        is_as_before = not earlier or self.explain is not None or earlier[0]() == earlier[1]
        return "" if is_as_before or not self.counts else "unseen depends on earlier calls\n"

    def answer(self, output: Output, run: Callable[[], str]) -> str:
        coverage = self.coverage
        coverage.counts.clear()
        coverage.arms.clear()
        answer = run()
        news = coverage.news() if self.counts else ""
        effects = self.effects(output, answer, run)
        if news and not self.outside.has_files():
            coverage.watching.append(True)
            self.effects(output, run(), run)
            coverage.watching.clear()
            news += coverage.take_hints()
        noticed, self.outside.noticed = self.outside.noticed, ""
        return news + noticed + effects + answer

    def serve(self, name: str, function: Callable[..., Any], types: Types,
              requests: TextIO, answers: TextIO) -> None:
        signal.signal(signal.SIGPROF, self.alarm)
        if self.has_points:
            cached = type(functools.lru_cache(len))
            self.caches = [each for each in gc.get_objects()
                           if type(each) is cached and not is_from_library(each)]
        output = Output(self.source)
        watch_logging()
        for request in requests:
            if self.callees.modules:
                self.callees.start({each.name for each in self.globals})
            verb, *tokens = request.split()
            if verb == "show":
                answer = f"return {types.show_call(name, tokens)}\n"
                self.before, self.counts = None, False
                self.effects(output, "", str)
            else:
                seconds = int(tokens.pop(0)) / 1000
                self.explain = int(tokens.pop(0)) if verb == "explain" else None
                answer = self.answer(output, functools.partial(
                    self.run, function, types, tokens, seconds))
            answers.write(answer)
            answers.flush()
