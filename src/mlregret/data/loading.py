"""From files or a DataFrame to a Dataset."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mlregret.core.arrays import FloatVector, IntVector
from mlregret.core.errors import InputError
from mlregret.core.messages import say, warn
from mlregret.data.columns.cells import category_order, value_order
from mlregret.data.columns.features import first_features, joined, later_features
from mlregret.data.columns.times import read_times
from mlregret.data.dataset import Dataset
from mlregret.data.items import first_rows, item_numbers, keys
from mlregret.data.labels.label_sources import listed_labels, xml_beside, xml_labels, xml_parents
from mlregret.data.labels.reading import has_tags, is_backlog, read_labels
from mlregret.data.labels.rule_files import warn_of_broken
from mlregret.data.labels.tags import tag_columns
from mlregret.data.layout import expectations, layout_of
from mlregret.data.names import find_columns, listing, matches
from mlregret.data.new_rows import conventions_for
from mlregret.data.readers import Source, as_source, format_of, read_table, reader_for
from mlregret.data.readers.frame import IN_MEMORY
from mlregret.data.request import Request, request_of
from mlregret.data.table import Table, with_columns
from mlregret.storage.atomic import StrPath

Names = Sequence[str] | str


def load_dataset(
    path: Source,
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
    time: str | None = None,
) -> Dataset:
    """Read labelled rows from a DataFrame, or from a file such as CSV, JSON, Parquet or ARFF.

    Parameters
    ----------
    path : DataFrame or path
        A file's suffix, or else its content, gives its format.
    labels : list of str
        The label columns. By default those of Mulan's XML beside an ARFF file, or of MEKA's -C.
    tags : str or list of str
        In place of `labels`, the column that lists each row's labels, or several.
    text : str or list of str
        Columns of free text. One of prose is read so without being named.
    header : bool
        False if the first row is data. The columns are then named "1", "2" and so on.
    label_names : list of str, or path
        Names for numbered labels, or a file with one on each line.
    format : str
        The format's name, where suffix and content do not tell.
    tag_format : str
        How a cell holds its tags, or their separator, where the column does not tell.
    min_count : int
        Labels on fewer rows than this are left out.
    fold_column : str
        A column that gives each row's fold.
    xml : path
        Mulan's XML, where it is not beside the file.
    ignore : list of str
        Columns to leave out.
    nominal : list of str
        Columns that are categories, whatever they look like.
    group : str
        A column whose equal values keep rows in one fold.
    bags : {"flatten", "rows"}
        How to unpack a relational ARFF attribute.
    decimal : {".", ","}
        The decimal mark, for a file whose numbers can be read both ways.
    encoding : str
        The text's encoding.
    limits : dict
        Raised limits, as under `limits` in the config.
    blank : {"no", "unknown"}
        What an empty label cell means.
    item : str
        A column whose equal values mark the rows of one item, each row with some of its tags.
    sheet : str
        The sheet to read from an Excel workbook.
    unknown : list
        Other marks, such as -1, for a label that is not known. It becomes NaN in Y.
    rules : path or dict
        A YAML file of rules that the labels obey, or the mapping that it would hold.
    time : str
        A column of dates or rising numbers, which says when each row came and is no feature.

    Raises
    ------
    InputError
        With the file, and the line or column where there is one.
    """
    options = dict(locals())
    return load_together([options.pop("path")], **options)[0]


def load_together(
    sources: Sequence[Source] | Source, test: Source | None = None, **options: Any
) -> tuple[Dataset, int | None]:
    """Read `sources` and then `test` as one data set. Also return the first test row's number.

    The first source settles what each column is. The options are those of `load_dataset`.
    """
    training = list(sources) if isinstance(sources, list | tuple) else [sources]
    first_source, *others = map(as_source, training if test is None else [*training, test])
    request = request_of(options)
    if request.item and not request.tags:
        raise InputError("`item=` needs `tags=`, the column that has each row's tag")
    listed = listed_labels(request.label_names, request.encoding)
    request, parents = _with_implied_labels(first_source, request, listed)
    first_request = replace(request, format=format_of(first_source, request.format))
    first = read_table(first_source, first_request)

    # In a format such as LIBSVM, only all the files together say which columns there are.
    later: list[Table] = []
    if first.open_ended and others:
        later = [read_table(other, request) for other in others]
        names = {name for table in (first, *later) for name in table.names}
        first = with_columns(first, sorted(names, key=lambda name: (len(name), name)))

    label_positions = _label_positions(first, request)
    label_columns = [first.names[position] for position in label_positions]
    feature_positions = _feature_columns(first, request, label_positions)
    _warn_of_more_tags(first, feature_positions, label_columns if request.tags else [])
    tables = [_without_features(first, feature_positions, request)]  # before they are overwritten
    features = [first_features(first_rows(first, request), feature_positions, request)]

    layout = layout_of(first, first_request, features[0], label_columns)
    wanted = () if has_tags(first, request) else tuple(label_columns)
    later_request = replace(request, **expectations(layout), labels=wanted)
    later = later or [read_table(other, later_request) for other in others]
    for other, table in zip(others, later, strict=True):
        conventions = conventions_for(other, later_request, layout)
        features.append(later_features(first_rows(table, request), layout, conventions))
    whole = joined(features)
    tables += later

    labels = read_labels(tables, label_columns, request, listed, has_test=test is not None)
    source_rows = _source_rows(tables, request)
    tables = [first_rows(table, request) for table in tables]
    if whole.texts:
        what = f"{first.path}, with text"
        request.limits.check_dense(len(labels.Y), len(whole.names), what, "Use fewer columns")
    rules, file_rules = labels.rules(request.rules, parents or first.parents, label_columns)
    for named_rules in filter(None, (rules, file_rules)):
        training_labels = labels.Y[: labels.test_start]
        warn_of_broken(first.path, named_rules, labels.names, training_labels, source_rows)
    times = _times(tables, request.time, whole.day_first)
    layout = layout_of(first, first_request, whole, label_columns)
    layout["renamed"] = labels.renamed
    layout["habits"] = labels.habits._asdict()
    if is_backlog(layout, int((labels.Y == 0).all(axis=1).sum()), len(labels.Y)):
        warn(
            f"{first.path}: most rows have no tag, and are learned as having none. If they have "
            "yet to be tagged, give `blank='unknown'`; if not, `blank='no'` says so"
        )
    data = Dataset(
        X=whole.matrix(),
        Y=labels.Y,
        label_names=labels.names,
        feature_names=whole.names,
        categories=whole.categories,
        groups=_groups(tables, request),
        folds=_folds(tables[: len(training)], request.fold_column, len(labels.Y)),
        layout=layout,
        rules=rules,
        file_rules=file_rules,
        times=times,
        source_rows=source_rows,
    )
    return data, labels.test_start


def _with_implied_labels(
    source: Source, request: Request, listed: list[str]
) -> tuple[Request, dict[str, str]]:
    """Name the label columns where the user did not. Also return each nested label's parent."""
    if request.labels or request.tags:
        return request, {}
    path = source if isinstance(source, Path) else None
    if xml := request.xml or (path and xml_beside(path)):
        return replace(request, labels=tuple(xml_labels(Path(xml)))), xml_parents(Path(xml))
    if path and reader_for(path, request.format).names_labels:
        return request, {}
    if not listed:
        raise _no_labels(path or IN_MEMORY)
    return replace(request, labels=tuple(listed)), {}


def _label_positions(table: Table, request: Request) -> list[int]:
    """Find the columns of tags, or else the label columns, in the file's order."""
    if request.tags:
        return sorted(tag_columns(table, request.tags))
    positions = table.positions(request.labels or table.own_labels(), "labels")
    if not positions and not has_tags(table, request):
        raise _no_labels(table.path)
    return sorted(positions)


def _no_labels(path: Path) -> InputError:
    return InputError(
        f"{path}: nothing says which columns are labels; name them with `labels='a,b,c'`, or one "
        "column that lists them with `tags=`"
    )


def _without_features(table: Table, features: list[int], request: Request) -> Table:
    """Copy the columns that are no features, and that of the items even if it is one."""
    others = set(range(len(table.columns))) - set(features)
    others.update(table.positions([request.item] if request.item else [], "item"))
    return table.only(sorted(others))


def _feature_columns(table: Table, request: Request, labels: list[int]) -> list[int]:
    """Find the columns that no option gives another part."""
    header = table.header or table.names
    ignored = {
        header[i] for i in find_columns(table.path, header, request.ignore, "ignored columns")
    }
    taken = set(labels)
    for name, role in (
        (request.group, "group"),
        (request.time, "time"),
        (request.fold_column, "folds"),
    ):
        taken.update(table.positions([name] if name else [], role))
    if request.item and matches(request.text, [request.item]) == [None]:
        taken.update(table.positions([request.item], "item"))
    features = [i for i, name in enumerate(table.names) if i not in taken and name not in ignored]
    if not features:
        raise InputError(f"{table.path}: no features; every column is a label or is left out")
    return features


def _warn_of_more_tags(table: Table, features: list[int], tag_columns: list[str]) -> None:
    """Warn of features that are named as pandas names the repeats of a column of tags."""
    for column in tag_columns:
        pattern = re.compile(rf"{re.escape(column)}\.\d+")
        if repeats := list(filter(pattern.fullmatch, (table.names[i] for i in features))):
            warn(
                f"{table.path}: {listing(repeats)} is read as a feature. If it holds more tags, "
                f"give `tags='{','.join([column, *repeats])}'`"
            )


def _source_rows(tables: list[Table], request: Request) -> IntVector | None:
    """Return each row's place in its own file, or None if every record gave one row."""
    if not request.item and request.bags != "rows" and all(t.places is None for t in tables):
        return None
    parts = []
    for table in tables:
        places = np.arange(len(table.lines)) if table.places is None else table.places
        if request.bags == "rows":  # a bag's instances share a line
            _, places = np.unique(table.lines, return_inverse=True)
        _, firsts = np.unique(item_numbers(table, request.item), return_index=True)
        parts.append(places[firsts])
    return np.concatenate(parts)


def _numbered(texts: list[str], order: Sequence[str]) -> IntVector:
    """Return each text's position in `order`."""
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


def _times(
    tables: list[Table], column: str | None, day_first: dict[str, bool]
) -> FloatVector | None:
    """Read when each row came, if a column says."""
    if not column:
        return None
    times = np.concatenate([read_times(table, column, day_first) for table in tables])
    if missing := np.isnan(times).sum():
        say(f"{tables[0].path}: {missing:,} rows have no '{column}', and count as the earliest")
    return times


def _folds(training: list[Table], column: str | None, rows: int) -> IntVector | None:
    """Number each row's fold, if a column gives them."""
    if not column:
        return None
    folds = [key for table in training for key in keys(table, column, "fold")]
    if len(folds) < rows:
        raise InputError("give either `fold_column=` or a test file")
    return _numbered(folds, value_order(set(folds)))
