"""`provoke`, --provoke, --condition and background steps."""
import os
import shlex
import signal
import socket
import subprocess
import sys

import pytest
from conftest import ROOT, is_running, lines, sh, wait_until, write
from histories import FIXED_COST, FLAKY, line, rate

OWN = ("--try", "none", "--sweep", "HEAT=low,high,wild")
HOT = 'if [ "$HEAT" = high ]; then echo "error: race $$"; exit 1; fi'
LOAD = """\
steps:
- {class: shell, name: load, background: true, cmd: 'sleep 600 & echo $! >>pids; echo up; wait'}
- {class: test, cmd: '%s'}
"""


def kinds(answer):
    return {group["message"]: group["kind"] for group in answer["failures"]}


def test_it_finds_a_value_and_prints_a_command_that_reproduces_it(bisector):
    answer = bisector.json("provoke", *OWN, "--match", "race", "--report", "r", *sh(HOT), status=0)
    assert answer["best"]["conditions"] == ["HEAT=high"]
    assert (answer["best"]["rate"], answer["plain"]["rate"]) == (1, 0)
    assert bisector.json("report", "r", status=0)["command"] == answer["command"]
    assert "HEAT=high" in bisector("report", "r", "--format", "html", status=0).stdout
    again = bisector(*shlex.split(answer["command"])[1:], status=1)
    assert "under --condition HEAT=high" in again.stdout


def test_it_resumes_after_never_failing(bisector):
    flags = ("--match", "race", "--max-runs", 2)
    assert bisector.json("provoke", *OWN, *flags, *sh(HOT), status=125)["best"] is None
    bisector("provoke", "--resume", "--max-runs", "inf", status=0)


def test_a_failure_that_no_plain_run_shows_is_not_recommended(bisector):
    answer = bisector.json("provoke", *OWN, "--report", "r", *sh(HOT), status=125)
    assert (answer["outcome"], answer["best"], answer["command"]) == ("unconfirmed", None, None)
    assert answer["candidate"]["conditions"] == ["HEAT=high"]
    assert "--match" in bisector("report", "r", status=125).stdout


def test_it_keeps_to_the_failure_of_plain_runs_or_of_match(bisector):
    test = sh('[ "$HEAT" = wild ] && echo "error: melted" && exit 1; [ -n "$HEAT" ] && exit; '
              'echo >>plain; [ $(($(wc -l <plain) % 2)) = 1 ] || { echo "error: race"; exit 1; }')
    answer = bisector.json("provoke", *OWN, *test, status=1)
    assert kinds(answer) == {"error: race": "wanted", "error: melted": "other"}
    answer = bisector.json("provoke", *OWN, "--match", "melted", *test, status=0)
    assert answer["best"]["conditions"] == ["HEAT=wild"]


@pytest.mark.parametrize("start, vouch", [("", "returned 1"), ("echo starting $$; ", "starting")])
def test_a_silent_failure_is_not_taken_for_the_plain_one(bisector, start, vouch):
    test = sh(start + '[ "$HEAT" = wild ] && exit 1; [ -n "$HEAT" ] && { echo done; exit; }; '
              'echo >>plain; [ $(wc -l <plain) != 2 ] && echo done')
    answer = bisector.json("provoke", *OWN, "--max-runs", 120, *test, status=125)
    assert (answer["outcome"], answer["doubt"], answer["best"]) == ("unconfirmed", "silent", None)
    assert answer["plain"]["failed"] == 1
    assert ("--match 'returned 1'" in bisector("report", status=125).stdout) == (not start)
    bisector("provoke", *OWN, "--max-runs", 120, "--match", vouch, *test, status=0)


@pytest.mark.slow
@pytest.mark.parametrize("failure, success, doubt", [
    ("echo race; exit 1", "sleep .05", None),
    ("sleep .2; echo late; exit 1", ":", "cause"),
    ("echo race $((n % 2)) | tr 01 ab; exit 1", "sleep .05", "several")])
def test_delays_vouch_for_one_failure_that_is_no_time_limit(bisector, failure, success, doubt):
    test = sh('[ "$BISECT_NAPS" = 100 ] || exec sleep .05; echo >>runs; n=$(wc -l <runs); '
              f'if [ $n -gt 4 -o $n = 1 ]; then {failure}; fi; {success}')
    answer = bisector.json("provoke", "--try", "naps", "--max-runs", 80, *test,
                           status=125 if doubt else 0)
    assert answer.get("doubt") == doubt


def test_copies_that_collide_are_never_recommended(bisector):
    test = 'mkdir lock-$BISECT_ITERATION 2>/dev/null || { echo "error: taken"; exit 1; }'
    answer = bisector.json("provoke", "--try", "copies", "--max-runs", 30, *sh(test), status=125)
    assert answer["best"] is None and kinds(answer) == {"error: taken": "collision"}


def test_timeouts_of_a_slowdown_are_never_recommended(bisector):
    test = '[ "$HEAT" != high ] || { echo "error: timed out"; exit 1; }'
    answer = bisector.json("provoke", *OWN, "--max-runs", 60, *sh(test), status=125)
    assert kinds(answer) == {"error: timed out": "slowdown"}


@pytest.mark.slow
def test_naps_bring_out_a_race_and_cannot_reach_a_static_program(bisector):
    source = ROOT / "tests/data/races/pipe.c"
    for name, flags in {"bug": [], "fixed": ["-DFIXED"], "static": ["-static"]}.items():
        subprocess.run(["cc", "-pthread", *flags, source, "-o", name], check=True)
    bisector("run", "-q", "-n", 150, "--condition", "naps=5000", "--", "./bug", status=1)
    bisector("run", "-q", "-n", 50, "--condition", "naps=5000,pauses=500", "--", "./fixed",
             status=0)
    for test in ("--", "./static"), sh("exec ./static"):
        done = bisector("provoke", "--try", "naps", "--max-runs", 20, *test)
        assert "naps cannot reach a static program" in done.stdout


@pytest.mark.slow
def test_a_pass_that_naps_did_not_reach_is_no_evidence(bisector):
    write("main.c", "int main(int count, char **words) { return count > 1; }")
    subprocess.run(["cc", "-static", "main.c", "-o", "static"], check=True)
    spawn = "import subprocess; subprocess.run('./static')"
    for test, status in [(("--", "./static"), 125), (sh("true; ./static; true"), 125),
                         (sh("PATH=.:$PATH env static"), 125), (sh("env -i /bin/true"), 125),
                         (("--", sys.executable, "-c", spawn), 125),
                         (sh("./static fails"), 1), (sh("env true; /bin/true"), 0)]:
        done = bisector("run", "-n", 1, "--condition", "naps=1", *test, status=status)
        assert ("naps cannot reach" in done.stdout) == (status != 0)


def under_naps(bisector, *command, status, extra=""):
    return bisector("run", "-n", 1, "--condition", "naps=1" + extra, "--", *command,
                    status=status).stdout


def python(code):
    return sys.executable, "-SIc", "import ctypes, os, socket; " + code


@pytest.mark.slow
@pytest.mark.parametrize("code, status", [
    ("ctypes.CDLL(None).execl(b'./static', b'static', None)", 125),
    ("ctypes.CDLL(None).execlp(b'test', b'test', b'a', b'=', b'a', None)", 0),
    ("ctypes.CDLL(None).execle(b'/bin/true', b'true', None, None)", 125),
    ("os.waitpid(os.posix_spawn('./static', ['static'], os.environ), 0)", 125),
    ("os.waitpid(os.posix_spawnp('true', ['true'], os.environ), 0)", 0),
    ("os.system('./static')", 125), ("os.environ.clear(); os.system(':')", 125),
    ("os.environ['LD_PRELOAD'] = '/gone'; os.execv('/bin/true', ['true'])", 125),
    ("os.open(os.ttyname(os.openpty()[1]), os.O_RDWR | os.O_NOCTTY)", 125)])
def test_every_way_to_leave_the_naps_behind_is_noticed(bisector, code, status):
    write("main.c", "int main(void) { return 0; }")
    subprocess.run(["cc", "-static", "main.c", "-o", "static"], check=True)
    under_naps(bisector, *python(code), status=status)


@pytest.mark.slow
def test_a_go_program_gets_no_naps_even_if_it_loads_the_library(bisector):
    write("main.go", 'package main\nimport "C"\nfunc main() {}\n')
    subprocess.run(["go", "build", "-o", "racer", "main.go"], check=True)
    assert "unreached=racer" in under_naps(bisector, "sh", "-c", "./racer; true", status=125)
    under_naps(bisector, "sh", "-c", "./racer; true", extra=",unreached=racer", status=0)


@pytest.mark.parametrize("family, address", [
    (socket.AF_INET, ("127.0.0.1", 0)), (socket.AF_UNIX, "daemon")])
def test_work_that_is_handed_to_a_server_gets_no_naps(bisector, family, address):
    """As ssh and a container's client do. The test's own server does nap."""
    connect = f"socket.socket({int(family)}).connect(%s)"
    with socket.socket(family) as server:
        server.bind(address)
        server.listen()
        under_naps(bisector, *python(connect % repr(server.getsockname())), status=125)
    if family == socket.AF_UNIX:
        os.unlink(address)
    own = f"s = socket.socket({int(family)}); s.bind({address!r}); s.listen(); "
    under_naps(bisector, *python(own + connect % "s.getsockname()"), status=0)


def test_naps_that_bring_the_failure_need_not_reach_everything(bisector):
    test = sh('env -i /bin/true; [ -z "$BISECT_NAPS" -o -e fixed ] || { echo race; exit 1; }')
    answer = bisector.json("provoke", "--try", "naps", "--match", "race", "--max-runs", 100, *test,
                           status=0)
    assert "unreached=true" in answer["best"]["conditions"]
    write("fixed", "")
    bisector(*shlex.split(answer["command"])[1:], status=0)


def test_a_condition_acts_on_tests_and_not_on_builds(bisector):
    write("steps.yml", """\
        steps:
        - {class: build, cmd: 'echo $(nice) $A$BISECT_NAPS >build'}
        - {class: test, cmd: 'echo $BISECT_COPY $(nice) $(nproc) $A >>test; [ $BISECT_COPY != 2 ]'}
        """)
    bisector("run", "-n", 1, "--steps", "steps.yml", "--condition",
             "copies=3,cores=1,nice=19,A=b,cpu=1,memory=1,disk=1,naps=1", status=1)
    assert lines("build") == [str(os.nice(0))]
    assert sorted(lines("test")) == [f"{copy} 19 1 b" for copy in (1, 2, 3)]


@pytest.mark.parametrize("condition, is_local", [
    ("pauses=9", True), ("cpu=1", True), ("A=b", False)])
def test_the_answer_says_how_far_load_reaches(bisector, condition, is_local):
    done = bisector("run", "-n", 1, "--condition", condition, "--", "true", status=0)
    assert ("only where the test step starts" in done.stdout) == is_local


@pytest.mark.parametrize("args, words", [
    (("run", "--condition", "nap=5"), "did you mean 'naps'"),
    (("run", "--condition", "nice=20"), "from 1 to 19"),
    (("run", "--condition", "without=x"), "no background step 'x'"),
    (("provoke", "--try", "none"), "no condition to try"),
    (("provoke", "--in-place"), "needs two revisions")])
def test_bad_input(bisector, args, words):
    assert words in bisector(*args, "--", "true", status=254).stderr


def test_a_background_step_ends_with_its_iteration(bisector):
    write("steps.yml", LOAD % "until [ -s pids ]; do sleep .01; done; kill -0 $(cat pids)")
    bisector("run", "-n", 1, "--steps", "steps.yml", status=0)
    assert not any(map(is_running, lines("pids")))
    done = bisector("run", "--steps", "steps.yml", "-o", "load.trials=2", status=254)
    assert "takes no 'trials'" in done.stderr


DEAD = "until [ -s pid ] && grep -q zombie /proc/$(cat pid)/status; do sleep .01; done; sleep .3"


@pytest.mark.parametrize("load, test, teardown, status", [
    ("exit 3", DEAD, "true", 125),
    ("exit 3", DEAD + "; false", "true", 1),
    ("exit 0", DEAD, "true", 0),
    ("exec sleep 600", "until [ -s pid ]; do sleep .01; done", "kill $(cat pid); " + DEAD, 0)])
def test_a_pass_counts_only_if_the_background_lasted(bisector, load, test, teardown, status):
    write("steps.yml", f"""\
        steps:
        - {{class: shell, name: load, background: true, cmd: 'echo $$ >pid; {load}'}}
        - {{class: test, cmd: '{test}'}}
        - {{class: shell, always: true, cmd: '{teardown}'}}
        """)
    done = bisector("run", "-n", 1, "--steps", "steps.yml", status=status)
    assert ("background step 'load' failed" in done.stdout) == (status == 125)


def with_load(load, test):
    """The load runs `load` once the test has begun, and the test waits until it has had its say."""
    write("steps.yml", f"""\
        steps:
        - {{class: shell, cmd: 'rm -f begun up pid; mkfifo begun'}}
        - {{class: shell, name: load, background: true,
           cmd: 'echo $$ >pid; read <begun; {load}; : >up; exec sleep 600'}}
        - class: test
          cmd: |
            echo >begun
            until [ -e up ] || ! grep -q 'State:.[^Z]' /proc/$(cat pid)/status; do sleep .01; done
            [ -e up ] || sleep .2
            {test}
        """)
    return "--steps", os.path.abspath("steps.yml"), *FIXED_COST


@pytest.mark.slow
@pytest.mark.parametrize("status, test", [
    (3, "[ -e up ] || exit $((BISECT_ITERATION % 3)); " + FLAKY),
    (3, "[ -e up ] && { %s; }" % FLAKY), (0, "[ -e up ] && { %s; }" % FLAKY)],
    ids=["only failures have a result", "the test needs it", "it exits 0"])
def test_a_commit_at_which_the_background_dies_is_not_blamed(bisector, repo, status, test):
    ids = line(repo, 16, {0: {"load": "up"}, 5: {"load": "down"}, 12: {"load": "up"}, 14: rate(50)})
    steps = with_load(f"grep -q up load || exit {status}", test)
    assert bisector.json("bisect", "old", "new", *steps, status=0)["culprit"] == ids[14]


@pytest.mark.slow
def test_a_background_that_dies_at_one_end_makes_no_change_of_rate(bisector, repo):
    line(repo, 2, {0: {"load": "up", **rate(25)}, 2: {"load": "down"}})
    steps = with_load("grep -q up load || exit 3", FLAKY)
    assert "new cannot be tested" in bisector("compare", "old", "new", "-n", 12, *steps).stdout
    bisector("run", "-n", 4, *steps[:2], "--report", "a", status=125)
    write("load", "up")
    write("rate", "0\n")
    bisector("run", "-n", 4, *steps[:2], "--report", "b", status=0)
    assert "is too high" in bisector("compare", "a", "b", status=125).stdout


@pytest.mark.slow
def test_passes_lost_to_a_dying_background_make_no_regression_and_no_fix(bisector):
    def run(report, runs, dies, fails, *flags, status=1):
        steps = with_load(f"[ $((BISECT_ITERATION % 10)) -ge {dies} ] || exit 3",
                          f"[ $((BISECT_ITERATION % 10)) -ge {fails} ]")
        return bisector("run", "-n", runs, *steps[:2], "--report", report, *flags, status=status)
    run("steady", 30, 0, 2)
    run("skewed", 30, 9, 2, status=125)
    run("worse", 10, 9, 8, status=None)
    assert "is too high" in bisector("compare", "steady", "skewed", status=125).stdout
    assert "'load' died" in bisector("compare", "steady", "worse", status=1).stdout
    same = run("same", 30, 0, 2, "--baseline", "skewed", "--expect-fix", status=125)
    assert "is too high" in same.stdout


@pytest.mark.slow
def test_a_baseline_that_lost_only_passes_shows_no_fix(bisector):
    test = "[ $((BISECT_ITERATION % 10)) -ge 3 ]"
    steps = with_load("[ $((BISECT_ITERATION % 10)) -lt 6 ] || exit 3", test)[:2]
    bisector("run", "-n", 100, *steps, "--report", "lossy")
    steps = with_load(":", test)[:2]
    done = bisector("run", "-n", 200, *steps, "--baseline", "lossy", "--expect-fix")
    assert done.returncode in (1, 125) and "The fix shows" not in done.stdout


@pytest.mark.slow
def test_a_bug_that_takes_the_background_down_is_found(bisector, repo):
    ids = line(repo, 4, {3: rate(50)})
    steps = with_load(FLAKY + " || exit 3", "[ -e up ]")
    answer = bisector.json("bisect", "old", "new", *steps, status=0)
    assert (answer["culprit"], answer["background_died"]["step"]) == (ids[3], "load")
    assert "The background step load died in" in bisector("report", status=0).stdout


@pytest.mark.slow
def test_one_jobs_load_never_reaches_anothers_plain_run(bisector):
    write("steps.yml", """\
        steps:
        - {class: shell, name: load, background: true, cmd: 'touch loaded; sleep 600'}
        - {class: test, cmd: 'sleep .1; [ ! -e loaded ]'}
        - {class: shell, always: true, cmd: 'until [[ $BISECT_CONDITION = *without* ]] || rm loaded;
           do sleep .01; done'}
        """)
    answer = bisector.json("provoke", "--try", "none", "--steps", "steps.yml", "--jobs", 3,
                           "--max-runs", 14)
    assert answer["plain"]["runs"] and not answer["plain"]["failed"]


@pytest.mark.slow
def test_on_boards_it_tries_only_the_users_conditions(bisector):
    write("steps.yml", """\
        targets: [{name: a}, {name: b}]
        steps:
        - {class: flash, cmd: 'echo $BISECT_TARGET$HEAT >>flashed'}
        - {class: shell, name: load, background: true, cmd: 'echo $$ >>pids; exec sleep 600'}
        - {class: test, cmd: '%s'}
        """ % HOT)
    answer = bisector.json("provoke", "--sweep", "HEAT=low,high", "--match", "race", "--steps",
                           "steps.yml", status=0)
    assert "HEAT=high" in answer["best"]["conditions"] and len(answer["left_out"]) == 8
    assert sorted(lines("flashed")) == ["a", "b"]
    assert lines("pids") and not any(map(is_running, lines("pids")))


@pytest.mark.slow
def test_a_background_step_is_a_condition_unless_the_test_needs_it(bisector):
    write("steps.yml", LOAD % "[[ $BISECT_CONDITION = *without* ]] || { sleep .1; false; }")
    flags = ("--try", "none", "--steps", "steps.yml", "--max-runs")
    tried = bisector.json("provoke", *flags, 12)["tried"]
    assert {(*row["conditions"], row["rate"]) for row in tried} == {
        ("with=load", 1), ("without=load", 0)}
    write("steps.yml", LOAD % "[[ $BISECT_CONDITION != *without* ]]")
    assert bisector.json("provoke", *flags, 8, status=125)["plain"]["conditions"] == ["with=load"]


def test_all_load_ends_after_kill_9(bisector, monkeypatch):
    write("bin/stress-ng", "#!/bin/sh\nsleep 600 &\necho $! >>$PIDS\nwait\n")
    monkeypatch.setenv("PATH", f"{os.getcwd()}/bin:{os.environ['PATH']}")
    monkeypatch.setenv("PIDS", os.path.abspath("pids"))
    write("steps.yml", LOAD % "sleep 600 & echo $! >>pids; wait")
    process = bisector.start("run", "--steps", "steps.yml", "--condition", "cpu=1,copies=2")
    wait_until(lambda: len(lines("pids")) == 4)
    process.send_signal(signal.SIGKILL)
    wait_until(lambda: not any(map(is_running, lines("pids"))))


def test_stress_ng_has_time_to_reap_its_workers(bisector, monkeypatch):
    write("bin/stress-ng",
          "#!/bin/sh\ntrap 'sleep .5; echo >$REAPED; exit' INT\nsleep 600 &\nwait\n")
    monkeypatch.setenv("PATH", f"{os.getcwd()}/bin:{os.environ['PATH']}")
    monkeypatch.setenv("REAPED", os.path.abspath("reaped"))
    bisector("run", "-n", 1, "--condition", "cpu=1", "--", "true", status=0)
    assert os.path.exists("reaped")


def test_a_paused_test_may_clean_up_after_kill_9(bisector):
    test = "trap 'echo >cleaned; exit' TERM; echo $$ >pids; kill -STOP $$"
    process = bisector.start("run", "--", "/bin/sh", "-c", test)
    wait_until(lambda: lines("pids") and "State:\tT (stopped)" in
               lines(f"/proc/{lines('pids')[0]}/status"))
    process.send_signal(signal.SIGKILL)
    wait_until(lambda: os.path.exists("cleaned"))


def test_a_child_that_has_only_just_started_ends_after_kill_9(bisector):
    test = "echo $$ >>pids; kill -9 $PPID; exec sleep 600"
    for number in range(10):
        bisector.start("run", "--report", number, "--", "/bin/sh", "-c", test).wait()
    assert len(lines("pids")) == 10
    wait_until(lambda: not any(map(is_running, lines("pids"))))


@pytest.fixture
def racy(repo):
    """Returns the culprit. Under HEAT=wild every commit fails."""
    fails = '#!/bin/sh\ncase $HEAT in %s) echo "error: race"; exit 1; esac; sleep .03\n'
    return line(repo, 8, {0: {"test.sh": fails % "wild"}, 5: {"test.sh": fails % "wild|high"}})[5]


@pytest.mark.slow
def test_bisect_and_compare_hold_the_condition_that_separates_the_ends(bisector, racy):
    flags = ("old", "new", "--provoke", *OWN, *FIXED_COST)
    answer = bisector.json("bisect", *flags, "--", "./test.sh", status=0)
    assert (answer["culprit"], answer["condition"]) == (racy, "HEAT=high")
    assert "--condition HEAT=high" in bisector("bisect", "--resume", status=0).stdout
    bisector("report", answer["provoke_report"], status=0)
    plain = bisector("bisect", "old", "new", "--max-runs", 4, "--", "./test.sh", status=125)
    assert "bisector: using" not in plain.stderr
    answer = bisector.json("compare", *flags, "-n", 20, "--", "./test.sh", status=1)
    assert answer["condition"] == "HEAT=high"


@pytest.mark.slow
def test_bisect_follows_no_silent_failure_that_may_be_another_bug(bisector, repo):
    fails = '#!/bin/sh\n[ "$HEAT" = %s ] && exit 1\n[ -n "$HEAT" ] && exit\n' + FLAKY
    ids = line(repo, 8, {0: {"test.sh": fails % "none"}, 2: rate(34),
                         6: {"test.sh": fails % "wild"}})
    answer = bisector.json("bisect", "old", "new", "--provoke", *OWN, *FIXED_COST, "--",
                           "./test.sh", status=0)
    assert (answer["culprit"], answer["condition"]) == (ids[2], None)


@pytest.mark.slow
@pytest.mark.parametrize("failure, doubt", [
    ("exit 1", "silent"), ("sleep .5; echo late; exit 1", "cause"),
    ("echo >>runs; echo race $(($(wc -l <runs) % 2)) | tr 01 ab; exit 1", "several")])
def test_ends_that_differ_by_a_doubtful_failure_get_no_verdict(bisector, repo, failure, doubt):
    fails = '#!/bin/sh\nif [ "$HEAT" = %s ]; then %s; fi\n'
    line(repo, 4, {0: {"test.sh": fails % ("none", failure)},
                   3: {"test.sh": fails % ("high", failure)}})
    flags = ("old", "new", "--provoke", *OWN, *FIXED_COST)
    for command in ("bisect",), ("compare", "-n", 200):
        answer = bisector.json(*command, *flags, "--", "./test.sh", status=125)
        assert (answer["doubt"], answer["candidate"]["conditions"]) == (doubt, ["HEAT=high"])


def test_provoked_runs_are_never_taken_for_plain_ones(bisector, racy):
    bisector("run", "-n", 3, "--condition", "HEAT=high", "--", "./test.sh", status=1)
    assert "no report of" in bisector("compare", "0/9", "new", status=254).stderr
    search = bisector("bisect", "old", "new", "--max-runs", 1, "--", "./test.sh", status=125)
    assert "they had another --condition" in search.stderr
    assert "under a --condition" in bisector("history", status=125).stdout
    bisector("run", "-n", 3, "--condition", "HEAT=high", "--report", "a", "--", "./test.sh")
    bisector("run", "-n", 3, "--report", "b", "--", "./test.sh", status=0)
    for args in (("compare", "b", "a"), ("merge", "a", "b", "-o", "c"),
                 ("run", "--baseline", "a", "--", "./test.sh"),
                 ("run", "--resume", "--report", "b", "--condition", "naps=1")):
        assert "condition" in bisector(*args, status=254).stderr


@pytest.mark.slow
def test_a_rare_failure_gets_a_suggestion(bisector, racy):
    test = sh("[ $BISECT_ITERATION != 3 ]")
    done = bisector("bisect", "old", "new", "--smallest-change", 20, *FIXED_COST, *test, status=1)
    assert "--provoke" in done.stdout and "--smallest-change" in done.stdout
    assert "--provoke" in bisector("compare", "old", "new", "-n", 20, *test).stdout
