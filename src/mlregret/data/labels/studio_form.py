"""The tags in a cell that holds Label Studio's annotations of one task."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from typing import Any

from mlregret.data.columns.cells import BadCell, truth_value
from mlregret.data.labels.label_columns import marked
from mlregret.data.labels.tag_forms import TagForm
from mlregret.data.labels.tag_lists import Tags, chosen, literal

#: What was chosen for each question.
Answers = dict[str, set[str]]
#: The start of a list of annotations: [{"id": 1, "result": [
_ANNOTATIONS = re.compile(r"""\[\s*\{.*["']result["']\s*:\s*\[""", re.DOTALL)


def are_annotations(value: object) -> bool:
    """Tell whether a value has the shape of a task's `annotations`."""
    return isinstance(value, list) and all(
        isinstance(one, dict) and _are_results(one.get("result")) for one in value
    )


def _are_results(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(result, dict) for result in value)


def counted_answers(annotations: list[dict[str, Any]]) -> list[Answers]:
    """Read the annotations that are marked as ground truth, or else all that were finished."""
    finished = [one for one in annotations if not one.get("was_cancelled")]
    ground_truth = [one for one in finished if one.get("ground_truth")]
    return list(map(_answers, ground_truth or finished))


def _answers(annotation: dict[str, Any]) -> Answers:
    answers: Answers = {}
    for result in annotation["result"]:
        if choices := chosen(result.get("value")):
            answers.setdefault(str(result.get("from_name", "")), set()).update(choices)
    return answers


def studio_form(
    cells: Sequence[str], known: Collection[str], unknown: Sequence[str]
) -> TagForm | None:
    """Return the form that reads these cells, if they hold annotations."""
    if not any(map(_ANNOTATIONS.match, cells)):
        return None
    parsed = ((cell, literal(cell)) for cell in cells)
    counted = {cell: counted_answers(value) for cell, value in parsed if are_annotations(value)}
    if not any(counted.values()):
        return None
    last = {cell: answers[-1] for cell, answers in counted.items() if answers}
    naming = _Naming(list(last.values()), known, unknown)

    def read(cell: str) -> Tags:
        if cell not in counted:
            raise BadCell(cell, "is not a list of annotations like the others")
        return naming.tags(last[cell]) if cell in last else []

    unjudged = frozenset(counted.keys() - last.keys())
    return TagForm("studio", "Label Studio's annotations", read, unjudged=unjudged)


class _Naming:
    """Names a label after its choice, or after its question if that is answered yes or no.

    A choice that two questions share is named after both, as `topic/Other`. A name that is `known`
    is kept, so that a later file with fewer questions has the first one's labels.
    """

    _yes_or_no: list[str]  #: the questions that are labels themselves
    _names: dict[tuple[str, str], str]  #: the label of each other question's choices

    def __init__(
        self, tasks: list[Answers], known: Collection[str], unknown: Sequence[str]
    ) -> None:
        given = defaultdict(list)
        for answers in tasks:
            for question, choices in answers.items():
                given[question].append(choices)
        offered = {question: set().union(*replies) for question, replies in given.items()}
        self._yes_or_no = []
        self._names = {}
        for question, replies in given.items():
            names = {*offered[question], *(f"{question}/{one}" for one in offered[question])}
            had_choices = question not in known and not names.isdisjoint(known)
            if question and not had_choices and _are_yes_or_no(replies, unknown):
                self._yes_or_no.append(question)
                del offered[question]
        uses = Counter(choice for choices in offered.values() for choice in choices)
        uses.update(self._yes_or_no)
        for question, choices in offered.items():
            for choice in choices:
                in_full = f"{question}/{choice}"
                is_shared = in_full in known or (uses[choice] > 1 and choice not in known)
                self._names[question, choice] = in_full if is_shared else choice

    def tags(self, answers: Answers) -> Tags:
        """Return a task's tags. A question of yes or no that was not answered is a blank."""
        tags = [(question, "".join(answers.get(question, ()))) for question in self._yes_or_no]
        for question in answers.keys() - self._yes_or_no:
            tags += [(self._names[question, choice], "1") for choice in answers[question]]
        return sorted(tags)


def _are_yes_or_no(answers: list[set[str]], unknown: Sequence[str]) -> bool:
    words = list(set().union(*answers))
    judgements = set(words) - marked(words, unknown)
    are_truth_values = all(truth_value(word) in (0, 1) for word in judgements)
    return are_truth_values and all(len(choices) == 1 for choices in answers)
