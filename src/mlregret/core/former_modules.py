"""Modules that have moved, under the names by which older pickles and configs know them."""

from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

_NOW_AT = {
    "core.measures.own": "core.measures.guessed",
    "core.mixture": "core.distribution",
    "distribution": "core.distribution",
    "errors": "core.errors",
    "experiment.estimators": "experiment.building",
    "learners.calibration": "learners.svm.calibration",
    "learners.chain_model": "learners.chain.prefix_tree",
    "learners.pair_machines": "learners.svm.machines",
    "learners.pairwise_svm": "learners.svm.pairwise",
    "learners.plain": "learners.stand_ins",
}


class FormerModules:
    """Finds and loads those modules, as an entry of `sys.meta_path`."""

    def find_spec(self, name: str, *_: object, **__: object) -> ModuleSpec | None:
        package, _dot, rest = name.partition(".")
        loader: Any = self
        return ModuleSpec(name, loader) if package == "mlregret" and rest in _NOW_AT else None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        moved = import_module(f"mlregret.{_NOW_AT[module.__name__.partition('.')[2]]}")
        vars(module).update({k: v for k, v in vars(moved).items() if not k.startswith("__")})
