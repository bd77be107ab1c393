"""--versions: searching a list of releases, with no repository."""
import os
import pathlib
import signal
import subprocess
import time
from collections import Counter

import pytest
from conftest import lines, sh, wait_until, write
from histories import FIXED_COST, TEST, state_of, steps

NAMES = [f"release 1.{number} <b>&'commit'" for number in range(20)]
LIST = ("--versions", "list.txt")
NUMBER = 'n=${BISECT_VERSION#*.}; n=${n%% *}; '
INSTALL = NUMBER + 'echo $((n < 13 ? 0 : 40)) >rate'
EXACT = sh(NUMBER + "[ $n -lt 13 ]")
TARGETS = "targets: [{name: a}, {name: b}, {name: c}]\n"


@pytest.fixture(autouse=True)
def folder(isolated):
    write("list.txt", "\n".join(NAMES))
    write("test.sh", TEST)


@pytest.mark.parametrize("flags", [[], ["--in-place"], ["--clean"]])
def test_a_flaky_failure_is_pinned_on_a_version(bisector, flags):
    answer = bisector.json("bisect", *LIST, *FIXED_COST, "--confidence", 99.9, *flags,
                           *steps(build=INSTALL), status=0)
    assert answer["culprit"] == answer["suspects"][0] == NAMES[13]
    assert os.path.exists("rate") == ("--in-place" in flags)
    assert not list(pathlib.Path().glob("**/versions-*"))
    os.remove("list.txt")
    assert bisector.json("report", status=0) == answer


def test_every_format_speaks_of_versions(bisector):
    bisector("bisect", *LIST, *FIXED_COST, *EXACT, status=0)
    assert NAMES[13] in bisector("report").stdout
    for format in ("text", "markdown", "html"):
        text = bisector("report", "--format", format, status=0).stdout
        assert "19 versions" in text and "commits" not in text.split("</style>")[-1]
    assert "&lt;b&gt;&amp;" in text and "<b>&'" not in text


def test_no_build_stands_on_another_versions(bisector):
    """Unpacked sources keep their old dates, so `make` would take its products as up to date."""
    write("Makefile", "rate: source\n\tcp source rate\n")
    build = INSTALL.replace(">rate", ">source") + "; touch -d 2020-01-01 source; make"
    assert bisector.json("bisect", *LIST, *FIXED_COST, *steps(build=build))["culprit"] == NAMES[13]


@pytest.mark.parametrize("source, build", [
    ("source", INSTALL.replace(">rate", ">source") + "; touch -d 2020-01-01 source; make"),
    ("rates/$(n)", NUMBER + "make n=$n")], ids=["unpacked", "chosen"])
def test_what_was_built_by_hand_is_built_again(bisector, source, build):
    write("Makefile", f"rate: {source}\n\tcp $< rate\n")
    for number in range(20):
        write(f"rates/{number}", f"{100 * (number >= 13)}\n")
    write("rate", "100\n")
    os.utime("rate", (time.time() + 1,) * 2)
    assert bisector.json("bisect", *LIST, *FIXED_COST, *steps(build=build))["culprit"] == NAMES[13]


UNPACK = INSTALL.replace(">rate", ">source") + "; touch -d 2020-01-01 source"
QUICK = (*FIXED_COST, "--smallest-change", 30)


@pytest.mark.parametrize("top, inner, target", [
    (".", ".", "rate"), ("my $pace: #1", ".", "rate"), (".", "sub", "rate"),
    (".", "sub", "$(CURDIR)/rate")])
def test_a_rule_with_no_prerequisite_is_run_again(bisector, top, inner, target):
    write(f"{top}/{inner}/Makefile", f".POSIX:\n.SUFFIXES: .a1 .b1\nall: {target} x.b1 .config\n"
          f"{target}:\n\tcp source $@; [ $(MAKEFILE_LIST) = Makefile ]\n"
          ".a1.b1:\n\tcp $< $@\n.config:\n\tfalse\n")
    for name in ("rate", "x.a1", ".config"):
        write(f"{top}/{inner}/{name}", "100\n")
    pipeline = steps(f"{os.path.abspath('test.sh')} {inner}/rate",
                     build=f"cd {inner}; {UNPACK}; make")
    answer = bisector.json("bisect", "--versions", os.path.abspath("list.txt"), *FIXED_COST,
                           *pipeline, cwd=top, status=0)
    assert answer["culprit"] == NAMES[13] and lines(f"{top}/{inner}/rate") == ["100"]


@pytest.mark.parametrize("build, flags, reason", [
    (f"[ -e rate ] || {{ {INSTALL}; }}; date +%N >build.log", [], "same-build"),
    (f"{UNPACK}; make", ["--in-place"], "never-cleaned")], ids=["copied", "in place"])
@pytest.mark.parametrize("question", [
    ["bisect", *QUICK], ["bisect", "--metric", "rate"], ["transitions"],
    pytest.param(["transitions", "--rates", *QUICK], marks=pytest.mark.slow),
    ["transitions", "--metric", "rate"]])
def test_no_change_needs_builds_that_differ(bisector, build, flags, reason, question):
    write("Makefile", "rate: source\n\tcp source rate\n")
    write("rate", "0\n")
    measure = ["--measure", r"rate=(\d+)"] * ("--metric" in question)
    answer = bisector.json(*question, *LIST, *flags, *measure,
                           *steps("echo $(($(cat rate) + 1)); ./test.sh", build=build), status=125)
    assert answer["reason"] == reason if question[0] == "bisect" else not answer["all_located"]
    assert "tart again" in bisector("report", status=125).stdout


@pytest.mark.parametrize("outputs", ["", "  outputs: [rate, version]\n"])
def test_no_change_between_builds_that_differ(bisector, outputs):
    build = "echo 0 >rate; echo $BISECT_VERSION >version"
    write("steps.yml", f"steps:\n- class: build\n  cmd: {build}\n"
          + outputs + "- {class: test, cmd: cat version; ./test.sh}\n")
    bisector("bisect", *LIST, *QUICK, "--steps", "steps.yml", status=1)


@pytest.fixture
def noted_reads():
    probe = write("probe", "x")
    os.utime(probe, (0, 1))
    if probe.read_text() and not probe.stat().st_atime:
        pytest.skip("the file system does not note reads")


def test_sources_that_only_the_build_reads_are_no_evidence(bisector, noted_reads):
    write("rate", "0\n")
    pipeline = steps(build=f"{UNPACK}; cat source; [ -e rate ] || cp source rate")
    assert bisector.json("bisect", *LIST, *QUICK, *pipeline, status=125)["reason"] == "same-build"


def test_outputs_that_no_step_reads_are_no_evidence(bisector, noted_reads, tmp_path_factory):
    """A kept build is not installed again, so the tests may run what was built last."""
    shared = tmp_path_factory.mktemp("prefix") / "rate"
    write("steps.yml", f"""
        steps:
        - {{class: build, cmd: echo 0 >{shared}; echo $BISECT_VERSION >version, outputs: [version]}}
        - {{class: test, cmd: ./test.sh {shared}}}
        """)
    answer = bisector.json("bisect", *LIST, *QUICK, "--steps", "steps.yml", status=125)
    assert answer["reason"] == "same-build"


def test_unpacked_files_keep_the_order_of_their_dates(bisector):
    for date, name in enumerate(["configure.ac", "configure"]):
        os.utime(write(name, name), (1e9 + date,) * 2)
    pipeline = steps(build=f"[ configure -nt configure.ac ] || exit; {INSTALL}")
    assert bisector.json("bisect", *LIST, *FIXED_COST, *pipeline)["culprit"] == NAMES[13]


@pytest.mark.parametrize("mark", ["build/CMakeCache.txt", "app/out/meson-private/coredata.dat",
                                  "app/.venv/pyvenv.cfg"])
def test_a_folder_that_names_its_own_path_is_not_copied(bisector, mark):
    write(mark, os.getcwd())
    pipeline = steps(EXACT[-1], build=f"[ ! -e {mark} ]")
    assert bisector.json("bisect", *LIST, *FIXED_COST, *pipeline)["culprit"] == NAMES[13]
    assert os.path.exists(mark)


@pytest.mark.parametrize("targets, own", [
    ("", "$BISECT_WORKER"), (TARGETS, "$BISECT_TARGET"),
    ("targets: [{name: a, env: {BOX: x, LAB: l}}, {name: b, env: {BOX: y, LAB: l}}]\n", "$BOX")])
@pytest.mark.parametrize("has_build", [True, False])
def test_workers_must_be_kept_apart(bisector, targets, own, has_build):
    def pipeline(place):
        shared = f'"$BISECT_ORIGINAL_DIR/rate{place}"'
        write("install", "#!/bin/sh\n" + INSTALL.replace(">rate", f">{shared}"))
        if has_build:
            return steps(f"./test.sh {shared}", targets, build="./install")
        return steps(f"./install; ./test.sh {shared}", targets)

    search = ("bisect", *LIST, *FIXED_COST, "--confidence", 99.9, *["--jobs", 3] * (not targets))
    assert "each other's" in bisector(*search, *pipeline("$LAB"), status=254).stderr
    assert not list(pathlib.Path().glob("rate*"))
    assert bisector.json(*search, *pipeline(own))["culprit"] == NAMES[13]


@pytest.mark.parametrize("edit, name", [("echo 5 >data/limit", "data"), ("rm -r data", "data"),
                                        ("echo 1 >conftest.py", "conftest.py")])
def test_a_resume_does_not_mix_two_states_of_the_folder(bisector, edit, name):
    write("data/limit", "13\n")
    bisector("bisect", *LIST, *FIXED_COST, "--max-runs", 2, *EXACT, status=125)
    subprocess.run(["sh", "-ec", edit], check=True)
    resume = ("bisect", "--resume", "--max-runs")
    assert f"{name} has changed" in bisector(*resume, 3, status=254).stderr
    assert not list(pathlib.Path().glob("**/versions-*"))
    bisector(*resume, 3, "--mix-scripts", status=125)
    assert bisector.json(*resume, "inf", status=0)["culprit"] == NAMES[13]


def test_new_dates_and_the_searchs_own_output_are_no_edit(bisector):
    write("answer.json", "")
    bisector("bisect", *LIST, *FIXED_COST, "--max-runs", 2, "--report", "r.xz", *EXACT, status=125)
    write("answer.json", "{}")
    os.utime("test.sh", (1e9, 1e9))
    bisector("bisect", "--resume", "--report", "r.xz", "--max-runs", "inf", status=0)


def test_git_in_a_copy_does_not_reach_the_users_repository(bisector, repo):
    repo.commit({"rate": "7\n"})
    before = state_of(repo)
    bisector("bisect", *LIST, *FIXED_COST, *sh(f"git tag mine; {EXACT[-1]}"), status=0)
    assert state_of(repo) == before


def test_a_python_environment_is_not_copied(bisector):
    write("venv/pyvenv.cfg", "")
    write("venv/bin/pip", "#!/bin/sh\n")
    assert "Python environments" in bisector("bisect", *LIST, "--", "venv/bin/pip",
                                             status=254).stderr


def test_a_command_may_lie_outside_the_folder(bisector):
    write("check", f"#!/bin/sh\n{EXACT[-1]}\n")
    os.mkdir("below")
    answer = bisector.json("bisect", "--versions", "../list.txt", *FIXED_COST, "--", "../check",
                           cwd="below")
    assert answer["culprit"] == NAMES[13]


@pytest.mark.parametrize("padding", ["", "/ä" * 100])
def test_kept_builds_serve_every_worker_and_later_searches(bisector, tmp_path_factory, padding):
    write("list.txt", "\n".join(name + padding for name in NAMES))
    built = tmp_path_factory.mktemp("log") / "built"
    write("steps.yml", """
        steps:
        - {class: build, cmd: ./install, outputs: [rate]}
        - {class: test, cmd: ./test.sh}
        """)
    write("install", f'#!/bin/sh\necho "$BISECT_VERSION" >>{built}; {INSTALL}\n')
    search = ("bisect", *LIST, *FIXED_COST, "--confidence", 99.9, "--steps", "steps.yml")
    answer = bisector.json(*search, "--jobs", 2, status=0)
    assert answer["culprit"] == NAMES[13] + padding and answer["returns"]
    assert Counter(lines(built))[NAMES[0] + padding] <= 1
    assert len(bisector.json("list", "--builds")["builds"]) == len(set(lines(built)))
    write("install", f"#!/bin/sh\n{INSTALL.replace('13', '5')}\n")
    assert bisector.json(*search, status=0)["culprit"] == NAMES[5] + padding


def test_outputs_that_name_their_folder_serve_many_workers(bisector):
    write("steps.yml", """
        steps:
        - {class: build, cmd: ./install, outputs: [rate, where]}
        - {class: test, cmd: ./test.sh "$(cat where)"}
        """)
    write("install", f'#!/bin/sh\n{INSTALL}; echo "$PWD/rate" >where\n')
    answer = bisector.json("bisect", *LIST, *FIXED_COST, "--steps", "steps.yml", "--jobs", 10)
    assert answer["culprit"] == NAMES[13]


def test_a_killed_search_resumes_without_its_list(bisector, tmp_path_factory):
    hold = tmp_path_factory.mktemp("hold") / "held"
    command = sh(f"[ $BISECT_ITERATION = 4 -a ! -e {hold} ] && touch {hold} && sleep 600; "
                 + EXACT[-1])
    search = bisector.start("bisect", *LIST, *FIXED_COST, *command)
    wait_until(hold.exists)
    search.send_signal(signal.SIGKILL)
    search.wait()
    os.remove("list.txt")
    assert bisector.json("bisect", "--resume", status=0)["culprit"] == NAMES[13]
    assert not list(pathlib.Path().glob("**/versions-*"))


def test_a_changed_list_does_not_resume(bisector):
    bisector("bisect", *LIST, "--max-runs", 2, "--report", "r.xz", *EXACT, status=125)
    write("list.txt", "\n".join(NAMES[:5] + NAMES[6:]))
    bisector("bisect", *LIST, "--resume", "--report", "r.xz", status=254)


@pytest.mark.parametrize("ends", [[NAMES[10], NAMES[15]], [f"{NAMES[10]}..{NAMES[15]}"]])
def test_two_lines_may_be_the_ends(bisector, ends):
    answer = bisector.json("bisect", *ends, *LIST, *FIXED_COST, *EXACT, status=0)
    assert (answer["old"]["id"], answer["culprit"], answer["new"]["id"]) == (
        NAMES[10], NAMES[13], NAMES[15])


def test_versions_that_cannot_be_installed_are_suspects(bisector):
    answer = bisector.json("bisect", *LIST, *FIXED_COST,
                           *steps(build=f"{INSTALL}; [ $n != 12 ]"), status=125)
    assert (answer["reason"], set(answer["suspects"])) == ("hidden", set(NAMES[12:14]))


def test_transitions_of_outputs_and_rates(bisector):
    answer = bisector.json("transitions", *LIST, *sh(NUMBER + "echo $((n / 8))"), status=0)
    assert [pair["newer"] for pair in answer["transitions"]] == [NAMES[8], NAMES[16]]
    assert bisector.json("report", status=0) == answer
    assert NAMES[13] in bisector("transitions", *LIST, "--rates", *EXACT, status=0).stdout


def test_a_result_that_looks_like_a_version_or_a_worker_is_not_masked(bisector):
    write("list.txt", "1\n2\n3\n4\n5\n")
    command = sh("echo 25 $((BISECT_VERSION < 4 ? 1 : 2)) $PWD")
    answer = bisector.json("transitions", *LIST, "--all", *steps(command[-1], TARGETS, flash=":"),
                           status=0)
    assert [pair["newer"] for pair in answer["transitions"]] == ["4"]


def test_a_metric(bisector):
    size = ("--metric", "size", "--measure", r"size=(\d+)", *sh(NUMBER + "echo $((9 + n / 13))"))
    assert bisector.json("bisect", *LIST, *size, status=0)["culprit"] == NAMES[13]
    [step] = bisector.json("transitions", *LIST, *size, status=0)["transitions"]
    assert (step["newer"], step["delta"]) == (NAMES[13], 1)


def test_by_hand(bisector):
    answer = bisector.json("bisect", *LIST, "--manual")
    while answer["next"]:
        name = answer["next"]["id"]
        answer = bisector.json("bisect", "record", "fail" if name in NAMES[13:] else "pass", name)
    assert answer["culprit"] == NAMES[13]


def test_a_checkout_is_left_alone(bisector, repo):
    repo.commit({"rate": "7\n"})
    write("rate", "edited\n")
    answer = bisector.json("bisect", *LIST, *FIXED_COST, *steps(build=INSTALL))
    assert answer["culprit"] == NAMES[13] and lines("rate") == ["edited"]


def test_a_list_as_people_save_it(bisector):
    text = "\ufeff# releases\r\n\r\n" + "".join(f" {name}\t\r\n\r\n" for name in NAMES)
    pathlib.Path("list.txt").write_bytes(text.encode())
    assert bisector.json("bisect", *LIST, *FIXED_COST, *EXACT)["culprit"] == NAMES[13]


@pytest.mark.parametrize("text, flags, message", [
    ("a\n\nb\na\n", [], "list.txt:4: 'a' is on line 1 already"),
    ("a\n", [], "at least two"),
    ("a\nb\x1b[2J\n", [], "list.txt:2: a version cannot hold a control"),
    ("a\n" + "b" * 501, [], "list.txt:2: longer than"),
    ("a\nhttps://me:hunter2hunter2@example.invalid/b\n", [], "list.txt:2: this seems to hold a"),
    ("a\nb\n", ["b", "a"], "must come before"),
    ("a\nb\n", ["c"], "'c' is not a line"),
    ("a\nb\n", ["--revert"], "is for commits")])
def test_mistakes_are_refused_before_anything_runs(bisector, text, flags, message):
    write("list.txt", text)
    done = bisector("bisect", *LIST, *flags, "--", "touch", os.path.abspath("ran"), status=254)
    assert message in done.stderr and not os.path.exists("ran")


def test_a_large_folder_needs_in_place(bisector):
    subprocess.run(["truncate", "-s", "2G", "image"], check=True)
    assert "--in-place" in bisector("bisect", *LIST, *EXACT, status=254).stderr
    bisector("bisect", *LIST, "--in-place", *FIXED_COST, *EXACT, status=0)
