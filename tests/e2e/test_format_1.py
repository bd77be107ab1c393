"""Reports that release 0.1.0 wrote open whole, give the answers that it gave, and resume."""
import json
import lzma
import pathlib
import shutil
import zlib

import pytest
from format_1 import COMMANDS, FOLDER, project


def copy_of(name):
    """Brings the report here, and returns the status and answer that the release gave."""
    shutil.copy(FOLDER / name, name)
    kept = json.loads((FOLDER / f"{name}.json").read_text())
    if kept["answer"].get("next"):  # which run to make next is a choice, and no part of the answer
        del kept["answer"]["next"]
    return kept["status"], kept["answer"]


def within(answer, old):
    """The answer without the keys that were added since the old one."""
    if isinstance(answer, dict) and isinstance(old, dict):
        return {key: within(answer[key], old[key]) for key in old if key in answer}
    if isinstance(answer, list) and isinstance(old, list) and len(answer) == len(old):
        return list(map(within, answer, old))
    return pytest.approx(answer, rel=1e-4) if isinstance(answer, float) else answer


def iteration_ids(name):
    """Without the program's reader. Each frame is a stream, and the last may be unfinished."""
    stored, text = pathlib.Path(name).read_bytes(), b""
    while stored and name.endswith((".xz", ".gz")):
        stream = lzma.LZMADecompressor() if name.endswith(".xz") else zlib.decompressobj(31)
        text += stream.decompress(stored)
        stored = stream.unused_data
    records = map(json.loads, (text + stored).splitlines())
    return [record["id"] for record in records if record["type"] == "iteration"]


def test_each_gives_the_answer_that_it_gave(bisector):
    for name in COMMANDS:
        status, old = copy_of(name)
        assert within(bisector.json("report", name, status=status), old) == old, name
        for form in ("text", "html"):
            assert bisector("report", name, "--format", form, status=status).stdout


def test_each_is_exported_whole(bisector):
    for name in COMMANDS:
        status, old = copy_of(name)
        bisector("report", name, "--export", f"{name}.copy", status=status)
        assert iteration_ids(f"{name}.copy") == iteration_ids(name)
        old.pop("cut_short", None)
        pathlib.Path(f"{name}.copy").replace(name)
        assert within(bisector.json("report", name, status=status), old) == old, name


@pytest.fixture
def resume(bisector, repo):
    """Goes on with a report, in a repository with the same commits. It must keep what it held."""
    def run(name, *args, status):
        copy_of(name)
        held = iteration_ids(name)
        command = COMMANDS[name][0].split()[0]
        answer = bisector.json(command, "--resume", "--report", name, *args, status=status)
        assert iteration_ids(name)[:len(held)] == held
        return answer
    run.commits = project(repo)
    return run


def test_run_resumes(bisector, resume):
    for name in ("run.xz", "run-crashed.gz", "run-crashed.xz", "run.jsonl"):
        answer = resume(name, "-n", 10, status=1)
        assert (answer["iterations"], answer["cut_short"]) == (10, False)
    assert bisector("report", "run-crashed.gz", "--log", 2).stdout == (
        "oops: deadlock in iteration 2\n")


def test_compare_resumes(resume):
    cases = resume("compare.gz", "-n", 12, status=1)["cases"]
    assert {case["name"]: case["old"]["passed"] for case in cases} == {"steady": 12, "flaky": 12}
    assert [case["name"] for case in cases if case["significant"]] == ["flaky"]


def test_bisect_resumes(bisector, resume):
    for name in ("bisect.xz", "bisect-unfinished.gz"):
        assert resume(name, "--max-runs", "inf", status=0)["culprit"] == resume.commits[6]
    assert resume("bisect-manual.gz", status=125)["runs"] == 5
    assert bisector.json("bisect", "record", "fail", "new", "--report", "bisect-manual.gz",
                         status=125)["runs"] == 6


def test_transitions_resumes(resume):
    rates = ("--max-runs", 5000, "--switch-cost", 3)
    for name, flags in [("transitions.jsonl", ["--all"]), ("rates.xz", rates),
                        ("rates-unfinished.xz", rates)]:
        found = resume(name, *flags, status=0)["transitions"]
        assert [[change["older"], change["newer"]] for change in found] == [resume.commits[5:7]]


def test_order_resumes(resume):
    for name in ("order.gz", "order-unfinished.xz"):
        assert resume(name, "--max-runs", 99, status=0)["culprits"] == ["t5"]


def test_diverge_resumes(resume):
    answer = resume("diverge.xz", "--cases", 80, status=1)
    assert (answer["cases"], answer["examples"][0]["call"]) == (80, "f(71)")


def test_diverge_goes_on_with_other_inputs(bisector, resume):
    copy_of("diverge.xz")
    answer = bisector.json("diverge", "--resume", "--report", "diverge.xz", "-n", 60, status=1)
    assert (answer["cases"], len(answer["examples"])) == (60, 1)
    again = bisector.json("diverge", "--resume", "--report", "diverge.xz", "-n", 80, status=1)
    assert again["cases"] == 80 and again["mismatches"] >= answer["mismatches"] >= 6
