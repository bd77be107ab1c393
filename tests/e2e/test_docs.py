"""Runs the commands that the manual shows, and checks its steps files, flags and links.

Each `sh` or `console` block runs in a new project, and manual_scenes.py supplies the files that it
names. Every command must exit 0, unless the block's opening line, which readers do not see, says:

    ```sh exit=1,0,125               one status for each command of the block, in order
    ```console exit=1 output=same    also, the quoted lines are what the command prints on stdout
    ```console output=alike          the same, but numbers, commit ids and spacing may differ

Quoted output must have one of the last two. In it, a line of three dots stands for any lines. The
program is seeded, and the flaky test fails in fixed iterations. Keep a new scene as free of chance,
so that no status flakes.
The JSON of each report that an example leaves may have only the keys that docs/json.md lists.
A tutorial's blocks run one after another, in an empty folder.
To run one page: pytest tests/e2e/test_docs.py -k 'test_commands and PAGE'
"""
import os
import pathlib
import re
import shlex
import subprocess
from xml.etree import ElementTree

import pytest
from conftest import PROGRAM, ROOT, lines, write
from histories import ram_noises
from manual_json import named_words, unlisted_keys
from manual_pages import PAGES, anchors, blocks, commands, label, links, note, prose, recipe, shows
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


def is_run(text):
    return not any(word in text for word in NOT_RUN)


EXAMPLES = [block for block in blocks("sh", "console")
            if any(is_run(command.text) for command in commands(block))]
GUIDES = {page: [block for block in EXAMPLES if block.page == page]
          for page in ("tutorial", "board-tutorial", "README")}
GUIDES["README"].insert(0, GUIDES["tutorial"][0])  # which makes its repository


@pytest.fixture
def shell(monkeypatch, tmp_path_factory):
    """Runs a script with the program and its examples installed, and ./bin on the PATH. The
    result's `statuses` are those of every call of `bisector`, however nested."""
    prefix = tmp_path_factory.mktemp("prefix")
    calls = prefix / "calls"
    write(prefix / "bin/bisector", f"""\
        #!/bin/sh
        case $1 in bisect | compare) name=$1; shift; set -- $name $SEARCH_FLAGS "$@" ;; esac
        {shlex.quote(PROGRAM)} "$@"
        status=$?
        echo $status >>{calls}
        exit $status
        """)
    (prefix / "share/doc").mkdir(parents=True)
    (prefix / "share/doc/bisector").symlink_to(ROOT)
    monkeypatch.setenv("PATH", f"{prefix}/bin:{os.getcwd()}/bin:/usr/bin:{os.environ['PATH']}")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    # Go's cache stays where it was, since filling a new one takes long.
    monkeypatch.setenv("XDG_CACHE_HOME", os.environ.get("XDG_CACHE_HOME")
                       or os.path.expanduser("~/.cache"))
    monkeypatch.setenv("HOME", str(tmp_path_factory.mktemp("home")))

    def run(script, **variables):
        done = subprocess.run(["bash", "-c", script], env={**os.environ, **variables}, timeout=600,
                              stdin=subprocess.DEVNULL, capture_output=True, text=True)
        done.statuses = set(map(int, lines(calls)))
        return done
    return run


def check_blocks(shell, shown_blocks, stand_ins, kept):
    """Runs the blocks in one shell. Each command's output and status go in the folder `kept`."""
    shown = [(block, command) for block in shown_blocks for command in commands(block)
             if is_run(command.text)]
    script = "set -o pipefail\n" + "".join(
        f"{{ {command.text}\n}} >{kept}/{number}\necho $? >>{kept}/statuses\n"
        for number, (_, command) in enumerate(shown))
    for placeholder, real in stand_ins.items():
        script = script.replace(placeholder, real)
    assert not re.search(r"://(?!127\.0\.0\.1:)", script), "give the URL a stand-in"
    done = shell(script)
    outputs = [(kept / str(number)).read_text(errors="replace") for number in range(len(shown))]
    stated = [command.status for _, command in shown]
    assert list(map(int, lines(kept / "statuses"))) == stated, \
        "".join(output[-2000:] for output in [*outputs, done.stderr])
    assert done.statuses <= {0, *stated, *([1] if "git bisect run" in script else [])}, done.stderr
    for (block, command), output in zip(shown, outputs):
        if likeness := note(block, "output"):
            assert shows(command.output, output, {"same": False, "alike": True}[likeness]), \
                f"{label(block)}: $ {command.text}\n{output}"
    assert not re.search(r"not found|--notify|not uploaded", done.stderr)


@pytest.mark.slow
@pytest.mark.parametrize("page", GUIDES)
def test_guide(shell, monkeypatch, tmp_path_factory, page):
    """As a new user: git knows no name. The noise is seeded, and a search's costs are fixed, since
    measured ones would give it another path on a busy machine."""
    for name in [name for name in os.environ if name.startswith(("GIT_AUTHOR", "GIT_COMMITTER"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("BASH_ENV", str(ROOT / "tests/e2e/repeatable.bash"))
    monkeypatch.setenv("SEARCH_FLAGS", "--switch-cost 3 --flash-cost 1 --builders 0")
    if page == "board-tutorial":
        monkeypatch.setenv("RAM_NOISES", str(ram_noises(tmp_path_factory.mktemp("noises"))))
    check_blocks(shell, GUIDES[page], {}, tmp_path_factory.mktemp("kept"))


@pytest.mark.slow
@pytest.mark.parametrize("block", [b for b in EXAMPLES if b.page not in GUIDES], ids=label)
def test_commands(bisector, repo, shell, request, tmp_path_factory, block):
    project(repo)
    scene = Scene(bisector, request.addfinalizer)
    scene.set_for(block.page, "\n".join(c.text for c in commands(block) if is_run(c.text)))
    check_blocks(shell, [block], scene.stand_ins, tmp_path_factory.mktemp("kept"))
    for report in pathlib.Path().rglob("*.xz"):
        assert unlisted_keys(bisector.json("report", report)) == set(), "see docs/json.md"


def test_json_keys_of_commands_that_leave_no_report(bisector):
    for name in ("a.xz", "b.xz"):
        bisector("run", "-n", 2, "--report", name, "--", "true", status=0)
    for command in ("compare a.xz b.xz", "merge a.xz b.xz", "list", "history", "plan 5/100 20%",
                    "monitor all"):
        assert unlisted_keys(bisector.json(*command.split())) == set(), command


def test_the_json_page_names_nothing_that_the_program_lacks():
    sources = [path for folder in ("src", "stats", "steps", "reports")
               for path in (ROOT / folder).rglob("*.[ch]")]
    written = {word for path in sources
               for word in re.findall(r'(?<=["|])[\w-]+(?=["|])', path.read_text())}
    assert named_words() - written == set()


def test_quoted_output_is_compared_line_by_line():
    output = "3f2a9c01 failed\n  12 of 40  30.0%\nend\n"
    assert shows(["3f2a9c01 failed", "...", "end", ""], output, False)
    assert shows(["77aa0000 failed", "9 of 40 22.5%", "..."], output, True)
    assert not shows(["77aa0000 failed", "..."], output, False)
    assert not shows(["77aa0000 passed", "..."], output, True)
    assert not shows(["3f2a9c01 failed", "end"], output, True)


@pytest.mark.slow
@pytest.mark.parametrize("event, status, words", [
    ("pull_request", 1, "Regression"), ("workflow_dispatch", 0, "raised the failure rate")])
def test_github_recipe(shell, repo, event, status, words):
    project(repo)
    repo.git("checkout", "-q", "new~1")
    steps = recipe(".github/workflows/flaky.yml")["jobs"]["flaky"]["steps"]
    conditions = ("always()", f"github.event_name == '{event}'")
    scripts = [step["run"] for step in steps
               if "run" in step and step.get("if", "always()") in conditions]
    done = [shell(f"set -e\n{script}", OLD="v1.0", GITHUB_STEP_SUMMARY="summary")
            for script in filter(is_run, scripts)]
    assert [step.returncode for step in done] == [status, 0]
    assert done[-1].statuses == {status}
    for name in ("summary", "flaky/report.html"):
        assert words in pathlib.Path(name).read_text()


@pytest.mark.slow
@pytest.mark.parametrize("name, status, words", [
    ("gate", 1, "Regression"), ("bisect", 0, "raised the failure rate")])
def test_gitlab_recipe(shell, repo, name, status, words):
    project(repo)
    jobs = recipe(".gitlab-ci.yml")
    job = {**jobs[jobs[name]["extends"]], **jobs[name]}
    script = "\n".join(["set -eo pipefail", *filter(is_run, job["before_script"]), *job["script"]])
    done = shell(script, OLD="v1.0", CI_MERGE_REQUEST_DIFF_BASE_SHA="v1.0")
    assert (done.returncode, done.statuses) == (status, {status})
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


def test_all_quoted_output_is_checked():
    for block in blocks("console"):
        assert note(block, "output") or not any(c.output for c in commands(block)), label(block)


def test_only_one_page_lists_json_keys():
    for page in set(PAGES) - {ROOT / "docs/json.md"}:
        assert not re.search(r"^#+ JSON|In JSON,|\| JSON key", prose(page), re.M), page


def test_no_page_or_command_escapes():
    assert {ROOT / link.partition("#")[0] for link in links(PAGES[0])} >= set(PAGES[1:])
    for page in PAGES:
        assert not re.search(r"^    (\$ )?bisector ", prose(page), re.M), f"{page}: use ```sh"
    shown = "".join(block.text for block in blocks("sh", "console", "yaml"))
    assert [word for word in NOT_RUN if word not in shown] == []
