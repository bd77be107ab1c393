"""Boards that several commands want, dead boards, and running out of memory or threads."""
import json
import os
import resource
import signal
import subprocess
import uuid

import pytest

from conftest import PATIENCE, PROGRAM, SANITIZED, is_running, lines, wait_until, write

HOLD = "echo $$ >> holding; until [ -e release ]; do sleep 0.02; done"


def steps(name, boards, cmd):
    document = {"targets": [{"name": board} for board in boards],
                "steps": [{"class": "test", "cmd": cmd}]}
    return ["--steps", write(name, json.dumps(document)).resolve()]


def start_holder(bisector, boards, cmd=HOLD):
    holder = bisector.start("run", *steps("hold.yml", boards, cmd), "-n", 1)
    wait_until(lambda: lines("holding"))
    return holder


def start_waiter(bisector, holder, log, *args, **options):
    with open(log, "w") as file:
        waiter = bisector.start(*args, "-q", stderr=file, **options)
    wait_until(lambda: any(f"which process {holder.pid} " in line for line in lines(log)))
    return waiter


@pytest.mark.parametrize("command", [["run"], ["compare", "HEAD~", "HEAD"]])
def test_the_second_command_waits_and_says_for_whom(bisector, repo, tmp_path, command):
    repo.commit(), repo.commit()
    holder = start_holder(bisector, "a")
    flags = steps("s.yml", "ba", f"test -e {tmp_path}/release")
    waiter = start_waiter(bisector, holder, "log", *command, *flags, "-n", 4, "--report", "r.xz")
    assert "waiting for board a" in lines("log")[-1] and str(tmp_path) in lines("log")[-1]
    # While it waits it holds no board, so b is free.
    bisector("run", *steps("b.yml", "b", "true"), "-n", 1, status=0)
    write("release", "")
    assert (holder.wait(PATIENCE), waiter.wait(PATIENCE)) == (0, 0)


def test_boards_of_a_killed_command_are_free_once_its_steps_have_ended(bisector):
    holder = start_holder(bisector, "a", "exec >/dev/null 2>&1; "
                          f"trap 'sleep 0.6; touch ended; exit' TERM; {HOLD}")
    waiter = start_waiter(bisector, holder, "log", "run", *steps("s.yml", "a", "test -e ended"),
                          "-n", 1)
    holder.kill()
    assert waiter.wait(PATIENCE) == 0 and not is_running(lines("holding")[0])


def test_the_wait_for_a_board_can_be_ended(bisector):
    holder = start_holder(bisector, "a")
    flags = ["run", *steps("s.yml", "a", "touch ran"), "-n", 1]
    bisector(*flags, "--timeout", 0.1, status=125)
    waiter = start_waiter(bisector, holder, "log", *flags)
    wait_until(lambda: "waiting for board a" in bisector("monitor", "all").stdout)
    waiter.terminate()
    assert waiter.wait(PATIENCE) == -signal.SIGTERM and not os.path.exists("ran")


@pytest.mark.parametrize("board, status", [("a", "0"), ("b", "254")])
def test_a_step_never_waits_for_its_own_command(bisector, board, status):
    steps("inner.yml", board, "true")
    flags = steps("s.yml", "ab", "$BISECTOR run --steps inner.yml -n 1; echo $? > status")
    bisector("run", *flags, "-n", 1, status=0)
    assert lines("status") == [status]


@pytest.mark.slow
@pytest.mark.parametrize("boards, flags", [
    (["a", "b", "dead"], []), (["dead", "a"], ["-j1"]), (["dead", "a", "b", "dead2"], []),
    (["a", "b", "dead"], ["--baseline", "0/1000"]),
])
def test_a_dead_board_is_retired_and_left_out(bisector, boards, flags):
    flags = [*flags, *steps("s.yml", boards,
                            "case $BISECT_TARGET in dead*) exit 255; esac; sleep 0.5")]
    count = 14 if "-j1" in flags else 24
    answer = bisector.json("run", *flags, "-n", count, status=125)
    assert (answer["verdicts"]["good"], answer["cases"][0]["failed"]) == (count, 0)
    assert sorted(board["name"] for board in answer["dead_boards"]) == [
        board for board in boards if "dead" in board]
    line = next(line for line in bisector("report", status=125).stdout.splitlines()
                if "as dead" in line)
    bisector("merge", answer["report"], "--report", "merged.xz", status=0)
    assert len(bisector.json("report", "merged.xz", status=125)["dead_boards"]) == len(
        answer["dead_boards"])
    assert "kept failing" in bisector("compare", "0/100", "merged.xz", status=125).stdout
    bisector("edit", answer["report"], "--restore", line.split()[-1], status=0)
    assert bisector.json("report", status=1)["cases"][0]["failed"] >= 3


@pytest.mark.parametrize("failure", ["kill -SEGV $$", "printf '1..1\\nnot ok 1 x\\n'; exit 1"])
def test_a_board_that_runs_the_test_and_fails_it_is_not_dead(bisector, failure):
    flags = steps("s.yml", "ab", f"[ $BISECT_TARGET = a ] || {{ {failure}; }}; sleep 0.2; "
                                 "printf '1..1\\nok 1 x\\n'")
    answer = bisector.json("run", *flags, "-oresults=tap", "-n", 200, status=1)
    assert "dead_boards" not in answer


def test_a_test_that_fails_at_once_everywhere_is_bad(bisector):
    answer = bisector.json("run", *steps("s.yml", "abc", "exit 255"), "-n", 40, status=1)
    assert answer["verdicts"]["bad"] == 40 and "dead_boards" not in answer


@pytest.mark.skipif(SANITIZED, reason="ASan needs more address space")
def test_running_out_of_threads_is_an_error(bisector):
    def limit():
        resource.setrlimit(resource.RLIMIT_STACK, (8 << 20, 8 << 20))
        resource.setrlimit(resource.RLIMIT_AS, (300 << 20, 300 << 20))

    done = bisector("run", "-j", 200, "-n", 200, "--", "true", preexec_fn=limit, status=254)
    assert "out of memory or threads" in done.stderr


def test_resuming_a_finished_run_needs_no_board(bisector):
    bisector("run", *steps("s.yml", "a", "true"), "-n1", "--report", "r.xz", status=0)
    holder = start_holder(bisector, "a")
    assert "waiting" not in bisector("run", "--resume", "--report", "r.xz", status=0).stderr
    write("release", "")
    assert holder.wait(PATIENCE) == 0


def test_resuming_a_finished_search_needs_no_board(bisector, repo):
    repo.commit(), repo.commit()
    flags = ["compare", "HEAD~", "HEAD", *steps("s.yml", "a", "true"), "-n8", "--report", "r.xz"]
    bisector(*flags, status=0)
    holder = start_holder(bisector, "a")
    assert "waiting" not in bisector(*flags, "--resume", status=0).stderr
    write("release", "")
    assert holder.wait(PATIENCE) == 0


def test_jobs_with_folders_of_their_own_wait_for_each_other(bisector, tmp_path, monkeypatch):
    monkeypatch.delenv("BISECTOR_LOCK_DIR")
    board = [str(uuid.uuid4())]
    holder = start_holder(bisector, board)
    (tmp_path / "job").mkdir(mode=0o700)
    own = dict.fromkeys(["HOME", "TMPDIR", "BISECTOR_RUNTIME_DIR"], str(tmp_path / "job"))
    waiter = start_waiter(bisector, holder, "log", "run", "-n1", env={**os.environ, **own},
                          *steps("s.yml", board, "test -e release"))
    write("release", "")
    assert (holder.wait(PATIENCE), waiter.wait(PATIENCE)) == (0, 0)


def test_a_holder_in_a_container_is_not_taken_for_a_process_of_ours(bisector):
    contained = ["unshare", "--pid", "--fork", "--kill-child", "--mount-proc"]
    if SANITIZED or subprocess.run([*contained, "true"], capture_output=True).returncode:
        pytest.skip("needs a namespace for process ids")
    holder = subprocess.Popen([*contained, PROGRAM, "run", "-n1", *steps("hold.yml", "a", HOLD)])
    bisector.started.append(holder)
    wait_until(lambda: lines("holding"))
    with open("log", "w") as log:
        waiter = bisector.start("run", "-n1", *steps("s.yml", "a", "test -e release"), stderr=log)
    wait_until(lambda: waiter.poll() is not None or "waiting" in "".join(lines("log")))
    write("release", "")
    assert waiter.wait(PATIENCE) == 0
    assert "1 of another machine or container" in "".join(lines("log"))
