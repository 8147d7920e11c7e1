"""Which source files a module depends on, found without running any."""

import ast
import hashlib
import sys
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec, resolve_name
from pathlib import Path

_DATA_SUFFIXES = (".jinja", ".txt", ".css", ".js")


def imported_files(*modules: str) -> set[Path]:
    """The files of these modules, and of all that they import from Alphaloom or their own packages, lazily too."""
    return set(_closure(modules).values())


def source_hash(*modules: str) -> str:
    """A hash of the `imported_files`. It is the same for a checkout and for a wheel built from it."""
    digest = hashlib.sha256()
    for name, path in sorted(_closure(modules).items()):
        digest.update(name.encode() + b"\0" + path.read_bytes())
    return digest.hexdigest()


def _closure(modules: tuple[str, ...]) -> dict[str, Path]:
    packages = {"alphaloom", *(name.partition(".")[0] for name in modules)}
    files: dict[str, Path] = {}
    waiting = list(modules)
    while waiting:
        name = waiting.pop()
        if name not in files and name.partition(".")[0] in packages and (path := _file_of(name)):
            files[name] = path
            waiting += [name.rpartition(".")[0], *_imports(name, path, path.read_bytes())]
            files |= _data_beside(name, path)
    return files


def _data_beside(name: str, module: Path) -> dict[str, Path]:
    """A package's templates and lists, which count as part of its `__init__.py`."""
    if module.name != "__init__.py":
        return {}
    return {f"{name}/{path.name}": path for path in module.parent.iterdir() if path.suffix in _DATA_SUFFIXES}


@cache
def _file_of(name: str) -> Path | None:
    """None for a name within a module, such as a class's."""
    if file := getattr(sys.modules.get(name), "__file__", None):
        return Path(file)
    package, *inner = name.split(".")
    spec = getattr(sys.modules.get(package), "__spec__", None) or find_spec(package)
    places = [Path(folder, *inner) for folder in (spec and spec.submodule_search_locations) or ()]
    candidates = (file for place in places for file in (place / "__init__.py", place.with_suffix(".py")))
    return next((file for file in candidates if file.is_file()), None)


@cache
def _imports(name: str, path: Path, source: bytes) -> list[str]:
    package = name if path.name == "__init__.py" else name.rpartition(".")[0]
    return list(_named_in(ast.parse(source), package)) if path.suffix == ".py" else []


def _named_in(node: ast.AST, package: str) -> Iterator[str]:
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        module = resolve_name("." * node.level + (node.module or ""), package)
        yield module
        yield from (f"{module}.{alias.name}" for alias in node.names)
    elif not isinstance(node, ast.expr):  # most of a tree, and never an import
        for child in ast.iter_child_nodes(node):
            yield from _named_in(child, package)
