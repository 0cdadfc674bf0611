import pytest
from hypothesis import given
from hypothesis import strategies as st

from ingest.urls import article_url, canonical_url, source_of

STORY = "https://daily.example/Story?id=7&page=2"


@pytest.mark.parametrize(
    "link",
    [
        "HTTP://WWW.Daily.Example:80/Story/?page=2&id=7&utm_source=x&fbclid=1#top",
        " m.daily.example/a/../%53tory?id=7&amp;page=2",
        "https://reader:word@daily.example./Story?id=7&page=2",
        "https://web.archive.org/web/20200101000000id_/http://daily.example/Story?id=7&page=2",
        "https://l.facebook.com/l.php?u=https%3A%2F%2Fdaily.example%2FStory%3Fid%3D7%26page%3D2&h=x",
        "https://www.google.com/amp/s/daily.example/Story?id=7&page=2",
    ],
)
def test_spellings_of_one_link(link):
    assert article_url(link) == STORY


def test_a_video_is_known_by_its_id():
    links = ["youtu.be/aB-1?si=x", "https://m.youtube.com/watch?t=5&v=aB-1", "https://www.youtube.com/shorts/aB-1"]
    assert set(map(article_url, links)) == {"https://youtube.com/watch?v=aB-1"}


def test_what_is_no_article():
    links = """https://twitter.com/a/status/1 https://old.reddit.com/r/a/comments/b https://t.co/abc https://bit.ly/x
        https://social.example/@ann/109876543210987654 https://pbs.twimg.com/media/a https://daily.example/a.JPG?w=9
        https://archive.ph/AbC12 mailto:a@daily.example javascript:alert(1) /r/news http:// word"""
    assert [link for link in [*links.split(), ""] if article_url(link)] == []


@pytest.mark.parametrize(
    ("link", "source"),
    [
        ("https://news.bbc.co.uk/a", "bbc.co.uk"),
        ("WWW.Daily.Example", "daily.example"),
        ("https://www.gov.uk/a", "gov.uk"),
        ("https://ann.substack.com/p/a", "ann.substack.com"),
        ("https://open.substack.com/pub/ann/p/a", "ann.substack.com"),
        ("https://ann.blogspot.com/a", "ann.blogspot.com"),
        ("https://medium.com/@Ann/a", "medium.com/@ann"),
        ("https://youtube.com/@ann/videos", "youtube.com/@ann"),
        ("https://youtube.com/watch?v=a", None),
        ("wordpress.com", None),
        ("facebook.com", None),
    ],
)
def test_sources(link, source):
    assert source_of(link) == source


HOSTS = [
    "daily.example",
    "www.m.daily.example",
    "bücher.example",
    "youtube.com",
    "web.archive.org",
    "[::2]:81",
    "co.uk",
]
TAILS = st.lists(
    st.sampled_from([*"/?&=#%.é !", "a", "%2F", "%41", "%2e", "utm_x=1", "amp;", "watch", "v=1"]), max_size=9
)
LINKS = st.builds(lambda host, tail: f"http://{host}/{''.join(tail)}", st.sampled_from(HOSTS), TAILS)


@given(LINKS | st.text())
def test_canonical_addresses_are_fixed_points_with_the_same_source(link):
    if url := canonical_url(link):
        assert (canonical_url(url), source_of(url)) == (url, source_of(link))


@pytest.mark.parametrize("order", [1, -1])
def test_links_find_an_article_with_its_own_id_in_either_order(load, rows, order):
    files = [
        ("posts.csv", f"id,user,created_at,text\n1,u,9,See {STORY}.\n"),
        ("articles.csv", f"id,url\na,{STORY}#x\n"),
    ]
    for name, text in files[::order]:
        load(name, text)
    assert rows("articles", "id source published_at") == [("a", "daily.example", None)]
    assert rows("engagements", "article delay") == [("a", 0)]
