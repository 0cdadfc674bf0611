"""Fact-checks: schema.org's ClaimReview, and the answers of Google's Fact Check API."""

from collections.abc import Iterator
from typing import Any

from ingest.addresses import claim_at
from ingest.formats.platforms.common import Cells
from ingest.reader import RecordReader
from ingest.sink import Sink
from ingest.urls import article_url, canonical_url, source_of


class ClaimReview(RecordReader):
    """Fact-checks as ClaimReview."""

    name = "claimreview"
    table = "ratings"

    def recognises_record(self, record: Cells) -> bool:
        return any(_reviews(record))

    def read_record(self, record: Cells, out: Sink) -> None:
        reviews = list(_reviews(record))
        if not reviews:
            out.skip("blocks without a review")
        for review in reviews:
            with out.guard:
                rating = _rating(review)
                places: list[str | None] = [*_appearances(review)]
                for place in places or [None]:
                    article = place and _article(place, rating["url"], out)
                    out.row("ratings", subject=place, article=article, **rating)


class GoogleFactCheck(RecordReader):
    """It never says where a claim appeared, so its reviews are kept and label nothing."""

    name = "google-fact-check"
    table = "ratings"

    def recognises_record(self, record: Cells) -> bool:
        return any(
            isinstance(claim, dict) and "claimReview" in claim for claim in _listed(record.get("claims", record))
        )

    def read_record(self, record: Cells, out: Sink) -> None:
        for claim in _listed(record.get("claims", record)):
            with out.guard:
                for review in claim["claimReview"]:
                    publisher = review.get("publisher") or {}
                    rating = {"rater": publisher.get("site") or publisher.get("name"), "url": review.get("url")}
                    rating |= {"original": review.get("textualRating"), "rated_at": review.get("reviewDate")}
                    out.row("ratings", aspect="veracity", claim=claim["text"], **rating)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []


def _reviews(block: Any) -> Iterator[Cells]:
    waiting = list(_listed(block))
    for item in waiting:
        if isinstance(item, list):
            waiting += item
        elif isinstance(item, dict) and "ClaimReview" in _listed(item.get("@type")):
            yield item
        elif isinstance(item, dict):
            waiting += [item[name] for name in ("@graph", "dataFeedElement", "item") if name in item]


def _rating(review: Cells) -> Cells:
    url = review.get("url")
    verdict: Cells = next(iter(_listed(review.get("reviewRating"))), {})
    names = (author.get("name") if isinstance(author, dict) else author for author in _listed(review.get("author")))
    return {
        "aspect": "veracity",
        "rater": source_of(url or "") or next(names, None),
        "claim": review.get("claimReviewed"),
        "original": verdict.get("alternateName"),
        "rated_at": review.get("datePublished"),
        "url": url,
    }


def _appearances(review: Cells) -> list[str]:
    claims = _listed(review.get("itemReviewed"))
    places = (p for claim in claims for name in ("firstAppearance", "appearance") for p in _listed(claim.get(name)))
    return list(dict.fromkeys(filter(None, (p.get("url") if isinstance(p, dict) else p for p in places))))


def _article(place: str, review: str | None, out: Sink) -> str | None:
    """The page or post at which a claim appeared: never the fact-checker's own site, nor a home page."""
    if claim := claim_at(place):
        return claim
    url, checker = article_url(place), source_of(review or "")
    if not url or url.endswith("/") or url == canonical_url(review or "") or (checker and checker == source_of(url)):
        return None
    out.implied_row("articles", id=url, url=url)
    return url
