"""Snakemake finds a logger plugin by this package's name."""

from mlregret.workflow.log_handler import LogHandler

__all__ = ["LogHandler"]
