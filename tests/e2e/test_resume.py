"""Resuming, editing, the store, and living in a git checkout."""
import os
import pathlib
import subprocess

import pytest
from conftest import PROGRAM, lines, sh, write


def test_resume_keeps_every_setting(bisector):
    write("steps.yml", """
        steps:
          - {class: test, name: a, cmd: 'test $BISECT_ITERATION != 3'}
          - {class: test, name: b, cmd: echo $BISECT_ITERATION$X >> t}
          - {class: test, name: c, cmd: exit 1}
          - {class: yield, every-n-iterations: 2}
        """)
    first = bisector.json("run", "--steps", "steps.yml", "-n4", "--allowed-bad", "25", "--skip=c",
                          "--early-bailout", "--desc", "a {b} {date}", "-ob.env=X=x", status=252)
    second = bisector.json("run", "--resume", status=0)
    assert lines("t") == ["1x", "2x", "4x"]
    assert (second["created"], second["description"]) == (first["created"], first["description"])
    assert first["description"].startswith("a {b} 2")
    assert bisector.json("report", status=0)["iterations"] == 4


def test_skip_on_resume_hides_no_failure_and_does_not_stick(bisector):
    bisector("run", "-s", "test", "a", "-s", "test", "b", "-oa.cmd=echo a >> t; exit 1",
             "-ob.cmd=true", "-n1", status=1)
    bisector("run", "--resume", "-n2", "--skip", "a", status=1)
    bisector("run", "--resume", "-n3", status=1)
    assert lines("t") == ["a", "a"]


def test_iterations_that_skip_a_test_do_not_dilute_its_failures(bisector):
    write("steps.yml", """
        steps:
          - {class: build, cmd: true}
          - {class: macro, iterations: 1, steps: [{class: test, cmd: exit 1}]}
        """)
    bisector("run", "--steps", "steps.yml", "-n1", "--allowed-bad=50", status=1)
    bisector("run", "--resume", "-n3", "--skip=test", status=1)
    bisector("run", "--resume", "-n5", "--skip=macro", status=1)
    assert bisector.json("run", "--resume", "-n7", "--only=build", status=1)["verdicts"]["na"] == 6


def test_a_revision_leaves_out_what_was_resumed_with_uncommitted_changes(bisector, repo):
    repo.commit({"f": "1"})
    bisector("run", "-n2", *sh("grep -q 1 f"), status=0)
    write("f", "2")
    bisector("run", "--resume", "-n5", status=1)
    answer = bisector.json("compare", "HEAD", "0/9")
    assert (answer["cases"][0]["old"]["passed"], answer["cases"][0]["old"]["failed"]) == (2, 0)
    assert any("uncommitted changes: 3" in note for note in answer["notes"])


def test_the_log_never_goes_into_a_report(bisector):
    bisector("run", "-n1", "--report=a.xz", "--", "true")
    bisector("run", "-n1", "--log=a.xz", "--", "echo", "output", status=254)
    bisector("report", "a.xz", status=0)


def test_merge_says_when_the_steps_differ(bisector):
    for name, command in [("a", "true"), ("b", "true"), ("c", "false")]:
        bisector("run", "-n1", "--report", name, "--", command)
    assert "same steps" not in bisector("merge", "a", "b", status=0).stderr
    assert "c did not run the same steps as a" in bisector("merge", "a", "c", status=0).stderr


def test_an_old_abort_no_longer_decides(bisector):
    write("steps.yml", """
        steps:
          - {class: reboot, cmd: 'test $BISECT_ITERATION = 1 -o -e fixed'}
          - {class: test, cmd: true}
        """)
    bisector("run", "--steps", "steps.yml", "-n3", status=253)
    bisector("run", "--resume", status=253)
    bisector("report", status=253)
    write("fixed", "")
    answer = bisector.json("run", "--resume", status=0)
    assert (answer["iterations"], answer["earlier_aborts"]) == (3, 2)
    assert answer["cases"][0]["passed"] == 3


def test_a_failure_before_an_old_abort_still_counts(bisector):
    write("steps.yml", """
        steps:
          - {class: test, cmd: test -e fixed}
          - {class: reboot, cmd: test -e fixed}
        """)
    bisector("run", "--steps", "steps.yml", "-n2", status=253)
    write("fixed", "")
    bisector("run", "--resume", status=1)


def test_an_abort_stands_though_another_worker_ended_later_iterations(bisector):
    write("steps.yml", """
        steps:
          - class: reboot
            cmd: test $BISECT_ITERATION != 1 || { until [ -e tested ]; do sleep 0.01; done; false; }
          - {class: test, cmd: touch tested}
        """)
    answer = bisector.json("run", "--steps", "steps.yml", "-n2", "--jobs=2", status=253)
    assert (answer["verdict"], answer["verdicts"]["good"]) == ("abort", 1)
    bisector("report", status=253)
    assert bisector.json("run", "--resume", status=0)["earlier_aborts"] == 1


def test_set_aside_and_restore(bisector):
    bisector("run", "--report=r", "-n4", *sh("echo kept; test $BISECT_ITERATION != 2"), status=1)
    bisector("edit", "r", "--set-aside", "2-3", status=0)
    assert bisector.json("report", "r", status=0)["iterations"] == 2
    assert bisector("report", "r", "--log", "2").stdout == "kept\n"
    assert bisector.json("run", "--resume", "--report=r", status=0)["iterations"] == 4
    bisector("edit", "r", "--restore", "2", status=0)
    assert bisector.json("report", "r", status=1)["iterations"] == 5
    bisector("edit", "r", "--set-aside", "9", status=254)


def test_edit_stores_options(bisector):
    bisector("run", "-n1", *sh("true"), status=0)
    bisector("edit", "-ocmd=echo edited > t", status=0)
    bisector("edit", "-otrails=2", status=254)
    bisector("run", "--resume", "-n2", status=0)
    assert lines("t") == ["edited"]


def test_resume_refuses_another_commit_unless_told(bisector, repo):
    first = repo.commit({"f": "1"})
    bisector("run", "-n1", "--", "true", status=0)
    repo.commit({"f": "2"})
    assert "--mix-commits" in bisector("run", "--resume", "-n2", status=254).stderr
    answer = bisector.json("run", "--resume", "-n2", "--mix-commits", status=0)
    assert answer["commit"] == first and len(answer["commits"]) == 2


def test_resume_takes_the_latest_report_that_fits(bisector, repo):
    first = repo.commit({"sub/f": "1"})
    os.chdir("sub")
    bisector("run", "-n1", *sh("test -e f"), status=0)
    os.chdir("..")
    repo.commit()
    bisector("run", "-n5", "--", "false", status=1)
    repo.git("checkout", "-q", first)
    done = bisector("run", "--resume", "-n3", status=0)
    assert ".git/bisector/run-" in done.stderr and first[:12] in done.stderr
    assert bisector.json("run", "--resume", "-n1", "--", "false", status=1)["iterations"] == 1
    assert repo.git("status", "--porcelain") == ""


def test_commit_and_dirty_are_recorded(bisector, repo):
    commit = repo.commit({"f": "1"})
    assert not bisector.json("run", "-n1", "--", "true")["dirty"]
    write("f", "2")
    bisector("run", "-n1", "--report", "r-{commit}.gz", "--", "true")
    answer = bisector.json("report", f"r-{commit[:12]}.gz")
    assert (answer["commit"], answer["dirty"]) == (commit, True)


def test_a_checkout_during_the_run_is_not_passed_off_as_the_first_commit(bisector, repo):
    commits = {repo.commit(), repo.commit()}
    answer = bisector.json("run", "-n2", *sh("sleep 0.05; git checkout -q main~"), status=0)
    assert set(answer["commits"]) == commits


def test_git_clean_spares_reports(bisector, repo):
    repo.commit({"f": "1"})
    bisector("run", "-n1", "--report", "out/earlier.gz", "--", "true")
    write("f", "2")
    write("junk", "")
    bisector("run", "-n1", "--git-clean", "--report", "out/r.gz",
             *sh("grep -q 1 f && test ! -e junk && touch out/made"), status=0)
    assert sorted(os.listdir("out")) == ["earlier.gz", "earlier.gz.log", "r.gz", "r.gz.log"]


def test_git_clean_spares_the_steps_file(bisector, repo):
    repo.commit({"f": "1"})
    write("steps.yml", "steps: [{class: test, cmd: true}]")
    for _ in range(2):
        bisector("run", "-n1", "--git-clean", "--steps", "steps.yml", status=0)


def test_under_git_bisect_run(repo):
    commits = [repo.commit({"n": str(n)}) for n in range(12)]
    write("steps.yml", """
        steps:
          - {class: build, cmd: 'test $(cat n) != 5'}
          - {class: test, cmd: 'test $(cat n) -lt 8 -o $BISECT_ITERATION != 3'}
        """)
    repo.git("bisect", "start", commits[-1], commits[0])
    output = repo.git("bisect", "run", PROGRAM, "run", "--steps", "steps.yml", "-n4")
    assert f"{commits[8]} is the first bad commit" in output


@pytest.mark.slow
def test_report_totals_filters_and_stays_short(bisector):
    bisector("run", "-q", "-n600", *sh("exit $((BISECT_ITERATION % 3 == 0))"), status=1)
    text = bisector("report", status=1).stdout
    assert "33.3%  29.7 to 37.2%" in text and len(text) < 1500
    answer = bisector.json("report", "-oiterations=1-2,4", status=0)
    assert (answer["schema"], answer["verdict"], answer["iterations"]) == (1, "good", 3)


def test_steps_of_one_name_export_apart(bisector):
    write("steps.yml", r"""
        steps:
          - {class: test, name: a/b, cmd: 'printf "one\t \n"'}
          - {class: test, name: a/b, cmd: printf two}
        """)
    bisector("run", "--steps", "steps.yml", "-n1", "-oexport-logs=L", status=0)
    assert lines("L/a%2Fb/1/log_1_0") == ["one\t ", "-" * 12, "Exit status: 0"]
    assert lines("L/a%2Fb#2/1/log_1_0")[0] == "two"


def test_report_shows_control_characters_as_text(bisector):
    bisector("run", "-n1", "--desc", "\033]0;x\007", *sh(r"printf '\033[2J'"))
    text = bisector("report", "-overbose").stdout
    assert "\033" not in text and r"\x1b[2J" in text and r"\x1b]0;x\x07" in text


def test_export_replaces_only_an_earlier_copy(bisector):
    bisector("run", "-n1", "--report=a.xz", "--", "true")
    bisector("run", "-n1", "--report=b.xz", "--", "false")
    bisector("report", "a.xz", "--export", "b.xz", status=254)
    bisector("report", "b.xz", status=1)
    for _ in range(2):
        bisector("report", "a.xz", "--export", "c.gz", status=0)
    assert subprocess.check_output(["zcat", "c.gz"]).count(b'"type":"iteration"') == 1


def test_export_spares_a_copy_that_was_resumed(bisector):
    bisector("run", "-n1", "--report=a.xz", "--", "true")
    bisector("report", "a.xz", "--export", "b.xz", status=0)
    bisector("run", "--resume", "-n2", "--report=a.xz", status=0)
    bisector("report", "a.xz", "--export", "b.xz", status=0)
    bisector("run", "--resume", "-n3", "--report=a.xz", status=0)
    bisector("run", "--resume", "-n3", "--report=b.xz", "-ocmd=false", status=1)
    assert "--overwrite" in bisector("report", "a.xz", "--export", "b.xz", status=254).stderr
    bisector("report", "b.xz", status=1)


@pytest.mark.slow
def test_the_stores_copy_of_the_output_stays_small(bisector):
    bisector("run", "-q", "-n4", *sh("yes | head -c 6000000"), status=0)
    log, = pathlib.Path(".bisector").glob("*.log")
    assert log.stat().st_size < 17 << 20
    assert len(bisector("report", "--log=1").stdout) == 6000000
