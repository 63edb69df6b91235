"""A saved text model's size and speed: `python -m benchmarks.tagging TOOL TRAINING_ROWS`.

The tools are `Tagger`, and scikit-learn's word and character TF-IDF with a linear SVM per label.
"""

import pickle
import sys
import time
from collections.abc import Callable
from pathlib import Path
from timeit import repeat

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import LinearSVC

from benchmarks.measuring import report, timed
from mlregret import Dataset, Tagger
from mlregret.experiment.datasets import fetch_and_read

Tag = Callable[[list[str]], object]


def by_tagger(train: Dataset, path: Path) -> Tag:
    Tagger.fit(train).save(path)
    return Tagger.load(path).tag


def by_scikit_learn(train: Dataset, path: Path) -> Tag:
    words = TfidfVectorizer(ngram_range=(1, 2), min_df=2)
    characters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), min_df=2)
    model = make_pipeline(make_union(words, characters), OneVsRestClassifier(LinearSVC(C=0.3)))
    path.write_bytes(pickle.dumps(model.fit(np.ravel(train.X), train.Y)))
    return model.predict


def seconds(work: Callable[[], object], times: int) -> float:
    return float(np.median(repeat(work, timer=time.process_time, repeat=times, number=1)))


if __name__ == "__main__":
    tool = {"tagger": by_tagger, "plain_tagger": by_scikit_learn}[sys.argv[1]]
    data, cut = fetch_and_read("goemotions_split")
    path = Path("model")
    with timed() as result:
        tag = tool(data.take(np.arange(int(sys.argv[2]))), path)
    texts = list(np.ravel(data.X)[cut:])
    result["row_ms"] = 1000 * seconds(lambda: tag(texts[:1]), 101)
    result["batch_ms"] = 1000 * seconds(lambda: tag(texts), 3)
    report(result | {"file_mb": path.stat().st_size / 1e6})
