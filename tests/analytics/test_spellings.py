import pytest

from analytics.spellings import node_meant
from graphdb.errors import InputError
from tests.analytics.posting import load, post

KINDS = ("article", "source", "user")
STORY = "https://daily.example/a"


def test_links_posts_and_handles_name_their_nodes(store):
    posts = [post("x:1", "u1", urls=[STORY, "https://daily.example"]), post("x:2", "u1", text="The dam burst")]
    handles = [{"id": "u1", "handle": "Ann"}, {"id": "u2", "handle": "bo"}, {"id": "u3", "handle": "@Bo"}]
    load(store, posts=[*posts, post("x:3", "u2", reply_to="x:2")], users=handles)
    meant = {
        "http://www.daily.example/a/?utm_source=x": ("article", STORY),
        "https://twitter.com/ann/status/2?s=20": ("article", "post:x:2"),
        "x:3": ("article", "post:x:2"),
        "www.daily.example": ("source", "daily.example"),
        "https://daily.example/unseen": ("source", "daily.example"),
        "@ann": ("user", "u1"),
        "nobody": None,
    }
    assert {text: node_meant(store, text, KINDS) for text in meant} == meant
    assert node_meant(store, f"{STORY}/", ["source"]) == ("source", "daily.example")
    with pytest.raises(InputError, match="u2 or u3"):
        node_meant(store, "bo", KINDS)
