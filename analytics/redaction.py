"""Taking accounts' words and names out of what other people wrote."""

import re
from collections.abc import Iterable

import pyarrow as pa

from graphdb.sql import sql
from graphdb.store import Store

REMOVED = "[removed]"

_WORDS = {
    "articles": ("title", "text"),
    "users": ("description",),
    "ratings": ("original", "claim"),
    "posts": ("text",),
}
_SHORTEST_QUOTATION = 12


def erase_copies(store: Store, posts: pa.Table, names: Iterable[str]) -> None:
    """Empty the reposts of these posts (`id` and `text`), and take their words out of the responses that quote them."""
    everyone = store.read("posts", ["id", "text", "kind", "reply_to", "repost_of", "quote_of"])
    copies = sql(
        """WITH RECURSIVE copies AS (
               SELECT id FROM posts
               UNION SELECT id FROM everyone WHERE regexp_matches(text, $prefix, 'i') AND kind = 'repost'
               UNION SELECT everyone.id FROM everyone JOIN copies ON repost_of = copies.id)
           FROM copies ANTI JOIN posts USING (id)""",
        {"prefix": f"^RT @({any_of(names)}):"},
        posts=posts,
        everyone=everyone,
    )
    blank(store, "posts", copies, ["text", "urls", "hashtags", "objects"])
    quoting = sql(
        """SELECT everyone.id, list_reduce(list(posts.text), lambda rest, said: replace(rest, said, $removed),
                                           any_value(everyone.text)) AS text
           FROM (SELECT id, text, unnest([reply_to, quote_of]) AS parent FROM everyone ANTI JOIN copies USING (id))
                AS everyone JOIN posts ON parent = posts.id
           WHERE length(posts.text) >= $shortest AND contains(everyone.text, posts.text) GROUP BY everyone.id""",
        {"removed": REMOVED, "shortest": _SHORTEST_QUOTATION},
        posts=posts,
        everyone=everyone,
        copies=copies,
    )
    store.upsert("posts", quoting)


def erase_mentions(store: Store, names: Iterable[str], marks: Iterable[str]) -> None:
    """Take out each @name, each link to its profile or posts, and each of the `marks` wherever it stands."""
    name = f"(?:{any_of(names)})"
    forms = [rf"(?:@|\bu/){name}", rf"https?://[^\s/]+/(?:@|u/|user/|users/|profile/)?{name}/(?:status|post|\d)\S*"]
    if mark := any_of(marks):
        forms.append(rf"\b(?:{mark})")
    pattern = rf"(?:{'|'.join(forms)})(?P<after>$|[^\w.-]|[.-](?:$|\W))"
    for table, columns in _WORDS.items():
        rows = store.read(table, ["id", *columns])
        for column in columns:
            # Twice, because a match takes the character after it, which may be the @ of the next.
            redacted = sql(
                f"""SELECT id, {column}.regexp_replace($pattern, $removed, 'gi')
                                       .regexp_replace($pattern, $removed, 'gi') AS {column}
                    FROM rows WHERE regexp_matches({column}, $pattern, 'i')""",
                {"pattern": pattern, "removed": rf"{REMOVED}\1"},
                rows=rows,
            )
            store.upsert(table, redacted)
    linking = sql(
        """SELECT id, list_filter(urls, lambda url: NOT regexp_matches(url, $pattern, 'i')) AS urls FROM rows
           WHERE regexp_matches(array_to_string(urls, ' '), $pattern, 'i')""",
        {"pattern": pattern},
        rows=store.read("posts", ["id", "urls"]),
    )
    store.upsert("posts", linking)


def blank(store: Store, table: str, keys: pa.Table, columns: Iterable[str]) -> None:
    """Empty these columns in the rows that have these keys."""
    for name in columns:
        keys = keys.append_column(name, pa.nulls(len(keys)))
    store.upsert(table, keys, overwrite=True)


def any_of(texts: Iterable[str]) -> str:
    """A pattern that matches any of these texts, and prefers the longest."""
    return "|".join(map(re.escape, sorted(texts, key=lambda text: (-len(text), text))))
