"""A fitted model at work: `Tagger`, and the choice of the rows that need no review."""
