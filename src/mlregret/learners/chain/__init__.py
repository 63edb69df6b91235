"""Classifier chains."""

# Estimators pickled by the first release name the class here.
from mlregret.learners.chain.probabilistic import ProbabilisticClassifierChain

__all__ = ["ProbabilisticClassifierChain"]
