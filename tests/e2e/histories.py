"""Repositories in which a test's failure rate changes, for the tests of bisect and compare."""
import random
import subprocess

from conftest import write

# Fails `rate` times in a hundred, evenly spread over the iterations, so that searches repeat.
TEST = """#!/bin/sh
read -r rate <"${1:-rate}"
[ $((BISECT_ITERATION * 61803 % 100000 / 1000)) -ge "$rate" ] && exit
echo "oops: deadlock in iteration $BISECT_ITERATION"
exit 1
"""
# Each commit's own count of runs decides, so the rates are exact in any order of runs.
FLAKY = ('read rate < rate; count=$BISECT_ORIGINAL_DIR/count-$BISECT_COMMIT$BISECT_TARGET; n=0; '
         '[ -e $count ] && read n < $count; echo $((n + 1)) > $count; '
         '[ $(((n + 1) * rate / 100)) = $((n * rate / 100)) ]')
# A search that measures its costs takes another path when the machine is busy.
FIXED_COST = ("--switch-cost", "3")
SURE = ("--confidence", "99.9", *FIXED_COST)


def line(repo, length, changes):
    """Commits 0 to `length` on main, tagged old and new. `changes` maps a commit's number to the
    files that it writes. Returns the ids."""
    changes = {**changes, 0: {"rate": "0\n", "test.sh": TEST, **changes.get(0, {})}}
    stream = []
    for number in range(length + 1):
        message = f"change {number}"
        stream.append(f"commit refs/heads/main\ncommitter t <t@example.invalid> {number + 1} +0000"
                      f"\ndata {len(message)}\n{message}\n")
        for name, text in {"notes": f"{number}\n", **changes.get(number, {})}.items():
            stream.append(f"M 100755 inline {name}\ndata {len(text.encode())}\n{text}\n")
    subprocess.run(["git", "fast-import", "--quiet"], input="".join(stream).encode(),
                   cwd=repo.path, check=True)
    repo.git("reset", "-q", "--hard")
    ids = repo.git("rev-list", "--reverse", "main").split()
    repo.git("tag", "old", ids[0])
    repo.git("tag", "new", ids[-1])
    return ids


def rate(percent):
    return {"rate": f"{percent}\n"}


def steps(test="./test.sh", extra="", **commands):
    """Writes steps.yml, with a step of each class named before the test. Returns the flags."""
    text = "steps:\n"
    for name, command in {**commands, "test": test}.items():
        text += f"- class: {name}\n  cmd: |\n    {command}\n"
    return "--steps", write("steps.yml", text + extra).resolve()


def in_step(boards, rounds):
    """A command that holds each board until all have begun as many runs, for the first rounds."""
    begun = '"${BISECT_ORIGINAL_DIR:-.}"/begun'
    return (f'echo >>{begun}.$BISECT_TARGET; n=$(wc -l <{begun}.$BISECT_TARGET); '
            f'echo >>{begun}-$n; while [ $n -le {rounds} -a $(wc -l <{begun}-$n) -lt {boards} ]; '
            'do sleep 0.01; done')


def ram_noises(folder):
    """For $RAM_NOISES, from which repeatable.bash fills the RAM of the example board."""
    for number in range(256):
        (folder / str(number)).write_bytes(random.Random(number).randbytes(65536))
    return folder


def state_of(repo):
    """All that a search must leave as it was."""
    return [repo.git(*question) for question in (
        ["rev-parse", "--symbolic-full-name", "HEAD"], ["rev-parse", "HEAD"], ["diff", "HEAD"],
        ["worktree", "list"], ["config", "--local", "--list"], ["for-each-ref"])]
