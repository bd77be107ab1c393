"""Measures `provoke` and `bisect --provoke` on the racy programs of tests/data/races.

    bench_provoke.py BISECTOR [--only provoke|bisect] [--minutes 11.5] [NAME...]

First it provokes each for up to a minute, and checks the condition on its fix. Then it searches 64
commits for the one that undoes the fix, with --provoke and without. The plain searches share what
is left of --minutes; one that ends without the culprit is marked with '>'.
"""
import argparse
import dataclasses
import json
import math
import os
import pathlib
import shlex
import subprocess
import tempfile
import time

RACES = pathlib.Path(__file__).resolve().parents[1] / "data/races"
VERDICTS = {0: "passes", 1: "FAILS"}
PROVOKE_SECONDS, SEARCH_SECONDS, MOST_TIMES_AS_LONG = 60, 90, 20


@dataclasses.dataclass
class Race:
    name: str
    folder: str
    bug: list
    fixed: list
    culprit: str = ""
    provoked_seconds: float = 0
    is_found: bool = False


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


def share(options, parts):
    """Of the seconds that are left."""
    return max((options.deadline - time.monotonic()) / parts, 0.1)


def provoke(options, race, seconds):
    """Returns whether it gained tenfold, and its exit status."""
    answer, status, took = ask(options, race.folder, "provoke", "--timeout", seconds, "--",
                               *race.bug)
    best, plain = answer["best"] or answer.get("candidate"), answer["plain"]
    text = (f"{race.name}: exit {status}, {answer.get('doubt', answer['outcome'])}, {took:.0f} s, "
            f"plain {plain['failed']}/{plain['runs']}")
    gain = 0
    if best:
        condition = ",".join(best["conditions"])
        runs = math.ceil(10 / best["rate"])
        _, check, _ = ask(options, race.folder, "run", "-n", runs, "--condition", condition,
                          "--timeout", seconds / 4, "--", *race.fixed)
        gain = answer["gain"] or answer["gain_interval"][0]
        text += (f", {condition} {best['failed']}/{best['runs']}, gain "
                 f"{'' if answer['gain'] else 'over '}{gain:.1f}, "
                 f"fix {VERDICTS.get(check, 'is unjudged in')} {runs}")
    print(text, flush=True)
    return gain >= 10, status


def search(options, race, flags, seconds):
    """Returns its time, and whether it named the culprit."""
    answer, _, took = ask(options, race.folder, "bisect", "HEAD~64", "HEAD", "--no-reuse", *flags,
                          "--timeout", seconds, "--", "sh", "test.sh")
    named = answer.get("culprit")
    mark = "" if named == race.culprit else "WRONG " if named else ">"
    print(f"{race.name}: bisect {flags[0]}: {mark}{took:.1f} s, {answer['runs']} runs, "
          f"{answer.get('condition') or answer.get('doubt', 'plain')}", flush=True)
    return took, named == race.culprit


def measure_provoke(options, races):
    results = [provoke(options, race, min(PROVOKE_SECONDS, share(options, len(races) - index)))
               for index, race in enumerate(races)]
    print(f"tenfold on {sum(gained for gained, _ in results)} of {len(races)}; "
          f"exit 0 on {sum(status == 0 for _, status in results)}", flush=True)


def measure_bisect(options, races):
    for index, race in enumerate(races):
        race.culprit = make_history(race.folder, race.bug, race.fixed)
        limit = min(SEARCH_SECONDS, share(options, len(races) - index))
        race.provoked_seconds, race.is_found = search(options, race, ["--provoke"], limit)
    found = [race for race in races if race.is_found]
    ratios = []
    for index, race in enumerate(found):
        times = share(options, sum(later.provoked_seconds for later in found[index:]))
        took, _ = search(options, race, ["--smallest-change", "0.05%"],
                         min(times, MOST_TIMES_AS_LONG) * race.provoked_seconds)
        ratios.append(race.provoked_seconds / took)
    print(f"--provoke found {len(found)} of {len(races)}. Counting the rest as 1, its share of the "
          f"time by geometric mean is at most {math.prod(ratios) ** (1 / len(races)):.2f}")


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("bisector", type=os.path.abspath)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--only", choices=["provoke", "bisect"])
    parser.add_argument("--minutes", type=float, default=11.5)
    options = parser.parse_intermixed_args()
    options.deadline = time.monotonic() + 60 * options.minutes
    with tempfile.TemporaryDirectory() as top:
        races = []
        for source in sorted(RACES.iterdir()):
            if not options.names or source.stem in options.names:
                folder = tempfile.mkdtemp(dir=top)
                races.append(Race(source.name, folder, build(source, folder, False),
                                  build(source, folder, True)))
        if options.only != "bisect":
            measure_provoke(options, races)
        if options.only != "provoke":
            measure_bisect(options, races)


main()
