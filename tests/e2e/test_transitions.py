"""`transitions` on real repositories."""
import json
import pathlib
import signal
import subprocess

import pytest
from conftest import ROOT, lines, wait_until, write
from histories import FIXED_COST, FLAKY, in_step
from line_history import make_line, phase

BUILD_AND_TEST = """
    steps:
      - {class: build, cmd: 'echo $BISECT_COMMIT >> $BISECT_ORIGINAL_DIR/built; cp out product'}
      - {class: test, cmd: cat product}
"""


class Line:
    def __init__(self, bisector, count, files_at):
        self.bisector = bisector
        self.ids = make_line(".", count, files_at)

    def search(self, *flags, status=0):
        return self.bisector.json("transitions", self.ids[0], self.ids[-1], *flags, status=status)

    def text(self, *flags, status=0):
        return self.bisector("transitions", self.ids[0], self.ids[-1], *flags, status=status)

    def spans(self, pairs):
        return [(self.ids.index(pair["older"]), self.ids.index(pair["newer"])) for pair in pairs]

    def changes(self, answer):
        spans = self.spans(answer["transitions"])
        assert all(newer == older + 1 for older, newer in spans)
        return [newer for _, newer in spans]

    def by_target(self, answer):
        return {target["name"]: self.changes(target) for target in answer["targets"]}


@pytest.fixture
def line(bisector):
    return lambda count, files_at: Line(bisector, count, files_at)


def words(*changes):
    return lambda index: {"out": f"state {'ABCDEFGH'[phase(index, *changes)]}\n"}


def test_three_close_changes_take_14_visits(line, bisector):
    history = line(220, words(55, 59, 65))
    write("steps.yml", BUILD_AND_TEST)
    write("out", "my uncommitted work")
    answer = history.search("--steps", "steps.yml")
    assert history.changes(answer) == [55, 59, 65]
    assert len(set(lines("built"))) == len(answer["visited"]) <= 14
    assert answer["builds"] <= 14 + 2 * 3  # each side of a change is built twice
    assert answer["builds"] + answer["returns"] == len(lines("built"))
    first = answer["transitions"][0]
    assert first["subject"] == "Change 55"
    assert first["changes"][0]["diff"]["lines"] == ["-state A", "+state B"]
    assert (109, 219) in history.spans(answer["inferred"])
    assert lines("out") == ["my uncommitted work"]
    assert bisector.json("report", status=0) == answer
    text = bisector("report", "--export-outputs", "outputs", status=0).stdout
    assert f"{history.ids[54][:12]} -> {history.ids[55][:12]}  Change 55" in text
    assert lines(f"outputs/test/059-{history.ids[59][:12]}.log") == ["state C"]


def test_jobs_rebuild_only_to_confirm_and_ignore_the_worktree(line):
    history = line(60, words(7, 8, 41))
    write("steps.yml", BUILD_AND_TEST.replace("cat product", "pwd; basename $PWD; cat product"))
    answer = history.search("--steps", "steps.yml", "--jobs", 4)
    assert history.changes(answer) == [7, 8, 41]
    again = {commit for commit in lines("built") if lines("built").count(commit) > 1}
    assert again <= {history.ids[index] for index in (6, 7, 8, 40, 41)}
    assert [mask["kind"] for mask in answer["masks"]] == ["worktree path"]


def test_a_change_that_was_undone(line):
    history = line(30, lambda index: {"out": "B" if 10 <= index < 18 else "A"})
    plain = history.search("--", "cat", "out")
    assert history.changes(plain) == [] and history.spans(plain["inferred"]) == [(0, 29)]
    assert history.changes(history.search("--sample", 3, "--", "cat", "out")) == [10, 18]
    every = history.search("--all", "--", "cat", "out")
    assert history.changes(every) == [10, 18]
    assert every["builds"] == 30 + 5 and every["inferred"] == []


def test_the_exit_status_counts_and_so_does_a_broken_build(line):
    history = line(20, lambda index: {
        "build": "echo a.c:3:1: error: oops; exit 1" if 8 <= index < 12 else "true",
        "test": f"exit {phase(index, 15)}"})
    write("steps.yml", "steps: [{class: build, cmd: sh build}, {class: test, cmd: sh test}]")
    target, = history.search("--steps", "steps.yml")["targets"]
    assert history.changes(target) == [8, 12, 15]
    assert [change["to"] for change in target["transitions"]] == [
        "does not build", "exit 0", "exit 1"]
    assert target["transitions"][0]["diff"]["lines"] == ["+a.c:_: error: oops"]
    assert (target["oldest"]["state"], target["newest"]["state"]) == ("exit 0", "exit 1")


@pytest.mark.parametrize("flags", [[], ["--build", "errors"], ["--jobs", 3], ["--in-place"]])
def test_a_build_that_fails_by_chance_is_no_change(line, flags):
    history = line(40, lambda index: {"build": f"exit {phase(index, 30)}"})
    write("steps.yml", """
        steps:
          - class: build
            cmd: '! mkdir $BISECT_ORIGINAL_DIR/.git/tried-$BISECT_COMMIT 2>&- && sh build'
          - {class: test, cmd: echo fine}""")
    assert history.changes(history.search(*flags, "--steps", "steps.yml")) == [30]


def test_another_commits_products_do_not_break_a_build(line):
    history = line(30, lambda index: {**words(11)(index), "layout": f"{phase(index, 20)}"})
    write("steps.yml", """
        steps:
          - {class: build, name: configure, cmd: '[ -e cache ] || cp layout cache'}
          - {class: build, name: make, cmd: cmp layout cache}
          - {class: test, cmd: cat out}""")
    assert history.changes(history.search("--steps", "steps.yml")) == [11]


@pytest.mark.slow
def test_one_chance_failure_of_a_slow_test_is_not_blamed(line, tmp_path_factory):
    history = line(5, lambda index: {"test": f"exit {phase(index, 4)}"})
    once = tmp_path_factory.mktemp("marks") / "once"  # a clean build would delete it from the tree
    script = f"sleep 0.6; grep -qx 2 serial && mkdir {once} 2>&- && exit 1; sh test"
    answer = history.search("--", "sh", "-c", script)
    assert once.exists() and history.changes(answer) == [4]


def test_a_command_that_also_builds_is_told_so(line):
    history = line(3, lambda index: {"Makefile": "check: a\n\t@cat a\na:\n\techo made > a\n"})
    assert "make that a `build` step" in history.text("--", "make", status=125).stdout


def test_a_search_that_tested_nothing_is_no_answer(line):
    history = line(200, words())
    write("steps.yml", "steps: [{class: build, cmd: 'false'}, {class: test, cmd: 'true'}]")
    assert "No commit visited builds" in history.text("--steps", "steps.yml", status=125).stdout
    assert history.search("--rates", "--steps", "steps.yml", status=125)["builds"] == 2 * 17


def test_untestable_commits_can_hide_a_change(line):
    history = line(20, lambda index: {
        "test": "exit 125" if index in (4, 9, 10) else f"echo {'ABC'[phase(index, 10, 15)]}"})
    answer = history.search("--", "sh", "test", status=125)
    assert history.changes(answer) == [15] and history.spans(answer["unlocated"]) == [(8, 11)]
    nothing = history.search("--", "sh", "-c", "exit 125", status=125)
    assert history.spans(nothing["unlocated"]) == [(0, 19)] and nothing["builds"] < 20


def test_targets_share_each_build(line):
    history = line(32, lambda index: {"t/a.t": "ab"[phase(index, 5)],
                                      "t/b c.t": "xy"[phase(index, 20)]})
    write("run.sh", '#!/bin/sh\ncat "$1"')
    write("untracked.t", "same")
    write("list", "\ufefft/b c.t\r\n\r\nuntracked.t\r\n")
    expected = {"t/a.t": [5], "t/b c.t": [20], "untracked.t": []}
    files = ["--file", "t/a.t", "--files-from", "list"]
    answer = history.search(*files, "--", "./run.sh")
    assert history.by_target(answer) == expected
    assert {target["newest"]["state"] for target in answer["targets"]} == {"exit 0"}
    assert answer["builds"] <= len(answer["visited"]) + 5
    write("steps.yml", """steps: [{class: test, cmd: 'cat "$BISECT_FILE"'}]""")
    assert history.by_target(history.search(*files, "--steps", "steps.yml")) == expected


def test_parsed_cases_are_targets_and_a_flaky_one_is_left_out(line):
    history = line(24, lambda index: {"test": f"""
        echo 1..{3 + phase(index, 17)}
        echo {'not ' * phase(index, 6)}ok 1 - read
        echo ok 2 - write
        [ $((BISECT_ITERATION % 2)) = 0 ] && echo ok 3 - race || echo not ok 3 - race
        {'echo ok 4 - seek' * phase(index, 17)}"""})
    write("steps.yml", "steps: [{class: test, cmd: sh test, results: tap}]")
    answer = history.search("--steps", "steps.yml", status=125)
    assert history.by_target(answer) == {"read": [6], "write": [], "race": [], "seek": [17]}
    assert [target["name"] for target in answer["targets"] if "problem" in target] == ["race"]


def test_noise_is_learnt_and_changes_beside_it_are_kept(line):
    history = line(40, lambda index: {"test": f"""
        dir=$(mktemp -d); rmdir $dir
        echo "$(date) [$$] $(git rev-parse --short HEAD) in $dir/log"
        echo "{5 + phase(index, 11)} passed in 0.$(date +%N)s, timeout {30 + phase(index, 29)}s"
        {'echo "crash in pid $$"' if 20 <= index < 24 else ''}"""})
    answer = history.search("--sample", 8, "--", "sh", "test")
    assert history.changes(answer) == [11, 20, 24, 29]
    assert {"time", "duration", "number", "temporary path", "the commit's own id"} <= {
        mask["kind"] for mask in answer["masks"]}


@pytest.mark.parametrize("values, expected", [
    (["1", "$$", "2"], [6, 13]), (["$$", "$$", "2"], [13]), (["1", "$$", "$$"], [6])])
def test_a_value_that_turns_to_noise_is_a_change(line, values, expected):
    history = line(20, lambda index: {"test": f"echo sum {values[phase(index, 6, 13)]}"})
    assert history.changes(history.search("--", "sh", "test")) == expected


def test_a_duration_that_drifts_is_no_change(line):
    history = line(20, words())
    script = "[ $BISECT_ITERATION -le 3 ] && echo took 0.01s || echo took 0.02s"
    assert history.changes(history.search("--", "sh", "-c", script)) == []


def test_noise_from_the_build_is_learnt(line):
    history = line(100, words(70))
    write("steps.yml", BUILD_AND_TEST.replace("cp out product", "(echo by $$; cat out) > product"))
    answer = history.search("--steps", "steps.yml")
    assert history.changes(answer) == [70] and answer["builds"] < 25


def test_unstable_output_stops_early_and_a_mask_mends_it(line, bisector):
    history = line(50, words(33))
    script = "cat out; echo seed $(echo $BISECT_ITERATION | tr 0-9 k-t)"
    text = history.text("--", "sh", "-c", script, status=125).stdout
    assert "is unstable" in text and "-seed l" in text and "+seed m" in text
    assert bisector.json("report", status=125)["builds"] == 1
    answer = bisector.json("transitions", "--resume", "--mask", r"^seed \w+$", status=0)
    assert history.changes(answer) == [33]


@pytest.mark.parametrize("probe, expected", [
    ("warnings", [4, 9, 12]), ("errors", [9, 10, 12]), ("stderr", [4, 6, 9, 10, 12])])
def test_build_output(line, probe, expected):
    def source(index):
        body = {9: "return x;", 10: "return y;", 11: "return y;"}.get(index, "return 0;")
        return {"a.c": "\n" * phase(index, 6) + "int main(void) {\n"
                       + "int unused;\n" * phase(index, 4) + body + "}\n",
                "b.c": "static int never;\n",
                "Makefile": "CFLAGS=-Wall\nall: a.o b.o\n\t@echo built $$(cat serial)\n"}
    history = line(14, source)
    write("steps.yml", """
        steps: [{class: build, cmd: make}, {class: test, cmd: touch $BISECT_ORIGINAL_DIR/ran}]""")
    assert history.changes(history.search("--build", probe, "--all", "--steps", "steps.yml")) == \
        expected
    assert not pathlib.Path("ran").exists()


@pytest.mark.parametrize("forks_before_old", [False, True])
def test_a_merge_is_blamed_or_entered(bisector, repo, forks_before_old):
    root = repo.commit({"out": "A"})
    old = repo.commit({"other": "1"})
    repo.git("checkout", "-q", "-b", "side", root if forks_before_old else old)
    culprit = repo.commit({"out": "B"})
    repo.commit({"side": "1"})
    repo.git("checkout", "-q", "main")
    before = repo.commit({"other": "2"})
    repo.git("merge", "-q", "--no-edit", "side")
    merge = repo.git("rev-parse", "HEAD")
    repo.commit({"other": "3"})

    def pairs(*flags):
        answer = bisector.json("transitions", old, "main", *flags, "--", "cat", "out", status=0)
        return [(pair["older"], pair["newer"], pair.get("merged_by"))
                for pair in answer["transitions"]]
    assert pairs() == [(before, merge, None)]
    for form in ("text", "html"):
        hint = bisector("report", "--format", form).stdout
        assert f"a merge such as {merge[:12]}" in hint and "with --descend" in hint
    assert pairs("--descend") == [(before, merge, None),
                                  (root if forks_before_old else old, culprit, merge)]
    assert "first parents" not in bisector("report").stdout
    rates = bisector("transitions", old, "main", "--rates", "--", "grep", "A", "out", status=0)
    assert f"bisector bisect '{merge[:12]}^1' {merge[:12]} -- grep A out" in rates.stdout
    plain = bisector("transitions", old, "main", "--", "cat", "other", status=0)
    assert "first parents" not in plain.stdout


def test_it_resumes_after_an_interruption(line, bisector):
    history = line(220, words(55, 59, 65))
    write("steps.yml", BUILD_AND_TEST.replace(
        "cat product", "'cd $BISECT_ORIGINAL_DIR; if [ $(wc -l < built) = 7 ]; then "
        "touch waiting; sleep 100; fi; cat $OLDPWD/product'"))
    process = bisector.start("transitions", history.ids[0], "main", "--steps", "steps.yml")
    wait_until(pathlib.Path("waiting").exists)
    process.send_signal(signal.SIGINT)
    assert process.wait() == -signal.SIGINT
    assert "unfinished" in bisector("report", status=125).stdout
    answer = bisector.json("transitions", "--resume", status=0)
    assert history.changes(answer) == [55, 59, 65]
    assert len(set(lines("built"))) <= 14 and answer["builds"] <= 22


def boards(test, reboot="true"):
    write("steps.yml", json.dumps({
        "targets": [{"name": name} for name in ("juno", "hikey", "rock")],
        "steps": [{"class": "reboot", "cmd": reboot}, {"class": "test", "cmd": test}]}))
    return "--steps", "steps.yml"


def test_a_board_never_fakes_a_change_of_output(line):
    history = line(30, words(12))
    dead_board = boards("echo on $BISECT_TARGET; cat out", "[ $BISECT_TARGET != rock ]")
    assert history.changes(history.search(*dead_board)) == [12]
    answer = history.search(*boards("cat out; [ $BISECT_TARGET != rock ]"), status=125)
    assert answer["transitions"] == [] and "rock" in answer["targets"][0]["problem"]["boards"]


def test_a_commit_that_never_boots_is_untestable(line):
    history = line(21, words(15))
    write("steps.yml", "steps: [{class: reboot, cmd: '! grep -qx 10 serial'}, "
                       "{class: test, cmd: cat out}]")
    assert history.changes(history.search("--steps", "steps.yml")) == [15]


def test_a_command_that_one_end_lacks_is_a_state(line):
    history = line(12, lambda index: {"check": "#!/bin/sh\n"} if index >= 5 else {})
    assert history.changes(history.search("--", "./check")) == [5]
    assert "command not found" in history.text("--", "./typo", status=254).stderr


@pytest.mark.slow
def test_changes_of_rate(line, bisector):
    history = line(32, lambda index: {"rate": f"{(0, 10, 50, 5)[phase(index, 8, 15, 25)]}\n"})
    started = history.search("--rates", "--sample", 6, "--max-runs", 30, *FIXED_COST,
                             "--", "sh", "-c", FLAKY, status=125)
    assert started["runs"] == 30 and not started["finished"]
    answer = bisector.json("transitions", "--resume", "--max-runs", 5000, status=0)
    assert history.changes(answer) == [8, 15, 25]
    assert all(pair["p_adjusted"] <= 0.05 for pair in answer["transitions"])
    assert [round(level["rate"], 1) for level in answer["levels"][:3]] == [0, 0.1, 0.5]
    assert "Fisher's p" in bisector("report", status=0).stdout


@pytest.mark.slow
def test_a_failed_build_hides_no_change_of_rate(line):
    history = line(12, lambda index: {"test": f"exit {phase(index, 7)}"})
    write("steps.yml", """
        steps:
          - {class: build, cmd: '[ -e cache ] || cp serial cache; cmp serial cache'}
          - {class: test, cmd: sh test}""")
    answer = history.search("--rates", "--sample", 2, *FIXED_COST, "--steps", "steps.yml")
    assert history.changes(answer) == [7]


@pytest.mark.slow
def test_a_bad_board_fakes_no_change_of_rate(line):
    history = line(12, lambda index: {"rate": f"{100 * phase(index, 7)}\n"})
    steps = boards(f"{in_step(3, 1)}; {FLAKY} && [ $BISECT_TARGET != rock ]")
    answer = history.search("--rates", "--sample", 2, *FIXED_COST, *steps)
    assert history.changes(answer) == [7]
    assert [board["name"] for board in answer["boards"] if board["fails_more"]] == ["rock"]


@pytest.mark.parametrize("flags, message", [
    (["main", "main~3"], "swap them"),
    (["main~3", "main", "--mask", "("], "--mask"),
    (["main~3", "main", "--file", "absent.t"], "neither OLD nor NEW"),
    (["main~3", "main", "--rates", "--descend"], "--descend does not go with --rates"),
    (["main~3", "main", "--alpha", "1"], "--alpha needs --rates"),
    (["main~3", "main", "--build", "errors", "--in-place"], "--in-place"),
    ([], "two revisions"),
])
def test_mistakes_are_refused_before_anything_runs(line, bisector, flags, message):
    line(5, words())
    assert message in bisector("transitions", *flags, "--", "true", status=254).stderr
    assert not pathlib.Path(".git/bisector").exists()


def test_the_example():
    done = subprocess.run([ROOT / "examples/transitions/run.sh"], text=True,
                          stdout=subprocess.PIPE, check=True)
    assert "3 changes of output found" in done.stdout
