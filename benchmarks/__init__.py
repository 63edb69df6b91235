"""Measurements of speed and memory. Run them through the Makefile."""

import os

# A mirror that lacks a file is a mistake, which a download would hide.
if os.environ.get("MLREGRET_MIRROR"):
    os.environ.setdefault("MLREGRET_OFFLINE", "1")
