"""A method's prediction for a loss, from its model's stored output."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import Any

import numpy as np

from mlregret.core.distribution import LabelSetDistribution
from mlregret.core.shrinkage import best_alpha, shrink
from mlregret.experiment.predictions import FoldOutput, read_predictions
from mlregret.storage.atomic import StrPath


@dataclass(frozen=True)
class MethodFold:
    """One method on one fold."""

    method: dict[str, Any]
    output: FoldOutput
    validation: Any = None  #: the inner fit's FoldOutput, where alpha is searched

    def predict(self, loss: str) -> np.ndarray:
        kind = self.method["type"]
        if kind == "lp_mode":
            return self._decoded("subset")
        # A chain's stored prediction is its exact joint mode.
        if kind == "lp_plus" or (kind == "pcc" and loss != "subset"):
            return self._decoded(loss)
        if loss in ("rank", "normalized_rank") and self.output.marginals is not None:
            return self.output.marginals
        return self.output.predicted

    def alpha(self, loss: str) -> float:
        inner = self.validation
        if inner is None:
            return self.method.get("alpha", 1)
        return best_alpha(
            inner.label_sets, inner.probabilities, inner.frequencies, inner.truth, loss
        )

    def distributions(self, loss: str) -> Iterator[LabelSetDistribution]:
        """Over consecutive blocks of the test rows."""
        output: Any = self.output
        if output.indptr is None:
            shrunk = shrink(output.probabilities, output.frequencies, self.alpha(loss))
            yield LabelSetDistribution(output.label_sets, shrunk)
        else:
            from scipy import sparse

            matrix = sparse.csr_array((output.probabilities, output.indices, output.indptr))
            yield from LabelSetDistribution._from_sparse(output.label_sets, matrix)

    def _decoded(self, loss: str) -> np.ndarray:
        return np.vstack([block.optimal_prediction(loss) for block in self.distributions(loss)])


def method_folds(
    method: dict[str, Any], files: Mapping[str, Sequence[StrPath]]
) -> Iterator[MethodFold]:
    """`files` lists the stored predictions of the method's "model" and of any "validation"."""
    validations = read_predictions(files["validation"]) if "validation" in files else repeat(None)
    for output, validation in zip(read_predictions(files["model"]), validations, strict=False):
        yield MethodFold(method, output, validation)
