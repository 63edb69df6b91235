# The audit: slower studies of how far the paper's results hold. See also audit_files.smk.
rule run_studies:
    """Make the audit's tables and plots."""
    input:
        AUDITED_FILES,
        **audited_scores(),
    output:
        **audit_outputs(),
    log:
        path("logs/run_studies.log"),
    localrule: True
    resources:
        **LIGHT,
    params:
        settings=lambda w: tracked(
            "run_studies",
            printed=PRINTED,
            judged=plan.judged,
            titles=PAPER_ORDER,
            searching=[
                (name, plan.scored_methods(name, "variants")["lp_plus_search"])
                for name in plan.real
            ],
        ),
    run:
        launch(input, output, log, params)


use rule write_report as write_audit_report with:
    input:
        **reported(),
        **named(rules.run_studies.output),
    output:
        path("audit/report.html"),
    log:
        path("logs/write_audit_report.log"),
    params:
        settings=lambda w: report_settings(audit=True),


# With no output, it runs every time it is called.
rule audit:
    """Run the slower studies, and put the report with their sections in the usual one's place."""
    input:
        rules.report.input,
        rules.run_studies.output,
        AUDITED_FILES,
        audited=path("audit/report.html"),
        usual=path("report.html"),
    log:
        path("logs/audit.log"),
    localrule: True
    resources:
        **LIGHT,
    params:
        settings={"script": "publish_audit"},
    run:
        launch(input, output, log, params)
