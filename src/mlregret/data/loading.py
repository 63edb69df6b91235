"""From a file to a Dataset."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from mlregret.core.errors import InputError
from mlregret.core.limits import Limits
from mlregret.core.sparsity import dense
from mlregret.data.cells import truth_value
from mlregret.data.dataset import Dataset
from mlregret.data.label_sources import meka_labels, split_names, xml_beside, xml_labels
from mlregret.data.readers.arff_file import read_arff
from mlregret.data.readers.delimited_file import read_delimited
from mlregret.data.table import Table
from mlregret.data.text_file import TextFile, without_gz
from mlregret.storage.atomic import StrPath

_DELIMITED = (".csv", ".tsv", ".tab", ".txt")


def load_dataset(
    path: StrPath,
    labels: Sequence[str] | str | None = None,
    *,
    xml: StrPath | None = None,
    ignore: Sequence[str] | str = (),
    nominal: Sequence[str] | str = (),
    group: str | None = None,
    bags: str | None = None,
    decimal: str | None = None,
    encoding: str = "utf-8",
    limits: dict[str, float] | None = None,
) -> Dataset:
    """Read an ARFF, CSV or TSV file, plain or gzipped.

    Parameters
    ----------
    path : the file; its suffix gives the format
    labels : the label columns' names
        By default those of Mulan's XML beside an ARFF file, or else of MEKA's -C.
    xml : Mulan's XML, where it is not beside the file
    ignore : columns to leave out
    nominal : CSV columns that are categories, whatever they look like
    group : a column whose equal values keep rows in one fold
    bags : "flatten" or "rows", for a relational ARFF attribute
    decimal : "." or ",", for a CSV file whose numbers can be read both ways
    encoding : the text's encoding
    limits : raised limits, as under `limits` in the config

    Raises
    ------
    InputError
        With the file, and the line or column where there is one.
    """
    path = Path(path)
    if bags not in (None, "flatten", "rows") or decimal not in (None, ".", ","):
        raise InputError("bags must be 'flatten' or 'rows', and decimal must be '.' or ','")
    suffix = without_gz(path).suffix.lower()
    if suffix not in (".arff", *_DELIMITED):
        raise InputError(f"{path}: expected an .arff, .csv or .tsv file, or one of them gzipped")
    bounds = Limits(**(limits or {}))  # type: ignore[arg-type]
    file = TextFile(path, encoding, bounds)
    names = _names(labels)
    if not names and (xml := xml or xml_beside(path)):
        names = xml_labels(Path(xml))
    no_labels = file.error("nothing says which columns are labels; name them with --labels a,b,c")
    if suffix == ".arff":
        if nominal or decimal:
            raise file.error("--nominal and --decimal are for CSV; ARFF declares its own types")
        table, relation = read_arff(file, bags)
        names = names or meka_labels(path, relation, [c.name for c in table.columns]) or []
        if not names:
            raise no_labels
    elif not names:
        raise no_labels
    elif bags:
        raise file.error("--bags is for relational ARFF")
    else:
        as_text = dict.fromkeys([*_names(nominal), *_names(ignore), *filter(None, [group])])
        table = read_delimited(file, names, list(as_text), decimal)
    bounds.check_dense(len(table.lines), len(names), f"{path}, labels", "Use fewer labels")
    return _dataset(table, names, _names(ignore), group, bags)


def _names(given: Sequence[str] | str | None) -> list[str]:
    return split_names(given) if isinstance(given, str) else [] if given is None else list(given)


def _dataset(
    table: Table, labels: list[str], ignore: list[str], group: str | None, bags: str | None
) -> Dataset:
    label_columns = table.positions(labels, "labels")
    group_columns = table.positions([group] if group else [], "group")
    taken = {*label_columns, *group_columns, *table.positions(ignore, "ignored columns")}
    features = [position for position in range(len(table.columns)) if position not in taken]
    Y = _label_matrix(table, label_columns)
    if not features:
        raise InputError(f"{table.path}: no features; every column is a label or is left out")
    columns = [table.columns[position] for position in features]
    for column in columns:
        if column.problem:
            raise InputError(f"{table.path}, column '{column.name}': {column.problem}")
    X = table.values[:, features]
    for row, position in zip(*(abs(X) == np.inf).nonzero(), strict=True):
        raise table.error(row, features[position], "the value is infinite")
    # A bag's instances share its line.
    groups = table.lines if bags == "rows" else None
    for position in group_columns:
        groups = table.column(position)
        for row in np.isnan(groups).nonzero()[0]:
            raise table.error(row, position, "the group is missing")
    return Dataset(
        X=np.ascontiguousarray(X) if isinstance(X, np.ndarray) else X,
        Y=Y,
        label_names=[table.columns[position].name for position in label_columns],
        feature_names=[column.name for column in columns],
        categories={i: column.categories for i, column in enumerate(columns) if column.categories},
        groups=None if groups is None else np.unique(groups, return_inverse=True)[1],
    )


def _label_matrix(table: Table, positions: list[int]) -> np.ndarray:
    block = dense(table.values[:, positions])
    for values, position in zip(block.T, positions, strict=True):
        for row in np.isnan(values).nonzero()[0]:
            raise table.error(row, position, "the label is missing")
        written = values.copy()
        if texts := table.columns[position].categories:
            meanings = np.array([truth_value(text) for text in texts], dtype=float)
            values[:] = meanings[written.astype(int)]
        for row in ((values != 0) & (values != 1)).nonzero()[0]:
            shown = repr(texts[int(written[row])][:40]) if texts else f"{written[row]:g}"
            problem = f"the label is not binary: {shown} is not 0/1, true/false or yes/no"
            raise table.error(row, position, problem)
    return np.ascontiguousarray(block, dtype=int)
