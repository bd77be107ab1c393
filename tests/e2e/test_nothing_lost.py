"""Crashes, cuts, damage, full disks, and steps that misbehave."""
import json
import lzma
import os
import pathlib
import pty
import random
import resource
import signal
import subprocess
import time

import pytest
from conftest import PROGRAM, SANITIZED, is_running, lines, sh, wait_until, with_enough_time, write

CONTAINERS = ["r.xz", "r.gz", "r.jsonl"]


def noisy_output():
    """A command whose output hardly compresses, and is the same in every run of the tests."""
    pathlib.Path("noise").write_bytes(random.Random(4).randbytes(3000 * 101))
    return "od -N3000 -j $((BISECT_ITERATION * 3000)) noise"


def stored_ids(path):
    records = map(json.loads, lzma.open(path))
    return [record["id"] for record in records if record["type"] == "iteration"]


@pytest.mark.slow
def test_two_hundred_kills_lose_nothing(bisector, monkeypatch):
    chance = random.Random(1)
    run = ["run", "--resume", "--report", "r.xz", "-n", "inf",
           *sh("echo $BISECT_ITERATION_ID >> began; head -c $BYTES /dev/urandom | od")]
    count = kills_in_recovery = 0
    for kill in range(200):
        began = len(lines("began"))
        # A long tail takes long enough to mend that the next kill surely lands in the mending.
        monkeypatch.setenv("BYTES", "500000" if kill % 40 == 0 else "20000")
        process = bisector.start(*run)
        if kill % 4 == 0:
            wait_until(lambda: len(lines("began")) > began + 1)
            time.sleep(chance.uniform(0, 0.01))
        elif kill % 4 == 1:  # the last kill left a tail to mend
            while not os.path.exists("r.xz.part") and len(lines("began")) == began:
                assert process.poll() is None
        else:
            time.sleep(chance.uniform(0, 0.04))
        process.kill()
        process.wait()
        kills_in_recovery += kill % 4 == 1 and os.path.exists("r.xz.part")
        before, count = count, bisector.json("report", "r.xz", status=0)["iterations"]
        assert count >= before
    bisector("run", "--resume", "--report", "r.xz", "-n", count + 3, status=0)

    stored = stored_ids("r.xz")
    assert len(stored) == len(set(stored)) == count + 3
    # An iteration has surely finished if the same session began another.
    sessions = {}
    for iteration in lines("began"):
        sessions.setdefault(iteration.split("-")[0], []).append(iteration)
    assert {name for names in sessions.values() for name in names[:-1]} <= set(stored)
    assert set(stored) <= set(lines("began"))
    assert kills_in_recovery > 0


@pytest.mark.slow
@pytest.mark.parametrize("name", CONTAINERS)
def test_a_cut_report_gives_its_whole_iterations_and_resumes(bisector, name):
    step = sh(f"seq 50; stat -c %s {name} >> sizes")
    bisector("run", "--report", name, "-n5", *step, status=0)
    whole = pathlib.Path(name).read_bytes()
    ends = [int(size) for size in lines("sizes")[1:]]
    cuts = [0, 1, 30, len(whole) - 1, *ends, *random.Random(2).sample(range(len(whole)), 12)]
    for cut in cuts:
        pathlib.Path(name).write_bytes(whole[:cut])
        count = bisector.json("report", name)["iterations"]
        assert count >= sum(end <= cut for end in ends)
        done = bisector.json("run", "--resume", "--report", name, "-n6", *step, status=0)
        assert done["iterations"] == 6


@pytest.mark.parametrize("name", CONTAINERS)
def test_damage_is_reported_and_left_alone(bisector, name):
    for count in (3, 6, 9):
        bisector("run", "--resume", "--report", name, "-n", count, *sh(noisy_output()), status=0)
    damaged = bytearray(pathlib.Path(name).read_bytes())
    middle = len(damaged) // 2
    damaged[middle:middle + 8] = b"\xaa" * 8  # a single bit might be one that means nothing
    pathlib.Path(name).write_bytes(damaged)
    for args in (["report"], ["run", "--resume", "--report"], ["edit", "--set-aside=1"],
                 ["report", "--salvage", "--export=sound.xz"]):
        assert "damaged" in bisector(*args, name, status=254).stderr
    assert pathlib.Path(name).read_bytes() == damaged
    assert bisector.json("report", name, "--salvage", status=254)["verdict"] == "untestable"
    sound = bisector.json("report", "sound.xz")
    assert 6 <= sound["iterations"] == sound["verdicts"]["good"] <= 9
    assert sound["verdict"] == ("untestable" if "missing_iterations" in sound else "good")


def test_a_newer_format_is_refused_and_left_alone(bisector):
    bisector("run", "--report", "r", "-n1", "--", "true")
    newer = pathlib.Path("r").read_text().replace('"version":1', '"version":2')
    write("r", newer)
    for args in (["report"], ["run", "--resume", "--report"], ["edit"]):
        assert "newer" in bisector(*args, "r", status=254).stderr
    assert pathlib.Path("r").read_text() == newer


@pytest.mark.parametrize("name", CONTAINERS)
def test_a_full_disk_exits_254_with_the_report_intact(bisector, name):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (40000, 40000))
    bisector("run", "--report", name, "-n99", *sh(f"echo >> began; {noisy_output()}"),
             preexec_fn=limit, status=254)
    finished = len(lines("began")) - 1
    assert finished > 0
    assert bisector.json("report", name, status=125)["verdicts"]["good"] == finished
    bisector("run", "--resume", "--report", name, preexec_fn=limit, status=254)
    began = lines("began")
    pathlib.Path(f"{name}.part").mkdir()  # no room to mend: no iteration may be spent finding out
    pathlib.Path(name).write_bytes(pathlib.Path(name).read_bytes()[:-1])
    bisector("run", "--resume", "--report", name, status=254)
    assert lines("began") == began
    pathlib.Path(f"{name}.part").rmdir()
    assert bisector.json("run", "--resume", "--report", name, status=0)["iterations"] == 99


def test_an_answer_that_cannot_be_written_is_no_verdict(bisector):
    with open("/dev/full", "w") as full:
        bisector("run", "-n1", "--", "true", stdout=full, status=254)


def test_a_parent_that_ignores_children_does_not_turn_failures_into_passes(bisector):
    def spoil():
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        os.close(2)
    bisector("run", "-n2", *sh("echo noise; exit 1"), preexec_fn=spoil, status=1)
    bisector("report", status=1)


def test_a_live_report_can_be_read_but_not_run(bisector):
    bisector.start("run", "--report=r.xz",
                   *sh("test $BISECT_ITERATION != 3 || { >at3; sleep 99; }"))
    wait_until(lambda: os.path.exists("at3"))
    answer = bisector.json("report", "r.xz", status=0)
    assert (answer["iterations"], answer["live"]) == (2, True)
    for flag in ("--resume", "--overwrite"):
        assert "in use" in bisector("run", flag, "--report=r.xz", "--", "true", status=254).stderr
    bisector("edit", "r.xz", "--set-aside=1", status=254)


# A grandchild, one that ignores TERM, and one in a process group of its own.
FAMILY = """
    exec >/dev/null 2>&1
    sleep 999 & echo $! >> pids
    (trap '' TERM; exec sleep 999) & echo $! >> pids
    timeout 999 sleep 999 & echo $! >> pids
    wait
    """


def family_steps(**options):
    write("family.sh", FAMILY)
    write("steps.yml", json.dumps({"steps": [
        {"class": "test", "cmd": "test $BISECT_ITERATION = 1 || . ./family.sh",
         "kill-timeout": 0.2, **options},
        {"class": "shell", "cmd": "echo $BISECT_ITERATION >> down", "always": True}]}))


def assert_family_ends():
    assert len(lines("pids")) == 3
    wait_until(lambda: not any(map(is_running, lines("pids"))))


@pytest.mark.slow
def test_a_timeout_ends_the_whole_family(bisector):
    def attempt(seconds):
        family_steps(timeout=seconds)
        bisector("run", "--steps", "steps.yml", "-n2", status=1)

    with_enough_time(attempt, lambda _: len(lines("pids")) == 3)
    assert_family_ends()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_an_interruption_ends_the_whole_family_and_saves(bisector, number):
    family_steps()
    process = bisector.start("run", "--steps", "steps.yml", stdout=subprocess.PIPE,
                             stderr=subprocess.PIPE, text=True,
                             preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL))
    wait_until(lambda: len(lines("pids")) == 3)
    process.send_signal(number)
    stdout, stderr = process.communicate()
    assert process.returncode == -number
    assert_family_ends()
    assert bisector.json("report", status=0)["iterations"] == 1
    if number != signal.SIGKILL:
        assert lines("down") == ["1", "2"]
        assert "Iterations: 1" in stdout and "bisector run --resume --report" in stderr


def test_kill_timeout_inf_waits(bisector):
    step = sh("trap 'sleep 0.3; echo clean > t; exit' TERM; sleep 999 & echo > ready; wait")
    with_enough_time(lambda seconds: bisector("run", "-n1", f"-otimeout={seconds}",
                                              "-okill-timeout=inf", *step, status=1),
                     lambda _: lines("ready"))
    assert lines("t") == ["clean"]


def test_a_daemon_neither_blocks_its_step_nor_dies_of_it(bisector):
    write("steps.yml", """
        steps:
          - class: shell
            cmd: (until test -e go; do echo chatter; done; seq 99999; touch alive) &
          - {class: test, timeout: 600, cmd: 'touch go; until test -e alive; do sleep 0.01; done'}
        """)
    bisector("run", "--steps", "steps.yml", "-n1", "-q", status=0)


def on_terminal(*args, typed=b""):
    pid, terminal = pty.fork()
    if pid == 0:
        os.execve(PROGRAM, [PROGRAM, *args], {**os.environ, "TERM": "xterm", "NO_COLOR": ""})
    os.write(terminal, typed)
    screen = b""
    try:
        while True:
            screen += os.read(terminal, 4096)
    except OSError:
        os.close(terminal)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), screen


def test_steps_get_no_terminal_unless_they_ask():
    status, screen = on_terminal("run", "-n1", *sh("read x || read x < /dev/tty"), typed=b"yes\n")
    assert status == 1 and b"/dev/tty" in screen
    status, screen = on_terminal("run", "-n2", "-ointeractive",
                                 *sh("read x < /dev/tty; test $x = y"), typed=b"y\ny\n")
    assert status == 0 and b"\033[32mgood" in screen


@pytest.mark.slow
@pytest.mark.parametrize("name", CONTAINERS)
def test_logs_come_back_byte_for_byte(bisector, name):
    data = (b"caf\xe9 \x00\r\n\t \n" * 9000 + "é😀\n".encode() * 30000
            + random.Random(3).randbytes(1100000) + b"no line feed ")
    pathlib.Path("data").write_bytes(data)
    bisector("run", "-q", "-n2", "--report", name, "--", "cat", "data", status=0)
    assert bisector("report", name, "--log", "2", text=False, status=0).stdout == data


@pytest.mark.slow
@pytest.mark.skipif(SANITIZED, reason="the sanitizers' own memory would be measured")
def test_a_gigabyte_of_output_takes_little_memory():
    def peak_kb(*args, stdout):
        subprocess.run(["/usr/bin/time", "-f%M", "-o", "peak", PROGRAM, *args], check=True,
                       stdout=stdout, stderr=subprocess.DEVNULL)
        return int(lines("peak")[-1])
    flood = sh(r"printf '\377\376'; head -c 1073741822 /dev/zero")
    assert peak_kb("run", "-n1", "--report=r.xz", "--log=/dev/null", "-ofail-on=panic", *flood,
                   stdout=subprocess.DEVNULL) < 64 * 1024
    with subprocess.Popen(["wc", "-c"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as counter:
        assert peak_kb("report", "r.xz", "--log=1", stdout=counter.stdin) < 64 * 1024
        assert int(counter.communicate()[0]) == 1 << 30
