"""`bisect --metric` and `transitions --metric`."""
import json
import random

import pytest
from conftest import lines, write
from line_history import make_line, phase

FREE_RETURN = ("--switch-cost", 10, "--flash-cost", 0)
SIZE = ("--metric", "size", "--measure", r"size=^size (\S+)")
EXACT = (*SIZE, "--", "sh", "-c", "echo size $(cat level)")
# About normal, with a standard deviation of 10, and the same in each search.
NOISE = ("sum=0; for byte in $(echo $BISECT_ITERATION | md5sum | cut -c1-8 | sed 's/../& /g'); "
         "do sum=$((sum + 0x$byte)); done; echo size $(($(cat level) + (sum - 510) / 15))")
NOISY = (*SIZE, *FREE_RETURN, "--", "sh", "-c", NOISE)


def history(repo, count, level):
    return make_line(repo.path, count, lambda index: {"level": f"{level(index)}\n"})


def pipeline(*steps):
    write("../steps.yml", json.dumps({"steps": steps}))
    return "--metric", "size", "--steps", "../steps.yml"


def measuring(cmd, kind="test", **keys):
    return {"class": kind, "cmd": cmd, "measure": {"size": r"^size (\S+)"}, **keys}


def test_an_exact_number_takes_one_run_a_commit(bisector, repo):
    ids = history(repo, 65, lambda index: 1000 + phase(index, 41))
    answer = bisector.json("bisect", ids[0], ids[-1], *EXACT, status=0)
    assert (answer["culprit"], answer["before"], answer["after"]) == (ids[41], 1000, 1001)
    assert answer["metric"]["exact"] and answer["direction"] == "regression"
    assert answer["confirmation"]["p"] <= 0.05
    between = [row for row in answer["tested"] if row["index"] not in (0, 40, 41, 64)]
    assert len(answer["tested"]) == 2 + 6 and all(row["values"] == 1 for row in between)
    assert bisector.json("report", status=0) == answer
    for format in ("text", "markdown", "html"):
        assert "raised size from 1000 to 1001" in bisector("report", "--format", format).stdout


@pytest.mark.parametrize("flags, direction", [
    ([], "fix"), (["--higher-is-better", "--jobs", 3], "regression")])
def test_a_noisy_number_needs_no_threshold_or_direction(bisector, repo, flags, direction):
    ids = history(repo, 50, lambda index: 1000 - 50 * phase(index, 17))
    answer = bisector.json("bisect", ids[0], ids[-1], "--confidence", 99.9, *flags, *NOISY,
                           status=0)
    assert (answer["culprit"], answer["direction"]) == (ids[17], direction)
    assert -90 < answer["delta"] < -10 and 3 < answer["metric"]["noise"] < 30
    assert bisector.json("report", status=0) == answer


def test_no_change_says_what_it_excludes(bisector, repo):
    ids = history(repo, 20, lambda index: 1000)
    answer = bisector.json("bisect", ids[0], ids[-1], "--smallest-change", "2%", *NOISY, status=1)
    assert answer["outcome"] == "no-change" and 0 < answer["excluded_change"] < 20
    assert "no lasting change of over" in bisector("report", status=1).stdout
    exact = bisector("bisect", ids[0], ids[-1], *EXACT, status=1)
    assert "size is 1000 at both ends" in exact.stdout


@pytest.mark.slow
def test_offsets_of_builds_give_a_range(bisector, repo):
    offsets = random.Random(5)
    levels = [round(5000 + 500 * phase(index, 30) + offsets.gauss(0, 150)) for index in range(60)]
    levels[29:31] = 5250, 5250
    ids = history(repo, 60, levels.__getitem__)
    answer = bisector.json("bisect", ids[0], ids[-1], *NOISY, status=125)
    assert answer["reason"] == "layout" and ids[30] in answer["suspects"]
    assert 50 < answer["metric"]["layout"] < 450
    assert "own offsets hide the culprit" in bisector("report", status=125).stdout


def test_a_search_resumes(bisector, repo):
    ids = history(repo, 50, lambda index: 1000 + 50 * phase(index, 33))
    answer = bisector.json("bisect", ids[0], ids[-1], "--max-runs", 9, *NOISY, status=125)
    assert (answer["reason"], answer["runs"]) == ("max-runs", 9)
    assert "--resume --max-runs inf" in bisector("report", status=125).stdout
    answer = bisector.json("bisect", "--resume", "--max-runs", "inf", status=0)
    assert answer["culprit"] == ids[33]
    assert bisector.json("bisect", "--resume", status=0)["runs"] == answer["runs"]
    refusal = bisector("bisect", "record", "pass", "--report", answer["report"], status=254)
    assert "follows a metric" in refusal.stderr


def test_the_culprit_may_be_on_a_merged_branch(bisector, repo):
    old = repo.commit({"level": "10\n"})
    repo.git("checkout", "-qb", "topic")
    repo.commit({"a": "1"})
    culprit = repo.commit({"level": "20\n"})
    repo.commit({"a": "2"})
    repo.git("checkout", "-q", "-")
    repo.commit({"b": "1"})
    repo.git("merge", "-qm", "Merge", "topic")
    assert bisector.json("bisect", old, "HEAD", *EXACT, status=0)["culprit"] == culprit


def test_failed_runs_give_no_value(bisector, repo):
    ids = history(repo, 9, lambda index: "fail" if index == 4 else 10 + phase(index, 4))
    steps = pipeline(measuring("grep -q fail level && echo size 0 && exit 1; "
                               "echo size $(cat level)"))
    answer = bisector.json("bisect", ids[0], ids[-1], *steps, status=125)
    assert (answer["reason"], answer["suspects"]) == ("hidden", ids[4:6])
    assert "failed, and so gave no value" in bisector("report", status=125).stdout


def test_a_pattern_that_never_matches_is_not_no_change(bisector, repo):
    ids = history(repo, 200, lambda index: 1)
    answer = bisector.json("bisect", ids[0], ids[-1], *SIZE, "--", "true", status=125)
    assert answer["reason"] == "ends-untestable" and len(answer["tested"]) == 2
    assert "gave no value of size" in bisector("report", status=125).stdout


def test_a_build_step_may_measure(bisector, repo):
    ids = history(repo, 9, lambda index: 10 + phase(index, 3))
    steps = pipeline(measuring("echo size $(cat level)", "build"), {"class": "test", "cmd": "true"})
    assert bisector.json("bisect", ids[0], ids[-1], *steps, status=0)["culprit"] == ids[3]


def test_stale_builds_blame_no_innocent_commit(bisector, repo):
    ids = history(repo, 33, lambda index: 10 + phase(index, 21))
    steps = pipeline({"class": "build", "cmd": "[ -f built ] || cp level built"},
                     measuring("echo size $(cat built)"))
    assert bisector.json("bisect", ids[0], ids[-1], *steps, status=0)["culprit"] == ids[21]


def test_boards_share_kept_builds(bisector, repo, tmp_path):
    ids = history(repo, 33, lambda index: 1000 + 80 * phase(index, 21))
    build = {"class": "build", "cmd": f"cp level built; cat serial >> {tmp_path}/builds",
             "outputs": ["built"]}
    steps = pipeline(build, measuring(NOISE.replace("level", "built")))
    answer = bisector.json("bisect", ids[0], ids[-1], *steps, "--jobs", 2, "--builders", 2,
                           "--confidence", 99.9, status=0)
    assert answer["culprit"] == ids[21] and lines(tmp_path / "builds").count("21") <= 2
    assert bisector.json("report", status=0) == answer


def test_transitions_rank_every_step(bisector, repo):
    ids = history(repo, 60, lambda index: 100 + 10 * phase(index, 7) + 50 * phase(index, 30)
                  - 20 * phase(index, 31))
    answer = bisector.json("transitions", ids[0], ids[-1], *EXACT, status=0)
    assert [(step["newer"], step["before"], step["after"], step["delta"], step["share"])
            for step in answer["transitions"]] == [
        (ids[30], 110, 160, 50, 1.25), (ids[31], 160, 140, -20, -0.5), (ids[7], 100, 110, 10, 0.25)]
    assert not answer["creep"] and bisector.json("report", status=0) == answer
    for format in ("text", "markdown", "html"):
        assert "3 steps of size located" in bisector("report", "--format", format).stdout


@pytest.mark.slow
def test_transitions_find_a_noisy_change_that_was_undone(bisector, repo):
    ids = history(repo, 40, lambda index: 1000 + 200 * (10 <= index < 27))
    bisector("transitions", ids[0], ids[-1], "--smallest-change", 3, "--max-runs", 40, *NOISY,
             status=125)
    answer = bisector.json("transitions", "--resume", "--max-runs", "inf", status=0)
    assert {step["newer"] for step in answer["transitions"]} == {ids[10], ids[27]}
    assert all(step["share"] is None for step in answer["transitions"])


@pytest.mark.slow
def test_transitions_find_a_change_and_its_revert_in_a_short_range(bisector, repo):
    ids = history(repo, 9, lambda index: 1000 + 1000 * (3 <= index < 6))
    answer = bisector.json("transitions", ids[0], ids[-1], *NOISY, status=0)
    assert {step["newer"] for step in answer["transitions"]} == {ids[3], ids[6]}
    text = bisector("bisect", ids[0], ids[-1], "--no-reuse", *NOISY).stdout
    assert "To list every step" in text and "offset of its own" not in text


@pytest.mark.slow
@pytest.mark.parametrize("command", ["bisect", "transitions"])
def test_a_slow_creep_is_called_that(bisector, repo, command):
    ids = history(repo, 100, lambda index: 1000 + index)
    answer = bisector.json(command, ids[0], ids[-1], *NOISY, status=125)
    assert answer["creep"] and not answer.get("transitions")
    assert "creep" in bisector("report", status=125).stdout


def test_all_finds_a_change_that_lasted_one_commit(bisector, repo):
    ids = history(repo, 40, lambda index: 7 + (index == 13))
    answer = bisector.json("transitions", ids[0], ids[-1], "--all", *EXACT, status=0)
    assert {step["newer"] for step in answer["transitions"]} == {ids[13], ids[14]}


def test_an_exact_creep_blames_no_commit(bisector, repo):
    ids = history(repo, 30, lambda index: 1000 + index)
    assert bisector.json("bisect", ids[0], ids[-1], *EXACT, status=125)["reason"] == "gradual"


@pytest.mark.parametrize("command, flags, words", [
    ("bisect", ["--match", "x"], "whatever its log says"),
    ("bisect", ["--metric", "time"], "just one --metric"),
    ("transitions", ["--rates"], "--rates does not go with --metric"),
    ("transitions", ["--descend"], "--descend does not go with --metric")])
def test_flags_for_other_questions_are_refused(bisector, repo, command, flags, words):
    ids = history(repo, 3, lambda index: 1)
    assert words in bisector(command, ids[0], ids[-1], *flags, *EXACT, status=254).stderr


@pytest.mark.parametrize("before, after", [("0", "5"), ("-1e99", "1e99"), ("1e-99", "2e-99")])
def test_an_exact_number_may_have_any_sign_or_size(bisector, repo, before, after):
    ids = history(repo, 9, lambda index: after if index >= 5 else before)
    assert bisector.json("bisect", ids[0], ids[-1], *EXACT, status=0)["culprit"] == ids[5]


@pytest.mark.parametrize("suffix", ["e90", "e-90"])
def test_a_noisy_number_may_be_negative_or_huge(bisector, repo, suffix):
    ids = history(repo, 9, lambda index: -100 + 200 * phase(index, 5))
    answer = bisector.json("bisect", ids[0], ids[-1], *NOISY[:-1], NOISE + suffix, status=0)
    assert answer["culprit"] == ids[5]


def test_a_number_that_would_overflow_is_no_value(bisector, repo):
    ids = history(repo, 3, lambda index: f"{index + 1}e300")
    assert "beyond 1e100" in bisector("bisect", ids[0], ids[-1], *EXACT, status=125).stdout


def test_a_fall_of_a_rate_is_a_regression(bisector, repo):
    ids = history(repo, 9, lambda index: "1MB/s" if index >= 5 else "2MB/s")
    answer = bisector.json("bisect", ids[0], ids[-1], *EXACT, status=0)
    assert (answer["culprit"], answer["direction"]) == (ids[5], "regression")
    glob = bisector("bisect", ids[0], ids[-1], "--metric=*", *EXACT[2:], status=254)
    assert "follows one number" in glob.stderr


def test_a_number_that_only_a_kept_build_gives_is_refused(bisector, repo):
    ids = history(repo, 3, lambda index: index)
    steps = pipeline(measuring("cp level out; echo size 1", "build", outputs=["out"]),
                     {"class": "test", "cmd": "true"})
    assert "in a test step" in bisector("bisect", ids[0], ids[-1], *steps, status=254).stderr


def test_equal_ends_are_no_answer_if_nothing_between_gives_a_value(bisector, repo):
    ids = history(repo, 5, lambda index: "fail" if 0 < index < 4 else 10)
    steps = pipeline(measuring("! grep -q fail level && echo size $(cat level)"))
    answer = bisector.json("transitions", ids[0], ids[-1], *steps, status=125)
    assert [stretch["reason"] for stretch in answer["unlocated"]] == ["unseen"]


@pytest.mark.parametrize("command", ["bisect", "transitions"])
def test_equal_values_are_no_answer_if_one_side_fails_more(bisector, repo, command):
    ids = history(repo, 9, lambda index: 2 if index >= 5 else 1)
    steps = pipeline(measuring("echo size 7; [ $((BISECT_ITERATION % $(cat level))) = 0 ]"))
    answer = bisector.json(command, ids[0], ids[-1], *steps, status=125)
    change = answer["failure_change"]
    assert change["before"]["failed"] == 0 and change["after"]["failed"] > 20
    assert ids.index(change["older"]) < 5 <= ids.index(change["newer"])
    assert "How often a run gives no value changes" in bisector("report", status=125).stdout


def test_runs_that_fail_alike_everywhere_change_no_answer(bisector, repo):
    ids = history(repo, 9, lambda index: 7)
    steps = pipeline(measuring("echo size 7; [ $((BISECT_ITERATION % 5)) != 0 ]"))
    assert bisector.json("bisect", ids[0], ids[-1], *steps, status=1)["failure_change"] is None


@pytest.mark.parametrize("script", [EXACT[-1], NOISE])
def test_failed_runs_do_not_prolong_the_search_for_a_plain_step(bisector, repo, script):
    ids = history(repo, 2, lambda index: 1000 + 2000 * index)
    steps = pipeline(measuring(f"{script}; [ $((BISECT_ITERATION % 3)) != 0 ]"))
    assert "searching 1 commit\n" in bisector("bisect", *ids, *steps, status=0).stderr
    answer = bisector.json("report", status=0)
    assert answer["culprit"] == ids[1] and answer["runs"] < 40


def test_the_interval_of_a_large_fall_allows_for_the_noise_before_it(bisector, repo):
    ids = history(repo, 2, lambda index: 1 if index else 100)
    script = "echo size $(($(cat level) * (80 + BISECT_ITERATION * 17 % 41)))"
    answer = bisector.json("bisect", *ids, *SIZE, "--", "sh", "-c", script, status=0)
    low, high = answer["delta_interval"]
    assert low < answer["delta"] - 500 and answer["delta"] + 500 < high < 0


def test_time_is_that_of_a_steps_benchmark(bisector, repo):
    ids = history(repo, 9, lambda index: 100 + 50 * phase(index, 3))
    line = "printf 'Benchmark%s-2 \\t 10\\t %s ns/op\\n'"
    search = ("bisect", ids[0], ids[-1], "-oresults=gobench", "--metric")
    one, two = (("--", "sh", "-c", f"{line} A $(cat level) {more}") for more in ("", "B 5"))
    answer = bisector.json(*search, "time", *one, status=0)
    assert (answer["culprit"], answer["after"]) == (ids[3], pytest.approx(150e-9))
    refusal = bisector(*search, "time", *two, status=254).stderr
    assert "'time:BenchmarkA-2', 'time:BenchmarkB-2'" in refusal
    assert bisector.json(*search, "time:BenchmarkA-2", *two, status=0)["culprit"] == ids[3]


@pytest.mark.parametrize("command", ["bisect", "transitions"])
def test_case_says_which_failures_cost_a_value(bisector, repo, command):
    ids = history(repo, 9, lambda index: 10 + phase(index, 6))
    steps = pipeline(measuring("printf '1..2\\nok 1 - mine\\nnot ok 2 - other\\n'; "
                               "echo size $(cat level); exit 1", results="tap"))
    answer = bisector.json(command, ids[0], ids[-1], "--case", "mine", *steps, status=0)
    assert answer.get("transitions", [answer])[0]["newer"] == ids[6]
    assert bisector.json("report", status=0) == answer
    bisector(command, ids[0], ids[-1], "--case", "other", *steps, status=125)


def test_check_ends_measures_both_ends_well(bisector, repo):
    ids = history(repo, 9, lambda index: 1000 + 200 * phase(index, 4))
    tested = bisector.json("bisect", ids[0], ids[-1], "--check-ends", *NOISY, status=0)["tested"]
    assert min(tested[0]["values"], tested[-1]["values"]) >= 40


@pytest.mark.parametrize("measure", [EXACT, NOISY])
@pytest.mark.parametrize("later, outcome, level", [
    ({"b": "1"}, "cures", 1000), ({"level": "1201\n"}, "does-not-apply", None),
    ({"own": "1200\n"}, "does-not-cure", 1200)])
def test_revert_tells_whether_the_step_goes(bisector, repo, measure, later, outcome, level):
    old = repo.commit({"level": "1000\n"})
    repo.commit({"a": "1"})
    culprit = repo.commit({"level": "1200\n"})
    repo.commit(later)
    script = measure[-1].replace("cat level", "cat own 2>/dev/null || cat level")
    answer = bisector.json("bisect", old, "HEAD", "--revert", *measure[:-1], script, status=0)
    assert (answer["culprit"], answer["revert"]["outcome"]) == (culprit, outcome)
    assert answer["revert"].get("reverted_level") == (level and pytest.approx(level, abs=30))
    assert bisector.json("bisect", "--resume", status=0) == answer
    assert "Reverting" in bisector("report", status=0).stdout


@pytest.mark.parametrize("measure", [EXACT, NOISY])
@pytest.mark.parametrize("command", ["bisect", "transitions"])
def test_stored_values_save_builds(bisector, repo, measure, command):
    ids = history(repo, 65, lambda index: 1000 + 200 * phase(index, 41))
    measure = ("--smallest-change", 5, *measure)
    first, second = (bisector.json(command, ids[0], ids[-1], *measure, status=0) for _ in "12")
    assert second.get("transitions", [second])[0]["newer"] == ids[41]
    assert second["earlier_runs"] and second["builds"] < first["builds"]
    assert bisector.json("report", status=0) == second
    fresh = bisector.json(command, ids[0], ids[-1], "--no-reuse", *measure, status=0)
    assert fresh["earlier_runs"] == 0


@pytest.mark.parametrize("measure", [EXACT, NOISY])
@pytest.mark.parametrize("now, status", [(11, 0), (99, 1)])
def test_stored_values_that_no_longer_hold_are_set_aside(bisector, repo, monkeypatch, measure, now,
                                                         status):
    ids = history(repo, 33, lambda index: index)
    script = measure[-1].replace("$(cat level)", "$((1000 + 200 * ($(cat level) >= $FROM)))")
    search = ("bisect", ids[0], ids[-1], "--smallest-change", 3, *measure[:-1], script)
    monkeypatch.setenv("FROM", "21")
    assert bisector.json(*search, status=0)["culprit"] == ids[21]
    monkeypatch.setenv("FROM", str(now))
    answer = bisector.json(*search, status=status)
    assert (answer["culprit"], answer["earlier_runs"]) == (None if status else ids[now], 0)


@pytest.mark.parametrize("layout, status", [(0, 1), (60, 125)])
@pytest.mark.parametrize("jobs", [1, 2])
def test_compare_measures_how_much_builds_differ(bisector, repo, layout, status, jobs):
    ids = history(repo, 11, lambda index: 1100 if index == 10 else 1000 + layout * (index % 3))
    both = ("compare", ids[9], ids[10], "-n", 12, "--jobs", jobs)
    answer = bisector.json(*both, *NOISY, status=status)
    [metric] = answer["metrics"]
    assert (metric["offset_limit"] > 100) == bool(layout) and metric["old"]["n"] == 12
    assert bisector.json("report", status=status) == answer
    assert bisector.json("compare", "--resume", status=status) == answer
    assert "two builds may differ" in bisector("report", status=status).stdout
    given = bisector.json(*both, "--smallest-change", 3, *NOISY, status=1)
    assert given["metrics"][0]["offset_limit"] is None


def test_stored_values_do_not_pass_for_runs_that_never_fail(bisector, repo):
    ids = history(repo, 9, lambda index: 7 + phase(index, 8))
    steps = pipeline(measuring("echo size $(cat level); [ $((BISECT_ITERATION % 2)) = 0 ]"))
    bisector("bisect", ids[0], ids[3], *steps, status=1)
    answer = bisector.json("transitions", ids[0], ids[-1], *steps, status=0)
    assert answer["earlier_runs"] and answer["failure_change"] is None
