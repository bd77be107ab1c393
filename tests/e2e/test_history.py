"""`history`: placing stored results, and what it says of each case."""
import shlex
import shutil

import pytest

from conftest import lines, sh, write
from histories import line, rate, steps
from nights import day, junit, nightly, suite

STATES = {"steady": "steady", "flaky": "flaky", "worse": "got worse", "broken": "broken",
          "broken too": "broken", "fixed": "recovered", "new": "new", "gone": "gone"}


def states(answer):
    return {case["name"] + (f"@{case['platform']}" if case["platform"] else ""): case["state"]
            for case in answer["cases"]}


def test_each_case_gets_its_state_and_each_change_its_range(bisector, repo):
    ids = line(repo, 59, {})
    nightly(ids)
    answer = bisector.json("history", "nightly", status=1)
    assert states(answer) == STATES
    assert (answer["order"], answer["commits_from"]) == ("git", {"path": 60})
    cases = {case["name"]: case for case in answer["cases"]}
    for name, first_bad in (("worse", 30), ("broken", 50)):
        [change] = cases[name]["changes"]
        assert ids.index(change["older"]) < first_bad <= ids.index(change["newer"])
        assert change["before"] == 0 and change["p_adjusted"] < 0.001
    assert cases["flaky"]["message"] == "timed out after N s"
    assert [case["name"] for case in answer["findings"][0]["cases"]] == ["broken", "broken too"]
    assert bisector("history", "nightly", "--format", "flaky").stdout == "flaky\n"
    assert "| broken too |" in bisector("history", "nightly", "--format", "markdown").stdout
    page = bisector("history", "nightly", "--format", "html").stdout
    assert page.count("failures-0") > 2 and f"nightly/{ids[59][:10]}/junit.xml" in page


def test_narrowing(bisector, repo):
    ids = line(repo, 59, {})
    for night, commit in enumerate(ids):
        junit(f"n/{commit}.xml", suite(night), night)
    assert bisector.json("history", "n", f"{ids[5]}..{ids[29]}", status=0)["results"] == 25
    assert bisector.json("history", "n", "--since", day(2), "--until", day(11))["results"] == 10
    assert states(bisector.json("history", "n", "--case", "fl*", status=0)) == {"flaky": "flaky"}
    for words, message in ((["--case", "x"], "matches no case"), (["--since", "5"], "not a date"),
                           (["nowhere"], "not a file"), (["--pattern", "x"], "needs a group")):
        assert message in bisector("history", "n", *words, status=254).stderr


@pytest.mark.parametrize("way", ["tag", "property"])
def test_tags_and_properties_place_results(bisector, repo, way):
    ids = line(repo, 19, {})
    for night, commit in enumerate(ids):
        if way == "tag":
            repo.git("tag", *(["-am", "release"] if night % 2 else []), f"v1.{30 - night}", commit)
        junit(f"n/out-v1.{30 - night}.xml", {"a": night >= 10},
              properties=f'<property value="{commit}" name="git_sha"/>' * (way == "property"))
    answer = bisector.json("history", "n", status=1)
    assert answer["commits_from"] == {way: 20} and answer["findings"][0]["likeliest"] == ids[10]


def test_times_place_results_without_commits(bisector):
    for night in range(60):
        junit(f"n/{night * 37 % 61}.xml", suite(night), night)
        junit(f"dated/{day(night):%Y/%m/%d}/junit.xml", suite(night))
    for folder in ("n", "dated"):
        answer = bisector.json("history", folder, status=1)
        assert answer["order"] == "time" and states(answer) == STATES


def test_it_asks_for_a_pattern(bisector):
    for night in range(60):
        junit(f"n/b{night}/junit.xml", suite(night))
    assert "--pattern" in bisector("history", "n", status=254).stderr
    assert states(bisector.json("history", "n", "--pattern", r"b(?<number>\d+)")) == STATES


def test_branches_stay_apart(bisector, repo):
    ids = line(repo, 19, {})
    repo.git("checkout", "-qb", "topic")
    topic = [repo.commit() for _ in range(8)]
    repo.git("checkout", "-q", "main")
    for commit in ids + topic:
        junit(f"n/{commit}.xml", {"a": commit in topic})
    assert "8 results of other branches" in bisector("history", "n", status=125).stdout
    bisector("history", "n", "main", status=0)
    assert states(bisector.json("history", "n", "topic", status=1)) == {"a": "broken"}


@pytest.mark.parametrize("names", [("linux", "windows"), ("py3.9", "py3.10")])
def test_platforms_stay_apart(bisector, names):
    for night in range(20):
        for name in names:
            junit(f"n/{day(night)}/{name}/junit.xml", {"a": name == names[1]})
    answer = bisector.json("history", "n", status=0)
    assert states(answer) == {f"a@{names[0]}": "steady", f"a@{names[1]}": "broken"}


def test_a_break_that_came_with_a_new_path_is_not_missed(bisector):
    for night in range(30):
        junit(f"n/sdk{1 + night // 15}/{day(night)}.xml", {"a": night >= 15})
    bisector("history", "n", status=1)


def test_a_renamed_folder_keeps_its_history(bisector):
    for night in range(60):
        folder = ("alpha", "beta", "gamma")[night // 20]
        for name in ("linux", "windows"):
            junit(f"n/{folder}/{name}/{day(night)}.xml",
                  {"a": name == "linux" and night >= 40 and night % 4 != 1, "b": name == "windows"})
    answer = bisector.json("history", "n", status=1)
    assert states(answer) == {"a@gamma/linux": "got worse", "a@gamma/windows": "steady",
                              "b@gamma/linux": "steady", "b@gamma/windows": "broken"}
    assert "'beta/linux' to continue 'alpha/linux'" in " ".join(answer["notes"])
    pattern = r"(?<platform>\w+/\w+)/2024"
    assert len(bisector.json("history", "n", "--pattern", pattern)["cases"]) == 12


@pytest.mark.parametrize("overlap", [1, 4, 12])
def test_folders_that_overlap_do_not_hide_a_rise(bisector, overlap):
    for folder, nights in (("alpha", range(40 + overlap // 2)),
                           ("beta", range(40 + overlap // 2 - overlap, 80))):
        for night in nights:
            junit(f"n/{folder}/{day(night)}.xml", {"a": night >= 40 and night % 2 == 0}, night,
                  f'<property name="job" value="{folder}"/>')
    assert states(bisector.json("history", "n", status=1)) == {"a": "got worse"}


@pytest.mark.parametrize("old, new", [(range(40), range(30, 60)), (range(58), range(56, 60)),
                                      (range(0, 60, 7), range(52, 60)), (range(50), range(5, 60))])
def test_platforms_that_overlap_stay_apart(bisector, old, new):
    for name, nights in (("linux", old), ("windows", new)):
        for night in nights:
            junit(f"n/{name}/{day(night)}.xml", {"a": name == "linux"}, night)
    assert states(bisector.json("history", "n")) == {"a@linux": "broken", "a@windows": "steady"}


def test_a_late_burst_is_neither_a_change_nor_success(bisector):
    for night in range(90):
        junit(f"n/{night}.xml", {"a": night in (10, 35, 60, 81, 82, 84, 85, 87, 88)}, night)
    answer = bisector.json("history", "n", status=125)
    assert "may be a burst" in answer["doubt"] and not answer["findings"]
    assert bisector("history", "n", "--format", "flaky").stdout == ""


@pytest.mark.parametrize("earlier", [(7, 20, 31), range(10, 25)])
def test_old_failures_do_not_hide_new_ones(bisector, earlier):
    for night in range(60):
        junit(f"n/{night}.xml", {"a": night in earlier or night >= 58}, night)
    assert bisector("history", "n", status=None).returncode in (1, 125)
    bisector("history", "n", "--until", day(57), status=0)


def test_a_bad_night_is_the_labs_once_it_is_over(bisector):
    for night in range(30):
        junit(f"n/{night}.xml", {f"t{i}": night == 20 and i % 2 == 0 for i in range(40)}, night)
    answer = bisector.json("history", "n", status=0)
    assert set(states(answer).values()) == {"steady"}
    assert [trouble["result"]["path"] for trouble in answer["lab"]] == ["n/20.xml"]
    bisector("history", "n", "--until", day(20), status=125)
    assert "or a break that was soon undone" in bisector("history", "n").stdout


def test_a_whole_suite_that_stays_broken_is_not_the_labs(bisector):
    for night in range(30):
        junit(f"n/{night}.xml", {f"t{i}": night >= 24 for i in range(40)}, night)
    answer = bisector.json("history", "n", status=1)
    assert not answer["lab"] and len(answer["findings"]) == 1


def test_a_bad_board_is_the_labs(bisector):
    for night in range(30):
        for board in "abc":
            junit(f"n/{night}/{board}.xml",
                  {f"t{i}": board == "b" and (night + i) % 3 == 0 for i in range(9)}, night,
                  f'<property name="board" value="{board}"/>')
    answer = bisector.json("history", "n", status=0)
    assert [(trouble["kind"], trouble["platform"]) for trouble in answer["lab"]] == [("board", "b")]
    assert bisector("history", "n", "--format", "flaky").stdout == ""


def test_doubt_is_never_success(bisector):
    assert "no results" in bisector("history", status=125).stdout
    for night in range(12):
        junit(f"n/{day(night)}.xml", {"a": False, "b": False}, night)
    bisector("history", "n", status=0)
    bisector("history", "n", "--until", day(1), status=125)
    write(f"n/{day(12)}.xml", '<testsuite><testcase name="a"/><testca')
    assert "missing from the latest" in bisector("history", "n", status=125).stdout


def test_a_damaged_shard_or_report_is_not_success(bisector):
    for night in range(12):
        for shard in range(2):
            junit(f"n/{day(night)}/shard{shard}.xml", {f"a{shard}": False, f"b{shard}": False})
    bisector("history", "n", status=0)
    bisector("run", "-n", 3, "--report", "r.jsonl", *sh("true"))
    write("r.jsonl", "\n".join(lines("r.jsonl")).replace('"good"', '"gold"', 1) + "\n")
    assert "cannot be read" in bisector("history", "n", "r.jsonl", status=125).stdout
    write(f"n/{day(11)}/shard0.xml", '<testsuite><testcase name="a0"/><testca')
    assert "shard0.xml" in bisector("history", "n", status=125).stdout


@pytest.mark.slow
def test_the_store_leads_to_a_command_that_finds_the_commit(bisector, repo):
    ids = line(repo, 12, {7: rate(100)})
    flags = steps()
    for commit in ids[::3]:
        repo.git("checkout", "-q", commit)
        bisector("run", *flags, "-n", 8)
    bisector("run", "-n", 3, *sh("true"))
    write("notes", "edited")
    bisector("run", *flags, "-n", 2)
    repo.git("checkout", "-qf", "main")
    shutil.copytree(".git/bisector", "copy")
    answer = bisector.json("history", ".git/bisector", "copy", status=1)
    assert answer["results"] == 43 and "2 iterations made with uncommitted" in answer["notes"][0]
    [finding] = bisector.json("history", status=1)["findings"]
    assert (finding["older"], finding["newer"]) == (ids[6], ids[9])
    assert bisector.json(*shlex.split(finding["command"])[1:], status=0)["culprit"] == ids[7]


@pytest.mark.slow
def test_measurements(bisector, repo):
    ids = line(repo, 15, {i: {"size": f"size {100 + i % 3 + 40 * (i >= 9)}\n"} for i in range(16)})
    for commit in ids:
        repo.git("checkout", "-q", commit)
        bisector("run", "-n", 1, "--measure", r"size=size (\d+)", *sh("cat size"), status=0)
    [case] = bisector.json("history", "--metric", "size", status=1)["cases"]
    [change] = case["changes"]
    assert (change["older"], change["newer"], change["before"]) == (ids[8], ids[9], 101)
    answer = bisector.json("history", "--metric", "size", "--higher-is-better", status=0)
    assert states(answer) == {"size": "improved"}
    assert "<svg" in bisector("history", "--metric", "size", "--format", "html").stdout
    assert "no result has" in bisector("history", "--metric", "nope", status=254).stderr


def test_the_times_in_result_files(bisector):
    for night in range(30):
        noise = night * 7 % 5 / 100
        write(f"n/{day(night)}.xml", f'<testsuite><testcase name="a" time="{1 + noise}"/>'
              f'<testcase name="b" time="{1 + noise + (night >= 20)}"/></testsuite>')
    answer = bisector.json("history", "n", "--metric", "time", status=1)
    assert states(answer) == {"time:a": "steady", "time:b": "got worse"}
    flags = ("history", "n", "--metric", "time", "--case")
    assert states(bisector.json(*flags, "a", status=0)) == {"time:a": "steady"}
    assert "such as 'time:a'" in bisector(*flags, "c", status=254).stderr


def test_a_case_that_fails_has_a_broken_measurement(bisector):
    for night in range(30):
        failed = {"broke": night >= 24, "flaky": night % 3 != 0, "always": True, "steady": False,
                  **({"removed": False} if night < 24 else {})}
        write(f"n/{day(night)}.xml", "<testsuite>" + "".join(
            f'<testcase name="{name}" time="1">{"<failure/>" * fails}</testcase>'
            for name, fails in failed.items()) + "</testsuite>")
        write(f"go/{day(night)}.txt", "goos: linux\npkg: g\nBenchmarkAB-2 \t3\t5 ns/op\n" + (
            "BenchmarkA-2 \t3\t5 ns/op\nPASS\n" if night < 24 else "--- FAIL: BenchmarkA\nFAIL\n"))
    assert states(bisector.json("history", "n", "--metric", "time", status=125)) == {
        "time:broke": "broken", "time:flaky": "steady", "time:steady": "steady",
        "time:removed": "gone"}
    bisector("history", "n", "--metric", "time", "--case", "[fsr]*", status=0)
    bisector("history", "n", "--metric", "time", "--case", "broke", "--until", day(24), status=125)
    assert states(bisector.json("history", "go", "--metric", "time", status=125)) == {
        "time:g/BenchmarkA-2": "broken", "time:g/BenchmarkAB-2": "steady"}


@pytest.mark.slow
def test_reports_of_failed_runs_have_broken_measurements(bisector, repo):
    def results(number):
        return (f'<testsuite><testcase name="a" time="1">{"<failure/>" * (number >= 9)}</testcase>'
                '<testcase name="b" time="1"/></testsuite>')
    flags = steps("cat out; echo size 5", "  results: junit\n  case-times: true\n")
    for commit in line(repo, 11, {i: {"out": results(i)} for i in range(12)}):
        repo.git("checkout", "-q", commit)
        bisector("run", "-n", 1, "--measure", r"size=size (\d+)", *flags)
    assert states(bisector.json("history", "--metric", "time:*", status=125)) == {
        "time:a": "broken", "time:b": "steady"}
    for name in ("size", "time"):
        assert states(bisector.json("history", "--metric", name, status=125)) == {name: "broken"}


def test_a_short_break_is_not_quarantined(bisector):
    for night in range(40):
        junit(f"n/{night}.xml", {"mended": 10 <= night < 13, "flaky": night in (10, 11, 13)}, night)
    assert states(bisector.json("history", "n", status=0)) == {"mended": "recovered",
                                                               "flaky": "flaky"}
    assert bisector("history", "n", "--format", "flaky").stdout == "flaky\n"


@pytest.mark.parametrize("missed", [1, 5])
def test_a_chosen_case_that_no_longer_runs_is_not_success(bisector, missed):
    for night in range(40):
        junit(f"n/{night}.xml", {"a": None if night >= 40 - missed else False, "b": False,
                                 "weekly": None if night % 7 else False}, night)
    assert "a is missing" in bisector("history", "n", "--case", "a", status=125).stdout
    bisector("history", "n", "--case", "weekly", status=0)
    bisector("history", "n", status=0)


@pytest.mark.parametrize("by_commit", [True, False])
def test_stale_files_are_not_success(bisector, repo, by_commit):
    ids = line(repo, 15, {})
    folders = [f"n/{name}" for name in (ids if by_commit else map(day, range(16)))]
    for night, folder in enumerate(folders):
        junit(f"{folder}/a.xml", {"a": night == 9}, night, fraction=".25")
        if night > 9:
            shutil.copy(f"{folders[9]}/a.xml", folder)
    answer = bisector.json("history", "n", status=125)
    assert "stale" in answer["doubt"] and answer["results"] == 10
    assert answer["cases"][0]["last_failure"]["path"] == f"{folders[9]}/a.xml"
    junit(f"{folders[-1]}/a.xml", {"a": False}, 15, fraction=".25")
    assert "Left out 5 results copied" in bisector("history", "n", status=0).stdout


def test_a_stale_platform_is_not_covered_by_a_fresh_one(bisector, repo):
    ids = line(repo, 11, {})
    for night, commit in enumerate(ids):
        junit(f"n/{commit}/x86/a.xml", {"a": False}, night, fraction=".25")
        junit(f"n/{commit}/arm/a.xml", {"a": False}, min(night, 10), fraction=".5")
    assert f"{ids[-1]}/arm/a.xml is stale" in bisector.json("history", "n", status=125)["doubt"]
    junit(f"n/{ids[-1]}/arm/a.xml", {"a": False}, 11, fraction=".5")
    bisector("history", "n", status=0)


def test_copies_beside_fresh_results_are_harmless(bisector, repo):
    ids = line(repo, 11, {})
    for night, commit in enumerate(ids):
        junit(f"n/{commit}/changed.xml", {"a": False}, night, fraction=".25")
        junit(f"n/{commit}/cached.xml", {"b": False}, night // 4, fraction=".5")
    for name in ("+current", "latest"):
        shutil.copytree(f"n/{ids[-1]}", f"n/{name}")
    assert bisector.json("history", "n", status=0)["results"] == 15


def test_a_search_names_the_case_that_failed(bisector, repo):
    line(repo, 3, {0: {"out": "1..2\nnot ok 1 other\nok 2 mine\n"},
                   2: {"out": "1..2\nnot ok 1 other\nnot ok 2 mine\n"}})
    flags = steps("cat out", "  results: tap\n")
    found = bisector("bisect", "old", "new", "--case", "mine", *flags, status=0)
    assert ": test failed in mine\n" in found.stdout
