"""A damaged file is refused when it is loaded, before compiled code follows an index in it."""

import io
import json
import re
import subprocess
import sys

import damaged_models
import lightgbm
import numpy as np
import pandas as pd
import pytest
from damaged_models import members_of, named_arrays, with_array, write_members
from made_up_rows import orders

from mlregret import InputError, Tagger, load_model
from mlregret.core.array_checks import check_csr
from mlregret.core.distributions.estimate import Estimate
from mlregret.experiment.predictions import FoldOutput, read_predictions, write_predictions
from mlregret.learners.joint import training
from mlregret.learners.joint.members.booster_text import checked_text
from mlregret.learners.joint.products import as_csr, dense_product, product

#: The arrays of indices that are followed in predicting.
INDICES = re.compile(
    r"(?!familiar|shift_profile).*"
    r"\.(indices|indptr|columns|nodes|roots|voters|first_voters|cells|position|commonest_|varying"
    r"|with_gaps|vector_classes)$"
)
#: The classes whose arrays go to compiled loops.
COMPILED = re.compile(
    r"joint_(svms|networks?|kernel|local_kernel|forest|copy_layer)\.|joint_set_layer\.(sets|counts)"
    r"|pair_machines\.(?!vector_rows)|\w+_calibration|reference_block|linear_relevance\.[wb]"
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Small models that have every member of joint between them, and the paper's SVMs."""
    folder = tmp_path_factory.mktemp("models")
    rows = orders(150)[["amount", "shop", "body", "big", "online"]]
    rows["also_big"] = rows.big
    rows = pd.concat([rows, rows[:50]])
    rows[:5].to_csv(folder / "rows.csv", index=False)
    options = {"labels": ["big", "online", "also_big"], "text": ["body"]}
    for method in ("joint", "lp_plus", "br_linear"):
        Tagger.fit(rows, method, **options).save(folder / f"{method}.model")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(training, "MANY_ROWS", 100)
        Tagger.fit(rows, "joint", **options).save(folder / "large.model")
    return folder


def test_every_array_cut_short_or_out_of_range(folder):
    command = [sys.executable, damaged_models.__file__, "rows.csv", *folder.glob("*.model")]
    run = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=300)
    assert run.returncode == 0, run.stdout[-100:] + run.stderr
    lines = [line.split() for line in run.stdout.splitlines()]
    must_be_refused = [
        line
        for line in lines
        if (INDICES.match(line[0]) and line[1] != "narrow")
        or (COMPILED.match(line[0]) and line[1] == "short")
    ]
    assert [line for line in must_be_refused if line[2] != "refused"] == []
    places = {line[0] for line in must_be_refused}
    assert {"joint_forest.nodes", "joint_local_kernel.cells", "pair_machines.weights"} < places


def refused(folder, members):
    with pytest.raises(InputError, match="cut short or altered"):
        load_model(write_members(folder / "damaged", members))


@pytest.mark.parametrize("child", [0, 10**4])
def test_a_node_of_the_forest_that_leads_to_itself_or_out_of_its_tree(folder, child):
    members = members_of(folder / "joint.model")
    name = dict(named_arrays(json.loads(members["header.json"])["steps"]))["joint_forest.nodes"]
    nodes = np.load(io.BytesIO(members[name])).astype(np.int32)
    nodes[0, 2] = child
    refused(folder, with_array(members, name, nodes))


@pytest.mark.parametrize(
    ("pattern", "edit"),
    [
        (rb"left_child=-?\d+", b"left_child=99"),
        (rb"left_child=-?\d+", b"left_child=0"),  # a circle, in which predicting would hang
        (rb"right_child=-?\d+", b"right_child=-99"),
        (rb"split_feature=\d+", b"split_feature=99"),
        (rb"split_feature=\d+", b"split_feature=-1"),
        (rb"num_leaves=\d+", b"num_leaves=99"),
        (rb"leaf_value=[-.\d]+ ", b"leaf_value="),
        (rb"leaf_value=", b"leaf_value=x"),
        (rb"max_feature_idx=\d+", b"max_feature_idx=99"),
        (rb"num_cat=1", b"num_cat=2"),
        (rb"cat_boundaries=0 1", b"cat_boundaries=0 99"),
        (rb"threshold=0\.0\\ndecision_type=9", rb"threshold=7\\ndecision_type=9"),
        (rb"end of trees", b""),
        (rb'"max_candidates": \d+', b'"max_candidates": 0'),
    ],
)
def test_an_edit_of_the_header(folder, pattern, edit):
    members = members_of(folder / "joint.model")
    header, edits = re.subn(pattern, edit, members["header.json"], count=1)
    assert edits == 1
    refused(folder, members | {"header.json": header})


def test_the_checked_text_predicts_as_lightgbms_own_does():
    random = np.random.default_rng(0)
    X = np.c_[random.normal(size=(400, 2)), random.integers(70, size=400)]
    y = (X[:, 0] > 0) ^ (X[:, 2] % 3 == 0)
    X[random.random(X.shape) < 0.1] = np.nan
    settings = {"objective": "binary", "min_data_per_group": 1, "cat_smooth": 1, "verbose": -1}
    for target in (y, np.zeros(400)):  # the second gives a tree of one leaf
        fit = lightgbm.train(settings, lightgbm.Dataset(X, target, categorical_feature=[2]), 20)
        text = checked_text(fit.model_to_string())
        assert checked_text(text) == text
        assert ("cat_threshold" in text) == target.any()
        found = lightgbm.Booster(model_str=text).predict(X, raw_score=True)
        np.testing.assert_array_equal(found, fit.predict(X, raw_score=True))


def test_a_sparse_matrix_that_only_seems_empty():
    with pytest.raises(ValueError, match="out of range"):
        check_csr(np.zeros(0), np.zeros(0, int), np.array([0, 5, 0]), (2, 3))


def test_products_refuse_matrices_of_unequal_sizes():
    for multiply, left in (product, as_csr(np.ones((2, 3)))), (dense_product, np.ones((2, 3))):
        with pytest.raises(ValueError, match="shape"):
            multiply(left, np.ones((2, 2)))


def test_stored_predictions_that_list_a_label_set_that_is_not_there(tmp_path):
    estimate = Estimate(
        label_sets=np.eye(2, dtype=np.int8),
        probabilities=np.ones(1),
        indices=np.array([2]),
        indptr=np.array([0, 1]),
    )
    output = FoldOutput(1, 1, rows=np.arange(1), truth=np.ones((1, 2)), estimate=estimate)
    write_predictions(tmp_path / "p", {}, [output])
    with pytest.raises(InputError, match="cut short or altered"):
        list(read_predictions([tmp_path / "p"]))
