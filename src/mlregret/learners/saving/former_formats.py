"""What the model files and pickles of earlier releases lack, and how to make up for it.

The numbers here are those that the releases had in their code. They must never change.
"""

from typing import Any

from mlregret.core.distributions.estimate import Estimate

#: An object's stored attributes, by their keys in a model file.
State = dict[str, Any]

#: By a class's stored name, the values of attributes that an older file does not hold.
_MISSING: dict[str, State] = {
    "binary_relevance": {"loss": "hamming", "n_jobs": None},
    "chain": {
        "seed_": 0,
        "transformer_": None,
        "max_enumerated_": 10,
        "max_prefixes_": 2**18,
        "samples_": 1000,
    },
    "joint": {
        "extra_members": (),
        "encoder": None,
        "finetune": False,
        "evidence": None,
        "names": None,
        "copy_layer_": None,
        "scarce_": [],
    },
    "joint_forest": {"scarce": []},
    "joint_kernel": {"keys": None, "novelties": None},
    "joint_label_layer": {"max_log_odds": 15, "max_output": float("inf"), "sees_standing": False},
    "joint_local_kernel": {"keys": None},
    "joint_networks": {"ceiling": 16, "sure": 4},
    "joint_svms": {"steps": None},
    "joint_set_layer": {
        "max_candidates": 48,
        "max_scanned": 1000,
        "least_rest": 1e-6,
        "max_log_odds": 15,
    },
    "label_powerset": {"loss": "subset"},
    "learner_wrapper": {"validate": False, "random_state": None, "certain_score_": 1e9},
    "method": {"held_out_": None, "label_names_": None},
    "platt_calibration": {"pair_floor": 1e-7, "floor": 1e-15},
    "preprocessor": {
        "dense_cells": None,
        "levels_": {},
        "texts_": {},
        "many_sparse": False,
        "min_rows": 2,
    },
    "probabilistic_chain": {"n_jobs": None},
    "scaler": {"text_weight": 30**0.5, "limit": float("inf"), "sources": []},
    "text_features": {"new_idf_": 0.0},
    "text_encoder": {"names_symbols": False},
    "weka_calibration": {"limits": (1e-3, 100_000, 1e-15, 2.0**30)},
}


def _flat_lp_plus(state: State) -> State:
    """Unpack the LabelPowerset and the held-out arrays that the first release kept in LP+."""
    if "_powerset" in state:
        state = vars(state.pop("_powerset")) | state
    if "_validation" in state:
        label_sets, probabilities, frequencies, truth = state.pop("_validation")
        state["held_out_"] = Estimate(
            label_sets=label_sets, probabilities=probabilities, frequencies=frequencies, truth=truth
        )
    return state


def _with_spellings(state: State) -> State:
    """Let its hash stand for each term, as format 2 kept no words."""
    if "terms_" in state and "spellings_" not in state:
        state["spellings_"] = "\n".join(f"#{term:x}" for term in state["terms_"].tolist())
    return state


#: By a class's stored name, a function that rearranges an older state and leaves a newer alone.
_REARRANGED = {"lp_plus": _flat_lp_plus, "text_features": _with_spellings}


def upgraded(name: str, state: State) -> State:
    """Return the stored state of an object of any release, as this release would have stored it."""
    # scikit-learn takes an estimator for fitted if any attribute's name ends in "_".
    is_fitted = any(key.endswith("_") for key in state)
    defaults = {
        key: value
        for key, value in _MISSING.get(name, {}).items()
        if is_fitted or not key.endswith("_")
    }
    if name in _REARRANGED:
        state = _REARRANGED[name](dict(state))
    return defaults | state
