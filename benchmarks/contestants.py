"""One tool on one prepared data set, in a process of its own. Prints its time and losses."""

import json
import sys
import time
import warnings
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.svm import SVC
from skmultilearn import problem_transform

from benchmarks.weka import run_weka
from mlregret import BinaryRelevance, losses
from mlregret.core.label_matrix import distinct_label_sets
from mlregret.core.sparsity import dense
from mlregret.data.synthetic import PROBLEMS
from mlregret.experiment.config import load_config
from mlregret.experiment.fitting import fit_splits
from mlregret.experiment.method_decoding import MethodFold
from mlregret.experiment.predictions import FoldOutput
from mlregret.experiment.prepared import read_prepared
from mlregret.experiment.specs import method_spec, model_name, models_of
from mlregret.experiment.splits import Split, dataset_splits
from mlregret.learners.preprocessing import Preprocessor

CONFIG = load_config()
METHODS = {
    name: method_spec(CONFIG["method_definitions"][name], CONFIG["alpha"])
    for name in CONFIG["methods"]
}
#: Outputs by method, and any CPU time that was spent in another process.
Result = tuple[dict[str, FoldOutput], float]


def _ours(names: list[str]) -> Callable[[Split], Result]:
    def run(split: Split) -> Result:
        models = models_of({name: METHODS[name] for name in names})
        outputs = {key: next(fit_splits(model, [split])) for key, model in models.items()}
        return {name: outputs[model_name(METHODS[name]["model"])] for name in names}, 0

    return run


def _output(split: Split, predicted: Any, **arrays: Any) -> FoldOutput:
    return FoldOutput(1, split.fold, split.test_rows, split.test.Y, predicted, **arrays)


def _svm_outputs(split: Split, br: Any, votes: Any, probabilities: Any) -> dict[str, FoldOutput]:
    """`probabilities` are of the training label sets in sorted order."""
    label_sets, classes = distinct_label_sets(split.train.Y)
    frequencies = np.bincount(classes) / len(classes)
    lp = _output(
        split, votes, label_sets=label_sets, frequencies=frequencies, probabilities=probabilities
    )
    return {"br_svm": _output(split, br), "lp_plus": lp, "lp_psvm": lp, "lp_svm": lp}


def _preprocessed(split: Split, scale: bool) -> tuple[Any, Any]:
    preprocessor = Preprocessor(split.train.categories, scale).fit(split.train.X)
    return preprocessor.transform(split.train.X), preprocessor.transform(split.test.X)


def _weka(split: Split) -> Result:
    *outputs, cpu_s = run_weka(split)
    return _svm_outputs(split, *outputs), cpu_s


def _plain_stack(split: Split) -> Result:
    """With every advantage open to it: sparse input, and one fit for all three LP methods."""
    from scipy.sparse import csr_matrix

    X, X_test = _preprocessed(split, scale=True)
    is_dense = isinstance(X, np.ndarray)
    if not is_dense:
        X, X_test = (csr_matrix((M.data, M.indices, M.indptr), M.shape) for M in (X, X_test))
    Y = split.train.Y.astype(int)
    varying = Y.min(axis=0) != Y.max(axis=0)
    br = np.tile(Y[0], (X_test.shape[0], 1))
    relevance = problem_transform.BinaryRelevance(SVC(kernel="linear"), [is_dense, True])
    br[:, varying] = dense(relevance.fit(X, Y[:, varying]).predict(X_test))
    svc = SVC(kernel="linear", probability=True, random_state=split.seed)
    powerset = problem_transform.LabelPowerset(svc, [is_dense, True]).fit(X, Y)
    order = distinct_label_sets(dense(powerset.inverse_transform(svc.classes_)))[1].argsort()
    probabilities = svc.predict_proba(X_test)[:, order]
    return _svm_outputs(split, br, dense(powerset.predict(X_test)), probabilities), 0


def _gradient_boosting(split: Split) -> Result:
    X, X_test = _preprocessed(split, scale=False)
    trees = GradientBoostingClassifier(
        n_estimators=50, max_depth=3, subsample=0.5, random_state=split.seed
    )
    predicted = BinaryRelevance(trees).fit(X, split.train.Y).predict(X_test)
    return {"br_mlrules": _output(split, predicted)}, 0


TOOLS = {
    "mlregret_svm": _ours(["br_svm", "lp_plus", "lp_psvm", "lp_svm"]),
    "mlregret_rules": _ours(["br_mlrules"]),
    "weka": _weka,
    "plain_stack": _plain_stack,
    "gradient_boosting": _gradient_boosting,
}


def warm_up(tool: str) -> float:
    """The CPU time of a tiny fit: compiling our loops, or loading them from numba's cache."""
    start = time.process_time()
    TOOLS[tool](next(dataset_splits(PROBLEMS["xor"].sample(60), 3, 1)))
    return time.process_time() - start


def run(tool: str, path: str, seed: int) -> dict[str, Any]:
    splits = list(dataset_splits(read_prepared(path)[0], CONFIG["folds"], seed))
    if tool.startswith("mlregret"):
        warm_up(tool)
    cpu_s = 0.0
    means: Any = defaultdict(lambda: defaultdict(float))
    for split in splits:
        start = time.process_time()
        outputs, elsewhere = TOOLS[tool](split)
        for name, output in outputs.items():
            for loss in (losses.hamming, losses.subset):
                prediction = MethodFold(METHODS[name], output).predict(loss.name)
                means[name][loss.name] += loss(output.truth, prediction) / len(splits)
        # WEKA is not charged for the files through which we talk to it.
        cpu_s += elsewhere or time.process_time() - start
    return {"cpu_s": cpu_s, "losses": means}


if __name__ == "__main__":
    warnings.simplefilter("ignore", FutureWarning)
    if sys.argv[1] == "compile":
        print(warm_up("mlregret_svm") + warm_up("mlregret_rules"))
    else:
        print(json.dumps(run(sys.argv[1], sys.argv[2], int(sys.argv[3]))))
