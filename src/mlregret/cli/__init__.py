"""The `mlregret` command: one module a subcommand, with `add_arguments` and `run`."""
