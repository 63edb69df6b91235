import io
import json
import pickle
import tracemalloc
import zipfile

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import make_multilabel_classification
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline
from sklearn.tree import DecisionTreeClassifier

from mlregret import BinaryRelevance, InputError, LPPlus, make_method
from mlregret.core.measures import MEASURES, costs
from mlregret.learners.pipeline import MethodPipeline
from mlregret.learners.preprocessing import Preprocessor
from mlregret.models.config import load_config
from mlregret.models.model_file import load_model, read_model, save_model
from mlregret.storage.archives import write_archive

X, Y = make_multilabel_classification(60, 6, n_classes=3, random_state=0)
Y = np.column_stack([Y, np.zeros(60, dtype=int)])


def fitted(model, features=X, first="passthrough"):
    return Pipeline([("preprocess", first), ("model", model)]).fit(features, Y)


def rewritten(path, old, new):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    assert old in members["header.json"]
    members["header.json"] = members["header.json"].replace(old, new)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


@pytest.fixture
def saved(tmp_path):
    save_model(tmp_path / "m", fitted(BinaryRelevance(LogisticRegression())), {})
    return tmp_path / "m"


@pytest.mark.parametrize("name", load_config({})["method_definitions"])
@pytest.mark.parametrize("container", [np.array, sparse.csr_array])
def test_every_built_in_method_comes_back_without_a_pickle(name, container, tmp_path):
    pipeline = MethodPipeline(make_method(name, random_state=0).steps)
    pipeline.set_params(model__validate=True).fit(container(X), Y)
    save_model(tmp_path / "first", pipeline, {"z": ["é"], "a": 1})
    loaded, about = read_model(tmp_path / "first")
    assert list(about.items()) == [("z", ["é"]), ("a", 1)]
    test = container(X[:20] + 0.25)
    loaded[-1].estimate(loaded[:-1].transform(test)).check_stored()  # as when predictions are read
    for loss in [*MEASURES, costs(1, 3)] if container is np.array else ["hamming", "log_loss"]:
        assert (loaded.predict(test, loss=loss) == pipeline.predict(test, loss=loss)).all(), loss
    if container is np.array:
        save_model(tmp_path / "again", clone(loaded).fit(X, Y), about)
        assert (tmp_path / "first").read_bytes() == (tmp_path / "again").read_bytes()


def test_text_categories_label_names_and_costs(tmp_path):
    words = pd.array(["red apple", "green 梨", "red car"] * 20, dtype="string")
    features = pd.DataFrame({"size": X[:, 0], "kind": np.arange(60) % 3, "body": words})
    model = LPPlus(LogisticRegression(), loss=costs(1, [3, 1, 1, 1]))
    pipeline = Pipeline([("preprocess", Preprocessor({1: ("a", "b", "c")})), ("model", model)])
    save_model(tmp_path / "m", pipeline.fit(features, pd.DataFrame(Y, columns=list("wxyz"))), {})
    loaded = load_model(tmp_path / "m")
    assert loaded.predict_proba(features).equals(pipeline.predict_proba(features))
    assert loaded.predict(features).equals(pipeline.predict(features))


def test_a_learner_of_ones_own_needs_trust(tmp_path, monkeypatch):
    pipeline = fitted(BinaryRelevance(DecisionTreeClassifier()))
    save_model(tmp_path / "m", pipeline, {})
    assert (load_model(tmp_path / "m", trust=True).predict(X) == pipeline.predict(X)).all()
    monkeypatch.setattr(pickle, "loads", pytest.fail)
    with pytest.raises(InputError, match=r"DecisionTreeClassifier.*`trust=True`"):
        load_model(tmp_path / "m")


def test_a_loss_that_would_be_imported_needs_trust(saved):
    with pytest.raises(InputError, match=r"mine\.loss.*`trust=True`"):
        load_model(rewritten(saved, b'"hamming"', b'"mine.loss"'))


def test_what_cannot_be_saved_leaves_the_old_file(saved):
    before = saved.read_bytes()
    with pytest.raises(InputError, match="cannot save"):
        save_model(saved, fitted(LPPlus(LogisticRegression(), loss=lambda y, h: 0)), {})
    assert saved.read_bytes() == before


@pytest.mark.parametrize(
    "old, new", [(b'"format_version": 4', b'"format_version": 99'), (b"binary_relevance", b"next")]
)
def test_a_newer_file(saved, old, new):
    with pytest.raises(InputError, match="Upgrade"):
        load_model(rewritten(saved, old, new))


def test_damaged_and_foreign_files(saved):
    whole = saved.read_bytes()
    weights = load_model(saved)["model"].estimators_[0].coef_
    altered = whole.replace(weights.tobytes(), (weights + 1).tobytes())
    write_archive(saved, {}, [("repeat1/fold1/truth", Y)])
    foreign = [b"", pickle.dumps({}), json.dumps({}).encode(), saved.read_bytes()]
    for content in [whole[:-30], altered, *foreign]:
        saved.write_bytes(content)
        with pytest.raises(InputError, match="not a model"):
            load_model(saved)
    with pytest.raises(InputError, match="No such file"):
        load_model(saved.with_name("absent"))


@pytest.mark.parametrize("fault", ["unused", "compressed", "lying"])
def test_a_large_array_takes_no_memory_unless_the_model_really_holds_it(saved, fault):
    expected = load_model(saved).predict(X)
    array = io.BytesIO()
    np.save(array, np.zeros(10**6))
    with zipfile.ZipFile(saved) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    name = f"{len(members) - 1 if fault == 'unused' else 0}.npy"
    members[name] = array.getvalue()[: 200 if fault == "lying" else None]
    compression = zipfile.ZIP_DEFLATED if fault == "compressed" else zipfile.ZIP_STORED
    with zipfile.ZipFile(saved, "w", compression) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    tracemalloc.start()
    try:
        if fault == "unused":
            assert (load_model(saved).predict(X) == expected).all()
        else:
            with pytest.raises(InputError, match="altered"):
                load_model(saved)
        assert tracemalloc.get_traced_memory()[1] < 10**6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("values", "dtype", "width"),
    [
        ([-128, 127], np.int64, 1),
        ([0, 255], np.int32, 1),
        ([-1, 128], np.int64, 2),
        ([0, 2**32 - 1], np.int64, 4),
        ([-1, 2**31], np.int64, 8),
        ([0, 2**64 - 1], np.uint64, 8),
        ([], np.int64, 1),
    ],
)
def test_whole_numbers_are_stored_narrow_and_come_back_in_their_type(saved, values, dtype, width):
    array = np.array(values, dtype)
    save_model(saved, load_model(saved), {}, parts={"array": array})
    with np.load(saved) as archive:
        assert archive[archive.files[-1]].itemsize == width
    found = read_model(saved, with_parts=True)[1]["parts"]["array"]
    np.testing.assert_array_equal(found, array, strict=True)
