"""What the shims for pytest and unittest share. steps/runners/shim.c has the protocol."""

from __future__ import annotations

import os
import time

ESCAPES = str.maketrans({"\0": r"\x00", "\t": r"\t", "\n": r"\n", "\r": r"\r"})


def is_wanted() -> bool:
    return "BISECT_EVENTS" in os.environ or "BISECT_TESTS" in os.environ


def read_lines(path: str | None) -> list[str]:
    if not path:
        return []
    with open(path, encoding="utf-8", newline="\n") as file:
        return file.read().split("\n")[:-1]


class Plan:
    """The tests to run and the events to write, for one run."""

    def __init__(self, runner: str) -> None:
        # Takes the variables, so that a suite that a test starts is left alone.
        self.events = open(os.environ.pop("BISECT_EVENTS", os.devnull), "ab", buffering=0)
        self.ids = read_lines(os.environ.pop("BISECT_TESTS", None))
        self.unloaded = set(read_lines(os.environ.pop("BISECT_UNLOADED", None)))
        self.stop_at = os.environ.pop("BISECT_STOP_AT", None)
        self.pid = os.getpid()
        self.clock = time.monotonic  # tests may patch the module
        self.emit("runner", runner)

    def emit(self, *fields: object) -> None:
        if os.getpid() == self.pid:
            line = "\t".join(str(field).translate(ESCAPES) for field in fields)
            self.events.write(f"{line}\n".encode("utf-8", "replace"))

    def start(self, test: str, selector: str, file: str) -> None:
        self.emit("file", file)
        self.emit("start", test, selector)

    def finish(self, test: str, result: str, seconds: float) -> bool:
        """Returns whether a scan ends here."""
        self.emit(result, test, seconds)
        return result == self.stop_at and test.translate(ESCAPES) == self.ids[-1]
