"""The counts are those that each sample's SOURCE.md states. They leave out posts that are only embedded."""

import pyarrow as pa
import pytest

from ingest.load import load_files
from ingest.options import Options
from ingest.writer import Load

# Posts, authors, replies, reposts, quotes and distinct links. Reddit's stated links leave out those in texts.
POSTS = {
    "bluesky/jetstream.jsonl": (32, 30, 8, 15, 0, 5),
    "bluesky/searchPosts.json": (25, 18, 12, 0, 2, 10),
    "bluesky/getAuthorFeed.json": (50, 8, 24, 0, 7, 26),
    "bluesky/getPostThread.json": (1, 1, 0, 0, 0, 2),
    "bluesky/thread_view_post_with_embed_media.json": (1, 1, 0, 0, 1, 0),
    "mastodon/account_statuses.json": (20, 1, 7, 1, 0, 3),
    "mastodon/context.json": (59, 50, 59, 0, 0, 6),
    "mastodon/timeline_hashtag.json": (5, 5, 0, 0, 0, 4),
    "mastodon/timeline_public.json": (20, 20, 2, 0, 0, 8),
    "reddit/comments.ndjson": (27, 22, 27, 0, 0),
    "reddit/comments_long31.zst": (27, 22, 27, 0, 0),
    "reddit/reddit_data.zst": (1007, 896, 1007, 0, 0),
    "reddit/submissions.ndjson": (25, 22, 0, 1, 0),
    "telegram/full_account_result.json": (3, 2, 1, 0, 0, 1),
    "telegram/public_channel.json": (5, 1, 2, 0, 0, 0),
    "telegram/public_supergroup.json": (1, 1, 0, 0, 0, 0),
    "telegram/saved.json": (20, 2, 1, 6, 0, 3),
    "twarc_csv/brexit.csv": (100, 98, 10, 67, 11, 48),
    "twitter_v1/original_format_examples.jsonl": (25, 1, 4, 3, 8, 10),
    "twitter_v1/tweets.json": (3, 1, 1, 1, 1, 4),
    "twitter_v2/brexit.jsonl": (100, 98, 10, 67, 11, 48),
    "twitter_v2/edited_after.jsonl": (1, 1, 0, 0, 0, 1),
    "twitter_v2/edited_before.jsonl": (1, 1, 0, 0, 0, 2),
    "twitter_v2/flat.jsonl": (100, 96, 31, 47, 8, 38),
    "twitter_v2/noflat.jsonl": (100, 96, 31, 47, 8, 38),
    "twitter_v2/many_urls.jsonl": (1, 1, 1, 0, 0, 1),
    "twitter_v2/streaming_output_with_error.jsonl": (7, 7, 3, 0, 1, 5),
    "zeeschuimer": (77, 68, 0, 0, 2, 1),
}
# A review gives one rating for each appearance: 29 name none, and three name seven. MBFC's rows that name an outlet
# give one for factuality and, 4,041 of them, one for bias.
RATINGS = {
    "claimreview/data_commons_raw.json": 1,
    "claimreview/google_fact_check_raw.json": 1,
    "claimreview/publisher_jsonld.jsonl": 29 + 7,
    "community_notes/notes_sample.tsv": 10,
    "community_notes/noteStatus_sample.tsv": 10,
    "community_notes/notesRating_sample.tsv": 10,
    "ratings/mbfc_raw.csv": 4497 + 4041,
    "ratings/opensources-2017-04.csv": 833,
}


def load_twice(store, path):
    options = Options(settings={"private": True})
    report, version = load_files(store, [path], options), store.state().version
    assert not any(row["loaded"] for row in load_files(store, [path], options).rows())
    assert store.state().version == version
    return report


@pytest.mark.parametrize("name", POSTS)
def test_posts(real_data, store, monkeypatch, name):
    counted, add = set(), Load.add

    def noting_ids(self, table, rows, tally):
        counted.update(rows["id"].to_pylist() if table == "posts" and tally else ())
        add(self, table, rows, tally)

    monkeypatch.setattr(Load, "add", noting_ids)
    load_twice(store, real_data / "exports" / name)
    posts = store.read("posts", where={"id": pa.array(counted)}).to_pylist()
    parents = (sum(bool(post[link]) for post in posts) for link in ("reply_to", "repost_of", "quote_of"))
    authors, links = {post["user"] for post in posts} - {None}, {url for post in posts for url in post["urls"] or ()}
    assert (len(posts), len(authors), *parents, len(links))[: len(POSTS[name])] == POSTS[name]


@pytest.mark.parametrize("name", RATINGS)
def test_ratings(real_data, store, name):
    [tally] = [row for row in load_twice(store, real_data / "exports" / name).rows() if row["table"] == "ratings"]
    assert (tally["read"], tally["rejected"]) == (RATINGS[name], 0)
