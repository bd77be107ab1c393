"""Results that are cached, stale, damaged, missing or copied, and what real producers write."""
import gzip
import importlib.util
import json
import os
import pathlib
import shutil
import subprocess
import sys

import pytest
from conftest import sh, wait_until, write
from test_results import DATA, PASSING, counts, endings, run

STAMPED = PASSING.replace(">", ' timestamp="2024-05-01T10:00:00.125">', 1)
FAILING = '<testsuite><testcase classname="c" name="a"><failure/></testcase></testsuite>'
TURBO = ("   * Running {} in 1 package\n\n Tasks:    1 successful, 1 total\n"
         "Cached:    1 cached, 1 total\n  Time:    72ms >>> FULL TURBO")


def suite(name):
    return PASSING.replace('"a"', f'"{name}"')


def verdicts(bisector, folder):
    found = bisector.json("report", folder)["verdicts"]
    return found["good"], found["bad"], found["untestable"]


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"needs {program}")


@pytest.mark.parametrize("line, status, said", [
    ("ok  \tshop/cart\t(cached)", 125, "-count=1"),
    ("[board] ok  \tshop/cart\t(cached)", 125, "-count=1"),
    (r'{"Action":"output","Output":"ok  \tshop/cart\t(cached)\n"}', 125, "-count=1"),
    ("//shop:cart_test   (cached) PASSED in 0.1s", 125, "--nocache_test_results"),
    ("//shop:cart_test   (1/2 cached) PASSED in 0.1s", 125, "--nocache_test_results"),
    ("Executed 0 out of 1 test: 1 test passes.", 125, "--nocache_test_results"),
    ("[INFO] Skipping plugin execution (cached): surefire:test", 125, "maven.build.cache"),
    ("[INFO] Skipping plugin execution (cached): compiler:testCompile", 0, "OK"),
    ("@shop/cart:test:unit: cache hit, replaying logs 2a445c4a", 125, "--force"),
    ("::group::@shop/cart:test\ncache hit, replaying logs 2a445c4a", 125, "--force"),
    (TURBO.format("lint, test"), 125, "--force"),
    (TURBO.format("build"), 0, "OK"),
    ("test:build: cache hit, replaying logs 23051c06\ncart:test: cache miss", 0, "OK"),
    ("> nx run cart:test  [existing outputs match the cache, left as is]", 125, "--skip-nx-cache"),
    ("> nx run cart:build  [local cache]\n> nx run cart:test", 0, "OK"),
    ("> Task :buildSrc:test UP-TO-DATE", 0, "OK"),
    ("> Task :app:test UP-TO-DATE", 125, "--rerun"),
    ("> Task :app:testDebugUnitTest FROM-CACHE", 125, "--rerun"),
    (":test UP-TO-DATE", 125, "cleanTest"),
    (":testClasses UP-TO-DATE", 0, "OK"),
    ("No tests were found!!!", 125, "ctest"),
    ("> Task :app:compileTestJava UP-TO-DATE", 0, "OK"),
    ("checking for gcc... (cached) gcc", 0, "OK")])
def test_a_replayed_pass_is_no_pass(bisector, line, status, said):
    write("output", f"starting\n{line}\ndone\n")
    assert said in endings(bisector.json("run", "-n2", "--", "cat", "output", status=status))
    answer = run(bisector, f"cat output; echo '{PASSING}' > r.xml", "junit r.xml", status=status)
    assert ("c.a" in counts(answer)) == (status == 0)
    bisector("run", "-n1", *sh("cat output; false"), status=1)


def test_go_is_told_to_run_again_and_keeps_its_flags(bisector, monkeypatch):
    monkeypatch.setenv("GOENV", str(write("go-env", "GOPROXY=off\nGOFLAGS=-mod=vendor\n")))
    for given, expected in (("", "-count=1 -mod=vendor"), ("-count=5", "-count=1 -count=5")):
        monkeypatch.setenv("GOFLAGS", given)
        bisector("run", "-n1", *sh(f'[ "$GOFLAGS" = "{expected}" ]'), status=0)


@pytest.mark.parametrize("content, cmd", [
    (PASSING, "chmod -R u+rw out"), (PASSING, "mv out/r.xml out/s.xml"),
    (PASSING, "cp -p out/r.xml new; mv new out/r.xml"), (STAMPED, "touch out/r.xml"),
    (STAMPED, "cp out/r.xml new; mv new out/r.xml")])
def test_a_stale_file_stays_stale(bisector, content, cmd):
    write("out/r.xml", content)
    answer = run(bisector, cmd, "junit out", status=125)
    assert "left from before" in endings(answer) and "c.a" not in counts(answer)


@pytest.mark.parametrize("cmd, status, attempts", [
    ("head -c 99 /dev/zero > out/b.xml", 125, 1), ("ln -s gone out/b.xml", 125, 1),
    (f"mkdir far; echo '{FAILING}' > far/b.xml; ln -s ../far out/b", 1, 2),
    ("ln -s a.xml out/b.xml; ln out/a.xml out/c.xml; cp out/a.xml out/d.xml", 0, 1)])
def test_a_steps_folder_is_read_whole_and_once(bisector, cmd, status, attempts):
    answer = run(bisector, f"mkdir out; echo '{STAMPED}' > out/a.xml; {cmd}", "junit out",
                 status=status)
    assert sum(counts(answer)["c.a"]) == attempts


@pytest.mark.parametrize("name, content, is_damaged", [
    ("Login.xml", b"\0" * 4096, True), ("Login.xml", b'<?xml version="1.0"?>\n<tests', True),
    ("Login.xml", b"<!DOCTYPE html><html>Not found</html>", True), ("login.json", b"", True),
    ("login.tap", b"Killed\n", True),
    ("login.log.gz", gzip.compress(b"boot\n" * 9, mtime=0)[:-9], True),
    ("pom.xml", b'<?xml version="1.0"?>\n<!-- a > b -->\n<project/>', False),
    ("build.json", b'{"id": 4}', False), ("stderr.log", b"", False)])
def test_damage_is_told_from_other_kinds_of_file(bisector, name, content, is_damaged):
    write("ci/Cart.xml", PASSING)
    pathlib.Path("ci", name).write_bytes(content)
    done = bisector("report", "ci", status=125 if is_damaged else 0)
    assert (name in done.stdout) == is_damaged


def test_links_are_followed_once(bisector):
    write("ci/run1/r.xml", PASSING)
    write("far/r.xml", FAILING)
    for link, target in (("run2", "../far"), ("run3", "../far"), ("latest", "run1"), ("up", ".."),
                         ("last.xml", "run1/r.xml"), ("run1/loop", "..")):
        os.symlink(target, f"ci/{link}")
    assert verdicts(bisector, "ci") == (1, 1, 0)
    os.symlink("gone", "ci/run4")
    assert verdicts(bisector, "ci") == (1, 1, 1)


@pytest.mark.parametrize("lost", ["run2/shard2.xml", "run1/shard1.xml", "run4/lint.xml", "run3/*"])
def test_a_run_that_lacks_a_file_is_untestable(bisector, lost):
    for number in range(1, 5):
        for part in ("shard1", "shard2", "lint"):
            write(f"ci/run{number}/{part}.xml", suite(part))
    assert verdicts(bisector, "ci") == (4, 0, 0)
    for path in pathlib.Path("ci").glob(lost):
        path.unlink()
    assert verdicts(bisector, "ci") == (3, 0, 1)
    assert f"ci/{lost[:4]} " in bisector("report", "ci").stdout


@pytest.mark.parametrize("names, missing", [
    ("shard-1-of-4 shard-2-of-4 shard-4-of-4", 3), ("t/shard_1_of_2/test", 2), ("0of3 1of3", 2),
    ("shard2 shard3", 1), ("chunk-0/a chunk-2/b", 1), ("junit-1 junit-2 junit-4", 3),
    ("unit/1-of-3 unit/3-of-3 e2e/1-of-3 e2e/2-of-3 e2e/3-of-3", 2),
    ("shard-1-of-2 shard-2-of-2", None), ("0of2 1of2", None), ("shard0 shard1", None),
    ("ann/1-of-3 bob/2-of-3 bob/3-of-3", None), ("job71/shard1 job78/shard2", None),
    ("ann/shard1 bob/shard2 ann/shard3", None), ("shard2", None), ("shard-17 shard-4711", None),
    ("Test1 Test2 Test4", None), ("001 002 004", None), ("node-18 node-20 node-21", None),
    ("http-1 http-3", None), ("python-3.1 python-3.2 python-3.4", None)])
def test_a_single_run_that_lacks_a_shard_is_untestable(bisector, names, missing):
    for name in names.split():
        write(f"ci/{name}.xml", suite(name))
    said = bisector("report", "ci", status=125 if missing else 0).stdout
    assert (f"shard {missing} is missing" in said) == bool(missing)


@pytest.mark.parametrize("place, shards, expected", [
    ("run{run}/shard-{shard}-of-3", (1, 3), (0, 0, 3)), ("run{run}/{shard}-of-3", (2,), (3, 0, 0)),
    ("run-{run}-of-9", (1,), (3, 0, 0)), ("run-{run}/shard{shard}", (1, 2), (3, 0, 0))])
def test_runs_are_not_taken_for_missing_shards(bisector, place, shards, expected):
    for number in (1, 2, 4):
        for shard in shards:
            write(f"ci/{place.format(run=number, shard=shard)}.xml", suite(f"part{shard}"))
    assert verdicts(bisector, "ci") == expected


def test_runs_from_before_a_suite_was_added_lack_nothing(bisector):
    for number in range(1, 7):
        for part in ("cart", "added")[:1 + (number > 2)]:
            write(f"ci/run{number}/{part}.xml", suite(part))
    assert verdicts(bisector, "ci") == (6, 0, 0)


@pytest.mark.parametrize("place", [
    "run{}.xml", "{}/r.xml", "2024-01-{:02}/r.xml", "3fa{:02}c0e.xml"])
def test_runs_with_no_case_in_common_are_not_shards(bisector, place):
    for number in range(1, 13):
        write("ci/" + place.format(number), FAILING if number % 4 else suite("other"))
    assert verdicts(bisector, "ci") == (3, 9, 0)


def test_shards_numbered_by_job_still_make_runs(bisector):
    for number in range(6):
        write(f"ci/job{number}.xml", suite(f"part{number % 2}"))
    assert verdicts(bisector, "ci") == (3, 0, 0)


@pytest.mark.parametrize("source, copy", [
    ("ci/runs", "ci/backup/runs"), ("ci/runs", "ci/runs.bak"), ("ci/runs/2.tap", "ci/last.tap")])
def test_a_copy_that_kept_its_time_counts_once(bisector, source, copy):
    for number in range(3):
        last = write(f"ci/runs/{number}.tap", "1..1\nok 1 a\n")
        os.utime(last, ns=(5 * 10**17 + 1,) * 2)
    wait_until(lambda: write("clock", "tick").stat().st_ctime_ns > last.stat().st_ctime_ns)
    (shutil.copytree if os.path.isdir(source) else shutil.copy2)(source, copy)
    assert verdicts(bisector, "ci") == (3, 0, 0)


@pytest.mark.parametrize("copy", [
    "backup/runs/{}.tap", "runs/copy/{}.tap", "runs.bak/{}.tap", "runs/{} - Copy.tap",
    "runs/{}.tap.orig", "runs/{}.tap~"])
def test_a_copy_with_a_new_time_counts_once_if_its_name_says_so(bisector, copy):
    for place in ("runs/{}.tap", copy):
        for number in range(3):
            os.utime(write("ci/" + place.format(number), "1..1\nok 1 a\n"),
                     (10**9 + len(place),) * 2)
    assert verdicts(bisector, "ci") == (3, 0, 0)
    write("ci/" + copy.format(2), "1..1\nnot ok 1 a\n")  # so these are earlier runs
    assert verdicts(bisector, "ci") == (5, 1, 0)


@pytest.mark.parametrize("times, runs", [
    ("1.234567 0.876543 12.5819", 1), ("0.001 0.012 0.13 " * 9, 2), ("1.234567 " * 9, 2),
    (" ".join(f"{n}.00{n}" for n in range(1, 10)) + " 0.30000000000000004 0.0089999999999", 2)])
def test_equal_files_are_one_run_if_their_durations_could_not_recur(bisector, times, runs):
    cases = [f"ok - t{n}\n  ---\n  duration_ms: {time}\n  ...\n"
             for n, time in enumerate(times.split())]
    for number in (1, 2):
        write(f"ci/run{number}.tap", f"1..{len(cases)}\n" + "".join(cases))
    assert verdicts(bisector, "ci") == (runs, 0, 0)


def test_a_converted_trx_file_counts_once(bisector):
    write("ci/a.xml", suite("Shop.Cart.Adds"))
    shutil.copy(DATA / "run.trx", "ci/a.trx")
    assert list(counts(bisector.json("report", "ci"))) == ["c.Shop.Cart.Adds"]


def test_equal_files_from_one_archive_are_separate_runs(bisector):
    for day in ("mon", "tue", "wed"):
        os.utime(write(f"ci/{day}/r.tap", "1..1\nok 1 a\n"), (10**9, 10**9))
    assert verdicts(bisector, "ci") == (3, 0, 0)


@pytest.mark.parametrize("log, seconds, status", [("", 0, 125), ("TCONF: no device", 0.01, 0)])
def test_the_tests_that_kirk_timed_out_on_did_not_skip(bisector, log, seconds, status):
    write("r.json", json.dumps({"results": [
        {"test_fqn": "open01", "status": "pass", "test": {"log": "TPASS", "duration": 0.01}},
        {"test_fqn": "read02", "status": "conf", "test": {"log": log, "duration": seconds}}]}))
    said = bisector("report", "r.json", status=status).stdout
    assert ("timed out before read02" in said) == bool(status)


def test_any_other_file_gets_the_list_of_formats(bisector):
    write("r.xml", "<assemblies/>")
    for command in (["report", "r.xml"], ["compare", "r.xml", "r.xml"]):
        said = bisector(*command, status=254).stderr
        assert all(word in said for word in ("r.xml", "JUnit", "NUnit", "TRX", "KTAP", "LTP"))


@pytest.mark.slow
@needs("go")
def test_real_go_runs_every_time_and_loses_no_result(bisector):
    write("go.mod", "module m\ngo 1.18\n")
    write("a_test.go", """\
        package m
        import ("fmt"; "testing")
        func TestChatty(t *testing.T) { fmt.Print("waiting...") }
        """)
    command = "go test -json -vet=off ."
    assert counts(run(bisector, command, "gotest", n=3, status=0))["m.TestChatty"][0] == 3
    answer = run(bisector, f"GOFLAGS= {command}", "gotest", n=3, status=125)
    assert counts(answer)["m.TestChatty"][0] == 1 and "-count=1" in endings(answer)


@pytest.mark.slow
@pytest.mark.skipif(not importlib.util.find_spec("pytest_rerunfailures"), reason="needs the plugin")
def test_real_pytest_reruns(bisector):
    write("test_cart.py", """\
        import pytest
        @pytest.fixture
        def cart():
            yield
            raise OSError
        def test_total(cart): pass
        """)
    command = f"{sys.executable} -m pytest --reruns 2 --junitxml r.xml test_cart.py"
    assert counts(run(bisector, command, "junit r.xml", status=1))["test_cart.test_total"][0] == 0


@pytest.mark.slow
@pytest.mark.skipif(not importlib.util.find_spec("pytest_rerunfailures"), reason="needs the plugin")
@pytest.mark.parametrize("flags", ["-q", "-rR", "-v -rR --junit-prefix=shop"])
def test_real_pytest_reruns_that_end_in_a_pass(bisector, flags):
    write("t/test_cart.py", """\
        import pytest
        tries = []
        class TestCart:
            @pytest.mark.parametrize("path", ["a/b::c"])
            def test_total(self, path):
                tries.append(path)
                assert len(tries) > 2
        def test_calm(): pass
        """)
    command = f"{sys.executable} -m pytest {flags} --reruns 2 --junitxml r.xml t"
    found = counts(run(bisector, command, "junit r.xml", status=1))
    assert [sum(outcomes) for outcomes in zip(*found.values())] == [2, 2, 0, 0, 0]
    assert flags == "-q" or (1, 2, 0, 0, 0) in found.values()


@pytest.mark.parametrize("summary", ["", "RERUN c.py::a"])
def test_a_rerun_after_a_failed_teardown_is_no_pass(bisector, summary):
    case = '<testcase classname="c" name="a"/>'
    write("made.xml", f'<testsuite name="pytest" tests="2">{case}{case}</testsuite>')
    command = f"cp made.xml r.xml; echo {summary}; echo '2 passed, 1 rerun in 0.03s'"
    assert counts(run(bisector, command, "junit r.xml", status=1)) == {"c.a": (1, 1, 0, 0, 0)}


def test_a_rerun_of_an_unknown_case_is_not_hidden_by_a_filter(bisector):
    command = f"echo '{PASSING}' > r.xml; echo '=== 1 passed, 2 rerun in 0.03s ==='"
    answer = run(bisector, command, "junit r.xml", status=1)
    assert counts(answer)["(rerun)"] == (0, 2, 0, 0, 0) and "-rR" in endings(answer)
    bisector("report", "r.xz", "-otestcase=c.a", status=125)


@pytest.mark.slow
@needs("perl")
@pytest.mark.parametrize("module, todo", [
    ("Test2::V0", "my $todo = todo 'known'"), ("Test::More", "local $TODO = 'known'")])
def test_real_perl_subtests(bisector, module, todo):
    if subprocess.run(["perl", f"-M{module}", "-e1"], capture_output=True).returncode:
        pytest.skip(f"needs {module}")
    write("a.t", f"""\
        use {module};
        subtest cart => sub {{ ok 1, 'adds'; ok 1, 'adds' }};
        {{ {todo}; subtest tax => sub {{ ok 0, 'rounds' }} }}
        done_testing;
        """)
    assert counts(run(bisector, "perl a.t", "tap", status=0)) == {
        "cart/adds": (1, 0, 0, 0, 0), "cart/adds (2)": (1, 0, 0, 0, 0),
        "tax/rounds": (0, 0, 0, 1, 0)}


@needs("ctest")
def test_real_ctest(bisector):
    assert "no test" in endings(bisector.json("run", "-n1", "--", "ctest", "--test-dir",
                                              write("none/CTestTestfile.cmake", "").parent,
                                              status=125))
    write("CTestTestfile.cmake", """\
        add_test(absent /nowhere)
        add_test(skips false)
        set_tests_properties(skips PROPERTIES SKIP_RETURN_CODE 1)
        """)
    subprocess.run(["ctest", "--output-junit", "r.xml"], capture_output=True)
    assert counts(bisector.json("report", "r.xml", status=1)) == {
        "absent": (0, 0, 1, 0, 0), "skips": (0, 0, 0, 1, 0)}


@needs("prove")
@pytest.mark.parametrize("flags", ["-v", "-v --timer", "-v -j2"])
def test_real_prove(bisector, flags):
    for name, code in (("a", "ok 1; done_testing"), ("b", "plan tests => 1; ok 1"),
                       ("c", "plan skip_all => 'no board'"), ("fails", "ok 0; done_testing"),
                       ("exits", "ok 1; done_testing; exit 3"), ("dies", "plan tests => 1; die")):
        write(f"t/{name}.t", f"use Test::More; {code}")
    assert counts(run(bisector, f"prove {flags} t/?.t", "tap", status=0)) == {
        "t/a.t/#1": (1, 0, 0, 0, 0), "t/b.t/#1": (1, 0, 0, 0, 0)}
    assert counts(run(bisector, f"prove {flags} t/??*.t; true", "tap", status=1)) == {
        "t/fails.t/#1": (0, 1, 0, 0, 0), "t/exits.t/#1": (1, 0, 0, 0, 0),
        "t/exits.t": (0, 0, 1, 0, 0), "t/dies.t/(first case)": (0, 1, 0, 0, 0)}


def test_real_pytest_that_was_interrupted(bisector):
    write("test_cart.py", """\
        def test_adds(): pass
        def test_total(): raise KeyboardInterrupt
        """)
    subprocess.run([sys.executable, "-m", "pytest", "--junitxml=r.xml"], capture_output=True)
    answer = bisector.json("report", "r.xml", status=125)
    assert list(counts(answer)) == ["test_cart.test_adds"] and "interrupted" in endings(answer)


@pytest.mark.parametrize("failures, status", [(1, 0), (2, 1)])
def test_nodes_junit(bisector, failures, status):
    write("r.xml", f"""\
        <testsuites><testsuite name="s" tests="3" failures="{failures}" skipped="1">
        <testcase name="a" classname="test"/><testcase name="a" classname="test"/>
        <testcase name="t" classname="test"><skipped type="todo"/><failure/></testcase>
        </testsuite></testsuites>
        """)
    assert counts(bisector.json("report", "r.xml", status=status)) == {
        "s/test.a": (1, 0, 0, 0, 0), "s/test.a (2)": (1, 0, 0, 0, 0), "s/test.t": (0, 0, 0, 1, 0)}
