"""What the manual's commands name: a project with a flaky test, and what each page adds to it."""
import json
import shutil
import subprocess

from artifact_servers import TOKEN, Artifactory
from conftest import ROOT, lines, wait_until, write
from histories import FLAKY, TEST, in_step, line, rate, steps
from manual_pages import blocks
from nights import junit, suite

FILES = {
    "flaky-test": TEST,
    "test.sh": "cat rate\n",
    "benchmark": "#!/bin/sh\necho took $((100 + $(cat rate))) ms\n",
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

    def compare(self, text):
        if "bug.xz" in text:
            self.bisector("run", "--steps", "steps.yml", "-n", 50, "--report", "bug.xz", status=1)
            write("rate", "0\n")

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

    def lab(self, text):
        """The boards take turns, so that each makes half of the runs."""
        test = f'{in_step(2, 50)}; [ $BISECT_TARGET = juno-1 ] || {{ {FLAKY}; }}'
        steps(test, "targets: [{name: juno-1}, {name: juno-2}]")

    def measurements(self, text):
        write("bench", "#!/bin/sh\necho took $((100 + $(cat rate) + BISECT_ITERATION % 5)) ms\n")
        if "v1 v2" in text:
            subprocess.run(["git", "add", "bench"], check=True)
            for number in range(10):
                commit(f"Change {number}", tag="v1", rate=0)
            commit("Slow it down", tag="v2", rate=20)
        if "before.json" in text:
            for name, level in (("before.json", 1), ("after.json", 2)):
                write(name, json.dumps({"results": [{"command": "a", "times": [level] * 10}]}))
        if "--baseline" in text:
            self.bisector("run", "-n", 20, "--measure", r"took=took (\S+) (\w+)", "--report",
                          "nightly.xz", "--", "./bench", status=0)

    def history(self, text):
        for night in range(60):
            failed = {"boot": False, "net.reconnect": night % 9 == 4,
                      "usb.suspend": night >= 30 and night % 3 != 1}
            junit(f"nightly/{commit(f'Change {night}')}/junit.xml", failed)
            junit(f"builds/build-{night}/linux/junit.xml", suite(night))

    def monitoring(self, text):
        write("bin/mail", "#!/bin/sh\ncat >/dev/null\n")
        hook = self.server()
        hook.meddle = lambda request: (200, {}, b"")
        self.stand_ins["$HOOK"] = hook.origin
        if "4242" in text:
            run = self.bisector.start("run", "-n", 100000, "--desc", "new cable", "--",
                                      "sh", "-c", "echo >>started; sleep 0.1")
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

    def provoke(self, text):
        if "bisector provoke" in text:
            # Neither the time left nor the winner may depend on how busy the machine is.
            self.stand_ins["--timeout 20s --try naps,pauses"] = "--timeout 1h --try naps"
            write("flaky-test", """\
                #!/bin/sh
                [ -n "$BISECT_NAPS" ] || exec sleep 0.05
                echo "error: queue used before it was ready"
                exit 1
                """)

    def ranges(self, text):
        if "releases.txt" in text:
            write("releases.txt", "".join(f"1.{number}\n" for number in range(7)))
            write("steps.yml", """
                steps:
                - {class: build, cmd: 'echo $((${BISECT_VERSION#1.} / 4 * 100)) >rate'}
                - {class: test, cmd: 'cat rate; grep -qx 0 rate'}
                """)

    def reduce(self, text):
        write("flags.txt", "-flto\n-fno-plt\n" + "".join(f"-DX{n}\n" for n in range(38)))
        write("good.config", "CONFIG_SMP=y\n")
        write("bad.config", "CONFIG_SMP=y\nCONFIG_PREEMPT=y\nCONFIG_KASAN=y\n")
        write("steps.yml", """
            steps:
            - {class: test, cmd: '[ $(grep -cE "lt|PRE|KAS" $BISECT_ITEMS$BISECT_CONFIG) != 2 ]'}
            """)
        self.stand_ins["--hunks HEAD "] = "--hunks HEAD~1 "

    def replay(self, text):
        write("load-test", '#!/bin/sh\n[ "$LOAD" -lt 50 ]\n')
        if "night.xz" not in text:
            return
        write("record-trace", '#!/bin/sh\necho "$BISECT_ITERATION" >"$1"\n')
        write("check-trace", '#!/bin/sh\n[ $(($(cat "$1") % 4)) != 0 ]\n')
        [shown] = [block.text for block in blocks("yaml") if "record-trace" in block.text]
        write("stricter.yml", shown)
        self.bisector("run", "--steps", "stricter.yml", "-n", 12, "--report", "night.xz", status=1)
        write("check-trace", '#!/bin/sh\n[ "$(cat "$1")" != 12 ]\n')

    def results(self, text):
        write("board.sh", f"#!/bin/sh\nFAIL_EVERY=3 exec {ROOT}/examples/results/board.sh\n")
        for name in ("console.log", "nightly/last-week/1.tap", "nightly/this-week/1.tap"):
            write(name, "TAP version 13\n1..1\nok 1 boot\n")

    def transitions(self, text):
        if "--rates" in text:
            commit("Add a test", tag="old", rate=0)
            commit("Drop the queue lock", rate=100)
            commit("Retry on EAGAIN", rate=0)
        elif "test.sh" in text:
            write("test.sh", 'echo "$(cat result) in 0.$(date +%N)s"; grep -q passed result\n')
            commit("Add a test", tag="old", result="12 passed")
            commit("Rewrite the lexer", result="parse failed: unexpected token")
            commit("Make the parser recursive", result="parse failed: stack overflow")

    def upload(self, text):
        self.stand_ins["https://example.org"] = self.server().origin
        self.stand_ins["_TOKEN=..."] = f"_TOKEN={TOKEN}"


def commit(subject, tag=None, **files):
    """Commits these files of one line each, and any edits of tracked ones. Returns the id."""
    def git(*arguments):
        return subprocess.check_output(["git", *arguments], text=True).strip()
    for name, text in files.items():
        write(name, f"{text}\n")
        git("add", name)
    git("commit", "--allow-empty", "-qam", subject)
    if tag:
        git("tag", "-f", tag)
    return git("rev-parse", "HEAD")


def go_package():
    write("go.mod", "module example.test/two\n\ngo 1.19\n")
    write("two/two_test.go", """
        package two
        import "testing"
        var ran bool
        func TestA(t *testing.T) { if ran { t.Fail() }; ran = true }
        func TestB(t *testing.T) { TestA(t) }
        """)
