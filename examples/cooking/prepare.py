"""Downloads the questions of Cooking Stack Exchange, and writes them as three files, by time.

They were written and tagged by that site's users, and are under CC BY-SA 3.0.
"""

import pandas as pd

from mlregret import load_dataset
from mlregret.experiment.datasets import fetch_files

PERIODS = {
    "earlier.csv": slice(None, -3000),
    "later.csv": slice(-3000, -1500),
    "latest.csv": slice(-1500, None),
}

[titles_file] = fetch_files({"standard_split": "cooking"}).files
[ids_file] = fetch_files({"standard_split": "cooking_ids"}).files
data = load_dataset(titles_file)
names = pd.Index(data.label_names)
questions = pd.DataFrame(
    {
        "id": pd.read_csv(ids_file, header=None)[0],
        "title": data.X.iloc[:, 0],
        "tags": ["|".join(names[row == 1]) for row in data.Y],
    }
).sort_values("id")

for name, period in PERIODS.items():
    questions[period].to_csv(name, index=False)
    print(f"{name}: {len(questions[period]):,} questions")
