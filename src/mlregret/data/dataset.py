"""A multi-label data set in memory."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from mlregret.core.arrays import Categories, FloatVector, IntVector, LabelMatrix
from mlregret.core.distributions.label_rules import LabelRules


@dataclass(frozen=True, eq=False)
class Dataset:
    """Features and labels, before any encoding or scaling.

    Attributes
    ----------
    X : array or `scipy.sparse.csr_array` of shape (instances, attributes)
        A missing value is NaN. A nominal column holds positions in its `categories`.
        With text columns, X is a DataFrame in which those have a string dtype.
    Y : 0/1 array of shape (instances, labels)
        An unknown label is NaN. Only then is Y of floats.
    label_names, feature_names : in the file's order
    categories : the values of each nominal column of X, by column number
    groups : a number per row, equal for rows that belong together; or None
    folds : each row's fold, from 0, if the file has a fold column; or None
    layout : how the file was read, as JSON values, so that new rows can be read the same way
    rules : the rules that the user gave, as the mapping in a rules file; or None
    file_rules : the same, from a hierarchy that the data's file declares; or None
    times : a number per row that is larger for a later one, NaN where it is not known; or None
    source_rows : each row's place among the file's records, from 0; None if none was dropped
    """

    X: Any
    Y: LabelMatrix
    label_names: list[str]
    feature_names: list[str]
    categories: Categories = field(default_factory=dict)
    groups: IntVector | None = None
    folds: IntVector | None = None
    layout: dict[str, Any] = field(default_factory=dict, repr=False)
    rules: dict[str, Any] | None = None
    file_rules: dict[str, Any] | None = field(default=None, repr=False)
    times: FloatVector | None = None
    source_rows: IntVector | None = field(default=None, repr=False)

    def rules_to_obey(self, with_file_rules: bool) -> LabelRules:
        """Return the user's rules, perhaps together with those of the file's hierarchy."""
        own = LabelRules.from_names(self.rules or {}, self.label_names)
        if with_file_rules and self.file_rules:
            return own.joined(LabelRules.from_names(self.file_rules, self.label_names))
        return own

    def take(self, rows: IntVector) -> Self:
        """Return the data set of the rows with these positions.

        Parameters
        ----------
        rows : array of int
            The positions, from 0.
        """
        groups = None if self.groups is None else self.groups[rows]
        folds = None if self.folds is None else self.folds[rows]
        times = None if self.times is None else self.times[rows]
        source_rows = None if self.source_rows is None else self.source_rows[rows]
        X = self.X.iloc[rows].reset_index(drop=True) if hasattr(self.X, "iloc") else self.X[rows]
        Y = self.Y[rows]
        if Y.dtype.kind == "f" and not np.isnan(Y).any():
            Y = Y.astype(int)
        return replace(
            self, X=X, Y=Y, groups=groups, folds=folds, times=times, source_rows=source_rows
        )
