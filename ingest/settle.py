"""Once a load's rows are stored: bring what follows from them up to date."""

import pyarrow as pa
import pyarrow.compute as pc

from graphdb.arrow import joined
from ingest.derive.claims import claim_ids
from ingest.derive.corrections import drop_corrected_ratings
from ingest.derive.deletions import delete_posts
from ingest.derive.follows import settle_follows
from ingest.derive.links import drop_unused_links, link_articles, settle_articles
from ingest.derive.threads import rebuild_threads
from ingest.derive.timing import time_given_engagements
from ingest.labels.apply import apply_ratings
from ingest.labels.sections import move_to_sections
from ingest.writer import Load


def derive_graph(load: Load) -> None:
    """Articles and sources from links, and stance edges from threads."""
    store, placed = load.store, load.placed_articles.ids
    if len(articles := load.named["articles"].ids):
        load.named["sources"].add(settle_articles(store, articles))
    if load.links:
        _follow_links(load)
    if len(sources := load.named["sources"].ids):
        settle_follows(store, sources)
    if load.deleted_posts:
        delete_posts(store, _deleted_posts(load))
    # An article's new time or address changes the edges of every thread about it.
    about_placed = store.read("about", ["post"], {"article": placed})["post"]
    rebuild_threads(store, joined(load.changed["posts"].ids, about_placed))
    drop_unused_links(store, load.unlinked_articles.ids)
    time_given_engagements(store, joined(placed, load.changed["engagements"].ids))


def resolve_ratings(load: Load) -> None:
    """Labels from ratings, if the load bears on any. New posts can match old ratings too."""
    store, ratings = load.store, load.named["ratings"].ids
    if not store.counts()["ratings"]:
        return
    if replaced := drop_corrected_ratings(store, load.correcting["ratings"].ids, ratings):
        load.report.note(f"Earlier undated ratings that the same rater's new ones replace: {replaced:,}.")
    tables = {tally.table for tally in load.report.tallies.values()}
    if "wordings" not in tables and not len(ratings) and not _changes_something_rated(load):
        move_to_sections(store, joined(load.named["articles"].ids, load.linked_articles.ids))
        return
    account = apply_ratings(store)
    if tables & {"ratings", "wordings", "posts"}:
        for sentence in account:
            load.report.note(sentence)


def _follow_links(load: Load) -> None:
    """A post that is given its article is about that alone."""
    links = pa.concat_tables(load.links)
    given = joined(*(rows["post"] for rows in load.given_articles))
    load.links.clear()
    articles, posts = link_articles(load.store, links.filter(pc.invert(pc.is_in(links["post"], given))))
    load.named["sources"].add(articles["source"].drop_null())
    load.linked_articles.add(articles["id"])
    load.changed["posts"].add(posts)


def _deleted_posts(load: Load) -> pa.ChunkedArray:
    return pa.chunked_array([list(load.deleted_posts)], pa.string())


def _changes_something_rated(load: Load) -> bool:
    posts = joined(load.changed["posts"].ids, _deleted_posts(load))
    changed = {
        "article": joined(load.changed["articles"].ids, claim_ids(posts)),
        "source": load.changed["sources"].ids,
        "user": load.changed["users"].ids,
    }
    return any(len(load.store.read("ratings", ["id"], {column: ids})) for column, ids in changed.items())
