"""Pieces of the daily job's messages."""


def named(symbols: list[str], most: int = 20) -> str:
    """Symbols for a message."""
    rest = f" and {len(symbols) - most:,} more" if len(symbols) > most else ""
    return ", ".join(symbols[:most]) + rest
