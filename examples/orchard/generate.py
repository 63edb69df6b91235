"""Writes orchard.csv: 300 made-up trees, and three diseases that tend to come together."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

TREES = 300
random = np.random.default_rng(1)
rain = random.normal(700, 150, TREES).round()
age = random.integers(2, 40, TREES)
soil = random.choice(["clay", "loam", "sand"], TREES)
damp = (rain - 700) / 150 + (soil == "clay") - (soil == "sand")

scab = random.random(TREES) < expit(damp)
mildew = random.random(TREES) < expit(-damp / 2 - 3 * scab + 1.5)
canker = random.random(TREES) < expit((age - 20) / 10 + 3 * (scab & ~mildew) - 1.5)

trees = pd.DataFrame({"rain_mm": rain.astype(int), "age_years": age, "soil": soil})
labels = pd.DataFrame({"scab": scab, "mildew": mildew, "canker": canker}).astype(int)
trees.join(labels).to_csv(Path(__file__).with_name("orchard.csv"), index=False)
