"""What a model file keeps of each estimator."""
