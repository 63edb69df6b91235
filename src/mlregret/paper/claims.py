"""A verdict on each of the paper's claims."""

import math
from collections.abc import Iterable
from statistics import fmean
from typing import NamedTuple

from mlregret.analysis.differences import Interval, paired_difference
from mlregret.experiment.scores import Scores
from mlregret.paper.printed import printed_cells
from mlregret.paper.statements import CLAIMS, Claim, Condition

HOLDS, UNCLEAR, REFUTED, NOT_RUN = "holds", "not distinguishable", "refuted", "not run"


class ClaimResult(NamedTuple):
    """`test`, `paper` and `ours` each hold one part per condition, separated by semicolons."""

    number: int
    claim: str
    where: str
    test: str
    paper: str
    ours: str
    verdict: str


def judge_claims(results: Iterable[Scores]) -> list[ClaimResult]:
    by_name = {scores.dataset: scores for scores in results}
    printed = {cell[:3]: cell.mean for _, cell in printed_cells()}
    return [
        ClaimResult(
            number,
            claim.statement,
            claim.where,
            "; ".join(map(_describe, claim.conditions)),
            "; ".join(f"Δ = {_printed_difference(c, printed):+.4f}" for c in claim.conditions),
            *_judge(claim, by_name),
        )
        for number, claim in enumerate(CLAIMS, start=1)
    ]


def _judge(claim: Claim, results: dict[str, Scores]) -> tuple[str, str]:
    """Our evidence, and the verdict: that of the weakest condition."""
    lacking: dict[str, None] = {}
    for condition in claim.conditions:
        for dataset in condition.datasets:
            if dataset not in results:
                lacking[dataset] = None
            else:
                lacking |= {m: None for m in condition.weights if not results[dataset].has(m)}
    if lacking:
        return f"needs {', '.join(lacking)}", NOT_RUN
    parts, verdicts = [], []
    for condition in claim.conditions:
        scores = [results[dataset] for dataset in condition.datasets]
        interval = paired_difference(scores, condition.weights, condition.loss)
        verdicts.append(_verdict(interval, condition))
        parts.append("Δ = {:+.4f} [{:+.4f}, {:+.4f}], ".format(*interval) + verdicts[-1])
    return "; ".join(parts), max(verdicts, key=[HOLDS, UNCLEAR, REFUTED].index)


def _verdict(interval: Interval, condition: Condition) -> str:
    if condition.low < interval.low and interval.high < condition.high:
        return HOLDS
    return REFUTED if interval.low > condition.high or interval.high < condition.low else UNCLEAR


def _printed_difference(condition: Condition, printed: dict[tuple[str, str, str], float]) -> float:
    return fmean(
        sum(w * printed[dataset, method, condition.loss] for method, w in condition.weights.items())
        for dataset in condition.datasets
    )


def _describe(condition: Condition) -> str:
    first, second = (
        names[0] if len(names) == 1 else f"mean({', '.join(names)})"
        for names in (condition.first, condition.second)
    )
    datasets = condition.datasets
    place = datasets[0] if len(datasets) == 1 else f"mean of {len(datasets)} benchmarks"
    if math.isinf(condition.low):
        bound = f"below {condition.high:g}"
    elif math.isinf(condition.high):
        bound = f"above {condition.low:g}"
    else:
        bound = f"between {condition.low:g} and {condition.high:g}"
    return f"{place}, {condition.loss}: Δ = {first} − {second} is {bound}"
