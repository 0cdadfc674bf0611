import duckdb
import pyarrow as pa


def test_a_file_from_an_earlier_release_gains_what_it_lacks(store):
    store.upsert("users", pa.table({"id": ["u"], "handle": ["ann"]}))
    with duckdb.connect(str(store.folder / "graph.duckdb")) as earlier:
        earlier.execute("DROP TABLE pairs; ALTER TABLE users DROP followers; ALTER TABLE state DROP layout")
    store.upsert("users", pa.table({"id": ["u"], "followers": [3]}))
    assert store.read("users", ["handle", "followers"]).to_pylist() == [{"handle": "ann", "followers": 3}]
    assert store.counts()["pairs"] == 0


def test_compacting_leaves_no_byte_of_what_was_deleted_or_replaced(store):
    store.upsert("users", pa.table({"id": ["aaSecret", "kept"], "handle": ["x", "zzSecret"]}))
    store.delete("users", {"id": ["aaSecret"]})
    store.upsert("users", pa.table({"id": ["kept"], "handle": ["public"]}))
    state = store.state()

    def on_disk():
        return b"".join(path.read_bytes() for path in store.folder.iterdir())

    assert b"Secret" in on_disk()
    store.compact()
    assert b"Secret" not in on_disk()
    assert store.read("users", ["id", "handle"]).to_pylist() == [{"id": "kept", "handle": "public"}]
    assert store.state() == state
