"""Results in plain sentences."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from mlregret.analysis.dependence import NO_EVIDENCE, PAYS, Dependence, dependence, wrong_loss
from mlregret.analysis.differences import CONSTANT, LEVEL, ROUNDING, best_methods
from mlregret.analysis.summary import average_ranks, summarise
from mlregret.experiment.scores import Measure, Scores
from mlregret.presentation.tables import two_decimals
from mlregret.presentation.wording import benefit, in_words, span


def advice(scores: Scores, titles: Mapping[str, str]) -> list[str]:
    """Say which methods are best on one data set, and what decoding for the wrong loss costs."""
    lines = [*_best(scores, titles), _wrong_loss(scores, titles), _rows_used(scores)]
    return [line for line in lines if line]


def time_sentence(scores: Scores) -> str:
    """Say how the rows were split and what the error bars cover, if the split is by time."""
    if not (split := scores.time_split):
        return ""
    errors = f"count {split['blocks']} blocks of neighbouring rows"
    if split["blocks"] == 1:
        errors = "count rows, as those are all of one group"
    return (
        f"The split is by time, in the column '{split['column']}': the earliest "
        f"{split['earlier']:,} rows train, and {split['latest']:,} later ones test. The error bars "
        f"{errors}, and do not allow for change after this period."
    )


def dependence_sentence(scores: Scores) -> str:
    """Say what modelling dependence is worth, if `joint` and `joint_independent` were run."""
    effects = []
    unclear = []
    unchanged = []
    cannot_help = []
    for row in dependence(scores):
        measure = scores.measure(row.loss)
        if measure.marginals_suffice:
            cannot_help.append(measure.title)
        elif max(abs(row.low), abs(row.high)) <= ROUNDING:
            unchanged.append(measure.title)
        elif row.verdict == NO_EVIDENCE:
            unclear.append(f"{measure.title} ({benefit(measure)} {span(row.low, row.high)})")
        else:
            effects.append(_effect(row, measure))

    sentences = []
    if effects:
        sentences.append(f"Modelling dependence {in_words(effects)}.")
    if unclear:
        subject = "it" if sentences else "modelling dependence"
        sentences.append(f"There is no evidence that {subject} helps {in_words(unclear, 'or')}.")
    if unchanged:
        subject = "It" if sentences else "Modelling dependence"
        sentences.append(f"{subject} makes no difference here to {in_words(unchanged, 'or')}.")
    if cannot_help:
        subject = "It" if sentences else "Modelling dependence"
        sentences.append(f"{subject} cannot help {in_words(cannot_help, 'or')}.")
    return " ".join(sentences)


def _effect(row: Dependence, measure: Measure) -> str:
    """Say how dependence clearly changes a measure, as in "lowers subset 0/1 loss from ..."."""
    pays = row.verdict == PAYS
    verb = "raises" if pays == measure.is_gain else "lowers"
    change = f"from {measure.shown(row.independent):.3f} to {measure.shown(row.joint):.3f}"
    word = benefit(measure) if pays else "worse by"
    least, most = sorted([abs(row.low), abs(row.high)])
    return f"{verb} {measure.title} {change} ({word} {span(least, most)})"


def overview(
    results: Sequence[Scores], tests: Sequence[Any], titles: Mapping[str, str]
) -> list[str]:
    """Say, for each Friedman test over several data sets, which method leads and how surely."""
    cells = summarise(results)
    lines = []
    for test in tests:
        averages = average_ranks(cells, test.loss)
        least = min(averages.values())
        leaders = [titles[method] for method, rank in averages.items() if rank == least]
        measure = results[0].measure(test.loss).title
        if len(leaders) == len(averages):
            lines.append(f"For {measure}, all methods have the same average rank.")
            continue
        outranked = [
            titles[m] for m, rank in averages.items() if rank - least > test.critical_difference
        ]
        if test.p_value >= LEVEL:
            certainty = "the ranks could be chance"
        elif outranked:
            certainty = f"that is clearly ahead of {in_words(outranked)}"
        else:
            certainty = "the ranks differ"
        lines.append(
            f"For {measure}, {in_words(leaders)} {'has' if len(leaders) == 1 else 'have'} "
            f"the best average rank, {two_decimals(least)}. "
            f"Over {test.datasets} data sets, {certainty} (Friedman p = {test.p_value:.3g})."
        )
    return lines


def _best(scores: Scores, titles: Mapping[str, str]) -> Iterator[str]:
    """Name the best method under each loss, or say that none beats `constant`."""
    if len(scores.methods) < 2:
        return
    unbeaten = []
    for loss in scores.losses:
        methods = best_methods(scores, loss)
        measure = scores.measure(loss).title
        best, *alike = (titles[method] for method in methods)
        if CONSTANT in methods:
            unbeaten.append(measure)
        else:
            rivals = f" (not distinguishable from {', '.join(alike)})" if alike else ""
            yield f"Best for {measure}: {best}{rivals}."
    if unbeaten:
        yield (
            f"For {in_words(unbeaten)}, nothing beats {CONSTANT}, which ignores the features, "
            "by more than chance."
        )


def _wrong_loss(scores: Scores, titles: Mapping[str, str]) -> str:
    """Say what decoding for the wrong loss costs the best of the methods that decode."""
    rows = [row for row in wrong_loss(scores) if row.method != CONSTANT]
    if not rows:
        return ""
    method = min((row.method for row in rows), key=lambda name: scores.mean(name, "subset"))
    changes = [
        f"decoding for {scores.measure(row.decoded_for).title} changes "
        f"{scores.measure(row.loss).title} by {row.cost:+.4f} ({row.low:+.4f} to {row.high:+.4f})"
        for row in rows
        if row.method == method
    ]
    return (
        f"The cost of the wrong loss, for {titles[method]} on held-out rows: {'; '.join(changes)}."
    )


def _rows_used(scores: Scores) -> str:
    """Say how many rows each measure could use, where some labels are unknown."""
    counts = scores.unknown
    if not counts:
        return ""
    titles: dict[int, list[str]] = {}
    for loss, rows in counts["used"].items():
        titles.setdefault(rows, []).append(scores.measure(loss).title)
    used = "; ".join(f"{rows:,} for {in_words(names)}" for rows, names in titles.items())
    return (
        f"Only {counts['whole']:,} of {counts['rows']:,} test rows have every label known, and "
        f"only known labels are scored. Rows used: {used}. Do not compare these figures with those "
        "on whole rows: a row whose known labels are right may still have a wrong one."
    )
