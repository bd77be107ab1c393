"""Per-case results: the `results` option, result files as reports, and the report options."""
import gzip
import json
import os
import pathlib
import re
import shutil
import subprocess

import pytest
from conftest import PATIENCE, ROOT, lines, with_enough_time, write

DATA = ROOT / "tests" / "data" / "results"
OUTCOMES = ("passed", "failed", "error", "skipped", "undecided")
PASSING = '<testsuite><testcase classname="c" name="a"/></testsuite>'


def counts(answer):
    return {case["name"]: tuple(case[key] for key in OUTCOMES) for case in answer["cases"]}


def steps(*given):
    pathlib.Path("steps.yml").write_text(json.dumps({"steps": given}))


def run(bisector, cmd, results, n=1, status=None, **options):
    steps({"class": "test", "cmd": cmd, "results": results, **options})
    return bisector.json("run", "--steps", "steps.yml", "-n", n, "--report", "r.xz", "--overwrite",
                         status=status)


def endings(answer):
    return " | ".join(ending["what"] for ending in answer["steps"][0]["endings"])


@pytest.mark.parametrize("name, kind, totals", [
    ("junit.xml", "junit", (2, 1, 1, 1, 0)), ("suite.tap", "tap", (2, 1, 0, 2, 0)),
    ("kunit.log", "KUnit", (2, 1, 0, 1, 0)), ("kselftest.log", "ktap", (2, 1, 0, 0, 0)),
    ("gotest.json", "gotest", (1, 1, 0, 1, 0)), ("lava.log", "lava", (1, 1, 0, 0, 1)),
    ("ltp.json", "ltp", (1, 1, 1, 1, 0)), ("nunit.xml", "NUnit", (1, 1, 1, 1, 0)),
    ("run.trx", "trx", (1, 1, 0, 1, 0))])
def test_output_file_and_direct_reading_agree(bisector, name, kind, totals):
    direct = counts(bisector.json("report", DATA / name, status=1))
    assert tuple(map(sum, zip(*direct.values()))) == totals
    assert counts(run(bisector, f"echo noise; cat {DATA / name}", kind, status=1)) == direct
    assert counts(run(bisector, f"cp {DATA / name} out", "auto out", status=1)) == direct
    text = (DATA / name).read_bytes()
    pathlib.Path("packed.gz").write_bytes(gzip.compress(text))
    assert counts(bisector.json("report", "packed.gz", status=1)) == direct
    piped = bisector.json("report", "/dev/stdin", stdin=None, input=text.decode(), status=1)
    assert counts(piped) == direct


@pytest.mark.parametrize("results", [
    "junit out/a/r.xml", "junit:out/*/*.xml", "JUnit out", "junit **/r.xml", ["junit", "out/a/*"],
    {"format": "junit", "files": ["out/a/r.xml", "out/a/*.xml"]}, {"junit": "$WHERE/r.xml"}])
def test_ways_to_name_files(bisector, results):
    cmd = f"mkdir -p out/a; echo '{PASSING}' > out/a/r.xml; echo hello > out/notes.txt"
    answer = run(bisector, cmd, results, n=20, status=0, env={"WHERE": "out/a"})
    assert counts(answer) == {"c.a": (20, 0, 0, 0, 0)}


@pytest.mark.parametrize("results, said", [
    ("junti", "not a result format"), ({"files": "a.xml"}, "needs a format"),
    ({"format": "tap", "flies": "a"}, "flies"), ("junit $NOWHERE/a.xml", "NOWHERE is not set")])
def test_bad_options_are_refused_before_anything_runs(bisector, results, said):
    steps({"class": "test", "cmd": "touch ran", "results": results})
    assert said in bisector("run", "--steps", "steps.yml", "-n1", status=254).stderr
    assert not os.path.exists("ran")


@pytest.mark.parametrize("cmd, results, status, said", [
    ("true", "junit r.xml", 125, "no result file matches r.xml"),
    ("false", "junit r.xml", 1, "no result file matches r.xml"),
    (": > r.xml", "junit r.xml", 125, "r.xml is empty"),
    (f"echo '{PASSING[:-5]}' > r.xml", "junit r.xml", 125, "cut off"),
    (f"echo '{PASSING}' > r.xml", "junit r.xml s.xml", 125, "s.xml"),
    (f"echo '{PASSING}' > r.xml; exit 3", "junit r.xml", 1, "returned 3 (though no test case"),
    ("echo 1..0", "tap", 125, "no test case"),
    ("echo hello", "auto", 125, "no results"),
    ("echo 1..1; echo 'ok 1 # SKIP'", "tap", 125, "no test case passed"),
    ("echo 1..2; echo ok 1; echo 'Bail out! no disk'", "tap", 1, "no disk")])
def test_what_is_never_a_pass(bisector, cmd, results, status, said):
    assert said in endings(run(bisector, cmd, results, status=status))


def test_a_file_from_an_earlier_iteration_does_not_count(bisector):
    answer = run(bisector, f"[ $BISECT_ITERATION = 2 ] || echo '{PASSING}' > r.xml", "junit r.xml",
                 n=3, status=125)
    assert counts(answer)["c.a"] == (2, 0, 0, 0, 0)
    assert "left from before" in endings(answer)


def test_a_growing_log_counts_once(bisector):
    cmd = "(echo boot; [ $BISECT_ITERATION = 3 ] || printf '1..1\\nok 1 a\\n') >> console.log"
    answer = run(bisector, cmd, "ktap console.log", n=4, status=125)
    assert counts(answer)["a"] == (3, 0, 0, 0, 0)


def test_parallel_iterations_cannot_share_a_file(bisector):
    def command(path, wait):
        steps({"class": "test", "cmd": f"echo >> begun; {wait}; echo '{PASSING}' > {path}",
               "results": f"junit {path}"})
        return ("run", "--steps", "steps.yml", "-n2", "--jobs", "2")

    meet = "until [ $(wc -l < begun) = 2 ]; do sleep 0.01; done"
    answer = bisector.json(*command("$BISECT_ARTIFACT_DIR/r.xml", meet), status=0)
    assert counts(answer) == {"c.a": (2, 0, 0, 0, 0)}
    # The second iteration is refused before its step begins, so the first cannot wait for it.
    done = with_enough_time(lambda seconds: bisector(*command("r.xml", f"sleep {seconds}")),
                            lambda _: len(lines("begun")) < 2)
    assert done.returncode == 254 and "BISECT_ARTIFACT_DIR" in done.stderr


def test_lab_faults_do_not_count_as_failed_cases(bisector):
    answer = run(bisector, "echo 1..2; echo not ok 1 a; exit 125", "tap", status=125)
    assert counts(answer) == {"test": (0, 0, 0, 1, 0)}


def test_the_case_that_was_running_fails_under_its_own_name(bisector):
    cmd = """printf 'KTAP version 1\\n1..3\\nok 1 a\\n'
             [ $BISECT_ITERATION = 2 ] || { echo 'Kernel panic - not syncing: Oops'; exit; }
             printf 'ok 2 b\\nok 3 c\\n'"""
    answer = run(bisector, cmd, "ktap", n=3, status=1)
    assert counts(answer) == {"a": (3, 0, 0, 0, 0), "b": (1, 2, 0, 0, 0), "c": (1, 0, 0, 0, 0)}
    assert "F.F" in bisector("report", "r.xz", "-oshow-dist").stdout


@pytest.mark.slow
def test_a_hang_outlasts_leaving_its_case_out(bisector):
    cmd = "printf '1..2\\nok 1 a\\nnot ok 2 b\\n'; echo > printed; sleep 600"
    with_enough_time(lambda seconds: run(bisector, cmd, "tap", timeout=seconds, status=1),
                     lambda _: lines("printed"))
    bisector("report", "r.xz", "-otestcase=a", status=1)


def test_a_folder_holds_runs_and_their_parts(bisector):
    for number in range(1, 12):
        write(f"ci/run{number}/x.tap", f"1..1\n{'not ' * (number == 10)}ok 1 x\n")
        write(f"ci/run{number}/y.tap", "1..1\nok 1 y\n")
    write("ci/README", "ok, these are results\n")
    answer = bisector.json("report", "ci", status=1)
    assert counts(answer) == {"x": (10, 1, 0, 0, 0), "y": (11, 0, 0, 0, 0)}
    assert (answer["iterations"], answer["failure_groups"][0]["iterations"]) == (11, "10")
    write("ci/run10/x.tap", "the board never booted\n")
    bisector("report", "ci", status=125)
    write("other/README", "nothing\n")
    assert "holds no" in bisector("report", "other", status=254).stderr


def test_compare_takes_folders_and_counts_no_file_twice(bisector):
    for number in range(20):
        write(f"old/{number}.tap", "1..2\nok 1 a\nok 2 b\n")
        write(f"new/{number}.tap", f"1..2\nok 1 a\n{'not ' * (number % 2)}ok 2 b\n")
        write(f"dead/{number}.tap", "1..2\nok 1 a\n")
    cases = bisector.json("compare", "old", "new", status=1)["cases"]
    assert [case["name"] for case in cases if case["significant"]] == ["b"]
    bisector("compare", "old", "dead", status=1)
    bisector("compare", "old", "old", status=125)


@pytest.mark.parametrize("template", [
    '<testsuite timestamp="2024-05-01T10:00:%02d.125"><testcase name="a"/></testsuite>',
    "<testsuite timestamp='2024-05-01T10:00:%02d.125'><testcase name='a'/></testsuite>",
    '{"Time":"2024-05-01T10:00:%02d.125Z","Action":"pass","Package":"p","Test":"A"}\n'
    '{"Action":"pass","Package":"p"}\n',
])
def test_a_copy_of_a_stamped_file_is_the_same_iteration(bisector, template):
    for number in range(3):
        write(f"old/{number}", template % number)
    shutil.copytree("old", "new", copy_function=shutil.copy)
    bisector("compare", "old", "new", status=125)
    write("new/3", template % 3)
    shutil.copy("new/3", "new/latest")
    new = bisector.json("compare", "old", "new", status=0)["new"]
    assert (new["iterations"], new["duplicates"]) == (1, 3)


@pytest.mark.parametrize("stamp", ["10:00:00", "10:00:00.000"])
def test_equal_files_with_a_coarse_stamp_are_separate_runs(bisector, stamp):
    for number in range(3):
        write(f"ci/{number}.xml", PASSING.replace(">", f' timestamp="2024-05-01T{stamp}">', 1))
    assert bisector.json("report", "ci", status=0)["iterations"] == 3


def test_a_panic_before_any_result_fails_in_its_place(bisector):
    for number in range(1, 21):
        write(f"old/{number}.log", "KTAP version 1\n1..1\nok 1 a\n")
        write(f"new/{number}.log", "[    1.000000] Kernel panic - not syncing: Oops\n"
              if number % 2 else "KTAP version 1\n1..1\nok 1 a\n")
    answer = bisector.json("report", "new", status=1)
    assert (answer["verdicts"]["bad"], answer["clusters"]) == (10, [])
    bisector("compare", "old", "new", status=1)


def test_a_run_without_cases_is_untestable_but_a_shard_is_not(bisector):
    for number in range(3):
        write(f"runs/{number}.xml", PASSING if number else "<testsuite/>")
        write(f"shards/{number}.xml", PASSING.replace('"a"', f'"a{number}"')
              if number else "<testsuite/>")
    verdicts = bisector.json("report", "runs", status=125)["verdicts"]
    assert (verdicts["good"], verdicts["untestable"]) == (2, 1)
    assert bisector.json("report", "shards", status=0)["iterations"] == 1


def test_text_counts_the_cases_that_it_does_not_list(bisector):
    quiet = "".join(f"ok q{i}{' # SKIP' * (i < 5)}\n" for i in range(60))
    for number in range(20):
        write(f"old/{number}.tap", f"1..61\n{quiet}ok loud\n")
        write(f"new/{number}.tap", f"1..61\n{quiet}not ok loud\n")
    text = bisector("report", "new", status=1).stdout
    assert "Failed: 1/61, Undecided: 0/61, Skipped: 5/61, Passed: 55/61" in text
    assert "loud: FAILED 20/20" in text and "q59" not in text
    for option in ("show-rates", "show-pass-rate", "show-dist", "show-details=msg", "verbose"):
        assert "q59: passed 20/20" in bisector("report", "new", "-o", option, status=1).stdout
    text = bisector("compare", "old", "new", status=1).stdout
    assert "56 cases compared" in text and "loud" in text and "q59" not in text
    assert "q59" in bisector("compare", "old", "new", "--non-significant", status=1).stdout


def test_a_compressed_file_takes_no_disk_space(bisector, monkeypatch):
    packed = gzip.compress(b"1..2\nok 1 a\n" + b"# noise\n" * 10**6 + b"ok 2 b\n")
    pathlib.Path("whole.gz").write_bytes(packed)
    pathlib.Path("cut.gz").write_bytes(packed[:-4])
    monkeypatch.setenv("TMPDIR", os.getcwd())
    limit = ["prlimit", "--fsize=1000000", os.environ["BISECTOR"], "report"]
    for name, status in (("whole.gz", 0), ("cut.gz", 125)):
        assert subprocess.run([*limit, name], capture_output=True).returncode == status


def test_bisect_follows_a_case_that_begins_to_error(bisector, repo):
    commits = []
    for number in range(8):
        error = "<error/>" * (number >= 5)
        commits.append(repo.commit({"r.xml": f"""<testsuite id="{number}">
            <testcase name="a">{error}</testcase><testcase name="b"/>
            <testcase name="other"><failure/></testcase></testsuite>"""}))
    answer = bisector.json("bisect", commits[0], commits[-1], "--case", "[ab]", "-oresults=junit",
                           "--", "cat", "r.xml", status=0)
    assert answer["culprit"] == commits[5]


def test_a_file_without_cases_gives_none(bisector):
    write("r.xml", '<testsuite tests="6"/>')
    assert bisector.json("report", "r.xml", status=125)["cases"] == []


def test_a_reports_log_and_artifacts_are_not_results_again(bisector):
    script = "printf '1..1\\nok 1 a\\n' | tee $BISECT_ARTIFACT_DIR/a.tap"
    bisector("run", "-n3", "--report", "old/r.xz", "-oresults=tap", "--", "sh", "-c", script)
    write("new/a.tap", "1..1\nok 1 a\n")
    [case] = bisector.json("compare", "old", "new")["cases"]
    assert case["old"]["passed"] == 3
    assert "is a report" in bisector("report", "old", status=254).stderr


def test_entities_reach_no_file(bisector):
    os.mkfifo("secret")  # opening it would hang
    write("r.xml", '<?xml version="1.0"?><!DOCTYPE t [<!ENTITY e SYSTEM "secret">]>'
          '<testsuite><testcase name="a">&e;</testcase></testsuite>')
    assert "entities" in bisector("report", "r.xml", status=125, timeout=PATIENCE).stdout
    write("r.xml", '<?xml version="1.0"?><!DOCTYPE t SYSTEM "secret">' + PASSING)
    bisector("report", "r.xml", status=0, timeout=PATIENCE)


@pytest.fixture
def suite(bisector):
    """Six iterations: `flaky` fails in every third, and `io` has an error in the second."""
    write("suite.sh", """\
        i=$BISECT_ITERATION
        [ $((i % 3)) = 0 ] && f="<failure message='late by $i ms at 0x$i$i'/>"
        [ $i = 2 ] && e="<error type='java.io.IOException' message='reset'/>"
        echo "<testsuite><testcase name='steady[a,b]'/><testcase name='flaky'>$f</testcase>
          <testcase name='io'>$e</testcase><testcase name='off'><skipped/></testcase></testsuite>"
        touch "$BISECT_ARTIFACT_DIR/trace"
        [ -z "$f$e" ]
        """)
    steps({"class": "build", "cmd": "true"},
          {"class": "test", "cmd": "sh suite.sh", "results": "junit"})
    bisector("run", "--steps", "steps.yml", "-n6", "--report", "r.xz", status=1)
    return lambda *options, status=None: bisector(
        "report", "r.xz", *(f"-o{option}" for option in options), status=status).stdout


def test_rates_are_written_as_lisa_does(suite):
    text = suite()
    for line in ("steady[a,b]: passed 6/6 (100.0%)", "flaky: FAILED 2/6 (33.3%)",
                 "io: ERROR 1/6 (16.7%)", "off: skipped 6/6 (100.0%)", "2 x late by N ms at ADDR",
                 "Error: 1/4, Failed: 1/4, Undecided: 0/4, Skipped: 1/4, Passed: 1/4"):
        assert line in text
    assert "flaky: passed" not in text
    assert "flaky: passed 4/6" in suite("show-pass-rate")
    assert "FAILED" not in suite("show-rates=no")
    assert "steady" not in suite("ignore-non-issue")
    assert re.findall(r"^ +([.F#su]{6})$", suite("show-dist"), re.M) == [
        "......", "..F..F", ".#....", "ssssss"]
    assert "#6) late by 6 ms at 0x66" in suite("show-details=msg")


@pytest.mark.parametrize("options, status", [
    (["testcase=steady"], 0), (["testcase=steady[a,b],off"], 0), (["testcase=fl*"], 1),
    (["testcase=typo"], 125), (["testcase=off"], 125), (["ignore-testcase=flaky, io"], 0),
    (["ignore-testcase=flaky"], 1), (["ignore-testcase=flaky", "ignore-excep=IOException"], 0),
    (["ignore-testcase=flaky", "ignore-excep=Other*"], 1), (["iterations=1,4-5"], 0),
    (["ignore-non-error", "iterations=3"], 125), (["ignore-non-error"], 1)])
def test_the_verdict_follows_the_cases_taken(suite, options, status):
    suite(*options, status=status)


def test_export_db_writes_a_report_for_compare(bisector, suite):
    suite("export-db=db.xz", "testcase=flaky", "iterations=1-3")
    suite("export-db=db.xz", "testcase=flaky", "iterations=3-6")
    assert counts(bisector.json("report", "db.xz")) == {"flaky": (4, 2, 0, 0, 0)}
    bisector("run", "--steps", "steps.yml", "-n2", "--report", "other.xz")
    [case] = bisector.json("compare", "db.xz", "other.xz")["cases"]
    assert (case["name"], case["old"]["failed"], case["new"]["passed"]) == ("flaky", 2, 2)
    before = pathlib.Path("r.xz").read_bytes()
    suite("export-db=r.xz", status=254)
    assert pathlib.Path("r.xz").read_bytes() == before


def test_artifact_folders_are_listed(suite):
    text = suite("show-artifact-dirs", "dump-artifact-dirs=list", "ignore-non-issue")
    assert len(lines("list")) == 3
    assert all(path in text and os.path.exists(f"{path}/trace") for path in lines("list"))


def test_plain_steps_get_groups_clusters_and_options(bisector):
    write("flaky.sh", """\
        i=$BISECT_ITERATION
        if [ $i -ge 21 ] && [ $i -le 28 ]; then
            echo "BUG: lockup at 0x$i, pid $$"; echo bye; exit 1
        fi
        if [ $i = 3 ]; then echo "no route"; exit 1; fi
        """)
    answer = bisector.json("run", "-n50", "--", "sh", "flaky.sh", status=1)
    assert [(group["message"], group["count"]) for group in answer["failure_groups"]] == [
        ("BUG: lockup at ADDR, pid N", 8), ("no route", 1)]
    assert [(cluster["first"], cluster["last"]) for cluster in answer["clusters"]] == [(21, 28)]
    text = bisector("report", "-oshow-dist", "-oiterations=1-5").stdout
    assert "..F.." in text and "test: FAILED 1/5 (20.0%)" in text and "cluster" not in text
    assert "cluster in time: 8 of the 8 iterations from #21 to #28" in bisector("report").stdout
    steady = bisector.json("run", "-n40", "--", "sh", "-c", "[ $((BISECT_ITERATION % 4)) != 0 ]")
    assert steady["clusters"] == []


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("go"), reason="needs Go")
def test_real_go_test(bisector):
    write("go.mod", "module m\ngo 1.18\n")
    write("a_test.go", """\
        package m
        import ("os"; "testing")
        func TestA(t *testing.T) {
            t.Run("x<y", func(t *testing.T) {})
            t.Run("z", func(t *testing.T) { t.Error("wrong") })
        }
        func TestDies(t *testing.T) { os.Exit(3) }
        func TestNeverReached(t *testing.T) {}
        """)
    assert counts(run(bisector, "go test -json -vet=off", "gotest", status=1)) == {
        "m.TestA/x<y": (1, 0, 0, 0, 0), "m.TestA/z": (0, 1, 0, 0, 0), "m.TestDies": (0, 1, 0, 0, 0)}


def test_example():
    script = ROOT / "examples" / "results" / "run.sh"
    done = subprocess.run([script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "ring/ring_wrap: FAILED 10/30" in done.stdout
