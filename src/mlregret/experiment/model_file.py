"""A fitted pipeline as a file: a zip of one JSON header and arrays."""

import json
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from mlregret.core.errors import InputError
from mlregret.experiment.object_tree import Packer, Unpacker
from mlregret.learners.pipeline import MethodPipeline
from mlregret.storage.archives import check_version, write_archive
from mlregret.storage.atomic import StrPath

_KIND = "mlregret model"
_VERSION = 3


def save_model(path: StrPath, pipeline: Pipeline, about: dict[str, Any]) -> None:
    """Write a fitted pipeline and `about` to a file. The same fit gives the same bytes."""
    check_is_fitted(pipeline[-1])
    packer = Packer()
    steps = packer.pack(list(pipeline.steps))
    header = {"format_version": _VERSION, "kind": _KIND, "steps": steps}
    # As text, since the header's keys are sorted, and the order of these may matter.
    header["about"] = json.dumps(about)
    write_archive(path, header, ((str(n), array) for n, array in enumerate(packer.arrays)))


def read_model(path: StrPath, trust: bool = False) -> tuple[Pipeline, dict[str, Any]]:
    """Return a file's pipeline, and the `about` that it was saved with."""
    try:
        stream = Path(path).open("rb")  # noqa: SIM115
    except OSError as error:
        raise InputError(f"cannot open the model {path}: {error.strerror}") from error
    try:
        with stream, zipfile.ZipFile(stream) as archive:
            header = json.loads(archive.read("header.json"))
            check_version(path, header, _VERSION)
            if header["kind"] != _KIND:
                raise ValueError(header["kind"])
            arrays = [_array(archive, number) for number in range(len(archive.namelist()) - 1)]
        steps = Unpacker(arrays, str(path), trust).unpack(header["steps"])
        return MethodPipeline(steps), json.loads(header["about"])
    except (InputError, MemoryError):
        raise
    except Exception as error:
        # Damage shows as almost any error: in the zip, the JSON, an array or their tree.
        raise InputError(
            f"{path} is not a model from `mlregret fit`, or it is cut short or altered"
        ) from error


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


def _array(archive: zipfile.ZipFile, number: int) -> NDArray:
    with archive.open(f"{number}.npy") as member:
        array = np.lib.format.read_array(member, allow_pickle=False)
        member.read()  # The checksum is tested at the end.
        return array
