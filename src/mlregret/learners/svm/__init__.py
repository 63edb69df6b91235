"""The paper's support vector machines."""

# Estimators pickled by the first release name the class here.
from mlregret.learners.svm.linear import LinearSVM

__all__ = ["LinearSVM"]
