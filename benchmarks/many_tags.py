"""Hundreds of tags: `python -m benchmarks.many_tags TOOL FILE TRAINING_ROWS`.

FILE is in fastText's format, and its other rows are the test. The CPU time includes making the
features, saving and predicting. The peers run in their own environment, which lacks mlregret.
"""

import re
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.measuring import report, timed

_PREFIX = "__label__"
_TOP = 5
Tags = list[list[str]]
#: From the training texts, their tags, the test texts and a folder for the model: each test text's
#: likeliest tags.
Ranker = Callable[[list[str], Tags, list[str], Path], Tags]


def joint() -> Ranker:
    import pandas as pd

    from mlregret import Tagger

    def rank(texts: list[str], tags: Tags, new_texts: list[str], folder: Path) -> Tags:
        tagger = Tagger.fit(pd.DataFrame({"text": texts, "tags": tags}), text="text", tags="tags")
        tagger.save(folder / "model")
        best = np.argsort(-tagger.probabilities(new_texts).to_numpy(), axis=1)[:, :_TOP]
        return np.array(tagger.label_names)[best].tolist()

    return rank


def omikuji() -> Ranker:
    """Return Omikuji with Bonsai's settings, on word and character TF-IDF."""
    from omikuji import Model
    from sklearn.datasets import dump_svmlight_file
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline, make_union
    from sklearn.preprocessing import MultiLabelBinarizer, Normalizer

    def rank(texts: list[str], tags: Tags, new_texts: list[str], folder: Path) -> Tags:
        weighed = partial(TfidfVectorizer, min_df=2, sublinear_tf=True)
        words = weighed(ngram_range=(1, 2))
        pieces = weighed(analyzer="char_wb", ngram_range=(2, 5))
        features = make_pipeline(make_union(words, pieces), Normalizer())
        names = MultiLabelBinarizer(sparse_output=True)
        X = features.fit_transform(texts)
        Y = names.fit_transform(tags)
        with Path("train.txt").open("wb") as file:
            file.write(f"{X.shape[0]} {X.shape[1]} {Y.shape[1]}\n".encode())
            dump_svmlight_file(X, Y, file, multilabel=True)
        settings = Model.default_hyper_param()
        settings.cluster_balanced = False
        settings.cluster_k = 100
        settings.max_depth = 3
        model = Model.train_on_data("train.txt", settings, n_threads=1)
        model.save(str(folder))
        rows = [list(zip(r.indices, r.data, strict=True)) for r in features.transform(new_texts)]
        return [[names.classes_[tag] for tag, _ in model.predict(row, top_k=_TOP)] for row in rows]

    return rank


def fasttext() -> Ranker:
    """Return fastText with the best settings of its tutorial."""
    from fasttext import train_supervised

    def spaced(text: str) -> str:
        return re.sub(r"([.!?,'/()])", r" \1 ", text).lower()

    def rank(texts: list[str], tags: Tags, new_texts: list[str], folder: Path) -> Tags:
        marks = [" ".join(_PREFIX + tag for tag in row) for row in tags]
        lines = [f"{mark} {spaced(text)}\n" for mark, text in zip(marks, texts, strict=True)]
        Path("train.txt").write_text("".join(lines), encoding="utf-8")
        model = train_supervised("train.txt", lr=1.0, epoch=25, wordNgrams=2, thread=1, verbose=0)
        model.save_model(str(folder / "model"))
        best, _ = model.predict(list(map(spaced, new_texts)), k=_TOP)
        return [[mark.removeprefix(_PREFIX) for mark in row] for row in best]

    return rank


if __name__ == "__main__":
    ranker = {"joint_tags": joint, "omikuji": omikuji, "fasttext": fasttext}[sys.argv[1]]()
    lines = Path(sys.argv[2]).read_text(encoding="utf-8").removesuffix("\n").split("\n")
    cut = int(sys.argv[3])
    all_tags = [re.findall(rf"{_PREFIX}(\S+)", line) for line in lines]
    all_texts = [re.sub(rf"{_PREFIX}\S+ ", "", line) for line in lines]
    saved = Path("saved")
    saved.mkdir()
    with timed() as result:
        ranked = ranker(all_texts[:cut], all_tags[:cut], all_texts[cut:], saved)
    pairs = list(zip(ranked, all_tags[cut:], strict=True))
    for k in (1, _TOP):
        hits = [len({*top[:k]} & {*true}) for top, true in pairs]
        result[f"precision_at_{k}"] = np.mean(hits) / k
    report(result | {"file_mb": sum(file.stat().st_size for file in saved.rglob("*")) / 1e6})
