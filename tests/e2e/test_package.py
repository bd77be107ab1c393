"""The installed product, the Debian package, and the files derived from the tables."""
import json
import os
import pathlib
import pwd
import re
import shutil
import subprocess
import tempfile

import jsonschema
import pytest
import yaml
from conftest import PATIENCE, PROGRAM, ROOT, SANITIZED, write

BUILD = pathlib.Path(PROGRAM).parent
needs_plain_build = pytest.mark.skipif(SANITIZED, reason="only the plain build is packaged")


def output(*argv, **options):
    return subprocess.run(argv, check=True, text=True, stdout=subprocess.PIPE, **options).stdout


def command_names(bisector):
    return re.findall(r"^  ([a-z-]+)  ", bisector("--help").stdout, re.M)


def test_every_help_has_an_example_whose_flags_exist(bisector):
    names = command_names(bisector)
    assert {"run", "report", "list"} <= set(names)
    for name in names:
        text = bisector(name, "--help", status=0).stdout
        assert (ROOT / re.search(r"^Manual: (.*)", text, re.M)[1]).exists()
        examples = text.split("Examples:\n")[1].split("\n\n")[0]
        assert f"bisector {name}" in examples
        for command, flags in re.findall(r"bisector ([a-z-]+)(.*?)(?: -- |$)", examples, re.M):
            known = bisector(command, "--help").stdout
            for flag in re.findall(r"(?<= )--(?:no-)?([a-z-]+)", flags):
                assert re.search(rf"--(no-)?{flag}\b", known), (name, flag)


def test_every_question_answers_in_every_format(bisector):
    questions = bisector("--help").stdout.split("Supporting commands")[0]
    for name in re.findall(r"^  ([a-z-]+)  ", questions, re.M):
        formats = re.search(r"\n  --format ([a-z|]+)", bisector(name, "--help").stdout)[1]
        assert {"text", "json", "markdown", "html"} <= set(formats.split("|")), name


@pytest.mark.slow
def test_man_page_formats_cleanly(bisector):
    write("bisector.1", bisector("generate", "man", status=0).stdout)
    shown = subprocess.run(["man", "--warnings", "-l", "bisector.1"], text=True, check=True,
                           capture_output=True, env={**os.environ, "MANWIDTH": "200"})
    assert shown.stderr == ""
    for name in command_names(bisector):
        assert f"bisector {name} [FLAGS]" in shown.stdout
    schema = json.loads(bisector("generate", "schema").stdout)
    options = {key for rule in schema["definitions"]["step"]["allOf"]
               for key in rule["then"]["properties"] if "_" not in key}
    for text in (shown.stdout, bisector("step-help", status=0).stdout):
        listed = set(re.findall(r"^ +([a-z-]+)", text, re.M))
        assert options - listed <= {"class", "name", "cat", "steps"}


def test_help_lists_each_flag_once_under_its_topic(bisector):
    for name in command_names(bisector):
        listed = re.findall(r"^  (?:-\w, )?(--[a-z-]+)", bisector(name, "--help").stdout, re.M)
        completed = re.search(rf"^    {name}\)\n.*?flags='(.*?)'",
                              bisector("generate", "bash").stdout, re.M | re.S)[1]
        assert sorted(listed) == sorted(completed.split())
    topics = dict(part.split(":\n", 1) for part in bisector("run", "--help").stdout.split("\n\n")
                  if ":\n" in part)
    assert "--baseline" in topics["Flags"] and "--resume" in topics["The report"]


@pytest.mark.parametrize("line, expected", [
    ("bisector rep", {"report"}),
    ("git bisector edi", {"edit"}),
    ("bisector run --dry", {"--dry-run"}),
    ("bisector list --format j", {"json"}),
    ("bisector compare x", {r"x\$\(\>ran\)"}),
])
def test_bash_completion(bisector, repo, line, expected):
    repo.commit()
    repo.git("branch", "x$(>ran)")
    write("completion", bisector("generate", "bash").stdout)
    script = f"""source completion; COMP_WORDS=({line}); COMP_CWORD={line.count(" ")}
                 _bisector; printf '%s\\n' "${{COMPREPLY[@]}}" """
    assert set(output("bash", "-c", script).split()) - {"replay"} == expected
    assert not os.path.exists("ran")


@pytest.mark.slow
def test_zsh_completion(bisector):
    write("functions/_bisector", bisector("generate", "zsh").stdout)
    write("complete.zsh", r"""
        zmodload zsh/zpty
        zpty shell zsh -f -i
        zpty -w shell 'fpath=(functions $fpath); autoload compinit; compinit -u -D'
        zpty -w shell 'bisector() { print "got:${*}:end" }'
        zpty -w shell $'bisector ru\t--dry\t--format js\t'
        zpty -r shell screen '*got:run*:end*'
        print -r $screen
        """)
    assert "got:run --dry-run --format json:end" in output("zsh", "complete.zsh", timeout=PATIENCE)


def test_schema_agrees_with_the_option_tables(bisector):
    schema = json.loads(bisector("generate", "schema", status=0).stdout)
    jsonschema.Draft7Validator.check_schema(schema)
    validator = jsonschema.Draft7Validator(schema)
    for rule in schema["definitions"]["step"]["allOf"]:
        name = rule["if"]["properties"]["class"]["enum"][0]
        listed = bisector("step-help", name).stdout.split("Report options")[0]
        keys = {key for key in rule["then"]["properties"] if "_" not in key}
        assert keys - {"class", "name", "cat", "steps"} == set(
            re.findall(r"^  ([a-z-]+)", listed, re.M))

    for step in [
        "{class: test, cmd: x, timeout: 5m, once: yes, env: {A: [1, 2]}, results: tap}",
        "{class: macro, iterations: inf, steps: [{class: build, cmd: x, kill_timeout: 2}]}",
        "{class: test, cmd: x, timout: 5}", "{class: test, cmd: x, trials: 0}",
        "{class: test, cmd: x, timeout: soon}", "{class: test, cmd: x, on-timeout: good}",
        "{class: build, cmd: x, results: tap}", "{class: macro}", "{class: tset, cmd: x}",
        "{class: test, cmd: x, name: a.b}",
    ]:
        path = write("steps.yml", f"steps: [{step}]")
        accepted = bisector("run", "--steps", path, "--dry-run").returncode == 0
        assert validator.is_valid(yaml.safe_load(path.read_text())) == accepted, step
    for path in (ROOT / "examples").rglob("*.yml"):
        document = yaml.safe_load(path.read_text())
        assert "steps" not in document or validator.is_valid(document), path


@pytest.fixture
def open_folder():
    """One that a user other than root can enter."""
    folder = pathlib.Path(tempfile.mkdtemp())
    folder.chmod(0o777)
    yield folder
    shutil.rmtree(folder)


def check_installed(prefix, home):
    """Runs installed examples through `git bisector`, away from the checkout and not as root."""
    nobody = pwd.getpwnam("nobody")
    identity = {"user": nobody.pw_uid, "group": nobody.pw_gid} if os.getuid() == 0 else {}
    options = {"cwd": home, "env": {"PATH": f"{prefix}/bin:/usr/bin:/bin", "HOME": str(home)},
               **identity}
    assert "good commit" in output("git", "bisector", "run", "-n2", "--", "true", **options)
    assert "bisector run" in output("git", "bisector", "--help", **options)
    options["env"]["BASH_ENV"] = shutil.copy(ROOT / "tests/e2e/repeatable.bash", home)
    for example in ("quickstart", "order", "transitions"):
        assert output(f"{prefix}/share/doc/bisector/examples/{example}/run.sh", **options)
    for file in ("bash-completion/completions/bisector", "zsh/vendor-completions/_bisector",
                 "bisector/steps.schema.json"):
        assert (prefix / "share" / file).stat().st_size


@pytest.mark.slow
@needs_plain_build
def test_cmake_install(open_folder):
    output("cmake", "--install", BUILD, "--prefix", open_folder / "prefix")
    check_installed(open_folder / "prefix", open_folder)


@pytest.mark.slow
@needs_plain_build
def test_debian_package(open_folder):
    output("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", ".")
    package, = pathlib.Path().glob("bisector_*.deb")
    depends = output("dpkg-deb", "--field", package, "Depends")
    for name in ("git", "libgsl", "libyaml", "libgit2", "liblzma", "libglib2.0", "libjansson"):
        assert name in depends
    output("dpkg-deb", "--extract", package, open_folder / "root")
    check_installed(open_folder / "root/usr", open_folder)
