"""`bisect --revert` sets NEW against NEW with the culprit reverted."""
import pytest
from histories import FIXED_COST, TEST, line, rate, state_of, steps

BOTH = {"other": "0\n"}
EITHER = "./test.sh && ./test.sh other"


def quiet_line(repo, changes):
    """As line(), but no two commits change one file unless `changes` says so."""
    ids = [repo.commit({"test.sh": TEST, **rate(0), **changes.get(0, {})})]
    ids += [repo.commit({f"notes{i}": "", **changes.get(i, {})}) for i in range(1, 9)]
    repo.git("tag", "old", ids[0])
    repo.git("tag", "new", ids[-1])
    return ids


def search(bisector, *args):
    return bisector.json("bisect", "old", "new", *FIXED_COST, *args, status=0)


@pytest.mark.parametrize("flags", [(), ("--in-place",), ("--jobs", 3)], ids=str)
def test_a_revert_that_cures(bisector, repo, flags):
    ids = quiet_line(repo, {4: rate(100)})
    before = state_of(repo)
    answer = search(bisector, "--revert", *flags, *steps())
    revert = answer["revert"]
    assert (answer["culprit"], revert["outcome"]) == (ids[4], "cures") and revert["p"] <= 0.05
    assert revert["reverted"]["failed"] == revert["new"]["passed"] == 0
    assert state_of(repo) == before
    assert repo.git("diff", "--name-only", "new", revert["commit"]).split() == ["notes4", "rate"]
    for form in ("text", "html"):
        assert "on new cures it" in bisector("report", "--format", form, status=0).stdout
    assert bisector.json("bisect", "--resume", *flags, status=0)["revert"] == revert


def test_a_revert_that_does_not_cure(bisector, repo):
    ids = quiet_line(repo, {0: BOTH, 3: rate(100), 6: {"other": "100\n"}})
    answer = search(bisector, "--revert", *steps(EITHER))
    assert (answer["culprit"], answer["revert"]["outcome"]) == (ids[3], "does-not-cure")


@pytest.mark.slow
def test_a_revert_that_only_helps(bisector, repo):
    quiet_line(repo, {0: BOTH, 3: rate(100), 6: {"other": "45\n"}})
    revert = search(bisector, "--revert", *steps(EITHER))["revert"]
    assert revert["outcome"] in ("helps", "does-not-cure") and revert["reverted"]["failed"]


@pytest.mark.slow
def test_it_ends_when_the_failure_has_gone(bisector, repo):
    quiet_line(repo, {4: rate(100)})
    search(bisector, *steps('[ -e "$BISECT_ORIGINAL_DIR/mended" ] || ./test.sh'))
    (repo.path / "mended").touch()
    answer = bisector.json("bisect", "--resume", "--revert", status=0)
    assert answer["revert"]["outcome"] == "unclear"


@pytest.mark.parametrize("check", ["test -e notes4", "./helper"])
def test_a_revert_that_does_not_build(bisector, repo, check):
    quiet_line(repo, {4: {"helper": "#!/bin/sh\n", **rate(100)}})
    answer = search(bisector, "--revert", *steps(build=f"[ ! -e notes6 ] || {check}"))
    assert answer["revert"]["outcome"] == "does-not-build"


def test_a_revert_that_does_not_apply(bisector, repo):
    line(repo, 8, {4: rate(100)})
    before = state_of(repo)
    revert = search(bisector, "--revert", *steps())["revert"]
    assert (revert["outcome"], revert["conflicts"]) == ("does-not-apply", ["notes"])
    assert "does not apply.\n  conflict in notes\n" in bisector("report", status=0).stdout
    assert state_of(repo) == before


def test_a_merge_is_reverted_against_its_first_parent(bisector, repo):
    repo.git("tag", "old", repo.commit({"test.sh": TEST, **rate(0)}))
    repo.git("checkout", "-q", "-b", "side")
    repo.commit(rate(100))
    repo.git("checkout", "-q", "main")
    repo.commit({"notes": ""})
    repo.git("merge", "-q", "-m", "merge", "side")
    repo.git("tag", "new", repo.commit({"more": ""}))
    revert = search(bisector, "--revert", "--first-parent", *steps())["revert"]
    assert revert["outcome"] == "cures"
    assert repo.git("diff", "--name-only", "new", revert["commit"]) == "rate"


def test_it_can_be_added_later_and_keeps_to_the_budget(bisector, repo):
    quiet_line(repo, {4: rate(100)})
    answer = search(bisector, *steps())
    assert answer["revert"] is None
    for more in (0, 3):
        revert = bisector.json("bisect", "--resume", "--revert", "--max-runs",
                               answer["runs"] + more, status=0)["revert"]
        assert (revert["outcome"], revert["runs"]) == ("unfinished", more)
    repo.git("gc", "-q", "--prune=now")
    later = bisector.json("bisect", "--resume", "--max-runs", "inf", status=0)
    assert (later["revert"]["outcome"], later["revert"]["commit"]) == ("cures", revert["commit"])
    assert (later["culprit"], later["runs"]) == (answer["culprit"], answer["runs"])


@pytest.mark.slow
@pytest.mark.parametrize("later, outcome", [({}, "cures"), ({"other": "false"}, "does-not-cure")])
def test_the_culprit_of_a_fault_is_reverted_too(bisector, repo, later, outcome):
    quiet_line(repo, {0: {"boot": "true", "other": "true"}, 4: {"boot": "false"}, 6: later})
    answer = search(bisector, "--revert", "--smallest-change", 20,
                    *steps(reboot=". ./boot && . ./other"))
    assert (answer["fault"]["kind"], answer["revert"]["outcome"]) == ("aborts", outcome)


def test_a_search_by_hand_refuses_it(bisector, repo):
    line(repo, 3, {})
    assert "--revert" in bisector("bisect", "old", "new", "--manual", "--revert", status=254).stderr
