"""Posts as pages quote them."""

import pyarrow as pa

from analytics.views.catalog import Catalog

_QUOTED_CHARACTERS = 600


def post_texts(catalog: Catalog, ids: pa.ChunkedArray) -> pa.Table:
    """The `id`, `kind` and `text` of these posts. A repost without words of its own has the original's."""
    read = catalog.neighbourhoods.read
    posts = read("posts", ["id", "kind", "text", "repost_of"], {"id": ids})
    return catalog.table(
        f"""SELECT own.id, kind, coalesce(own.text, originals.text)[:{_QUOTED_CHARACTERS}] AS text
            FROM own LEFT JOIN originals ON repost_of = originals.id""",
        own=posts,
        originals=read("posts", ["id", "text"], {"id": posts["repost_of"].filter(posts["text"].is_null())}),
    )
