import io
import json

import numpy as np
import pyarrow as pa
import pytest
from PIL import Image, ImageEnhance

from gnn.text.encoder import TextEncoder
from graphdb.files import put_media
from graphdb.runs import list_runs
from newsgraph import Workspace


def scene(seed):
    cells = np.random.default_rng(seed).integers(0, 256, (16, 16, 3), np.uint8)
    return Image.fromarray(cells).resize((320, 240), Image.Resampling.BICUBIC)


def add_pictures(store, **pictures):
    files = [io.BytesIO() for _ in pictures]
    for file, picture in zip(files, pictures.values(), strict=True):
        picture.save(file, "JPEG", quality=40)
    hashes = put_media(store, [file.getvalue() for file in files])
    store.upsert("articles", pa.table({"id": list(pictures), "image": hashes}))


def test_stories_that_reuse_a_picture_are_grouped_as_they_arrive(workspace):
    store = workspace.store
    store.upsert("articles", pa.table({"id": ["bare"]}))
    assert workspace.pictures().empty
    blanks = {colour: Image.new("RGB", (50, 50), colour) for colour in ("red", "blue")}
    add_pictures(store, a=scene(0), copy=scene(0), small=scene(0).resize((120, 100)), other=scene(1), **blanks)
    assert workspace.pictures()[["stories", "versions", "first_story"]].to_numpy().tolist() == [[3, 2, "a"]]

    add_pictures(store, grey=ImageEnhance.Brightness(scene(1).convert("L")).enhance(1.1), small=scene(2))
    assert workspace.pictures().stories.tolist() == [2, 2]
    grouped = store.read("articles").to_pandas().groupby("picture_group").id.agg(sorted)
    assert sorted(grouped) == [["a", "copy"], ["grey", "other"]]
    runs = len(list_runs(store))
    workspace.pictures()
    assert len(list_runs(store)) == runs


def test_hidden_links_are_written_apart_from_observed_edges_and_replaced(db, cli, tmp_path):
    claims = ["The old bridge has collapsed", "An old bridge collapsed today", "A pianist won the youth prize"]
    replies = ["Is there any source?", "Do you have a source?", "Bravo"]
    rows = [f"c{at},a{at},{claims[at]},\nr{at},b{at},{replies[at]},c{at}\n" for at in range(3)]
    (tmp_path / "posts.csv").write_text("id,user,text,reply_to\n" + "".join(rows))
    with Workspace(db) as workspace:
        workspace.ingest(tmp_path / "posts.csv")
        version = workspace.store.state().data_version
        assert workspace.links().links.tolist() == [2, 2, 4]
        found = workspace.cypher("MATCH (a:Article {id: 'post:c0'})-[r:RESEMBLES]->(b) RETURN b.id, r.similarity")
        first, second = TextEncoder(cache_folder=workspace.store.cache_folder(), max_tokens=64).encode(claims[:2])
        assert found.to_numpy().tolist() == [["post:c1", pytest.approx(first @ second, abs=0.005)]]
        assert workspace.store.state().data_version == version
    _, out, _ = cli("links", "--db", db, "--set", "link_threshold=0.999", "--json")
    assert [row["links"] for row in json.loads(out)] == [0, 0, 0]
    with Workspace(db) as workspace:
        assert workspace.cypher("MATCH ()-[r:RESEMBLES]->() RETURN r.similarity").empty
