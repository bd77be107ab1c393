"""`replay`: collect now, judge later."""
import os
import pathlib
import shutil
import signal
import subprocess

import pytest

from conftest import PATIENCE, ROOT, lines, wait_until, write

LATENCY = "$(cat $BISECT_ARTIFACT_DIR/latency)"


@pytest.fixture
def night(bisector):
    """Six iterations. The judge fails latencies over 3, and cannot read 6."""
    write("steps.yml", """
        targets: [{name: juno}]
        steps:
          - {class: flash, cmd: echo >> flashed}
          - {class: shell, cmd: echo $BISECT_ITERATION > $BISECT_ARTIFACT_DIR/latency}
          - {class: test, name: judge, cmd: ./judge}
        """)
    write("judge", f"#!/bin/sh\ntest {LATENCY} != 6 || exit 125; test {LATENCY} -le 3")
    bisector("run", "--steps", "steps.yml", "-n", 6, "--report", "night.xz", status=125)
    write("judge", f"#!/bin/sh\necho $BISECT_ITERATION$BISECT_TARGET >> judged\n"
                   f"test {LATENCY} != 5")


def changes(answer):
    return {(c["was"], c["now"]): c["iterations"] for c in answer["replay"]["changes"]}


def test_a_mended_judge_is_compared_with_the_original(bisector, night):
    before = pathlib.Path("night.xz").read_bytes()
    answer = bisector.json("replay", "night.xz", "--report", "new.xz", status=0)
    assert changes(answer) == {("good", "good"): "1-3", ("bad", "good"): "4", ("bad", "bad"): "5",
                               ("untestable", "good"): "6"}
    case, = answer["replay"]["comparison"]["cases"]
    assert (case["name"], case["old"]["failed"], case["new"]["failed"]) == ("judge", 2, 1)
    assert sorted(lines("judged")) == list("123456") and len(lines("flashed")) == 6
    assert pathlib.Path("night.xz").read_bytes() == before
    assert not os.path.exists("new.xz.artifacts")
    assert bisector.json("report", "new.xz", status=0) == answer
    assert bisector("report", "new.xz").stdout.splitlines()[-1] == (
        "judge  3 passed, 2 failed, 0 in error  5 passed, 1 failed, 0 in error")
    assert bisector.json("compare", "night.xz", "new.xz", status=0)["cases"]


@pytest.mark.parametrize("flags, judged", [
    (["--errored"], "6"), (["--failed"], "45"), (["--failed", "--errored"], "456"),
    (["--iterations", "2,4-5", "--failed"], "45"), (["--only", "judge", "--iterations", "1"], "1"),
])
def test_choosing_iterations(bisector, night, flags, judged):
    bisector("replay", "night.xz", *flags, status=0)
    assert sorted(lines("judged")) == list(judged)


def test_steps_run_in_parallel_on_copies(bisector, night):
    bisector("replay", "night.xz", "-j6", "--report", "new.xz", "--", "sh", "-c",
             "echo >> met; until [ $(wc -l < met) = 6 ]; do sleep 0.02; done; "
             "cd $BISECT_ARTIFACT_DIR; [ $BISECT_ITERATION = 1 ] || exit 0; echo 9 > latency",
             status=0)
    assert sorted(lines(path)[0] for path in pathlib.Path().glob("night.xz.artifacts/*/*")) == list(
        "123456")
    assert [lines(path) for path in pathlib.Path().glob("new.xz.artifacts/*/*")] == [["9"]]


def test_a_report_from_someone_else_needs_steps(bisector, night, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "other user"))
    bisector("edit", "night.xz", "--desc", "mine now", status=0)
    bisector("run", "--resume", "--report", "night.xz", "--mix-scripts", status=125)
    for flags in ([], ["--only", "judge"], ["--resume"]):
        assert "not made by you" in bisector("replay", "night.xz", *flags, status=254).stderr
    assert not lines("judged")
    bisector("replay", "night.xz", "--", "./judge", status=0)
    assert len(lines("judged")) == 6


def test_own_edits_and_moves_keep_a_report_replayable(bisector, night):
    bisector("edit", "night.xz", "-ojudge.timeout=1.1", "--set-aside", "1", status=0)
    os.rename("night.xz", "moved.xz")
    os.rename("night.xz.artifacts", "moved.xz.artifacts")
    assert bisector.json("replay", "moved.xz", status=0)["iterations"] == 5


def test_missing_artifacts_are_not_judged(bisector, night):
    shutil.rmtree(next(pathlib.Path().glob("night.xz.artifacts/*-2")))
    answer = bisector.json("replay", "night.xz", status=0)
    assert (answer["iterations"], answer["replay"]["without_artifacts"]) == (5, "2")
    shutil.rmtree("night.xz.artifacts")
    assert "no artifacts" in bisector("replay", "night.xz", status=254).stderr


@pytest.mark.parametrize("fault", ["reboot", "build"])
@pytest.mark.parametrize("steps", [[], ["--", "./judge"]])
def test_half_collected_artifacts_are_judged_only_on_request(bisector, fault, steps):
    write("steps.yml", f"""
        steps:
          - class: {fault}
            cmd: cd $BISECT_ARTIFACT_DIR; touch trace; test $BISECT_ITERATION != 2 && echo > trace
          - {{class: test, name: judge, cmd: ./judge}}
        """)
    write("judge", "#!/bin/sh\ntest -s $BISECT_ARTIFACT_DIR/trace")
    bisector("run", "--steps", "steps.yml", "-n", 2, "--report", "r.xz")
    answer = bisector.json("replay", "r.xz", *steps, status=0)
    assert (answer["verdict"], answer["replay"]["without_artifacts"]) == ("good", "2")
    assert bisector.json("replay", "r.xz", "--errored", *steps)["verdicts"]["bad"] == 1


def test_an_abort_after_the_judge_leaves_the_artifacts_whole(bisector):
    write("steps.yml", """
        steps: [{class: test, cmd: touch $BISECT_ARTIFACT_DIR/trace}, {class: reboot, cmd: exit 1}]
        """)
    bisector("run", "--steps", "steps.yml", status=253)
    assert changes(bisector.json("replay", status=0)) == {("good", "good"): "1"}


def test_resuming_judges_the_iterations_that_aborted(bisector, night):
    done = bisector("replay", "night.xz", "--report", "new.xz", "-j2", "--", "sh", "-c",
                    "test $BISECT_ITERATION != 5 || exec ./late", status=253)
    assert "iteration 5 aborted and is still to be judged: test returned 127" in done.stderr
    write("late", "#!/bin/sh\nfalse")
    answer = bisector.json("replay", "--resume", "--report", "new.xz", status=0)
    assert (answer["iterations"], changes(answer)["bad", "bad"]) == (6, "5")
    assert not os.path.exists("new.xz.artifacts")


def test_the_original_is_never_overwritten(bisector, night):
    bisector("replay", "night.xz", "--report", "./night.xz", "--overwrite", status=254)
    assert bisector.json("report", "night.xz")["kind"] == "run"


def test_an_interrupted_replay_resumes(bisector, night):
    run = bisector.start("replay", "night.xz", "-j1", "--", "sh", "-c",
                         "./judge; [ $BISECT_ITERATION != 3 -o -e go ] || sleep 99")
    wait_until(lambda: len(lines("judged")) == 3)
    run.send_signal(signal.SIGINT)
    assert run.wait(PATIENCE) == -signal.SIGINT
    write("go", "")
    assert bisector.json("replay", "--resume", status=0)["iterations"] == 6
    assert lines("judged") == list("1233456")


def test_swept_variables_come_back_only_from_ones_own_report(bisector, monkeypatch, tmp_path):
    bisector("run", "--sweep", "V=a,b", "-n", 2, "--", "sh", "-c", "touch $BISECT_ARTIFACT_DIR/x")
    show = ["-j1", "--", "sh", "-c", "echo $V:$BISECT_SWEEP_V >> seen"]
    answer = bisector.json("replay", *show, status=0)
    assert [case["name"] for case in answer["cases"]] == ["test[V=a]", "test[V=b]"]
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "other user"))
    bisector("replay", *show, status=0)
    assert lines("seen") == ["a:a", "b:b", ":a", ":b"]


def test_example():
    shown = subprocess.run([ROOT / "examples/replay/run.sh"], check=True, text=True,
                           stdout=subprocess.PIPE).stdout
    assert ["bad", "good", "3"] in [line.split()[:3] for line in shown.splitlines()]
