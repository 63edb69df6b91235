"""A method behind its preprocessing."""

from typing import Any, Self

from sklearn.pipeline import Pipeline

from mlregret.learners.base import MultiLabelClassifier


class MethodPipeline(Pipeline):
    """A Pipeline whose method, if it holds rows out, holds them out of the preprocessing too."""

    def fit(self, X: Any, y: Any = None, **parameters: Any) -> Self:
        method = self.steps[-1][1]
        if not isinstance(method, MultiLabelClassifier) or len(self.steps) == 1:
            return super().fit(X, y, **parameters)
        method._unprocessed = Pipeline(self.steps[:-1]), X
        try:
            return super().fit(X, y, **parameters)
        finally:
            del method._unprocessed
