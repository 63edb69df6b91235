"""Digests of the source that a job runs. Snakemake itself does not see imported code."""

import ast
import hashlib
from collections.abc import Iterator
from functools import cache
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

import mlregret
from mlregret.core.locations import PACKAGE, PROJECT
from mlregret.experiment.learner_specs import own_modules_folder


def source_digest(script: str, model: dict[str, Any] | None = None) -> str:
    """Of a script, the library modules that it reaches, and the model's learner."""
    files = set(_reached(PROJECT / "scripts" / f"{script}.py"))
    for learner in _learners(model or {}):
        files |= _learner_files(learner)
    return hashlib.sha256(b"".join(sorted(map(_hash, files)))).hexdigest()[:16]


def folder_digest(*folders: Path) -> str:
    files = sorted(path for folder in folders for path in folder.iterdir() if path.is_file())
    return hashlib.sha256(b"".join(map(_hash, files))).hexdigest()[:16]


@cache
def _hash(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()


@cache
def _reached(start: Path) -> frozenset[Path]:
    reached, pending = set(), [start]
    while pending:
        if (path := pending.pop()) not in reached:
            reached.add(path)
            pending += _imports(path)
    return frozenset(reached)


@cache
def _imports(path: Path) -> list[Path]:
    names = [
        name
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.ImportFrom) and (node.module or "").split(".")[0] == "mlregret"
        for name in (f"{node.module}", *(f"{node.module}.{alias.name}" for alias in node.names))
    ]
    return [file for file in map(_module_file, names) if file.is_file()]


def _module_file(module: str) -> Path:
    return PACKAGE.joinpath(*module.split(".")[1:]).with_suffix(".py")


def _learners(spec: dict[str, Any]) -> Iterator[str]:
    if "learner" in spec:
        yield str(spec["learner"])
        for value in spec.get("parameters", {}).values():
            yield from _learners(value) if isinstance(value, dict) else ()


def _learner_files(learner: str) -> frozenset[Path]:
    """Ours, or a user's own module; found without importing it. Installed packages are left out."""
    module, _, name = learner.rpartition(".")
    if module == "mlregret" and name in mlregret._MODULE_OF:
        return _reached(_module_file(mlregret._MODULE_OF[name]))
    first, *rest = module.split(".")
    found = PathFinder.find_spec(first) or PathFinder.find_spec(first, [own_modules_folder()])
    for part in rest:
        folders = list(found.submodule_search_locations or []) if found else []
        found = PathFinder.find_spec(part, folders)
    if not found or not found.origin or "site-packages" in Path(found.origin).parts:
        return frozenset()
    return frozenset({Path(found.origin)})
