"""Imports a source file, rewriting in memory each of the project's files that it needs."""
from __future__ import annotations

import ast
import builtins
import importlib.machinery
import importlib.util
import inspect
import marshal
import os
import pathlib
import sys
import traceback
from collections.abc import Callable
from types import CodeType, ModuleType
from typing import Any

from diverge_cover import Prober
from diverge_effects import ClassScope, Global, class_variables, contents
from diverge_outline import Outline
from diverge_patterns import patterns_in
from diverge_points import Point, Refusal
from diverge_rewrite import rewrite
from diverge_text import is_library_path

CACHE = "../compiled"  # spares a restart the rewriting


def parse(path: str) -> ast.Module:
    try:
        with open(path, "rb") as file:
            return ast.parse(file.read(), path)
    except SyntaxError as error:
        raise Refusal(f"{os.path.basename(path)}:{error.lineno}: {error.msg}") from error


def of_version(folder: str) -> str:
    """A revision imports its own modules, even where the path leads into the checkout."""
    checkout, real = os.environ["BISECT_CHECKOUT"], os.path.realpath(folder)
    own = os.environ["BISECT_TREE"] + real[len(checkout):]
    is_inside = checkout and f"{real}/".startswith(f"{checkout}/")
    return own if is_inside and os.path.isdir(own) else folder


def set_path(source: str) -> None:
    """As it would be where the user stands, then the folders from the source's up to there."""
    start = os.environ["BISECT_STARTED_IN"]
    listed = [os.path.join(start, each) for each in os.getenv("PYTHONPATH", "").split(":") if each]
    sys.path[:] = map(of_version, listed + sys.path)
    top = os.environ["BISECT_TREE"] or start
    sys.path += [str(folder) for folder in pathlib.Path(source).parents
                 if folder.is_relative_to(top)]


def module_name(source: str) -> str:
    """Its dotted name within its package. Puts the package's parent on the path."""
    folder, file = os.path.split(source)
    names = [] if file == "__init__.py" else [os.path.splitext(file)[0].replace(".", "_")]
    sys.path.append(folder)
    while os.path.exists(os.path.join(folder, "__init__.py")):
        folder, package = os.path.split(folder)
        names.insert(0, package)
    sys.path.insert(0, folder)
    return ".".join(names)


class GeneratedModules:
    """Finds in the checkout a module that a revision lacks because git ignores it."""

    def find_spec(self, name: str, path: Any, _target: object = None) -> Any:
        tree, checkout = os.environ["BISECT_TREE"], os.environ["BISECT_CHECKOUT"]
        folders = [checkout + each[len(tree):] for each in path or sys.path
                   if tree and each.startswith(tree)]
        spec = importlib.machinery.PathFinder.find_spec(name, folders)
        if not spec or not spec.origin:
            return None
        import subprocess  # slow to load, and seldom needed
        asked = subprocess.run(["git", "-C", checkout, "check-ignore", "-q", spec.origin])
        return None if asked.returncode else spec


class Project:
    """The user's own modules, each with its points and probes, and their outline."""

    def __init__(self, source: str, points: list[Point]) -> None:
        self.source, self.points = source, points
        self.cache = os.path.abspath(CACHE)
        # For each real path: code, outline, next site, names that functions use, and assign.
        self.files: dict[str, tuple[CodeType, list[str], int, set[str], set[str]]] = {}
        self.modules: dict[str, str] = {}  # their real paths
        self.patterns: list[str] = []  # known only at the first start, which is when they count
        self.is_open = not os.path.exists(self.cache)
        if not self.is_open:
            self.files = marshal.loads(pathlib.Path(self.cache).read_bytes())
        for path in [source, *(point.path for point in points)]:
            self.add(path)

    def label(self, path: str) -> str:
        """The same in both versions, and empty for the source itself."""
        if path == os.path.realpath(self.source):
            return ""
        relative = os.path.relpath(path, os.path.dirname(os.path.realpath(self.source)))
        tree = os.environ["BISECT_TREE"]
        is_outside = tree and not path.startswith(os.path.realpath(tree))
        is_far = is_outside or relative.count("../") > 2
        return (os.path.basename(path) if is_far else relative).replace(" ", "_") + ":"

    def add(self, path: str) -> None:
        real = os.path.realpath(path)
        if real in self.files:
            return
        tree, label = parse(path), self.label(real)
        self.patterns += patterns_in(tree)
        first_site = max((each[2] for each in self.files.values()), default=0)
        outline = Outline(tree, label[:-1] or os.path.basename(path), label, first_site)
        rewrite(tree, [point for point in self.points if os.path.realpath(point.path) == real])
        ast.fix_missing_locations(Prober(outline).visit(tree))
        self.files[real] = (compile(tree, path, "exec", dont_inherit=True), outline.lines,
                            outline.next_site, outline.words, outline.rebound)

    def serve(self) -> None:
        loader = importlib.machinery.SourceFileLoader
        plain = loader.get_code

        def get_code(own: Any, name: str) -> CodeType | None:
            real = os.path.realpath(own.path)
            if self.is_open and not is_library_path(own.path) and not is_library_path(real):
                self.add(own.path)
            if real not in self.files:
                return plain(own, name)
            self.modules[name] = real
            return self.files[real][0]

        setattr(loader, "get_code", get_code)
        sys.meta_path.append(GeneratedModules())

    def add_late_imports(self, tree: ast.Module, package: str) -> None:
        """Outlines, without running them, the neighbours that functions import for themselves."""
        for node in ast.walk(tree):
            if isinstance(node, (ast.Import, ast.ImportFrom)):
                base = "." * getattr(node, "level", 0) + (getattr(node, "module", "") or "")
                for name in [base, *(base + "." * bool(base.strip(".")) + each.name
                                     for each in node.names)]:
                    self.add_module(name, package)

    def add_module(self, name: str, package: str) -> None:
        try:
            folders = None
            for part in importlib.util.resolve_name(name, package).split("."):
                spec = importlib.machinery.PathFinder.find_spec(part, folders)
                if not spec or not spec.origin or is_library_path(spec.origin):
                    return
                if spec.origin.endswith(".py"):
                    self.add(spec.origin)
                folders = list(spec.submodule_search_locations or [os.devnull])
        except (ImportError, Refusal, SyntaxError):  # then the import fails when it is reached
            pass

    def outline_lines(self) -> list[str]:
        return [line for each in self.files.values() for line in each[1]]

    def finish(self) -> list[Global]:
        """Writes the outline, and gives the globals that functions might change."""
        used = {word for each in self.files.values() for word in each[3]}
        assigned = {word[1:] for word in used if word[0] == "="}
        watched: dict[int, Global] = {}
        lines = self.outline_lines()
        for module, path in self.modules.items():
            scope, rebound = getattr(sys.modules.get(module), "__dict__", {}), self.files[path][4]
            for name in sorted(rebound | used & scope.keys()):
                if name in rebound or name[:2] != "__" and contents(scope[name]) is not None:
                    each = Global(self.label(path) + name, scope, name)
                    watched.setdefault(id(each if name in rebound else each.value), each)
            lines += [f"global {self.label(path)}{name}" for name in sorted(rebound | scope.keys())]
            for kind in [each for each in scope.values()
                         if inspect.isclass(each) and each.__module__ == module]:
                for name in class_variables(kind):
                    label = f"{self.label(path)}{kind.__name__}.{name}"
                    lines.append(f"global {label}")
                    if name in assigned or name in used and contents(vars(kind)[name]) is not None:
                        each = Global(label, ClassScope(kind), name)
                        watched[id(each)] = each
        self.write_outline(lines)
        return list(watched.values())

    def write_outline(self, lines: list[str]) -> None:
        if self.is_open:
            pathlib.Path(self.cache).with_name("outline").write_text("\n".join(lines), "utf-8")
            pathlib.Path(self.cache).write_bytes(marshal.dumps(self.files))
        self.is_open = False


def load(project: Project, hooks: dict[str, Any]) -> ModuleType:
    source = project.source
    vars(builtins).update(hooks)
    project.serve()
    set_path(source)
    name = module_name(source)
    loader = importlib.machinery.SourceFileLoader(name, source)
    spec = importlib.util.spec_from_file_location(name, source, loader=loader)
    assert spec
    try:
        if "." in name:
            return importlib.import_module(name)
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        loader.exec_module(module)
    except BaseException as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == source]
        raise Refusal(f"{os.path.basename(source)}:{lines[-1] if lines else 1}: "
                      f"importing it raised {error!r}") from error
    return module


def own_functions(module: ModuleType) -> list[str]:
    return [key for key, value in vars(module).items()
            if callable(value) and not inspect.isclass(value)
            and getattr(value, "__module__", None) == module.__name__]


def choices(module: ModuleType) -> list[str]:
    own = own_functions(module)
    return [key for key in own if not key.startswith("_")] or own


def find_function(module: ModuleType, name: str) -> tuple[Callable[..., Any], Any]:
    """The function, and the class in which it was found or None."""
    found: Any = module
    for part in name.split("."):
        owner, found = found, getattr(found, part, None)
    found = getattr(found, "fget", found) if isinstance(found, property) else found
    if not callable(found):
        raise Refusal(f"no function {name}; there are: "
                      + (", ".join(own_functions(module)) or "none"))
    return found, owner if inspect.isclass(owner) else None
