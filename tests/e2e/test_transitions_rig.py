"""`transitions` with builds that fail, steps that run once, and a budget."""
import pytest
from conftest import lines, write
from line_history import make_line, phase

BOTH_SEARCHES = pytest.mark.parametrize("flags", [[], ["--rates", "--smallest-change", 50]])


def history(count, change, broken=()):
    return make_line(".", count, lambda index: {
        "test": f"exit {phase(index, change)}",
        "compile": "echo no rule for frob; exit 2" if index in broken else "true"})


def culprits(answer, ids):
    return [ids.index(pair["newer"]) for pair in answer["transitions"]]


def test_a_spent_budget_is_lifted_as_the_answer_suggests(bisector):
    ids = history(8, 5)
    search = ["transitions", ids[0], ids[-1], "--rates", "--smallest-change", 50]
    text = bisector(*search, "--max-runs", 6, "--", "sh", "test", status=125).stdout
    command = text.partition("To go on: bisector ")[2].splitlines()[0].split()
    assert command[:4] == ["transitions", "--resume", "--max-runs", "inf"]
    resumed = bisector.json(*command, status=0)
    assert culprits(resumed, ids) == [5] and resumed["runs"] > 6 and not resumed["out_of_runs"]
    fresh = bisector.json(*search, "--max-runs", "inf", "--", "sh", "test", status=0)
    assert culprits(fresh, ids) == [5]


@BOTH_SEARCHES
def test_a_step_that_runs_once_is_build_time(bisector, flags):
    ids = history(2, 1)
    write("steps.yml", """
        steps:
          - {class: shell, once: true, cmd: 'echo >> $BISECT_ORIGINAL_DIR/made; sleep 0.2'}
          - {class: test, cmd: sh test}""")
    answer = bisector.json("transitions", *ids, *flags, "--steps", "steps.yml", status=0)
    assert answer["runs"] > answer["builds"] + answer["returns"] == len(lines("made"))
    total, building = answer["timings"]["total"], answer["timings"]["building"]
    assert 0.2 * len(lines("made")) <= building < total
    if flags:
        runs_per_build = building / len(lines("made")) / ((total - building) / answer["runs"])
        assert answer["switch_cost"] == pytest.approx(runs_per_build, rel=0.5)


@BOTH_SEARCHES
def test_a_build_that_needs_a_clean_tree(bisector, flags):
    ids = history(12, 7)
    write("steps.yml", "steps: [{class: build, cmd: mkdir build}, {class: test, cmd: sh test}]")
    answer = bisector.json("transitions", ids[0], ids[-1], *flags, "--steps", "steps.yml", status=0)
    assert culprits(answer, ids) == [7] and answer["unlocated"] == []
    assert answer["failed_builds"] and all(build["built"] for build in answer["failed_builds"])
    assert sum(build["failures"] for build in answer["failed_builds"]) <= 3
    text = bisector("report").stdout
    assert "once the tree was cleaned" in text and "mkdir: " in text


@BOTH_SEARCHES
def test_the_answer_says_why_a_commit_does_not_build(bisector, flags):
    ids = history(6, 3, broken=[5])
    write("steps.yml", "steps: [{class: build, cmd: sh compile}, {class: test, cmd: sh test}]")
    answer = bisector.json("transitions", ids[0], ids[-1], *flags, "--steps", "steps.yml")
    assert [(build["commit"], build["built"]) for build in answer["failed_builds"]] == [
        (ids[5], False)]
    for form in ("text", "html"):
        assert "no rule for frob" in bisector("report", "--format", form).stdout


def test_a_build_that_is_compared_is_not_listed_as_failed(bisector):
    ids = history(6, 3, broken=[5])
    write("steps.yml", "steps: [{class: build, cmd: sh compile}]")
    answer = bisector.json("transitions", ids[0], ids[-1], "--build", "errors", "--steps",
                           "steps.yml", status=0)
    assert culprits(answer, ids) == [5] and "failed_builds" not in answer
    assert "The build failed" not in bisector("report").stdout
