# The paper's propositions, and each method's exact regret on the synthetic problems.
CURVES = {name: plan.probed_methods("curves", name) for name in PROBLEMS}


rule check_propositions:
    """Check the propositions on random and extremal distributions, and their true suprema."""
    output:
        propositions=captioned("theory/propositions.csv", "propositions", "Theory"),
        extremal=captioned("theory/extremal.csv", "propositions", "Theory"),
        suprema=captioned("theory/suprema.csv", "propositions", "Theory"),
        proposition2_plot=captioned("theory/proposition2.png", "propositions", "Theory"),
        extremal_plot=captioned("theory/extremal.png", "propositions", "Theory"),
        suprema_plot=captioned("theory/suprema.png", "propositions", "Theory"),
    log:
        path("logs/check_propositions.log"),
    localrule: True
    resources:
        **LIGHT,
    params:
        settings=lambda w: tracked(
            "check_propositions",
            seed=experiment["seed"],
            distributions=experiment["theory"]["distributions"],
            max_labels=experiment["theory"]["max_labels"],
        ),
    run:
        launch(input, output, log, params)


rule integrate_regret:
    """Compute each fitted method's exact regret, against the size of the training set."""
    input:
        stored_files(*CURVES.values()),
    output:
        regret=captioned("theory/regret.csv", "regret", "Theory"),
        regret_plot=captioned("theory/regret.png", "regret", "Theory"),
    log:
        path("logs/integrate_regret.log"),
    priority: 2
    localrule: True
    resources:
        **LIGHT,
    params:
        settings=lambda w: tracked(
            "integrate_regret",
            imports=[method.kind.estimator for method in plan.methods.values()],
            methods=CURVES,
            titles=TITLES,
            sizes=experiment["theory"]["sizes"],
        ),
    run:
        launch(input, output, log, params)


rule theory:
    """Check the propositions, and compute exact regret. Needs no download."""
    input:
        rules.check_propositions.output,
        rules.integrate_regret.output,
        rules.integrate_regret.input,
