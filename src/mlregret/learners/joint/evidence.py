"""What the members say about some rows."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from scipy import sparse
from sklearn.metrics import roc_auc_score

from mlregret.core.arrays import BoolVector, FloatMatrix, IntVector, LabelMatrix


@dataclass(frozen=True)
class Evidence:
    """Outputs of four kinds, each kind by name. NaN marks what a member says nothing of."""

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
        for number, part in enumerate(parts, 1):
            for kind, outputs in vars(part).items():
                vars(whole)[kind] |= {f"{number} {name}": outputs[name] for name in outputs}
        return whole

    def take(self, rows: IntVector | slice) -> Self:
        """Return the outputs for some of the rows."""
        kinds = vars(self).values()
        return type(self)(*({name: outputs[name][rows] for name in outputs} for outputs in kinds))

    def mean_share(self) -> FloatMatrix:
        """Return the members' mean opinion of each row's labels, from 0 to 1."""
        shares = [margins.clip(-1, 1) / 2 + 0.5 for margins in self.margins.values()]
        shares += [values.clip(0, 1) for values in self.shares.values()]
        with np.errstate(invalid="ignore"):
            mean = sum(map(np.nan_to_num, shares)) / sum(~np.isnan(share) for share in shares)
        return np.asarray(mean, np.float32)

    def is_complete(self) -> BoolVector:
        """Tell for each row whether every member has spoken of some label."""
        outputs = *self.margins.values(), *self.shares.values()
        return ~np.any([np.isnan(values).all(axis=1) for values in outputs], axis=0)


def ranking_error(scores: FloatMatrix, Y: LabelMatrix) -> float:
    """Return 1 - AUC over the cells that are known and scored, as a mean over the labels."""
    known = [(y[~np.isnan(y + s)], s[~np.isnan(y + s)]) for y, s in zip(Y.T, scores.T, strict=True)]
    areas = [roc_auc_score(y, s) for y, s in known if 0 < y.sum() < len(y)]
    return float(1 - np.mean(areas or [0.5]))
