"""Which key holds a tag's name, where tags are objects such as {"uri": "..."}."""

from collections.abc import Collection, Sequence
from typing import Any

from mlregret.data.columns.cells import truth_value
from mlregret.data.labels.label_columns import is_share
from mlregret.data.labels.tag_lists import chosen, literal, object_name

#: So many cells decide.
_SAMPLE = 1000


def name_key(cells: Sequence[str], known: Collection[str]) -> str | None:
    """Choose the key for lists of objects, unless `name` and `label` serve or none is sure."""
    lists = (literal(cell) for cell in cells[:_SAMPLE] if "{" in cell)
    items = (item for content in lists if isinstance(content, list) for item in content)
    objects = [item for item in items if isinstance(item, dict)]
    if not objects or any(map(chosen, objects)):
        return None
    common = [key for key in objects[0] if all(key in one for one in objects)]
    values = {key: [one[key] for one in objects] for key in common}
    with_texts = [key for key in common if all(isinstance(value, str) for value in values[key])]

    # A later file is read by the key that gives the first one's labels.
    usual_names = list(map(object_name, objects))
    familiar = [key for key in with_texts if any(value in known for value in values[key])]
    if all(usual_names) and (not familiar or any(name in known for name in usual_names)):
        return None
    candidates = familiar or with_texts or common
    if len(candidates) != 1:
        return None
    # The values of any other key would be ignored, so none may say that a tag is absent.
    others = {key for one in objects for key in one} - {*candidates, "value", "score"}
    judges = any(_are_judgements([one[key] for one in objects if key in one]) for key in others)
    return None if judges and not familiar else str(candidates[0])


def _are_judgements(values: list[Any]) -> bool:
    return all(truth_value(text) is not None or is_share(text) for text in map(str, values))
