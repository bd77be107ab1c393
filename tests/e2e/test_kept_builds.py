"""`outputs:`, the cache of kept builds, and builders."""
import collections
import json
import lzma
import os
import pathlib
import signal
import subprocess
import sys

import pytest

from conftest import PATIENCE, Repo, is_running, lines, wait_until, write
from histories import SURE, line, rate, state_of

NOTE = 'echo $BISECT_COMMIT >>"$BISECT_ORIGINAL_DIR/../built"'
BUILD = "cp rate image"
TEST = "./test.sh image"
COSTS = ("--switch-cost", "10", "--flash-cost", "1")
PATCH = "--- /dev/null\n+++ b/added\n@@ -0,0 +1 @@\n+1\n"
BOARDS = [{"name": f"b{i}", "env": {"PORT": str(i), "ARCH": "arm"}} for i in range(3)]


@pytest.fixture
def repo(tmp_path, monkeypatch):
    made = Repo(tmp_path / "repo")
    monkeypatch.chdir(made.path)
    return made


def steps(build=BUILD, test=TEST, outputs=("image",), flash=None, targets=None, **options):
    """The build notes each commit that it has finished."""
    listed = [{"class": "build", "cmd": f"set -e\n{build}\n{NOTE}", "outputs": outputs, **options},
              *[{"class": "flash", "cmd": flash}] * bool(flash), {"class": "test", "cmd": test}]
    text = json.dumps({"steps": listed, **({"targets": targets} if targets else {})}, indent=1)
    return "--steps", write("../steps.yml", text).resolve()


def built():
    """The builds since the last call."""
    commits = lines("../built")
    write("../built", "")
    return commits


def kept():
    return sorted(pathlib.Path(".git/bisector/builds").glob("*"))


def compare(bisector, *flags, old="old", new="new", status=1, **options):
    return bisector("compare", old, new, "-n", 8, "--block", 2, *flags, status=status, **options)


@pytest.mark.parametrize("builders", [1, 0, 3])
def test_one_build_serves_every_board_and_every_return(bisector, repo, builders):
    ids = line(repo, 24, {15: rate(60)})
    before = state_of(repo)
    flags = steps(targets=BOARDS, flash="cmp image rate")
    answer = bisector.json("bisect", "old", "new", *flags, *COSTS, "--confidence", 99.9,
                           "--builders", builders, status=0)
    assert answer["culprit"] == ids[15] and answer["rig"]["rebuild"] == "declared"
    assert answer["returns"] and not answer["rig"]["same_outputs"]
    counts = collections.Counter(built())
    assert max(counts.values()) <= 2  # the second is a clean one
    assert 0 < answer["builds"] <= sum(counts.values())
    assert state_of(repo) == before and all(path.suffix == ".build" for path in kept())


def test_a_later_command_builds_only_what_its_answer_rests_on(bisector, repo):
    ids = line(repo, 16, {9: rate(100)})
    bisector("transitions", "old", "new", "--all", *steps(test="cat image"), status=0)
    assert set(built()) == set(ids)
    answer = bisector.json("bisect", "old", "new", *steps(), *SURE, status=0,
                           env={**os.environ, "SSH_TTY": "another", "OLDPWD": "/"})
    assert answer["culprit"] == ids[9]
    assert set(built()) - {ids[0]} == {ids[8], ids[9], ids[-1]}


@pytest.mark.parametrize("change", ["cmd", "env", "our env", "script", "target", "--clean",
                                    "patch", "compiler"])
def test_a_build_made_in_another_way_is_not_served(bisector, repo, monkeypatch, change):
    ids = line(repo, 1, {1: rate(100)})
    write("../make", "#!/bin/sh\ncp rate image\n")
    build = '"$BISECT_ORIGINAL_DIR/../make"'
    compiler = write("../bin/arm-none-eabi-gcc-12", "#!/bin/sh\n").resolve()
    monkeypatch.setenv("PATH", f"{compiler.parent}:{os.environ['PATH']}")
    compare(bisector, *steps(build))
    built()
    if change == "compiler":
        write(compiler, "#!/bin/sh\n# upgraded\n")
    if change == "our env":
        monkeypatch.setenv("CC", "clang")
    if change == "script":
        write("../make", "#!/bin/sh\ncat rate >image\n")
    compare(bisector, *steps(build + " again" * (change == "cmd"),
                             targets=BOARDS[:1] * (change == "target")),
            *{"env": ["-o", "build.env=A=1"], "--clean": ["--clean"],
              "patch": ["--apply", write("../p", PATCH)]}.get(change, []))
    assert set(built()) == set(ids) and len(kept()) == (2 if change == "--clean" else 4)


@pytest.mark.parametrize("command, builders", [
    ("compare", 0), ("compare", 1), ("bisect", 1), ("transitions", 0), ("transitions --rates", 1)])
def test_a_build_of_today_is_not_set_against_an_old_one(bisector, repo, command, builders):
    """No commit changes the rate. A toolchain that the key cannot see does."""
    ids = line(repo, 4, {0: {"make": "cp $BISECT_ORIGINAL_DIR/../toolchain image"}})
    flags = steps("sh make")
    write("../toolchain", "0\n")
    compare(bisector, *flags, new=ids[1], status=None)
    write("../toolchain", "100\n")
    more = {"compare": ["-n", 12],
            "bisect": ["--no-reuse", "--max-runs", 150, *SURE]}.get(command, [])
    answer = bisector.json(*command.split(), "old", "new", *flags, *more, "--builders", builders)
    assert not answer.get("culprit") and not answer.get("transitions") and ids[0] in built()[2:]
    assert command != "compare" or answer["cases"][0]["old"]["failed"] == 12


@pytest.mark.parametrize("was, now", [(100, 0), (0, 100)])
@pytest.mark.parametrize("command", ["compare", "bisect", "transitions", "transitions --rates"])
def test_a_full_cache_does_not_answer_for_an_old_toolchain(bisector, repo, command, was, now):
    """From one commit on, the build takes a library that the key cannot see."""
    ids = line(repo, 4, {0: {"make": BUILD},
                         2: {"make": "cp $BISECT_ORIGINAL_DIR/../library image"}})
    flags = steps("sh make")
    write("../library", f"{was}\n")
    bisector("transitions", "old", "new", "--all", *flags, status=0)
    write("../library", f"{now}\n")
    more = {"compare": ["-n", 8], "bisect": ["--no-reuse", *SURE]}.get(command, [])
    answer = bisector.json(*command.split(), "old", "new", *flags, *more)
    if command == "compare":
        assert answer["cases"][0]["new"]["failed"] == 8 * bool(now)
    elif command == "bisect":
        assert answer["culprit"] == (ids[2] if now else None)
    else:
        assert [change["newer"] for change in answer["transitions"]] == [ids[2]] * bool(now)


def test_compare_takes_earlier_clean_builds_when_told_that_it_may(bisector, repo):
    ids = line(repo, 2, {1: rate(100)})
    compare(bisector, *steps(), new=ids[1])
    built()
    compare(bisector, *steps(), "--reuse-builds")
    assert built() == [ids[2]]


def test_earlier_runs_are_not_borne_out_by_earlier_builds(bisector, repo):
    ids = line(repo, 4, {0: {"make": BUILD},
                         2: {"make": "cp $BISECT_ORIGINAL_DIR/../library image"}})
    for library, culprit in (0, None), (100, ids[2]), (0, None):
        write("../library", f"{library}\n")
        answer = bisector.json("bisect", "old", "new", *steps("sh make"), *SURE)
        assert answer["culprit"] == culprit


@pytest.mark.slow
def test_a_build_that_needs_its_trials_is_traced_by_a_later_command_too(bisector, repo):
    ids = line(repo, 3, {2: {"shaky": ""}})
    flags = steps(f"if [ -e shaky -a ! -e tried ]; then touch tried; false; fi; {BUILD}", trials=2)
    compare(bisector, *flags, status=None)
    answer = bisector.json("bisect", "old", "new", *flags, "--switch-cost", 3, status=0)
    assert (answer["culprit"], answer["fault"]["kind"]) == (ids[2], "retries")


def test_a_build_may_use_a_secret_that_all_targets_share(bisector, repo):
    line(repo, 1, {1: rate(100)})
    build = f'[ $(printf %s "$API_TOKEN" | wc -c) = 15 ]; {BUILD}'
    boards = [{"name": name, "env": {"API_TOKEN": "s3cr3t-Value-91"}} for name in "ab"]
    assert bisector.json("bisect", "old", "new", *steps(build, targets=boards), *SURE)["culprit"]
    boards[1]["env"]["API_TOKEN"] = "s3cr3t-Value-92"
    refused = compare(bisector, *steps(build, targets=boards), status=254).stderr
    assert "cannot use $API_TOKEN" in refused


@pytest.mark.parametrize("make", ["sh make", "echo $API_TOKEN | gzip >config",
                                  "sh make; gzip <config >packed; mv packed config"])
def test_a_secret_in_an_output_is_never_under_a_name_in_the_cache(bisector, repo, make):
    """The boards share each build all the same."""
    ids = line(repo, 8, {0: {"make": "echo key=$API_TOKEN >config"}, 5: rate(100)})
    cached = '"$BISECT_ORIGINAL_DIR"/.git/bisector/builds/*.build'
    test = f"zgrep -q Value-91 config && ! ls {cached} || exit 127; {TEST}"
    done = bisector("bisect", "old", "new", *SURE, "--format", "json", status=0,
                    *steps(f"{make}; {BUILD}", test, ["image", "config"], targets=BOARDS),
                    env={**os.environ, "API_TOKEN": "s3cr3t-Value-91"})
    assert json.loads(done.stdout)["culprit"] == ids[5] and not kept()
    assert max(collections.Counter(built()).values()) <= 2
    assert done.stderr.count("may hold a secret") == 1


def test_a_secret_that_the_build_does_not_use_costs_no_kept_build(bisector, repo):
    line(repo, 1, {1: rate(100)})
    compare(bisector, *steps(), env={**os.environ, "API_TOKEN": "s3cr3t-Value-91"})
    assert [path.stat().st_mode & 0o077 for path in kept()] == [0, 0]


def test_what_was_built_after_a_script_changed_serves_no_later_command(bisector, repo):
    line(repo, 1, {1: rate(100)})
    script = '#!/bin/sh\ncp rate image\necho "#" >>"$0"\n'
    flags = steps('"$BISECT_ORIGINAL_DIR/../make"')
    for _ in range(2):
        write("../make", script)
        compare(bisector, *flags)
        assert len(built()) == 2 and not kept()


def test_a_build_sees_only_what_all_targets_agree_on(bisector, repo):
    line(repo, 1, {0: {"make": "echo $ARCH $PORT >../seen\n"}, 1: rate(100)})
    refused = compare(bisector, *steps("cp rate ${PORT}image", targets=BOARDS), status=254)
    assert "steps.yml:3: a build with 'outputs' serves all targets" in refused.stderr
    assert "cannot use $PORT" in refused.stderr and not built()
    compare(bisector, *steps(f"sh make; {BUILD}", targets=BOARDS), status=None)
    assert lines(".git/bisector/worktrees/seen") == ["arm differs-between-targets"]


@pytest.mark.parametrize("text, complaint", [
    ("{class: build, cmd: make, outputs: []}", "it takes a list of files"),
    ("{class: build, cmd: make, outputs: [/tmp/a]}", "'/tmp/a' is not a path from"),
    ("{class: build, cmd: make, outputs: [$O/a]}", "with no variables"),
    ("{class: build, cmd: make, outputs: [.]}", "names no file"),
    ("{class: test, cmd: make, outputs: [a]}", "unknown key 'outputs'"),
    ("{class: build, cmd: make, outputs: [a], once: false}", "has 'once: false'"),
    ("{class: build, cmd: make, outputs: [a], env: {A: [1, 2]}}", "changes with the iteration"),
    ("{class: shell, cmd: x}, {class: build, cmd: make, outputs: [a]}", "is no build step"),
    ("{class: macro, steps: [{class: build, cmd: make, outputs: [a]}]}", "inside a macro"),
])
def test_outputs_that_make_no_sense_are_refused(bisector, text, complaint):
    refused = bisector("run", "--steps", write("s.yml", f"steps: [{text}]"), status=254).stderr
    assert "s.yml:1: " in refused and complaint in refused


def test_a_missing_output_fails_the_build_whatever_earlier_builds_left(bisector, repo):
    ids = line(repo, 8, {4: {"lazy": ""}})
    repo.git("rm", "-q", "lazy")
    repo.git("tag", "-f", "new", repo.commit(rate(100)))
    flags = steps(f"[ -e lazy ] || {BUILD}")
    answer = bisector.json("bisect", "old", "new", *flags, *SURE)
    assert not answer["culprit"]
    assert {build["commit"] for build in answer["failed_builds"]} == set(ids[4:])
    assert all("missing output: image" in build["what"] for build in answer["failed_builds"])
    repo.git("checkout", "-q", ids[4])
    assert "missing output: image" in bisector("run", "-n", 1, *flags, status=125).stdout


def files_here():
    return {str(path): path.read_text() for path in pathlib.Path().rglob("*")
            if path.is_file() and path.parts[0] != ".git"}


@pytest.mark.parametrize("outputs", ["out/image", "out", "o*/*", "**/image", "link/image"])
@pytest.mark.parametrize("flags", [[], ["--jobs", 2, "--no-worktrees"], ["--worktrees"]])
def test_run_takes_no_leftover_for_an_output_and_loses_none(bisector, repo, outputs, flags):
    line(repo, 1, {})
    write("out/image", "0\n")
    os.symlink("out", "link")
    before = files_here()
    said = bisector("run", "-n", 2, *steps("true", "./test.sh out/image", [outputs]), *flags,
                    status=125).stdout
    assert f"missing output: {outputs}" in said and files_here() == before


@pytest.mark.parametrize("target, is_tracked", [("out/image", True), ("out", True), ("out", False)])
def test_run_takes_no_leftover_through_a_link(bisector, repo, target, is_tracked):
    line(repo, 1, {})
    os.symlink(target, "link")
    if is_tracked:
        repo.git("add", "link")
    write("out/image", "0\n")
    before = files_here()
    said = bisector("run", "-n", 2, *steps("true", "true", ["link"]), status=125).stdout
    assert "missing output: link" in said and files_here() == before
    bisector("run", "-n", 2, *steps("cp rate out/image", "true", ["link"]), status=0)
    assert os.listdir("out") == ["image"] and os.readlink("link") == target


def test_run_follows_no_link_out_of_the_checkout(bisector, repo):
    line(repo, 1, {})
    write("../elsewhere/image", "0\n")
    os.symlink("../elsewhere", "link")
    said = bisector("run", "-n", 1, *steps("true", "true", ["link"]), status=254).stderr
    assert "leads out of the worktree" in said and os.listdir("link") == ["image"]


def test_run_builds_once_more_and_tests_only_what_that_made(bisector, repo):
    line(repo, 1, {0: {"out/tracked": "source\n"}})
    write("out/image", "100\n")
    write("out/old/notes", "mine\n")
    before = files_here()
    build = "[ -e out/image ] || { cp rate out/image; echo >>../made; }"
    test = "[ -e out/tracked -a ! -e out/old ] && ./test.sh out/image"
    bisector("run", "-n", 3, *steps(build, test, ["out"]), status=0)
    assert files_here() == {**before, "out/image": before["rate"]} and len(lines("../made")) == 1


def test_leftovers_come_back_after_a_kill(bisector, repo):
    line(repo, 1, {})
    write("out/notes", "mine\n")
    write("../hang", "")
    flags = ["run", "-n", 1, *steps(f"mkdir out; {HANG}; cp rate out", "true", ["out"])]
    run = bisector.start(*flags)
    wait_until(lambda: lines("../hung"))
    run.kill()
    run.wait(PATIENCE)
    os.remove("../hang")
    bisector(*flags, status=0)
    assert sorted(os.listdir("out")) == ["notes", "rate"]
    assert not [name for name in os.listdir() if "bisector" in name]


def test_a_search_in_place_takes_no_other_commit_s_output(bisector, repo):
    ids = line(repo, 4, {2: {"lazy": ""}})
    repo.git("rm", "-q", "lazy")
    repo.git("tag", "-f", "new", repo.commit(rate(100)))
    answer = bisector.json("bisect", "old", "new", *steps(f"[ -e lazy ] || {BUILD}"), *SURE,
                           "--in-place")
    assert not answer["culprit"]
    assert {build["commit"] for build in answer["failed_builds"]} == set(ids[2:])


def test_a_commit_that_a_patch_does_not_fit_is_worked_around(bisector, repo):
    ids = line(repo, 6, {2: {"added": "2\n"}})
    repo.git("rm", "-q", "added")
    culprit = [repo.commit(files) for files in ({}, {}, rate(100), {})][2]
    answer = bisector.json("bisect", "old", "main", *steps(flash="test -e added"), *SURE,
                           "--apply", write("../p", PATCH), status=0)
    assert answer["culprit"] == culprit and not set(built()) & set(ids[2:])


def test_no_secret_of_a_build_reaches_the_store_in_the_clear(bisector, repo):
    line(repo, 1, {1: rate(100)})
    compare(bisector, *steps(f"echo $API_TOKEN; {BUILD}", env={"API_TOKEN": "s3cr3t-Value-91"}))
    stored = [path for path in pathlib.Path(".git/bisector").rglob("*") if path.is_file()]
    texts = [(lzma.open if path.suffix == ".xz" else open)(path, "rb").read() for path in stored]
    assert b"s3cr3t" not in b"".join(texts) and "*****" in bisector("report", "--log", 1).stdout


def test_a_failed_build_shows_its_log_and_leaves_its_artifacts(bisector, repo):
    ids = line(repo, 1, {1: {"broken": ""}})
    flags = steps(f"if [ -e broken ]; then echo no way | tee $BISECT_ARTIFACT_DIR/why; exit 2; fi\n"
                  f"{BUILD}", flash="true")
    answer = json.loads(compare(bisector, *flags, "--format", "json", "--report", "../r.xz",
                                status=None).stdout)
    [failed] = answer["failed_builds"]
    assert failed["commit"] == ids[1] and "no way" in json.dumps(failed["log"])
    assert len(list(pathlib.Path("../r.xz.artifacts").glob("*/why"))) == failed["failures"]


def test_tests_get_the_outputs_as_they_were_and_nothing_else(bisector, repo):
    line(repo, 1, {0: {"out/tracked": "source\n"}, 1: rate(100)})
    build = r"""mkdir -p out/empty out/.hidden/locked lib real
        cp rate lib/x.so.1; ln -s x.so.1 lib/x.so.0; ln -s ../lib/x.so.0 out/image
        printf '#!/bin/sh\n' >'out/a b'; chmod 750 'out/a b'; touch out/$'\xff' out/only-$(cat rate)
        touch out/.hidden/locked/f; chmod 555 out/.hidden/locked; ln -s /nowhere out/dangling
        truncate -s 64M out/disk; echo end >>out/disk; truncate -s 1M out/zeros
        cp rate real/file; ln -s real alias; touch undeclared"""
    test = r"""set -ex; trap 'exit 127' ERR
        [ -d out/empty -a -L out/image -a -L lib/x.so.0 -a -L out/dangling -a -e out/$'\xff' ]
        [ $(stat -c %a 'out/a b') = 750 -a -e out/.hidden/locked/f -a ! -e undeclared ]
        [ "$(ls out/only-*)" = out/only-$(cat rate) -a $(cat out/tracked) = source ]
        [ $(tail -c 4 out/disk) = end -a $(stat -c %s out/zeros) = 1048576 ]
        [ ! rate -nt real/file ]; cmp alias/file rate; trap - ERR; ./test.sh out/image"""
    compare(bisector, *steps(build, test, ["out", "ali*/file"]))
    assert sum(build["bytes"] for build in bisector.json("list")["builds"]) < 2e6


# A commit that never passes would cast doubt on the changed paths, and so end the sharing.
FIRST_PASSES = 'mkdir "$BISECT_ORIGINAL_DIR/../ran-$BISECT_COMMIT" && exit 0; '


@pytest.mark.parametrize("jobs", [1, 2])
def test_outputs_never_lead_back_to_the_tree_that_built_them(bisector, repo, jobs):
    """That tree has moved on to another commit, whose library a program would load."""
    main = ('#include <stdio.h>\nint f(void);\n'
            'int main(void) { return !fopen(TOP "/rate", "r") + f(); }')
    ids = line(repo, 6, {0: {"f.c": "int f(void) { return 0; }", "main.c": main},
                         3: {"f.c": "int f(void) { return 1; }"}})
    build = """mkdir -p out; cc -shared -fPIC f.c -o out/libf.so
        cc -DTOP=\\"$PWD\\" main.c -Lout -lf -Wl,-rpath,$PWD/out -o out/main
        ln -s $PWD/out/main out/link; echo "exec $PWD/out/link" >out/wrapper"""
    flags = steps(build, FIRST_PASSES + "sh out/wrapper", ["out"])
    [case] = bisector.json("compare", ids[2], ids[3], "-n", 8, *flags, "-j", jobs)["cases"]
    assert (case["old"]["failed"], case["new"]["failed"]) == (0, 7)
    assert sorted(built()) == sorted(ids[2:4])


@pytest.mark.parametrize("outputs, targets", [(["b/main", "b/*.so"], None), (["b"], BOARDS)])
def test_a_build_with_cmake_s_defaults_is_shared(bisector, repo, outputs, targets):
    """It has a run path, and finds the commit's data from __FILE__."""
    line(repo, 1, {0: {"CMakeLists.txt": """project(p C)
                           add_library(f SHARED f.c)
                           add_executable(main main.c)
                           target_link_libraries(main f)
                           install(TARGETS f EXPORT e DESTINATION lib)
                           install(EXPORT e DESTINATION lib)""",
                       "f.c": '#include <stdio.h>\nint f(void) { puts(__FILE__); }',
                       "main.c": "int f(void); int main(void) { f(); }"},
                   1: rate(100)})
    test = '[ "$(b/main)" -ef f.c ] && [ $(ldd b/main | grep -o "/.*libf.so") -ef b/libf.so ]'
    test += " || exit 127; ./test.sh rate"
    flags = steps("cmake -B b; make -C b", FIRST_PASSES + test, outputs, targets=targets)
    [case] = bisector.json("compare", "old", "new", "-n", 8, *flags)["cases"]
    assert (case["old"]["passed"], case["new"]["failed"]) == (8, 7)
    assert len(built()) == len(kept()) == 2


@pytest.mark.parametrize("command, targets, more", [
    ("bisect", None, ["--builders", 1]), ("bisect", BOARDS, ["--builders", 2]),
    ("bisect", BOARDS[:1], ["--slurm"]), ("transitions", None, ["--jobs", 2]),
    ("transitions --rates", BOARDS, [])])
@pytest.mark.parametrize("since", [0, 3])
def test_no_checksum_of_an_output_is_ever_broken(bisector, repo, cluster, command, targets, more,
                                                 since):
    """From some commit on, an output names the tree that built it."""
    ids = line(repo, 8, {0: {"make": "echo image >where"},
                         since: {"make": "echo $PWD/image >where"}, 5: rate(100)})
    flags = steps(f"{BUILD}; sh make; md5sum where >MANIFEST",
                  "md5sum -c MANIFEST && ./test.sh $(cat where)", ["image", "where", "MANIFEST"],
                  targets=targets)
    done = bisector(*command.split(), "old", "new", *flags, *more, "--format", "json",
                    *COSTS * (command == "bisect"), status=0)
    answer = json.loads(done.stdout)
    assert (answer.get("culprit") or answer["transitions"][0]["newer"]) == ids[5]
    assert done.stderr.count("the output where names the worktree that built it") == 1


HIDDEN_SUM = "md5sum where | tr 0-9a-f g-v | sed 's/./& /g'"


@pytest.mark.parametrize("command, targets", [
    ("bisect", BOARDS[:1]), ("bisect", BOARDS), ("transitions", BOARDS[:1])])
@pytest.mark.parametrize("since", [0, 3])
def test_a_checksum_that_cannot_be_seen_gives_no_wrong_answer(bisector, repo, command, targets,
                                                              since):
    ids = line(repo, 12, {0: {"make": "echo image >where"},
                          since: {"make": "echo $PWD/image >where"}, 8: rate(100)})
    flags = steps(f"{BUILD}; sh make; {HIDDEN_SUM} >words",
                  f"{HIDDEN_SUM} | cmp - words && {TEST}", ["image", "where", "words"],
                  targets=targets)
    done = bisector(*command.split(), "old", "new", *flags, "--format", "json",
                    *COSTS * (command == "bisect"))
    answer = json.loads(done.stdout)
    named = [answer.get("culprit"), *(each["newer"] for each in answer.get("transitions", []))]
    assert "has failed every time" in done.stderr
    assert done.returncode == 125 or list(filter(None, named)) == [ids[8]]


# The test gets a path out of compressed data, and reads the commit's rate from there.
HIDE_PATH = f"{BUILD}; echo $PWD | gzip >where"
FOLLOW_PATH = './test.sh "$(zcat <where)/rate" && test -e "$(zcat <where)/rate"'


@pytest.mark.parametrize("targets", [BOARDS[:1], BOARDS])
@pytest.mark.parametrize("now", [0, 100])
def test_a_hidden_path_leads_compare_to_no_other_commit(bisector, repo, targets, now):
    line(repo, 1, {1: rate(now)})
    flags = steps(HIDE_PATH, FOLLOW_PATH, ["image", "where"], targets=targets)
    done = bisector("compare", "old", "new", "-n", 15, *flags, "--format", "json",
                    status=int(now > 0))
    [case] = json.loads(done.stdout)["cases"]
    assert (case["old"]["failed"], case["new"]["failed"]) == (0, 15 * (now > 0))
    assert "a test has looked for files in the worktree that built" in done.stderr


@pytest.mark.parametrize("command", ["bisect", "transitions"])
@pytest.mark.parametrize("since", [0, 3])
def test_a_hidden_path_is_not_taken_for_the_change(bisector, repo, command, since):
    ids = line(repo, 12, {0: {"make": "echo . | gzip >where"}, since: {"make": HIDE_PATH},
                          8: rate(100)})
    flags = steps(f"{BUILD}; sh make", FOLLOW_PATH, ["image", "where"])
    answer = bisector.json(command, "old", "new", *flags, *SURE * (command == "bisect"),
                           "--jobs", 2, status=0)
    named = [answer.get("culprit"), *(each["newer"] for each in answer.get("transitions", []))]
    assert list(filter(None, named)) == [ids[8]]


def test_a_checksum_that_cannot_be_seen_is_no_regression_on_many_boards(bisector, repo):
    """They all have a run under way when the doubt arises."""
    line(repo, 1, {0: {"make": "echo image >where"}, 1: {"make": "echo $PWD/image >where"}})
    flags = steps(f"{BUILD}; sh make; {HIDDEN_SUM} >words", f"{HIDDEN_SUM} | cmp - words",
                  ["image", "where", "words"], targets=[{"name": f"b{i}"} for i in range(8)])
    answer = bisector.json("compare", "old", "new", "-n", 16, *flags)
    assert answer["outcome"] != "regression" and answer["cases"][0]["new"]["failed"] <= 2


def test_a_lone_worker_here_gets_outputs_as_they_were_built_and_every_path_works(bisector, repo):
    ids = line(repo, 12, {8: rate(100)})
    flags = steps(f"{HIDE_PATH}; echo $PWD/image >plain; md5sum plain >sum",
                  f"md5sum -c sum && cmp rate $(cat plain) && {FOLLOW_PATH}",
                  ["image", "where", "plain", "sum"])
    done = bisector("bisect", "old", "new", *flags, *SURE, "--format", "json", status=0)
    assert json.loads(done.stdout)["culprit"] == ids[8] and "not shared" not in done.stderr
    assert max(collections.Counter(built()).values()) <= 2
    moved = compare(bisector, *flags, "--reuse-builds", "--jobs", 2, old=ids[7], new=ids[8])
    assert "not shared" in moved.stderr


def test_a_hidden_path_that_no_test_follows_costs_no_build(bisector, repo):
    line(repo, 1, {1: rate(100)})
    said = compare(bisector, *steps(HIDE_PATH, TEST, ["image", "where"], flash="true")).stderr
    assert "not shared" not in said and len(built()) == 2


def test_altered_outputs_are_shared_while_they_pass_at_times(bisector, repo):
    line(repo, 1, {})
    every_other = "if [ -e ../../failed ]; then rm ../../failed; else touch ../../failed; false; fi"
    flags = steps(f"{BUILD}; echo $PWD >where", every_other, ["image", "where"])
    assert "not shared" not in compare(bisector, *flags, "--builders", 1, status=0).stderr


PICKLE = f"{sys.executable} -c \"import pickle; pickle.dump('$PWD', open('more', 'wb'))\""
PROGRAM = "cc main.c -Wl,-rpath,$PWD/lib -o more"
MIPS = "printf '\\x08' | dd of=more bs=1 seek=18 conv=notrunc"


@pytest.mark.parametrize("make, shared_elsewhere, shared_here", [
    ("cc -g main.c -o more; grep -q $PWD more", True, True),
    ("cc -g -c main.c; ar r more main.o; grep -q $PWD more", True, True),
    ("ln -s $PWD/image more", True, True),
    ("printf '\\0%s' $PWD >more", True, False),
    (PICKLE, True, True),
    (f"{PROGRAM}; {MIPS}", True, True),
    (f"{PROGRAM}; echo signed >>more", False, False),
    (f"{PROGRAM}; cksum more >more.1", False, False),
    (f"{PROGRAM}; echo 1B2M2Y8AsgTpgAmY7PhCfg== >more.1", False, False),
    (f"{PROGRAM}; printf '\\377\\1' >more.1", False, False),
], ids=["debugging information", "static library", "link", "firmware", "pickle", "foreign run path",
        "appended signature", "CRC", "base 64", "binary signature"])
def test_builds_are_shared_unless_a_test_could_follow_a_path_in_them(bisector, repo, make,
                                                                     shared_elsewhere, shared_here):
    line(repo, 1, {0: {"main.c": "int main(void) { return 0; }"}, 1: rate(100)})
    for flash, is_shared in ("true", shared_elsewhere), (None, shared_here):
        flags = steps(f"{BUILD}; {make}", f"[ -e more ] && {TEST}", ["image", "more*"], flash)
        said = compare(bisector, *flags, "--builders", 1).stderr
        assert ("not shared, since the output " in said) != is_shared


@pytest.mark.parametrize("target", ["shared", "shared/image"])
def test_a_link_in_a_folder_may_not_lead_out_to_a_product(bisector, repo, target):
    line(repo, 1, {1: rate(100)})
    lab = write("../shared/image", "0\n").resolve().parent.parent
    link = f"mkdir -p out; ln -s {lab}/{target} out/link; ln -s /proc/self/mounts out/mtab; {BUILD}"
    compare(bisector, *steps(link, outputs=["out", "image"]))
    writes = steps(f"{link}; sleep 0.02; cp rate {lab}/shared/image", outputs=["out"])
    assert "'out/link' leads out of the worktree" in compare(bisector, *writes, status=254).stderr


def test_patterns_start_in_our_folder_wherever_the_worktrees_lie(bisector, repo, tmp_path):
    line(repo, 1, {0: {"sub/keep": ""}, 1: rate(100)})
    (tmp_path / "trees").mkdir()
    (tmp_path / "link").symlink_to("trees")
    build = """mkdir -p ../out/a/b; cp ../rate ../out/a/b/x.img
        ln -s $PWD/../out/a/b/x.img given; ln -s $(pwd -P)/../out/a/b/x.img real"""
    test = "cmp given ../rate && cmp real ../rate || exit 127; ../test.sh given"
    compare(bisector, *steps(build, test, ["../out/**/*.img", "{given,real}"]), "--builders", 1,
            "--worktree-dir", tmp_path / "link", cwd="sub")


def test_an_output_outside_the_worktree_is_an_error(bisector, repo):
    line(repo, 1, {})
    shared = write("../shared/image", "0\n").resolve()
    refused = compare(bisector, *steps(f"ln -s {shared.parent} bin", outputs=["bin/image"]),
                      status=254)
    assert "'bin/image' leads out of the worktree" in refused.stderr and shared.exists()


@pytest.mark.parametrize("damage", ["flipped", "cut", "empty", "swapped"])
def test_a_damaged_build_is_made_again(bisector, repo, damage):
    ids = line(repo, 4, {1: rate(100)})
    flags = ["transitions", "old", "new", "--all",
             *steps(test=f"cmp image rate || exit 127; {TEST}")]
    bisector(*flags, status=0)
    built()
    old, new = (next(path for path in kept() if ids[at] in path.name) for at in (0, 3))
    whole = new.read_bytes()
    new.write_bytes({"flipped": whole[:-4] + b"000\n", "cut": whole[:-1], "empty": b"",
                     "swapped": old.read_bytes()}[damage])
    bisector(*flags, status=0)
    assert set(built()) & set(ids[2:4]) == {ids[3]}


def test_a_confirmation_takes_no_stale_build(bisector, repo):
    """Only a clean build sees a new rate, and an incremental one sees it late."""
    ids = line(repo, 16, {6: rate(100), 11: {"late": "1"}})
    build = """if ! cmp -s late seen && [ -e late -o ! -e object -o -e seen ]
        then cp rate object; fi
        rm -f seen; [ ! -e late ] || cp late seen; cp object image"""
    for _ in range(2):
        answer = bisector.json("bisect", "old", "new", *steps(build, flash="true"), *SURE,
                               "--no-reuse", status=0)
        assert answer["culprit"] == ids[6]


def test_a_revert_is_built_and_kept_like_any_commit(bisector, repo):
    line(repo, 2, {})
    culprit = [repo.commit(files) for files in (rate(100), {"more": ""})][0]
    answer = bisector.json("bisect", "old", "main", *steps(flash="true"), *SURE, "--revert")
    assert answer["culprit"] == culprit and answer["revert"]["commit"] in built()


@pytest.mark.parametrize("changes", [1, 0])
def test_transitions_still_tells_a_change_from_builds_that_differ(bisector, repo, changes):
    """A second build of a commit must be a real one."""
    ids = line(repo, 6, {3: rate(100)} if changes else {})
    stamp = "" if changes else "tr -dc g-z </dev/urandom | head -c9 >>image"
    answer = bisector.json("transitions", "old", "new", *steps(f"{BUILD}; {stamp}", "cat image"),
                           "--builders", 1)
    assert [change["newer"] for change in answer["transitions"]] == [ids[3]] * changes
    assert answer["rig"]["varies_by_build"] == bool(stamp)


@pytest.mark.slow
def test_a_build_that_times_out_is_traced_with_builds_of_its_own(bisector, repo):
    ids = line(repo, 3, {0: {"wait": "0\n"}, 2: {"wait": "600\n"}})
    flags = steps(f"sleep $(cat wait); {BUILD}", flash="true")
    for seconds in (0.3, 2, 20):
        answer = bisector.json("bisect", "old", "new", *flags, "--switch-cost", 3, "--no-reuse",
                               f"-obuild.timeout={seconds}")
        if answer["culprit"] and not answer["before"]["failed"]:
            break
    assert (answer["culprit"], answer["fault"]["kind"]) == (ids[2], "timeouts")
    assert 1 < answer["before"]["passed"] <= len(built())


def test_a_stop_starts_no_build_that_a_board_waits_for(bisector, repo):
    line(repo, 1, {})
    hold = "echo >>$BISECT_ORIGINAL_DIR/../begun\n" \
           "until [ -e $BISECT_ORIGINAL_DIR/../go ]; do sleep 0.02; done"
    with open("../said", "w") as said:
        run = bisector.start("compare", "old", "new", *steps(f"{hold}; false", targets=BOARDS),
                             "-n", 8, "--builders", 0, stderr=said)
    wait_until(lambda: lines("../begun"))
    bisector("monitor", run.pid, "--stop", status=0)
    wait_until(lambda: any("stopping" in text for text in lines("../said")))
    write("../go", "")
    assert run.wait(PATIENCE) == 125 and len(lines("../begun")) == 1


def test_a_later_build_step_runs_on_each_board_with_its_variables(bisector, repo):
    ids = line(repo, 1, {1: rate(100)})
    listed = [{"class": "yield", "cmd": "true"}, {"class": "build", "cmd": "cp rate object"},
              {"class": "build", "cmd": f"mv object image; {NOTE}", "outputs": "image"},
              {"class": "build", "cmd": "cp image image-$PORT"},
              {"class": "test", "cmd": "./test.sh image-$PORT"}]
    write("../steps.yml", json.dumps({"steps": listed, "targets": BOARDS}))
    answer = bisector.json("bisect", "old", "new", "--steps", "../steps.yml", *SURE, status=0)
    assert answer["culprit"] == ids[1] and sorted(built()) == sorted(ids)


def test_the_answer_says_when_the_culprit_changed_no_output(bisector, repo):
    line(repo, 4, {2: rate(100)})
    flags = steps("echo same >image", "./test.sh")
    assert "have identical outputs" in bisector("bisect", "old", "new", *flags, *SURE).stdout
    assert bisector.json("report")["rig"]["same_outputs"]


def test_the_least_recently_used_go_first_and_list_prunes_the_rest(bisector, repo):
    ids = line(repo, 3, {})
    flags = [*steps(f"{BUILD}; head -c 1000000 /dev/urandom >big", outputs=["image", "big"]),
             "--cache-size", "3.5M"]
    for other in (1, 2, 3):
        compare(bisector, *flags, new=ids[other], status=None)
    listed = bisector.json("list")["builds"]
    assert {build["commit"] for build in listed} == {ids[0], ids[2], ids[3]}
    assert "Kept builds: 3, in 3.0 MB" in bisector("list").stdout
    bisector("list", "--prune", "--older-than", "1d", status=0)
    assert len(kept()) == 3
    bisector("list", "--builds", "--prune", status=0)
    assert not kept() and len(bisector.json("list")["reports"]) == 3
    assert "is not a size" in compare(bisector, *steps(), "--cache-size", "big", status=254).stderr


def test_a_cache_with_no_room_still_gives_the_answer(bisector, repo):
    ids = line(repo, 8, {5: rate(100)})
    answer = bisector.json("bisect", "old", "new", *steps(targets=BOARDS), *SURE, "--builders", 2,
                           "--cache-size", 0, status=0)
    assert answer["culprit"] == ids[5] and len(kept()) <= 2


def test_the_cache_does_not_fill_the_disk(bisector, repo):
    ids = line(repo, 14, {})
    os.makedirs(".git/bisector/builds")
    small_disk = ["unshare", "-rm", "sh", "-ec",
                  'mount -t tmpfs -o size=1m none .git/bisector/builds; "$@"', "sh"]
    if subprocess.run([*small_disk, "true"], capture_output=True).returncode:
        pytest.skip("needs user namespaces")
    flags = steps(f"{BUILD}; yes | head -c 80000 >big", outputs=["image", "big"])
    done = subprocess.run([*small_disk, os.environ["BISECTOR"], "transitions", "old", "new",
                           "--all", *flags], capture_output=True, timeout=PATIENCE)
    assert done.returncode == 0 and set(built()) == set(ids), done.stderr


HANG = ("[ ! -e $BISECT_ORIGINAL_DIR/../hang ] || "
        "{ echo $$ >>$BISECT_ORIGINAL_DIR/../hung; sleep 600; }")


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_build_leaves_nothing_that_is_served_or_built_upon(bisector, repo, how):
    ids = line(repo, 4, {3: rate(100)})
    half = f"""object=o-$BISECT_COMMIT
        [ -e $object ] || {{ echo half | tee image >$object; {HANG}; cp rate $object; }}
        cp $object image"""
    flags = ["bisect", "old", "new", *steps(half, f"cmp image rate || exit 127; {TEST}"), *SURE]
    compare(bisector, *flags[3:5])
    write("../hang", "")
    run = bisector.start(*flags)
    wait_until(lambda: lines("../hung"))
    run.send_signal(how)
    assert run.wait(PATIENCE) == -how
    wait_until(lambda: not is_running(lines("../hung")[0]))
    os.remove("../hang")
    assert bisector.json(*flags, "--resume", status=0)["culprit"] == ids[3]
    assert all(path.suffix == ".build" for path in kept())


def left_behind(repo):
    folders = pathlib.Path(".git/bisector/worktrees").iterdir()
    return [*filter(pathlib.Path.is_dir, folders), *repo.git("worktree", "list").splitlines()[1:]]


@pytest.mark.parametrize("command, stays", [
    ("bisect old new", False), ("run --worktrees", False), ("bisect --versions ../list", False),
    ("bisect old new --keep-worktrees", True)])
def test_the_next_command_reclaims_what_a_kill_left_and_nothing_in_use(bisector, repo, command,
                                                                       stays):
    line(repo, 1, {})
    write("../hang", "")
    write("../list", "1\n2\n")
    run = bisector.start(*command.split(), *steps(f"{HANG}; {BUILD}"))
    wait_until(lambda: lines("../hung") or run.poll() is not None)
    in_use = left_behind(repo)
    bisector("run", "-n", 1, "--", "true", status=0)
    assert in_use and left_behind(repo) == in_use
    run.kill()
    run.wait(PATIENCE)
    wait_until(lambda: not is_running(lines("../hung")[0]))
    bisector("run", "-n", 1, "--", "true", status=0)
    assert left_behind(repo) == in_use * stays


@pytest.mark.parametrize("first_dies", [False, True])
def test_two_commands_do_not_build_the_same_thing(bisector, repo, first_dies):
    ids = line(repo, 1, {1: rate(100)})
    hold = "echo >>$BISECT_ORIGINAL_DIR/../begun\n" \
           "until [ -e $BISECT_ORIGINAL_DIR/../go ]; do sleep 0.02; done"
    flags = ["compare", "old", "new", "-n", 8, *steps(f"{hold}; {BUILD}"), "--builders", 2]
    first = bisector.start(*flags)
    wait_until(lambda: len(lines("../begun")) == 2)
    with open("../said", "w") as said:
        second = bisector.start(*flags, stderr=said)
    wait_until(lambda: any("waiting for another build" in text for text in lines("../said")))
    if first_dies:
        first.kill()
        wait_until(lambda: len(lines("../begun")) == 4)
    write("../go", "")
    assert second.wait(PATIENCE) == 1 and first.wait(PATIENCE) == (-9 if first_dies else 1)
    assert set(lines("../built")) == set(ids) and (first_dies or len(built()) == 2)


def test_commands_that_evict_each_other_s_builds_both_end_right(bisector, repo):
    ids = line(repo, 12, {7: rate(100)})
    flags = ["bisect", "old", "new", *steps(flash="cmp image rate"), *SURE, "--cache-size", 0,
             "--format", "json", "--no-reuse"]
    runs = [bisector.start(*flags, stdout=subprocess.PIPE) for _ in range(3)]
    answers = [json.loads(run.communicate(timeout=PATIENCE)[0]) for run in runs]
    assert [answer["culprit"] for answer in answers] == [ids[7]] * 3


def test_a_builder_works_while_the_board_tests(bisector, repo):
    line(repo, 1, {1: rate(100)})
    both = 'until [ $(wc -l <"$BISECT_ORIGINAL_DIR/../built") = 2 ]; do sleep 0.02; done'
    compare(bisector, *steps(flash="true", test=f"{both}; {TEST}"))


def test_the_log_of_a_build_made_ahead_is_in_the_report_once(bisector, repo):
    ids = line(repo, 1, {1: rate(100)})
    both = 'until [ $(ls "$BISECT_ORIGINAL_DIR"/.git/bisector/builds/*.build | wc -l) = 2 ]'
    compare(bisector, *steps(f"echo made $BISECT_COMMIT; {BUILD}",
                             f"{both}; do sleep 0.02; done; {TEST}", flash="true"))
    logs = "".join(bisector("report", "--log", number).stdout for number in range(1, 17))
    assert [logs.count(f"made {commit}") for commit in ids] == [1, 1]


def test_no_build_disturbs_a_test_on_this_host_unless_asked(bisector, repo):
    ids = line(repo, 16, {9: rate(100)})
    alone = "b=$BISECT_ORIGINAL_DIR/../busy; mkdir $b || exit 127; sleep 0.02; rmdir $b"
    answer = bisector.json("bisect", "old", "new", *steps(f"{alone}; {BUILD}", f"{alone}; {TEST}"),
                           *SURE, status=0)
    assert answer["culprit"] == ids[9] and not answer["failed_builds"]


@pytest.mark.parametrize("slurm", [[], ["--slurm"]])
def test_a_build_that_is_no_longer_needed_is_killed(bisector, repo, cluster, slurm):
    """The first run ends the search, while a builder hangs in any other commit."""
    line(repo, 1, {})
    flags = ["transitions", "--rates", "old", "new", "--max-runs", 1]
    bisector(*flags, *steps(), "--clean")
    [first] = built()
    write("../hang", "")
    hung = "until [ -s $BISECT_ORIGINAL_DIR/../hung ]; do sleep 0.02; done"
    bisector(*flags, *steps(f"[ $BISECT_COMMIT = {first} ] || {HANG}; {BUILD}", hung),
             "--builders", 2, *slurm, status=125)
    assert not is_running(lines("../hung")[0]) and len(kept()) == 1


# Stands in for a cluster with so many nodes.
SRUN = """#!/bin/bash
    echo "$*" >>"$LAB/jobs"
    for word; do case $word in --job-name=*) export JOB=${word#*=};; esac; done
    while :; do
        for node in $(seq $NODES); do
            exec 9>"$LAB/node$node"
            flock -n 9 && SLURM_JOB_ID=$$ exec "${@: -2}"
        done
        sleep 0.05
    done
    """


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    lab = write(tmp_path / "lab/srun", SRUN).parent
    monkeypatch.setenv("PATH", f"{lab}:{os.environ['PATH']}")
    monkeypatch.setenv("LAB", str(lab))
    monkeypatch.setenv("NODES", "4")
    return lab


@pytest.mark.parametrize("nodes", [4, pytest.param(1, marks=pytest.mark.slow)])
def test_builders_are_jobs_even_in_a_full_cluster(bisector, repo, cluster, monkeypatch, nodes):
    ids = line(repo, 4, {3: rate(100)})
    monkeypatch.setenv("NODES", str(nodes))
    flags = steps(f"[[ $JOB = *builder* ]]; {BUILD}", f"[[ $JOB = *-b0 ]] || exit 127; {TEST}",
                  targets=BOARDS[:1])
    answer = bisector.json("bisect", "old", "new", *flags, "--switch-cost", 3,
                           "--srun=-p lab -w {target} --constraint={target}", status=0)
    assert answer["culprit"] == ids[3] and not answer["failed_builds"]
    options = {job.split(" --ntasks")[0] for job in lines(cluster / "jobs")}
    assert options == {"--job-name=bisector-builder-2 -p lab",
                       "--job-name=bisector-b0 -p lab -w b0 --constraint=b0"}


@pytest.mark.slow
def test_outputs_are_suggested_once_they_would_have_saved_much_time(bisector, repo):
    line(repo, 1, {1: rate(100)})
    write("../steps.yml", json.dumps({"targets": BOARDS, "steps": [
        {"class": "build", "cmd": "sleep 6"}, {"class": "test", "cmd": "./test.sh"}]}))
    said = bisector("compare", "old", "new", "-n", 3, "--steps", "../steps.yml").stderr
    assert said.count("`outputs:`") == 1


@pytest.mark.slow
def test_without_outputs_boards_do_not_all_queue_for_one_host(bisector, repo):
    ids = line(repo, 8, {5: rate(100)})
    build = ("cmp -s rate image || flock \"$BISECT_ORIGINAL_DIR/../lock\" sleep 0.7; cp rate image;"
             ' echo $BISECT_TARGET >>"$BISECT_ORIGINAL_DIR/../built"')
    listed = {"targets": [{"name": f"b{i}"} for i in range(8)],
              "steps": [{"class": "build", "cmd": build}, {"class": "test", "cmd": TEST}]}
    flags = "--steps", write("../steps.yml", json.dumps(listed)).resolve()
    assert bisector.json("bisect", "old", "new", *flags, *COSTS, status=0)["culprit"] == ids[5]
    assert set(built()[:2]) <= {"b0", "b1"}
