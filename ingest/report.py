"""The account of one load: what became of every row."""

import logging
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from ingest.files.tree import File

log = logging.getLogger("newsgraph")

Origin = tuple[File, int]
"""A file, and a line in it."""


@dataclass
class Tally:
    """The rows that one input gave to one table."""

    file: str
    format: str
    table: str
    accepted: int = 0
    loaded: int = 0
    rejected: int = 0
    deletions: int = 0
    conflicts: int = 0
    """Keys for which a later value replaced a different one. Their rows are among the loaded or duplicate."""
    skips: Counter[str] = field(default_factory=Counter)
    rejected_to: str | None = None

    @property
    def duplicate(self) -> int:
        return self.accepted - self.loaded

    @property
    def read(self) -> int:
        return self.accepted + self.rejected + self.deletions + self.skips.total()

    def to_row(self) -> dict[str, Any]:
        always = ("file", "format", "table", "read", "loaded", "duplicate", "rejected")
        return {name: getattr(self, name) for name in always} | {
            "skipped": self.skips.total() + self.deletions,
            "conflicts": self.conflicts,
            "rejected_to": self.rejected_to,
        }


@dataclass
class Report:
    tallies: dict[tuple[str, str], Tally] = field(default_factory=dict)
    rejections: dict[File, dict[int, str]] = field(default_factory=dict)
    """`{file: {line: reason}}`"""
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def tally(self, file: str, format: str, table: str) -> Tally:
        if (file, table) not in self.tallies:
            self.tallies[file, table] = Tally(file, format, table)
        return self.tallies[file, table]

    def reject(self, tally: Tally, origin: Origin, reason: str) -> None:
        tally.rejected += 1
        file, line = origin
        self.rejections.setdefault(file, {}).setdefault(line, reason)

    def note(self, message: str) -> None:
        if message not in self.notes:
            self.notes.append(message)
            log.info("%s", message)

    def warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)
            log.warning("%s", message)

    def note_skips(self) -> None:
        for tally in self.tallies.values():
            if skipped := [f"{count:,} {what}" for what, count in tally.skips.most_common()]:
                self.note(f"{tally.file}: skipped {', '.join(skipped)}.")
            if tally.deletions:
                self.note(f"{tally.file}: notices of deletion honoured: {tally.deletions:,}.")

    def rows(self) -> list[dict[str, Any]]:
        return [tally.to_row() for tally in self.tallies.values()]

    def rejected_rows(self) -> list[dict[str, Any]]:
        return [
            {"file": file.label, "line": line, "reason": reason}
            for file, reasons in self.rejections.items()
            for line, reason in sorted(reasons.items())
        ]
