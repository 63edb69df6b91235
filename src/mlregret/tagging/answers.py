"""From a question about some rows to the columns that answer it."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from sklearn.pipeline import Pipeline

from mlregret.core.arrays import FloatMatrix
from mlregret.core.measures import resolve
from mlregret.core.messages import say, warn, without_progress
from mlregret.data.new_rows import Block
from mlregret.storage.atomic import StrPath
from mlregret.tagging.about import Facts
from mlregret.tagging.columns import Columns, top_columns
from mlregret.tagging.explanation import explain
from mlregret.tagging.new_estimates import estimates_for
from mlregret.tagging.promises.automation import Automation
from mlregret.tagging.question import Question

_MANY_UNLIKE = 0.1  # a larger share of rows that are unlike the training data earns a warning


class Answer(NamedTuple):
    """The output for one block of rows, from left to right."""

    kept: Columns  #: copied from the input
    values: FloatMatrix  #: rows by labels
    more: Columns  #: what else was asked for


def answers_for(
    pipeline: Pipeline,
    facts: Facts,
    blocks: Iterable[Block],
    question: Question,
    automation: Automation | None,
    source: StrPath,
) -> Iterator[Answer]:
    """Yield each block's answer, and then say how many rows were unlike the training data."""
    model = pipeline[-1]
    names = facts.label_names
    loss = resolve(question.loss)
    rows = 0
    unlike = 0
    if automation:
        automation.announce()
    for estimate, block in estimates_for(pipeline, blocks, source):
        more: Columns = {}
        with without_progress():
            if automation:
                decisions = automation.decide(estimate, block)
                values = decisions.labels
                more["confidence"] = decisions.confidence.tolist()
                more["decision"] = np.where(decisions.is_auto, "auto", "review").tolist()
                unlike += decisions.is_unlike.sum()
            elif question.probabilities:
                values = model.marginals_of(estimate)
            else:
                values = model.decode(estimate, loss)
            if question.top:
                more |= top_columns(model.as_read(estimate, loss), names, question.top)
            if question.explain:
                why = explain(pipeline, block.X, values, facts.layout["features"])
                more["why"] = [{names[label]: row[label] for label in row} for row in why]
        rows += len(values)
        yield Answer(block.kept, values, more)
    if unlike:
        report = warn if unlike > _MANY_UNLIKE * rows else say
        report(
            f"{source}: {unlike:,} of {rows:,} rows are unlike the training data, and go to "
            "review; they have many unseen words, or values that are far out, unseen or missing"
        )
