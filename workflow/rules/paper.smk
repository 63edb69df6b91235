rule synthetic:
    """Table 1 and Figure 1. Needs no download."""
    input:
        outputs.table("table1"),
        outputs.table("figure1"),


rule theory:
    """The propositions, and exact regret. Needs no download."""
    input:
        outputs.theory_files(),


rule report:
    """The HTML report, which needs all the rest."""
    input:
        outputs.default(),


for table in PAPER_TABLES:

    rule:
        name:
            table
        input:
            outputs.table(table),


# The remaining targets have no output, so that they run every time they are called.
rule diff:
    """Print our cells beside the paper's, with verdicts."""
    input:
        outputs.behind(plan.in_paper),
        comparison=outputs.comparison["comparison"],
    log:
        path("logs/diff.log"),
    localrule: True
    resources:
        **LIGHT,
    run:
        launch(input, output, log, params)


rule audit:
    """The slower studies. Puts the report with their sections in the usual one's place."""
    input:
        outputs.behind_audit(),
        audited=path("audit/report.html"),
        usual=path("report.html"),
    log:
        path("logs/audit.log"),
    localrule: True
    resources:
        **LIGHT,
    run:
        launch(input, output, log, params)


