"""`reduce --items` and `--config`: which lines or options a failure needs."""
import json
import pathlib
import signal

import pytest

from conftest import lines, sh, wait_until, write

HAS = 'has() { grep -qxe "$1" "$BISECT_ITEMS"; }; '
RUNS = ".bisector/runs"  # in the store, which is not copied for the steps
NOTE = f'mkdir -p "$BISECT_ORIGINAL_DIR/.bisector"; echo run >>"$BISECT_ORIGINAL_DIR/{RUNS}"; '
# The same numbers each time, from 0 to 99.
DRAW = NOTE + f'draw=$(($(cksum <"$BISECT_ORIGINAL_DIR/{RUNS}" | cut -d" " -f1) / 7 % 100)); '


def items(count=40):
    write("items.txt", "".join(f"-f{n}\n" for n in range(count)))
    return "--items", "items.txt"


def steps(build, test, more=""):
    write("steps.yml", "steps:\n"
          f"  - class: build\n    cmd: {json.dumps(build)}\n{more}"
          f"  - class: test\n    cmd: {json.dumps(test)}\n")
    return "--steps", "steps.yml"


def test_finds_two_items_among_a_thousand(bisector):
    answer = bisector.json("reduce", *items(1000), "--output", "found.txt",
                           *sh(HAS + "! { has -f123 && has -f876; }"), status=0)
    assert (answer["outcome"], answer["culprits"]) == ("found", ["-f123", "-f876"])
    assert answer["runs"] < 45 and answer["confirmation"]["p"] <= 0.05
    assert lines("found.txt") == ["-f123", "-f876"]
    assert bisector.json("report", answer["report"], status=0) == answer


def test_every_format_shows_items_as_text(bisector):
    write("items.txt", "one\n<b>|{x}$(touch hacked)\x1b[31m\nthree\n")
    shown = bisector("reduce", "--items", "items.txt", "--report", "r.xz",
                     *sh('! grep -q hacked "$BISECT_ITEMS"'), status=0).stdout
    assert "The failure needs 1 of 3 items." in shown and "\x1b" not in shown
    assert "&lt;b&gt;" in bisector("report", "r.xz", "--format", "html", status=0).stdout
    assert "| item" in bisector("report", "r.xz", "--format", "markdown", status=0).stdout
    assert not list(pathlib.Path().rglob("hacked"))


def test_a_list_with_bom_crlf_and_blank_lines_reads_like_a_clean_one(bisector):
    pathlib.Path("items.txt").write_bytes(b"\xef\xbb\xbfa\r\n\r\nb\r\nc")
    answer = bisector.json("reduce", "--items", "items.txt", *sh(HAS + "! has a"), status=0)
    assert (answer["culprits"], answer["items"]) == (["a"], 3)


def test_a_failure_that_comes_without_any_item_is_independent(bisector):
    answer = bisector.json("reduce", *items(4), *sh("exit 1"), status=1)
    assert (answer["outcome"], answer["culprits"]) == ("independent", [])


@pytest.mark.parametrize("script, reason", [("true", "budget"), ("exit 125", "untestable")])
def test_without_a_failure_there_is_no_verdict(bisector, script, reason):
    answer = bisector.json("reduce", *items(), "--max-runs", 30, *sh(script), status=125)
    assert (answer["outcome"], answer["reason"]) == ("undecided", reason)


def test_a_failure_that_needs_an_item_to_be_absent(bisector):
    answer = bisector.json("reduce", *items(), *sh(HAS + "has -f7"), status=0)
    assert answer["culprits"] == answer["absent"] == ["-f7"]


def test_one_item_present_and_another_absent(bisector):
    answer = bisector.json("reduce", *items(), *sh(HAS + "! has -f3 || has -f30"), status=0)
    assert (answer["culprits"], answer["absent"]) == (["-f3", "-f30"], ["-f30"])


def test_like_ends_hide_no_mix(bisector):
    script = HAS + "if has -f3 && ! has -f2; then echo 9; else echo 7; fi"
    answer = bisector.json("reduce", *items(4), "--metric", "size", "--measure", r"size=(\d+)",
                           *sh(script), status=0)
    assert (answer["culprits"], answer["absent"]) == (["-f3", "-f2"], ["-f2"])


@pytest.mark.parametrize("script, reason, better", [
    ("has -f3 && ! has -f1", "mix-is-better", ["-f2", "-f3"]),
    ('[ $(wc -l <"$BISECT_ITEMS") != 2 ] || exit 125; false', "mixes-untestable", [])])
def test_like_ends_alone_are_no_independence(bisector, script, reason, better):
    answer = bisector.json("reduce", *items(4), *sh(HAS + script), status=125)
    assert (answer["reason"], answer["better"]) == (reason, better)
    assert "are alike, but" in bisector("report", status=125).stdout


@pytest.mark.slow
def test_a_base_rate_above_zero(bisector):
    script = HAS + DRAW + 'if has -f9; then [ $draw -ge 85 ]; else [ $draw -ge 15 ]; fi'
    assert bisector.json("reduce", *items(), *sh(script), status=0)["culprits"] == ["-f9"]


def test_match_and_case_choose_the_failure(bisector):
    script = HAS + "if has -f5; then echo deadlock; exit 1; fi; ! has -f6"
    found = bisector.json("reduce", *items(8), "--match", "deadlock", *sh(script), status=0)
    assert found["culprits"] == ["-f5"]
    script = HAS + ('echo 1..2; has -f1 && printf "not "; echo ok 1 a; '
                    'has -f2 && printf "not "; echo ok 2 b')
    found = bisector.json("reduce", *items(8), "--case", "b", "-o", "results=tap", *sh(script),
                          status=0)
    assert found["culprits"] == ["-f2"]


@pytest.mark.parametrize("other", [
    "has -f1 && ! has -f2 && exit 2",
    "has -f1 || { echo error: nothing to test; exit 1; }",
    '[ -s "$BISECT_ITEMS" ] && ! has -f1 && { echo error: no disk; exit 1; }',
])
def test_a_failure_of_another_kind_is_not_followed(bisector, other):
    script = HAS + other + "; ! has -f6 || { echo error: deadlock; exit 1; }"
    answer = bisector.json("reduce", *items(8), *sh(script), status=0)
    assert [name for name in answer["culprits"] if name not in answer["supports"]] == ["-f6"]


@pytest.mark.parametrize("count", [8, 200])
def test_a_message_may_quote_the_items(bisector, count):
    script = HAS + ('''! has -f6 || { echo error: [$(sed "s/.*/'&',/" "$BISECT_ITEMS")] '''
                    "died; exit 1; }")
    assert bisector.json("reduce", *items(count), *sh(script), status=0)["culprits"] == ["-f6"]


def test_a_metric(bisector):
    script = HAS + DRAW + "has -f11 && draw=$((draw + 300)); echo took $((1000 + draw))"
    answer = bisector.json("reduce", *items(), "--metric", "took", "--measure", r"took=took (\d+)",
                           *sh(script), status=0)
    assert answer["culprits"] == ["-f11"]
    assert answer["all"]["median"] > 1300 > 1100 > answer["none"]["median"]
    bisector("reduce", *items(4), "--metric", "size", "--measure", r"size=(\d+)", *sh("echo 7"),
             status=1)


def test_a_broken_set_is_built_again_only_if_the_answer_rests_on_it(bisector, repo):
    repo.commit({"a": ""})
    build = HAS + ('{ ! has -f5 || has -f1; } && { ! has -f2 || has -f6; } && '
                   '{ ! has -f3 || has -f4; } && { ! has -f4 || has -f3; } || '
                   '{ xargs <"$BISECT_ITEMS" >>"$BISECT_ORIGINAL_DIR/broken"; exit 1; }')
    answer = bisector.json("reduce", *items(8), *steps(build, HAS + "! has -f5"), status=0)
    assert (answer["culprits"], answer["supports"]) == (["-f1", "-f5"], ["-f1"])
    broken = lines("broken")
    assert broken.count("-f5") == max(map(broken.count, broken)) == 2
    assert len(set(broken)) == answer["broken_sets"]


@pytest.mark.parametrize("needs", ["true", '[ $(grep -cxe -f0 -e -f1 "$BISECT_ITEMS") != 1 ]'])
def test_one_chance_failure_of_a_build_keeps_no_item(bisector, repo, needs):
    repo.commit({"a": ""})
    build = (needs + ' && { [ "$(cat "$BISECT_ITEMS")" != -f2 ] || '
             '! mkdir "$BISECT_ORIGINAL_DIR/once"; }')
    answer = bisector.json("reduce", *items(3), *steps(build, HAS + "! has -f2"), status=0)
    assert answer["culprits"] == ["-f2"] and pathlib.Path("once").exists()


@pytest.mark.slow
def test_very_many_items_of_which_only_all_build(bisector):
    script = '[ $(wc -l <"$BISECT_ITEMS") = 2500 ] && exit 1; exit 125'
    answer = bisector.json("reduce", *items(2500), "--in-place", *sh(script), status=125)
    assert answer["reason"] == "untestable" and answer["runs"] < 200


def test_a_build_that_ignores_a_change_of_items(bisector, repo):
    repo.commit({"Makefile": "flags:\n\tcp $(BISECT_ITEMS) flags\n"})
    answer = bisector.json("reduce", *items(), *steps("make", "! grep -qxe -f21 flags"), status=0)
    assert answer["culprits"] == ["-f21"]
    assert not pathlib.Path("flags").exists()


STALE = {"Makefile": "flags: source\n\tcp $(BISECT_ITEMS) flags\n", "source": ""}


def test_a_stale_build_in_place_is_outdated(bisector, repo):
    repo.commit(STALE)
    write("notes", "mine")
    answer = bisector.json("reduce", *items(), "--in-place",
                           *steps("make", "! grep -qxe -f21 flags"), status=0)
    assert answer["culprits"] == ["-f21"] and lines("notes") == ["mine"]


def test_in_place_outside_git_like_ends_prove_nothing(bisector):
    for name, text in STALE.items():
        write(name, text)
    answer = bisector.json("reduce", *items(2), "--in-place",
                           *steps("make", "! grep -qxe -f1 flags"), status=125)
    assert (answer["outcome"], answer["reason"]) == ("undecided", "never-cleaned")
    assert "may be stale" in bisector("report", answer["report"], status=125).stdout


def test_what_was_built_by_hand_outside_git_hides_no_item(bisector):
    write("Makefile", "flags:\n\tcp $(BISECT_ITEMS) flags\n")
    write("flags", "-f21\n")
    test = "! grep -qxe -f21 flags"
    assert bisector.json("reduce", *items(), *steps("make", test))["culprits"] == ["-f21"]
    answer = bisector.json("reduce", *items(2), *steps("[ -e flags ] || make", test), status=125)
    assert answer["reason"] == "same-build"


def test_outside_git_workers_must_build_apart(bisector):
    done = bisector("reduce", *items(), "--jobs", 2, *steps(NOTE, "false"), status=254)
    assert "each other's" in done.stderr and not lines(RUNS)


def test_steps_see_uncommitted_changes_but_leave_the_checkout_alone(bisector, repo):
    head = repo.commit({"wanted": "-f1"})
    write("wanted", "-f2")
    answer = bisector.json("reduce", *items(4),
                           *sh(HAS + 'touch made; ! has "$(cat wanted)"'), status=0)
    assert answer["culprits"] == ["-f2"] and not pathlib.Path("made").exists()
    assert repo.git("rev-parse", "HEAD") == head and lines("wanted") == ["-f2"]
    assert len(repo.git("worktree", "list").splitlines()) == 1


def test_boards_share_kept_builds(bisector, repo):
    repo.commit({"a": ""})
    build = 'cp "$BISECT_ITEMS" image; xargs <image >>"$BISECT_ORIGINAL_DIR/built"'
    pipeline = steps(build, 'echo $BISECT_TARGET >>"$BISECT_ORIGINAL_DIR/boards"; '
                            "! grep -qxe -f13 image", "    outputs: [image]\n")
    write("steps.yml", "targets: [{name: a}, {name: b}]\n" + pathlib.Path("steps.yml").read_text())
    answer = bisector.json("reduce", *items(), *pipeline, status=0)
    assert answer["culprits"] == ["-f13"] and set(lines("boards")) == {"a", "b"}
    assert lines("built").count("-f13") <= 2  # the confirmation may need a clean one
    assert bisector.json("report", answer["report"], status=0) == answer


def test_a_killed_search_goes_on_where_it_was(bisector):
    script = HAS + NOTE + (f'[ $(wc -l <"$BISECT_ORIGINAL_DIR/{RUNS}") != 9 ] || sleep 600; '
                           "! { has -f3 && has -f33; }")
    process = bisector.start("reduce", *items(), "--report", "r.xz", *sh(script))
    wait_until(lambda: len(lines(RUNS)) == 9)
    process.send_signal(signal.SIGKILL)
    process.wait()
    assert bisector.json("report", "r.xz", status=125)["runs"] == 8
    answer = bisector.json("reduce", "--resume", "--report", "r.xz", status=0)
    assert answer["culprits"] == ["-f3", "-f33"] and answer["runs"] == len(lines(RUNS)) - 1
    assert bisector.json("reduce", "--resume", "--report", "r.xz", status=0) == answer


def test_a_resume_refuses_other_items(bisector):
    bisector("reduce", *items(), "--max-runs", 4, *sh(HAS + "! has -f3"), status=125)
    items(41)
    assert "have changed" in bisector("reduce", "--resume", status=254).stderr
    items()
    assert bisector.json("reduce", "--resume", "--max-runs", 99, status=0)["culprits"] == ["-f3"]


def test_a_resume_refuses_an_edited_folder(bisector):
    write("data", "1")
    bisector("reduce", *items(), "--max-runs", 4, *sh(HAS + "! has -f3"), status=125)
    write("data", "2")
    assert "data has changed" in bisector("reduce", "--resume", status=254).stderr
    write("data", "1")
    for _ in range(2):  # its own output is no edit
        bisector("reduce", "--resume", "--max-runs", 99, "--output", "found", status=0)


def test_a_secret_among_the_items_is_not_kept(bisector):
    write("items.txt", "A=1\nAPI_TOKEN=ghp_9fK2mQ7xLp01\nB=2\n")
    done = bisector("reduce", "--items", "items.txt", "--report", "r.jsonl", "--output", "found",
                    *sh('cat "$BISECT_ITEMS"; ! grep -q ^API "$BISECT_ITEMS"'), status=0)
    kept = done.stdout + done.stderr + "".join(p.read_text() for p in pathlib.Path().glob("r.*")
                                               if p.is_file())
    assert "API_TOKEN=***" in done.stdout and "9fK2mQ7xLp01" not in kept
    assert lines("found") == ["API_TOKEN=ghp_9fK2mQ7xLp01"]


@pytest.mark.parametrize("flags, complaint", [
    ((), "give one of --items"),
    (("--items", "empty", "--hunks", "HEAD"), "give one of --items"),
    (("--items", "empty"), "empty has no lines"),
    (("--items", "missing"), "missing"),
    (("--config", "good", "good"), "differ in no option"),
    (("--config", "good", "odd"), "odd:3: expected KEY=VALUE"),
    (("--hunks", "HEAD"), "--hunks HEAD"),
    (("--items", "good", "--metric", "time", "--match", "x"), "does not go with --metric"),
])
def test_bad_input_is_refused_before_anything_runs(bisector, flags, complaint):
    write("empty", "\n")
    write("good", "A=1\n")
    write("odd", "A=2\n\nnonsense\n")
    assert complaint in bisector("reduce", *flags, *sh(NOTE), status=254).stderr
    assert not lines(RUNS)


def test_options_that_are_set_changed_or_switched_off(bisector):
    write("good", "CONFIG_A=y\nCONFIG_SAME=y\n# CONFIG_B is not set\nCONFIG_C=y\nCONFIG_HZ=100\n")
    write("bad", "# A comment\nCONFIG_SAME=y\nCONFIG_B=m\n# CONFIG_C is not set\nCONFIG_HZ=250\n"
                 'CONFIG_NAME="a b"\n')
    test = ('. "$BISECT_CONFIG"; [ $CONFIG_SAME ] || exit 125; '
            '[ "$CONFIG_A$CONFIG_C$CONFIG_HZ" != 250 ]')
    answer = bisector.json("reduce", "--config", "good", "bad", "--output", "least", *sh(test),
                           status=0)
    assert answer["culprits"] == ["CONFIG_A=n", "CONFIG_C=n", "CONFIG_HZ=250"]
    assert lines("least") == ["CONFIG_SAME=y", "# CONFIG_B is not set", "# CONFIG_C is not set",
                              "CONFIG_HZ=250"]


def test_an_option_that_a_complete_file_lacks_is_off_and_not_at_its_default(bisector):
    head = "#\n# Automatically generated file; DO NOT EDIT.\n"
    write("good", head + "# NET is not set\n")
    write("bad", head + "NET=y\nIPV6=y\n# ATM is not set\n")
    build = ('cp "$BISECT_CONFIG" .config; if ! grep -qx NET=y .config; then '
             'sed -i /IPV6/d .config; elif ! grep -q IPV6 .config; then echo IPV6=y >>.config; fi')
    answer = bisector.json("reduce", "--config", "good", "bad",
                           *steps(build, "! grep -qx IPV6=y .config"), status=0)
    assert (answer["culprits"], answer["supports"]) == (["NET=y", "IPV6=y"], ["NET=y"])
    assert answer["items"] == 2


# As olddefconfig: X20 depends on X2, and X5 selects X25.
RESOLVE = ('on() { grep -qx $1=y asked; }; cp "$BISECT_CONFIG" asked; '
           '{ if on X2; then cat asked; else grep -v ^X20= asked; fi; '
           'if on X5; then echo X25=y; fi; } >"$FILE"')


@pytest.mark.parametrize("kept", ["", "    outputs: [.config]\n"])
@pytest.mark.parametrize("file", [".config", "$BISECT_CONFIG"])
@pytest.mark.parametrize("cause, culprits, supports",
                         [("X25", ["X25=y"], []), ("X20", ["X2=y", "X20=y"], ["X2=y"])])
def test_what_the_build_made_of_the_options_counts(bisector, repo, kept, file, cause, culprits,
                                                   supports):
    repo.commit({"a": ""})
    write("good", "BASE=y\n")
    write("bad", "BASE=y\n" + "".join(f"X{n}=y\n" for n in range(30)))
    pipeline = steps(f'FILE={file}; {RESOLVE}; [ "$FILE" = .config ] || echo "(none)" >.config',
                     f'! grep -qx {cause}=y "{file}"', kept)
    answer = bisector.json("reduce", "--config", "good", "bad", *pipeline, status=0)
    assert (answer["culprits"], answer["supports"]) == (culprits, supports)
