# The paper's tables and figure, and the comparison with them. See also paper_files.smk.
rule tabulate_losses:
    """Write Table 1, 3 or 4, or Figure 1's table."""
    input:
        unpack(lambda w: scored(TABLE_DATASETS[w.table])),
    output:
        table_files("{table}"),
    log:
        path("logs/tabulate/{table}.log"),
    wildcard_constraints:
        table="table1|table3|table4|figure1",
    localrule: True
    resources:
        **LIGHT,
    params:
        settings=lambda w: tracked("tabulate_losses", table=w.table, titles=PAPER_ORDER),
    run:
        launch(input, output, log, params)


rule tabulate_paper:
    """Write the printed values, through the same renderer."""
    output:
        **{name: multiext(path(f"paper/{name}"), ".csv", ".md", ".tex") for name in TABLE_DATASETS},
    log:
        path("logs/tabulate_paper.log"),
    localrule: True
    resources:
        **LIGHT,
    params:
        settings=lambda w: tracked("tabulate_paper", printed=PRINTED, titles=plan.all_titles),
    run:
        launch(input, output, log, params)


rule fit_probes:
    """Fit one model on the synthetic problems, for Figure 1's regions and the regret curves."""
    input:
        RECORDS,
    output:
        regions=path("probes/regions/{model}/xor.npz"),
        curves=[path(f"probes/curves/{{model}}/{name}.npz") for name in PROBLEMS],
    log:
        path("logs/fit/probes/{model}.log"),
    priority: 1
    resources:
        mem_mb=1000,
        runtime=30,
    params:
        settings=lambda w: tracked(
            "fit_probes",
            imports=plan.models[w.model].imported_names(),
            model=plan.models[w.model],
            holds_out=any(m.needs_held_out for m in plan.users_of(w.model).values()),
            design=PROBE_DESIGN,
            regions_of="xor",
        ),
        context=untracked(lambda w: fit_context("synthetic data", w.model)),
    run:
        launch(input, output, log, params)


rule draw_figure1:
    """Draw the XOR data and each classifier's decision regions."""
    input:
        lambda w: stored_files(plan.probed_methods("regions", "xor")),
    output:
        png=captioned("figures/figure1.png", "figure1", "Figures"),
        pdf=path("figures/figure1.pdf"),
    log:
        path("logs/draw_figure1.log"),
    localrule: True
    resources:
        **LIGHT,
    params:
        settings=lambda w: tracked(
            "draw_figure1",
            imports=[method.kind.estimator for method in plan.methods.values()],
            methods=plan.probed_methods("regions", "xor"),
            titles=PAPER_ORDER,
            design=PROBE_DESIGN,
        ),
    run:
        launch(input, output, log, params)


rule compare_with_paper:
    """Set every cell and rank beside the printed one, and judge each claim."""
    input:
        **scored(plan.in_paper),
    output:
        comparison=captioned("comparison.csv", "comparison", "Comparison"),
        agreement=captioned("agreement.csv", "comparison", "Comparison"),
        ranks=captioned("ranks.csv", "comparison", "Comparison"),
        claims=captioned("claims.csv", "claims", "Comparison"),
    log:
        path("logs/compare_with_paper.log"),
    localrule: True
    resources:
        **LIGHT,
    params:
        settings=lambda w: tracked("compare_with_paper", printed=PRINTED, judged=plan.judged),
    run:
        launch(input, output, log, params)


rule plot_agreement:
    """Plot our cells against the printed ones."""
    input:
        rules.compare_with_paper.output.comparison,
    output:
        agreement_plot=captioned("figures/agreement.svg", "plots", "Figures"),
    log:
        path("logs/plot_agreement.log"),
    localrule: True
    resources:
        **LIGHT,
    params:
        settings=lambda w: tracked("plot_agreement"),
    run:
        launch(input, output, log, params)


for table in TABLE_DATASETS:

    rule:
        name:
            table
        input:
            paper_table(table),


rule synthetic:
    """Make Table 1 and Figure 1. Needs no download."""
    input:
        rules.table1.input,
        rules.figure1.input,


# With no output, it runs every time it is called.
rule diff:
    """Print our cells beside the paper's, with verdicts."""
    input:
        scores_and_fits(plan.in_paper),
        comparison=rules.compare_with_paper.output.comparison,
    log:
        path("logs/diff.log"),
    localrule: True
    resources:
        **LIGHT,
    params:
        settings={"script": "show_comparison", "departures": plan.departures},
    run:
        launch(input, output, log, params)
