"""Some rows, in each form that a member may ask for."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from mlregret.core.arrays import Features, IntVector, Matrix
from mlregret.learners.inputs import take_rows
from mlregret.learners.joint.products import as_csr
from mlregret.learners.joint.scaling import Scaler
from mlregret.learners.text.features import as_texts
from mlregret.learners.text.terms import mixed

_BLOCK_ROWS = 10_000  # rows that are hashed at once


@dataclass(frozen=True)
class Views:
    """Some rows' features: raw, scaled, and in further forms that are made on first use."""

    raw: Features  #: as the caller gave them; a list of texts has become a DataFrame
    scaled: sparse.csr_array  #: the table's columns and then the texts' terms
    scaler: Scaler  #: which made `scaled` from `raw`
    origin: "Views | None" = None  #: where `raw` was computed from other rows

    @cached_property
    def table(self) -> sparse.csr_array:
        """Return the scaled columns that are not text."""
        return as_csr(self.scaled[:, : self.scaler.width])

    @cached_property
    def texts(self) -> list[str]:
        """Return each row's text columns, joined by line breaks; nothing if there are none."""
        if self.scaler.is_scaled or not isinstance(self.raw, pd.DataFrame):
            return []
        positions = self.scaler.preprocessor.texts_
        columns = [as_texts(self.raw.iloc[:, position]) for position in positions]
        return ["\n".join(cells) for cells in zip(*columns, strict=True)]

    @cached_property
    def numbers(self) -> Matrix:
        """Return the table's columns unscaled, with NaN for a gap and a number for a category."""
        if self.scaler.is_scaled:
            return self.scaled
        if not self.scaler.sources:
            return np.empty((self.scaled.shape[0], 0))
        return self.scaler.preprocessor.numbers(self.raw)[:, self.scaler.sources]

    @property
    def nominal(self) -> list[int]:
        """Return the places in `numbers` of the columns with more than two categories."""
        one_hot = self.scaler.preprocessor.one_hot_
        return [place for place, source in enumerate(self.scaler.sources) if source in one_hot]

    @cached_property
    def keys(self) -> IntVector:
        """Return a hash for each row, which its exact copies share."""
        return self.origin.keys if self.origin else self.keys_with(self.texts)

    def keys_with(self, texts: list[str]) -> IntVector:
        """Return a 64-bit hash of each row's values and, if there are any, these texts."""
        valid_texts = [text.encode(errors="replace").decode() for text in texts]
        keys = pd.util.hash_array(np.array(valid_texts or [""] * self.scaled.shape[0], object))
        if not self.numbers.shape[1]:
            return keys
        for start in range(0, len(keys), _BLOCK_ROWS):
            cells = sparse.coo_array(self.numbers[start : start + _BLOCK_ROWS], dtype=float)
            # NaN has many patterns of bits, and infinity only one.
            bits = np.where(np.isnan(cells.data), np.inf, cells.data).view(np.uint64)
            hashes = mixed(mixed(bits) + cells.col.astype(np.uint64))
            hashes[cells.data == 0] = 0  # whether a zero is stored must not matter
            np.add.at(keys, start + cells.row, hashes)
        return keys

    def take(self, rows: IntVector | slice) -> "Views":
        """Return the views of some of the rows."""
        if isinstance(rows, slice):
            rows = np.arange(*rows.indices(self.scaled.shape[0]))
        return Views(raw=take_rows(self.raw, rows), scaled=self.scaled[rows], scaler=self.scaler)
