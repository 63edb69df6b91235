"""Versioned archives of arrays: NumPy's .npz with a JSON header, never a pickle."""

import json
import shlex
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from mlregret.core.errors import InputError
from mlregret.storage.atomic import StrPath, atomic

FORMAT_VERSION = 1


def damaged(path: StrPath) -> InputError:
    return InputError(
        f"{path} is cut short or altered. To rebuild it, run the same command again after: "
        f"rm {shlex.quote(str(Path(path).absolute()))}"
    )


def check_version(path: StrPath, header: dict[str, Any]) -> None:
    if header["format_version"] > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {header['format_version']}, and this release reads up to "
            f"version {FORMAT_VERSION}. Upgrade mlregret."
        )


def write_archive(
    path: StrPath, header: dict[str, Any], arrays: Iterable[tuple[str, np.ndarray]]
) -> None:
    """Write the arrays one by one, so that they need not all be in memory."""
    with atomic(path) as stream, zipfile.ZipFile(stream, "w") as archive:
        text = json.dumps({"format_version": FORMAT_VERSION, **header}, sort_keys=True)
        # A bare ZipInfo has a fixed date, which keeps the bytes the same from run to run.
        archive.writestr(zipfile.ZipInfo("header.json"), text)
        for name, array in arrays:
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def read_header(path: StrPath) -> dict[str, Any]:
    try:
        with zipfile.ZipFile(path) as archive:
            header = json.loads(archive.read("header.json"))
    except (zipfile.BadZipFile, KeyError) as error:
        raise damaged(path) from error
    check_version(path, header)
    return header


def read_arrays(path: StrPath) -> Iterator[tuple[str, np.ndarray]]:
    """One by one, in the order of writing."""
    read_header(path)
    try:
        with np.load(path, allow_pickle=False) as archive:
            yield from ((name, archive[name]) for name in archive if name != "header.json")
    except (zipfile.BadZipFile, ValueError, EOFError) as error:
        raise damaged(path) from error
