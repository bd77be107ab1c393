"""Searches say which builds failed and why, and do not blame the lab for a broken commit."""
import pytest
from histories import SURE, line, rate, steps

NEEDS_CLEAN_TREE = "mkdir build 2>/dev/null || { echo build is in the way; exit 3; }; >build/a"
BREAKS = "[ ! -s broken ] || { echo no such header; exit 2; }"
CURED = "It worked once the tree was cleaned"


def assert_cured(bisector, answer, status, formats):
    latest, *others = builds = answer["failed_builds"]
    assert {(it["step"], it["what"], it["built"]) for it in builds} == {
        ("build", "returned 3", True)}
    assert all(it["failures"] == it["retried"] > 0 for it in builds)
    assert latest["log"]["text"] == "build is in the way\n"
    assert latest["log"]["commit"] == latest["commit"] and not any(it["log"] for it in others)
    for name in formats:
        shown = bisector("report", "--format", name, status=status).stdout
        shown = shown.partition("The answer as text")[0]
        assert CURED in shown
        assert shown.split("What was tested")[0].count("build is in the way") == 1
        assert all(it["commit"][:12] in shown for it in builds)


def test_bisect_copes_with_a_build_that_needs_a_clean_tree(bisector, repo):
    ids = line(repo, 40, {17: rate(100)})
    answer = bisector.json("bisect", "old", "new", *steps(build=NEEDS_CLEAN_TREE),
                           "--switch-cost", 0.5, "--max-runs", 300, status=0)
    assert answer["culprit"] == ids[17]
    assert sum(it["failures"] for it in answer["failed_builds"]) <= 3
    assert_cured(bisector, answer, 0, ["text", "html"])


def test_compare_copes_with_a_build_that_needs_a_clean_tree(bisector, repo):
    line(repo, 1, {1: rate(100)})
    answer = bisector.json("compare", "old", "new", *steps(build=NEEDS_CLEAN_TREE), "-n", 10,
                           status=1)
    assert (answer["cases"][0]["old"]["passed"], answer["cases"][0]["new"]["failed"]) == (10, 10)
    assert_cured(bisector, answer, 1, ["text", "markdown", "html"])


@pytest.mark.parametrize("command, flags", [("bisect", SURE), ("compare", ["-n", 2])])
def test_no_failed_build_no_words(bisector, repo, command, flags):
    line(repo, 2, {1: rate(100)})
    answer = bisector.json(command, "old", "new", *steps(build="true"), *flags)
    assert answer["failed_builds"] == [] and "build failed" not in bisector("report").stdout


def test_a_log_that_stood_in_the_way_is_shown_once(bisector, repo):
    ids = line(repo, 8, {4: {"broken": "1", **rate(100)}, 6: {"broken": ""}})
    text = bisector("bisect", "old", "new", *steps(build=BREAKS), *SURE, status=125).stdout
    assert "What stood in the way" in text and text.count("| no such header") == 1
    assert "The build failed at 2 commits" in text and CURED not in text
    builds = bisector.json("report")["failed_builds"]
    assert {it["commit"]: it["built"] for it in builds} == {ids[4]: False, ids[5]: False}
    assert all(it["failures"] > it["retried"] for it in builds)


def test_compare_shows_why_new_does_not_build(bisector, repo):
    ids = line(repo, 1, {1: {"broken": "1"}})
    text = bisector("compare", "old", "new", *steps(build=BREAKS), "-n", 5, status=125).stdout
    assert f"A failed build, at {ids[1][:12]}: build returned 2\n  | no such header\n" in text


def test_a_commit_that_never_boots_is_not_a_lab_fault(bisector, repo):
    line(repo, 1, {1: {"broken": "1"}})
    flags = [*steps(reboot="[ ! -s broken ]"), "-n", 10]
    for done in bisector("compare", "old", "new", *flags), bisector("report"):
        assert done.returncode == 1 and "new cannot be tested" in done.stdout
        assert "aborts significantly more often" in done.stdout
        assert "too many lab faults" not in done.stderr
    assert bisector.json("report")["failed_builds"] == []
