"""The ways to give bisect its ends: ranges, good commits, a `git bisect`, and walking back."""
import json
import pathlib

import pytest
from conftest import lines, sh, write
from histories import FIXED_COST, FLAKY, line, rate, state_of, steps

TEST = (*FIXED_COST, "--", "./test.sh")
NOTING = sh('echo $BISECT_COMMIT >>"$BISECT_ORIGINAL_DIR/ran"; ./test.sh')


@pytest.mark.parametrize("ends", [["old..new"], ["old"], ["old.."], ["old...new"],
                                  ["--good", "old"], ["old", "--bad", "new"]])
def test_ways_to_give_two_ends(bisector, repo, ends):
    ids = line(repo, 6, {4: rate(100)})
    answer = bisector.json("bisect", *ends, *TEST, status=0)
    assert (answer["old"]["id"], answer["culprit"], answer["new"]["id"]) == (ids[0], ids[4], ids[6])


def test_transitions_takes_a_range(bisector, repo):
    ids = line(repo, 6, {4: rate(100)})
    assert ids[4][:12] in bisector("transitions", "old..", "--", "cat", "rate", status=0).stdout


@pytest.mark.parametrize("ends, message", [
    ([], "--bad HEAD"), (["old", "new", "--bad", "new"], "given twice"),
    (["old", "--good", "nowhere"], "'nowhere' names no commit"),
    (["--bad", "old"], "no commit before"), (["old", "new~", "--good", "new"], "in the history"),
    (["--bad", "new", "--metric", "time"], "needs a good commit")])
def test_ends_that_make_no_sense(bisector, repo, ends, message):
    line(repo, 3, {})
    assert message in bisector("bisect", *ends, *TEST, status=254).stderr


def test_further_good_commits_narrow_the_search(bisector, repo):
    ids = line(repo, 200, {198: rate(100)})
    answer = bisector.json("bisect", "--good", ids[196], "--good", "old", "--max-runs", "1", *TEST)
    assert answer["old"]["id"] == ids[0] and set(answer["suspects"][:4]) == set(ids[197:])


def test_a_good_commit_that_passed_by_luck_hides_nothing(bisector, repo):
    ids = line(repo, 30, {7: rate(100)})
    assert bisector.json("bisect", "old", "new", "--good", ids[20], *TEST)["culprit"] == ids[7]


def bisect_state(repo):
    files = sorted(repo.path.glob(".git/BISECT_*"))
    return [*state_of(repo), *(path.read_text() for path in files)]


@pytest.mark.parametrize("old, new, before, after", [
    ("good", "bad", 0, 50), ("broken", "fixed", 100, 0), ("old", "new", 100, 0)])
def test_the_culprit_may_lie_outside_what_git_bisect_has_left(bisector, repo, old, new, before,
                                                              after):
    ids = line(repo, 40, {0: rate(before), 9: rate(after)})
    repo.git("bisect", "start", f"--term-old={old}", f"--term-new={new}", ids[40], ids[0])
    for term, number in [(old, 20), (new, 30), (old, 25), ("skip", 5), ("skip", 15)]:
        repo.git("bisect", term, ids[number])
    before = bisect_state(repo)
    answer = bisector.json("bisect", *FIXED_COST, *NOTING, status=0)
    assert (answer["old"]["id"], answer["new"]["id"]) == (ids[0], ids[40])
    assert answer["culprit"] == ids[9]
    assert answer["earlier"] == {"git bisect": 5} or answer["earlier_distrusted"]
    assert not {ids[5], ids[15]} & set(lines("ran"))
    assert bisect_state(repo) == before


@pytest.mark.parametrize("percent", [40, 100])
def test_the_first_good_mark_may_have_been_luck(bisector, repo, percent):
    ids = line(repo, 60, {22: rate(percent)})
    repo.git("bisect", "start", "new", ids[45])
    bisector("bisect", "--max-runs", 3, *FIXED_COST, *steps(FLAKY), status=125)
    repo.git("bisect", "reset")
    answer = bisector.json("bisect", "--resume", "--max-runs", "inf", status=0)
    assert (answer["culprit"], answer["walk"]["distance"]) == (ids[22], 60)
    assert bisector.json("report") == answer


def test_marks_that_mean_a_fix_start_no_walk(bisector, repo):
    ids = line(repo, 12, {0: rate(100), 9: rate(30)})
    repo.git("bisect", "start", "--term-old=old", "--term-new=new", ids[12], ids[4])
    answer = bisector.json("bisect", *FIXED_COST, *steps(FLAKY), status=0)
    assert (answer["culprit"], answer["walk"]) == (ids[9], None)


@pytest.mark.parametrize("good, percent", [(0, 100), (5, 0)])
def test_marks_give_no_change_if_there_is_nothing_to_walk_to(bisector, repo, good, percent):
    ids = line(repo, 10, {0: rate(percent)})
    repo.git("bisect", "start", "new", ids[good])
    answer = bisector.json("bisect", "--smallest-change", 30, *TEST, status=1)
    assert (answer["old"]["id"], answer["walk"]) == (ids[good], None)


def test_a_skip_of_git_bisect_is_never_run_or_blamed(bisector, repo):
    ids = line(repo, 8, {4: rate(100)})
    repo.git("bisect", "start", "new", "old")
    repo.git("bisect", "skip", ids[4])
    answer = bisector.json("bisect", *FIXED_COST, *NOTING, status=125)
    assert (answer["reason"], set(answer["suspects"])) == ("hidden", {ids[4], ids[5]})
    assert ids[4] not in lines("ran")


def test_git_bisect_gives_its_paths_and_may_lack_a_good_commit(bisector, repo):
    ids = line(repo, 20, {4: rate(100)})
    repo.git("bisect", "start", "--first-parent", "new", "--", "rate")
    answer = bisector.json("bisect", *TEST, status=0)
    assert (answer["culprit"], answer["paths"]) == (ids[4], [":/rate"]) and answer["first_parent"]


@pytest.mark.parametrize("before, after", [(0, 100), (0, 30), (10, 60)])
def test_walking_back_goes_no_further_than_it_must(bisector, repo, before, after):
    ids = line(repo, 300, {0: rate(before), 260: rate(after)})
    answer = bisector.json("bisect", "--bad", "HEAD", *FIXED_COST, *steps(FLAKY), status=0)
    assert (answer["culprit"], answer["old"]["name"]) == (ids[260], "HEAD~128")
    assert answer["walk"] == {"distance": 128, "arrived": True, "last": False}


def test_a_walk_can_be_stopped_anywhere_and_resumed(bisector, repo):
    ids = line(repo, 200, {160: rate(100)})
    bisector("bisect", "--bad", "new", "--max-runs", "1", *TEST, status=125)
    for runs in range(2, 11):
        answer = bisector.json("bisect", "--resume", "--max-runs", runs, status=125)
        assert (answer["runs"], answer["reason"]) == (runs, "max-runs")
    answer = bisector.json("bisect", "--bad", "new", "--resume", "--max-runs", "inf", status=0)
    assert answer["culprit"] == ids[160] and bisector.json("report") == answer


def test_a_kill_while_a_longer_range_is_stored_loses_nothing(bisector, repo):
    ids = line(repo, 50, {30: rate(100)})
    bisector("bisect", "--bad", "new", "--report", "r.jsonl", *TEST, status=0)
    report = pathlib.Path("r.jsonl")
    records = report.read_text().splitlines(keepends=True)
    last = max(i for i, text in enumerate(records) if json.loads(text).get("type") == "history")
    report.write_text("".join(records[:last + 1]))
    answer = bisector.json("report", report, status=125)
    assert (answer["reason"], answer["walk"]["distance"]) == ("unfinished", 8)
    assert bisector.json("bisect", "--resume", "--report", report)["culprit"] == ids[30]


@pytest.mark.slow
def test_a_bad_commit_that_seems_good_for_a_while_does_not_end_the_walk(bisector, repo):
    ids = line(repo, 60, {35: rate(100)})
    lull = sh("[ $BISECT_ITERATION -ge 5 -a $BISECT_ITERATION -le 9 ] || ./test.sh")
    assert bisector.json("bisect", "--bad", "new", *FIXED_COST, *lull)["culprit"] == ids[35]


def test_a_walk_searches_up_to_history_that_cannot_be_tested(bisector, repo):
    ids = line(repo, 150, {125: {"check": "#!/bin/sh\n./test.sh\n"}, 135: rate(100)})
    answer = bisector.json("bisect", "--bad", "new", *FIXED_COST, "--", "./check", status=0)
    assert (answer["culprit"], answer["walk"]["distance"]) == (ids[135], 128)


def test_a_walk_needs_a_failure_and_ends_with_history(bisector, repo):
    line(repo, 20, {})
    flags = ("bisect", "--bad", "new", "--smallest-change", "30", *FIXED_COST, "--")
    assert bisector.json(*flags, "true", status=125)["reason"] == "never-fails"
    assert "the first in this clone" in bisector(*flags, "false", status=1).stdout


@pytest.mark.slow
def test_a_walk_by_hand(bisector, repo):
    ids = line(repo, 40, {25: rate(100)})
    answer = bisector.json("bisect", "--bad", "new", "--manual")
    while answer["next"]:
        commit = answer["next"]["id"]
        answer = bisector.json("bisect", "record", "fail" if commit in ids[25:] else "pass", commit)
    assert answer["culprit"] == ids[25]


SIZE = ("--metric", "size", "--measure", r"size=(\d+)", *FIXED_COST, "--", "cat", "rate")


def test_a_walk_for_a_number_passes_small_changes_and_improvements(bisector, repo):
    ids = line(repo, 200, {0: rate(100), 120: rate(200), 180: rate(190), 196: rate(191)})
    start = ("bisect", "--bad", "new", "--smallest-change", "10%")
    assert bisector.json(*start, "--max-runs", 3, *SIZE, status=125)["culprit"] is None
    answer = bisector.json("bisect", "--resume", "--max-runs", "inf", status=0)
    assert (answer["culprit"], answer["walk"]["distance"]) == (ids[120], 128)
    assert bisector.json("report") == answer and "Walked back 128" in bisector("report").stdout


def test_git_bisect_gives_a_number_its_ends_and_skips(bisector, repo):
    ids = line(repo, 20, {0: rate(100), 4: rate(200)})
    repo.git("bisect", "start", "new", "old")
    repo.git("bisect", "good", ids[10])
    repo.git("bisect", "skip", ids[5])
    answer = bisector.json("bisect", *SIZE, status=0)
    assert answer["culprit"] == ids[4]
    assert all(row["values"] == 0 for row in answer["tested"] if row["id"] == ids[5])


def test_a_walk_with_kept_builds_and_two_workers(bisector, repo):
    ids = line(repo, 60, {35: rate(100)})
    pipeline = write("../steps.yml", """
        steps:
        - {class: build, cmd: cp rate built, outputs: [built]}
        - {class: test, cmd: ./test.sh built}
        """)
    answer = bisector.json("bisect", "--bad", "new", "--jobs", 2, "--builders", 1, *FIXED_COST,
                           "--steps", pipeline, status=0)
    assert answer["culprit"] == ids[35]
