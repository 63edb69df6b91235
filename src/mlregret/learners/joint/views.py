"""Some rows, in each form that a member may ask for."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from mlregret.core.arrays import Features
from mlregret.learners.inputs import take_rows
from mlregret.learners.joint.products import as_csr
from mlregret.learners.joint.scaling import Scaler


@dataclass(frozen=True)
class Views:
    raw: Features  #: as the caller gave them; a list of texts has become a DataFrame
    scaled: sparse.csr_array  #: the table's columns and then the texts' terms
    scaler: Scaler

    @cached_property
    def table(self) -> sparse.csr_array:
        """Return the scaled columns that are not text."""
        return as_csr(self.scaled[:, : self.scaler.width])

    @cached_property
    def texts(self) -> list[str]:
        """Return each row's text columns, joined by line breaks; nothing if there are none."""
        if self.scaler.is_scaled or not isinstance(self.raw, pd.DataFrame):
            return []
        columns = [self.raw.iloc[:, c].fillna("").map(str) for c in self.scaler.preprocessor.texts_]
        return ["\n".join(cells) for cells in zip(*columns, strict=True)]

    def take(self, rows: slice) -> "Views":
        """Return the views of some of the rows."""
        raw = take_rows(self.raw, np.arange(*rows.indices(self.scaled.shape[0])))
        return Views(raw, self.scaled[rows], self.scaler)
