"""Makes unittest's runner report each test and follow an order.

Python loads this at start-up, from PYTHONPATH. steps/runners/shim.c has the protocol.
"""

from __future__ import annotations

import copy
import importlib.machinery
import importlib.util
import os
import sys
import unittest
from typing import Any, Iterator

from bisector_plan import ESCAPES, Plan, is_wanted, read_lines

HOME = os.getcwd()  # tests may leave it


def each_test(suite: Any) -> Iterator[unittest.TestCase]:
    if isinstance(suite, unittest.TestCase):
        yield suite
    else:
        for part in suite:
            yield from each_test(part)


def file_of(test: unittest.TestCase) -> str:
    module = sys.modules.get(type(test).__module__)
    return os.path.relpath(getattr(module, "__file__", None) or HOME, HOME)


def following(base: Any, plan: Plan, tests: list[unittest.TestCase]) -> type:
    """The runner's class of results, made to tell the plan of each test."""

    class Result(base):  # type: ignore[misc]
        upcoming = 0  # the index of the next test to start
        before: tuple[int, int, float] | None = None

        def wrong(self) -> int:
            return len(self.failures) + len(self.errors) + len(self.unexpectedSuccesses)

        def startTest(self, test: unittest.TestCase) -> None:
            plan.start(test.id(), test.id(), file_of(test))
            self.before = self.wrong(), len(self.skipped), plan.clock()
            super().startTest(test)

        def stopTest(self, test: unittest.TestCase) -> None:
            super().stopTest(test)
            if not self.before:  # some Pythons do not start a test that they skip
                self.pass_over(test, "skip")
                return
            wrong, skipped, started = self.before
            self.before = None
            self.upcoming += 1
            is_skipped = any(which is test for which, _ in self.skipped[skipped:])
            result = "fail" if self.wrong() > wrong else "skip" if is_skipped else "pass"
            if plan.finish(test.id(), result, plan.clock() - started):
                self.stop()

        def pass_over(self, test: unittest.TestCase, result: str) -> None:
            plan.start(test.id(), test.id(), file_of(test))
            self.upcoming += 1
            if plan.finish(test.id(), result, 0):
                self.stop()

        def end_set_up(self, holder: Any, result: str) -> None:
            """`setUpClass (a.B)` stands for the tests that it keeps from starting."""
            method, _, owner = str(holder.id()).partition(" (")
            while method in ("setUpClass", "setUpModule") and self.upcoming < len(tests):
                if self.shouldStop or not tests[self.upcoming].id().startswith(f"{owner[:-1]}."):
                    break
                self.pass_over(tests[self.upcoming], result)

        def addError(self, test: Any, error: Any) -> None:
            super().addError(test, error)
            self.end_set_up(test, "fail")

        def addSkip(self, test: Any, reason: str) -> None:
            super().addSkip(test, reason)
            self.end_set_up(test, "skip")

    return Result


def hook_runner() -> None:
    run = unittest.TextTestRunner.run

    def run_plan(self: Any, test: Any) -> Any:
        if not is_wanted():
            return run(self, test)
        plan = Plan("unittest")
        tests = list(each_test(test))
        for file in dict.fromkeys(map(file_of, tests)):
            plan.emit("loaded", file)
        if plan.ids:
            by_id = {each.id().translate(ESCAPES): each for each in tests}
            tests = [copy.copy(by_id[name]) for name in plan.ids if name in by_id]
            test = unittest.TestSuite(tests)
            self.failfast = False
        self.resultclass = following(self.resultclass, plan, tests)
        with plan.events:
            return run(self, test)

    setattr(unittest.TextTestRunner, "run", run_plan)


def hook_loader(unloaded: set[str]) -> None:
    """Leaves files out, whether they are discovered or named."""
    find = getattr(unittest.TestLoader, "_find_test_path")
    load = unittest.TestLoader.loadTestsFromName

    def find_unless_unloaded(self: Any, path: str, *more: Any) -> Any:
        return (None, False) if os.path.relpath(path, HOME) in unloaded else find(self, path, *more)

    def load_unless_unloaded(self: Any, name: str, module: Any = None) -> Any:
        parts = name.split(".")
        if any("/".join(parts[:end + 1]) + ".py" in unloaded for end in range(len(parts))):
            return self.suiteClass()
        return load(self, name, module)

    setattr(unittest.TestLoader, "_find_test_path", find_unless_unloaded)
    setattr(unittest.TestLoader, "loadTestsFromName", load_unless_unloaded)


def run_hidden_sitecustomize() -> None:
    others = [folder for folder in sys.path if folder != os.path.dirname(__file__)]
    spec = importlib.machinery.PathFinder.find_spec(__name__, others)
    if spec and spec.loader:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


if is_wanted():
    hook_runner()
    hook_loader(set(read_lines(os.environ.get("BISECT_UNLOADED"))))
run_hidden_sitecustomize()
