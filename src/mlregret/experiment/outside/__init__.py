"""Predictions that other programs made: reading them, and scoring them."""
