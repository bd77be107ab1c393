"""Bisects 101 commits of identical code with a real timing test, on a machine that is busy.

    bench_busy.py BISECTOR [SEARCHES]

Run it beside other work, such as a parallel build. The test fails if starting and joining a thread
is among the slowest tenth of the times measured just before. Any culprit is a false one. Exits 1 if
more than 2% of the searches name one.
"""
import collections
import concurrent.futures
import json
import os
import pathlib
import subprocess
import sys
import tempfile

TEST = r"""
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
static void *nothing(void *unused) { return unused; }
int main(int argc, char **argv)
{
    struct timespec start, end;
    pthread_t thread;
    clock_gettime(CLOCK_MONOTONIC, &start);
    pthread_create(&thread, NULL, nothing, NULL);
    pthread_join(thread, NULL);
    clock_gettime(CLOCK_MONOTONIC, &end);
    long micros = (end.tv_sec - start.tv_sec) * 1000000 + (end.tv_nsec - start.tv_nsec) / 1000;
    printf("%ld\n", micros);
    return argc > 1 && micros > atol(argv[1]);
}
"""
MAKEFILE = "test: test.c\n\t$(CC) -pthread -o $@ $<\n"


def output(folder, *command, **options):
    return subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
                          text=True, **options).stdout


def make_history(folder):
    stream = []
    for number in range(101):
        stream.append("commit refs/heads/main\ncommitter t <t@example.invalid> 1 +0000\ndata 0\n")
        for name, text in {"test.c": TEST, "Makefile": MAKEFILE, "notes": f"{number}\n"}.items():
            stream.append(f"M 100644 inline {name}\ndata {len(text)}\n{text}\n")
    output(folder, "sh", "-c", "git init -q -b main && git fast-import --quiet && "
           "git reset -q --hard && make", input="".join(stream), check=True)


def search(program):
    with tempfile.TemporaryDirectory() as folder:
        make_history(folder)
        times = sorted(int(output(folder, pathlib.Path(folder, "test"))) for _ in range(100))
        answer = json.loads(output(
            folder, program, "bisect", "main~100", "main", "--format", "json", "-s", "build", "b",
            "-ob.cmd=make", "-s", "test", "t", f"-ot.cmd=./test {times[90]}"))
    failed = sum(row["failed"] for row in answer["tested"])
    print(f"{answer['outcome']} {answer['reason'] or ''}: {failed} of {answer['runs']} runs failed,"
          f" rig {answer['rig']['kind']}", flush=True)
    return answer["outcome"]


def main(program, searches=50):
    with concurrent.futures.ThreadPoolExecutor(3) as pool:
        outcomes = collections.Counter(pool.map(search, [os.path.abspath(program)] * int(searches)))
    print(dict(outcomes))
    return 0 if outcomes["culprit"] <= 0.02 * int(searches) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
