def span_of(wildcards):
    return dataset_of(wildcards), int(wildcards.first), int(wildcards.last)


def fit_settings(wildcards):
    dataset, model = dataset_of(wildcards), plan.models[wildcards.model]
    return tracked(
        "fit_model",
        model.imported_names(),
        without=() if model.grid else DECODERS,
        model=model,
        dataset=dataset,
        design=plan.design(*span_of(wildcards)),
        holds_out=plan.holds_out(dataset, wildcards.model),
    )


def fit_context(dataset, model_name):
    users = plan.users_of(model_name)
    return {
        "limits": experiment["limits"],
        "about": f"{dataset}, {'/'.join(users)}",
        "blame": f"data set '{dataset}', method {', '.join(users)}",
        "shown": {} if plan.is_paper_alone else users,
    }


def fit_priority(wildcards):
    """Quick methods go first, so that their results show early. The paper ends sooner unordered."""
    seconds = forecast.seconds_per_fold(plan.models[wildcards.model], forecast.TYPICAL)
    return 1 if plan.is_paper_alone else 1 + 1 / (2 + seconds)


def fit_needs(resource):
    def amount(wildcards, input, attempt):
        dataset, first, last = span_of(wildcards)
        share = (last - first + 1) / plan.folds(dataset)
        needs = forecast.resources(plan.models[wildcards.model], input[0], share)
        return needs[resource] * attempt

    return amount


rule fit_model:
    """One model on a run of folds."""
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


FITS = [
    (dataset, name, [plan.fit_record(file) for file in method.files])
    for dataset in plan.datasets
    for name, method in plan.scored_methods(dataset).items()
]


rule list_fits:
    """Each fit's time, and the values that tuning chose."""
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


STUDY_IN = {None: None} | {study.folder: name for name, study in plan.studies.items() if name}


def score_inputs(wildcards):
    dataset, study = wildcards.dataset, STUDY_IN[wildcards.get("folder")]
    return {
        "predictions": stored_files(plan.scored_methods(dataset, study)),
        "prepared": [] if plan.problem(dataset) else [plan.prepared(dataset)],
    }


def score_settings(wildcards):
    study = STUDY_IN[wildcards.get("folder")]
    methods, losses = plan.scored_methods(wildcards.dataset, study), plan.studies[study].losses
    costs = experiment["costs"] if "cost" in losses else None
    return tracked(
        "score_dataset",
        [*(m.kind.estimator for m in methods.values()), *(name for name in losses if "." in name)],
        dataset=wildcards.dataset,
        methods=methods,
        losses=losses,
        costs=costs and (costs, checksum(costs)),
        problem=plan.problem(wildcards.dataset),
    )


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


rule fit_probes:
    """One model on the synthetic problems, for Figure 1's regions and the regret curves."""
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
            plan.models[w.model].imported_names(),
            model=plan.models[w.model],
            holds_out=any(m.needs_held_out for m in plan.users_of(w.model).values()),
            design=PROBE_DESIGN,
        ),
        context=untracked(lambda w: fit_context("synthetic data", w.model)),
    run:
        launch(input, output, log, params)
