import re

from mlregret.core.locations import PACKAGE, PROJECT
from mlregret.core.seeds import repeat_seed
from mlregret.data.synthetic import PROBLEMS
from mlregret.experiment.config import mirrors
from mlregret.workflow import forecast
from mlregret.workflow.digests import DECODERS, checksum, folder_digest, source_digest
from mlregret.workflow.folder import start_of_records
from mlregret.workflow.plan import stored_files
from mlregret.workflow.run import Run, stop

this_run = Run(config)
launch = this_run.launch
plan = this_run.plan
path = plan.path
experiment = plan.config

RECORDS = start_of_records()
LIGHT = {"mem_mb": 1000, "runtime": 10}
PROBE_DESIGN = {
    "seed": experiment["seed"],
    "instances": experiment["synthetic"]["instances"],
    "sizes": experiment["theory"]["sizes"],
    "samples": experiment["theory"]["samples"],
}


def one_of(names):
    return "|".join(re.escape(name) for name in names)


def tracked(script, imports=(), without=(), **values):
    """A job's script and settings: one dict, since Snakemake compares params without their names."""
    return {"script": script, "source": source_digest(script, imports, without), **values}


def untracked(function):
    """Snakemake reruns nothing for a change in a param that is a function of resources."""
    return lambda wildcards, resources: function(wildcards)


def dataset_of(wildcards):
    return plan.by_slug[wildcards.slug]


def score_files(datasets, study=None, suffix="csv"):
    return [path(f"{plan.studies[study].folder}/{name}.{suffix}") for name in datasets]


def behind(datasets, study=None):
    """These data sets' scores, and every stored file that leads to them.

    Targets name them all. Snakemake rebuilds a missing file only if something asks for it, so
    after a failed job it would otherwise take the old tables for up to date.
    """
    return [
        *score_files(datasets, study),
        *score_files(datasets, study, "json"),
        *(plan.prepared(name) for name in datasets if not plan.problem(name)),
        *stored_files(*(plan.scored_methods(name, study) for name in datasets)),
    ]


def captioned(file, caption, category):
    """Mark a file for `snakemake --report`."""
    caption = str(PROJECT / "workflow" / "report" / f"{caption}.rst")
    return report(path(file), caption=caption, category=category)


wildcard_constraints:
    dataset=one_of(plan.definitions),
    slug=one_of(plan.by_slug),
    model=one_of(plan.models),
    repeat=r"\d+",
    first=r"\d+",
    last=r"\d+",
