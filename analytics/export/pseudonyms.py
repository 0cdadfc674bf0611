"""Tables without what names a person. Text is dropped unless it is listed here, so a new column is safe by default."""

import secrets

import pyarrow as pa

from analytics.export.selection import Tables
from graphdb.schema import TABLES
from graphdb.sql import quoted, sql
from graphdb.tables import Column, Table

# A post's id leads to its author, and a rating's or cluster's is a digest of things that can be guessed.
_PREFIXES = {"users": "account", "posts": "post", "articles": "story", "ratings": "rating", "clusters": "cluster"}
_UNDECLARED_IDS = {"post_id": "posts", "key": "posts", "cluster": "clusters"}
_PLAIN_TEXT = {"verdict", "value", "event", "predicted_rumour_class", "kinds"}
# A linked story is an outlet's publication. A claim's words are some account's post.
_KEPT_WHEN_PUBLISHED = {"url", "title"}
# Any site may be a server of Mastodon or the like, whose addresses spell out an account.
_PERSONAL_PAGE = r"^\w+://[^/]+/(@|users?/|u/|profile/)"
_FINGERPRINTS = {("users", "created_at"), ("users", "followers"), ("posts", "stance_basis")}


def pseudonymise(tables: Tables) -> Tables:
    """Replace ids under a random key that is then thrown away, and drop profiles, posts' words and embeddings."""
    key = {"key": secrets.token_hex(32)}
    return {name: _rewrite(TABLES[name], rows, key) for name, rows in tables.items()}


def _rewrite(table: Table, rows: pa.Table, key: dict[str, str]) -> pa.Table:
    values = {column.name: value for column in table.columns if (value := _safe_value(table, column))}
    selected = ", ".join(f'{value} AS "{name}"' for name, value in values.items())
    query = f"FROM (SELECT {selected} FROM rows) ORDER BY {quoted(table.key)}"
    return sql(query, key if "$key" in query else None, rows=rows)


def _safe_value(table: Table, column: Column) -> str | None:
    """The SQL that stands for a column, or nothing where it has to go."""
    name = f'"{column.name}"'
    holds = table.name if column.name == "id" else column.refers_to or _UNDECLARED_IDS.get(column.name)
    if holds in _PREFIXES:
        return f"'{_PREFIXES[holds]}-' || sha256($key || '{holds}' || {name})[:20]"
    if table.name == "articles" and column.name in _KEPT_WHEN_PUBLISHED:
        return f"CASE WHEN source IS NOT NULL AND NOT regexp_matches(url, '{_PERSONAL_PAGE}') THEN {name} END"
    if column.type == "vector" or (table.name, column.name) in _FINGERPRINTS:
        return None
    is_free_text = column.type in ("text", "texts") and not column.choices and column.name not in _PLAIN_TEXT
    return name if "sources" in (table.name, holds) or not is_free_text else None
