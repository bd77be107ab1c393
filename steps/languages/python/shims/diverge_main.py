"""The Python adapter of `bisector diverge`: speaks the protocol of docs/diverge-adapters.md."""
from __future__ import annotations

import inspect
import os
import sys

from diverge_call import Caller
from diverge_load import Project, choices, find_function, load, parse
from diverge_patterns import documented_texts, samples
from diverge_points import Point, Refusal
from diverge_text import encode
from diverge_types import Types


def main() -> None:
    source, name, arity, *rest = sys.argv[1:]
    points = [Point(i // 4, rest[i], int(rest[i + 1]), rest[i + 2], int(rest[i + 3]))
              for i in range(0, len(rest), 4)]
    sys.argv = [source]
    os.set_inheritable(3, False)
    os.set_inheritable(4, False)
    with open(3) as requests, open(4, "w", encoding="utf-8", errors="backslashreplace") as answers:
        caller = Caller(source, bool(points))
        try:
            project, tree = Project(source, points), parse(source)
            if name == "*":  # nothing may run yet
                project.find_modules()
                project.add_late_imports()
                project.write_outline(project.outline_lines())
                print("choices any\nready", file=answers)
                return
            module = load(project, caller.hooks())
            if project.is_open:
                project.add_late_imports()
            caller.globals = project.finish()
            caller.callees.modules = list(project.modules)
            caller.coverage.handles = project.handles
            if not name and len(choices(module)) != 1:
                print(f"choices {', '.join(choices(module)) or 'none found'}\nready", file=answers)
                return
            name = name or choices(module)[0]
            function, owner = find_function(module, name)
            types = Types(module, tree)
            for constructor in os.environ["BISECT_CONSTRUCTORS"].split():
                types.add_constructor(constructor, *find_function(module, constructor))
            is_method = owner and not isinstance(
                inspect.getattr_static(owner, name.split(".")[-1]), (staticmethod, classmethod))
            texts = samples(project.patterns) + documented_texts(tree, name)
            types.add_probed_attributes(name)
            lines = [f"function {name}",
                     *types.describe(function, owner if is_method else None, int(arity)),
                     *(f"constant {encode(text)}" for text in texts), "ready"]
        except Refusal as refusal:
            answers.writelines(f"error {line}\n" for line in str(refusal).splitlines())
            return
        print(*lines, sep="\n", file=answers, flush=True)
        caller.serve(name, function, types, requests, answers)


if __name__ == "__main__":
    main()
