"""Where the paper's data come from: downloads and generators."""
