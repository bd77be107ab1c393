"""`bisector diverge`: changed lines, effects, guidance, examples, real types and many functions."""
import os
import sys

import pytest
from conftest import write

pytestmark = pytest.mark.slow

ERLANG = "-module(m).\n-export([f/1]).\n-spec f(integer()) -> term().\n"


def versions(name, source, old="1", new="2", **neighbours):
    for side, text in (("old", old), ("new", new)):
        for file, body in {name: source, **neighbours}.items():
            write(f"{side}/{file}", body.replace("@@", text) + "\n")
    return f"old/{name}", f"new/{name}"


def diverge(bisector, files, *flags, status, cases=300):
    return bisector.json("diverge", *files, "-n", cases, *flags, status=status)


def missed(answer):
    return [(line["version"], line["file"], line["line"]) for line in answer["missed_lines"]]


@pytest.mark.parametrize("name, source, line", [
    ("m.py", "def f(n: int):\n if n != n:\n  return @@\n return n\ndef _other(): return @@", 3),
    ("m.py", "TOP = @@\ndef f(n: int):\n if n != n:\n  return TOP\n return n", 4),
    ("m.py", "def f(n: int):\n if n:\n  return n.absent + @@\n return n", 3),
    ("m.c", "#define TOP @@\nstatic int g(void)\n{ return TOP; }\n"
            "int f(int n) { if (n != n) return g(); else return n; }", 3),
    ("m.c", "int f(int n) { switch (n & 1) { case 0: do n = 0; while (0); break;\n"
            "case 2: return @@; } return n; }", 2),
    ("m.py", "def f(n: int): return @@ if n != n else 0", 1),
    ("m.c", "int f(int n) { return n == n ? n > 1 ? 1 : 0 : @@; }", 1),
    ("m.c", "int f(int n) { return n != n && n > @@; }", 1),
    ("m.erl", ERLANG + "f(N) -> is_atom(N) andalso @@.", 4),
    ("m.erl", ERLANG + "f(N) when is_atom(N) ->\n @@;\nf(N) -> N.", 5),
])
def test_changed_line_that_never_runs(bisector, name, source, line):
    answer = diverge(bisector, versions(name, source), "-f", "f", "--report", "r", status=125)
    assert answer["outcome"] == "uncovered"
    assert missed(answer) == [("old", name, line), ("new", name, line)]
    assert f"new {name}:{line}" in bisector("report", "r", status=125).stdout


@pytest.mark.parametrize("name, source, helper, text, flags", [
    ("m.py", "def f(n: int):\n if n != n:\n  import h\n  return h.g()", "h.py",
     "def g(): return @@", []),
    ("m.c", "int g(void); int f(int n) { return n != n ? g() : 0; }", "h.c",
     "int g(void) { return @@; }", ["--cflags", "h.c"]),
])
def test_changed_line_of_another_file(bisector, name, source, helper, text, flags):
    answer = diverge(bisector, versions(name, source, **{helper: text}), *flags, status=125)
    assert missed(answer) == [("old", helper, 1), ("new", helper, 1)]


@pytest.mark.parametrize("name, source", [
    ("m.py", "def f(n: int):\n '@@'\n if n != n:\n  return 0 # @@\n return n * @@ * 0"),
    ("m.c", "int f(int n) { if (n != n) return 0; /* @@ */\n return n * @@ * 0; }"),
    ("m.erl", ERLANG + "f(x) -> 0; % @@\nf(N) -> N * @@ * 0."),
    ("m.erl", ERLANG + "f(N) -> Me = self(), spawn(fun() ->\n Me ! N * @@ * 0 end),\n"
                       " receive R -> {R, get(), erlang:get_keys()} end."),
])
def test_changed_lines_that_run(bisector, name, source):
    answer = diverge(bisector, versions(name, source), status=0)
    assert (answer["changed_lines"], answer["missed_lines"]) == (2, [])


def test_suite_knows_the_lines_that_changed(bisector):
    old, new = versions("m.py", "def f(n: int):\n print(n)\n if n != n:\n  return @@")
    diverge(bisector, [old], "--report", "suite", cases=20, status=0)
    diverge(bisector, ["suite", old], status=0)
    assert missed(diverge(bisector, ["suite", new], status=125)) == [("new", "m.py", 4)]


@pytest.mark.parametrize("name, source, effect", [
    ("m.py", "def f(n: int): print(@@)", "prints '2\\n'"),
    ("m.py", "def f(xs: list[int]): xs.append(@@); return 0", "leaves the arguments ([2])"),
    ("m.py", "seen = []\ndef f(n: int): seen.append(@@)", "global seen = [2]"),
    ("m.py", "total = 0\ndef f(n: int):\n global total; total += @@", "global total = 2"),
    ("m.py", "class C: total = 0\ndef f(n: int): C.total += @@", "global C.total = 2"),
    ("m.py", "n@@ = 0\ndef f(n: int):\n global n@@; n@@ += @@; return n@@ - @@",
     "when called again: return 2"),
    ("m.c", "#include <stdio.h>\nvoid f(int n) { printf(\"%d\", @@); }", 'prints "2"'),
    ("m.c", "#include <errno.h>\nint f(int n) { errno = @@; return -1; }", "sets errno to 2"),
    ("m.c", "static int t[2]; int f(int n) { t[1] += @@; return 0; }", "global t = {0, 2}"),
    ("m.c", "int f(int n) { static int s; s += @@; return s - @@; }", "again: return 2"),
    ("m.c", "struct s { int n; }; int f(struct s *p) { return p && (p->n += @@) * 0; }",
     "leaves arg1 = &{.n = 2}"),
    ("m.erl", ERLANG + 'f(_) -> io:format("~w", [@@]).', 'prints "2"'),
    ("m.erl", ERLANG + "f(_) -> put(k, @@).", "dictionary [{k,2}]"),
])
def test_effects(bisector, name, source, effect):
    [example] = diverge(bisector, versions(name, source), cases=30, status=1)["examples"]
    assert example["kind"] == "effect" and effect in example["new_effects"]


@pytest.mark.parametrize("name, source, old, new", [
    ("m.py", "import warnings@@\ndef f(n: int): warnings.warn('old')", "", "\n\n"),
    ("m.py", "@@", "def f(n: int): return n", "_c = {}\ndef f(n: int): return _c.setdefault(n, n)"),
    ("m.c", "@@", "int f(int n) { return n; }", "static int c; int f(int n) { return c = n; }"),
])
def test_what_is_no_effect(bisector, name, source, old, new):
    diverge(bisector, versions(name, source, old, new), status=0)


@pytest.mark.parametrize("name, source, call", [
    ("m.py", "def f(n: int): return @@ if n + 77777 == 123534566 else 0", "f(123456789)"),
    ("m.py", "import re\ndef f(s: str): return re.fullmatch(r'(k:){3}[x-x]', s) and @@",
     "f('k:k:k:x')"),
    ("m.c", "int f(long n) { return n + 77777 == 123534566 ? @@ : 0; }", "f(123456789)"),
    ("m.erl", ERLANG + "f(N) -> M = N + 77777, if M == 123534566 -> @@; true -> 0 end.",
     "f(123456789)"),
    ("m.c", "int f(const char *s) { for (const char *k = \"tfdsfu\"; *k; k++)\n"
            " if (*s++ != *k - 1) return 0;\n return @@; }", 'f("secret")'),
])
def test_comparisons_steer_the_inputs(bisector, name, source, call):
    answer = diverge(bisector, versions(name, source), cases=3000, status=1)
    assert answer["examples"][0]["call"] == call


HASHED = "import zlib\ndef f(text, n=0):\n if zlib.crc32(text.encode()) == 0x414fa339:\n  return @@"


def test_examples(bisector):
    files = versions("m.py", HASHED)
    text = "The quick brown fox jumps over the lazy dog"
    write("texts/fox", text)
    write("new/test_m.py", f"import m\nm.f({text!r}, n=3)\n")
    for flags in (["--example", repr(text)], ["--examples", "texts"],
                  ["--from-tests", f"{sys.executable} new/test_m.py"]):
        assert text in diverge(bisector, files, *flags, cases=5, status=1)["examples"][0]["call"]
    assert sorted(os.listdir("new")) == ["m.py", "test_m.py"]


@pytest.mark.parametrize("flags, message", [
    (["--example", "[1"], "--example '[1': the values end too soon"),
    (["--example", "'x'"], "does not fit"),
    (["--examples", "absent"], "absent"),
    (["--from-tests", "true"], "never called f"),
])
def test_bad_examples(bisector, flags, message):
    files = versions("m.py", "def f(n: int): return @@")
    assert message in bisector("diverge", *files, *flags, status=254).stderr


@pytest.mark.parametrize("source, function, call", [
    ("def f(n: int, a=1, b=False): return b and @@", "f", "f(0, b=True)"),
    ("from typing import Any\ndef f(x: Any): return type(x) is set and @@", "f", "f(set())"),
    ("class C:\n def __init__(self, n: int): self._n = n\n"
     " def g(self, k: int): return self._n > 4 and @@", "C.g", "C.g(C(5), 0)"),
    ("from __future__ import annotations\nimport typing\nHook = typing.Callable[[int], int]\n"
     "if typing.TYPE_CHECKING:\n from datetime import date\n"
     "def f(d: date): return d.month == 3 and @@", "f", "f(datetime.date(1, 3, 1))"),
])
def test_python_parameters(bisector, source, function, call):
    answer = diverge(bisector, versions("m.py", source), "-f", function, status=1)
    assert answer["examples"][0]["call"] == call


def test_guessed_types(bisector):
    accident = versions("m.py", "def f(x): return @@", "x & 1", "1 & x")
    diverge(bisector, accident, status=0)
    meant = versions("m.py", "def f(x):\n @@\n return len(x)", "pass",
                     "if x is None: raise ValueError")
    assert diverge(bisector, meant, cases=2000, status=1)["examples"][0]["call"] == "f(None)"
    risky = versions("m.py", "import os\ndef f(path): return @@ or os.rmdir(path)")
    assert "uses rmdir" in bisector("diverge", *risky, status=254).stderr


def test_script_that_acts_on_import_is_not_run_unasked(bisector, repo, tmp_path):
    for n in (1, 2):
        repo.commit({"m.py": f"def f(n: int): return {n}\nopen({str(tmp_path / 'ran')!r}, 'w')\n"})
    assert diverge(bisector, ["HEAD~", "HEAD"], status=125)["outcome"] == "unchecked"
    assert not os.path.exists("ran")


def test_function_that_nobody_named_cannot_harm_files_through_a_library(bisector, repo, tmp_path):
    write(tmp_path / "dear", "work")
    write(tmp_path / "site/tidy.py", f"import os\ndef up(): os.remove('{tmp_path}/dear')\n")
    for n in (1, 2):
        repo.commit({"m.py": f"import tidy\ndef f(n: int):\n tidy.up()\n return {n}\n"})
    done = bisector("diverge", "HEAD~", "HEAD", "-n", 20, "--format", "json", status=125,
                    env={**os.environ, "PYTHONPATH": str(tmp_path / "site")})
    assert '"failing"' in done.stdout and (tmp_path / "dear").exists()


def test_revision_uses_the_checkouts_generated_module(bisector, repo):
    repo.commit({".gitignore": "_v.py\n", "p/__init__.py": "from ._v import v\n",
                 "p/m.py": "def f(n: int): return n\n"})
    write("p/_v.py", "v = 1\n")
    diverge(bisector, ["HEAD:p/m.py", "p/m.py"], cases=5, status=0)


LIST = """#include <stdlib.h>
typedef struct node { struct node *next; char key; } Node;
Node *parse(const char *text) {
    Node *node = *text ? malloc(sizeof *node) : NULL;
    if (node) *node = (Node){ parse(text + 1), *text };
    return node;
}
int f(const Node *list) { return list && list->next && list->next->key == 'x' ? @@ : 0; }"""


def test_c_structs_and_constructors(bisector):
    files = versions("m.c", LIST)
    assert diverge(bisector, files, "-f", "f", status=1)["examples"][0]["call"] == (
        "f(&{.next = &{.next = NULL, .key = 120}, .key = 0})")
    made = diverge(bisector, files, "-f", "f", "--constructor", "parse", status=1)
    assert made["examples"][0]["call"] == 'f(parse("ax"))'
    diverge(bisector, files, "-f", "parse", status=0)


@pytest.mark.parametrize("source, old, new, flags", [
    ("long double f(int n) { return @@(n / 3.0L); }", "", "(double)", []),
    ("int f(const char *s) { return s[0] == 'o' && s[1] == 'n' ? @@ : 0; }", "1", "2",
     ["--types", "'on'|'off'"]),
    ("int f(const char *s, int len) { char c = len ? s[@@] : 0; return 0; }", "len - 1", "len", []),
    ("struct p { int x, y; }; struct p f(struct p a) { a.y += @@; return a; }", "1", "2", []),
])
def test_c_values(bisector, source, old, new, flags):
    diverge(bisector, versions("m.c", source, old, new), *flags, cases=30, status=1)


def test_erlang_tuple_and_list_points(bisector):
    files = versions("m.erl", ERLANG + "f(N) -> _ = {N, [N, [@@]]}, ok.")
    for point, value in (("4:tuple", "{0,[0,[2]]}"), ("4:list", "[0,[2]]"), ("4:list:2", "[2]")):
        answer = diverge(bisector, files, "--poi", point, cases=1, status=1)
        assert answer["examples"][0]["new_trace"] == [value]


def test_every_changed_function(bisector, repo, tmp_path):
    python = ("import os\ndef same(n: int): return n + {0} * 0\ndef kept(n: int): return n\n"
              "def differs(n: int): return {0}\n"
              f"def cleans(n: int): os.remove({str(tmp_path / 'dear')!r}); return {{0}}\n")
    for n in (1, 2):
        repo.commit({"m.py": python.format(n), "m.c": f"int g(int n) {{ return n * {n}; }}\n"})
    write("dear", "work")
    expected = {"same": "same", "differs": "mismatch", "cleans": "unchecked"}
    for files, more in ((["HEAD~:m.py", "m.py"], {}), (["HEAD~", "HEAD"], {"g": "mismatch"})):
        answer = diverge(bisector, files, cases=20, status=1)
        assert {f["function"]: f["outcome"] for f in answer["functions"]} == {**expected, **more}
    assert os.path.exists("dear")
    resumed = bisector.json("diverge", "--resume", "-n", 30, status=1)
    assert [f["cases"] for f in resumed["functions"]] == [30, 30, 30, 0]
    for name in ("text", "html"):
        assert "2 with a mismatch, 1 with none, 1 with no verdict" in bisector(
            "report", resumed["report"], "--format", name, status=1).stdout
