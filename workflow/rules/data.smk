rule fetch_file:
    """One data file, from a mirror or its URL."""
    output:
        # Without update(), a forced run would delete a file that was placed by hand.
        update("data/raw/{file}"),
    log:
        path("logs/fetch/{file}.log"),
    wildcard_constraints:
        file=one_of(source.removeprefix("data/raw/") for source in plan.sources),
    priority: 3
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **LIGHT,
    params:
        context=untracked(
            lambda w: {
                "source": plan.sources[f"data/raw/{w.file}"],
                "mirrors": mirrors(experiment),
                **experiment["download"],
            }
        ),
    script:
        "../../scripts/fetch_file.py"


rule prepare_dataset:
    """Parse and check a data set once."""
    input:
        lambda w: files_of(plan.readings[dataset_of(w)]),
    output:
        path("prepared/{slug}.npz"),
    log:
        path("logs/prepare/{slug}.log"),
    priority: 3
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(500, 15),
        runtime=lambda w, input: int(10 + input.size_mb / 20),
    params:
        settings=lambda w: tracked(
            "prepare_dataset",
            reading=plan.readings[dataset_of(w)],
            folds=plan.folds(dataset_of(w)),
        ),
        context=untracked(
            lambda w: {
                "limits": experiment["limits"],
                "one_vs_one": any(map(is_one_vs_one, models_of(plan.methods).values())),
            }
        ),
    script:
        "../../scripts/prepare_dataset.py"


rule generate_samples:
    """A synthetic problem's training and test samples, for one repeat."""
    output:
        path("synthetic/{slug}/repeat{repeat}.csv"),
    log:
        path("logs/generate/{slug}/repeat{repeat}.log"),
    priority: 3
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **LIGHT,
    params:
        settings=lambda w: tracked(
            "generate_samples",
            samples={
                "problem": plan.problem(dataset_of(w)),
                "seed": repeat_seed(experiment["seed"], int(w.repeat)),
                **experiment["synthetic"],
            },
        ),
    script:
        "../../scripts/generate_samples.py"
