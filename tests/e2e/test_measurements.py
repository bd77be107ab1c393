"""Measurements: collecting them, showing them, and comparing them."""
import json
import pathlib
import shlex
import sys
import zlib
from xml.etree import ElementTree

import pytest
from conftest import ROOT, sh, write

SAMPLES = ROOT / "tests/data/results"
MEASURE = ("--measure", r"x=x is (\S+)(?: (\w+))?")
NOISY = "$((BISECT_ITERATION * 7 % 11))"


def by_name(answer):
    return {metric["name"]: metric for metric in answer.get("metrics", [])}


def record(bisector, report, script, *args, count=12, status=None):
    return bisector.json("run", "-n", count, "--report", report, *MEASURE, *args, *sh(script),
                         status=status)


@pytest.mark.parametrize("text, median, unit", [
    ("4.1 ms", 0.0041, "s"),
    ("1,100 ms", 1.1, "s"), ("-2e3", -2000, ""), ("1m2.5s", 62.5, "s"), ("3KiB", 3072, "B"),
    ("0", 0, ""), ("7 fps", 7, "fps"), ("1,5", None, ""), ("0,125", None, ""), ("nan", None, ""),
    ("inf", None, ""), ("1e999", None, ""), ("1.2.3", None, ""), ("n/a", None, "")])
def test_numbers_and_units(bisector, text, median, unit):
    script = rf"printf 'x is 99\n\033[1mx is {text}\033[0m\r\ndone\n'"
    metric = by_name(record(bisector, "r.xz", script, count=1))["x"]
    assert (metric["median"], metric["unit"], metric["missing"]) == (median, unit, median is None)


@pytest.mark.parametrize("pattern, line, median, unit", [
    (r"took (\S+)", "took 900 ms.", 0.9, "s"), (r"took (\S+)", "took 1.1 s", 1.1, "s"),
    (r"avg (\d+)", "avg 5 min 3", 5, ""), (r"took (\d+) ms", "took 7 ms", 7, ""),
    (r"(\S+) (\w+)", "2 MB/s", 2e6, "B/s"), (r"took (\d+)", "took 1,100 ms", None, ""),
    (r"(\d+) ms", "1,100 ms", None, ""), (r"(\d+) ms", "1.5 ms", None, ""),
    (r"^(\d+),", "1,100", 1, ""), (r",(\d+)$", "1,100", 100, ""), (r"a|(\d+)", "a", None, "")])
def test_a_pattern_that_stops_short(bisector, pattern, line, median, unit):
    answer = bisector.json("run", "-n1", f"--measure=x={pattern}", "--", "echo", line)
    assert [by_name(answer)["x"][key] for key in ("median", "unit")] == [median, unit]


def test_a_run_without_its_metric_is_not_good(bisector):
    bisector("run", "-n2", *MEASURE, "--metric=x", "--", "echo", "x is nan", status=125)
    assert "No run gave a value of x" in bisector("report", status=125).stdout
    assert "untestable" in bisector("list").stdout
    bisector("report", "--metric=time", status=0)
    bisector("report", "--metric=time", "--metric=y*", status=125)


@pytest.mark.parametrize("unit", ["MB/s", "ops/sec", "fps"])
def test_a_fall_of_throughput_is_a_regression(bisector, unit):
    record(bisector, "a.xz", f"echo x is 200 {unit}", count=5)
    record(bisector, "b.xz", f"echo x is 100 {unit}", count=5)
    bisector("compare", "a.xz", "b.xz", "--metric=x", status=1)


@pytest.mark.parametrize("name", ["r.xz", "r.jsonl"])
def test_summary_leaves_out_failed_missing_and_set_aside_runs(bisector, name):
    script = ("case $BISECT_ITERATION in 3) echo x is 0; exit 1;; 5) ;; 9) echo x is 500;; "
              "*) echo x is $BISECT_ITERATION;; esac")
    record(bisector, name, script, "-j2", count=6)
    metric = by_name(bisector.json("run", "--resume", "--report", name, "-n", 10))["x"]
    assert [metric[key] for key in ("n", "median", "min", "max", "outliers", "missing")] == [
        8, 6.5, 1, 500, 1, 1]
    slow = by_name(bisector.json("report", name, "--metric", "x", "--metric", "cpu"))
    assert slow["x"] == metric and slow["cpu"]["n"] == 9
    assert by_name(bisector.json("report", name, "-oiterations=6-8"))["x"]["median"] == 7
    assert "no line of the log matches" in bisector("report", name).stdout
    assert "#9: 500" in bisector("report", name, "--format", "html").stdout


def test_steps_and_macros(bisector):
    write("steps.yml", r"""
        steps:
          - class: build
            cmd: echo text 12
            measure: {size: {pattern: 'text (\d+)', unit: KiB}}
          - class: macro
            iterations: 3
            steps:
              - {class: test, cmd: 'echo $((BISECT_ITERATION ** 3))', measure: {cube: '(\d+)'}}
        """)
    found = by_name(bisector.json("run", "--steps", "steps.yml", "-n", 2, "--report", "r.xz"))
    assert (found["size"]["median"], found["cube"]["median"], found["cube"]["n"]) == (12288, 8, 2)
    named = by_name(bisector.json("report", "r.xz", "--metric=test.cube", "--metric=build.time"))
    assert named["test.cube"]["median"] == 8 and named["build.time"]["median"] > 0


@pytest.mark.parametrize("args, said", [
    (["--measure", "x=no group"], "needs a group"), (["--measure", "x"], "NAME=REGEX"),
    (["--measure", "time=(.)"], "another name"), (["--metric", "tine"], "did you mean 'time'"),
    (["--smallest-change", "5"], "needs --baseline")])
def test_mistakes_are_refused_before_anything_runs(bisector, args, said):
    assert said in bisector("run", "-n1", *args, "--", "touch", "ran", status=254).stderr
    assert not pathlib.Path("ran").exists()


def test_peak_memory_is_the_tests_own(bisector):
    def peak(*command, status=0):
        answer = bisector.json("run", "-n1", "--metric", "memory", "--", *command, status=status)
        return by_name(answer)["memory"]["median"] if not status else answer
    assert 0 < peak("true") < 60e6 < peak(sys.executable, "-c", "b'a' * 70_000_000") < 140e6
    peak("sh", "-c", "kill -SEGV $$", status=1)
    peak("sh", "-c", "exit 77", status=125)


@pytest.mark.parametrize("new, args, status, change", [
    (f"echo x is $((200 + {NOISY}))", [], 1, "regression"),
    (f"echo x is $((200 + {NOISY}))", ["--higher-is-better"], 0, "improvement"),
    (f"echo x is $((120 + {NOISY}))", ["--smallest-change", "25%"], 0, "trivial"),
    (f"echo x is $((100 + {NOISY}))", [], 0, "not-significant"),
    ("echo x is 100 ms", [], 125, "undecided"),
    ("echo nothing", [], 125, "undecided"),
    ("[ $BISECT_ITERATION -gt 5 ] || echo x is 105", [], 125, "undecided"),
    ("echo x is 105; [ $((BISECT_ITERATION % 3)) = 0 ]", [], 1, "not-significant")])
def test_stored_runs_and_baselines(bisector, new, args, status, change):
    record(bisector, "old.xz", f"echo x is $((100 + {NOISY}))")
    gated = record(bisector, "new.xz", new, "--baseline", "old.xz", "--metric", "x", *args,
                   status=status)
    assert bisector.json("report", "new.xz", status=status)["baseline"] == gated["baseline"]
    compare = ("compare", "old.xz", "new.xz", "--metric", "x", *args)
    assert by_name(bisector.json(*compare, status=status))["x"]["change"] == change
    suite = ElementTree.fromstring(bisector(*compare, "--format", "junit").stdout)
    assert bool(suite.findall(".//failure") or suite.findall(".//error")) == bool(status)
    for kind in ("text", "csv", "html", "markdown"):
        assert change[4:] in bisector(*compare, "--format", kind, status=status).stdout


@pytest.mark.parametrize("level, status, may_be_layout", [
    (103, 125, False), (120, 1, True), (300, 1, False)])
def test_stored_runs_give_the_command_that_measures_layout(bisector, repo, level, status,
                                                           may_be_layout):
    script = f"echo x is $(($(cat level) + {NOISY}))"
    repo.commit({"level": "100"})
    record(bisector, ".git/old.xz", script, count=44)
    repo.commit({"level": str(level)})
    record(bisector, ".git/new.xz", script, "--baseline", ".git/old.xz", "--metric", "x", count=44,
           status=status)
    compare = ("compare", ".git/old.xz", ".git/new.xz", "--metric", "x")
    answer = bisector.json(*compare, status=status)
    assert by_name(answer)["x"]["may_be_layout"] == may_be_layout
    for command in (compare, ("report", ".git/new.xz")):
        text = bisector(*command, status=status).stdout
        assert ("code layout" in text) == (level < 150) and answer["rerun"] in text
    if level == 300:
        assert by_name(bisector.json(*shlex.split(answer["rerun"])[1:], status=1))["x"]["ratio"] > 2


def test_no_pass_without_evidence(bisector):
    record(bisector, "a.xz", "echo x is 1", count=3)
    record(bisector, "b.xz", "echo x is 9", count=3)
    assert "too few runs" in bisector("compare", "a.xz", "b.xz", "--metric=x", status=125).stdout
    bisector("compare", "a.xz", "a.xz", "--metric=x", status=125)
    bisector("compare", "a.xz", "b.xz", "--metric=y*", status=125)
    bisector("compare", "1/3", "b.xz", "--metric=x", status=254)
    assert "no value of 'y'" in bisector("run", "--baseline", "a.xz", "--measure", "y=(.)",
                                         "--metric=y", "--", "true", status=254).stderr


def test_a_count_that_may_have_left_zero_is_no_pass(bisector):
    for name, script in (("a", "0"), ("b", "0"), ("c", "$((BISECT_ITERATION % 2 * 1000))")):
        record(bisector, f"{name}.xz", f"echo x is {script}", count=6)
    bisector("compare", "a.xz", "b.xz", "--metric=x", status=0)
    bisector("compare", "a.xz", "c.xz", "--metric=x", status=125)


def test_a_rig_that_drifts_is_not_a_regression(bisector):
    record(bisector, "a.xz", "echo x is $((100 + BISECT_ITERATION))", count=24)
    record(bisector, "b.xz", "echo x is $((124 + BISECT_ITERATION))", count=24)
    assert "drifts" in bisector("compare", "a.xz", "b.xz", "--metric=x", status=125).stdout


def test_revisions_run_in_a_random_order(bisector, repo):
    repo.commit({"size": "x is 1000"})
    repo.commit({"size": "x is 1001"})
    answer = bisector.json("compare", "HEAD~", "HEAD", "-n", 5, "--report", "c.xz", *MEASURE,
                           "--metric", "x", "--", "cat", "size", status=1)
    [metric] = answer["metrics"]
    assert answer["randomised"] and metric["p"] == pytest.approx(2 / 252)
    assert metric["ratio_interval"] == pytest.approx([1.001, 1.001])
    assert (metric["old"]["n"], metric["old"]["median"]) == (5, 1000)
    assert bisector.json("report", "c.xz", status=1)["metrics"] == [metric]
    bisector("report", "c.xz", "--metric", "x", "--smallest-change", "1", status=0)


def test_a_large_change_of_time_is_mentioned_and_can_be_judged(bisector):
    for name, micros in (("a", 8000), ("b", 1100000)):
        record(bisector, f"{name}.jsonl", "true", count=5)
        write(f"{name}.jsonl", with_times(f"{name}.jsonl", micros))
    assert "8 ms to 1.1 s" in bisector("compare", "a.jsonl", "b.jsonl", status=0).stdout
    answer = bisector.json("compare", "a.jsonl", "b.jsonl", "--metric", "time", status=1)
    assert answer["metrics"][0]["ratio"] == pytest.approx(137.5)


def with_times(path, micros):
    """The report as the first release would have written it, with every run that long."""
    text = ""
    for line in pathlib.Path(path).read_text().splitlines():
        entry = json.loads(line)
        if entry["type"] == "iteration":
            del entry["usage"], entry["crc"]
            start = json.dumps({**entry, "micros": [micros, micros]}, separators=(",", ":"))[:-1]
            line = f'{start},"crc":"{zlib.crc32(start.encode()):08x}"}}'
        text += line + "\n"
    return text


def passing(name):
    """The producer's real output, less the benchmark that fails."""
    text = (SAMPLES / name).read_text()
    if name.endswith(".txt"):
        return "".join(line for line in text.splitlines(True) if "FAIL" not in line)
    whole = json.loads(text)
    key = "results" if "results" in whole else "benchmarks"
    whole[key] = [item for item in whole[key]
                  if not item.get("error_occurred") and item.get("command") != "false"]
    return json.dumps(whole, indent=1).replace('"widgets": 3.0', '"widgets": NaN')


@pytest.mark.parametrize("sample, runs, medians", [
    ("hyperfine.json", 3, {"time:sleep 0.01": 0.012936424}),
    ("google-benchmark.json", 1, {"time:BM_Copy/64": 1.6593625e-8, "widgets:BM_Copy/64": None}),
    ("pytest-benchmark.json", 1, {"time:test_b.py::test_sort": 6.209998e-7}),
    ("gobench.txt", 1, {"time:example.com/m/g/BenchmarkJoin-2": 250.1e-9,
                        "bytes:example.com/m/g/BenchmarkJoin-2": 112,
                        "time:example.com/m/g/BenchmarkTalk/sub_one-2": 282.25e-9})])
def test_benchmark_tools(bisector, sample, runs, medians):
    bisector("report", SAMPLES / sample, status=0 if "pytest" in sample else 1)
    pathlib.Path(sample).write_text(passing(sample), encoding="utf-8-sig", newline="\r\n")
    as_file = by_name(bisector.json("report", sample, status=0))
    as_step = by_name(bisector.json("run", "-n1", "-oresults=auto", "--", "cat", sample, status=0))
    for name, median in medians.items():
        wanted = median and pytest.approx(median, rel=1e-6, abs=0)
        assert as_file[name]["median"] == wanted and as_step[name]["median"] == wanted
        assert (as_file[name]["n"], as_step[name]["n"]) == ((runs, 1) if median else (0, 0))
    if sample.endswith(".json"):
        write(sample, passing(sample)[:-20])
        bisector("report", sample, status=125)


def test_hyperfine_files_are_compared_run_by_run(bisector):
    for name, level in (("old", 1), ("new", 2)):
        times = [level + number * 7 % 11 / 100 for number in range(10)]
        write(f"{name}.json", json.dumps({"results": [{"command": f"./{name}", "times": times}]}))
    answer = bisector.json("compare", "old.json", "new.json", "--metric=time", status=1)
    [metric] = answer["metrics"]
    assert metric["new"]["n"] == 10 and 1.9 < metric["ratio"] < 2


def test_samples_of_one_process_are_one_run(bisector):
    for name, level in (("old", 100), ("new", 200)):
        write(name, "".join(f"BenchmarkA-2 \t 10\t {level + n} ns/op\n" for n in range(20)))
    assert "one process" in bisector("compare", "old", "new", "--metric=time", status=125).stdout


def go_events(nanoseconds):
    outputs = ["BenchmarkA\n", "BenchmarkA-2   \t", f"    1000\t   {nanoseconds} ns/op\n",
               "BenchmarkB/x-2 \t 10\t 5.5 ns/op\t 16 B/op\n", "PASS\n"]
    events = [{"Action": "pass", "Test": "TestA"}, {"Action": "run", "Test": "BenchmarkA"},
              *({"Action": "output", "Output": text} for text in outputs), {"Action": "pass"}]
    return "".join(json.dumps({**event, "Package": "m"}, separators=(",", ":")) + "\n"
                   for event in events)


def test_benchmarks_in_go_events_are_judged_and_not_the_whole_step(bisector):
    for name, level in (("old", 100), ("new", 300)):
        write(name, go_events(level))
        record(bisector, f"{name}.xz", f"cat {name}", "-oresults=auto", count=6, status=0)
    found = by_name(bisector.json("compare", "old.xz", "new.xz", "--metric=*:*", status=1))
    assert {name: item["ratio"] for name, item in found.items()} == pytest.approx(
        {"time:m.BenchmarkA-2": 3, "time:m.BenchmarkB/x-2": 1, "bytes:m.BenchmarkB/x-2": 1})
    both = ("compare", "old.xz", "new.xz")
    found = by_name(bisector.json(*both, "--metric=time", status=1))
    assert set(found) == {"time:m.BenchmarkA-2", "time:m.BenchmarkB/x-2"}
    assert set(by_name(bisector.json(*both, "--metric=test.time"))) == {"test.time"}
    assert "STEP.cpu" in bisector(*both, "--metric=cpu", status=125).stdout


def test_time_stays_the_steps_own_beside_the_times_of_tests(bisector):
    write("a.xml", '<testsuite name="s"><testcase name="a" time="500"/></testsuite>')
    answer = bisector.json("run", "-n1", "-oresults=junit", "-ocase-times=true", "--metric=time",
                           "--", "cat", "a.xml", status=0)
    assert by_name(answer)["time"]["median"] < 500


def test_junit_times_are_corrected_over_cases(bisector):
    for side, slow in (("old", 1), ("new", 3)):
        for run in range(8):
            write(f"{side}/run{run}.xml", f"""<testsuite name="s">
                <testcase name="a" time="{slow}.{run * 3 % 8}"/>
                <testcase name="b" time="1.{run * 3 % 8}"/><testcase name="c"/></testsuite>""")
    found = by_name(bisector.json("compare", "old", "new", "--metric", "time", status=1))
    assert {name: item["significant"] for name, item in found.items()} == {
        "time:s/a": True, "time:s/b": False}
    assert found["time:s/a"]["p_adjusted"] == pytest.approx(2 * found["time:s/a"]["p"])
    answer = bisector.json("run", "-n1", "-oresults=junit", "--metric", "time:s/a", "--",
                           "cat", "new/run1.xml")
    assert by_name(answer)["time:s/a"]["median"] == 3.3


def test_lava_measurements(bisector):
    signal = "<LAVA_SIGNAL_TESTCASE TEST_CASE_ID={} RESULT=pass {}>\n"
    write("log", signal.format("boot", "MEASUREMENT=1500 UNITS=ms") + signal.format("plain", "") +
          signal.format("power", "UNITS=W MEASUREMENT=none"))
    found = by_name(bisector.json("report", "log", status=0))
    assert {name: item["median"] for name, item in found.items()} == {"boot": 1.5, "power": None}


def test_more_allocations_are_worse_whatever_is_better_when_higher(bisector):
    for side, allocs in (("old", 1), ("new", 4)):
        line = f"BenchmarkA-2 \t 10\t 5 ns/op\t 9 hits/op\t {allocs} allocs/op"
        bisector("run", "-n", 8, "--report", f"{side}.xz", "-oresults=gobench", "--", "echo", line)
    bisector("compare", "old.xz", "new.xz", "--metric=*", "--higher-is-better", status=1)
