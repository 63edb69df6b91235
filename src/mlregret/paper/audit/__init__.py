"""What the paper's results owe to its folds and its tools."""
