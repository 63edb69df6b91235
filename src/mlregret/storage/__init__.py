"""Whole files, and their format versions."""
