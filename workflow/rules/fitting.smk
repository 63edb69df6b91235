rule fit_model:
    """One model on a run of folds."""
    input:
        lambda w: plan.data_files(*span_of(w)),
    output:
        path("predictions/{slug}/{model}/folds{first}-{last}.npz"),
    log:
        path("logs/fit/{slug}/{model}/folds{first}-{last}.log"),
    priority: 1
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(1000, 10),
        runtime=fit_minutes,
    params:
        settings=lambda w: tracked(
            "fit_model",
            dataset=dataset_of(w),
            model=plan.models[w.model],
            design=plan.design(*span_of(w)),
        ),
        context=untracked(fit_context),
    script:
        "../../scripts/fit_model.py"


rule score_dataset:
    """Decode each method's stored output for each loss, and score it."""
    input:
        lambda w: stored_files(scored(w)),
    output:
        table=path("scores/{dataset}.csv"),
        details=path("scores/{dataset}.json"),
    log:
        path("logs/score/{dataset}.log"),
    priority: 2
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(500, 4),
        runtime=lambda w, input: int(10 + input.size_mb / 50),
    params:
        settings=lambda w: tracked(
            "score_dataset",
            dataset=w.dataset,
            methods=list(scored(w).items()),
            losses=experiment["losses"],
            problem=plan.problem(w.dataset),
        ),
    script:
        "../../scripts/score_dataset.py"


rule fit_probes:
    """One model on the synthetic problems, for Figure 1's regions and the regret curves."""
    output:
        regions=path("probes/regions/{model}/xor.npz"),
        curves=[path(f"probes/curves/{{model}}/{name}.npz") for name in PROBLEMS],
    log:
        path("logs/fit/probes/{model}.log"),
    priority: 1
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=1000,
        runtime=30,
    params:
        settings=lambda w: tracked("fit_probes", model=plan.models[w.model], design=PROBE_DESIGN),
        context=untracked(fit_context),
    script:
        "../../scripts/fit_probes.py"
