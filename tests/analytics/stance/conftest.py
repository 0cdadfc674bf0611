from itertools import count

import pandas as pd
import pytest

from newsgraph import Workspace


@pytest.fixture
def load(tmp_path):
    """Ingest lists of rows as plain tables."""
    numbers = count()

    def ingest(workspace, **tables):
        folder = tmp_path / f"load{next(numbers)}"
        folder.mkdir()
        for name, rows in tables.items():
            pd.DataFrame(rows).to_csv(folder / f"{name}.csv", index=False)
        assert not workspace.ingest(folder)["rejected"].any()

    return ingest


@pytest.fixture
def any_workspace(db):
    with Workspace(db) as opened:
        yield opened


@pytest.fixture
def threads():
    """Tables of 24 claims, whose replies tell which are false."""
    things = ["bridge", "school", "harbour", "airport", "hospital", "station", "museum", "market"]
    replies = {
        "support": "Yes, I saw the {} myself",
        "deny": "That is a hoax about the {}",
        "query": "Any source on the {}?",
        "comment": "I love the {} in spring",
    }
    articles, posts = [], []
    for number, (thing, fate) in enumerate((thing, fate) for thing in things for fate in ("shut", "sold", "burning")):
        fake, root, claim = number % 2 == 0, f"t{number}", f"The {thing} is {fate}"
        articles.append({"id": f"post:{root}", "label": "fake" if fake else "real", "rumour": True, "event": thing})
        posts.append({"id": root, "user": "opener", "text": claim, "created_at": "2026-01-01T00:00"})
        for minute, stance in enumerate(["comment", "query", "deny" if fake else "support"], 1):
            reply = {"id": f"{root}-{stance}", "user": stance, "text": replies[stance].format(thing), "stance": stance}
            posts.append(reply | {"reply_to": root, "created_at": f"2026-01-01T00:0{minute}"})
    return {"articles": articles, "posts": posts}
