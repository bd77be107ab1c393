"""`compare` and `run --baseline` give the all-clear only on evidence, and allow for bursts."""
import itertools
import json

import pytest
from conftest import lines, write
from histories import line, steps
from test_compare import by_name, suite

PASS, FAIL, ERROR = "", "<failure/>", "<error/>"


def files(folder, runs):
    """A folder of JUnit files. Each run is {name: outcome}, or None for a file that is cut off."""
    for number, cases in enumerate(runs):
        body = "".join(f"<testcase name='{name}'>{outcome}</testcase>"
                       for name, outcome in (cases or {"a": PASS}).items())
        end = "</testsuite>" if cases else "<testcase na"
        write(f"{folder}/{number}.xml", f"<testsuite time='{number}'>{body}{end}")


def worse(answer):
    return [(check["kind"], check["name"]) for check in answer["checks"]
            if check["change"] == "regression"]


def test_errors_and_bad_iterations_are_regressions(bisector):
    files("old", [{"a": PASS, "b": PASS}] * 20)
    files("erring", [{"a": PASS, "b": ERROR if i % 4 else PASS} for i in range(20)])
    files("named", [{"a": PASS, f"b took {i}": FAIL if i % 4 else PASS} for i in range(20)])
    files("rare", [{"a": PASS, "b": PASS}] * 19 + [{"a": PASS, "hook": FAIL}])
    assert worse(bisector.json("compare", "old", "erring", status=1)) == [("errors", "b")]
    assert worse(bisector.json("compare", "old", "named", status=1)) == [("bad-iterations", None)]
    for form in ("text", "html", "csv", "junit"):
        done = bisector("compare", "old", "erring", "--format", form, status=1)
        assert "b (errors)" in done.stdout
    bisector("compare", "old", "rare", status=0)
    assert "--case 'a'" in bisector("compare", "old", "named", "--case", "a", status=0).stdout


@pytest.mark.parametrize("old, new, words", [
    ([{"a": FAIL}] * 9, [{"a": FAIL}] * 9, "passed on the old side"),
    ([{"a": PASS}] * 20, [{"a": PASS}] + [None] * 19, "cut off"),
    ([{"a": PASS}] * 30, [{"a": PASS}, {"a": PASS}, None] * 10, "significantly more often"),
    ([{"a": PASS, "k": FAIL}] * 9, [{"a": PASS, "k": FAIL, "b": FAIL}] * 9, "'b' never passes"),
    ([{"a": PASS, "k": FAIL}] * 9,
     [{"a": PASS, "k": FAIL, "b": FAIL}] * 8 + [{"a": PASS, "k": FAIL, "b": PASS}],
     "'b' mostly fails"),
    ([{"a": PASS}] * 3, [{"a": FAIL}] * 3, "so few runs"),
    ([{"a": PASS}] * 64, [{"a": PASS}] * 32 + [{"a": FAIL}] * 32, "bursts so long"),
])
def test_a_blind_comparison_has_no_verdict(bisector, old, new, words):
    files("old", old)
    files("new", new)
    answer = bisector.json("compare", "old", "new", status=125)
    assert answer["outcome"] == "inconclusive" and words in answer["reason"]


def test_one_burst_is_no_regression(bisector):
    files("old", [{"a": PASS}] * 128)
    files("burst", [{"a": FAIL if 64 <= i < 72 else PASS} for i in range(128)])
    files("spread", [{"a": PASS if i % 16 else FAIL} for i in range(128)])
    assert "come in bursts" in bisector("compare", "old", "burst", status=0).stdout
    assert (bisector.json("compare", "old", "spread", status=1)["cases"][0]["p"] ==
            bisector.json("compare", "0/128", "8/128")["cases"][0]["p"])


def test_a_baseline_keeps_its_bursts(bisector):
    files("base", [{"a": FAIL if 64 <= i < 72 else PASS} for i in range(128)])
    suite(bisector, "run", [{"a": "pass"}] * 3, "--baseline", "base")
    case = by_name(bisector.json("report", "run", status=0)["baseline"]["cases"])["a"]
    assert case["design_effect"] > 8


def test_attempts_of_one_iteration_count_as_one(bisector):
    for report, test in ("old", "true"), ("new", "echo >>count; [ $(wc -l <count) -gt 8 ]"):
        inner = [{"class": "test", "cmd": test}]
        write("s.yml", json.dumps({"steps": [{"class": "macro", "iterations": 8, "steps": inner}]}))
        bisector("run", "-q", "--steps", "s.yml", "-n", 10, "--report", report)
    case, = bisector.json("compare", "old", "new", status=0)["cases"]
    assert (case["new"]["failed"], case["design_effect"]) == (8, pytest.approx(8))


def test_retries_show_and_count(bisector):
    for report, test in ("old", "true"), ("new", "[ $BISECT_TRIAL = 2 ]"):
        bisector("run", "-q", "-n", 6, "-otrials=2", "--report", report, "--", "sh", "-c", test)
    assert "'test' is retried" in bisector("compare", "old", "new", status=1).stdout
    assert "test (retries)" in bisector("compare", "new", "old", status=0).stdout


@pytest.mark.parametrize("boots", ["[ $((BISECT_ITERATION % 2)) = 0 ]", "false"])
def test_aborts_that_follow_the_commit_are_a_regression(bisector, repo, boots):
    line(repo, 1, {})
    flags = ["-s", "reboot", "boot", f"-oboot.cmd=grep -q 0 notes || {boots}",
             "-s", "test", "t", "-ot.cmd=true"]
    answer = bisector.json("compare", "old", "new", "-n", 30, "--block", 2, *flags, status=1)
    assert worse(answer) == [("aborts", "boot")]
    assert "'boot' aborts" in bisector("report", status=1).stdout


def test_few_runs_that_always_fail_are_a_regression(bisector, repo):
    line(repo, 1, {})
    for count, status in (3, 125), (4, 1), (10, 1):
        bisector("compare", "old", "new", "-n", count, "--", "grep", "0", "notes", status=status)


def test_a_stale_build_hides_nothing(bisector, repo):
    line(repo, 1, {})
    flags = steps("grep -q 0 product", build="[ -e product ] || cp notes product")
    bisector("compare", "old", "new", "-n", 6, *flags, status=1)


def test_a_round_goes_on_across_commands(bisector, repo):
    line(repo, 1, {})
    flags = steps('cat notes >>"$BISECT_ORIGINAL_DIR/order"; grep -q 0 notes',
                  extra="- {class: yield, every-n-iterations: 3}\n")
    done = bisector("compare", "old", "new", *flags, "-n", 10, "--block", 2, status=252)
    assert "has had only" in bisector("report", status=125).stdout
    while done.returncode == 252:
        done = bisector("compare", "--resume")
    assert all(len(list(runs)) % 2 == 0 for _, runs in itertools.groupby(lines("order")))
    assert bisector.json("report", status=1)["cases"][0]["p"] == pytest.approx(2 / 252)


def test_only_results_count_toward_n(bisector, repo):
    line(repo, 1, {})
    flags = steps("[ $((BISECT_ITERATION % 5)) != 0 ] || exit 125")
    case, = bisector.json("compare", "old", "new", "-n", 10, *flags, status=0)["cases"]
    assert (case["old"]["passed"], case["new"]["passed"]) == (10, 10)


def test_a_side_that_is_given_up_midway_has_no_verdict(bisector, repo):
    line(repo, 1, {})
    flags = steps(build="grep -q 0 notes || [ $BISECT_ITERATION -le 10 ]")
    done = bisector("compare", "old", "new", "-n", 15, *flags, status=125)
    assert "new cannot be tested" in done.stdout
