"""The distribution of one column."""
