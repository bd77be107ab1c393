"""`order` on real test runners."""
import glob
import json
import os
import shutil
import subprocess
import sys

import pytest
from conftest import only_the_victim_hung, with_enough_time, write

pytestmark = pytest.mark.slow

PYTEST = (sys.executable, "-m", "pytest")


@pytest.fixture(autouse=True)
def quick_pytest(monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")


def failing_seed(command):
    """The first seed with which the command, a function of it, fails."""
    return next(seed for seed in range(1, 200)
                if subprocess.run(list(map(str, command(seed))), capture_output=True).returncode)


def reproduce(answer):
    assert answer["command_checked"] and "bisector" not in answer["command"].lower()
    done = subprocess.run(answer["command"], shell=True, capture_output=True, text=True)
    assert done.returncode != 0
    return done.stdout + done.stderr


def minitest_suite(victim="assert_nil $left && $right"):
    write("test/test_many.rb", f"""
        require 'minitest/autorun'
        4.times do |c|
          Object.const_set("Test#{{c}}", Class.new(Minitest::Test) do
            parallelize_me! if c == 3
            10.times {{ |t| define_method("test_#{{t}}") {{ pass }} }}
          end)
        end
        class Test0; def test_left; $left = 1; end; end
        describe 'a "spec" [é]' do
          it("isn't (tidy) 測試") {{ $right = 1 }}
        end
        class Test1; def test_victim; {victim}; end; end
        """)


MINITEST_CULPRITS = {"Test0#test_left", "a \"spec\" [é]#test_0001_isn't (tidy) 測試"}


def use_new_ruby(monkeypatch, folder):
    """Debian's is too old for minitest 6."""
    if not shutil.which("micromamba"):
        pytest.skip("this Ruby comes from conda-forge")
    subprocess.run(["micromamba", "create", "-qy", "-p", folder, "-c", "conda-forge", "ruby=4.0"],
                   check=True)
    monkeypatch.setenv("PATH", f"{folder}/bin:{os.environ['PATH']}")
    monkeypatch.setenv("GEM_PATH", glob.glob(f"{folder}/lib/ruby/gems/*")[0])


@pytest.mark.parametrize("version", ["5.15", "5.17", "6.0"])
def test_minitest(bisector, monkeypatch, tmp_path_factory, version):
    if version == "6.0":
        use_new_ruby(monkeypatch, tmp_path_factory.mktemp("conda") / "ruby")
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    minitest_suite()
    write("run.rb", f"gem 'minitest', '~> {version}.0'\nload 'test/test_many.rb'\n")
    seed = failing_seed(lambda seed: ["ruby", "run.rb", "--seed", seed])
    answer = bisector.json("order", "--", "ruby", "run.rb", "--seed", seed, status=0)
    assert (answer["runner"], answer["victim"]) == ("minitest", "Test1#test_victim")
    assert set(answer["culprits"]) == MINITEST_CULPRITS
    assert "3 runs" in reproduce(answer)


def test_minitest_through_rake_without_a_seed(bisector):
    write("test/test_two.rb", """
        require 'minitest/autorun'
        class TestTwo < Minitest::Test
          i_suck_and_my_tests_are_order_dependent!
          def test_a; $dirty = true; end
          def test_b; end
          def test_victim; refute $dirty; end
        end
        """)
    write("Rakefile", "require 'rake/testtask'\nRake::TestTask.new\n")
    done = bisector("order", "--", "rake", "test", status=0)
    assert "names no seed" in done.stderr
    answer = bisector.json("report")
    assert answer["culprits"] == ["TestTwo#test_a"]
    assert "2 runs" in reproduce(answer)


def test_minitest_from_a_folder_with_a_victim_that_crashes(bisector):
    minitest_suite("exit!(3) if $left")
    seed = failing_seed(lambda seed: ["ruby", "test/test_many.rb", "--seed", seed])
    answer = bisector.json("order", "--", "test", "-Ilib", "--seed", seed, status=0)
    assert (answer["culprits"], answer["symptom"]) == (["Test0#test_left"], "crashes")
    reproduce(answer)


def test_rspec(bisector):
    write("spec/a_spec.rb", """
        RSpec.describe 'A' do
          10.times { |n| it("works #{n}") {} }
          context 'deep down' do
            before(:context) { $dirty = true }
            it('leaves "a mess"') {}
          end
        end
        """)
    write("spec/b_spec.rb", """
        RSpec.describe 'B' do
          10.times { |n| it("works #{n}") {} }
          it('is clean') { expect($dirty).to be_nil }
          xit('is skipped') {}
        end
        """)
    seed = failing_seed(lambda seed: ["rspec", "--seed", seed])
    answer = bisector.json("order", "--", "rspec", "spec", "--fail-fast", "--seed", seed, status=0)
    assert (answer["victim"], answer["culprits"]) == ("./spec/b_spec.rb[1:11]",
                                                      ["./spec/a_spec.rb[1:11:1]"])
    assert answer["titles"][answer["victim"]] == "B is clean"
    assert any(run["purpose"] == "scan" and run["result"] == "fail" for run in answer["rounds"])
    assert "2 examples, 1 failure" in reproduce(answer)


def pytest_suite(victim, count=30):
    write("tests/test_it.py", f"""
        import os, time, pytest
        seen = set()

        @pytest.mark.parametrize("name", [*range({count}), "it's [a] \\"b\\" é"])
        def test_other(name):
            seen.add(name if isinstance(name, int) else "odd")

        def test_victim():
            {victim}
        """)


ODD = "tests/test_it.py::test_other[it's [a] \"b\" \\xe9]"


def test_pytest_in_random_order(bisector, monkeypatch):
    monkeypatch.delenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD")
    pytest_suite('assert "odd" not in seen')
    command = [*PYTEST, "tests", "--random-order", "--random-order-seed"]
    seed = failing_seed(lambda seed: [*command, seed])
    answer = bisector.json("order", "--", *command, seed, "-n1", status=0)
    assert (answer["runner"], answer["culprits"]) == ("pytest", [ODD])
    assert "1 failed, 1 passed" in reproduce(answer)


def test_the_order_of_the_xdist_worker_that_failed(bisector, monkeypatch):
    monkeypatch.setenv("PYTEST_ADDOPTS", "-p xdist.plugin")
    write("test_it.py", """
        import pytest
        seen = []
        @pytest.mark.xdist_group("a")
        def test_polluter(): seen.append(1)
        @pytest.mark.xdist_group("b")
        def test_cleaner(): seen.clear()
        @pytest.mark.xdist_group("a")
        def test_victim(): assert not seen
        """)
    answer = bisector.json("order", "--", *PYTEST, "-n2", "--dist", "loadgroup", status=0)
    assert (answer["culprits"], answer["tests_before"]) == (["test_it.py::test_polluter"], 1)
    assert "1 failed, 1 passed" in reproduce(answer)


UNITTEST = (sys.executable, "-m", "unittest")


def unittest_file(name, *methods, top=""):
    body = "".join(f"    {method}\n" for method in methods)
    write(name, f"import os, unittest\n{top}\nclass T(unittest.TestCase):\n{body}")


def test_unittest_passes_over_a_broken_test_and_can_explain_all(bisector, monkeypatch):
    write("site/sitecustomize.py", "import os; os.environ['CUSTOM'] = '1'")
    monkeypatch.setenv("PYTHONPATH", os.path.abspath("site"))
    unittest_file("test_a.py", "def test_broken(self): assert False",
                  "def test_custom(self): assert os.environ['CUSTOM']",
                  "def test_left(self): os.environ['LEFT'] = '1'",
                  "def test_right(self): os.environ['RIGHT'] = '1'",
                  "def test_skips(self): self.skipTest('no')")
    unittest_file("test_b.py", "def test_it(self):",
                  "    with self.subTest(): assert 'LEFT' not in os.environ")
    unittest_file("test_c.py", "@classmethod",
                  "def setUpClass(cls): assert 'RIGHT' not in os.environ",
                  "def test_it(self): pass")
    text = bisector("order", "--", *UNITTEST, "-f", "-k", "*.test_[!b]*", status=0).stdout
    assert "test_a.T.test_left" in text
    text = bisector("order", "--", *UNITTEST, status=0).stdout
    assert "test_a.T.test_broken  (fails alone too)" in text and "--resume --all" in text
    answer = bisector.json("order", "--resume", "--all", status=0)
    assert [(each["victim"], each["outcome"], each["culprits"]) for each in answer["victims"]] == [
        ("test_b.T.test_it", "found", ["test_a.T.test_left"]),
        ("test_a.T.test_broken", "independent", []),
        ("test_c.T.test_it", "found", ["test_a.T.test_right"])]
    assert "Ran 2 tests" in reproduce(answer)
    assert bisector("report", status=0).stdout.count("Victim: ") == 3


@pytest.mark.parametrize("command", [PYTEST, UNITTEST, (*UNITTEST, "test_a", "test_b", "test_c")])
def test_a_python_file_that_pollutes_when_loaded(bisector, command):
    unittest_file("test_a.py", "def test_it(self): assert 'DIRTY' not in os.environ")
    unittest_file("test_b.py", "def test_it(self): pass")
    unittest_file("test_c.py", "def test_it(self): pass", top="os.environ['DIRTY'] = '1'")
    answer = bisector.json("order", "--", *command, status=0)
    assert (answer["items"], answer["culprits"]) == ("files", ["test_c.py"])
    assert subprocess.run(answer["command"], shell=True, capture_output=True).returncode == 1


@pytest.mark.parametrize("command, path, head, check", [
    ("test", "test/{}_test.rb", "require 'minitest/autorun'", "assert_nil $dirty"),
    ("rspec", "spec/{}_spec.rb", "", "expect($dirty).to be_nil")])
def test_a_ruby_file_that_pollutes_when_loaded(bisector, command, path, head, check):
    for name, top, body in [("a", "", check), ("b", "", ""), ("c", "$dirty = 1", "")]:
        write(path.format(name), f"{head}\n{top}\ndescribe('{name}') {{ it('is') {{ {body} }} }}")
    assert bisector.json("order", "--", command, status=0)["culprits"] == [path.format("c")]


def test_pytest_inverted_among_other_failures(bisector):
    pytest_suite("assert 7 in seen")
    write("tests/test_a.py", "def test_broken():\n    assert False\n")
    answer = bisector.json("order", "--victim", "test_victim", "--", *PYTEST, status=0)
    assert (answer["mode"], answer["culprits"]) == ("inverted", ["tests/test_it.py::test_other[7]"])
    assert answer["failing"] == ["tests/test_a.py::test_broken"]


def test_pytest_victim_that_hangs(bisector):
    def attempt(seconds):
        pytest_suite('if "odd" in seen: os.system("echo >>hung"); time.sleep(600)', 0)
        return bisector.json("order", "--test-timeout", seconds, "--", *PYTEST)

    answer = with_enough_time(attempt, only_the_victim_hung)
    assert answer["outcome"] == "found"
    assert (answer["culprits"], answer["symptom"]) == ([ODD], "hangs")


def test_pytest_victim_that_fails_when_repeated(bisector):
    pytest_suite('assert not {"again", 6} & seen; seen.add("again")', 8)
    answer = bisector.json("order", "--", *PYTEST, status=0)
    assert answer["culprits"] == ["tests/test_it.py::test_other[6]"]


def test_a_script_that_takes_no_arguments_gets_a_command_with_files(bisector):
    pytest_suite("assert 1 not in seen", 2)
    write("check", f"#!/bin/sh\nexec {sys.executable} -m pytest\n")
    answer = bisector.json("order", "--report", "r.xz", "--", "./check", status=0)
    assert answer["command_checked"] and "r.xz.reproduce" in answer["command"]
    done = subprocess.run(answer["command"], shell=True, capture_output=True, text=True)
    assert "1 failed, 1 passed" in done.stdout


def test_a_failure_outside_any_test_is_told_apart_from_none(bisector):
    unittest_file("test_a.py", "def test_it(self): pass", top="def tearDownModule(): assert False")
    assert "though no test failed" in bisector.json("order", "--", *UNITTEST, status=125)["problem"]


def test_victim_that_is_not_there(bisector):
    pytest_suite("pass", 2)
    for victim, message in [("tests/test_it.py::test_vitcim", "did you mean"),
                            ("test_other", "could be")]:
        assert message in bisector("order", "--victim", victim, "--", *PYTEST, status=254).stderr


@pytest.fixture(scope="module")
def gtest(tmp_path_factory):
    """10,000 tests, whose names are too long for a command line."""
    folder = tmp_path_factory.mktemp("gtest")
    write(folder / "suite.cc", """
        #include <gtest/gtest.h>
        static bool left, right;
        class ManyWithALongName : public testing::TestWithParam<int> {};
        TEST_P(ManyWithALongName, Works) { left |= GetParam() == 4321; }
        INSTANTIATE_TEST_SUITE_P(All, ManyWithALongName, testing::Range(0, 10000));
        TEST(Other, Prints) { printf("no line end"); right = true; }
        TEST(Other, IsSkipped) { GTEST_SKIP(); }
        TEST(Victim, Fails) { EXPECT_FALSE(left && right); }
        TEST(Victim, Crashes) { if (right && getenv("CRASH")) abort(); }
        """)
    subprocess.run(["g++", "suite.cc", "-o", "suite", "-lgtest", "-lgtest_main", "-pthread"],
                   cwd=folder, check=True)
    return folder / "suite"


def test_googletest(bisector, gtest):
    seed = failing_seed(lambda seed: [gtest, "--gtest_shuffle", f"--gtest_random_seed={seed}"])
    answer = bisector.json("order", "--", gtest, "--gtest_shuffle", f"--gtest_random_seed={seed}",
                           "--gtest_color=yes", "--gtest_brief=1", status=0)
    assert (answer["runner"], answer["victim"]) == ("gtest", "Victim.Fails")
    assert set(answer["culprits"]) == {"All/ManyWithALongName.Works/4321", "Other.Prints"}
    assert "Running 3 tests" in reproduce(answer)


def test_googletest_with_no_flags_and_a_crash(bisector, gtest, monkeypatch):
    monkeypatch.setenv("CRASH", "1")
    monkeypatch.setenv("GTEST_FILTER", "Other.*:Victim.*")
    answer = bisector.json("order", "--", gtest, status=0)
    assert (answer["victim"], answer["symptom"]) == ("Victim.Crashes", "crashes")
    assert answer["culprits"] == ["Other.Prints"]


def test_a_shard_of_googletest_through_make(bisector, gtest, monkeypatch):
    write("Makefile", f"test:\n\t{gtest}\n")
    monkeypatch.setenv("CRASH", "1")
    monkeypatch.setenv("GTEST_FILTER", "Other.Prints:Other.IsSkipped:Victim.Crashes")
    monkeypatch.setenv("GTEST_TOTAL_SHARDS", "2")
    monkeypatch.setenv("GTEST_SHARD_INDEX", "0")
    answer = bisector.json("order", "--", "make", "test", status=0)
    assert answer["culprits"] == ["Other.Prints"] and "Running 2 tests" in reproduce(answer)


def test_an_order_that_changes_between_runs_stops_the_search(bisector, gtest):
    write("shuffled", f"""\
        #!/bin/sh
        echo >>runs
        exec {gtest} "$@" --gtest_shuffle --gtest_random_seed="$(($(wc -l <runs) + SEED - 1))"
        """)
    seed = failing_seed(lambda seed: [gtest, "--gtest_shuffle", f"--gtest_random_seed={seed}"])
    answer = bisector.json("order", "--", "./shuffled", status=125,
                           env={**os.environ, "SEED": str(seed)})
    assert "change between runs" in answer["problem"]
    assert answer["culprits"] == [] and answer["runs"] <= 5


@pytest.fixture
def go(monkeypatch, tmp_path):
    assert shutil.which("go")
    if "HOME" not in os.environ:
        monkeypatch.setenv("GOCACHE", str(tmp_path / "cache"))
    write("go.mod", "module example.test/shop\n\ngo 1.19\n")

    def package(name, fillers, tests, imports=""):
        empty = "".join(f"func {filler}(t *testing.T) {{}}\n" for filler in fillers)
        write(f"{name}/all_test.go",
              f'package {name}\nimport "testing"\n{imports}var dirty bool\n{empty}{tests}')
    return package


def test_go(bisector, go):
    go("a", ["TestVictim", "TestDirty"], "")
    go("b", [f"TestDirty{n}" for n in range(6)], """
        func TestDirty(t *testing.T) { print("no line end"); dirty = true }
        func TestVictim(t *testing.T) { t.Run("sub", func(t *testing.T) { if dirty { t.Fail() } }) }
        """)
    seed = failing_seed(lambda seed: ["go", "test", f"-shuffle={seed}", "./b"])
    answer = bisector.json("order", "--", "go", "test", "-json", "-shuffle", seed, "./...",
                           status=0)
    assert (answer["runner"], answer["victim"]) == ("go", "TestVictim")
    assert answer["culprits"] == ["TestDirty"]
    assert reproduce(answer).count("=== RUN") == 3


def test_go_sibling_subtests(bisector, go):
    go("a", ["TestOther"], """func TestSuite(t *testing.T) {
        for _, name := range []string{"a", "dirty (1+1)", "b", "victim", "c"} {
            t.Run(name, func(t *testing.T) {
                dirty = dirty || name[0] == 'd'
                if name == "victim" && dirty { t.Fail() } }) } }""")
    subprocess.run(["go", "test", "-c", "./a"], check=True)
    answer = bisector.json("order", "--", "./a.test", status=0)
    assert (answer["victim"], answer["culprits"]) == ("TestSuite/victim", ["TestSuite/dirty_(1+1)"])
    assert reproduce(answer).count("=== RUN") == 3


def test_go_nested_subtests(bisector, go):
    go("a", [], """func TestSuite(t *testing.T) { for _, group := range []string{"x", "y", "z"} {
        t.Run(group, func(t *testing.T) { for _, name := range []string{"a", "b/c", "d"} {
            t.Run(name, func(t *testing.T) {
                dirty = dirty || group + name == "xb/c"
                if dirty && group + name == "yd" { t.Fail() } }) } }) } }""")
    subprocess.run(["go", "test", "-c", "./a"], check=True)
    answer = bisector.json("order", "--", "./a.test", status=0)
    assert (answer["victim"], answer["culprits"]) == ("TestSuite/y/d", ["TestSuite/x/b/c"])
    assert reproduce(answer).count("=== RUN") == 5


def test_go_test_that_fails_after_its_subtests_is_not_called_independent(bisector, go):
    go("a", [], """func TestSuite(t *testing.T) {
        t.Run("first", func(t *testing.T) { dirty = true })
        t.Run("second", func(t *testing.T) {})
        if dirty { t.Fail() } }""")
    subprocess.run(["go", "test", "-c", "./a"], check=True)
    assert "subtests may break another" in bisector("order", "--", "./a.test", status=125).stdout
    assert bisector.json("report")["reason"] == "subtests"


def test_go_through_make(bisector, go):
    go("a", ["TestVictim", "TestDirty"], "")
    go("b", ["TestOther"], """func TestDirty(t *testing.T) { dirty = true }
        func TestVictim(t *testing.T) { if dirty { t.Fail() } }""")
    write("Makefile", "test:\n\tgo test -vet=off ./...\n")
    answer = bisector.json("order", "--", "make", "test", status=0)
    assert answer["culprits"] == ["TestDirty"] and "--- FAIL: TestVictim" in reproduce(answer)


def test_go_subtests_in_a_changing_order_are_not_called_flaky(bisector, go):
    go("a", [], """func TestSuite(t *testing.T) {
        runs, _ := os.ReadFile("runs")
        os.WriteFile("runs", append(runs, '.'), 0o600)
        names := []string{"dirty", "a", "victim", "dirty", "a"}
        for _, name := range names[len(runs) % 3:][:3] {
            t.Run(name, func(t *testing.T) {
                dirty = dirty || name == "dirty"
                if name == "victim" && dirty { t.Fail() } }) } }""", 'import "os"\n')
    subprocess.run(["go", "test", "-c", "./a"], check=True)
    answer = bisector.json("order", "--victim", "TestSuite", "--", "./a.test", status=125)
    assert answer["outcome"] == "undecided"


def test_go_subtest_with_no_sibling_is_independent(bisector, go):
    go("a", [], """func TestOther(t *testing.T) {
        for _, name := range []string{"a", "b"} { t.Run(name, func(t *testing.T) {}) } }
        func TestVictim(t *testing.T) { t.Run("only", func(t *testing.T) { t.Fail() }) }""")
    subprocess.run(["go", "test", "-c", "./a"], check=True)
    assert bisector.json("order", "--", "./a.test", status=1)["reason"] == "always-fails"


def test_go_binary_with_a_parallel_victim_that_panics(bisector, go):
    go("a", ["TestOther"], """
        func TestVictim(t *testing.T) { t.Parallel(); if dirty { panic("dirty") } }
        func TestDirty(t *testing.T) { dirty = true }
        """)
    subprocess.run(["go", "test", "-c", "./a"], check=True)
    assert bisector.json("order", "--", "./a.test", status=0)["culprits"] == ["TestDirty"]


def test_go_polluter_that_does_its_harm_before_it_turns_parallel(bisector, go):
    go("a", [], """func TestOther(t *testing.T) { t.Parallel() }
        func TestDirty(t *testing.T) { dirty = true; t.Parallel() }
        func TestVictim(t *testing.T) { if dirty { t.Fail() } }""")
    subprocess.run(["go", "test", "-c", "./a"], check=True)
    assert bisector.json("order", "--", "./a.test", status=0)["culprits"] == ["TestDirty"]


def test_go_names_too_long_for_a_command_line(bisector, go):
    go("a", [f"Test{'Long' * 500}{n}" for n in range(80)], "func TestVictim(t *testing.T) {}\n")
    answer = bisector.json("order", "--victim", "TestVictim", "--max-runs", 6, "--",
                           "go", "test", "./a", status=125)
    assert answer["in_order"] == {"passed": 2, "failed": 0}


def test_cargo(bisector):
    write("Cargo.toml", '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2018"\n')
    write("src/lib.rs", "#[test] fn dirty() {}\n#[test] fn victim() {}\n")
    write("tests/it.rs", """
        static mut DIRTY: bool = false;
        #[test] #[should_panic] fn a_panics() { panic!() }
        #[test] #[ignore] fn b_is_ignored() {}
        #[test] fn dirty() { unsafe { DIRTY = true } }
        #[test] fn dirty_too_by_name() {}
        #[test] fn victim() { assert!(unsafe { !DIRTY }) }
        #[test] fn will_abort() { if unsafe { DIRTY } { std::process::abort() } }
        """)
    answer = bisector.json("order", "--all", "--", "cargo", "test", "--offline", "-q", status=0)
    assert [(each["victim"], each["symptom"], each["culprits"]) for each in answer["victims"]] == [
        ("victim", "fails", ["dirty"]), ("will_abort", "crashes", ["dirty"])]
    assert "1 passed; 1 failed" in reproduce(answer)


def test_ctest_with_a_fixture_and_an_order_by_cost(bisector):
    write("CMakeLists.txt", """
        cmake_minimum_required(VERSION 3.20)
        project(shop NONE)
        enable_testing()
        add_test(NAME "the victim" COMMAND sh -c "test -e up && ! test -e dirty")
        add_test(NAME other COMMAND true)
        add_test(NAME polluter COMMAND touch dirty)
        add_test(NAME set-up COMMAND touch up)
        add_test(NAME left-out COMMAND false)
        set_tests_properties(set-up PROPERTIES FIXTURES_SETUP up)
        set_tests_properties("the victim" PROPERTIES FIXTURES_REQUIRED up DEPENDS "other;polluter")
        """)
    subprocess.run(["cmake", "-S", ".", "-B", "out"], check=True, capture_output=True)
    answer = bisector.json("order", "--reset", "rm -f out/up out/dirty", "--",
                           "ctest", "--test-dir", "out", "-j2", "-E", "left", status=0)
    assert (answer["victim"], answer["culprits"]) == ("the victim", ["polluter"])
    assert "the victim (Failed)" in reproduce(answer)


def test_junit_in_random_order(bisector):
    jars = ["junit-jupiter-*-5*", "junit-platform-[celr]*-1*", "opentest4j*", "picocli",
            "apiguardian-api", "univocity-parsers"]
    path = ":".join(jar for name in jars for jar in sorted(glob.glob(f"/usr/share/java/{name}.jar"))
                    if "standalone" not in jar)
    write("ShopTest.java", """
        import org.junit.jupiter.api.*;
        class ShopTest {
            static boolean dirty;
            @Test void a() {}
            @Test @Disabled void b() {}
            @RepeatedTest(2) void pollutes(RepetitionInfo info) { dirty = true; }
            @Test void victim() { Assertions.assertFalse(dirty); }
        }""")
    subprocess.run(["javac", "-cp", path, "-d", "out", "ShopTest.java"], check=True)

    def command(seed):
        return ["java", "-XX:TieredStopAtLevel=1", "-cp", f"{path}:out",
                "org.junit.platform.console.ConsoleLauncher", "--scan-classpath", "out", "--config",
                "junit.jupiter.testmethod.order.default=org.junit.jupiter.api.MethodOrderer$Random",
                f"--config=junit.jupiter.execution.order.random.seed={seed * 7919}"]
    answer = bisector.json("order", "--", *command(failing_seed(command)), status=0)
    assert answer["victim"] == "ShopTest#victim"
    assert answer["culprits"] == ["ShopTest#pollutes(org.junit.jupiter.api.RepetitionInfo)"]
    assert "1 tests failed" in reproduce(answer)


def javascript_suite(head=""):
    write("a.test.js", f"{head}\ntest('pays', () => {{}});\n")
    write("b.test.js", head + """
        let dirty = false;
        describe('a shop', () => {
            test('opens', () => {});
            test.skip('is skipped', () => {});
            test('sells (1+1)', () => { dirty = true; });
        });
        test('pays', () => { expect(dirty).toBe(false); });
        """)


@pytest.fixture(scope="module")
def node_modules(tmp_path_factory):
    if not shutil.which("npm"):
        pytest.skip("these runners come from npm")
    folder = tmp_path_factory.mktemp("npm")
    write(folder / "package.json", "{}")
    subprocess.run(["npm", "install", "--no-audit", "--no-fund", "jest@29", "vitest@3", "vite@6"],
                   cwd=folder, check=True)
    return folder / "node_modules"


def javascript_project(node_modules, runner):
    write("package.json", json.dumps({"scripts": {"test": runner}}))
    os.symlink(node_modules, "node_modules")


VITEST_HEAD = "import { describe, expect, test } from 'vitest';"


@pytest.mark.parametrize("runner, head, flags", [
    ("jest", "", ["test.js", "--randomize", "--seed={}"]),
    ("vitest", VITEST_HEAD, ["--run", "--sequence.shuffle.tests", "--sequence.seed={}"])],
    ids=["jest", "vitest"])
def test_javascript_shuffled_through_npm(bisector, node_modules, runner, head, flags):
    javascript_project(node_modules, runner)
    javascript_suite(head)

    def command(seed):
        return ["npm", "test", "--", *(flag.format(seed) for flag in flags)]
    answer = bisector.json("order", "--", *command(failing_seed(command)), status=0)
    assert answer["victim"] == "b.test.js > pays"
    assert answer["culprits"] == ["b.test.js > a shop sells (1+1)"]
    assert "1 failed" in reproduce(answer)


@pytest.mark.parametrize("runner, head, flags", [
    ("jest", "", ["-i", "--no-cache"]),
    ("vitest", VITEST_HEAD, ["--no-isolate", "--no-file-parallelism"])], ids=["jest", "vitest"])
def test_javascript_polluter_in_another_file(bisector, node_modules, runner, head, flags):
    """Both run the larger file first. Its names are too long for a command line."""
    javascript_project(node_modules, runner)
    shared = "globalThis" if head else "require('os')"
    write("z.test.js", f"""{head}
        for (const n of [1, 2, 3, 4, 5, 6, 7]) test(n + 'long '.repeat(4000) + 'name', () => {{}});
        test('pollutes', () => {{ {shared}.dirty = true; }});
        """)
    write("a.test.js", f"{head} test('pays', () => {{ expect({shared}.dirty).toBeFalsy(); }});")
    answer = bisector.json("order", "--", f"node_modules/.bin/{runner}", *flags, status=0)
    assert (answer["victim"], answer["culprits"]) == ("a.test.js > pays", ["z.test.js > pollutes"])
    done = subprocess.run(answer["command"], shell=True, capture_output=True, text=True)
    assert "1 failed" in done.stdout + done.stderr


def test_javascript_tests_of_one_name(bisector, node_modules):
    javascript_project(node_modules, "jest")
    write("a.test.js", """
        let left = false, right = false;
        jest.retryTimes(1);
        test('sells', () => {});
        test('Sells', () => { left = true; });
        test('pays', () => { expect(left).toBe(false); });
        test('works', () => { right = true; });
        test('works', () => { expect(right).toBe(false); });
        """)
    pays, works = bisector.json("order", "--all", "--", "node_modules/.bin/jest",
                                status=125)["victims"]
    assert {*pays["culprits"], *pays["namesakes"]} == {"a.test.js > Sells", "a.test.js > sells"}
    assert (works["victim"], works["reason"]) == ("a.test.js > works #2", "namesake")
