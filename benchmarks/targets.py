"""The targets, and how each one's ratio follows from the measurements."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

#: How far a loss may be from WEKA's: Hamming, then subset 0/1.
_AGREEMENT = {
    "br_svm": (0.002, 0.008),
    "lp_svm": (0.002, 0.008),
    "lp_psvm": (0.003, 0.015),
    "lp_plus": (0.003, 0.015),
}
_UNITS = {"s": ("s", 1), "ms": ("ms", 1), "mb": ("MB", 0)}  #: with their decimals
#: A ratio, and the figures behind it in words.
Outcome = tuple[float, str]


@dataclass(frozen=True)
class Target:
    title: str
    tools: tuple[str, ...]
    #: Takes a table for each tool, with a row for each data set and method.
    outcome: Callable[..., Outcome]
    at_least: float | None = None
    at_most: float | None = None

    def is_met(self, ratio: float) -> bool:
        return bool((self.at_least or -np.inf) <= ratio <= (self.at_most or np.inf))


def _total(table: pd.DataFrame, column: str) -> float:
    return table.drop_duplicates("dataset")[column].sum()


def _quotient(first: pd.DataFrame, second: pd.DataFrame, column: str = "cpu_s") -> Outcome:
    a = _total(first, column)
    b = _total(second, column)
    unit, digits = _UNITS[column.rpartition("_")[2]]
    return a / b, f"{a:.{digits}f} {unit} / {b:.{digits}f} {unit}"


def _faster_peer(ours: pd.DataFrame, *peers: pd.DataFrame) -> Outcome:
    return _quotient(min(peers, key=partial(_total, column="cpu_s")), ours)


def _worst(column: str, ours: pd.DataFrame, *peers: pd.DataFrame) -> Outcome:
    own = ours.set_index("dataset")[column]
    best = pd.concat(peers).groupby("dataset")[column].min()
    worst = (own / best).idxmax()
    return own[worst] / best[worst], f"{own[worst]:.5g} / {best[worst]:.5g}, on {worst}"


def _worst_large_cpu(*tables: pd.DataFrame) -> Outcome:
    return _worst("cpu_s", *(table[table.dataset != "ledger_2000"] for table in tables))


def _disagreement(ours: pd.DataFrame, weka: pd.DataFrame) -> Outcome:
    allowed = pd.DataFrame(_AGREEMENT, index=["hamming", "subset"]).T
    own, other = (each.set_index(["dataset", "method"])[allowed.columns] for each in (ours, weka))
    shares = (own - other).abs().div(allowed, level="method").stack()
    return shares.max(), ", ".join(shares.idxmax())


def _whole_paper(weka: pd.DataFrame, *runs: pd.DataFrame) -> Outcome:
    return _quotient(weka, max(runs, key=partial(_total, column="cpu_s")))


def _megabytes_over(limit: float, column: str, table: pd.DataFrame) -> Outcome:
    return table[column].max() / limit, f"{table[column].max():.1f} MB"


def _values(column: str, *tables: pd.DataFrame) -> Outcome:
    """Return the first tool's value, and show them all."""
    values = [table[column].item() for table in tables]
    return values[0], ", ".join(f"{value:.4f}" for value in values)


def _objective(table: pd.DataFrame) -> Outcome:
    return table.objective.item(), f"{table.objective.item():.8f}"


def _exponent(table: pd.DataFrame, axis: int, column: str = "cpu_s") -> Outcome:
    """Between the two ends. A data set's name is its size, such as 2000x50x9."""
    values = table.set_index(table.dataset.str.split("x").str[axis].astype(int))[
        column
    ].sort_index()
    slope = np.log(values.iloc[-1] / values.iloc[0]) / np.log(values.index[-1] / values.index[0])
    unit, digits = _UNITS[column.rpartition("_")[2]]
    return slope, f"{', '.join(f'{value:.{digits}f}' for value in values)} {unit}"


def _speed_up(one: pd.DataFrame, two: pd.DataFrame) -> Outcome:
    if one.digest.item() != two.digest.item():
        return np.nan, "the outputs differ"
    return _quotient(one, two, "wall_s")


_LINEAR = "br_linear", "libmultilabel", "napkinxc"
_TABLES = "joint_tables", "lightgbm"
_TAGS = "joint_tags", "omikuji", "fasttext"
_MILLIONS = "joint_millions", "lightgbm_millions"
_SMALL, _LARGE = (("tagger_" + size, "plain_tagger_" + size) for size in ("small", "large"))
_ROWS = partial(_exponent, axis=0)
_LABELS = partial(_exponent, axis=2)
# fmt: off
TARGETS = {
    "svm_weka": Target(
        "WEKA's CPU over our four SVM columns'",
        ("weka", "mlregret_svm"), _quotient, at_least=50),
    "svm_agreement": Target(
        "Their largest distance from WEKA's losses, over the distance allowed",
        ("mlregret_svm", "weka"), _disagreement, at_most=1),
    "svm_plain_stack": Target(
        "The plain stack's CPU over our four SVM columns'",
        ("plain_stack", "mlregret_svm"), _quotient, at_least=3),
    "rules_boosting": Target(
        "Gradient boosting's CPU over `br_mlrules`'",
        ("gradient_boosting", "mlregret_rules"), _quotient, at_least=5),
    "joint_plain_stack": Target(
        "`joint`'s CPU over the plain stack's",
        ("mlregret_joint", "plain_stack"), _quotient, at_most=0.5),
    "paper_weka": Target(
        "WEKA's CPU over the whole paper's, imports included",
        ("weka", "paper_1", "paper_2"), _whole_paper, at_least=10),
    "paper_two_cores": Target(
        "The whole paper's wall time on one core over two",
        ("paper_1", "paper_2"), _speed_up, at_least=1.7),
    "br_linear_peers": Target(
        "The faster of LibMultiLabel's and napkinXC's CPU over `br_linear`'s",
        _LINEAR, _faster_peer, at_least=8),
    "br_linear_hamming": Target(
        "`br_linear`'s Hamming loss over the better of theirs, at worst",
        _LINEAR, partial(_worst, "hamming"), at_most=1.01),
    "joint_text": Target(
        "CPU of `mlregret fit` on GoEmotions over LibMultiLabel's thresholding",
        ("fit_text_1", "thresholding"), _quotient, at_most=1),
    "joint_text_memory": Target(
        "Its peak memory over 2 GB",
        ("fit_text_1",), partial(_megabytes_over, 2000, "peak_mb"), at_most=1),
    "joint_text_two_cores": Target(
        "Its wall time on one core over two",
        ("fit_text_1", "fit_text_2"), _speed_up, at_least=1.6),
    "joint_table_two_cores": Target(
        "The same on a table of 100,000 rows",
        ("fit_table_1", "fit_table_2"), _speed_up, at_least=1.6),
    "tables_hamming": Target(
        "`joint`'s Hamming loss over LightGBM's on five tables, at worst",
        _TABLES, partial(_worst, "hamming"), at_most=1),
    "tables_log_loss": Target(
        "The same for log loss",
        _TABLES, partial(_worst, "log_loss"), at_most=1),
    "tables_subset": Target(
        "The same for subset 0/1 loss",
        _TABLES, partial(_worst, "subset"), at_most=1),
    "tables_cpu": Target(
        "The same for CPU, on the four large tables",
        _TABLES, _worst_large_cpu, at_most=3),
    "millions_rows": Target(
        "Exponent of `joint`'s CPU over 1,000,000 and 2,000,000 rows",
        _MILLIONS[:1], _ROWS, at_most=1.1),
    "millions_cpu": Target(
        "Its CPU there over LightGBM's, at worst",
        _MILLIONS, partial(_worst, "cpu_s"), at_most=2),
    "cooking_at_1": Target(
        "`joint`'s precision at 1 on cooking, beside Omikuji's and fastText's",
        _TAGS, partial(_values, "precision_at_1"), at_least=0.74),
    "cooking_at_5": Target(
        "The same at 5",
        _TAGS, partial(_values, "precision_at_5"), at_least=0.325),
    "cooking_cpu": Target(
        "Its CPU there over Omikuji's",
        _TAGS[:2], _quotient, at_most=1),
    "cooking_memory": Target(
        "Its peak memory over 800 MB",
        _TAGS[:1], partial(_megabytes_over, 800, "peak_mb"), at_most=1),
    "cooking_file": Target(
        "Its model file over 30 MB",
        _TAGS[:1], partial(_megabytes_over, 30, "file_mb"), at_most=1),
    "small_model_file": Target(
        "The file of a model of 2,000 GoEmotions texts, over 10 MB",
        _SMALL[:1], partial(_megabytes_over, 10, "file_mb"), at_most=1),
    "small_model_row": Target(
        "Its CPU for one row over the plain tagger's",
        _SMALL, partial(_quotient, column="row_ms"), at_most=1),
    "small_model_batch": Target(
        "The plain tagger's CPU for 5,427 rows over its",
        _SMALL[::-1], partial(_quotient, column="batch_ms"), at_least=1),
    "large_model_file": Target(
        "The file of a model of all 43,410 texts, over 25 MB",
        _LARGE[:1], partial(_megabytes_over, 25, "file_mb"), at_most=1),
    "large_model_row": Target(
        "Its CPU for one row over the plain tagger's",
        _LARGE, partial(_quotient, column="row_ms"), at_most=1),
    "large_model_batch": Target(
        "The plain tagger's CPU for 5,427 rows over its",
        _LARGE[::-1], partial(_quotient, column="batch_ms"), at_least=2),
    "br_svm_rows": Target(
        "Exponent of `br_svm`'s CPU over 2,000, 6,000 and 20,000 rows",
        ("br_svm_rows",), _ROWS, at_most=1.5),
    "br_svm_optimum": Target(
        "Its objective over libsvm's, on one label of the 20,000 rows",
        ("optimum",), _objective, at_most=1.0001),
    "joint_rows": Target(
        "Exponent of `joint`'s CPU over 10,000, 30,000 and 100,000 rows",
        ("joint_rows",), _ROWS, at_most=1.2),
    "joint_rows_memory": Target(
        "The same for its memory",
        ("joint_rows",), partial(_ROWS, column="added_mb"), at_most=1.2),
    "joint_labels": Target(
        "Exponent of `joint`'s CPU over 50, 150 and 500 labels",
        ("joint_labels",), _LABELS, at_most=1.2),
    "joint_labels_memory": Target(
        "The same for its memory",
        ("joint_labels",), partial(_LABELS, column="added_mb"), at_most=1.2),
    "read_csv": Target(
        "CPU of reading a 100 MB CSV over `pandas.read_csv`'s",
        ("read", "pandas"), _quotient, at_most=2),
    "read_csv_memory": Target(
        "The same for memory",
        ("read", "pandas"), partial(_quotient, column="added_mb"), at_most=2),
    "compare_small": Target(
        "Wall time of `compare` on 90 rows over importing scikit-learn, pandas and Snakemake",
        ("compare", "imports"), partial(_quotient, column="wall_s"), at_most=4),
}
# fmt: on
