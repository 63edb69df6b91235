"""Time whole commands with our own code and with the library that it replaces.

Run `python -m benchmarks.libraries`. Own code earns its place at a ratio of 1.5 or more.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.neural_network import MLPClassifier

from benchmarks.jobs import COMPILING
from benchmarks.measuring import measure, python_module
from mlregret.cli.main import main
from mlregret.core.arrays import FloatMatrix, IntMatrix, IntVector
from mlregret.experiment.datasets import RAW, fetch_and_read
from mlregret.learners import preprocessing
from mlregret.learners.joint.members import forest, network
from mlregret.learners.joint.products import as_csr
from mlregret.learners.joint.training import Training


class LibraryText:
    """The same terms, from scikit-learn's vectorisers."""

    def __init__(self, min_rows: int) -> None:
        self.min_rows = min_rows

    def fit(self, texts: list[str]) -> "LibraryText":
        weighing = {"min_df": self.min_rows, "sublinear_tf": True}
        words = TfidfVectorizer(token_pattern=r"\w+|\S", ngram_range=(1, 2), **weighing)
        characters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), **weighing)
        self.parts = [words.fit(texts), characters.fit(texts)]
        # Loading a model counts these, to check the length of its weights.
        self.terms_ = range(sum(len(part.vocabulary_) for part in self.parts))
        return self

    def transform(self, texts: list[str]) -> sparse.csr_array:
        return as_csr(sparse.hstack([part.transform(texts) for part in self.parts]) / 2**0.5)


def library_tree(
    codes: IntMatrix,
    indices: IntVector,
    indptr: IntVector,
    targets: FloatMatrix,
    position: IntVector,
    bag: IntVector,
    trials: int,
    seed: int,
) -> tuple[IntMatrix, IntVector]:
    """Grow the same kind of tree with scikit-learn. Only its time counts, so a stump is kept."""
    ones = np.ones(len(indices), np.float32)
    X = sparse.csr_array((ones, indices, indptr), shape=codes.shape[::-1])
    ExtraTreesRegressor(1, max_features=trials).fit(X[bag], targets[bag])
    return np.array([[-1, 0, 1]], np.int32), position[:1]


def library_network(X: sparse.csr_array, data: Training, passes: int, fold: int) -> network.Network:
    """Train a network of the same size with scikit-learn, for as many passes."""
    kept = ~data.folds[fold]
    fitted = MLPClassifier((128,), max_iter=passes).fit(X[kept], data.Y[kept])
    hidden, output = fitted.coefs_
    hidden_biases, output_biases = fitted.intercepts_
    return network.Network(hidden, hidden_biases, output, output_biases)


REPLACEMENTS = {
    "text": (preprocessing, "TextFeatures", LibraryText),
    "trees": (forest, "grow", library_tree),
    "networks": (network, "_fit_fold", library_network),
}


def seconds(part: str, folder: Path, *arguments: object) -> float:
    return measure(python_module("benchmarks.libraries", part, *arguments), folder)["cpu_s"]


def compare(folder: Path) -> None:
    for name in ("goemotions_split", "tmc2007_split"):
        fetch_and_read(name)
    measure(COMPILING, folder)
    texts = RAW.absolute() / "goemotions-train.tsv"
    few = folder / "few.tsv"
    few.write_bytes(b"".join(texts.read_bytes().splitlines(keepends=True)[:7000]))
    many = folder / "many.tsv"
    many.write_bytes(texts.read_bytes() * 2)
    fit_text = "fit", few, "--no-header", "--text", 1, "--tags", 2, "--ignore", 3
    fit_words = "fit", RAW.absolute() / "tmc2007-500-train.arff"
    predict = "predict", "model", many, "--trust", "--out", "predicted.csv"
    for part, commands in (
        ("text", [(*fit_text, "--method", "br_linear", "--out", "model"), predict]),
        ("networks", [(*fit_text, "--cores", 1, "--out", "model")]),
        ("trees", [(*fit_words, "--cores", 1, "--out", "model")]),
    ):
        ours, theirs = ([seconds(p, folder, *c) for c in commands][-1] for p in ("none", part))
        print(f"{part}: {theirs:.1f} s / {ours:.1f} s = {theirs / ours:.2f}", flush=True)


if __name__ == "__main__":
    if len(sys.argv) > 1:
        if sys.argv[1] in REPLACEMENTS:
            setattr(*REPLACEMENTS[sys.argv[1]])
        sys.exit(main(sys.argv[2:]))
    with tempfile.TemporaryDirectory() as scratch:
        compare(Path(scratch))
