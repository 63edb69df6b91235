"""Labels that are only partly known: reading them, learning from them, and keeping them."""

import argparse
import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression

from mlregret import BinaryRelevance, Dataset, LinearSVM, load_dataset
from mlregret.cli.arguments import add_reading, reading_options
from mlregret.core.errors import InputError
from mlregret.core.limits import DEFAULT_LIMITS
from mlregret.core.messages import InputWarning
from mlregret.core.names import imported
from mlregret.data.description import describe
from mlregret.data.splitters import SPLITTERS
from mlregret.experiment.fold_fitting import fit_splits
from mlregret.experiment.prepared import read_prepared, write_prepared
from mlregret.experiment.splits import dataset_splits
from mlregret.learners.baselines.constant import Constant
from mlregret.models.config import load_config
from mlregret.models.method_types import METHOD_TYPES
from mlregret.models.methods import Model

N = np.nan


def columns(tmp_path, rows, **options):
    path = tmp_path / "d.csv"
    path.write_text("x,a,b\n" + "".join(f"{x}.5,{row}\n" for x, row in enumerate(rows)))
    return load_dataset(path, "a,b", **options)


def tagged(tmp_path, cells, **options):
    path = tmp_path / "d.jsonl"
    path.write_text("\n".join(json.dumps({"x": x / 3, "t": cell}) for x, cell in enumerate(cells)))
    return load_dataset(path, tags="t", **options)


def partial(rows=90):
    random = np.random.default_rng(0)
    X = random.normal(size=(rows, 3))
    Y = 1.0 * (X + random.normal(size=X.shape) > 0.3)
    Y[:, :2][random.random((rows, 2)) < 0.4] = N
    return Dataset(X, Y, list("abc"), list("xyz"))


@pytest.mark.parametrize(
    "rows, options, Y",
    [
        (["1,-100", "-1.0,0"], {"unknown": "-1,-100"}, [[1, N], [N, 0]]),
        (["1,0", "-1,1"], {"unknown": 0}, [[1, N], [0, 1]]),
        (["x,?", ",x", "?,"], {"unknown": ["?"], "blank": "no"}, [[1, N], [0, 1], [N, 0]]),
        (["TRUE,NA", "FALSE,TRUE"], {"unknown": "na"}, [[1, N], [0, 1]]),
        (["1,NA", "NA,0"], {"blank": "unknown"}, [[1, N], [N, 0]]),
        (["x,NA", "NA,x"], {"blank": "no"}, [[1, 0], [0, 1]]),
        (["1,NA", ",1"], {"blank": "no", "unknown": "NA"}, [[1, N], [0, 1]]),
        (["1.00e+00,−1", "-1.0E+00,0.00e+00"], {"unknown": -1}, [[1, N], [N, 0]]),
        (["-1,", "1,-1"], {"blank": "unknown"}, [[0, N], [1, 0]]),
    ],
)
def test_marks_in_label_columns(tmp_path, rows, options, Y):
    assert_array_equal(columns(tmp_path, rows, **options).Y, Y)


@pytest.mark.parametrize(
    "cells, options, Y",
    [
        ([{"a": 1, "b": -1}, {"a": 0, "b": 1}], {"unknown": [-1]}, [[1, N], [0, 1]]),
        ([{"a": 1, "b": None}, {"b": 0}], {"blank": "unknown"}, [[1, N], [N, 0]]),
        ([{"a": 1, "b": None}, {"b": 0}], {"blank": "no"}, [[1, 0], [0, 0]]),
        ([[1, -100, 1], [0, 0, 1]], {"unknown": [-100]}, [[1, N, 1], [0, 0, 1]]),
        ([["a"], [], None, ["b"]], {"blank": "unknown"}, [[1, 0], [0, 0], [N, N], [0, 1]]),
    ],
)
def test_marks_in_a_column_of_tags(tmp_path, cells, options, Y):
    assert_array_equal(tagged(tmp_path, cells, **options).Y, Y)


def test_what_is_not_declared_gets_a_message(tmp_path):
    with pytest.raises(InputError, match=r"`blank='no'`.*`blank='unknown'`"):
        columns(tmp_path, ["1,", "0,1"])
    with pytest.raises(InputError, match=r"'N/A'.*`unknown=`"):
        columns(tmp_path, ["1,N/A", "0,1"], blank="unknown")
    with pytest.warns(InputWarning, match=r"lack the key 'b'.*`blank='unknown'`"):
        tagged(tmp_path, [{"a": 1, "b": 0}, {"a": 0}])
    with pytest.warns(InputWarning, match="'b' is known in no training row"):
        columns(tmp_path, ["1,", "0,"], blank="unknown")


def test_shares_of_votes_are_not_taken_for_unknown_labels(tmp_path):
    reads = [
        lambda: columns(tmp_path, ["1,0", "0.667,1"]),
        lambda: columns(tmp_path, ["1,0", "67%,1"], blank="no"),
        lambda: tagged(tmp_path, [{"a": 1}, {"a": 0.667}]),
        lambda: tagged(tmp_path, [[1, 0, 0], [0, 1, 1], [1, 1, 0], [0.667, 0, 0]]),
        lambda: tagged(tmp_path, [[0.333, 0.0, 1.0], [0.667, 0.0, 0.0]]),
    ]
    for read in reads:
        with pytest.raises(InputError, match=r"shares? of votes.*ound .* to 0 or 1") as refusal:
            read()
        assert "`unknown=" not in str(refusal.value)


@pytest.mark.parametrize("last, where", [("1", ""), ("", " where it is known")])
def test_a_label_that_is_always_true_gets_a_warning(tmp_path, last, where):
    with pytest.warns(InputWarning, match=f": 'b' is true in every row{where}, so"):
        columns(tmp_path, ["1,1"] * 4 + [f"0,{last}"], blank="unknown")


def test_labels_are_floats_only_if_some_are_unknown(tmp_path):
    assert columns(tmp_path, ["1,0", "0,1"], blank="unknown").Y.dtype == int
    assert columns(tmp_path, ["1,", "0,1"], blank="unknown").take([1]).Y.dtype == int


@pytest.mark.parametrize("flags", [["--unknown", "-1,-100"], ["--unknown=-1,-100"]])
def test_marks_may_start_with_a_dash(flags):
    parser = argparse.ArgumentParser()
    add_reading(parser)
    assert reading_options(parser.parse_args(flags)) == {"unknown": ["-1", "-100"]}


def test_a_config_may_have_a_bare_no():
    config = load_config({"dataset_definitions": {"mine": {"path": "d.csv", "blank": False}}})
    assert config["dataset_definitions"]["mine"]["blank"] == "no"


@pytest.mark.parametrize("learner", [LogisticRegression(), LinearSVM()])
def test_each_label_learns_from_its_known_rows(learner):
    data = partial()
    weights = np.linspace(0.5, 2, 90)
    scores = BinaryRelevance(learner).fit(data.X, data.Y, weights).decision_function(data.X)
    for y, found in zip(data.Y.T, scores.T, strict=True):
        known = ~np.isnan(y)
        alone = learner.fit(data.X[known], y[known], weights[known])
        assert_allclose(found, alone.decision_function(data.X), atol=1e-6)


@pytest.mark.parametrize("model", [BinaryRelevance(LogisticRegression()), Constant()])
def test_a_label_that_is_never_known_is_never_predicted(model):
    data = partial()
    data.Y[:, 0] = N
    assert not model.fit(data.X, data.Y).predict_proba(data.X)[:, 0].any()


def test_the_constant_has_the_known_rates_and_keeps_dependence():
    data = partial()
    weights = np.linspace(0, 2, 90)
    rates = np.ma.average(np.ma.masked_invalid(data.Y), axis=0, weights=weights)
    assert_allclose(Constant().fit(data.X, data.Y, weights).predict_proba([[0] * 3])[0], rates)
    Y = [[1, 0, 0]] * 4 + [[0, 1, 0]] * 3 + [[0, 0, 1]] * 2 + [[0, N, 1]]
    assert Constant(loss="subset").fit([[0]] * 10, Y).predict([[0]]).tolist() == [[1, 0, 0]]


@pytest.mark.parametrize("name", METHOD_TYPES)
def test_a_type_and_its_class_agree(name):
    kind = METHOD_TYPES[name]
    assert kind.takes_unknown_labels == imported(kind.estimator, "type")._takes_unknown_labels


def test_a_method_that_needs_whole_rows_refuses():
    about = describe(partial())
    assert about["cardinality"] == pytest.approx(np.nanmean(partial().Y, axis=0).sum())
    with pytest.raises(InputError, match="whole rows are needed"):
        Model("mlknn", None, {}, "scale").check_data(about, DEFAULT_LIMITS, "d.csv")


def test_unknown_labels_survive_preparing_splitting_and_tuning(tmp_path):
    write_prepared(tmp_path / "d.npz", partial(), None, {})
    data, _ = read_prepared(tmp_path / "d.npz")
    learner = "sklearn.linear_model.LogisticRegression"
    model = Model("br_plus", learner, {}, "scale", grid={"C": [1e-6, 10]}, tune_for="hamming")
    [output] = fit_splits(model, dataset_splits(data, 3, 1, only=[1]), validate=True)
    assert_array_equal(output.truth, partial().Y[output.rows])
    assert output.chosen == {"estimator__C": 10}
    assert np.isnan(output.estimate.held_out.truth).any()


def test_stratifying_spreads_the_known_positives():
    Y = np.full((60, 1), N)
    Y[:12] = 1
    folds = SPLITTERS["stratified"].split(Dataset(Y, Y, ["a"], ["x"]), 3, 1)
    assert [np.nansum(Y[test]) for _, test in folds] == [4, 4, 4]
