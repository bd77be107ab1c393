"""`run` on many boards: copies of the checkout, retiring, and rates by board."""
import json
import os
import pathlib
import signal

import pytest

from conftest import Repo, lines, wait_until, write
from histories import FIXED_COST, in_step


def steps_file(steps, boards=(), name="steps.yml"):
    document = {"steps": steps}
    if boards:
        document["targets"] = [{"name": board, "env": {"BOARD": board}} for board in boards]
    return write(name, json.dumps(document)).resolve()


def meet(count):
    """Waits until that many workers are in this step at once."""
    return (f'touch "$BISECT_ORIGINAL_DIR/../met.$BISECT_WORKER"; '
            f'until [ $(ls "$BISECT_ORIGINAL_DIR"/../met.* | wc -l) = {count} ]; '
            'do sleep 0.02; done')


@pytest.fixture
def project(tmp_path, monkeypatch):
    repo = Repo(tmp_path / "project")
    repo.commit({"source": "committed\n", "doomed": "x\n", "sub/file": "x\n",
                 ".gitignore": ".config\nout\nbuild/\ndeps/\n"})
    monkeypatch.chdir(repo.path)
    return repo


def test_workers_build_apart_and_test_what_the_user_has(bisector, project, tmp_path):
    for name, text in {"source": "edited", "staged": "new", "un tracked/é": "new", "deps/a": "dep",
                       ".config": "ignored", "build/CMakeCache.txt": "tied"}.items():
        write(name, text)
    os.symlink("source", "link")
    os.remove("doomed")
    project.git("add", "staged")
    project.git("update-index", "--assume-unchanged", "sub/file")
    write("sub/file", "unwatched")
    before = project.git("status", "--porcelain", "--ignored")
    steps = steps_file([
        {"class": "build", "cmd": f"echo $BOARD > out; {meet(3)}"},
        {"class": "test", "cmd": """set -ex
            test $(cat out) = $BOARD
            test "$(cat source staged un*/* deps/a .config link)" = editednewnewdepignorededited
            grep unwatched sub/file
            test -L link -a ! -e doomed -a ! -e build
            echo spoilt > "$BISECT_ORIGINAL_DIR/../seen.$BOARD" """},
    ], "abc", tmp_path / "steps.yml")
    answer = bisector.json("run", "--steps", steps, "-n", 6, status=0)
    assert answer["dirty"] and answer["iterations"] == 6
    assert len(list(tmp_path.glob("seen.*"))) == 3
    assert project.git("status", "--porcelain", "--ignored") == before
    assert len(project.git("worktree", "list").splitlines()) == 1


def test_edits_and_commits_during_the_run_reach_no_copy(bisector, project, tmp_path):
    head = project.git("rev-parse", "HEAD")
    steps = steps_file([
        {"class": "build", "cmd": 'cd "$BISECT_ORIGINAL_DIR"; echo later > source; '
                                  'git commit -qam later || true'},
        {"class": "test", "cmd": "grep committed source"},
    ], name=tmp_path / "steps.yml")
    answer = bisector.json("run", "--steps", steps, "-n", 6, "-j2", status=0)
    assert answer["commits"] == [head]


def test_the_report_is_not_copied_but_a_file_named_like_it_is(bisector, project, tmp_path):
    write("run.sh", "#!/bin/sh\ntest ! -e run -a ! -e run.log")
    bisector("run", "--report", "run", "--worktrees", "-n", 1, "--", "./run.sh", status=0)


def test_copies_follow_the_subfolder_and_changes_in_submodules(bisector, project, tmp_path):
    library = Repo(tmp_path / "library")
    library.commit({"code": "old\n"})
    project.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.path, "lib")
    project.commit()
    write("lib/code", "patched")
    steps = steps_file([{"class": "build", "cmd": "touch made"},
                        {"class": "test", "cmd": "test -f file && grep patched ../lib/code"}],
                       name=tmp_path / "steps.yml")
    bisector("run", "--steps", steps, "-n", 2, "-j2", cwd="sub", status=0)
    assert not os.path.exists("sub/made")


def test_what_a_killed_run_left_in_its_copies_is_gone(bisector, project, tmp_path):
    steps = steps_file([
        {"class": "build", "cmd": "test ! -e out && touch out"},
        {"class": "test", "cmd": f"{meet(2)}; sleep ${{NAP:-0}}; rm out"},
    ], name=tmp_path / "steps.yml")
    run = bisector.start("run", "--steps", steps, "-n", 2, "-j2", env={**os.environ, "NAP": "99"})
    wait_until(lambda: len(list(tmp_path.glob("met.*"))) == 2)
    run.send_signal(signal.SIGKILL)
    run.wait()
    bisector("run", "--resume", status=0)


@pytest.mark.parametrize("flags, step, in_place", [
    ([], "build", True), (["-j2"], "shell", True), (["-j2", "--skip", "build"], "build", True),
    (["-j2", "--no-worktrees"], "build", True), (["--worktrees"], "shell", False),
])
def test_copies_are_made_only_where_needed(bisector, project, tmp_path, flags, step, in_place):
    steps = steps_file([{"class": step, "cmd": "true"}, {"class": "test", "cmd": "touch out"}],
                       name=tmp_path / "steps.yml")
    bisector("run", "--steps", steps, "-n", 2, *flags, status=0)
    assert pathlib.Path("out").exists() == in_place


def test_a_bad_board_is_pointed_out(bisector):
    steps_file([{"class": "test", "cmd": f"{in_step(4, 20)}; test $BOARD != c"}], "abcd")
    answer = bisector.json("run", "--steps", "steps.yml", "-n", 80, status=1)
    boards = {board["name"]: board for board in answer["boards"]}
    assert list(boards) == list("abcd")
    assert [name for name in boards if boards[name]["stands_out"]] == ["c"]
    assert boards["c"]["rate"] == 1 and boards["a"]["failed"] == 0
    assert sum(board["passed"] + board["failed"] for board in boards.values()) == 80
    assert "Board c fails more than the others" in bisector("report").stdout


@pytest.mark.parametrize("flags, blamed", [([], ["c"]), (["--match", "oops"], [])])
def test_bisect_points_out_a_board_that_fails_as_sought(bisector, repo, flags, blamed):
    ends = [repo.commit({"n": str(i)}) for i in range(3)][::2]
    steps_file([{"class": "test", "cmd": f"{in_step(4, 10)}; test $BOARD != c"}], "abcd")
    answer = bisector.json("bisect", *ends, "--steps", "steps.yml", "--max-runs", 100, *flags,
                           *FIXED_COST)
    assert [board["name"] for board in answer["boards"] if board["stands_out"]] == blamed
    for form in ("text", "html"):
        assert ("Board c fails more" in bisector("report", "--format", form).stdout) == bool(blamed)


def test_boards_that_fail_alike_are_not_blamed(bisector):
    steps_file([{"class": "test", "cmd": "echo >> $BOARD; test $(($(wc -l < $BOARD) % 2)) = 0"}],
               "abcd")
    answer = bisector.json("run", "--steps", "steps.yml", "-n", 80, status=1)
    assert not any(board["stands_out"] for board in answer["boards"])


def test_a_board_that_aborts_is_retired_and_a_spare_takes_over(bisector):
    steps_file([{"class": "reboot", "cmd": "test $BOARD != a"},
                {"class": "test", "cmd": "echo $BOARD >> tested"}], "ab")
    answer = bisector.json("run", "--steps", "steps.yml", "-n", 5, "-j1", status=0)
    assert lines("tested") == ["b"] * 5
    assert [(board["aborted"], board["passed"]) for board in answer["boards"]] == [(1, 0), (0, 5)]


def test_a_board_that_aborts_last_does_not_decide_the_verdict(bisector):
    steps_file([{"class": "reboot",
                 "cmd": "test $BOARD = a || { until [ -s tested ]; do sleep 0.02; done; false; }"},
                {"class": "test", "cmd": "echo $BOARD >> tested"}], "ab")
    bisector("run", "--steps", "steps.yml", "-n", 2, status=0)


@pytest.mark.parametrize("boards, jobs, status", [("ab", 2, 0), ("ba", 1, 0), ("b", 1, 253)])
def test_a_last_abort_decides_only_if_no_board_is_left(bisector, boards, jobs, status):
    """The run is stopped in its second iteration, which aborts on b."""
    steps_file([{"class": "reboot",
                 "cmd": "test $BISECT_ITERATION = 2 && $BISECTOR monitor all --stop && touch asked "
                        f"&& exit 1; until [ -e asked -o {jobs} = 1 ]; do sleep 0.02; done"},
                {"class": "test", "cmd": "true"}], boards)
    bisector("run", "--steps", "steps.yml", "-j", jobs, status=status)
    answer = bisector.json("report", status=status)
    assert (answer["verdicts"]["good"], sum(b["aborted"] for b in answer["boards"])) == (1, 1)
