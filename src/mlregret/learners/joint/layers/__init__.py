"""The steps that are learned from the members' held-out outputs."""
