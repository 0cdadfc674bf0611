import struct
import subprocess
import sys
from subprocess import PIPE

import duckdb
import pyarrow as pa
import pytest

from graphdb.errors import StoreError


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


def test_a_file_that_another_program_holds_is_one_line(store):
    store.upsert("users", pa.table({"id": ["u"]}))
    program = "import duckdb, sys; held = duckdb.connect(sys.argv[1]); print(flush=True); sys.stdin.read()"
    with subprocess.Popen(
        [sys.executable, "-c", program, store.folder / "graph.duckdb"], stdin=PIPE, stdout=PIPE
    ) as other:
        other.stdout.readline()
        with pytest.raises(StoreError, match="Another program has"):
            store.counts()
    assert store.counts()["users"] == 1


def test_a_file_from_a_later_duckdb_is_one_line(store):
    store.upsert("users", pa.table({"id": ["u"]}))
    with (store.folder / "graph.duckdb").open("rb+") as file:
        # The header opens with a checksum, which mixes in each word, and a word of DUCK and the version.
        checksum, word = struct.unpack("<QQ", file.read(16))
        later = int.from_bytes(b"DUCK" + struct.pack("<I", 5000), "little")
        checksum ^= (word * 0xBF58476D1CE4E5B9 ^ later * 0xBF58476D1CE4E5B9) % 2**64
        file.seek(0)
        file.write(struct.pack("<QQ", checksum, later))
    with pytest.raises(StoreError, match="another version of DuckDB"):
        store.counts()
