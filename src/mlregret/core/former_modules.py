"""Modules that have moved, under the names by which older pickles and configs know them."""

from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

_NOW_AT = {
    "core.arithmetic": "core.distributions.arithmetic",
    "core.conditioned": "core.distributions.conditioned",
    "core.distribution": "core.distributions.distribution",
    "core.estimate": "core.distributions.estimate",
    "core.independent": "core.distributions.independent",
    "core.loss": "core.measures",
    "core.measures.own": "core.measures.guessed",
    "core.mixture": "core.distributions.distribution",
    "core.rules": "core.distributions.label_rules",
    "core.shrinkage": "learners.baselines.shrinkage",
    "core.trellis": "core.distributions.trellis",
    "data.cells": "data.columns.cells",
    "data.compound": "data.columns.compound",
    "data.dates": "data.columns.dates",
    "data.download": "data.sources.download",
    "data.features": "data.columns.features",
    "data.folds": "data.splitters.mulan_folds",
    "data.given_labels": "data.labels.given_labels",
    "data.guessing": "data.columns.guessing",
    "data.label_columns": "data.labels.label_columns",
    "data.label_files": "experiment.outside.label_files",
    "data.label_sources": "data.labels.label_sources",
    "data.labelling": "data.labels.tags",
    "data.predicted_columns": "experiment.outside.predicted_columns",
    "data.readers.arff_file": "data.readers.arff.file",
    "data.readers.arff_header": "data.readers.arff.header",
    "data.readers.arff_hierarchy": "data.readers.arff.hierarchy",
    "data.readers.arff_rows": "data.readers.arff.rows",
    "data.readers.delimited_file": "data.readers.delimited.file",
    "data.readers.delimited_rows": "data.readers.delimited.rows",
    "data.readers.excel_file": "data.readers.excel.file",
    "data.readers.excel_sheet": "data.readers.excel.sheet",
    "data.row_keys": "experiment.outside.row_keys",
    "data.rule_files": "data.labels.rule_files",
    "data.samples": "data.sources.samples",
    "data.synthetic": "data.sources.synthetic",
    "data.tag_checks": "data.labels.tag_checks",
    "data.tag_forms": "data.labels.tag_forms",
    "data.tag_lists": "data.labels.tag_lists",
    "data.vectors": "data.columns.vectors",
    "distribution": "core.distributions.distribution",
    "errors": "core.errors",
    "experiment.building": "models.building",
    "experiment.config": "models.config",
    "experiment.doubts": "tagging.doubts",
    "experiment.estimators": "models.building",
    "experiment.fitting": "models.fitting",
    "experiment.learner_types": "models.learner_types",
    "experiment.method_types": "models.method_types",
    "experiment.methods": "models.methods",
    "experiment.model_file": "models.model_file",
    "experiment.new_estimates": "tagging.new_estimates",
    "experiment.object_tree": "models.object_tree",
    "experiment.pipelines": "models.pipelines",
    "learners.adapter": "learners.baselines.adapter",
    "learners.calibration": "learners.svm.calibration",
    "learners.chain_model": "learners.chain.prefix_tree",
    "learners.constant": "learners.baselines.constant",
    "learners.explanation": "tagging.explanation",
    "learners.former_formats": "learners.saving.former_formats",
    "learners.joint.boosting": "learners.joint.members.boosting",
    "learners.joint.candidates": "learners.joint.layers.candidates",
    "learners.joint.classifier": "learners.joint.members.classifier",
    "learners.joint.copy_layer": "learners.joint.layers.copy_layer",
    "learners.joint.encoded_text": "learners.joint.members.encoders.encoded_text",
    "learners.joint.encoder": "learners.joint.members.encoders.former_encoder",
    "learners.joint.finetuning": "learners.joint.members.encoders.finetuning",
    "learners.joint.forest": "learners.joint.members.forest",
    "learners.joint.given_probabilities": "learners.joint.members.given_probabilities",
    "learners.joint.hierarchy": "learners.joint.layers.hierarchy",
    "learners.joint.kernel": "learners.joint.members.kernel",
    "learners.joint.label_layer": "learners.joint.layers.label_layer",
    "learners.joint.local_kernel": "learners.joint.members.local_kernel",
    "learners.joint.network": "learners.joint.members.network",
    "learners.joint.partial_rows": "learners.joint.layers.partial_rows",
    "learners.joint.set_layer": "learners.joint.layers.set_layer",
    "learners.joint.softmax": "learners.joint.layers.softmax",
    "learners.joint.svms": "learners.joint.members.svms",
    "learners.joint.trees": "learners.joint.members.trees",
    "learners.linear": "learners.baselines.linear",
    "learners.lp_plus": "learners.baselines.lp_plus",
    "learners.mlknn": "learners.baselines.mlknn",
    "learners.pair_machines": "learners.svm.machines",
    "learners.pairwise_svm": "learners.svm.pairwise",
    "learners.plain": "learners.saving.stand_ins",
    "learners.powerset": "learners.baselines.powerset",
    "learners.rakel": "learners.baselines.rakel",
    "learners.relevance": "learners.baselines.relevance",
    "learners.stand_ins": "learners.saving.stand_ins",
    "learners.stored": "learners.saving.stored",
    "learners.text_terms": "learners.text.terms",
    "tagging.automation": "tagging.promises.automation",
    "tagging.cuts": "tagging.promises.cuts",
}


class FormerModules:
    """Finds and loads those modules, as an entry of `sys.meta_path`."""

    def find_spec(self, name: str, *_: object, **__: object) -> ModuleSpec | None:
        """Offer to load the module, if its name is a former one."""
        package, _dot, former_name = name.partition(".")
        if package != "mlregret" or former_name not in _NOW_AT:
            return None
        loader: Any = self
        return ModuleSpec(name, loader)

    def create_module(self, spec: ModuleSpec) -> None:
        """Leave it to Python to make an empty module."""

    def exec_module(self, module: ModuleType) -> None:
        """Fill the empty module with the names of the one that took its place."""
        former_name = module.__name__.removeprefix("mlregret.")
        moved = import_module(f"mlregret.{_NOW_AT[former_name]}")
        for name, value in vars(moved).items():
            if not name.startswith("__"):
                setattr(module, name, value)
