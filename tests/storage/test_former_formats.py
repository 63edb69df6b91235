"""Files stored by a release must open in every later one. Never regenerate their fixtures."""

import doctest
import pickle
import shutil
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import yaml
from folders import FIXTURES
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

from mlregret import InputError, load_dataset, load_model
from mlregret.core.locations import PROJECT
from mlregret.core.measures import resolve
from mlregret.experiment.evaluation import score_dataset
from mlregret.experiment.predictions import method_folds, read_predictions
from mlregret.experiment.scores import read_scores, write_scores
from mlregret.models.config import load_config
from mlregret.workflow.plan import Plan

STORED = FIXTURES / "format1"


def test_format_1_opens_and_scores_the_same(monkeypatch):
    monkeypatch.chdir(STORED)
    plan = Plan(load_config(yaml.safe_load(Path("config.yaml").read_text())))
    methods = {
        name: method_folds(replace(method, files=(f"{method.model.type}.npz",)))
        for name, method in plan.methods.items()
    }
    stored = read_scores("tiny.csv")
    again = score_dataset("tiny", methods, list(map(resolve, plan.config["losses"])))
    assert len(stored.scores) == 24
    assert again.scores == stored.scores and again.modes == stored.modes


@pytest.fixture
def format2(tmp_path, monkeypatch):
    shutil.unpack_archive(STORED.with_name("format2.tar.xz"), tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_format_2_predictions_score_the_same(format2):
    plan = Plan(load_config(yaml.safe_load(Path("config.yaml").read_text())))
    methods = {
        name: method_folds(replace(method, files=(f"{method.model.name.split('-')[0]}.npz",)))
        for name, method in plan.methods.items()
    }
    again = score_dataset("fruit", methods, list(map(resolve, plan.config["losses"])))
    assert len(again.scores) == 40 and again.scores == read_scores("fruit.csv").scores


def test_format_2_models_predict_as_they_did(format2):
    X = load_dataset("rows.csv", tags="tags", text=["note"]).X
    models = [*format2.glob("*.model")]
    assert len(models) == 15
    for path in models:
        model = load_model(path)
        for name, expected in np.load(path.with_suffix(".expected.npz")).items():
            found = (
                model.predict_proba(X) if name == "probabilities" else model.predict(X, loss=name)
            )
            np.testing.assert_allclose(found, expected, atol=1e-4, err_msg=f"{path.stem} {name}")


def outputs_of(model, X, name):
    if name == "sets":
        features = X if model[0] == "passthrough" else model[0].transform(X)
        return model[-1].predict_distribution(features).most_probable(3)[1]
    if name in ("probabilities", "scores"):
        return model.predict_proba(X) if name == "probabilities" else model.decision_function(X)
    return model.predict(X, loss=name)


def stored_models(archive, folder):
    """Each model of the archive, with its new rows and what it gave for them when it was saved."""
    shutil.unpack_archive(STORED.parent / archive, folder)
    for path in sorted([*folder.glob("*.model"), *folder.glob("*.joint.pickle")]):
        rows = folder / f"{path.name.split('.')[0]}.csv"
        text = ["body"] if rows.read_text().startswith("body") else None
        X = load_dataset(rows, labels=list("pqrs"), text=text).X
        model = load_model(path) if path.suffix == ".model" else pickle.loads(path.read_bytes())
        yield path.name, model, X, dict(np.load(path.with_suffix(".npz")))


@pytest.mark.parametrize(
    ("archive", "count"),
    [
        ("format2/table", 16),
        ("format2/bag", 2),
        ("format2/many_rows", 2),
        ("format2/text", 7),
        ("format3", 3),
    ],
)
def test_every_kind_of_stored_model_keeps_its_probabilities(tmp_path, archive, count):
    models = list(stored_models(f"{archive}.tar.xz", tmp_path))
    assert len(models) == count
    for file, model, X, expected in models:
        for name, values in expected.items():
            found = outputs_of(model, X, name)
            np.testing.assert_allclose(found, values, rtol=0, atol=1e-5, err_msg=f"{file} {name}")


def test_the_second_releases_pickled_distributions_and_losses(tmp_path):
    shutil.unpack_archive(STORED.parent / "format2/text.tar.xz", tmp_path)
    predicted, listed, *losses = pickle.loads((tmp_path / "distributions.pickle").read_bytes())
    expected = np.load(tmp_path / "text.joint.npz")
    np.testing.assert_allclose(predicted.marginals(), expected["probabilities"], atol=1e-9)
    np.testing.assert_array_equal(predicted.optimal_prediction("f1"), expected["f1"])
    assert listed.marginal_modes().tolist() == [0, 1]
    assert [loss([[1, 1]], [[1, 0]]) for loss in losses] == pytest.approx([1 / 3, 2, 0])


def test_the_first_releases_pickles_predict_as_they_did():
    stored = pickle.loads((STORED / "library.pickle").read_bytes())
    assert len(stored["fitted"]) == 8
    for name, estimator in stored["fitted"].items():
        assert (estimator.predict(stored["data"].X) == stored["predicted"][name]).all(), name
    assert stored["distribution"].marginal_modes().tolist() == [0, 1]
    assert [loss([[1, 1]], [[1, 0]]) for loss in stored["losses"]] == pytest.approx([1 / 3, 1 / 2])
    assert isinstance(stored["error"], InputError)


@pytest.mark.skipif(
    hasattr(LogisticRegression(), "alpha"),
    reason="scikit-learn 1.10 cannot clone a LogisticRegression that 1.9 pickled",
)
def test_the_first_releases_pickles_can_be_fitted_again():
    stored = pickle.loads((STORED / "library.pickle").read_bytes())
    for estimator in stored["fitted"].values():
        assert clone(estimator).fit(stored["data"].X, stored["data"].Y)


def test_the_first_releases_examples_run(monkeypatch):
    monkeypatch.chdir(PROJECT)
    outcome = doctest.testfile(str(STORED / "examples.pycon"), module_relative=False)
    assert outcome.attempted > 10 and not outcome.failed


def test_a_newer_version_is_refused_by_name(tmp_path):
    with zipfile.ZipFile(tmp_path / "new.npz", "w") as archive:
        archive.writestr("header.json", '{"format_version": 99}')
    with pytest.raises(InputError, match="new.npz has format version 99"):
        list(read_predictions([tmp_path / "new.npz"]))
    (tmp_path / "new.json").write_text('{"format_version": 2}')
    with pytest.raises(InputError, match="new.json has format version 2"):
        read_scores(tmp_path / "new.csv")


@pytest.mark.parametrize("name", ["lp.npz", "tiny.csv", "tiny.json"])
def test_no_cut_passes_for_a_result(tmp_path, name):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    whole = (STORED / name).read_bytes()
    line_ends = [i + 1 for i, byte in enumerate(whole[:-2]) if byte == 10]
    for length in [*range(0, len(whole) - 1, 97), *line_ends]:
        (tmp_path / name).write_bytes(whole[:length])
        with pytest.raises(InputError, match=f"{name} is cut short"):
            list(read_predictions([tmp_path / "lp.npz"]))
            read_scores(tmp_path / "tiny.csv")


def test_scores_keep_odd_names(tmp_path):
    scores = read_scores(STORED / "tiny.csv")
    scores.scores[:2] = [scores.scores[0]._replace(method=name) for name in ("=a,b", "'NA")]
    write_scores(tmp_path / "s.csv", scores)
    assert read_scores(tmp_path / "s.csv") == scores
