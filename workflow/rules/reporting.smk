HAS_THEORY = any(map(plan.problem, plan.in_paper))
PAPER_TABLES = {name: datasets for name, datasets in TABLE_DATASETS.items() if datasets}
# The paper alone gets the paper's tables alone, so that they can be compared with the printed ones.
MEASURE_TABLES = [] if plan.is_paper_alone else LOSSES


rule plot_scores:
    """Hamming against subset 0/1 loss, or the reliability of the probabilities."""
    input:
        **scored(plan.datasets),
    output:
        captioned("figures/{plot}.svg", "plots", "Figures"),
    log:
        path("logs/plot/{plot}.log"),
    wildcard_constraints:
        plot="tradeoff|reliability",
    priority: 1
    localrule: True
    resources:
        **LIGHT,
    params:
        settings=lambda w: tracked("plot_scores", plot=w.plot, titles=TITLES),
    run:
        launch(input, output, log, params)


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


rule write_report:
    """Everything in one HTML file that needs no network."""
    input:
        **reported(),
    output:
        path("report.html"),
    log:
        path("logs/write_report.log"),
    localrule: True
    resources:
        **LIGHT,
    params:
        settings=lambda w: report_settings(),
    run:
        launch(input, output, log, params)


rule report:
    """The HTML report, and all the rest but the audit."""
    input:
        rules.write_report.output,
        rules.write_report.input,
        rules.summarise_scores.output,
        rules.list_fits.output,
        rules.tabulate_measures.output if MEASURE_TABLES else [],
        rules.theory.input if HAS_THEORY else [],
        [paper_table(name) for name in PAPER_TABLES],
        behind(plan.datasets),
