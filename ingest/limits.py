"""The sizes past which input is refused. docs/input-tables.md states them."""

from graphdb.schema import MAX_ID_BYTES

MEGABYTE = 1 << 20

ID_BYTES = MAX_ID_BYTES - 100
"""Leaves room for the prefixes of ids that are made from others."""

LINE = 32 * MEGABYTE
"""Characters in one line, or one cell."""
DOCUMENT = 512 * MEGABYTE
"""What must be held whole: one JSON value that spans lines, or a workbook."""
COLUMNS = 16_384
SHEET_CELLS = 50_000_000
PACKING_DEPTH = 4
"""Layers of compression and archives around a file."""
EXPANSION = 250
EXPANSION_GRACE = 64 * MEGABYTE
"""Packed data may unpack to the grace plus `EXPANSION` times its size."""
PICTURE = 20 * MEGABYTE
PICTURE_PIXELS = 50_000_000
AUDIO = 100 * MEGABYTE
