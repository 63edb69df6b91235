# Which tables and figures a run has, for the rules that follow scoring.
TITLES = list(plan.titles.items())  # a list, since a change of order must rerun a job too
LOSSES = experiment["losses"]
# Methods are ranked on the synthetic problems only if there is nothing else.
RANKED = plan.real or plan.datasets

PRINTED = folder_digest(PROJECT / "data" / "paper")
PAPER_ORDER = [(name, plan.titles[name]) for name in plan.defined_order]
TABLE_DATASETS = {
    "table1": [name for name in plan.in_paper if name in ("independent", "dependent")],
    "table2": plan.real,
    "table3": plan.real,
    "table4": plan.real,
    "figure1": [name for name in plan.in_paper if name == "xor"],
}

HAS_THEORY = any(map(plan.problem, plan.in_paper))
PAPER_TABLES = {name: datasets for name, datasets in TABLE_DATASETS.items() if datasets}
# The paper alone gets the paper's tables alone, so that they can be compared with the printed ones.
MEASURE_TABLES = [] if plan.is_paper_alone else LOSSES


def scored(datasets, study=None):
    """The three files that scoring leaves for each data set."""
    folder = f"{plan.studies[study].folder}/diagnostics" if study else "diagnostics"
    return {
        "scores": score_files(datasets, study),
        "details": score_files(datasets, study, "json"),
        "diagnostics": [path(f"{folder}/{name}.json") for name in datasets],
    }


def table_files(name):
    stem = f"tables/{name}"
    return [captioned(f"{stem}.csv", "table", "Tables"), path(f"{stem}.md"), path(f"{stem}.tex")]


def scoreboard_files(name, suffixes=("csv", "md", "tex")):
    return [path(f"scoreboard/{name}.{suffix}") for suffix in suffixes]


def paper_table(name):
    """The table, its printed counterpart, and all that leads to them."""
    files = [path(f"tables/{name}.{suffix}") for suffix in ("csv", "md", "tex")]
    files += behind(TABLE_DATASETS[name])
    if plan.in_paper:
        files += rules.tabulate_paper.output[name]
    if name == "figure1" and TABLE_DATASETS[name]:
        files += [*rules.draw_figure1.output, *stored_files(plan.probed_methods("regions", "xor"))]
    return files


def named(*outputs):
    return {name: files for output in outputs for name, files in output.items()}


def reported():
    """What the report reads, by name."""
    files = scored(plan.datasets) | {"prepared": [plan.prepared(name) for name in plan.real]}
    files["tradeoff"] = path("figures/tradeoff.svg")
    if not plan.is_paper_alone:
        files["reliability"] = path("figures/reliability.svg")
    if len(plan.real) > 1 and len(plan.methods) > 1:
        files |= named(rules.test_ranks.output)
    if plan.in_paper:
        files |= named(rules.compare_with_paper.output)
    if any(plan.judged.values()):
        files |= named(rules.plot_agreement.output)
    if "figure1" in PAPER_TABLES:
        files["figure1"] = rules.draw_figure1.output.png
    if HAS_THEORY:
        files |= named(rules.check_propositions.output, rules.integrate_regret.output)
    return files


def report_settings(audit=False):
    general = {
        "templates": folder_digest(PACKAGE / "presentation" / "templates"),
        "config": plan.provenance(),
        "titles": TITLES,
        "measure_tables": MEASURE_TABLES,
        "earlier_tables": this_run.results.tables_besides([*PAPER_TABLES, *MEASURE_TABLES]),
    }
    if not plan.in_paper and not audit:
        return tracked("write_report", **general)
    return tracked(
        "write_paper_report",
        **general,
        paper_templates=folder_digest(PACKAGE / "paper" / "templates"),
        printed=PRINTED,
        paper_tables=PAPER_TABLES,
        defined_order=plan.defined_order,
        in_paper=plan.in_paper,
        departures=plan.departures,
        leaks="reuters" in plan.in_paper and plan.definitions["reuters"].get("split_groups"),
    )
