"""Label matrices, distributions, decoders, measures and errors."""
