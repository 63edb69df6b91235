"""The audit's studies: what the paper's results owe to its folds and its tools."""

from collections import Counter
from collections.abc import Mapping, Sequence
from math import nan
from statistics import fmean

import pandas as pd

from mlregret.analysis.dependence import wrong_loss
from mlregret.analysis.differences import paired_difference
from mlregret.analysis.summary import summarise
from mlregret.core.measures import resolve
from mlregret.experiment.predictions import MethodFold, method_folds
from mlregret.experiment.scores import Scores
from mlregret.learners.baselines.lp_plus import shrunk
from mlregret.learners.baselines.shrinkage import SEARCHED_ALPHAS
from mlregret.models.methods import Method
from mlregret.paper import claims
from mlregret.paper.comparison import judged_only
from mlregret.paper.printed import printed_cells

LOSSES = ("hamming", "subset")
#: A printed cell this many standard deviations from our mean is within the spread of the folds.
WITHIN_DEVIATIONS = 3.2


def run_studies(
    repeated: Sequence[Scores],
    variants: Sequence[Scores],
    by_row_and_group: Sequence[Scores],
    searching_methods: dict[str, Method],
    judged: Mapping[str, Sequence[str]],
) -> dict[str, pd.DataFrame]:
    """Run every study for which there are scores, and return their tables by name."""
    tables = {}
    if variants:
        tables["spread"] = fold_spread(repeated, judged)
        tables["calibration"] = calibration(variants)
        tables["shrinkage"] = shrinkage(searching_methods, variants)
        tables["modes"] = modes(variants)
    if comparable := judged_only(repeated, judged):
        tables["claim_counts"] = claims_over_repeats(comparable)
    if by_row_and_group:
        by_row, by_group = by_row_and_group
        tables["leakage"] = leakage(by_row, by_group)
    return tables


def fold_spread(results: Sequence[Scores], judged: Mapping[str, Sequence[str]]) -> pd.DataFrame:
    """Tabulate each cell's spread over repeated cross-validations, beside any printed value."""
    real = [scores for scores in results if not scores.synthetic]
    cells = summarise(s.of_repeat(repeat + 1) for s in real for repeat in range(s.repeats))
    keys = ["dataset", "method", "loss"]
    spread = pd.DataFrame(cells).groupby(keys, sort=False)["mean"].agg(mean="mean", sd="std")
    printed = {
        cell.key: cell.mean
        for _, cell in printed_cells()
        if cell.method in judged.get(cell.dataset, ())
    }
    spread["paper"] = [printed.get(key, nan) for key in spread.index]
    spread["deviations"] = (spread["paper"] - spread["mean"]) / spread["sd"]
    spread["within"] = spread["deviations"].abs() <= WITHIN_DEVIATIONS
    return spread.reset_index()


def claims_over_repeats(results: Sequence[Scores]) -> pd.DataFrame:
    """Judge the claims on each repeat alone, and count how often each gets which verdict."""
    by_repeat = [
        claims.judge_claims(scores.of_repeat(repeat) for scores in results)
        for repeat in range(1, results[0].repeats + 1)
    ]
    rows = []
    for outcomes in zip(*by_repeat, strict=True):
        row = {"number": outcomes[0].number, "claim": outcomes[0].claim}
        counts = Counter(outcome.verdict for outcome in outcomes)
        for verdict in (claims.HOLDS, claims.UNCLEAR, claims.REFUTED, claims.NOT_RUN):
            row[verdict] = counts[verdict]
        row["true"] = sum(outcome.true_in_our_run == "yes" for outcome in outcomes)
        rows.append(row)
    return pd.DataFrame(rows)


def calibration(variants: Sequence[Scores]) -> pd.DataFrame:
    """Tabulate each calibration's losses, and Platt's paired difference from the paper's LP+."""
    rows = []
    for loss in LOSSES:
        for scores in variants:
            gain = paired_difference([scores], {"lp_plus_platt": 1, "lp_plus": -1}, loss)
            means = {method: scores.mean(method, loss) for method in scores.methods}
            rows.append(
                {
                    "dataset": scores.dataset,
                    "loss": loss,
                    **means,
                    "platt_difference": gain.estimate,
                    "low": gain.low,
                    "high": gain.high,
                    "platt_lower": round(means["lp_plus_platt"], 4) < round(means["lp_plus"], 4),
                }
            )
    return pd.DataFrame(rows)


def leakage(by_row: Scores, by_group: Scores) -> pd.DataFrame:
    """Tabulate each method's loss and rank with folds of rows, and with folds of documents."""
    pairs = zip(summarise([by_row]), summarise([by_group]), strict=True)
    rows = [
        (leaking.method, leaking.loss, leaking.mean, leaking.rank, grouped.mean, grouped.rank)
        for leaking, grouped in pairs
        if leaking.loss in LOSSES
    ]
    columns = ["method", "loss", "row_folds", "row_rank", "document_folds", "document_rank"]
    return pd.DataFrame(rows, columns=columns)


def shrinkage(searching_methods: dict[str, Method], variants: Sequence[Scores]) -> pd.DataFrame:
    """Tabulate LP+'s test loss at each fixed alpha, and at the alphas that validation chose.

    For the latter, `low` and `high` bound the paired difference from `lp_plus`.
    """
    by_dataset = {scores.dataset: scores for scores in variants}
    rows = []
    for dataset, method in searching_methods.items():
        folds = list(method_folds(method))
        for loss in LOSSES:
            for alpha in SEARCHED_ALPHAS[::-1]:
                value = fmean(_loss_at(alpha, fold, loss) for fold in folds)
                rows.append((dataset, loss, "fixed", alpha, value, nan, nan))
            chosen = [fold.estimator.alpha_for(fold.estimate, loss) for fold in folds]
            value = fmean(_loss_at(a, fold, loss) for a, fold in zip(chosen, folds, strict=True))
            weights = {"lp_plus_search": 1.0, "lp_plus": -1.0}
            _, low, high = paired_difference([by_dataset[dataset]], weights, loss)
            rows.append((dataset, loss, "validation", fmean(chosen), value, low, high))
    columns = ["dataset", "loss", "choice", "alpha", "value", "low", "high"]
    return pd.DataFrame(rows, columns=columns)


def _loss_at(alpha: float, fold: MethodFold, loss: str) -> float:
    measure = resolve(loss)
    prediction = measure.decode(shrunk(fold.estimate, alpha))
    return measure(fold.truth, prediction)


def modes(variants: Sequence[Scores]) -> pd.DataFrame:
    """Tabulate how often the joint mode is over half probable, and what the wrong loss costs."""
    rows = []
    for scores in variants:
        costs = {(r.method, r.loss): (r.cost, r.high - r.cost) for r in wrong_loss(scores)}
        for method in ("lp_plus", "lp_plus_platt"):
            row = {"dataset": scores.dataset, "method": method, **scores.modes[method]}
            for loss in LOSSES:
                cost, margin = costs.get((method, loss), (0.0, 0.0))
                row[f"{loss}_cost"] = cost
                row[f"{loss}_margin"] = margin
            rows.append(row)
    return pd.DataFrame(rows)
