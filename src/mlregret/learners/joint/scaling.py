"""Features on one scale, whatever their units and whether they came dense or sparse."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from mlregret.core.array_checks import check_indices, check_shape
from mlregret.core.arrays import BoolVector, Categories, Features, FloatVector, IntVector, Matrix
from mlregret.core.sparsity import dense
from mlregret.learners.inputs import row_count
from mlregret.learners.joint.products import as_csr, squared_lengths, squares_of
from mlregret.learners.preprocessing import Preprocessor
from mlregret.learners.saving.stored import stored

_BAG_COLUMNS = 50  # so many mostly constant columns are taken for a bag of words
_TEXT_MEASUREMENTS = 30  # text weighs as much as this many measurements
_FEW_TEXTS = 1000  # up to so many, a term that one text has is worth keeping
_BLOCK_VALUES = 2**22  # values that are worked on at once, which bounds the memory
_OUTLIER = 30  # a deviation counts for at most so many median ones in a column's spread
_LIMIT = 3.5  # on the arsinh, which is reached at about 16 standard deviations
_RARITY_POWER = 0.25  # the power of the inverse document frequency that weighs a term


@stored(
    "scaler",
    "is_scaled",
    "width",
    "preprocessor",
    "first_text",
    "sources",
    "columns",
    "with_gaps",
    "centre",
    "varying",
    "terms",
    "spread",
    "weight",
    "limit",
    "bag_length",
    "text_weight",
    "length",
)
class Scaler:
    """Turn raw features into rows whose mean squared length is 1.

    A column that has one value in at least half of the rows is a *term*: that value becomes 0.
    Any other is a *measurement*, and is standardised. Outliers are drawn in by a bounded arsinh,
    and a missing value becomes 0. A sparse matrix whose rows have length 1, such as TF-IDF, was
    scaled by its owner and stays as it is.

    The input is first *encoded*, as numbers, then one-hot categories, then the terms of texts.
    The *table* is the encoded columns that are worth keeping, other than text, and then the marks
    of missing values. The result is the table's varying columns, scaled, and then the text.
    """

    is_scaled: bool  #: the input is left as it is; then only `width` is set besides
    width: int  #: how many of the result's first columns are not text

    preprocessor: Preprocessor  #: encodes the input
    first_text: int  #: the first encoded column that is a term of a text
    sources: list[int]  #: the input's columns that the table is made from
    columns: IntVector  #: the encoded columns that the table takes
    with_gaps: IntVector  #: the encoded columns whose missing values the table marks

    centre: FloatVector  #: the median of each of the table's columns
    varying: IntVector  #: the table's columns that are not constant
    terms: BoolVector  #: whether each varying column is a term
    spread: FloatVector  #: what each is divided by; negative if no value is above the median
    weight: FloatVector  #: what each is multiplied by, once drawn in
    limit: float  #: the largest size of a value that is drawn in

    bag_length: float  #: the length that a row's terms are given; 0 if they are too few for a bag
    text_weight: float  #: what the text is multiplied by, beside a table
    length: float  #: the training rows' root mean square length, which is divided out last

    def fit_transform(
        self, X: Features, categories: Categories | None, ignored: Sequence[int] = ()
    ) -> sparse.csr_array:
        """Fit, leaving out the `ignored` columns, and return the scaled rows."""
        self.is_scaled = not (categories or ignored) and _has_unit_rows(X)
        self.width = 0
        if self.is_scaled:
            return self.transform(X)
        min_rows = 1 if row_count(X) <= _FEW_TEXTS else 2
        self.preprocessor = Preprocessor(
            categories, scale=False, many_sparse=True, min_rows=min_rows
        )
        encoded = self.preprocessor.fit_transform(X)
        self.text_weight = float(np.sqrt(_TEXT_MEASUREMENTS))
        self.limit = _LIMIT
        self._choose_columns(encoded, ignored)
        self._measure(self._table(encoded))
        rows = self._scaled(encoded)
        mean_square = np.square(rows.data).sum(dtype=float) / rows.shape[0]
        self.length = float(np.sqrt(mean_square)) or 1.0
        rows.data /= self.length
        return rows

    def transform(self, X: Features) -> sparse.csr_array:
        """Scale rows as the training rows were scaled."""
        if self.is_scaled:
            rows = as_csr(X)
            rows.data = np.where(np.isnan(rows.data), 0, rows.data)
            return rows
        rows = self._scaled(self.preprocessor.transform(X))
        rows.data /= self.length
        return rows

    def columns_made_of(self, features: int) -> int:
        """Return how many columns the result has, given those of the input."""
        if self.is_scaled:
            return features
        terms = sum(len(text.terms_) for text in self.preprocessor.texts_.values())
        return max(1, self.width + terms)

    def check_stored(self) -> None:
        """Refuse loaded arrays that do not fit together."""
        if self.is_scaled:
            return
        check_indices(self.columns, self.first_text)
        check_indices(self.with_gaps, self.first_text)
        check_shape(self.centre, len(self.columns) + len(self.with_gaps))
        check_indices(self.varying, len(self.centre))
        for of_varying in (self.varying, self.terms, self.spread, self.weight):
            check_shape(of_varying, self.width)

    def saw_plain_numbers(self) -> bool:
        """Tell whether the training rows had no text, no category and no missing value."""
        if self.is_scaled:
            return True
        encoder = self.preprocessor
        return not (encoder.texts_ or encoder.levels_ or encoder.categories or len(self.with_gaps))

    def _choose_columns(self, encoded: Matrix, ignored: Sequence[int]) -> None:
        """Choose the table's columns. Categories that are declared but unused change nothing."""
        encoder = self.preprocessor
        first_one_hot = len(encoder.kept_)
        self.first_text = first_one_hot + sum(map(len, encoder.one_hot_.values()))
        gaps, ones = _count_gaps_and_ones(encoded[:, : self.first_text])

        nominal = {*(encoder.categories or {}), *encoder.levels_}
        is_numeric = ~np.isin(encoder.kept_, [*nominal, *ignored])
        self.with_gaps = np.flatnonzero(gaps[:first_one_hot] * is_numeric)

        by_source = {source: [column] for column, source in enumerate(encoder.kept_)}
        start = first_one_hot
        for source, categories in encoder.one_hot_.items():
            counts = ones[start : start + len(categories)]
            by_source[source] = [start + place for place in _useful_categories(counts)]
            start += len(categories)
        wanted = sorted(by_source.keys() - ignored)
        self.sources = [source for source in wanted if by_source[source]]
        columns = [column for source in self.sources for column in by_source[source]]
        self.columns = np.array(columns, int)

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
        rows = table.shape[0]
        self.centre = _medians(table)
        deviating, total_size, above = self._deviations(table)
        self.varying = np.flatnonzero(deviating)
        self.width = len(self.varying)
        deviating = deviating[self.varying]
        mean_size = total_size[self.varying] / deviating
        sign = np.where(above[self.varying], 1, -1)
        # The mean deviation of a normal variable is 0.8 standard deviations.
        self.spread = mean_size / 0.8 * sign

        self.terms = deviating <= rows / 2
        self.weight = np.where(self.terms, 2.0, 1.0)
        self.bag_length = 0.0
        if self.terms.sum() >= _BAG_COLUMNS:
            rows_with_term = deviating[self.terms]
            rarity = np.log((rows + 1) / (rows_with_term + 0.5))
            self.weight[self.terms] = rarity**_RARITY_POWER
            self.bag_length = float(np.sqrt(2 * rows_with_term.sum() / rows))

    def _deviations(self, table: Matrix) -> tuple[FloatVector, FloatVector, FloatVector]:
        """Sum up each column's deviations from its centre.

        Return their number, the sum of their capped sizes, and the number of positive ones.
        """
        width = table.shape[1]
        blocks = _blocks(table)
        sample = self._centred(table[:: len(blocks)])
        median_sizes = pd.Series(abs(sample.data)).groupby(sample.indices).median()
        caps = _OUTLIER * median_sizes.reindex(range(width), fill_value=np.inf).to_numpy()
        deviating = np.zeros(width)
        total_size = np.zeros(width)
        above = np.zeros(width)
        for block in map(self._centred, blocks):
            sizes = np.minimum(abs(block.data), caps[block.indices])
            deviating += np.bincount(block.indices, minlength=width)
            total_size += np.bincount(block.indices, weights=sizes, minlength=width)
            above += np.bincount(block.indices, weights=block.data > 0, minlength=width)
        return deviating, total_size, above

    def _centred(self, table: Matrix) -> sparse.csr_array:
        """Subtract each column's centre. A missing value becomes 0."""
        if sparse.issparse(table):
            ones = sparse.csr_array(np.ones((table.shape[0], 1)))
            centred = sparse.csr_array(table - ones @ sparse.csr_array(self.centre[None]))
        else:
            centred = sparse.csr_array(table - self.centre)
        centred.data[np.isnan(centred.data)] = 0
        centred.eliminate_zeros()
        return centred

    def _scaled(self, encoded: Matrix) -> sparse.csr_array:
        """Return the scaled table and the text side by side, not yet divided by `length`."""
        text = as_csr(encoded[:, self.first_text :] if self.first_text else encoded)
        has_text = text.shape[1] > 0
        if not self.width:
            # The members need at least one column.
            return text if has_text else as_csr(np.zeros((text.shape[0], 1)))
        parts = [self._scaled_table(block) for block in _blocks(self._table(encoded))]
        table = sparse.vstack(parts, format="csr")
        if has_text:
            table = sparse.hstack([table, text * np.float32(self.text_weight)], format="csr")
        return as_csr(table)

    def _scaled_table(self, block: Matrix) -> sparse.csr_array:
        """Centre, standardise, draw in and weigh some rows of the table."""
        table = self._centred(block)[:, self.varying].sorted_indices()
        columns = table.indices
        with np.errstate(over="ignore"):
            drawn_in = np.arcsinh(table.data / self.spread[columns])
        table.data = drawn_in.clip(-self.limit, self.limit) * self.weight[columns]
        if self.bag_length:
            bag_lengths = np.sqrt(squares_of(table) @ self.terms.astype(float))
            row_factors = self.bag_length / np.where(bag_lengths, bag_lengths, 1)
            value_factors = row_factors.repeat(np.diff(table.indptr))
            table.data *= np.where(self.terms[columns], value_factors, 1)
        return as_csr(table)


def _has_unit_rows(X: Features) -> bool:
    """Tell whether sparse rows have length 1. Those of a one-hot encoder do not count."""
    if not sparse.issparse(X):
        return False
    rows = as_csr(X)
    if rows.shape[1] < _BAG_COLUMNS:
        return False
    squares = squared_lengths(rows)
    are_unit = (abs(squares[squares != 0] - 1) < 1e-3).all()
    has_fractions = (abs(rows.data) < 0.99).any()
    return bool(are_unit and has_fractions)


def _count_gaps_and_ones(encoded: Matrix) -> tuple[FloatVector, FloatVector]:
    """Count each column's missing values, and its ones."""
    width = encoded.shape[1]
    gaps = np.zeros(width)
    ones = np.zeros(width)
    for block in map(sparse.csr_array, _blocks(encoded)):
        gaps += np.bincount(block.indices, weights=np.isnan(block.data), minlength=width)
        ones += np.bincount(block.indices, weights=block.data == 1, minlength=width)
    return gaps, ones


def _useful_categories(counts: FloatVector) -> list[int]:
    """Return the places of the categories that deserve a column, given each one's rows."""
    seen = np.flatnonzero(counts).tolist()
    if len(seen) < 2:
        return []
    if len(seen) == 2:
        # The rarer of two says it all.
        first, second = seen
        return [second if counts[second] <= counts[first] else first]
    # A category of one row, as in a column of identifiers, teaches nothing.
    return [place for place in seen if counts[place] > 1]


def _medians(table: Matrix) -> FloatVector:
    """Return each column's lower median, which is one of its values."""
    rows, width = table.shape
    # The median of any other column is 0. NaN counts as filled, since it may tip a median.
    mostly_filled = np.flatnonzero((table != 0).sum(axis=0) > rows / 2)
    medians = np.zeros(width)
    block_count = 1 + len(mostly_filled) * rows // _BLOCK_VALUES
    for columns in np.array_split(mostly_filled, block_count):
        block = dense(table[:, columns])
        known = rows - np.isnan(block).sum(axis=0)
        middles = np.maximum(known - 1, 0) // 2
        rising = np.sort(block.T, axis=1)  # NaN comes last
        medians[columns] = rising[np.arange(len(columns)), middles]
    return np.nan_to_num(medians)


def _blocks(table: Matrix) -> list[Matrix]:
    """Cut the rows into runs that hold about `_BLOCK_VALUES` values."""
    step = max(1, table.shape[0] * _BLOCK_VALUES // max(table.size, 1))
    return [table[start : start + step] for start in range(0, table.shape[0], step)]
