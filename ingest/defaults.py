"""What the store needs and a user need not write: keys, kinds, origins, and the links in a text."""

import pyarrow as pa
import pyarrow.compute as pc

from graphdb.schema import TABLES
from graphdb.sql import quoted, sql
from ingest.cells import lists
from ingest.cells.column import NO_TEXT
from ingest.plain import Plain

Cells = dict[str, pa.Array]

FOUND_IN_TEXT = {"urls": lists.links_in, "hashtags": lists.hashtags_in}
"""Columns of posts that are read from the text, unless the table has them."""
DIGEST_LENGTH = 24

_KINDS = {"repost_of": "repost", "reply_to": "reply", "quote_of": "quote"}


def with_defaults(plain: Plain, cells: Cells, size: int) -> Cells:
    """The `size` rows of a plain table, completed."""
    cells = dict(cells)

    def default(name: str, values: pa.Array | str | int) -> None:
        values = values if isinstance(values, pa.Array) else pa.repeat(values, size)
        cells[name] = pc.coalesce(cells[name], values) if name in cells else values

    def digest(*names: str) -> pa.Array:
        return _digest({name: cells[name] for name in names if name in cells}, size)

    # A label that is loaded later takes over from one that was resolved from ratings.
    for name in [name for name in cells if f"{name}_origin" in TABLES[plain.stored_as].names()]:
        default(f"{name}_origin", pc.if_else(cells[name].is_valid(), "given", NO_TEXT))
    match plain.name:
        case "posts":
            for link, kind in _KINDS.items():
                if link in cells:
                    default("kind", pc.if_else(cells[link].is_valid(), kind, NO_TEXT))
            for name, find in FOUND_IN_TEXT.items():
                if "text" in cells and name not in cells:
                    cells[name] = find(cells["text"])
        case "reports":
            default("id", pc.binary_join_element_wise("report:", digest("article", "user", "text", "created_at"), ""))
            default("kind", "report")
        case "engagements":
            if "post_id" in cells:
                default("key", cells["post_id"])
            default("key", digest("stance", "sentiment", "created_at", "delay"))
            default("origin", "given")
        case "ratings":
            # Not by `value`, which a changed mapping may resolve otherwise.
            judgement = "original" if "original" in cells else "value"
            content = "rater", "article", "source", "user", judgement, "rated_at", "url", "aspect", "subject", "claim"
            default("id", digest(*content))
        case "source_items" | "pairs":
            default("id", digest(*TABLES[plain.name].names("given", "label")))
        case "splits":
            default("scheme", "given")
            default("fold", 0)
        case "features":
            default("channel", "given")
    return cells


def _digest(content: Cells, size: int) -> pa.Array:
    """A key for each row. It leaves out empty cells, so that an absent column equals an empty one."""
    parts = ", ".join(f"'{name}=' || {_exact_text(name, values.type)}" for name, values in content.items())
    query = f"SELECT left(md5(concat_ws(chr(31), '', {parts or 'NULL'})), {DIGEST_LENGTH}) FROM cells"
    return sql(query, cells=pa.table(content or {"none": pa.nulls(size)}))[0].combine_chunks()


def _exact_text(name: str, type: pa.DataType) -> str:
    return f"epoch_us({quoted([name])})" if pa.types.is_timestamp(type) else f"{quoted([name])}::VARCHAR"
