"""The manual's recipe for west, run as it is written, on local remotes.

Debian lacks west. tests/run.sh gets it from conda-forge, if it finds micromamba."""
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


def follow_recipe(start):
    [steps] = [block.text for block in blocks("yaml") if block.text.startswith("# west-steps")]
    write("work/west-steps.yml", steps)
    script = "".join(block.text for block in blocks("bash") if "west-steps.yml" in block.text)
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
    culprit, output = follow_recipe(manifest.path)
    assert culprit == ids[3] and f"{lib[14]} raised the failure rate" in output
    assert head_of_lib() == lib[30]
