import re

import pytest
import yaml

from mlregret import InputError
from mlregret.core.locations import PROJECT
from mlregret.experiment.config import load_config
from mlregret.experiment.estimators import check_method
from mlregret.experiment.specs import models_of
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
        (own("d", path="{x}/d.csv"), "braces in a path"),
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


def test_the_lp_methods_share_a_fit_until_their_settings_differ():
    assert len(models_of(Plan(load_config()).methods)) == 3
    overlay = {"method_definitions": {"lp_plus": {"parameters": {"C": 2}}}}
    assert len(models_of(Plan(load_config(overlay)).methods)) == 4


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
