"""`review`: labelled rows, ranked by how likely their labels are to be wrong."""

from collections.abc import Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mlregret.core.errors import InputError
from mlregret.core.seeds import whole_file_seed
from mlregret.data.dataset import Dataset
from mlregret.data.items import item_numbers
from mlregret.data.readers import as_source, read_table
from mlregret.data.request import request_of
from mlregret.models.config import Config
from mlregret.tagging.columns import Columns
from mlregret.tagging.doubts import Doubts, find_doubts
from mlregret.tagging.fitting import LabelledRows, config_for, fit_all_rows, read_labelled

_FEWEST_ROWS = 10
_OWN_COLUMNS = ("row", "score", "add", "remove")


class Review(NamedTuple):
    """All that a review finds. Each part has a value for each row of `data`, in its order."""

    data: Dataset
    doubts: Doubts
    numbers: list[int]  #: where each row is in the user's file, from 1
    kept: Columns

    def columns(self) -> Columns:
        """Return the table's columns, with the most doubtful row first."""
        names = self.data.label_names
        columns = {
            "row": self.numbers,
            "score": self.doubts.scores.round(4).tolist(),
            "add": ["|".join(compress(names, row > 0)) for row in self.doubts.changes],
            "remove": ["|".join(compress(names, row < 0)) for row in self.doubts.changes],
            **self.kept,
        }
        order = self.doubts.ranking()
        return {name: [cells[row] for row in order] for name, cells in columns.items()}


def review(
    dataset: LabelledRows,
    *,
    keep: Sequence[str] | str = (),
    seed: int | None = None,
    n_jobs: int = 1,
    config: Config | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Rank rows by how likely their labels are to be wrong, as `mlregret review` does.

    Parameters
    ----------
    dataset : DataFrame, path or Dataset
        The rows, with their features and their labels.
    keep : list of str
        Columns to copy to the result.
    seed, n_jobs, config, **options
        As in `Tagger.fit`.

    Returns
    -------
    DataFrame
        A line for each row, the most doubtful first. `row` is its number in the file or the
        DataFrame, from 1, and `score` the doubt. `add` and `remove` have the changes that are more
        likely right than wrong, joined by "|". For most rows they are empty.
    """
    found = review_rows(dataset, keep=keep, seed=seed, n_jobs=n_jobs, config=config, **options)
    return pd.DataFrame(found.columns())


def review_rows(
    dataset: LabelledRows,
    *,
    keep: Sequence[str] | str = (),
    seed: int | None = None,
    n_jobs: int = 1,
    config: Config | None = None,
    **options: Any,
) -> Review:
    """Do the work of `review`, and return more than its table, for the page."""
    keep = request_of({"keep": keep}).keep
    if clashes := [name for name in keep if name in _OWN_COLUMNS]:
        raise InputError(f"the output would have two columns named '{clashes[0]}'")
    if options.get("finetune"):
        raise InputError("`finetune=` leaves some rows without an out-of-fold answer; leave it out")
    config = config_for("joint", seed, config)
    data, parameters = read_labelled(dataset, options, config)
    if len(data.Y) < _FEWEST_ROWS:
        raise InputError(f"review needs at least {_FEWEST_ROWS} rows, to judge each by the others")
    places = np.arange(len(data.Y)) if data.source_rows is None else data.source_rows
    kept: Columns = {}
    if keep:
        reading = {key: options[key] for key in options.keys() - parameters.keys()}
        kept = _kept_cells(dataset, keep, {"limits": config["limits"]} | reading)
    pipeline, _, held_out = fit_all_rows(data, config, parameters, n_jobs)
    if held_out is None:
        raise InputError("review needs the joint model, but the config defines joint otherwise")
    doubts = find_doubts(pipeline[-1], held_out, data, seed=whole_file_seed(config["seed"]))
    return Review(data, doubts, (places + 1).tolist(), kept)


def _kept_cells(source: LabelledRows, keep: Sequence[str], reading: dict[str, Any]) -> Columns:
    """Return the kept cells of each item's first row."""
    if isinstance(source, Dataset):
        raise InputError("a Dataset has no other columns to keep; give the DataFrame or the file")
    request = request_of(reading | {"keep": keep})
    table = read_table(as_source(source), request)
    firsts = np.unique(item_numbers(table, request.item), return_index=True)[1]
    kept = table.verbatim(keep)
    return {name: [kept[name][row] for row in firsts] for name in keep}
