import os
import sys
import time

from conftest import wait_until, write


def test_list_and_prune(bisector):
    assert bisector.json("list", status=0)["reports"] == []
    for name, command in (("old", "false"), ("new", "touch $BISECT_ARTIFACT_DIR/x")):
        bisector("run", "-n2", "--desc", name, "--", "sh", "-c", command)
    new, old = bisector.json("list")["reports"]
    assert (old["description"], old["verdict"], old["iterations"]) == ("old", "bad", 2)
    os.utime(old["path"], (0, time.time() - 40 * 86400))

    bisector("list", "--prune", status=254)
    assert bisector.json("list", "--older-than", "30d")["reports"] == [old]
    assert "deleted" in bisector("list", "--older-than", "30d", "--prune", status=0).stdout
    assert bisector.json("list")["reports"] == [new]

    bisector.start("run", "--", "sh", "-c", "touch started; sleep 99")
    wait_until(lambda: os.path.exists("started"))
    bisector("list", "--keep", "0", "--prune", status=0)
    running, = bisector.json("list")["reports"]
    assert running["live"]
    assert all(name.startswith(os.path.basename(running["path"]))
               for name in os.listdir(".bisector"))


def test_pruning_leaves_nothing_beside_the_reports(bisector):
    write("test_it.py", """
        seen = []
        def test_polluter(): seen.append(1)
        def test_bystander(): pass
        def test_victim(): assert not seen
        """)
    write("check", f"#!/bin/sh\nexec {sys.executable} -m pytest\n")
    bisector("order", "--", "./check", status=0)
    bisector("run", "-n1", "--", "sh", "-c", "touch $BISECT_ARTIFACT_DIR/x", status=0)
    write(bisector.json("list")["reports"][0]["path"] + ".part", "")
    assert {os.path.splitext(name)[1] for name in os.listdir(".bisector")} == {
        ".xz", ".log", ".part", ".artifacts", ".reproduce"}
    bisector("list", "--keep", "0", "--prune", status=0)
    assert os.listdir(".bisector") == []


def test_git_clean_spares_what_lies_beside_a_report(bisector, repo):
    repo.commit()
    bisector("run", "-n1", "--report", "earlier.gz", "--", "true")
    write("earlier.gz.reproduce/tests", "")
    bisector("run", "-n1", "--git-clean", "--report", "r.gz", "--", "true", status=0)
    assert os.path.exists("earlier.gz.reproduce/tests")
