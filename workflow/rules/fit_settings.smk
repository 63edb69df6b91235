# What the rules of fitting.smk read, depend on and ask of a cluster.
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
    """Put quick methods first, to show results early. The paper alone ends sooner unordered."""
    seconds = forecast.seconds_per_fold(plan.models[wildcards.model], forecast.TYPICAL)
    return 1 if plan.is_paper_alone else 1 + 1 / (2 + seconds)


def fit_needs(resource):
    def amount(wildcards, input, attempt):
        dataset, first, last = span_of(wildcards)
        share = (last - first + 1) / plan.folds(dataset)
        needs = forecast.resources(plan.models[wildcards.model], input[0], share)
        return needs[resource] * attempt

    return amount


FITS = [
    (dataset, name, [plan.fit_record(file) for file in method.files])
    for dataset in plan.datasets
    for name, method in plan.scored_methods(dataset).items()
]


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
        resamples=experiment.get("resamples"),
        costs=costs and (costs, checksum(costs)),
        problem=plan.problem(wildcards.dataset),
    )
