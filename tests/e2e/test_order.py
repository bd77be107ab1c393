"""`order` with --tests, where a shell script stands for the runner."""
import glob
import json
import os
import signal
import subprocess

import pytest
from conftest import (ROOT, Repo, lines, only_the_victim_hung, sh, wait_until, with_enough_time,
                      write)

IDS = [f"t{i}" for i in range(60)]
LIST = ("--tests", "order.txt", "--victim", "victim")


def suite(body, ids=IDS, others=0):
    """`body` decides the victim's result, and `others` that of any other last test.

    `has ID` tells whether that test ran."""
    write("order.txt", "\n".join([*ids, "victim", "later"]) + "\n")
    write("run", f"""\
        #!/bin/sh
        has() {{ grep -qxF -- "$1" "$BISECT_TESTS"; }}
        wc -l <"$BISECT_TESTS" >>sizes.log
        has victim || exit {others}
        {body}
        """)


def order(bisector, *flags, status=0):
    return bisector.json("order", *LIST, *flags, "--", "./run", status=status)


def shell(command):
    return subprocess.run(command, shell=True, env={**os.environ, "TMPDIR": os.getcwd()}).returncode


@pytest.mark.parametrize("culprits", [["t0"], ["t59"], ["t7", "t41"], ["t3", "t4", "t50"]])
def test_finds_tests_that_are_needed_together(bisector, culprits):
    suite("! { " + " && ".join(f"has {test}" for test in culprits) + "; }")
    answer = order(bisector)
    assert (answer["outcome"], answer["victim"]) == ("found", "victim")
    assert (answer["culprits"], answer["mode"], answer["minimal"]) == (culprits, "polluted", True)
    sizes = [int(size) for size in lines("sizes.log")]
    assert (answer["runs"], answer["tests_run"]) == (len(sizes), sum(sizes))
    assert shell(answer["command"]) == 1
    assert lines("sizes.log")[-1] == str(len(culprits) + 1)


def test_inverted(bisector):
    suite("has t12 && has t30")
    answer = order(bisector)
    assert (answer["culprits"], answer["mode"]) == (["t12", "t30"], "inverted")
    assert "It fails alone, and passes after these 2 tests" in bisector("report", status=0).stdout


def test_alternatives_and_a_cleaner(bisector):
    suite("has t50 || { has t5 && ! has t20; } && exit 1; exit 0")
    assert order(bisector)["culprits"] in (["t5"], ["t50"])


def test_victim_that_crashes(bisector):
    suite("! has t9 || kill -SEGV $$")
    answer = order(bisector)
    assert (answer["culprits"], answer["symptom"]) == (["t9"], "crashes")


@pytest.mark.slow
def test_victim_that_hangs(bisector):
    def attempt(seconds):
        suite("! has t1 || { echo >>hung; sleep 600; }", IDS[:2])
        return order(bisector, "--test-timeout", f"{seconds}s", status=None)

    answer = with_enough_time(attempt, only_the_victim_hung)
    assert answer["outcome"] == "found"
    assert (answer["culprits"], answer["symptom"]) == (["t1"], "hangs")


def sometimes(percent):
    """Draws from the number of runs so far, so that the test is repeatable."""
    return f'[ $((0x$(wc -l <sizes.log | md5sum | cut -c1-6) % 100)) -lt {percent} ]'


def test_failure_that_reproduces_half_the_time(bisector):
    suite(f"! {{ has t33 && {sometimes(50)}; }}")
    answer = order(bisector, "--run-cost", 20)
    assert answer["culprits"] == ["t33"]
    assert 0.25 < answer["rate"] < 0.75


def test_flaky_victim_blames_no_test(bisector):
    suite(sometimes(60))
    answer = order(bisector, "--run-cost", 20, status=1)
    assert (answer["outcome"], answer["reason"], answer["culprits"]) == ("independent", "flaky", [])
    assert answer["p"] > 0.05 and answer["command"] is None
    assert "Fisher's test of alone against in order" in bisector("report", status=1).stdout


@pytest.mark.parametrize("body, status, reason", [
    ("exit 1", 1, "always-fails"),
    ("exit 0", 125, "not-reproduced"),
    ("exit 125", 125, "untestable"),
    ("no-such-runner", 125, "untestable"),
])
def test_nothing_to_find(bisector, body, status, reason):
    suite(body)
    answer = order(bisector, status=status)
    assert (answer["reason"], answer["culprits"]) == (reason, [])


@pytest.mark.slow
def test_pollution_that_outlives_a_run_blames_no_innocent_test(bisector):
    suite("has t10 && touch dirty; has t55 && has t10 && rm dirty && exit 1; ! [ -e dirty ]")
    assert order(bisector, "--run-cost", 20, status=None)["culprits"] in ([], ["t10"])


@pytest.mark.parametrize("script, problem", [
    (sometimes(60), "did not open the file"),
    ('cat "$BISECT_TESTS"; exit 1', "failed on every other test"),
    ('! grep -qx t30 "$BISECT_TESTS"', "fails even when the victim is not listed"),
])
def test_a_command_that_does_not_tell_of_the_victim_gives_no_verdict(bisector, script, problem):
    suite("")
    write("run", f"#!/bin/sh\necho >>sizes.log\n{script}\n")
    answer = order(bisector, "--run-cost", 20, status=125)
    assert problem in answer["problem"] and answer["culprits"] == []


def test_a_polluter_may_fail_itself(bisector):
    suite("! has t0", others='"$(tail -n 1 "$BISECT_TESTS" | grep -cx t0)"')
    assert order(bisector)["culprits"] == ["t0"]


LEAVES_A_FILE = "has t10 && mkdir -p state && echo >>state/dirty; ! [ -e state/dirty ]"


def test_in_a_checkout_each_run_starts_without_the_files_of_the_last(bisector):
    Repo(".").commit({"tracked": "text"})
    write("notes", "the user's")
    suite(LEAVES_A_FILE)
    order(bisector, "--max-runs", 4, status=125)
    assert os.path.exists("state/dirty")
    answer = bisector.json("order", "--resume", "--max-runs", 99, status=0)
    assert (answer["culprits"], answer["files_added"]) == (["t10"], ["state"])
    assert lines("notes") == ["the user's"] and os.path.exists("state/dirty")
    assert "Each run started without these" in bisector("report").stdout


def test_a_file_that_cannot_be_set_aside_needs_a_reset(bisector):
    suite(LEAVES_A_FILE)
    for reason in ("lasting", "left-behind"):  # outside a checkout; and there from the start
        answer = order(bisector, status=125)
        assert answer["reason"] == reason and any(path.endswith("state/dirty")
                                                  for path in answer["files_changed"])
    assert order(bisector, "--reset", "rm -rf state")["culprits"] == ["t10"]


def test_a_file_in_tmpdir_is_found_even_if_it_is_there_from_the_start(bisector, monkeypatch):
    write("tmp/dirty", "")
    monkeypatch.setenv("TMPDIR", os.path.abspath("tmp"))
    suite('has t10 && touch "$TMPDIR/dirty"; ! [ -e "$TMPDIR/dirty" ]')
    answer = order(bisector)
    assert (answer["culprits"], answer["isolated"]) == (["t10"], True)
    suite('! [ -e "$TMPDIR/dirty" ]')
    assert order(bisector, "--run-cost", 20, status=125)["reason"] == "earlier-run"
    assert os.listdir("tmp") == ["dirty"]


@pytest.mark.parametrize("path", ["home/.config/shop/dirty", "tree/dirty.log"])
def test_a_file_that_only_other_tests_write_is_named(bisector, monkeypatch, path):
    path = os.path.abspath(path)
    write(path, "")
    write("home/history", "")
    monkeypatch.setenv("HOME", os.path.abspath("home"))
    os.makedirs("tree", exist_ok=True)
    os.chdir("tree")
    suite(f"echo >>~/history; has t10 && echo >>{path}; ! [ -e {path} ]")
    answer = order(bisector, status=125)
    assert answer["reason"] == "left-behind"
    assert list(map(os.path.abspath, answer["files_changed"])) == [path]


@pytest.mark.parametrize("chance", [100, 40])
def test_a_victim_that_never_passes_again_is_not_called_independent(bisector, chance):
    os.mkdir(".cache")  # not watched, and so as good as a database
    suite(f"has t10 && {sometimes(chance)} && mkdir -p .cache/row; ! [ -e .cache/row ]")
    assert order(bisector, status=125)["reason"] == "lasting"
    assert "--reset" in bisector("report", status=125).stdout


def test_a_victim_that_was_never_seen_to_pass_is_told_of_what_no_run_can_see(bisector):
    suite("exit 1")
    for flags in [], ["--reset", "true"]:
        text = bisector("order", *LIST, *flags, "--", "./run", status=1).stdout
        assert ("give --reset" in text) == (not flags)


@pytest.mark.parametrize("flags", [[], ["--reset", "rm -rf state"]])
def test_files_come_back_after_a_kill_and_the_users_new_ones_never_move(bisector, flags):
    Repo(".").commit({"tracked": "text"})
    suite('runs=$(wc -l <sizes.log); [ $runs = 2 ] && echo early >early; '
          '[ $runs = 5 ] && echo late >late; [ $runs = 8 ] && touch held.log && sleep 600; '
          + LEAVES_A_FILE)
    process = bisector.start("order", *LIST, "--", "./run",
                             env={**os.environ, "TMPDIR": os.path.abspath(".git")})
    wait_until(lambda: os.path.exists("held.log"))
    process.kill()
    process.wait()
    assert lines("late") == ["late"] and not os.path.exists("early")
    assert bisector.json("order", "--resume", *flags, status=0)["culprits"] == ["t10"]
    assert lines("early") == ["early"] and lines("late") == ["late"]


def test_pruning_a_killed_search_keeps_the_files_that_it_set_aside(bisector):
    Repo(".").commit({"tracked": "text"})
    suite('runs=$(wc -l <sizes.log); [ $runs = 2 ] && echo mine >early; '
          '[ $runs = 8 ] && touch held.log && sleep 600; ' + LEAVES_A_FILE)
    process = bisector.start("order", *LIST, "--", "./run",
                             env={**os.environ, "TMPDIR": os.path.abspath(".git")})
    wait_until(lambda: os.path.exists("held.log"))
    process.kill()
    process.wait()
    bisector("list", "--older-than", "0.001", "--prune", status=0)
    assert not glob.glob(".git/bisector/*.xz")
    assert [lines(path) for path in glob.glob(".git/bisector/rescued/*/*/early")] == [["mine"]]


def test_what_the_first_run_built_stays(bisector):
    Repo(".").commit({"tracked": "text"})
    suite(f"mkdir build && echo >>builds.log; {LEAVES_A_FILE}")
    assert order(bisector)["culprits"] == ["t10"] and len(lines("builds.log")) == 1


def test_files_with_made_up_names_are_set_aside(bisector):
    Repo(".").commit({"uploads/.keep": ""})
    suite('has t10 && mktemp uploads/XXXXXXXX.png; [ -z "$(ls uploads)" ]')
    assert order(bisector)["culprits"] == ["t10"]


def test_files_of_a_commit_checked_out_meanwhile_never_move(bisector):
    repo = Repo(".")
    repo.commit({"tracked": "text"})
    repo.commit({"tracked": "other", "new": "text"})
    repo.git("checkout", "-q", "HEAD~")
    suite('[ "$(wc -l <sizes.log)" = 1 ] && git checkout -q -; '
          '[ "$(wc -l <sizes.log)" -lt 3 ] || [ -e new ] || touch gone.log; exit 1')
    assert not order(bisector, status=125)["set_aside"] and not os.path.exists("gone.log")


TAP_RUNNER = """\
    #!/bin/sh
    [ $# -gt 0 ] || set -- a broken polluter b victim c
    echo "1..$#"
    for test; do
        n=$((n + 1))
        case $test$dirty in broken*|victim1) printf 'not ' ;; polluter) dirty=1 ;; esac
        echo "ok $n - $test"
    done
    """


@pytest.mark.parametrize("flags, ending", [(["--runner", "results"], ""),
                                           (["--results", "out.tap"], " >out.tap")])
def test_order_and_results_from_tap(bisector, flags, ending):
    write("tap", TAP_RUNNER)
    answer = bisector.json("order", *flags, *sh(f'./tap $(cat "$BISECT_TESTS"){ending}'), status=0)
    assert (answer["victim"], answer["culprits"]) == ("victim", ["polluter"])
    assert answer["failing"] == ["broken"]


@pytest.mark.parametrize("script, problem", [
    ("./tap >out.tap", "ran where"), ('[ -s "$BISECT_TESTS" ] || ./tap >out.tap', "ran no test")])
def test_results_that_ignore_the_list_or_are_stale_give_no_verdict(bisector, script, problem):
    write("tap", TAP_RUNNER)
    answer = bisector.json("order", "--results", "out.tap", *sh(script), status=125)
    assert problem in answer["problem"]


def test_untestable_runs_are_neither_passes_nor_failures(bisector):
    suite(f"{sometimes(25)} && exit 125; ! has t21")
    assert order(bisector, "--run-cost", 20)["culprits"] == ["t21"]


def test_stops_if_only_the_victim_alone_can_be_run(bisector):
    suite('[ "$(wc -l <"$BISECT_TESTS")" = 1 ] && exit 0; [ -e once.log ] && exit 125; '
          'touch once.log; exit 1', IDS[:3])
    assert order(bisector, "--max-runs", 100, status=125)["reason"] == "untestable"


def test_a_file_from_a_test_after_the_victim_is_named(bisector):
    Repo(".").commit({"tracked": "text"})
    write("tap", """\
        #!/bin/sh
        [ $# -gt 0 ] || set -- a victim later
        for test; do
            [ $test = victim ] && [ -e state ] && printf 'not '
            [ $test = later ] && touch state
            echo "ok $((n += 1)) - $test"
        done
        echo "1..$#"
        """)
    answer = bisector.json("order", "--victim", "victim", "--runner", "results",
                           *sh('./tap $(cat "$BISECT_TESTS")'), status=125)
    assert (answer["reason"], answer["files_added"]) == ("earlier-run", ["state"])


def test_resumes_once_the_rig_is_mended(bisector):
    suite('[ "$(wc -l <sizes.log)" -gt 6 ] && ! [ -e mended ] && exit 125; ! has t21')
    assert order(bisector, status=125)["problem"] == "The command exited 125."
    write("mended", "")
    assert bisector.json("order", "--resume", status=0)["culprits"] == ["t21"]


def test_ten_thousand_awkward_ids(bisector):
    ids = [f"suite [{i}] \"says\" it's $(touch hacked) \\n naïve 測試" for i in range(10000)]
    suite("! grep -q '^suite .7321.' \"$BISECT_TESTS\"", ids)
    answer = order(bisector)
    assert answer["culprits"] == [ids[7321]]
    assert shell(answer["command"]) == 1
    assert not os.path.exists("hacked")


def test_list_as_windows_saves_it(bisector):
    suite("! has t0")
    with open("order.txt", "wb") as file:
        file.write(b"\xef\xbb\xbft0 \r\n\r\nt1\r\n  victim")
    assert order(bisector)["culprits"] == ["t0"]


def test_ids_cannot_drive_the_terminal(bisector):
    suite("! grep -q evil \"$BISECT_TESTS\"", ["a", "evil\x1b]0;title\x07"])
    done = bisector("order", *LIST, "--", "./run", status=0)
    assert "evil" in done.stdout and "\x1b" not in done.stdout + done.stderr


def test_shows_each_round_and_report_says_the_same(bisector):
    suite("! has t21")
    done = bisector("order", *LIST, "--report", "r.xz", "--", "./run", status=0)
    assert "reproducing, 61 tests" in done.stderr
    assert done.stderr.count("iteration ") == len(lines("sizes.log"))
    assert bisector("report", "r.xz", status=0).stdout == done.stdout


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGKILL])
def test_interrupt_and_resume(bisector, signal_number):
    suite('[ "$(wc -l <sizes.log)" = 12 ] && [ -e hold ] && touch held && sleep 600; ! has t21')
    whole = order(bisector, "--run-cost", 20)
    os.remove("sizes.log")
    write("hold", "")
    process = bisector.start("order", *LIST, "--run-cost", 20, "--format", "json", "--", "./run",
                             stdout=subprocess.PIPE, env={**os.environ, "TMPDIR": os.getcwd()})
    wait_until(lambda: os.path.exists("held"))
    process.send_signal(signal_number)
    printed = process.communicate()[0]
    assert process.returncode == -signal_number
    if signal_number == signal.SIGINT:
        so_far = json.loads(printed)
        assert (so_far["outcome"], so_far["culprits"]) == ("undecided", [])
        assert "t21" in so_far["smallest"] and len(so_far["smallest"]) < len(IDS)
        assert shell(so_far["command"]) == 1
    os.remove("order.txt")
    resumed = bisector.json("order", "--resume", status=0)
    for key in ("culprits", "runs", "tests_run"):
        assert resumed[key] == whole[key]


def test_max_runs_leaves_a_long_reproduction_in_a_file(bisector):
    suite("! has t21")
    answer = order(bisector, "--max-runs", 5, status=125)
    assert (answer["runs"], answer["smallest"]) == (5, IDS)
    assert "t21" not in answer["command"] and shell(answer["command"]) == 1
    assert bisector.json("order", "--resume", "--max-runs", 99, status=0)["culprits"] == ["t21"]


def test_will_not_resume_another_question(bisector):
    suite("! has t21")
    order(bisector, "--max-runs", 4, "--report", "r.xz", status=125)
    done = bisector("order", "--resume", "--report", "r.xz", "--victim", "t40", status=254)
    assert "another victim" in done.stderr


@pytest.mark.parametrize("args, message", [
    (["--tests", "order.txt", "--", "./run"], "needs --victim"),
    (["--tests", "order.txt", "--victim", "victin", "--", "./run"], "did you mean 'victim'"),
    (["--tests", "absent.txt", "--victim", "victim", "--", "./run"], "absent.txt"),
    (["--tests", "twice.txt", "--victim", "victim", "--", "./run"], "listed 2 times"),
    (["--tests", os.devnull, "--victim", "victim", "--", "./run"], "no test is listed"),
    ([*LIST, "--", "./absent"], "command not found"),
    ([*LIST, "--all", "--", "./run"], "give --victim or --all"),
    ([*LIST, "--reset", "echo no database >&2; false", "--", "./run"], "no database"),
    ([*LIST], "give the command"),
    (["--", "echo", "no runner here"], "for another runner, --results or --tests"),
])
def test_bad_input(bisector, args, message):
    suite("exit 0")
    write("twice.txt", "victim\na\nvictim\n")
    assert message in bisector("order", *args, status=254).stderr
    assert not lines("sizes.log")


@pytest.mark.slow
def test_example():
    done = subprocess.run([ROOT / "examples/order/run.sh"], stdout=subprocess.PIPE, text=True,
                          check=True)
    assert "after this test:\n  test_shop.py::test_tag_in_dollars\n" in done.stdout
