"""Times every command, and its answer in each format, at a usual size and at ten times that.

    bench_commands.py BISECTOR [SEED [GLOB]]

Times are the program's own processor time, without that of the steps and git. Exits 1 if ten times
the input takes over 15 times the time or the memory.
"""
import ctypes
import fnmatch
import os
import pathlib
import random
import subprocess
import sys
import tempfile

PR_SET_CHILD_SUBREAPER = 36
# Starts its arguments once the shell has ended, so that it cannot collect them first.
ORPHAN = '(while [ -e /proc/$$/exe ]; do :; done; exec "$@") >/dev/null 2>errors & echo $!'
FORMATS = ("text", "json", "markdown", "html")
FLAKY = ("--", "bash", "-c", "read -r rate <rate; echo booted; [ $((RANDOM % 100)) -ge $rate ]")
NOISY = ("--measure", r"score=score (\d+)", "--metric", "score", "--",
         "bash", "-c", "read -r rate <rate; echo score $((100 + rate + RANDOM % 10))")
SUITE = ("--inline", "test", "test", "-oresults=tap", "-ocmd=cat $((RANDOM % 20)).tap")
SEARCH = ("-q", "--report", "r.xz")
RANGE = ("old", "new", "--switch-cost", "10", *SEARCH)


def measure(program, argv):
    """Seconds and megabytes. A child of ours would start with our own peak, so we adopt one."""
    pid = int(subprocess.check_output(["bash", "-c", ORPHAN, "bash", program, *map(str, argv)]))
    os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)
    ticks = pathlib.Path(f"/proc/{pid}/stat").read_text().split()[15:17]
    _, status, usage = os.wait4(pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 1, 125):
        sys.exit(f"{argv}: {pathlib.Path('errors').read_text()[-2000:]}")
    children = sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")
    return usage.ru_utime + usage.ru_stime - children, usage.ru_maxrss / 1000


def write(path, lines):
    pathlib.Path(path).parent.mkdir(parents=True, exist_ok=True)
    pathlib.Path(path).write_text("".join(f"{line}\n" for line in lines))


def make_commits(count, rates):
    """A line from `old` to `new`, in which the file `rate` steps through these values."""
    steps = dict(zip([0, *sorted(random.sample(range(1, count), len(rates) - 1))], rates))
    stream = []
    for number in range(count + 1):
        stream.append(f"commit refs/heads/main\ncommitter t <t@example.invalid> {number + 1} +0000"
                      f"\ndata <<.\nchange {number}\n.\nM 644 inline n\ndata <<.\n{number}\n.\n")
        if number in steps:
            stream.append(f"M 644 inline rate\ndata <<.\n{steps[number]}\n.\n")
    subprocess.run("git init -q -b main && git fast-import --quiet && git reset -q --hard && "
                   f"git tag new && git tag old new~{count}", shell=True, check=True, text=True,
                   input="".join(stream))


def outcomes(cases):
    """Names, and whether each fails. One case in 25 is flaky."""
    return [(f"suite{i // 40}.case_{i}", i % 25 == 0 and random.random() < 0.1)
            for i in range(cases)]


def make_suite(cases):
    for name in range(20):
        write(f"{name}.tap", [f"1..{cases}", *(f"{'not ' * fails}ok {i + 1} - {case}" for
                                               i, (case, fails) in enumerate(outcomes(cases)))])


def make_junit(path, cases, seconds):
    write(path, [f'<testsuite name="s" tests="{cases}" time="{seconds}">',
                 *(f'<testcase name="{case}">{"<failure/>" * fails}</testcase>'
                   for case, fails in outcomes(cases)), "</testsuite>"])


def stored_runs(program, cases, *names):
    make_suite(cases)
    for name in names:
        measure(program, ["run", "-q", "-n", 100, "--report", name, *SUITE])


# Each of these makes its input in the current folder, and returns the command to time.

def run_iterations(_, size):
    write("rate", [10])
    return "run", "-n", size, *SEARCH, *FLAKY


def run_cases(_, size):
    make_suite(size)
    return "run", "-n", 100, *SEARCH, *SUITE


def report_files(_, size):
    for number in range(size):
        make_junit(f"ci/{number}/junit.xml", 300, number)
    return "report", "ci"


def compare_runs(_, size):
    make_commits(2, [10, 20])
    return "compare", "-n", size, *RANGE, *FLAKY


def compare_cases(program, size):
    stored_runs(program, size, "a.xz", "b.xz")
    return "compare", "a.xz", "b.xz"


def bisect_commits(_, size):
    make_commits(size, [5, 50])
    return "bisect", *RANGE, *FLAKY


def bisect_metric_commits(_, size):
    make_commits(size, [0, 10])
    return "bisect", *RANGE, *NOISY


def bisect_versions(_, size):
    write("versions", range(size))
    return ("bisect", "--versions", "versions", *SEARCH, "--", "bash", "-c",
            f"[ $BISECT_VERSION -lt {random.randrange(1, size)} -o $RANDOM -lt 16000 ]")


def transitions_commits(_, size):
    make_commits(size, range(6))
    return "transitions", "old", "new", *SEARCH, "--", "cat", "rate"


def transitions_rates_commits(_, size):
    make_commits(size, [0, 60, 10])
    return "transitions", "--rates", *RANGE, *FLAKY


def transitions_metric_commits(_, size):
    make_commits(size, [0, 20, 40])
    return "transitions", *RANGE, *NOISY


def two_needed(size, variable):
    write("list", [*(f"item{i}" for i in range(size)), "victim"])
    first, second = random.sample(range(size), 2)
    return "--", "sh", "-c", f"[ $(grep -cx -e item{first} -e item{second} ${variable}) != 2 ]"


def reduce_items(_, size):
    return "reduce", "--items", "list", *SEARCH, *two_needed(size, "BISECT_ITEMS")


def order_tests(_, size):
    *shell, script = two_needed(size, "BISECT_TESTS")
    return ("order", "--tests", "list", "--victim", "victim", *SEARCH, *shell,
            f"! grep -qx victim $BISECT_TESTS || {script}")


def provoke_seconds(_, size):
    write("rate", [1])
    return "provoke", "--timeout", size, *SEARCH, *FLAKY


def history_nights(_, size):
    make_commits(size, [0])
    for number, commit in enumerate(os.popen("git rev-list main").read().split()):
        make_junit(f"ci/{commit}/junit.xml", 1000, number)
    return "history", "ci"


def diverge_seconds(_, size):
    write("a.py", ["def f(a: int, b: list[int]) -> int:", "    return a + sum(b)"])
    write("b.py", ["def f(a: int, b: list[int]) -> int:", "    return sum(b, a)"])
    return "diverge", "a.py", "b.py", "--function", "f", "--time", size, "--report", "r.xz"


def replay_iterations(program, size):
    measure(program, ["run", "-q", "-n", size, "--report", "a.xz", "--", "sh", "-c",
                      "echo 1 > $BISECT_ARTIFACT_DIR/trace"])
    return "replay", "a.xz", *SEARCH, "--", "true"


def merge_cases(program, size):
    stored_runs(program, size, "a.xz", "b.xz")
    return "merge", "a.xz", "b.xz", "--report", "r.xz"


def edit_cases(program, size):
    stored_runs(program, size, "r.xz")
    return "edit", "r.xz", "--set-aside", "3-5"


def list_reports(program, size):
    make_commits(2, [10])
    for _ in range(size):
        measure(program, ["run", "-q", "-n", 1, *FLAKY])
    return "list",


def plan_one_failure_in(_, size):
    return "plan", f"{100 / size}%", f"{200 / size}%"


JOBS = {run_iterations: 300, run_cases: 1000, report_files: 100, compare_runs: 100,
        compare_cases: 1000, bisect_commits: 3000, bisect_metric_commits: 3000,
        bisect_versions: 300, transitions_commits: 3000, transitions_rates_commits: 3000,
        transitions_metric_commits: 3000, reduce_items: 1500, order_tests: 1500,
        provoke_seconds: 3, history_nights: 90, diverge_seconds: 1, replay_iterations: 30,
        merge_cases: 1000, edit_cases: 1000, list_reports: 100, plan_one_failure_in: 100}


def time_job(program, job, size):
    """The cost of the command, and then that of its answer in each format."""
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        argv = job(program, size)
        costs = [measure(program, argv)]
        show = ("report", "r.xz") if os.path.exists("r.xz") else argv
        formats = FORMATS[:2] if argv[0] in ("list", "plan") else FORMATS
        return costs + [measure(program, [*show, "--format", name]) for name in formats]


def grows_too_fast(small, large):
    return large[0] > 15 * max(small[0], 0.02) or large[1] > 15 * small[1]


def main(program, seed="1", glob="*"):
    program = os.path.abspath(program)
    random.seed(seed)
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    missed = False
    print("| Command, and what is counted | Size | The command |", " | ".join(FORMATS), "|")
    for job, usual in JOBS.items():
        if not fnmatch.fnmatch(job.__name__, glob):
            continue
        rows = {size: time_job(program, job, size) for size in (usual, 10 * usual)}
        for size, costs in rows.items():
            cells = (f"{seconds:.2f} s, {megabytes:.0f} MB" for seconds, megabytes in costs)
            print(f"| {job.__name__} | {size:,} |", " | ".join(cells), "|", flush=True)
        missed |= any(map(grows_too_fast, *rows.values()))
    return missed


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
