"""Micro F1 on hotels with and without an encoder: `python -m benchmarks.few_rows_of_text`.

As in NLU++'s protocol, each fit sees one fold, or two, and is tested on all the others.
"""

import tempfile
from pathlib import Path
from statistics import fmean

from benchmarks.hotels import FOLDS, read_hotels
from mlregret import JointModel, losses
from mlregret.core.locations import SHARED
from mlregret.learners.joint.members.encoders.languages import ENGLISH_ENCODER

if __name__ == "__main__":
    texts, Y, folds = read_hotels()
    with tempfile.TemporaryDirectory() as scratch:
        SHARED["vectors"] = Path(scratch)
        for size in (1, 2):
            for encoder in (None, ENGLISH_ENCODER):
                scores = []
                for seen in (folds // size == number for number in range(FOLDS // size)):
                    model = JointModel(loss="micro_f1", encoder=encoder)
                    predicted = model.fit(list(texts[seen]), Y[seen]).predict(list(texts[~seen]))
                    scores.append(1 - losses.micro_f1(Y[~seen], predicted))
                print(
                    f"{size} fold(s), {encoder or 'words alone'}: {fmean(scores):.3f}", flush=True
                )
