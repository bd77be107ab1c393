"""The commands that wrote the reports in tests/data/format-1, and the project that they ran in.

Those files stand for what users have on disk, so never write them again with a later version.
To add one, add a row, and run this with the program of release 0.1.0:

    python3 format_1.py PROGRAM NEW-FOLDER NAME...
"""
import json
import os
import shutil
import subprocess
import sys

from conftest import ROOT, Repo, write
from histories import line, rate

FOLDER = ROOT / "tests/data/format-1"
STEPS = """\
steps:
  - {class: build, once: true, cmd: echo built}
  - class: test
    results: tap
    cmd: echo 1..2; echo ok 1 steady; ./test.sh >/dev/null || printf 'not '; echo ok 2 flaky
"""
BISECT = "bisect old new --switch-cost 3 --no-reuse"
ORDER = "order --tests order.txt --victim victim --run-cost 20"

# Each report's sessions. The program is killed in the fourth iteration of ./crash.
COMMANDS = {
    "run.xz": ["run --steps steps.yml -n 4", "run --resume -n 8", "edit --set-aside 2"],
    "run-crashed.gz": ["run -n 6 -- ./crash"],
    "run-crashed.xz": ["run -n 6 -- ./crash"],
    "run.jsonl": ["run -n 3 -- ./test.sh"],
    "compare.gz": ["compare old new -n 8 --block 4 --steps steps.yml"],
    "bisect.xz": [f"{BISECT} --steps steps.yml"],
    "bisect-unfinished.gz": [f"{BISECT} --max-runs 7 -- ./test.sh"],
    "bisect-manual.gz": ["bisect old new --manual", "bisect record pass old -n 3",
                         "bisect record fail new -n 2"],
    "transitions.jsonl": ["transitions old new -- cat rate"],
    "rates.xz": ["transitions old new --rates --sample 2 -- ./test.sh"],
    "rates-unfinished.xz": ["transitions old new --rates --sample 2 --max-runs 9 -- ./test.sh"],
    "order.gz": [f"{ORDER} -- ./listed"],
    "order-unfinished.xz": [f"{ORDER} --max-runs 4 -- ./listed"],
    "diverge.xz": ["diverge old.py new.py --cases 40 --seed 1"],
}
FILES = {
    "steps.yml": STEPS,
    "crash": '#!/bin/sh\n[ "$BISECT_ITERATION$CRASH" != 4yes ] || kill -9 $PPID\nexec ./test.sh\n',
    "listed": '#!/bin/sh\n! grep -qx t5 "$BISECT_TESTS"\n',
    "order.txt": "".join(f"t{number}\n" for number in range(8)) + "victim\n",
    "old.py": "def f(n: int):\n    return n\n",
    "new.py": "def f(n: int):\n    return min(n, 70)\n",
}


def project(repo):
    """The same commits every time. The failure rate rises from 0 to 80% at the sixth change."""
    return line(repo, 10, {0: FILES, 6: rate(80)})


def write_report(program, name):
    for command in COMMANDS[name]:
        report = [name] if command.startswith("edit") else ["--report", name]
        first, *rest = command.split()
        subprocess.run([program, first, *report, *rest], env={**os.environ, "CRASH": "yes"})
    shutil.copy(name, FOLDER)
    answer = subprocess.run([program, "report", name, "--format", "json"], text=True,
                            stdout=subprocess.PIPE)
    kept = {"status": answer.returncode, "answer": json.loads(answer.stdout)}
    write(FOLDER / f"{name}.json", json.dumps(kept) + "\n")


def main(program, folder, *names):
    os.mkdir(folder)
    os.chdir(folder)
    project(Repo(folder))
    for name in names:
        write_report(program, name)


if __name__ == "__main__":
    main(*sys.argv[1:])
