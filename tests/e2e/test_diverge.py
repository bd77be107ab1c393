"""`bisector diverge`: what holds for every language, tested on the quickest to start."""
import os
import signal
import subprocess

import pytest
from conftest import ROOT, wait_until, write


def python_pair(old, new, parameters="n: int", head=""):
    for name, body in (("old.py", old), ("new.py", new)):
        write(name, f"{head}\ndef f({parameters}):\n    " + body.replace("\n", "\n    ") + "\n")


def diverge(bisector, *flags, status, cases=300, versions=("old.py", "new.py")):
    return bisector.json("diverge", *versions, "--cases", cases, *flags, status=status)


def calls(answer):
    return {example["kind"]: example["call"] for example in answer["examples"]}


@pytest.mark.slow
@pytest.mark.parametrize("name", ["happy", "tokens", "inverse", "python", "c", "adapter"])
def test_example(name):
    done = subprocess.run([ROOT / "examples/diverge" / name / "run.sh"], text=True,
                          capture_output=True)
    assert done.returncode == 0, done.stdout + done.stderr
    for section in done.stdout.split("== ")[1:]:
        if section.startswith("The same, at its argument"):
            assert "trace is longer" in section and "different value" not in section
        elif section.startswith("Its argument and the conjugate agree"):
            assert "different exception" in section and "different value" not in section
        elif name == "happy" and "agree" not in section:
            assert "a different value" in section


def test_counts_example_and_report(bisector):
    python_pair("return n", "return n + (n > 4321)")
    answer = diverge(bisector, "--report", "r.xz", status=1)
    assert (answer["cases"], answer["reached"]) == (300, 300)
    assert answer["kinds"] == [{"kind": "value", "count": answer["mismatches"],
                                "share": pytest.approx(answer["mismatches"] / 300)}]
    [example] = answer["examples"]
    assert (example["call"], example["old_trace"], example["new_trace"]) == (
        "f(4322)", ["4322"], ["4323"])
    os.remove("old.py")
    assert bisector.json("report", "r.xz", status=1) == answer
    assert "new: >>4323<<" in bisector("report", "r.xz", status=1).stdout


@pytest.mark.slow
def test_seed_repeats_and_resume_goes_on_as_if_unbroken(bisector):
    python_pair("return sum(xs)", "return sum(set(xs))", "xs: list[int]")
    keys = ("cases", "mismatches", "examples")
    whole = diverge(bisector, "--seed", 5, cases=900, status=1)
    diverge(bisector, "--seed", 5, "--report", "r", cases=437, status=1)
    resumed = bisector.json("diverge", "--resume", "--report", "r", "--cases", 900, status=1)
    assert [resumed[key] for key in keys] == [whole[key] for key in keys]
    assert diverge(bisector, "--seed", 6, cases=900, status=1)["mismatches"] != whole["mismatches"]
    assert "another --seed" in bisector("diverge", "--resume", "--report", "r", "--seed", 1,
                                        status=254).stderr
    python_pair("return 1", "return 1", "xs: list[int]")
    assert "have changed" in bisector("diverge", "--resume", "--report", "r", status=254).stderr


def test_interruption_saves_and_gives_no_verdict(bisector, tmp_path):
    python_pair("return n", f"open({str(tmp_path / 'ran')!r}, 'w').close(); return n")
    process = bisector.start("diverge", "old.py", "new.py", "--time", "10m", "--report", "r")
    wait_until(lambda: os.path.exists("ran"))
    process.send_signal(signal.SIGINT)
    assert process.wait() == -signal.SIGINT
    assert bisector.json("report", "r", status=125)["outcome"] == "unfinished"


@pytest.mark.slow
def test_time_bounds_the_search(bisector):
    python_pair("return n", "return n")
    diverge(bisector, cases=5, status=0)
    answer = bisector.json("diverge", "--resume", "--time", "2s", status=0)
    assert answer["seconds"] >= 2 and answer["cases"] > 5


@pytest.mark.slow
def test_each_kind_of_trace(bisector):
    python_pair("for i in range(n % 4):\n    pass",
                "for i in [[7], [], [0], [0, 1, 2, 3]][n % 4] if n != 9 else [5]:\n    pass")
    answer = diverge(bisector, "--poi", "3:i", "--types", "0..20", status=1)
    assert calls(answer) == {"old-empty": "f(0)", "new-empty": "f(1)", "old-longer": "f(2)",
                             "new-longer": "f(3)", "value": "f(9)"}
    assert answer["cases"] == answer["mismatches"] == 21 and answer["inputs_used_up"]


def test_points_pair_many_to_many(bisector):
    python_pair("a = n\nb = n + 1\nc = 0", "c = 0\nfor x in (n, n + 1):\n    pass")
    pairs = ("--poi", "3:a=4:x", "--poi", "4:b=4:x", "--poi", "5:c=3:c")
    assert len(diverge(bisector, *pairs, status=0)["points"]) == 2
    assert "new-longer" in calls(diverge(bisector, *pairs[:2], status=1))


def test_point_that_is_never_reached(bisector):
    python_pair(*["if n != n:\n    return n"] * 2)
    assert diverge(bisector, "--poi", "4:n", status=125)["reached"] == 0


@pytest.mark.parametrize("new, flags, status", [
    ("n / 3 + 1e-9", [], 1),
    ("n / 3 + 1e-9", ["--tolerance", "1e-6"], 0),
    ("n / 3 + 1e-3", ["--tolerance", "1e-6"], 1),
    ("n / 3 - 1", ["--compare", "less"], 0),
    ("n / 3 - 1", ["--compare", "greater"], 1),
    ("n / 3", ["--compare", "less"], 1),
    ("n / 3", ["--compare", "at-least"], 0),
    ("-n / 3", ["--compare-with", 'test "$(tr -d - <$1)" = "$(tr -d - <$2)"'], 0),
    ("-n / 3", ["--compare-with", "cmp -s"], 1),
])
def test_comparisons(bisector, new, flags, status):
    python_pair("return [n / 3]", f"return [{new}]")
    diverge(bisector, "--types=-10..10", *flags, status=status)


def test_broken_comparison_command_is_an_error(bisector):
    python_pair("return n", "return n")
    done = bisector("diverge", "old.py", "new.py", "--compare-with", "no-such-tool", status=254)
    assert "no-such-tool" in done.stderr


@pytest.mark.parametrize("noise", ["chance.random()", "chance.randrange(2)", "os.getpid()"])
def test_nondeterminism_is_no_regression(bisector, tmp_path, noise):
    python_pair("return 0", f"calls = open({str(tmp_path / 'calls')!r}, 'a'); calls.write('.')\n"
                f"chance = random.Random(calls.tell()); calls.close()\nreturn {noise}",
                head="import os, random")
    answer = diverge(bisector, cases=6, status=125)
    assert answer["mismatches"] == 0 and answer["nondeterministic"] > 0
    assert answer["examples"][0]["version"] == "new"


def test_regression_beside_nondeterminism(bisector):
    python_pair("return n", "return random.random() if n < 0 else n + (n == 7)",
                head="import random")
    answer = diverge(bisector, status=1)
    assert answer["mismatches"] == 1
    assert calls(answer) == {"nondeterministic": "f(-1)", "value": "f(7)"}


def test_timeouts_on_both_sides_do_not_eat_the_budget(bisector):
    python_pair(*["while n < 0:\n    pass\nreturn n"] * 2)
    answer = diverge(bisector, "--call-timeout", "100ms", cases=2000, status=0)
    assert answer["reached"] == 2000 and 0 < answer["stopped"] < 60


@pytest.mark.slow
def test_slower_is_no_timeout(bisector):
    python_pair("return n", "end = time.process_time() + 0.06\n"
                "while time.process_time() < end:\n    pass\nreturn n", head="import time")
    assert diverge(bisector, cases=4, status=0)["reached"] == 4
    both = diverge(bisector, cases=4, status=0, versions=("new.py", "new.py"))
    assert both["stopped"] == 0


def test_code_runs_in_a_scratch_folder_that_is_removed(bisector, tmp_path, monkeypatch):
    python_pair(*["open('litter', 'w').close()"] * 2)
    os.mkdir("temp")
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temp"))
    diverge(bisector, cases=5, status=0)
    assert sorted(os.listdir()) == [".bisector", "new.py", "old.py", "temp"]
    assert os.listdir("temp") == []


def test_revision_brings_its_own_neighbours(bisector, repo):
    repo.commit({"pkg/__init__.py": "", "pkg/sub/__init__.py": "", "pkg/limits.py": """\
                     def top():
                         value = 10
                         return value
                     """,
                 "pkg/sub/clamp.py": """\
                     from ..limits import top
                     def clamp(n: int):
                         return min(n, top())
                     """})
    write("pkg/limits.py", "def top():\n    value = 11\n    return value\n")
    versions = ("HEAD:pkg/sub/clamp.py", "pkg/sub/clamp.py")
    assert calls(diverge(bisector, versions=versions, status=1)) == {"value": "clamp(11)"}
    [example] = diverge(bisector, "--poi", "pkg/limits.py:2:value", versions=versions,
                        status=1)["examples"]
    assert example["new_stack"] == ["top (limits.py:2)", "clamp (clamp.py:3)"]
    assert repo.git("status", "--porcelain") == "M pkg/limits.py"
    assert "no file gone.py" in bisector("diverge", "HEAD:gone.py", versions[1], status=254).stderr


def test_suite(bisector):
    python_pair("half = n // 2\nreturn half", "pass\npart = int(n / 2)\nreturn part")
    saved = diverge(bisector, "--poi", "3:half", "--report", "suite.xz", versions=["old.py"],
                    status=0)
    assert saved["saved"] == 300
    os.rename("old.py", "kept.py")
    assert bisector.json("diverge", "suite.xz", "kept.py", status=0)["cases"] == 300
    assert calls(bisector.json("diverge", "suite.xz", "new.py", "--poi", "4:part", status=1))
    diverge(bisector, versions=("suite.xz", "kept.py"), cases=10, status=125)


@pytest.mark.parametrize("flags, message", [
    (["--poi", "3:nope"], ".py:3: no point nope; on that line: return, abs, n"),
    (["--poi", "3:n:2"], "no point n:2"),
    (["--poi", "n"], "[FILE:]LINE:NAME[:OCCURRENCE]"),
    (["--function", "g"], "no function g; there are: f"),
    (["--types", "lst(int)"], "unknown type lst"),
    (["--types", "5..1"], "range is empty"),
    (["--types", "int, int"], "cannot take 2 arguments"),
    (["--types", "t", "--define", "t={t}"], "has no value"),
])
def test_bad_requests_run_nothing(bisector, flags, message):
    python_pair("return abs(n)", "return abs(n)")
    assert message in bisector("diverge", "old.py", "new.py", *flags, status=254).stderr
    assert not os.path.exists(".bisector")
