"""The LISA-test class, on a stand-in for exekall and on a real one if that is on PATH."""
import json
import os
import pathlib
import re
import shutil
import sys
import tarfile

import pytest
from conftest import ROOT

DATA = ROOT / "tests" / "data" / "exekall"
REAL = "exekall run board_suite --goal '*ResultBundle' --allow '*Board'"


@pytest.fixture(params=["stand-in", "real"])
def lisa(request, bisector, monkeypatch):
    """Runs the suite once for each item of `cases`."""
    is_real = request.param == "real"
    if is_real and not shutil.which("exekall"):
        pytest.skip("exekall is not on PATH")
    library = os.environ.get("PYTHONPATH", "") if is_real else DATA / "stand_in"
    monkeypatch.setenv("PYTHONPATH", f"{DATA}:{library}")
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    cmd = REAL if is_real else f"{sys.executable} -m run_suite"

    def run(cases, *args, then="true", status=None):
        step = {"class": "LISA-test", "cmd": f"{cmd} && {then}", "env": {"CASES": cases}}
        pathlib.Path("steps.yml").write_text(json.dumps({"steps": [step]}))
        return bisector.json("run", "--steps", "steps.yml", "-n", len(cases), *args, status=status)
    return run


def test_each_result_is_a_case(bisector, lisa):
    answer = lisa(["", "fail", "error"], status=1)
    outcomes = ("passed", "failed", "error", "skipped", "undecided")
    assert {case["name"]: [case[key] for key in outcomes] for case in answer["cases"]} == {
        "Board:test_slack": [2, 1, 0, 0, 0], "Board:test_link": [2, 0, 1, 0, 0],
        "Board:test_noise": [0, 0, 0, 0, 3], "Board:test_big_cores": [0, 0, 0, 3, 0]}
    assert (answer["verdicts"]["good"], answer["verdicts"]["bad"]) == (1, 2)

    text = bisector("report", "-oshow-details").stdout
    assert "slack: 12" in text and "Traceback" in text
    assert "Traceback" not in bisector("report", "-oshow-details=msg").stdout
    bisector("report", "-otestcase=*link", status=1)
    bisector("report", "-otestcase=*link", "-oignore-excep=*.OSError", status=0)

    [case] = bisector.json("report", "-oshow-details", "-otestcase=*slack")["cases"]
    [uuid] = [found["uuid"] for found in case["details"] if found["outcome"] == "failed"]
    [case] = bisector.json("report", f"-oresult-uuid={uuid}", status=1)["cases"]
    assert (case["passed"], case["failed"]) == (0, 1)


def test_metrics_are_measurements(lisa):
    [metric] = lisa(["", "fail", ""])["metrics"]
    assert re.fullmatch("slack:.*test_slack.*", metric["name"])
    assert (metric["n"], metric["median"]) == (2, 12)


def test_artifacts_are_archived_without_hidden_files(bisector, lisa):
    lisa([""], then='touch "$EXEKALL_ARTIFACT_DIR"/{.cache,trace.dat}', status=0)
    [archive] = pathlib.Path("exekall_artifacts").iterdir()
    with tarfile.open(archive) as tar:
        names = {os.path.basename(name) for name in tar.getnames()}
    assert {"VALUE_DB.pickle.xz", "trace.dat"} <= names and ".cache" not in names
    text = bisector("report", "-oshow-artifact-dirs", "-oexport-logs=logs").stdout
    assert archive.name in text
    assert archive.samefile("logs/LISA-test/1/lisa_artifacts.tar.gz")


def test_artifact_options(bisector, lisa, monkeypatch):
    monkeypatch.setenv("EXEKALL_ARTIFACT_ROOT", "kept")
    lisa([""], "-odelete-artifact", "-oprune-db=no", status=0)
    assert os.listdir("kept") == []
    bisector("report", "-oexport-logs=logs")
    assert os.path.getsize("logs/LISA-test/1/VALUE_DB.pickle.xz")
    lisa([""], "-ocompress-artifact=no", status=0)
    assert len(list(pathlib.Path("kept").glob("*/VALUE_DB.pickle.xz"))) == 1


@pytest.mark.parametrize("then, status, said", [
    ("exit 20", 0, "returned 20"),  # LISA's status when a test skips
    ("exit 1", 1, "no test case failed"),
    ('rm "$EXEKALL_ARTIFACT_DIR"/VALUE_DB*', 125, "left no VALUE_DB"),
    ('truncate -s 99 "$EXEKALL_ARTIFACT_DIR"/VALUE_DB*', 125, "cannot read VALUE_DB")])
def test_status_and_database_both_count(lisa, then, status, said):
    assert said in lisa([""], then=then, status=status)["steps"][0]["endings"][0]["what"]


def test_git_clean_spares_the_archives(lisa, repo):
    repo.commit()
    lisa([""], "--git-clean", status=0)
    assert len(os.listdir("exekall_artifacts")) == 1
