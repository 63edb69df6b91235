"""From scores to intervals, ranks and tests, for any experiment."""
