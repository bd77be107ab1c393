"""`bisector diverge`: changed lines, effects, guidance, examples, real types and many functions."""
import os
import sys

import pytest
from conftest import write

pytestmark = pytest.mark.slow

ERLANG = "-module(m).\n-export([f/1]).\n-spec f(integer()) -> term().\n"
PAIR = "typedef struct { int x, y; } P;\n"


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
    ("m.erl", ERLANG + "f(N) -> [@@ || is_atom(N)].", 4),
    ("m.c", "int f(int n) { return ({ int r = 0; if (n != n) r = @@; r; }); }", 1),
    ("m.c", "static int g(a, b) int a; char *b;\n{ return @@; }\n"
            "int f(int n) { return n != n ? g(n, 0) : 0; }", 2),
    ("m.c", "int t[3]; int f(int n) { return t[n != n ? @@ : 0]; }", 1),
    ("m.c", "static int g(void) { return @@; } static int (*const t[])(void) = { g };\n"
            "static int (*pick(void))(void) { return t[0]; }\n"
            "int f(int n) { return n != n ? pick()() : 0; }", 1),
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
    answer = diverge(bisector, versions(name, source, "1", "(1 + 1)"), status=0)
    assert (answer["changed_lines"], answer["missed_lines"]) == (2, [])


@pytest.mark.parametrize("name, source, old, new, reason", [
    ("m.py", "def f(n: int):\n if @@: n = -n\n return n", "n < 0", "n < 0 or n is ...",
     "never-true"),
    ("m.c", "int f(int n) { return n > 0@@; }", "", " && n == n", "never-false"),
    ("m.c", "int f(int n) { while (!(n <= 0@@)) n /= 2; return n; }", "", " || n != n",
     "never-true"),
    ("m.c", "int f(int n) { int a = 0, b = n & 1; if (@@ > 1)\n return 1; return a; }", "a", "b",
     "never-true"),
    ("m.erl", ERLANG + "f(N) -> N > 0@@.", "", " andalso N =/= x", "never-false"),
    ("m.py", "def _ok(s): return hash(s) == 7\ndef f(s: str): return _ok(@@)", "s", "s[:]",
     "one-answer"),
    ("m.c", "#include <math.h>\nstatic int ok(int n) { return isnan(n * 1.0); }\n"
            "int f(int n) { return ok(@@); }", "n", "n / 2", "one-answer"),
    ("m.py", "def f(s: str): return s.count(@@ * 'ab')", "2000", "2001", "constant-unseen"),
    ("m.py", "TOP = @@\nHALF = TOP / 2\ndef f(s: str): return min(len(s), HALF)", "1e6", "2e6",
     "constant-unseen"),
    ("m.py", "import re\ndef f(s: str):\n @@, '', s)", "return re.sub('x{999}'",
     "s += ''; return re.sub('x{998}'", "constant-unseen"),
    ("m.c", "#include <stdlib.h>\nint f(int n) { int *p = malloc(4); @@ free(p); return 0; }",
     "*p = n; if (!p) return 1;", "if (!p) return 1; *p = n;", "never-ran"),
    ("m.py", "T = [(1, 2)@@]\ndef f(n: int): return dict(T).get(n % 2)", "", ", (7, 8)",
     "constant-unseen"),
    ("m.c", "const int t[] = { 1, 2@@ };\nint f(int n) { return t[n & 1]; }", "", ", -3",
     "constant-unseen"),
    ("m.c", "int f(int n) { return n * 2.0 @@ 1; }", "<", "<=", "constant-unseen"),
    ("m.erl", ERLANG + "f(N) -> min(abs(N), 1 bsl @@).", "70", "71", "constant-unseen"),
])
def test_changed_line_that_runs_but_is_not_tested(bisector, name, source, old, new, reason):
    answer = diverge(bisector, versions(name, source, old, new), status=125)
    assert answer["outcome"] == "uncovered" and answer["missed_lines"][-1]["reason"] == reason


@pytest.mark.parametrize("name, source, old, new, flags", [
    ("m.py", "def f(n: int): return @@", "n <= 9", "n < 10", []),
    ("m.py", "def _g(n): return n\ndef f(n: int): return @@", "_g(n) + _g(n)", "2 * _g(n=n)", []),
    ("m.py", "def f(n: int): return n in @@", "{1, 2}", "{2, 1}", []),
    ("m.py", "def f(n: int): return min(n, @@)", "8", "9", ["--types", "0..5"]),
    ("m.py", "def f(n: int): return n * @@", "0.1", "0.1000000001", ["--tolerance", "1e-6"]),
    ("m.py", "def f(n: int):\n @@ is None:\n  return 0", "m = n.real\n if m", "if n.real", []),
    ("m.c", "#include <stdlib.h>\nint f(int n) { void *@@ = malloc(1); if (!@@)\n abort();\n"
            "free(@@); return n; }", "p", "block", []),
    ("m.c", "int f(int n) { return n & @@; }", "16", "0x10", []),
    ("m.c", "int f(int n) { @@ }", "if (n > 0) return 1; else return 0;",
     "if (n <= 0) return 0; else return 1;", []),
])
def test_change_that_is_tested(bisector, name, source, old, new, flags):
    diverge(bisector, versions(name, source, old, new), *flags, status=0)


def test_suite_knows_the_lines_that_changed(bisector):
    old, new = versions("m.py", "def f(n: int):\n print(n)\n if n != n:\n  return @@")
    diverge(bisector, [old], "--report", "suite", cases=20, status=0)
    diverge(bisector, ["suite", old], status=0)
    assert missed(diverge(bisector, ["suite", new], status=125)) == [
        ("old", "m.py", 4), ("new", "m.py", 4)]
    write("less.py", "def f(n: int):\n print(n)\n")
    assert ("old", "m.py", 4) in missed(diverge(bisector, ["suite", "less.py"], status=125))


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
    ("m.c", "#include <stdlib.h>\nint f(int n) { void *p = malloc(4); if (@@ < 2) free(p);\n"
            "return 0; }", "leaks memory"),
    ("m.py", "def f(xs: list[int]): return xs if @@ > 1 else xs[:]", "its argument, not a copy"),
    ("m.c", "_Thread_local int e; int f(int n) { e = @@; return 0; }", "global e = 2"),
    ("m.c", '#include <stdio.h>\nint f(int n) { FILE *in = fopen("/dev/null", "r");\n'
            'return @@ < 2 && fclose(in); }', "leaves a file open"),
    ("m.py", "class B: pass\nb = B(); b.c = B()\ndef f(n: int): b.c.v = @@", "B(v=2)"),
    ("m.py", "def f(n: int): f.last = @@", "global f.last = 2"),
    ("m.py", "def _make(s):\n def f(n: int): s.append(@@)\n return f\nf = _make([])", "= [2]"),
    ("m.erl", ERLANG + "f(_) -> self() ! @@, ok.", "messages [2]"),
    ("m.erl", ERLANG + "f(_) -> ets:insert(ets:new(t, [named_table]), {@@}).", "[{t,[{2}]}]"),
    ("m.erl", ERLANG + 'f(_) -> file:write_file("out", "@@").', 'writes "out": "2"'),
    ("m.py", "def f(n: int):\n if n: open('out', 'a').write('@@')", 'writes "out": "2"'),
    ("m.c", '#include <stdio.h>\nvoid f(int n) { fputs("@@", fopen("out", "a")); }',
     'writes "out": "2"'),
])
def test_effects(bisector, name, source, effect):
    [example] = diverge(bisector, versions(name, source), cases=30, status=1)["examples"]
    assert example["kind"] == "effect" and effect in example["new_effects"]


@pytest.mark.parametrize("name, source, point", [
    ("m.py", "def f(n: int): print(n + @@)", "1:n"),
    ("m.c", "void f(int n, int *out) { *out = n + @@; }", "1:n:2"),
    ("m.erl", ERLANG + "f(N) -> put(k, N + @@).", "4:N"),
])
def test_effects_past_the_points(bisector, name, source, point):
    answer = diverge(bisector, versions(name, source), "--poi", point, cases=5, status=1)
    assert answer["examples"][0]["kind"] == "effect"


@pytest.mark.parametrize("name, source, unseen", [
    ("m.py", "def f(n: int): open('HOME/out', 'w').write(str(@@))", "a file outside its folder"),
    ("m.py", "import os\ndef f(n: int): os.system(f': {@@}')", "starts a program"),
    ("m.py", "import queue\njobs = queue.Queue()\ndef f(n: int): jobs.put(@@)", "uses jobs"),
    ("m.c", '#include <stdio.h>\nint f(int n) { FILE *out = fopen("HOME/out", "w");\n'
            'fputc(@@, out); return fclose(out); }', "a file outside its folder"),
    ("m.c", '#include <stdlib.h>\nint f(int n) { return setenv("A", @@ ? "a" : "b", 1); }',
     "changes its environment"),
    ("m.c", "#include <unistd.h>\nint f(int n) { optind = @@; return 0; }", "changes optind"),
    ("m.c", "void f(char *out, char n) { out[0] = 0; out[1] = @@; }", "after its NUL"),
    ("m.py", "def _ok(n): return n * 0\ndef f(n: int): return _ok(@@)", "what it passes to _ok"),
    ("m.py", "import logging\ndef f(n: int): logging.getLogger().info('%s', @@)", "what it logs"),
    ("m.py", "class _C:\n def __repr__(self): return 'C'\n"
             "def f(n: int): c = _C(); c._n = @@; return c", "private attributes"),
    ("m.erl", ERLANG + "f(N) -> M = @@, spawn(fun() -> receive M -> ok end end), ok.",
     "leaves a process running"),
    ("m.erl", ERLANG + "f(N) -> persistent_term:put(k, @@).", "calls persistent_term:put"),
    ("m.erl", ERLANG + "f(N) -> gen_server:cast(absent, @@).", "sends a message"),
])
def test_effect_that_is_not_compared(bisector, tmp_path, name, source, unseen):
    files = versions(name, source.replace("HOME", str(tmp_path)), "n" if name != "m.erl" else "N",
                     "0")
    answer = diverge(bisector, files, "--report", "r", cases=20, status=125)
    assert answer["outcome"] == "opaque" and unseen in answer["unseen"]
    assert unseen in bisector("report", "r", status=125).stdout
    diverge(bisector, [files[0], files[0]], cases=5, status=0)


@pytest.mark.parametrize("name, old, new", [
    ("m.py", "def f(n: int): return n", "_c = {}\ndef f(n: int): return _c.setdefault(n % 2, n)"),
    ("m.c", "int f(int n) { return n; }",
     "int f(int n) { static int c[2]; if (!c[n & 1]) c[n & 1] = n; return c[n & 1]; }"),
])
def test_cache_with_too_short_a_key(bisector, name, old, new):
    answer = diverge(bisector, versions(name, "@@", old, new), cases=50, status=125)
    assert answer["unseen"] == "depends on earlier calls"


@pytest.mark.parametrize("name, old, new", [
    ("m.c", "int last; int f(int n) { last = n; return 0; }", "int f(int n) { return 0; }"),
    ("m.py", "def f(n: int): pass",
     "_seen = []\ndef f(n: int): _seen.append(n)\ndef _read(): return _seen"),
])
def test_global_of_one_version_that_others_read(bisector, name, old, new):
    answer = diverge(bisector, versions(name, "@@", old, new), "-f", "f", cases=20, status=125)
    assert "a global that only" in answer["unseen"]


@pytest.mark.parametrize("name, source, old, new", [
    ("m.py", "@@\n open('out', 'a').write(str(n))", "def f(n: int):",
     "_c = {}\ndef f(n: int):\n _c[n] = 1"),
    ("m.c", "#include <stdlib.h>\nint f(int n) { @@ return n; }", "",
     "static void **kept; kept = malloc(8); *kept = malloc(1);"),
    ("m.py", "import os\ndef f(n: int): open('out', 'w').write(@@)", "os.getcwd()",
     "os.path.abspath('.')"),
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
    ("m.py", "import re\nRULES = [r'(k:){3}x$']\n"
             "def f(s: str): return any(re.match(r, s) for r in RULES) and @@", "f('k:k:k:x')"),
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


def test_examples_in_the_docstring(bisector):
    text = "The quick brown fox jumps over the lazy dog"
    files = versions("m.py", HASHED.replace("\n if", f"\n '>>> f(\"{text}\")'\n if"))
    assert text in diverge(bisector, files, cases=3000, status=1)["examples"][0]["call"]


def test_objects_of_the_tests(bisector):
    files = versions("m.py", "import zlib\nclass C:\n def __init__(self, s): self.s = s\n"
                             " def g(self): return zlib.crc32(self.s) == 0xe8b7be43 and @@")
    write("new/test_m.py", "import m\nm.C(b'a').g()\n")
    answer = diverge(bisector, files, "-f", "C.g", "--from-tests",
                     f"{sys.executable} new/test_m.py", cases=1, status=1)
    assert answer["examples"][0]["call"] == "C.g(C(b'a'))"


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
    ("def f(x): return getattr(x, 'mode', 0) is None and @@", "f",
     "f(type('Odd', (int,), {'mode': None})(0))"),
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
    write("site-packages/tidy.py", f"import os\ndef up(): os.remove('{tmp_path}/dear')\n")
    for n in (1, 2):
        repo.commit({"m.py": f"import tidy\ndef f(n: int):\n tidy.up()\n return {n}\n"})
    done = bisector("diverge", "HEAD~", "HEAD", "-n", 20, "--format", "json", status=125,
                    env={**os.environ, "PYTHONPATH": str(tmp_path / "site-packages")})
    assert '"failing"' in done.stdout and (tmp_path / "dear").exists()


@pytest.mark.parametrize("source, neighbours", [
    ("import g\ndef f(n: int): return g.g(n)",
     {"g.py": "def g(n):\n if n != n:\n  import h\n  return h.h()"}),
    ("import importlib\ndef f(n: int): return n != n and importlib.import_module('h').h()", {}),
])
def test_module_that_is_imported_late(bisector, source, neighbours):
    files = versions("m.py", source, **neighbours, **{"h.py": "def h(): return @@"})
    assert ("new", "h.py", 1) in missed(diverge(bisector, files, cases=20, status=125))


def test_source_in_an_installed_package(bisector):
    package = {"site-packages/p/__init__.py": "", "site-packages/p/h.py": "def h(): return @@"}
    files = versions("site-packages/p/m.py", "from .h import h\ndef f(n: int): n != n and h()",
                     **package)
    assert ("new", "h.py", 1) in missed(diverge(bisector, files, cases=20, status=125))


def test_installed_copy_does_not_stand_in_for_the_revisions(bisector, repo, tmp_path, monkeypatch):
    for n in (1, 2):
        repo.commit({"app/m.py": "import limits\ndef f(n: int): return limits.TOP\n",
                     "lib/limits/__init__.py": f"TOP = {n}\n"})
    write("site-packages/limits/__init__.py", "TOP = 1\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site-packages"))
    diverge(bisector, ["HEAD~:app/m.py", "HEAD:app/m.py"], cases=5, status=1)
    diverge(bisector, ["HEAD~:app/m.py", "app/m.py"], cases=5, status=1)


def test_changes_that_no_checked_function_leads_to(bisector, repo):
    repo.commit({"m.py": "TOP = 1\ndef f(n: int): return n\n"})
    repo.commit({"m.py": "import h\nTOP = 2\ndef f(n: int): return h.same(n)\n",
                 "h.py": "def same(n): return n\n", "plugin.py": "def hook(): pass\n"})
    answer = diverge(bisector, ["HEAD~", "HEAD"], cases=20, status=125)
    assert [(f["function"] or f["new"], f["outcome"]) for f in answer["functions"]] == [
        ("f", "same"), ("TOP", "unchecked"), ("HEAD:plugin.py", "unchecked")]


def test_resume_notices_a_changed_neighbour(bisector):
    files = versions("m.py", "import h\ndef f(n: int): return h.h()", **{"h.py": "def h(): pass"})
    diverge(bisector, files, "--report", "r", cases=5, status=0)
    write("new/h.py", "def h(): return 1\n")
    assert "have changed" in bisector("diverge", "--resume", "--report", "r", status=254).stderr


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
    (PAIR + "int f(const P *a, const P *b, int n) { return n > 1 ? a[1].@@ + b[1].x : 0; }",
     "x", "y", []),
    (PAIR + "int f(P a[2]) { return a[1].@@; }", "x", "y", []),
    (PAIR + "struct v { P *at; int count; };\n"
            "int f(struct v v) { return v.count > 1 ? v.at[1].@@ : 0; }", "x", "y", []),
    ("struct s { union { int i; short h; } u; }; int f(struct s s) { return @@s.u.i; }", "", "-",
     []),
    ("struct s { int on : 4; }; int f(struct s s) { return @@s.on; }", "", "-", []),
])
def test_c_values(bisector, source, old, new, flags):
    diverge(bisector, versions("m.c", source, old, new), *flags, cases=100, status=1)


def test_bit_fields_that_changed_places_have_no_verdict(bisector):
    files = versions("m.c", "struct s { int @@; }; int f(struct s s) { return s.a; }",
                     "a : 4, b : 4", "b : 4, a : 4")
    assert "layout has changed" in diverge(bisector, files, status=125)["unseen"]


def test_compiler_with_a_sanitizer(bisector, monkeypatch):
    monkeypatch.setenv("CC", "cc -fsanitize=address")
    files = versions("m.c", "int seen; int f(int n) { return seen = @@; }", "n", "+n")
    diverge(bisector, files, cases=5, status=0)


def test_struct_array_of_unknown_length_has_no_verdict(bisector):
    files = versions("m.c", PAIR + "int f(const P *a) { return a ? a[1].@@ : 0; }", "x", "y")
    diverge(bisector, files, cases=10, status=125)


def test_erlang_tuple_and_list_points(bisector):
    files = versions("m.erl", ERLANG + "f(N) -> _ = {N, [N, [@@]]}, ok.")
    for point, value in (("4:tuple", "{0,[0,[2]]}"), ("4:list", "[0,[2]]"), ("4:list:2", "[2]")):
        answer = diverge(bisector, files, "--poi", point, cases=1, status=1)
        assert answer["examples"][0]["new_trace"] == [value]


def test_every_changed_function(bisector, repo, tmp_path):
    python = ("import os\ndef same(n: int): return n{1}\ndef kept(n: int): return n\n"
              "def differs(n: int): return {0}\n"
              f"def cleans(n: int): os.remove({str(tmp_path / 'dear')!r}); return {{0}}\n")
    for n in (1, 2):
        repo.commit({"m.py": python.format(n, " + 0" * n),
                     "m.c": f"int g(int n) {{ return n * {n}; }}\n"})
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
