"""Where `bisect` works, and what it survives."""
import json
import lzma
import os
import pathlib
import random
import re
import signal
import subprocess
import sys
import time

import pytest
from conftest import Repo, lines, wait_until, write
from histories import FLAKY, SURE, TEST, line, rate, state_of, steps

# Says that it has got to the fourth iteration, and waits there while the file `hold` exists.
HELD = ('if [ $BISECT_ITERATION = 4 ]; then touch "$BISECT_ORIGINAL_DIR/held"; '
        'while [ -e "$BISECT_ORIGINAL_DIR/hold" ]; do sleep 0.01; done; fi; ./test.sh')


def culprit(bisector, *args, **options):
    return bisector.json("bisect", "old", "new", *SURE, *args, status=0, **options)["culprit"]


def stop_midway(bisector, signal_number, *args):
    write("hold", "")
    process = bisector.start("bisect", "old", "new", *SURE, *args)
    wait_until(pathlib.Path("held").exists)
    process.send_signal(signal_number)
    assert process.wait() == -signal_number
    os.remove("hold")


@pytest.mark.parametrize("kind", ["shallow", "partial", "linked", "bare", "sha256"])
def test_every_kind_of_repository(bisector, tmp_path, kind):
    origin = Repo("origin", *(["--object-format=sha256"] if kind == "sha256" else []))
    ids = line(origin, 20, {14: rate(100)})
    origin.git("tag", "-f", "old", ids[10])
    origin.git("config", "uploadpack.allowFilter", "true")
    if kind == "linked":
        origin.git("worktree", "add", "-q", "../clone", "old")
    else:
        flags = {"shallow": "--depth=12", "partial": "--filter=tree:0", "bare": "--bare"}
        origin.git("clone", flags.get(kind, "-q"), f"file://{tmp_path}/origin", "../clone")
    assert culprit(bisector, "--", "./test.sh", cwd="clone") == ids[14]


@pytest.mark.slow
def test_a_culprit_that_moves_a_submodule(bisector, monkeypatch):
    library = Repo("library")
    good, bad = library.commit(rate(0)), library.commit(rate(100))
    repo = Repo("main")
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", "../library", "lib")
    ids = []
    for number in range(8):
        repo.git("-C", "lib", "checkout", "-q", bad if number >= 5 else good)
        repo.git("add", "lib")
        ids.append(repo.commit({"test.sh": TEST}))
    repo.git("tag", "old", ids[0])
    repo.git("tag", "new")
    before = state_of(repo)
    monkeypatch.chdir("main")
    repo.path = pathlib.Path.cwd()
    for flags in ([], ["--in-place"]):
        assert culprit(bisector, "--no-reuse", *flags, "--", "./test.sh", "lib/rate") == ids[5]
        assert state_of(repo) == before


@pytest.mark.slow
def test_a_culprit_in_lfs(bisector, repo):
    repo.git("lfs", "install", "--local")
    repo.git("lfs", "track", "rate")
    repo.git("add", ".gitattributes")
    ids = [repo.commit({"test.sh": TEST, **rate(100 * (number >= 3))}) for number in range(6)]
    assert repo.git("show", "HEAD:rate").startswith("version https://git-lfs")
    repo.git("tag", "old", ids[0])
    repo.git("tag", "new")
    assert culprit(bisector, "--", "./test.sh") == ids[3]


def test_a_commit_that_cannot_be_checked_out_can_be_skipped(bisector, repo):
    ids = line(repo, 4, {4: rate(100)})
    write(".git/hooks/post-checkout", f"#!/bin/sh\n[ $2 != {ids[2]} ]\n")
    error = bisector("bisect", "old", "new", *SURE, "--", "./test.sh", status=254).stderr
    advice = re.search(r"`bisector (.*)` and resume", error)[1]
    bisector(*advice.split(), status=125)
    assert bisector.json("bisect", "--resume", status=0)["culprit"] == ids[4]


def test_python_never_runs_another_commits_bytecode(bisector, repo, monkeypatch):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    ids = line(repo, 16, {0: {"code.py": "STATUS = 0\n"}, 11: {"code.py": "STATUS = 1\n"}})
    answer = bisector.json("bisect", "old", "new", "--switch-cost", 0, "--", sys.executable, "-Sc",
                           "import code, sys; sys.exit(code.STATUS)", status=0)
    assert answer["culprit"] == ids[11]
    assert answer["before"]["failed"] == answer["after"]["passed"] == 0


def test_untracked_scripts_and_subfolders(bisector):
    repo = Repo("repo")
    ids = line(repo, 10, {0: {"sub/rate": "0\n"}, 4: {"sub/rate": "100\n"}})
    write("outside.sh", TEST)
    write("repo/sub/mine.sh", TEST)
    for command in (["--", "../../outside.sh"], ["--", "sh", "mine.sh"], ["--", "../test.sh"],
                    steps('"$BISECT_ORIGINAL_DIR/mine.sh"')):
        assert culprit(bisector, *command, cwd="repo/sub") == ids[4]


def test_a_hooks_variables_do_not_lead_steps_to_the_users_checkout(bisector, repo):
    ids = line(repo, 10, {4: rate(100)})
    before = state_of(repo)
    env = {**os.environ, "GIT_DIR": f"{repo.path}/.git", "GIT_WORK_TREE": str(repo.path),
           "GIT_INDEX_FILE": f"{repo.path}/.git/index"}
    flags = steps("git show HEAD:rate | grep -x 0")
    assert culprit(bisector, *flags, env=env) == ids[4]
    assert state_of(repo) == before and repo.git("status", "-s", "-uno") == ""


def test_builds_are_kept_across_commits_and_a_kill(bisector, repo):
    ids = line(repo, 600, {19: rate(100)})
    flags = steps(HELD, build='[ -e object ] || echo >>"$BISECT_ORIGINAL_DIR/full"; touch object')
    before = state_of(repo)
    stop_midway(bisector, signal.SIGKILL, *flags)
    assert bisector.json("report", status=125)["runs"] == 3
    assert bisector.json("bisect", "--resume", "--max-runs", 9)["builds"] >= 4
    assert len(lines("full")) == 1  # only commits near the culprit get a clean build
    assert bisector.json("bisect", "--resume", "--max-runs", "inf", status=0)["culprit"] == ids[19]
    assert state_of(repo) == before


@pytest.mark.slow
def test_kills_at_any_moment_lose_nothing(bisector, repo):
    ids = line(repo, 100, {0: rate(10), 61: rate(50)})
    args = ("bisect", "old", "new", *SURE, "--resume", "--report", "r.xz", *steps(FLAKY))
    chance = random.Random(1)
    runs = 0
    for _ in range(25):
        process = bisector.start(*args)
        time.sleep(chance.uniform(0, 0.15))  # any moment must do
        process.kill()
        process.wait()
        shown = bisector("report", "r.xz", "--format", "json")
        if runs or shown.stdout:
            assert json.loads(shown.stdout)["runs"] >= runs
            runs = json.loads(shown.stdout)["runs"]
    answer = bisector.json(*args, status=0)
    records = [json.loads(text) for text in lzma.open("r.xz")]
    assert answer["culprit"] == ids[61]
    assert answer["runs"] == sum(record["type"] == "iteration" for record in records)
    assert answer["runs"] == sum(row["passed"] + row["failed"] for row in answer["tested"])


def test_in_place_refuses_a_dirty_tree(bisector, repo):
    line(repo, 5, {})
    write("notes", "mine")
    done = bisector("bisect", "old", "new", "--in-place", "--", "true", status=254)
    assert "uncommitted" in done.stderr and lines("notes") == ["mine"]


def test_in_place_refuses_changes_that_git_was_told_to_overlook(bisector, repo):
    line(repo, 5, {})
    repo.git("update-index", "--assume-unchanged", "notes")
    write("notes", "mine")
    done = bisector("bisect", "old", "new", "--in-place", "--", "true", status=254)
    assert "notes is marked assume-unchanged" in done.stderr and lines("notes") == ["mine"]


def test_in_place_spares_hidden_changes_in_a_submodule(bisector, repo):
    Repo("library").commit({"file": "theirs"})
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", "./library", "lib")
    ids = [repo.commit({"test.sh": TEST, **rate(100 * number)}) for number in range(2)]
    repo.git("config", "submodule.recurse", "true")
    repo.git("config", "submodule.lib.ignore", "dirty")
    write("lib/file", "mine")
    bisector("bisect", *ids, "--in-place", "--", "./test.sh", status=0)
    assert lines("lib/file") == ["mine"]


def test_in_place_keeps_orig_head(bisector, repo):
    ids = line(repo, 5, {3: rate(100)})
    repo.git("update-ref", "ORIG_HEAD", ids[1])
    culprit(bisector, "--in-place", "--", "./test.sh")
    assert repo.git("rev-parse", "ORIG_HEAD") == ids[1]


def test_in_place_restores_head_when_a_hook_fails(bisector, repo):
    line(repo, 5, {})
    write(".git/hooks/post-checkout", "#!/bin/sh\nexit 1\n")
    before = state_of(repo)
    bisector("bisect", "old", "new", "--in-place", "--", "true", status=254)
    assert state_of(repo) == before


def test_says_what_of_the_users_checkout_is_and_is_not_tested(bisector, repo):
    line(repo, 5, {3: rate(100)})
    command = ("bisect", "old", "new", "-q", "--max-runs", 1, "--")
    assert len(bisector(*command, "./test.sh").stderr.splitlines()) == 1
    fixed = os.path.abspath("rate")
    assert f"{fixed} is in your own checkout" in bisector(*command, "./test.sh", fixed).stderr
    write("test.sh", "#!/bin/sh\n")
    assert "uncommitted changes are left out" in bisector(*command, "./test.sh").stderr


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_in_place_restores_head(bisector, repo, signal_number):
    ids = line(repo, 30, {19: rate(100)})
    before = state_of(repo)
    stop_midway(bisector, signal_number, "--in-place", *steps(HELD))
    assert signal_number == signal.SIGKILL or state_of(repo) == before
    assert bisector.json("bisect", "--resume", "--in-place", status=0)["culprit"] == ids[19]
    assert state_of(repo) == before


def test_head_means_the_users_head_after_a_kill(bisector, repo):
    ids = line(repo, 30, {9: rate(100)})
    stop_midway(bisector, signal.SIGKILL, "--in-place", *steps(HELD))
    answer = bisector.json("bisect", "old", "HEAD", "--in-place", *steps(), status=0)
    assert answer["new"]["id"] == ids[30]


def test_in_place_restores_head_when_the_user_insists(bisector, repo):
    line(repo, 5, {5: {"generated": "tracked at last"}})
    before = state_of(repo)
    teardown = "- {class: shell, always: true, cmd: 'echo >generated; touch down; sleep 600'}\n"
    process = bisector.start("bisect", "old", "new~", "--in-place",
                             *steps("touch up; sleep 600", extra=teardown))
    for stage in ("up", "down"):
        wait_until(pathlib.Path(stage).exists)
        time.sleep(0.4)  # signals that come closer together count as one
        process.send_signal(signal.SIGINT)
    assert process.wait() == -signal.SIGINT and state_of(repo) == before


def test_in_place_restores_head_after_an_error(bisector, repo):
    line(repo, 5, {})
    before = state_of(repo)
    bisector("bisect", "old", "new", "--in-place", *steps("echo >>notes; absent"), status=254)
    assert state_of(repo) == before


def test_worktrees_can_live_elsewhere_and_stay(bisector, repo):
    line(repo, 5, {3: rate(100)})
    culprit(bisector, "--worktree-dir", "trees", "--keep-worktrees", *steps(build="touch object"))
    assert len(list(pathlib.Path("trees").glob("*/object"))) == 1
    subprocess.run(["rm", "-r", "trees"], check=True)
    culprit(bisector, "--no-reuse", "--worktree-dir", "trees", "--steps", "steps.yml")
    assert len(repo.git("worktree", "list").splitlines()) == 1


@pytest.mark.parametrize("name", ["local.sh", "ignored.sh", "../outside.sh"])
@pytest.mark.parametrize("start, more", [
    (["bisect", "old", "new", "--max-runs", 2], "--max-runs"), (["run", "-n", 2], "-n"),
    (["compare", "old", "new", "-n", 2], "-n")])
def test_a_resume_does_not_mix_two_versions_of_a_script(bisector, name, start, more):
    line(Repo("repo"), 20, {13: rate(100)})
    write("repo/.git/info/exclude", "ignored.sh\n")
    script = write(f"repo/{name}", "#!/bin/sh\nexec ./test.sh\n")

    def resume(runs, *flags):
        return bisector(start[0], "--resume", more, runs, *flags, cwd="repo")

    bisector(*start, "--", f"./{name}", cwd="repo")
    os.utime(script, (time.time() + 5,) * 2)
    assert resume(3).returncode != 254
    write(script, "#!/bin/sh\nexec ./test.sh rate\n")
    refused = resume(4)
    assert refused.returncode == 254 and f"{name.lstrip('./')} has changed" in refused.stderr
    assert "going on with the edited" in resume(4, "--mix-scripts").stderr
    assert resume(5).returncode != 254


@pytest.mark.parametrize("command", [
    "~/bin/check", "$HOME/bin/check", '"${TOOLS:-x}/check"', "$OWN/check", "check",
    "cd ~/bin && ./check", "cd ../home; sh bin/check", '"$PWD/../home/bin/check"'])
def test_a_resume_finds_the_script_as_the_shell_would(bisector, monkeypatch, command):
    line(Repo("repo"), 2, {})
    script = write("home/bin/check", "#!/bin/sh\n").resolve()
    for name, value in {"HOME": script.parents[1], "TOOLS": script.parent,
                        "PATH": f"{script.parent}:{os.environ['PATH']}"}.items():
        monkeypatch.setenv(name, str(value))
    bisector("run", "-n1", f"-oenv=OWN={script.parent}", "--", "bash", "-ec", command, cwd="repo",
             status=0)
    bisector("run", "--resume", "-n2", cwd="repo", status=0)
    write(script, "#!/bin/sh\ntrue\n")
    assert "check has changed" in bisector("run", "--resume", "-n3", cwd="repo", status=254).stderr


def test_a_run_does_not_mix_two_versions_of_a_tracked_script(bisector, repo):
    line(repo, 2, {})
    bisector("run", "-n1", "--", "./test.sh", status=0)
    write("test.sh", "#!/bin/sh\n")
    assert "test.sh has changed" in bisector("run", "--resume", "-n2", status=254).stderr
    bisector("run", "--resume", "-n2", "--git-clean", status=0)
    bisector("run", "--resume", "-n3", status=0)


def test_a_resume_goes_on_with_a_mended_script_if_nothing_was_tested(bisector, repo):
    ids = line(repo, 4, {3: rate(100)})
    write("flash.sh", "#!/bin/sh\nexit 1\n")
    flags = steps(flash='"$BISECT_ORIGINAL_DIR/flash.sh"')
    assert bisector("bisect", "old", "new", *flags).returncode
    write("flash.sh", "#!/bin/sh\n")
    assert bisector.json("bisect", "--resume", status=0)["culprit"] == ids[3]


def test_an_older_script_put_in_place_spoils_earlier_runs(bisector, repo):
    line(repo, 4, {3: rate(100)})
    write("local.sh", "#!/bin/sh\n")
    bisector("run", "-n5", "--", "./local.sh", status=0)
    os.utime(write("local.sh", "#!/bin/sh\nexec ./test.sh\n"), (1, 1))
    assert "not using 5" in bisector("bisect", "old", "new", "--", "./local.sh", status=0).stderr
