"""A pytest plugin that reports each test and imposes an order.

It is loaded through PYTEST_PLUGINS. steps/runners/shim.c has the protocol.
"""

from __future__ import annotations

import os
from typing import Callable, Generator, TypeVar

import pytest
from bisector_plan import ESCAPES, Plan, is_wanted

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


def result_after(result: str, report: pytest.TestReport) -> str:
    if report.failed:
        return "fail"
    if result == "unfinished" and report.skipped:
        return "skip"
    if result == "unfinished" and report.when == "call" and report.passed:
        return "pass"
    return result


class Follower:
    """What holds for tests in this process and in xdist's workers."""

    def __init__(self, plan: Plan, config: pytest.Config) -> None:
        self.plan = plan
        self.config = config

    def relative(self, path: os.PathLike[str]) -> str:
        """Ids are relative to the root folder, but arguments to the working one."""
        return os.path.relpath(path, self.config.invocation_params.dir)

    def start(self, nodeid: str, path: os.PathLike[str]) -> None:
        _, colons, rest = nodeid.partition("::")
        self.plan.start(nodeid, self.relative(path) + colons + rest, self.relative(path))

    def pytest_unconfigure(self) -> None:
        self.plan.events.close()


class Serial(Follower):
    result = "pass"

    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> pytest.CollectReport | None:
        if not isinstance(collector, pytest.Module) or isinstance(collector, pytest.Package):
            return None
        if self.relative(collector.path) in self.plan.unloaded:
            return pytest.CollectReport(collector.nodeid, "passed", None, [])
        self.plan.emit("loaded", self.relative(collector.path))
        return None

    @hookwrapper
    def pytest_collection_finish(self, session: pytest.Session) -> Generator[None, None, None]:
        yield
        if self.plan.ids:
            items = {item.nodeid.translate(ESCAPES): item for item in session.items}
            session.items = [items[nodeid] for nodeid in self.plan.ids if nodeid in items]

    @hookwrapper
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, None, None]:
        self.start(item.nodeid, item.path)
        self.result = "unfinished"
        started = self.plan.clock()
        yield
        seconds = self.plan.clock() - started
        if self.result != "unfinished" and self.plan.finish(item.nodeid, self.result, seconds):
            item.session.shouldstop = "the scan is over"

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self.result = result_after(self.result, report)


class Workers(Follower):
    """Each of xdist's workers is a scope, with an order of its own."""

    def __init__(self, plan: Plan, config: pytest.Config) -> None:
        super().__init__(plan, config)
        self.running: dict[str, tuple[str, float]] = {}
        self.files: set[str] = set()

    def pytest_xdist_node_collection_finished(self, ids: list[str]) -> None:
        for file in (nodeid.partition("::")[0] for nodeid in ids):
            if file not in self.files:
                self.files.add(file)
                self.plan.emit("loaded", self.relative(self.config.rootpath / file))

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        nodeid = report.nodeid
        if self.config.option.dist == "loadgroup" and nodeid.rfind("@") > nodeid.rfind("]"):
            nodeid = nodeid.rpartition("@")[0]
        if nodeid not in self.running:
            self.plan.emit("scope", report.node.gateway.id)
            self.start(nodeid, self.config.rootpath / nodeid.partition("::")[0])
        result, seconds = self.running.pop(nodeid, ("unfinished", 0.0))
        result, seconds = result_after(result, report), seconds + report.duration
        if report.when in ("setup", "call"):
            self.running[nodeid] = result, seconds
        elif result != "unfinished":
            self.plan.finish(nodeid, result, seconds)


def leave_other_suites_alone() -> None:
    plugins = os.environ.pop("PYTEST_PLUGINS", "").split(",")
    if set(plugins) - {__name__}:
        os.environ["PYTEST_PLUGINS"] = ",".join(name for name in plugins if name != __name__)


@hookwrapper
def pytest_cmdline_main(config: pytest.Config) -> Generator[None, None, None]:
    if is_wanted():
        plan = Plan("pytest")
        leave_other_suites_alone()
        for operand in config.option.file_or_dir or []:
            plan.emit("operand", operand)
        for name, option in KEEP_ORDER.items():
            if hasattr(config.option, name):
                plan.emit("option", option)
        has_workers = bool(getattr(config.option, "numprocesses", None))
        if has_workers:
            plan.emit("option", "-n0")
        if plan.ids:
            config.option.maxfail = 0
            config.option.numprocesses = 0
            config.option.dist = "no"
        follower = Workers if has_workers and not plan.ids else Serial
        config.pluginmanager.register(follower(plan, config))
    yield
