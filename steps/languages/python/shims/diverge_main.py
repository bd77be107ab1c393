"""The Python adapter of `bisector diverge`: speaks the protocol of docs/diverge-adapters.md."""
from __future__ import annotations

import os
import sys

from diverge_call import Caller
from diverge_load import choose, load
from diverge_points import Point, Refusal
from diverge_types import Types


def main() -> None:
    source, name, arity, *rest = sys.argv[1:]
    points = [Point(i // 4, rest[i], int(rest[i + 1]), rest[i + 2], int(rest[i + 3]))
              for i in range(0, len(rest), 4)]
    sys.argv = [source]
    os.set_inheritable(3, False)
    os.set_inheritable(4, False)
    with open(3) as requests, open(4, "w", encoding="utf-8", errors="backslashreplace") as answers:
        caller = Caller(bool(points))
        try:
            module, tree = load(source, points, caller.hooks())
            name, function = choose(module, name)
            types = Types(module)
            lines = [f"function {name}", *types.describe(function, int(arity), tree), "ready"]
        except Refusal as refusal:
            answers.writelines(f"error {line}\n" for line in str(refusal).splitlines())
            return
        print(*lines, sep="\n", file=answers, flush=True)
        caller.serve(name, function, types, requests, answers)


if __name__ == "__main__":
    main()
