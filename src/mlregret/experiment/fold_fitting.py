"""Fitting one model on each of a run of folds."""

import time
from collections.abc import Iterable, Iterator

from mlregret.core.errors import InputError, explain
from mlregret.core.label_matrix import distinct_label_sets
from mlregret.core.limits import DEFAULT_LIMITS, Limits
from mlregret.experiment.predictions import FoldOutput
from mlregret.experiment.prepared import compact_labels
from mlregret.experiment.splits import Split
from mlregret.models.fitting import estimate_of, fit_model
from mlregret.models.methods import Model


def fit_splits(
    model: Model, splits: Iterable[Split], limits: Limits = DEFAULT_LIMITS, validate: bool = False
) -> Iterator[FoldOutput]:
    """Fit the model on each split's training rows, and yield its estimate for the test rows."""
    for split in splits:
        train = split.train
        test = split.test
        start = time.process_time()
        try:
            label_sets, _ = distinct_label_sets(train.Y == 1)
            model.check_size(len(label_sets), len(test.Y), limits, "the training rows")
            # The held-out rows are dropped at once, for they take much memory.
            pipeline, chosen = fit_model(model, train, split.seed, limits, validate=validate)[:2]
            fitted = time.process_time()
            estimate = estimate_of(pipeline, test.X)
        except Exception as error:
            raise InputError(
                f"repeat {split.repeat}, fold {split.fold}: {explain(error)}"
            ) from error
        times = {"fit_s": fitted - start, "predict_s": time.process_time() - fitted}
        yield FoldOutput(
            repeat=split.repeat,
            fold=split.fold,
            rows=split.test_rows,
            truth=compact_labels(test.Y),
            estimate=estimate,
            chosen=chosen,
            times=times,
        )
