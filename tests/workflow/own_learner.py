"""A user's learner that a test can hold up or break, by files in the folder of the run."""

import os
import signal
import time
from pathlib import Path

from own_parts.settings import TREES
from sklearn.ensemble import ExtraTreesClassifier


class Gated(ExtraTreesClassifier):
    def __init__(self, random_state=None):
        super().__init__(n_estimators=TREES, random_state=random_state)

    def fit(self, X, y):
        # From the second fit on, when the output has been begun.
        if Path("fitted once").exists():
            if Path("break").exists():
                raise RuntimeError("out of tea")
            if Path("exhaust").exists():
                os.kill(os.getpid(), signal.SIGKILL)
            if Path("spin").exists():
                Path("held").touch()
                sum(range(10**13))  # like a compiled loop, this never looks at signals
            for _ in range(2400):
                if not Path("hold").exists():
                    break
                Path("held").touch()
                time.sleep(0.05)
        Path("fitted once").touch()
        return super().fit(X, y)
