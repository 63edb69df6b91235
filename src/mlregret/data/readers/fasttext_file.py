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

_LABEL = re.compile(r"(?<!\S)__label__(\S+)", re.ASCII)  # as in fastText, only ASCII spaces


def _read(path: Path, request: Request) -> Iterator[Table]:
    file = request.text_file(path)
    file.check_rows()
    # As in fastText, a blank line gets a prediction, but is nothing to learn from.
    numbered = enumerate(file.lines(), 1)
    rows = (
        (number, _LABEL.sub("", line).strip(), tuple(map(sys.intern, _LABEL.findall(line))))
        for number, line in numbered
        if request.in_blocks or line.strip()
    )
    while block := list(islice(rows, block_rows(1) if request.in_blocks else None)):
        numbers, texts, tags = zip(*block, strict=True)
        column = Column("text", texts, is_text=True)
        values = np.arange(len(texts), dtype=float)[:, None]
        yield Table(path, [column], values, np.array(numbers), own_tags=list(tags))


READER = Reader(
    "fasttext", (".ft",), _read, re.compile(rb"(?<!\S)__label__\S").search, names_labels=True
)
