"""The options that say how to read a file, each declared once.

The commands' flags, the config's keys and a reader's `Request` all follow from `ReadingOptions`.
A new option is a field there, and an argument of `load_dataset`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from mlregret.storage.atomic import StrPath


@dataclass(frozen=True)
class Option:
    """How one reading option is given, and where it applies."""

    #: "boolean", "columns" (one or a list), "marks" (texts or numbers), the values to choose from,
    #: or a definition's name in the config's schema.
    kind: str | tuple[str, ...]
    help: str | None  #: None for an option that is no flag of every command
    metavar: str | None = None
    #: It says how the file was saved and not what its columns are, so `predict` obeys it.
    how_saved: bool = False
    #: `score` applies it to the predictions as well as to the truth.
    for_predictions: bool = False
    #: A model remembers it as it was given, for later files. Of the other options it remembers
    #: the result, such as which columns are text: see `layout_of`.
    is_carried: bool = False


def _option(default: object, *about: Any, **uses: Any) -> Any:
    """Declare a field with this default. The other arguments are `Option`'s."""
    return field(default=default, metadata={"option": Option(*about, **uses)})


@dataclass(frozen=True)
class ReadingOptions:
    """The options' values. `load_dataset` says what each one means."""

    labels: tuple[str, ...] = _option(
        (), "names", "label columns (default: Mulan's XML, or MEKA's -C)", "A,B,C"
    )
    tags: str | tuple[str, ...] | None = _option(
        None, "columns", "instead: columns that list each row's tags", "A,B", for_predictions=True
    )
    item: str | None = _option(
        None, "text", "rows with the same value are one item", "COLUMN", is_carried=True
    )
    blank: str | None = _option(
        None, ("no", "unknown"), "what an empty label cell means", is_carried=True
    )
    unknown: tuple[str, ...] = _option(
        (), "marks", "what else marks a label as unknown", "A,B", is_carried=True
    )
    text: tuple[str, ...] = _option((), "names", "columns of free text", "A,B")
    ignore: tuple[str, ...] = _option((), "names", "columns to leave out", "A,B")
    nominal: tuple[str, ...] = _option((), "names", "columns to read as categories", "A,B")
    group: str | None = _option(
        None, "text", "rows with the same value belong together", "COLUMN", is_carried=True
    )
    time: str | None = _option(
        None, "text", "a date or a rising number, which orders the rows", "COLUMN", is_carried=True
    )
    fold_column: str | None = _option(None, "text", None)
    format: str | None = _option(None, "format", "{formats}", "NAME", how_saved=True)
    sheet: str | None = _option(
        None, "text", "a workbook's sheet", "NAME", how_saved=True, is_carried=True
    )
    header: bool = _option(
        default=True,
        kind="boolean",
        help="columns are 1, 2, …",
        how_saved=True,
        for_predictions=True,
    )
    tag_format: str | None = _option(
        None, "text", "a separator, or {tag_formats}", "NAME", for_predictions=True, is_carried=True
    )
    min_count: int | None = _option(None, "count", "leave out tags seen in fewer rows", "N")
    label_names: StrPath | Sequence[str] | None = _option(
        None, "file", "names for numbered labels, one a line", "FILE"
    )
    rules: StrPath | Mapping[str, Any] | None = _option(
        None, "file", "YAML with the rules that predictions must obey", "FILE"
    )
    xml: StrPath | None = _option(None, "file", "Mulan's label XML, if not beside the file", "FILE")
    bags: str | None = _option(
        None, ("flatten", "rows"), "how to unpack a relational attribute", how_saved=True
    )
    decimal: str | None = _option(
        None, (".", ","), ". or , where ambiguous", "MARK", how_saved=True, for_predictions=True
    )
    encoding: str = _option("utf-8", "text", "default: utf-8", how_saved=True, for_predictions=True)


OPTIONS: dict[str, Option] = {f.name: f.metadata["option"] for f in fields(ReadingOptions)}


def how_saved(given: Mapping[str, Any]) -> dict[str, Any]:
    """Keep the limits, and the options that say how a file was saved, unless they are None."""
    names = ["limits", *(name for name, option in OPTIONS.items() if option.how_saved)]
    return {name: given[name] for name in names if given.get(name) is not None}


def schema_properties() -> dict[str, dict[str, Any]]:
    """Return each option's JSON schema, as a key of a data set's definition in the config."""

    def schema(kind: str | tuple[str, ...]) -> dict[str, Any]:
        if isinstance(kind, tuple):
            return {"enum": list(kind)}
        if kind == "marks":
            return {"type": ["string", "number", "array"], "items": {"type": ["string", "number"]}}
        if kind == "columns":
            return {"type": ["string", "array"], "minLength": 1, "items": {"type": "string"}}
        return {"type": kind} if kind == "boolean" else {"$ref": f"#/$defs/{kind}"}

    return {name: schema(option.kind) for name, option in OPTIONS.items()}
