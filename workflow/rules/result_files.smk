# Which tables and figures a run has, for the rules that follow scoring.
TITLES = list(plan.titles.items())  # a list, since a change of order must rerun a job too
LOSSES = experiment["losses"]
# Methods are ranked on the synthetic problems only if there is nothing else.
RANKED = plan.real or plan.datasets

# The paper alone gets the paper's tables alone, so that they can be compared with the printed ones.
MEASURE_TABLES = [] if plan.is_paper_alone else LOSSES


def scored(datasets, study=None):
    """Name the three files that scoring leaves for each data set."""
    folder = f"{plan.studies[study].folder}/diagnostics" if study else "diagnostics"
    return {
        "scores": score_files(datasets, study),
        "details": score_files(datasets, study, "json"),
        "diagnostics": [path(f"{folder}/{name}.json") for name in datasets],
    }


def table_files(name):
    """List a table's files: CSV, Markdown and LaTeX."""
    stem = f"tables/{name}"
    return [captioned(f"{stem}.csv", "table", "Tables"), path(f"{stem}.md"), path(f"{stem}.tex")]


def scoreboard_files(name, suffixes=("csv", "md", "tex")):
    """List the files of one of the scoreboard's tables or figures."""
    return [path(f"scoreboard/{name}.{suffix}") for suffix in suffixes]


def named(*outputs):
    """Merge these rules' named outputs, to be another rule's named inputs."""
    return {name: files for output in outputs for name, files in output.items()}


def reported():
    """Name the files that the report reads."""
    files = scored(plan.datasets) | {"prepared": [plan.prepared(name) for name in plan.real]}
    files["tradeoff"] = path("figures/tradeoff.svg")
    if not plan.is_paper_alone:
        files["reliability"] = path("figures/reliability.svg")
    if plan.with_curves:
        files["curves"] = [path(f"learning_curve/{name}.csv") for name in plan.with_curves]
        files["curve_plots"] = [path(f"learning_curve/{name}.svg") for name in plan.with_curves]
    if len(plan.real) > 1 and len(plan.methods) > 1:
        files |= named(rules.test_ranks.output)
    return files | reported_on_paper()


def report_settings(audit=False):
    """Choose the report's script, and return all that decides its content."""
    general = {
        "templates": folder_digest(PACKAGE / "presentation" / "templates"),
        "config": plan.provenance(),
        "titles": TITLES,
        "measure_tables": MEASURE_TABLES,
        "curve_method": plan.curve_method,
        "earlier_tables": this_run.results.tables_besides([*PAPER_TABLES, *MEASURE_TABLES]),
    }
    if HAS_PAPER_SECTIONS or audit:
        return tracked("write_paper_report", **general, **paper_report_settings())
    return tracked("write_report", **general)


def label_settings(wildcards):
    """Return all that decides the report's section on a data set's labels."""
    methods = plan.scored_methods(wildcards.dataset)
    return tracked(
        "describe_labels",
        imports=[method.kind.estimator for method in methods.values()],
        templates=folder_digest(PACKAGE / "presentation" / "templates"),
        methods=methods,
        titles=TITLES,
        seed=experiment["seed"],
    )
