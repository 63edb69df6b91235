"""Versioned archives of arrays: NumPy's .npz with a JSON header, never a pickle."""

import json
import shlex
import zipfile
from collections.abc import Container, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlregret.core.errors import InputError
from mlregret.storage.atomic import StrPath, atomic

#: Of predictions and prepared data. Models and scores have versions of their own.
FORMAT_VERSION = 2
#: Of predictions that have rules, which an earlier release would not obey.
VERSION_WITH_RULES = 3

_HEADER = "header.json"
#: A ZIP file has this many bytes before the name of its first entry.
_BYTES_BEFORE_NAME = 30


def damaged(path: StrPath) -> InputError:
    """Return the error for a stored file that cannot be read, with the command that removes it."""
    return InputError(
        f"{path} is cut short or altered. To rebuild it, run the same command again after: "
        f"rm {shlex.quote(str(Path(path).absolute()))}"
    )


def check_version(path: StrPath, header: dict[str, Any], newest: int = FORMAT_VERSION) -> None:
    """Refuse a file whose format is newer than this release can read."""
    if header["format_version"] > newest:
        raise InputError(
            f"{path} has format version {header['format_version']}, and this release reads up to "
            f"version {newest}. Upgrade mlregret."
        )


def write_archive(
    path: StrPath, header: dict[str, Any], arrays: Iterable[tuple[str, NDArray]]
) -> None:
    """Write the arrays one by one, so that they need not all be in memory."""
    with atomic(path) as stream, zipfile.ZipFile(stream, "w") as archive:
        text = json.dumps({"format_version": FORMAT_VERSION, **header}, sort_keys=True)
        # A bare ZipInfo has a fixed date, which keeps the bytes the same from run to run.
        archive.writestr(zipfile.ZipInfo(_HEADER), text)
        for name, array in arrays:
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def read_header(path: StrPath) -> dict[str, Any]:
    """Return what was stored about the arrays, without reading them."""
    try:
        with zipfile.ZipFile(path) as archive:
            header = json.loads(archive.read(_HEADER))
    except (zipfile.BadZipFile, KeyError) as error:
        raise damaged(path) from error
    check_version(path, header, newest=VERSION_WITH_RULES)
    return header


def read_arrays(path: StrPath, only: Container[str] | None = None) -> Iterator[tuple[str, NDArray]]:
    """Yield the archive's named arrays one by one, in the order of writing."""
    read_header(path)
    try:
        with np.load(path, allow_pickle=False) as archive:
            for name in archive:
                if name != _HEADER and (only is None or name in only):
                    yield name, archive[name]
    except (zipfile.BadZipFile, ValueError, EOFError) as error:
        raise damaged(path) from error


def is_archive(path: StrPath) -> bool:
    """Say whether the file begins as our archives do, even if it is cut short."""
    with Path(path).open("rb") as stream:
        start = stream.read(_BYTES_BEFORE_NAME + len(_HEADER))
    return start.startswith(b"PK") and start.endswith(_HEADER.encode())
