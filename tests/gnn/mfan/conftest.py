from datetime import UTC, datetime, timedelta

import pyarrow as pa
import pytest

from graphdb.graph import Graph
from graphdb.schema import TABLES

THINGS = ["bridge", "ferry", "school", "market", "airport", "museum", "harbour", "stadium", "library", "tunnel"]
REPLIES = (
    ["Lovely, thanks for sharing", "Good to hear about the {}"],
    ["That is a hoax about the {}", "Any source for this?"],
)
START = datetime(2024, 5, 1, tzinfo=UTC)


def threads(things, name=str):
    """Each thing has a calm story and a rumour, which read the same and differ only in their replies."""
    tables = {"articles": [], "posts": [], "engagements": [], "users": []}
    for number, (thing, rumour) in enumerate((thing, rumour) for thing in things for rumour in (0, 1)):
        story, text = name(f"{thing}{rumour}"), f"The {thing} is closed" + " today" * (len(thing) % 3)
        tables["articles"].append({"id": story, "text": text, "published_at": START + timedelta(hours=number)})
        for place, said in enumerate([text, *(reply.format(thing) for reply in REPLIES[rumour])]):
            post, user = name(f"{thing}{rumour}-{place}"), name(f"{thing}-{place}-{rumour * bool(place)}")
            kind, parent = ("reply", name(f"{thing}{rumour}-{place - 1}")) if place else ("original", None)
            tables["users"].append({"id": user, "followers": 10 * len(thing) + place})
            tables["posts"].append({"id": post, "kind": kind, "text": said, "user": user, "reply_to": parent})
            edge = {"user": user, "article": story, "key": post, "post_id": post, "delay": 60.0 * place}
            tables["engagements"].append(edge)
    return tables


@pytest.fixture(scope="session")
def fill():
    def fill(store, things=THINGS, name=str, order=list):
        """The graph, and the labels of the stories that were added."""
        tables = threads(things, name)
        with store.writing("fill"):
            for table in ("users", "articles", "posts", "engagements"):
                schema = TABLES[table].arrow_schema(tables[table][0])
                store.upsert(table, pa.Table.from_pylist(list(order(tables[table])), schema))
        ids = [row["id"] for row in tables["articles"]]
        return Graph(store), pa.table({"id": ids, "label": ["calm", "rumour"] * len(things)})

    return fill
