# The scoreboard: the joint model beside published figures and the paper's methods.
from mlregret.paper.settings import is_unchanged_dataset

ON_SPLITS = experiment["scoreboard"]["splits"]
ON_FOLDS = experiment["scoreboard"]["cross_validated"]
#: The rows of Tables 3 and 4, as in the default run.
RANKED_WITH_JOINT = [
    name for name in ON_FOLDS if not (plan.problem(name) or plan.definitions[name].get("optional"))
]
SCOREBOARD_TABLES = ("published", "splits", "benchmarks", "bayes")
SCOREBOARD_FITS = fit_records(ON_SPLITS, "splits") + fit_records(ON_FOLDS, "folds")


rule tabulate_scoreboard:
    """Set the joint model beside published figures, printed cells, other methods and Bayes' risks."""
    input:
        splits=score_files(ON_SPLITS, "splits"),
        folds=score_files(ON_FOLDS, "folds"),
        details=score_files(ON_SPLITS, "splits", "json") + score_files(ON_FOLDS, "folds", "json"),
    output:
        **{name: scoreboard_files(name) for name in SCOREBOARD_TABLES},
        table3=scoreboard_files("table3_joint") if RANKED_WITH_JOINT else [],
        table4=scoreboard_files("table4_joint") if RANKED_WITH_JOINT else [],
        plot=scoreboard_files("published", ["png", "pdf"]),
        dependence=path("scoreboard/dependence.csv"),
        scoreboard=path("scoreboard.csv"),
    log:
        path("logs/tabulate_scoreboard.log"),
    localrule: True
    resources:
        **LIGHT,
    params:
        settings=lambda w: tracked(
            "tabulate_scoreboard",
            titles=plan.all_titles,
            published=checksum(PROJECT / "data" / "published.csv"),
            printed=PRINTED,
            standard_splits={n: plan.definitions[n].get("standard_split") for n in ON_SPLITS},
            as_printed=[name for name in ON_FOLDS if is_unchanged_dataset(experiment, name)],
            leaking=[name for name in ON_FOLDS if plan.definitions[name].get("split_groups")],
            ranked=RANKED_WITH_JOINT,
        ),
    run:
        launch(input, output, log, params)


use rule list_fits as list_scoreboard_fits with:
    input:
        [file for _, _, files in SCOREBOARD_FITS for file in files],
    output:
        path("scoreboard/fits.csv"),
    log:
        path("logs/list_scoreboard_fits.log"),
    params:
        settings=lambda w: tracked("list_fits", fits=SCOREBOARD_FITS),


# With no output, it runs every time it is called.
rule scoreboard:
    """Score the joint model on the standard splits and the paper's folds, and show the result."""
    input:
        scores_and_fits(ON_SPLITS, "splits"),
        scores_and_fits(ON_FOLDS, "folds"),
        rules.tabulate_scoreboard.output,
        rules.list_scoreboard_fits.output,
        **{name: path(f"scoreboard/{name}.csv") for name in SCOREBOARD_TABLES},
    log:
        path("logs/scoreboard.log"),
    localrule: True
    resources:
        **LIGHT,
    params:
        settings={"script": "show_scoreboard"},
    run:
        launch(input, output, log, params)
