"""What a fit leaves behind: enough to decode and score any loss without refitting."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, groupby, islice
from posixpath import basename, dirname
from typing import Any

import numpy as np

from mlregret.core.arrays import FloatMatrix, IntVector, LabelMatrix
from mlregret.core.distributions.estimate import Estimate
from mlregret.core.distributions.label_rules import LabelRules
from mlregret.core.measures import LossLike, resolve
from mlregret.models.methods import Method
from mlregret.models.pipelines import build_decoder
from mlregret.storage.archives import VERSION_WITH_RULES, damaged, read_arrays, write_archive
from mlregret.storage.atomic import StrPath

_HELD_OUT = "held_out."


@dataclass(frozen=True)
class FoldOutput:
    """A model's estimate for the test rows of one fold, with their true labels."""

    repeat: int
    fold: int
    rows: IntVector  #: the test rows' numbers in the data set, from 0
    truth: LabelMatrix
    estimate: Estimate
    chosen: dict[str, Any] = field(default_factory=dict)  #: from the model's grid
    #: CPU seconds. They are stored apart, so that the predictions' bytes repeat.
    times: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class MethodFold(FoldOutput):
    """A model's output as one of its methods reads it."""

    estimator: Any = None  #: the method, unfitted: it only decodes

    def predict(self, loss: LossLike) -> LabelMatrix:
        """Return the method's prediction for the loss."""
        return self.estimator.decode(self.estimate, resolve(loss))

    def marginals(self) -> FloatMatrix | None:
        """Return each label's probability, if the method gives any."""
        return self.estimator.marginals_of(self.estimate)


def method_folds(
    method: Method, outputs: Iterable[FoldOutput] | None = None
) -> Iterator[MethodFold]:
    """Attach the method's decoder to each output. The default outputs are its stored ones."""
    if outputs is None:
        outputs = read_predictions(method.files)
    for output in outputs:
        yield MethodFold(**vars(output), estimator=build_decoder(method, output.chosen))


def write_predictions(path: StrPath, about: dict[str, Any], outputs: Iterable[FoldOutput]) -> None:
    """Store the folds in one archive, each as soon as it comes. `about` becomes the header."""
    outputs = iter(outputs)
    # The header is written first, and its version depends on whether the folds have rules.
    first = list(islice(outputs, 1))
    if first and first[0].estimate.rules:
        about = about | {"format_version": VERSION_WITH_RULES}
    arrays = (
        (f"repeat{output.repeat}/fold{output.fold}/{name}", value)
        for output in chain(first, outputs)
        for name, value in _arrays(output)
    )
    write_archive(path, about, arrays)


def read_predictions(paths: Iterable[StrPath]) -> Iterator[FoldOutput]:
    """Yield one fold at a time, in the order of writing."""
    for path in paths:
        for folder, members in groupby(read_arrays(path), key=lambda member: dirname(member[0])):
            repeat, fold = map(int, re.findall(r"\d+", folder))
            arrays = {basename(name): array for name, array in members}
            try:
                output = _fold_output(repeat, fold, arrays)
            except ValueError as error:
                raise damaged(path) from error
            yield output


def _fold_output(repeat: int, fold: int, arrays: dict[str, Any]) -> FoldOutput:
    """Undo `_arrays`. What is not taken out of `arrays` belongs to the estimate."""
    rows = arrays.pop("rows")
    truth = arrays.pop("truth")
    chosen = json.loads(str(arrays.pop("chosen", "{}")))
    held_out_names = [name for name in arrays if name.startswith(_HELD_OUT)]
    if held_out_names:
        held_out = {name.removeprefix(_HELD_OUT): arrays.pop(name) for name in held_out_names}
        arrays["held_out"] = Estimate(**held_out)
        arrays["held_out"].check_stored()
    if "rules" in arrays:
        names, listed_rules = json.loads(str(arrays["rules"]))
        rules = tuple((kind, tuple(labels)) for kind, labels in listed_rules)
        arrays["rules"] = LabelRules(tuple(names), rules)
    estimate = Estimate(**arrays)
    estimate.check_stored()
    return FoldOutput(repeat, fold, rows, truth, estimate=estimate, chosen=chosen)


def _arrays(output: FoldOutput) -> Iterator[tuple[str, np.ndarray]]:
    """Yield all that is stored of a fold, as named arrays."""
    if output.chosen:
        yield "chosen", np.array(json.dumps(output.chosen))
    estimate = output.estimate
    if estimate.rules:
        yield "rules", np.array(json.dumps([estimate.rules.names, estimate.rules.rules]))
    yield from _array_fields(output)
    yield from _array_fields(estimate)
    if estimate.held_out:
        yield from _array_fields(estimate.held_out, prefix=_HELD_OUT)


def _array_fields(holder: object, prefix: str = "") -> Iterator[tuple[str, np.ndarray]]:
    for name, value in vars(holder).items():
        if isinstance(value, np.ndarray):
            yield prefix + name, value
