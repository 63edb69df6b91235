"""The `mlregret` command, a thin door to the workflow."""
