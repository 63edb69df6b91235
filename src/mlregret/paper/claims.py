"""A verdict on each of the paper's claims."""

import math
from collections.abc import Iterable
from statistics import fmean
from typing import Any, NamedTuple

from mlregret.analysis.differences import Interval, paired_difference
from mlregret.experiment.scores import Scores
from mlregret.paper.printed import printed_cells
from mlregret.paper.statements import CLAIMS, Claim, Condition

HOLDS = "holds"
UNCLEAR = "not distinguishable"
REFUTED = "refuted"
NOT_RUN = "not run"


class ClaimResult(NamedTuple):
    """A claim's verdict. `test`, `paper` and `ours` hold one part per condition, joined by "; "."""

    number: int
    claim: str
    where: str
    test: str
    paper: str
    ours: str
    verdict: str  #: how sure the least sure difference is
    true_in_our_run: str = ""  #: "yes" if every difference lies in its range, however narrowly
    differences: int = 0
    in_range: int = 0
    sure: int = 0
    #: For a claim made of each of several data sets: the two-sided sign test over them.
    sign_test_p: float = math.nan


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


def _judge(claim: Claim, results: dict[str, Scores]) -> tuple[Any, ...]:
    """Test the claim's conditions. Return the fields of its `ClaimResult` from `ours` on."""
    lacking: dict[str, None] = {}
    for condition in claim.conditions:
        for dataset in condition.datasets:
            if dataset not in results:
                lacking[dataset] = None
            elif condition.loss not in results[dataset].losses:
                lacking[condition.loss] = None
            else:
                lacking |= {m: None for m in condition.weights if not results[dataset].has(m)}
    if lacking:
        return f"needs {', '.join(lacking)}", NOT_RUN
    parts = []
    verdicts = []
    in_range = 0
    tied = 0
    for condition in claim.conditions:
        scores = [results[dataset] for dataset in condition.datasets]
        interval = paired_difference(scores, condition.weights, condition.loss)
        verdicts.append(_verdict(interval, condition))
        in_range += condition.low < interval.estimate < condition.high
        tied += interval.estimate in (condition.low, condition.high)
        parts.append("Δ = {:+.4f} [{:+.4f}, {:+.4f}], ".format(*interval) + verdicts[-1])
    count = len(verdicts)
    independent = len({condition.datasets for condition in claim.conditions}) == count > 1
    return (
        "; ".join(parts),
        max(verdicts, key=[HOLDS, UNCLEAR, REFUTED].index),
        "yes" if in_range == count else "no",
        count,
        in_range,
        verdicts.count(HOLDS),
        _sign_test(in_range, count - tied) if independent else math.nan,
    )


def _sign_test(wins: int, count: int) -> float:
    # Not scipy's binomtest, whose import would take longer than all the rest of the job.
    tail = sum(math.comb(count, k) for k in range(min(wins, count - wins) + 1))
    return min(2 * tail / 2**count, 1.0)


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
