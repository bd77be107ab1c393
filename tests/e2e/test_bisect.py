"""What `bisect` answers."""
import fcntl
import itertools
import json
import os
import pathlib
import pty
import re
import termios

import pytest
from conftest import lines, sh, write
from histories import FIXED_COST, FLAKY, SURE, TEST, line, rate, state_of, steps


def search(bisector, *args, status=0, ends=("old", "new")):
    return bisector.json("bisect", *ends, *SURE, *args, status=status)


def test_names_a_regression_and_shows_why(bisector, repo):
    ids = line(repo, 60, {0: rate(5), 37: rate(60)})
    write("notes", "work in progress")
    before = state_of(repo)
    text = bisector("bisect", "old", "new", *SURE, "--", "./test.sh", status=0).stdout
    assert text.startswith(f"{ids[37]} raised the failure rate (probability 99.9%)\n  change 37\n")
    assert re.search(r"without \w{12} +\d+ +\d+ +[\d.]+% +[\d.]+% to [\d.]+%\nwith \w{12} ", text)
    assert "Fisher" in text and "> oops: deadlock" in text and "changes rate" in text
    assert state_of(repo) == before

    report = next(pathlib.Path(".git/bisector").glob("bisect-*.xz"))
    assert bisector("report", report, env={"PATH": "/nonexistent"}, status=0).stdout == text
    answer = bisector.json("report", status=0)
    assert (answer["outcome"], answer["culprit"], answer["suspects"]) == (
        "culprit", ids[37], [ids[37]])
    assert answer["p"] < answer["p_adjusted"] < 0.001 and answer["probability"] > 0.999
    assert answer["runs"] == sum(row["passed"] + row["failed"] for row in answer["tested"])


def test_names_a_fix(bisector, repo):
    ids = line(repo, 20, {0: rate(70), 6: rate(0)})
    answer = search(bisector, "--", "./test.sh")
    assert (answer["culprit"], answer["direction"]) == (ids[6], "fix")
    assert ids.index(answer["failing_log"]["commit"]) < 6


@pytest.mark.slow
def test_says_what_it_excluded_when_nothing_changed(bisector, repo):
    line(repo, 20, {})
    answer = bisector.json("bisect", "old", "new", *FIXED_COST, "--", "./test.sh", status=1)
    assert (answer["outcome"], answer["culprit"], answer["suspects"]) == ("no-change", None, [])
    assert 0 < answer["excluded_change"] <= 0.02
    assert "differ by less than" in bisector("report", status=1).stdout


def test_out_of_budget_lists_suspects_and_can_go_on(bisector, repo):
    ids = line(repo, 60, {23: rate(50)})
    answer = search(bisector, "--max-runs", 12, "--", "./test.sh", status=125)
    assert (answer["reason"], answer["runs"], answer["culprit"]) == ("max-runs", 12, None)
    assert ids[23] in answer["suspects"] and answer["runs_needed"] > 0
    assert 0.5 < sum(stretch["probability"] for stretch in answer["stretches"]) < 1.001
    assert "--resume --max-runs inf" in bisector("report", status=125).stdout
    assert bisector.json("bisect", "--resume", "--max-runs", "inf", status=0)["culprit"] == ids[23]


def test_stops_when_time_is_out(bisector, repo):
    line(repo, 8, {})
    answer = search(bisector, "--timeout", "0.1", "--", "sleep", "0.1", status=125)
    assert answer["reason"] == "timeout"


def changes(commits):
    return [commit for commit, _ in itertools.groupby(commits)]


def test_builds_once_per_visit_unless_told_otherwise(bisector, repo):
    line(repo, 30, {11: rate(50)})
    log = 'echo $BISECT_COMMIT >>"$BISECT_ORIGINAL_DIR/%s"'
    flags = steps(build=log % "builds", flash=log % "flashes", reboot=log % "boots")
    answer = search(bisector, *flags, "-oflash.once=false")
    boots = lines("boots")
    builds = lines("builds")
    # A block of the confirmation has its own build and flash, even at the same commit.
    assert changes(builds) == changes(boots) and lines("flashes") == boots
    assert len(builds) <= len(changes(boots)) + answer["confirmation"]["blocks"]
    assert (answer["builds"] + answer["returns"], answer["runs"]) == (len(builds), len(boots))


def test_measures_what_a_build_costs(bisector, repo):
    line(repo, 30, {11: rate(50)})
    # The build runs the test many times, so a busy machine slows both alike.
    flags = steps(build="sleep 0.2; for _ in $(seq 100); do ./test.sh; done; true")
    answer = bisector.json("bisect", "old", "new", "--max-runs", 25, *flags)
    assert answer["switch_cost"] > 2 and answer["builds"] < answer["runs"] / 2


@pytest.fixture
def merged(repo):
    """The culprit is on a side branch that forked before `old`."""
    repo.commit({"test.sh": TEST, **rate(0)})
    repo.git("branch", "side")
    repo.git("tag", "old", repo.commit())
    main = [repo.commit({"notes": str(i)}) for i in range(5)]
    repo.git("checkout", "-q", "side")
    side = [repo.commit(rate(80) if i == 2 else {"other": str(i)}) for i in range(5)]
    repo.git("checkout", "-q", "main")
    repo.git("merge", "-q", "-m", "merge", "side")
    merge = repo.git("rev-parse", "HEAD")
    repo.git("tag", "new", repo.commit())
    return main, side, merge


def test_follows_merges(bisector, merged):
    main, side, merge = merged
    assert search(bisector, "--", "./test.sh")["culprit"] == side[2]
    answer = search(bisector, "--first-parent", "--", "./test.sh")
    assert answer["culprit"] == merge
    assert not {row["id"] for row in answer["tested"]} & set(side)


def test_old_need_not_be_an_ancestor_of_new(bisector, merged):
    main, side, _ = merged
    for ends in ((main[-1], "side"), ("side", main[-1]), ("new", "old")):
        answer = search(bisector, "--no-reuse", "--", "./test.sh", ends=ends)
        assert (answer["culprit"], answer["direction"]) == (side[2], "regression")


def test_a_path_filter_and_weights_save_runs(bisector, repo):
    ids = line(repo, 500, {90: {"lib/a": "1"}, 333: {"lib/a": "2", **rate(100)}})
    answers = [search(bisector, "--no-reuse", *flags, "--", "./test.sh") for flags in (
        [], ["--path", "lib"], ["--weight-path", "lib/*=1000"], ["--weight-message", "e 333=1000"])]
    assert [answer["culprit"] for answer in answers] == [ids[333]] * 4
    assert all(answer["builds"] < answers[0]["builds"] for answer in answers[1:])


def test_a_filter_that_leaves_out_the_culprit_blames_no_other(bisector, repo):
    ids = line(repo, 40, {5: {"lib/a": "1"}, 20: rate(100), 35: {"lib/a": "2"}})
    text = bisector("bisect", "old", "new", *FIXED_COST, "--path", "lib", "--", "./test.sh",
                    status=0).stdout
    assert text.startswith(ids[20]) and "none of the paths" in text


def test_gives_up_early_on_a_pipeline_that_never_builds(bisector, repo):
    line(repo, 1000, {})
    answer = search(bisector, *steps(build="cat .config"), status=125)
    assert answer["reason"] == "nothing-testable" and answer["builds"] <= 4
    assert ".config" in answer["obstacle_log"]["text"]


def test_works_around_a_long_stretch_that_does_not_build(bisector, repo):
    ids = line(repo, 200, {0: {"make": "true"}, 20: {"make": "false"}, 170: {"make": "true"},
                           180: rate(70)})
    answer = search(bisector, *steps(build=". ./make"))
    assert answer["culprit"] == ids[180] and answer["builds"] < 40


def test_lists_all_suspects_that_broken_builds_hide(bisector, repo):
    ids = line(repo, 60, {0: {"make": "true"}, 20: {"make": "echo syntax error; false"},
                          30: rate(100), 45: {"make": "true"}})
    answer = search(bisector, *steps(build=". ./make"), status=125)
    assert answer["reason"] == "hidden" and sorted(answer["suspects"]) == sorted(ids[20:46])
    text = bisector("report", status=125).stdout
    assert all(commit[:12] in text for commit in ids[20:46]) and "> syntax error" in text


def test_a_build_that_failed_by_chance_does_not_hide_the_culprit(bisector, repo):
    ids = line(repo, 20, {13: rate(100)})
    flags = steps(build='[ $(cat notes) != 13 ] || ! mkdir "$BISECT_ORIGINAL_DIR/failed"')
    assert search(bisector, *flags)["culprit"] == ids[13] and os.path.isdir("failed")


@pytest.mark.parametrize("build", [
    "[ ! -e product ] && touch product",  # no build can follow another
    '[ ! -e stale ] && { [ $(cat notes) -lt 40 ] || touch stale; }',
    '[ ! -e stale ] && case $(cat notes) in 2?|3?) touch stale; false;; esac'])
def test_products_of_another_commit_do_not_hide_the_culprit(bisector, repo, build):
    ids = line(repo, 60, {43: rate(100)})
    assert search(bisector, *steps(build=f"true; {build}"))["culprit"] == ids[43]


def test_lab_faults_are_kept_out_of_the_counts(bisector, repo):
    ids = line(repo, 20, {13: rate(70)})
    answer = search(bisector, *steps(reboot="[ $((BISECT_ITERATION % 4)) != 0 ]"))
    assert answer["culprit"] == ids[13] and answer["before"]["failed"] == 0
    assert answer["lab_faults"] == (answer["runs"] + answer["lab_faults"]) // 4


def test_a_broken_lab_stops_the_search_until_it_is_mended(bisector, repo):
    ids = line(repo, 20, {13: rate(70)})
    flags = steps(reboot='[ $BISECT_ITERATION -lt 6 ] || cat "$BISECT_ORIGINAL_DIR/power"')
    answer = search(bisector, *flags, status=125)
    assert (answer["reason"], answer["runs"], answer["lab_faults"]) == ("lab-faults", 5, 10)
    assert "power" in answer["obstacle_log"]["text"]
    assert not any(row["untestable"] for row in answer["tested"])
    write("power", "on")
    assert bisector.json("bisect", "--resume", status=0)["culprit"] == ids[13]


def test_commits_that_do_not_boot_are_worked_around(bisector, repo):
    ids = line(repo, 40, {0: {"boot": "true"}, 5: {"boot": "false"}, 30: {"boot": "true"},
                          34: rate(100)})
    answer = search(bisector, *steps(reboot=". ./boot"))
    untestable = {row["id"] for row in answer["tested"] if row["untestable"]}
    assert answer["culprit"] == ids[34] and untestable and untestable <= set(ids[5:30])


def test_a_missing_command_is_an_error(bisector, repo):
    line(repo, 5, {})
    write("local.sh", "#!/bin/sh\n")
    before = state_of(repo)
    for pipeline in (lambda: ("--", "no-such-program"), lambda: ("--", "./absent"),
                     lambda: steps("./local.sh"), lambda: steps(build="no-such-make")):
        done = bisector("bisect", "old", "new", *pipeline(), status=254)
        assert "not found" in done.stderr and not done.stdout
    assert state_of(repo) == before


@pytest.mark.slow
def test_other_signatures_are_set_aside(bisector, repo):
    ids = line(repo, 30, {0: {"noise": "0"}, 8: {"noise": "1"}, 21: rate(60)})
    noisy = ('if [ $(cat noise) = 1 ] && [ $((BISECT_ITERATION % 2)) = 0 ]; '
             'then echo network down; exit 1; fi; ./test.sh')
    answer = search(bisector, *steps(noisy), "--match", "dead(lock)")
    assert answer["culprit"] == ids[21] and answer["set_aside"] > 0
    assert answer["before"]["failed"] == 0
    assert "for another match" in bisector("bisect", "--resume", "--match", "x", status=254).stderr


@pytest.mark.parametrize("culprit", [10, 40])
def test_a_stretch_with_another_signature_is_crossed_quickly(bisector, repo, culprit):
    ids = line(repo, 60, {culprit: rate(100)})
    test = 'n=$(cat notes); [ $n -lt 20 ] || [ $n -gt 50 ] && exec ./test.sh; echo other; false'
    answer = bisector.json("bisect", "old", "new", *steps(test), "--switch-cost", 3,
                           "--match", "deadlock")
    assert set(answer["suspects"]) == ({ids[10]} if culprit == 10 else set(ids[20:52]))
    assert answer["runs"] < 350


def test_follows_one_case(bisector, repo):
    ids = line(repo, 30, {0: {"second": "0\n"}, 8: rate(100), 21: {"second": "80\n"}})
    tap = ('echo 1..2; ./test.sh >/dev/null || printf "not "; echo ok 1 first; '
           './test.sh second >/dev/null || printf "not "; echo ok 2 second')
    flags = steps(tap, extra="  results: tap\n")
    assert search(bisector, *flags, "--case", "sec*")["culprit"] == ids[21]
    assert search(bisector, *flags)["culprit"] == ids[8]
    assert "'third'" in bisector("bisect", "old", "new", *flags, *FIXED_COST, "--case", "third",
                                 status=125).stdout


def test_says_when_one_commit_does_not_explain_the_ends(bisector, repo):
    ids = line(repo, 40, {10: rate(45), 30: rate(100)})
    answer = search(bisector, "--", "./test.sh")
    assert answer["culprit"] in (ids[10], ids[30]) and answer["unexplained"]
    assert "not fully explained" in bisector("report").stdout


@pytest.mark.slow
def test_uses_earlier_runs_of_the_same_pipeline_alone(bisector, repo):
    ids = line(repo, 20, {13: rate(50)})
    script = write("local.sh", "#!/bin/sh\nexec ./test.sh\n")
    os.utime(script, (1, 1))
    bisector("run", "-n", 30, "--", "./local.sh")
    bisector("run", "-n", 7, "--", "true")
    assert bisector("run", "-n", 4, "--sweep", "LOAD=1,2", "--", "./local.sh").returncode in (0, 1)
    write("rate", "0\n")
    bisector("run", "-n", 5, "--", "./local.sh")

    done = bisector("bisect", "old", "new", *SURE, "--format=json", "--", "./local.sh", status=0)
    first = json.loads(done.stdout)
    assert first["culprit"] == ids[13] and list(first["earlier"].values()) == [30]
    assert "using 30 earlier runs" in done.stderr
    assert "30 earlier runs" in bisector("report").stdout
    assert search(bisector, "--", "./local.sh")["runs"] < first["runs"]
    assert search(bisector, "--no-reuse", "--", "./local.sh")["earlier"] == {}
    write("local.sh", "#!/bin/sh\n./test.sh\n")
    assert search(bisector, "--", "./local.sh")["earlier"] == {}


@pytest.mark.slow
def test_earlier_runs_from_a_broken_rig_do_not_decide(bisector, repo):
    ids = line(repo, 20, {13: rate(50)})
    flags = (*steps('[ -z "$UNPLUGGED" ] && ./test.sh'), *FIXED_COST)
    unplugged = {**os.environ, "UNPLUGGED": "yes"}
    done = bisector("bisect", "old", "new", "--smallest-change", 10, *flags, env=unplugged)
    assert done.returncode == 1 and "No run passed" in done.stdout
    answer = bisector.json("bisect", "old", "new", "--smallest-change", 10, "--max-runs", 1, *flags)
    assert answer["outcome"] == "undecided"
    answer = search(bisector, *flags, "--smallest-change", 20, "--confidence", 99)
    assert answer["culprit"] == ids[13] and answer["earlier_distrusted"] and not answer["earlier"]


@pytest.mark.slow
@pytest.mark.parametrize("percent", [100, 35])
@pytest.mark.parametrize("moved_to", [9, 22, 45])
def test_earlier_runs_do_not_pin_a_culprit_that_has_moved(bisector, repo, percent, moved_to):
    ids = line(repo, 60, {0: rate(percent)})
    flags = steps('[ "$(cat notes)" -lt "$FIRST_BAD" ] || ./test.sh')
    for first_bad in (20, moved_to):
        answer = bisector.json("bisect", "old", "new", "--switch-cost", 3, *flags,
                               env={**os.environ, "FIRST_BAD": str(first_bad)})
        assert answer["culprit"] == ids[first_bad]


@pytest.mark.slow
def test_a_bad_day_at_one_end_is_not_a_fix(bisector, repo):
    line(repo, 20, {})
    flags = steps('[ -z "$UNPLUGGED" ]')
    repo.git("checkout", "-q", "old")
    bisector("run", "-n", 30, *flags, env={**os.environ, "UNPLUGGED": "yes"})
    answer = bisector.json("bisect", "old", "new", "--smallest-change", 10, *FIXED_COST, *flags,
                           status=1)
    assert answer["earlier_distrusted"]


def test_boards_work_in_parallel_and_a_dead_one_retires(bisector, repo):
    ids = line(repo, 40, {29: rate(60)})
    flags = steps(f'echo $BISECT_TARGET $PWD >>"$BISECT_ORIGINAL_DIR/seen"; {FLAKY}',
                  reboot="[ $BISECT_TARGET != dead ]",
                  extra="targets: [{name: a}, {name: dead}, {name: b}]\n")
    answer = search(bisector, *flags)
    assert answer["culprit"] == ids[29] and 0 < answer["lab_faults"] <= 10
    places = dict(row.split() for row in lines("seen"))
    assert sorted(places) == ["a", "b"] and places["a"] != places["b"]
    assert search(bisector, "--jobs", 4, *sh(FLAKY))["culprit"] == ids[29]


def test_a_terminal_gets_a_live_line(bisector, repo):
    line(repo, 20, {13: rate(100)})
    reader, terminal = pty.openpty()
    bisector.start("bisect", "old", "new", *steps("sleep 0.1; ./test.sh"), stderr=terminal,
                   env={**os.environ, "TERM": "xterm"}, start_new_session=True,
                   preexec_fn=lambda: fcntl.ioctl(2, termios.TIOCSCTTY, 0))
    os.close(terminal)
    seen = b""
    while not re.search(rb"waiting for a first.*(narrowing down|confirming), about \S+ left: "
                        rb"\[[ .:+#]+\] \w{8} \d+%, fails \d+% -> \d+%", seen, re.S):
        seen += os.read(reader, 4096)
    os.close(reader)
    assert b"iteration 1" not in seen


def test_a_person_can_be_the_rig(bisector, repo):
    ids = line(repo, 12, {})
    answer = bisector.json("bisect", "old", "new", "--manual", status=125)
    asked = answer["next"]["id"]
    assert f"Test next: {asked}" in bisector("bisect", "next", status=125).stdout
    assert f"Test next: {asked}" in bisector("bisect", "--resume", status=125).stdout
    repo.git("checkout", "-q", ids[1] if asked != ids[1] else ids[2])
    assert "not the commit asked for" in bisector("bisect", "record", "fail", status=254).stderr
    repo.git("checkout", "-q", asked)
    assert bisector.json("bisect", "record", "fail", "-n", 3)["runs"] == 3
    answer = bisector.json("bisect", "undo")
    assert (answer["runs"], answer["next"]["id"]) == (0, asked)
    bisector("bisect", "undo", status=254)
    while answer["next"]:
        index = ids.index(answer["next"]["id"])
        result = "skip" if index == 3 else "fail" if index >= 8 else "pass"
        answer = bisector.json("bisect", "record", result, ids[index])
    assert answer["culprit"] == ids[8]


@pytest.mark.parametrize("args, message", [
    ("old nwe -- true", "'nwe' names no commit"),
    ("new HEAD -- true", "same commit"),
    ("-- true", "two revisions"),
    ("old new", "--steps FILE"),
    ("old new --confidence 40 -- true", "above 50%"),
    ("old new --smallest-change 100 -- true", "--smallest-change"),
    ("old new --max-runs 0 -- true", "at least 1"),
    ("old new -n 5 -- true", "--max-runs"),
    ("old new --match ( -- true", "--match"),
    ("old new --path nowhere -- true", "no commit of the range changes nowhere"),
    ("old new --weight-path notes -- true", "PATTERN=FACTOR"),
    ("old new --weight-message change=0 -- true", "no commit to blame"),
    ("old new --in-place --jobs 2 -- true", "--jobs 1"),
    ("old new --inline build b -ocmd=true", "no test step"),
    ("old new --manual -- true", "runs nothing"),
    ("record maybe", "pass"),
    ("next", "--manual"),
    ("--resume", "no report to resume"),
])
def test_bad_input_is_refused_before_anything_runs(bisector, repo, args, message):
    line(repo, 3, {})
    assert message in bisector("bisect", *args.split(), status=254).stderr
    assert not list(pathlib.Path(".git").glob("bisector/*.xz"))


def test_says_early_that_nothing_passes(bisector, repo):
    line(repo, 5, {})
    done = bisector("bisect", "old", "new", "-q", "--max-runs", 25, "--", "false", status=125)
    assert done.stderr.count("20 runs have failed and none has passed") == 1


def test_says_that_a_signature_never_matched(bisector, repo):
    line(repo, 5, {3: rate(50)})
    done = bisector("bisect", "old", "new", "--smallest-change", 20, "--match", "dedlock",
                    *FIXED_COST, "--", "./test.sh", status=1)
    assert "No failure matched --match 'dedlock'" in done.stdout


def test_a_lab_that_never_worked_shows_its_fault_and_no_suspects(bisector, repo):
    line(repo, 30, {})
    text = bisector("bisect", "old", "new", *steps(flash="echo no cable; false"), status=125).stdout
    assert "| no cable" in text and "suspect" not in text and "--resume" in text


def test_a_command_without_its_dashes(bisector, repo):
    line(repo, 2, {})
    assert "goes after --" in bisector("bisect", "old", "new", "./test.sh", status=254).stderr
