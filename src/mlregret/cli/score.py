"""`mlregret score`: the same tables, for predictions made by any other program."""

import argparse
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from mlregret.cli.arguments import add_reading, reading_options
from mlregret.cli.watching import watch
from mlregret.core.errors import InputError
from mlregret.core.names import find_own_modules
from mlregret.data.text_file import without_gz
from mlregret.storage.atomic import sha256

if TYPE_CHECKING:
    from mlregret.experiment.scores import Scores


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the files and flags that `score` takes."""
    add = parser.add_argument
    add("truth", metavar="TRUTH", help="the true labels: a column for each, or tags")
    add(
        "predicted",
        metavar="PREDICTED",
        nargs="+",
        help="labels or probabilities for the same rows, matched to the truth's labels by name",
    )
    add("--losses", metavar="A,B", default="hamming,subset", help="default: hamming,subset")
    add("--costs", metavar="FILE", help="label,false_positive,false_negative; adds the loss cost")
    add("--resamples", type=int, default=400, metavar="N", help="for error bars; default: 400")
    add("--out", metavar="DIR", help="also write the scores and tables there")
    add_reading(parser)


def run(options: argparse.Namespace) -> int:
    """Score each file of predictions against the truth, and print the tables."""
    from mlregret.data.labels.label_sources import split_names
    from mlregret.presentation.tables import difference_table
    from mlregret.presentation.terminal import show_scores, show_table

    losses = split_names(options.losses)
    if options.costs:
        losses.append("cost")
    losses = list(dict.fromkeys(losses))
    if not losses:
        raise InputError("--losses names no loss")
    if options.resamples < 20:
        raise InputError("--resamples must be at least 20")
    files = _by_method_name(options.predicted)
    scores = _score(files, losses, options)
    titles = {method: method for method in files}
    show_scores(scores, titles)
    if len(files) > 1:
        show_table("Paired differences, with 95% intervals", difference_table(scores, titles))
    if options.out:
        _write(Path(options.out), scores, titles)
        print(f"\nThe scores and tables are in {Path(options.out).absolute()}")
    return 0


def _stem(path: str) -> str:
    return without_gz(Path(path)).stem


def _by_method_name(paths: list[str]) -> dict[str, str]:
    """Name each file of predictions by its stem, or by its whole path if the stems will not do."""
    stems = list(map(_stem, paths))
    # In a table of scores, "bayes" stands for the best that any method could do.
    are_usable = len(set(stems)) == len(stems) and "bayes" not in stems
    return dict(zip(stems if are_usable else paths, paths, strict=True))


def _score(files: dict[str, str], losses: list[str], options: argparse.Namespace) -> "Scores":
    """Score the files in a worker, whose progress and messages are shown meanwhile."""
    from mlregret.experiment.scores import read_with_diagnostics

    with TemporaryDirectory() as folder:
        table = Path(folder, "scores.csv")
        diagnostics = Path(folder, "diagnostics.json")
        work = partial(_store_scores, files, losses, options, table=table, diagnostics=diagnostics)
        watch(Path(options.truth).name, work)
        (scores,) = read_with_diagnostics([table], [diagnostics])
    return scores


def _store_scores(
    files: dict[str, str],
    losses: list[str],
    options: argparse.Namespace,
    *,
    table: Path,
    diagnostics: Path,
) -> None:
    """Score the files, and leave the result where the command's own process will read it."""
    from mlregret.experiment.diagnostics import write_diagnostics
    from mlregret.experiment.outside.scoring import score_files
    from mlregret.experiment.scores import write_scores

    find_own_modules()
    scores = score_files(
        name=_stem(options.truth),
        truth_path=options.truth,
        predicted=files,
        losses=losses,
        costs_path=options.costs,
        options=reading_options(options),
        resamples=options.resamples,
    )
    write_scores(table, scores)
    write_diagnostics(diagnostics, scores.diagnostics)


def _write(out: Path, scores: "Scores", titles: dict[str, str]) -> None:
    """Write the scores and tables as a run would, and overwrite nothing that is not ours."""
    from mlregret.experiment.scores import details_path, write_scores
    from mlregret.presentation.records import RECORDS, write_all_records
    from mlregret.presentation.rendering import FORMATS, write_table
    from mlregret.presentation.tables import measure_table
    from mlregret.workflow.folder import ResultsFolder

    if out.is_file():
        raise InputError(f"--out {out}: not a folder")
    if (out / "predictions").is_dir() and (out / "logs").is_dir():
        raise InputError(f"--out {out} holds a run's results; choose a folder of its own")
    stored = out / "scores" / f"{scores.dataset}.csv"
    records = {name: out / f"{name}.csv" for name in RECORDS}
    tables = {loss: [out / "tables" / f"{loss}.{end}" for end in FORMATS] for loss in scores.losses}
    written = [stored, details_path(stored), *records.values()]
    for paths in tables.values():
        written += paths
    folder = ResultsFolder(str(out))
    folder.check_overwriting(map(str, written), logs=[])
    folder.receipts.issue_from_now_on()
    write_scores(stored, scores)
    write_all_records(records, [scores])
    for loss, paths in tables.items():
        write_table(paths, measure_table([scores], loss, titles))
    folder.mark_outdated(map(str, written), settings=sha256(stored))
