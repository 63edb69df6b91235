"""Explanations on generated rows, where the cause of each label is known."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from mlregret import BinaryRelevance
from mlregret.core.errors import InputError
from mlregret.learners.preprocessing import Preprocessor
from mlregret.tagging.explanation import explain

FILLER = [f"w{number}" for number in range(300)]


def fitted(X, Y, learner=None):
    method = BinaryRelevance(learner or LogisticRegression(C=10))
    return make_pipeline(Preprocessor(), method).fit(X, Y)


def count_rows(pipeline):
    counts = []
    predict = pipeline[-1].predict_proba
    pipeline[-1].predict_proba = lambda X: counts.append(X.shape[0]) or predict(X)
    return counts


def test_a_word_and_a_column_are_found_in_short_and_long_texts():
    random = np.random.default_rng(0)
    Y = random.integers(2, size=(200, 2))
    texts = [" ".join([*random.choice(FILLER, 5), "Crushed, crushed!" * y]) for y in Y[:, 0]]
    X = pd.DataFrame({"body": pd.array(texts, "string"), "amount": Y[:, 1] * 9.0})
    pipeline = fitted(X, Y)
    for reasons, labels in zip(explain(pipeline, X[:50], Y[:50], X.columns), Y[:50], strict=True):
        causes = {label: ["crushed", "amount"][label] for label in np.flatnonzero(labels)}
        assert {label: found[0] for label, found in reasons.items()} == causes

    long = " ".join([*FILLER[:250], "crushed", *FILLER[250:]])
    new = pd.DataFrame({"body": pd.array([long, None], "string"), "amount": np.nan})
    first, empty = explain(pipeline, new, [[1, 0], [1, 0]], X.columns)
    assert first[0][0] == "crushed" and empty == {0: []}


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_a_wide_table_takes_few_trials(form):
    random = np.random.default_rng(0)
    X = np.zeros((400, 1000))
    X[:, [5, 500, 990, 991]] = random.integers(2, size=(400, 4))
    Y = np.c_[X[:, [5, 500, 990]] @ [4, 2, 1] > random.uniform(0, 7, 400), X[:, 991]]
    pipeline = fitted(form(X), Y)
    names = [f"x{column}" for column in range(1000)]
    counts = count_rows(pipeline)
    assert explain(pipeline, form(np.ones((1, 1000))), [[1, 0]], names) == [
        {0: ["x5", "x500", "x990"]}
    ]
    assert 0 < sum(counts) < 150


def test_what_speaks_against_a_label_is_no_reason():
    X = np.random.default_rng(0).normal(size=(300, 2))
    Y = np.c_[X[:, 0] > X[:, 1], X[:, 1] > 0]
    assert explain(fitted(X, Y), np.array([[1, 0.8]]), [[1, 0]], "ab") == [{0: ["a"]}]
    with pytest.raises(InputError, match="probabilities"):
        explain(fitted(X, Y, LinearSVC()), X, Y, "ab")


@pytest.mark.parametrize("word, form", [("टूटा", "a {} b"), ("壊", "箱が{}れ"), ("can't", "“{}”")])
def test_a_word_is_whole_in_any_script(word, form):
    X = pd.DataFrame({"body": pd.array([form.format(word), form.format("")] * 10, "string")})
    Y = np.array([[1, 0], [0, 1]] * 10)
    assert explain(fitted(X, Y), X[:1], Y[:1], X.columns)[0][0][0] == word
