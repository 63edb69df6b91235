"""`Tagger`: a fitted model that takes rows as a program has them, and names their labels."""

from collections.abc import Iterable, Iterator, Mapping
from copy import copy
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.pipeline import Pipeline

from mlregret.core.added_columns import named_apart
from mlregret.core.distributions.distribution import LabelSetDistribution
from mlregret.core.distributions.label_rules import LabelRules
from mlregret.core.errors import InputError
from mlregret.core.measures import LossLike, resolve
from mlregret.core.messages import without_progress
from mlregret.core.version import __version__
from mlregret.data.columns.compound import source_columns
from mlregret.data.labels.rule_files import read_rules
from mlregret.data.new_rows import Block
from mlregret.data.readers.frame import IN_MEMORY
from mlregret.models.config import Config
from mlregret.models.model_file import damaged, read_model, save_model
from mlregret.storage.atomic import StrPath
from mlregret.tagging.about import Facts, summary
from mlregret.tagging.answers import Answer, answers_for
from mlregret.tagging.checking.check import Checker
from mlregret.tagging.checking.inputs import checked_rows, refreshed_reference
from mlregret.tagging.checking.result import Check
from mlregret.tagging.columns import tags_of
from mlregret.tagging.fitting import (
    HOW_TO_FIT,
    LabelledRows,
    config_for,
    fit_with_reference,
    read_labelled,
)
from mlregret.tagging.former_formats import upgraded_parts
from mlregret.tagging.memory_rows import Rows, index_of, is_one_row, read_rows
from mlregret.tagging.new_estimates import estimates_for
from mlregret.tagging.promises.automation import Automation
from mlregret.tagging.promises.familiar import Familiar
from mlregret.tagging.promises.making import ReferenceMaker
from mlregret.tagging.promises.reference import Reference
from mlregret.tagging.promises.shift import ShiftTest
from mlregret.tagging.promises.stored_parts import check_promise_parts
from mlregret.tagging.question import Question
from mlregret.tagging.scores import scores_on
from mlregret.tagging.turns import TURN


class Tagger:
    """A fitted model with the names of its columns and labels. Get one from `fit` or `load`.

    Rows may be a text, a dict, a list of either, or a DataFrame. Columns are matched by name, and
    others are ignored. A matrix or a `Dataset` must have the training data's columns. Several
    threads may call one tagger.
    """

    _pipeline: Pipeline
    _facts: Facts
    #: What promises rest on, and what the training rows were like. Only `joint` has them.
    _reference: Reference | None
    _familiar: Familiar | None
    #: The cuts that have been chosen so far, by loss, promise and level.
    _automations: dict[tuple[LossLike, str, float], Automation]

    def __init__(
        self,
        pipeline: Pipeline,
        facts: Facts,
        reference: Reference | None = None,
        familiar: Familiar | None = None,
    ) -> None:
        self._pipeline = pipeline
        self._facts = facts
        self._reference = reference
        self._familiar = familiar
        self._automations = {}

    @classmethod
    def fit(
        cls,
        dataset: LabelledRows,
        method: str = "joint",
        *,
        sample_weight: ArrayLike | None = None,
        seed: int | None = None,
        n_jobs: int = 1,
        config: Config | None = None,
        **options: Any,
    ) -> Self:
        """Fit a method on all the rows, as `mlregret fit` does.

        Parameters
        ----------
        dataset : DataFrame, path or Dataset
            The rows, with their features and their labels.
        method : str
            The name of a method in the config.
        sample_weight : array or None
            How much each row counts.
        seed : int or None
            By default that of the config, which is 1.
        n_jobs : int
            The number of threads.
        config : dict or None
            What a config file would hold.
        **options
            Those of `load_dataset`, such as `text` and `tags`, say how to read a DataFrame or a
            file. Others go to the method, as `encoder` or `extra_members` to `JointModel`.
        """
        if not isinstance(method, str):
            raise InputError(f"the second argument names a method; {HOW_TO_FIT}")
        config = config_for(method, seed, config)
        data, parameters = read_labelled(dataset, options, config)
        fit, reference, familiar = fit_with_reference(
            data, config, parameters, n_jobs, sample_weight
        )
        facts = Facts(
            mlregret=__version__,
            method=method,
            seed=config["seed"],
            chosen=fit.chosen,
            label_names=list(data.label_names),
            layout=data.layout,
            rows=len(data.Y),
            label_counts=(data.Y == 1).sum(axis=0).tolist(),
            untagged_rows=int((data.Y == 0).all(axis=1).sum()),
        )
        return cls(fit.pipeline, facts, reference, familiar)

    @classmethod
    def load(cls, path: StrPath, trust: bool = False, encoder: StrPath | None = None) -> Self:
        """Load a saved model.

        Parameters
        ----------
        path : path
            The file that `save` or `mlregret fit` wrote.
        trust : bool
            Allow a model with someone's own learner or loss, which runs code when it is loaded.
        encoder : path or None
            Where the model's text encoder is, if it has moved.
        """
        pipeline, about = read_model(path, trust, with_parts=True)
        tagger = cls(pipeline, Facts.read(about), **upgraded_parts(about["parts"]))
        try:
            check_promise_parts(pipeline[-1], tagger._reference, tagger._familiar)
        except ValueError as error:
            raise damaged(path) from error
        if encoder:
            if not (encoders := tagger._encoders()):
                raise InputError(f"{path} was fitted with no encoder, so leave `encoder=` out")
            folder = Path(encoder)
            for own in encoders:
                own.name = str(folder.resolve() if folder.is_dir() else encoder)
        return tagger

    def save(self, path: StrPath) -> None:
        """Write the model file that `load`, `load_model` and `mlregret predict` read.

        Parameters
        ----------
        path : path
            The file to write.
        """
        parts = {"reference": self._reference, "familiar": self._familiar}
        save_model(path, self._pipeline, asdict(self._facts), parts if self._reference else None)

    @property
    def label_names(self) -> list[str]:
        """Return the labels, in the order of the output's columns."""
        return list(self._facts.label_names)

    @property
    def layout(self) -> dict[str, Any]:
        """Return how the training file was read, as in `Dataset`."""
        return self._facts.layout

    @property
    def chosen(self) -> dict[str, Any]:
        """Return the values that were chosen from the method's grid, if it has one."""
        return self._facts.chosen

    @property
    def about(self) -> dict[str, Any]:
        """Return what the model is, as a mapping.

        Its keys are `method`, `rows`, `columns`, `label_names`, `label_counts`, `encoder`,
        `version`, `seed`, `chosen`, `scores`, which were reached on rows that the model had not
        seen, and `basis`, which is what its promises take for granted. A model from before format 4
        has None for `rows` and `label_counts`.
        """
        facts = self._facts
        counts = facts.label_counts
        return {
            "method": facts.method,
            "rows": facts.rows,
            "columns": list(source_columns(self.layout["features"], self.layout["columns"])),
            "label_names": self.label_names,
            "label_counts": counts and dict(zip(facts.label_names, counts, strict=True)),
            "encoder": next((encoder.name for encoder in self._encoders()), None),
            "version": facts.mlregret,
            "seed": facts.seed,
            "chosen": dict(facts.chosen),
            "scores": dict(self._scores),
            "basis": self._reference and self._reference.basis,
        }

    def __repr__(self) -> str:
        return "Tagger: " + summary(self.about).replace("\n", "\n  ")

    def with_rules(self, rules: StrPath | Mapping[str, Any]) -> Self:
        """Return a tagger that also obeys a rules file, or the mapping that one would hold.

        Parameters
        ----------
        rules : path or dict
            With any of the keys `implies`, `at_most_one` and `at_least_one`.
        """
        name, model = self._pipeline.steps[-1]
        obedient = copy(model).obey(LabelRules.from_names(read_rules(rules), self.label_names))
        pipeline = copy(self._pipeline)
        pipeline.steps = [*pipeline.steps[:-1], (name, obedient)]
        return type(self)(pipeline, self._facts, self._reference, self._familiar)

    def tag(
        self,
        rows: Rows,
        loss: LossLike = "hamming",
        *,
        given: bool = False,
        precision: float | None = None,
        recall: float | None = None,
    ) -> Any:
        """Return a list of label names for one row, and a list of such lists for several.

        Parameters
        ----------
        rows, loss, given, precision, recall
            As in `predict`.
        """
        if resolve(loss).takes != "labels":
            raise InputError(f"{resolve(loss).title} gives scores and no tags; call predict")
        answer = self._ask(rows, Question(loss, given=given, precision=precision, recall=recall))
        tags = tags_of(answer.values, self.label_names)
        return tags[0] if is_one_row(rows, self.layout) else tags

    def probabilities(self, rows: Rows, *, given: bool = False) -> pd.DataFrame:
        """Return each label's probability, with a column per label.

        Parameters
        ----------
        rows, given
            As in `predict`.
        """
        return self.predict(rows, probabilities=True, given=given)

    def distribution(self, rows: Rows, *, given: bool = False) -> LabelSetDistribution:
        """Return a distribution over label sets for each row, with labels as in `label_names`.

        Parameters
        ----------
        rows, given
            As in `predict`.
        """
        model = self._pipeline[-1]
        with TURN:
            found = list(estimates_for(self._pipeline, self._read(rows, given), IN_MEMORY))
            if not found:
                raise InputError("there are no rows")
            [(estimate, _)] = found
            return LabelSetDistribution.of(model.as_read(estimate, resolve(model.loss)))

    def predict(
        self,
        rows: Rows,
        loss: LossLike = "hamming",
        *,
        probabilities: bool = False,
        top: int | None = None,
        given: bool = False,
        auto: float | None = None,
        precision: float | None = None,
        recall: float | None = None,
        explain: bool = False,
    ) -> pd.DataFrame:
        """Return the table that `mlregret predict` writes: a column per label, and any asked for.

        Parameters
        ----------
        rows : text, dict, list, Series or DataFrame
            The rows to label.
        loss : name, function or Loss
            What the prediction should minimise, such as "subset" or `losses.costs(1, 5)`.
        probabilities : bool
            Give each label's probability, in place of 0 or 1.
        top : int or None
            Add so many of the most probable label sets.
        given : bool
            Keep the labels that the rows have, and predict the others.
        auto, precision, recall : float or None
            The level of one of these promises. It adds the columns `confidence` and `decision`.
        explain : bool
            Add the column `why`, with the words or columns behind each tag.
        """
        question = Question(
            loss,
            probabilities=probabilities,
            top=top,
            given=given,
            auto=auto,
            precision=precision,
            recall=recall,
            explain=explain,
        )
        answer = self._ask(rows, question)
        table = pd.DataFrame(answer.values, index_of(rows, self.layout), self.label_names)
        return table.assign(**named_apart(answer.more, self.label_names))

    def check(
        self,
        rows: LabelledRows,
        auto: float | None = None,
        precision: float | None = None,
        recall: float | None = None,
        *,
        loss: LossLike = "hamming",
        **options: Any,
    ) -> Check:
        """Tell whether the model still works on new rows, as `mlregret check` does.

        Parameters
        ----------
        rows : DataFrame, path or Dataset
            A random sample of new rows. With no labels, they can only be tested for shift.
        auto, precision, recall : float or None
            The level of the promise to check.
        loss : name, function or Loss
            What the tags are predicted for.
        **options
            Those of `load_dataset`, where the rows are not written as the training rows were.
        """
        question = Question(loss, auto=auto, precision=precision, recall=recall)
        if resolve(loss).takes != "labels":
            raise InputError(f"{resolve(loss).title} gives scores, and a check needs tags")
        with TURN:
            checker = Checker(
                pipeline=self._pipeline,
                facts=self._facts,
                reference=self._reference,
                at_fit=dict(self._scores),
                question=question,
                automation=self._automation(question) if question.promise else None,
                shift=self._shift_test(),
            )
            return checker.check(checked_rows(rows, self._facts, options))

    def refreshed(self, rows: LabelledRows, **options: Any) -> Self:
        """Return a tagger whose promises rest on these labelled rows. Nothing is fitted again.

        Parameters
        ----------
        rows, **options
            As in `check`.
        """
        reference, familiar = self._promise_parts("refreshing")
        maker = ReferenceMaker(self._pipeline, familiar, self.layout, self.label_names)
        with TURN:
            checked = checked_rows(rows, self._facts, options)
            reference = refreshed_reference(maker, checked, reference)
        return type(self)(self._pipeline, self._facts, reference, familiar)

    def answers(
        self, blocks: Iterable[Block], question: Question, source: StrPath
    ) -> Iterator[Answer]:
        """Yield the answer for each block of a file, which messages call `source`."""
        has_probabilities = hasattr(self._pipeline, "predict_proba")
        if (question.probabilities or question.top) and not has_probabilities:
            raise InputError(f"{self._facts.method} gives no probabilities; fit joint instead")
        automation = self._automation(question) if question.promise else None
        return answers_for(
            self._pipeline, self._facts, blocks, question, automation, self._shift_test(), source
        )

    def _read(self, rows: Rows, given: bool) -> list[Block]:
        return read_rows(rows, self.layout, self.label_names if given else [])

    def _ask(self, rows: Rows, question: Question) -> Answer:
        with TURN:
            answers = list(self.answers(self._read(rows, question.given), question, IN_MEMORY))
        return answers[0] if answers else Answer({}, np.zeros((0, len(self.label_names))), {})

    def _automation(self, question: Question) -> Automation:
        """Return the cut that keeps the question's promise, which is chosen only once."""
        promise = str(question.promise)
        reference, familiar = self._promise_parts(f"`{promise}=`")
        key = question.loss, promise, question.level
        if key not in self._automations:
            with without_progress():
                self._automations[key] = Automation(
                    self._pipeline[-1], reference, familiar, self.layout["features"], question
                )
        return self._automations[key]

    def _promise_parts(self, needed_by: str) -> tuple[Reference, Familiar]:
        if not (self._reference and self._familiar):
            raise InputError(
                f"{needed_by} needs held-out rows, which this model of {self._facts.method} lacks: "
                "only joint keeps them, from format 3 on. It must be fitted again, as joint"
            )
        return self._reference, self._familiar

    def _shift_test(self) -> ShiftTest | None:
        if not (self._reference and self._reference.profile and self._familiar):
            return None
        features = self.layout["features"]
        return ShiftTest(self._reference.profile, self._familiar, features, self.label_names)

    def _encoders(self) -> list[Any]:
        members = getattr(self._pipeline[-1], "members_", ())
        return [member.encoder for member in members if hasattr(member, "encoder")]

    @cached_property
    def _scores(self) -> dict[str, float]:
        """Score the reference rows, or else the rows that the method held out, if it did."""
        model = self._pipeline[-1]
        with TURN, without_progress():
            if self._reference:
                return scores_on(model, (own for _, own in self._reference.estimates(model)))
            if model.held_out_ is None:
                return {}
            return scores_on(model, [replace(model.held_out_, held_out=model.held_out_)])

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_about" in state:  # a pickle from the time of format 3
            facts = Facts.read(state["_about"])
            state = vars(Tagger(state["_pipeline"], facts, **upgraded_parts(state["_parts"])))
        vars(self).update(state)
