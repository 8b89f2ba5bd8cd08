"""What can be stacked: the catalogue, the preparation of columns, and the ways of combining."""
