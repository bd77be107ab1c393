"""A pytest plugin that reports each test and imposes an order.

It is loaded through PYTEST_PLUGINS. steps/runners/shim.c has the protocol.
"""

from __future__ import annotations

import os
import time
from typing import Callable, Generator, TypeVar

import pytest

ESCAPES = str.maketrans({"\0": r"\x00", "\t": r"\t", "\n": r"\n", "\r": r"\r"})

# Options that stop a plugin from reordering, for the command that reproduces the failure.
KEEP_ORDER = {
    "random_order_bucket": "--random-order-bucket=none",
    "randomly_reorganize": "--randomly-dont-reorganize",
}

Hook = TypeVar("Hook", bound=Callable[..., object])


def hookwrapper(hook: Hook) -> Hook:
    """pytest's own decorator has no types in older versions."""
    pytest.hookimpl(hookwrapper=True)(hook)
    return hook


class Session:
    """The plan to follow and the events to write, for one run."""

    def __init__(self) -> None:
        # Takes the variables, so that a suite that a test starts is left alone.
        events = os.environ.pop("BISECT_EVENTS", os.devnull)
        plan = os.environ.pop("BISECT_TESTS", None)
        self.stop_at = os.environ.pop("BISECT_STOP_AT", None)
        plugins = os.environ.pop("PYTEST_PLUGINS", "").split(",")
        if set(plugins) - {__name__}:
            os.environ["PYTEST_PLUGINS"] = ",".join(name for name in plugins if name != __name__)
        self.events = open(events, "ab", buffering=0)
        self.pid = os.getpid()
        self.plan: list[str] = []
        if plan:
            with open(plan, encoding="utf-8", newline="\n") as file:
                self.plan = file.read().split("\n")[:-1]
        self.result = "pass"
        self.clock = time.monotonic  # tests may patch the module
        self.selectors: dict[str, str] = {}

    def emit(self, *fields: object) -> None:
        if os.getpid() == self.pid:
            line = "\t".join(str(field).translate(ESCAPES) for field in fields)
            self.events.write(f"{line}\n".encode("utf-8", "replace"))

    @hookwrapper
    def pytest_collection_finish(self, session: pytest.Session) -> Generator[None, None, None]:
        yield
        if self.plan:
            items = {item.nodeid.translate(ESCAPES): item for item in session.items}
            session.items = [items[nodeid] for nodeid in self.plan if nodeid in items]
        self.selectors = {item.nodeid: selector(item) for item in session.items}

    @hookwrapper
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, None, None]:
        self.emit("start", item.nodeid, self.selectors.get(item.nodeid, item.nodeid))
        self.result = "unfinished"
        started = self.clock()
        yield
        if self.result != "unfinished":
            self.emit(self.result, item.nodeid, self.clock() - started)
        if self.result == self.stop_at and item.nodeid.translate(ESCAPES) == self.plan[-1]:
            item.session.shouldstop = "the scan is over"

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed:
            self.result = "fail"
        elif self.result == "unfinished" and report.skipped:
            self.result = "skip"
        elif self.result == "unfinished" and report.when == "call" and report.passed:
            self.result = "pass"

    def pytest_unconfigure(self) -> None:
        self.events.close()


def selector(item: pytest.Item) -> str:
    """Ids are relative to the root folder, but arguments to the working one."""
    _, colons, rest = item.nodeid.partition("::")
    return os.path.relpath(item.path, item.config.invocation_params.dir) + colons + rest


@hookwrapper
def pytest_cmdline_main(config: pytest.Config) -> Generator[None, None, None]:
    if "BISECT_EVENTS" in os.environ or "BISECT_TESTS" in os.environ:
        session = Session()
        config.pluginmanager.register(session)
        session.emit("runner", "pytest")
        for operand in config.option.file_or_dir or []:
            session.emit("operand", operand)
        for name, option in KEEP_ORDER.items():
            if hasattr(config.option, name):
                session.emit("option", option)
        if getattr(config.option, "numprocesses", None):
            config.option.numprocesses = 0  # xdist's workers have no common order
            config.option.dist = "no"
            session.emit("option", "-n0")
        if session.plan:
            config.option.maxfail = 0
    yield
