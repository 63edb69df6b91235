"""What the members say about some rows."""

from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from typing import Self

import numpy as np
from scipy import sparse
from sklearn.metrics import roc_auc_score

from mlregret.core.arrays import BoolVector, FloatMatrix, IntVector, LabelMatrix


@dataclass(frozen=True)
class Evidence:
    """The members' outputs for some rows: four kinds of output, each kind by name.

    NaN marks what a member says nothing of.
    """

    #: Rows by labels: near -1 where a label is surely absent, and near 1 where surely present.
    margins: dict[str, FloatMatrix] = field(default_factory=dict)
    #: Rows by labels: near 0 and near 1.
    shares: dict[str, FloatMatrix] = field(default_factory=dict)
    #: Rows by all of `Training.sets`, from `as_csr`. A row's votes add up to at most 1.
    votes: dict[str, sparse.csr_array] = field(default_factory=dict)
    #: Rows by the first few of `Training.sets`: near 0 and near 1.
    set_shares: dict[str, FloatMatrix] = field(default_factory=dict)

    @classmethod
    def pooled(cls, parts: Iterable[Self]) -> Self:
        """Put several members' outputs together. Numbering keeps equal names apart."""
        whole = cls()
        for number, part in enumerate(parts, start=1):
            for kind in fields(cls):
                pool = getattr(whole, kind.name)
                for name, values in getattr(part, kind.name).items():
                    pool[f"{number} {name}"] = values
        return whole

    def take(self, rows: IntVector | slice) -> Self:
        """Return the outputs for some of the rows."""
        return type(self)(
            margins={name: values[rows] for name, values in self.margins.items()},
            shares={name: values[rows] for name, values in self.shares.items()},
            votes={name: values[rows] for name, values in self.votes.items()},
            set_shares={name: values[rows] for name, values in self.set_shares.items()},
        )

    def of_labels(self, labels: IntVector) -> Self:
        """Return the margins and shares of some of the labels."""
        return type(self)(
            margins={name: values[:, labels] for name, values in self.margins.items()},
            shares={name: values[:, labels] for name, values in self.shares.items()},
        )

    @property
    def speaks_of_sets(self) -> bool:
        """Tell whether there is any output for whole label sets."""
        return bool(self.votes or self.set_shares)

    def mean_share(self) -> FloatMatrix:
        """Return the members' mean opinion of each row's labels, from 0 to 1."""
        opinions = [margins.clip(-1, 1) / 2 + 0.5 for margins in self.margins.values()]
        opinions += [shares.clip(0, 1) for shares in self.shares.values()]
        total = sum(map(np.nan_to_num, opinions))
        speakers = sum(~np.isnan(opinion) for opinion in opinions)
        with np.errstate(invalid="ignore"):
            return np.asarray(total / speakers, np.float32)

    def is_complete(self) -> BoolVector:
        """Tell for each row whether every member has spoken of some label."""
        outputs = [*self.margins.values(), *self.shares.values()]
        is_silent = [np.isnan(values).all(axis=1) for values in outputs]
        return ~np.any(is_silent, axis=0)

    def complete_rows(self, seed: int) -> IntVector:
        """Return the rows that every member has spoken of, in random order."""
        is_complete = self.is_complete()
        shuffled = np.random.default_rng([seed, 0, 2]).permutation(len(is_complete))
        return shuffled[is_complete[shuffled]]


def ranking_error(scores: FloatMatrix, Y: LabelMatrix) -> float:
    """Return 1 - AUC over the cells that are known and scored, as a mean over the labels."""
    areas = []
    for truth, label_scores in zip(Y.T, scores.T, strict=True):
        is_usable = ~np.isnan(truth + label_scores)
        has_both_values = 0 < truth[is_usable].sum() < is_usable.sum()
        if has_both_values:
            areas.append(roc_auc_score(truth[is_usable], label_scores[is_usable]))
    return float(1 - np.mean(areas or [0.5]))
