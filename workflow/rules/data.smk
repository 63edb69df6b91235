# Getting the data: downloading, reading and generating them.
rule fetch_file:
    """Fetch one data file, from a mirror or its URL."""
    output:
        # Without update(), a forced run would delete a file that was placed by hand.
        update("data/raw/{file}"),
    log:
        path("logs/fetch/{file}.log"),
    wildcard_constraints:
        file=one_of(source.removeprefix("data/raw/") for source in plan.sources),
    priority: 3
    localrule: True
    resources:
        **LIGHT,
    params:
        settings={"script": "fetch_file"},
        context=untracked(
            lambda w: {
                "about": "downloading",
                "fetch": {
                    "source": plan.sources[f"data/raw/{w.file}"],
                    "mirrors": mirrors(experiment),
                    **experiment["download"],
                },
            }
        ),
    run:
        launch(input, output, log, params)


rule prepare_dataset:
    """Parse and check a data set once. A user's files count by their content, not their times."""
    input:
        RECORDS,
        lambda w: [str(source.path) for source in plan.readings[dataset_of(w)].sources],
    output:
        path("prepared/{slug}.npz"),
    log:
        path("logs/prepare/{slug}.log"),
    priority: 3
    localrule: True
    resources:
        **LIGHT,
    params:
        settings=lambda w: tracked(
            "prepare_dataset",
            without=DECODERS,
            reading=plan.readings[dataset_of(w)],
            contents=[checksum(file) for file in plan.own_files(dataset_of(w))],
            folds=plan.folds(dataset_of(w)),
        ),
        context=untracked(
            lambda w: {
                "about": dataset_of(w),
                "limits": experiment["limits"],
                "models": [m.model for m in plan.methods.values() if dataset_of(w) in plan.real],
            }
        ),
    run:
        launch(input, output, log, params)


rule generate_samples:
    """Draw a synthetic problem's training and test samples, for one repeat."""
    input:
        RECORDS,
    output:
        path("synthetic/{slug}/repeat{repeat}.csv"),
    log:
        path("logs/generate/{slug}/repeat{repeat}.log"),
    priority: 3
    localrule: True
    resources:
        **LIGHT,
    params:
        settings=lambda w: tracked(
            "generate_samples",
            without=DECODERS,
            samples={
                "problem": plan.problem(dataset_of(w)),
                "seed": repeat_seed(experiment["seed"], int(w.repeat)),
                **experiment["synthetic"],
            },
        ),
    run:
        launch(input, output, log, params)
