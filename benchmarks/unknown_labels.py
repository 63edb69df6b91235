"""What `joint` learns from partly known labels: `python -m benchmarks.unknown_labels`."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from benchmarks.hotels import read_hotels
from mlregret import Dataset, JointModel, losses
from mlregret.data.splitters.mulan_folds import cross_validation
from mlregret.experiment.datasets import fetch_and_read, fetch_files

REPEATS = 3


def splits() -> Iterator[tuple[str, Dataset, Dataset]]:
    for name in ("yeast", "scene"):
        data, cut = fetch_and_read(f"{name}_split")
        train, test = map(data.take, np.split(np.arange(len(data.Y)), [cut or 0]))
        yield name, train, test
    texts, Y, folds = read_hotels()
    data = Dataset(texts.astype("string").to_frame(), Y.to_numpy(), list(Y), ["text"])
    yield "hotels", data.take(np.flatnonzero(folds < 15)), data.take(np.flatnonzero(folds >= 15))


def half_hidden(train: Dataset, test: Dataset, random: np.random.Generator) -> dict[str, float]:
    """Compare half of the cells, hidden at random, with half of the rows, wholly known."""
    half = train.take(random.permutation(len(train.Y))[::2])
    hidden = np.where(random.random(train.Y.shape) < 0.5, np.nan, train.Y)
    results = {}
    for name, X, Y in ("cells", train.X, hidden), ("rows", half.X, half.Y):
        p = JointModel().fit(X, Y).predict_proba(test.X)
        results[f"Hamming, half the {name}"] = losses.hamming(test.Y, p > 0.5)
        results[f"log loss, half the {name}"] = losses.log_loss(test.Y, p)
    return results


def new_tag(train: Dataset, test: Dataset, random: np.random.Generator) -> dict[str, float]:
    """Hide one of the six commonest labels on 90% of the rows, and score it and the others."""
    tag = random.choice(train.Y.sum(axis=0).argsort()[-6:])
    others = np.arange(train.Y.shape[1]) != tag
    known = random.random(len(train.Y)) < 0.1
    together = JointModel().fit(train.X, np.where(known[:, None] | others, train.Y, np.nan))
    few = train.take(np.flatnonzero(known))
    alone = JointModel().fit(few.X, few.Y[:, [tag]]).predict(test.X, "macro_f1")
    without = JointModel().fit(train.X, train.Y[:, others]).predict_proba(test.X)
    truth = test.Y[:, [tag]]
    of_others = test.Y[:, others]
    return {
        "tag's F1": 1 - losses.macro_f1(truth, together.predict(test.X, "macro_f1")[:, [tag]]),
        "tag's F1, alone": 1 - losses.macro_f1(truth, alone),
        "others' log loss": losses.log_loss(of_others, together.predict_proba(test.X)[:, others]),
        "others' log loss, without the tag": losses.log_loss(of_others, without),
    }


def tox21() -> Iterator[dict[str, float]]:
    """Yield each fold's macro AUC, of `joint` and of logistic regression on character n-grams."""
    table = pd.read_csv(fetch_files({"standard_split": "tox21"}).files[0])
    texts = table.smiles.to_numpy()
    Y = table.filter(regex="^(NR|SR)-").to_numpy()
    for kept, held in cross_validation(len(Y), 3, 1):
        grams = TfidfVectorizer(analyzer="char", ngram_range=(1, 5), lowercase=False, min_df=2)
        X = grams.fit_transform(texts[kept])
        new = grams.transform(texts[held])
        scores = {
            "joint": JointModel().fit(list(texts[kept]), Y[kept]).predict_proba(list(texts[held]))
        }
        for C in (1, 10):
            fits = (LogisticRegression(C=C).fit(X[y >= 0], y[y >= 0]) for y in Y[kept].T)
            scores[f"logistic, C = {C}"] = np.column_stack([f.decision_function(new) for f in fits])
        yield {name: 1 - losses.macro_auc(Y[held], values) for name, values in scores.items()}


if __name__ == "__main__":
    means = {}
    for name, train, test in splits():
        draws = map(np.random.default_rng, range(REPEATS))
        means[name] = pd.DataFrame(
            half_hidden(train, test, r) | new_tag(train, test, r) for r in draws
        ).mean()
    print(pd.DataFrame(means).round(4).to_string(), flush=True)
    print("Tox21, macro AUC", pd.DataFrame(tox21()).mean().round(4).to_string(), sep="\n")
