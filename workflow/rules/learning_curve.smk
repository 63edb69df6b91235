# The learning curve, which the config key learning_curve turns on.
# The functions named here are in fit_settings.smk.
use rule fit_model as fit_on_fewer_rows with:
    output:
        predictions=path("learning_curve/one_in_{one_in}/{slug}/{model}/folds{first}-{last}.npz"),
        record=path("learning_curve/one_in_{one_in}/{slug}/{model}/folds{first}-{last}.json"),
    log:
        path("logs/learning_curve/one_in_{one_in}/{slug}/{model}/folds{first}-{last}.log"),
    wildcard_constraints:
        one_in=r"\d+",
    params:
        settings=lambda w: fit_settings(w) | {"one_in": int(w.one_in)},
        context=untracked(curve_fit_context),


use rule score_dataset as score_on_fewer_rows with:
    input:
        predictions=lambda w: stored_files(plan.curve_parts(w.dataset)),
        prepared=lambda w: [plan.prepared(w.dataset)],
    output:
        table=path("learning_curve/scores/{dataset}.csv"),
        details=path("learning_curve/scores/{dataset}.json"),
        diagnostics=path("learning_curve/diagnostics/{dataset}.json"),
    log:
        path("logs/learning_curve/score/{dataset}.log"),
    params:
        settings=lambda w: score_settings(w) | {"methods": plan.curve_parts(w.dataset)},


rule draw_learning_curve:
    """Tabulate and plot a method's losses against its number of training rows."""
    input:
        **named(rules.score_on_fewer_rows.output),
        prepared=lambda w: plan.prepared(w.dataset),
    output:
        table=path("learning_curve/{dataset}.csv"),
        plot=path("learning_curve/{dataset}.svg"),
    log:
        path("logs/learning_curve/draw/{dataset}.log"),
    localrule: True
    resources:
        **LIGHT,
    params:
        settings=lambda w: tracked(
            "draw_learning_curve",
            method=plan.curve_method,
            design=plan.design(w.dataset, first=1, last=plan.folds(w.dataset)),
            is_shuffled=plan.methods[plan.curve_method].model.kind.is_shuffled,
        ),
    run:
        launch(input, output, log, params)
