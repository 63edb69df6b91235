"""From texts to words, and to features."""

from mlregret.learners.text.features import TextFeatures

__all__ = ["TextFeatures"]  # older pickles look for it here
