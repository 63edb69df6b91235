"""What the members say about some rows."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
from scipy import sparse


@dataclass
class Evidence:
    """Each member adds its outputs. Those of a label are arrays of rows by labels."""

    #: Near -1 for a label that is surely absent, and near 1 for one that is surely present.
    margins: list[np.ndarray] = field(default_factory=list)
    #: Near 0 and near 1.
    shares: list[np.ndarray] = field(default_factory=list)
    #: The trees' votes, rows by label sets.
    votes: sparse.csr_array | None = None
    #: The kernel's outputs, rows by the commonest label sets.
    set_shares: np.ndarray | None = None

    def take(self, rows: np.ndarray | slice) -> Self:
        return type(self)(
            [values[rows] for values in self.margins],
            [values[rows] for values in self.shares],
            None if self.votes is None else self.votes[rows],
            None if self.set_shares is None else self.set_shares[rows],
        )
