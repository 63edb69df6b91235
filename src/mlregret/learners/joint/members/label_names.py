"""A label's name in a text, as evidence that needs no training row."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.preprocessing import normalize

from mlregret.core.array_checks import check_shape
from mlregret.core.arrays import IntVector
from mlregret.learners.joint.evidence import Evidence
from mlregret.learners.joint.products import as_csr, product
from mlregret.learners.joint.training import Training
from mlregret.learners.joint.views import Views
from mlregret.learners.saving.stored import stored
from mlregret.learners.text.pieces import pieces_of
from mlregret.learners.text.terms import blocks_of
from mlregret.learners.threads import in_threads


@stored("joint_label_names", "pieces", "weights")
class LabelNames:
    """Tells what share of each label's name a text has. A rare piece counts for more."""

    pieces: IntVector  #: the hashes of all the names' pieces
    weights: sparse.csr_array  #: pieces by labels; a label's add up to 1, if its name has any

    def check_stored(self) -> None:
        """Refuse loaded arrays that do not fit together."""
        check_shape(self.pieces, self.weights.shape[0])

    def suits(self, data: Training) -> bool:
        """Suit text whose labels have names."""
        return bool(data.rows.texts) and len(pieces_of(data.label_names)[0]) > 0

    def fit_held_out(self, data: Training) -> Evidence:
        """Weigh the pieces by their rarity. No label is looked at, so every row is held out."""
        self.pieces = np.unique(pieces_of(data.label_names)[0])
        in_texts = self._found(data.rows.texts)
        rarity = 1 + np.log((1 + len(data.Y)) / (1 + in_texts.sum(axis=0)))
        in_names = self._found(data.label_names)
        self.weights = as_csr(normalize(as_csr(in_names * rarity), "l1").T)
        return Evidence(shares={"names": product(in_texts, self.weights)})

    def evidence(self, rows: Views) -> Evidence:
        """Return the share of each name that each row's text has."""
        return Evidence(shares={"names": product(self._found(rows.texts), self.weights)})

    def _found(self, texts: Sequence[str]) -> sparse.csr_array:
        """Mark the pieces that each text has, as texts by pieces."""
        known = pd.Index(self.pieces)

        def mark(block: Sequence[str]) -> sparse.csr_array:
            hashes, rows = pieces_of(block)
            columns = known.get_indexer(hashes)
            cells = rows[columns >= 0], columns[columns >= 0]
            return sparse.csr_array((np.ones(len(cells[0]), bool), cells), (len(block), len(known)))

        blocks = in_threads("looking for label names", mark, list(blocks_of(texts)))
        return as_csr(sparse.vstack(list(blocks), format="csr"))
