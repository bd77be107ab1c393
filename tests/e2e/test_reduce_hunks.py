"""`reduce --hunks`: which parts of a change a failure needs."""
import os
import pathlib
import shlex

import pytest

from conftest import lines, sh, write

GAP = "".join(f"# filler {n}\n" for n in range(8))


def source(*parts):
    return GAP.join(part + "\n" for part in parts)


def two_commits(repo):
    repo.commit({f"{name}.txt": source("a", "b", "c") for name in "pqr"})
    return repo.commit({f"{name}.txt": source(f"a{name}\nmore", f"b{name}", f"c{name}")
                        for name in "pqr"})


@pytest.mark.parametrize("revision", ["HEAD", "HEAD~1..HEAD", "HEAD~1.."])
def test_prints_the_patch_that_matters(bisector, repo, revision):
    head = two_commits(repo)
    shown = bisector("reduce", "--hunks", revision, "--output", "found.patch",
                     *sh("! { grep -q bq q.txt && grep -q cr r.txt; }"), status=0).stdout
    assert "The failure needs 2 of 9 hunks." in shown and "q.txt:11" in shown
    assert pathlib.Path("found.patch").read_text() + "\nWhat was tested" in shown
    assert [line for line in lines("found.patch") if line[1] != line[0] in "+-"] == \
        ["-b", "+bq", "-c", "+cr"]
    assert repo.git("rev-parse", "HEAD") == head and not repo.git("diff")
    repo.git("checkout", "-q", "HEAD~1")
    repo.git("apply", "found.patch")


def test_the_uncommitted_diff_stays_as_it_is(bisector, repo):
    two_commits(repo)
    repo.git("reset", "-q", "HEAD~1")
    repo.git("add", "p.txt")
    before = repo.git("diff"), repo.git("diff", "--cached")
    answer = bisector.json("reduce", "--hunks", ".", *sh("! grep -q cp p.txt"), status=0)
    assert answer["culprits"] == ["p.txt:20 b"]
    assert (repo.git("diff"), repo.git("diff", "--cached")) == before
    assert repo.git("diff", "--name-only", "HEAD", answer["commit"]) == "p.txt"


def test_a_file_that_is_only_meant_to_be_added(bisector, repo):
    two_commits(repo)
    write("new", "x\n")
    write("p.txt", "changed")
    repo.git("add", "-N", "new")
    before = repo.git("diff")
    answer = bisector.json("reduce", "--hunks", ".", *sh("[ ! -e new ]"), status=0)
    assert answer["culprits"] == ["new (added)"] and repo.git("diff") == before


def test_a_hunk_lands_in_its_place_among_like_lines(bisector, repo):
    repo.commit({"f": "top\n" + "same\n" * 60})
    repo.commit({"f": "new\n" * 12 + "top\n" + "same\n" * 30 + "bug\n" + "same\n" * 30})
    answer = bisector.json("reduce", "--hunks", "HEAD", *sh("! grep -q bug f"), status=0)
    assert repo.git("show", answer["commit"] + ":f").splitlines().index("bug") == 31


@pytest.mark.parametrize("test, culprit", [
    ("[ ! -x tool ]", "tool (mode)"),
    ("! grep -q edited tool", "tool:1"),
    ("[ -e gone ]", "gone (deleted)"),
    ("[ ! -e 'new \"é\"' ]", 'new "é" (added)'),
    ("! grep -qa two blob", "blob"),
    ("[ ! -L link ]", "link"),
    ("! grep -qa bare crlf", "crlf:2"),
    ("[ ! -f place ]", "place (added)"),
])
def test_every_kind_of_change(bisector, repo, test, culprit):
    pathlib.Path("blob").write_bytes(b"\0one")
    pathlib.Path("crlf").write_bytes(b"\xe9\r\nend\r\n")
    repo.git("add", ".")
    repo.commit({"tool": "plain\n", "gone": "x\n", "link": "file\n", "place/inner": "x\n"})
    repo.git("rm", "-qr", "gone", "link", "place")
    pathlib.Path("blob").write_bytes(b"\0two")
    pathlib.Path("crlf").write_bytes(b"\xe9\r\nbare")
    write("tool", "edited\n").chmod(0o755)
    os.symlink("tool", "link")
    repo.git("add", ".")
    repo.commit({'new "é"': "", "place": "now a file\n"})
    answer = bisector.json("reduce", "--hunks", "HEAD", *sh(test), status=0)
    assert [name for name in answer["culprits"] if name not in answer["supports"]] == [culprit]


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0), (1, 2, 0)])
def test_half_a_change_that_fails_in_another_way_is_not_blamed(bisector, repo, order):
    old = ("# a", "# b", "limit = 1")
    new = ("import defs; defs.helper()", "# c", "limit = 2")
    check = "assert limit == 1"
    repo.commit({"defs.py": "", "main.py": source(*(old[i] for i in order), check)})
    repo.commit({"defs.py": "def helper(): pass\n",
                 "main.py": source(*(new[i] for i in order), check)})
    answer = bisector.json("reduce", "--hunks", "HEAD", "--", "python3", "-BS", "main.py", status=0)
    assert len(answer["culprits"]) == 1 and "+limit = 2" in answer["patch"]


def test_a_failure_whose_words_change_each_time(bisector, repo):
    two_commits(repo)
    test = ('echo >>"$BISECT_ORIGINAL_DIR/runs"; ! grep -q bq q.txt || '
            '{ echo error: $(tr "\\n" x <"$BISECT_ORIGINAL_DIR/runs"); exit 1; }')
    answer = bisector.json("reduce", "--hunks", "HEAD", *sh(test), status=0)
    assert len(answer["culprits"]) == 1 and "+bq" in answer["patch"]


def test_a_change_that_brings_its_own_test(bisector, repo):
    two_commits(repo)
    repo.commit({"check": "#!/bin/sh\n! grep -q bq q.txt\n"})
    answer = bisector.json("reduce", "--hunks", "HEAD~2..", "--", "./check", status=0)
    assert (answer["culprits"], answer["supports"]) == (["check (added)", "q.txt:11 a"],
                                                        ["check (added)"])


def test_the_hunk_that_mends_a_failure(bisector, repo):
    two_commits(repo)
    answer = bisector.json("reduce", "--hunks", "HEAD", *sh("grep -q br r.txt"), status=0)
    assert answer["absent"] == answer["culprits"] and "+br" in answer["patch"]


@pytest.mark.parametrize("question", [
    ("--match", "bq", *sh("! grep bq q.txt")),
    ("--metric", "n", "--measure", r"n=(\d+)", *sh("echo 1$(grep -c bq q.txt)")),
])
def test_bisect_offers_it_for_a_large_culprit(bisector, repo, question):
    culprit = two_commits(repo)
    repo.commit({"later": ""})
    shown = bisector("bisect", "HEAD~2", "HEAD", *question, status=0).stdout
    offer = next(line for line in shown.splitlines() if "bisector reduce" in line)
    assert f"--hunks {culprit[:12]}" in offer and "9 hunks" in shown
    assert "+bq" in bisector(*shlex.split(offer)[1:], status=0).stdout
    small = bisector("bisect", "HEAD~2", "HEAD", *sh("[ ! -e later ]"), status=0).stdout
    assert "bisector reduce" not in small
