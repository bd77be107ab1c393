"""Provokes each racy program of tests/data/races, and checks the condition on its fix.

    bench_provoke.py BISECTOR [--seconds 60] [--bisect SECONDS] [NAME...]

With --bisect it also searches 64 commits for the one that undoes the fix, with --provoke for at
most that long, and then without for five times as long as that took. A search that ends without the
culprit is marked with '>'. --seconds 0 leaves out `provoke` itself.
"""
import argparse
import json
import math
import os
import pathlib
import shlex
import subprocess
import tempfile
import time

RACES = pathlib.Path(__file__).resolve().parents[1] / "data/races"


def build(source, folder, fixed):
    """Returns the command."""
    program = f"{folder}/{'fixed' if fixed else 'bug'}"
    word = ["fixed"] if fixed else []
    if source.suffix == ".py":
        return ["/usr/bin/python3", "-SI", str(source), *word]
    compiler = ["go", "build"] if source.suffix == ".go" else ["cc", "-pthread"]
    define = ["-DFIXED"] if fixed and source.suffix == ".c" else []
    subprocess.run([*compiler, *define, "-o", program, source], check=True)
    return [program, *word]


def ask(options, folder, command, *args):
    start = time.monotonic()
    done = subprocess.run([options.bisector, command, "-q", "--format", "json", *map(str, args)],
                          cwd=folder, capture_output=True, text=True)
    return json.loads(done.stdout), done.returncode, time.monotonic() - start


def make_history(folder, bug, fixed):
    """Returns the culprit."""
    def git(*args):
        return subprocess.check_output(["git", "-c", "user.name=t", "-c", "user.email=t@t", *args],
                                       cwd=folder, text=True).strip()
    git("init", "-q", "-b", "main")
    for number in range(65):
        pathlib.Path(folder, "test.sh").write_text(
            f"exec {shlex.join(bug if number >= 41 else fixed)} # {number}\n")
        git("add", "test.sh")
        git("commit", "-qm", str(number))
    return git("rev-parse", "HEAD~23")


def time_bisections(options, folder, bug, fixed):
    culprit = make_history(folder, bug, fixed)
    times = []
    for flags in (["--provoke"], ["--smallest-change", "0.05%"]):
        limit = 5 * times[0] if times else options.bisect
        answer, _, seconds = ask(options, folder, "bisect", "HEAD~64", "HEAD", "--no-reuse", *flags,
                                 "--timeout", limit, "--", "sh", "test.sh")
        named = answer.get("culprit")
        mark = "" if named == culprit else "WRONG " if named else ">"
        print(f"  bisect {flags[0]}: {mark}{seconds:.1f} s {answer.get('condition')}", flush=True)
        times.append(seconds)
    return times[0] / times[1]


def provoke(options, source, folder, bug, fixed):
    answer, _, seconds = ask(options, folder, "provoke", "--timeout", options.seconds, "--", *bug)
    best, plain = answer["best"] or answer.get("candidate"), answer["plain"]
    text = f"{source.name}: {seconds:.0f} s, plain {plain['failed']}/{plain['runs']}, "
    if best:
        condition = ",".join(best["conditions"])
        runs = math.ceil(15 / best["rate"])
        _, status, _ = ask(options, folder, "run", "-n", runs, "--condition", condition, "--",
                           *fixed)
        gain = answer["gain"] and round(answer["gain"], 1)
        text += (f"{condition} {best['failed']}/{best['runs']}, gain {gain} (at least "
                 f"{answer['gain_interval'][0]:.1f}), fix {'FAILS' if status else 'passes'} {runs}")
    print(text + ("" if best else answer["outcome"]), flush=True)


def measure(options, source, folder):
    bug, fixed = build(source, folder, False), build(source, folder, True)
    if options.seconds:
        provoke(options, source, folder, bug, fixed)
    return time_bisections(options, folder, bug, fixed) if options.bisect else None


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("bisector", type=os.path.abspath)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--bisect")
    options = parser.parse_intermixed_args()
    ratios = []
    for source in sorted(RACES.iterdir()):
        if not options.names or source.stem in options.names:
            with tempfile.TemporaryDirectory() as folder:
                ratios.append(measure(options, source, folder))
    if options.bisect:
        print(f"with --provoke, by geometric mean: {math.prod(ratios) ** (1 / len(ratios)):.2f}")


main()
