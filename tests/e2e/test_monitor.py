"""`monitor`, `monitor-server` and --notify. Each test has its own runtime folder and bus."""
import json
import os
import pathlib
import shutil
import signal
import subprocess
import sys
import tempfile
import time

import pytest

from conftest import PATIENCE, PROGRAM, lines, wait_until, write

# Each iteration waits for a file of its own, or for `go`.
GATED = ["--", "sh", "-c", "echo $BISECT_ITERATION >> begun; echo hello $BISECT_ITERATION; "
         "until [ -e go.$BISECT_ITERATION -o -e go ]; do sleep 0.02; done"]


def start_gated(bisector, *flags):
    before = len(lines("begun"))
    run = bisector.start("run", *flags, *GATED)
    wait_until(lambda: len(lines("begun")) > before)
    return run


def prop(bisector, run, name):
    return bisector("monitor", run.pid, "--prop", name, status=0).stdout.strip()


def test_list_status_properties_log_and_report(bisector):
    write("go.1", "")
    run = start_gated(bisector, "-n", 5, "--report", "r.xz", "--desc", "soak \x1b]0;x", "--dbus")
    wait_until(lambda: len(lines("begun")) == 2)
    listed = bisector("monitor", "all", "--list", status=0).stdout
    assert str(run.pid) in listed and "1/5 done" in listed and "\x1b" not in listed
    assert "state: running" in bisector("monitor", run.pid, "--status", status=0).stdout
    assert prop(bisector, run, "Iteration") == "1"
    assert prop(bisector, run, "ReportPath") == os.path.abspath("r.xz")
    assert bisector.json("monitor", "all")["runs"][0]["pid"] == run.pid
    assert "hello 1" in bisector("monitor", run.pid, "--log", cwd="/", status=0).stdout
    shown = bisector("monitor", run.pid, "--report", "--format", "json", cwd="/", status=0)
    assert json.loads(shown.stdout)["iterations"] == 1


def test_pause_continue_and_stop_wait_for_the_iteration(bisector):
    run = start_gated(bisector, "--no-dbus")
    bisector("monitor", run.pid, "--pause", status=0)
    assert prop(bisector, run, "state") == "pausing"
    write("go.1", "")
    wait_until(lambda: prop(bisector, run, "state") == "paused")
    time.sleep(0.4)  # a chance to begin the next iteration, wrongly
    assert lines("begun") == ["1"]
    bisector("monitor", "all", "--continue", status=0)
    wait_until(lambda: lines("begun") == ["1", "2"])
    bisector("monitor", run.pid, "--stop", status=0)
    write("go", "")
    assert run.wait(PATIENCE) == 0
    assert bisector.json("report")["iterations"] == 2


@pytest.mark.parametrize("paused", [False, True])
def test_kill_keeps_what_was_finished(bisector, paused):
    run = start_gated(bisector)
    if paused:
        bisector("monitor", run.pid, "--pause", status=0)
    write("go.1", "")
    wait_until(lambda: prop(bisector, run, "iteration") == "1")
    bisector("monitor", run.pid, "--kill", status=0)
    assert run.wait(PATIENCE) == -signal.SIGTERM
    assert bisector.json("report")["iterations"] == 1


def test_all_reaches_every_run_and_forgets_the_dead(bisector):
    runs = [start_gated(bisector) for _ in range(3)]
    runs[0].kill()
    runs[0].wait()
    listed = bisector.json("monitor", "all", "--stop", status=0)["runs"]
    assert {run["pid"] for run in listed} == {run.pid for run in runs[1:]}
    write("go", "")
    assert [run.wait(PATIENCE) for run in runs[1:]] == [0, 0]
    assert not os.listdir(os.environ["BISECTOR_RUNTIME_DIR"])


def test_a_search_can_be_stopped_and_resumed(bisector, repo):
    commits = [repo.commit({"n": str(i)}) for i in range(8)]
    test = ("cd $BISECT_ORIGINAL_DIR; echo >> begun; until [ -e go ]; do sleep 0.02; done; "
            "cd -; test $(cat n) -lt 5")
    run = bisector.start("bisect", commits[0], commits[-1], "--", "sh", "-c", test)
    wait_until(lambda: lines("begun"))
    assert prop(bisector, run, "command") == "bisect"
    bisector("monitor", run.pid, "--stop", status=0)
    write("go", "")
    assert run.wait(PATIENCE) == 125
    assert bisector.json("bisect", "--resume", status=0)["culprit"] == commits[5]


@pytest.mark.parametrize("words, cause", [
    ([os.getpid(), "--kill"], "no run with process id"), (["../x"], "neither"),
    (["--stop"], "needs a process id"), (["all", "--pause", "--stop"], "not both"),
    (["all", "--prop", "colour"], "iteration"), (["all", "--notif", "on", "state"], "enable"),
])
def test_bad_requests(bisector, words, cause):
    assert cause in bisector("monitor", *words, status=254).stderr


def test_a_folder_that_others_can_enter_is_not_used(bisector):
    os.chmod(os.environ["BISECTOR_RUNTIME_DIR"], 0o777)
    assert "will not find" in bisector("run", "-n", 1, "--", "true", status=0).stderr
    assert "not yours alone" in bisector("monitor", "all", status=254).stderr


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")
def test_another_user_cannot_stop_the_run(bisector, monkeypatch):
    with tempfile.TemporaryDirectory() as public:
        os.chmod(public, 0o755)
        monkeypatch.setenv("BISECTOR_RUNTIME_DIR", f"{public}/runtime")
        run = start_gated(bisector)
        refused = subprocess.run([shutil.copy(PROGRAM, public), "monitor", str(run.pid), "--stop"],
                                 user=65534, cwd=public, capture_output=True, text=True)
        assert refused.returncode == 254 and "Permission denied" in refused.stderr
        assert prop(bisector, run, "state") == "running"


def test_notify_tells_of_retired_boards_and_of_the_end(bisector):
    write("steps.yml", """
        targets: [{name: a}, {name: b}]
        steps: [{class: reboot, cmd: test $BISECT_TARGET = b}]
        """)
    command = 'cat >> mail; "$BISECTOR" report "$BISECT_REPORT" > $BISECT_EVENT.$BISECT_STATE'
    bisector("run", "--steps", "steps.yml", "-n", 3, "-j1", "--desc", "$(touch oops)",
             "--notify", command, status=0)
    first, last = lines("mail")
    assert "board a is retired" in first
    assert "$(touch oops)" in first and not os.path.exists("oops")
    assert "finished; 3/3 done" in last
    assert lines("end.finished")[-1] == "Overall bisect result: good commit"


def test_notify_on_chosen_events_and_a_failing_command(bisector):
    done = bisector("run", "-n", 3, "--notify", "echo $BISECT_EVENT >> events; exit 3",
                    "--notify-on", "Start, failure", "--", "false", status=1)
    assert lines("events") == ["start", "failure"] and "returned 3" in done.stderr
    assert "retire" in bisector("run", "--notify-on", "x", "--", "true", status=254).stderr


def test_a_command_with_no_iterations_still_tells_of_its_end(bisector):
    for name in ("old.py", "new.py"):
        write(name, "def double(x: int):\n    return 2 * x\n")
    bisector("diverge", "old.py", "new.py", "--function", "double", "--time", "0.5",
             "--notify", "echo $BISECT_STATE >> states", status=0)
    assert lines("states") == ["finished"]


@pytest.mark.parametrize("flag, status, state", [("--stop", 0, "stopped"),
                                                 ("--kill", -signal.SIGTERM, "interrupted")])
def test_diverge_is_watched_and_steered(bisector, flag, status, state):
    for name in ("old.py", "new.py"):
        write(name, "def double(x: int):\n    return 2 * x\n")
    run = bisector.start("diverge", "old.py", "new.py", "--function", "double", "--time", "10m",
                         "--notify", "echo $BISECT_STATE >> states")
    wait_until(lambda: " cases" in bisector("monitor", "all").stdout)
    bisector("monitor", run.pid, "--pause", status=0)
    wait_until(lambda: prop(bisector, run, "state") == "paused")
    bisector("monitor", run.pid, flag, status=0)
    assert run.wait(PATIENCE) == status and lines("states") == [state]


def test_a_slow_notify_does_not_hold_the_run_up_and_hears_of_an_interruption(bisector):
    write("go.1", "")
    run = start_gated(bisector, "--notify-on", "start,end", "--notify",
                      "until [ -e free ]; do sleep 0.02; done; echo $BISECT_STATE >> states")
    wait_until(lambda: len(lines("begun")) == 2)
    run.send_signal(signal.SIGINT)
    write("free", "")
    assert run.wait(PATIENCE) == -signal.SIGINT
    assert lines("states") == ["running", "interrupted"]


@pytest.fixture
def desktop(tmp_path_factory, monkeypatch):
    """A private session bus with a notification service. Gives what that has been sent."""
    folder = tmp_path_factory.mktemp("bus")
    write(folder / "bus.conf", f"""
        <busconfig><type>session</type><listen>unix:path={folder}/s</listen>
        <policy context="default"><allow send_destination="*"/><allow receive_sender="*"/>
        <allow own="*"/></policy></busconfig>""")
    bus = subprocess.Popen(["dbus-daemon", f"--config-file={folder}/bus.conf", "--print-address"],
                           stdout=subprocess.PIPE, text=True)
    monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", bus.stdout.readline().strip())
    script = pathlib.Path(__file__).with_name("notification_daemon.py")
    with open(folder / "calls", "w") as calls:
        service = subprocess.Popen([sys.executable, script], stdout=calls)
    try:
        wait_until(lambda: lines(folder / "calls"))
        yield lambda: [json.loads(line) for line in lines(folder / "calls")[1:]]
    finally:
        for process in (service, bus):
            process.terminate()
            process.communicate()


def start_server(bisector, *flags):
    server = bisector.start("monitor-server", *flags, stderr=subprocess.PIPE)
    assert b"relaying" in server.stderr.readline()
    return server


def has(desktop, text):
    return any(text in call["body"] for call in desktop())


@pytest.mark.slow
def test_server_started_before_the_run(bisector, desktop):
    start_server(bisector, "--notif")
    assert "already running" in bisector("monitor-server", status=254).stderr
    start_gated(bisector, "-n", 2, "--desc", "<b>it's</b>")
    for number in (1, 2):
        write(f"go.{number}", "")
        wait_until(lambda: has(desktop, f"iteration {number}: good"))
    wait_until(lambda: has(desktop, "finished"))
    started, one, two, _ = desktop()
    assert "&lt;b&gt;it&apos;s&lt;/b&gt;" in started["body"] and started["app"] == "bisector"
    assert one["id"] == two["id"] != started["id"]


@pytest.mark.slow
def test_server_started_after_the_run(bisector, desktop):
    run = start_gated(bisector)
    start_server(bisector, "--notif", "enable", "all")
    wait_until(lambda: desktop())
    assert desktop()[0]["summary"] == f"bisector {run.pid}: running"
    bisector("monitor", run.pid, "--notif", "disable", "iteration", status=0)
    bisector("monitor", run.pid, "--pause", status=0)
    write("go", "")
    wait_until(lambda: has(desktop, "paused"))
    assert not has(desktop, "iteration 1")


@pytest.mark.slow
def test_server_can_leave_iterations_out(bisector, desktop):
    start_server(bisector, "--notif", "disable", "iteration")
    bisector("run", "-n", 3, "--", "true", status=0)
    wait_until(lambda: has(desktop, "finished"))
    assert len(desktop()) == 2


def test_server_without_a_bus(bisector, tmp_path, monkeypatch):
    monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", f"unix:path={tmp_path}/none")
    assert "session bus" in bisector("monitor-server", "--notif", status=254).stderr
