"""Builds and time of `transitions` on real repositories, against a peer.

    bench_transitions.py BISECTOR SEARCHES [PEER...]

The peer is run in the repository as `PEER... OLD NEW BUILD FILE`. It must run the shell command
BUILD at each commit that it visits, and compare the text of FILE. SEARCHES is the number of
random histories. Exits 1 if a target is missed.
"""
import json
import os
import pathlib
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time

sys.path.insert(0, str(pathlib.Path(__file__).resolve().parents[1] / "e2e"))
from line_history import make_line, phase  # noqa: E402


class History:
    def __init__(self, folder, count, changes, sleep):
        self.folder = pathlib.Path(tempfile.mkdtemp(dir=folder))
        self.repo = self.folder / "repo"
        self.repo.mkdir()
        # One commit before OLD, for a peer that asks for its parent.
        self.ids = make_line(self.repo, count + 1,
                             lambda index: {"out": f"state {phase(index - 1, *changes)}\n"})[1:]
        self.changes = changes
        # Like make, it has nothing to do in a tree that has the commit built.
        self.build = ("cmp -s serial made || "
                      f"{{ echo >> {self.folder}/built; sleep {sleep}; cp serial made; }}")

    def measure(self, command):
        """Builds, seconds and standard output."""
        (self.folder / "built").write_text("")
        start = time.monotonic()
        output = subprocess.check_output(command, cwd=self.repo, stderr=subprocess.DEVNULL)
        return len((self.folder / "built").read_text()), time.monotonic() - start, output

    def ours(self, program, jobs=1):
        steps = self.folder / "steps.yml"
        steps.write_text(json.dumps({"steps": [{"class": "build", "cmd": self.build},
                                               {"class": "test", "cmd": "cat out"}]}))
        builds, seconds, output = self.measure([
            program, "transitions", self.ids[0], self.ids[-1], "--steps", steps,
            "--jobs", str(jobs), "--format", "json"])
        found = [self.ids.index(pair["newer"]) for pair in json.loads(output)["transitions"]]
        assert found == self.changes, (found, self.changes)
        return builds, seconds

    def peers(self, peer):
        return self.measure([*peer, self.ids[0], self.ids[-1], self.build, "out"])[:2]


def write_large_log(path, seed, is_bad):
    """30 MB, in which every line has a time and a duration that vary."""
    rng = random.Random(seed)
    with path.open("w") as log:
        for step in range(560_000):
            state = "bad" if is_bad and not step % 1000 else "ok"
            log.write(f"[{rng.uniform(0, 1000):10.6f}] driver{step % 977} probe step {step} took "
                      f"{rng.randrange(1, 999)}ms {state}\n")


def cpu_seconds(history, command):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    output = history.measure(command)[2]
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, json.loads(output)


def large_logs(folder, program):
    print("31 commits, one change, logs of 30 MB")
    history = History(folder, 31, [17], 0)
    for number in range(3):
        write_large_log(history.folder / f"log{number}", number, number == 2)
    test = f"grep -q 0 out && n=$((BISECT_ITERATION % 2)) || n=2; cat {history.folder}/log$n"
    met = True
    for name, start in (("three distinct logs", ""), ("no two the same", "echo pid $$; ")):
        search, answer = cpu_seconds(history, [
            program, "transitions", history.ids[0], history.ids[-1], "--format", "json",
            "--", "sh", "-c", start + test])
        assert [pair["newer"] for pair in answer["transitions"]] == [history.ids[17]]
        report, _ = cpu_seconds(history, [program, "report", "--format", "json"])
        print(f"  {name}: {answer['runs']} runs, {search:.1f} s of CPU, report {report:.2f} s")
        met &= search < 10 and report < 1
    return met


def show(name, costs):
    builds, seconds = (statistics.mean(column) for column in zip(*costs))
    print(f"  {name:10} {builds:5.1f} builds {seconds:6.2f} s")
    return builds, seconds


def main(folder, program, searches, *peer):
    program = os.path.abspath(program)
    print("220 commits, changes at 55, 59 and 65, builds of 1 s")
    history = History(folder, 220, [55, 59, 65], 1)
    met = show("1 job", [history.ours(program)])[0] <= 15
    _, parallel = show("4 jobs", [history.ours(program, 4)])
    if peer:
        _, serial = show("peer", [history.peers(peer)])
        print(f"  4 jobs take {parallel / serial:.2f} of the peer's time")
        met &= parallel <= serial / 3

    print("1,000 commits, 8 random changes, empty builds")
    histories = [History(folder, 1000, sorted(random.Random(seed).sample(range(1, 1000), 8)), 0)
                 for seed in range(int(searches))]
    # A few searches cannot judge a mean of 59 commits visited: bench_transitions.c does that.
    show("1 job", [history.ours(program) for history in histories])
    if peer:
        show("peer", [history.peers(peer) for history in histories])
    return not (large_logs(folder, program) and met)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(scratch, *sys.argv[1:]))
