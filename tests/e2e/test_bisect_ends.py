"""Checking the ends of a bisection for a second change."""
import pytest
from histories import line, rate


def runs(side):
    return side["passed"] + side["failed"]


def test_check_ends_finds_a_change_that_the_search_passed_by(bisector, repo):
    ids = line(repo, 64, {0: rate(50), 2: rate(0), 40: rate(100)})
    command = ("bisect", "old", "new", "--switch-cost", "20")
    first = bisector.json(*command, "--", "./test.sh")
    assert (first["culprit"], first["unexplained"], runs(first["old"])) == (ids[40], False, 0)
    checked = bisector.json("bisect", "--resume", "--check-ends")
    assert checked["culprit"] in (ids[2], ids[40]) and checked["unexplained"]


def test_a_quick_rig_checks_a_noisy_end_unasked(bisector, repo):
    line(repo, 32, {5: rate(25)})
    answer = bisector.json("bisect", "old", "new", "--", "./test.sh")
    assert runs(answer["new"]) >= 30 or answer["unexplained"]


@pytest.mark.parametrize("ends", [("old", "new"), ("new", "old")])
@pytest.mark.parametrize("broken, mended", [(20, 45), (32, 33)])
def test_a_break_that_was_mended_is_no_change(bisector, repo, ends, broken, mended):
    line(repo, 64, {broken: rate(100), mended: rate(0)})
    answer = bisector.json("bisect", *ends, "--switch-cost", "10", "--smallest-change", "10",
                           "--", "./test.sh", status=1)
    assert (answer["outcome"], answer["culprit"]) == ("no-change", None) and answer["runs"] < 300
    has_seen_it = any(row["failed"] for row in answer["tested"])
    assert answer["unexplained"] == has_seen_it
    assert ("change back" in bisector("report").stdout) == has_seen_it


def test_a_break_that_was_half_mended_does_not_pass_for_the_whole_answer(bisector, repo):
    ids = line(repo, 64, {20: rate(100), 45: rate(40)})
    answer = bisector.json("bisect", "old", "new", "--switch-cost", "10", "--", "./test.sh",
                           status=0)
    assert answer["culprit"] in (ids[20], ids[45]) and answer["unexplained"]


@pytest.mark.parametrize("ends", [("old", "new"), ("new", "old")])
@pytest.mark.parametrize("before", [0, 100])
def test_the_end_that_should_always_fail_is_run(bisector, repo, ends, before):
    ids = line(repo, 64, {0: rate(before), 20: rate(100 - before)})
    answer = bisector.json("bisect", *ends, "--switch-cost", "10", "--", "./test.sh", status=0)
    assert (answer["culprit"], answer["unexplained"]) == (ids[20], False)
    assert answer["old"]["failed"] + answer["new"]["failed"] >= 4 and answer["runs"] < 60
