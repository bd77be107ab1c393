"""What an answer gives a reader who did not run it. Its commands are pasted into a shell."""
import fcntl
import html
import os
import pathlib
import pty
import re
import subprocess
import termios

import pytest
from conftest import PROGRAM, sh, write

# 300 cases. One of them, far from the end, fails where the file `broken` says so.
SUITE = """\
    #!/bin/sh
    echo 1..300
    seq 300 | sed 's/.*/ok & io[&]/' | if grep -q yes broken
        then sed 's/^ok 57 .*/not &\\n# deadlock in submit/'; else cat; fi
    """
STEPS = "steps: [{class: test, name: suite, cmd: ./suite.sh, results: tap}]\n"
SUBJECT = 'io: drop the "lock"'


@pytest.fixture
def ids(repo):
    """Seven commits, of which the fifth breaks case 57."""
    write("my steps.yml", STEPS)
    found = [repo.commit({"suite.sh": SUITE, "broken": "no", "size": "100"})]
    found += [repo.commit({"broken": "yes", "size": "120"}, SUBJECT) if n == 4 else repo.commit()
              for n in range(1, 7)]
    repo.git("tag", "old", found[0])
    repo.git("tag", "new")
    return found


def paste(command, status):
    path = f"{pathlib.Path(PROGRAM).parent}:{os.environ['PATH']}"
    done = subprocess.run(["sh", "-c", command], env={**os.environ, "PATH": path}, text=True,
                          stdin=subprocess.DEVNULL, capture_output=True)
    assert done.returncode == status, (command, done.stdout, done.stderr)
    return done.stdout


def offered(text, lead):
    """The command after those words, on their line or the next."""
    return re.search(rf"{lead}[^:]*:\s+(bisector .*)", text)[1]


def test_a_culprit_says_what_was_tested_and_how_to_reproduce_it(bisector, ids):
    text = bisector("bisect", "old", "new", "--case", "io?57?", "--steps", "my steps.yml",
                    status=0).stdout
    fixes = f'Fixes: {ids[4][:12]} ("{SUBJECT}")'
    assert f"\n{fixes}\n" in text and "  | ok 56 io[56]\n  > not ok 57 io[57]\n" in text
    assert text.endswith(f"""
What was tested:
  Range:   old ({ids[0][:12]}) to new ({ids[6][:12]})
  Steps:   my steps.yml
           suite: ./suite.sh
  Flags:   --case 'io?57?'
""")
    answer = bisector.json("report")
    assert (answer["fixes"], answer["reproduce"]) == (fixes, offered(text, "To reproduce"))
    assert answer["question"]["flags"] == ["--case 'io?57?'"]
    assert answer["question"]["steps"] == [{"name": "suite", "command": "./suite.sh"}]
    assert answer["failing_log"]["marked_line"] == 58
    markdown = bisector("report", "--format", "markdown").stdout
    assert f"```\n{answer['reproduce']}\n```" in markdown and "\n> not ok 57 io[57]\n" in markdown
    page = bisector("report", "--format", "html").stdout
    assert "<mark>not ok 57 io[57]</mark>" in page and "<h2>What was tested</h2>" in page

    assert paste(answer["reproduce"], 0).startswith(ids[4])


def test_a_culprit_is_reproduced_by_a_comparison(bisector, ids):
    answer = bisector.json("bisect", "old", "new", "--steps", "my steps.yml", status=0)
    compared = paste(answer["reproduce"], 1)
    assert f"Old: {ids[3][:12]}" in compared and "  > not ok 57 io[57]\n" in compared
    assert paste(offered(compared, "To find the commit"), 0).startswith(ids[4])


def test_a_search_that_followed_a_step_is_reproduced(bisector, ids):
    answer = bisector.json("bisect", "old", "new", "--case", "suite", "--steps", "my steps.yml")
    assert paste(answer["reproduce"], 0).startswith(ids[4])


@pytest.mark.parametrize("failing, followed", [
    ("${BISECT_ITERATION}", None), ("$((BISECT_ITERATION > 1 ? 9 : 1))", "c9")])
def test_the_offered_search_follows_the_worst_case_unless_failures_wander(bisector, ids, failing,
                                                                          followed):
    suite = f'echo 1..9; seq 9 | sed "s/.*/ok & c&/; {failing}s/^/not /"'
    answer = bisector.json("run", "-n", 8, "-oresults=tap", *sh(suite), status=1)
    assert re.search(r"--case (\S+)|$", answer["bisect_command"])[1] == followed


def test_an_offered_command_names_its_folder(bisector, ids, repo, monkeypatch):
    repo.commit({"my tests/check": "true"})
    repo.commit({"my tests/check": "false"})
    monkeypatch.chdir("my tests")
    for command in (["run", "-n", 1], ["bisect", "HEAD~1", "HEAD"]):
        text = bisector(*command, "--", "sh", "./check").stdout
        assert ", in the folder my tests:\n  bisector " in text


def test_an_offered_command_leaves_out_only_what_may_be_secret(bisector, ids):
    flags = ["-n", 1, "-oenv=API_TOKEN=Zq8vR2xLm4Tk9wYb", "-otimeout=5m", "-orecover=echo again"]
    text = bisector("run", *flags, "--", "false", status=1).stdout
    assert ("--option env=... --option timeout=5m --option 'recover=echo again' -- false\n"
            "  Fill in each ..., which") in text
    text = bisector("run", *flags, "--", "false", "Zq8vR2xLm4Tk9wYb", status=1).stdout
    assert " -- COMMAND\n  Fill in COMMAND" in text and "Zq8v" not in text


def test_a_secret_in_a_filter_of_stored_results_is_not_repeated(bisector, ids, monkeypatch):
    monkeypatch.setenv("API_TOKEN", "Zq8vR2xLm4Tk9wYb")
    for name in ("a.xz", "b.xz"):
        bisector("run", "-n", 2, "--report", name, "-oresults=tap",
                 *sh('echo 1..1; echo ok 1 login-$API_TOKEN'), status=0)
    for command in ("compare", "history"):
        for format in ("text", "json", "html"):
            text = bisector(command, "a.xz", "b.xz", "--case", "login-Zq8vR2xLm4Tk9wYb",
                            "--format", format).stdout
            assert "login-****" in text and "Zq8v" not in text


def test_a_manual_search_is_recorded_in_its_own_report(bisector, ids):
    text = bisector("bisect", "old", "new", "--manual", "--report", "by hand.xz", status=125).stdout
    bisector("bisect", "old", "new", "--manual", status=125)
    paste(offered(text, "Then").replace("pass|fail|skip", "fail"), 125)
    assert bisector.json("report", "by hand.xz")["runs"] == 1


def test_runs_to_rule_out_a_change_are_not_taken_for_those_to_find_it(bisector, ids):
    text = bisector("bisect", "old", "new", "--max-runs", 2, "--", "true", status=125).stdout
    assert "That many runs would rule a change out." in text


def test_a_signature_is_marked_and_reproduced(bisector, ids):
    text = bisector("bisect", "old", "new", "--match", "dead\\w+ in", "--steps", "my steps.yml",
                    status=0).stdout
    assert "  > # deadlock in submit\n" in text
    again = paste(offered(text, "To reproduce"), 0)
    assert again.startswith(ids[4]) and "--match 'dead\\w+ in'" in again


def test_a_fix_has_no_fixes_line(bisector, ids):
    answer = bisector.json("bisect", "old", "new", *sh("grep -q yes broken"), status=0)
    assert answer["fixes"] is None and "Improvement" in paste(answer["reproduce"], 0)


def test_a_number_is_reproduced_with_its_patches(bisector, ids):
    write("new file.patch", "--- /dev/null\n+++ b/unit\n@@ -0,0 +1 @@\n+size\n")
    answer = bisector.json("bisect", "old", "new", "--apply", "new file.patch", "--metric", "size",
                           "--measure", r"size=size (\d+)", *sh("echo $(cat unit size)"), status=0)
    assert answer["question"]["flags"] == [
        "--metric size", r"--measure 'size=size (\d+)'", "--apply 'new file.patch'"]
    assert answer["fixes"].startswith(f"Fixes: {ids[4][:12]} (")
    assert "120" in paste(answer["reproduce"], 1)


@pytest.mark.parametrize("question", [
    sh("grep -q no broken"), ["--metric", "size", "--measure", r"size=(\d+)", "--", "cat", "size"]])
def test_an_undecided_answer_leads_with_the_way_on(bisector, ids, question):
    text = bisector("bisect", "old", "new", "--max-runs", 8, "--report", "it's.xz", *question,
                    status=125).stdout
    assert re.match(r"Undecided.*\nThe likeliest .*%\)\.\nAbout \d+ more runs? needed.*\nTo go on",
                    text)
    answer = bisector.json("report", "it's.xz")
    likely = answer["likeliest_range"]
    assert ids.index(likely["first"]["id"]) <= 4 <= ids.index(likely["last"]["id"])
    assert answer["resume"] == offered(text, "To go on")
    assert paste(answer["resume"], 0).startswith(ids[4])


def test_a_run_shows_its_failure_and_the_search_for_it(bisector, ids):
    text = bisector("run", "-n", 2, "--steps", "my steps.yml", status=1).stdout
    assert "  > not ok 57 io[57]\n  | # deadlock in submit\n" in text
    assert len(paste(offered(text, "For all of it"), 0).splitlines()) == 302
    assert "<mark>not ok 57 io[57]</mark>" in bisector("report", "--format", "html").stdout
    assert paste(offered(text, "To find the commit"), 0).startswith(ids[4])


@pytest.mark.parametrize("command", [
    ["run", "-n", 1], ["compare", "old", "new", "-n", 2], ["transitions", "old", "new"],
    ["bisect", "old", "new", "--max-runs", 2], ["reduce", "--hunks", "new~2", "--max-runs", 2],
    ["provoke", "--max-runs", 2]])
def test_each_answer_names_its_command_but_no_secret(bisector, ids, command):
    secret = "Zq8vR2xLm4Tk9wYb"
    live = bisector(*command, "--report", "r.xz", *sh(f"API_TOKEN={secret} grep -q no broken"))
    shown = [bisector("report", "r.xz", "--format", format).stdout
             for format in ("text", "markdown", "html", "json")]
    assert shown[0] == live.stdout
    assert all("grep -q no broken" in text and secret not in text for text in shown)


@pytest.mark.parametrize("failure, routine", [
    ("t.c:30:test_a:FAIL: Expected 1 Was 2", "t.c:50:test_should_assert_on_error:PASS"),
    ("3/9 Test #3: parse ....***Failed 0.0 sec", "9/9 Test #9: exceptions ....  Passed 0.0 sec"),
    ("test_a ... FAIL", "test_exception_path ... ok"),
    ("x.cc:3: Failure", "[       OK ] Parser.ThrowsException (0 ms)"),
    ("AssertionError: 'PASS' != 'ok'", "FAIL_FAST=0"),
    ("the reply timed out", "built with 0 errors")])
def test_a_line_on_a_passing_test_is_not_taken_for_the_failure(bisector, repo, failure, routine):
    write("log", f"{failure}\n{routine}\ndone\n")
    text = bisector("run", "-n", 1, *sh("cat log; exit 1"), status=1).stdout
    assert f"  > {failure}\n" in text and f" 1 x {failure[:1].replace('3', 'N')}" in text


def test_signals_have_names(bisector, repo):
    assert "#1 : was killed by SIGABRT" in bisector("run", "-n", 1, *sh("kill -ABRT $$")).stdout
    assert "returned 139 = 128 + SIGSEGV" in bisector("run", "-n", 1, *sh("exit 139")).stdout


@pytest.mark.parametrize("signature", ["was killed by SIGTERM", "returned -15"])
def test_a_signal_matches_by_name_or_number(bisector, ids, signature):
    answer = bisector.json("bisect", "old", "new", "--match", signature,
                           *sh("grep -q no broken || kill $$"), status=0)
    assert answer["culprit"] == ids[4]


def test_only_a_private_worktree_is_said_to_lack_files(bisector, ids):
    for flags in [], ["--in-place"]:
        text = bisector("bisect", "old", "new", *flags, *sh("exit 125"), status=125).stdout
        assert ("private worktree lacks" in text) == (not flags)


def test_no_change_offers_a_closer_look(bisector, ids):
    text = bisector("bisect", "old", "new", "--smallest-change", 40, "--", "true", status=1).stdout
    assert "--smallest-change 20%" in paste(offered(text, "To look for a smaller"), 1)


def test_an_option_given_on_resume_is_reproduced(bisector, ids):
    bisector("bisect", "old", "new", "--max-runs", 1, "-otimeout=50", *sh("grep -q no broken"))
    answer = bisector.json("bisect", "--resume", "--max-runs", "inf", "-otimeout=99", status=0)
    assert "--option timeout=50 --option timeout=99 -- sh" in answer["reproduce"]
    assert "--option timeout=99" in answer["question"]["flags"]


SIZE = ["--metric", "size", "--measure", r"size=(\d+)", "--", "cat", "size"]
RATES = ["--rates", "--sample", 1, "--smallest-change", 50, *sh("grep -q no broken")]


@pytest.mark.parametrize("question", [RATES, SIZE])
def test_each_named_change_can_be_reproduced(bisector, repo, ids, question):
    mended = repo.commit({"broken": "no", "size": "110"})
    answer = bisector.json("transitions", ids[2], "HEAD", *question, status=0)
    worse, better = answer["transitions"]
    assert (worse["fixes"], better["fixes"]) == (f'Fixes: {ids[4][:12]} ("{SUBJECT}")', None)
    for format in "text", "markdown", "html":
        shown = html.unescape(bisector("report", "--format", format).stdout)
        assert all(text in shown for text in (worse["fixes"], worse["reproduce"],
                                              better["reproduce"]))
    assert f"New: {ids[4][:12]}" in paste(worse["reproduce"], 1)
    assert f"New: {mended[:12]}" in paste(better["reproduce"], 0)


@pytest.mark.parametrize("question, runs", [(RATES, 26), (SIZE, 6)])
def test_unfinished_transitions_lead_with_the_way_on(bisector, ids, question, runs):
    text = bisector("transitions", "old", "new", "--max-runs", runs, *question, status=125).stdout
    assert re.match(r".*\n.*(likel|narrowest).*\n(About .*\n)?.*To go on", text)
    answer = bisector.json("report")
    assert answer["resume"] == offered(text, "To go on")
    assert (f"About {answer['runs_needed']} more" in text) == (question == RATES)
    assert ids[4][:12] in paste(answer["resume"], 0)
    done = bisector.json("report")
    assert (done["resume"], done["runs_needed"]) == (None, None)


def test_an_unfinished_reduction_tells_the_runs_left(bisector):
    write("items", "".join(f"i{n}\n" for n in range(200)))
    answer = bisector.json("reduce", "--items", "items", "--max-runs", 10,
                           *sh('! grep -qx i77 "$BISECT_ITEMS"'), status=125)
    assert f"About {answer['runs_needed']} more runs" in bisector("report").stdout
    assert "i77" in paste(answer["resume"], 0)
    assert 1 / 3 < answer["runs_needed"] / (bisector.json("report")["runs"] - answer["runs"]) < 3


def test_order_marks_the_failure_of_its_victim(bisector):
    write("order.txt", "a\nb\nvictim\n")
    test = sh('grep -qx victim "$BISECT_TESTS" && grep -qx a "$BISECT_TESTS" || exit 0; '
              'echo "not ok 1 other"; seq 50; echo "FAIL victim"; seq 50; exit 1')
    text = bisector("order", "--tests", "order.txt", "--victim", "victim", *test, status=0).stdout
    assert "  | 50\n  > FAIL victim\n  | 1\n" in text
    assert bisector.json("report")["failing_log"]["marked_line"] == 52


def test_provoke_shows_the_failure_that_counts(bisector):
    test = sh('case "$HEAT" in wild) echo melted;; high) seq 40; echo race; seq 40;; *) exit;; '
              'esac; exit 1')
    text = bisector("provoke", "--try", "none", "--sweep", "HEAT=wild,high", "--match", "race",
                    *test, status=0).stdout
    assert "A failure under HEAT=high" in text and "  | 40\n  > race\n" in text
    assert bisector.json("report")["failing_log"]["marked_line"] == 41


def test_a_run_says_what_was_tested_before_its_verdict(bisector, ids):
    text = bisector("run", "-n", 1, "--steps", "my steps.yml", "-otimeout=50", status=1).stdout
    assert text.endswith("""
What was tested:
  Steps:   my steps.yml
           suite: ./suite.sh
  Flags:   --option timeout=50

Overall bisect result: bad commit
""")
    assert "What was tested" in bisector("report", "--format", "markdown").stdout


def test_result_files_point_to_history(bisector):
    for night, result in enumerate(["ok", "ok", "not ok"]):
        write(f"my runs/{night}/out.tap", f"1..1\n{result} 1 io\n")
    text = bisector("report", "my runs").stdout
    assert "  Inputs:  my runs\n" in text
    assert offered(text, "If they are of several") == "bisector history 'my runs'"


def test_a_fix_is_not_set_beside_a_bare_p_of_one(bisector):
    bisector("run", "-n", 12, "--report", "bug.xz", "--", "false", status=1)
    text = bisector("run", "--baseline", "bug.xz", "--expect-fix", "--", "true", status=0).stdout
    assert "p of a rise" in text and "pvalue" not in text


@pytest.mark.parametrize("command", [["bisect"], ["transitions", *RATES[:5]]])
def test_a_fixes_line_has_the_whole_subject(bisector, repo, command):
    subject = "é" * 250 + " end"
    old, new = repo.commit({"broken": "no"}), repo.commit({"broken": "yes"}, subject)
    text = bisector(*command, old, new, *sh("grep -q no broken"), status=0).stdout
    assert f'Fixes: {new[:12]} ("{subject}")\n' in text and text.count(" end") == 1


@pytest.mark.parametrize("outputs", ["", ", outputs: [image]"])
def test_the_live_line_names_the_build_that_it_waits_for(bisector, ids, outputs):
    write("steps.yml", f"steps: [{{class: build, cmd: sleep 600{outputs}}}, "
                       "{class: test, cmd: 'true'}]\n")
    reader, terminal = pty.openpty()
    search = bisector.start("bisect", "old", "new", "--steps", "steps.yml", stderr=terminal,
                            env={**os.environ, "TERM": "xterm"}, start_new_session=True,
                            preexec_fn=lambda: fcntl.ioctl(2, termios.TIOCSCTTY, 0))
    os.close(terminal)
    seen = b""
    while not (found := re.search(rb"waiting for the build of (\w{12}); ", seen)):
        seen += os.read(reader, 4096)
    search.terminate()
    search.wait()
    os.close(reader)
    assert found[1].decode() in [id[:12] for id in ids]


def test_an_edited_option_is_in_the_commands_of_answers(bisector, ids):
    bisector("run", "-n", 8, "--report", "old.xz", "--", "true", status=0)
    bisector("run", "-n", 1, "--report", "r.xz", "--", "false", status=1)
    bisector("edit", "r.xz", "-otimeout=3m", status=0)
    answer = bisector.json("run", "--resume", "-n", 8, "--report", "r.xz", status=1)
    assert answer["bisect_command"].endswith(" --option timeout=3m -- false")
    bisector("edit", "r.xz", "-oenv=API_TOKEN=Zq8vR2xLm4Tk9wYb", status=0)
    flags = bisector.json("compare", "old.xz", "r.xz")["question"]["flags"]
    assert flags == ["--option timeout=3m", "--option env=..."]
