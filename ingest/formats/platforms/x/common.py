"""What all of X's formats share."""

from collections.abc import Iterable

from ingest.formats.platforms.common import Cells

_SNOWFLAKE_EPOCH_MILLIS = 1_288_834_974_657
_FIRST_SNOWFLAKE = 30_000_000_000


def x_id(id: str | int | None) -> str | None:
    return f"x:{id}" if id else None


def time_in_id(id: str) -> float | None:
    """The Unix time that a post's id has held since November 2010."""
    return ((int(id) >> 22) + _SNOWFLAKE_EPOCH_MILLIS) / 1000 if int(id) > _FIRST_SNOWFLAKE else None


def links(entities: Iterable[Cells] | None) -> list[str]:
    """The furthest known target of each link."""
    if not entities:
        return []
    found = (
        link.get("unwound_url") or (link.get("unwound") or {}).get("url") or link.get("expanded_url") or link.get("url")
        for link in entities
    )
    return [url for url in found if url]


def as_repost(post: Cells, original: Cells) -> Cells:
    """A repost's own text is cut short, and any other parent that it names is its original's."""
    repost = {**post, "repost_of": original["id"], "reply_to": None, "quote_of": None}
    if original.get("text"):
        repost.update(text=original["text"], urls=original["urls"], hashtags=original["hashtags"])
    return repost
