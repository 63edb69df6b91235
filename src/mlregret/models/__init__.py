"""From a config's method to a fitted pipeline, and its file."""
