"""DuckDB's failures as one line each."""

from pathlib import Path

import duckdb

_SIGNS_OF_DAMAGE = ("Corrupt database file", "not a valid DuckDB database", "Could not read enough bytes")


def explain(error: duckdb.Error, file: Path) -> str | None:
    """The cause and the remedy, or None if the fault is in the code."""
    cause = str(error).partition("\n")[0]
    if any(sign in cause for sign in _SIGNS_OF_DAMAGE):
        return (
            f"The data file {file} is damaged. Restore the workspace from a copy, or load your files into a new folder."
        )
    if "with version number" in cause or "newer version of DuckDB" in str(error):
        return f"The data file {file} was written by another version of DuckDB. Upgrade newsgraph and duckdb."
    if "Could not set lock" in cause:
        return f"Another program has {file} open. Close it there, and run this command again."
    if isinstance(error, duckdb.OutOfMemoryException):
        return f"Ran out of memory in {file.parent}. Load fewer files at a time, or move the workspace to Neo4j."
    if isinstance(error, duckdb.IOException | duckdb.FatalException | duckdb.TransactionException):
        return f"Cannot use {file.parent}: {cause}. Check the disk's space and permissions."
    return None
