use rule score_dataset as score_for_audit with:
    output:
        table=path("audit/scores/{study}/{dataset}.csv"),
        details=path("audit/scores/{study}/{dataset}.json"),
    log:
        path("logs/audit/{study}/{dataset}.log"),


rule run_studies:
    """The audit's tables and plots."""
    input:
        stored_files(*(plan.scored_methods(name, "variants") for name in plan.real)),
        **outputs.score_files(plan.datasets, "repeats"),
        **outputs.score_files(plan.real, "variants"),
        **outputs.score_files(["reuters"] if outputs.has_leakage else []),
        **outputs.score_files(["reuters_grouped"] if outputs.has_leakage else [], "grouped"),
    output:
        **with_captions(outputs.studies | outputs.study_plots, "audit", "Audit"),
    log:
        path("logs/run_studies.log"),
    localrule: True
    resources:
        **LIGHT,
    params:
        settings=tracked(
            "run_studies",
            printed=PRINTED,
            in_paper=plan.in_paper,
            titles=list(plan.titles.items()),
            searching=[
                (name, plan.scored_methods(name, "variants")["lp_plus_search"])
                for name in plan.real
            ],
        ),
    run:
        launch(input, output, log, params)
