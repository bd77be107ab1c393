"""What the answer of `run` must own up to, what it costs, and words that start with @."""
import pathlib
import resource

import pytest

from conftest import SANITIZED, lines, sh, wait_until, write

TAP = ["-oresults=tap", "--", "printf", r"1..2\nok 1 gpu\nnot ok 2 usb\n"]


def test_an_unfinished_run_is_not_good(bisector):
    run = bisector.start("run", "-n", 5, "--report", "r.xz",
                         *sh("echo >> begun; [ $(wc -l < begun) != 3 ] || sleep 600"))
    wait_until(lambda: len(lines("begun")) == 3)
    bisector("report", "r.xz", status=125)
    run.kill()
    run.wait()
    assert bisector.json("report", "r.xz", status=125)["missing_iterations"] == 3
    for form in ("text", "markdown", "html"):
        assert "3 iterations short" in bisector("report", "r.xz", "--format", form).stdout
    assert "<error" in bisector("report", "r.xz", "--format", "junit").stdout
    bisector("report", "r.xz", "-oiterations=1-2", status=0)
    bisector("report", "r.xz", "-oiterations=1-3", status=125)
    bisector("run", "--resume", "--report", "r.xz", status=0)


@pytest.mark.parametrize("count, command, status", [
    (["-n", 9], "true", 125), (["-n", 9], "false", 1), ([], "true", 0)])
def test_a_stopped_run_is_good_only_without_a_count(bisector, count, command, status):
    bisector("run", *count, *sh(f"$BISECTOR monitor all --stop; {command}"), status=status)


@pytest.mark.parametrize("flag", ["-otestcase=gpu", "-oignore-testcase=usb", "-oiterations=1",
                                  "--only=test"])
def test_a_filtered_answer_names_its_filter(bisector, flag):
    bisector("run", "-n", 2, *TAP, status=1)
    for form in ("text", "markdown", "html", "json", "csv", "junit"):
        assert flag in bisector("report", "--format", form, flag).stdout, form
    assert "filter" not in bisector.json("report", "-oshow-dist", "-oignore-non-error=false")


def test_retries_show(bisector):
    done = bisector("run", "-n", 3, "-otrials=3",
                    *sh("[ $BISECT_ITERATION = 1 -o $BISECT_TRIAL = 3 ]"), status=0)
    for text in (done.stdout, bisector("report", "--format", "html").stdout):
        assert "was retried in 2 of 3 runs, and took 7 trials in all" in text
    assert bisector.json("report")["steps"][0]["retried"] == 2


@pytest.mark.slow
@pytest.mark.skipif(SANITIZED, reason="ASan needs more memory")
def test_memory_follows_the_size_of_the_answer(bisector):
    write("pass.tap", "1..2000\n" + "".join(f"ok {i} - c{i}\n" for i in range(1, 2001)))
    bisector("run", "-q", "-n", 500, "-oresults=tap",
             *sh('sed "$((BISECT_ITERATION + 1))s/^/not /" pass.tap'), status=1)

    def within(megabytes):
        return lambda: resource.setrlimit(resource.RLIMIT_DATA, (megabytes << 20,) * 2)

    text = bisector("report", "-oshow-details", "-oignore-non-issue", preexec_fn=within(30),
                    status=1).stdout
    assert "c500: FAILED 1/500 (0.2%)\n        #500)" in text
    text = bisector("report", "-oshow-dist", preexec_fn=within(30), status=1).stdout
    assert f" {'.' * 7}F{'.' * 492}\n" in text and text.count(f" {'.' * 500}\n") == 1500
    done = bisector("report", "-oshow-details", preexec_fn=within(30), status=254)
    assert "out of memory" in done.stderr


def test_a_value_may_start_with_an_at_sign(bisector):
    pathlib.Path("args").write_text("-n \n3\t\n--desc\n@bob asked\n")
    write("command", "run\n@args\n")
    for words in (["run", "-n3", "--desc", "@bob asked"], ["run", "@args"], ["@command"]):
        text = bisector(*words, "--", "test", "@x", status=0).stdout
        assert "Description: @bob asked" in text and "Iterations: 3" in text
    write("loop", "@loop\n")
    assert "include itself" in bisector("run", "@loop", status=254).stderr
