"""Passwords and tokens reach the steps, and nothing that is kept or shown."""
import base64
import json
import lzma
import os
import pathlib
import re
import urllib.parse

import pytest
from conftest import lines, sh, write
from histories import SURE, line, rate
from test_kept_builds import SRUN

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
    ["--sweep", "API_TOKEN=hunter2a,hunter2b", *SHOW],
    ["--dry-run", "--sweep", "ARGS=--token=hunter2a,-v", *SHOW],
    ["-oenv=API_TOKEN=hunter2a", "-opass-on=hunter2a", *SHOW]])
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
    done = bisector(*RUN, "-n1", *flags, status=254 if "--sweep" in flags else 0)
    assert "qzx" not in done.stdout + done.stderr
    assert not os.path.exists("r.xz") or "qzx" not in lzma.open("r.xz", "rt").read()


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


# What is to be withheld stands in «».
COMMANDS = [
    "login --password «x1y» host", "login --token=«abc»; ls", "login -password '«a $b»' -v",
    "password=«word» ./t", 'DB_PASS="«a b»" ./t', "java -Ddb.password=«qzx» -jar t",
    "curl -s -u me:«pw» host", "curl host \\\n  --user 'me:«p&w»'", "curl -fsu me:«a»",
    "curl -H 'Authorization: Bearer «a.b-c»' host", 'curl -H "authorization: «abc1»" host',
    "curl -H 'X-Api-Key: «abc»' -H 'PRIVATE-TOKEN: «def»'", "curl 'host?token=«abc»&page=2'",
    """curl -d '{"user": "me", "password": "«a b»"}'""", r'sh -c "t --password \"«a b»\""',
    "sshpass -p «qzx» ssh -p 2222 host", "sshpass -p«qzx» ssh host", "mysql -uroot -p«qzx» db",
    "ipmitool -H bmc -U admin -P «admin» power cycle", "docker login -u me -p «qzx» registry",
    "git clone https://me:«p@ss»@host/x", "git clone https://«0123456789abcdefghij0»@host/x",
    "./t «ghp_0123456789abcdefghij»", r"t --password «a\$b»", "t --export=API_TOKEN=«abc»,LANG=C",
    ["t", "--password", "«a $b'c»", "x"], ["t", "--token=«a$b;c»"], ["curl", "-u", "me:«p;w»"],
    ["curl", "-H", "Authorization: Basic «bWU6cHc=»"],
    ["sh", "-c", "PASSWORD=«qzx» t --secret «a1»"],
    "LLVM_PASS=licm opt -passes=gvn --pass licm -run-pass=greedy -DLLVM_PASS=mem2reg",
    't --token=$T --password "$P" --secret "a${S}" --api-key `cat k` TOKEN=$(cat k) --token=a$B',
    't -H "Authorization: Bearer $T" -u "me:$P"; curl -u "$U:$P" host', "sshpass -e ssh -p 2222 h",
    "t --token-file k --password-stdin registry --no-password host --max-tokens 4096 --token -v",
    "t --password=1 --token true token=token --ssh-key ~/id --secret ./file PASS=0 --token {}",
    "docker run -u root:root -p 8080:80 image; mkdir -p abc",
    "ipmitool power cycle && grep -P 'Kernel panic' log", "curl x && docker run -u 1000:1000 i",
    "skopeo inspect docker://image:latest@sha256:abcd; t --two-pass encode; num_pass=100",
    "ssh://git@host:22/x http://host:80/a@b",
    "grep 'Password: ' log; echo invalid token: abc; [ $token == abc ]; mysql -p db",
    "grep 'token=[a-z]*' log | sed 's/password=.*//'; echo pass=100%; cc -DMAX_TOKEN=100",
    ["t", "--token", "--verbose"], ["sh", "-c", "API_TOKEN=$HOME t"], ["t", "--password", ""],
]


def test_what_a_command_gives_away_is_withheld_and_nothing_else(bisector):
    marked = json.dumps([{"class": "test", "argv" if isinstance(command, list) else "cmd": command}
                         for command in COMMANDS], ensure_ascii=False)
    write("steps.yml", '{"steps": %s}' % re.sub("[«»]", "", marked))
    shown = bisector("run", "--dry-run", "--format", "json", "--steps", "steps.yml", status=0)
    steps = json.loads(re.sub("<withheld: .*?>", "«»", shown.stdout))["steps"]
    expected = json.loads(re.sub("«.*?»", "«»", json.dumps(COMMANDS, ensure_ascii=False)))
    got = [step.get("argv") or step["cmd"] for step in steps]
    assert len(got) == len(expected) and not [a for a, b in zip(got, expected) if a != b]


LOGIN = '#!/bin/sh\necho "$@" | tee -a seen; exit 1\n'
CALL = "./login --password hunter2a -u https://me:hunter2b@host"


@pytest.mark.parametrize("flags", [
    ["--", *CALL.split()], sh(CALL), ["--inline", "test", "t", f"-ocmd={CALL}"],
    ["--steps", "steps.yml"]])
def test_a_commands_secret_is_given_again(bisector, flags):
    write("login", LOGIN)
    write("steps.yml", f"steps: [{{class: test, cmd: '{CALL}'}}]")
    done = [bisector(*RUN, "-n1", "--desc", CALL, *flags, status=1),
            bisector(*RUN, "-n2", "--resume", status=1 if "--steps" in flags else 254),
            bisector(*RUN, "-n2", "--resume", *flags, status=1),
            bisector(*RUN, "-n3", "--resume", **with_env(A="hunter2b", B="hunter2a"), status=1),
            bisector("edit", "r.xz", "--desc", CALL, f"-orecover={CALL}", status=0),
            *(bisector("report", "r.xz", "--format", form) for form in ("html", "junit", "json"))]
    assert_clean(*done)
    assert lines("seen") == 3 * [CALL.removeprefix("./login ")]
    assert not [command for command in done if re.search("differ|another", command.stderr)]


def test_a_known_secret_is_withheld_wherever_a_command_has_it(bisector):
    write("login", LOGIN.replace("exit", "touch $BISECT_ARTIFACT_DIR/f; exit"))
    env = with_env(API_TOKEN="hunter2a")
    assert_clean(bisector(*RUN, "-n1", "--", "./login", "x-hunter2a", **env, status=1),
                 bisector(*RUN, "-n2", "--resume", **env, status=1))
    assert_clean(bisector("replay", "r.xz", "--report", "again.xz", **env), report="again.xz")
    assert lines("seen") == 4 * ["x-hunter2a"]


def test_earlier_runs_count_only_with_the_same_secret_in_the_command(bisector, repo):
    line(repo, 5, {3: rate(100)})
    bisector("run", "-n5", *sh("token=a ./test.sh"), status=1)
    for token in "ab":
        bisector("bisect", "old", "new", *SURE, "--report", "r.xz", "--overwrite",
                 *sh(f"token={token} ./test.sh"), status=0)
        assert ('"earlier"' in lzma.open("r.xz", "rt").read()) == (token == "a")


def test_order_keeps_no_secret_of_its_command(bisector):
    write("list", "a\nb\nc\n")
    write("suite", '#!/bin/sh\necho "$@" | tee -a seen; [ $(grep -c [ac] $BISECT_TESTS) != 2 ]\n')
    order = ("order", "--report", "r.xz", "--max-runs")
    given = ("--tests", "list", "--victim", "c", "--", "./suite", "--password", "hunter2 a")
    assert_clean(bisector(*order, 2, *given, status=125),
                 bisector(*order, 99, "--resume", status=254),
                 bisector(*order, 99, "--resume", *given[:-2], "--token=hunter2b", status=254),
                 bisector(*order, 99, "--resume", *given, status=0))
    assert set(lines("seen")) == {"--password hunter2 a"}


def test_an_encoded_secret_is_masked(bisector):
    secret = "hunter2 é/&'\"?>~~"
    encoded = [base64.b64encode(f"{before}{secret}{after}".encode()).decode()
               for before in ("", "a", "me", "me:") for after in ("", "\n")]
    encoded += [base64.urlsafe_b64encode(secret.encode()).decode(), urllib.parse.quote(secret),
                urllib.parse.quote_plus(secret), json.dumps(secret),
                json.dumps(secret, ensure_ascii=False).replace("/", "\\/")]
    write("output", "".join(f"got {text}\n" for text in encoded))
    done = bisector(*RUN, "-n1", "--", "cat", "output", **with_env(API_TOKEN=secret), status=0)
    got = re.findall("^got (.*)", done.stderr, re.MULTILINE)
    assert len(got) == len(encoded) and max(len(text.replace("*", "")) for text in got) <= 10


def test_a_short_secret_is_masked_after_its_label_alone(bisector):
    write("script", "env | grep PIN_; echo a qzx b; echo $MIXED_TOKEN; printf me:qzy | base64")
    done = bisector(*RUN, "-n1", "-oenv=PIN_PASSWORD=qzx%%MIXED_TOKEN=pw#1",
                    *sh("set -x; : curl -u me:qzy --token qzz; sh script"), status=0)
    assert "-u me:*** --token ***\n" in done.stderr
    assert "PIN_PASSWORD=***\na qzx b\n****\n********\n" in done.stderr


def test_a_compilers_pass_is_no_secret(bisector):
    done = bisector(*RUN, "-n2", "--sweep", "OPT_PASS=mem2reg,instcombine",
                    *sh("LLVM_PASS=licm; echo $LLVM_PASS $OPT_PASS"), status=0)
    assert "licm instcombine" in done.stderr
    bisector(*RUN, "-n3", "--resume", status=0)


def test_a_flags_secret_is_given_again(bisector):
    write("m.py", "def f(x: int): return x\n")
    flags = ("diverge", "--resume", "--report", "r.xz", "m.py", "m.py", "--function", "f")
    judge = ("--compare-with", "echo token=hunter2a >>seen; true")
    assert_clean(bisector(*flags, "--cases", 2, *judge, status=0),
                 bisector(*flags, "--cases", 4, status=254),
                 bisector(*flags, "--cases", 4, *judge, status=0))
    assert set(lines("seen")) == {"token=hunter2a"}


def test_a_malformed_env_is_not_quoted(bisector):
    write("steps.yml", "steps: [{class: test, cmd: 'true', env: API_TOKEN hunter2a}]")
    assert "hunter2" not in bisector(*RUN, "--steps", "steps.yml", status=254).stderr


@pytest.mark.parametrize("flag, status", [
    (r"-ofail-on=^denied: \w+$", 1), (r"-opass-on=^denied: \w+$", 0), (r"-ofail-on=\*\*\*", 0)])
def test_patterns_see_what_the_step_printed(bisector, flag, status):
    split = sh('seq 300000; printf "denied: ${API_TOKEN%2*}"; sleep 0.1; echo "${API_TOKEN#*r}"')
    assert_clean(bisector(*RUN, "-n1", flag, *split, **with_env(API_TOKEN="hunter2x"),
                          status=status))


def test_a_signature_sees_what_the_step_printed(bisector, repo):
    line(repo, 2, {2: rate(100)})
    done = bisector("bisect", "old", "new", "--report", "r.xz", "--match", r"denied: \w",
                    *sh("./test.sh || ! echo denied: $API_TOKEN"),
                    **with_env(API_TOKEN="hunter2x"), status=0)
    assert_clean(done)


JUNIT = ('<testsuite><testcase name="login_ok"/><testcase name="login_%s">'
         '<failure message="denied: %s"/></testcase></testsuite>')
DENIED = f"""
    steps:
      - class: test
        results: {{format: junit, files: [r.xml]}}
        cmd: |
          echo '<testsuite><testcase name="login_ok"/></testsuite>' >r.xml
          ./test.sh >/dev/null || printf '{JUNIT}' $API_TOKEN $API_TOKEN >r.xml
    """
OVERLAPS = pytest.mark.parametrize("criterion", [("--match", "denied: h"), ("--case", "*_[ho]*")])


@OVERLAPS
@pytest.mark.parametrize("flags", [[], ["--slurm"]])
def test_criteria_see_the_secrets_in_a_result_file(bisector, repo, monkeypatch, criterion, flags):
    ids = line(repo, 2, {2: rate(100)})
    lab = write(pathlib.Path("lab/srun").resolve(), SRUN).parent
    for name, value in {"PATH": f"{lab}:{os.environ['PATH']}", "LAB": str(lab), "NODES": "4",
                        "API_TOKEN": "hunter2x"}.items():
        monkeypatch.setenv(name, value)
    done = bisector("bisect", "old", "new", "--report", "r.xz", *criterion, *flags,
                    "--steps", write("steps.yml", DENIED).resolve(), status=0)
    assert_clean(done)
    monkeypatch.delenv("API_TOKEN")
    assert bisector.json("report", "r.xz", status=0)["culprit"] == ids[2]


def test_a_signature_sees_the_secret_in_a_bail_out(bisector, repo):
    line(repo, 2, {2: rate(100)})
    write("steps.yml", r"""
        steps:
          - class: test
            results: {format: tap, files: [t]}
            cmd: printf '1..1\nok 1\n' >t; ./test.sh || echo "Bail out! as $API_TOKEN" >>t
        """)
    assert_clean(bisector("bisect", "old", "new", "--report", "r.xz", "--match", "as hun",
                          "--steps", "steps.yml", **with_env(API_TOKEN="hunter2x"), status=0))


@OVERLAPS
def test_earlier_runs_are_not_used_if_a_mask_may_hide_their_failures(bisector, repo, criterion):
    line(repo, 2, {2: rate(50)})
    flags = ("--steps", write("steps.yml", DENIED).resolve())
    env = with_env(API_TOKEN="hunter2x")
    bisector("run", "-n8", *flags, **env, status=1)
    search = ("bisect", "old", "new", "--max-runs", 1, *flags)
    assert "using 8 earlier runs from" in bisector(*search, "--match", "denied", **env).stderr
    said = bisector(*search, *criterion, **env).stderr
    assert "a masked secret may hide" in said and "using 8 earlier runs from" not in said


@pytest.mark.parametrize("glob, status", [("*_[ho]*", 1), ("login_ok", 0)])
def test_a_filter_keeps_a_masked_case_that_could_match(bisector, glob, status):
    write("steps.yml", """
        steps:
          - class: test
            results: tap
            cmd: printf '1..2\\nok 1 login_ok\\n%s 2 login_%s\\n' "$RESULT" $API_TOKEN
        """)
    for result, name in (("ok", "old.xz"), ("not ok", "new.xz")):
        bisector("run", "-n20", "--steps", "steps.yml", "--report", name,
                 **with_env(API_TOKEN="hunter2x", RESULT=result))
    bisector("compare", "old.xz", "new.xz", "--case", glob, status=status)
    bisector("report", "new.xz", f"-otestcase={glob}", status=status)


@pytest.mark.parametrize("glob, count", [("*_[ho]*", 2), ("login_ok", 1)])
def test_history_keeps_a_masked_case_that_could_match(bisector, repo, glob, count):
    line(repo, 2, {2: rate(100)})
    bisector("run", "-n2", "--steps", write("steps.yml", DENIED).resolve(),
             **with_env(API_TOKEN="hunter2x"), status=1)
    assert len(bisector.json("history", "--case", glob)["cases"]) == count


def test_a_measurement_sees_secrets_but_takes_nothing_from_them(bisector):
    write("steps.yml", r"""
        steps:
          - class: test
            cmd: echo as guest took 1; echo as $API_TOKEN took 7
            measure: {took: 'as \w+ took (\d+)', inside: 'x(\d+)'}
        """)
    done = bisector(*RUN, "-n1", "--steps", "steps.yml", **with_env(API_TOKEN="hunter2x918273"))
    assert_clean(done)
    stored = lzma.open("r.xz", "rt").read()
    assert "918273" not in stored and "takes a part of a secret" in stored
    assert re.search(r"took\s+7\b", bisector("report", "r.xz", "--metric", "took").stdout)


@pytest.mark.parametrize("results, sink", [("tap", ""), ("{format: tap, files: [t]}", ">t")])
@pytest.mark.parametrize("secret, status", [("Bail out! hunter2", 1), ("# hunter2", 0)])
def test_masking_hides_no_failure_in_results(bisector, results, sink, secret, status):
    write("steps.yml", f"""
        steps:
          - class: test
            results: {results}
            cmd: printf '1..1\\nok 1\\n%s\\n' "$PASSPHRASE" {sink}
        """)
    assert_clean(bisector(*RUN, "-n1", "--steps", "steps.yml", **with_env(PASSPHRASE=secret),
                          status=status))


def test_a_branch_may_be_named_like_a_plain_password(bisector, repo):
    line(repo, 2, {2: rate(100)})
    repo.git("branch", "testing")
    bisector("bisect", "old", "testing", "--", "./test.sh", **with_env(DB_PASSWORD="testing"),
             status=0)
