"""Lets `python -m mlregret.cli` stand for the command `mlregret`."""

import sys

from mlregret.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
