"""Distributions over label sets, and the rules and known labels that condition them."""
