# Which data sets the audit studies, and which files it reads and writes.
# Reuters has several rows for each document, so it is scored both by row and by group.
BY_ROW = ["reuters"] if "reuters" in plan.in_paper else []
GROUPED = ["reuters_grouped"] if BY_ROW else []
# Each study's data sets.
AUDITED = {"repeats": plan.datasets, "variants": plan.real, "grouped": GROUPED}
AUDITED_FILES = [file for study, names in AUDITED.items() for file in scores_and_fits(names, study)]
# Each file, and whether the run has the data sets for it.
STUDIES = {
    "spread.csv": plan.real,
    "calibration.csv": plan.real,
    "shrinkage.csv": plan.real,
    "modes.csv": plan.real,
    "claim_counts.csv": HAS_PAPER_CELLS,
    "leakage.csv": GROUPED,
    "shrinkage.svg": plan.real,
    "spread.svg": any(plan.judged.get(name) for name in plan.real),
}


def audited_scores():
    """Name each study's files, as in repeats_scores and repeats_diagnostics."""
    by_study = {study: scored(names, study) for study, names in AUDITED.items()}
    by_study["by_row"] = scored(BY_ROW)
    return {
        f"{study}_{kind}": files
        for study, by_kind in by_study.items()
        for kind, files in by_kind.items()
    }


def audit_outputs():
    """Name the files that the run can make: spread.csv as spread, spread.svg as spread_plot."""
    outputs = {}
    for file, is_possible in STUDIES.items():
        if is_possible:
            name = file.removesuffix(".csv").replace(".svg", "_plot")
            outputs[name] = captioned(f"audit/{file}", "audit", "Audit")
    return outputs
