"""The manual's recipes for west and repo, run as they are written, on local remotes.

Debian's main archive has neither program. tests/run.sh gets west from conda-forge, if it finds
micromamba. `repo` also needs a clone of its own sources, whose path is
$REPO_URL and whose branch is $REPO_REV."""
import json
import os
import pathlib
import shutil
import subprocess

import pytest
from conftest import PROGRAM, Repo, write
from histories import line, rate
from manual_pages import blocks

pytestmark = pytest.mark.slow
APP = {"Makefile": "rate: ../lib/rate\n\tcp $< $@\n",
       "flaky-test": "#!/bin/sh\nexec lib/test.sh app/rate\n"}
PINS = (0, 4, 9, 22, 26, 30)


@pytest.fixture
def lib(tmp_path, monkeypatch):
    """The ids of a project whose 14th commit makes the test flaky."""
    home = tmp_path / "home"
    write(home / "bin/bisector", f'#!/bin/sh\nexec "{PROGRAM}" "$@" --confidence 99.9\n')
    write(home / ".gitconfig", "[user]\nname = t\nemail = t@example.invalid\n[color]\nui = no\n")
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(home / ".gitconfig"))
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")
    monkeypatch.setenv("PATH", f"{home}/bin:{os.environ['PATH']}")
    app = Repo("remotes/app")
    for name, text in APP.items():
        (app.path / name).write_text(text)
    (app.path / "flaky-test").chmod(0o755)
    app.git("add", ".")
    app.commit()
    return line(Repo("remotes/lib"), 30, {14: rate(60)})


def follow_recipe(tool, start):
    [steps] = [block.text for block in blocks("yaml") if block.text.startswith(f"# {tool}-steps")]
    write(f"work/{tool}-steps.yml", steps)
    script = "".join(block.text for block in blocks("bash") if f"{tool}-steps.yml" in block.text)
    done = subprocess.run(["bash", "-ec", script], cwd=start, stdin=subprocess.DEVNULL,
                          capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    return json.loads(pathlib.Path("work/outer.json").read_text())["culprit"], done.stdout


def head_of_lib():
    return subprocess.check_output(["git", "rev-parse", "HEAD"], cwd="work/lib", text=True).strip()


@pytest.mark.skipif(not shutil.which("west"), reason="needs west")
def test_west(lib, tmp_path):
    manifest = Repo("work/manifest")
    ids = [manifest.commit({"west.yml": f"""
        manifest:
          projects:
          - {{name: app, url: "file://{tmp_path}/remotes/app", revision: main}}
          - {{name: lib, url: "file://{tmp_path}/remotes/lib", revision: "{lib[pin]}"}}
        """}) for pin in PINS]
    manifest.git("tag", "v1.0", ids[0])
    subprocess.run(["west", "init", "-l", "manifest"], cwd="work", check=True)
    culprit, output = follow_recipe("west", manifest.path)
    assert culprit == ids[3] and f"{lib[14]} raised the failure rate" in output
    assert head_of_lib() == lib[30]


@pytest.mark.skipif(not shutil.which("repo") or not os.path.isdir(os.environ.get("REPO_URL", "")),
                    reason="needs repo, and its sources in $REPO_URL")
def test_repo(lib, tmp_path):
    def manifest(revision):
        return (f'<manifest><remote name="origin" fetch="file://{tmp_path}/remotes"/>'
                '<default remote="origin" revision="main"/><project name="app"/>'
                f'<project name="lib" revision="{revision}"/></manifest>')

    Repo("remotes/manifest").commit({"default.xml": manifest("main")})
    for night, pin in enumerate(PINS):
        write(f"work/nightly/{night}.xml", manifest(lib[pin]))
    subprocess.run(["repo", "init", "--no-repo-verify", "--no-clone-bundle", "-b", "main", "-u",
                    f"file://{tmp_path}/remotes/manifest"], cwd="work", check=True,
                   stdin=subprocess.DEVNULL)
    culprit, output = follow_recipe("repo", "work")
    assert culprit == "nightly/3.xml" and f"{lib[14]} raised the failure rate" in output
    assert head_of_lib() == lib[30]
