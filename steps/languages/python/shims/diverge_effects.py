"""Notices what a call does besides returning: to its arguments, to globals, by printing, and
outside its process."""
from __future__ import annotations

import contextlib
import copy
import enum
import hashlib
import io
import marshal
import os
import sys
import warnings
from collections import deque
from typing import Any, Callable

from diverge_text import PLAIN, asides, is_from_library, is_library_path, one_line, show

MAX_PRINTED = 64 << 20
SHOWN_BYTES = 4096
CONTAINERS = (list, dict, set, deque, bytearray)
ABSENT = object()
WRITING = os.O_WRONLY | os.O_RDWR
# Audit events, and how many of their first arguments are paths.
FILE_EVENTS = {"open": 1, "os.remove": 1, "os.rmdir": 1, "os.mkdir": 1, "os.truncate": 1,
               "os.rename": 2, "os.link": 2, "os.symlink": 2, "sqlite3.connect": 1}
OTHER_EVENTS = {
    **dict.fromkeys(["subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.fork"],
                    "starts a program"),
    **dict.fromkeys(["socket.connect", "socket.bind", "socket.sendto", "socket.sendmsg"],
                    "uses a socket"),
    **dict.fromkeys(["os.chmod", "os.chown", "os.utime", "os.setxattr"], "sets a file's status"),
    **dict.fromkeys(["os.putenv", "os.unsetenv", "os.chdir"], "changes its environment"),
    **dict.fromkeys(["os.kill", "os.killpg"], "sends a signal"),
    "syslog.syslog": "writes to the system log"}


def state_of(arguments: list[Any]) -> object:
    """Equal for arguments that have not changed; quick for built-in types."""
    try:
        return marshal.dumps(arguments, 2)
    except ValueError:
        return show(arguments)


class Output:
    """Catches standard output and error, also of extensions and child processes."""

    def __init__(self, source: str) -> None:
        self.places = [(source, "FILE"), (os.path.dirname(source) + "/", ""), (os.getcwd(), ".")]
        self.streams = [(sys.stdout, 1, "prints"), (sys.stderr, 2, "prints to stderr")]
        for stream, number, _ in self.streams:
            stream.flush()
            file = os.open(f"../output{number}", os.O_RDWR | os.O_CREAT | os.O_TRUNC)
            os.dup2(file, number)
        # By default a warning comes once, and with a line number that any edit changes.
        warnings.simplefilter("always")
        warnings.simplefilter("ignore", ResourceWarning)
        setattr(warnings, "formatwarning", lambda text, kind, *_: f"{kind.__name__}: {text}\n")

    def take(self) -> str:
        lines = ""
        for stream, number, verb in self.streams:
            try:
                stream.flush()
                length = os.lseek(number, 0, os.SEEK_CUR)
            except (OSError, ValueError):  # the code closed it
                lines += "opaque\n"
                continue
            if length:
                os.lseek(number, 0, os.SEEK_SET)
                printed = os.pread(number, min(length, MAX_PRINTED), 0)
                lines += "cut\n" * (length > MAX_PRINTED) + f"effect {verb} {self.shown(printed)}\n"
        return lines

    def shown(self, printed: bytes) -> str:
        text = printed.decode(errors="backslashreplace")
        for path, stand_in in self.places:
            text = text.replace(path, stand_in)
        rest = text[SHOWN_BYTES:].encode()
        return one_line(repr(text[:SHOWN_BYTES])) + (
            f" and more ('{hashlib.sha1(rest).hexdigest()}')" if rest else "")


class Outside:
    """Notices effects that nothing compares, also those of libraries. `bisector` itself compares
    the files in the folder where the code runs."""

    def __init__(self) -> None:
        self.folder = os.getcwd() + "/"
        self.noticed = ""
        self.is_watching = False
        sys.addaudithook(self.hear)

    def hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if not self.is_watching:
            return
        if event in OTHER_EVENTS:
            self.noticed = f"unseen {OTHER_EVENTS[event]}\n"
        elif event in FILE_EVENTS and (event != "open" or arguments[2] & WRITING) and any(
                map(self.is_outside, arguments[:FILE_EVENTS[event]])):
            self.noticed = "unseen changes a file outside its folder\n"

    def is_outside(self, path: Any) -> bool:
        try:
            real = os.path.realpath(os.fsdecode(path))
        except (TypeError, ValueError):  # a descriptor, or no path at all
            return False
        return real != os.devnull and not f"{real}/".startswith(self.folder)

    def has_files(self) -> bool:
        """Then calling again, in one version only, could leave different ones."""
        return not os.path.isdir(self.folder) or bool(os.listdir(self.folder))


def watch_logging() -> None:
    """Messages that no handler prints here may be wanted where the code really runs."""
    logging = sys.modules.get("logging")
    if not logging or not hasattr(logging, "root"):
        return
    make = logging.getLogRecordFactory()

    def noted(*arguments: Any, **keywords: Any) -> Any:
        record = make(*arguments, **keywords)
        if not is_library_path(record.pathname):
            asides.append(("what it logs", show((record.levelno, record.msg, record.args))))
        return record

    logging.setLogRecordFactory(noted)
    if not logging.root.handlers:
        logging.root.setLevel(logging.DEBUG)


def is_handle(value: object) -> bool:
    """An open file, socket, database or queue, through which effects leave unseen."""
    if isinstance(value, io.IOBase):
        is_standard = id(value) in (id(sys.stdout), id(sys.stderr))
        return not is_standard and not value.closed and value.writable()
    return is_from_library(type(value)) and any(
        hasattr(type(value), method) for method in ("sendall", "commit", "execute", "put"))


def contents(value: Any) -> Any:
    """The container in which a global keeps what may change; else None."""
    if isinstance(value, CONTAINERS):
        return value
    is_own = not callable(value) and not is_from_library(type(value))
    return getattr(value, "__dict__", None) if is_own else None


class ClassScope:
    """The attributes of a class, as a module's variables are in a dict."""

    def __init__(self, kind: type) -> None:
        self.kind = kind
        self.get = vars(kind).get

    def __setitem__(self, name: str, value: object) -> None:
        setattr(self.kind, name, value)

    def __delitem__(self, name: str) -> None:
        delattr(self.kind, name)


def class_variables(kind: type) -> list[str]:
    return [name for name, value in vars(kind).items() if name[:2] != "__"
            and (type(value) in PLAIN or isinstance(value, CONTAINERS))
            and not issubclass(kind, enum.Enum)]


def kept_by(function: Any) -> list[Any]:
    """The containers that a function keeps between calls, in its defaults and its closure."""
    values = [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
    for cell in function.__closure__ or ():
        with contextlib.suppress(ValueError):  # it is empty
            values.append(cell.cell_contents)
    return [value for value in values if isinstance(value, CONTAINERS)]


class Global:
    """One variable of a module or class, which every call finds as the import left it."""

    def __init__(self, label: str, scope: dict[str, Any] | ClassScope, name: str) -> None:
        self.label, self.scope, self.name = label, scope, name
        self.value = scope.get(name, ABSENT)
        self.contents = contents(self.value)
        self.copy: Callable[[Any], Any] = copy.deepcopy
        try:
            self.saved = self.copy(self.contents)
            is_faithful = bool(self.saved == self.contents)
        except Exception:  # it holds something that cannot be copied or compared
            is_faithful = False
        self.is_deep = is_faithful
        if not is_faithful:
            self.copy = copy.copy
            self.saved = self.copy(self.contents)

    def parts(self) -> list[Global]:
        """Its objects and containers, if they must be watched one by one."""
        if self.is_deep or not isinstance(self.contents, (dict, list)):
            return []
        items = self.contents.values() if isinstance(self.contents, dict) else self.contents
        return [Global(f"{self.label}/{number}", {"": item}, "")
                for number, item in enumerate(items) if contents(item) is not None]

    def has_changed(self) -> bool:
        try:
            return (self.scope.get(self.name, ABSENT) is not self.value
                    or self.contents != self.saved)
        except Exception:
            return True

    def effect(self) -> str:
        now = self.scope.get(self.name, ABSENT)
        is_as_before = now is not self.value and show(now) == show(self.value)
        return "" if is_as_before else f"effect global {self.label} = {show(now)}\n"

    def restore(self) -> None:
        self.scope[self.name] = self.value
        if self.value is ABSENT:
            del self.scope[self.name]
        if self.contents is not None:
            self.contents.clear()
            refill = getattr(self.contents, "extend", None) or self.contents.update
            refill(self.copy(self.saved))
