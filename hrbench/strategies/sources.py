"""The files that a strategy is made of: its module, and the user's own modules that this imports."""

import ast
import importlib.util
import inspect
import py_compile
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

from hrbench.base.digests import ABSENT, digest, file_digest
from hrbench.base.paths import PACKAGE
from hrbench.errors import InputError

SAME_BEHAVIOUR = {
    "5196a9963e4e794633633dfe1c2a1ac5458872b663928043a0aad68f3ae108ed": (
        "cd2cdd82350abcfee7e583a85f408a2aa56b35244ead0fafbe2a67299dffbc75"  # hdflow.py
    )
}
"""Built-in files that were edited without effect on any answer keep the digest that ledgers know them by."""
FILE_MODULE = "hrbench_strategy_"

_loaded: dict[ModuleType, list[str]] = {}


def source_digest(module: ModuleType, strategy: Any) -> str:
    """A built-in strategy has its own file alone, so that an upgrade does not make all work look undone."""
    digests = map(file_digest, _own_files(module).values() or [Path(inspect.getfile(strategy))])
    return " ".join(SAME_BEHAVIOUR.get(each, each) for each in digests)


def object_digest(strategy: Any) -> str:
    """A notebook's function has no file, and is known by its own text where Python has kept that."""
    with suppress(OSError, TypeError, KeyError):
        return source_digest(sys.modules[strategy.__module__], strategy)
    with suppress(OSError, TypeError):
        return digest(inspect.getsource(strategy))
    return ABSENT


def source_texts(strategy: Any) -> dict[str, bytes]:
    """For people to read. A file's name has the start of the digest that `study.json` gives for it."""
    with suppress(OSError, TypeError, KeyError):
        files = _own_files(sys.modules[strategy.__module__]).values() or [Path(inspect.getfile(strategy))]
        return {f"{file.stem}.{file_digest(file)[:8]}.py": file.read_bytes() for file in files}
    with suppress(OSError, TypeError):
        text = inspect.getsource(strategy)
        return {f"{strategy.__name__}.{digest(text)[:8]}.py": text.encode()}
    return {}


def run_again_if_edited(module: ModuleType) -> None:
    """In a notebook, the old code would otherwise answer under the digest of the new."""
    digests = _digests(module)
    if _loaded.setdefault(module, digests) != digests:
        _own_files.cache_clear()
        for each in filter(None, map(sys.modules.get, reversed(_own_files(module)))):
            assert each.__spec__ and each.__spec__.loader
            each.__spec__.loader.exec_module(each)
        _loaded[module] = _digests(module)


def is_library(path: Path) -> bool:
    """Whether a file is Python's, hrbench's or an installed package's."""
    return (
        _is_installed(path)
        or path.is_relative_to(PACKAGE)
        or path.is_relative_to(sysconfig.get_path("stdlib"))
    )


def _digests(module: ModuleType) -> list[str]:
    return [file_digest(path) for path in _own_files(module).values() if path.exists()]


@cache
def _own_files(module: ModuleType) -> dict[str, Path]:
    """By reading the import statements, so that those inside functions count before they have run."""
    package = module.__name__.partition(".")[0]
    if package == "hrbench" or not module.__spec__:
        return {}
    found, queue = {}, [module.__spec__]
    # A file that a manifest names by its path is no package's, and imports the files beside it.
    folder = Path(str(module.__file__)).parent if package.startswith(FILE_MODULE) else None
    for spec in queue:
        if spec.name not in found and spec.origin and spec.origin.endswith(".py"):
            found[spec.name] = Path(spec.origin)
            # Python trusts its cached bytecode by the source's size and date, unless it was compiled so.
            with suppress(OSError):
                py_compile.compile(
                    spec.origin, quiet=2, invalidation_mode=py_compile.PycInvalidationMode.CHECKED_HASH
                )
            queue += [own for name in _imported(spec) for own in _own_modules(name, package, folder)]
    return found


def _imported(spec: ModuleSpec) -> Iterator[str]:
    """Some of these are names within a module, and no module."""
    yield spec.parent or ""
    with suppress(SyntaxError):
        for node in ast.walk(ast.parse(Path(str(spec.origin)).read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                with suppress(ImportError):
                    base = importlib.util.resolve_name("." * node.level + (node.module or ""), spec.parent)
                    yield from (f"{base}.{alias.name}" for alias in node.names)


def _own_modules(name: str, package: str, folder: Path | None) -> Iterator[ModuleSpec]:
    """A module after the packages that hold it, unless it is Python's, hrbench's or a library's."""
    top, *rest = name.split(".")
    if top in ("", "hrbench", "__main__", *sys.stdlib_module_names):
        return
    spec = importlib.util.find_spec(top)
    places = [spec.origin] if spec and spec.origin else spec and spec.submodule_search_locations
    if not spec or (top != package and any(_is_installed(Path(place)) for place in places or ())):
        return
    beside = folder and PathFinder.find_spec(top, [str(folder)])
    if beside and beside.origin and spec.origin and not Path(beside.origin).samefile(spec.origin):
        raise InputError(
            f"{beside.origin}: Python has one module called {top}, and that is {spec.origin}. "
            "Rename one of them."
        )
    yield spec
    for part in rest:
        # This finder imports nothing.
        if not (spec := PathFinder.find_spec(f"{spec.name}.{part}", spec.submodule_search_locations or [])):
            return
        yield spec


def _is_installed(path: Path) -> bool:
    return bool({"site-packages", "dist-packages"} & {*path.parts})
