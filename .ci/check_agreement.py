"""Fail unless the default run has all 104 cells, with 90 of the 98 learned ones reproduced."""

import sys

import pandas as pd

cells = pd.read_csv(sys.argv[1])
reproduced = (cells[cells.method != "bayes"].verdict == "reproduced").sum()
print(f"{len(cells)} cells; {reproduced} learned cells reproduced")
sys.exit(0 if len(cells) == 104 and reproduced >= 90 else 1)
