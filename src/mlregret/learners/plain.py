"""Where pickles of the second release look for the stand-ins."""

from mlregret.learners.stand_ins import FittedLogistic, FittedPrior

__all__ = ["FittedLogistic", "FittedPrior"]
