"""A verdict on each of the paper's claims."""

import math
from collections.abc import Iterable
from statistics import fmean
from typing import NamedTuple

from mlregret.analysis.differences import Interval, paired_difference
from mlregret.experiment.scores import Scores
from mlregret.paper.printed import printed_cells
from mlregret.paper.statements import CLAIMS, Claim, Condition

HOLDS = "holds"
UNCLEAR = "not distinguishable"
REFUTED = "refuted"
NOT_RUN = "not run"
_BEST_TO_WORST = (HOLDS, UNCLEAR, REFUTED)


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
    differences: int = 0  #: how many were tested
    in_range: int = 0  #: how many lie in their range
    sure: int = 0  #: how many do so with their whole interval
    #: For a claim made of each of several data sets: the two-sided sign test over them.
    sign_test_p: float = math.nan


def judge_claims(results: Iterable[Scores]) -> list[ClaimResult]:
    """Test each of the paper's claims on these results, or say what it needs that was not run."""
    by_name = {scores.dataset: scores for scores in results}
    printed = {cell.key: cell.mean for _, cell in printed_cells()}
    judged = []
    for number, claim in enumerate(CLAIMS, start=1):
        lacking = _lacking(claim, by_name)
        in_paper = [_printed_difference(condition, printed) for condition in claim.conditions]
        untested = ClaimResult(
            number=number,
            claim=claim.statement,
            where=claim.where,
            test="; ".join(_describe(condition) for condition in claim.conditions),
            paper="; ".join(f"Δ = {difference:+.4f}" for difference in in_paper),
            ours=f"needs {', '.join(lacking)}",
            verdict=NOT_RUN,
        )
        judged.append(untested if lacking else _tested(untested, claim, by_name))
    return judged


def _lacking(claim: Claim, results: dict[str, Scores]) -> list[str]:
    """Name the data sets, losses and methods that the claim needs and that were not run."""
    lacking = []
    for condition in claim.conditions:
        for dataset in condition.datasets:
            if dataset not in results:
                lacking.append(dataset)
            elif condition.loss not in results[dataset].losses:
                lacking.append(condition.loss)
            else:
                lacking += [name for name in condition.weights if not results[dataset].has(name)]
    return list(dict.fromkeys(lacking))


def _tested(untested: ClaimResult, claim: Claim, results: dict[str, Scores]) -> ClaimResult:
    """Test the claim's conditions, and fill in what was found."""
    parts = []
    verdicts = []
    in_range = 0
    tied = 0
    for condition in claim.conditions:
        scores = [results[dataset] for dataset in condition.datasets]
        interval = paired_difference(scores, condition.weights, condition.loss)
        estimate, low, high = interval
        verdict = _verdict(interval, condition)
        verdicts.append(verdict)
        parts.append(f"Δ = {estimate:+.4f} [{low:+.4f}, {high:+.4f}], {verdict}")
        in_range += condition.low < estimate < condition.high
        tied += estimate in (condition.low, condition.high)
    count = len(claim.conditions)
    distinct_datasets = {condition.datasets for condition in claim.conditions}
    are_independent = count > 1 and len(distinct_datasets) == count
    return untested._replace(
        ours="; ".join(parts),
        verdict=max(verdicts, key=_BEST_TO_WORST.index),
        true_in_our_run="yes" if in_range == count else "no",
        differences=count,
        in_range=in_range,
        sure=verdicts.count(HOLDS),
        sign_test_p=_sign_test(in_range, count - tied) if are_independent else math.nan,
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
    first = _mean_of(condition.first)
    second = _mean_of(condition.second)
    datasets = condition.datasets
    place = datasets[0] if len(datasets) == 1 else f"mean of {len(datasets)} benchmarks"
    if math.isinf(condition.low):
        bound = f"below {condition.high:g}"
    elif math.isinf(condition.high):
        bound = f"above {condition.low:g}"
    else:
        bound = f"between {condition.low:g} and {condition.high:g}"
    return f"{place}, {condition.loss}: Δ = {first} − {second} is {bound}"


def _mean_of(methods: tuple[str, ...]) -> str:
    return methods[0] if len(methods) == 1 else f"mean({', '.join(methods)})"
