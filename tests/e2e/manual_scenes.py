"""What the manual's commands name: a project with a flaky test, and what each page adds to it."""
import json
import shutil
import subprocess

from artifact_servers import TOKEN, Artifactory
from conftest import ROOT, lines, wait_until, write
from histories import TEST, line, rate
from manual_pages import blocks
from nights import junit, suite

FILES = {
    "flaky-test": TEST,
    "test.sh": "cat rate\n",
    "parse.py": "\n" * 10 + "def parse(text: str):\n    depth = text.count('(')\n",
    "Makefile": "all:\n",
    "t/io.t": "print qq(1..1\\nok\\n);\n",
    "t/re.t": "print qq(1..1\\nok\\n);\n",
    "steps.yml": """\
steps:
  - {class: reboot, once: true, cmd: 'true'}
  - {class: test, cmd: . ./flaky-test}
""",
}


def project(repo):
    """The failure rate rises from 0 to 40% in the last commit but one."""
    ids = line(repo, 6, {0: FILES, 5: rate(40)})
    for tag in ("v1", "v1.0", "v6.1"):
        repo.git("tag", tag, ids[0])
    for tag in ("v2", "v1.1"):
        repo.git("tag", tag, ids[-1])


class Scene:
    """A method named after a page supplies what the text of one of its blocks mentions."""

    def __init__(self, bisector, cleanup):
        self.bisector, self.cleanup = bisector, cleanup
        self.stand_ins = {}

    def set_for(self, page, text):
        if "examples/" in text:
            shutil.copytree(ROOT / "examples", "examples")
        for name in ("old.xz", "new.xz", "monday.xz", "tuesday.xz"):
            if name in text:
                self.bisector("run", "--steps", "steps.yml", "-n", 20, "--report", name, status=1)
        if "bisector report" in text and "bisector run" not in text:
            self.bisector("run", "--steps", "steps.yml", "-n", 2)
        getattr(self, page.replace("-", "_"), lambda text: None)(text)

    def server(self):
        server = Artifactory()
        self.cleanup(server.close)
        return server

    def bisect_metric(self, text):
        self.stand_ins["./benchmark"] = "sh -c 'echo took $((100 + $(cat rate))) ms'"

    def diverge(self, text):
        for name in ("old.py", "new.py"):
            write(name, "def f(number, floats, tree):\n    return number\n")
        write("parse.py", "\n" * 13 + "def parse(text: str):\n    level = text.count('(')\n")
        for n in (1, 2) if "HEAD~" in text else ():
            write("text.py", f"def split(text: str, most: int = 1): return {n}\n"
                             f"def join(text: str): return {n}\n")
            write("json.c", "typedef const char *Json;\n"
                            "Json json_parse(const char *text) { return text; }\n"
                            f"int json_equal(Json a, Json b) {{ return *a == *b + {n}; }}\n")
            write("samples/one", "1.2")
            write("test_text.py", "import text\ndef test(): assert text.split('1.2')\n")
            subprocess.run("git add text.py json.c && git commit -qm edit", shell=True, check=True)

    def from_lisa(self, text):
        shutil.copy(ROOT / "tests/data/lisa/plain.yml.gz", "lisa.yml.gz")

    def measurements(self, text):
        write("bin/bench", "#!/bin/sh\necho took 8 ms\n")
        if "before.json" in text:
            for name, level in (("before.json", 1), ("after.json", 2)):
                write(name, json.dumps({"results": [{"command": "a", "times": [level] * 10}]}))
        if "--baseline" in text:
            self.bisector("run", "-n", 20, "--measure", r"took=took (\S+) (\w+)", "--report",
                          "nightly.xz", "--", "bench", status=0)

    def history(self, text):
        for night in range(60):
            junit(f"nightly/{night}.xml", suite(night), night)
            junit(f"builds/build-{night}/linux/junit.xml", suite(night))

    def monitoring(self, text):
        write("bin/mail", "#!/bin/sh\ncat >/dev/null\n")
        hook = self.server()
        hook.meddle = lambda request: (200, {}, b"")
        self.stand_ins["$HOOK"] = hook.origin
        if "4242" in text:
            run = self.bisector.start("run", "--", "sh", "-c", "echo >>started; sleep 0.1")
            wait_until(lambda: len(lines("started")) > 1)
            self.stand_ins["4242"] = str(run.pid)

    def old_history(self, text):
        write("build-fix.patch", "--- a/Makefile\n+++ b/Makefile\n@@ -1 +1,2 @@\n all:\n+check:\n")

    def order(self, text):
        """In each suite the second test fails, whichever the seed makes it."""
        write("order.txt", "logout works\nlogin works\n")
        write("run-listed-tests", '#!/bin/sh\n[ "$(wc -l <"$BISECT_TESTS")" = 1 ]\n')
        write("runner", """\
            #!/bin/sh
            [ $# = 3 ] && cases="<testcase name='$3'/>"
            both="<testcase name='a'/><testcase name='b'><failure/></testcase>"
            echo "<testsuite>${cases:-$both}</testsuite>" >"$2"
            """)
        if "rspec" not in text:
            return
        write("Gemfile", "gem 'rspec'\n")
        write("spec/two_spec.rb", """
            RSpec.describe('Two') { 2.times { |n| it(n.to_s) { raise if $ran; $ran = 1 } } }
            """)
        write("test_two.py", """
            ran = []
            def test_a(): assert not ran; ran.append(1)
            def test_b(): test_a()
            """)
        write("Rakefile", "require 'rake/testtask'\nRake::TestTask.new\n")
        write("test/test_two.rb", """
            require 'minitest/autorun'
            describe('Two') { 2.times { |n| it(n.to_s) { refute $ran; $ran = 1 } } }
            """)
        write("two.cc", """
            #include <gtest/gtest.h>
            static int ran;
            TEST(Two, A) { EXPECT_FALSE(ran++); }
            TEST(Two, B) { EXPECT_FALSE(ran++); }
            """)
        subprocess.run("g++ two.cc -o unit_tests -lgtest -lgtest_main -pthread".split(), check=True)
        go_package()

    def ranges(self, text):
        if "releases.txt" in text:
            write("releases.txt", "".join(f"1.{number}\n" for number in range(7)))
            write("steps.yml", """
                steps:
                - {class: build, cmd: 'echo $((${BISECT_VERSION#1.} / 4 * 100)) >rate'}
                - {class: test, cmd: 'cat rate; grep -qx 0 rate'}
                """)

    def reduce(self, text):
        write("flags.txt", "-O2\n-flto\n-g\n")
        write("good.config", "CONFIG_SMP=y\n")
        write("bad.config", "CONFIG_SMP=y\nCONFIG_PREEMPT=y\nCONFIG_KASAN=y\n")
        write("steps.yml", """
            steps:
            - {class: test, cmd: '! grep -E "lto|KASAN" "$BISECT_ITEMS$BISECT_CONFIG"'}
            """)
        self.stand_ins["--hunks HEAD "] = "--hunks HEAD~1 "

    def replay(self, text):
        if "night.xz" not in text:
            return
        write("record-trace", '#!/bin/sh\necho "$BISECT_ITERATION" >"$1"\n')
        write("check-trace", '#!/bin/sh\n[ "$(cat "$1")" != 2 ] || exit 125\n')
        [steps] = [block.text for block in blocks("yaml") if "record-trace" in block.text]
        write("stricter.yml", steps)
        self.bisector("run", "--steps", "stricter.yml", "-n", 3, "--report", "night.xz", status=125)

    def results(self, text):
        go_package()
        for name in ("console.log", "nightly/last-week/1.tap", "nightly/this-week/1.tap"):
            write(name, "TAP version 13\n1..1\nok 1 boot\n")

    def upload(self, text):
        self.stand_ins["https://example.org"] = self.server().origin
        self.stand_ins["_TOKEN=..."] = f"_TOKEN={TOKEN}"


def go_package():
    write("go.mod", "module example.test/two\n\ngo 1.19\n")
    write("two/two_test.go", """
        package two
        import "testing"
        var ran bool
        func TestA(t *testing.T) { if ran { t.Fail() }; ran = true }
        func TestB(t *testing.T) { TestA(t) }
        """)
