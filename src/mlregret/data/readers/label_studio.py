"""Label Studio's full export: tasks that have their `data` beside a list of `annotations`."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from mlregret.core.messages import warn


def is_task(row: Any) -> bool:
    if not isinstance(row, dict) or not isinstance(annotations := row.get("annotations"), list):
        return False
    return isinstance(row.get("data"), dict) and all(
        isinstance(one, dict) and isinstance(one.get("result"), list) for one in annotations
    )


def task_rows(
    path: Path, tasks: list[Any], named: Collection[str], keeps_all: bool
) -> list[tuple[int, Any]]:
    """Number the tasks, and keep their data and `named` fields. Annotations become tags."""
    wanted = {"data", *(name.partition(".")[0] for name in named)}
    rows = []
    disputed = 0
    for number, task in enumerate(tasks, 1):
        row = {key: value for key, value in task.items() if key in wanted}
        if "annotations" in row and not keeps_all:
            done = [one for one in task["annotations"] if not one.get("was_cancelled")]
            tags = [_tags(one) for one in [a for a in done if a.get("ground_truth")] or done]
            if not tags:
                continue
            disputed += any(other != tags[-1] for other in tags)
            row["annotations"] = tags[-1]
        rows.append((number, row))
    if len(rows) < len(tasks):
        warn(f"{path}: {len(tasks) - len(rows):,} tasks have no annotation, and are left out")
    if disputed:
        warn(f"{path}: the annotations of {disputed:,} tasks disagree, and the last is used")
    return rows


def _tags(annotation: dict[str, Any]) -> list[str]:
    tags: set[str] = set()
    for result in annotation["result"]:
        for kind, values in result.get("value", {}).items():
            if kind == "taxonomy":
                tags.update(map("/".join, values))
            elif kind == "choices" or kind.endswith("labels"):
                tags.update(map(str, values))
    return sorted(tags)
