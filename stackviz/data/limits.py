"""How large a table may be. Each limit is checked as early as the format allows."""

from stackviz.errors import DataError

MAX_BYTES = 2**30
MAX_ROWS = 5_000_000
MAX_COLUMNS = 30_000
MAX_CELLS = 500_000_000
MAX_CLASSES = 200
MIN_ROWS = 10
MAX_READING_MEMORY = 8 * 2**30
MAX_READING_SECONDS = 180


def check_bytes(size: int, name: str, verb: str = "holds") -> None:
    """Refuse the file `name` if it holds, or unpacks to, too many bytes."""
    if size > MAX_BYTES:
        raise DataError(f"{name!r} {verb} more than the limit of {MAX_BYTES / 2**30:.3g} GB. Use a sample of its rows.")


def check_shape(rows: int, columns: int) -> None:
    """Refuse a table with too many rows, columns or cells."""
    if rows > MAX_ROWS:
        raise DataError(f"The table has more than the limit of {MAX_ROWS:,} rows. Use a sample of them.")
    if columns > MAX_COLUMNS:
        raise DataError(f"The table has more than the limit of {MAX_COLUMNS:,} columns. Use fewer.")
    if rows * columns > MAX_CELLS:
        raise DataError(f"The table has more than the limit of {MAX_CELLS:,} cells. Use a sample of its rows.")
