"""One tool on the folds of one data set: `python -m benchmarks.contestants TOOL FILE SEED`."""

import pickle
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.svm import SVC
from skmultilearn import problem_transform

from benchmarks.measuring import report, timed
from benchmarks.problems import topics
from benchmarks.weka import run_weka
from mlregret import BinaryRelevance, losses
from mlregret.core.distributions.estimate import Estimate
from mlregret.core.label_matrix import distinct_label_sets
from mlregret.core.sparsity import dense
from mlregret.experiment.fold_fitting import fit_splits
from mlregret.experiment.splits import Split, dataset_splits
from mlregret.learners.preprocessing import Preprocessor
from mlregret.models.config import load_config
from mlregret.models.methods import Method
from mlregret.models.pipelines import build_decoder

CONFIG = load_config()
METHODS = {
    name: Method.from_config(definition, CONFIG["alpha"])
    for name, definition in CONFIG["method_definitions"].items()
}
#: Estimates by method, and any CPU time that was spent in another process.
Result = tuple[dict[str, Estimate], float]


def ours(names: list[str], split: Split) -> Result:
    models = {METHODS[name].model.name: METHODS[name].model for name in names}
    outputs = {key: next(fit_splits(model, [split])) for key, model in models.items()}
    return {name: outputs[METHODS[name].model.name].estimate for name in names}, 0


def _svm_columns(split: Split, br: Any, votes: Any, probabilities: Any) -> dict[str, Estimate]:
    """`probabilities` are of the training label sets in sorted order."""
    label_sets, classes = distinct_label_sets(split.train.Y)
    frequencies = np.bincount(classes) / len(classes)
    lp = Estimate(
        votes, label_sets=label_sets, frequencies=frequencies, probabilities=probabilities
    )
    return {"br_svm": Estimate(br), "lp_plus": lp, "lp_psvm": lp, "lp_svm": lp}


def _preprocessed(split: Split, scale: bool) -> tuple[Any, Any]:
    preprocessor = Preprocessor(split.train.categories, scale).fit(split.train.X)
    return preprocessor.transform(split.train.X), preprocessor.transform(split.test.X)


def _weka(split: Split) -> Result:
    *outputs, cpu_s = run_weka(split)
    return _svm_columns(split, *outputs), cpu_s


def _plain_stack(split: Split) -> Result:
    """With every advantage open to it: sparse input, and one fit for all three LP methods."""
    X, X_test = _preprocessed(split, scale=True)
    is_dense = isinstance(X, np.ndarray)
    if not is_dense:
        X = sparse.csr_matrix(X)
        X_test = sparse.csr_matrix(X_test)
    Y = split.train.Y.astype(int)
    varying = Y.min(axis=0) != Y.max(axis=0)
    br = np.tile(Y[0], (X_test.shape[0], 1))
    relevance = problem_transform.BinaryRelevance(SVC(kernel="linear"), [is_dense, True])
    br[:, varying] = dense(relevance.fit(X, Y[:, varying]).predict(X_test))
    svc = SVC(kernel="linear", probability=True, random_state=split.seed)
    powerset = problem_transform.LabelPowerset(svc, [is_dense, True]).fit(X, Y)
    order = distinct_label_sets(dense(powerset.inverse_transform(svc.classes_)))[1].argsort()
    probabilities = svc.predict_proba(X_test)[:, order]
    return _svm_columns(split, br, dense(powerset.predict(X_test)), probabilities), 0


def _gradient_boosting(split: Split) -> Result:
    X, X_test = _preprocessed(split, scale=False)
    trees = GradientBoostingClassifier(
        n_estimators=50, max_depth=3, subsample=0.5, random_state=split.seed
    )
    predicted = BinaryRelevance(trees).fit(X, split.train.Y).predict(X_test)
    return {"br_mlrules": Estimate(predicted)}, 0


TOOLS: dict[str, Callable[[Split], Result]] = {
    "mlregret_svm": partial(ours, ["br_svm", "lp_plus", "lp_psvm", "lp_svm"]),
    "mlregret_rules": partial(ours, ["br_mlrules"]),
    "mlregret_joint": partial(ours, ["joint"]),
    "weka": _weka,
    "plain_stack": _plain_stack,
    "gradient_boosting": _gradient_boosting,
}


def scored(estimates: dict[str, Estimate], truth: np.ndarray) -> Iterator[tuple[str, str, float]]:
    """Each method's Hamming and subset 0/1 loss."""
    for name, estimate in estimates.items():
        decoder = build_decoder(METHODS[name], chosen={})
        for loss in (losses.hamming, losses.subset):
            yield name, loss.name, loss(truth, decoder.decode(estimate, loss))


def warm_up(tool: Callable[[Split], Result], rows: int = 90) -> None:
    """Compiles our loops for dense and for sparse rows, or loads them from numba's cache."""
    data = topics(rows, 150, 4)
    for X in (data.X, sparse.csr_array(1.0 * (data.X > 1.5))):
        split = next(dataset_splits(replace(data, X=X), 3, 1))
        list(scored(tool(split)[0], split.test.Y))


def cross_validate(tool: str, path: str, seed: str) -> dict[str, Any]:
    splits = list(dataset_splits(pickle.loads(Path(path).read_bytes()), CONFIG["folds"], int(seed)))
    if tool.startswith("mlregret"):
        warm_up(TOOLS[tool])
    means: Any = defaultdict(lambda: defaultdict(float))
    elsewhere = 0.0
    with timed() as result:
        for split in splits:
            estimates, cpu_s = TOOLS[tool](split)
            elsewhere += cpu_s
            for name, loss, value in scored(estimates, split.test.Y):
                means[name][loss] += value / len(splits)
    # WEKA is not charged for the files through which we talk to it.
    return {"cpu_s": elsewhere or result["cpu_s"], "losses": means}


if __name__ == "__main__":
    report(cross_validate(*sys.argv[1:]))
