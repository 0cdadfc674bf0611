"""Accounts that a platform or a well-known service runs, or that stand for many people."""

import pyarrow as pa
import pyarrow.compute as pc

_NAMES = (
    *("AutoModerator", r"\[deleted\]", r"\[removed\]", ".+-ModTeam", "RemindMeBot", "AmputatorBot", "autotldr"),
    *("WikiSummarizerBot", "WikiTextBot", "sneakpeekbot", "SaveVideo", "TotesMessenger", "RepostSleuthBot"),
    *("threadreaderapp", "GroupAnonymousBot", "Channel_Bot"),
)
_PATTERN = rf"^(\w+:|@|/?u/)?({'|'.join(_NAMES)})$"


def platform_bots(users: pa.Table) -> pa.ChunkedArray:
    """The ids of the rows whose `id` or `handle` names such an account."""
    by_id, by_handle = (pc.match_substring_regex(users[name], _PATTERN, ignore_case=True) for name in ("id", "handle"))
    return users["id"].filter(pc.or_kleene(by_id, by_handle))
