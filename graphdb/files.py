"""Files kept inside the store, so that whoever can read the graph can use its models and pictures."""

from collections.abc import Collection, Mapping
from hashlib import sha256

import pyarrow as pa
import pyarrow.compute as pc

from graphdb.schema import FILES
from graphdb.sql import sql
from graphdb.store import Store

CHUNK_BYTES = 1 << 20
_MEDIA = "media"


def put_files(store: Store, files: Mapping[str, Mapping[str, bytes]]) -> None:
    """Store `{owner: {name: content}}`. A file never changes, so chunks that are already there are skipped."""
    chunks = pa.Table.from_pylist(
        [
            {"owner": owner, "name": name, "part": part, "data": content[start : start + CHUNK_BYTES]}
            for owner, named in files.items()
            for name, content in named.items()
            for part, start in enumerate(range(0, len(content) or 1, CHUNK_BYTES))
        ],
        FILES.arrow_schema(),
    )
    with store.writing("store files"):
        stored = store.read("files", FILES.key, {"owner": list(files)})
        store.upsert(
            "files", sql("FROM chunks ANTI JOIN stored USING (owner, name, part)", chunks=chunks, stored=stored)
        )


def get_files(store: Store, owners: list[str]) -> dict[str, dict[str, bytes]]:
    """Fetch `{owner: {name: content}}`. An owner without files is left out."""
    parts: dict[str, dict[str, list[bytes]]] = {}
    for chunk in store.read("files", where={"owner": owners}).sort_by("part").to_pylist():
        parts.setdefault(chunk["owner"], {}).setdefault(chunk["name"], []).append(chunk["data"])
    return {owner: {name: b"".join(chunks) for name, chunks in named.items()} for owner, named in parts.items()}


def keep_only(store: Store, owners: Collection[str]) -> None:
    """Delete the files of every other owner. Pictures and audio stay."""
    chunks = store.read("files", ["owner", "name"])
    others = set(chunks.filter(pc.field("name") != _MEDIA)["owner"].unique().to_pylist()) - set(owners)
    store.delete("files", {"owner": list(others)})


def put_media(store: Store, contents: list[bytes]) -> list[str]:
    """Store pictures or audio, each once, and return their content hashes."""
    hashes = [sha256(content).hexdigest() for content in contents]
    put_files(store, {key: {_MEDIA: content} for key, content in zip(hashes, contents, strict=True)})
    return hashes


def get_media(store: Store, hashes: list[str]) -> dict[str, bytes]:
    """Fetch pictures or audio by content hash. An unknown hash is left out."""
    return {key: named[_MEDIA] for key, named in get_files(store, hashes).items() if _MEDIA in named}
