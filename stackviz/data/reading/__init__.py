"""The first stage of loading: from bytes to a table of cells."""
