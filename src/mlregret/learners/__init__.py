"""The scikit-learn estimators."""

from mlregret.core.locations import keep_compiled_code_in_cache

keep_compiled_code_in_cache()
