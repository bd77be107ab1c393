"""`bisect` traces aborts, timeouts and retries that follow the commit, and no others."""
import pytest
from conftest import lines, with_enough_time, write
from histories import FIXED_COST, line, rate, steps

QUICK = ("--confidence", "99", "--smallest-change", "15", *FIXED_COST)
# Fails `hangs` times in a hundred, spread evenly but not in step with the test's failures.
BOOT = 'read n <hangs; [ $((BISECT_ITERATION * 41421 % 100000 / 1000)) -ge $n ]'
BOARDS = "targets: [{name: a}, {name: dead}, {name: b}]\n"


def history(repo, percent, more=None):
    return line(repo, 24, {0: {"hangs": "0\n"}, 17: {"hangs": f"{percent}\n"}, **(more or {})})


def search(bisector, *args, status=0):
    return bisector.json("bisect", "old", "new", *QUICK, *args, status=status)


def finding(answer):
    return answer["culprit"], answer["fault"]["step"], answer["fault"]["kind"]


@pytest.mark.slow
@pytest.mark.parametrize("percent", [40, 90, 100])
def test_a_boot_that_aborts(bisector, repo, percent):
    ids = history(repo, percent)
    answer = search(bisector, *steps(reboot=f"echo booting; {BOOT}"))
    assert finding(answer) == (ids[17], "reboot", "aborts")
    assert answer["confirmation"]["p"] <= 0.01 and answer["before"]["failed"] == 0
    assert answer["failing_log"]["text"] == "booting\n"
    assert bisector.json("bisect", "--resume", status=0) == answer
    for form in ("text", "html"):
        text = bisector("report", "--format", form, status=0).stdout.replace("&apos;", "'")
        assert "made step 'reboot' abort more often" in text


@pytest.mark.slow
def test_a_boot_that_was_mended(bisector, repo):
    ids = line(repo, 24, {0: {"hangs": "100\n"}, 9: {"hangs": "0\n"}})
    answer = search(bisector, *steps(reboot=BOOT))
    assert (answer["culprit"], answer["direction"]) == (ids[9], "fix")


@pytest.mark.slow
def test_a_flash_that_aborts(bisector, repo):
    ids = history(repo, 100)
    assert finding(search(bisector, *steps(flash=BOOT))) == (ids[17], "flash", "aborts")


def aborts_at(*counts):
    """A flash that aborts at these turns among those of the commits that hang."""
    seen = '"$BISECT_ORIGINAL_DIR/flashed"'
    return (f"grep -qx 0 hangs && exit; echo >>{seen}; "
            f"case $(wc -l <{seen}) in {'|'.join(counts)}) exit 1; esac")


@pytest.mark.slow
def test_a_flash_that_aborts_now_and_then(bisector, repo):
    ids = history(repo, 40)
    answer = search(bisector, *steps(flash=aborts_at("*[1468]")), "--switch-cost", 300)
    assert finding(answer) == (ids[17], "flash", "aborts")


@pytest.mark.slow
def test_a_stray_abort_of_a_flash_costs_few_flashes(bisector, repo):
    line(repo, 24, {0: {"hangs": "1\n"}})
    answer = bisector.json("bisect", "old", "new", "--switch-cost", 30,
                           *steps(flash=aborts_at("1")), status=1)
    assert answer["fault"] is None and 20 < len(lines("flashed")) < 120


@pytest.mark.slow
def test_a_step_that_needs_its_trials(bisector, repo):
    ids = history(repo, 50)
    boot = f"rm tried || {{ {BOOT}; }} || ! touch tried"
    answer = search(bisector, *steps(reboot=boot), "-oreboot.trials=2")
    assert finding(answer) == (ids[17], "reboot", "retries")
    assert answer["fault"]["failures"] == "no-change"


@pytest.mark.slow
@pytest.mark.parametrize("step", ["reboot", "build"])
def test_a_step_that_times_out(bisector, repo, step):
    ids = line(repo, 3, {0: {"wait": "0\n"}, 2: {"wait": "600\n"}})
    answer = with_enough_time(
        lambda seconds: bisector.json(
            "bisect", "old", "new", *QUICK, "--no-reuse", f"-o{step}.timeout={seconds / 5}",
            *steps("true", **{step: "read n <../wait; exec sleep $n"})),
        lambda answer: answer["before"]["failed"] == 0 and answer["outcome"] == "culprit")
    assert finding(answer) == (ids[2], step, "timeouts")


@pytest.mark.slow
def test_failed_tests_come_first_and_the_fault_is_mentioned(bisector, repo):
    ids = history(repo, 50, {17: {"hangs": "50\n", **rate(30)}})
    answer = search(bisector, *steps(reboot=BOOT), "--confidence", "99.9")
    assert (answer["culprit"], answer["fault"]) == (ids[17], None)
    assert (answer["other_fault"]["step"], answer["other_fault"]["kind"]) == ("reboot", "aborts")
    assert "The aborts of step 'reboot' seem to depend" in bisector("report", status=0).stdout


@pytest.mark.slow
def test_a_lab_that_is_flaky_for_all_is_not_blamed_on_a_commit(bisector, repo):
    line(repo, 24, {0: {"hangs": "40\n"}})
    answer = search(bisector, *steps(reboot=BOOT), status=1)
    assert (answer["fault"], answer["other_fault"]) == (None, None) and answer["lab_faults"]


@pytest.mark.parametrize("last", [9, 30])
def test_a_lab_that_dies_is_not_blamed_on_a_commit(bisector, repo, last):
    line(repo, 24, {})
    answer = search(bisector, *steps(reboot=f"[ $BISECT_ITERATION -le {last} ]"), status=125)
    assert (answer["reason"], answer["fault"], answer["lab_faults"]) == ("lab-faults", None, 10)


@pytest.mark.slow
def test_a_lab_that_dies_during_a_trace_stops_it_until_it_is_mended(bisector, repo):
    ids = history(repo, 40)
    flags = steps(reboot=f'[ ! -e "$BISECT_ORIGINAL_DIR/dead" ] && {{ {BOOT}; }}')
    runs = search(bisector, *flags)["runs"]
    answer = search(bisector, *flags, "--no-reuse", "--max-runs", runs - 20, status=125)
    assert (answer["reason"], answer["fault"]["kind"]) == ("max-runs", "aborts")
    dead = write("dead", "")
    answer = bisector.json("bisect", "--resume", "--max-runs", "inf", status=125)
    assert answer["reason"] == "lab-faults"
    dead.unlink()
    assert finding(bisector.json("bisect", "--resume", status=0)) == (ids[17], "reboot", "aborts")


@pytest.mark.slow
def test_a_dead_board_is_not_blamed_on_a_commit(bisector, repo):
    line(repo, 24, {})
    answer = search(bisector, *steps(reboot="[ $BISECT_TARGET != dead ]", extra=BOARDS), status=1)
    assert (answer["fault"], answer["other_fault"]) == (None, None)


@pytest.mark.slow
@pytest.mark.parametrize("extra, jobs", [(BOARDS, ()), ("", ("--jobs", 3))], ids=["boards", "jobs"])
def test_several_workers_trace_a_fault(bisector, repo, extra, jobs):
    ids = history(repo, 100)
    flags = steps(reboot=f'[ "$BISECT_TARGET" != dead ] && {{ {BOOT}; }}', extra=extra)
    assert finding(search(bisector, *flags, *jobs)) == (ids[17], "reboot", "aborts")
