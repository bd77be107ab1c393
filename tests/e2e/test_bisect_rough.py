"""`bisect` on rigs and builds that are not ideal."""
import json
import os

import pytest
from conftest import lines, write
from histories import line, rate, steps

# Spells of 20 failures, whatever the commit.
BURSTS = "[ $(((BISECT_ITERATION + 190) % 97)) -ge 20 ]"
FREE_RETURN = ("--switch-cost", 10, "--flash-cost", 0, "--no-reuse")


def test_the_randomised_runs_have_a_table_of_their_own(bisector, repo):
    ids = line(repo, 40, {0: rate(5), 17: rate(60)})
    answer = bisector.json("bisect", "old", "new", *FREE_RETURN, "--", "./test.sh", status=0)
    confirmation = answer["confirmation"]
    assert (confirmation["parent"]["id"], confirmation["culprit"]["id"]) == (ids[16], ids[17])
    assert confirmation["p"] <= 0.05 and confirmation["blocks"] >= 5
    assert answer["new"]["failed"] + answer["new"]["passed"] >= 4
    assert answer["rig"]["kind"] == "calm"
    for format in ("text", "markdown", "html"):
        assert "in a random order" in bisector("report", "--format", format, status=0).stdout


def test_an_outage_is_not_taken_for_no_change(bisector, repo):
    line(repo, 20, {11: rate(30)})
    answer = bisector.json("bisect", "old", "new", *FREE_RETURN, "--smallest-change", 10,
                           *steps("[ $BISECT_ITERATION -le 15 ] && ./test.sh"), status=125)
    assert answer["reason"] == "outage"
    assert "an outage of the rig" in bisector("report", status=125).stdout


def test_bursts_blame_no_commit(bisector, repo):
    line(repo, 100, {})
    answer = bisector.json("bisect", "old", "new", *FREE_RETURN, "--smallest-change", 10,
                           *steps(BURSTS), status=1)
    assert answer["rig"]["kind"] == "bursts"
    assert "failures come in bursts" in bisector("report", status=1).stdout


@pytest.mark.slow
@pytest.mark.parametrize("flags", [[], ["--jobs", 3], ["--in-place"]])
def test_bursts_hide_no_culprit(bisector, repo, flags):
    ids = line(repo, 60, {41: rate(50)})
    answer = bisector.json("bisect", "old", "new", *FREE_RETURN, "--confidence", 99.9, *flags,
                           *steps(BURSTS + " && ./test.sh"), status=0)
    assert answer["culprit"] == ids[41]
    assert bisector.json("report", status=0) == answer


def test_says_when_the_rig_got_worse(bisector, repo):
    line(repo, 8, {})
    test = "[ $BISECT_ITERATION -lt 150 ] || [ $((BISECT_ITERATION * 61803 % 100000)) -ge 25000 ]"
    answer = bisector.json("bisect", "old", "new", *FREE_RETURN, "--max-runs", 300, *steps(test))
    assert answer["culprit"] is None and answer["rig"]["change"]["worse"]
    assert 140 <= answer["rig"]["change"]["iteration"] <= 160
    assert "The rig got worse at " in bisector("report").stdout


# The sleep lets the clock of file times tick, so that a product is never older than its source.
MAKEFILE = "product: source\n\tsleep 0.02; echo {} >$(OUT)product\n"


def stale_history(repo):
    """The culprit changes what the product is, which `make` sees only when the source changes."""
    changes = {number: {"source": f"{number}\n"} for number in (0, 12, 45)}
    changes[0]["Makefile"] = "$(OUT)" + MAKEFILE.format(0)
    changes[23] = {"Makefile": "$(OUT)" + MAKEFILE.format(100)}
    return line(repo, 60, changes)


@pytest.mark.parametrize("where", ["tree", "outside", "in place"])
def test_a_stale_build_blames_no_innocent_commit(bisector, repo, tmp_path_factory, where):
    ids = stale_history(repo)
    out = f"{tmp_path_factory.mktemp('out')}/" if where == "outside" else ""
    flags = steps(f"./test.sh {out}product", build=f"make OUT={out}")
    answer = bisector.json("bisect", "old", "new", "--switch-cost", 10, "--confidence", 99, *flags,
                           *["--in-place"] * (where == "in place"), status=0)
    assert answer["culprit"] == ids[23]


def built_outside(repo, tmp_path_factory, build, test):
    out = tmp_path_factory.mktemp("out")
    makefile = ("$(OUT)product: source\n\tcp source $@; chmod +x $@\n"
                f"ifndef OUT\n{out}/product: product\n\tcp product $@\nendif\n")
    ids = line(repo, 20, {0: {"source": "0\n", "Makefile": makefile}, 9: {"source": "100\n"}})
    return ids, steps(test.format(out=out), build=build.format(out=out))


OUTSIDE = [("make OUT={out}/ >build.log", "./test.sh {out}/product"),
           ("make {out}/product", "./test.sh {out}/product"),
           ("make OUT={out}/", "sleep 0.05; touch left; ./test.sh {out}/product"),
           ("make OUT={out}/ && cp {out}/product .", "./test.sh product")]


@pytest.mark.parametrize("build, test", OUTSIDE)
def test_compare_does_not_mix_up_what_lies_outside(bisector, repo, tmp_path_factory, build, test):
    _, flags = built_outside(repo, tmp_path_factory, build, test)
    case, = bisector.json("compare", "old", "new", "-n", 24, "--block", 3, *FREE_RETURN[:4], *flags,
                          status=1)["cases"]
    # Products that were copied in are found out after one run.
    assert case["old"]["failed"] + case["new"]["passed"] <= ("cp" in build.split())


@pytest.mark.parametrize("build, test", OUTSIDE[:3])
def test_kept_trees_do_not_share_what_lies_outside_them(bisector, repo, tmp_path_factory, build,
                                                        test):
    ids, flags = built_outside(repo, tmp_path_factory, build, test)
    answer = bisector.json("bisect", "old", "new", *FREE_RETURN, "--max-runs", 100, *flags,
                           status=0)
    assert answer["culprit"] == ids[9]
    assert answer["before"]["failed"] == answer["after"]["passed"] == 0


@pytest.mark.slow
def test_says_that_clean_and_incremental_builds_disagree(bisector, repo):
    changes = {0: {"source": "0", "Makefile": MAKEFILE.format(0)}, 200: {"source": "1"},
               430: {"Makefile": MAKEFILE.format(100)}, 550: {"source": "2"}}
    ids = line(repo, 600, changes)
    flags = steps("./test.sh product", build="make")
    answer = bisector.json("bisect", "old", "new", "--switch-cost", 10, *flags, status=0)
    assert answer["culprit"] == ids[430] and answer["rig"]["stale_builds"]
    assert "Clean and incremental builds disagree" in bisector("report", status=0).stdout


def test_finalists_stay_built_and_their_steps_run_on_each_return(bisector, repo):
    ids = line(repo, 30, {11: rate(50)})
    log = '>>"$BISECT_ORIGINAL_DIR/%s"'
    build = (f"echo $BISECT_COMMIT {log % 'steps'}; "
             f"cmp -s notes product || {{ cp notes product; echo {log % 'compiled'}; }}")
    answer = bisector.json("bisect", "old", "new", *FREE_RETURN, *steps(build=build), status=0)
    assert answer["culprit"] == ids[11] and answer["returns"] >= answer["confirmation"]["blocks"]
    assert len(lines("compiled")) == answer["builds"]
    assert len(lines("steps")) == answer["builds"] + answer["returns"]


def lottery_command(program):
    """Two compiles in five always fail. The others fail as the commit does."""
    count = '"$BISECT_ORIGINAL_DIR/compiled"'
    return (
        f"cmp -s notes made && exit; cp notes made; echo >>{count}; n=$(wc -l <{count}); "
        "[ $((n * 61803 % 100000)) -lt 60000 ] && cp rate product || echo 100 >product; "
        f"echo $n >seed; chmod -x product made; {'chmod +x seed' if program else ''}")


def lottery(program):
    return steps("./test.sh product", build=lottery_command(program))


@pytest.mark.parametrize("program", [True, False])
def test_builds_that_vary_blame_no_commit(bisector, repo, program):
    line(repo, 16, {})
    answer = bisector.json("bisect", "old", "new", *FREE_RETURN, "--max-runs", 250,
                           *lottery(program))
    assert answer["culprit"] is None and answer["rig"]["rebuild"] == "different"


def test_builds_that_vary_within_the_test_command_blame_no_commit(bisector, repo):
    line(repo, 16, {})
    answer = bisector.json("bisect", "old", "new", *FREE_RETURN, "--max-runs", 250,
                           *steps(f"({lottery_command(False)}); ./test.sh product"))
    assert answer["culprit"] is None


def test_one_unlucky_build_is_no_regression(bisector, repo):
    line(repo, 1, {})
    first = '"$BISECT_ORIGINAL_DIR/built"'
    build = (f"[ -e product ] || {{ cp rate product; grep -q 1 notes && mkdir {first} && "
             "echo 100 >product; true; }")
    answer = bisector("compare", "old", "new", "-n", 20, *FREE_RETURN[:4],
                      *steps("./test.sh product", build=build), status=0)
    assert "Two clean builds of one commit differed" in answer.stdout


@pytest.mark.parametrize("flags, builds", [((), 5), (FREE_RETURN[:4], 4)])
def test_a_reproducible_build_is_kept(bisector, repo, flags, builds):
    line(repo, 1, {})
    build = '[ -e product ] || { cp rate product; cat notes >>"$BISECT_ORIGINAL_DIR/compiled"; }'
    bisector("compare", "old", "new", "-n", 20, "--block", 2, *flags, *steps(build=build), status=0)
    assert sorted(lines("compiled")) == ["0"] * builds + ["1"] * builds


def test_a_build_that_lacked_a_product_differs(bisector, repo):
    line(repo, 1, {})
    build = 'touch product; mkdir "$BISECT_ORIGINAL_DIR/$BISECT_COMMIT" || touch module'
    answer = bisector("compare", "old", "new", "-n", 6, "--block", 1, *steps(build=build), status=0)
    assert "Two clean builds of one commit differed" in answer.stdout


def test_a_build_with_a_timestamp_is_made_again_for_each_block(bisector, repo):
    ids = line(repo, 16, {11: rate(100)})
    build = "cmp -s notes made || { cp notes made; date +%N >program; chmod +x program; }"
    answer = bisector.json("bisect", "old", "new", *FREE_RETURN, *steps(build=build), status=0)
    assert answer["culprit"] == ids[11] and answer["rig"]["rebuild"] == "different"
    assert answer["builds"] >= 5 + 1 + 5
    assert "Two clean builds of one commit differed" in bisector("report", status=0).stdout


def test_bookkeeping_and_what_tests_leave_may_differ(bisector, repo):
    ids = line(repo, 16, {11: rate(100)})
    build = ("cp notes program; chmod +x program; mkdir -p meson-private; "
             "date +%N | tee .ninja_deps build.ninja meson-private/build.dat")
    test = "sleep 0.05; date +%N >left; ./test.sh"
    answer = bisector.json("bisect", "old", "new", *FREE_RETURN, *steps(test, build=build),
                           status=0)
    assert answer["culprit"] == ids[11] and answer["rig"]["rebuild"] == "same"


@pytest.mark.parametrize("flags", [[], ["--in-place"]])
def test_no_change_says_if_no_build_could_be_clean(bisector, repo, flags):
    line(repo, 4, {})
    answer = bisector("bisect", "old", "new", *FREE_RETURN, "--smallest-change", 30, *flags,
                      *steps(build="true"), status=1)
    assert "products were never deleted" in answer.stdout


def project(tool, value):
    """The files of a project whose build writes the default of its option into `value`."""
    if tool == "cmake":
        return {"CMakeLists.txt": "cmake_minimum_required(VERSION 3.10)\nproject(p NONE)\n"
                f'set(V {value} CACHE STRING "")\nfile(WRITE ${{CMAKE_BINARY_DIR}}/value ${{V}})\n'}
    return {"meson_options.txt": f"option('v', type: 'string', value: '{value}')\n",
            "meson.build": "project('p')\nconfigure_file(output: 'value', "
                           "configuration: {'V': get_option('v')})\n"}


@pytest.mark.slow
@pytest.mark.parametrize("command", ["bisect", "compare"])
@pytest.mark.parametrize("tool, build, flags", [
    ("cmake", "cmake -S . -B$OUT", []),
    ("cmake", "cmake -S . -B{out} >/dev/null", []),
    ("cmake", "cmake -S . -B$OUT >/dev/null", ["--in-place"]),
    ("meson", "meson setup $([ -d $OUT ] && echo --reconfigure) $OUT", []),
])
def test_settings_that_outlive_a_build_stop_the_search(bisector, repo, tmp_path, monkeypatch,
                                                       command, tool, build, flags):
    ids = line(repo, 6, {0: project(tool, "good"), 4: project(tool, "bad")})
    out = (repo.path if flags else tmp_path) / "out"
    monkeypatch.setenv("OUT", str(out))
    build, test = build.format(out=out), "grep -q good $OUT/value"
    words = (command, "old", "new", *flags, *(FREE_RETURN if command == "bisect" else ("-n", 10)))
    stopped = bisector(*words, *steps(test, build=build), status=254)
    assert f"stale: {ids[4][:7]}" in stopped.stderr and str(out) in stopped.stderr
    if tool == "cmake":
        bisector(*words, *steps(test, build=f"rm -rf $OUT; {build}"), status=command == "compare")


def cmake_project(lines="", flags=""):
    return {"CMakeLists.txt": f"cmake_minimum_required(VERSION 3.10)\nproject(p NONE)\n{lines}\n"
                              'file(WRITE ${CMAKE_BINARY_DIR}/value "${V}")\n',
            "configure": f"cmake -S . -B out {flags}\n"}


@pytest.mark.slow
@pytest.mark.parametrize("before, after", [
    (cmake_project('option(V "Go fast"\n  OFF)'), cmake_project('option(V "Go fast"\n  ON)')),
    (cmake_project('set(D OFF)\noption(V "" ${D})'), cmake_project('set(D ON)\noption(V "" ${D})')),
    (cmake_project(), cmake_project('option(V "" ON)')),
    (cmake_project(), cmake_project(flags="-DV=ON")),
], ids=["continued", "indirect", "added", "passed"])
def test_any_way_to_change_a_cached_setting_stops_the_search(bisector, repo, before, after):
    ids = line(repo, 6, {0: before, 4: after})
    words, test = ("bisect", "old", "new", "--in-place", *FREE_RETURN), "! grep -q ON out/value"
    stopped = bisector(*words, *steps(test, build="sh configure"), status=254)
    assert f"stale: {ids[4][:7]}" in stopped.stderr
    mended = steps(test, build="rm -f out/CMakeCache.txt; sh configure")
    assert bisector.json(*words, *mended, status=0)["culprit"] == ids[4]


@pytest.mark.slow
@pytest.mark.parametrize("words", [("bisect", "--builders", 0), ("bisect", "--builders", 1),
                                   ("compare", "-n", 10)])
def test_a_kept_build_may_not_keep_its_settings_either(bisector, repo, tmp_path, words):
    ids = line(repo, 6, {0: project("cmake", "good"), 4: project("cmake", "bad")})

    def ask(folder, status):
        write("steps.yml", json.dumps({"steps": [
            {"class": "build", "cmd": f"cmake -B {folder} && cp {folder}/value .",
             "outputs": ["value"]},
            {"class": "test", "cmd": "grep -q good value"}]}))
        return bisector(*words, "old", "new", "--steps", "steps.yml", status=status)

    for _ in range(2):
        assert f"stale: {ids[4][:7]}" in ask(tmp_path / "out", 254).stderr
    assert ids[4 if "bisect" in words else -1][:7] in ask("out", "compare" in words).stdout


@pytest.mark.slow
def test_settings_that_no_commit_changes_may_outlive_a_build(bisector, repo):
    more = '# Sources\nset(S\n  a.c\n  "sub/b.cpp" c.h)\r\n\nadd_compile_options(-DX=1) # why'
    ids = line(repo, 6, {0: cmake_project("set(S\n  a.c)"), 2: cmake_project(more), 4: rate(100)})
    answer = bisector.json("bisect", "old", "new", "--in-place", *FREE_RETURN,
                           *steps(build="cmake -S . -B out"), status=0)
    assert answer["culprit"] == ids[4]


@pytest.mark.slow
def test_a_rate_that_climbs_is_called_that(bisector, repo):
    line(repo, 100, {number: rate(number) for number in range(101)})
    answer = bisector.json("bisect", "old", "new", "--switch-cost", 10, "--", "./test.sh",
                           status=125)
    assert answer["reason"] == "gradual"
    assert "over several commits" in bisector("report", status=125).stdout


def test_a_person_confirms_in_the_order_asked(bisector, repo):
    ids = line(repo, 3, {})
    bisector("bisect", "old", "new", "--manual", status=125)
    for index, commit in enumerate(ids):
        answer = bisector.json("bisect", "record", "fail" if index >= 2 else "pass", commit,
                               "-n", 50, status=125)
    assert answer["culprit"] is None and answer["next"]["rebuild"]
    assert "A coin chose it" in bisector("bisect", "next", status=125).stdout
    while answer["next"]:
        index = ids.index(answer["next"]["id"])
        answer = bisector.json("bisect", "record", "fail" if index >= 2 else "pass", ids[index])
    assert answer["culprit"] == ids[2] and answer["confirmation"]["blocks"] >= 5


def test_each_search_flips_its_own_coins(bisector, repo):
    line(repo, 2, {1: rate(100)})
    env = {name: value for name, value in os.environ.items() if name != "BISECTOR_SEED"}
    seeds = set()
    for name in ("a", "b"):
        bisector("bisect", "old", "new", "--max-runs", 1, "--report", name, "--", "true", env=env)
        seeds |= {json.loads(row).get("seed") for row in lines(name)}
    assert len(seeds - {None}) == 2


def test_stored_runs_count_once_and_only_after_the_last_edit(bisector, repo):
    line(repo, 3, {3: rate(30)})
    script = write("local.sh", "#!/bin/sh\nexec ./test.sh\n")
    os.utime(script, (1, 1))
    bisector("run", "-n", 40, "--", "./local.sh")
    stored, = repo.path.glob(".git/bisector/run-*.xz")
    stored.with_name("run-copy.jsonl.xz").write_bytes(stored.read_bytes())
    search = ("bisect", "old", "new", "--max-runs", 1, "--report", "r", "--overwrite")
    assert sum(bisector.json(*search, "--", "./local.sh")["earlier"].values()) == 40
    matched = bisector.json(*search, "--match", "iteration 1$", "--", "./local.sh")
    assert matched["new"]["passed"] >= 27 and matched["new"]["failed"] <= 1
    os.utime(script)
    assert bisector.json(*search, "--", "./local.sh")["earlier"] == {}
