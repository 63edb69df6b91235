"""What a comparison comes to: which method to use, how good it is, and which labels fail."""

from collections.abc import Mapping
from typing import NamedTuple

from mlregret.analysis.dependence import JOINT
from mlregret.analysis.differences import CONSTANT, paired_difference
from mlregret.analysis.recommendation import Recommendation, recommend
from mlregret.core.arrays import LabelMatrix
from mlregret.experiment.scores import Scores
from mlregret.presentation import each_label
from mlregret.presentation.wording import in_words, percent


class Opening(NamedTuple):
    """The first lines on one data set."""

    method: str  #: the one that they are about
    headline: str
    lines: list[str]


def opening(scores: Scores, titles: Mapping[str, str], training: LabelMatrix | None) -> Opening:
    """Sum the scores up. `training` has the training rows' labels, if there is only one split."""
    chosen = recommend(scores)
    method = chosen.method
    labels = each_label.tallies(scores, method)
    lines = [
        _whole_rows(scores, method, titles[method]),
        _single_labels(scores, method, labels),
        each_label.failing_sentence(labels),
        *each_label.unseen_sentences(labels, training),
    ]
    return Opening(method, _headline(chosen, scores, titles), lines)


def _headline(chosen: Recommendation, scores: Scores, titles: Mapping[str, str]) -> str:
    title = titles[chosen.method]
    if len(scores.methods) == 1:
        return f"Only {title} was run."
    if chosen.is_pointless:
        return (
            "No method can be recommended: none is clearly better than ignoring the features, as "
            f"{titles[CONSTANT]} does. {title} leads the others."
        )
    flag = "" if chosen.method == JOINT else f" (fit --method {chosen.method})"
    sentences = [f"Use {title}{flag}."]
    for loss, rival in chosen.beaten_by.items():
        sentences.append(f"But for {scores.measure(loss).title}, {titles[rival]} is better.")
    if alike := [titles[method] for method in chosen.alike]:
        sentences.append(f"{in_words(alike)} may be as good.")
    return " ".join(sentences)


def _whole_rows(scores: Scores, method: str, title: str) -> str:
    """Say how often the prediction for subset 0/1 loss is wholly right."""
    loss, low, high = paired_difference([scores], {method: 1}, "subset")
    known = "known " if scores.unknown else ""
    sentence = (
        f"Aiming at whole rows, {title} gets every {known}label right in {percent(1 - loss)} of "
        f"the test rows (95% interval {percent(1 - high)} to {percent(1 - low)})"
    )
    if method == CONSTANT or CONSTANT not in scores.methods:
        return f"{sentence}."
    baseline = 1 - scores.mean(CONSTANT, "subset")
    return f"{sentence}; ignoring the features gets {percent(baseline)}."


def _single_labels(scores: Scores, method: str, labels: list[each_label.Tally]) -> str:
    """Give the precision and the recall over all labels."""
    loss = each_label.loss_for_labels(scores, method)
    aim = f"Aiming at {'single labels' if loss == 'hamming' else scores.measure(loss).title}"
    true = sum(label.true for label in labels)
    given = sum(label.given for label in labels)
    hits = sum(label.hits for label in labels)
    if not given:
        return f"{aim}, it gives no label at all."
    found = f", and it finds {percent(hits / true)} of the true ones" if true else ""
    return f"{aim}, {percent(hits / given)} of the labels that it gives are right{found}."
