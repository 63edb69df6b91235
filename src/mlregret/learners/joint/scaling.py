"""Features on one scale, whatever their units and whether they came dense or sparse."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from mlregret.core.arrays import Categories, Features, FloatVector, Matrix
from mlregret.core.sparsity import dense
from mlregret.learners.base import MultiLabelClassifier
from mlregret.learners.inputs import is_raw
from mlregret.learners.joint.products import as_csr, squared_lengths, squares_of
from mlregret.learners.preprocessing import Preprocessor
from mlregret.learners.saving.stored import stored

_BAG = 50  # so many mostly constant columns are taken for a bag of words
_TEXT = 30  # text weighs as much as this many measurements
_BLOCK_VALUES = 2**22
_OUTLIER = 30  # a deviation counts for at most so many median ones in a column's spread
_LIMIT = 3.5  # on the arsinh, which is reached at about 16 standard deviations
_RARITY = 0.25  # the power of the inverse document frequency that weighs a term


class RawFeatureClassifier(MultiLabelClassifier):
    """A method that has a `Scaler`, and so takes missing values, DataFrames and lists of texts."""

    _takes_unknown_labels = True

    def _features(self, X: Features, reset: bool = False) -> Features:
        if is_raw(X) and isinstance(next(iter(X)), str):
            X = pd.DataFrame({0: pd.array(list(X), dtype="string")})
        if not isinstance(X, pd.DataFrame):
            return super()._features(X, reset)
        if not reset:
            check_is_fitted(self)
        return validate_data(self, X, reset=reset, skip_check_array=True)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


@stored(
    "scaler",
    *("is_scaled", "preprocessor", "first_text", "columns", "with_gaps", "centre", "varying"),
    *("width", "terms", "spread", "weight", "bag_length", "text_weight", "length"),
    *("limit", "sources"),
)
class Scaler:
    """Turn raw features into rows whose mean squared length is 1.

    A column that has one value in at least half of the rows is a *term*: that value becomes 0.
    Any other is a *measurement*, and is standardised. Outliers are drawn in by a bounded arsinh,
    and a missing value becomes 0. A sparse matrix whose rows have length 1, such as TF-IDF, was
    scaled by its owner and stays as it is.
    """

    def fit_transform(
        self, X: Features, categories: Categories | None, ignored: Sequence[int] = ()
    ) -> sparse.csr_array:
        """Fit, leaving out the `ignored` columns, and return the scaled rows."""
        self.is_scaled = not (categories or ignored) and _has_unit_rows(X)
        #: How many of the first columns are not text.
        self.width = 0
        if self.is_scaled:
            return self.transform(X)
        self.preprocessor = Preprocessor(categories, scale=False, many_sparse=True)
        encoded = self.preprocessor.fit_transform(X)
        self.text_weight = float(np.sqrt(_TEXT))
        self.limit = _LIMIT
        self._choose_columns(encoded, ignored)
        self._measure(self._table(encoded))
        rows = self._scaled(encoded)
        self.length = float(np.sqrt(np.square(rows.data).sum(dtype=float) / rows.shape[0])) or 1.0
        rows.data /= self.length
        return rows

    def transform(self, X: Features) -> sparse.csr_array:
        if self.is_scaled:
            rows = as_csr(X)
            rows.data = np.where(np.isnan(rows.data), 0, rows.data)
            return rows
        rows = self._scaled(self.preprocessor.transform(X))
        rows.data /= self.length
        return rows

    def saw_plain_numbers(self) -> bool:
        """Tell whether the training rows had no text, no category and no missing value."""
        if self.is_scaled:
            return True
        encoder = self.preprocessor
        return not (encoder.texts_ or encoder.levels_ or encoder.categories or len(self.with_gaps))

    def _choose_columns(self, encoded: Matrix, ignored: Sequence[int]) -> None:
        """Choose the table's columns. Categories that are declared but unused change nothing."""
        encoder = self.preprocessor
        nominal = {*(encoder.categories or {}), *encoder.levels_}
        start = len(encoder.kept_)
        self.first_text = start + sum(map(len, encoder.one_hot_.values()))
        gaps = np.zeros(self.first_text)
        counts = np.zeros(self.first_text)
        for block in map(sparse.csr_array, _blocks(encoded[:, : self.first_text])):
            gaps += np.bincount(block.indices, np.isnan(block.data), self.first_text)
            counts += np.bincount(block.indices, block.data == 1, self.first_text)
        chosen = {source: [column] for column, source in enumerate(encoder.kept_)}
        self.with_gaps = np.flatnonzero(
            gaps[:start] * ~np.isin(encoder.kept_, [*nominal, *ignored])
        )
        for source, values in encoder.one_hot_.items():
            seen = start + np.flatnonzero(counts[start : start + len(values)])
            start += len(values)
            if len(seen) > 2:
                # A category of one row, as in a column of identifiers, teaches nothing.
                chosen[source] = seen[counts[seen] > 1].tolist()
            elif len(seen) == 2:
                chosen[source] = [seen[int(counts[seen[1]] <= counts[seen[0]])]]
        #: The table's columns, in the input and in its encoding.
        self.sources = [source for source in sorted(chosen.keys() - ignored) if chosen[source]]
        self.columns = np.array([c for source in self.sources for c in chosen[source]], int)

    def _table(self, encoded: Matrix) -> Matrix:
        """Return the chosen columns, and a mark of the gaps in each numeric one that has any."""
        table = encoded[:, self.columns]
        if not len(self.with_gaps):
            return table
        marks = encoded[:, self.with_gaps]
        if isinstance(marks, np.ndarray):
            return np.hstack([table, np.isnan(marks)])
        marks.data[:] = np.isnan(marks.data)
        return sparse.hstack([table, marks], format="csr")

    def _measure(self, table: Matrix) -> None:
        """Find each column's centre, spread and weight."""
        rows, width = table.shape
        self.centre = _medians(table)
        present, total, signed = np.zeros((3, width))
        sample = self._centred(table[:: len(_blocks(table))])
        usual = pd.Series(abs(sample.data)).groupby(sample.indices).median()
        caps = _OUTLIER * usual.reindex(range(width), fill_value=np.inf).to_numpy()
        for block in map(self._centred, _blocks(table)):
            present += np.bincount(block.indices, minlength=width)
            sizes = np.minimum(abs(block.data), caps[block.indices])
            total += np.bincount(block.indices, sizes, width)
            signed += np.bincount(block.indices, block.data > 0, width)
        self.varying = np.flatnonzero(present)
        present = present[self.varying]
        total = total[self.varying]
        signed = signed[self.varying]
        self.width = len(present)
        self.terms = present <= rows / 2
        # The mean deviation of a normal variable is 0.8 standard deviations.
        self.spread = total / present / 0.8 * np.where(signed, 1, -1)
        self.weight = np.where(self.terms, 2.0, 1.0)
        self.bag_length = 0.0
        if self.terms.sum() >= _BAG:
            self.weight[self.terms] = np.log((rows + 1) / (present[self.terms] + 0.5)) ** _RARITY
            self.bag_length = float(np.sqrt(2 * present[self.terms].sum() / rows))

    def _centred(self, table: Matrix) -> sparse.csr_array:
        if sparse.issparse(table):
            ones = sparse.csr_array(np.ones((table.shape[0], 1)))
            centred = sparse.csr_array(table - ones @ sparse.csr_array(self.centre[None]))
        else:
            centred = sparse.csr_array(table - self.centre)
        centred.data[np.isnan(centred.data)] = 0
        centred.eliminate_zeros()
        return centred

    def _scaled(self, encoded: Matrix) -> sparse.csr_array:
        text = as_csr(encoded[:, self.first_text :] if self.first_text else encoded)
        if not self.width:
            return text if text.shape[1] else as_csr(np.zeros((text.shape[0], 1)))
        parts = [self._scaled_table(block) for block in _blocks(self._table(encoded))]
        table = sparse.vstack(parts, format="csr")
        if text.shape[1]:
            table = sparse.hstack([table, text * np.float32(self.text_weight)], format="csr")
        return as_csr(table)

    def _scaled_table(self, block: Matrix) -> sparse.csr_array:
        table = self._centred(block)[:, self.varying].sorted_indices()
        columns = table.indices
        with np.errstate(over="ignore"):
            drawn_in = np.arcsinh(table.data / self.spread[columns])
        table.data = drawn_in.clip(-self.limit, self.limit) * self.weight[columns]
        if self.bag_length:
            lengths = np.sqrt(squares_of(table) @ self.terms.astype(float))
            factors = self.bag_length / np.where(lengths, lengths, 1)
            table.data *= np.where(self.terms[columns], factors.repeat(np.diff(table.indptr)), 1)
        return as_csr(table)


def _has_unit_rows(X: Features) -> bool:
    """Tell whether sparse rows have length 1. Those of a one-hot encoder do not count."""
    if not sparse.issparse(X) or (rows := as_csr(X)).shape[1] < _BAG:
        return False
    squares = squared_lengths(rows)
    return bool((abs(squares[squares != 0] - 1) < 1e-3).all() and (abs(rows.data) < 0.99).any())


def _medians(table: Matrix) -> FloatVector:
    """Return each column's lower median, which is one of its values."""
    rows, width = table.shape
    filled = np.flatnonzero((table != 0).sum(axis=0) > rows / 2)  # NaN counts, as it may tip them
    medians = np.zeros(width)
    for columns in np.array_split(filled, 1 + len(filled) * rows // _BLOCK_VALUES):
        part = dense(table[:, columns])
        middles = np.maximum(rows - np.isnan(part).sum(axis=0) - 1, 0) // 2
        medians[columns] = np.sort(part.T, axis=1)[np.arange(len(columns)), middles]
    return np.nan_to_num(medians)


def _blocks(table: Matrix) -> list[Matrix]:
    step = max(1, table.shape[0] * _BLOCK_VALUES // max(table.size, 1))
    return [table[start : start + step] for start in range(0, table.shape[0], step)]
