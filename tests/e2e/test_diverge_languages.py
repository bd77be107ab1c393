"""`bisector diverge`: the points, types and failures of each language."""
import json
import pathlib
import textwrap

import pytest
from conftest import write

pytestmark = pytest.mark.slow


def versions(suffix, source, old, new):
    """Two files that differ in what stands for the `@@` of the source."""
    return [write(f"{side}/m.{suffix}", textwrap.dedent(source).replace("@@", text))
            for side, text in (("old", old), ("new", new))]


def examples(bisector, files, *flags, cases=1000):
    answer = bisector.json("diverge", *files, "--cases", cases, *flags, status=1)
    return {example["kind"]: example for example in answer["examples"]}


def calls(*arguments, **options):
    return {kind: example["call"] for kind, example in examples(*arguments, **options).items()}


def traced(bisector, path, points, types):
    """The values of each point on the one input that `types` allows, by way of a saved suite."""
    flags = [word for point in points for word in ("--poi", point)]
    bisector("diverge", path, "-f", "f", "--types", types, "--report", "suite", *flags, status=0)
    [case] = [case for line in pathlib.Path("suite").read_text().splitlines()
              for case in json.loads(line).get("saved", [])]
    assert case["ending"] == "return", case
    values = {point: [] for point in points}
    for line in case["values"].splitlines():
        index, value = line.split(" ", 1)
        values[list(points)[int(index)]].append(value)
    return values


def test_erlang_points(bisector):
    source = write("m.erl", """\
        -module(m).
        -export([f/1]).
        f(N) ->
            {A, [B | _]} = {N, [N + 1]},
            L = [X * 2 || X <- lists:seq(1, B), X rem 2 =:= 0, hd(N)] ++ [Y || Y <- [1]],
            if A > 9 -> big; true -> small end,
            case {A, L} of {C, _} when C < 0 -> minus; {D, _} -> D end,
            try 1 div (N - 3) catch error:Why -> Why end,
            (fun(Z) when Z > 5 -> Z; (_) -> 0 end)(N),
            sign(N), sign(-N), other:twice(N).
        sign(S) when S > 0 -> 1;
        sign(_) -> -1.
        """)
    write("other.erl", "-module(other).\n-export([twice/1]).\ntwice(V) -> V * 2.\n")
    expected = {
        "3:N": ["3"], "4:A": ["3"], "4:B": ["4"], "4:N:2": ["3"], "5:seq": ["[1,2,3,4]"],
        "5:X:2": ["1", "2", "3", "4"], "5:X:3": ["1", "2", "3", "4"], "5:comprehension": ["[]"],
        "5:lc:2": ["[1]"], "6:if": ["small"], "6:A": ["3"], "7:case": ["3"], "7:C": [],
        "7:C:2": ["3"], "7:D": ["3"], "8:try": ["badarith"], "8:Why": ["badarith"],
        "9:Z:2": ["3"], "10:sign:2": ["-1"], "10:other:twice": ["6"], "11:S": ["3"],
        "11:S:2": ["3", "-3"], "other.erl:3:V": ["3"]}
    assert traced(bisector, source, expected, "3") == expected
    done = bisector("diverge", source, "--poi", "6:Q", status=254)
    assert "m.erl:6: no point Q; on that line: if, A" in done.stderr


def test_erlang_types(bisector):
    files = versions("erl", """\
        -module(m).
        -export([f/6]).
        -record(job, {name :: atom(), weight :: float(), urgent :: boolean()}).
        -type tree(T) :: leaf | {node, tree(T), T, tree(T)}.
        -type chain() :: stop | {-3..3, chain()}.
        -spec f(tree(byte()), #job{}, #{id := pos_integer(), tag => binary()}, C, string(),
                [a | b, ...]) -> term() when C :: chain().
        f(Tree, #job{name = N, weight = W, urgent = U}, #{id := Id}, Chain, Text, [First | _])
          when is_atom(N), is_float(W), is_boolean(U), Id > 0 ->
            case {Tree, Chain} of
                {{node, _, _, _}, {_, _}} when Id > 70, Text =/= "", First =:= b -> @@;
                _ -> 0
            end.
        """, "1", "2")
    answer = bisector.json("diverge", *files, "--cases", 1000, status=1)
    assert answer["raised"] == 0
    assert answer["examples"][0]["call"] == (
        'f({node,leaf,0,leaf}, {job,a,0.0,false}, #{id => 71}, {0,stop}, "a", [b])')


def test_erlang_misbehaviour(bisector):
    files = versions("erl", """\
        -module(m).
        -export([f/1, loop/0, grow/1]).
        -spec f(0..5) -> term().
        f(N) -> io:format("return 0~n"), io:format(standard_error, "ready~n", []), @@.
        loop() -> loop().
        grow(L) -> grow([lists:seq(1, 1000) | L]).
        """, "{N, self()}", "case N of 1 -> loop(); 2 -> halt(3); 3 -> throw(up); 4 -> grow([]); "
                            "5 -> receive never -> 0 end; _ -> {N, self()} end")
    answer = bisector.json("diverge", *files, "-f", "f/1", "--call-timeout", "300ms",
                           "-n", 99, "--memory", 100, status=1)
    assert (answer["cases"], answer["mismatches"]) == (6, 5)
    assert {e["kind"]: e["call"] for e in answer["examples"]} == {
        "new-timeout": "f(1)", "new-crash": "f(2)", "exception": "f(3)"}


def test_python_points(bisector):
    source = write("m.py", """\
        def f(n):
            a, (b, *_) = n, [n + 1]
            evens = [x for x in range(b) if x % 2 == 0]
            if a > 9: pass
            try: 1 // (n - 3)
            except ZeroDivisionError as why: a += 1
            match evens:
                case [_, last] if last > 5: pass
            box = type("Box", (), {})(); box.size = max(a, 7, key=lambda v: -v)
            while (k := n) > 2: n -= 1
            return {"z": {2, 1}, "a": box} if n else None
        """)
    expected = {
        "1:n": ["3"], "2:b": ["4"], "2:n:2": ["3"], "3:comprehension": ["[0, 2]"],
        "3:x:2": ["0", "1", "2", "3"], "3:range": ["range(0, 4)"], "4:if": ["False"],
        "6:a": ["4"],
        "7:match": ["[0, 2]"], "8:last": ["2"], "8:last:2": ["2"], "9:box.size": ["4"],
        "9:max": ["4"], "9:v": ["4", "7"], "10:k": ["3", "2"], "10:while": ["True", "False"],
        "11:if": ["{'a': Box(size=4), 'z': {1, 2}}"]}
    values = traced(bisector, source, [*expected, "5:try", "6:why"], "3")
    assert values.pop("6:why") == values["5:try"]
    assert values.pop("5:try")[0].startswith("ZeroDivisionError(")
    assert values == expected


def test_python_types(bisector):
    files = versions("py", """\
        from __future__ import annotations
        import dataclasses, enum
        from typing import Literal, NamedTuple, Optional
        class Colour(enum.Enum):
            RED = 1
            BLUE = 2
        class Size(NamedTuple):
            width: float
        @dataclasses.dataclass
        class Node:
            colour: Colour
            next: Optional[Node]
        def f(node: Node, size: Size, table: dict[str, bytes], tags: set[int],
              *, mode: Literal["r", "w"], flag: bool = False):
            assert size.width + 1 is not None and type(tags) is set and type(flag) is bool
            if node.next and node.colour is Colour.BLUE and table and mode == "w":
                return @@
        """, "1", "2")
    assert calls(bisector, files) == {"value": (
        "f(Node(colour=Colour.BLUE, next=Node(colour=Colour.RED, next=None)), Size(0), "
        "{'': b''}, set(), mode='w')")}


def test_python_constants_and_changed_arguments(bisector):
    files = versions("py", """\
        def f(word: str, items: list[int]):
            if word == "shibboleth":
                @@
        """, "items.sort()", "pass")
    assert examples(bisector, files)["value"]["old_trace"][0].startswith("None, leaving")


def test_python_misbehaviour(bisector):
    files = versions("py", """\
        import os, sys
        def f(n):
            print("return 0"); os.write(1, b"v 0 1\\n"); print("x" * 99999, file=sys.stderr)
            sys.stdin.read()
            while @@ and n == 1:
                try:
                    while True: pass
                except BaseException: pass
            if @@ and n == 2: os.abort()
            if @@ and n == 3: sys.exit(4)
            if @@ and n == 4: return [b"x" * 10 ** 7 + bytes(i) for i in range(100)]
            return n
        """, "False", "True")
    answer = bisector.json("diverge", *files, "--types", "0..5", "--call-timeout", "300ms",
                           "-n", 99, "--memory", 60, "--example", 2, status=1)
    assert (answer["cases"], answer["mismatches"]) == (6, 4)
    assert {e["kind"]: e["call"] for e in answer["examples"]} == {
        "new-timeout": "f(1)", "new-crash": "f(2)", "exception": "f(3)"}


def test_c_points(bisector):
    source = write("m.c", """\
        #include <string.h>
        struct pair { int left; double right; };
        int absent(void);
        int main(void) { return absent(); }
        static int twice(int v) { return 2 * v; }
        int f(const char *text, int n)
        {
            int total = 0, *at = &total, row[2] = { 5, 6 };
            for (int i = 0; i < n; i++)
                total += text[i] == 'b' ? row[1] : n * i; /* total */
            struct pair p; p.right = total / 4.0;
            *at = twice(n);
            const char *rest = strchr(text, 'b');
            return total++ + (rest != 0);
        }
        """)
    expected = {
        "6:text": ['"abc"'], "6:n": ["3"], "8:total": ["0"], "9:i": ["0"],
        "9:i:2": ["0", "1", "2", "3"], "9:i:3": ["0", "1", "2"], "10:total": ["0", "6", "12"],
        "10:text": ["97", "98", "99"], "10:i:2": ["0", "2"], "10:row": ["6"], "11:right": ["3.0"],
        "12:at": ["6"], "12:twice": ["6"], "13:rest": ['"bc"'], "14:total": ["6"], "5:v": ["3"]}
    assert traced(bisector, source, expected, '"abc", 3') == expected
    done = bisector("diverge", source, "--poi", "9:j", status=254)
    assert "m.c:9: no point j; on that line: i, i, n, i" in done.stderr


@pytest.mark.parametrize("source, old, new, found", [
    ("int f(int a, int b) { return @@; }", "((long)a + b) / 2", "(a + b) / 2", "value"),
    ("double f(float x) { return @@; }", "x > 2.5f", "x >= 2.5f", "f(2.5)"),
    ("typedef unsigned long long u64; u64 f(u64 x) { return @@; }", "x", "x + 1 ? x : 0",
     "f(18446744073709551615)"),
    ("void f(char *s) { for (; *s; s++) if (@@) *s = '_'; }", "*s <= ' '", "*s == ' '", "value"),
    ("int f(const unsigned char *b, int len) { return len > 2 ? b[@@] : 0; }",
     "len - 1", "len", "f({0, 0, 0}, 3)"),
    ("void f(int in, int *out) { *out = @@; }", "in", "in == 77 ? 0 : in", "f(77, {0})"),
    ("int f(const short v[3]) { return @@; }", "v[2] > 4", "v[2] > 5", "f({0, 0, 5})"),
])
def test_c_signatures(bisector, source, old, new, found):
    result = calls(bisector, versions("c", source, old, new), cases=300)
    assert found in (*result, *result.values())


def test_c_misbehaviour(bisector):
    files = versions("c", """\
        #include <stdio.h>
        #include <stdlib.h>
        #include <string.h>
        int helper(int);
        int f(int n)
        {
            puts("return 0");
            while (@@ && n == 1) {}
            if (@@ && n == 2) return *(volatile int *)0;
            if (@@ && n == 3) exit(0);
            while (@@ && n == 4) memset(malloc(1 << 20), 1, 1 << 20);
            if (@@ && n == 5) return f(n) + 1;
            return helper(n);
        }
        """, "0", "1")
    for side in ("old", "new"):
        write(f"{side}/helper.c", "int helper(int n) { return n + OFFSET; }")
    answer = bisector.json("diverge", *files, "--types", "0..6", "--call-timeout", "300ms",
                           "-n", 99, "--memory", 40, "--cflags", "helper.c -DOFFSET=1", status=1)
    assert (answer["cases"], answer["mismatches"]) == (7, 5)
    assert {e["kind"]: (e["call"], e["new_detail"]) for e in answer["examples"]} == {
        "new-timeout": ("f(1)", ""), "new-crash": ("f(2)", "SIGSEGV")}


SOURCES = {"erl": "-module(m).\n-export([f/1]).\n-spec f(byte()) -> byte().\nf(N) -> N @@.\n",
           "py": "import os\n\ndef f(n: int):\n    return n @@\n",
           "c": "#define ONE \\\n 1\nint f(int n) {\n return n @@; }\n"}


@pytest.mark.parametrize("suffix", SOURCES)
def test_bom_and_crlf_and_syntax_errors(bisector, suffix):
    old, new = versions(suffix, SOURCES[suffix], "", "+ * )")
    assert f"m.{suffix}:4" in bisector("diverge", old, new, status=254).stderr
    new.write_bytes(b"\xef\xbb\xbf" + old.read_bytes().replace(b"\n", b"\r\n"))
    before = new.read_bytes()
    bisector("diverge", old, new, "-n", 20, "--poi", "4:N" if suffix == "erl" else "4:n", status=0)
    assert new.read_bytes() == before and list(new.parent.iterdir()) == [new]
