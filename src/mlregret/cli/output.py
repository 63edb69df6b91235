"""The output of `predict` and `decode`: a row for each input row, as CSV or JSON Lines."""

import argparse
import csv
import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from mlregret.cli.arguments import add_loss, positive
from mlregret.core.added_columns import named_apart
from mlregret.core.arrays import FloatMatrix, LabelMatrix
from mlregret.core.errors import InputError
from mlregret.core.locations import cache_folder
from mlregret.core.messages import say
from mlregret.data.labels.label_sources import split_names
from mlregret.data.names import listing
from mlregret.storage.archives import is_archive
from mlregret.storage.atomic import atomic, guarded
from mlregret.storage.receipts import Receipts
from mlregret.tagging.columns import Columns, tags_of, top_columns

_FORMATS = {".tsv": "tsv", ".tab": "tsv", ".jsonl": "jsonl", ".ndjson": "jsonl"}
_OTHER_FORMATS = (".json", ".xlsx", ".xls", ".parquet", ".arff", ".mat", ".gz")
_SIGNED_NUMBER = re.compile(r"[+-][.,]?\d[\d.,]*([eE][+-]?\d+)?%? *")


def add_output(parser: argparse.ArgumentParser) -> None:
    """Add the flags that say where predictions go, and what goes with them."""
    add = parser.add_argument
    add("--out", metavar="FILE", required=True, help="a .csv, .tsv or .jsonl file; - for stdout")
    add("--out-format", choices=("csv", "tsv", "jsonl"), help="default: by the suffix, else csv")
    add("--force", action="store_true", help="overwrite a file that mlregret did not write")
    add("--keep", action="append", default=[], metavar="COLUMN", help="copy these to the output")
    add_loss(parser)
    add("--top", type=positive, metavar="K", help="add the K most probable label sets")


def check_output(options: argparse.Namespace, inputs: Iterable[str | None]) -> None:
    """Refuse an --out that is of another format, is an input, or is not ours to overwrite."""
    out = Path(options.out)
    if out.suffix.lower() in _OTHER_FORMATS or out.is_dir():
        raise InputError(f"--out {out}: give a file that ends in .csv, .tsv or .jsonl")
    if out.exists() and any(out.samefile(path) for path in inputs if path):
        raise InputError(f"--out {out} is an input of this command; choose another name")
    if out.is_file() and is_archive(out):
        raise InputError(f"--out {out} is a model or a stored fit; choose another name")
    if not options.force and receipts().is_foreign(out):
        raise InputError(
            f"--out {out} exists and mlregret did not write it; overwrite it with --force"
        )


def check_model_output(out: Path, flag: str) -> None:
    """Refuse to write a model over anything but another model or an empty file."""
    if out.exists() and not (out.is_file() and (is_archive(out) or not out.stat().st_size)):
        raise InputError(f"{flag} {out} exists and is no model; choose another name, or remove it")


def kept_names(options: argparse.Namespace) -> list[str]:
    """Return the columns that all the --keep flags name."""
    return [name for names in options.keep for name in split_names(names)]


def receipts() -> Receipts:
    """Return the record of the files that commands wrote outside a results folder."""
    return Receipts(cache_folder() / "receipts")


class Writer:
    """Writes blocks of predictions to --out, whole or not at all."""

    def __init__(
        self, options: argparse.Namespace, label_names: list[str], is_binary: bool
    ) -> None:
        self._out = Path(options.out)
        self._top = options.top
        self._format = options.out_format or _FORMATS.get(self._out.suffix.lower(), "csv")
        self._names = label_names
        self._is_binary = is_binary

    def write(self, blocks: Iterable[tuple[Columns, FloatMatrix, Any]]) -> int:
        """Write blocks of kept columns, rows by labels, and a function that gives the estimate."""
        return self.write_columns(
            (kept, values, top_columns(estimate(), self._names, self._top) if self._top else {})
            for kept, values, estimate in blocks
        )

    def write_columns(self, blocks: Iterable[tuple[Columns, FloatMatrix, Columns]]) -> int:
        """Write each block's kept columns, rows by labels, and further columns. Count the rows."""
        is_json = self._format == "jsonl"
        rows = 0
        receipts().issue_from_now_on()
        with atomic(self._out) as stream:
            for kept, values, more in blocks:
                ours = self._label_columns(values, is_json)
                added = named_apart(more, ours)
                if not rows and added.keys() != more.keys():
                    say(f"to differ from the labels, the added columns are {listing(list(added))}")
                for name in kept.keys() & {*ours, *added}:
                    raise InputError(
                        f"the output would have two columns named '{name}'; leave it out of --keep"
                    )
                columns = kept | ours | added
                text = _json_lines(columns) if is_json else self._csv(columns, header=not rows)
                stream.write(text.encode(errors="backslashreplace"))
                rows += len(values)
        return rows

    def _label_columns(self, values: LabelMatrix | FloatMatrix, is_json: bool) -> Columns:
        if not is_json:
            return dict(zip(self._names, values.T, strict=True))
        if self._is_binary:
            return {"tags": tags_of(values, self._names)}
        return {"scores": [dict(zip(self._names, row, strict=True)) for row in values.tolist()]}

    def _csv(self, columns: Columns, header: bool) -> str:
        import pandas as pd

        frame = pd.DataFrame(
            {
                _as_text(name): list(map(_as_text, cells)) if isinstance(cells, list) else cells
                for name, cells in columns.items()
            }
        )
        # Before Python 3.13, minimal quoting leaves a carriage return bare, which splits its row.
        texts = (cells for cells in columns.values() if isinstance(cells, list))
        has_return = any("\r" in str(cell) for cells in texts for cell in cells)
        return frame.to_csv(
            sep="\t" if self._format == "tsv" else ",",
            header=header,
            index=False,
            lineterminator="\n",
            quoting=csv.QUOTE_NONNUMERIC if has_return else csv.QUOTE_MINIMAL,
        )


def _as_text(cell: object) -> object:
    """Spell a value for CSV, guarding text that a spreadsheet would run as a formula."""
    if not isinstance(cell, str):
        return "" if cell is None else _as_json(cell)
    return cell if _SIGNED_NUMBER.fullmatch(cell) else guarded(cell)


def _as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def _json_lines(columns: Columns) -> str:
    rows = zip(*columns.values(), strict=True)
    return "".join(_as_json(dict(zip(columns, row, strict=True))) + "\n" for row in rows)
