"""Turn any experiment's scores into intervals, ranks and tests."""
