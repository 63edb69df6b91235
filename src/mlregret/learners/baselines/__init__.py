"""The standard multi-label methods, other than chains."""
