"""Everything that is specific to the 2010 paper."""
