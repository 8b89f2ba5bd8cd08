"""The second stage of loading: from a column's cells to numbers, dates and levels."""
