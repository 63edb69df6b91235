"""Which columns are labels, according to Mulan's XML or MEKA's -C."""

import csv
import re
from pathlib import Path

from defusedxml import DefusedXmlException, ElementTree

from mlregret.core.errors import InputError


def split_names(text: str) -> list[str]:
    """Names separated by commas. One that holds a comma goes in double quotes."""
    row = next(csv.reader([text.replace("\n", " ")], skipinitialspace=True), [])
    return [name.strip() for name in row if name.strip()]


def xml_beside(arff: Path) -> Path | None:
    """data.xml for data.arff and data.arff.gz; also for Mulan's data-train.arff."""
    stem = re.sub(r"\.arff(\.gz)?$", "", arff.name, count=1, flags=re.IGNORECASE)
    if stem == arff.name:
        return None
    stems = stem, re.sub(r"[-_](train|test)$", "", stem)
    candidates = (arff.with_name(name + suffix) for name in stems for suffix in (".xml", ".XML"))
    return next((path for path in candidates if path.is_file()), None)


def xml_labels(path: Path) -> list[str]:
    try:
        root = ElementTree.parse(path).getroot()
    except DefusedXmlException as error:
        raise InputError(f"{path}: label XML must not declare entities") from error
    except (ElementTree.ParseError, OSError, LookupError, ValueError) as error:
        raise InputError(f"{path}: cannot read the label XML ({error})") from error
    names = [label.get("name") for label in root.findall(".//{*}label")]
    if not names or None in names:
        raise InputError(f'{path}: expected <label name="..."> elements')
    return names


def meka_labels(path: Path, relation: str, names: list[str]) -> list[str] | None:
    """The first n attributes for -C n, the last n for -C -n."""
    own_name, _, filters = relation.partition("-weka.filters.")
    option = re.search(r"(?:^|[\s:])-C\s*(-?\d+)\b", own_name)
    # WEKA keeps the old name, -C included, when a filter has moved or removed the columns.
    if not option or re.search(r"attribute\.(Remove|Reorder)", filters):
        return None
    count = int(option[1])
    if not 0 < abs(count) <= len(names):
        raise InputError(f"{path}: -C {count} does not fit its {len(names)} attributes")
    return names[:count] if count > 0 else names[count:]
