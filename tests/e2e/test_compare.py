"""compare, plan, merge, run --baseline, and the Markdown, CSV and JUnit formats."""
import csv
import io
import json
import re
import shutil
import subprocess
import xml.etree.ElementTree as ElementTree

import pytest

from conftest import PROGRAM, ROOT, write

EVERY = "[ $((BISECT_ITERATION %% %d)) != 0 ]"
ODD_NAMES = ["=cmd|' /C calc'!A0", "a;+1", "<script>alert(1)</script> & [x](http://e) @you",
             '-"quoted", *starred*']


def flaky(bisector, report, every, count, *flags):
    """A report of a test that fails every so many iterations; never if that is 0."""
    command = EVERY % every if every else "true"
    where = ["--report", report] if report else []
    return bisector("run", "-q", "-n", count, *where, *flags, "--", "sh", "-c", command)


def suite(bisector, report, iterations, *flags):
    """A report of JUnit results: each iteration is {name: outcome}, or None for a crash."""
    for number, cases in enumerate(iterations, 1):
        root = ElementTree.Element("testsuite")
        for name, outcome in (cases or {}).items():
            case = ElementTree.SubElement(root, "testcase", name=name)
            if outcome != "pass":
                ElementTree.SubElement(case, outcome)
        text = ElementTree.tostring(root, encoding="unicode") if cases else ""
        write(f"{report}.in/{number}", text)
    step = {"class": "test", "name": "suite", "results": "junit",
            "cmd": f"grep . {report}.in/$BISECT_ITERATION"}
    write("suite.yml", json.dumps({"steps": [step]}))
    return bisector("run", "-q", "--steps", "suite.yml", "-n", len(iterations), "--report", report,
                    *flags)


def by_name(cases):
    return {case["name"]: case for case in cases}


def test_counts_match_the_reference_tables(bisector):
    for row in json.loads((ROOT / "tests/data/exact_tests.json").read_text())[::12]:
        sides = [f"{row[s + '_failed']}/{row[s + '_failed'] + row[s + '_passed']}"
                 for s in ("old", "new")]
        for test in ("fisher", "boschloo", "barnard"):
            if test + "_two_sided" in row:
                case, = bisector.json("compare", *sides, "--test", test)["cases"]
                assert case["p"] == pytest.approx(row[test + "_two_sided"], rel=1e-6, abs=0)
                assert case["p_adjusted"] == case["p"]


@pytest.mark.parametrize("old, new, status, words", [
    ("0/100", "20/100", 1, "0.0% 20.0% 20.0% 12.4 to 28.9 6.64e-07 17 17 *"),
    ("5/100", "30/100", 1, "3.55e-06 11 23 *"),
    ("10/100", "3/20", 0, "n/a n/a"),
    ("20/100", "0/100", 0, "Improvement"),
    ("5/20", "20/100", 0, "Not significant"),
    ("0/0", "3/7", 125, "Nothing to compare"),
    ("100000000/1000000000", "100200000/1000000000", 1, "10.020% 0.020%"),
    ("1/1000000", "100/1000000", 1, "0.0001% 0.0100%"),
])
def test_counts(bisector, old, new, status, words):
    text = bisector("compare", old, new, status=status).stdout
    assert words in " ".join(text.split())
    assert "no change" not in text.lower()


@pytest.mark.parametrize("alpha, status", [("5", 125), ("10", 1), ("10%", 1), ("0.1", 1)])
def test_a_p_value_equal_to_alpha_is_significant(bisector, alpha, status):
    bisector("compare", "0/3", "3/3", "--alpha", alpha, status=status)


@pytest.mark.parametrize("args, words", [
    (["compare", "1/2"], "OLD and NEW"),
    (["compare", "5/3", "1/2"], "more failures than runs"),
    (["compare", "1.5/3", "1/2"], "whole numbers"),
    (["compare", "1/99999999999999999999", "1/2"], "whole numbers"),
    (["compare", "absent", "1/2"], "'absent' is not a file"),
    (["compare", "1/2", "1/2", "--alpha", "0.7"], "ambiguous"),
    (["compare", "1/2", "1/2", "--case", "other"], "matches no case"),
    (["compare", "1/2", "1/2", "--only", "other"], "matches no step"),
    (["compare", "1/2000000", "1/2", "--test", "barnard"], "at most 1000000"),
    (["plan"], "two rates"),
    (["plan", "5%", "0.05"], "equal"),
    (["plan", "0", "1"], "ambiguous"),
    (["plan", "0/40"], "never fails"),
    (["plan", "5%", "120%"], "not a rate"),
    (["plan", "5%", "9%", "--power", "100%"], "--power"),
    (["merge"], "name the reports"),
    (["run", "--alpha", "1", "--", "true"], "needs --baseline"),
    (["run", "--baseline", "0/0", "--", "true"], "no passes or failures"),
    (["run", "--baseline", "1/9", "--allowed-bad", "5", "--", "true"], "use one"),
])
def test_bad_input(bisector, args, words):
    done = bisector(*args, status=254)
    assert words in done.stderr and "(null)" not in done.stderr and not done.stdout


def test_reports_and_counts(bisector):
    flaky(bisector, "old", 0, 30)
    flaky(bisector, "new", 3, 30)
    flaky(bisector, "folder/a", 3, 15)
    flaky(bisector, "folder/b", 3, 15)
    for sides in (["old", "new"], ["0/30", "new"], ["old", "10/30"], ["old", "folder"]):
        case, = bisector.json("compare", *sides, status=1)["cases"]
        assert (case["name"], case["old"]["passed"], case["new"]["failed"]) == ("test", 30, 10)
        assert case["significant"] and case["p"] == pytest.approx(7.97013131e-4)
    bisector("compare", "old", "new", "--skip", "test", status=125)


def test_an_iteration_is_never_on_both_sides(bisector):
    flaky(bisector, "run", 2, 10)
    shutil.copy("run", "early")
    bisector("compare", "early", "run", status=125)
    bisector("run", "-q", "--resume", "--report", "run", "-n", 16)
    answer = bisector.json("compare", "early", "run", status=0)
    assert (answer["new"]["iterations"], answer["new"]["duplicates"]) == (6, 10)
    assert answer["cases"][0]["new"]["failed"] == 3


def test_a_damaged_report_gives_no_verdict(bisector, tmp_path):
    flaky(bisector, "run.txt", 2, 10)
    path = tmp_path / "run.txt"
    path.write_bytes(path.read_bytes().replace(b'"good"', b'"gold"', 1))
    for args in (["compare", "run.txt", "0/9"], ["merge", "run.txt"]):
        assert "damaged" in bisector(*args, status=254).stderr


def test_revisions_take_their_latest_clean_report(bisector, repo):
    run = ["run", "-q", "-n", 12, "--", "sh", "check"]
    repo.commit({"check": "true"})
    bisector(*run)
    bisector("run", "-q", "-n", 12, "--", "false")
    repo.commit({"check": "false"})
    refusal = bisector("compare", "HEAD~", "HEAD", status=254).stderr
    assert "no report of HEAD" in refusal and "-- COMMAND` run both" in refusal
    write("check", "true # not committed")
    bisector(*run)
    assert "uncommitted" in bisector("compare", "HEAD~", "HEAD", status=254).stderr
    repo.git("checkout", "check")
    bisector(*run)
    case, = bisector.json("compare", "HEAD~", "main", status=1)["cases"]
    assert (case["old"]["failed"], case["new"]["failed"]) == (0, 12)


def test_cases_of_a_suite(bisector):
    steady = {f"steady{i}": "pass" for i in range(200)}
    suite(bisector, "old", [{**steady, "worse": "pass", "gone": "pass", "noisy": "pass",
                             "unplugged": "pass"}] * 10)
    suite(bisector, "new", [{**steady, "worse": "failure" if i < 6 else "pass", "added": "pass",
                             "noisy": "error" if i < 2 else "pass", "unplugged": "skipped"}
                            for i in range(10)])
    answer = bisector.json("compare", "old", "new", status=1)
    cases = by_name(answer["cases"])
    assert len(cases) == 203
    assert [name for name in cases if cases[name]["significant"]] == ["worse"]
    assert cases["worse"]["p_adjusted"] == cases["worse"]["p"]
    assert cases["noisy"]["new"]["error"] == 2 and cases["unplugged"]["change"] == "untested"
    assert [*by_name(answer["only_old"]), *by_name(answer["only_new"])] == ["gone", "added"]

    text = bisector("compare", "old", "new").stdout
    assert all(name in text for name in ("worse", "gone", "added", "noisy", "unplugged"))
    assert "steady" not in text
    assert "steady7" in bisector("compare", "old", "new", "--non-significant").stdout
    bisector("compare", "old", "new", "--case", "steady*", status=0)
    assert "--case" in bisector("compare", "0/10", "new", status=254).stderr
    bisector("compare", "0/10", "new", "--case", "worse", status=1)


@pytest.mark.parametrize("correction, status", [("holm", 125), ("fdr", 1), ("none", 1)])
def test_corrections(bisector, correction, status):
    suite(bisector, "old", [{"a": "pass", "b": "pass"}] * 4)
    suite(bisector, "new", [{"a": "failure", "b": "failure"}] * 4)
    bisector("compare", "old", "new", "--correction", correction, status=status)


def test_a_case_that_now_only_errors_is_no_success(bisector):
    suite(bisector, "old", [{"a": "pass", "b": "pass"}] * 2)
    suite(bisector, "new", [{"a": "pass", "b": "error"}] * 2)
    assert "now only errors" in bisector("compare", "old", "new", status=1).stdout


def test_a_suite_that_crashes_is_a_regression(bisector):
    cases = {"a": "pass", "known": "failure"}
    suite(bisector, "old", [cases] * 16)
    assert suite(bisector, "gated", [cases, None] * 8, "--baseline", "old").returncode == 1
    suite(bisector, "new", [cases, None] * 8)
    answer = bisector.json("compare", "old", "new", status=1)
    crashes = by_name(answer["cases"])["suite (outside its cases)"]
    assert (crashes["old"]["passed"], crashes["new"]["failed"]) == (16, 8)
    suite(bisector, "dead", [None] * 4)
    bisector("compare", "old", "dead", status=1)


def test_remove_tag(bisector):
    suite(bisector, "old", [{"t[board=a][f=1]": "pass", "t[board=b][f=1]": "pass",
                             "u[board=a,f=1]": "pass", "v[f=1,board=a]": "pass"}])
    suite(bisector, "new", [{"t[board=c][f=1]": "pass", "u[f=1]": "pass", "v[f=1]": "pass"}])
    bisector("compare", "old", "new", status=125)
    cases = bisector.json("compare", "old", "new", "--remove-tag", "board", status=0)["cases"]
    assert {case["name"]: case["old"]["passed"] for case in cases} == {
        "t[f=1]": 2, "u[f=1]": 1, "v[f=1]": 1}


def test_result_files(bisector):
    for i in range(6):
        write(f"old/{i}.tap", "1..2\nok 1 - a\nok 2 - b\n")
        write(f"new/{i}.tap", "1..2\nok 1 - a\nnot ok 2 - b\n")
    cases = by_name(bisector.json("compare", "old", "new", status=1)["cases"])
    assert cases["b"]["new"]["failed"] == 6 and not cases["a"]["significant"]
    assert "so few runs" in bisector("compare", "old/1.tap", "new/1.tap", status=125).stdout
    suite(bisector, "crashing", [{"a": "pass", "b": "pass"}, None, None, None] * 3)
    bisector("compare", "old", "crashing", status=1)
    suite(bisector, "erring", [{"a": "pass", "b": b} for b in ["pass"] + ["error"] * 7])
    assert "more errors" in bisector("compare", "old", "erring", status=1).stdout
    assert suite(bisector, "gated", [{"a": "pass", "b": b} for b in ["pass"] + ["error"] * 7],
                 "--baseline", "old").returncode == 1
    bisector("compare", "old", "old", status=125)


def on_boards(bisector, report, shares):
    """`shares` maps a board to its iterations and to how often it fails."""
    for board, (count, every) in shares.items():
        command = EVERY % every if every else "true"
        write("lab.yml", json.dumps({"targets": [{"name": board}],
                                     "steps": [{"class": "test", "cmd": command}]}))
        bisector("run", "-q", "--steps", "lab.yml", "-n", count, "--report", f"{report}/{board}")


def test_a_bad_board_fakes_no_regression(bisector):
    on_boards(bisector, "old", {"sound": (40, 0), "worn": (4, 2)})
    on_boards(bisector, "new", {"sound": (4, 0), "worn": (40, 2)})
    on_boards(bisector, "worse", {"sound": (10, 2), "worn": (10, 1)})
    on_boards(bisector, "elsewhere", {"other": (10, 1)})
    boards = bisector.json("compare", "old", "new", status=0)["boards"]
    assert [board["name"] for board in boards if board["outlier"]] == ["worn"]
    assert "pooled" in bisector("compare", "old", "new", "--pool-boards", status=1).stdout
    bisector("compare", "old", "worse", status=1)
    bisector("compare", "old", "elsewhere", status=125)
    bisector("compare", "old", "new", "--test", "barnard", status=254)


def test_names_stay_text_in_every_format(bisector):
    suite(bisector, "old", [dict.fromkeys(ODD_NAMES, "pass")] * 6)
    suite(bisector, "new", [dict.fromkeys(ODD_NAMES, "failure")] * 6)
    for command in (["compare", "old", "new"], ["report", "new"]):
        def output(form):
            return bisector(*command, "--format", form, status=1).stdout

        root = ElementTree.fromstring(output("junit"))
        assert {case.get("name") for case in root.findall(".//testcase[failure]")} == {*ODD_NAMES}
        rows = list(csv.DictReader(io.StringIO(output("csv"))))
        assert {row["name"] for row in rows} == {
            "'" + ODD_NAMES[0], "a;'+1", ODD_NAMES[2], "'" + ODD_NAMES[3]}
        assert {row.get("failed", row.get("new_failed")) for row in rows} == {"6"}
        markdown = re.sub(r"(?ms)^(```+)$.*?^\1$", "", output("markdown"))  # code is never markup
        assert "=cmd\\|" in markdown and "\\*starred\\*" in markdown and "\n|---" in markdown
        assert not any(raw in markdown for raw in ("<script", "[x]", "http://", "@you"))


def test_junit_is_never_green_without_results(bisector):
    bisector("run", "-q", "-n", 2, "--report", "run", "--", "sh", "-c", "exit 125")
    for command in (["report", "run"], ["compare", "0/5", "run"]):
        root = ElementTree.fromstring(bisector(*command, "--format", "junit", status=125).stdout)
        assert root.get("errors") == "1"


def test_plan(bisector):
    for rates in (["10%", "20%"], ["10", "20"], ["0.2", "0.1"]):
        assert bisector.json("plan", *rates, status=0)["iterations"] == 214
    assert bisector.json("plan", "10%", "20%", "--power", "90")["iterations"] > 214
    assert bisector.json("plan", "30/100", "5%")["iterations_new_only"] == 23
    assert bisector.json("plan", "50%", "50.0001%")["iterations"] is None
    assert "29 iterations" in bisector("plan", "10%").stdout
    assert "17 iterations" in bisector("plan", "20/100").stdout
    bisector("compare", "0/17", "20/100", status=1)
    bisector("compare", "0/16", "20/100", status=0)


def test_merge_counts_each_iteration_once(bisector):
    bisector("run", "-q", "-n", 3, "--report", "a", "--", "sh", "-c", "echo a$BISECT_ITERATION")
    flaky(bisector, "b.gz", 2, 4)
    assert bisector.json("merge", "a", "b.gz", "a", "--report", "ab", status=0)["duplicates"] == 3
    bisector("merge", "b.gz", "ab", "a", "--report", "again.xz", status=0)
    answer = bisector.json("report", "again.xz", status=1)
    assert (answer["iterations"], answer["steps"][0]["failed"]) == (7, 2)
    assert bisector("report", "again.xz", "--log", 6).stdout == "a2\n"
    bisector("compare", "ab", "again.xz", status=125)

    bisector("merge", "a", "b.gz", "--report", "a", status=254)
    bisector("merge", "a", "b.gz", "--report", "a", "--overwrite", status=0)
    assert bisector.json("run", "-q", "--resume", "--report", "a", "-n", 9)["iterations"] == 9


def test_merge_keeps_iterations_aside(bisector):
    flaky(bisector, "a", 2, 4)
    shutil.copy("a", "edited")
    bisector("edit", "edited", "--set-aside", "2,4", status=0)
    bisector("merge", "a", "edited", "--report", "both", status=0)
    assert bisector.json("report", "both", status=0)["set_aside"] == "2,4"


def test_merge_needs_a_flag_to_mix_commits(bisector, repo, tmp_path):
    for name in "ab":
        repo.commit()
        flaky(bisector, name, 0, 2)
    assert "--mix-commits" in bisector("merge", "a", "b", "--report", "ab", status=254).stderr
    assert not (tmp_path / "ab").exists()
    bisector("merge", "a", "b", "--report", "ab", "--mix-commits", status=0)
    assert len(bisector.json("report", "ab")["commits"]) == 2


def test_baseline_gives_the_verdict(bisector, tmp_path):
    flaky(bisector, "base", 10, 60)
    assert flaky(bisector, "same", 10, 60, "--baseline", "base").returncode == 0
    assert flaky(bisector, "worse", 2, 60, "--baseline", "base").returncode == 1
    assert flaky(bisector, "counts", 10, 60, "--baseline", "6/60").returncode == 0
    answer = bisector.json("run", "-q", "--baseline", "base", "--", "true", status=0)
    assert answer["iterations"] == 60
    flaky(bisector, None, 10, 20, "--baseline", "base")
    assert {report["verdict"] for report in bisector.json("list")["reports"]} == {"good"}
    bisector("merge", "same", "base", "--report", "joined", status=0)
    assert "baseline" not in bisector.json("report", "joined", status=1)
    (tmp_path / "base").unlink()
    assert bisector.json("report", "worse", status=1)["iterations"] < 60
    assert "Nothing fails" in bisector("report", "same", status=0).stdout
    assert "<failure" not in bisector("report", "same", "--format", "junit").stdout
    answer = bisector.json("run", "-q", "--resume", "--report", "same", "-n", 70, status=0)
    assert answer["baseline"]["cases"][0]["new"]["failed"] == 7


def test_baseline_never_calls_the_unknown_good(bisector):
    assert flaky(bisector, "few", 1, 1, "--baseline", "10/40").returncode == 125
    bisector("run", "-q", "-n", 3, "--baseline", "1/40", "--", "sh", "-c", "exit 125", status=125)
    suite(bisector, "base", [{"known": "failure", "a": "pass"}] * 8)
    for name, cases, status in [("same", {"a": "pass"}, 0), ("worse", {"a": "failure"}, 1),
                                ("added", {"a": "pass", "b": "failure"}, 125)]:
        done = suite(bisector, name, [{"known": "failure", **cases}] * 8, "--baseline", "base")
        assert done.returncode == status


def test_baseline_must_fit_the_run(bisector):
    flaky(bisector, "base", 2, 4)
    done = bisector("run", "--resume", "--report", "base", "--baseline", "base", status=254)
    assert "but those of this run" in done.stderr
    done = bisector("run", "-s", "test", "other", "-ocmd=true", "--baseline", "base", status=254)
    assert "no test step of this pipeline" in done.stderr


def test_git_bisect_with_a_baseline(bisector, repo):
    commits = [repo.commit({"check": EVERY % (2 if i >= 4 else 10)}) for i in range(7)]
    flaky(bisector, "kept/base", 10, 40)
    repo.git("bisect", "start", commits[-1], commits[0])
    subprocess.run(["git", "bisect", "run", PROGRAM, "run", "-q", "--git-clean", "--baseline",
                    "kept/base", "--", "sh", "check"], check=True, capture_output=True)
    assert repo.git("rev-parse", "refs/bisect/bad") == commits[4]
