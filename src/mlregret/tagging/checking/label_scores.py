"""How well each tag is given."""

import numpy as np
import pandas as pd

from mlregret.core.arrays import FloatMatrix, LabelMatrix
from mlregret.tagging.checking.verdict import interval


def label_scores(truth: FloatMatrix, given: LabelMatrix, names: list[str]) -> pd.DataFrame:
    """Return each label's precision, recall and F1 with their 95% intervals, the worst F1 first.

    A cell whose truth is NaN is left out. A figure that no row bears on is NaN.
    """
    true = truth == 1
    chosen = (given == 1) & ~np.isnan(truth)
    hits = (true & chosen).sum(axis=0)
    table = pd.DataFrame({"label": names}, index=names)
    table["rows"] = true.sum(axis=0)
    table["given"] = chosen.sum(axis=0)
    either = (true | chosen).sum(axis=0)
    for name, trials in ("precision", table.given), ("recall", table.rows), ("f1", either):
        share = hits / np.where(trials > 0, trials, np.nan)
        figures = np.array([share, *interval(share, np.asarray(trials))])
        if name == "f1":  # it is a function of the share of hits among `either`, the Jaccard index
            figures = 2 * figures / (1 + figures)
        table[[name, f"{name}_low", f"{name}_high"]] = figures.T
    return table.sort_values(["f1", "f1_high"], kind="stable")
