"""Stance edges from posts.

A post engages the articles of its thread's root, and its own. A repost stands for what it reposts, in both articles
and stance. A report engages nothing.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphdb.chains import last_of_chain
from graphdb.schema import ENGAGEMENTS
from graphdb.sql import sql
from graphdb.store import Store
from ingest.derive.claims import settle_claims
from ingest.derive.forest import Forest, place_among
from ingest.derive.timing import save_starts, starts

_NO_TEXT = pa.scalar(None, pa.string())


def rebuild_threads(store: Store, posts: pa.ChunkedArray | None = None) -> None:
    """Bring the derived `ENGAGED` edges in line with these posts and all that depends on them; by default, with all.

    An edge takes its post's given stance, else its `predicted_stance`. Loaded edges are left alone.
    """
    if posts is not None and not len(posts):
        return
    with store.writing("derive stance edges"):
        forest, about, articles = _survey(store, posts)
        moved = articles.filter(articles["moved"])["article"]
        if not forest.whole and len(moved):
            # An earlier first post changes the delays in the article's other threads too.
            others = store.read("about", ["post"], {"article": moved})["post"]
            if not pc.all(pc.is_in(others, posts)).as_py():
                forest, about, articles = _survey(store, pa.chunked_array([*posts.chunks, *others.chunks]))  # type: ignore[union-attr]
        _replace_edges(store, forest, _edges(store, forest, about, articles))
        # Last, so that a load that is killed before this finds the same starts to have moved.
        save_starts(store, articles)


def _survey(store: Store, posts: pa.ChunkedArray | None) -> tuple[Forest, pa.Table, pa.Table]:
    forest = Forest.around(store, posts)
    about = settle_claims(store, forest).sort_by("place")
    return forest, about, starts(store, forest, about)


def _edges(store: Store, forest: Forest, about: pa.Table, articles: pa.Table) -> pa.Table:
    posts = forest.posts
    article_of = place_among(about["article"], articles["article"])
    reposted = last_of_chain(np.where(forest.is_repost, forest.parent, forest.places))
    post, link = _engaged(forest, reposted, about["place"].to_numpy(), article_of)
    article = article_of[link]

    said = _stances(forest, post)
    owner = about["place"].to_numpy()[link]
    passes_on_claim = about["is_claim"].to_numpy()[link] & forest.is_repost[post] & (reposted[post] == owner)
    has_stances = said["stance"].null_count < len(post)
    shares = pc.and_(said["stance"].is_null(), passes_on_claim)
    for name, value in (("stance", "share"), ("stance_origin", "given")):
        said[name] = pc.if_else(shares, value, said[name])
    if has_stances and (aside := _cited_in_passing(store, forest, about, articles, article_of)[link]).any():
        said = {name: pc.if_else(aside, _NO_TEXT, column) for name, column in said.items()}

    ids, created_at = posts["id"].take(post), posts["created_at"].take(post)
    micros = pc.subtract(created_at.cast(pa.int64()), articles["start"].take(article).cast(pa.int64()))
    delay = pc.divide(pc.max_element_wise(micros, 0, skip_nulls=False).cast(pa.float64(), safe=False), 1e6)
    return pa.table(
        {
            "user": posts["user"].take(post),
            "article": articles["article"].take(article),
            "key": ids,
            "created_at": created_at,
            "delay": delay,
            "post_id": ids,
            "origin": pa.repeat("derived", len(post)),
            **said,
        }
    )


def _engaged(
    forest: Forest, reposted: np.ndarray, owners: np.ndarray, article_of: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The place of each edge's post, and its row in `about`, whose sorted places are `owners`."""
    counts = np.bincount(owners, minlength=len(forest.places)).astype(np.int32)
    firsts = np.cumsum(counts, dtype=np.int32) - counts
    engages = forest.posts["user"].is_valid().to_numpy() & ~forest.is_report

    def through(owner: np.ndarray, where: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        many = counts[owner] * where
        post = np.repeat(forest.places, many)
        offsets = firsts[owner] - (np.cumsum(many, dtype=np.int32) - many)
        return post, offsets[post] + np.arange(len(post), dtype=np.int32)

    # Few posts have articles beside their root's, and only those can reach one article twice.
    by_repost = engages & (reposted != forest.root) & (counts[reposted] > 0)
    by_itself = engages & (reposted != forest.places) & (counts > 0)
    mixed = by_repost | by_itself
    plain = through(forest.root, engages & ~mixed)
    if not mixed.any():
        return plain
    ways = [through(forest.root, mixed), through(reposted, by_repost), through(forest.places, by_itself)]
    post, link = np.concatenate(ways, axis=1)
    _, first = np.unique(post.astype(np.int64) * len(owners) + article_of[link], return_index=True)
    return np.concatenate([plain[0], post[first]]), np.concatenate([plain[1], link[first]])


def _stances(forest: Forest, post: np.ndarray) -> dict[str, pa.ChunkedArray]:
    """The `stance` of each of these places, with its `stance_origin` and `sentiment`."""
    posts = forest.posts
    inherits = forest.is_repost & posts["stance"].is_null().to_numpy()
    if all(posts[name].null_count == len(posts) for name in ("stance", "predicted_stance")):
        return dict.fromkeys(("stance", "stance_origin", "sentiment"), pa.nulls(len(post), pa.string()))
    speaker = last_of_chain(np.where(inherits, forest.parent, forest.places))[post]
    given = posts["stance"].take(speaker)
    origin = pc.if_else(given.is_valid(), "given", _NO_TEXT)
    predicted, tone = posts["predicted_stance"], posts["predicted_sentiment"]
    stance = pc.coalesce(given, predicted.take(post), predicted.take(speaker))
    return {
        "stance": stance,
        "stance_origin": pc.coalesce(origin, pc.if_else(stance.is_valid(), "predicted", _NO_TEXT)),
        "sentiment": pc.if_else(
            pc.equal(stance, "support"), pc.coalesce(tone.take(speaker), tone.take(post)), _NO_TEXT
        ),
    }


def _cited_in_passing(
    store: Store, forest: Forest, about: pa.Table, articles: pa.Table, article_of: np.ndarray
) -> np.ndarray:
    """Which rows of `about` are a response's own links.

    Its stance is towards the thread's story: a denial that cites a fact-check does not deny the fact-check.
    """
    owners = about["place"].to_numpy()
    responds = (forest.parent[owners] != owners) & ~forest.is_repost[owners]
    cited = responds & articles["url"].is_valid().to_numpy()[article_of]
    ids = forest.posts["id"].take(owners)
    linking = store.read("posts", ["id", "urls"], {"id": ids.filter(cited)}).drop_null()
    return cited & pc.is_in(ids, linking["id"]).to_numpy()


def _replace_edges(store: Store, forest: Forest, edges: pa.Table) -> None:
    stored = forest.read(store, "engagements", [*ENGAGEMENTS.key, "post_id", "origin"], "post_id")
    stored = stored.filter(stored["post_id"].is_valid())
    if len(stored):
        key = 'USING ("user", article, key)'
        query = f"SELECT \"user\", article, key FROM stored ANTI JOIN edges {key} WHERE origin = 'derived'"
        store.delete("engagements", sql(query, stored=stored, edges=edges))
        if len(given := stored.filter(pc.equal(stored["origin"], "given"))):
            edges = sql(f"FROM edges ANTI JOIN given {key}", edges=edges, given=given)
    store.upsert("engagements", edges, overwrite=True, stubs=False)
