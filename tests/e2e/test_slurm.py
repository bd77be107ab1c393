"""--slurm and --srun, against real daemons."""
import lzma
import os
import pathlib
import signal
import subprocess

import pytest

from conftest import PATIENCE, PROGRAM, is_running, lines, sh, wait_until, write
from slurm_cluster import NODES, Cluster

pytestmark = [pytest.mark.slow, pytest.mark.skipif(os.geteuid() != 0, reason="slurmd needs root")]

# The first try notes where it runs and then hangs; a signal makes it fail as a test would.
HANGS_ONCE = """
    steps:
      - {class: flash, once: true, cmd: echo >> flashed}
      - class: test
        cmd: |
          test -z "$(ls $BISECT_ARTIFACT_DIR)" || exit 1
          test -e where && exit 0
          trap 'exit 1' TERM
          touch $BISECT_ARTIFACT_DIR/half
          echo $SLURM_JOB_ID $SLURMD_NODENAME $$ > where
          sleep 300 & wait
      - {class: shell, name: teardown, always: true, cmd: echo >> torn-down}
    """


@pytest.fixture(scope="module")
def daemons():
    with Cluster() as started:
        yield started


@pytest.fixture
def cluster(daemons, monkeypatch):
    for name in list(os.environ):
        if name.startswith(("SLURM_", "SRUN_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("SLURM_CONF", str(daemons.conf))
    wait_until(daemons.is_idle)
    yield daemons
    left = daemons.jobs()
    if left:
        daemons.tool("scancel", *left)
    assert not left


def start_hanging(bisector, *flags):
    write("steps.yml", HANGS_ONCE)
    run = bisector.start("run", "--steps", "steps.yml", "--slurm", *flags)
    wait_until(lambda: lines("where"))
    return run, *lines("where")[0].split()


def test_workers_run_on_both_nodes_into_one_report(bisector, cluster, monkeypatch):
    monkeypatch.setenv("ARTIFACTORY_TOKEN", "kept-at-home")
    write("steps.yml", r"""
        targets: [{name: n1, env: {BOARD: "a b"}}, {name: n2, env: {BOARD: é}}]
        steps:
          - {class: flash, once: true, cmd: echo >> flashed}
          - class: test
            results: tap
            cmd: |
              echo $SLURMD_NODENAME $BISECT_TARGET $BOARD$ARTIFACTORY_TOKEN >> seen
              until [ $(sort -u seen | wc -l) = 2 ]; do sleep 0.05; done
              printf '\xff\0\n'; seq 30000; echo $V > $BISECT_ARTIFACT_DIR/v
              printf '1..1\n%s 1 - case\n' "$V"
        """)
    answer = bisector.json("run", "--steps", "steps.yml", "-n", 6, "--report", "r.xz", "--sweep",
                           "V=ok,not ok", "--srun", "-p lab --constraint=board-{target}", status=1)
    assert set(lines("seen")) == {"n1 n1 a b", "n2 n2 é"} and len(lines("flashed")) == 2
    assert [(case["passed"], case["failed"]) for case in answer["cases"]] in (
        [(3, 0), (0, 3)], [(0, 3), (3, 0)])
    log = bisector("report", "r.xz", "--log", 1, text=False).stdout
    assert log.startswith(b"\xff\0\n1\n") and b"\n30000\n" in log
    assert len(os.listdir("r.xz.artifacts")) == len(list(pathlib.Path().glob("r.xz.*/*/v"))) == 6


def test_a_token_that_a_step_finds_on_the_node_is_masked(bisector, cluster, monkeypatch):
    monkeypatch.setenv("ARTIFACTORY_TOKEN", "kept-at-home")
    write("secret", "kept-at-home")
    write("steps.yml", r"""
        steps:
          - {class: test, name: whole, cmd: 'echo error: $(cat secret); false'}
          - class: test
            results: tap
            cmd: printf '1..1\nnot ok 1 - %s\n' $(cat secret)
        """)
    done = bisector("run", "--steps", "steps.yml", "--slurm", "-n", 1, "--report", "r.xz", status=1)
    assert "************: FAILED" in done.stdout and "error: ************" in done.stderr
    assert "kept-at" not in done.stdout + done.stderr + lzma.open("r.xz", "rt").read()


@pytest.mark.parametrize("fault", ["cancelled", "killed", "node lost"])
def test_a_lost_job_is_tried_again_and_is_no_failure(bisector, cluster, fault):
    run, job, node, _ = start_hanging(bisector, "-n", 2)
    if fault == "node lost":
        cluster.tool("scontrol", "update", f"NodeName={node}", "State=DOWN", "Reason=test")
    else:
        cluster.tool("scancel", *["--signal=KILL"] * (fault == "killed"), job)
    status = run.wait(PATIENCE)
    cluster.tool("scontrol", "update", f"NodeName={node}", "State=RESUME")
    answer = bisector.json("report")
    assert (status, answer["iterations"], answer["verdicts"]["good"]) == (0, 2, 2)
    assert len(lines("flashed")) == 2


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_no_job_is_left_behind(bisector, cluster, how):
    run, _, _, step = start_hanging(bisector, "-j2", f"--srun=--nodelist={NODES[0]}")
    wait_until(lambda: cluster.jobs("PENDING"))
    run.send_signal(how)
    assert run.wait(PATIENCE) == -how
    if how == signal.SIGINT:
        assert not cluster.jobs() and lines("torn-down")
    wait_until(lambda: not cluster.jobs() and not is_running(step))
    assert bisector.json("report")["iterations"] == 0


@pytest.mark.parametrize("outputs", ["", ", outputs: [built]"])
@pytest.mark.parametrize("search, source, key, found", [
    (("bisect", "--versions"), "echo $BISECT_VERSION", "culprit", "c"),
    (("reduce", "--items"), "cat $BISECT_ITEMS", "culprits", ["c"])])
def test_searches_with_no_repository(bisector, cluster, outputs, search, source, key, found):
    write("list", "a\nb\nc\n")
    write("Makefile", "built:\n\tcp source built\n")
    write("built", "by hand\n")
    write("steps.yml", f"""
        steps:
          - {{class: build, cmd: '{source} >source; make'{outputs}}}
          - {{class: test, cmd: '[ $SLURM_JOB_ID ] || exit 125; ! grep -x c built'}}
        """)
    answer = bisector.json(*search, "list", "--steps", "steps.yml", "--slurm", "--jobs",
                           2 if outputs else 1, status=0)
    assert answer[key] == found and lines("built") == ["by hand"]


def test_more_workers_than_the_cluster_has_room_for(bisector, cluster):
    answer = bisector.json("run", "--slurm", "-j4", "-n", 4, "--", "true", status=0)
    assert answer["iterations"] == 4


def test_a_board_whose_job_never_starts_holds_nothing_up(bisector, cluster):
    write("steps.yml", """
        targets: [{name: now}, {name: now+3600}]
        steps: [{class: test, cmd: echo >> ran}]
        """)
    flags = ["run", "--steps", "steps.yml", "--srun=--begin={target}"]
    run = bisector.start(*flags)
    wait_until(lambda: lines("ran"))
    bisector("monitor", run.pid, "--stop", status=0)
    assert run.wait(PATIENCE) == 0 and not cluster.jobs()
    answer = bisector.json(*flags, "-n", 4, status=0)
    assert [(board["passed"], board["aborted"]) for board in answer["boards"]] == [(4, 0), (0, 1)]


def test_a_replay_gets_its_artifacts_again_after_a_lost_job(bisector, cluster):
    bisector("run", "-n", 1, "--", "sh", "-c", "touch $BISECT_ARTIFACT_DIR/trace")
    judge = ("rm $BISECT_ARTIFACT_DIR/trace || exit; test -e lost && exit; "
             "touch lost; scancel $SLURM_JOB_ID; sleep 300")
    assert bisector.json("replay", "--slurm", "--", "sh", "-c", judge)["verdict"] == "good"


def test_a_pause_gives_the_nodes_back(bisector, cluster):
    run = bisector.start("run", "--slurm", "--", "sh", "-c", "echo $SLURM_JOB_ID >> jobs")
    wait_until(lambda: lines("jobs"))
    bisector("monitor", run.pid, "--pause", status=0)
    wait_until(lambda: not cluster.jobs())
    bisector("monitor", run.pid, "--continue", status=0)
    wait_until(lambda: len(set(lines("jobs"))) == 2)
    bisector("monitor", run.pid, "--stop", status=0)
    assert run.wait(PATIENCE) == 0


def test_searches_place_their_workers_too(bisector, cluster, repo):
    commits = [repo.commit({"n": str(i)}) for i in range(4)]
    test = ["--slurm", "-j2", "--", "sh", "-c",
            'test -n "$SLURM_JOB_ID" || exit 125; test $(cat n) -lt 2']
    ends = commits[0], commits[-1]
    assert bisector.json("bisect", *ends, *test, status=0)["culprit"] == commits[2]
    assert bisector.json("compare", *ends, "-n", 6, *test, status=1)["cases"][0]["significant"]
    found = bisector.json("transitions", *ends, *test, status=0)["transitions"]
    assert [change["newer"] for change in found] == [commits[2]]


def test_what_slurm_refuses_is_an_error_not_a_verdict(bisector, cluster):
    refused = bisector("run", "--srun=--partition=nowhere", "-n", 1, "--", "true", status=254)
    assert "Invalid partition" in refused.stderr.splitlines()[-1]
    assert "options of srun" in bisector("run", "--srun", "lab", "--", "true", status=254).stderr
    assert "not in PATH" in bisector("run", "--slurm", "--", "/bin/true", status=254,
                                     env={**os.environ, "PATH": "/nowhere"}).stderr


@pytest.mark.parametrize("memory", [[], ["--mem=500"]])
def test_workers_inside_an_allocation_run_at_once(memory):
    meet = "echo >> met; until [ $(wc -l < met) = 3 ]; do sleep 0.05; done"
    with Cluster(cpus=3) as own:
        subprocess.run(["salloc", "-N1", "-n3", *memory, PROGRAM, "run", "--slurm", "-j3", "-n3",
                        "-otimeout=60", *sh(meet)], env={**os.environ, **own.env},
                       stdin=subprocess.DEVNULL, timeout=PATIENCE, check=True)
