"""Distributions over label sets, and the rules and known labels that condition them.

Four classes hold them, each for another purpose:

- `Estimate` (estimate.py) is what a fit returns and what is stored: plain arrays, and no
  arithmetic. It may hold less than a distribution, such as scores alone. Its rules and known labels
  are only noted. `distribution_of` turns it into one of the next two.
- `Distribution` (arithmetic.py) is what measures compute with: always a batch of rows, and every
  label set is allowed.
- `Conditioned` (conditioned.py) is a `Distribution` that allows only the sets that obey some rules
  and keep the known labels. It restricts the predictions as well as the probabilities.
- `LabelSetDistribution` (distribution.py) is the public face of either. It checks its arguments,
  takes one row or many, and can be pickled. It alone knows of measures.
"""
