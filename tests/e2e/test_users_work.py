"""The user's checkout: nothing in it is lost, edits to it are noticed, and git's settings hold."""
import json
import lzma
import os
import pathlib
import re
import shutil
import subprocess

import pytest
from conftest import Repo, lines, sh, write
from histories import line, rate, state_of


def put_back(done):
    """Runs the commands that the notices give."""
    commands = re.findall(r"back: (cp .*)", done.stderr)
    assert commands, done.stderr
    for command in commands:
        subprocess.run(command, shell=True, check=True)


def reftable_repo(path):
    try:
        return Repo(path, "--ref-format=reftable")
    except subprocess.CalledProcessError:
        pytest.skip("needs git 2.45")


def test_resume_does_not_clean_again(bisector, repo):
    repo.commit({"f": "1"})
    bisector("run", "-n1", "--git-clean", "--", "true", status=0)
    write("f", "edit")
    write("notes", "mine")
    assert bisector.json("run", "--resume", "-n2", status=0)["dirty"]
    assert lines("f") == ["edit"] and lines("notes") == ["mine"]


def test_all_that_git_clean_discards_can_be_put_back(bisector, repo):
    repo.commit({"f": "1", "hidden": "1", ".gitignore": ".env\n*.o\n"})
    repo.git("update-index", "--assume-unchanged", "hidden")
    write("f", "staged\n")
    repo.git("add", "f")
    mine = {"f": "edit", "hidden": "2", ".env": "ignored", "new dir/-n": "untracked"}
    for name, text in mine.items():
        write(name, text)
    done = bisector("run", "-n1", "--git-clean",
                    *sh("test ! -e .env && echo during >notes && echo built >a.o"), status=0)
    assert repo.git("status", "-s", "--ignored") == ""
    put_back(done)
    assert {name: lines(name)[0] for name in mine} == mine and lines("notes") == ["during"]
    assert "+staged" in lines(re.search("staged is saved as (.*)", done.stderr)[1])
    assert lines(".git/bisector/rescued/last-build/a.o") == ["built"] and not lines("a.o")


def test_nothing_is_discarded_that_could_not_be_saved(bisector, repo):
    repo.commit({"f": "1"})
    write("f", "edit")
    write(".git/bisector/rescued", "not a folder")
    bisector("run", "-n1", "--git-clean", "--", "true", status=254)
    assert lines("f") == ["edit"]


@pytest.mark.parametrize("name", ["notes", "added-last"])
def test_an_edit_during_in_place_can_be_put_back(bisector, repo, name):
    line(repo, 5, {3: rate(100), 5: {"added-last": "theirs"}})
    before = state_of(repo)
    done = bisector("bisect", "old", "new~", "--in-place",
                    *sh(f"[ $BISECT_ITERATION = 2 ] && echo mine >{name}; ./test.sh"), status=0)
    assert state_of(repo) == before
    put_back(done)
    assert lines(name) == ["mine"]


@pytest.mark.parametrize("make", [Repo, reftable_repo])
@pytest.mark.parametrize("operation, sign", [
    ("cherry-pick new", "CHERRY_PICK_HEAD"),
    ("merge --no-commit --no-ff -s ours side", "MERGE_HEAD"),
    ("rebase --exec false old", None)])
def test_an_operation_in_progress_is_left_alone(bisector, make, operation, sign):
    repo = make(".")
    line(repo, 3, {})
    repo.git("branch", "side", repo.git("commit-tree", "-p", "old", "-m", "side", "old^{tree}"))
    subprocess.run(["git", *operation.split()], capture_output=True)
    refused = bisector("bisect", "old", "new", "--in-place", "--", "true", status=254)
    assert "in the middle of a " + operation.split()[0] in refused.stderr
    bisector("run", "-n1", "--git-clean", "--", "true", status=254 if sign else 0)
    assert repo.git("rev-parse", "--verify", sign) if sign else os.path.isdir(".git/rebase-merge")


UNDONE = "echo 2 >a/b/f; echo 1 >a/b/f"


def dirty_marks(report="r.xz"):
    records = [json.loads(text) for text in lzma.open(report)]
    return [bool(record["result"].get("dirty")) for record in records
            if record["type"] == "iteration"]


def dirty_iterations(bisector, actions):
    """Runs six iterations, with a command in some of them."""
    cases = "".join(f"{number}) {command};; " for number, command in actions.items())
    bisector("run", "-n6", "--report", "r.xz", *sh(f"case $BISECT_ITERATION in {cases} esac"),
             status=0)
    return dirty_marks()


@pytest.mark.parametrize("actions, expected", [
    ({3: "echo 2 >a/b/f", 4: "echo 1 >a/b/f"}, "..xx.."),
    ({3: "echo 2 >new; mv new a/b/f"}, "..xxxx"),
    ({6: "rm a/b/f"}, ".....x"),
    ({2: "chmod +x a/b/f"}, ".xxxxx"),
    ({2: "cp -r a c; rm -r a; mv c a", 5: "echo 2 >a/b/f"}, "....xx"),
    ({2: "echo 1 >g; git add g", 3: "git commit -qm g", 6: "echo 2 >g"}, ".xx..x"),
    ({3: UNDONE}, "..x..."),
    ({2: UNDONE, 4: "sed -i s/1/2/ a/b/f; git checkout a", 6: UNDONE}, ".x.x.x"),
    ({3: "mv a/b/f away; mv away a/b/f"}, "..x..."),
    ({"*": UNDONE}, "x....."),
    ({"*": "echo 1 >a/b/f; touch a/b/f"}, "......"),
    ({2: "touch a/b/f a/untracked", 3: "echo 1 >a/b/f"}, "......")])
def test_an_edit_marks_the_iterations_that_saw_it(bisector, repo, actions, expected):
    repo.commit({"a/b/f": "1\n"})
    assert dirty_iterations(bisector, actions) == [mark == "x" for mark in expected]


def test_a_commit_during_a_run_is_noticed_with_reftable(bisector):
    reftable_repo(".").commit()
    answer = bisector.json("run", "-n2", *sh("sleep 0.05; git commit -q --allow-empty -m more"))
    assert len(answer["commits"]) == 2


def test_git_is_not_asked_at_every_iteration(bisector, repo, tmp_path):
    repo.commit({"f": "1"})
    bisector("run", "-n50", *sh("echo >untracked"), status=0,
             env={**os.environ, "GIT_TRACE": str(tmp_path / "trace")})
    assert 0 < sum("git status" in text for text in lines("trace")) < 25


@pytest.mark.parametrize("where, variables", [
    ("a", {"GIT_DIR": "../b/.git", "GIT_WORK_TREE": "../b"}), ("a", {"GIT_DIR": "../bare"}),
    (".", {"GIT_DIR": "bare"})])
def test_git_dir_chooses_the_repository(bisector, where, variables):
    line(Repo("a"), 5, {2: rate(100)})
    other = Repo("b")
    ids = line(other, 5, {4: rate(100)})
    other.git("clone", "-q", "--bare", ".", "../bare")
    before = state_of(other)
    answer = bisector.json("bisect", "old", "new", *sh("git show HEAD:rate | grep -x 0"), cwd=where,
                           env={**os.environ, **variables}, status=0)
    assert answer["culprit"] == ids[4] and state_of(other) == before


def test_a_git_dir_that_leads_nowhere_is_an_error(bisector, repo):
    line(repo, 2, {})
    done = bisector("bisect", "old", "new", "--", "true", env={**os.environ, "GIT_DIR": "absent"},
                    status=254)
    assert "absent" in done.stderr


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
def test_a_checkout_listed_in_safe_directory(bisector, tmp_path):
    ids = line(Repo("theirs"), 5, {3: rate(100)})
    subprocess.run(["chown", "-R", "65534", "theirs"], check=True)
    config = write("config", f"[safe]\ndirectory = {tmp_path}/theirs\n").resolve()
    answer = bisector.json("bisect", "old", "new", "--", "./test.sh", cwd="theirs", status=0,
                           env={**os.environ, "GIT_CONFIG_GLOBAL": str(config)})
    assert answer["culprit"] == ids[3] and not list(pathlib.Path().glob("theirs/.git/worktrees/*"))


def with_embedded_submodule(repo):
    """Its copy has its own .git folder, and its URL leads nowhere. Returns the three commits."""
    library = Repo("lib")
    library.commit(rate(0))
    repo.git("submodule", "add", "-q", "/absent", "lib")
    ids = [repo.commit(), repo.commit()]
    library.commit(rate(100))
    repo.git("add", "lib")
    return [*ids, repo.commit()]


def test_an_embedded_submodule_is_cloned_from_the_users_copy(bisector, repo):
    ids = with_embedded_submodule(repo)
    answer = bisector.json("bisect", ids[0], ids[2], *sh("grep -x 0 lib/rate"), status=0)
    assert answer["culprit"] == ids[2]


@pytest.mark.parametrize("setting", [("submodule.lib.active", "no"), ("submodule.active", ":!lib"),
                                     ("submodule.active", "other")])
def test_an_inactive_submodule_is_left_out(bisector, repo, setting):
    ids = with_embedded_submodule(repo)
    last = repo.commit({"bug": ""})
    shutil.rmtree("lib")
    repo.git("config", "--remove-section", "submodule.lib")
    repo.git("config", *setting)
    assert bisector.json("bisect", ids[2], last, *sh("test ! -e bug"), status=0)["culprit"] == last


@pytest.mark.parametrize("encoding", ["ISO-8859-1", "latin-1", "EUC-JP"])
def test_a_message_is_read_in_its_own_encoding(bisector, repo, encoding):
    subject = "修正" if encoding == "EUC-JP" else "café"
    first = repo.commit()
    write("bug", "")
    repo.git("add", "bug")
    pathlib.Path("message").write_text(subject, encoding=encoding)
    repo.git("-c", f"i18n.commitEncoding={encoding}", "commit", "-qF", "message")
    assert subject in bisector("bisect", first, "main", *sh("test ! -e bug"), status=0).stdout


@pytest.mark.parametrize("edit", ["echo 100 >rate", "git checkout -q new"])
def test_a_run_that_saw_an_edit_does_not_count(bisector, repo, edit):
    line(repo, 2, {2: rate(100)})
    once = f"[ $BISECT_COMMIT != {repo.git('rev-parse', 'old')} ] || ! mkdir edited || {edit}"
    bisector("compare", "old", "new", "--in-place", "-n24", "--report", "r.xz",
             *sh(f"{once}; ./test.sh; echo $BISECT_COMMIT $? >>seen; ./test.sh"), status=1)
    old = repo.git("rev-parse", "old")
    assert lines("seen").count(f"{old} 1") == 1 and lines("seen").count(f"{old} 0") == 24


def test_steps_may_change_a_tracked_file_in_place(bisector, repo):
    line(repo, 2, {2: rate(100)})
    bisector("compare", "old", "new", "--in-place", "-n24",
             *sh("echo >>test.sh; echo run >>seen; ./test.sh"), status=1)
    assert len(lines("seen")) == 2 * 24 + 2


def test_a_merge_that_the_clean_ends_can_be_begun_again(bisector, repo):
    base = repo.commit({"f": "base\n"})
    theirs = repo.commit({"f": "theirs\n"})
    repo.git("reset", "--hard", base)
    repo.commit({"f": "ours\n"})
    done = bisector("run", "-n1", "--git-clean", *sh(f"git merge {theirs}; echo both >f"), status=0)
    subprocess.run(re.search("back: (git .*)", done.stderr)[1], shell=True, capture_output=True)
    put_back(done)
    assert repo.git("rev-parse", "MERGE_HEAD") == theirs and lines("f") == ["both"]


def test_an_undone_edit_is_seen_among_too_many_events(bisector, repo):
    repo.commit({"a/b/f": "1\n"})
    limit = int(lines("/proc/sys/fs/inotify/max_queued_events")[0])
    if limit > 1 << 16:
        pytest.skip("the queue is too long to fill")
    flood = f"for i in $(seq {limit}); do echo >a/x; done; sleep 0.05"
    marks = dirty_iterations(bisector, {2: flood, 4: f"{flood}; {UNDONE}"})
    assert marks == [mark == "x" for mark in "...x.."]


def at_runs(actions):
    """A command that does something in some runs, repeated ones included, and logs each."""
    cases = "".join(f"{number}) {command};; " for number, command in actions.items())
    return f"echo $(cat f) >>seen; case $(wc -l <seen) in {cases} esac; "


def test_every_edit_in_place_is_saved_and_repeats_or_marks_its_run(bisector, repo):
    line(repo, 2, {0: {"f": "1\n"}, 2: rate(100)})
    edits = {3: "echo 2 >f; echo 1 >f", 6: "echo 6 >f", 9: "echo 9 >f", 12: "echo 12 >f"}
    bisector("compare", "old", "new", "--in-place", "-n24", "--report", "r.xz",
             *sh(at_runs(edits) + "./test.sh"), status=1)
    assert lines("seen") == (2 * 24 + 2) * ["1"] and sum(dirty_marks()) == 2
    saved = pathlib.Path(".git/bisector/rescued").glob("*/files/f")
    assert sorted(int(path.read_text()) for path in saved) == [6, 9, 12]


def test_a_test_that_writes_a_file_when_it_fails_gets_no_all_clear(bisector, repo):
    line(repo, 2, {0: {"f": ""}, 2: rate(100)})
    script = "./test.sh && exit; echo >>seen; [ $(($(wc -l <seen) % 3)) != 0 ] || ! echo >f"
    bisector("compare", "old", "new", "--in-place", "-n24", *sh(script), status=125)


@pytest.mark.parametrize("command", ["bisect", "transitions"])
def test_a_search_does_not_count_a_dirty_run(bisector, repo, command):
    line(repo, 2, {0: {"f": "1\n"}, 2: rate(100)})
    script = at_runs({"2|4|6": "echo 2 >f; exit 0"}) + "./test.sh"
    live = bisector.json(command, "old", "new", "--in-place", "--report", "r.xz", *sh(script),
                         status=0)
    marks = dirty_marks()
    for answer in (live, bisector.json("report", "r.xz", status=0)):
        counted = sum(each["runs"] for each in answer.get("visited", [answer]))
        assert sum(marks) == 1 and counted == len(marks) - 1


def test_a_search_stops_if_only_dirty_runs_fail(bisector, repo):
    line(repo, 2, {0: {"f": ""}, 2: rate(100)})
    script = "./test.sh && exit; echo >>seen; [ $(($(wc -l <seen) % 3)) != 0 ] || ! echo >f"
    done = bisector("bisect", "old", "new", "--in-place", *sh(script), status=254)
    assert "--no-in-place" in done.stderr


@pytest.mark.parametrize("command", ["bisect", "transitions"])
def test_a_search_stops_at_an_edit_to_an_untracked_script(bisector, repo, tmp_path, command):
    ids = line(repo, 4, {2: rate(100)})
    script = write(tmp_path / "mine.sh", "./test.sh\n")
    edit = f"[ $BISECT_ITERATION = 3 ] && echo true >{script}; sh {script}"
    bisector(command, "old", "new", "--report", "r.xz", *sh(edit), status=254)
    write(script, "./test.sh\n")
    assert ids[2][:8] in bisector(command, "--resume", "--report", "r.xz", status=0).stdout
    assert dirty_marks()[:5] == [False, False, True, True, False]


@pytest.mark.parametrize("flags", [["--in-place"], []])
def test_an_edit_to_an_untracked_script_marks_the_runs(bisector, repo, tmp_path, flags):
    line(repo, 2, {2: rate(100)})
    script = write(tmp_path / "mine.sh", "./test.sh\n")
    done = bisector("compare", "old", "new", *flags, "-n24", "--report", "r.xz",
                    *sh(f"[ $BISECT_ITERATION = 3 ] && echo >>{script}; sh {script}"), status=125)
    assert dirty_marks() == 2 * [False] + 46 * [True] and "mine.sh has changed" in done.stderr


@pytest.mark.parametrize("folder, edit", [
    ("late", "echo mine >late"), ("early", "rm -r early; echo mine >early"),
    ("hidden", "git update-index --assume-unchanged hidden; echo mine >hidden")])
def test_a_file_that_git_would_drop_unseen_is_saved(bisector, repo, folder, edit):
    line(repo, 5, {0: {"early/f": "", "hidden": ""}, 3: rate(100), 5: {"late/f": ""}})
    bisector("bisect", "old", "new~", "--in-place",
             *sh(f"[ $BISECT_ITERATION = 2 ] && mkdir once && {{ {edit}; }}; ./test.sh"), status=0)
    saved = pathlib.Path(".git/bisector/rescued").glob(f"*/files/{folder}")
    assert {path.read_text() for path in saved} == {"mine\n"}


def test_in_place_is_never_inherited(bisector, repo):
    line(repo, 5, {3: rate(100)})
    flags = ("bisect", "--resume", "--report", "r.xz")
    bisector(*flags, "old", "new", "--in-place", "--max-runs", 1, "--", "./test.sh", status=125)
    moves = repo.git("reflog")
    assert "give that again" in bisector(*flags, "--max-runs", "inf", status=254).stderr
    bisector(*flags, "--max-runs", "inf", "--no-in-place", status=0)
    assert repo.git("reflog") == moves


def order_with(bisector, actions, *flags, status):
    """Test a breaks c, and so does anything but 1 in the file f."""
    write("list", "a\nb\nc\n")
    script = at_runs(actions) + "[ $(grep -c '[ac]' $BISECT_TESTS) != 2 ] && grep -q 1 f"
    return bisector.json("order", "--tests", "list", "--victim", "c", "--report", "r.xz", *flags,
                         *sh(script), status=status)


@pytest.mark.parametrize("actions", [
    {2: "echo 2 >f", 3: "echo 1 >f"}, {2: "echo 2 >f; trap 'echo 1 >f' EXIT"}])
def test_order_repeats_the_runs_that_saw_an_edit(bisector, repo, actions):
    repo.commit({"f": "1\n"})
    answer = order_with(bisector, actions, status=0)
    assert answer["culprits"] == ["a"] and answer["alone"]["failed"] == 0
    assert len(lines("seen")) == answer["runs"] + len(actions) and not any(dirty_marks())


@pytest.mark.parametrize("uncommitted", ["1\n", "11\n"])
def test_order_stops_at_an_edit_that_stays(bisector, repo, uncommitted):
    repo.commit({"f": "1\n"})
    write("f", uncommitted)
    assert "was edited" in order_with(bisector, {2: "echo 2 >f"}, status=125)["problem"]
    write("f", uncommitted)
    answer = order_with(bisector, {2: "echo 2 >f"}, "--resume", status=0)
    assert answer["culprits"] == ["a"] and answer["alone"]["failed"] == 0


@pytest.mark.parametrize("actions", [{"*": "echo $$ >g"}, {"*": "echo 2 >g"}, {1: "echo 2 >g"}])
def test_order_lets_the_tests_change_a_tracked_file(bisector, repo, actions):
    repo.commit({"f": "1\n", "g": ""})
    assert order_with(bisector, actions, status=0)["culprits"] == ["a"]
