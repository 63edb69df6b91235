"""`mlregret check`: whether a saved model still works on new rows, as a page and a few lines."""

import argparse
import json
from functools import partial
from pathlib import Path

from mlregret.cli.arguments import add_loss, add_promise, add_reading, chosen_loss, reading_options
from mlregret.cli.output import check_model_output, receipts
from mlregret.cli.watching import watch
from mlregret.core.errors import InputError
from mlregret.core.messages import with_flags
from mlregret.core.names import find_own_modules
from mlregret.storage.atomic import write_json, write_text

_PAGE = "check.html"
_FIGURES = "check.json"
_STATUS_OF_BROKEN = 3


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments to its parser."""
    add = parser.add_argument
    add("model", metavar="MODEL")
    add("file", metavar="FILE", nargs="?", help="a random sample of new rows, best with labels")
    add_promise(parser)
    add_loss(parser)
    add("--out", metavar="FOLDER", help=f"for {_PAGE} and {_FIGURES}; default: mlregret-check")
    add("--refresh", metavar="NEW_MODEL", help="save a model whose promises rest on these rows")
    add("--force", action="store_true", help="overwrite files that mlregret did not write")
    add("--encoder", metavar="FOLDER", help="where the model's text encoder is, if it has moved")
    add("--trust", action="store_true", help="let a model of your own learner run its code")
    add_reading(parser)
    parser.epilog = f"The exit status is {_STATUS_OF_BROKEN} if the promise is broken."


def run(options: argparse.Namespace) -> int:
    """Check the outputs' names, check the model, and return the exit status."""
    if options.refresh:
        if not options.file:
            raise InputError("--refresh needs a file of labelled rows")
        check_model_output(Path(options.refresh), flag="--refresh")
        if Path(options.refresh).resolve() == Path(options.model).resolve():
            raise InputError("--refresh names the model that is checked; choose a new name")
    out = Path(options.out or "mlregret-check") if options.file or options.out else None
    if out:
        _check_folder(out, options.force)
    watch(Path(options.file or options.model).name, partial(_check, options, out))
    is_broken = out and json.loads((out / _FIGURES).read_bytes())["verdict"] == "broken"
    return _STATUS_OF_BROKEN if is_broken else 0


def _check_folder(out: Path, force: bool) -> None:
    if out.exists() and not out.is_dir():
        raise InputError(f"--out {out}: not a folder")
    for path in (out / _PAGE, out / _FIGURES):
        if not force and receipts().is_foreign(path):
            raise InputError(
                f"{path} exists and mlregret did not write it; overwrite it with --force"
            )


def _check(options: argparse.Namespace, out: Path | None) -> None:
    from mlregret.presentation.check_page import check_page
    from mlregret.tagging.about import summary
    from mlregret.tagging.checking.result import Check
    from mlregret.tagging.tagger import Tagger

    find_own_modules()
    tagger = Tagger.load(options.model, options.trust, options.encoder)
    if options.rules:
        tagger = tagger.with_rules(options.rules)
    reading = reading_options(options)
    check = None
    if options.file:
        loss = chosen_loss(options, tagger.label_names)
        levels = {name: getattr(options, name) for name in ("auto", "precision", "recall")}
        check = tagger.check(options.file, loss=loss, **levels, **reading)
    lines = [with_flags(repr(check)) if check else summary(tagger.about)]
    if options.refresh:
        tagger.refreshed(options.file, **reading).save(options.refresh)
        lines.append(f"The refreshed model is {options.refresh}")
    if out:
        receipts().issue_from_now_on()
        page = check_page(
            check, tagger.about, Path(options.model).name, Path(options.file or "").name
        )
        write_text(out / _PAGE, page)
        write_json(out / _FIGURES, (check or Check(rows=0)).as_json() | {"model": tagger.about})
        lines.append(f"The page is {out / _PAGE}")
    print("\n".join(lines), flush=True)
