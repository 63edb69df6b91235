"""Which parts of a config are the paper's experiment, which is the default config."""

from mlregret.models.config import Config, load_config
from mlregret.models.methods import Method

_PAPER = load_config()


def _method(config: Config, name: str) -> Method:
    return Method.from_config(config["method_definitions"][name], config["alpha"])


PAPER_MODELS = {_method(_PAPER, name).model.name for name in _PAPER["methods"]}


def in_paper(config: Config) -> list[str]:
    """List the selected data sets that are the paper's, and not merely named like them."""
    definitions = config["dataset_definitions"]
    return [
        name
        for name in config["datasets"]
        if name in (definitions[name].get("synthetic"), definitions[name].get("benchmark"))
    ]


def has_only_its_parts(config: Config) -> bool:
    """Say whether the config selects nothing but the paper's data sets, methods and losses."""
    if config["datasets"] != in_paper(config):
        return False
    return all(set(config[key]) <= set(_PAPER[key]) for key in ("datasets", "methods", "losses"))


def is_unchanged_dataset(config: Config, name: str) -> bool:
    """Say whether a data set is read and split as in the default config, at whatever seed."""
    return name in _PAPER["dataset_definitions"] and not _dataset_changes(config, name)


def judged(config: Config) -> dict[str, list[str]]:
    """List, by data set, the methods whose cells were made as the paper's were."""
    methods = [m for m in _PAPER["methods"] if m in config["methods"] and not _changes(config, m)]
    return {name: methods for name in in_paper(config) if is_unchanged_dataset(config, name)}


def departures(config: Config) -> list[str]:
    """Give a sentence for each setting that is not the paper's, if any of its cells was run."""
    datasets = in_paper(config)
    methods = [name for name in config["methods"] if name in _PAPER["methods"]]
    if not datasets or not methods:
        return []
    voiding = [change for name in datasets for change in _dataset_changes(config, name)]
    voiding += [change for name in methods for change in _changes(config, name)]
    harmless = _differences("", config, _PAPER, ["seed", "repeats"])
    harmless += _differences("synthetic.", config["synthetic"], _PAPER["synthetic"], ["pairs"])
    sentences = [f"{change}, so the cells it affects are not judged." for change in voiding]
    sentences += [f"{change}." for change in harmless]
    return list(dict.fromkeys(sentences))


def audit_variants(config: Config) -> dict[str, Method]:
    """Return the run's LP methods, the same with other calibrations, and LP+ searching alpha."""
    defined = config["method_definitions"]
    plus = defined["lp_plus"]
    has_calibration = plus.get("learner") == "mlregret.PairwiseSVM"
    converged = dict(plus if has_calibration else _PAPER["method_definitions"]["lp_plus"])
    converged["parameters"] = converged["parameters"] | {"calibration": "converged"}
    # A fit of its own, which holds rows out, so that the default run's is left alone.
    searching = plus | {"alpha": "search", "options": {"validate": True}}
    definitions = {"lp_svm": defined["lp_svm"], "lp_plus_search": searching}
    by_suffix = {"": plus, "_converged": converged, "_platt": defined["lp_plus_platt"]}
    for suffix, variant in by_suffix.items():
        definitions[f"lp_plus{suffix}"] = variant
        unshrunk = {key: value for key, value in variant.items() if key != "alpha"}
        definitions[f"lp_psvm{suffix}"] = unshrunk | {"type": "lp_mode"}
    return {name: Method.from_config(d, config["alpha"]) for name, d in definitions.items()}


def _changes(config: Config, name: str) -> list[str]:
    """Describe how a method differs from the paper's of that name."""
    ours = _method(config, name)
    theirs = _method(_PAPER, name)
    if (ours.type, ours.model) != (theirs.type, theirs.model):
        return [f"The method {name} is redefined"]
    return _differences("", ours.decoding, theirs.decoding, list(theirs.decoding))


def _dataset_changes(config: Config, name: str) -> list[str]:
    """Describe how a data set, or its folds, differ from the paper's of that name."""
    ours = config["dataset_definitions"][name]
    theirs = _PAPER["dataset_definitions"][name]
    if ours | {"optional": None} != theirs | {"optional": None}:
        return [f"The data set {name} is redefined"]
    if "synthetic" in ours:
        return _differences("synthetic.", config["synthetic"], _PAPER["synthetic"], ["instances"])
    return _differences("", config, _PAPER, ["folds", "splitter"])


def _differences(prefix: str, ours: Config, theirs: Config, keys: list[str]) -> list[str]:
    return [f"{prefix}{k} is {ours[k]}, not {theirs[k]}" for k in keys if ours[k] != theirs[k]]
