"""From scores to ranks, verdicts and studies."""
