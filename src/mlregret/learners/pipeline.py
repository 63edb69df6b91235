"""A method behind its preprocessing."""

from typing import Self

from sklearn.pipeline import Pipeline

from mlregret.core.arrays import Features, MatrixLike
from mlregret.learners.base import MultiLabelClassifier


class MethodPipeline(Pipeline):
    """A Pipeline whose method, if it holds rows out, holds them out of the preprocessing too."""

    def fit(self, X: Features, y: MatrixLike | None = None, **parameters: object) -> Self:
        """Fit all steps. Meanwhile the method can reach the earlier steps, and X before them."""
        _, method = self.steps[-1]
        if not isinstance(method, MultiLabelClassifier) or len(self.steps) == 1:
            return super().fit(X, y, **parameters)
        method._unprocessed = Pipeline(self.steps[:-1]), X
        try:
            return super().fit(X, y, **parameters)
        finally:
            del method._unprocessed
