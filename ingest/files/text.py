"""Lines of text, within the limit on their length."""

from typing import IO

from ingest import limits

UNDECODED = "has bytes that are not text in this encoding; name the file's own with --encoding, such as cp1252"
CUT_OFF = "the file seems to be cut off here"


class UnreadableError(Exception):
    """A fault that stops the reading of a whole file, such as a size past the limits. `File` adds its name."""


def read_line(text: IO[str]) -> str:
    line = text.readline(limits.LINE + 1)
    if len(line) > limits.LINE:
        raise UnreadableError(f"has a line longer than {limits.LINE // limits.MEGABYTE} MB")
    return line


def is_decoded(line: str) -> bool:
    """Whether the line is free of bytes that the decoder had to escape."""
    try:
        return line.isascii() or bool(line.encode())
    except UnicodeError:
        return False
