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
    """Find the files of a script and of the objects named module.name, and all that they import.

    The modules in the folders `without` are left out, and their imports are not followed.
    """
    find_own_modules()
    pending = [script_path(script)]
    for name in names:
        pending += _files(name)
    reached = set()
    while pending:
        path = pending.pop()
        if path not in reached and path.parent not in without:
            reached.add(path)
            pending += _imported_files(path)
    return reached


def content_digest(paths: Iterable[StrPath]) -> str:
    """Return a short hash of what these files hold, whatever their names and order."""
    checksums = sorted(checksum(str(path)) for path in paths)
    return hashlib.sha256("".join(checksums).encode()).hexdigest()[:16]


def folder_digest(folder: Path) -> str:
    """Return a short hash of the files that lie directly in the folder."""
    return content_digest(path for path in folder.iterdir() if path.is_file())


@cache
def checksum(path: StrPath) -> str:
    """Return a file's SHA-256, reading it only once in a run."""
    return sha256(path)


@cache
def _imported_files(path: Path) -> list[Path]:
    try:
        tree = ast.parse(path.read_bytes())
    except (SyntaxError, ValueError):  # the job that imports it will say so
        return []
    files = []
    for node in _statements(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                files += _files(alias.name)
        elif isinstance(node, ast.ImportFrom):
            # The level counts the dots of a relative import.
            folder = str(path.parents[node.level - 1]) if node.level else None
            for alias in node.names:
                name = f"{node.module}.{alias.name}" if node.module else alias.name
                files += _files(name, folder)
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
            # A public name, such as mlregret.Tagger, stands for the module that defines it.
            rest = mlregret._MODULE_OF[rest[0]].split(".")[1:]
        return _along(rest, [str(PACKAGE)])
    if first in sys.stdlib_module_names and not folder:
        return []
    files = _along([first, *rest], [folder] if folder else sys.path)
    return [file for file in files if not {"site-packages", "dist-packages"} & set(file.parts)]


def _along(parts: list[str], folders: list[str]) -> list[Path]:
    """Return the files that importing a.b.c would run, given its parts and where to look."""
    files = []
    for part in parts:
        found = PathFinder.find_spec(part, folders)
        if not found:
            break
        if found.origin:
            files.append(Path(found.origin))
        # A namespace package's own list would look for its parent among the imported modules.
        folders = [str(Path(folder, part)) for folder in folders if Path(folder, part).is_dir()]
    return files
