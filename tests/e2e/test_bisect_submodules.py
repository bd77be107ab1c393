"""Going on inside a submodule that the culprit moves."""
import shutil

import pytest
from conftest import Repo, sh, write
from histories import FIXED_COST, SURE, TEST, line, rate, state_of, steps

FLAKY = ("--", "./test.sh", "lib/rate")
SIZE = ("--metric", "size", "--measure", r"size=(\d+)")
pytestmark = pytest.mark.slow


class Project:
    """A repository whose submodules `lib` and `docs` have 30 commits each."""

    def __init__(self, repo, home, changes):
        self.repo = repo
        self.ids = {}
        for name in ("docs", "lib"):
            self.ids[name] = line(Repo(home / name), 30, changes if name == "lib" else {})
            repo.git("-c", "protocol.file.allow=always", "submodule", "add", home / name, name)
        self.move({"test.sh": TEST}, lib=0, docs=0)
        repo.git("tag", "old")

    def move(self, files=None, **places):
        for name, number in places.items():
            self.repo.git("-C", name, "checkout", "-q", self.ids[name][number])
            self.repo.git("add", name)
        return self.repo.commit(files)


@pytest.fixture
def project(repo, tmp_path_factory):
    return lambda changes: Project(repo, tmp_path_factory.mktemp("origins"), changes)


def plain(project, percent):
    made = project({14: rate(percent)})
    made.move(lib=5)
    culprit = made.move(lib=25)
    made.move(lib=30)
    return culprit, made.ids["lib"][14]


@pytest.mark.parametrize("flags", [[], ["--in-place"], ["--jobs", 2, "--revert"]])
def test_the_inner_commit_is_named_too(bisector, repo, project, flags):
    culprit, inner = plain(project, 50)
    before = state_of(repo), repo.git("submodule", "status")
    answer = bisector.json("bisect", "old", *SURE, *flags, *FLAKY, status=0)
    assert (answer["culprit"], answer["inner"]["path"], answer["inner"]["culprit"]) == (
        culprit, "lib", inner)
    assert (state_of(repo), repo.git("submodule", "status")) == before
    assert "--revert" not in flags or answer["revert"]["outcome"] != "unfinished"
    assert bisector.json("report", status=0) == answer
    for format in ("text", "markdown", "html"):
        assert inner in bisector("report", "--format", format).stdout


@pytest.mark.parametrize("test", [FLAKY, (*SIZE, "--", "cat", "lib/rate")])
def test_it_resumes_inside_after_git_has_pruned(bisector, repo, project, test):
    culprit, inner = plain(project, 100)
    outer = bisector.json("bisect", "old", "--no-descend", *FIXED_COST, *test, status=0)
    assert (outer["culprit"], outer["inner"]) == (culprit, None)
    answer = bisector.json("bisect", "--resume", "--max-runs", outer["runs"] + 3)
    assert (answer["inner"]["reason"], answer["inner"]["runs"]) == ("max-runs", 3)
    repo.git("gc", "-q", "--prune=now")
    answer = bisector.json("bisect", "--resume", "--max-runs", "inf", status=0)
    assert answer["inner"]["culprit"] == inner and bisector.json("report") == answer
    assert inner in bisector("report").stdout


def test_kept_builds(bisector, project):
    _, inner = plain(project, 100)
    write("../steps.yml", """
        steps:
        - {class: build, cmd: cp lib/rate rate, outputs: [rate]}
        - {class: test, cmd: ./test.sh}
        """)
    answer = bisector.json("bisect", "old", *FIXED_COST, "--steps", "../steps.yml", status=0)
    assert answer["inner"]["culprit"] == inner


@pytest.mark.parametrize("test", [FLAKY, (*SIZE, "--", "cat", "lib/rate")])
def test_an_innocent_submodule_is_passed_over(bisector, project, test):
    made = project({14: rate(100)})
    made.move(docs=20, lib=20)
    answer = bisector.json("bisect", "old", *FIXED_COST, *test, status=0)
    assert [(inner["path"], inner["outcome"], inner["culprit"])
            for inner in answer["inner_searches"]] == [
        ("docs", "no-change", None), ("lib", "culprit", made.ids["lib"][14])]


def test_the_culprits_own_change_is_not_blamed_on_the_submodule(bisector, project):
    made = project({})
    culprit = made.move({"test.sh": "#!/bin/sh\nfalse\n"}, lib=20)
    answer = bisector.json("bisect", "old", *FIXED_COST, *FLAKY, status=0)
    assert (answer["culprit"], answer["inner"]["outcome"]) == (culprit, "no-change")


def test_the_parent_serves_where_the_culprit_does_not_build(bisector, project):
    made = project({14: rate(100), 18: {"feature": ""}})
    made.move({"needs": "lib/feature"}, lib=20)
    pipeline = steps("./test.sh lib/rate", build="[ ! -e needs ] || [ -e $(cat needs) ]")
    answer = bisector.json("bisect", "old", *FIXED_COST, *pipeline, status=0)
    assert answer["inner"]["culprit"] == made.ids["lib"][14]


def test_a_mismatch_of_files_is_not_taken_for_the_cause(bisector, project):
    """Each side's files fail outright with the other's interface. The fault itself is rarer."""
    made = project({0: {"api": "1"}, 8: {"api": "2"}, 14: rate(25)})
    made.move({"api": "1"})
    made.move({"api": "2"}, lib=20)
    test = sh("cmp api lib/api && ./test.sh lib/rate")
    answer = bisector.json("bisect", "HEAD~", *FIXED_COST, *test, status=0)
    assert answer["inner"]["culprit"] in (None, made.ids["lib"][14])
    assert made.ids["lib"][8] not in [inner["culprit"] for inner in answer["inner_searches"]]


def test_a_submodule_that_cannot_be_searched_does_not_cost_the_answer(bisector, repo, project):
    made = project({})
    culprit = made.move({"test.sh": "#!/bin/sh\nfalse\n"}, docs=20)
    repo.git("config", "submodule.docs.active", "false")
    answer = bisector.json("bisect", "old", *FIXED_COST, *FLAKY, status=0)
    assert answer["culprit"] == culprit and "inactive" in answer["inner"]["problem"]


@pytest.mark.parametrize("test", [FLAKY, (*SIZE, "--", "cat", "lib/rate")])
def test_a_move_back_takes_a_fix_away(bisector, project, test):
    made = project({0: rate(100), 14: rate(0)})
    made.move(lib=25)
    culprit = made.move({"notes": "downgrade"}, lib=5)
    answer = bisector.json("bisect", "HEAD~", *FIXED_COST, *test, status=0)
    assert (answer["culprit"], answer["inner"]["culprit"]) == (culprit, made.ids["lib"][14])
    assert "takes this commit away" in bisector("report").stdout


@pytest.mark.parametrize("keeps_name", [True, False])
def test_a_renamed_submodule_is_entered(bisector, repo, project, monkeypatch, keeps_name):
    """The culprit's own files need the newer commits, so the parent serves, with the old path."""
    made = project({14: rate(100), 18: {"feature": ""}})
    repo.git("-C", "lib", "checkout", "-q", made.ids["lib"][20])
    repo.git("add", "lib")
    repo.git("mv", "lib", "lib2")
    if not keeps_name:
        repo.git("config", "-f", ".gitmodules", "--rename-section", "submodule.lib", "submodule.x")
        repo.git("add", ".gitmodules")
        monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")  # under a new name, it is cloned anew
    culprit = repo.commit()
    pipeline = steps("./test.sh lib*/rate", build="[ ! -e lib2 ] || [ -e lib2/feature ]")
    answer = bisector.json("bisect", "old", *FIXED_COST, *pipeline, status=0)
    assert (answer["culprit"], answer["inner"]["path"], answer["inner"]["culprit"]) == (
        culprit, "lib2", made.ids["lib"][14])


def nest(repo, home, changes, places):
    """`repo` holds `mid`, which holds `lib` at each of those places in turn. `repo` then moves from
    the first to the last at once. Returns the ids of `mid` and `lib`. No origin is left to ask."""
    lib, mid = line(Repo(home / "lib"), 30, changes), Repo(home / "mid")
    local = ("-c", "protocol.file.allow=always", "submodule")
    mid.git(*local, "add", home / "lib", "lib")
    ids = []
    for number, place in enumerate(places):
        mid.git("-C", "lib", "checkout", "-q", lib[place])
        mid.git("add", "lib")
        ids.append(mid.commit({"notes": str(number)}))
    repo.git(*local, "add", home / "mid", "mid")
    for commit in (ids[0], ids[-1]):
        repo.git("-C", "mid", "checkout", "-q", commit)
        repo.git("add", "mid")
        repo.commit({"test.sh": TEST})
    repo.git(*local, "update", "--init", "--recursive")
    shutil.rmtree(home)
    return ids, lib


@pytest.mark.parametrize("flags", [(), ("--in-place",), SIZE])
def test_a_nested_submodule_is_entered(bisector, repo, tmp_path_factory, flags):
    mid, lib = nest(repo, tmp_path_factory.mktemp("origins"), {14: rate(100)}, [0, 9, 20, 30])
    before = state_of(repo), repo.git("submodule", "status", "--recursive")
    test = ("--", "cat" if flags == SIZE else "./test.sh", "mid/lib/rate")
    answer = bisector.json("bisect", "HEAD~", *FIXED_COST, *flags, *test, status=0)
    assert [(inner["path"], inner["culprit"]) for inner in answer["inner_searches"]] == [
        ("mid", mid[2]), ("mid/lib", lib[14])]
    assert answer["inner"]["culprit"] == lib[14] and bisector.json("report") == answer
    assert lib[14] in bisector("report").stdout
    assert (state_of(repo), repo.git("submodule", "status", "--recursive")) == before


def test_an_innocent_nested_submodule_leaves_the_commit_around_it(bisector, repo, tmp_path_factory):
    mid, _ = nest(repo, tmp_path_factory.mktemp("origins"), {}, [0, 9, 20, 30])
    answer = bisector.json("bisect", "HEAD~", *FIXED_COST, *sh("[ $(cat mid/notes) -lt 2 ]"))
    assert [inner["outcome"] for inner in answer["inner_searches"]] == ["culprit", "no-change"]
    assert answer["inner"]["culprit"] == mid[2]
