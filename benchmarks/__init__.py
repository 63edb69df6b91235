"""Measurements of speed and memory. Run them through the Makefile."""
