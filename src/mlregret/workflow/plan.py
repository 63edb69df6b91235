"""Which data sets and methods a config asks for, and the files of their fits."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from mlregret.core.errors import InputError
from mlregret.data.download import Source
from mlregret.experiment import specs
from mlregret.experiment.config import Config
from mlregret.experiment.specs import Spec, method_spec, model_name, slug
from mlregret.experiment.splits import folds_by_repeat

# Without folds_per_job, the audit's further repeats are batched, since a job's imports cost more
# than many a fit.
_AUDIT_REPEATS_PER_JOB = 5
_OPERATING_KEYS = ("results", "mirrors", "download", "folds_per_job", "limits")


class Plan:
    def __init__(self, config: Config) -> None:
        self.config = config
        self.definitions: dict[str, Spec] = config["dataset_definitions"]
        self.datasets: list[str] = config["datasets"]
        self.by_slug = {slug(name): name for name in self.definitions}
        self.real = [name for name in self.datasets if not self.problem(name)]
        #: The selected data sets that are the paper's, and not merely named like them.
        self.in_paper = [
            name
            for name in self.datasets
            if name in (self.problem(name), self.definitions[name].get("benchmark"))
        ]

        definitions = config["method_definitions"]
        self.all_titles = {name: each.get("title", name) for name, each in definitions.items()}
        self.titles = {name: self.all_titles[name] for name in config["methods"]}
        self.methods = {
            name: method_spec(definitions[name], config["alpha"]) for name in self.titles
        }
        self.variants = _audit_variants(definitions["lp_plus_platt"], config["alpha"])
        self.models = specs.models_of(self.variants) | specs.models_of(self.methods)

        self.readings: dict[str, Spec] = {}
        self.sources: dict[str, Source] = {}
        for name in self.definitions:
            if not self.problem(name):
                self.readings[name], sources = specs.reading_spec(self.definitions[name])
                self.sources |= {str(source.path): source for source in sources}
        files = [path for name in self.real for path in specs.files_of(self.readings[name])]
        for path in [config["results"], *files]:
            if {"{", "}"} & set(path):
                raise InputError(
                    f"{path}: Snakemake cannot take braces in a path; rename or link it"
                )
        for path in files:
            if path not in self.sources and not Path(path).is_file():
                raise InputError(f"{path}: no such file (paths start from {Path.cwd()})")

    def path(self, relative: str) -> str:
        return str(Path(self.config["results"], relative))

    def problem(self, dataset: str) -> str | None:
        return self.definitions[dataset].get("synthetic")

    def folds(self, dataset: str) -> int:
        if self.problem(dataset):
            return self.config["synthetic"]["pairs"]
        return 1 if "test" in self.definitions[dataset] else self.config["folds"]

    def prepared(self, dataset: str) -> str:
        return self.path(f"prepared/{slug(dataset)}.npz")

    def data_files(self, dataset: str, first: int, last: int) -> list[str]:
        if not self.problem(dataset):
            return [self.prepared(dataset)]
        repeats = folds_by_repeat(first, last, self.folds(dataset))
        return [self.path(f"synthetic/{slug(dataset)}/repeat{repeat}.csv") for repeat in repeats]

    def design(self, dataset: str, first: int, last: int) -> Spec:
        design = {
            "seed": self.config["seed"],
            "folds": self.folds(dataset),
            "first": first,
            "last": last,
        }
        if problem := self.problem(dataset):
            design |= {"problem": problem, "instances": self.config["synthetic"]["instances"]}
        return design

    def prediction_files(self, dataset: str, model: str, repeats: int) -> list[str]:
        """One per job. Those of the configured repeats are the same whatever `repeats` is."""
        folds, per_job = self.folds(dataset), self.config["folds_per_job"]
        shared = min(repeats, self.config["repeats"]) * folds
        spans = _spans(0, shared, per_job or folds)
        spans += _spans(shared, repeats * folds, per_job or _AUDIT_REPEATS_PER_JOB * folds)
        folder = f"predictions/{slug(dataset)}/{model}"
        return [self.path(f"{folder}/folds{first}-{last}.npz") for first, last in spans]

    def scored_methods(self, dataset: str, study: str | None = None) -> dict[str, Spec]:
        repeats = self.config["audit"]["repeats"] if study == "repeats" else self.config["repeats"]
        methods = self.variants if study == "variants" else self.methods
        return _with_files(methods, lambda model: self.prediction_files(dataset, model, repeats))

    def probed_methods(self, probe: str, problem: str) -> dict[str, Spec]:
        folder = self.path(f"probes/{probe}")
        return _with_files(self.methods, lambda model: [f"{folder}/{model}/{problem}.npz"])

    def provenance(self) -> Config:
        """The part of the config that the results depend on."""
        config = {key: value for key, value in self.config.items() if key not in _OPERATING_KEYS}
        for kind in ("dataset", "method"):
            defined = config[f"{kind}_definitions"]
            config[f"{kind}_definitions"] = {name: defined[name] for name in config[f"{kind}s"]}
        return config

    def users_of(self, model: str) -> list[str]:
        for methods in (self.methods, self.variants):
            if users := [
                name for name in methods if model in specs.models_of({name: methods[name]})
            ]:
                return users
        return []


def stored_files(*method_sets: dict[str, Spec]) -> list[str]:
    lists = (
        files for methods in method_sets for m in methods.values() for files in m["files"].values()
    )
    return list(dict.fromkeys(path for files in lists for path in files))


def _with_files(methods: dict[str, Spec], files: Callable[[str], list[str]]) -> dict[str, Spec]:
    roles = "model", "validation"
    return {
        name: method | {"files": {r: files(model_name(method[r])) for r in roles if r in method}}
        for name, method in methods.items()
    }


def _spans(start: int, end: int, size: int) -> list[tuple[int, int]]:
    return [(first + 1, min(first + size, end)) for first in range(start, end, size)]


def _audit_variants(platt: Spec, alpha: Any) -> dict[str, Spec]:
    """LP under each calibration, and LP+ with a searched alpha."""
    common = {key: value for key, value in platt["parameters"].items() if key != "calibration"}
    paper = platt | {"parameters": common}
    converged = platt | {"parameters": common | {"calibration": "converged"}}
    definitions = {"lp_svm": paper | {"type": "lp"}, "lp_plus_search": paper | {"alpha": "search"}}
    for suffix, definition in (("", paper), ("_converged", converged), ("_platt", platt)):
        definitions[f"lp_plus{suffix}"] = definition
        definitions[f"lp_psvm{suffix}"] = definition | {"type": "lp_mode"}
    return {name: method_spec(definition, alpha) for name, definition in definitions.items()}
