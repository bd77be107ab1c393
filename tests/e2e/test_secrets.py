"""Passwords and tokens reach the steps, and nothing that is kept or shown."""
import lzma
import os
import pathlib

import pytest
from conftest import lines, sh, write
from histories import SURE, line, rate

STEPS = """
    targets:
      - {name: a, env: {BOARD_PASSWORD: hunter2a}}
      - {name: b, env: {BOARD_PASSWORD: hunter2b}}
    steps:
      - class: test
        env: {API_KEY: [hunter2odd, hunter2even], DB: "pg://me:hunter2db@host/x", MODE: plain}
        cmd: echo $BISECT_TARGET $BOARD_PASSWORD $API_KEY $DB $MODE | tee -a seen; false
    """
SHOW = sh('echo "$API_TOKEN" | tee -a seen; true')
RUN = ("run", "--report", "r.xz")


def assert_clean(*commands, report="r.xz"):
    texts = [lzma.open(report, "rt").read(), *lines(f"{report}.log"),
             *(done.stdout + done.stderr for done in commands)]
    assert not [text for text in texts if "hunter2" in text]


def with_env(**variables):
    return {"env": {**os.environ, **variables}}


def test_a_resume_reads_the_steps_file_again(bisector):
    write("steps.yml", STEPS)
    first = bisector(*RUN, "-n2", "--steps", "steps.yml", status=1)
    second = bisector(*RUN, "-n4", "--resume", **with_env(BOARD_PASSWORD="other"), status=1)
    assert_clean(first, second, bisector("run", "--dry-run", "--steps", "steps.yml"),
                 *(bisector("report", "r.xz", "--format", form) for form in ("html", "junit")))
    seen = [text.split() for text in lines("seen")]
    assert len(seen) == 4 and all(words[1] == "hunter2" + words[0] for words in seen)
    assert sorted(words[2] for words in seen) == 2 * ["hunter2even"] + 2 * ["hunter2odd"]
    assert "pg://me:*********@host/x plain" in second.stderr and "another" not in second.stderr


def test_one_variable_does_not_stand_in_for_each_boards_own(bisector):
    write("steps.yml", STEPS)
    bisector(*RUN, "-n2", "--steps", "steps.yml", status=1)
    os.rename("steps.yml", "moved.yml")
    refused = bisector(*RUN, "-n3", "--resume", **with_env(BOARD_PASSWORD="hunter2a"), status=254)
    assert "BOARD_PASSWORD <withheld: target a>" in refused.stderr and len(lines("seen")) == 2
    resumed = bisector(*RUN, "-n3", "--resume", "--steps", "moved.yml", status=1)
    assert "differ" not in resumed.stderr


def test_a_secret_from_an_option_must_be_given_again(bisector):
    write("steps.yml", "steps: [{class: test, env: {API_TOKEN: overridden},"
                       " cmd: 'echo $API_TOKEN | tee -a seen'}]")
    done = [bisector(*RUN, "-n1", "--steps", "steps.yml", "-oenv=API_TOKEN=hunter2a", status=0),
            bisector(*RUN, "-n2", "--resume", status=254),
            bisector(*RUN, "-n2", "--resume", **with_env(API_TOKEN="hunter2b"), status=0),
            bisector(*RUN, "-n3", "--resume", "-oenv=API_TOKEN=hunter2c", status=0),
            bisector("edit", "r.xz", "-oenv=API_TOKEN=hunter2d", status=0),
            bisector(*RUN, "-n4", "--resume", **with_env(API_TOKEN="hunter2d"), status=0)]
    assert_clean(*done)
    assert lines("seen") == ["hunter2a", "hunter2b", "hunter2c", "hunter2d"]
    assert "another value" in done[2].stderr and "another value" not in done[5].stderr


def test_a_skipped_step_needs_no_secret(bisector):
    bisector(*RUN, "-n1", "--inline", "shell", "login", "--inline", "test", "t", "-ocmd=true",
             "-ologin.env=API_TOKEN=hunter2a", status=0)
    assert_clean(bisector(*RUN, "-n2", "--resume", "--skip", "login", status=0))


def test_an_inherited_secret_is_masked(bisector):
    assert_clean(bisector(*RUN, "-n1", *SHOW, **with_env(API_TOKEN="hunter2a\nhunter2b"), status=0))
    assert lines("seen") == ["hunter2a", "hunter2b"]


@pytest.mark.parametrize("flags", [
    ["--sweep", "API_TOKEN=hunter2a,hunter2b", *SHOW], ["--", "env", "API_TOKEN=hunter2a", "true"],
    sh("DB_PASSWORD='hunter2a' true"), ["-oenv=API_TOKEN=hunter2a", "--", "echo", "hunter2a"]])
def test_a_secret_that_cannot_be_withheld_is_refused(bisector, flags):
    refused = bisector(*RUN, "-n1", *flags, status=254)
    assert "hunter2" not in refused.stderr and not os.path.exists("r.xz")


@pytest.mark.parametrize("name, value", [
    ("DB_PASSWORD", "password"), ("POSTGRES_PASSWORD", "postgres"), ("MAX_TOKENS", "hunter2a"),
    ("TOKEN_FILE", "hunter2a"), ("PIN_PASSWORD", "123456"), ("SSH_KEY", "/dev/null"),
    ("EXPECT_PASS", "failure")])
def test_ordinary_text_is_not_masked(bisector, name, value):
    write("output", f"bad {value}")
    done = bisector(*RUN, "-n1", f"-oenv={name}={value}", *sh("API_TOKEN=$HOME cat output"),
                    status=0)
    assert f"bad {value}" in done.stderr


def test_a_replay_trusts_the_report_and_finds_the_secret(bisector):
    write("steps.yml", "steps: [{class: test, env: {API_TOKEN: hunter2a},"
                       " cmd: 'touch $BISECT_ARTIFACT_DIR/f; echo $API_TOKEN | tee -a seen'}]")
    bisector(*RUN, "-n1", "--steps", "steps.yml", status=0)
    bisector("edit", "r.xz", "-otimeout=1h", status=0)
    assert_clean(bisector("replay", "r.xz", "--report", "again.xz", status=0), report="again.xz")
    assert lines("seen") == 2 * ["hunter2a"]


def test_earlier_runs_count_only_with_the_same_secret(bisector, repo):
    line(repo, 5, {3: rate(100)})

    def reuses(token):
        bisector("bisect", "old", "new", *SURE, "--report", "r.xz", "--overwrite",
                 f"-oenv=API_TOKEN={token}", "--", "./test.sh", status=0)
        return '"earlier"' in lzma.open("r.xz", "rt").read()

    bisector("run", "-n5", "-oenv=API_TOKEN=hunter2a", "--", "./test.sh", status=1)
    assert reuses("hunter2a") and not reuses("hunter2b")


def test_the_steps_of_each_file_get_their_secrets(bisector, repo):
    line(repo, 3, {2: rate(100)})
    write("steps.yml", "steps: [{class: test, env: {API_TOKEN: hunter2a}, cmd: "
                       "'echo $API_TOKEN | tee -a $BISECT_ORIGINAL_DIR/seen; cat $BISECT_FILE'}]")
    assert_clean(bisector("transitions", "old", "new", "--steps", "steps.yml", "--file", "rate",
                          "--report", "r.xz"))
    assert set(lines("seen")) == {"hunter2a"}


def test_git_is_understood_where_a_secret_is_part_of_a_path(bisector, repo):
    ids = line(repo, 3, {2: {**rate(100), "hunter2a/f": ""}})
    repo.git("checkout", "-qb", "hunter2a")
    answer = bisector.json("bisect", "old", "new", "--in-place", "--", "./test.sh", status=0,
                           **with_env(API_TOKEN="hunter2a"))
    assert answer["culprit"] == ids[2] and repo.git("branch", "--show-current") == "hunter2a"
    assert pathlib.Path("hunter2a/f").exists()


@pytest.mark.parametrize("flags", [
    ["--", "env", "API_TOKEN=qzx", "true"], sh("DB_PASSWORD=qzxword true"),
    ["--sweep", "PIN_PASSWORD=qzx1,qzx2", "--", "true"], ["--", "echo", "https://me:qzx@host/"],
    ["--dry-run", "--", "env", "API_TOKEN=qzx1234", "true"]])
def test_a_short_or_plain_secret_is_not_stored(bisector, flags):
    refused = bisector(*RUN, "-n1", *flags, status=254)
    assert "qzx" not in refused.stdout + refused.stderr and not os.path.exists("r.xz")


def test_a_password_that_the_shell_fills_in_is_fine(bisector):
    bisector(*RUN, "-n1", *sh('echo https://me:$P@host/ "https://me:${P}@host/"'), status=0)


@pytest.mark.parametrize("flag", [
    "-oevn=API_TOKEN=qzx", '-onope.env=API_TOKEN=qzx "qzx" qzx', "-oenv={API_TOKEN: qzx}",
    "-oevn=DB=pg://me:qzx@host", "-otimeout=qzx-inherited"])
@pytest.mark.parametrize("from_file", [False, True])
def test_errors_and_debugging_hide_secrets(bisector, flag, from_file):
    write("flags", flag)
    done = bisector(*RUN, "--debug", "@flags" if from_file else flag, "--", "true", status=254,
                    **with_env(MY_TOKEN="qzx-inherited"))
    assert "qzx" not in done.stderr and done.stderr.count("***") >= 2


@pytest.mark.parametrize("results, text", [
    ("junit", '<testsuite><testcase name="a"><failure message="hunter2&amp;&lt;&quot;x"/>'
              "</testcase></testsuite>"),
    ("tap", '1..1\nnot ok 1 a\n# {"token": "hunter2&<\\"x"}\n')])
def test_an_escaped_secret_is_masked(bisector, results, text):
    write("given", text)
    assert_clean(bisector(*RUN, "-n1", f"-oresults={results}:out", *sh("cat given >out"), status=1,
                          **with_env(API_TOKEN='hunter2&<"x')))
