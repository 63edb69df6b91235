"""Label Studio's full export: tasks that have their `data` beside a list of `annotations`."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from mlregret.core.messages import warn
from mlregret.data.labels.studio_form import are_annotations, counted_answers


def is_task(row: Any) -> bool:
    """Tell whether a row has the shape of one of Label Studio's tasks."""
    has_data = isinstance(row, dict) and isinstance(row.get("data"), dict)
    return has_data and are_annotations(row.get("annotations"))


def task_rows(
    path: Path, tasks: list[Any], named: Collection[str], keeps_all: bool
) -> list[tuple[int, Any]]:
    """Number the tasks, and keep their data and `named` fields.

    If the annotations are named, a task with none is left out, unless `keeps_all` is true.
    """
    wanted = {"data", *(name.partition(".")[0] for name in named)}
    rows = []
    disputed = 0
    for number, task in enumerate(tasks, 1):
        row = {key: value for key, value in task.items() if key in wanted}
        if "annotations" in row and not keeps_all:
            answers = counted_answers(task["annotations"])
            if not answers:
                continue
            if any(answer != answers[-1] for answer in answers):
                disputed += 1
        rows.append((number, row))
    if len(rows) < len(tasks):
        warn(f"{path}: {len(tasks) - len(rows):,} tasks have no annotation, and are left out")
    if disputed:
        warn(f"{path}: the annotations of {disputed:,} tasks disagree, and the last is used")
    return rows
