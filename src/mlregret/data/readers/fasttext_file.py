"""Reading fastText's format: a text on each line, with its labels as words marked __label__."""

import re
import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from mlregret.data.readers.reader import Reader, block_rows
from mlregret.data.request import Request
from mlregret.data.table import Column, Table
from mlregret.data.text_file import TextFile

_LABEL = re.compile(r"(?<!\S)__label__(\S+)", re.ASCII)  # as in fastText, only ASCII spaces


def _read(path: Path, request: Request) -> Iterator[Table]:
    file = request.text_file(path)
    file.check_rows()
    rows = _rows(file, is_for_prediction=request.in_blocks)
    size = block_rows(columns=1) if request.in_blocks else None
    while block := list(islice(rows, size)):
        lines, texts, tags = zip(*block, strict=True)
        column = Column("text", texts, is_text=True)
        positions = np.arange(len(texts), dtype=float)[:, None]  # each row has a text of its own
        numbers = np.array(lines)
        yield Table(path, [column], positions, numbers, own_tags=list(tags), places=numbers - 1)


def _rows(file: TextFile, is_for_prediction: bool) -> Iterator[tuple[int, str, tuple[str, ...]]]:
    """Yield each line's number, text and labels."""
    for number, line in enumerate(file.lines(), 1):
        # As in fastText, a blank line gets a prediction, but is nothing to learn from.
        if is_for_prediction or line.strip():
            text = _LABEL.sub("", line).strip()
            labels = tuple(map(sys.intern, _LABEL.findall(line)))  # each name is in memory once
            if not is_for_prediction and any("__label__" in label for label in labels):
                raise file.error("labels run together; put a plain space between them", number)
            yield number, text, labels


READER = Reader(
    name="fasttext",
    suffixes=(".ft",),
    read=_read,
    recognises=re.compile(rb"(?<!\S)__label__\S").search,
    names_labels=True,
)
