"""`bisector diverge`: ordinary code on which a verdict could go wrong."""
import json
import zlib

import pytest
from conftest import write

pytestmark = pytest.mark.slow

BOX = "class Box:\n def __init__(self, n: int): self.n = n\n"
ERLANG = "-module(m).\n-export([f/1]).\n-spec f(integer()) -> term().\n"
HELPER = "-module(helper).\n-export([g/1]).\ng(N) -> N + @@.\n"


def run(bisector, files, old, new, *flags):
    """Two folders of `files`, which differ in what stands for `@@`. The first is compared."""
    for side, text in (("old", old), ("new", new)):
        for name, source in files.items():
            write(f"{side}/{name}", source.replace("@@", text) + "\n")
    first = next(iter(files))
    done = bisector.start("diverge", f"old/{first}", f"new/{first}", "-n", 300, "--report", "r",
                          *flags)
    status = done.wait()
    return status, bisector.json("report", "r", status=status)["outcome"]


MISMATCH, SAME, OPAQUE, FAILING = (1, "mismatch"), (0, "same"), (125, "opaque"), (125, "failing")


@pytest.mark.parametrize("source, old, new, verdict", [
    (BOX + " def __repr__(self): return 'box'\ndef f(n: int): return Box(@@)", "n", "-n", MISMATCH),
    (BOX + " @@\ndef f(n: int): return Box(n)", "pass", "def __repr__(self): return 'box'", SAME),
    (BOX + "def f(box: Box): box.n += @@", "1", "2", MISMATCH),
    (BOX + "def f(n: int):\n for _ in range(600): n = Box(n)\n return n, @@", "1", "2", MISMATCH),
    ("def f(xs: list[int]): return 1, (@@ for x in xs)", "x", "-x", MISMATCH),
    ("def f(n: int):\n if n: yield @@; raise ValueError", "n", "-n", MISMATCH),
    ("def f(*xs: int): return sum(@@)", "xs", "xs[:2]", MISMATCH),
    ("import re\ndef f(s: str): return re.match(@@, s)", "'(a*)(b*)'", "'(a*b*)'", MISMATCH),
    ("class E(Exception): pass\ndef f(n: int):\n if n: e = E(); e.code = @@; raise e",
     "1", "2", MISMATCH),
    ("def f(n: int):\n if n: raise ValueError(f'fault at {@@:#x}')", "abs(n)", "abs(n) + 1",
     MISMATCH),
    ("import types\ndef f(n: int): return types.SimpleNamespace(@@)", "a=1, b=n", "b=n, a=1", SAME),
    ("def f(n: int): return lambda: @@", "n", "-n", OPAQUE),
    ("def f(n: int):\n if n: import absent; return @@", "n", "-n", OPAQUE),
    ("def f(n: int): return n.upper() + @@", "'a'", "'b'", FAILING),
])
def test_python(bisector, source, old, new, verdict):
    assert run(bisector, {"m.py": source}, old, new) == verdict


def test_python_cache_hides_no_point(bisector):
    files = {"m.py": "import functools\n@functools.cache\ndef f(n: int): return @@"}
    assert run(bisector, files, "n", "abs(n)", "--poi", "3:return") == MISMATCH


def test_python_imports_from_a_folder_above(bisector):
    files = {"app/m.py": "from lib.limits import TOP\ndef f(n: int): return n == TOP",
             "lib/limits.py": "TOP = @@"}
    assert run(bisector, files, "47110", "47111") == MISMATCH


@pytest.mark.parametrize("source, old, new, verdict", [
    ("int abs(int x) { return @@; }", "x < 0 ? -x : x", "x", MISMATCH),
    ("unsigned long strlen(const char *s) { int n = 0; while (s[n] @@) n++; return n; }",
     "", "&& s[n] != ' '", MISMATCH),
    ("int f(const unsigned char *mac) { return mac[@@]; }", "4", "5", MISMATCH),
    ('#include "limit.h"\nint f(int x) { return x == LIMIT; }', "47110", "47111", MISMATCH),
    ("int *f(int x) { static int kept; kept = @@; return &kept; }", "x", "-x", OPAQUE),
    ("int kept; void f(int x) { kept = @@; }", "x", "-x", MISMATCH),
    ("void f(int x) { static int kept; kept = @@; }", "x", "-x", OPAQUE),
    ("int f(signed char x) { return x ? *(volatile int *)0 + @@ : 0; }", "1", "2", FAILING),
])
def test_c(bisector, source, old, new, verdict):
    assert run(bisector, {"m.c": source, "limit.h": "#define LIMIT @@"}, old, new) == verdict


@pytest.mark.parametrize("body, helper, verdict", [
    ("f(N) -> erase(), catch 10 div N.", "helper.erl", SAME),
    ("f(0) -> 0; f(N) -> apply(helper, g, [N]).", "util/helper.erl", MISMATCH),
    ("f(0) -> 0; f(N) -> absent:g(N + @@).", "helper.erl", OPAQUE),
    ("f(1) when @@ =:= 2 -> binary:copy(<<0>>, 1 bsl 50); f(N) -> N.", "helper.erl", MISMATCH),
])
def test_erlang(bisector, body, helper, verdict):
    assert run(bisector, {"m.erl": ERLANG + body, helper: HELPER}, "1", "2") == verdict


def test_erlang_copy_is_not_replaced_by_the_module_beside_it(bisector):
    source = ERLANG + "f(0) -> @@; f(_) -> helper:g()."
    write("helper.erl", "-module(helper).\n-export([g/0]).\ng() -> m:f(0).\n")
    write("m_before.erl", source.replace("@@", "1") + "\n")
    write("m.erl", source.replace("@@", "2") + "\n")
    bisector("diverge", "m_before.erl", "m.erl", "-n", 20, status=1)


def test_revision_does_not_use_the_checkout(bisector, repo, monkeypatch, tmp_path):
    repo.commit({
        "app/m.py": "import os, limits\ndef f(n: int):\n"
                    "    return limits.TOP, open(os.path.dirname(__file__) + '/data/t').read()\n",
        "app/data/t": "table", "lib/limits.py": "TOP = 1\n",
        "app/m.c": "#include <top.h>\nint f(int n) { return TOP; }\n",
        "lib/top.h": "#define TOP 1\n"})
    python = ("diverge", "HEAD:app/m.py", "app/m.py", "-n", 5)
    c = ("diverge", "HEAD:app/m.c", "app/m.c", "-n", 5, f"--cflags=-I{tmp_path}/lib")
    monkeypatch.setenv("PYTHONPATH", "lib")
    bisector(*python, status=0)
    bisector(*c, status=0)
    write("lib/limits.py", "TOP = 2\n")
    write("lib/top.h", "#define TOP 2\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "lib"))
    bisector(*python, status=1)
    bisector(*c, status=1)


def test_exception_past_the_points_is_a_mismatch(bisector):
    files = {"m.py": "def f(n: int):\n return @@"}
    assert run(bisector, files, "n", "1 // n", "--poi", "1:n") == MISMATCH


@pytest.mark.parametrize("name, source", [
    ("m.c", "int f(int n) { int row[2] = { n, @@ }, *at;\n at = row; return 0; }"),
    ("m.py", "def f(n: int):\n row = (x for x in (n, @@))"),
])
def test_point_that_shows_no_contents(bisector, name, source):
    assert run(bisector, {name: source}, "1", "2", "--poi", "2:row") == OPAQUE


@pytest.mark.parametrize("junk", [None, -2**63, 2**63 - 1, "nondeterministic", [[7]]])
def test_an_example_full_of_junk_still_gives_the_verdict(bisector, junk):
    run(bisector, {"m.py": "def f(n: int):\n m = n + @@"}, "1", "2", "--poi", "2:m")
    with open("r") as report:
        records = [json.loads(line) for line in report]
    with open("r", "wb") as report:
        for record in records:
            del record["crc"]
            for example in record.get("examples", []):
                example.update(dict.fromkeys(example, junk))
            body = json.dumps(record, separators=(",", ":")).encode()[:-1]
            report.write(body + b',"crc":"%08x"}\n' % zlib.crc32(body))
    assert bisector.json("report", "r", status=1)["examples"][0]["call"] == junk
    for name in ("text", "html"):
        shown = bisector("report", "r", "--format", name, status=1).stdout
        assert "part ways on 300 of 300" in shown
