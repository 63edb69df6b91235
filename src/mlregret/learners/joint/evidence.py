"""What the members say about some rows."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from scipy import sparse

from mlregret.core.arrays import BoolVector, FloatMatrix, IntVector


@dataclass(frozen=True)
class Evidence:
    """Outputs of four kinds, each kind by name. NaN marks a row that a member says nothing of."""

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

    def is_complete(self) -> BoolVector:
        """Tell for each row whether every member has spoken."""
        outputs = *self.margins.values(), *self.shares.values(), *self.set_shares.values()
        return ~np.any([np.isnan(values).any(axis=1) for values in outputs], axis=0)
