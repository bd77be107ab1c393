"""`compare OLD NEW --steps`, which runs the revisions itself."""
import collections
import itertools

from conftest import lines
from histories import FIXED_COST, in_step, line, rate, state_of, steps

NOTE = 'echo $BISECT_TARGET $(cat notes) >>"$BISECT_ORIGINAL_DIR/order"; '


def totals(answer):
    case, = answer["cases"]
    return [case[side]["passed"] + case[side]["failed"] for side in ("old", "new")]


def test_finds_a_regression_in_shuffled_blocks(bisector, repo):
    line(repo, 1, {1: rate(60)})
    before = state_of(repo)
    flags = steps(NOTE + "./test.sh", build='echo >>"$BISECT_ORIGINAL_DIR/builds"')
    answer = bisector.json("compare", "old", "new", *flags, "-n", 20, "--block", 5, status=1)
    assert totals(answer) == [20, 20] and answer["cases"][0]["significant"]
    blocks = [len(list(runs)) for _, runs in itertools.groupby(lines("order"))]
    assert len(blocks) > 1 and all(size % 5 == 0 for size in blocks)
    assert len(lines("builds")) == 8 and state_of(repo) == before
    assert bisector.json("report", status=1) == answer
    earlier = bisector.json("bisect", "old", "new", *FIXED_COST, *flags)["earlier"]
    assert sum(earlier.values()) == 40


def test_drift_is_not_a_change(bisector, repo):
    line(repo, 1, {})
    flags = steps("[ $BISECT_ITERATION -le 64 ]")
    answer = bisector.json("compare", "old", "new", *flags, "-n", 60, status=0)
    assert answer["cases"][0]["p"] > 0.4


def test_every_board_runs_both_equally_often(bisector, repo):
    line(repo, 1, {})
    flags = steps(f"{NOTE}{in_step(2, 1)}; [ $BISECT_TARGET != bad ]",
                  reboot="[ $BISECT_TARGET != dead ]",
                  extra="targets: [{name: a}, {name: bad}, {name: dead}]\n")
    assert totals(bisector.json("compare", "old", "new", *flags, "-n", 31, status=0)) == [31, 31]
    runs = collections.Counter(lines("order"))
    assert runs["a 0"] == runs["a 1"] > 0 and runs["bad 0"] == runs["bad 1"] > 0


def test_resumes_and_extends(bisector, repo):
    line(repo, 1, {})
    flags = steps(extra="- {class: yield, every-n-iterations: 7}\n")
    done = bisector("compare", "old", "new", *flags, "-n", 6, "--block", 2, status=252)
    assert "of its 6 iterations" in done.stdout
    assert totals(bisector.json("compare", "--resume", status=0)) == [6, 6]
    assert totals(bisector.json("compare", "--resume", "-n", 9, "--skip", "yield")) == [9, 9]


def test_a_revision_that_does_not_build_is_given_up(bisector, repo):
    line(repo, 1, {})
    done = bisector("compare", "old", "new", *steps(build=NOTE + "grep 0 notes"), "-n", 100,
                    status=125)
    assert "cannot be tested" in done.stderr and lines("order").count("1") == 3


def test_a_broken_lab_is_no_verdict(bisector, repo):
    line(repo, 1, {})
    bisector("compare", "old", "new", *steps(reboot="[ $BISECT_ITERATION -lt 9 ]"), "-n", 9,
             status=253)
    bisector("report", status=253)


def test_flags_that_need_each_other(bisector, repo):
    line(repo, 1, {})
    assert "-n N" in bisector("compare", "old", "new", "--", "true", status=254).stderr
    assert "--steps" in bisector("compare", "old", "new", "-n", 5, status=254).stderr
