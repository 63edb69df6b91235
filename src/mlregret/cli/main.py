"""The command line. Heavy imports wait until they are needed, so that --help is instant."""

import argparse
import sys
from collections.abc import Sequence
from typing import NoReturn

from mlregret import __version__
from mlregret.core.errors import InputError


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"mlregret: {message} (see {self.prog} --help)\n")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="mlregret",
        description="Hamming loss and subset 0/1 loss call for different multi-label classifiers. "
        "Reproduce the paper that shows it, or ask the same of your own data.",
    )
    parser.add_argument("--version", action="version", version=f"mlregret {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser(
        "run",
        help="run the workflow in the current folder",
        usage="mlregret run [TARGET ...] [Snakemake's arguments]",
        description="Run the workflow in the current folder. With no target: the whole paper.",
        epilog="Targets: synthetic, table1 to table4, figure1, diff, theory, report, audit, or a "
        "data set's name. Useful arguments, after the targets: --cores N, --dry-run, "
        "--configfile FILE, --config KEY=VALUE, and --verbose for all of Snakemake's output.",
    )
    compare = commands.add_parser(
        "compare",
        help="cross-validate the methods on one file",
        description="Cross-validate the methods on one file, with the paper's folds and "
        "preprocessing. In a list of names, put one that holds a comma in double quotes.",
    )
    add = compare.add_argument
    add("file", metavar="FILE", help="ARFF, CSV or TSV, plain or gzipped")
    add("--labels", metavar="A,B,C", help="label columns (default: Mulan's XML, or MEKA's -C)")
    add("--methods", metavar="A,B", help="default: br_svm,br_mlrules,lp_plus,lp_psvm,lp_svm")
    add("--seed", type=int, metavar="N", help="default: 1")
    add("--out", metavar="DIR", help="default: mlregret-<name>")
    add("--name", help="the data set's name (default: the file's stem)")
    add("--cores", default="all", metavar="N", help="default: all")
    add("--configfile", metavar="YAML", help="more settings: folds, losses, limits, own methods")
    add = compare.add_argument_group("reading the file").add_argument
    add("--xml", metavar="FILE", help="Mulan's label XML, if it is not beside FILE")
    add("--ignore", metavar="A,B", help="columns to leave out")
    add("--nominal", metavar="A,B", help="CSV columns that are categories, whatever they hold")
    add("--group", metavar="COLUMN", help="rows with the same value stay in one fold")
    add("--bags", choices=["flatten", "rows"], help="how to unpack a relational attribute")
    add("--decimal", choices=[".", ","], metavar="MARK", help=". or , where numbers are ambiguous")
    add("--encoding", help="default: utf-8")
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    try:
        if arguments[:1] == ["run"] and not {"-h", "--help"} & set(arguments):
            from mlregret.cli.run import run_workflow

            return run_workflow(arguments[1:])
        options = _parser().parse_args(arguments)
        from mlregret.cli.compare import compare

        return compare(options)
    except InputError as error:
        print("mlregret:", *str(error).splitlines(), file=sys.stderr)
    except OSError as error:
        print(f"mlregret: {error.filename}: {error.strerror}", file=sys.stderr)
    except KeyboardInterrupt:
        return 130
    return 1
