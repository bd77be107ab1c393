"""Runs the commands that the manual shows, and checks its steps files, flags and links."""
import os
import pathlib
import re
import shlex
import subprocess
from xml.etree import ElementTree

import pytest
from conftest import PROGRAM, ROOT, lines, write
from manual_pages import PAGES, anchors, blocks, commands, label, links, prose, recipe
from manual_scenes import Scene, project

# A command that holds one of these is not run. Its flags are still checked.
NOT_RUN = {
    "--slurm": "needs a cluster; test_slurm.py starts one",
    "--srun": "needs a cluster; test_slurm.py starts one",
    "monitor-server": "needs a desktop; test_monitor.py starts a bus",
    "cmake ": "builds and installs the program; test_package.py does",
    "apt-get ": "installs packages",
    "examples/quickstart.sh": "builds the program; test_bisect_examples.py runs the rest",
    "tests/run.sh": "runs these tests",
}
SOURCE_PATH = re.compile(r"(?<![\w/.-])(?:examples|reports|src|stats|steps|tests)/[\w/.*-]*[\w/*]")
SHELL_BLOCKS = blocks("sh", "console")


def runnable(texts):
    return [text for text in texts if not any(word in text for word in NOT_RUN)]


def is_answer(status, command):
    """1 is a verdict too, but the suites here do depend on their order."""
    if "--manual" in command:
        return status == 125
    return status == 0 or (status == 1 and "order" not in command.split())


@pytest.fixture
def shell(repo, monkeypatch, tmp_path_factory):
    """Runs a script in the project. Every call of `bisector`, however nested, must answer."""
    project(repo)
    calls = tmp_path_factory.mktemp("calls") / "calls"
    write("bin/bisector", f"""\
        #!/bin/sh
        {shlex.quote(PROGRAM)} "$@"
        status=$?
        echo "$status $*" >>{calls}
        exit $status
        """)
    monkeypatch.setenv("PATH", f"{repo.path}/bin:/usr/bin:{os.environ['PATH']}")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    # Go's cache stays where it was, since filling a new one takes long.
    monkeypatch.setenv("XDG_CACHE_HOME", os.environ.get("XDG_CACHE_HOME")
                       or os.path.expanduser("~/.cache"))
    monkeypatch.setenv("HOME", str(tmp_path_factory.mktemp("home")))

    def run(script, **variables):
        done = subprocess.run(["bash", "-c", script], env={**os.environ, **variables}, timeout=600,
                              stdin=subprocess.DEVNULL, capture_output=True, text=True)
        for status, command in (call.split(" ", 1) for call in lines(calls)):
            assert is_answer(int(status), command), f"{command}\n{done.stderr[-2000:]}"
        return done
    return run


@pytest.mark.slow
@pytest.mark.parametrize("block", [b for b in SHELL_BLOCKS if runnable(commands(b))], ids=label)
def test_commands(bisector, shell, request, block):
    shown = runnable(commands(block))
    scene = Scene(bisector, request.addfinalizer)
    scene.set_for(block.page, "\n".join(shown))
    script = "".join(f'{command}\necho $? >>"$STATUSES"\n' for command in shown)
    for placeholder, real in scene.stand_ins.items():
        script = script.replace(placeholder, real)
    assert not re.search(r"://(?!127\.0\.0\.1:)", script), "give the URL a stand-in"
    done = shell(script, STATUSES=os.path.abspath("statuses"))
    for command, status in zip(shown, map(int, lines("statuses")), strict=True):
        ok = is_answer(status, command) if command.startswith("bisector") else status == 0
        assert ok, f"{command}\n{done.stderr[-2000:]}"
    assert not re.search(r"not found|--notify|not uploaded", done.stderr)


def test_the_answer_shown_for_plain_counts_is_the_real_one(shell):
    [block] = [block for block in SHELL_BLOCKS if "compare 2/200" in block.text]
    assert shell(commands(block)[0]).stdout == block.text.split("\n", 1)[1]


@pytest.mark.slow
@pytest.mark.parametrize("event, status, words", [
    ("pull_request", 1, "Regression"), ("workflow_dispatch", 0, "raised the failure rate")])
def test_github_recipe(shell, repo, event, status, words):
    repo.git("checkout", "-q", "new~1")
    steps = recipe(".github/workflows/flaky.yml")["jobs"]["flaky"]["steps"]
    conditions = ("always()", f"github.event_name == '{event}'")
    scripts = [step["run"] for step in steps
               if "run" in step and step.get("if", "always()") in conditions]
    statuses = [shell(f"set -e\n{script}", OLD="v1.0", GITHUB_STEP_SUMMARY="summary").returncode
                for script in runnable(scripts)]
    assert statuses == [status, 0]
    for name in ("summary", "flaky/report.html"):
        assert words in pathlib.Path(name).read_text()


@pytest.mark.slow
@pytest.mark.parametrize("name, status, words", [
    ("gate", 1, "Regression"), ("bisect", 0, "raised the failure rate")])
def test_gitlab_recipe(shell, name, status, words):
    jobs = recipe(".gitlab-ci.yml")
    job = {**jobs[jobs[name]["extends"]], **jobs[name]}
    script = "\n".join(["set -eo pipefail", *runnable(job["before_script"]), *job["script"]])
    assert shell(script, OLD="v1.0", CI_MERGE_REQUEST_DIFF_BASE_SHA="v1.0").returncode == status
    assert words in pathlib.Path("flaky/report.html").read_text()
    if name == "gate":
        assert ElementTree.parse(job["artifacts"]["reports"]["junit"]).findall(".//failure")


@pytest.mark.parametrize("block", [b for b in blocks("yaml") if b.page != "ci"], ids=label)
def test_steps_files(bisector, block):
    bisector("run", "--steps", write("steps.yml", block.text), "--dry-run", status=0)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_flags_exist(bisector, page):
    """In every block and in the running text, so also where a command is not run."""
    names = "|".join(re.findall(r"^  ([a-z-]+)  ", bisector("--help").stdout, re.M))
    text = page.read_text().replace("\\\n", "")
    for name, rest in re.findall(rf"(?:bisector |`)({names}) ([^`|\n]*)", text):
        own = re.sub(r"'.*?'| (--|bisector) .*", "", f" {rest}")
        for flag in re.findall(r" --(?:no-)?([a-z][a-z-]*)", own):
            assert re.search(rf"--(no-)?{flag}(?![a-z-])", bisector(name, "--help").stdout), rest


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_and_paths_lead_somewhere(page):
    for link in links(page):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), link
    for path in SOURCE_PATH.findall(page.read_text()):
        assert list(ROOT.glob(path.replace("NAME", "*"))), path


def test_no_page_or_command_escapes():
    assert {ROOT / link.partition("#")[0] for link in links(PAGES[0])} >= set(PAGES[1:])
    for page in PAGES:
        assert not re.search(r"^    (\$ )?bisector ", prose(page), re.M), f"{page}: use ```sh"
    shown = "".join(block.text for block in blocks("sh", "console", "yaml"))
    assert [word for word in NOT_RUN if word not in shown] == []
