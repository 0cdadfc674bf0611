"""What the user can say about the files of one load."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from graphdb.errors import InputError


@dataclass(frozen=True)
class Options:
    format: str | None = None
    """A reader's name, or a plain table's, instead of recognising each file."""
    map: Mapping[str, str] = field(default_factory=dict)
    """`{column: field}`: what the file's columns are called in a plain table. An empty field drops the column."""
    encoding: str = "utf-8-sig"
    date_order: str | None = None
    """`dmy` or `mdy`, for dates such as 01/02/2024."""
    decimal: str | None = None
    """`point` or `comma`, for numbers such as 1,234."""
    timezone: str | None = None
    """The zone of times that name none; otherwise UTC."""
    rejects: str | Path | None = None
    """The folder for rejected rows."""
    fetch: bool = False
    fetch_private: bool = False
    settings: Mapping[str, Any] = field(default_factory=dict)
    """Choices that only one format has; each reader declares its own."""

    def __post_init__(self) -> None:
        if self.date_order not in (None, "dmy", "mdy"):
            raise InputError(f"--date-order is dmy (day first) or mdy (month first), not '{self.date_order}'.")
        if self.decimal not in (None, "point", "comma"):
            raise InputError(f"--decimal is point or comma, not '{self.decimal}'.")
        if self.rejects and Path(self.rejects).is_file():
            raise InputError(f"--rejects takes a folder, and {self.rejects} is a file.")
        try:
            "".encode(self.encoding)
        except LookupError:
            raise InputError(f"There is no encoding '{self.encoding}'. Try utf-8, utf-16 or cp1252.") from None
        try:
            ZoneInfo(self.timezone or "UTC")
        except (LookupError, ValueError, OSError):
            raise InputError(f"There is no time zone '{self.timezone}'. Try UTC or Europe/Paris.") from None
