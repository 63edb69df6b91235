import re
from dataclasses import replace

import pytest
import yaml

from mlregret import InputError
from mlregret.core.limits import Limits
from mlregret.core.locations import PACKAGE, PROJECT
from mlregret.models.config import load_config
from mlregret.models.method_types import METHOD_TYPES
from mlregret.models.methods import Method
from mlregret.models.pipelines import check_method
from mlregret.workflow import digests, forecast
from mlregret.workflow.plan import Plan


def own(name, **definition):
    return {"dataset_definitions": {name: {"path": "d.csv", **definition}}}


@pytest.mark.parametrize(
    "overlay, message",
    [
        ({"sed": 5}, "unknown config key sed.*did you mean 'seed'"),
        ({"limits": {"file_gb": 1}}, "limits.file_gb"),
        ({"method_definitions": {"br_svm": {"parameter": {}}}}, "br_svm.parameter"),
        ({"alpha": 1.5}, "alpha.*1.5"),
        ({"alpha": float("nan")}, "alpha"),
        ({"folds": 1}, "folds"),
        ({"repeats": 2.0}, "repeats"),
        ({"methods": ["br_smv"]}, "methods: unknown method 'br_smv'.*'br_svm'"),
        ({"datasets": ["emotion"]}, "datasets: unknown"),
        ({"datasets": []}, "datasets"),
        ({"losses": ["f2"]}, "losses"),
        ({"dataset_definitions": {"d": {"url": "https://127.0.0.1/d.csv"}}}, "sha256"),
        ({"dataset_definitions": {"d": {"labels": ["y"]}}}, "path and url"),
        (own("table3"), "taken"),
        (own("../up"), "slash"),
        (own(".."), "dot"),
        (own("a{b}"), "brace"),
        (own("a<b>"), "<word>"),
        ({"results": "{x}"}, "braces"),
        ({"losses": ["cost"]}, "costs file"),
        ({"splitter": "strata"}, "splitter"),
        ({"dataset_definitions": {"d": {"benchmark": "enron"}}}, "benchmark.*'yeast'"),
        ({"method_definitions": {"br_svm": {"alpha": 0.5}}}, "type br takes no alpha"),
        ({"method_definitions": {"m": {"type": "lp_pus"}}}, "unknown type.*lp_plus"),
        ({"method_definitions": {"m": {"type": "br"}}}, "needs a learner"),
        ({"method_definitions": {"br_svm": {"grid": {"C": [1]}}}}, "tune_for"),
        (own("d"), "d.csv: no such file"),
    ],
)
def test_mistakes_are_named(overlay, message):
    with pytest.raises(InputError, match=message):
        Plan(load_config(overlay))


def test_text_from_the_command_line_becomes_what_it_spells():
    parameters = {"parameters": {"C": "1e-1"}, "optional": "false"}
    config = load_config({"synthetic": {"pairs": "4"}, "method_definitions": {"pcc": parameters}})
    assert config["synthetic"] == {"pairs": 4, "instances": 1000}
    assert config["method_definitions"]["pcc"]["parameters"] == {"max_iter": 1000, "C": 0.1}
    assert "pcc" in config["methods"]


def models(overlay=None):
    return {method.model.name for method in Plan(load_config(overlay)).methods.values()}


def test_the_lp_methods_share_a_fit_until_their_settings_differ():
    assert len(models()) == 3
    overlay = {"method_definitions": {"lp_plus": {"parameters": {"C": 2}}}}
    assert len(models(overlay)) == 4


@pytest.mark.parametrize(
    "overlay, dataset, judged, sentence",
    [
        (
            {"method_definitions": {"br_svm": {"parameters": {"C": 9}}}},
            "xor",
            4,
            "br_svm is redefined",
        ),
        ({"alpha": 0.5}, "yeast", 4, "alpha is 0.5, not 0.95"),
        ({"folds": 5}, "yeast", 0, "folds is 5, not 3"),
        ({"folds": 5}, "xor", 5, "folds is 5, not 3"),
        ({"splitter": "stratified"}, "yeast", 0, "splitter is stratified"),
        ({"dataset_definitions": {"reuters": {"split_groups": False}}}, "reuters", 0, "redefined"),
        ({"seed": 2, "method_definitions": {"br_svm": {"title": "B"}}}, "yeast", 5, "seed is 2"),
    ],
)
def test_only_the_papers_own_cells_are_judged(overlay, dataset, judged, sentence):
    plan = Plan(load_config(overlay))
    assert len(plan.judged.get(dataset, [])) == judged
    (departure,) = plan.departures
    assert sentence in departure


def test_the_audits_lp_plus_is_the_runs():
    changed = {"lp_plus_platt": {"parameters": {"C": 9}}}
    plan = Plan(load_config({"method_definitions": changed}))
    assert plan.studies["variants"].methods["lp_plus"] == plan.methods["lp_plus"]


def test_only_the_papers_own_fits_wait_to_hold_rows_out():
    def holds_out(overlay, method="lp_plus"):
        plan = Plan(load_config(overlay | {"methods": [method]}))
        return plan.holds_out("yeast", plan.methods[method].model.name)

    assert not holds_out({}) and not holds_out({"losses": ["jaccard"], "seed": 3})
    assert holds_out({"losses": ["macro_f1"]}) and holds_out({"alpha": "search"})
    assert holds_out({"splitter": "stratified"}) and holds_out({}, "pcc")


def test_a_namesake_is_not_the_papers_data_set():
    plan = Plan(load_config({"dataset_definitions": {"emotions": {"path": __file__}}}))
    assert "emotions" in plan.real and "emotions" not in plan.in_paper


@pytest.mark.parametrize(
    "learner, parameters, message",
    [
        ("sklearn.tre.Tree", {}, "cannot import"),
        ("Tree", {}, "cannot import"),
        ("math.sqrt", {}, "not a scikit-learn classifier"),
        ("sklearn.svm.LinearSVC", {}, "no predict_proba"),
        ("mlregret.PairwiseSVM", {"c": 1}, "refuses its parameters"),
    ],
)
def test_unusable_learners(learner, parameters, message):
    definition = {"type": "lp_plus", "learner": learner, "parameters": parameters}
    plan = Plan(load_config({"method_definitions": {"mine": definition}}))
    with pytest.raises(InputError, match=f"method 'mine'.*{message}"):
        check_method("mine", plan.methods["mine"])


def test_every_key_is_documented():
    schema = yaml.safe_load((PROJECT / "workflow/schemas/config.schema.yaml").read_text())
    words = set(
        re.findall(
            r"\w+", " ".join(re.findall(r"`[^`\n]+`", (PROJECT / "config/README.md").read_text()))
        )
    )
    for section in [schema, *schema["properties"].values(), *schema["$defs"].values()]:
        assert set(section.get("properties", ())) <= words


def test_a_fits_digest_has_its_learner_but_nothing_that_reads_files_or_the_config():
    model = Plan(load_config()).methods["br_svm"].model
    files = digests.source_files("fit_model", model.imported_names(), digests.DECODERS)
    names = {str(file.relative_to(PACKAGE)) for file in files if file.is_relative_to(PACKAGE)}
    assert {
        "learners/svm/linear.py",
        "learners/baselines/relevance.py",
        "experiment/splits.py",
    } <= names
    unrelated = "data/readers/", "models/config", "cli/", "workflow/worker", "learners/joint/"
    assert [name for name in names if name.startswith(unrelated)] == []


@pytest.mark.parametrize(
    ("rows", "cells", "labels", "peak"), [(2_000_000, 10, 10, 5500), (1_000_000, 80, 20, 5530)]
)
def test_the_memory_forecast_covers_joints_measured_peaks(rows, cells, labels, peak):
    about = forecast.TYPICAL | {"instances": rows, "cells_per_row": cells, "labels": labels}
    model = Method.from_config({"type": "joint"}, alpha=0.5).model
    assert peak < forecast.megabytes(model, about) < 1.5 * peak


def test_a_new_type_gets_its_limits_alpha_and_forecasts_from_its_fields(monkeypatch):
    powerset = replace(METHOD_TYPES["lp_plus"], fits_as=None, seconds=lambda size, _: size.labels)
    monkeypatch.setitem(METHOD_TYPES, "new", powerset)
    method = Method.from_config({"type": "new", "learner": "sklearn.svm.SVC"}, alpha=0.5)
    assert method.decoding == {"alpha": 0.5}
    assert forecast.seconds_per_fold(method.model, forecast.TYPICAL) == forecast.TYPICAL["labels"]
    per_label = replace(method.model, type="br")
    assert forecast.megabytes(method.model, forecast.TYPICAL) > forecast.megabytes(
        per_label, forecast.TYPICAL
    )
    per_label.check_size(5000, 10, Limits(), "d.csv")
    with pytest.raises(InputError, match="5,000"):
        method.model.check_size(5000, 10, Limits(), "d.csv")
