"""What a step's ending means: pipes into tee, matched lines, skips, and this machine's faults."""
import json
import os
import pathlib
import resource
import shutil
import signal
import subprocess
import time

import pytest
from conftest import PATIENCE, PROGRAM, lines, sh, wait_until, write


def steps(*listed, **top):
    pathlib.Path("s.yml").write_text(json.dumps(
        {**top, "steps": [{"class": "test", **step} for step in listed]}))
    return ["--steps", "s.yml"]


def by_iteration(*statuses):
    return f"set -- {' '.join(map(str, statuses))}; shift $((BISECT_ITERATION - 1)); exit $1"


@pytest.mark.parametrize("cmd, status", [
    ("false 2>&1 | tee log", 1),
    ("true | tee log", 0),
    ("false |& /usr/bin/tee -a 'a b' >/dev/null 2>&1 # it's a comment", 1),
    ("false | tee a | tee >(cat) b", 1),
    ("false | # why\n  tee log\n", 1),
    ("false \\\n  | tee \"$(echo \"a;b\")\" \\\n  other", 1),
    ("false | tee log && true", 1),
    ("false | tee a || false | tee b", 1),
    ("set -e; false | tee log; true", 1),
    ("for i in 1; do false; done | tee log", 1),
    ("f() { (false | tee log); }; [[ a || b ]] && (( 1 << 1 || 0 )) && f", 1),
    ("sh <<'E' | tee log\necho \"it's\"; exit 1\nE", 1),
    ("true | tee no/such/file", 1),
    ("no-such-command | tee log", 253),
    ("(exit 77) | tee log", 125),
    ("if ! false | tee log; then exit 1; fi", 1),
    ("true && ! true | tee log", 1),
    ("test ! -e no | tee log && ! false | tee log", 0),
    ("set -eo pipefail; false | true | tee log; true", 1),
    ("function f { false | tee log; }; if [[ a ]] then f | tee b; fi", 1),
    ("for ((i = 0; i < 1; i++)) do time { false; } | tee log; done", 1),
    ("x=$(cat <<E | tee log\na\nE\n); test $x = a", 0),
    ("x=$(cat <<E | tee log\nit's\nE\n); (exit 77) | tee log", 125),
    ("yes | head -1", 0),
    ("yes | head -1 | tee log", 0),
    ("false | cat", 0),
    ("false | tee log; true", 0),
    ("false | tee log || true", 0),
    ("false | true || false | tee log", 0),
    ("false | tee log & wait $!", 0),
    ("true | false | tee log; test ${PIPESTATUS[1]} = 1", 0),
    ("case tee in cat|tee) ;; cat | tee ) false;; esac", 0),
    ("x='a | tee b'; test ${#x} = 9 | tee log", 0),
    ("cat <<-E >f\n\ta | tee b\n\tE\ngrep -x 'a . tee b' f | tee log", 0),
])
def test_only_a_pipe_into_tee_changes_its_meaning(bisector, cmd, status):
    bisector("run", "-n1", *steps({"cmd": cmd}), status=status)


@pytest.mark.parametrize("output", [
    r"\033[31mFAIL\033[0m: x\r\n", r"50%%\rFAIL: x", r"|\bFAIL: x\n",
    r"\033]0;title\aFAIL: \033]8;;file:///x\033\\x\033]8;;\033\\\n"])
def test_patterns_see_the_line_that_a_person_sees(bisector, output):
    bisector("run", "-n1", "-ofail-on=^FAIL: x$", "--", "printf", output, status=1)
    bisector("run", "-n1", "-opass-on=^FAIL: x$", "--", "printf", output, status=0)


def test_a_signature_is_seen_through_colour(bisector, repo):
    ids = [repo.commit({"n": str(n)}) for n in range(3)]
    test = sh(r"grep -q 2 n || exit 0; printf '\033[1mBUG:\033[0m KASAN\n'; exit 1")
    answer = bisector.json("bisect", ids[0], ids[2], "--match", "^BUG: KASAN", *test)
    assert answer["culprit"] == ids[2]


def test_the_line_that_fail_on_matches_is_the_message(bisector):
    answer = bisector.json("run", "-n2", "-oresults=tap", "-ofail-on=WARNING", "--",
                           "printf", r"1..1\nWARNING: CPU: 3\nok 1 no error\n", status=1)
    assert [group["message"] for group in answer["failure_groups"]] == ["WARNING: CPU: N"]


@pytest.mark.parametrize("statuses, flags, status", [
    ((77, 77), [], 125),
    ((77, 0, 77), [], 0),
    ((77, 0, 1), [], 1),
    ((0, *[77] * 11), [], 125),
    ((0, 4, 32), ["-oskip-on=4,32"], 0),
    ((0, 77), ["-oskip-on=4"], 1),
    ((0, 77), ["-oskip-on=[]"], 1),
    ((0,), ["-oskip-on=0"], 254),
])
def test_skips_have_no_say_beside_results(bisector, statuses, flags, status):
    bisector("run", "-n", len(statuses), "--report", "r", *flags,
             *steps({"cmd": by_iteration(*statuses)}), status=status)
    bisector("report", "r", status=status)


def test_a_skip_hides_no_failure_and_vouches_for_nothing(bisector):
    skips = {"cmd": by_iteration(4, 0), "skip-on": [4]}
    bisector("run", "-n2", *steps({"cmd": by_iteration(1, 0)}, skips), status=1)
    bisector("run", "-n1", *steps({"class": "build", "cmd": "true"}, skips), status=125)
    for rounds, verdict in ((1, "untestable"), (2, "good")):
        macro = {"class": "macro", "iterations": rounds, "steps": [{"class": "test", **skips}]}
        assert bisector.json("run", "-n1", *steps(macro))["verdicts"][verdict] == 1


@pytest.mark.parametrize("harm", ["rm -r ../work", "mv ../work ../moved",
                                  "rm -r ../work; mkdir $BISECT_ORIGINAL_DIR"])
def test_a_lost_folder_is_no_failure(bisector, tmp_path, harm):
    os.mkdir("work")
    done = bisector("run", "-n3", "--report", tmp_path / "r", cwd="work", status=254,
                    *sh(f"test $BISECT_ITERATION = 1 && exit; {harm}; exit 1"))
    assert "deleted or renamed" in done.stderr
    verdicts = bisector.json("report", "r")["verdicts"]
    assert (verdicts["good"], verdicts["bad"]) == (1, 0)


def test_order_takes_no_lost_folder_for_a_failure(bisector, tmp_path):
    write("work/tests", "a\nb\n")
    done = bisector("order", "--tests", "tests", "--victim", "b", "--report", tmp_path / "r",
                    *sh("rm -r ../work; exit 1"), cwd="work", status=254)
    assert "deleted or renamed" in done.stderr


@pytest.mark.parametrize("cmd, status", [
    ("cat /dev/zero >fill 2>/dev/null", 254),
    ("cat /dev/zero >fill || { rm fill; exit 1; }", 254),
    ("false", 1)])
def test_a_full_disk_is_no_failure(tmp_path, cmd, status):
    os.mkdir("small")
    on_small_disk = ["unshare", "-rm", "sh", "-c",
                     'mount -t tmpfs -o size=1m t small && cd small && exec "$@"', "sh"]
    if not shutil.which("unshare") or subprocess.run([*on_small_disk, "true"]).returncode:
        pytest.skip("needs a mount namespace")
    done = subprocess.run([*on_small_disk, PROGRAM, "run", "-n1", "--report", tmp_path / "r",
                           *sh(cmd)], capture_output=True, text=True)
    assert done.returncode == status
    assert ("ran out of room" in done.stderr) == (status == 254)


@pytest.mark.parametrize("cmd, status", [
    ("trap '' XFSZ; cat /dev/zero >fill 2>/dev/null", 254),
    ("exec cat /dev/zero >.hidden", 254),
    ("trap '' XFSZ; cat /dev/zero >fill; rm fill; false", 254),
    ("false", 1)])
def test_our_limit_on_file_size_is_no_failure(bisector, cmd, status):
    limit = 1 << 20
    os.utime(write("older", "x" * limit), (10**9, 10**9))
    done = bisector("run", "-n1", *sh(cmd), status=status,
                    preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)))
    assert ("ulimit -f" in done.stderr) == (status == 254)
    bisector("run", "-n1", *sh(f"ulimit -f 8; {cmd}"), status=1)


def test_a_step_never_waits_for_our_reader(bisector):
    run = bisector.start("run", "-n1", *sh("seq 200000; echo >done"), stderr=subprocess.PIPE)
    wait_until(lambda: lines("done"))
    shown = run.communicate(timeout=PATIENCE)[1].decode().splitlines()
    assert [line for line in shown if line.isdigit()] == [str(n + 1) for n in range(200000)]
    assert run.returncode == 0


def suspend(run, seconds):
    wait_until(lambda: lines("up"))
    run.send_signal(signal.SIGSTOP)
    write("stopped", "")
    time.sleep(seconds)
    run.send_signal(signal.SIGCONT)


AWAIT_STOP = "echo >>up; until test -e stopped; do sleep 0.01; done"


@pytest.mark.slow
def test_our_suspension_is_no_timeout(bisector):
    run = bisector.start("run", "-n1", "-otimeout=5", *sh(f"{AWAIT_STOP}; seq 200000; sleep 0.2"))
    suspend(run, 5.5)
    assert run.wait(PATIENCE) == 0 and len(lines("up")) == 1


@pytest.mark.slow
def test_a_failure_that_our_suspension_may_have_caused_runs_again(bisector):
    run = bisector.start("run", "-n1", *sh(f"test -e up && exit; {AWAIT_STOP}; seq 200000; false"))
    suspend(run, 2)
    assert run.wait(PATIENCE) == 0


def test_systemd_run_leaves_variables_to_the_shell(bisector, monkeypatch):
    write("bin/systemd-run", """\
        #!/bin/bash
        [[ $* == *--version ]] && exit
        [[ $* == *--expand-environment=no*' -- '* ]] && expands= || expands=yes
        until [[ $1 == -- ]]; do shift; done; shift
        [[ $expands ]] && exec "${@//'${x}'/}"
        exec "$@"
        """)
    monkeypatch.setenv("PATH", f"{os.path.abspath('bin')}:{os.environ['PATH']}")
    bisector("run", "-n1", *steps({"cmd": 'x=1; test "${x}" = 1', "use-systemd-run": True}),
             status=0)


def test_many_keys_and_variables_take_linear_time(bisector):
    many = {f"k{n}": 1 for n in range(60000)}
    flags = steps({"argv": ["true"], "env": many}, **many)
    bisector("run", "-n1", *flags, status=0,
             preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (8, 8)))


@pytest.mark.parametrize("command", [["bisect"], ["transitions", "--rates"]])
def test_a_smallest_change_below_one_needs_its_unit(bisector, command):
    done = bisector(*command, "a", "b", "--smallest-change", "0.2", "--", "true", status=254)
    assert "write 0.2% or 20%" in done.stderr


@pytest.mark.parametrize("flags", [["-c"], ["-ec"], ["--norc", "-u", "-c"]])
def test_a_command_given_to_bash_keeps_its_status_through_tee(bisector, flags):
    bisector("run", "-n1", "--", "bash", *flags, '"$1" | stdbuf -oL tee log', "-", "false",
             status=1)


# Each script, and the status that it must have.
PORTABLE = [
    ("(exit 3) 2>&1 | tee log", 3), ("echo a | tee log | tee b >/dev/null; grep -x a log b", 0),
    ("true | tee no/such/file", 1), ("yes | head -1 | tee log", 0), ("exit 3|tee log", 3),
    ("false | tee log; true", 0), ("! false | tee log", 0), ("! { true; } | tee log", 1),
    ("true | # why\n tee log # so\n", 0), ("true &&\n \\\n false | tee log && true", 1),
    ("set -e; (exit 3) | tee log; true", 3), ("set -eu; false && true | tee log; true", 0),
    ("set -e; for t in false true; do $t; done 2>&1 | tee log", 1),
    ("set -e; f() { false; true; }; f | tee log", 1), ("f() (exit 3); f | tee log", 3),
    ("set -- 3; for n do (exit $n) | tee log; done", 3),
    ("case if in\n done|for) ;;\n if) (exit 3) | tee log;; esac", 3),
    ("case a in (a) (exit 3) | tee log;; esac | tee b", 3),
    ("if false | tee log; then exit 2; elif (true) then (exit 3) | tee log; fi", 3),
    ("while false | tee log; do exit 2; done", 0), ("{ { false | tee a; } } | tee b", 1),
    ("sh <<E | tee log\nexit 3\nE", 3), ("{ echo if done; } | tee log; grep 'if done' log", 0),
    ("exec 9>a 8>b; { echo 1 >&9; echo 2 >&8; } | tee log; grep 1 a && grep 2 b", 0),
    ("x=$( (echo a; exit 3) | tee log); test $?$x = 3a", 0), ('x="`false | tee log`"', 1),
    ('x="it\'s $(y=$(false | tee a) || echo b)"; test "$x" = "it\'s b"', 0),
    ("echo '$(a | tee b)' \"\\$(a | tee b)\" | grep -x '..a . tee b. ..a . tee b.'", 0),
    ("timeout 99 sh -ec 'exit $1 | tee log' - 3", 3), ("eval 'false | tee log'", 1),
    ("n='3 '; bash -c \"m=1; exit \\$((m + $n)) | tee \\\"a b\\\"\"; test $? = 4 -a -e 'a b'", 0),
    ("bash -c 'set -o pipefail; false | cat' | tee log", 1),
    ("ssh -p 22 -oA=b -o 'C d' board 'false | tee log' 2>&1 | tee b", 1),
    ("SSH_OPTS=-q; h=board; ssh $SSH_OPTS \"$h\" \"sh -c 'false | tee log'\"", 1),
    ("ssh board env 'true | tee log'", 0), ("ssh board 'true | tee -a' log", 0),
    ("ssh board sh -c 'true | tee log'", 0), ("echo sh | grep -c 'sh | tee log'", 1),
]


@pytest.mark.parametrize("shell", ["sh", "bash", "busybox sh", "mksh", "zsh"])
def test_tee_keeps_the_status_in_any_shell_and_in_scripts_within_scripts(bisector, monkeypatch,
                                                                         shell):
    if not shutil.which(shell.split()[0]):
        pytest.skip(f"needs {shell}")
    write("bin/ssh", """\
        #!/bin/sh
        until [ "$1" = board ]; do shift; done; shift
        exec sh -c "$*"
        """)
    monkeypatch.setenv("PATH", f"{os.path.abspath('bin')}:{os.environ['PATH']}")
    report_status = ["sh", "-c", '"$@"; echo $? >> statuses', "-", *shell.split(), "-c"]
    bisector("run", "-n1", *steps(*({"argv": [*report_status, script]} for script, _ in PORTABLE)))
    assert [(script, int(status))
            for (script, _), status in zip(PORTABLE, lines("statuses"), strict=True)] == PORTABLE
    bisector("run", "-n1", "--", *shell.split(), "-c", "false | tee log", status=1)
    bisector("run", "-n1", "--", "ssh", "-q", "board", "false | tee log", status=1)


@pytest.mark.parametrize("script, status", [
    ("false | tee", 1), ("false | tee && true", 1), ("case tee in a|tee) true;; esac", 0)])
def test_tee_without_a_file(bisector, script, status):
    bisector("run", "-n1", "--", "bash", "-c", script, status=status)


@pytest.mark.parametrize("shell", ["sh", "bash"])
@pytest.mark.parametrize("runner", ["sh -c", "bash -c", "eval"])
def test_a_script_is_wrapped_once_its_variables_are_filled_in(bisector, shell, runner):
    os.mkdir("d")
    for command, status in (("cd d && false", 1), ("true || false", 0), ("true # why", 0)):
        bisector("run", "-n1", "--", shell, "-c", f"c='{command}'; {runner} \"$c | tee log\"",
                 status=status)
    assert os.path.exists("d/log") and not os.path.exists("log")
