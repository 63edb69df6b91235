"""What scoring learns of a data set beyond its mean losses."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from mlregret.core.arrays import FloatMatrix, IntMatrix, LabelMatrix
from mlregret.storage.archives import check_version, damaged
from mlregret.storage.atomic import StrPath, write_text

FORMAT_VERSION = 1
BINS = 10


@dataclass(frozen=True)
class Diagnostics:
    """Counts for the per-label table and the plots, summed over all folds and repeats."""

    labels: list[str] = field(default_factory=list)  #: their names
    #: By method and the loss decoded for: `label_counts`.
    counts: dict[str, dict[str, list[list[int]]]] = field(default_factory=dict)
    #: By method with probabilities: `reliability_bins`.
    reliability: dict[str, list[list[float]]] = field(default_factory=dict)
    #: By method and loss: what decoding for the other loss adds to it, and the standard error.
    wrong_loss: dict[str, dict[str, list[float]]] = field(default_factory=dict)


def label_counts(truth: LabelMatrix, prediction: LabelMatrix) -> IntMatrix:
    """Count how often each label is true, predicted, and both, where it is known: 3 by labels."""
    true = truth == 1
    chosen = (prediction == 1) & ~np.isnan(truth)
    return np.array([cells.sum(axis=0) for cells in (true, chosen, true & chosen)])


def reliability_bins(truth: LabelMatrix, marginals: FloatMatrix) -> FloatMatrix:
    """Return each bin's number of known entries, summed probability and true entries: 3 by bins."""
    known = ~np.isnan(truth)
    probabilities = marginals[known]
    bins = np.minimum(probabilities * BINS, BINS - 1).astype(int)
    entries = np.bincount(bins, minlength=BINS)
    summed_probability = np.bincount(bins, weights=probabilities, minlength=BINS)
    true_entries = np.bincount(bins, weights=truth[known], minlength=BINS)
    return np.array([entries, summed_probability, true_entries])


def write_diagnostics(path: StrPath, diagnostics: Diagnostics) -> None:
    """Store the counts as one line of JSON, with the format's version."""
    write_text(path, json.dumps({"format_version": FORMAT_VERSION} | vars(diagnostics)) + "\n")


def read_diagnostics(path: StrPath) -> Diagnostics:
    """Load what `write_diagnostics` stored."""
    return Diagnostics(**read_versioned_json(path, FORMAT_VERSION))


def read_versioned_json(path: StrPath, newest_version: int) -> dict[str, Any]:
    """Return a JSON file's content without its version. Refuse one that is damaged or too new."""
    try:
        content = json.loads(Path(path).read_bytes())
    except ValueError as error:
        raise damaged(path) from error
    check_version(path, content, newest_version)
    del content["format_version"]
    return content
