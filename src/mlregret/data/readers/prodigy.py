"""Prodigy's export, in which each row's `answer` accepts, rejects or ignores its tags.

A row has either a list of chosen tags under `accept`, or one `label` that it was asked about.
"""

import json
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from mlregret.core.arrays import IntVector
from mlregret.core.errors import InputError
from mlregret.core.messages import say, warn
from mlregret.data.items import distinct
from mlregret.data.labels.label_columns import NOT_GIVEN
from mlregret.data.names import listing, matches
from mlregret.data.request import Request
from mlregret.data.table import Column, Table

ANSWER = "answer"
_ANSWERS = {"accept", "reject", "ignore", "", NOT_GIVEN}
_COMPANIONS = {"accept", "label", "_input_hash", "_task_hash"}
#: What Prodigy adds to the user's data, besides the fields that start with an underscore.
_OWN_FIELDS = {
    *("answer", "accept", "label", "options", "config", "spans", "tokens", "flagged"),
    *("score", "priority", "meta.score", "meta.pattern", "versions", "sessions", "view_id"),
}


def may_be_export(names: Sequence[str]) -> bool:
    """Tell whether a table with these columns may be Prodigy's, so that `answer` is needed."""
    return ANSWER in names and not _COMPANIONS.isdisjoint(names)


def with_answers_applied(table: Table, request: Request) -> Table:
    """Return Prodigy's table with only the tags that hold, and any other table as it is.

    A row that says nothing about its tags is left out, unless each row is to get a prediction.
    """
    if not _is_export(table, request):
        return table
    answers = table.row_texts(table.names.index(ANSWER))
    if request.in_blocks:  # the tags that a new row has are given, unless its answer says otherwise
        answers[np.isin(answers, ("", NOT_GIVEN))] = "accept"
    is_about_one_label = "label" in table.header and "accept" not in table.header
    is_judged = answers == "accept"
    if is_about_one_label:
        is_judged |= answers == "reject"
    if request.tags or request.labels:
        _check_request(table, request, is_about_one_label)

    name = "label" if is_about_one_label else "accept"
    if name in table.names and name not in request.features:
        cells = table.row_texts(table.names.index(name))
        if is_about_one_label:
            cells = np.array(list(map(_as_mapping, cells, answers)), dtype=object)
        table = _with_cells(table, name, np.where(is_judged, cells, ""))
    table = _without_own_fields(table, request)
    if request.in_blocks or is_judged.all():
        return table
    if not is_judged.any():
        raise InputError(f"{table.path}: no row has the answer 'accept'")
    others = listing(sorted(set(answers[~is_judged])))
    warn(f"{table.path}: {(~is_judged).sum():,} rows have the answer {others}, and are left out")
    return _only_rows(table, np.flatnonzero(is_judged))


def _is_export(table: Table, request: Request) -> bool:
    """Tell it by its answers. A user who gives that column another part has the last word."""
    if not may_be_export(table.header) or ANSWER not in table.names:
        return False
    parts = [*request.features, *request.labels, *request.tag_names, *request.text]
    if matches([*parts, *request.nominal], [ANSWER]) != [None]:
        return False
    answers = set(table.row_texts(table.names.index(ANSWER)))
    return answers <= _ANSWERS and any(answers)


def _check_request(table: Table, request: Request, is_about_one_label: bool) -> None:
    """Refuse options under which a label that was never asked about would count as absent."""
    if not is_about_one_label:
        if "label" in table.header and _has_both_kinds(table):
            raise InputError(
                f"{table.path}: some rows answer for one 'label', and others choose under "
                "'accept'; export Prodigy's data sets of each kind to a file of their own"
            )
        return
    asked = set()
    if matches(request.tag_names, ["label"]) != [None]:
        asked = set(table.row_texts(table.names.index("label")))
    if not asked or (len(asked) > 1 and not (request.item and request.blank)):
        item = "_input_hash" if "_input_hash" in table.header else "text"
        raise InputError(
            f"{table.path}: as in Prodigy's exports, each row's 'answer' accepts or rejects one "
            f"'label', and says nothing of the others. Give `tags='label'`, `item='{item}'` and "
            "`blank='unknown'`; or, if the answer is a feature, `nominal='answer'`"
        )


def _has_both_kinds(table: Table) -> bool:
    if not {"label", "accept"} <= set(table.names):
        return False
    labels = table.row_texts(table.names.index("label"))
    choices = table.row_texts(table.names.index("accept"))
    return bool(((labels != "") & (choices == "")).any())


def _as_mapping(label: str, answer: str) -> str:
    return json.dumps({label: answer == "accept"}, ensure_ascii=False) if label else ""


def _with_cells(table: Table, name: str, cells: NDArray[np.object_]) -> Table:
    """Give a column other cells. What is copied to an output stays as it was written."""
    kept = table.kept | table.verbatim([name])
    position = table.names.index(name)
    texts, codes = distinct(cells.tolist())
    columns = list(table.columns)
    columns[position] = replace(columns[position], texts=tuple(texts))
    values = table.values.copy()
    values[:, position] = codes
    return replace(table, columns=columns, values=values, kept=kept)


def _without_own_fields(table: Table, request: Request) -> Table:
    named = set(matches(table.names, [*request.features, *request.labels, *request.as_text]))
    own = [i for i, name in enumerate(table.names) if _is_own(name) and i not in named]
    if own and (request.tags or request.labels) and not request.keep:
        say(f"{table.path}: Prodigy's own {listing([table.names[i] for i in own])} are no features")
    return table.only([i for i in range(len(table.names)) if i not in own])


def _is_own(name: str) -> bool:
    return name.startswith("_") or name in _OWN_FIELDS or name.partition(".")[0] in _OWN_FIELDS


def _only_rows(table: Table, rows: IntVector) -> Table:
    """Keep these rows, and only their texts, since any other would become a category or a tag."""
    values = table.values[rows]
    columns: list[Column] = []
    for position, column in enumerate(table.columns):
        if column.texts is not None:
            used, values[:, position] = np.unique(values[:, position], return_inverse=True)
            column = replace(column, texts=tuple(column.texts[int(code)] for code in used))
        columns.append(column)
    return replace(
        table,
        columns=columns,
        values=values,
        lines=table.lines[rows],
        places=rows if table.places is None else table.places[rows],
        kept={name: [cells[row] for row in rows] for name, cells in table.kept.items()},
    )
