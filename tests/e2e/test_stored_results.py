"""What `report`, `list`, `bisect` and `run --expect-fix` make of results that are stored."""
import shutil

import pytest

from conftest import sh, write
from histories import FIXED_COST, line, rate, steps
from nights import junit


def test_report_takes_several_result_files_and_names_them(bisector):
    for night in range(3):
        junit(f"{night}.xml", {"a": night == 1}, night)
    sources = bisector.json("report", "2.xml", "0.xml", "1.xml", "./1.xml", status=1)["sources"]
    assert [source["paths"] for source in sources] == [["0.xml"], ["1.xml"], ["2.xml"]]
    assert sources[0]["start"] == 1704074400000
    assert "#2 1.xml" in bisector("report", "0.xml", "1.xml").stdout


def test_report_joins_reports_of_one_commit(bisector, repo):
    for name, command in (("a.gz", "true"), ("b.gz", "false"), ("c.gz", "true")):
        if name != "b.gz":
            repo.commit()
        bisector("run", "-n", 2, "--report", name, *sh(command))
    [case] = bisector.json("report", "a.gz", "b.gz", "a.gz", status=1)["cases"]
    assert (case["passed"], case["failed"]) == (2, 2)
    assert "bisector history" in bisector("report", "a.gz", "c.gz", status=254).stderr


def test_bisect_takes_outside_reports_and_says_what_it_left_out(bisector, repo):
    ids = line(repo, 4, {3: rate(100)})
    bisector("run", *steps(), "-n", 7, "--report", "kept/a.gz")
    bisector("run", *steps(), "-n", 5, "-otest.timeout=99")
    done = bisector("bisect", "old", "new", *steps(), *FIXED_COST, "--earlier", "kept", status=0)
    assert "7 earlier runs" in done.stdout
    assert "5 earlier runs of these commits: step test had another `timeout`" in done.stderr
    search, run = bisector.json("list")["reports"]
    assert ids[3][:12] in search["answer"] and run["rate"] == 1
    assert "5/5 bad" in bisector("list").stdout
    bisector("bisect", "old", "new", *steps(), "--earlier", "rate", status=254)


@pytest.mark.parametrize("shown", [4, 2])
def test_bisect_starts_from_result_files_and_checks_them(bisector, repo, shown):
    ids = line(repo, 6, {i: {"out": f"1..1\n{'not ' * (i >= 4)}ok 1 - a\n"} for i in range(7)})
    for night in range(70):
        junit(f"n/{ids[night % 7]}/run{night}.xml", {"a": night % 7 >= shown, "b": True}, night)
    flags = ("bisect", "old", "new", "--inline", "test", "t", "-ocmd=cat out", "-oresults=tap",
             *FIXED_COST, "--earlier", "n")
    assert "need --case" in bisector(*flags, status=254).stderr
    assert "--match" in bisector(*flags, "--case", "a", "--match", "x", status=254).stderr
    assert "matches no case" in bisector(*flags, "--case", "c", status=254).stderr
    done = bisector(*flags, "--case", "a", status=0)
    assert ("70 earlier runs" if shown == 4 else "did not bear them out") in done.stdout
    assert bisector.json("report")["culprit"] == ids[4]


def test_earlier_reads_a_folder_of_reports_and_result_files(bisector, repo):
    ids = line(repo, 3, {i: {"out": f"1..1\n{'not ' * (i >= 2)}ok 1 - a\n"} for i in range(4)})
    pipeline = ("--inline", "test", "t", "-ocmd=cat out", "-oresults=tap")
    bisector("run", *pipeline, "-n", 3, "--report", f"n/{ids[3]}/run.gz")
    for night in range(8):
        junit(f"n/{ids[night % 4]}/run{night}.xml", {"a": night % 4 >= 2}, night)
    flags = ("bisect", "old", "new", *pipeline, *FIXED_COST, "--earlier", "n")
    done = bisector(*flags, "--case", "a", "--report", "first.gz", status=0)
    assert "2 result files: a report beside them" in done.stderr
    assert sorted(bisector.json("report", "first.gz")["earlier"].values()) == [3, 6]
    assert "8 result files: result files need --case" in bisector(*flags, status=0).stderr


def test_earlier_takes_a_pattern_for_one_platform(bisector, repo):
    ids = line(repo, 3, {i: {"out": f"1..1\n{'not ' * (i >= 2)}ok 1 - a\n"} for i in range(4)})
    for night, commit in enumerate(ids):
        junit(f"n/{commit}/linux/junit.xml", {"a": night >= 2}, night)
        junit(f"n/{commit}/windows/junit.xml", {"a": True, "b": True}, night)
    flags = ("bisect", "old", "new", "--inline", "test", "t", "-ocmd=cat out", "-oresults=tap",
             *FIXED_COST, "--case", "a", "--earlier")
    assert "several platforms" in bisector(*flags, "n", status=254).stderr
    assert "matches no file" in bisector(*flags, "n/*/mac", status=254).stderr
    assert bisector.json(*flags, "n/*/linux", status=0)["earlier"] == {"result files": 4}


def test_transitions_screens_where_stored_runs_show_a_change(bisector, repo):
    ids = line(repo, 12, {4: rate(100), 6: rate(0)})
    for commit in ids[3:7]:
        repo.git("checkout", "-q", commit)
        bisector("run", *steps(), "-n", 10, "--report", f"kept/{commit}.gz")
    bisector("run", *steps(), "-n", 5, "-otest.timeout=99")
    flags = ("transitions", "old", "new", *steps(), "--rates", "--sample", 1, *FIXED_COST,
             "--smallest-change", 50)
    plain = bisector.json(*flags, "--no-reuse", "--report", "plain.gz", status=0)
    assert not plain["transitions"]
    done = bisector(*flags, "--earlier", "kept", "--max-runs", 5, status=125)
    assert "5 earlier runs of these commits: step test had another `timeout`" in done.stderr
    assert "40 earlier runs helped" in done.stdout
    shutil.rmtree("kept")
    answer = bisector.json("transitions", "--resume", "--max-runs", "inf", status=0)
    assert [pair["newer"] for pair in answer["transitions"]] == [ids[4], ids[6]]
    assert answer["earlier_runs"] == 40
    again = bisector.json(*flags, status=0)
    assert again["earlier_runs"] == answer["runs"] and len(again["transitions"]) == 2


def test_transitions_takes_no_stored_result_on_trust(bisector, repo):
    ids = line(repo, 8, {i: {"out": f"1..1\n{'not ' * (4 < i < 7)}ok 1 - a\n"} for i in range(9)})
    for night in range(90):
        junit(f"n/{ids[night % 9]}/run{night}.xml", {"a": night % 9 >= 2}, night)
    flags = ("transitions", "old", "new", "--inline", "test", "t", "-ocmd=cat out", "-oresults=tap",
             "--earlier", "n")
    assert "needs --rates" in bisector(*flags, status=254).stderr
    flags += ("--rates", "--sample", 3, "--smallest-change", 50, *FIXED_COST)
    assert "need --case" in bisector(*flags, status=254).stderr
    answer = bisector.json(*flags, "--case", "a", status=0)
    assert [pair["newer"] for pair in answer["transitions"]] == [ids[5], ids[7]]
    assert answer["earlier_runs"] == 90


@pytest.mark.parametrize("percent, status, fix", [(0, 0, "shown"), (30, 1, "refuted")])
def test_expect_fix(bisector, repo, percent, status, fix):
    line(repo, 1, {1: rate(percent)})
    answer = bisector.json("run", *steps(), "--baseline", "30/100", "--expect-fix", status=status)
    assert answer["fix"] == fix and "missing_iterations" not in answer
    assert bisector.json("report", status=status)["fix"] == fix
    assert "Not significant" not in bisector("report", status=status).stdout
    assert bisector.json("list")["reports"][0]["iterations"] <= 128


def test_a_run_that_is_clearly_worse_than_its_baseline_is_not_called_unfinished(bisector):
    done = bisector("run", "--baseline", "1/100", "-n", 100, *sh("false"), status=1)
    assert "Regression" in done.stdout and "unfinished" not in done.stdout
    assert bisector.json("list")["reports"][0]["iterations"] < 100


def test_a_fix_that_cannot_show_is_not_good(bisector):
    bisector("run", "--baseline", "1/100", "--expect-fix", "-n", 20, *sh("true"), status=125)
    bisector("run", "--baseline", "0/100", "--expect-fix", *sh("true"), status=254)
    bisector("run", "--expect-fix", *sh("true"), status=254)
    flags = ("--inline", "test", "t", "-ocmd=cat out", "-oresults=tap")
    write("out", "1..2\nok 1 - a\nnot ok 2 - b\n")
    bisector("run", *flags, "-n", 20, "--report", "old.gz")
    write("out", "1..2\nok 1 - a\nok 2 - b # SKIP\n")
    done = bisector("run", *flags, "-n", 20, "--baseline", "old.gz", "--expect-fix", status=125)
    assert "no longer runs" in done.stdout


def test_a_fix_must_show_in_every_case_that_failed(bisector):
    flags = ("--inline", "test", "t", "-ocmd=cat out", "-oresults=tap")
    write("out", "1..2\nnot ok 1 - a\nnot ok 2 - b\n")
    bisector("run", *flags, "-n", 20, "--report", "old.gz")
    write("out", "1..2\nok 1 - a\nnot ok 2 - b\n")
    flags += ("--baseline", "old.gz", "--expect-fix")
    assert "not fixed: 'b'" in bisector("run", *flags, status=1).stdout
    assert bisector.json("run", *flags, "--case", "a", status=0)["fix"] == "shown"
    assert bisector.json("report", status=0)["fix"] == "shown"
    assert "--case matches" in bisector("run", *flags, "--case", "c", status=254).stderr
    assert "needs --expect-fix" in bisector("run", *flags[:-1], "--case", "a", status=254).stderr


@pytest.mark.parametrize("rare", [1, 2])
def test_a_fixed_case_does_not_vouch_for_a_rare_one(bisector, rare):
    flags = ("--inline", "test", "t", "-ocmd=sh t.sh", "-oresults=tap", "-n", 20)
    write("t.sh", "echo 1..2; echo not ok 1 - a; "
          f"[ $BISECT_ITERATION -le {rare} ] && printf 'not '; echo ok 2 - b")
    bisector("run", *flags, "--report", "old.gz")
    write("t.sh", "echo 1..2; echo ok 1 - a; echo ok 2 - b")
    flags += ("--baseline", "old.gz", "--expect-fix")
    done = bisector("run", *flags, status=125)
    assert f"'b' failed only {rare}/20 times" in done.stderr
    assert "Too few failures to show a fix: 'b'" in done.stdout
    assert "cannot show" not in bisector("run", *flags, "--case", "a", status=0).stderr


def test_compare_takes_the_working_tree(bisector, repo):
    line(repo, 1, {})
    write("rate", "100\n")
    before = repo.git("status", "--short", "-uno")
    done = bisector("compare", "HEAD", ".", "-n", 20, *sh("./test.sh"), status=1)
    assert "left out" not in done.stderr
    assert repo.git("status", "--short", "-uno") == before and not repo.git("stash", "list")
