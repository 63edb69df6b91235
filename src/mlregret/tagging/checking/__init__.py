"""`check`: whether a model still works on new rows."""
