"""--apply, --cherry-pick, --take and --clean: searching history that needs help."""
import lzma
import os
import pathlib
import signal

import pytest
from conftest import Repo, lines, sh, wait_until, write
from histories import FIXED_COST, TEST, line, rate, state_of, steps

ERROR = 254
BROKEN = "top\n1\n2\n3\nbroken\n4\n5\n6\nbottom\n"
MENDED = BROKEN.replace("broken", "mended")
BUILD = "grep -q mended config"
LOG = '>>"$BISECT_ORIGINAL_DIR"/'
MEND = ("--- a/config\n+++ b/config\n@@ -2,7 +2,7 @@\n 1\n 2\n 3\n-broken\n+mended\n 4\n 5\n 6\n")


def adding(name, text):
    return f"--- /dev/null\n+++ b/{name}\n@@ -0,0 +1 @@\n+{text}\n"


def history(repo, changes=None, length=8):
    """No commit builds until it is mended. Commit 3 makes the test fail."""
    write("mend.patch", MEND)
    changes = changes or {}
    return line(repo, length, {3: rate(100), **changes,
                               0: {"config": BROKEN, **changes.get(0, {})}})


def branch(repo, base, *commits):
    """Commits on a branch `fix`. Returns their ids."""
    repo.git("checkout", "-qB", "fix", base)
    ids = [repo.commit(files, "fix") for files in commits]
    repo.git("checkout", "-q", "main")
    return ids


def search(bisector, *args, status=0):
    return bisector.json("bisect", "old", "new", *FIXED_COST, *args, status=status)


def compare(bisector, *args, status=1):
    return bisector.json("compare", "old", "new", "-n", 12, *args, status=status)


def refusal(bisector, *args):
    done = bisector("bisect", "old", "new", *args, *sh(f"echo {LOG}ran"), status=ERROR)
    assert not lines("ran") and not list(pathlib.Path(".git").glob("bisector/*.xz"))
    return done.stderr


@pytest.mark.parametrize("flags", [(), ("--in-place",), ("--jobs", 3)], ids=str)
def test_a_patch_makes_old_commits_build(bisector, repo, flags):
    ids = history(repo, {6: {"config": MENDED}})
    before = state_of(repo)
    answer = search(bisector, "--apply", "mend.patch", *flags, "--report", "r.xz",
                    *steps(build=BUILD))
    assert (answer["culprit"], answer["patch_cautions"]) == (ids[3], [])
    [patch] = answer["patches"]
    assert ids[3] in patch["applied"] and ids[8] in patch["included"]
    assert state_of(repo) == before and not list(repo.path.glob(".git/bisector/rescued/*"))
    assert b'"dirty":true' not in lzma.open("r.xz").read()
    for form in ("text", "html"):
        assert "--apply mend.patch" in bisector("report", "r.xz", "--format", form).stdout


def test_a_pick_is_left_out_where_it_is_an_ancestor(bisector, repo):
    ids = history(repo, {6: {"config": MENDED}, 7: {"config": "mended anew\n"}})
    answer = search(bisector, "--cherry-pick", ids[6], "--take", "notes", *steps(build=BUILD))
    assert answer["culprit"] == ids[3] and ids[8] in answer["patches"][0]["included"]


@pytest.mark.parametrize("copy", ["same change", "says so"])
def test_a_pick_is_left_out_where_it_has_another_id(bisector, repo, copy):
    history(repo)
    [fix] = branch(repo, "old", {"config": MENDED})
    if copy == "same change":
        repo.git("cherry-pick", fix)
    else:
        repo.commit({"config": "mended too\n"}, f"Backport\n\n(cherry picked from commit {fix})")
    new = repo.commit({"config": "mended anew\n"})
    repo.git("tag", "-f", "new")
    [patch] = compare(bisector, "--cherry-pick", "fix", *steps(build=BUILD))["patches"]
    assert (patch["commit"], patch["included"]) == (fix, [new])


def test_a_pick_follows_a_rename(bisector, repo):
    if tuple(map(int, repo.git("version").split()[2].split(".")[:2])) < (2, 38):
        pytest.skip("needs git merge-tree --write-tree")
    history(repo)
    repo.git("mv", "config", "moved")
    repo.commit()
    repo.commit({"moved": MENDED})
    compare(bisector, "--cherry-pick", "HEAD", *steps(build=BUILD))


def test_a_newer_test_is_taken_back_from_a_subfolder(bisector, repo, monkeypatch):
    line(repo, 4, {0: {"sub/t/stale": ""}, 3: rate(100)})
    repo.git("rm", "-q", "sub/t/stale")
    repo.commit({"sub/t/a [b]*.sh": TEST})
    repo.git("tag", "-f", "new")
    monkeypatch.chdir("sub")
    answer = search(bisector, "--take", "t/", *sh("[ ! -e t/stale ] && t/a*.sh ../rate"))
    assert answer["culprit"] == repo.git("rev-parse", "new~2")
    assert answer["patches"][0]["path"] == "sub/t"


def test_picks_then_takes_then_patches(bisector, repo):
    history(repo, {2: {"data": "two\n"}})
    branch(repo, "old", {"config": MENDED, "data": "in conflict\n"}, {"later": "x\n"})
    write("data.patch", "--- a/data\n+++ b/data\n@@ -1 +1 @@\n-two\n+three\n")
    compare(bisector, "--apply", "data.patch", "--take", "data", "--take", "fix:later",
            "--cherry-pick", "fix^", *steps(build=f"{BUILD} && grep three data && cat later"))


def test_a_commit_that_cannot_be_patched_is_untestable(bisector, repo):
    ids = history(repo, {2: {"config": "other\n"}, 4: {"config": BROKEN}})
    answer = search(bisector, "--apply", "mend.patch",
                    *steps(build=f"echo $BISECT_COMMIT {LOG}built"), status=125)
    assert answer["reason"] == "hidden" and set(answer["suspects"]) == set(ids[2:5])
    assert {each["commit"] for each in answer["unpatchable"]} == set(ids[2:4])
    assert not set(lines("built")) & set(ids[2:4]) and not answer["failed_builds"]
    assert "--apply mend.patch does not apply: patch failed: config:2" in bisector("report").stdout


def test_a_side_that_cannot_be_patched_gives_no_verdict(bisector, repo):
    history(repo, {8: {"config": "other\n"}})
    branch(repo, "old", {"config": MENDED})
    done = bisector("compare", "old", "new", "-n", 12, "--cherry-pick", "fix", *steps(), status=125)
    assert "new cannot be tested: a patch does not apply" in done.stdout
    assert "conflict in config" in done.stdout


@pytest.mark.parametrize("mode", [(), ("--build", "errors"), ("--rates",)], ids=str)
def test_no_transition_where_a_patch_starts_to_apply(bisector, repo, mode):
    ids = history(repo, {0: {"config": "other\n"}, 3: {"config": BROKEN}})
    answer = bisector.json("transitions", "old", "new", *mode, "--apply", "mend.patch",
                           *steps(build=BUILD), status=125)
    assert not answer["transitions"] and ids[0] in [e["commit"] for e in answer["unpatchable"]]


def test_no_transition_where_a_patch_stops_being_needed(bisector, repo):
    history(repo, {6: {"config": MENDED}})
    answer = bisector.json("transitions", "old", "new", "--all", "--apply", "mend.patch",
                           *sh("cat config rate"), status=0)
    assert len(answer["transitions"]) == 1 and not answer["patch_cautions"]


def test_a_merge_that_drops_the_pick_is_not_blamed_for_it(bisector, repo):
    history(repo, {3: {}})
    branch(repo, "old", {"config": MENDED})
    repo.git("merge", "-q", "-s", "ours", "-m", "merge", "fix")
    culprit = repo.commit(rate(100))
    repo.git("tag", "-f", "new")
    test = sh(f"{BUILD} && ./test.sh")
    answer = search(bisector, "--first-parent", "--cherry-pick", "fix", *test)
    assert (answer["culprit"], answer["patch_cautions"]) == (culprit, [])


def test_a_revert_of_the_pick_is_a_culprit(bisector, repo):
    ids = history(repo, {3: {"config": MENDED}, 6: {"config": BROKEN}})
    assert search(bisector, "--cherry-pick", ids[3], *sh(BUILD))["culprit"] == ids[6]


def test_a_culprit_at_which_the_pick_stops_has_a_caution(bisector, repo):
    history(repo, {3: {}})
    [fix] = branch(repo, "old", {"config": MENDED})
    copy = repo.commit({"config": "else\n"}, f"Backport\n\n(cherry picked from commit {fix})")
    repo.git("tag", "-f", "new")
    answer = search(bisector, "--cherry-pick", "fix", *sh(BUILD))
    assert answer["patch_cautions"] == [{"commit": copy, "patch": "fix", "kind": "stops"}]
    assert "is the first commit that does not need" in bisector("report").stdout


def test_a_culprit_that_changes_a_patched_file_has_a_caution(bisector, repo):
    ids = history(repo, {3: {**rate(100), "config": BROKEN + "more\n"}})
    answer = search(bisector, "--apply", "mend.patch", *steps())
    assert answer["patch_cautions"] == [
        {"commit": ids[3], "patch": "mend.patch", "kind": "overlaps"}]


def test_incremental_builds_stay_right_and_cheap(bisector, repo):
    history(repo, {0: {"Makefile": f"out: config\n\tcp config out\n\techo {LOG}made\n"
                                   .replace("$", "$$")}})
    write("add.patch", adding("extra", "x"))
    flags = ("transitions", "old", "new", "--all", "--keep-worktrees", "--apply", "mend.patch")
    command = sh("make -s && cat out && ls extra 2>&1 | wc -w")
    assert bisector.json(*flags, "--apply", "add.patch", *command, status=0)["builds"] == 9
    assert len(lines("made")) == 2  # the ends are built from nothing
    bisector(*flags, *command, status=0)
    assert len(repo.git("worktree", "list").splitlines()) == 3


def test_a_file_that_a_pick_adds_goes_where_history_removed_it(bisector, repo):
    ids = line(repo, 4, {2: {"extra": "x\n"}})
    repo.git("rm", "-q", "extra")
    removal = repo.commit()
    answer = bisector.json("transitions", "old", removal, "--all", "--cherry-pick", ids[2],
                           "--take", "notes", *sh("ls"), status=0)
    assert [each["newer"] for each in answer["transitions"]] == [removal]


@pytest.mark.slow
def test_runs_with_other_patches_are_no_evidence(bisector, repo):
    history(repo)
    write("add.patch", adding("extra", "x"))
    for flags in ((), ("--apply", "mend.patch"), ("--apply", "add.patch")):
        assert not search(bisector, *flags, *steps())["earlier"]
    write("copy.patch", MEND)
    assert len(search(bisector, "--apply", "copy.patch", *steps())["earlier"]) == 1
    assert len(search(bisector, *steps())["earlier"]) == 1


def test_a_resume_has_the_same_patches(bisector, repo):
    ids = history(repo)
    pathlib.Path("latin.patch").write_bytes(adding("extra", "é").encode("latin-1"))
    flags = ("--apply", "mend.patch", "--apply", "latin.patch")
    search(bisector, *flags, "--max-runs", 2, "--report", "r.xz",
           *steps(build=f"{BUILD} && [ $(wc -c <extra) = 2 ]"), status=125)
    resume = ("bisect", "--resume", "--report", "r.xz", "--max-runs", "inf")
    write("mend.patch", MEND.replace("mended", "other"))
    assert "has changed" in bisector(*resume, *flags, status=ERROR).stderr
    for other in (flags[:2], ("--take", "rate"), ("--clean",)):
        assert "was made for another" in bisector(*resume, *other, status=ERROR).stderr
    for name in flags[1::2]:
        pathlib.Path(name).unlink()
    assert bisector.json(*resume, status=0)["culprit"] == ids[3]


@pytest.mark.parametrize("text", ['#define API_TOKEN "{}"', "db_password: {}", "x = '{}'",
                                  "curl https://ada:{}@example.invalid",
                                  r'k("-----BEGIN PRIVATE KEY-----\n{0}{0}\n-----END")'])
def test_a_patch_with_a_secret_is_not_kept(bisector, repo, monkeypatch, text):
    ids = history(repo)
    secret = "Zq81xPv77Lm3"
    if text.startswith("x"):
        monkeypatch.setenv("LAB_TOKEN", secret)
    patch = write("key.patch", adding("key", text.format(secret)))
    search(bisector, "--apply", patch, "--max-runs", 2, "--report", "r.xz",
           *steps(build="cat key"), status=125)
    resume = ("bisect", "--resume", "--report", "r.xz", "--max-runs", "inf")
    patch.rename("away")
    assert "needed again" in bisector(*resume, status=ERROR).stderr
    write(patch, adding("key", "other"))
    assert "has changed" in bisector(*resume, status=ERROR).stderr
    pathlib.Path("away").rename(patch)
    assert bisector.json(*resume, status=0)["culprit"] == ids[3]
    assert secret.encode() not in lzma.open("r.xz").read()


def test_a_plain_word_as_a_patch_s_password_may_stand_in_the_flags(bisector, repo):
    history(repo)
    patch = write("db.patch", adding("db", "db_password: postgres"))
    compare(bisector, "--apply", patch, *sh("echo postgres; ./test.sh"))


@pytest.mark.parametrize("encode", [
    lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    lambda text: text.rstrip("\n").encode()], ids=["bom-crlf", "utf-16", "no-last-line-feed"])
def test_patches_from_other_systems(bisector, repo, encode):
    history(repo)
    pathlib.Path("mend.patch").write_bytes(encode(MEND))
    compare(bisector, "--apply", "mend.patch", *steps(build="grep -qx mended config"))


def test_a_patch_of_a_file_with_crlf(bisector, repo):
    history(repo, {0: {"config": "a\r\nb\r\n"}})
    pathlib.Path("p").write_bytes(b"--- a/config\n+++ b/config\n"
                                  b"@@ -1,2 +1,2 @@\n a\r\n-b\r\n+c\r\n")
    compare(bisector, "--apply", "p", *steps(build="[ $(wc -c <config) = 6 ] && grep c config"))


@pytest.mark.parametrize("included", [0, 1, 2, 3])
def test_a_series_of_mails(bisector, repo, included):
    history(repo)
    ids = branch(repo, "old", {"config": BROKEN.replace("broken", "half")}, {"config": MENDED},
                 {"extra": "x\n"})
    repo.git("format-patch", "--cover-letter", "--output=series.mbox", "old..fix")
    for commit in ids[:included]:
        repo.git("cherry-pick", commit)
    repo.git("tag", "-f", "new")
    compare(bisector, "--apply", "series.mbox", *steps(build=f"{BUILD} && cat extra"))


@pytest.mark.parametrize("text, message", [
    (None, "No such file"), ("\n", "is empty"), ("hello\n", "holds no patch"),
    (MEND[:-6], "corrupt patch at line"),
    (MEND.replace("config", "nowhere"), "neither OLD nor NEW"),
    (adding("../outside", "x"), "neither OLD nor NEW"),
    ("Content-Transfer-Encoding: quoted-printable\n\n" + MEND, "line 1: this mail is encoded")])
def test_bad_patches(bisector, repo, text, message):
    history(repo)
    if text is not None:
        pathlib.Path("bad.patch").write_text(text)
    said = refusal(bisector, "--apply", "bad.patch")
    assert "--apply bad.patch" in said and message in said


def test_bad_revisions_and_paths(bisector, repo):
    history(repo)
    branch(repo, "old", {"config": MENDED}, {})
    repo.git("merge", "-q", "-m", "merge", "fix")
    for flag, value, message in [
            ("--cherry-pick", "nope", "names no commit"), ("--cherry-pick", "main", "is a merge"),
            ("--cherry-pick", "old", "no parent"), ("--cherry-pick", "fix", "changes no file"),
            ("--cherry-pick", "old..fix", "is a range"), ("--take", "", "is empty"),
            ("--take", "mend.patch", "has no file or folder mend.patch"),
            ("--take", "../x", "outside the repository"), ("--take", ".", "whole repository"),
            ("--take", "nope:rate", "'nope' names no commit")]:
        assert message in refusal(bisector, flag, value)
    assert "the same files" in refusal(bisector, "--take", "rate", "--take", "notes")
    assert "is for running" in bisector("compare", "1/9", "2/9", "--take", "x", status=ERROR).stderr


def test_in_place_spares_an_untracked_file_that_a_patch_adds(bisector, repo):
    history(repo)
    write("add.patch", adding("extra", "x"))
    write("extra", "my work\n")
    before = state_of(repo)
    done = bisector("bisect", "old", "new", "--in-place", "--apply", "add.patch", *steps(),
                    status=ERROR)
    assert "extra" in done.stderr and lines("extra") == ["my work"] and state_of(repo) == before


def test_in_place_goes_back_after_a_kill(bisector, repo):
    ids = history(repo)
    write("add.patch", adding("extra", "x"))
    before = state_of(repo)
    run = bisector.start("bisect", "old", "new", "--in-place", "--apply", "add.patch", *FIXED_COST,
                         *sh("[ -e began ] || { echo >began; sleep 600; }; ./test.sh"))
    wait_until(lambda: lines("began"))
    run.send_signal(signal.SIGKILL)
    run.wait()
    assert bisector.json("bisect", "--resume", "--in-place", status=0)["culprit"] == ids[3]
    assert state_of(repo) == before and not pathlib.Path("extra").exists()


def test_by_hand(bisector, repo):
    ids = history(repo, {4: {"config": "other\n"}, 6: {"config": BROKEN}})
    answer = search(bisector, "--manual", "--apply", "mend.patch", status=125)
    assert f"git checkout --detach {answer['next']['check_out']}" in bisector("report").stdout
    while answer["next"]:
        repo.git("checkout", "-q", "--detach", answer["next"]["check_out"])
        assert "mended" in lines("config")
        assert answer["runs"] < 60
        answer = bisector.json("bisect", "record", "pass" if lines("rate") == ["0"] else "fail")
    assert answer["culprit"] == ids[3] and answer["unpatchable"]


def test_a_revert_is_patched_too(bisector, repo):
    ids = [repo.commit({"test.sh": TEST, "config": BROKEN, **rate(0)})]
    ids += [repo.commit(rate(100) if i == 2 else {f"notes{i}": ""}) for i in range(1, 5)]
    answer = bisector.json("bisect", ids[0], ids[4], *FIXED_COST, "--revert", "--apply",
                           write("mend.patch", MEND), *steps(build=BUILD), status=0)
    assert (answer["culprit"], answer["revert"]["outcome"]) == (ids[2], "cures")


@pytest.mark.slow
def test_submodules(bisector, repo, tmp_path_factory):
    library = Repo(tmp_path_factory.mktemp("library"))
    first = library.commit({"config": BROKEN})
    history(repo)
    repo.git("-c", "protocol.file.allow=always", "submodule", "-q", "add", library.path, "lib")
    repo.git("tag", "-f", "old", repo.commit(rate(0)))
    write("lib/config", MENDED)
    repo.git("-C", "lib", "commit", "-qam", "mend")
    repo.git("add", "lib")
    repo.git("tag", "-f", "new", repo.commit(rate(100)))
    assert "--take lib" in refusal(bisector, "--take", "lib/config")
    assert "neither" in refusal(bisector, "--apply", write("in.patch", adding("lib/new", first)))
    compare(bisector, "--take", "lib", *steps(build="grep mended lib/config"))


@pytest.mark.slow
def test_an_offered_command_repeats_the_patches(bisector, repo):
    history(repo, {3: {}})
    branch(repo, "old", rate(100))
    repo.git("merge", "-q", "-m", "merge", "fix")
    repo.commit({"newer test": TEST})
    text = bisector("transitions", "old", "main", "--rates", "--take", "newer test", "--clean",
                    *FIXED_COST, "--apply", "mend.patch", "--", "./newer test", status=0).stdout
    tip = repo.git("rev-parse", "--short=12", "main")
    assert f" --clean --take '{tip}:newer test' --apply mend.patch\n" in text


@pytest.mark.parametrize("command", [("bisect", *FIXED_COST), ("transitions",),
                                     ("compare", "-n", 12)], ids=lambda words: words[0])
def test_clean_builds_each_commit_from_nothing(bisector, repo, command):
    history(repo)
    build = f'[ ! -e out ] || [ $(cat out) = $BISECT_COMMIT ] || echo {LOG}stale; ' \
            'echo $BISECT_COMMIT >out'
    words = (command[0], "old", "new", *command[1:], *steps("grep -x 0 rate", build=build))
    answer = bisector.json(*words, "--clean")
    assert answer["clean"] and not lines("stale") and "--clean" in bisector("report").stdout
    if command[0] != "compare":
        assert answer["builds"] < answer["runs"]


@pytest.mark.parametrize("init", [(), ("--object-format=sha256",)], ids=str)
def test_every_kind_of_file_is_taken_whatever_the_users_settings(bisector, tmp_path, init):
    repo = Repo(tmp_path, *init)
    repo.git("tag", "old", repo.commit({"test.sh": TEST, **rate(0), "t/run": "x\n", "t/a/b": "",
                                        "t/link": "a file\n"}))
    repo.git("rm", "-qr", "t/a", "t/link")
    pathlib.Path("t/a").write_bytes(b"\0\xff\r\n")
    pathlib.Path("t/é \t").write_bytes(b"space \r\n")
    pathlib.Path("t/link").symlink_to("a")
    pathlib.Path("t/run").chmod(0o755)
    repo.git("add", "t")
    repo.git("tag", "new", repo.commit(rate(100)))
    for setting in ("diff.noprefix=true", "apply.whitespace=fix", "core.splitIndex=true",
                    "color.ui=always", "diff.external=false"):
        repo.git("config", *setting.split("="))
    compare(bisector, "--take", "t", *steps(build="git diff-index --quiet new -- t"))


def test_slurm_jobs_see_the_patches(bisector, repo, monkeypatch):
    ids = history(repo, {5: {"config": "other\n"}, 7: {"config": BROKEN}})
    srun = write("lab/srun", '#!/bin/bash\nSLURM_JOB_ID=$$ exec "${@: -2}"\n').resolve()
    monkeypatch.setenv("PATH", f"{srun.parent}:{os.environ['PATH']}")
    answer = bisector.json("transitions", "old", "new", "--all", "--slurm", "--apply", "mend.patch",
                           *steps(build=f'[ "$SLURM_JOB_ID" ] && {BUILD}', test="cat rate"))
    assert [each["newer"] for each in answer["transitions"]] == [ids[3]]
    assert {each["commit"] for each in answer["unpatchable"]} == set(ids[5:7])


KEPT = f"""\
    steps:
      - {{class: build, outputs: [out], cmd: 'echo $BISECT_COMMIT {LOG}built; cp config out'}}
      - {{class: flash, cmd: 'true'}}
      - {{class: test, cmd: 'cat out {LOG}seen; ./test.sh'}}
    """


@pytest.mark.slow
def test_kept_builds_have_their_own_patches(bisector, repo):
    history(repo)
    write("other.patch", MEND.replace("mended", "other"))
    flags = ("--steps", write("kept.yml", KEPT))
    for patch, word, builds in [((), "broken", 2), (("--apply", "mend.patch"), "mended", 4),
                                (("--apply", "other.patch"), "other", 6),
                                (("--apply", "mend.patch"), "mended", 6)]:
        write("seen", "")
        compare(bisector, *patch, *flags)
        assert set(lines("seen")) & {"broken", "mended", "other"} == {word}
        assert len(os.listdir(".git/bisector/builds")) == builds


@pytest.mark.parametrize("builders", [1, 3])
def test_builders_pass_over_commits_that_cannot_be_patched(bisector, repo, builders):
    ids = history(repo, {2: {"config": "other\n"}, 4: {"config": BROKEN}})
    answer = search(bisector, "--apply", "mend.patch", "--builders", builders,
                    "--steps", write("kept.yml", KEPT), status=125)
    assert answer["reason"] == "hidden" and set(answer["suspects"]) == set(ids[2:5])
    assert {each["commit"] for each in answer["unpatchable"]} == set(ids[2:4])
    assert not set(lines("built")) & set(ids[2:4]) and not answer["failed_builds"]
