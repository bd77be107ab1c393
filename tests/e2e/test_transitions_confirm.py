"""`transitions` names only what coin flips on clean builds bear out, and reads large logs once."""
import json
import pathlib
import re

import pytest
from conftest import lines, write
from line_history import make_line, phase
from test_report_limits import sealed

RATES = ["--rates", "--smallest-change", 50, "--switch-cost", 3]
BOTH_SEARCHES = pytest.mark.parametrize("flags", [[], pytest.param(RATES, marks=pytest.mark.slow)])


def history(count, change):
    return make_line(".", count, lambda index: {"bug": f"{phase(index, change)}\n",
                                                "source": f"{index // 8}\n"})


def culprits(answer, ids):
    return [ids.index(pair["newer"]) for pair in answer["transitions"]]


@BOTH_SEARCHES
def test_each_change_is_confirmed_on_clean_builds(bisector, flags):
    ids = history(12, 7)
    write("steps.yml", """
        steps:
          - {class: build, cmd: 'cat serial >> history; sort -uo history history'}
          - class: test
            cmd: 'sort -u history | xargs >> $BISECT_ORIGINAL_DIR/ran; grep 0 bug'""")
    answer = bisector.json("transitions", ids[0], ids[-1], *flags, "--steps", "steps.yml", status=0)
    assert culprits(answer, ids) == [7] and not answer["rig"]["stale_builds"]
    flips = answer["transitions"][0]["confirmation"]
    assert flips["p"] <= 0.05 and 6 <= flips["blocks"] <= answer["returns"]
    assert flips["older"]["failed" if flags else "like_newer"] == 0
    assert flips["newer"]["passed" if flags else "other"] == 0
    assert set(lines("ran")[-6:]) <= {"6", "7"}
    for form in ("text", "html"):
        assert "chosen by coin flips" in bisector("report", "--format", form, status=0).stdout


@pytest.mark.slow
@pytest.mark.parametrize("good_runs", [3, 6, 10, 14])
def test_an_outage_blames_no_commit(bisector, good_runs):
    ids = history(31, 17)
    script = (f"[ $BISECT_ITERATION -le {good_runs} -o -e $BISECT_ORIGINAL_DIR/mended ] ||"
              " { echo no database; exit 2; }; cat bug")
    answer = bisector.json("transitions", ids[0], ids[-1], "--", "sh", "-c", script, status=125)
    assert answer["transitions"] == [] and answer["targets"][0]["problem"]["agreed"] >= 2
    assert "the rig may have changed by" in bisector("report", status=125).stdout
    write("mended", "")
    resumed = bisector.json("transitions", "--resume", status=0)
    assert culprits(resumed, ids) == [17] and not resumed["rig"]["stale_builds"]
    assert bisector.json("report", status=0) == resumed


@pytest.mark.slow
def test_an_outage_neither_fakes_nor_hides_a_change_of_rate(bisector):
    ids = history(31, 27)
    script = "[ $BISECT_ITERATION -le 60 -o -e $BISECT_ORIGINAL_DIR/mended ] && grep 0 bug"
    answer = bisector.json("transitions", ids[0], ids[-1], *RATES, "--", "sh", "-c", script,
                           status=125)
    rig = answer["rig"]
    assert answer["transitions"] == [] and rig["outage"] and not rig["stale_builds"]
    assert rig["change"]["worse"] and rig["change"]["iteration"] == 61
    assert "The rig got worse at" in bisector("report", status=125).stdout
    write("mended", "")
    assert culprits(bisector.json("transitions", "--resume", status=0), ids) == [27]


@BOTH_SEARCHES
@pytest.mark.parametrize("change", [20, 28, 29])
def test_stale_builds_neither_move_nor_hide_a_change(bisector, flags, change):
    """The build does not notice `bug`. The outputs differ in a number, which looks like noise."""
    ids = history(31, change)
    write("steps.yml", """
        steps:
          - {class: build, cmd: 'cmp -s source built || { cp source built; cp bug product; }'}
          - {class: test, cmd: '%s'}""" % ("grep 0 product" if flags else "cat product"))
    answer = bisector.json("transitions", ids[0], ids[-1], *flags, "--steps", "steps.yml", status=0)
    assert culprits(answer, ids) == [change]
    assert bisector.json("report", status=0) == answer
    if change == 20 and not flags:
        assert answer["rig"]["stale_builds"] and answer["masks"] == []
        assert "only clean ones counted" in bisector("report").stdout


def search_baked(bisector, ids, bake, status, flags=()):
    """Each build bakes in what `bake` prints. The search's nth build has $n."""
    build = ("cmp -s serial built && exit; cp serial built; echo >> $BISECT_ORIGINAL_DIR/builds;"
             f" n=$(wc -l < $BISECT_ORIGINAL_DIR/builds); {bake} > product")
    write("steps.yml", json.dumps({"steps": [{"class": "build", "cmd": build},
                                             {"class": "test", "cmd": "cat product bug"}]}))
    return bisector.json("transitions", ids[0], ids[-1], *flags, "--steps", "steps.yml",
                         status=status)


@pytest.mark.parametrize("values", ["red blue", "4 7"])
@pytest.mark.parametrize("draws", ["1212112", "1212121", "12122122", "121112211"])
def test_an_output_drawn_by_the_build_blames_no_commit(bisector, values, draws):
    ids = history(5, 99)
    answer = search_baked(
        bisector, ids, f"echo {values} | cut -d' ' -f$(echo {draws * 9} | cut -c$n)", 125)
    assert answer["transitions"] == [] and answer["masks"] == []
    assert answer["rig"]["varies_by_build"] and not answer["rig"]["stale_builds"]
    assert answer["targets"][0]["problem"]["between_builds"]
    assert bisector.json("report", status=125) == answer
    assert "depends on the build" in bisector("report", status=125).stdout


@pytest.mark.parametrize("count", [2, 3, 20])
def test_an_output_that_no_two_builds_share_blames_no_commit(bisector, count):
    answer = search_baked(bisector, history(count, 99), "echo $n | tr 0-9 k-t", 125)
    assert answer["transitions"] == [] and answer["rig"]["varies_by_build"]


@pytest.mark.parametrize("count", [2, 20])
def test_a_build_number_is_masked_and_hides_no_change(bisector, count):
    ids = history(count, count // 2)
    answer = search_baked(bisector, ids, "echo build $n", 0)
    assert culprits(answer, ids) == [count // 2]
    assert answer["rig"]["varies_by_build"] and not answer["rig"]["stale_builds"]


@pytest.mark.parametrize("first, last", [(7, 999), (8, 8), (22, 25), (25, 999)])
def test_an_outage_that_only_changes_a_number_is_not_masked(bisector, first, last):
    ids = history(31, 17)
    script = (f"[ $BISECT_ITERATION -lt {first} -o $BISECT_ITERATION -gt {last}"
              " -o -e $BISECT_ORIGINAL_DIR/mended ] && echo rows 1$(cat bug) || echo rows 0")
    answer = bisector.json("transitions", ids[0], ids[-1], "--", "sh", "-c", script, status=125)
    assert answer["transitions"] == [] and answer["masks"] == []
    write("mended", "")
    assert culprits(bisector.json("transitions", "--resume", status=0), ids) == [17]


@pytest.mark.parametrize("first, last", [(2, 999), (2, 5), (1, 1), (1, 4), (3, 4), (5, 999)])
def test_an_outage_in_the_first_runs_is_not_learnt_as_noise(bisector, first, last):
    ids = history(31, 17)
    script = (f"echo pid $$; [ $BISECT_ITERATION -lt {first} -o $BISECT_ITERATION -gt {last}"
              " -o -e $BISECT_ORIGINAL_DIR/mended ] && echo rows 1$(cat bug) || echo rows 0")
    done = bisector("transitions", ids[0], ids[-1], "--", "sh", "-c", script, status=125)
    assert "No change of output located" in done.stdout and "rows 1" in done.stdout
    write("mended", "")
    assert culprits(bisector.json("transitions", "--resume", status=0), ids) == [17]


@pytest.mark.parametrize("noise", ["$((BISECT_ITERATION % 2))", "$((BISECT_ITERATION / 3 % 2))",
                                   "$((BISECT_ITERATION == 2))", "$(date +%s)"])
def test_a_number_with_few_values_is_still_noise(bisector, noise):
    ids = history(31, 17)
    answer = bisector.json("transitions", ids[0], ids[-1], "--", "sh", "-c",
                           f"echo retries {noise}; echo rows 1$(cat bug)", status=0)
    assert culprits(answer, ids) == [17]


@pytest.mark.parametrize("errors", ["$(cat bug) * (BISECT_ITERATION % 2)",
                                    "$(cat bug) * (BISECT_ITERATION % 4)",
                                    "$(cat bug) * (BISECT_ITERATION % 3 == 0) * BISECT_ITERATION",
                                    "(1 - $(cat bug)) * (BISECT_ITERATION % 3)"])
def test_a_number_that_varies_at_one_end_alone_is_no_noise(bisector, errors):
    ids = history(31, 17)
    done = bisector("transitions", ids[0], ids[-1], "--", "sh", "-c",
                    f"echo pid $$; echo $(({errors})) errors", status=125)
    assert "is unstable" in done.stdout and "0 errors" in done.stdout


@pytest.mark.slow
def test_builds_that_fail_for_a_while_leave_no_change_unconfirmed(bisector):
    ids = history(31, 17)
    write("steps.yml", """
        steps:
          - {class: build, cmd: '[ $BISECT_ITERATION -lt 15 -o $BISECT_ITERATION -gt 29 ]'}
          - {class: test, cmd: cat bug}""")
    answer = bisector.json("transitions", ids[0], ids[-1], "--steps", "steps.yml", status=0)
    assert culprits(answer, ids) == [17]


def test_a_report_with_an_impossible_alpha_is_refused(bisector):
    ids = history(2, 1)
    bisector("transitions", *ids, *RATES, "--max-runs", 8, "--report", "r.jsonl", "--", "true",
             status=125)
    header = json.loads(lines("r.jsonl")[0])
    del header["crc"]
    header["settings"]["options"]["alpha"] = 5.05
    rest = pathlib.Path("r.jsonl").read_bytes().split(b"\n", 1)[1]
    pathlib.Path("r.jsonl").write_bytes(sealed(json.dumps(header, separators=",:")) + rest)
    assert "--alpha" in bisector("report", "r.jsonl", status=254).stderr


def test_a_change_is_not_named_before_it_is_confirmed(bisector):
    ids = history(2, 1)
    search = ["transitions", *ids, *RATES, "--max-runs", 17, "--", "grep", "0", "bug"]
    answer = bisector.json(*search, status=125)
    assert answer["transitions"] == [] and answer["unlocated"][0]["unconfirmed"]
    assert "Not confirmed by coin flips" in bisector("report", status=125).stdout
    resumed = bisector.json("transitions", "--resume", "--max-runs", "inf", status=0)
    assert culprits(resumed, ids) == [1]


@BOTH_SEARCHES
@pytest.mark.parametrize("step", ["build", "reboot"])
def test_a_resume_tries_an_untestable_end_again(bisector, flags, step):
    ids = history(6, 3)
    write("broken", "")
    write("steps.yml", json.dumps({"steps": [
        {"class": step, "cmd": "! grep -qx 5 serial || [ ! -e $BISECT_ORIGINAL_DIR/broken ]"},
        {"class": "test", "cmd": "grep 0 bug"}]}))
    bisector("transitions", ids[0], ids[-1], *flags, "--steps", "steps.yml",
             status=0 if step == "build" and not flags else 125)
    pathlib.Path("broken").unlink()
    assert culprits(bisector.json("transitions", "--resume", status=0), ids) == [3]


@pytest.mark.slow
@pytest.mark.parametrize("report", ["r.gz", "r.xz"])
def test_large_logs_are_kept_whole_in_the_report_alone(bisector, report):
    ids = history(2, 2)
    answer = bisector.json("transitions", ids[0], ids[-1], "--report", report, "--", "sh", "-c",
                           "cat bug; yes $(seq 300) | head -n 5000", status=0)
    assert answer["runs"] >= 6 and pathlib.Path(f"{report}.log").stat().st_size < 22 << 20
    assert bisector("report", report, "--log", 1).stdout.count(" 299 300\n") == 5000


def test_large_logs_are_stored_and_masked_once(bisector):
    ids = history(8, 5)
    write("steps.yml", """
        steps:
          - {class: test, name: large, cmd: 'cat bug; yes some words | head -n 100000'}
          - {class: test, name: noisy, cmd: 'echo pid $$; cat source'}
          - {class: test, name: flaky, cmd: 'echo $BISECT_ITERATION | tr 0-9 k-t'}""")
    answer = bisector.json("transitions", ids[0], ids[-1], "--steps", "steps.yml", "--report",
                           "r.jsonl", status=125)
    assert culprits(answer, ids) == [5]
    report = pathlib.Path("r.jsonl")
    assert report.stat().st_size < 3 * 1_200_000 and "outputs-answer" in report.read_text()
    assert "the same log as in iteration 1" in report.read_text()
    assert bisector("report", report, "--log", 2).stdout.count("some words\n") == 100000
    bisector("report", report, "-oexport-logs=logs", status=125)
    sizes = [path.stat().st_size for path in pathlib.Path("logs/large").glob("*/log_*")]
    assert len(sizes) == answer["runs"] and min(sizes) > 1_100_000
    replayed = bisector.json("report", report, "--export-outputs", "out", status=125)
    assert all(replayed[key] == answer[key] for key in ("unlocated", "inferred", "masks", "runs"))
    for form in ("text", "html"):
        shown = [bisector("report", report, "--format", form, *flags, status=125).stdout
                 for flags in ((), ("--export-outputs", "out"))]
        # The stored answer has the times as measured, and the iterations have them rounded.
        assert len({re.sub(r"[\d.]+ ?(%|[mµ]?s\b)", "", text) for text in shown}) == 1
    assert len(lines(f"out/large/5-{ids[5][:12]}.log")) == 100001
    masked = bisector.json("transitions", "--resume", "--report", report, "--mask", "^[01]$",
                           "--mask", "^[k-t]+$", status=0)
    assert masked["transitions"] == []
