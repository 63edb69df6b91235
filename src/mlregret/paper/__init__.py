"""All that knows the 2010 paper."""
