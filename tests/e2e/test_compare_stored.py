"""What two stored runs can show, and what they cannot."""
import json
import lzma
import pathlib
import shlex

import pytest
from conftest import write
from test_compare import flaky, on_boards
from test_compare_verdicts import FAIL, PASS, files


def every(period, count):
    return [{"a": PASS if i % period else FAIL} for i in range(count)]


@pytest.mark.parametrize("old, new, side", [
    (every(40, 160), every(40, 60) + every(3, 100), "new"),
    (every(40, 120) + every(3, 40), every(3, 160), "old"),
])
def test_a_step_within_a_side_is_not_put_down_to_the_commit(bisector, old, new, side):
    files("old", old)
    files("new", new)
    answer = bisector.json("compare", "old", "new", status=125)
    assert "commit from the rig" in answer["reason"]
    assert f"changed within the {side} side" in " ".join(answer["notes"])
    assert answer["rerun"] == "bisector compare OLD NEW -n 160 --steps FILE"


def test_a_rise_beyond_the_step_is_a_regression(bisector):
    files("old", every(40, 160))
    files("new", every(3, 120) + every(1, 40))
    bisector("compare", "old", "new", status=1)


def test_boards_that_move_apart_decide_nothing(bisector):
    on_boards(bisector, "old", {"a": (30, 0), "b": (30, 0), "c": (30, 5)})
    on_boards(bisector, "apart", {"a": (30, 2), "b": (30, 3), "c": (30, 0)})
    on_boards(bisector, "one", {"a": (30, 2), "b": (30, 0), "c": (30, 5)})
    assert "fell on one of the boards" in bisector("compare", "old", "apart", status=125).stdout
    bisector("compare", "old", "one", status=1)


@pytest.mark.parametrize("steps", [
    ["--", "sh", "-c", ". ./check"],
    ["-s", "test", "t", "-ot.cmd=. ./$FILE", "-oenv=FILE=check"],
    ["--steps", "the steps.yml", "-j", "2"],
])
def test_the_answer_gives_the_command_that_tests_the_code(bisector, repo, steps):
    write("the steps.yml", json.dumps({"steps": [{"class": "test", "cmd": ". ./check"}]}))
    repo.commit({"check": "true"})
    bisector("run", "-q", "-n", 8, "--report", "old.xz", *steps, status=0)
    repo.commit({"check": "false"})
    gated = bisector("run", "-q", "--baseline", "old.xz", "--report", "new.xz", *steps, status=1)
    command = bisector.json("compare", "old.xz", "new.xz", status=1)["rerun"]
    assert "the rig may have changed" in gated.stdout and command in gated.stdout
    answer = bisector.json(*shlex.split(command)[1:], status=1)
    assert answer["randomised"] and answer["rerun"] is None


def test_that_command_holds_no_secret(bisector):
    flaky(bisector, "old", 0, 8)
    flaky(bisector, "new.xz", 1, 8, "-oenv=API_TOKEN=k3y-0f-the-lab")
    assert "env=..." in bisector("compare", "old", "new.xz", status=1).stdout
    assert b"k3y" not in lzma.decompress(pathlib.Path("new.xz").read_bytes())


def test_runs_of_one_commit_do_not_blame_it(bisector, repo):
    repo.commit()
    flaky(bisector, "old.xz", 0, 8)
    flaky(bisector, "new.xz", 1, 8)
    assert "code is not the cause" in bisector("compare", "old.xz", "new.xz", status=1).stdout
    assert "differ," not in bisector("compare", "0/8", "old.xz", status=0).stdout


def test_an_unfinished_run_vouches_for_nothing(bisector):
    flaky(bisector, "whole", 0, 10)
    flags = ["-s", "reboot", "boot", "-oboot.cmd=[ $BISECT_ITERATION != 10 ]",
             "-s", "test", "test", "-otest.cmd=true"]
    bisector("run", "-q", "-n", 10, "--timeout", "1h", "--report", "short", *flags, status=253)
    for sides in ("whole", "short"), ("short", "whole"):
        assert "9 of its 10" in bisector.json("compare", *sides, status=125)["reason"]
    assert "9 of its 10" in flaky(bisector, None, 0, 5, "--baseline", "short").stderr
    bisector("run", "-q", "--resume", "--report", "short", "-n", 9)
    bisector("compare", "whole", "short", status=0)


def test_a_run_without_a_count_is_whole(bisector):
    flaky(bisector, "whole", 0, 10)
    flags = ["-s", "test", "test", "-otest.cmd=true",
             "-s", "yield", "y", "-oy.every-n-iterations=6"]
    bisector("run", "-q", "--report", "open", *flags, status=252)
    bisector("compare", "whole", "open", status=0)
    assert flaky(bisector, None, 0, 5, "--baseline", "open").returncode == 0


def test_a_time_limit_does_not_make_a_commit_good(bisector):
    flags = ["--baseline", "5/100", "--timeout", "0.01", "--", "sleep", "0.02"]
    bisector("run", "-q", *flags, status=125)


def test_a_filter_is_named_once(bisector, repo):
    repo.commit()
    repo.commit()
    done = bisector("compare", "HEAD~", "HEAD", "-n", 4, "--case", "test", "--", "true", status=0)
    assert done.stdout.count("Only a part") == 1
