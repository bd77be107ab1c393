#!/usr/bin/env python3
"""Measures `bisector diverge` against calling both versions bare, and how soon it finds errors.

usage: bench_diverge.py BISECTOR [--cases N] [--seeds N] [--secer 'COMMAND']

COMMAND runs SecEr on the happy numbers and prints "Generated tests: N". Times are processor
seconds of all processes together, less start-up, so two cores halve ours but not the bare loop's.
"""
import argparse
import json
import os
import pathlib
import re
import resource
import shutil
import subprocess
import sys
import tempfile
import time

EXAMPLES = pathlib.Path(__file__).resolve().parents[2] / "examples" / "diverge"
HAPPY = ["happy_old.erl", "happy_new.erl"]
RESULT, ARGUMENT = "13:Happy=10:happy", "13:Candidate=10:N"
LARGEST_COUNT = 1000  # the bare loop has no timeout, so it is spared inputs that might need one

# Stands in for erl, and logs what the adapter is asked.
LOGGING_ERL = """#!/bin/sh
case "$*" in *-extra*) ;; *) exec {erl} "$@" ;; esac
tee -a {log} <&3 | {erl} "$@" 3<&0 </dev/null
"""
BARE_LOOP = """{ok, Inputs} = file:consult("inputs"), {Start, _} = statistics(runtime),
lists:foreach(fun({A, B}) -> happy_old:first(A, B), happy_new:first(A, B) end, Inputs),
io:format("~w", [element(1, statistics(runtime)) - Start]), halt()."""
BARE_MODULE = f"-module(bare).\n-export([start/0]).\nstart() ->\n{BARE_LOOP}\n"

# Name, the old file, the file to change, the change, flags.
ERRORS = [
    ("predicate", *HAPPY, ("happy(4) ->", "happy(N) when N < 10 ->"), ["--poi", RESULT]),
    ("step", *HAPPY, ("N + 1,", "N + 3,"), ["--poi", ARGUMENT]),
    ("tokens", "tokens_old.erl", "tokens_new.erl",
     ("Separators, [], keep(Token, Done))", "Separators, [], [Token | Done])"), []),
    ("modulus", "complex.erl", "complex.erl", ("Re + Im", "Re * Im"), ["--poi", "15:Modulus"]),
    ("spans", "spans_old.py", "spans_new.py", ("", ""), []),
    ("checksum", "checksum_old.c", "checksum_new.c", ("", ""), []),
]


def diverge(options, *words, cases, env=None):
    """The answer, and the processor time."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run([options.bisector, "diverge", "--format", "json", "--cases", str(cases),
                           *words], capture_output=True, text=True, env=env)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    assert done.returncode in (0, 1, 125), done.stderr
    return json.loads(done.stdout), sum(after[:2]) - sum(before[:2])


def rate(options, *words, cases):
    diverge(options, *words, cases=1)  # fills the cache
    _, start_up = diverge(options, *words, cases=1)
    answer, seconds = diverge(options, *words, cases=cases)
    return answer["cases"] / (seconds - start_up), answer["cases"] / answer["seconds"]


def bare_rate(options, *words):
    shim = pathlib.Path("bin/erl").absolute()
    shim.parent.mkdir(exist_ok=True)
    log = pathlib.Path("requests").absolute()
    log.write_text("")
    shim.write_text(LOGGING_ERL.format(erl=shutil.which("erl"), log=log))
    shim.chmod(0o755)
    env = {**os.environ, "PATH": f"{shim.parent}:{os.environ['PATH']}",
           "XDG_CACHE_HOME": os.path.abspath("cache")}
    diverge(options, *words, cases=options.cases, env=env)
    inputs = set(re.findall(r"^call \d+ t2 (\d+) (\d+)$", log.read_text(), re.M))
    pathlib.Path("inputs").write_text("".join(
        f"{{{first},{count}}}.\n" for first, count in inputs if int(count) <= LARGEST_COUNT))
    pathlib.Path("bare.erl").write_text(BARE_MODULE)
    subprocess.run(["erlc", "bare.erl", *HAPPY], check=True)
    milliseconds = subprocess.check_output(["erl", "+S", "1", "-noshell", "-s", "bare"])
    return len(inputs) / (int(milliseconds) / 1000)


def secer_rate(command):
    start = time.monotonic()
    output = subprocess.check_output(command, shell=True, text=True)
    seconds = time.monotonic() - start
    return int(re.search(r"Generated test(?: case)?s: (\d+)", output)[1]) / seconds


def measure_rates(options):
    met = True
    for title, flags in (("results", []), ("one point", ["--poi", RESULT])):
        ours, by_clock = rate(options, *HAPPY, *flags, cases=options.cases)
        bare = bare_rate(options, *HAPPY, *flags)
        print(f"happy numbers, {title}: {ours:.0f} cases/s ({by_clock:.0f} by the clock), "
              f"bare {bare:.0f}, ratio {ours / bare:.2f} (target 0.3)")
        met &= max(ours, by_clock) >= 0.3 * bare
    if options.secer:
        print(f"against SecEr, by the clock: {by_clock / secer_rate(options.secer):.0f} times")
    for name, text in (("t.c", "int f(int a, int b) { return a ^ b; }"),
                       ("t.py", "def f(a: int, b: int): return a ^ b"),
                       ("t.erl", "-module(t). -export([f/2]).\n"
                        "-spec f(integer(), integer()) -> integer(). f(A, B) -> A bxor B.\n")):
        pathlib.Path(name).write_text(text)
        ours, by_clock = rate(options, name, name, cases=5 * options.cases)
        print(f"trivial function, {name}: {ours:.0f} cases/s ({by_clock:.0f} by the clock)")
        met &= ours >= 5000 or name != "t.c"
    return met


def measure_errors(options):
    met = True
    for name, old, new, change, flags in ERRORS:
        faulty = pathlib.Path(f"faulty_{new}")
        faulty.write_text(pathlib.Path(new).read_text().replace(*change))
        found = []
        for seed in range(1, options.seeds + 1):
            answer, _ = diverge(options, old, faulty, "--seed", str(seed), *flags, cases=1000)
            found += [example["case"] for example in answer["examples"][:1]]
        print(f"{name}: found with {len(found)} of {options.seeds} seeds, "
              f"at the latest in case {max(found, default=0)} (target 1000)")
        met &= len(found) == options.seeds
    return met


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bisector", type=os.path.abspath)
    parser.add_argument("--cases", type=int, default=10000)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--secer")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for source in EXAMPLES.glob("*/*"):
            if source.is_file():
                shutil.copy(source, folder)
        os.chdir(folder)
        return 0 if all([measure_rates(options), measure_errors(options)]) else 1


if __name__ == "__main__":
    sys.exit(main())
