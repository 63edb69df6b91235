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
from mlregret.storage.archives import VERSION_WITH_RULES, read_arrays, write_archive
from mlregret.storage.atomic import StrPath

_HELD_OUT = "held_out."


@dataclass(frozen=True)
class FoldOutput:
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

    estimator: Any = None

    def predict(self, loss: LossLike) -> LabelMatrix:
        return self.estimator.decode(self.estimate, resolve(loss))

    def marginals(self) -> FloatMatrix | None:
        return self.estimator.marginals_of(self.estimate)


def method_folds(
    method: Method, outputs: Iterable[FoldOutput] | None = None
) -> Iterator[MethodFold]:
    """Attach the method's decoder to each output. The default outputs are its stored ones."""
    for output in read_predictions(method.files) if outputs is None else outputs:
        yield MethodFold(**vars(output), estimator=build_decoder(method, output.chosen))


def write_predictions(path: StrPath, about: dict[str, Any], outputs: Iterable[FoldOutput]) -> None:
    outputs = iter(outputs)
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
        for folder, members in groupby(read_arrays(path), lambda member: dirname(member[0])):
            repeat, fold = map(int, re.findall(r"\d+", folder))
            arrays: dict[str, Any] = {basename(name): array for name, array in members}
            inner = [name for name in arrays if name.startswith(_HELD_OUT)]
            held_out = {name.removeprefix(_HELD_OUT): arrays.pop(name) for name in inner}
            rows = arrays.pop("rows")
            truth = arrays.pop("truth")
            chosen = json.loads(str(arrays.pop("chosen", "{}")))
            if "rules" in arrays:
                names, rules = json.loads(str(arrays["rules"]))
                arrays["rules"] = LabelRules(tuple(names), tuple((k, tuple(v)) for k, v in rules))
            estimate = Estimate(**arrays, held_out=Estimate(**held_out) if held_out else None)
            yield FoldOutput(repeat, fold, rows, truth, estimate, chosen)


def _arrays(output: FoldOutput) -> Iterator[tuple[str, np.ndarray]]:
    if output.chosen:
        yield "chosen", np.array(json.dumps(output.chosen))
    estimate = output.estimate
    if estimate.rules:
        yield "rules", np.array(json.dumps([estimate.rules.names, estimate.rules.rules]))
    for prefix, part in (("", output), ("", estimate), (_HELD_OUT, estimate.held_out)):
        for name, value in vars(part).items() if part else ():
            if isinstance(value, np.ndarray):
                yield prefix + name, value
