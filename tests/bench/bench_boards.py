"""How much sooner eight boards finish than one, through the command line, with steps that sleep.

usage: bench_boards.py BISECTOR run|bisect|bad-board [SEARCHES] [TEST-SECONDS]
       bench_boards.py BISECTOR ahead SEARCHES TEST-SECONDS RATE

`run` times 80 iterations. `bisect` looks among 1,024 commits for the one that takes a test from 0
to 10% failures; a build takes as long as ten tests. `bad-board` does that on four boards, one of
which adds 20% of its own, and also with no change at all. Exits 1 if a target is missed.

`ahead` has builds of nine tests that hold one lock, and flashes of one. It gives the time, in
tests, on one board and on eight, with and without `outputs:`, for a change from 0 to RATE%. Compare
it with the tables `ahead`, `builders` and `host` of bench_culprit.
"""
import concurrent.futures
import itertools
import json
import os
import pathlib
import random
import statistics
import subprocess
import sys
import tempfile
import time

COMMITS = 1024
TEST = ('sleep {}; read -r rate < rate; '
        '[ $((SRANDOM % 100)) -ge $rate -a $((SRANDOM % 100)) -ge $FAULTY ]')


def make_repository(folder, culprit, rate):
    stream = "".join(
        f"commit refs/heads/main\ncommitter t <t@example.invalid> {n + 1} +0000\ndata 0\n"
        f"M 644 inline rate\ndata 4\n{rate if n >= culprit else 0:3}\n\n"
        f"M 644 inline number\ndata 4\n{n:4}\n" for n in range(COMMITS + 1))
    for words, given in ((["init", "-qb", "main"], None), (["fast-import", "--quiet"], stream),
                         (["reset", "-q", "--hard"], None)):
        subprocess.run(["git", *words], cwd=folder, input=given, text=True, check=True)
    return subprocess.check_output(["git", "rev-parse", f"main~{COMMITS - culprit}"], cwd=folder,
                                   text=True).strip()


def locked_steps(folder, seconds, has_outputs):
    """Like make, the build does nothing when it is up to date."""
    build = {"class": "build", "cmd": f"cmp -s number built || {{ flock {folder}/lock "
                                      f"sleep {9 * seconds}; cp number built; }}"}
    return [build | ({"outputs": ["built"]} if has_outputs else {}),
            {"class": "flash", "cmd": f"sleep {seconds}"}]


def timed(program, words, faults, seconds, seed=0, rate=10, has_outputs=None):
    """Runs on one board for each of `faults`. Gives the time, the answer and the true culprit."""
    with tempfile.TemporaryDirectory() as folder:
        culprit = make_repository(folder, random.Random(seed).randint(1, COMMITS), rate)
        setup = [{"class": "build", "once": True,
                  "cmd": f"sleep {10 * seconds if words[0] == 'bisect' else 0}"}]
        if has_outputs is not None:
            setup = locked_steps(folder, seconds, has_outputs)
        pathlib.Path(folder, "steps.yml").write_text(json.dumps({
            "targets": [{"name": f"board{i}", "env": {"FAULTY": fault}}
                        for i, fault in enumerate(faults)],
            "steps": [*setup, {"class": "test", "cmd": TEST.format(seconds)}]}))
        start = time.monotonic()
        done = subprocess.run([program, *words, "--steps", "steps.yml", "-q", "--format", "json"],
                              cwd=folder, capture_output=True, text=True,
                              env=os.environ | {"BISECTOR_LOCK_DIR": folder})  # a lab of its own
        return time.monotonic() - start, json.loads(done.stdout), culprit


def searches(program, faults, count, seconds, rate=10, has_outputs=None):
    words = ["bisect", f"main~{COMMITS}", "main"]
    with concurrent.futures.ThreadPoolExecutor(max(1, 48 // len(faults))) as pool:
        done = list(pool.map(
            lambda seed: timed(program, words, faults, seconds, seed, rate, has_outputs),
            range(count)))
    right = sum(answer["culprit"] == culprit and rate > 0 for _, answer, culprit in done)
    blamed = sum(answer["outcome"] == "culprit" for _, answer, _ in done)
    mean = statistics.mean(took for took, _, _ in done)
    runs, builds = (statistics.mean(answer[key] for _, answer, _ in done)
                    for key in ("runs", "builds"))
    print(f"0 to {rate}%, faults {faults}: {mean:.1f} s, {runs:.0f} runs, {builds:.0f} builds; "
          f"of {count}, {right} right and {blamed - right} wrong", flush=True)
    return mean, blamed - right


def ahead(program, count, seconds, rate):
    times = {}
    for has_outputs, boards in itertools.product((False, True), (1, 8)):
        mean = searches(program, [0] * boards, count, seconds, rate, has_outputs)[0]
        times[has_outputs, boards] = mean
        print(f"  outputs: {has_outputs}, boards: {boards}, time: {mean / seconds:.0f} tests")
    return times[True, 8] <= times[True, 1] <= times[False, 1] and (
        times[False, 8] <= times[False, 1])


def main(program, what, count="24", seconds=None, rate="10"):
    program = pathlib.Path(program).resolve()
    if what == "ahead":
        return ahead(program, int(count), float(seconds or 0.4), int(rate))
    if what == "bad-board":
        wrong = [searches(program, [0, 0, 0, 20], int(count), float(seconds or 0.01), rate)[1]
                 for rate in (10, 0)]
        return max(wrong) <= max(1, int(count) // 10)
    if what == "run":
        one, eight = (timed(program, ["run", "-n", "80"], [0] * boards, float(seconds or 1))[0]
                      for boards in (1, 8))
    else:
        one, eight = (searches(program, [0] * boards, int(count), float(seconds or 0.4))[0]
                      for boards in (1, 8))
    target = 7.5 if what == "run" else 4
    print(f"{what}: {one:.1f} s on one board, {eight:.1f} s on eight: "
          f"{one / eight:.2f} times sooner (target {target})")
    return one / eight >= target


if __name__ == "__main__":
    if len(sys.argv) < 3 or sys.argv[2] not in ("run", "bisect", "bad-board", "ahead"):
        sys.exit(__doc__)
    sys.exit(not main(*sys.argv[1:]))
