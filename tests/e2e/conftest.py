"""Fixtures for end-to-end tests. $BISECTOR names the program; build/bisector is the default."""
import json
import os
import pathlib
import subprocess
import textwrap
import time

import pytest

ROOT = pathlib.Path(__file__).resolve().parents[2]
PROGRAM = os.path.abspath(os.environ.get("BISECTOR", ROOT / "build" / "bisector"))
SANITIZED = "BISECTOR_SANITIZED" in os.environ
SANITIZER_EXIT = 99
PATIENCE = 600  # seconds


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true",
                     help="leave out slow tests, and all but the first case of each test")


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: takes over two seconds, or needs a package that "
                                       "tests/packages/quick.txt does not list")


def pytest_ignore_collect(collection_path, config):
    """A module that drives the browser cannot even be imported without its packages."""
    if config.getoption("quick") and collection_path.suffix == ".py":
        return "\nfrom browser import" in collection_path.read_text() or None


def pytest_collection_modifyitems(config, items):
    if config.getoption("quick"):
        firsts = {}
        for item in items:
            if not item.get_closest_marker("slow"):
                firsts.setdefault((item.path, item.originalname), item)
        items[:] = firsts.values()


def wait_until(condition):
    """The deadline only ends a test that would hang."""
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)


def with_enough_time(attempt, was_enough):
    """For tests of a time limit, which on a busy machine can strike before the step is ready for
    it. Calls `attempt(seconds)` in a new folder, with longer limits until `was_enough(result)`."""
    top = pathlib.Path.cwd()
    for seconds in (1, 4, 16, 64):
        (top / f"limit-{seconds}").mkdir()
        os.chdir(top / f"limit-{seconds}")
        result = attempt(seconds)
        if was_enough(result):
            return result
    pytest.fail("no time limit was long enough")


def only_the_victim_hung(answer):
    """Whether each run of `order` that timed out had come to the hang, which notes it in `hung`."""
    return sum(run.get("symptom") == "hangs" for run in answer["rounds"]) <= len(lines("hung"))


def is_running(pid):
    try:
        stat = pathlib.Path(f"/proc/{int(pid)}/stat").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return False
    return not stat.rpartition(") ")[2].startswith("Z")


class Bisector:
    """Runs the program in the test's own folder, which is also the current one."""

    def __init__(self):
        self.started = []

    def __call__(self, *args, status=None, text=True, timeout=PATIENCE, **options):
        decoding = {"encoding": "utf-8", "errors": "replace"} if text else {}
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE,
                   "stderr": subprocess.PIPE, **decoding, **options}
        done = subprocess.run([PROGRAM, *map(str, args)], timeout=timeout, **options)
        assert done.returncode != SANITIZER_EXIT, done.stderr
        assert status is None or done.returncode == status, (done.stdout, done.stderr)
        return done

    def json(self, command, *args, **options):
        return json.loads(self(command, "--format", "json", *args, **options).stdout)

    def start(self, *args, **options):
        """In the background; killed when the test ends."""
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL,
                   "stderr": subprocess.DEVNULL, **options}
        self.started.append(subprocess.Popen([PROGRAM, *map(str, args)], **options))
        return self.started[-1]


class Repo:
    def __init__(self, path, *init_flags):
        self.path = pathlib.Path(path)
        self.path.mkdir(parents=True, exist_ok=True)
        self.git("init", "-q", "-b", "main", *init_flags)

    def git(self, *args):
        return subprocess.run(["git", *map(str, args)], cwd=self.path, check=True,
                              stdout=subprocess.PIPE, text=True).stdout.strip()

    def commit(self, files=None, message="change"):
        """Commits {name: text}, making scripts executable. Returns the commit's id."""
        for name, text in (files or {}).items():
            write(self.path / name, text)
            self.git("add", "--", name)
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")


def sh(script):
    return ["--", "sh", "-c", script]


def write(name, text):
    path = pathlib.Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(textwrap.dedent(text), encoding="utf-8")
    if text.lstrip().startswith("#!"):
        path.chmod(0o755)
    return path


def lines(name):
    path = pathlib.Path(name)
    return path.read_text().splitlines() if path.exists() else []


@pytest.fixture(autouse=True)
def isolated(tmp_path, tmp_path_factory, monkeypatch):
    """A folder of the test's own, and nothing from the caller's git or lab settings."""
    for name in list(os.environ):
        if name.startswith(("ARTIFACTORY_", "ARTIFACTORIAL_", "BISECT_", "EXEKALL_", "GIT_")):
            monkeypatch.delenv(name)
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.invalid")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    monkeypatch.setenv("ASAN_OPTIONS", f"exitcode={SANITIZER_EXIT}")
    monkeypatch.setenv("UBSAN_OPTIONS", f"exitcode={SANITIZER_EXIT}:print_stacktrace=1")
    monkeypatch.setenv("BISECTOR", PROGRAM)
    monkeypatch.setenv("BISECTOR_SEED", "1")
    monkeypatch.setenv("BISECTOR_RUNTIME_DIR", str(tmp_path_factory.mktemp("runtime")))
    monkeypatch.setenv("BISECTOR_LOCK_DIR", str(tmp_path_factory.mktemp("locks")))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def bisector():
    runner = Bisector()
    yield runner
    for process in runner.started:
        process.kill()
        process.wait()


@pytest.fixture
def repo(tmp_path):
    """An empty repository in the test's folder."""
    return Repo(tmp_path)
