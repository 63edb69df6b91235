"""What scoring learns of a data set beyond its mean losses."""

import json
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from mlregret.storage.archives import check_version, damaged
from mlregret.storage.atomic import StrPath, write_text

FORMAT_VERSION = 1

BINS = 10


@dataclass(frozen=True)
class Diagnostics:
    """Counts are sums over all folds and repeats."""

    labels: list[str] = field(default_factory=list)
    #: By method and the loss decoded for: `label_counts`.
    counts: dict[str, dict[str, list[list[int]]]] = field(default_factory=dict)
    #: By method with probabilities: `reliability_bins`.
    reliability: dict[str, list[list[float]]] = field(default_factory=dict)
    #: By method and loss: what decoding for the other loss adds to it, and the standard error.
    wrong_loss: dict[str, dict[str, list[float]]] = field(default_factory=dict)


def label_counts(truth: np.ndarray, prediction: np.ndarray) -> np.ndarray:
    """Three rows, with a column per label: how often it is true, predicted, and both."""
    true, chosen = truth == 1, prediction == 1
    return np.array([each.sum(axis=0) for each in (true, chosen, true & chosen)])


def reliability_bins(truth: np.ndarray, marginals: np.ndarray) -> np.ndarray:
    """Three rows, with a column per bin: its entries, their summed probability, the true ones."""
    probabilities = marginals.ravel()
    bins = np.minimum(probabilities * BINS, BINS - 1).astype(int)
    return np.array([np.bincount(bins, by, BINS) for by in (None, probabilities, truth.ravel())])


def write_diagnostics(path: StrPath, diagnostics: Diagnostics) -> None:
    write_text(path, json.dumps({"format_version": FORMAT_VERSION} | vars(diagnostics)) + "\n")


def read_diagnostics(path: StrPath) -> Diagnostics:
    try:
        content = json.loads(Path(path).read_bytes())
    except ValueError as error:
        raise damaged(path) from error
    check_version(path, content, FORMAT_VERSION)
    del content["format_version"]
    return Diagnostics(**content)
