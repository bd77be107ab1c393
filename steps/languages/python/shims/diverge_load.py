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
from types import CodeType, FunctionType, ModuleType
from typing import Any

from diverge_cover import Prober
from diverge_effects import ClassScope, Global, class_variables, contents, is_handle, kept_by
from diverge_outline import Outline
from diverge_patterns import patterns_in
from diverge_points import Point, Refusal
from diverge_rewrite import rewrite
from diverge_text import INSTALLED, is_library_path, own_folders

CACHE = "../compiled"  # spares a restart the rewriting
MAX_PARTS = 200  # of globals, each of which is looked at after every call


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
    top = folder
    while os.path.exists(os.path.join(folder, "__init__.py")):
        top = folder
        folder, package = os.path.split(folder)
        names.insert(0, package)
    sys.path.insert(0, folder)
    if top != folder:
        own_folders.append(top + "/")
    return ".".join(names)


class OwnPackages:
    """Takes from the version a package that is also installed, as a copy or as a link to the
    checkout. Else both versions would run the same code."""

    def __init__(self, source: str) -> None:
        tops = (str(each) for each in pathlib.Path(source).parents if (each / ".git").exists())
        self.top = os.environ["BISECT_TREE"] or next(tops, "")

    def find_spec(self, name: str, path: Any, _target: object = None) -> Any:
        found = None if path or not self.top else self.find_elsewhere(name)
        if not found or not found.origin:
            return None
        own = of_version(os.path.dirname(found.origin))
        file = pathlib.Path(own, os.path.basename(found.origin))
        if INSTALLED.search(found.origin) and is_library_path(found.origin):
            copies = [each for depth in range(3) for each in pathlib.Path(self.top).glob(
                "*/" * depth + f"{name}/__init__.py") if is_top_package(each.parent, self.top)]
            file = copies[0] if len(copies) == 1 else file
        if str(file) == found.origin or not file.is_file():
            return found
        return importlib.util.spec_from_file_location(name, file)

    def find_elsewhere(self, name: str) -> Any:
        specs = (each.find_spec(name, None) for each in sys.meta_path
                 if each is not self and hasattr(each, "find_spec"))
        return next(filter(None, specs), None)


def is_top_package(folder: pathlib.Path, top: str) -> bool:
    """And not a copy that was built, or one that stands in for tests."""
    is_copy = any(part.startswith(("build", "test", ".")) for part in folder.relative_to(top).parts)
    return not (is_copy or (folder.parent / "__init__.py").exists()
                or is_library_path(f"{folder}/"))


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


def neighbours(folder: pathlib.Path) -> list[pathlib.Path]:
    """The modules in it and in the folders just below, and in all packages below those."""
    found = sorted([*folder.glob("*.py"), *folder.glob("*/*.py")])
    packages = [each.parent for each in found if each.name == "__init__.py"]
    found += [file for each in packages for file in sorted(each.rglob("*.py"))]
    return [file for file in found if not is_library_path(str(file))]


def global_line(prefix: str, name: str) -> str:
    return f"global {prefix}{name}" + " private" * name.startswith("_")


class Project:
    """The user's own modules, each with its points and probes, and their outline."""

    def __init__(self, source: str, points: list[Point]) -> None:
        self.source, self.points = source, points
        self.cache = os.path.abspath(CACHE)
        # For each real path: code, outline, next site, names that functions use, and assign.
        self.files: dict[str, tuple[CodeType, list[str], int, set[str], set[str]]] = {}
        self.modules: dict[str, str] = {}  # their real paths
        self.handles: dict[int, str] = {}  # as Coverage has them
        # Known only at the first start, which is when they count:
        self.patterns: list[str] = []
        self.imports: list[tuple[str, ast.Import | ast.ImportFrom]] = []  # each with its file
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
        self.imports += [(real, node) for node in ast.walk(tree)
                         if isinstance(node, (ast.Import, ast.ImportFrom))]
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
        sys.meta_path.insert(0, OwnPackages(self.source))
        sys.meta_path.append(GeneratedModules())

    def find_modules(self) -> str:
        """Makes imports lead to this version's files. Gives the source's module name."""
        self.serve()
        set_path(self.source)
        return module_name(self.source)

    def add_late_imports(self) -> None:
        """Outlines, without running them, the modules that functions may import for themselves."""
        searched = set()
        for path, node in self.imports:  # which grows meanwhile
            level = getattr(node, "level", 0)
            folders = [str(pathlib.Path(path).parents[level - 1])] if level else None
            base = [*filter(None, (getattr(node, "module", None) or "").split("."))]
            for each in node.names:
                self.add_module(base + each.name.split("."), folders)
            if path not in searched and self.files[path][3] & {"import_module", "__import__"}:
                searched.add(path)  # a name that is computed may be that of any neighbour
                for file in neighbours(pathlib.Path(path).parent):
                    self.add_if_sound(str(file))

    def add_module(self, parts: list[str], folders: list[str] | None) -> None:
        for part in parts:
            try:
                spec = (importlib.machinery.PathFinder.find_spec(part, folders) if folders
                        else importlib.util.find_spec(part))
            except (ImportError, ValueError):
                return
            if not spec or is_library_path(spec.origin or ""):
                return
            if spec.origin and spec.origin.endswith(".py"):
                self.add_if_sound(spec.origin)
            folders = list(spec.submodule_search_locations or [os.devnull])

    def add_if_sound(self, path: str) -> None:
        try:
            self.add(path)
        except (Refusal, SyntaxError):  # then the import fails when it is reached
            pass

    def find_handles(self, names: set[str]) -> None:
        sites = [line.split() for line in self.outline_lines()
                 if line.startswith(("site ", "true ", "false ", "varies "))] if names else []
        self.handles = {number: min(names.intersection(words[3:]))
                        for number, words in enumerate(sites) if not names.isdisjoint(words[3:])}

    def outline_lines(self) -> list[str]:
        return [line for each in self.files.values() for line in each[1]]

    def finish(self) -> list[Global]:
        """Writes the outline, and gives the globals that functions might change."""
        used = {word for each in self.files.values() for word in each[3]}
        assigned = {word[1:] for word in used if word[0] == "="}
        watched: dict[int, Global] = {}
        handles: set[str] = set()
        lines = self.outline_lines()
        for module, path in self.modules.items():
            scope, rebound = getattr(sys.modules.get(module), "__dict__", {}), self.files[path][4]
            for name in sorted(rebound | used & scope.keys()):
                if name in rebound or name[:2] != "__" and contents(scope[name]) is not None:
                    each = Global(self.label(path) + name, scope, name)
                    watched.setdefault(id(each if name in rebound else each.value), each)
            lines += [global_line(self.label(path), name)
                      for name in sorted(rebound | scope.keys())]
            handles |= {name for name in used & scope.keys() if is_handle(scope[name])}
            for kind in [each for each in scope.values()
                         if inspect.isclass(each) and each.__module__ == module]:
                for name in class_variables(kind):
                    label = f"{self.label(path)}{kind.__name__}.{name}"
                    lines.append(global_line(f"{self.label(path)}{kind.__name__}.", name))
                    if name in assigned or name in used and contents(vars(kind)[name]) is not None:
                        each = Global(label, ClassScope(kind), name)
                        watched[id(each)] = each
        hidden = self.hidden_state(used, assigned, watched)
        self.write_outline(lines + [f"global {each.label} private" for each in hidden])
        self.find_handles(handles)
        return [*watched.values(), *hidden]

    def hidden_state(self, used: set[str], assigned: set[str],
                     watched: dict[int, Global]) -> list[Global]:
        """What lasts between calls and is no variable of the user's modules or classes."""
        found: list[Global] = []
        stores = sorted((owner, name) for owner, _, name in (word.partition(".") for word in used)
                        if name in assigned)
        for module, path in self.modules.items():
            scope, prefix = getattr(sys.modules.get(module), "__dict__", {}), self.label(path)
            found += [Global(f"{prefix}{owner}.{name}", vars(scope[owner]), name)
                      for owner, name in stores
                      if isinstance(scope.get(owner), (ModuleType, FunctionType))]
            found += [Global(f"{prefix}{name}/{number}", {"": value}, "")
                      for name, function in scope.items()
                      if isinstance(function, FunctionType) and function.__module__ == module
                      for number, value in enumerate(kept_by(function))]
        queue = [*watched.values(), *found]
        seen = {id(each.value) for each in queue}
        for each in queue:
            for part in each.parts() if len(seen) < MAX_PARTS else []:
                if id(part.value) not in seen and len(seen) < MAX_PARTS:
                    seen.add(id(part.value))
                    queue.append(part)
                    found.append(part)
        return found

    def write_outline(self, lines: list[str]) -> None:
        if self.is_open:
            pathlib.Path(self.cache).with_name("outline").write_text("\n".join(lines), "utf-8")
            pathlib.Path(self.cache).write_bytes(marshal.dumps(self.files))
        self.is_open = False


def load(project: Project, hooks: dict[str, Any]) -> ModuleType:
    source = project.source
    vars(builtins).update(hooks)
    name = project.find_modules()
    loader = importlib.machinery.SourceFileLoader(name, source)
    spec = importlib.util.spec_from_file_location(name, source, loader=loader)
    assert spec
    try:
        if "." in name:
            module = importlib.import_module(name)
        else:
            module = sys.modules[name] = importlib.util.module_from_spec(spec)
            loader.exec_module(module)
    except BaseException as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == source]
        raise Refusal(f"{os.path.basename(source)}:{lines[-1] if lines else 1}: "
                      f"importing it raised {error!r}") from error
    if name not in project.modules or project.modules[name] != os.path.realpath(source):
        raise Refusal(f"{os.path.basename(source)}: the name {name} leads to another module")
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
