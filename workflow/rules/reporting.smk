rule plot_scores:
    """Hamming against subset 0/1 loss, and ours against printed."""
    input:
        **outputs.score_files(plan.datasets),
        comparison=outputs.comparison["comparison"] if plan.in_paper else [],
    output:
        **with_captions(outputs.plots, "plots", "Figures"),
    log:
        path("logs/plot_scores.log"),
    localrule: True
    resources:
        **LIGHT,
    params:
        settings=tracked("plot_scores", titles=list(plan.titles.items())),
    run:
        launch(input, output, log, params)


rule write_report:
    """Everything in one HTML file that needs no network."""
    input:
        **outputs.report_inputs(),
    output:
        path("report.html"),
    log:
        path("logs/write_report.log"),
    localrule: True
    resources:
        **LIGHT,
    params:
        settings=tracked(
            "write_report",
            templates=TEMPLATES,
            printed=PRINTED,
            config=plan.provenance(),
            titles=list(plan.titles.items()),
            tables=[(name, outputs.table_datasets(name)) for name in outputs.tables],
            in_paper=plan.in_paper,
        ),
    run:
        launch(input, output, log, params)


use rule write_report as write_audit_report with:
    input:
        **outputs.report_inputs(audit=True),
    output:
        path("audit/report.html"),
    log:
        path("logs/write_audit_report.log"),
