"""What a fit says about some rows: a distribution over label sets, or what it can of one."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Estimate:
    """Plain arrays, so that it is stored as it is. A method fills in those that it has."""

    predicted: np.ndarray | None = None  #: the method's own 0/1 choice
    scores: np.ndarray | None = None  #: higher for a likelier label, on any scale
    marginals: np.ndarray | None = None
    label_sets: np.ndarray | None = None  #: in lexicographic order
    frequencies: np.ndarray | None = None  #: of the label sets in training
    #: Rows by label sets. With `indices` and `indptr`, the values of that matrix in CSR form.
    probabilities: np.ndarray | None = None
    indices: np.ndarray | None = None
    indptr: np.ndarray | None = None
    #: The mass that a row's `probabilities` leave over goes to independent labels with these.
    rest_marginals: np.ndarray | None = None
    #: The rows' labels, where they are known.
    truth: np.ndarray | None = None
    #: The same method on training rows that it had not seen, with their `truth`.
    held_out: "Estimate | None" = None
