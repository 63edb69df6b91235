"""Which columns are labels, according to Mulan's XML, MEKA's -C or a file of names."""

import csv
import os
import re
from collections.abc import Sequence
from pathlib import Path
from xml.etree.ElementTree import Element

from defusedxml import DefusedXmlException, ElementTree

from mlregret.core.errors import InputError
from mlregret.core.limits import DEFAULT_LIMITS
from mlregret.data.text_file import TextFile
from mlregret.storage.atomic import StrPath

_SPLIT_SUFFIX = re.compile(r"[-_](train|test|sparse)$")
#: MEKA's count of labels in a relation's name, as in "music: -C 6". Some files have -c.
_MEKA_COUNTS = [re.compile(rf"(?:^|[\s:])-{letter}\s*(-?\d+)\b") for letter in "Cc"]


def split_names(text: str) -> list[str]:
    """Split names at commas. A name that holds a comma goes in double quotes."""
    row = next(csv.reader([text.replace("\n", " ")], skipinitialspace=True), [])
    return [name.strip() for name in row if name.strip()]


def xml_beside(arff: Path) -> Path | None:
    """Find data.xml for data.arff, data.arff.gz, data-train.arff or data-sparse.arff."""
    stem = re.sub(r"\.arff(\.gz)?$", "", arff.name, count=1, flags=re.IGNORECASE)
    if stem == arff.name:
        return None
    stems = [stem]
    while _SPLIT_SUFFIX.search(stems[-1]):
        stems.append(_SPLIT_SUFFIX.sub("", stems[-1]))
    candidates = (arff.with_name(name + suffix) for name in stems for suffix in (".xml", ".XML"))
    return next((path for path in candidates if path.is_file()), None)


def xml_labels(path: Path) -> list[str]:
    """Return the names of the labels in Mulan's XML file."""
    return [label.attrib["name"] for label in _label_elements(path)]


def xml_parents(path: Path) -> dict[str, str]:
    """Return the parent of each label that is nested in another."""
    return {
        child.attrib["name"]: parent.attrib["name"]
        for parent in _label_elements(path)
        for child in parent.findall("{*}label")
    }


def _label_elements(path: Path) -> list[Element]:
    try:
        root = ElementTree.parse(path).getroot()
    except DefusedXmlException as error:
        raise InputError(f"{path}: label XML must not declare entities") from error
    except (ElementTree.ParseError, OSError, LookupError, ValueError) as error:
        raise InputError(f"{path}: cannot read the label XML ({error})") from error
    labels = root.findall(".//{*}label")
    if not labels or any(label.get("name") is None for label in labels):
        raise InputError(f'{path}: expected <label name="..."> elements')
    return labels


def listed_labels(given: StrPath | Sequence[str] | None, encoding: str) -> list[str]:
    """Return the names that are given as a list, or as a file with one on each line."""
    if not isinstance(given, str | os.PathLike):
        return [] if given is None else list(given)
    path = Path(given)
    lines = [line.strip() for line in TextFile(path, encoding, DEFAULT_LIMITS).lines()]
    while lines and not lines[-1]:
        lines.pop()
    if not lines or "" in lines or len(set(lines)) < len(lines):
        raise InputError(f"{path}: expected a label name on each line, none blank and none twice")
    return lines


def meka_labels(path: Path, relation: str, names: list[str]) -> list[str]:
    """Return the first n attributes for -C n, and the last n for -C -n."""
    own_name, _, filters = relation.partition("-weka.filters.")
    options = (pattern.search(own_name) for pattern in _MEKA_COUNTS)
    option = next(filter(None, options), None)
    if not option:
        return []
    count = int(option[1])
    # WEKA keeps the old name, -C included, when a filter has moved, removed or added columns.
    # AddID adds a column before the first, and the others add theirs after the last.
    adding = "AddID" if count > 0 else "StringToWordVector|Copy|Add(?:Expression|Cluster)?"
    if moved := re.search(rf"attribute\.(Remove|Reorder|(?:{adding})\b)", filters):
        raise InputError(
            f"{path}: WEKA's {moved[1]} filter has moved the columns, so -C {count} no longer "
            "says which are labels; name them with `labels='a,b,c'`"
        )
    if not 0 < abs(count) <= len(names):
        raise InputError(f"{path}: -C {count} does not fit its {len(names)} attributes")
    return names[:count] if count > 0 else names[count:]
