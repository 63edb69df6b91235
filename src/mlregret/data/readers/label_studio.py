"""Label Studio's full export: tasks that have their `data` beside a list of `annotations`."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from mlregret.core.messages import warn


def is_task(row: Any) -> bool:
    """Tell whether a row has the shape of one of Label Studio's tasks."""
    if not isinstance(row, dict) or not isinstance(row.get("data"), dict):
        return False
    annotations = row.get("annotations")
    return isinstance(annotations, list) and all(map(_is_annotation, annotations))


def _is_annotation(value: object) -> bool:
    return isinstance(value, dict) and isinstance(value.get("result"), list)


def task_rows(
    path: Path, tasks: list[Any], named: Collection[str], keeps_all: bool
) -> list[tuple[int, Any]]:
    """Number the tasks, and keep their data and `named` fields.

    Annotations become tags, and a task with none is left out, unless `keeps_all` asks for every
    task as it is.
    """
    wanted = {"data", *(name.partition(".")[0] for name in named)}
    rows = []
    disputed = 0
    for number, task in enumerate(tasks, 1):
        row = {key: value for key, value in task.items() if key in wanted}
        if "annotations" in row and not keeps_all:
            answers = list(map(_tags, _counted(task["annotations"])))
            if not answers:
                continue
            if any(answer != answers[-1] for answer in answers):
                disputed += 1
            row["annotations"] = answers[-1]
        rows.append((number, row))
    if len(rows) < len(tasks):
        warn(f"{path}: {len(tasks) - len(rows):,} tasks have no annotation, and are left out")
    if disputed:
        warn(f"{path}: the annotations of {disputed:,} tasks disagree, and the last is used")
    return rows


def _counted(annotations: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Return the annotations that are marked as ground truth, or else all that were finished."""
    finished = [one for one in annotations if not one.get("was_cancelled")]
    return [one for one in finished if one.get("ground_truth")] or finished


def _tags(annotation: dict[str, Any]) -> list[str]:
    tags: set[str] = set()
    for result in annotation["result"]:
        for kind, values in result.get("value", {}).items():
            if kind == "taxonomy":
                tags.update(map("/".join, values))
            elif kind == "choices" or kind.endswith("labels"):
                tags.update(map(str, values))
    return sorted(tags)
