# Which of the paper's tables, figures and comparisons a run has.
# A setting of each job that reads the printed values, so that a correction reruns it.
PRINTED = folder_digest(PROJECT / "data" / "paper")
PAPER_ORDER = [(name, plan.titles[name]) for name in plan.defined_order]
TABLE_DATASETS = {
    "table1": [name for name in plan.in_paper if name in ("independent", "dependent")],
    "table2": plan.real,
    "table3": plan.real,
    "table4": plan.real,
    "figure1": [name for name in plan.in_paper if name == "xor"],
}
PAPER_TABLES = {name: datasets for name, datasets in TABLE_DATASETS.items() if datasets}
PROBE_DESIGN = {
    "seed": experiment["seed"],
    "instances": experiment["synthetic"]["instances"],
    "sizes": experiment["theory"]["sizes"],
    "samples": experiment["theory"]["samples"],
}

# A run is compared with the paper only if it makes some cell of the tables as the paper did.
HAS_PAPER_CELLS = any(plan.judged.values())
HAS_THEORY = any(map(plan.problem, plan.in_paper))
HAS_PAPER_SECTIONS = HAS_PAPER_CELLS or HAS_THEORY or plan.departures


def paper_table(name):
    """List a table's files, its printed counterpart, and all that leads to them."""
    files = [path(f"tables/{name}.{suffix}") for suffix in ("csv", "md", "tex")]
    files += scores_and_fits(TABLE_DATASETS[name])
    if HAS_PAPER_CELLS or plan.is_paper_alone:
        files += rules.tabulate_paper.output[name]
    if name == "figure1" and TABLE_DATASETS[name]:
        files += [*rules.draw_figure1.output, *stored_files(plan.probed_methods("regions", "xor"))]
    return files


def reported_on_paper():
    """Name the files that the report's sections on the paper read."""
    files = {}
    if HAS_PAPER_CELLS:
        files |= named(rules.compare_with_paper.output, rules.plot_agreement.output)
    if "figure1" in PAPER_TABLES:
        files["figure1"] = rules.draw_figure1.output.png
    if HAS_THEORY:
        files |= named(rules.check_propositions.output, rules.integrate_regret.output)
    return files


def paper_report_settings():
    """Return what decides the report's sections on the paper."""
    return {
        "paper_templates": folder_digest(PACKAGE / "paper" / "templates"),
        "printed": PRINTED,
        "paper_tables": PAPER_TABLES,
        "defined_order": plan.defined_order,
        "in_paper": plan.in_paper,
        "departures": plan.departures,
        "leaks": "reuters" in plan.in_paper and plan.definitions["reuters"].get("split_groups"),
    }
