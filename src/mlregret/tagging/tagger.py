"""`Tagger`: a fitted model that takes rows as a program has them, and names their labels."""

from collections.abc import Iterable, Iterator, Mapping
from copy import copy
from dataclasses import dataclass, replace
from pathlib import Path
from threading import RLock
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from mlregret.core.arrays import FloatMatrix
from mlregret.core.distributions.distribution import LabelSetDistribution
from mlregret.core.distributions.label_rules import LabelRules
from mlregret.core.errors import InputError
from mlregret.core.limits import Limits
from mlregret.core.measures import Loss, LossLike, resolve
from mlregret.core.messages import say, warn, without_progress
from mlregret.core.seeds import whole_file_seed
from mlregret.core.version import __version__
from mlregret.data.dataset import Dataset
from mlregret.data.description import check_dataset, describe
from mlregret.data.labels.rule_files import read_rules
from mlregret.data.new_rows import Block
from mlregret.models.config import Config, load_config
from mlregret.models.fitting import fit_model
from mlregret.models.methods import Method, Model
from mlregret.models.model_file import read_model, save_model
from mlregret.models.pipelines import check_method
from mlregret.storage.atomic import StrPath
from mlregret.tagging.automation import PROMISES, Automation
from mlregret.tagging.columns import Columns, tags_of, top_columns
from mlregret.tagging.explanation import explain
from mlregret.tagging.familiar import Familiar
from mlregret.tagging.held_out import HeldOut, sample_of
from mlregret.tagging.memory_rows import SOURCE, Rows, is_one_row, read_rows, with_layout
from mlregret.tagging.new_estimates import estimates_for

#: Calls take turns, for they share tokenisers, caches, the logger's level and users' learners.
_TURN = RLock()
_MANY_UNLIKE = 0.1


@dataclass(frozen=True)
class Question:
    """What is asked about each row. `Tagger.predict` describes the fields."""

    loss: LossLike = "hamming"
    probabilities: bool = False
    top: int | None = None
    given: bool = False
    auto: float | None = None
    precision: float | None = None
    recall: float | None = None
    explain: bool = False


class Tagger:
    """A fitted model with the names of its columns and labels. Get one from `fit` or `load`.

    Rows may be a text, a dict, a list of either, or a DataFrame. Columns are matched by name, and
    others are ignored. A matrix or a `Dataset` must have the training data's columns. Several
    threads may call one tagger.
    """

    def __init__(self, pipeline: Pipeline, about: dict[str, Any], parts: dict[str, Any]) -> None:
        self._pipeline = pipeline
        self._about = about
        self._parts = parts
        self._automations: dict[tuple[LossLike, str, float], Automation] = {}

    @property
    def label_names(self) -> list[str]:
        return list(self._about["label_names"])

    @property
    def layout(self) -> dict[str, Any]:
        """Return how the training file was read, as in `Dataset`."""
        return self._about["layout"]

    @property
    def chosen(self) -> dict[str, Any]:
        """Return the values that were chosen from the method's grid, if it has one."""
        return self._about["chosen"]

    @classmethod
    def fit(
        cls,
        dataset: Dataset,
        method: str = "joint",
        *,
        seed: int | None = None,
        n_jobs: int = 1,
        config: Config | None = None,
        **parameters: Any,
    ) -> Self:
        """Fit a method on all the rows, as `mlregret fit` does.

        `config` is what a config file would hold. `parameters` go to the method, as `encoder` or
        `extra_members` to `JointModel`.
        """
        seeded = {} if seed is None else {"seed": seed}
        config = load_config((config or {}) | {"methods": [method]} | seeded)
        model = model_named(method, config)
        data = with_layout(dataset)
        model = replace(model, parameters=model.parameters | parameters)
        limits = Limits(**config["limits"])
        held_out = list[HeldOut]()
        check_data(model, data, limits, "the data set")
        pipeline, chosen = fit_model(
            *(model, data, whole_file_seed(config["seed"]), limits, True, n_jobs),
            observer=lambda blocks: held_out.extend(sample_of(blocks)),
        )
        about = {"mlregret": __version__, "method": method, "seed": config["seed"]}
        about |= {"chosen": chosen, "label_names": list(data.label_names), "layout": data.layout}
        parts = {}
        if model.kind.takes_members:
            parts = {"held_out": list(map(tuple, held_out)), "familiar": tuple(Familiar.of(data))}
        return cls(pipeline, about, parts)

    @classmethod
    def load(cls, path: StrPath, trust: bool = False, encoder: StrPath | None = None) -> Self:
        """Load a saved model. `trust` is `load_model`'s; `encoder` is where its encoder is now."""
        pipeline, about = read_model(path, trust, with_parts=True)
        members = getattr(pipeline[-1], "members_", ())
        encoders = [member.encoder for member in members if hasattr(member, "encoder")]
        if encoder and not encoders:
            raise InputError(f"{path} was fitted with no encoder, so leave --encoder out")
        for own in encoders if encoder else ():
            own.name = str(Path(str(encoder)).resolve() if Path(str(encoder)).is_dir() else encoder)
        return cls(pipeline, about, about.pop("parts"))

    def save(self, path: StrPath) -> None:
        """Write the model file that `load`, `load_model` and `mlregret predict` read."""
        save_model(path, self._pipeline, self._about, self._parts)

    def with_rules(self, rules: StrPath | Mapping[str, Any]) -> Self:
        """Return a tagger that also obeys a rules file, or the mapping that one would hold."""
        pipeline = copy(self._pipeline)
        name, model = self._pipeline.steps[-1]
        model = copy(model).obey(LabelRules.from_names(read_rules(rules), self.label_names))
        pipeline.steps = [*pipeline.steps[:-1], (name, model)]
        return type(self)(pipeline, self._about, self._parts)

    def tag(
        self,
        rows: Rows,
        loss: LossLike = "hamming",
        *,
        given: bool = False,
        precision: float | None = None,
        recall: float | None = None,
    ) -> Any:
        """Return a list of label names for one text or dict, and otherwise a list of such lists."""
        if resolve(loss).takes != "labels":
            raise InputError(f"{resolve(loss).title} gives scores and no tags; call predict")
        values, _ = self._ask(rows, Question(loss, given=given, precision=precision, recall=recall))
        tags = tags_of(values, self.label_names)
        return tags[0] if is_one_row(rows) else tags

    def probabilities(self, rows: Rows, *, given: bool = False) -> pd.DataFrame:
        """Return each label's probability, with a column per label."""
        return self.predict(rows, probabilities=True, given=given)

    def distribution(self, rows: Rows, *, given: bool = False) -> LabelSetDistribution:
        """Return a distribution over label sets for each row, with labels as in `label_names`."""
        model = self._pipeline[-1]
        with _TURN:
            if not (found := list(estimates_for(self._pipeline, self._read(rows, given), SOURCE))):
                raise InputError("there are no rows")
            return LabelSetDistribution.of(model.as_read(found[0][0], resolve(model.loss)))

    def predict(self, rows: Rows, loss: LossLike = "hamming", **options: Any) -> pd.DataFrame:
        """Return the table that `mlregret predict` writes: a column per label, and any asked for.

        Parameters
        ----------
        loss : a name, a function, or a loss such as `losses.costs(1, 5)`
        probabilities : True for each label's probability, in place of 0 or 1
        top : the number of most probable label sets to add
        given : True to keep the labels that the rows have, and predict the others
        auto, precision, recall : the level of one of these, which adds `confidence` and `decision`
        explain : True to add `why`, the words or columns behind each tag
        """
        values, more = self._ask(rows, Question(loss, **options))
        for name in more.keys() & self.label_names:
            raise InputError(f"the output would have two columns named '{name}'")
        index = rows.index if isinstance(rows, pd.DataFrame | pd.Series) else None
        return pd.DataFrame(values, index, self.label_names).assign(**more)

    def answers(
        self, blocks: Iterable[Block], question: Question, source: StrPath
    ) -> Iterator[tuple[Columns, FloatMatrix, Columns]]:
        """Yield each block's kept columns, its rows by labels, and its further columns."""
        model = self._pipeline[-1]
        names = self.label_names
        loss = resolve(question.loss)
        automation = self._checked(question, loss)
        rows = 0
        unlike = 0
        for estimate, block in estimates_for(self._pipeline, blocks, source):
            more: Columns = {}
            with without_progress():
                if automation:
                    values, confidence, is_safe = automation.decide(estimate)
                    is_unlike = Familiar(*self._parts["familiar"]).is_unlike(block.X, block.unseen)
                    decision = np.where(is_safe & ~is_unlike, "auto", "review")
                    more = {"confidence": confidence.tolist(), "decision": decision.tolist()}
                    rows = rows + len(values)
                    unlike = unlike + is_unlike.sum()
                elif question.probabilities:
                    values = model.marginals_of(estimate)
                else:
                    values = model.decode(estimate, loss)
                if question.top is not None:
                    more.update(top_columns(model.as_read(estimate, loss), names, question.top))
                if question.explain:
                    why = explain(self._pipeline, block.X, values, self.layout["features"])
                    more["why"] = [{names[label]: row[label] for label in row} for row in why]
            yield block.kept, values, more
        if unlike:
            (warn if unlike > _MANY_UNLIKE * rows else say)(
                f"{source}: {unlike:,} of {rows:,} rows are unlike the training data, and go to "
                "review; they have many unseen words, or values that are far out, unseen or missing"
            )

    def _read(self, rows: Rows, given: bool) -> list[Block]:
        return read_rows(rows, self.layout, self.label_names if given else [])

    def _ask(self, rows: Rows, question: Question) -> tuple[FloatMatrix, Columns]:
        with _TURN:
            answers = list(self.answers(self._read(rows, question.given), question, SOURCE))
        return answers[0][1:] if answers else (np.zeros((0, len(self.label_names))), {})

    def _checked(self, question: Question, loss: Loss) -> Automation | None:
        """Refuse a question that has no answer. Return the automation that it asks for, if any."""
        method = self._about["method"]
        if (question.probabilities or question.top) and not hasattr(
            self._pipeline, "predict_proba"
        ):
            raise InputError(f"{method} gives no probabilities; fit joint instead")
        asked = [name for name in PROMISES if getattr(question, name) is not None]
        if (asked or question.explain) and (question.probabilities or loss.takes != "labels"):
            raise InputError(f"--{[*asked, 'explain'][0]} needs tags, not scores or probabilities")
        if not asked:
            return None
        name = asked[0]
        level = getattr(question, asked[0])
        if len(asked) > 1 or not 0 < level < 1:
            raise InputError("give one of --auto, --precision and --recall, between 0 and 1")
        if not PROMISES[name].is_about_rows and loss is not resolve("hamming"):
            raise InputError(f"--{name} chooses the tags itself, so leave out --loss and --costs")
        if question.given:
            raise InputError(f"--{name} is certified for rows with no labels, so leave out --given")
        if not self._parts:
            raise InputError(
                f"--{name} needs held-out rows, which this model of {method} lacks: only joint "
                "keeps them, from format 3 on. It must be fitted again, with --method joint"
            )
        if (key := (question.loss, name, level)) not in self._automations:
            held_out = [HeldOut(*block) for block in self._parts["held_out"]]
            with without_progress():
                automation = Automation(self._pipeline[-1], held_out, loss, PROMISES[name], level)
            self._automations[key] = automation
        self._automations[key].announce()
        return self._automations[key]


def model_named(name: str, config: Config) -> Model:
    """Return the model of a configured method, having checked that it can be built."""
    method = Method.from_config(config["method_definitions"][name], config["alpha"])
    check_method(name, method)
    return method.standalone_model


def check_data(model: Model, data: Dataset, limits: Limits, source: str) -> dict[str, Any]:
    """Refuse data that the model cannot be fitted on. Return their description."""
    check_dataset(data, source, 1, limits)
    about = describe(data, test_start=len(data.Y))
    model.check_data(about, limits, source)
    return about
