"""Digests of the source and the files that a job uses. Snakemake sees neither by content."""

import ast
import hashlib
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.machinery import PathFinder
from pathlib import Path

import mlregret
from mlregret.core.locations import PACKAGE
from mlregret.core.names import find_own_modules
from mlregret.storage.atomic import StrPath, sha256
from mlregret.workflow.job import script_path

#: The estimators import these, but no data set or fit depends on them.
DECODERS = (PACKAGE / "core" / "measures",)


def source_files(script: str, names: Iterable[str], without: tuple[Path, ...]) -> set[Path]:
    """Find the files of a script and of the objects named module.name, and all that they import."""
    find_own_modules()
    pending = [script_path(script), *(file for name in names for file in _files(name))]
    reached = set()
    while pending:
        path = pending.pop()
        if path not in reached and path.parent not in without:
            reached.add(path)
            pending += _imports(path)
    return reached


def content_digest(paths: Iterable[StrPath]) -> str:
    checksums = sorted(checksum(str(path)) for path in paths)
    return hashlib.sha256("".join(checksums).encode()).hexdigest()[:16]


def folder_digest(folder: Path) -> str:
    return content_digest(path for path in folder.iterdir() if path.is_file())


@cache
def checksum(path: StrPath) -> str:
    return sha256(path)


@cache
def _imports(path: Path) -> list[Path]:
    try:
        tree = ast.parse(path.read_bytes())
    except (SyntaxError, ValueError):  # the job that imports it will say so
        return []
    files = []
    for node in _statements(tree):
        if isinstance(node, ast.Import):
            files += [file for alias in node.names for file in _files(alias.name)]
        elif isinstance(node, ast.ImportFrom):
            folder = str(path.parents[node.level - 1]) if node.level else None
            names = (f"{node.module or ''}.{alias.name}".lstrip(".") for alias in node.names)
            files += [file for name in names for file in _files(name, folder)]
    return files


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """Yield every statement. ast.walk would visit the expressions too, which is much slower."""
    yield node
    for block in ("body", "orelse", "finalbody", "handlers", "cases"):
        for inner in getattr(node, block, ()):
            yield from _statements(inner)


@cache
def _files(name: str, folder: str | None = None) -> list[Path]:
    """Find each module along a dotted name, without importing. Skip installed packages."""
    first, *rest = name.split(".")
    if first == "mlregret" and not folder:
        if rest and rest[0] in mlregret._MODULE_OF:
            rest = mlregret._MODULE_OF[rest[0]].split(".")[1:]
        return _along(rest, [str(PACKAGE)])
    if first in sys.stdlib_module_names and not folder:
        return []
    files = _along([first, *rest], [folder] if folder else sys.path)
    return [file for file in files if not {"site-packages", "dist-packages"} & set(file.parts)]


def _along(parts: list[str], folders: list[str]) -> list[Path]:
    files = []
    for part in parts:
        found = PathFinder.find_spec(part, folders)
        if not found:
            break
        files += [Path(found.origin)] if found.origin else []
        # A namespace package's own list would look for its parent among the imported modules.
        folders = [str(Path(folder, part)) for folder in folders if Path(folder, part).is_dir()]
    return files
