"""The source of a function that was passed from Python, whose files may be newer than the function."""

import ast
import importlib.util
import inspect
import logging
import sys
import textwrap
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib.machinery import ModuleSpec
from types import CodeType, ModuleType
from typing import Any

from hrbench.strategies.sources import SourceFile, import_graph, is_built_in, read_source

log = logging.getLogger(__name__)

_first_seen: dict[object, tuple[ModuleSpec | None, SourceFile | None]] = {}


def live_sources(function: Callable[..., Any]) -> tuple[SourceFile, ...]:
    """The source files that the function runs, without those that were edited since their import."""
    module = sys.modules.get(function.__module__)
    with suppress(OSError, TypeError):
        if module and (path := getattr(module, "__file__", "")).endswith(".py"):
            root = module.__spec__ or importlib.util.spec_from_file_location(module.__name__, path)
            specs = [spec for spec, _ in import_graph(root).values()] if root else []
            return tuple(file for spec in specs if (file := _as_imported(spec, function)))
        # A notebook's cell has no file, and Python may have kept its text.
        return (SourceFile(function.__name__, textwrap.dedent(inspect.getsource(function)).encode()),)
    return ()


def _as_imported(spec: ModuleSpec, function: Callable[..., Any]) -> SourceFile | None:
    file, module, function = read_source(spec), sys.modules.get(spec.name), inspect.unwrap(function)
    if not module or is_built_in(spec.name):
        return file
    # A reload gives a module a new spec. Each is kept here, so that no other gets its id.
    key = spec.name, id(module.__spec__), function, getattr(function, "__code__", None)
    if key not in _first_seen:
        _first_seen[key] = module.__spec__, file if _defines(file, module, function) else None
    if (imported := _first_seen[key][1]) != file:
        log.warning("%s is not what Python imported, and the imported code runs. Reload it.", spec.origin)
    return imported


def _defines(file: SourceFile, module: ModuleType, function: Callable[..., Any]) -> bool:
    """Whether a file gives the functions, defaults and constants that its module has. It calls nothing."""
    try:
        tree = ast.parse(file.text)
    except SyntaxError:
        return False
    names, functions = vars(module) | {function.__qualname__: function}, [function]
    values: dict[str, list[tuple[ast.expr, object]]] = {}
    for node in tree.body:
        match node:
            case ast.FunctionDef(name, arguments) | ast.AsyncFunctionDef(name, arguments):
                live: Any = inspect.unwrap(names.get(name, len))
                if inspect.isfunction(live) and live.__name__ == name:
                    functions.append(live)
                    written = [*arguments.defaults, *filter(None, arguments.kw_defaults)]
                    defaults = [*(live.__defaults__ or ()), *(live.__kwdefaults__ or {}).values()]
                    values[name] = list(zip(written, defaults, strict=False))
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, ast.expr() as value):
                # A script's variables are still being assigned.
                values[name] = [] if module.__name__ == "__main__" else [(value, names.get(name))]
    for expression, held in (pair for pairs in values.values() for pair in pairs):
        if not any(isinstance(node, ast.Call | ast.Lambda) for node in ast.walk(expression)):
            with suppress(Exception):
                if eval(ast.unparse(expression), dict(names)) != held:
                    return False
    compiled = set(_nested(compile(tree, "", "exec", dont_inherit=True)))
    own = (each for each in functions if getattr(each, "__globals__", None) is vars(module))
    return all(each.__code__ in compiled for each in own)


def _nested(code: CodeType) -> Iterator[CodeType]:
    for each in filter(inspect.iscode, code.co_consts):
        yield from (each, *_nested(each))
