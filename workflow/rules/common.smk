import re

from mlregret.data.synthetic import PROBLEMS
from mlregret.experiment.config import mirrors
from mlregret.experiment.specs import files_of, models_of
from mlregret.core.limits import is_one_vs_one
from mlregret.core.locations import PACKAGE, PROJECT
from mlregret.workflow import hooks
from mlregret.workflow.digests import folder_digest, source_digest
from mlregret.workflow.outputs import PAPER_TABLES, Outputs
from mlregret.workflow.plan import stored_files
from mlregret.core.seeds import repeat_seed

plan = hooks.make_plan(config)
outputs = Outputs(plan)
path = plan.path
experiment = plan.config

ENVIRONMENT = str(PROJECT / "envs" / "environment.yaml")
PRINTED = folder_digest(PROJECT / "data" / "paper")
TEMPLATES = folder_digest(PACKAGE / "presentation" / "templates")
PROBE_DESIGN = {
    "seed": experiment["seed"],
    "instances": experiment["synthetic"]["instances"],
    "sizes": experiment["theory"]["sizes"],
    "samples": experiment["theory"]["samples"],
}
LIGHT = {"mem_mb": 1000, "runtime": 10}


def one_of(names):
    return "|".join(re.escape(name) for name in names)


def tracked(script, **values):
    """A job's settings: one dict, since Snakemake compares params without their names."""
    return {"source": source_digest(script, values.get("model")), **values}


def untracked(function):
    """Snakemake reruns nothing for a change in a param that is a function of resources."""
    return lambda wildcards, resources: function(wildcards)


def memory(base_mb, per_input_mb):
    return lambda wildcards, input, attempt: int((base_mb + per_input_mb * input.size_mb) * attempt)


def dataset_of(wildcards):
    return plan.by_slug[wildcards.slug]


def span_of(wildcards):
    return dataset_of(wildcards), int(wildcards.first), int(wildcards.last)


def fit_minutes(wildcards, input, attempt):
    """An SVM's time grows faster than its input."""
    folds = int(wildcards.last) - int(wildcards.first) + 1
    return int((10 + folds * input.size_mb**1.5 / 10) * attempt)


def fit_context(wildcards):
    subject = (
        f"data set '{dataset_of(wildcards)}'" if "slug" in wildcards.keys() else "synthetic data"
    )
    methods = ", ".join(plan.users_of(wildcards.model))
    return {"limits": experiment["limits"], "about": f"{subject}, method {methods}"}


def scored(wildcards):
    return plan.scored_methods(wildcards.dataset, wildcards.get("study"))


def with_captions(files, caption, category):
    """Mark the files that `snakemake --report` should show: one format of each."""
    caption = str(PROJECT / "workflow" / "report" / f"{caption}.rst")
    shown = [key for key in files if key not in ("pdf", "md", "tex")]
    return files | {key: report(files[key], caption=caption, category=category) for key in shown}


def table_outputs(table):
    files = dict(zip(("csv", "md", "tex"), outputs.table_files(table)))
    return with_captions(files, "table", "Tables")


wildcard_constraints:
    dataset=one_of(plan.definitions),
    slug=one_of(plan.by_slug),
    model=one_of(plan.models),
    study="repeats|variants|grouped",
    repeat=r"\d+",
    first=r"\d+",
    last=r"\d+",
