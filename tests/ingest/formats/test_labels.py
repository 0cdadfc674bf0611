import json
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphdb.errors import InputError, NotFoundError
from graphdb.locate import open_store
from ingest.labels.resolve import resolved_labels
from ingest.labels.verdict import record_verdict
from ingest.load import load_files

STORY = "https://herald.example/dam"
POSTS = f"""id,user,text,urls
x:1,a,Dam burst,{STORY}
x:2,b,Ha,https://herald.example/humor/cat
x:3,c,Look,https://me.wordpress.com/a
"""
LIST = """source,factual_reporting,bias
WWW.Herald.example ,very high,left-center
herald.example/humor,low,
wordpress.com,very low,
two.example,high,far-right conspiracy
two.example,mixed,sideways
"""
NOTES = "noteId\ttweetId\tcreatedAtMillis\tclassification\tsummary\n"
NOTES += "9\t3\t1714564800000\tMISINFORMED_OR_POTENTIALLY_MISLEADING\tOld &amp; cropped\n"
STATUS = "Note Id\tCurrent Status\n9\tCURRENTLY_RATED_HELPFUL\n"


def review(verdict, checker="check.example", date="2024-05-02", appearance=STORY):
    fields = {"@type": "ClaimReview", "url": f"https://{checker}/1", "datePublished": date, "claimReviewed": "It burst"}
    fields |= {"reviewRating": {"alternateName": verdict}, "itemReviewed": {"appearance": [{"url": appearance}]}}
    return json.dumps({"@graph": [fields]}) + "\n"


@pytest.fixture
def labelled(store):
    return lambda table, label="label": dict(
        zip(*store.read(table, ["id", label]).drop_null().to_pydict().values(), strict=True)
    )


def test_a_list_rates_sections_but_not_shared_hosts_or_disputed_outlets(load, rows, labelled):
    load("posts.csv", POSTS)
    notes = " ".join(load("mbfc.csv", LIST).notes)
    assert labelled("sources", "factuality") == {"herald.example": "high", "herald.example/humor": "low"}
    assert labelled("sources", "bias") == {"herald.example": "center", "two.example": "right"}
    assert rows("articles", "source") == ["herald.example", "herald.example/humor", "me.wordpress.com"]
    assert "factuality: 4 of 5 matched, 0 unmapped; sources labelled: 2, conflicted: 1" in notes
    assert "'sideways' (1)" in notes


def test_scores_follow_their_scale(load, labelled):
    table = "site;trust\na.example; 1\nb.example;4,5\nc.example;9\n"
    report = load("list.csv", table, settings={"rating_column": "Trust", "scale": "5:1"})
    assert labelled("sources", "factuality") == {"a.example": "high", "b.example": "low"}
    assert [row["line"] for row in report.rejected_rows()] == [4]


@pytest.mark.parametrize(
    ("reviews", "expected"),
    [
        (review("FALSO: it stands"), {STORY: "fake"}),
        (review("Half true"), {}),
        (review("Satire"), {}),
        (review("False") + review("True", "other.example"), {}),
        (review("False") + review("True", date="2024-06-01"), {STORY: "real"}),
        (review("False", appearance="https://check.example/1"), {}),
        (review("False", appearance="https://herald.example/"), {}),
        (review("False", appearance="https://twitter.com/a/status/1?s=20"), {"post:x:1": "fake"}),
        (review("False", appearance="https://twitter.com/a/status/404"), {}),
    ],
)
def test_fact_checks(load, labelled, reviews, expected):
    load("posts.csv", POSTS)
    load("reviews.jsonl", reviews)
    assert labelled("articles") == expected


def test_google_reviews_are_kept_and_label_nothing(load, rows):
    claim = {"text": "It burst", "claimReview": [{"publisher": {"site": "c.example"}, "textualRating": "False"}]}
    load("google.json", json.dumps({"claims": [claim]}))
    assert rows("ratings", "rater value claim") == [("c.example", "fake", "It burst")]
    assert rows("articles", "id") == []


def test_a_note_is_a_report_and_labels_only_while_rated_helpful(load, rows, labelled):
    load("posts.csv", POSTS)
    load("notes.tsv", NOTES)
    assert ("report", "Old & cropped") in rows("posts", "kind text")
    assert labelled("articles") == {}
    load("status.tsv", STATUS)
    assert labelled("articles") == {"post:x:3": "fake"}
    load("status.tsv", STATUS.replace("CURRENTLY_RATED_HELPFUL", "NEEDS_MORE_RATINGS"))
    assert labelled("articles") == {}


FILES = {
    "posts.csv": POSTS,
    "mbfc.csv": LIST,
    "reviews.jsonl": review("Half true"),
    "wordings.csv": "aspect,original,value\nveracity,half-true,fake\nfactuality,mixed,high\n",
    "sources.csv": "id,factuality\nherald.example,mixed\n",
    "notes.tsv": NOTES,
    "status.tsv": STATUS,
}


@pytest.fixture(scope="module")
def graph_after(tmp_path_factory):
    inputs = tmp_path_factory.mktemp("inputs")
    for name, content in FILES.items():
        (inputs / name).write_text(content)

    def run(loads):
        store = open_store(str(tmp_path_factory.mktemp("db")))
        for name in loads:
            load_files(store, [inputs / name])
        tables = ("sources", "articles", "ratings", "about", "engagements")
        graph = {table: sorted(store.read(table).to_pylist(), key=str) for table in tables}
        store.close()
        return graph

    return run, run(["."])


@settings(max_examples=2)
@given(st.permutations(list(FILES)))
def test_the_order_of_loading_does_not_matter(graph_after, order):
    run, at_once = graph_after
    assert run(order) == at_once
    sources = {row["id"]: (row["factuality"], row["factuality_origin"]) for row in at_once["sources"]}
    assert (sources["herald.example"], sources["two.example"]) == (("mixed", "given"), ("high", "ratings"))
    assert {row["id"] for row in at_once["articles"] if row["label"] == "fake"} == {STORY, "post:x:3"}


def test_labels_as_they_stood_earlier(load, store):
    load("reviews.jsonl", review("False") + review("True", date="2024-06-01"))
    months = (datetime(2024, month, 15, tzinfo=UTC) for month in (4, 5, 6))
    assert [resolved_labels(store, "veracity", until)["value"].to_pylist() for until in months] == [
        [],
        ["fake"],
        ["real"],
    ]


def test_an_analyst_outranks_raters_but_not_a_loaded_label(load, store):
    load("reviews.jsonl", review("False"))
    load("articles.csv", "id,label\ngiven,real\n")
    assert record_verdict(store, STORY, "real", "kim") == "real"
    assert record_verdict(store, STORY, "undecided", "kim", "veracity") == "fake"
    assert record_verdict(store, "given", "fake") == "real"
    with pytest.raises(NotFoundError):
        record_verdict(store, "nobody", "malicious")
    with pytest.raises(InputError):
        record_verdict(store, STORY, "dubious")


def test_ratings_of_another_aspect_never_become_labels(load, labelled):
    load("ratings.csv", "source,aspect,original\na.example,other,low\nb.example,,low\n")
    assert labelled("sources", "factuality") == {"b.example": "low"}
