"""From a question about some rows to the columns that answer it."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from sklearn.pipeline import Pipeline

from mlregret.core.arrays import FloatMatrix
from mlregret.core.measures import resolve
from mlregret.core.messages import without_progress
from mlregret.data.new_rows import Block
from mlregret.learners.inputs import take_rows
from mlregret.storage.atomic import StrPath
from mlregret.tagging.about import Facts
from mlregret.tagging.columns import Columns, top_columns
from mlregret.tagging.explanation import explain
from mlregret.tagging.new_estimates import estimates_for
from mlregret.tagging.outcome import Outcome
from mlregret.tagging.promises.automation import Automation
from mlregret.tagging.promises.shift import ShiftTest
from mlregret.tagging.question import Question

#: The test for shift sees nothing in fewer rows, and samples at most so many from each block.
_FEWEST_TESTED = 10
_MOST_TESTED = 1000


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
    shift: ShiftTest | None,
    source: StrPath,
) -> Iterator[Answer]:
    """Yield each block's answer. Then say what became of the rows, and whether they have moved."""
    model = pipeline[-1]
    names = facts.label_names
    loss = resolve(question.loss)
    outcome = Outcome(facts, question, automation)
    for estimate, block in estimates_for(pipeline, blocks, source):
        more: Columns = {}
        decisions = None
        with without_progress():
            if automation:
                decisions = automation.decide(estimate, block)
                values = decisions.labels
                more["confidence"] = decisions.confidence.tolist()
                more["decision"] = np.where(decisions.is_auto, "auto", "review").tolist()
            elif question.probabilities:
                values = model.marginals_of(estimate)
            else:
                values = model.decode(estimate, loss)
            if question.top:
                more |= top_columns(model.as_read(estimate, loss), names, question.top)
            if question.explain:
                why = explain(pipeline, block.X, values, facts.layout["features"])
                more["why"] = [{names[label]: row[label] for label in row} for row in why]
            if shift and len(values) >= _FEWEST_TESTED:
                sample = np.arange(0, len(values), 1 + len(values) // _MOST_TESTED)
                plain = replace(estimate.take(sample), rules=None, known=None)
                shift.add(take_rows(block.X, sample), model.marginals_of(plain))
        outcome.add(values, decisions)
        yield Answer(block.kept, values, more)
    outcome.report(source, moved=shift.moved() if shift else {})
