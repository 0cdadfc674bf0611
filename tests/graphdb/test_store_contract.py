"""What both stores promise, checked against plain Python."""

import random
from datetime import UTC, datetime, timedelta

import pyarrow as pa
import pytest

from graphdb.errors import StoreError
from graphdb.files import CHUNK_BYTES, get_files, put_files
from graphdb.schema import FORMAT_VERSION, TABLES

# One table of each shape. Neo4j plans every statement anew, so the rest would double the time.
SHAPES = [
    *("sources", "articles", "users", "posts", "ratings"),
    *("engagements", "follows", "source_follows", "splits", "source_items", "files"),
]
IDS = ["a", "b", "c", "'\"`\\ $x {y}", "新闻 😀", "0", " "]
VALUES = {
    "text": ["", "plain", "line\nbreak\0", "MATCH (n) DETACH DELETE n //"],
    "int": [0, -1, 2**62],
    "float": [0.0, 0.1, -1e300],
    "bool": [True, False],
    "time": [datetime(1970, 1, 1, tzinfo=UTC) + timedelta(microseconds=n) for n in (0, -1, -(10**15), 17 * 10**14 + 7)],
    "texts": [[], ["one"], ["é", ""]],
    "vector": [[0.5, -2.0], [1.0, 0.25]],
    "bytes": [b"", b"\0\xff"],
}


def random_rows(table, rng, count):
    def value(column):
        is_id = column.refers_to or (column.name in table.key and column.type == "text")
        return rng.choice((IDS if is_id else VALUES[column.type]) + [None] * (column.name not in table.key))

    rows = [{column.name: value(column) for column in table.columns} for _ in range(count)]
    return pa.Table.from_pylist(rows, table.arrow_schema())


def unordered(rows):
    return sorted(map(repr, rows.to_pylist() if isinstance(rows, pa.Table) else rows))


def rows_of(**columns):
    return pa.table(columns)


def test_every_shape_of_table_merges_filters_and_counts_like_a_dictionary(any_store):
    rng = random.Random(1)
    expected = {name: {} for name in TABLES}

    def row(table, key):
        return expected[table.name].setdefault(
            key, dict.fromkeys(table.names()) | dict(zip(table.key, key, strict=True))
        )

    with any_store.writing("fill"):
        for table in [TABLES[name] for name in reversed(SHAPES)] * 2:
            rows = random_rows(table, rng, 8)
            any_store.upsert(table.name, rows)
            touched = {}
            for given in rows.to_pylist():
                key = tuple(given[name] for name in table.key)
                touched[key] = row(table, key)
                touched[key].update({name: value for name, value in given.items() if value is not None})
            for merged in touched.values():
                for link in (link for link in table.columns if link.refers_to and merged[link.name] is not None):
                    row(TABLES[link.refers_to], (merged[link.name],))

    assert any_store.counts() == {name: len(rows) for name, rows in expected.items()}
    for name in SHAPES:
        table, stored, rows = TABLES[name], any_store.read(name), list(expected[name].values())
        assert stored.schema == table.arrow_schema()
        assert unordered(stored) == unordered(pa.Table.from_pylist(rows, stored.schema))
        references = [
            [column.name] for column in table.columns if column.refers_to or column.name in ("url", "post_id")
        ]
        other = next(column.name for column in reversed(table.columns) if column.type in ("text", "time"))
        for names in [list(table.key), *references, [other]]:
            where = stored.select(names).drop_null().take([0, 0, 1])
            matching = [row for row in stored.to_pylist() if {name: row[name] for name in names} in where.to_pylist()]
            found = any_store.read(name, table.key, where)
            assert unordered(found) == unordered({key: row[key] for key in table.key} for row in matching), names


def test_loading_twice_changes_nothing(any_store):
    posts = random_rows(TABLES["posts"], random.Random(2), 20)
    any_store.upsert("posts", posts)
    state, stored = any_store.state(), unordered(any_store.read("posts"))
    changes = any_store.upsert("posts", posts)
    assert (len(changes.new), len(changes.updated)) == (0, 0)
    assert (any_store.state(), unordered(any_store.read("posts"))) == (state, stored)


def test_a_link_moves_and_only_overwriting_empties_it(any_store):
    def source_after(source, **options):
        any_store.upsert("articles", rows_of(id=["a"], source=pa.array([source], pa.string())), **options)
        return any_store.read("articles", ["source"])["source"].to_pylist()

    assert source_after("first") == ["first"]
    assert source_after("second") == ["second"]
    assert source_after(None) == ["second"]
    assert source_after(None, overwrite=True) == [None]


def test_deleting_a_node_takes_its_edges_and_leaves_its_neighbours(any_store):
    with any_store.writing("fill, delete and fill again"):
        any_store.upsert("posts", rows_of(id=["p", "q"], user=["u", "v"]))
        any_store.upsert("follows", rows_of(user=["u", "v", "v"], target=["v", "u", "w"]))
        assert any_store.delete("users", {"id": ["u", "absent"]}) == 1
        any_store.upsert("follows", rows_of(user=["new"], target=["u"]))
    assert unordered(any_store.read("posts", ["id", "user"])) == unordered(rows_of(id=["p", "q"], user=[None, "v"]))
    assert unordered(any_store.read("follows")) == unordered(rows_of(user=["v", "new"], target=["w", "u"]))


def test_many_rows_cross_batches_and_pages(any_store, monkeypatch):
    monkeypatch.setattr("graphdb.embedded.store._PART_ROWS", 5_000)
    monkeypatch.setattr("graphdb.embedded.store.LARGE_BYTES", 0)
    monkeypatch.setattr("graphdb.neo4j.pages.MOST_ROWS", 11_000)
    ids = [str(number) for number in range(12_000)]
    posts = rows_of(id=ids, user=[str(number % 7) for number in range(12_000)], reply_to=[*ids[1:6001], *["0"] * 6000])
    any_store.upsert("posts", posts)
    posts = posts.append_column("text", posts["id"])[::-1]
    assert len(any_store.upsert("posts", posts.select(["id", "text"])).updated) == len(posts)
    everything_and_more = {"id": [*ids, "absent"]}
    for where in (None, everything_and_more, {"user": list("0123456")}):
        assert any_store.read("posts", posts.column_names, where).sort_by("id") == posts.sort_by("id")


def test_files_come_back_whole(any_store):
    files = {"run": {"large": random.Random(3).randbytes(5 * CHUNK_BYTES + 1), "empty": b""}}
    put_files(any_store, files)
    assert get_files(any_store, ["run", "absent"]) == files


def test_only_given_data_raises_the_data_version(any_store):
    any_store.upsert("users", rows_of(id=["u"]))
    first = any_store.state()
    any_store.upsert("users", rows_of(id=["u"], risk=[0.5]))
    second = any_store.state()
    with any_store.writing("label"):
        any_store.upsert("users", rows_of(id=["u"], label=["benign"]))
        inside = any_store.state()
    assert first.version < second.version < inside.version
    assert first.data_version == second.data_version < inside.data_version
    assert any_store.state() == inside


def test_a_store_that_was_never_written_says_so(any_store):
    for read in (any_store.state, any_store.counts, lambda: any_store.read("users")):
        with pytest.raises(StoreError, match="no workspace"):
            read()


def test_a_newer_format_is_refused_by_name(any_store, monkeypatch):
    any_store.upsert("users", rows_of(id=["u"]))
    monkeypatch.setattr("graphdb.state.FORMAT_VERSION", FORMAT_VERSION - 1)
    for use in (any_store.state, lambda: any_store.upsert("users", rows_of(id=["v"]))):
        with pytest.raises(StoreError, match=f"format version {FORMAT_VERSION}.*Upgrade"):
            use()
