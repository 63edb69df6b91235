rule check_propositions:
    """The propositions on random and extremal distributions, and their true suprema."""
    output:
        **with_captions(outputs.theory_tables | outputs.theory_plots, "propositions", "Theory"),
    log:
        path("logs/check_propositions.log"),
    localrule: True
    resources:
        **LIGHT,
    params:
        settings=tracked(
            "check_propositions",
            seed=experiment["seed"],
            distributions=experiment["theory"]["distributions"],
            max_labels=experiment["theory"]["max_labels"],
        ),
    run:
        launch(input, output, log, params)


rule integrate_regret:
    """Each fitted method's exact regret, against the size of the training set."""
    input:
        stored_files(*(plan.probed_methods("curves", name) for name in PROBLEMS)),
    output:
        **with_captions(outputs.regret, "regret", "Theory"),
    log:
        path("logs/integrate_regret.log"),
    priority: 2
    localrule: True
    resources:
        **LIGHT,
    params:
        settings=tracked(
            "integrate_regret",
            methods={name: plan.probed_methods("curves", name) for name in PROBLEMS},
            titles=list(plan.titles.items()),
            sizes=experiment["theory"]["sizes"],
        ),
    run:
        launch(input, output, log, params)
