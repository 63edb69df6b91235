"""A fitted pipeline as a file: a zip of one JSON header and arrays."""

import json
import math
import zipfile
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from mlregret.core.errors import InputError
from mlregret.learners.pipeline import MethodPipeline
from mlregret.models.narrowing import narrowed, restored
from mlregret.models.object_tree import Packer, Unpacker
from mlregret.storage.archives import check_version, write_archive
from mlregret.storage.atomic import StrPath

_KIND = "mlregret model"
_VERSION = 4


def save_model(
    path: StrPath, pipeline: Pipeline, about: dict[str, Any], parts: dict[str, Any] | None = None
) -> None:
    """Write a fitted pipeline and `about` to a file. The same fit gives the same bytes.

    `about` holds JSON values. `parts` may hold arrays too, and is read only on request.
    """
    check_is_fitted(pipeline[-1])
    packer = Packer()
    steps = packer.pack(list(pipeline.steps))
    header = {"format_version": _VERSION, "kind": _KIND, "steps": steps}
    if parts:
        header["parts"] = packer.pack(parts)
    # As text, since the header's keys are sorted, and the order of these may matter.
    header["about"] = json.dumps(about)
    arrays = {str(number): narrowed(array) for number, array in enumerate(packer.arrays)}
    header["narrowed"] = {name: note for name, (_, note) in arrays.items() if note}
    write_archive(path, header, ((name, array) for name, (array, _) in arrays.items()))


def read_model(
    path: StrPath, trust: bool = False, with_parts: bool = False
) -> tuple[Pipeline, dict[str, Any]]:
    """Return a file's pipeline, and the `about` that it was saved with, perhaps with "parts"."""
    try:
        stream = Path(path).open("rb")  # noqa: SIM115
    except OSError as error:
        raise InputError(f"cannot open the model {path}: {error.strerror}") from error
    try:
        with stream, zipfile.ZipFile(stream) as archive:
            _check_sizes(archive, path)
            header = json.loads(archive.read("header.json"))
            check_version(path, header, _VERSION)
            if header["kind"] != _KIND:
                raise ValueError(header["kind"])
            array = cache(partial(_array, archive, header.get("narrowed", {})))
            unpack = Unpacker(array, source=str(path), trust=trust).unpack
            about = json.loads(header["about"])
            if with_parts:
                about["parts"] = unpack(header.get("parts")) or {}
            return MethodPipeline(unpack(header["steps"])), about
    except InputError:
        raise
    except MemoryError as error:
        raise InputError(f"{path}: there is not enough memory to load it") from error
    except Exception as error:
        # Damage shows as almost any error: in the zip, the JSON, an array or their tree.
        raise damaged(path) from error


def damaged(path: StrPath) -> InputError:
    """Return the refusal of a file that is no sound model."""
    return InputError(f"{path} is not a model from `mlregret fit`, or it is cut short or altered")


def load_model(path: StrPath, trust: bool = False) -> Pipeline:
    """Load the estimator that `mlregret fit` saved.

    Parameters
    ----------
    path : the model file
    trust : bool
        Allow a model with a learner or loss of someone's own, which runs code when it is loaded.
        Models of the built-in methods hold no code, and do not need this.

    Returns
    -------
    A Pipeline with the steps "preprocess" and "model".
    """
    return read_model(path, trust)[0]


def _check_sizes(archive: zipfile.ZipFile, path: StrPath) -> None:
    """Refuse an archive that could unpack to more than its own size, as none of ours can."""
    members = archive.infolist()
    claimed = sum(max(member.file_size, member.compress_size) for member in members)
    if claimed > Path(path).stat().st_size or any(member.compress_type for member in members):
        raise ValueError("compressed or overlapping members")


def _array(archive: zipfile.ZipFile, notes: dict[str, Any], number: int) -> NDArray:
    """Read an array, in the form that it had before it was narrowed."""
    return restored(_stored_array(archive, number), notes.get(str(number)))


def _stored_array(archive: zipfile.ZipFile, number: int) -> NDArray:
    """Read an array, having checked that its header claims no more than the file holds."""
    entry = archive.getinfo(f"{number}.npy")
    with archive.open(entry) as member:
        np.lib.format.read_magic(member)
        shape, _, dtype = np.lib.format.read_array_header_1_0(member)
        if member.tell() + math.prod(shape) * dtype.itemsize != entry.file_size:
            raise ValueError("the shape is not that of the content")
    with archive.open(entry) as member:
        return np.lib.format.read_array(member, allow_pickle=False)
