# A target for each data set, under its name.
for dataset in plan.definitions:
    if has_rule(workflow, dataset):
        stop(f"the data set name '{dataset}' is taken by a rule")

    # With no output, it runs every time it is called.
    rule:
        """Score this data set alone, and show the result."""
        name:
            dataset
        input:
            scores_and_fits([dataset]),
            table=path(f"scores/{dataset}.csv"),
            diagnostics=path(f"diagnostics/{dataset}.json"),
        log:
            path(f"logs/show/{dataset}.log"),
        localrule: True
        resources:
            **LIGHT,
        params:
            settings={"script": "show_scores", "titles": plan.titles},
        run:
            launch(input, output, log, params)
