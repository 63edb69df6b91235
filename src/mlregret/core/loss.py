"""The type of a measure, under the path by which stored pickles know it."""

from mlregret.core.measures.base import Loss, LossLike

__all__ = ["Loss", "LossLike"]
