"""The third stage of loading: the target, the rows to use, and each column's role."""
