"""Model-written replies that join every training set of English posts."""

import tomllib
from importlib.resources import files
from itertools import cycle

import pyarrow as pa

from gnn.stance.conversation import CLASSES


def written_examples(stories: list[str]) -> pa.Table:
    """Rows like `Conversations.exchanges`, with a `target`.

    They borrow real `stories`, and come with and without a mention, so that only their words set them apart.
    """
    written = tomllib.loads(files("gnn.stance").joinpath("examples.toml").read_text("utf-8"))
    story, denial = cycle(stories), cycle(written["to_the_story"]["deny"])
    plain = {"parent": "", "opens": False, "direct": True, "by_opener": False, "passes_on": False}
    rows = []
    for target, stance in enumerate(CLASSES):
        for mention in ("", "@user "):
            for text in written["to_the_story"][stance]:
                rows.append(plain | {"text": mention + text, "story": next(story), "target": target})
            for text in written["to_a_denial"][stance]:
                setting = {"story": next(story), "parent": next(denial), "direct": False}
                rows.append(plain | setting | {"text": mention + text, "target": target})
        if stance in ("deny", "query"):
            # Real threads nearly always open in support, but a post may link to a story in order to doubt it.
            for text in written["to_the_story"][stance][::2]:
                opening = f"{text} https://link.example"
                rows.append(plain | {"text": opening, "story": opening, "opens": True, "target": target})
    return pa.Table.from_pylist(rows)
