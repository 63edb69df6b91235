"""A model file holds what its classes declare, and so outlives changes to their code."""

import pickle
import pkgutil
import shutil
import subprocess
import sys
from collections import Counter
from importlib import import_module
from numbers import Real

import numpy as np
import pytest
from folders import FIXTURES
from numba.core.dispatcher import Dispatcher
from sklearn.base import BaseEstimator
from sklearn.datasets import make_multilabel_classification
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline

from mlregret import BinaryRelevance, InputError, learners, load_dataset, load_model, make_method
from mlregret.learners.saving.stored import DECLARATIONS, stored
from mlregret.models.model_file import save_model

MODULES = [
    import_module(found.name)
    for found in pkgutil.walk_packages(learners.__path__, "mlregret.learners.")
]
COMPILED = [
    (module, name, function.py_func)
    for module in MODULES
    for name, function in vars(module).items()
    if isinstance(function, Dispatcher)
]
#: Not settings that could be retuned: how many numbers a vector instruction holds, and the
#: layout of a term's hash, which test_text_features.py pins.
FIXED = {"LANES", "FIRST_CHARACTER_TERM", "_ROW_BITS", "_DROPPED_BITS", "SPACE", "LETTER", "SINGLE"}
# The layout of LightGBM's text.
FIXED |= {"_CATEGORICAL", "_DECISION_TYPES", "_CATEGORY_WORDS"}
CONSTANTS = [
    pytest.param(module, name, id=f"{module.__name__.removeprefix('mlregret.learners.')}.{name}")
    for module in MODULES
    for name, value in vars(module).items()
    if name.isupper() and name not in FIXED
    if all(isinstance(part, Real) for part in (value if isinstance(value, tuple) else [value]))
]
X, Y = make_multilabel_classification(60, 6, n_classes=11, n_labels=5, random_state=0)
Y = np.column_stack([Y, np.zeros(60, dtype=int)])


def outputs(path, rows):
    model = load_model(path)
    if hasattr(model, "predict_proba"):
        return model.predict_proba(rows)
    return model.predict(rows, loss="coverage")  # its scores


def with_names_read(function, *arguments):
    """Call the function. Also return the names that the Python code which ran refers to."""
    function(*arguments)  # which compiles, and that is slow while every call is watched
    names = set()
    sys.setprofile(lambda frame, event, _: event == "call" and names.update(frame.f_code.co_names))
    try:
        return function(*arguments), names
    finally:
        sys.setprofile(None)


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    """Files of this format and of format 2, each with rows, its outputs and the names it reads."""
    folder = tmp_path_factory.mktemp("models")
    files = []
    for name in ("joint", "br_svm", "cc", "pcc", "mlknn", "lp_plus", "lp_plus_platt"):
        labels = Y if name == "pcc" else Y[:, -4:]
        save_model(folder / name, make_method(name, random_state=0).fit(X, labels), {})
        files.append((folder / name, X[:3] + 0.25))
    for kind, text in ("table", None), ("text", ["body"]):
        shutil.unpack_archive(FIXTURES / f"format2/{kind}.tar.xz", folder)
        rows = load_dataset(folder / f"{kind}.csv", labels=list("pqrs"), text=text).X[:3]
        files += [(path, rows) for path in sorted(folder.glob(f"{kind}.*.model"))]
    return [(path, rows, *with_names_read(outputs, path, rows)) for path, rows in files]


def other_values(value):
    if isinstance(value, tuple):
        return list(zip(*map(other_values, value), strict=True))
    if isinstance(value, float):
        return [value / 1000, value * 1000]
    return [type(value)(1), type(value)(int(value) // 2), type(value)(int(value) + 1)]


@pytest.mark.parametrize(("module", "name"), CONSTANTS)
def test_no_constant_changes_a_saved_model(models, module, name, monkeypatch):
    # Compiled code has its constants built in, so what leads to this one is run as Python.
    names = {name}
    while more := [c for c in COMPILED if c[1] not in names and names & {*c[2].__code__.co_names}]:
        for holder, function_name, function in more:
            monkeypatch.setattr(holder, function_name, function)
            names.add(function_name)
    for value in other_values(getattr(module, name)):
        monkeypatch.setattr(module, name, value or getattr(module, name))
        for path, rows, expected, names_read in models:
            if names & names_read:
                with np.errstate(over="ignore"):
                    found = outputs(path, rows)
                np.testing.assert_allclose(found, expected, atol=1e-6, rtol=0, err_msg=path.name)


def saved(path, model):
    save_model(path, Pipeline([("preprocess", "passthrough"), ("model", model.fit(X, Y))]), {})
    return path


def test_an_attribute_may_be_renamed_and_an_undeclared_one_is_not_saved(tmp_path):
    @stored("renamed_in_a_test", "total_")
    class Before(BaseEstimator):
        def fit(self, X, y):
            self.total_ = X.sum()
            self.scratch_ = lambda: None
            return self

    path = saved(tmp_path / "m", Before())
    del DECLARATIONS[Before]

    @stored("renamed_in_a_test", total_="sum_")
    class After(BaseEstimator):
        def fit(self, X, y):
            self.sum_ = X.sum()
            return self

    loaded = load_model(path)["model"]
    assert type(loaded) is After and vars(loaded) == {"sum_": X.sum()}
    assert vars(load_model(saved(tmp_path / "again", After()))["model"]) == vars(loaded)
    assert b'"total_"' in (tmp_path / "again").read_bytes()


OUTSIDE = """
from sklearn.dummy import DummyClassifier
from mlregret.learners.saving.stored import stored

@stored("mlknn", "share_")  # the name of a built-in class is free too
class Share(DummyClassifier):
    def fit(self, X, y):
        self.share_ = y.mean()
        return self
"""


def test_a_declared_class_from_outside_needs_its_module_and_no_trust(tmp_path, monkeypatch):
    (tmp_path / "outside_shares.py").write_text(OUTSIDE)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(pickle, "loads", pytest.fail)
    kind = import_module("outside_shares").Share
    path = saved(tmp_path / "m", BinaryRelevance(kind()))
    loaded = load_model(path)["model"].estimators_[0]
    assert type(loaded) is kind and loaded.share_ == Y[:, 0].mean()

    del sys.modules["outside_shares"], DECLARATIONS[kind]
    with pytest.raises(InputError, match=r"outside_shares\.Share\. Import its module"):
        load_model(path)
    assert "outside_shares" not in sys.modules
    assert load_model(path, trust=True)["model"].estimators_[0].share_ == loaded.share_


def test_a_fresh_process_finds_every_built_in_name():
    names = [d.name for k, d in DECLARATIONS.items() if k.__module__.startswith("mlregret.")]
    assert len(names) > 30 and max(Counter(names).values()) == 1
    # A tagger's own parts are read by the tagger alone, which has imported them.
    of_taggers = {d.name for k, d in DECLARATIONS.items() if ".tagging." in k.__module__}
    of_pipelines = sorted(set(names) - of_taggers)
    script = (
        "from mlregret.models.object_tree import Unpacker\n"
        f"for name in {of_pipelines}: Unpacker([], 'file', False)._built_in_class(name)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_an_unfitted_estimator_is_unfitted_after_pickling():
    with pytest.raises(NotFittedError):
        pickle.loads(pickle.dumps(BinaryRelevance(LogisticRegression()))).predict(X)


def test_the_second_releases_pickles_find_the_stand_ins():
    assert pickle.loads(b"cmlregret.learners.plain\nFittedLogistic\n.") in DECLARATIONS
