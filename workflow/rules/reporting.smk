# The HTML report and its plots. The functions named here are in result_files.smk.
rule plot_scores:
    """Plot Hamming against subset 0/1 loss, or the reliability of the probabilities."""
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


rule describe_labels:
    """Write the report's section on a data set's labels: their rules, and where a method fails."""
    input:
        unpack(score_inputs),
        **named(rules.score_dataset.output),
    output:
        path("diagnostics/{dataset}.html"),
    log:
        path("logs/describe_labels/{dataset}.log"),
    localrule: True
    resources:
        **LIGHT,
    params:
        settings=label_settings,
    run:
        launch(input, output, log, params)


rule write_report:
    """Put everything in one HTML file that needs no network."""
    input:
        **reported(),
        labels=[path(f"diagnostics/{name}.html") for name in plan.real if not plan.is_paper_alone],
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
    """Make the HTML report, and all the rest but the audit and the scoreboard."""
    input:
        rules.write_report.output,
        rules.write_report.input,
        rules.summarise_scores.output,
        rules.list_fits.output,
        rules.tabulate_measures.output if MEASURE_TABLES else [],
        rules.theory.input if HAS_THEORY else [],
        [paper_table(name) for name in PAPER_TABLES],
        scores_and_fits(plan.datasets),
        stored_files(*map(plan.curve_parts, plan.with_curves)),
