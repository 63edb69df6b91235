"""A user's learner that a test can hold up or break, by files in the folder of the run."""

import time
from pathlib import Path

from sklearn.ensemble import ExtraTreesClassifier


class Gated(ExtraTreesClassifier):
    def __init__(self, random_state=None):
        super().__init__(n_estimators=5, random_state=random_state)

    def fit(self, X, y):
        # From the second fold on, when part of the output has been written.
        if Path("fitted once").exists():
            if Path("break").exists():
                raise RuntimeError("out of tea")
            for _ in range(2400):
                if not Path("hold").exists():
                    break
                Path("held").touch()
                time.sleep(0.05)
        Path("fitted once").touch()
        return super().fit(X, y)
