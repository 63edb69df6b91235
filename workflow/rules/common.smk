# The run's plan, and the imports and functions that all the other rule files share.
import re

from mlregret.core.locations import PACKAGE, PROJECT
from mlregret.core.seeds import repeat_seed
from mlregret.data.sources.synthetic import PROBLEMS
from mlregret.models.config import mirrors
from mlregret.workflow import forecast
from mlregret.workflow.digests import (
    DECODERS,
    checksum,
    content_digest,
    folder_digest,
    source_files,
)
from mlregret.workflow.folder import start_of_records
from mlregret.workflow.job import Files
from mlregret.workflow.plan import stored_files
from mlregret.workflow.run import Run, stop
from mlregret.workflow.snakemake_adapter import Engine, config_files, has_rule

this_run = Run(config, config_files(workflow))
plan = this_run.plan
path = plan.path
experiment = plan.config

# An input of the first jobs, which redoes them if Snakemake has lost its records.
RECORDS = start_of_records()
# The resources of a job that fits nothing.
LIGHT = {"mem_mb": 1000, "runtime": 10}


def launch(input, output, log, params):
    """Run the script that `params.settings` names. Every rule's `run:` block calls this."""
    this_run.launch(
        input=Files(input, named=input.items()),
        output=Files(output, named=output.items()),
        log=str(log[0]),
        params=dict(params.items()),
    )


def one_of(names):
    """Return a wildcard's constraint that allows exactly these names."""
    return "|".join(re.escape(name) for name in names)


def tracked(script, imports=(), without=(), **values):
    """Put a job's script and settings in one dict: Snakemake compares params without names.

    A change in the script or in what it imports reruns the job too. `imports` names further objects
    that it loads, and `without` the folders of source that cannot change its result.
    """
    source = content_digest(source_files(script, imports, without))
    return {"script": script, "source": source, **values}


def untracked(function):
    """Wrap a param so that its changes rerun nothing, as holds for any function of resources."""
    return lambda wildcards, resources: function(wildcards)


def dataset_of(wildcards):
    """Name a job's data set, whose name stands in paths as a slug."""
    return plan.by_slug[wildcards.slug]


def score_files(datasets, study=None, suffix="csv"):
    """List the files of these data sets' scores, in a study or in the main run."""
    return [path(f"{plan.studies[study].folder}/{name}.{suffix}") for name in datasets]


def scores_and_fits(datasets, study=None):
    """List these data sets' scores, and every stored file that leads to them.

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
