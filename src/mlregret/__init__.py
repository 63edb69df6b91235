"""Multi-label classification in which each loss gets its own best prediction.

The names in `__all__`, and those of `mlregret.losses`, are the public interface.
"""

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

from mlregret.core.former_modules import FormerModules
from mlregret.core.version import __version__ as __version__

# Imported on first use: scikit-learn takes seconds to load, and planning a run does not need it.
_MODULE_OF = {
    "BinaryRelevance": "mlregret.learners.baselines.relevance",
    "Dataset": "mlregret.data.dataset",
    "InputError": "mlregret.core.errors",
    "JointModel": "mlregret.learners.joint.model",
    "LPPlus": "mlregret.learners.baselines.lp_plus",
    "LabelPowerset": "mlregret.learners.baselines.powerset",
    "LabelSetDistribution": "mlregret.core.distributions.distribution",
    "LinearSVM": "mlregret.learners.svm.linear",
    "MLRules": "mlregret.learners.rules.ensemble",
    "PairwiseSVM": "mlregret.learners.svm.pairwise",
    "ProbabilisticClassifierChain": "mlregret.learners.chain.probabilistic",
    "Tagger": "mlregret.tagging.tagger",
    "load_dataset": "mlregret.data.loading",
    "load_model": "mlregret.models.model_file",
    "make_method": "mlregret.models.building",
    "review": "mlregret.tagging.review",
}
__all__ = [
    "BinaryRelevance",
    "Dataset",
    "InputError",
    "JointModel",
    "LPPlus",
    "LabelPowerset",
    "LabelSetDistribution",
    "LinearSVM",
    "MLRules",
    "PairwiseSVM",
    "ProbabilisticClassifierChain",
    "Tagger",
    "load_dataset",
    "load_model",
    "losses",
    "make_method",
    "review",
]

sys.meta_path.append(FormerModules())

if TYPE_CHECKING:
    from mlregret import losses
    from mlregret.core.distributions.distribution import LabelSetDistribution
    from mlregret.core.errors import InputError
    from mlregret.data.dataset import Dataset
    from mlregret.data.loading import load_dataset
    from mlregret.learners.baselines.lp_plus import LPPlus
    from mlregret.learners.baselines.powerset import LabelPowerset
    from mlregret.learners.baselines.relevance import BinaryRelevance
    from mlregret.learners.chain.probabilistic import ProbabilisticClassifierChain
    from mlregret.learners.joint.model import JointModel
    from mlregret.learners.rules.ensemble import MLRules
    from mlregret.learners.svm.linear import LinearSVM
    from mlregret.learners.svm.pairwise import PairwiseSVM
    from mlregret.models.building import make_method
    from mlregret.models.model_file import load_model
    from mlregret.tagging.review import review
    from mlregret.tagging.tagger import Tagger
else:

    def __getattr__(name: str) -> Any:
        if name == "losses":
            return import_module("mlregret.losses")
        if name not in _MODULE_OF:
            raise AttributeError(f"module 'mlregret' has no attribute {name!r}")
        return getattr(import_module(_MODULE_OF[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
