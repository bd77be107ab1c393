"""What a steps file can say, and what is said of a wrong one."""
import os
import pathlib

import pytest
from conftest import lines, with_enough_time, write


@pytest.fixture
def run(bisector):
    def run_steps(steps, *args, status):
        write("steps.yml", steps)
        return bisector("run", "--steps", "steps.yml", "--report", "r.xz", *args, status=status)
    return run_steps


def test_failed_build_is_never_flashed_or_tested(run):
    run("""
        steps:
          - {class: macro, iterations: 2, steps: [{class: build, cmd: echo b >> t; exit 1}]}
          - {class: flash, cmd: echo f >> t}
          - {class: test, cmd: echo t >> t}
          - {class: shell, always: true, cmd: echo down >> t}
        """, "-n2", status=125)
    assert lines("t") == ["b", "down", "b", "down"]


def test_bail_out_false_lets_the_iteration_go_on(run):
    run("""
        steps:
          - {class: build, bail-out: false, cmd: exit 1}
          - {class: test, cmd: echo t >> t}
        """, "-n1", "--early-bailout", status=125)
    assert lines("t") == ["t"]


def test_once_runs_until_it_passes_and_again_after_a_resume(run, bisector):
    run("""
        steps:
          - {class: build, once: true, cmd: 'echo b >> t; test $BISECT_ITERATION != 1'}
          - {class: test, cmd: echo t >> t}
        """, "-n3", status=125)
    bisector("run", "--resume", "--report", "r.xz", "-n5")
    assert "".join(lines("t")) == "bbtt" + "btt"


def test_always_runs_after_an_abort(run):
    run("""
        steps:
          - {class: reboot, cmd: exit 1}
          - {class: test, cmd: echo t >> t}
          - {class: shell, always: yes, cmd: echo down >> t}
        """, "-n3", status=253)
    assert lines("t") == ["down"]


@pytest.mark.parametrize("rest", [
    "{class: yield}, {class: test, cmd: exit 1}",
    "{class: macro, iterations: 0, steps: [{class: test, cmd: exit 1}]}",
    "{class: test, cmd: true}, {class: yield}, {class: test, cmd: exit 1}",
    "{class: macro, steps: [{class: yield}, {class: test, cmd: exit 1}]}",
    "{class: macro, steps: [{class: yield}]}, {class: macro, steps: [{class: test, cmd: exit 1}]}",
])
def test_an_iteration_that_ends_before_a_test_is_not_good(run, bisector, rest):
    run(f"steps: [{{class: build, cmd: true}}, {rest}]", "-n1", status=125)
    assert bisector.json("report", "r.xz")["verdicts"]["na"] == 1
    bisector("report", "r.xz", "--only", "build", status=0)


def test_skipping_the_step_that_aborted_does_not_pass_the_tests_behind_it(run, bisector):
    run("""
        steps: [{class: build, cmd: true}, {class: reboot, cmd: exit 1}, {class: test, cmd: true}]
        """, "-n1", status=253)
    bisector("report", "r.xz", "--skip", "boot", status=125)


@pytest.mark.parametrize("test", ["cmd: test -e fixed",
                                  "results: tap, cmd: echo 1..1; test -e fixed && echo ok 1 a"])
def test_a_test_of_a_dead_board_is_not_a_failure(run, bisector, test):
    run(f"steps: [{{class: reboot, cmd: test -e fixed}}, {{class: test, always: true, {test}}}]",
        "-n2", status=253)
    write("fixed", "")
    case, = bisector.json("run", "--resume", "--report=r.xz", status=0)["cases"]
    assert (case["passed"], case["failed"]) == (2, 0)


def test_what_follows_a_failed_build_is_neither_counted_nor_done_for_good(run, bisector):
    run("""
        steps:
          - {class: build, bail-out: false, cmd: test $BISECT_ITERATION != 1}
          - {class: flash, once: true, cmd: echo $BISECT_ITERATION > image}
          - {class: test, cmd: grep -q 2 image}
        """, "-n3", status=125)
    case, = bisector.json("report", "r.xz")["cases"]
    assert (case["passed"], case["failed"], case["skipped"]) == (2, 0, 1)


def test_an_endless_macro_ends_when_its_steps_are_all_done(run):
    run("steps: [{class: macro, steps: [{class: test, once: true, cmd: echo t >> t}]}]", "-n2",
        status=0)
    assert lines("t") == ["t"]


def test_recover_runs_only_between_failed_trials(run):
    run("steps: [{class: reboot, trials: 3, recover: echo r >> t, cmd: echo b >> t; exit 1}]",
        "-n1", status=253)
    assert "".join(lines("t")) == "brbrb"


@pytest.mark.parametrize("step, status", [
    ("class: test, timeout: 0.1, cmd: sleep 60", 1),
    ("class: test, timeout: 0.1, on-timeout: untestable, cmd: sleep 60", 125),
    ("class: reboot, timeout: 0.1, cmd: sleep 60", 253),
    ("class: reboot, timeout: 0.1, on-timeout: bad, cmd: sleep 60", 1),
    ("class: test, fail-on: 'Kernel panic', cmd: echo Kernel panic - not syncing", 1),
    ("class: test, fail-on: '^BUG', cmd: echo no BUG", 0),
    (r"""class: test, pass-on: '^PASS$', cmd: 'printf "\\377\\0\\nPASS\\r\\n"; exit 1'""", 0),
    ("class: test, pass-on: PASS, cmd: echo nothing", 1),
    ("class: test, pass-on: PASS, fail-on: Oops, cmd: echo PASS; echo Oops", 1),
    ("class: test, cmd: exit 125", 125),
    ("class: test, cmd: no-such-program", 253),
    ("class: test, argv: [./absent]", 253),
    ("class: test, argv: [test, '$A', =, '$A']", 0),
    ("class: test, cmd: true", 0),
    ("class: shell, cmd: true", 125),
    ("class: test, env: {A: 5, B: [1.5, on]}, cmd: test $A$B = 51.5", 0),
    ("Class: TEST, CMD: true, kill_timeout: 1M", 0),
])
def test_verdict_of_one_step(run, step, status):
    run(f"steps: [{{{step}}}]", "-n1", status=status)


def test_a_board_that_did_not_boot_is_not_tested(run):
    run("""
        steps:
          - {class: reboot, timeout: 0.1, on-timeout: untestable, cmd: sleep 60}
          - {class: test, cmd: echo t >> t}
        """, "-n1", status=125)
    assert lines("t") == []


def test_each_iteration_has_an_id_and_an_empty_artifact_folder(run, bisector):
    run("""
        steps:
          - class: test
            cmd: |
              test -z "$(ls -A "$BISECT_ARTIFACT_DIR")" || exit 1
              echo $BISECT_ITERATION_ID | tee -a ids > "$BISECT_ARTIFACT_DIR/id"
        """, "-n2", status=0)
    bisector("run", "--resume", "--report", "r.xz", "-n4", status=0)
    assert len(set(lines("ids"))) == 4
    assert [lines(f"r.xz.artifacts/{name}/id")[0] for name in lines("ids")] == lines("ids")


def test_merge_keys(run):
    run("""
        base: &base {class: test, cmd: echo base >> t, env: {A: a}}
        steps:
          - <<: *base
          - {cmd: echo own$A >> t, <<: [*base]}
        """, "-n1", status=0)
    assert lines("t") == ["base", "owna"]


@pytest.mark.parametrize("steps, message", [
    ("steps:\n- class: test\n  cmd: x\n  timout: 3",
     "4: unknown key 'timout'; did you mean 'timeout'"),
    ("steps:\n- class: test\n  command: x", "3: unknown key 'command'; did you mean 'cmd'"),
    ("steps:\n- cmd: x\n  class: rebot", "3: unknown class 'rebot'; did you mean 'reboot'"),
    ("steps:\n- class: test\n  cmd: x\n  cmd: y", "4: duplicate key 'cmd'"),
    ("steps:\n- class: test\n  bail-out: y\n  bail_out: n", "4: duplicate key 'bail_out'"),
    ("steps:\n\n- class: test", "3: step 'test' has no 'cmd'"),
    ("steps:\n- class: test\n  cmd:", "3: cmd: it has no value"),
    ("steps:\n- class: test\n  cmd: x\n  once: ture", "4: once: 'ture' is neither"),
    ("steps:\n- class: test\n  cmd: x\n  fail-on: (", "4: fail-on: "),
    ("steps:\n- class: test\n  cmd: x\n  env:\n    A: []", "5: env: A takes a value"),
    ("step:\n- class: test", "1: unknown key 'step'; did you mean 'steps'"),
    ("steps: &a [{class: macro, steps: *a}]", "1: *a names no anchor"),
    ("steps:\n\t- class: test", "2: invalid YAML"),
    ("steps:\n- class: test\n  cmd:\u00a0x", "3: a no-break space"),
    ("steps: " + "[" * 40000, "1: nested more than 64"),
    ("a0: &a0 [x, x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(40)),
     "once aliases are expanded"),
], ids=lambda text: text[:30])
def test_bad_file_names_line_and_cause(run, steps, message):
    stderr = run(steps, "-n1", status=254).stderr
    assert "steps.yml:" in stderr and message in stderr
    assert os.listdir() == ["steps.yml"]


@pytest.mark.parametrize("args, message", [
    (["-otimout=1"], "did you mean 'timeout'"),
    (["-osmoek.timeout=1"], "did you mean 'smoke'"),
    (["--skip", "smoek"], "did you mean 'smoke'"),
    (["--skip", "smoke"], "leave no step"),
    (["-opass-on="], "would match every line"),
    (["-oonce=flase"], "neither true nor false"),
    (["--iteratoins", "3"], "did you mean --iterations"),
    (["-oshell=/no/such/shell"], "command not found"),
])
def test_bad_flags_run_nothing(run, args, message):
    done = run("steps: [{class: test, name: smoke, cmd: touch ran}]", "-n1", *args, status=254)
    assert message in done.stderr
    assert os.listdir() == ["steps.yml"]


def test_rightmost_option_wins_whatever_it_matches_by(run):
    run("steps: [{class: reboot, name: up, cmd: x}]", "-n1", "-oup.cmd=exit 1", "-oboot.cmd=true",
        status=0)


def test_run_skip_reaches_nested_steps(run):
    run("""
        steps:
          - class: macro
            iterations: 1
            steps: [{class: test, name: a, cmd: exit 1}, {class: test, name: b, cmd: true}]
        """, "-n1", "--skip", "a", status=0)


def test_dry_run_prints_a_steps_file_and_runs_nothing(run):
    steps = """
        steps:
          - {class: macro, iterations: 2, steps: [{class: test, cmd: "touch ran\\necho 'a: b'"}]}
        """
    resolved = run(steps, "--dry-run", "-otest.timeout=2m", status=0).stdout
    assert "timeout: 120" in resolved and os.listdir() == ["steps.yml"]
    assert run(resolved, "--dry-run", status=0).stdout == resolved


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_on_windows(bisector, encoding):
    text = "steps:\r\n\r\n- class: test\r\n  cmd: |\r\n    echo é > t\r\n    true\r\n"
    pathlib.Path("steps.yml").write_bytes(text.encode(encoding))
    pathlib.Path("args").write_bytes("--steps\r\nsteps.yml\r\n\r\n-n1\r\n".encode("utf-8-sig"))
    bisector("run", "@args", status=0)
    assert pathlib.Path("t").read_bytes() == "é\n".encode()


def test_systemd_scope_is_checked_first_and_killed_on_timeout(run, monkeypatch):
    tools = pathlib.Path("bin").resolve()
    monkeypatch.setenv("PATH", f"{tools}:{os.environ['PATH']}")
    steps = "steps: [{class: test, use-systemd-run: true, timeout: %d, cmd: echo >up; sleep 600}]"
    write(tools / "systemd-run", "#!/bin/sh\necho Failed to connect to bus >&2; exit 1")
    assert "Failed to connect" in run(steps % 600, "-n1", status=254).stderr
    write(tools / "systemd-run", '#!/bin/sh\necho "$*" > call; shift 8; exec "$@"')
    write(tools / "systemctl", '#!/bin/sh\necho "$*" > killed')
    with_enough_time(lambda seconds: run(steps % seconds, "-n1", status=1), lambda _: lines("up"))
    call = lines("call")[0].split()
    assert call[:2] == ["--user", "--scope"] and "--description=bisector" in call
    assert lines("killed") == [f"--user kill --signal=SIGKILL {call[6]}"]
