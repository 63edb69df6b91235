"""Which data sets and methods a config asks for, and the files of their fits."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from mlregret.core.errors import InputError
from mlregret.core.measures import resolve
from mlregret.core.names import fingerprint, slug
from mlregret.data.sources.download import Source
from mlregret.experiment.datasets import Reading
from mlregret.experiment.design import Design
from mlregret.models.config import UNUSABLE_IN_PATHS, Config
from mlregret.models.methods import Method, Model
from mlregret.paper import settings as paper

# Without folds_per_job, the audit's further repeats are batched into fewer jobs.
_AUDIT_REPEATS_PER_JOB = 5
#: A learning curve has fits on one in so many of the training rows, besides those on all.
_CURVE_PARTS = (8, 4, 2)
#: The config's keys that say how to run, and change no result.
_OPERATING_KEYS = ("results", "mirrors", "download", "folds_per_job", "limits", "scoreboard")
_SCOREBOARD_LOSSES = [
    "hamming",
    "subset",
    "f1",
    "jaccard",
    "micro_f1",
    "macro_f1",
    "micro_average_precision",
    "precision_at_1",
]


@dataclass(frozen=True)
class Study:
    """What is scored on a data set, and the folder of the scores."""

    folder: str  #: under the results folder
    methods: dict[str, Method]  #: by name
    repeats: int
    losses: list[str]


class Plan:
    """A checked config, in the form in which Snakemake's rules ask about it."""

    config: Config
    definitions: Config  #: of every data set, asked for or not, by name
    datasets: list[str]  #: those that the run is asked for
    real: list[str]  #: those of them that are not synthetic
    by_slug: dict[str, str]  #: each defined data set's name, by the form that it takes in paths
    readings: dict[str, Reading]  #: how each defined data set is read, unless it is synthetic
    sources: dict[str, Source]  #: the files that can be downloaded, by their paths

    in_paper: list[str]  #: the run's data sets that the paper has too
    is_paper_alone: bool  #: the run has nothing that the paper lacks
    judged: dict[str, list[str]]  #: for a data set, the methods that can be held against the paper
    departures: list[str]  #: how the settings differ from the paper's

    all_titles: dict[str, str]  #: every defined method's heading in a table
    titles: dict[str, str]  #: those of the run's methods, in the order in which they were asked for
    defined_order: list[str]  #: the run's methods as the paper's layouts and the scores order them
    methods: dict[str, Method]  #: in that order
    studies: dict[str | None, Study]  #: by name; None is the main run
    models: dict[str, Model]  #: all that any study fits, by their names in paths
    with_curves: list[str]  #: the data sets that get a learning curve
    curve_method: str  #: the method whose curve it is

    def __init__(self, config: Config) -> None:
        self.config = config
        self.definitions = config["dataset_definitions"]
        self.datasets = config["datasets"]
        self.by_slug = {slug(name): name for name in self.definitions}
        self.real = [name for name in self.datasets if not self.problem(name)]

        self.in_paper = paper.in_paper(config)
        self.is_paper_alone = paper.has_only_its_parts(config)
        self.judged = paper.judged(config)
        self.departures = paper.departures(config)

        defined = config["method_definitions"]
        self.all_titles = {name: method.get("title", name) for name, method in defined.items()}
        self.titles = {name: self.all_titles[name] for name in config["methods"]}
        self.defined_order = [name for name in defined if name in self.titles]
        self.methods = self._methods(self.defined_order)
        self.studies = self._studies()
        self.models = {
            method.model.name: method.model
            for study in self.studies.values()
            for method in study.methods.values()
        }
        self.with_curves = self.real if config.get("learning_curve") else []
        self.curve_method = min(self.titles, key=lambda name: (name != "joint", name == "constant"))

        self.readings = {
            name: Reading.from_config(definition)
            for name, definition in self.definitions.items()
            if not self.problem(name)
        }
        self.sources = {
            str(source.path): source
            for reading in self.readings.values()
            for source in reading.sources
        }
        self._check_paths()
        self._check_times()

    def _studies(self) -> dict[str | None, Study]:
        config = self.config
        usual = Study("scores", self.methods, repeats=config["repeats"], losses=config["losses"])
        joint = self._methods(["joint", "joint_independent"])
        return {
            None: usual,
            "repeats": replace(
                usual, folder="audit/scores/repeats", repeats=config["audit"]["repeats"]
            ),
            "variants": replace(
                usual, folder="audit/scores/variants", methods=paper.audit_variants(config)
            ),
            "grouped": replace(usual, folder="audit/scores/grouped"),
            "splits": Study(
                folder="scoreboard/scores/splits",
                methods=self._methods(["br_linear"]) | joint,
                repeats=1,
                losses=_SCOREBOARD_LOSSES,
            ),
            "folds": replace(usual, folder="scoreboard/scores/folds", methods=self.methods | joint),
        }

    def _check_paths(self) -> None:
        if UNUSABLE_IN_PATHS.search(self.config["results"]):
            raise InputError(f"{self.path('')}: Snakemake cannot take braces or <word> in a path")
        own_files = [path for name in self.real for path in self.own_files(name)]
        for path in [self.config["costs"], *own_files]:
            if path and not Path(path).is_file():
                raise InputError(f"{path}: no such file (paths start from {Path.cwd()})")

    def _check_times(self) -> None:
        for name, definition in self.definitions.items():
            for key in ("fold_column", "splitter"):
                if "time" in definition and key in definition:
                    raise InputError(
                        f"config key dataset_definitions.{name}: give time or {key}, not both"
                    )

    def _methods(self, names: Iterable[str]) -> dict[str, Method]:
        defined = self.config["method_definitions"]
        alpha = self.config["alpha"]
        return {name: Method.from_config(defined[name], alpha) for name in names}

    def path(self, relative: str) -> str:
        """Return a path under the results folder."""
        return str(Path(self.config["results"], relative))

    def problem(self, dataset: str) -> str | None:
        """Name the synthetic problem that a data set is drawn from; None for real data."""
        return self.definitions[dataset].get("synthetic")

    def own_files(self, dataset: str) -> list[str]:
        """List the data set's files that are not downloaded."""
        return [path for path in self.readings[dataset].paths if path not in self.sources]

    def folds(self, dataset: str) -> int:
        """Count the folds of one repeat. A split that the data give counts as one."""
        if self.problem(dataset):
            return self.config["synthetic"]["pairs"]
        reading = self.readings[dataset]
        is_given = {"test", "fold_column", "time"} & {*reading.side_files, *reading.options}
        return 1 if is_given or reading.training_rows else self.config["folds"]

    def prepared(self, dataset: str) -> str:
        """Name the file that holds a real data set once it has been read and checked."""
        return self.path(f"prepared/{slug(dataset)}.npz")

    def design(self, dataset: str, first: int, last: int) -> Design:
        """Say how to split the data set for the folds `first` to `last` of all repeats."""
        design = Design(self.config["seed"], self.folds(dataset), first, last)
        if problem := self.problem(dataset):
            return replace(design, problem=problem, instances=self.config["synthetic"]["instances"])
        definition = self.definitions[dataset]
        splitter = definition.get("splitter", self.config["splitter"])
        return replace(design, splitter="column" if "fold_column" in definition else splitter)

    def data_files(self, dataset: str, first: int, last: int) -> list[str]:
        """List the files that a fit of the folds `first` to `last` reads."""
        if not self.problem(dataset):
            return [self.prepared(dataset)]
        repeats = self.design(dataset, first, last).folds_by_repeat()
        return [self.path(f"synthetic/{slug(dataset)}/repeat{repeat}.csv") for repeat in repeats]

    def holds_out(self, dataset: str, model: str) -> bool:
        """Say whether the fit also predicts held-out training rows, for choosing thresholds.

        All do, so that adding a measure refits nothing. Only the paper's own fits wait to be asked.
        """
        if model not in paper.PAPER_MODELS or not paper.is_unchanged_dataset(self.config, dataset):
            return True
        built_in = (name for name in self.config["losses"] if name != "cost" and "." not in name)
        return any(resolve(name).needs_held_out for name in built_in) or any(
            method.needs_held_out for method in self.users_of(model).values()
        )

    def scored_methods(self, dataset: str, study: str | None = None) -> dict[str, Method]:
        """Return the study's methods, each with its stored predictions: one file per job."""
        methods = self.studies[study].methods
        repeats = self.studies[study].repeats
        folds = self.folds(dataset)
        per_job = self.config["folds_per_job"]
        # The files of the configured repeats are the same in every study.
        shared = min(repeats, self.config["repeats"]) * folds
        spans = _spans(0, shared, size=per_job or folds)
        spans += _spans(shared, repeats * folds, size=per_job or _AUDIT_REPEATS_PER_JOB * folds)
        names = [f"folds{first}-{last}.npz" for first, last in spans]
        return self._stored(methods, f"predictions/{slug(dataset)}", names)

    def curve_parts(self, dataset: str) -> dict[str, Method]:
        """Return the learning curve's method under each n, with its fits on one row in n."""
        whole = self.scored_methods(dataset)[self.curve_method]
        names = [Path(file).name for file in whole.files]
        parts: dict[str, Method] = {}
        for one_in in _CURVE_PARTS:
            folder = f"learning_curve/one_in_{one_in}/{slug(dataset)}"
            parts |= self._stored({str(one_in): whole}, folder, names)
        return parts | {"1": whole}

    def fit_record(self, predictions: str) -> str:
        """Name the file with the times and tuned values of these predictions' fits."""
        dataset, model, name = Path(predictions).with_suffix(".json").parts[-3:]
        return self.path(f"fits/{dataset}/{model}/{name}")

    def probed_methods(self, probe: str, problem: str) -> dict[str, Method]:
        """Return the methods, each with its stored predictions for "regions" or "curves"."""
        return self._stored(self.methods, f"probes/{probe}", [f"{problem}.npz"])

    def _stored(
        self, methods: dict[str, Method], folder: str, names: list[str]
    ) -> dict[str, Method]:
        """Return the methods, each with the files of these names that its model's fits leave."""
        stored = {}
        for key, method in methods.items():
            files = tuple(self.path(f"{folder}/{method.model.name}/{name}") for name in names)
            stored[key] = replace(method, files=files)
        return stored

    def users_of(self, model: str) -> dict[str, Method]:
        """Return the methods that share this fit, in the first study that has any."""
        for study in self.studies.values():
            users = {
                name: method for name, method in study.methods.items() if method.model.name == model
            }
            if users:
                return users
        return {}

    def provenance(self) -> Config:
        """Return the part of the config that the results depend on."""
        config = {key: value for key, value in self.config.items() if key not in _OPERATING_KEYS}
        for kind in ("dataset", "method"):
            defined = config[f"{kind}_definitions"]
            config[f"{kind}_definitions"] = {name: defined[name] for name in config[f"{kind}s"]}
        return config

    @property
    def fingerprint(self) -> str:
        """Return a short hash of the settings that the results depend on."""
        return fingerprint(self.provenance())


def stored_files(*method_sets: dict[str, Method]) -> list[str]:
    """List the files of these methods' predictions, each once."""
    paths: list[str] = []
    for methods in method_sets:
        for method in methods.values():
            paths += method.files
    return list(dict.fromkeys(paths))


def _spans(start: int, end: int, size: int) -> list[tuple[int, int]]:
    """Cut the folds after `start`, up to `end`, into runs: (0, 5, 3) gives 1-3 and 4-5."""
    return [(first + 1, min(first + size, end)) for first in range(start, end, size)]
