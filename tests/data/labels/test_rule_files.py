"""Rules from a YAML file or a file's hierarchy, on their way to a fitted model."""

import numpy as np
import pytest

from mlregret import load_dataset
from mlregret.core.errors import InputError
from mlregret.core.messages import InputWarning
from mlregret.experiment.prepared import read_prepared, write_prepared
from mlregret.models.fitting import fit_model
from mlregret.models.methods import Model

LOGISTIC = "sklearn.linear_model.LogisticRegression"


def read(tmp_path, tags, rules, **options):
    rows = "".join(f"{x}.5,{cell}\n" for x, cell in enumerate(tags))
    (tmp_path / "d.csv").write_text(f"x,t\n{rows}")
    (tmp_path / "r.yaml").write_text(rules)
    return load_dataset(tmp_path / "d.csv", tags="t", rules=tmp_path / "r.yaml", **options)


def test_names_stay_text_and_rules_stay_with_the_data(tmp_path):
    data = read(tmp_path, ["no|01", "01"], "implies: {no: [01]}")
    write_prepared(tmp_path / "d.npz", data.take([0]), None, {})
    assert read_prepared(tmp_path / "d.npz")[0].rules == {"implies": {"no": ["01"]}}


@pytest.mark.parametrize(
    "rules, message",
    [("implies: {a: [c]}", "'c', which is no label"), ("implies: {", "r.yaml"), ("", "mapping")],
)
def test_bad_rules_are_refused(tmp_path, rules, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, ["a|b", "b"], rules)


def test_rules_outlast_a_rare_label(tmp_path):
    rules = "implies: {a: [b], b: [c]}\nat_most_one: [[b, d], [c, d]]\nat_least_one: all"
    with pytest.warns(InputWarning, match="is not enforced"):
        data = read(tmp_path, ["a|b|c", "a|c", "d", "d"], rules, min_count=2)
    assert data.rules == {"implies": {"a": ["c"]}, "at_most_one": [["d"], ["c", "d"]]}


def test_hierarchies_give_rules(tmp_path):
    arff = tmp_path / "d.arff"
    head = "@relation r\n@attribute x numeric\n"
    arff.write_text(head + "@attribute class hierarchical 4,4/6,4/6/2\n@data\n1,4/6/2\n2,4/6\n")
    assert load_dataset(arff).file_rules == {"implies": {"4/6": ["4"], "4/6/2": ["4/6"]}}
    assert load_dataset(arff, min_count=2).file_rules == {"implies": {"4/6": ["4"]}}
    assert load_dataset(arff, ["4", "4/6/2"]).file_rules == {"implies": {"4/6/2": ["4"]}}
    arff.write_text(head + "@attribute a {0,1}\n@attribute b {0,1}\n@data\n1,1,1\n2,1,0\n")
    xml = '<labels><label name="a"><label name="b"/></label></labels>'
    arff.with_suffix(".xml").write_text(xml)
    data = load_dataset(arff)
    assert (data.rules, data.file_rules) == (None, {"implies": {"b": ["a"]}})
    assert data.rules_to_obey(True) and not data.rules_to_obey(False)


@pytest.mark.parametrize(
    "model", [Model("br", LOGISTIC, {}, "scale"), Model("constant", None, {}, "none")]
)
@pytest.mark.parametrize("loss", ["hamming", "subset", "macro_f1"])
def test_a_fitted_model_obeys_though_rows_do_not(tmp_path, model, loss):
    with pytest.warns(InputWarning, match="broken by 6 of the training rows: 1, 2, 5, 6, 9, …"):
        data = read(tmp_path, ["a|b", "a|b", "a", "b"] * 3, "at_most_one: [[a, b]]")
    pipeline = fit_model(model, data, 1, validate=True).pipeline
    assert np.sum(pipeline.predict(data.X, loss=loss), axis=1).max() <= 1
    with pytest.raises(InputError, match="gives probabilities"):
        fit_model(Model("br", "sklearn.svm.LinearSVC", {}, "scale"), data, 1)
