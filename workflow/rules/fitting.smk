# Fitting the models and scoring them. The functions named here are in fit_settings.smk.
rule fit_model:
    """Fit one model on a run of folds."""
    input:
        lambda w: plan.data_files(*span_of(w)),
    output:
        predictions=path("predictions/{slug}/{model}/folds{first}-{last}.npz"),
        record=path("fits/{slug}/{model}/folds{first}-{last}.json"),
    log:
        path("logs/fit/{slug}/{model}/folds{first}-{last}.log"),
    priority: fit_priority
    resources:
        mem_mb=fit_needs("mem_mb"),
        runtime=fit_needs("runtime"),
    params:
        settings=fit_settings,
        context=untracked(lambda w: fit_context(dataset_of(w), w.model)),
    run:
        launch(input, output, log, params)


rule list_fits:
    """List each fit's time, and the values that tuning chose."""
    input:
        [file for _, _, files in FITS for file in files],
    output:
        path("fits.csv"),
    log:
        path("logs/list_fits.log"),
    localrule: True
    resources:
        **LIGHT,
    params:
        settings=tracked("list_fits", fits=FITS),
    run:
        launch(input, output, log, params)


rule score_dataset:
    """Decode each method's stored output for each loss, and score it."""
    input:
        unpack(score_inputs),
    output:
        table=path("scores/{dataset}.csv"),
        details=path("scores/{dataset}.json"),
        diagnostics=path("diagnostics/{dataset}.json"),
    log:
        path("logs/score/{dataset}.log"),
    priority: 2
    localrule: True
    resources:
        **LIGHT,
    params:
        settings=score_settings,
        context=untracked(
            lambda w: {"about": f"{w.dataset}, scoring", "blame": f"data set '{w.dataset}'"}
        ),
    run:
        launch(input, output, log, params)


use rule score_dataset as score_for_study with:
    output:
        table=path("{folder}/{dataset}.csv"),
        details=path("{folder}/{dataset}.json"),
        diagnostics=path("{folder}/diagnostics/{dataset}.json"),
    log:
        path("logs/{folder}/{dataset}.log"),
    wildcard_constraints:
        folder=one_of(filter(None, STUDY_IN)),
