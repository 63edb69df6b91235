"""Hamming loss and subset 0/1 loss in multi-label classification.

The names in `__all__`, and those of `mlregret.losses`, are the public interface.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Imported on first use: scikit-learn takes seconds to load, and most jobs do not need it.
_MODULE_OF = {
    "BinaryRelevance": "mlregret.learners.relevance",
    "Dataset": "mlregret.data.dataset",
    "InputError": "mlregret.core.errors",
    "LPPlus": "mlregret.learners.lp_plus",
    "LabelPowerset": "mlregret.learners.powerset",
    "LabelSetDistribution": "mlregret.core.distribution",
    "LinearSVM": "mlregret.learners.svm.linear",
    "MLRules": "mlregret.learners.rules.ensemble",
    "PairwiseSVM": "mlregret.learners.svm.pairwise",
    "ProbabilisticClassifierChain": "mlregret.learners.chain.probabilistic",
    "load_dataset": "mlregret.data.loading",
    "make_method": "mlregret.experiment.estimators",
}
__all__ = sorted(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'mlregret' has no attribute {name!r}")
    return getattr(import_module(_MODULE_OF[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
