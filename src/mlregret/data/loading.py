"""From files to a Dataset."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mlregret.core.arrays import IntVector, LabelMatrix
from mlregret.core.errors import InputError
from mlregret.core.messages import say, warn
from mlregret.data.columns.cells import category_order, value_order
from mlregret.data.columns.features import first_features, joined, later_features
from mlregret.data.dataset import Dataset
from mlregret.data.items import first_rows, keys
from mlregret.data.labels.label_columns import label_matrix
from mlregret.data.labels.label_sources import listed_labels, xml_beside, xml_labels, xml_parents
from mlregret.data.labels.rule_files import hierarchy_rules, read_rules, rules_among, warn_of_broken
from mlregret.data.labels.tags import Tagged, read_tags, tag_columns, tag_matrix
from mlregret.data.layout import expectations, layout_of
from mlregret.data.names import find_columns, folded, listing, matches
from mlregret.data.readers import read_table, reader_for
from mlregret.data.request import Request, request_of
from mlregret.data.table import Table, with_columns
from mlregret.storage.atomic import StrPath

Names = Sequence[str] | str


def load_dataset(
    path: StrPath,
    labels: Names | None = None,
    *,
    tags: Names | None = None,
    text: Names = (),
    header: bool = True,
    label_names: StrPath | Sequence[str] | None = None,
    format: str | None = None,
    tag_format: str | None = None,
    min_count: int | None = None,
    fold_column: str | None = None,
    xml: StrPath | None = None,
    ignore: Names = (),
    nominal: Names = (),
    group: str | None = None,
    bags: str | None = None,
    decimal: str | None = None,
    encoding: str = "utf-8",
    limits: dict[str, float] | None = None,
    blank: str | None = None,
    item: str | None = None,
    sheet: str | None = None,
    unknown: Sequence[str | float] | str = (),
    rules: StrPath | Mapping[str, Any] | None = None,
) -> Dataset:
    """Read an ARFF, CSV, TSV, JSON, fastText, LIBSVM, MATLAB, Parquet or Excel file.

    Parameters
    ----------
    path : the file; its suffix or else its content gives the format
    labels : the label columns' names
        By default those of Mulan's XML beside an ARFF file, or else of MEKA's -C.
    tags : in place of `labels`, the column that lists each row's labels, or several
    text : columns of free text; one of prose is read so without being named
    header : False if the first row is data; the columns are then named "1", "2" and so on
    label_names : names for numbered labels, or a file with one on each line
    format : the format's name, where suffix and content do not tell
    tag_format : how a cell holds its tags, or their separator, where the column does not tell
    min_count : labels on fewer rows than this are left out
    fold_column : a column that gives each row's fold
    xml : Mulan's XML, where it is not beside the file
    ignore : columns to leave out
    nominal : columns that are categories, whatever they look like
    group : a column whose equal values keep rows in one fold
    bags : "flatten" or "rows", for a relational ARFF attribute
    decimal : "." or ",", for a file whose numbers can be read both ways
    encoding : the text's encoding
    limits : raised limits, as under `limits` in the config
    blank : "no" or "unknown", for what an empty label cell means
    item : a column whose equal values mark the rows of one item, each row with some of its tags
    sheet : the sheet to read from an Excel workbook
    unknown : other marks, such as -1, for a label that is not known; it becomes NaN in Y
    rules : a YAML file of rules that the labels obey, or the mapping that it would hold

    Raises
    ------
    InputError
        With the file, and the line or column where there is one.
    """
    options = dict(locals())
    return load_together([options.pop("path")], **options)[0]


def load_together(
    paths: Sequence[StrPath] | StrPath, test: StrPath | None = None, **options: Any
) -> tuple[Dataset, int | None]:
    """Read `paths` and then `test` as one data set. Also return the first test row's number.

    The first file settles what each column is. The options are those of `load_dataset`.
    """
    training = [paths] if isinstance(paths, str | os.PathLike) else paths
    path, *others = map(Path, [*training, *filter(None, [test])])
    request = request_of(options)
    if request.item and not request.tags:
        raise InputError("`item=` needs `tags=`, the column that has each row's tag")
    listed = listed_labels(request.label_names, request.encoding)
    reader = reader_for(path, request.format)
    parents: dict[str, str] = {}
    if not request.labels and not request.tags:
        if xml := request.xml or xml_beside(path):
            request = replace(request, labels=tuple(xml_labels(Path(xml))))
            parents = xml_parents(Path(xml))
        elif not reader.names_labels:
            request = replace(request, labels=tuple(listed))
            if not listed:
                raise _no_labels(path)
    first_request = replace(request, format=reader.name)
    first = read_table(path, first_request)
    tables = [first]
    if first.open_ended:
        tables += [read_table(other, request) for other in others]
        names = sorted({n for table in tables for n in table.names}, key=lambda n: (len(n), n))
        first = with_columns(first, names) if others else first
    has_tags = bool(request.tags) or first.own_tags is not None
    if request.tags:
        positions = sorted(tag_columns(first, request.tags))
    else:
        positions = sorted(first.positions(request.labels or first.own_labels(), "labels"))
    if not positions and not has_tags:
        raise _no_labels(path)
    columns = [first.columns[position].name for position in positions]
    chosen = _feature_columns(first, request, positions)
    item = first.positions([request.item] if request.item else [], "item")
    tables[0] = first.only(sorted(set(range(len(first.columns))) - set(chosen) | set(item)))
    features = [first_features(first_rows(first, request), chosen, request)]
    layout = layout_of(first, first_request, features[0], columns)
    later = replace(request, **expectations(layout), labels=() if has_tags else tuple(columns))
    tables += [read_table(other, later) for other in others[len(tables) - 1 :]]
    features += [later_features(first_rows(table, request), layout) for table in tables[1:]]
    whole = joined(features)

    marks = request.blank, request.unknown
    if has_tags:
        tagged: list[Tagged] = []
        for table in tables:
            known = set(listed).union(*(earlier.vocabulary() for earlier in tagged))
            tagged.append(
                read_tags(table, columns, request.tag_format, known, request.item, *marks)
            )
        tables = [first_rows(table, request) for table in tables]
        names, Y = tag_matrix(path, tagged, listed, request.min_count or 0, request.limits)
        all_names = listed or sorted(set().union(*(file.vocabulary() for file in tagged)))
    else:
        names = all_names = (
            listed if listed and set(map(folded, listed)) != set(map(folded, columns)) else columns
        )
        if len(names) != len(columns):
            raise InputError(f"{path}: {len(columns)} labels, but {len(names)} label names")
        request.limits.check_dense(len(first.lines), len(names), f"{path}, labels", "Use fewer")
        Y = np.vstack([label_matrix(t, t.positions(columns, "labels"), *marks) for t in tables])
    test_start = len(Y) - len(tables[-1].lines) if test else None
    counts = np.nansum(Y[:test_start], axis=0)
    if test and has_tags:
        unseen = np.flatnonzero((Y[test_start:] == 1).any(axis=0) & (counts == 0))
        which = f": {listing([names[label] for label in unseen])}" if len(unseen) else ""
        say(f"{test}: {len(unseen):,} of its tags were never seen in training{which}")
    if request.min_count:
        names, Y = _without_rare_labels(path, names, Y, counts, request.min_count)
    if whole.texts:
        request.limits.check_dense(
            len(Y), len(whole.names), f"{path}, with text", "Use fewer columns"
        )
    unknown = np.isnan(Y)
    if unknown.any():
        say(f"{path}: {unknown.sum():,} labels in {unknown.any(axis=1).sum():,} rows are unknown")
    if never := [names[label] for label in np.flatnonzero(unknown[:test_start].all(axis=0))]:
        warn(f"{path}: {listing(never)} is known in no training row, so it cannot be learned")
    rules = file_rules = None
    if request.rules:
        rules = rules_among(read_rules(request.rules), all_names, names)
    if parents := parents or first.parents:
        file_rules = rules_among(hierarchy_rules(parents, columns, all_names), all_names, names)
    data = Dataset(
        X=whole.matrix(),
        Y=np.ascontiguousarray(Y, dtype=float if unknown.any() else int),
        label_names=names,
        feature_names=whole.names,
        categories=whole.categories,
        groups=_groups(tables, request),
        folds=_folds(tables[: len(training)], request.fold_column, len(Y)),
        layout=layout_of(first, first_request, whole, columns),
        rules=rules or None,
        file_rules=file_rules or None,
    )
    for own in filter(None, (rules, file_rules)):
        warn_of_broken(path, own, names, Y[:test_start])
    return data, test_start


def _no_labels(path: Path) -> InputError:
    return InputError(
        f"{path}: nothing says which columns are labels; name them with `labels='a,b,c'`, or one "
        "column that lists them with `tags=`"
    )


def _feature_columns(table: Table, request: Request, labels: list[int]) -> list[int]:
    header = table.header or table.names
    ignored = {
        header[i] for i in find_columns(table.path, header, request.ignore, "ignored columns")
    }
    taken = set(labels)
    for name, role in ((request.group, "group"), (request.fold_column, "folds")):
        taken.update(table.positions([name] if name else [], role))
    if request.item and matches(request.text, [request.item]) == [None]:
        taken.update(table.positions([request.item], "item"))
    features = [i for i, name in enumerate(table.names) if i not in taken and name not in ignored]
    if not features:
        raise InputError(f"{table.path}: no features; every column is a label or is left out")
    return features


def _without_rare_labels(
    path: Path, names: list[str], Y: LabelMatrix, counts: IntVector, fewest: int
) -> tuple[list[str], LabelMatrix]:
    common = np.flatnonzero(counts >= fewest)
    if not len(common):
        raise InputError(f"{path}: no label is on {fewest} rows or more; lower `min_count=`")
    if rare := len(names) - len(common):
        say(f"{path}: {rare:,} labels with fewer than {fewest} training rows are left out")
    return [names[label] for label in common], Y[:, common]


def _numbered(texts: list[str], order: Sequence[str]) -> IntVector:
    number = {key: i for i, key in enumerate(order)}
    return np.array([number[text] for text in texts])


def _groups(tables: list[Table], request: Request) -> IntVector | None:
    """Number each row's group, if there are any. No group spans two files."""
    if not request.group and request.bags != "rows":
        return None
    parts: list[IntVector] = []
    for table in tables:
        values: ArrayLike = table.lines  # which a bag's instances share
        if request.group:
            groups = keys(table, request.group, "group")
            values = _numbered(groups, category_order(set(groups)))
            if not table.header:  # ARFF has an order of its own
                values = table.column(*table.positions([request.group], "group"))
        first = parts[-1].max() + 1 if parts else 0
        parts.append(first + np.unique(values, return_inverse=True)[1])
    return np.concatenate(parts)


def _folds(training: list[Table], column: str | None, rows: int) -> IntVector | None:
    if not column:
        return None
    folds = [key for table in training for key in keys(table, column, "fold")]
    if len(folds) < rows:
        raise InputError("give either `fold_column=` or a test file")
    return _numbered(folds, value_order(set(folds)))
