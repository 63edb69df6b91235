"""The paper's rule ensembles."""

# Estimators pickled by the first release name their classes here.
from mlregret.learners.rules.ensemble import MLRules, Rule

__all__ = ["MLRules", "Rule"]
