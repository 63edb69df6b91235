"""`mlregret score`: the same tables, for predictions made by any other program."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from mlregret.cli.arguments import add_reading, reading_options
from mlregret.cli.watching import watch
from mlregret.core.errors import InputError
from mlregret.core.names import find_own_modules
from mlregret.storage.atomic import sha256

if TYPE_CHECKING:
    from mlregret.experiment.scores import Scores


def add_arguments(parser: argparse.ArgumentParser) -> None:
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
    from mlregret.data.labels.label_sources import split_names
    from mlregret.data.text_file import without_gz
    from mlregret.presentation.tables import difference_table
    from mlregret.presentation.terminal import show_scores, show_table

    losses = list(dict.fromkeys(split_names(options.losses) + ["cost"] * bool(options.costs)))
    if not losses:
        raise InputError("--losses names no loss")
    if options.resamples < 20:
        raise InputError("--resamples must be at least 20")
    name, *stems = (without_gz(Path(path)).stem for path in (options.truth, *options.predicted))
    is_distinct = len(set(stems)) == len(stems) and "bayes" not in stems
    files = dict(zip(stems if is_distinct else options.predicted, options.predicted, strict=True))
    scores = _score(name, files, losses, options)
    titles = {method: method for method in files}
    show_scores(scores, titles)
    if len(files) > 1:
        show_table("Paired differences, with 95% intervals", difference_table(scores, titles))
    if options.out:
        _write(Path(options.out), scores, titles)
        print(f"\nThe scores and tables are in {Path(options.out).absolute()}")
    return 0


def _score(
    name: str, files: dict[str, str], losses: list[str], options: argparse.Namespace
) -> "Scores":
    """Score the files in a worker, whose progress and messages are shown meanwhile."""
    from mlregret.experiment.diagnostics import write_diagnostics
    from mlregret.experiment.outside.scoring import score_files
    from mlregret.experiment.scores import read_with_diagnostics, write_scores

    with TemporaryDirectory() as folder:
        table = Path(folder, "scores.csv")
        diagnostics = Path(folder, "diagnostics.json")

        def work() -> None:
            find_own_modules()
            reading = reading_options(options)
            scores = score_files(
                name, options.truth, files, losses, options.costs, reading, options.resamples
            )
            write_scores(table, scores)
            write_diagnostics(diagnostics, scores.diagnostics)

        watch(Path(options.truth).name, work)
        return read_with_diagnostics([table], [diagnostics])[0]


def _write(out: Path, scores: "Scores", titles: dict[str, str]) -> None:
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
    written = [stored, details_path(stored), *records.values(), *sum(tables.values(), [])]
    folder = ResultsFolder(str(out))
    folder.check_overwriting(map(str, written), [])
    folder.receipts.issue_from_now_on()
    write_scores(stored, scores)
    write_all_records(records, [scores])
    for loss, paths in tables.items():
        write_table(paths, measure_table([scores], loss, titles))
    folder.mark_outdated(map(str, written), sha256(stored))
