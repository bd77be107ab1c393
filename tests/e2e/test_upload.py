"""Uploads, URLs and tokens, against servers on loopback."""
import json
import lzma
import os
import pathlib
import signal
import subprocess
import sys
import tarfile
import time

import pytest

from artifact_servers import TOKEN, Artifactorial, Artifactory, Server
from conftest import PATIENCE, ROOT, lines, wait_until, write

COLLECT = """
    steps:
      - class: test
        upload-artifact: true
        cmd: echo trace $BISECT_ITERATION > $BISECT_ARTIFACT_DIR/trace
    """
RUN = ["run", "--steps", "steps.yml", "--report", "r.xz"]


@pytest.fixture
def serve(monkeypatch):
    started = []
    monkeypatch.setenv("no_proxy", "*")
    write("steps.yml", COLLECT)

    def start(kind, tls=None):
        started.append(kind(tls))
        if kind is not Server:
            monkeypatch.setenv(f"{kind.variable}_FOLDER", started[-1].origin + kind.folder + "/")
            monkeypatch.setenv(f"{kind.variable}_TOKEN", TOKEN)
        return started[-1]

    yield start
    for server in started:
        server.close()


@pytest.fixture(params=[Artifactory, Artifactorial])
def service(serve, request):
    return serve(request.param)


def trace_in(archive):
    with tarfile.open(archive) as tar:
        return tar.extractfile(next(m for m in tar if m.name.endswith("/trace"))).read()


def archives(server):
    return [path for path in server.files if path.endswith(".tar.gz")]


def test_report_and_artifacts_go_up_and_come_back(bisector, service):
    done = bisector(*RUN, "-n", 3, "--upload-report", "-odelete-artifact", status=0)
    url = service.url_of("r.xz")
    assert url in done.stderr and "not uploaded" not in done.stderr
    assert service.files[url[len(service.origin):]] == pathlib.Path("r.xz").read_bytes()
    assert not list(pathlib.Path().glob("r.xz.artifacts/*"))
    answer = bisector.json("report", url, "-oexport-logs=logs", status=0)
    assert (answer["iterations"], answer["report"]) == (3, url)
    assert trace_in("logs/test/2/artifacts.tar.gz") == b"trace 2\n"
    assert bisector.json("compare", url, "3/3")["cases"][0]["old"]["passed"] == 3
    replayed = bisector.json("replay", url, "--", "sh", "-c",
                             'grep "trace $BISECT_ITERATION" $BISECT_ARTIFACT_DIR/trace', status=0)
    assert replayed["verdicts"]["good"] == 3


@pytest.mark.parametrize("deletes", [True, False])
def test_artifacts_are_listed_where_they_are(bisector, service, deletes):
    bisector(*RUN, "-n", 1, f"-odelete-artifact={deletes}", status=0)
    answer = bisector.json("report", "r.xz", "-oshow-artifact-dirs", "-odump-artifact-dirs=list")
    places = [service.origin + archives(service)[0]] if deletes else [
        str(path) for path in pathlib.Path.cwd().glob("r.xz.artifacts/*")]
    assert [item["path"] for item in answer["artifacts"]] == lines("list") == places != []


def test_the_archive_of_a_lisa_test(bisector, serve, monkeypatch):
    serve(Artifactory)
    data = ROOT / "tests/data/exekall"
    monkeypatch.setenv("PYTHONPATH", f"{data}:{data / 'stand_in'}")
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    write("steps.yml", json.dumps({"steps": [{
        "class": "LISA-test", "upload-artifact": True, "delete-artifact": True, "env": "CASES=",
        "cmd": f"{sys.executable} -m run_suite && echo kept > $EXEKALL_ARTIFACT_DIR/trace"}]}))
    bisector(*RUN, "-n", 1, status=0)
    assert not os.listdir("exekall_artifacts")
    bisector("report", "r.xz", "-oexport-logs=logs", status=0)
    assert trace_in("logs/LISA-test/1/lisa_artifacts.tar.gz") == b"kept\n"
    assert bisector.json("replay", "r.xz", "--", "sh", "-c",
                         "grep kept $BISECT_ARTIFACT_DIR/LISA-test/trace")["verdict"] == "good"


@pytest.mark.slow
def test_https_needs_a_trusted_certificate(bisector, serve, monkeypatch):
    subprocess.run("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 "
                   "-subj /CN=lab -addext subjectAltName=IP:127.0.0.1 "
                   "-keyout key -out cert".split(), check=True, capture_output=True)
    server = serve(Artifactory, tls=("cert", "key"))
    monkeypatch.delenv("CURL_CA_BUNDLE", raising=False)
    assert "certificate" in bisector(*RUN, "-n", 1, status=0).stderr and not server.requests
    monkeypatch.setenv("CURL_CA_BUNDLE", "cert")
    bisector(*RUN, "--resume", status=0)
    assert len(archives(server)) == 1


def test_download_false_asks_no_server(bisector, service):
    bisector(*RUN, "-n", 1, status=0)
    asked = len(service.requests)
    bisector("report", "r.xz", "-oexport-logs=logs", "-odownload=false", status=0)
    assert len(service.requests) == asked == 1
    assert lines("logs/test/1/artifacts.tar.gz.url") == [service.origin + archives(service)[0]]


def test_a_merged_report_still_finds_its_artifacts(bisector, service):
    bisector(*RUN, "-n", 1, "-odelete-artifact", status=0)
    bisector("run", "--steps", "steps.yml", "--report", "s.xz", "-n", 1, status=0)
    bisector("merge", "s.xz", "r.xz", "--report", "both.xz", status=0)
    bisector("report", "both.xz", "-oexport-logs=logs", status=0)
    assert trace_in("logs/test/2/artifacts.tar.gz") == b"trace 1\n"


def test_artifactory_properties_follow_the_file_name(bisector, serve, monkeypatch):
    server = serve(Artifactory)
    monkeypatch.setenv("ARTIFACTORY_FOLDER", f"{server.origin}{server.folder};board=juno;by=a b")
    bisector("run", "-n", 1, "--report", "a b;#.xz", "--upload-report", "--", "true", status=0)
    assert list(server.files) == [f"{server.folder}/a b;#.xz"]
    assert server.properties == ["board=juno", "by=a%20b"]


def test_older_artifactorial_replies_with_a_path(bisector, serve):
    server = serve(Artifactorial)
    server.replies_with_url = False
    done = bisector(*RUN, "-n", 1, "--upload-report", status=0)
    assert server.url_of("r.xz") in done.stderr


@pytest.mark.slow
def test_a_passing_fault_is_tried_again(bisector, service):
    service.meddle = lambda _: (503, {}, b"") if len(service.requests) <= 2 else None
    assert "not uploaded" not in bisector(*RUN, "-n", 2, status=0).stderr
    assert len(archives(service)) == 2


@pytest.mark.slow
@pytest.mark.parametrize("reply", [(500, {}, b""), (403, {}, b""), (200, {}, b"<a>log in</a>")])
def test_what_did_not_go_is_named_kept_and_sent_on_resume(bisector, service, reply):
    service.meddle = lambda _: reply
    done = bisector(*RUN, "-n", 2, "--upload-report", "-odelete-artifact", status=0)
    assert done.stderr.count("not uploaded: ") == 3 and "not uploaded: r.xz" in done.stderr
    assert len(os.listdir("r.xz.artifacts")) == 2
    service.meddle = lambda _: None
    bisector("run", "--resume", "--report", "r.xz", "-n", 3, status=0)
    assert len(archives(service)) == 3
    assert bisector.json("report", service.url_of("r.xz"))["iterations"] == 3


@pytest.mark.slow
def test_a_silent_server_stalls_nothing(bisector, serve):
    server = serve(Artifactory)
    server.meddle = lambda _: server.closing.wait() and None
    done = bisector(*RUN, "-n", 20, "--upload-report", "--upload-wait", "0.2", status=0)
    assert "21 not uploaded" in done.stderr
    run = bisector.start("run", "--upload-report", "--", "sh", "-c", "echo >> ran; sleep 0.01")
    wait_until(lambda: len(lines("ran")) > 20)
    run.send_signal(signal.SIGINT)
    assert run.wait(PATIENCE) == -signal.SIGINT


@pytest.mark.slow
def test_a_live_report_can_be_read_and_its_uploads_stay_linear(bisector, serve):
    server = serve(Artifactory)
    run = bisector.start("run", "--upload-report", "--report", "r.xz", "--", "sh", "-c",
                         "head -c 3000 /dev/urandom; sleep 0.01")
    wait_until(lambda: len(server.requests) >= 2 and server.files)
    wait_until(lambda: bisector.json("report", server.url_of("r.xz"))["iterations"] > 0)
    bisector("monitor", run.pid, "--stop", status=0)
    assert run.wait(PATIENCE) == 0
    *snapshots, _ = [len(r.body) for r in server.requests if r.method == "PUT"]
    assert all(later >= 1.25 * size for size, later in zip(snapshots, snapshots[1:]))


def test_report_uploads_later_but_only_its_own_files(bisector, service, monkeypatch, tmp_path):
    bisector(*RUN, "-n", 2, "-oupload-artifact=false", status=0)
    assert not service.requests
    with monkeypatch.context() as stranger:
        stranger.setenv("XDG_STATE_HOME", str(tmp_path / "other"))
        assert "not made by you" in bisector("report", "r.xz", "-oupload-artifact").stderr
    for _ in range(2):
        bisector("report", "r.xz", "-oupload-artifact", status=0)
        assert len(service.requests) == 2


def test_the_token_stays_with_its_origin(bisector, service, serve):
    other = serve(Server)
    bisector(*RUN, "-n", 1, "--upload-report", status=0)
    url = service.url_of("r.xz")
    other.files["/r.xz"] = pathlib.Path("r.xz").read_bytes()
    bisector("report", other.origin + "/r.xz", status=0)
    service.meddle = lambda _: (302, {"Location": other.origin + "/r.xz"}, b"moved")
    bisector("report", url, status=0)
    service.meddle = lambda r: (307, {"Location": other.origin + r.target}, b"")
    refused = bisector("report", url, status=254).stderr
    assert "another origin" in bisector(*RUN, "-n", 1, "--overwrite", status=0).stderr
    assert other.requests and not other.saw_token() and "tok3n" not in refused


def test_redirects_within_the_origin_keep_the_token(bisector, serve):
    server = serve(Artifactory)
    server.meddle = lambda r: not r.target.startswith("/new") and (
        307, {"Location": "/new" + r.target}, b"")
    bisector(*RUN, "-n", 1, status=0)
    assert archives(server)[0].startswith("/new/")


@pytest.mark.slow
def test_bad_downloads_give_no_verdict(bisector, serve):
    server = serve(Server)
    bisector("run", "-n", 1, "--report", "r.xz", "--", "true")
    whole = pathlib.Path("r.xz").read_bytes()
    for reply, cause in [((404, {}, b""), "HTTP 404"),
                         ((302, {"Location": "/loop"}, b""), "redirects"),
                         ((302, {"Location": f"file://{os.getcwd()}/r.xz"}, b""), "not a valid"),
                         ((200, {"Content-Length": len(whole)}, whole[:-9]), "cannot download")]:
        server.meddle = lambda _: reply
        assert cause in bisector("report", server.origin + "/r.xz", status=254).stderr


@pytest.mark.parametrize("uploads", [False, True])
def test_tokens_reach_no_report_and_no_log(bisector, service, uploads):
    write("secret", TOKEN)
    write("steps.yml", """
        steps:
          - class: test
            results: tap out.tap
            cmd: |
              env | tee $BISECT_ARTIFACT_DIR/env
              head -c 5 secret; sleep 0.1; tail -c +6 secret; echo; printf tok3
              printf '1..1\\nnot ok 1 - %s\\n' $(cat secret) > out.tap
        """)
    done = bisector(*RUN, "-n", 1, "--notify", "env; cat secret", f"-oupload-artifact={uploads}",
                    status=1)
    everything = [done.stdout, done.stderr, pathlib.Path("r.xz.log").read_text(),
                  lzma.open("r.xz", "rt").read()]
    assert not any(TOKEN in text for text in everything)
    assert bisector("report", "r.xz", "--log", 1).stdout.endswith("*" * len(TOKEN) + "\ntok3")
    assert (TOKEN in next(pathlib.Path().glob("r.xz.artifacts/*/env")).read_text()) != uploads


def test_secrets_are_masked_in_uploaded_artifacts(bisector, serve):
    server = serve(Artifactory)
    done = bisector(*RUN, "-n", 2, "-oenv=DB_PASSWORD=hunter2db", "-odelete-artifact=false",
                    "-ocmd=cd $BISECT_ARTIFACT_DIR; echo is $DB_PASSWORD >trace; "
                    "[ $BISECT_ITERATION = 1 ] || touch $DB_PASSWORD")
    assert "secret in its name" in done.stderr and len(archives(server)) == 1
    pathlib.Path("sent.tar.gz").write_bytes(server.files[archives(server)[0]])
    assert trace_in("sent.tar.gz") == b"is *********\n"
    assert lines(next(pathlib.Path().glob("r.xz.artifacts/*/trace"))) == ["is hunter2db"]


def test_the_functions_of_diverge_get_no_token(bisector, service):
    write("old.py", "def f(x: int):\n    return []\n")
    write("new.py", "import os\ndef f(x: int):\n    return [value for name, value in "
                    "os.environ.items() if name.startswith('ARTIFACTOR')]\n")
    done = bisector("diverge", "old.py", "new.py", "--function", "f", "--cases", 20,
                    "--report", "r.xz", status=1)
    assert service.folder in done.stdout
    assert TOKEN not in done.stdout + done.stderr + lzma.open("r.xz", "rt").read()


def test_a_token_among_the_steps_is_withheld_or_refused(bisector, service):
    done = bisector("run", "-n", 1, "--report", "kept.xz", "--", "echo", TOKEN, status=0)
    assert TOKEN not in done.stderr + lzma.open("kept.xz", "rt").read()
    refused = bisector("run", "-n", 1, "--report", "r.xz", f"-opass-on={TOKEN}", "--", "true",
                       status=254).stderr
    assert service.variable in refused and TOKEN not in refused and not os.path.exists("r.xz")


@pytest.mark.parametrize("env, cause", [
    ({}, "to upload, set"), ({"ARTIFACTORY_TOKEN": TOKEN}, "ARTIFACTORY_FOLDER is not set"),
    ({"ARTIFACTORIAL_FOLDER": "lab/reports"}, "ARTIFACTORIAL_FOLDER: not a valid"),
    ({"ARTIFACTORY_TOKEN": "a\nX: b"}, "line break"),
])
def test_bad_settings_are_refused_before_anything_runs(bisector, env, cause):
    done = bisector("run", "--upload-report", "-n", 1, "--", "touch", "ran",
                    env={**os.environ, **env}, status=254)
    assert cause in done.stderr and not os.path.exists("ran")


@pytest.mark.parametrize("token, is_key", [("eyJ2ZXIiOiIyIn0.e30.c2ln", False),
                                           ("cmVmdGtuOjAxOjE3", False), ("AKCp8abcdef", True)])
def test_artifactory_gets_each_kind_of_token_in_its_header(bisector, serve, monkeypatch, token,
                                                           is_key):
    server = serve(Artifactory)
    monkeypatch.setenv("ARTIFACTORY_TOKEN", token)
    bisector(*RUN, "-n", 1, status=0)
    bisector("report", server.origin + "/r.xz", status=254)
    assert {(r.method, r.headers["X-JFrog-Art-Api"], r.headers["Authorization"])
            for r in server.requests} == {
        (method, token, None) if is_key else (method, None, f"Bearer {token}")
        for method in ("PUT", "GET")}


@pytest.mark.slow
def test_a_download_waits_as_long_as_the_server_asks(bisector, serve):
    server, times = serve(Server), []
    bisector("run", "-n", 1, "--report", "r.xz", "--", "true", status=0)
    server.files["/r.xz"] = pathlib.Path("r.xz").read_bytes()

    def refuse_first(_):
        times.append(time.monotonic())
        return (429, {"Retry-After": 2}, b"") if len(times) == 1 else None

    server.meddle = refuse_first
    bisector("report", server.origin + "/r.xz", status=0)
    assert times[1] - times[0] >= 2
    server.meddle = lambda _: (503, {"Retry-After": 3600}, b"")
    assert "again in 3600 s" in bisector("report", server.origin + "/r.xz", status=254).stderr
