# The tables and tests that any experiment gets from its scores.
rule summarise_scores:
    """Write the long tables, with one record per row."""
    input:
        **scored(plan.datasets),
    output:
        summary=path("summary.csv"),
        best=path("best.csv"),
        differences=path("differences.csv"),
        labels=path("labels.csv"),
        wrong_loss=path("wrong_loss.csv"),
        dependence=path("dependence.csv"),
    log:
        path("logs/summarise_scores.log"),
    localrule: True
    resources:
        **LIGHT,
    params:
        settings=lambda w: tracked("summarise_scores"),
    run:
        launch(input, output, log, params)


rule tabulate_measures:
    """Write a table of data sets by methods for each measure."""
    input:
        **scored(RANKED),
    output:
        **{loss: table_files(loss) for loss in LOSSES},
    log:
        path("logs/tabulate_measures.log"),
    localrule: True
    resources:
        **LIGHT,
    params:
        settings=lambda w: tracked("tabulate_measures", titles=TITLES),
    run:
        launch(input, output, log, params)


rule tabulate_datasets:
    """Write Table 2, from the data as loaded."""
    input:
        [plan.prepared(name) for name in plan.real],
    output:
        table_files("table2"),
    log:
        path("logs/tabulate_datasets.log"),
    localrule: True
    resources:
        **LIGHT,
    params:
        settings=lambda w: tracked("tabulate_datasets", datasets=plan.real),
    run:
        launch(input, output, log, params)


rule test_ranks:
    """Run Friedman's and Wilcoxon's tests, and draw a critical-difference diagram for each measure."""
    input:
        **scored(plan.real),
    output:
        **{f"ranks_{m}": captioned(f"figures/ranks_{m}.svg", "ranks", "Ranks") for m in LOSSES},
        **{f"pdf_{m}": path(f"figures/ranks_{m}.pdf") for m in LOSSES},
        friedman=captioned("friedman.csv", "ranks", "Ranks"),
        wilcoxon=captioned("wilcoxon.csv", "ranks", "Ranks"),
    log:
        path("logs/test_ranks.log"),
    localrule: True
    resources:
        **LIGHT,
    params:
        settings=lambda w: tracked("test_ranks", titles=TITLES),
    run:
        launch(input, output, log, params)
