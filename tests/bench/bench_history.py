"""Times `history` on stored nights of 5,000 cases, of which 50 are flaky.

    bench_history.py BISECTOR FOLDER [NIGHTS]

The repository and its reports are made in FOLDER, which keeps the nights of an earlier call.
Exits 1 if 1,000 nights take over 3 s or 200 MB, or more nights over that in proportion.
"""
import os
import pathlib
import random
import subprocess
import sys


def make(program, folder, nights):
    stored = len(list(folder.glob(".git/bisector/run-*.xz")))
    if not stored:
        subprocess.run(["git", "init", "-q", "-b", "main", folder], check=True)
    commit = "commit refs/heads/main\ncommitter t <t@example.invalid> %d +0000\ndata 1\nx\n"
    subprocess.run(["git", "fast-import", "--quiet"], cwd=folder, check=True, text=True,
                   input="".join(commit % (night + 1) for night in range(nights)))
    ids = subprocess.check_output(["git", "rev-list", "--reverse", "main"], cwd=folder, text=True)
    draw = random.Random(stored)
    lines = [f"ok {i + 1} - suite{i // 50}.test_case_{i}\n" for i in range(5000)]
    for commit in ids.split()[stored:nights]:
        failed = ["not " * (draw.random() < 0.05) + line for line in lines[:50]]
        (folder / "night.tap").write_text("".join(["1..5000\n", *failed, *lines[50:]]))
        (folder / ".git/HEAD").write_text(commit + "\n")
        subprocess.run([program, "run", "-q", "-n", "1", "--inline", "test", "test",
                        "-ocmd=cat night.tap", "-oresults=tap"], cwd=folder,
                       stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def main(program, folder, nights="1000"):
    program, folder, nights = os.path.abspath(program), pathlib.Path(folder), int(nights)
    make(program, folder, nights)
    child = subprocess.Popen([program, "history"], cwd=folder, stdout=subprocess.PIPE, text=True)
    print(*child.stdout.readlines()[:3], sep="", end="")
    _, _, usage = os.wait4(child.pid, 0)
    seconds, megabytes = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000
    print(f"{nights} nights: {seconds:.2f} s, {megabytes:.0f} MB")
    scale = max(1, nights / 1000)
    return seconds > 3 * scale or megabytes > 200 * scale


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
