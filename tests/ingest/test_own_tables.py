"""Tables as analysts type them, and type them again."""

from datetime import UTC, datetime
from pathlib import Path

import pandas as pd
import pytest

from graphdb.errors import InputError
from ingest.load import load_files

A, B = "https://daily.example/a", "https://daily.example/b"
THREAD = "id,user,reply_to,{}\n1,ann,,{}\n2,bob,1,\n"


@pytest.mark.parametrize(
    ("before", "after", "articles"),
    [
        (("urls", A), ("urls", B), [B]),
        (("urls", f"{A} {B}"), ("urls", f"{B}?utm_source=x"), [B]),
        (("text", f"see {A}"), ("text", f"see {B}"), [B]),
        (("urls", A), ("article", "b"), ["b"]),
        (("article", "a"), ("article", "b"), ["b"]),
    ],
)
def test_a_corrected_post_leaves_its_earlier_article(any_store, write, rows, contents, before, after, articles):
    load_files(any_store, [write("posts.csv", THREAD.format(*before))])
    report = load_files(any_store, [corrected := write("posts.csv", THREAD.format(*after))])
    assert report.rows()[0]["conflicts"] == 1
    assert rows("about", "article", any_store) == articles
    assert rows("engagements", "user article", any_store) == [(user, *articles) for user in ("ann", "bob")]
    assert A not in rows("articles", "id", any_store)
    settled = contents(any_store), any_store.state()
    load_files(any_store, [corrected])
    assert (contents(any_store), any_store.state()) == settled


def test_an_empty_cell_corrects_nothing(load, rows):
    load("posts.csv", "id,user,article,urls\n1,ann,a,\n1,ann,b,\n2,bob,,https://daily.example/a\n")
    load("posts.csv", "id,user,article,urls,stance\n1,ann,,,deny\n2,bob,,,deny\n")
    assert rows("about", "post article") == [("1", "a"), ("1", "b"), ("2", A)]


@pytest.mark.parametrize("order", [1, -1])
def test_addresses_in_the_place_of_ids_meet_the_links_of_posts(load, rows, order):
    files = [
        ("posts.csv", f"id,user,urls\n1,ann,{A}\n2,bob,{B}\n3,cy,https://weekly.example/c\n"),
        ("ratings.csv", "article,value\nhttp://www.daily.example/a/?utm_source=x,fake\nweekly.example/c,real\n"),
        ("articles.csv", "id,url,label\nwww.daily.example/b,,real\nown,https://weekly.example/c,\n"),
        ("sources.csv", "id,factuality\nhttps://www.Daily.example/,low\nWeekly.example,high\nSt.Louis,mixed\n"),
        ("splits.csv", "item,part\nwww.daily.example/b,test\nwww.daily.example,train\n"),
    ]
    for name, content in files[::order]:
        load(name, content)
    assert rows("articles", "id label source") == [
        (A, "fake", "daily.example"),
        (B, "real", "daily.example"),
        ("own", "real", "weekly.example"),
    ]
    assert rows("sources", "id factuality") == [
        ("St.Louis", "mixed"),
        ("daily.example", "low"),
        ("weekly.example", "high"),
    ]
    assert rows("splits", "item") == ["daily.example", B]


def test_a_rating_of_a_permalink_rates_the_post(load, rows):
    load("posts.csv", "id,user,text\nx:17,ann,The dam has burst\n")
    load(
        "checked.csv",
        "URL,Verdict\nhttps://twitter.com/ann/status/17?s=20,False\n",
        map={"url": "article"},
        format="ratings",
    )
    assert rows("articles", "id label") == [("post:x:17", "fake")]


def test_a_posts_own_address_does_not_hide_the_links_in_its_text(load, rows):
    load("posts.csv", f"id,text,url\n1,see {A},https://x.com/ann/status/1\n2,see https://t.co/b,{B}\n3,{A},\n")
    assert rows("about", "post article") == [("1", A), ("2", B), ("3", A)]


def test_everyday_headings_are_read_once_the_table_is_known(load, rows):
    sheet = f"Tweet ID,Author,Date,Time,Tweet Text,Link\n1,ann,31/01/2024,12:30,Hello,{A}\n"
    with pytest.raises(InputError, match="give --format posts"):
        load("export.csv", sheet)
    load("export.csv", sheet, format="posts")
    assert rows("posts", "id user text urls") == [("1", "ann", "Hello", [A])]
    assert rows("posts", "created_at") == [datetime(2024, 1, 31, 12, 30, tzinfo=UTC)]


def test_a_rejected_row_leaves_no_article_at_its_address(load, rows):
    load("articles.csv", f"id,label\n{A},nonsense\n{B},fake\n")
    assert rows("articles", "id url") == [(B, B)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{\n "id": 1, "messages": [\n {"text": "hel', "line 1 is not valid JSON .* cut off"),
        ('{"id": 1, "text": "a",}\n', "line 1 is not valid JSON"),
        ("[{'id': 1, 'text': 'a'}]", "double quotes"),
        ('window.part0 = [\n {"id": "1"}]', "nothing may stand before it"),
    ],
)
def test_broken_json_is_called_so(load, content, message):
    with pytest.raises(InputError, match=message):
        load("result.json", content)


def test_the_iffy_index(load, rows):
    header = "Domain,Site Rank,Year online,Name,MBFC Fact,MBFC Bias,MBFC cred,Media Bias/Fact Check,Lang,URL,Score\n"
    report = load("iffy.csv", header + "a.example,7,2012,A,VL,FN,L,,en,,0.1\nb.example,9,2017,B,M,R,L,,en,,0.2\n")
    assert rows("sources", "id factuality bias") == [("a.example", "low", None), ("b.example", "mixed", "right")]
    assert not any("Unmapped" in note for note in report.notes)


@pytest.mark.parametrize(("name", "header"), [("ratings.csv", "source,value"), ("desk.csv", "domain,rating")])
def test_a_corrected_rating_replaces_its_undated_self_and_no_other(load, rows, name, header):
    load(name, f"{header}\na.example,low\nb.example,low\nc.example,low\n")
    load("ratings.csv", "source,value,rater\na.example,left,\nb.example,low,Other\n")
    load(name, f"{header}\na.example,high\nb.example,high\n")
    assert rows("sources", "id factuality bias") == [
        ("a.example", "high", "left"),
        ("b.example", None, None),
        ("c.example", "low", None),
    ]


def test_two_workbooks_of_ratings_are_two_raters(store, rows, tmp_path):
    for desk, rating in (("north", "low"), ("south", "high")):
        pd.DataFrame({"domain": ["a.example"], "rating": [rating]}).to_excel(tmp_path / f"{desk}.xlsx", index=False)
        load_files(store, [tmp_path / f"{desk}.xlsx"])
    assert rows("ratings", "rater value") == [("north Sheet1", "low"), ("south Sheet1", "high")]
    assert rows("sources", "factuality") == [None]


def test_the_rejected_rows_of_a_sheet_keep_the_name_of_their_table(store, rows, tmp_path):
    sheet = pd.DataFrame({"Tweet ID": ["1", "2"], "Author": ["ann", "bob"], "Date": ["2024-01-31", "someday"]})
    sheet.to_excel(tmp_path / "posts.xlsx", index=False)
    copy = Path(load_files(store, [tmp_path / "posts.xlsx"]).rows()[0]["rejected_to"])
    copy.write_text(copy.read_text().replace(",someday", ",2024-02-01"))
    load_files(store, [copy])
    assert rows("posts", "id user") == [("1", "ann"), ("2", "bob")]


def test_a_filter_of_another_format_is_not_ignored_in_silence(load):
    [warning] = load("posts.csv", "id,user\n1,ann\n", settings={"since": "2024-01-31"}).warnings
    assert warning == "--set since has no effect on these files. It is a setting of: reddit."
