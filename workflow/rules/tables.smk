rule summarise_scores:
    """Means, standard errors and ranks, in one long table."""
    input:
        **outputs.score_files(plan.datasets),
    output:
        path("summary.csv"),
    log:
        path("logs/summarise_scores.log"),
    localrule: True
    resources:
        **LIGHT,
    params:
        settings=tracked("summarise_scores"),
    run:
        launch(input, output, log, params)


rule tabulate_losses:
    """Table 1, 3 or 4, Figure 1's table, or the table of a further loss."""
    input:
        unpack(lambda w: outputs.score_files(outputs.table_datasets(w.table))),
    output:
        **table_outputs("{table}"),
    log:
        path("logs/tabulate/{table}.log"),
    wildcard_constraints:
        table=one_of(outputs.loss_tables),
    localrule: True
    resources:
        **LIGHT,
    params:
        settings=lambda w: tracked(
            "tabulate_losses", table=w.table, titles=list(plan.titles.items())
        ),
    run:
        launch(input, output, log, params)


rule tabulate_datasets:
    """Table 2, from the data as loaded."""
    input:
        [plan.prepared(name) for name in plan.real],
    output:
        **table_outputs("table2"),
    log:
        path("logs/tabulate_datasets.log"),
    localrule: True
    resources:
        **LIGHT,
    params:
        settings=tracked("tabulate_datasets", datasets=plan.real),
    run:
        launch(input, output, log, params)


rule tabulate_paper:
    """The printed values, through the same renderer."""
    output:
        **{table: outputs.table_files(table, "paper") for table in PAPER_TABLES},
    log:
        path("logs/tabulate_paper.log"),
    localrule: True
    resources:
        **LIGHT,
    params:
        settings=tracked("tabulate_paper", printed=PRINTED, titles=plan.all_titles),
    run:
        launch(input, output, log, params)


rule draw_figure1:
    """The XOR data and each classifier's decision regions."""
    input:
        stored_files(plan.probed_methods("regions", "xor")),
    output:
        **with_captions(outputs.figure1, "figure1", "Figures"),
    log:
        path("logs/draw_figure1.log"),
    localrule: True
    resources:
        **LIGHT,
    params:
        settings=tracked(
            "draw_figure1",
            methods=plan.probed_methods("regions", "xor"),
            titles=list(plan.titles.items()),
            design=PROBE_DESIGN,
        ),
    run:
        launch(input, output, log, params)


rule compare_with_paper:
    """Every cell and rank beside the printed one."""
    input:
        **outputs.score_files(plan.in_paper),
    output:
        **with_captions(outputs.comparison, "comparison", "Comparison"),
    log:
        path("logs/compare_with_paper.log"),
    localrule: True
    resources:
        **LIGHT,
    params:
        settings=tracked("compare_with_paper", printed=PRINTED),
    run:
        launch(input, output, log, params)


rule judge_claims:
    """A verdict on each of the paper's claims."""
    input:
        **outputs.score_files(plan.in_paper),
    output:
        **with_captions({"claims": path("claims.csv")}, "claims", "Comparison"),
    log:
        path("logs/judge_claims.log"),
    localrule: True
    resources:
        **LIGHT,
    params:
        settings=tracked("judge_claims", printed=PRINTED),
    run:
        launch(input, output, log, params)


rule test_ranks:
    """Friedman tests and critical-difference diagrams."""
    input:
        **outputs.score_files(plan.real),
    output:
        **with_captions(outputs.rank_tests, "ranks", "Ranks"),
    log:
        path("logs/test_ranks.log"),
    localrule: True
    resources:
        **LIGHT,
    params:
        settings=tracked("test_ranks", titles=plan.titles),
    run:
        launch(input, output, log, params)
