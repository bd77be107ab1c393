"""Imports a source file, rewriting in memory each file that has points."""
from __future__ import annotations

import ast
import builtins
import importlib.machinery
import importlib.util
import inspect
import os
import pathlib
import sys
import traceback
from collections.abc import Callable
from types import CodeType, ModuleType
from typing import Any

from diverge_points import Point, Refusal
from diverge_rewrite import rewrite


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


def serve_rewritten(codes: dict[str, CodeType]) -> None:
    loader = importlib.machinery.SourceFileLoader
    plain = loader.get_code

    def get_code(self: Any, name: str) -> CodeType | None:
        return codes.get(os.path.realpath(self.path)) or plain(self, name)

    setattr(loader, "get_code", get_code)


def load(source: str, points: list[Point], hooks: dict[str, Any]) -> tuple[ModuleType, ast.Module]:
    tree = parse(source)
    vars(builtins).update(hooks)
    serve_rewritten({
        os.path.realpath(path):
            compile(rewrite(parse(path), [p for p in points if p.path == path]), path, "exec",
                    dont_inherit=True)
        for path in {point.path for point in points}})
    set_path(source)
    name = module_name(source)
    loader = importlib.machinery.SourceFileLoader(name, source)
    spec = importlib.util.spec_from_file_location(name, source, loader=loader)
    assert spec
    try:
        if "." in name:
            return importlib.import_module(name), tree
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        loader.exec_module(module)
    except BaseException as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == source]
        raise Refusal(f"{os.path.basename(source)}:{lines[-1] if lines else 1}: "
                      f"importing it raised {error!r}") from error
    return module, tree


def choose(module: ModuleType, name: str) -> tuple[str, Callable[..., Any]]:
    own = [key for key, value in vars(module).items()
           if callable(value) and not inspect.isclass(value)
           and getattr(value, "__module__", None) == module.__name__]
    if not name:
        public = [key for key in own if not key.startswith("_")] or own
        if len(public) != 1:
            raise Refusal(f"choose a function with --function: {', '.join(public) or 'none found'}")
        name = public[0]
    found: Any = module
    for part in name.split("."):
        found = getattr(found, part, None)
    if not callable(found):
        raise Refusal(f"no function {name}; there are: {', '.join(own) or 'none'}")
    return name, found
