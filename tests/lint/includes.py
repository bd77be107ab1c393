"""Keeps the source in layers, as docs/architecture.md describes. Run it from the top folder."""
import collections
import pathlib
import re
import sys

# Low to high. A folder may include the layers before its own, and other folders of its own layer
# as long as that makes no cycle. A folder belongs to the longest name here that it starts with.
LAYERS = [
    "stats", "stats/search", "src/base", "src/model", "src/git", "src/remote", "steps/parsers",
    "steps", "reports", "src/space", "src/lab", "src/monitor", "src/engine", "src/cli",
    "src/questions/shared", "src/questions",
]
MAX_FILES_PER_FOLDER = 44
# These are compiled into the user's program, not into ours.
FOREIGN = "shims"

TEXTS = {
    str(path): path.read_text()
    for top in ("stats", "src", "steps", "reports")
    for path in sorted(pathlib.Path(top).rglob("*.[ch]"))
    if FOREIGN not in path.parts
}
INCLUDES = {
    path: [name for name in re.findall(r'^#include "(.+)"', text, re.M)
           if not name.startswith("generated/")]
    for path, text in TEXTS.items()
}
EDGES = [(path, name) for path, names in INCLUDES.items() for name in names]


def folder(path):
    return path.rpartition("/")[0]


def under(path, *folders):
    return path.startswith(tuple(name + "/" for name in folders))


def layer(path):
    return LAYERS.index(max((name for name in LAYERS if under(path, name)), key=len))


def routes(start, neighbours):
    """Maps everything that `start` reaches to a shortest route there."""
    found = {}
    queue = collections.deque([[start]])
    while queue:
        route = queue.popleft()
        for node in neighbours.get(route[-1], ()):
            if node not in found:
                found[node] = route + [node]
                queue.append(found[node])
    return found


def cycles(neighbours):
    found = (routes(node, neighbours).get(node) for node in sorted(neighbours, reverse=True))
    return sorted({frozenset(route): route for route in found if route}.values())


def check_layers():
    for path, name in EDGES:
        if name not in TEXTS:
            yield f"{path}: include {name} by its path from the top folder"
        elif layer(name) > layer(path):
            yield f"{path}: {name} is in a higher layer"
        elif under(name, "src/git") and not under(path, "src/git", "src/space"):
            yield f"{path}: only src/space may include {name}"
        elif under(name, "steps") and not under(name, "steps/parsers") and under(path, "reports"):
            yield f"{path}: reports know nothing of {name}, which runs things"


def check_cycles():
    folders = collections.defaultdict(list)
    for path, name in EDGES:
        if folder(path) != folder(name):
            folders[folder(path)].append(folder(name))
    for route in cycles(folders) + cycles(INCLUDES):
        yield "include cycle: " + " -> ".join(route)


def check_answers():
    """An answer comes from the report alone."""
    for path in TEXTS:
        if re.fullmatch(r"src/questions/.*/(state|answer|view)[^/]*", path):
            for name, route in routes(path, INCLUDES).items():
                if under(name, "src/engine", "src/git", "steps"):
                    yield "an answer must come from the report alone: " + " -> ".join(route)
                    break


def check_folder_sizes():
    for name, count in collections.Counter(map(folder, TEXTS)).items():
        if count > MAX_FILES_PER_FOLDER:
            yield f"{name}: {count} files, and the limit is {MAX_FILES_PER_FOLDER}"


def type_names(text):
    text = re.sub(r'/\*.*?\*/|//[^\n]*|"(\\.|[^"\\\n])*"|\'(\\.|[^\'\\])\'', "", text, flags=re.S)
    replaced = True
    while replaced:
        text, replaced = re.subn(r"\{[^{}]*\}", " ", text)
    for definition in re.findall(r"\btypedef\b([^;]*);", text):
        function_pointer = re.search(r"\(\*(\w+)\)", definition)
        yield (function_pointer or re.search(r"(\w+)\s*([(\[]|$)", definition))[1]


def check_type_names():
    """Each type name has one meaning in the whole program."""
    places = collections.defaultdict(list)
    for path, text in TEXTS.items():
        for name in type_names(text):
            places[name].append(path)
    for name, paths in sorted(places.items()):
        if len(paths) > 1:
            yield f"the type {name} is defined in " + " and ".join(paths)


def main():
    checks = (check_layers, check_cycles, check_answers, check_folder_sizes, check_type_names)
    problems = [problem for check in checks for problem in check()]
    for problem in problems:
        print(problem)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
