# What the rules of fitting.smk read, depend on and ask of a cluster.
def span_of(wildcards):
    """Return a fit's data set, and its first and last fold."""
    return dataset_of(wildcards), int(wildcards.first), int(wildcards.last)


def fit_settings(wildcards):
    """Return all that decides a fit's result."""
    dataset = dataset_of(wildcards)
    model = plan.models[wildcards.model]
    return tracked(
        "fit_model",
        imports=model.imported_names(),
        without=() if model.grid else DECODERS,  # tuning decodes, to score its candidates
        model=model,
        dataset=dataset,
        design=plan.design(*span_of(wildcards)),
        holds_out=plan.holds_out(dataset, wildcards.model),
    )


def fit_context(dataset, model_name):
    """Return a fit's limits, and what to call it in progress and in errors."""
    users = plan.users_of(model_name)
    return {
        "limits": experiment["limits"],
        "about": f"{dataset}, {'/'.join(users)}",
        "blame": f"data set '{dataset}', method {', '.join(users)}",
        "shown": {} if plan.is_paper_alone else users,
    }


def curve_fit_context(wildcards):
    """Return `fit_context` for a fit on a part of the rows, whose losses are not shown."""
    context = fit_context(dataset_of(wildcards), wildcards.model)
    part = f" on 1/{wildcards.one_in} of the rows"
    return context | {
        "about": context["about"] + part,
        "blame": context["blame"] + part,
        "shown": {},
    }


def fit_priority(wildcards):
    """Put quick methods first, to show results early. The paper alone ends sooner unordered."""
    seconds = forecast.seconds_per_fold(plan.models[wildcards.model], forecast.TYPICAL)
    return 1 if plan.is_paper_alone else 1 + 1 / (2 + seconds)


def fit_needs(resource):
    """Return a function that gives a fit's need of this resource, which grows with each attempt."""

    def amount(wildcards, input, attempt):
        dataset, first, last = span_of(wildcards)
        share = (last - first + 1) / plan.folds(dataset)
        needs = forecast.resources(plan.models[wildcards.model], input[0], share)
        return needs[resource] * attempt

    return amount


def fit_records(datasets, study=None):
    """List each data set and method, with the files that record its fits."""
    return [
        (dataset, name, [plan.fit_record(file) for file in method.files])
        for dataset in datasets
        for name, method in plan.scored_methods(dataset, study).items()
    ]


FITS = fit_records(plan.datasets)

# Each study's name, by the folder in its paths. The main run has neither.
STUDY_IN = {None: None} | {study.folder: name for name, study in plan.studies.items() if name}


def score_inputs(wildcards):
    """Name the stored files from which a data set is scored."""
    dataset = wildcards.dataset
    study = STUDY_IN[wildcards.get("folder")]
    return {
        "predictions": stored_files(plan.scored_methods(dataset, study)),
        "prepared": [] if plan.problem(dataset) else [plan.prepared(dataset)],
    }


def score_settings(wildcards):
    """Return all that decides a data set's scores."""
    study = STUDY_IN[wildcards.get("folder")]
    methods = plan.scored_methods(wildcards.dataset, study)
    losses = plan.studies[study].losses
    estimators = [method.kind.estimator for method in methods.values()]
    own_losses = [name for name in losses if "." in name]
    costs = experiment["costs"] if "cost" in losses else None
    return tracked(
        "score_dataset",
        imports=estimators + own_losses,
        dataset=wildcards.dataset,
        methods=methods,
        losses=losses,
        resamples=experiment.get("resamples"),
        costs=costs and (costs, checksum(costs)),
        problem=plan.problem(wildcards.dataset),
    )
